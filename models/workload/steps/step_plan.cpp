// A step repeats each collective hundreds of times, between kernels. Its program merges all collectives of one kind
// into one transfer, which contends with other jobs for the same fraction of the time. A job that only
// repeats one collective has a step for each round, so that every round waits in the queues that it meets.

#include "models/workload/steps/step_plan.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <memory>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "models/collectives/plan.hpp"
#include "models/workload/profile/replay.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// The groups along each axis, which several kinds of traffic may share.
class AxisGroups {
 public:
  AxisGroups(const Machine& machine, std::span<const Rank> ranks) : machine_(machine), ranks_(ranks) {}

  const std::vector<Group>& groups(Axis axis) {
    const auto [entry, added] = groups_.try_emplace({axis.size, axis.stride});
    if (added) entry->second = groups_along(machine_, ranks_, axis);
    return entry->second;
  }

  /// One group of each shape, which is all that their time depends on.
  const std::vector<Group>& distinct_groups(Axis axis) {
    const auto [entry, added] = distinct_.try_emplace({axis.size, axis.stride});
    if (!added) return entry->second;
    for (const Group& group : groups_along(machine_, ranks_, axis)) {
      if (std::ranges::count(entry->second, group.shape, &Group::shape) == 0)
        entry->second.push_back({.shape = group.shape});
    }
    return entry->second;
  }

  /// Traffic along one axis keeps its connections, and so its routes.
  CollectivePlan plan(const Traffic& traffic, double times, std::uint64_t key) {
    std::vector<Exchange> exchanges = traffic.exchanges;
    for (Exchange& exchange : exchanges) exchange.count *= times;
    CollectivePlan planned = plan_collectives(machine_, groups(traffic.axis), exchanges, traffic.links);
    planned.transfer.key =
        mix(mix(key, static_cast<std::uint64_t>(traffic.axis.size)), static_cast<std::uint64_t>(traffic.axis.stride));
    return planned;
  }

 private:
  const Machine& machine_;
  std::span<const Rank> ranks_;
  std::map<std::pair<int, int>, std::vector<Group>> groups_;
  std::map<std::pair<int, int>, std::vector<Group>> distinct_;
};

/// The program of `repeats` collectives: each step is one round's software latency, and then its transfer.
Program rounds_program(const Machine& machine, const Group& group, CollectivePlan planned, double repeats,
                       double traffic_scale, std::uint64_t key) {
  if (planned.transfer.sender_bytes == 0) {
    return {.phases = {{.compute_s = repeats * traffic_scale * planned.seconds()}}, .key = key};
  }
  Program program{.steps = std::max<std::int64_t>(1, std::llround(std::min(repeats * planned.rounds, 1e18))),
                  .key = key};
  const double part = traffic_scale * repeats / static_cast<double>(program.steps);
  const double cables_s = machine.simulates_latency ? planned.rounds * group.shape.mean_path_s : 0;
  planned.transfer.scale(part);
  program.phases.push_back({.compute_s = part * std::max(0.0, planned.latency_s - cables_s)});
  program.phases.push_back({.transfer = std::move(planned.transfer), .after = 1});
  return program;
}

/// If nothing crosses the fabric, all steps can be simulated as one.
Program as_one_step_if_alone(Program program) {
  if (program.phases.size() == 1)
    program.phases.front().compute_s *= static_cast<double>(std::exchange(program.steps, 1));
  return program;
}

}  // namespace

std::string StepPlan::memory_shortage(std::string_view consequence) const {
  constexpr double kGiB = 1 << 30;
  return fmt::format(
      "{} does not fit in memory: it needs {:.1f} GiB on a GPU that has {:.1f}{}. {}", printable(description),
      work.memory_bytes / kGiB, gpu.memory.value() / kGiB, consequence,
      layouts.empty() ? "Raise tp, pp or zero, lower micro_batch, recompute, or write `layout: auto`"
                      : "No layout that was tried needs less, so give the job more GPUs, or state fewer of its keys");
}

const StepPlan& StepPlan::on(NodeId node) const {
  if (in_pools.empty()) return *this;
  const StepPlan& there = *std::prev(std::ranges::upper_bound(in_pools, node, {}, &StepPlan::first_node));
  return there.key.empty() ? *this : there;
}

Segments StepPlan::segments(int stated_gpus) const {
  Segments wanted{.stated_gpus = stated_gpus, .even = true};
  for (const Traffic& traffic : work.traffic) {
    const TrafficKind kind = traffic.kind;
    const int span = traffic.axis.size * traffic.axis.stride;
    // A profile does not say what a group is for, so any that spans only a part of the job is kept whole.
    const bool is_inner =
        work.replay ? kind == TrafficKind::kCollective && span > 1 && span < gpus && gpus % span == 0
                    : kind == TrafficKind::kTensor || kind == TrafficKind::kContext || kind == TrafficKind::kExpert;
    if (!is_inner) continue;
    wanted.inner_gpus = wanted.inner_gpus == 1 ? span : std::min(wanted.inner_gpus, span);
    wanted.outer_gpus = std::lcm(wanted.outer_gpus, span);
  }
  return wanted;
}

