#include "studies/audit/replay.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "engine/inputs.hpp"
#include "models/network/sharing/rule.hpp"
#include "studies/audit/excerpt.hpp"

namespace tenantsim {
namespace {

/// A replay at 400 Gb/s lasts this long, and its second half is measured.
constexpr Duration kReplayLength = kMillisecond * 4;
constexpr double kReplayRate = 50e9;
/// It also lasts for this many times its longest path's latency.
constexpr int kLatenciesInAReplay = 40;
/// A steady rate says little of a transfer that lasts for less than this part of a replay.
constexpr double kShortestAuditedTransfer = 0.5;
/// What else takes time, in packet-hops.
constexpr double kWorkOfALink = 30;
constexpr double kWorkOfAGpu = 50;
constexpr double kWorkOfAConnection = 20;
/// Packets that stand still count as this many times slower.
constexpr double kSlowestReplay = 10;

/// A transfer that is under way at the moment.
struct ActiveTransfer {
  std::size_t job = 0;
  double weight = 0;  ///< The GPUs that wait for it.
  double most_rate = 0;
  double mean_rate = 0;  ///< In the run.
};

/// A job's step as it was in the run, with all its transfers slowed alike.
class SlowedStep {
 public:
  SlowedStep(Program program, LinkMap& links, double slowdown)
      : program_(std::move(program)), timeline_(timeline_alone(program_, links)) {
    constexpr int kRounds = 20;
    const Timeline alone = timeline_;
    const double wanted_s = slowdown * timeline_.lay_out();
    double low = 0;  // The logarithm of the transfers' slowdown.
    double high = std::log(1000.0);
    for (int round = 0; round < kRounds && slowdown > 1; ++round) {
      const double middle = (low + high) / 2;
      for (std::size_t i = 0; i < alone.spans.size(); ++i)
        timeline_.spans[i].length_s = alone.spans[i].length_s * (sends(i) ? std::exp(middle) : 1);
      (timeline_.lay_out() < wanted_s ? low : high) = middle;
    }
    length_s_ = timeline_.lay_out();
  }

  std::size_t phases() const { return program_.phases.size(); }
  const Transfer& transfer(std::size_t phase) const { return *program_.phases[phase].transfer; }
  double length_s(std::size_t phase) const { return timeline_.spans[phase].length_s; }
  double any_instant(Random& random) const { return random.uniform() * length_s_; }
  bool sends_at(std::size_t phase, double instant_s) const {
    const Timeline::Span& span = timeline_.spans[phase];
    return sends(phase) && span.begin_s <= instant_s && instant_s < span.begin_s + span.length_s;
  }

  /// How much longer the step gets for each second that this transfer does: 0 if compute hides it, and at most 1.
  double exposure(std::size_t phase) const {
    constexpr double kChange = 0.25;
    if (!sends(phase)) return 0;
    const double own_s = timeline_.spans[phase].length_s;
    const auto step_s = [&](double factor) {
      Timeline changed = timeline_;
      changed.spans[phase].length_s = own_s * factor;
      return changed.lay_out();
    };
    return ratio(step_s(1 + kChange) - step_s(1 - kChange), 2 * kChange * own_s);
  }

  /// A phase for which the job waits, drawn by how long it waits for each. Nothing if it never does.
  std::optional<std::size_t> awaited_phase(Random& random) const {
    std::optional<std::size_t> drawn;
    double total_s = 0;
    for (std::size_t i = 0; i < phases(); ++i) {
      const double waiting_s = exposure(i) * timeline_.spans[i].length_s;
      total_s += waiting_s;
      if (random.uniform() * total_s < waiting_s) drawn = i;
    }
    return drawn;
  }
  double instant_in(std::size_t phase, Random& random) const {
    return timeline_.spans[phase].begin_s + random.uniform() * timeline_.spans[phase].length_s;
  }

 private:
  bool sends(std::size_t phase) const { return program_.phases[phase].transfer && transfer(phase).sender_bytes > 0; }

  Program program_;
  Timeline timeline_;
  double length_s_ = 0;
};

std::vector<std::string> tenants_at(const Moment& moment) {
  std::set<std::string> names;
  for (const MomentJob& job : moment.jobs) names.insert(job.tenant);
  return {names.begin(), names.end()};
}

/// The transfers that are under way. The first job waits for the first of them, and each other job is at an independent
/// point of its step, as fast-forward assumes.
struct MomentTraffic {
  MomentTraffic(const Inputs& inputs, const Moment& moment, const Testbed& testbed) {
    const Scenario& scenario = inputs.scenario;
    LinkMap links = links_of(testbed);
    ProgramFactory programs(inputs.layout, scenario.collectives, links, scenario.workload.reference_rate);
    const std::vector<std::string> tenants = tenants_at(moment);
    for (std::size_t index = 0; index < moment.jobs.size(); ++index) {
      const MomentJob& job = moment.jobs[index];
      Random random(moment.key, "audit phase", job.key);
      if (index > 0 && random.uniform() > job.stepping) continue;
      const auto tenant = to_index(std::ranges::lower_bound(tenants, job.tenant) - tenants.begin());
      const SlowedStep step(job.step(programs, tenant), links, job.slowdown);
      const auto add = [&](std::size_t phase) {
        const Transfer& transfer = transfers.emplace_back(step.transfer(phase));
        active.push_back({index, static_cast<double>(job.allocation.devices.size()) * step.exposure(phase),
                          transfer.least_s > 0 ? transfer.sender_bytes / transfer.least_s : kUnlimited,
                          transfer.sender_bytes / step.length_s(phase)});
      };
      const std::optional<std::size_t> awaited = index == 0 ? step.awaited_phase(random) : std::nullopt;
      if (index == 0 && !awaited) return;
      if (awaited) {
        add(*awaited);
        awaited_s = step.length_s(*awaited);
      }
      const double instant_s = awaited ? step.instant_in(*awaited, random) : step.any_instant(random);
      for (std::size_t phase = 0; phase < step.phases(); ++phase) {
        if (phase != awaited && step.sends_at(phase, instant_s)) add(phase);
      }
    }
    for (const Transfer& transfer : transfers) longest_path = std::max(longest_path, latency_of(transfer, links));
  }