std::function<double(const StepWork&)> StepPlan::trial_timer(const Machine& reference_machine) const {
  struct Placed {
    Placed(const Machine& machine, std::vector<Rank> placed) : ranks(std::move(placed)), axes(machine, ranks) {}
    std::vector<Rank> ranks;
    AxisGroups axes;
  };
  return [&machine = reference_machine, trial = *this,
          placements = std::map<std::pair<int, int>, std::shared_ptr<Placed>>()](const StepWork& tried) mutable {
    trial.work = tried;
    const Segments wanted = machine.pool.node.has_racks() ? trial.segments() : Segments{};
    std::shared_ptr<Placed>& placed = placements[{wanted.inner_gpus, wanted.outer_gpus}];
    if (!placed) placed = std::make_shared<Placed>(machine, ranks_with_ample_room(machine.pool, trial.gpus, wanted));
    std::vector<double> traffic_s;
    traffic_s.reserve(tried.traffic.size());
    for (const Traffic& traffic : tried.traffic)
      traffic_s.push_back(
          time_collectives(machine, placed->axes.distinct_groups(traffic.axis), traffic.exchanges).seconds());
    return time_step(tried, traffic_s, trial.gpu.compute.overlap_cost).step_s();
  };
}

void StepPlan::time_on(const Machine& reference_machine) {
  const std::vector<Rank> ranks = ranks_with_ample_room(reference_machine.pool, gpus, segments());
  if (work.replay) {
    const PlacedReplay replay(work, reference_machine, ranks);
    reference = replay.time();
    network_wait_s = reference.step_s() - replay.time_without_fabric_s();
    sending_s = replay.sending_s();
    return;
  }
  AxisGroups axes(reference_machine, ranks);
  std::vector<double> all_s;
  std::vector<double> inside_s;
  sending_s = 0;
  for (const Traffic& traffic : work.traffic) {
    const std::vector<Group>& groups = axes.groups(traffic.axis);
    const CollectivePlan planned = time_collectives(reference_machine, groups, traffic.exchanges);
    const bool crosses = std::ranges::any_of(groups, [](const Group& group) { return group.shape.domains > 1; });
    all_s.push_back(planned.seconds());
    inside_s.push_back(crosses ? 0 : planned.seconds());
    // An incast lasts as long as its receiver needs, and the senders share that time.
    const bool is_incast = work.in_rounds && traffic.exchanges.front().op == Op::kIncast;
    sending_s += crosses ? planned.transfer.least_s / (is_incast ? gpus : 1) : 0;
    if (work.in_rounds) rounds = planned.rounds;
  }
  reference = time_step(work, all_s, gpu.compute.overlap_cost);
  network_wait_s = reference.step_s() - time_step(work, inside_s, gpu.compute.overlap_cost).step_s();
}

StepTime StepPlan::time_alone(const Machine& machine, std::span<const Rank> ranks, LinkMap& links,
                              std::uint64_t program_key, std::size_t tenant) const {
  if (work.replay) {
    return PlacedReplay(work, machine, ranks).time(program_key, [&](Transfer transfer) {
      transfer.tenant = tenant;
      return links.alone_s(transfer);
    });
  }
  AxisGroups axes(machine, ranks);
  std::vector<double> traffic_s;
  traffic_s.reserve(work.traffic.size());
  for (const Traffic& traffic : work.traffic) {
    CollectivePlan planned = axes.plan(traffic, 1, program_key);
    planned.transfer.tenant = tenant;
    traffic_s.push_back(planned.transfer.sender_bytes > 0 ? planned.latency_s + links.alone_s(planned.transfer)
                                                          : planned.seconds());
  }
  return time_step(work, traffic_s, gpu.compute.overlap_cost);
}

Program StepPlan::program(const Machine& machine, std::span<const Rank> ranks, Duration length, double traffic_scale,
                          std::uint64_t program_key) const {
  const double steps = length.seconds() / reference.step_s();
  AxisGroups axes(machine, ranks);
  if (work.in_rounds) {
    const Traffic& only = work.traffic.front();
    return rounds_program(machine, axes.groups(only.axis).front(), axes.plan(only, 1, program_key), steps,
                          traffic_scale, program_key);
  }
  Program program{.phases = {{}}, .steps = std::max<std::int64_t>(1, std::llround(steps)), .key = program_key};
  const double scale = steps / static_cast<double>(program.steps);  // So that a whole number of steps does the work.
  if (work.replay) {
    program.phases = PlacedReplay(work, machine, ranks).phases(scale, traffic_scale, program_key);
    return as_one_step_if_alone(std::move(program));
  }
  double alone_s = scale * (work.compute_s * (1 + work.bubble) + work.optimizer_s);
  std::uint64_t before = 1;
  // Adds a fraction of some traffic, concurrent with the same fraction of the compute that it can overlap with.
  const auto add = [&](const CollectivePlan& planned, double part, double overlap_window_s) {
    if (part == 0) return;
    if (planned.transfer.sender_bytes == 0) {
      alone_s += part * std::max(0.0, planned.seconds() - overlap_window_s);
      return;
    }
    const double rest_s = part * std::max(0.0, overlap_window_s - planned.latency_s);  // The latency hides first.
    alone_s += part * std::max(0.0, planned.latency_s - overlap_window_s) - rest_s;
    const std::size_t first = program.phases.size();
    program.phases.push_back({.transfer = planned.transfer, .after = before});
    program.phases.back().transfer->scale(part);
    if (rest_s > 0) program.phases.push_back({.compute_s = rest_s, .after = before});
    before = std::uint64_t{rest_s > 0 ? 3U : 1U} << first;
  };
  for (const Traffic& traffic : work.traffic) {
    const CollectivePlan planned =
        axes.plan(traffic, scale * traffic_scale * bubble_factor(work, traffic), program_key);
    // Overlapped traffic slows compute for as long as it lasts, and so for longer on a congested fabric. That is
    // equivalent to leaving this fraction of the traffic not overlapped.
    const double exposed = traffic.overlap_window_s > 0 ? gpu.compute.overlap_cost : 1;
    add(planned, exposed, 0);
    add(planned, 1 - exposed, scale * traffic.overlap_window_s);
  }
  program.phases.front().compute_s = std::max(0.0, alone_s);
  return as_one_step_if_alone(std::move(program));
}

}  // namespace tenantsim