  static Duration latency_of(const Transfer& transfer, const LinkMap& links) {
    Duration longest;
    for (const Flow& flow : transfer.flows) longest = std::max(longest, links.latency(flow.source, flow.destination));
    for (const Mesh::Member& member : transfer.mesh.members)
      longest = std::max(longest, links.latency(transfer.mesh.members.front().endpoint, member.endpoint));
    return longest;
  }

  std::vector<Transfer> transfers;
  std::vector<ActiveTransfer> active;  ///< One for each transfer.
  double awaited_s = 0;                ///< How long the first transfer took in the run.
  Duration longest_path;
};

double pairs_in(const Transfer& transfer) {
  auto pairs = static_cast<double>(transfer.flows.size());
  transfer.mesh.for_each_part([&](std::span<const Mesh::Member> part) { pairs += std::pow(part.size(), 2); });
  return pairs;
}

}  // namespace

MomentReplay::MomentReplay(const Inputs& inputs, const Moment& moment, double allowance)
    : testbed_{
          *inputs.topology, inputs.scenario.fabric, inputs.scenario.traffic_of(tenants_at(moment)), {}, moment.seed} {
  const Topology& topology = testbed_.topology;
  const FabricModel model = testbed_.fabric.model();
  work_left_ = work_done_ = kWorkOfALink * static_cast<double>(topology.links().size());
  for (const MomentJob& job : moment.jobs)
    work_done_ += kWorkOfAGpu * static_cast<double>(job.allocation.devices.size());
  const MomentTraffic traffic(inputs, moment, testbed_);
  if (traffic.transfers.empty()) {
    obstacle_ = "compute hides all the job's traffic";
    return;
  }

  const NodeConfig& node = inputs.layout.pool_at(moment.jobs.front().allocation.holdings.front().node).node;
  const double slower = std::max(1.0, kReplayRate / node.port_rate().bytes_per_s);
  const Duration length =
      std::max(from_seconds(kReplayLength.seconds() * slower), traffic.longest_path * kLatenciesInAReplay);
  if (traffic.awaited_s < kShortestAuditedTransfer * length.seconds()) {
    obstacle_ = "the job's transfers are too short to reach a steady rate";
    return;
  }
  window_ = {{}, Duration{length.ns / 2}, length};
  const double packets_per_rate = length.seconds() / model.mechanisms->framing.mtu.value();

  Excerpt excerpt = excerpt_of(topology, traffic.transfers, allowance / packets_per_rate);
  is_whole_ = excerpt.is_whole;
  std::set<std::size_t> jobs;
  for (Excerpt::Entry& entry : excerpt.entries) {
    const ActiveTransfer& active = traffic.active[entry.source];
    jobs.insert(active.job);
    moment.jobs[active.job].prolong(entry.transfer, inputs.layout, length);
    senders_.push_back({active.weight * entry.part, active.most_rate, active.mean_rate});
    transfers_.push_back({std::move(entry.transfer), {}});
  }
  jobs_ = std::ssize(jobs);
  if (packets_in(testbed_, transfers_, window_) > static_cast<double>(testbed_.fabric.packets.limit)) {
    obstacle_ = "it would exceed the scenario's limit on packets";
    return;
  }
  const std::vector<double> rates = flow_rates();
  for (std::size_t i = 0; i < rates.size(); ++i) {
    senders_[i].flow_rate = rates[i];
    work_left_ += rates[i] * excerpt.entries[i].hops_per_byte * packets_per_rate +
                  kWorkOfAConnection * model.queue_pairs * pairs_in(transfers_[i].transfer);
  }
}

/// From the driver that the run used.
std::vector<double> MomentReplay::flow_rates() const {
  std::vector<double> rates;
  for (const TransferResult& result : testbed_.fabric.fast_forward
                                          ? fast_forward_flows(testbed_, transfers_)
                                          : simulate_flows(testbed_, {transfers_}, window_).transfer_results)
    rates.push_back(result.settled_rate.bytes_per_s);
  return rates;
}

std::int64_t MomentReplay::nics() const {
  std::set<EndpointId> senders;
  for (const TimedTransfer& timed : transfers_)
    timed.transfer.for_each_sender([&](EndpointId nic, double) { senders.insert(nic); });
  return std::ssize(senders);
}

double MomentReplay::play(const std::function<void(double)>& progress) const {
  const PacketWindow packets = simulate_packets(testbed_, {transfers_}, window_, progress);
  double weights = 0;
  double lost = 0;
  for (std::size_t i = 0; i < senders_.size(); ++i) {
    const Sender& sender = senders_[i];
    const double as_flows = std::min(sender.most_rate, sender.flow_rate);
    const double as_packets = std::min(sender.most_rate, packets.transfer_results[i].settled_rate.bytes_per_s);
    // A transfer passes through many states, so its time follows the mean of its rates. Averaging times instead would
    // count a brief starvation as if it lasted. In an excerpt it may go faster than it ever did in the run.
    lost += sender.weight * (as_flows - as_packets) / std::max(sender.mean_rate, as_flows);
    weights += sender.weight;
  }
  return 1 / std::max(1 - lost / weights, 1 / kSlowestReplay) - 1;
}

}  // namespace tenantsim
