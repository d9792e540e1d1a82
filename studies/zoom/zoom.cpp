#include "studies/zoom/zoom.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include <fmt/core.h>

#include "engine/flow_injector.hpp"
#include "io/scenario/prepared_scenario.hpp"
#include "io/scenario/side_files.hpp"
#include "models/reliability/script.hpp"
#include "models/storage/planes.hpp"
#include "sim/text.hpp"
#include "studies/zoom/congestion.hpp"

namespace tenantsim {
namespace {

constexpr double kNotableDisagreement = 0.25;
/// The default window where every job communicates throughout.
constexpr Duration kSendingWindow = kMillisecond * 5;
/// A window under this length that is also shorter than every step would show little but computing.
constexpr Duration kShortestPhasedWindow = kMillisecond * 10;
/// The default window lasts until this many steps of each job have ended.
constexpr std::size_t kStepsInAWindow = 3;
/// It grows by at least this factor if it turns out too short, and by at most the next in all, since a job may be
/// stuck.
constexpr double kLeastWindowGrowth = 1.25;
constexpr double kMostWindowGrowth = 32;
/// It ends early once this many packets have been played, which takes 20 to 30 s.
constexpr std::int64_t kPacketsOfDefaultWindow = 100'000'000;

bool is_within(std::string_view key, std::string_view section) {
  return key.starts_with(section) && (key.size() == section.size() || key[section.size()] == '.');
}

LoadedScenario changed_scenario(const StoredRun& run, Overrides set) {
  set.push_back({"fabric.fidelity", "packet"});
  // At flow fidelity, the run's own setting was about steps and not about packets.
  if (!run.loaded.scenario.fabric.simulates_packets()) set.insert(set.begin(), {"fabric.fast_forward", "true"});
  LoadedScenario loaded = run.loaded.with_only(set);
  loaded.scenario.topology.graph = run.loaded.scenario.topology.graph;
  if (loaded.scenario.topology.planes != run.loaded.scenario.topology.planes)
    throw InputError(
        "command line: --set: zoom cannot change topology.planes, because that renumbers the NICs. Run the scenario "
        "again with it.");
  if (std::ranges::count(set, "topology.file", &Override::key) > 0) read_graph_file(loaded);
  if (!loaded.scenario.fabric.simulates_packets()) {
    throw InputError(fmt::format("the fabric {} has no packet model. Choose one that has, such as --fabric roce.",
                                 quote(loaded.scenario.fabric.kind)));
  }
  return loaded;
}

Time moment_of(const StoredRun& run, std::optional<Time> at) {
  if (at && *at >= run.end) {
    throw InputError(
        fmt::format("command line: --at: the run in {} ends at {}. Give an earlier time, or leave --at out "
                    "for the most congested moment.",
                    run.results.name(), readable_seconds(run.end.seconds())));
  }
  if (!at) at = most_congested(run);
  if (at && (!run.attempts.empty() || !run.flows.empty() || !run.bursts_at(*at).empty())) return *at;
  throw InputError(fmt::format(
      "the run in {} has no traffic: no job communicates across nodes, and there are no flows.", run.results.name()));
}

[[noreturn]] void refuse_moment_without_traffic(const StoredRun& run, Time at) {
  Time next = kNever;
  for (const StoredAttempt& attempt : run.attempts) next = attempt.start > at ? std::min(next, attempt.start) : next;
  for (const StoredFlow& flow : run.flows) next = flow.start > at ? std::min(next, flow.start) : next;
  throw InputError(
      fmt::format("command line: --at: nothing crosses the network at {}. {} --at out for the most "
                  "congested moment.",
                  to_text(at),
                  next < kNever ? fmt::format("Try {}, when traffic next starts, or leave", to_text(next))
                                : "Give an earlier time, or leave"));
}

Plane plane_of(const StoredBurst& burst, const Scenario& scenario) {
  return plane_named(scenario.storage.value_or(StorageConfig{}).remote(burst.access.tier).plane);
}

/// Sets up a zoom's window and traffic, and simulates them. The default window is `growth` times what the jobs' steps
/// would take alone.
class ZoomSimulation {
 public:
  ZoomSimulation(const StoredRun& run, const ZoomOptions& options, Zoom& zoom, Time at, double growth)
      : run_(run),
        options_(options),
        zoom_(zoom),
        growth_(growth),
        scenario_(zoom.loaded.scenario),
        at_(at),
        layout_(scenario_.pools),
        links_(zoom.topology = with_key_locations(zoom.loaded.origins, [&] { return scenario_.cable(layout_); }),
               scenario_.fabric.model(), scenario_.seed_at()),
        programs_(layout_, scenario_.collectives, links_, scenario_.workload.reference_rate),
        packet_programs_(layout_, scenario_.collectives, links_, scenario_.workload.reference_rate,
                         /*for_packets=*/true),
        bursts_(run.bursts_at(at_)) {}

  /// Returns the growth with which to try again if the default window is too short, and otherwise fills in the zoom.
  std::optional<double> simulate(IterationCounts& iterations) {
    choose_window();
    add_jobs();
    std::erase_if(bursts_, [&](const StoredBurst& burst) {
      return scenario_.planes.carrier(plane_of(burst, scenario_)) != Plane::kCompute;
    });
    add_flows();
    if (zoom_.jobs.empty() && zoom_.flows.empty() && bursts_.empty()) refuse_moment_without_traffic(run_, at_);
    if (!bursts_.empty()) tenants_.emplace_back(kPlanesTenant);
    Testbed testbed = with_key_locations(zoom_.loaded.origins, [&] {
      return Testbed{zoom_.topology,
                     scenario_.fabric,
                     scenario_.traffic_of(tenants_),
                     locate_faults(scenario_.faults, zoom_.topology),
                     scenario_.seed_at(),
                     scenario_.workload.jitter};
    });
    add_checkpoints(testbed.traffic);
    if (!most_packets()) check_packet_count(testbed);

    WindowResults fluid = simulate_flows(testbed, {transfers_, jobs_}, zoom_.window, &iterations);
    if (const std::optional<double> growth = growth_needed(fluid)) return growth;
    PacketWindow packets = with_key_locations(zoom_.loaded.origins, [&] {
      return simulate_packets(testbed, {transfers_, packet_jobs_}, zoom_.window, options_.progress, most_packets());
    });
    zoom_.ended_early = packets.until < zoom_.window.until;
    if (zoom_.ended_early) {
      set_length(packets.until - at_);
      fluid = simulate_flows(testbed, {transfers_, jobs_}, zoom_.window, &iterations);
    } else if (const std::optional<double> growth = growth_needed(packets)) {
      return growth;
    }
    zoom_.report = std::move(packets.report);
    fill_rows(packets, fluid);
    return std::nullopt;
  }

 private:
  /// Jobs that come or go within the window do not count.
  std::optional<double> growth_needed(const WindowResults& results) const {
    if (!most_packets() || growth_ >= kMostWindowGrowth) return std::nullopt;
    double factor = 1;
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      const std::vector<Time>& ends = results.activities[i].step_marks;
      if (jobs_[i].start > at_ || jobs_[i].end < zoom_.window.until || jobs_[i].share == 0 ||
          ends.size() >= kStepsInAWindow)
        continue;
      const double step_s = ends.size() < 2 ? length().seconds() : (ends[1] - ends[0]).seconds();
      factor = std::max({factor, kLeastWindowGrowth, kStepsInAWindow * step_s / length().seconds()});
    }
    return factor > 1 ? std::optional(std::min(kMostWindowGrowth, growth_ * factor)) : std::nullopt;
  }

  Duration length() const { return zoom_.window.until - at_; }
  void set_length(Duration length) { zoom_.window = {at_, at_ + Duration{length.ns / 2}, at_ + length}; }
  std::optional<std::int64_t> most_packets() const {
    if (options_.length || !zoom_.has_real_phases) return std::nullopt;
    return std::min(kPacketsOfDefaultWindow, scenario_.fabric.packets.limit / 2 + 1);
  }

  std::size_t number_of(std::string_view tenant) {
    const auto [known, is_new] = tenant_numbers_.emplace(tenant, tenants_.size());
    if (is_new) tenants_.emplace_back(tenant);
    return known->second;
  }

  void choose_window() {
    std::vector<double> steps_s;
    for (const StoredAttempt& attempt : run_.attempts) {
      if (attempt.start <= at_ && at_ < attempt.end)
        steps_s.push_back(timeline_alone(attempt.step(programs_, 0), links_).lay_out());
    }
    const auto fits = [&](double step_s) { return step_s <= options_.length->seconds(); };
    const bool has_room = options_.length
                              ? *options_.length >= kShortestPhasedWindow || std::ranges::any_of(steps_s, fits)
                              : !steps_s.empty();
    zoom_.has_real_phases = options_.real_phases.value_or(has_room);
    Duration usual = kSendingWindow;
    if (zoom_.has_real_phases && !steps_s.empty()) {
      const double milliseconds =
          std::ceil(growth_ * kStepsInAWindow * std::ranges::max(steps_s) / kMillisecond.seconds());
      usual = std::max(kShortestPhasedWindow, kMillisecond * static_cast<std::int64_t>(milliseconds));
    }
    set_length(options_.length.value_or(usual));
  }

  void add_jobs() {
    for (const StoredAttempt& attempt : run_.attempts) {
      if (attempt.end <= at_) continue;
      Time start = std::max(at_, attempt.start);
      for (const StoredBurst& burst : bursts_) {
        if (burst.blocks && burst.job == attempt.job) start = std::max(start, burst.end);
      }
      if (zoom_.has_real_phases && start < std::min(attempt.end, zoom_.window.until)) {
        add_steps(attempt, start);
      } else if (start == at_) {
        zoom_.jobs.push_back({attempt});
        transfers_.push_back({attempt.transfer(programs_, layout_, length()), at_});
        transfers_.back().transfer.tenant = number_of(attempt.tenant);
      }
    }
  }

  /// A run does not record where a job was in its step, so that is drawn, unless the job is in its first.
  void add_steps(const StoredAttempt& attempt, Time start) {
    const Program step = attempt.step(programs_, number_of(attempt.tenant));
    Timeline timeline = timeline_alone(step, links_);
    const double step_s = timeline.lay_out();
    double elapsed_s = start > at_ ? 0 : (at_ - attempt.start).seconds();
    if (elapsed_s >= step_s) elapsed_s = step_s * Random(scenario_.seed_at(), "zoom phase", attempt.key).uniform();
    double sending_s = 0;
    for (std::size_t i = 0; i < step.phases.size(); ++i)
      sending_s += step.phases[i].transfer ? timeline.spans[i].length_s : 0;
    const auto timed = [&](Program each) {
      TimedJob job{rest_of_step(each, timeline, elapsed_s), std::move(each), start, attempt.end, step_s,
                   std::min(1.0, sending_s / step_s)};
      job.later_steps.steps = std::numeric_limits<std::int64_t>::max();
      return job;
    };
    jobs_.push_back(timed(step));
    packet_jobs_.push_back(timed(attempt.step(packet_programs_, number_of(attempt.tenant))));
    zoom_.jobs.push_back({.stored = attempt, .phases = ReplayedPhases{start, attempt.end}});
  }

  void add_flows() {
    for (const StoredFlow& flow : run_.flows) {
      if (flow.start >= zoom_.window.until || flow.end.value_or(kNever) <= at_) continue;
      zoom_.flows.push_back({flow});
      transfers_.push_back({single_flow({flow.source, flow.destination, flow.bytes_left(at_)}, flow_key(flow.row),
                                        number_of(flow.owner())),
                            std::max(flow.start, at_)});
    }
  }

  /// Each checkpoint is listed among the jobs, as a tenant of its own whose rate limit is the mean rate that it had in
  /// the run.
  void add_checkpoints(TrafficPlan& traffic) {
    if (bursts_.empty()) return;
    const std::size_t lane = traffic.tenants.back().lane;
    EventQueue unused;
    Streams streams(unused);
    const Planes planes(scenario_.planes, layout_, &zoom_.topology, 0, streams);
    for (const StoredBurst& burst : bursts_) {
      const Clients clients = planes.clients(burst.allocation, burst.key, burst.one_writer);
      Transfer transfer = *planes.stream(plane_of(burst, scenario_), burst.access.way, clients, 1).crossing;
      std::map<EndpointId, double> parts;
      double busiest = 0;
      transfer.for_each_sender(
          [&](EndpointId sender, double part) { busiest = std::max(busiest, parts[sender] += part); });
      transfer.tenant = traffic.tenants.size();
      const Duration lasts = zoom_.has_real_phases ? burst.end - at_ : std::max(kSecond, length() * 2);
      transfer.scale(burst.mean_rate() * lasts.seconds());
      traffic.tenants.push_back({fmt::format("{} of {}", burst.comm.pattern, burst.job), lane,
                                 Rate{busiest * burst.mean_rate() / scenario_.fabric.model().host_efficiency}});
      transfers_.insert(transfers_.end() - std::ssize(zoom_.flows), {std::move(transfer), at_});
      zoom_.jobs.push_back({burst});  // NOLINT(cppcoreguidelines-slicing): the rows need no more.
    }
  }

  void check_packet_count(const Testbed& testbed) const {
    const double packets = least_packets_played(testbed, {transfers_, jobs_}, zoom_.window);
    const std::int64_t limit = testbed.fabric.packets.limit;
    if (packets <= static_cast<double>(limit)) return;
    throw InputError(
        fmt::format("command line: --for: {} of this traffic would play about {:.2g} packets, and "
                    "fabric.packets.limit is {}. Keep it under {}, or raise that limit with --set.",
                    readable_seconds(length().seconds()), packets, with_commas(limit),
                    readable_seconds(length().seconds() * static_cast<double>(limit) / packets)));
  }

  /// Drops the rows of what would have begun after the window, if that ended early.
  void fill_rows(WindowResults& packets, WindowResults& fluid) {
    std::size_t job = 0;
    std::size_t transfer = 0;
    const auto fill = [&](auto& row) {
      if (row.phases) {
        row.phases = {row.phases->start, std::min(row.phases->end, zoom_.window.until),
                      std::move(packets.activities[job]), std::move(fluid.activities[job])};
        ++job;
        row.packets.settled_rate = {ratio(row.phases->packets.bytes, row.phases->packets.communicating.seconds())};
        row.fluid.settled_rate = {ratio(row.phases->fluid.bytes, row.phases->fluid.communicating.seconds())};
        return;
      }
      row.packets = packets.transfer_results[transfer];
      row.fluid = fluid.transfer_results[transfer++];
      if (!zoom_.has_real_phases) return;
      row.packets.settled_rate = row.packets.rate;
      row.fluid.settled_rate = row.fluid.rate;
    };
    std::ranges::for_each(zoom_.jobs, fill);
    std::ranges::for_each(zoom_.flows, fill);
    std::erase_if(zoom_.jobs, [](const auto& row) { return row.phases && row.phases->start >= row.phases->end; });
    std::erase_if(zoom_.flows, [&](const auto& row) { return row.stored.start >= zoom_.window.until; });
  }

  const StoredRun& run_;
  const ZoomOptions& options_;
  Zoom& zoom_;
  double growth_;
  const Scenario& scenario_;
  Time at_;
  Layout layout_;
  LinkMap links_;
  ProgramFactory programs_;
  ProgramFactory packet_programs_;  ///< Their steps leave out the latency of the cables, which packets pay themselves.
  std::vector<StoredBurst> bursts_;
  std::map<std::string, std::size_t, std::less<>> tenant_numbers_;
  std::vector<std::string> tenants_;
  std::vector<TimedTransfer> transfers_;  ///< Those of the rows without phases, in the same order.
  std::vector<TimedJob> jobs_;            ///< Those of the other rows.
  std::vector<TimedJob> packet_jobs_;
};

Diagnostics zoom_diagnostics(const Zoom& zoom, const Overrides& set) {
  Diagnostics found{.warnings = zoom.report.warnings};
  for (const UnusedSetting& unused : zoom.loaded.unused) {
    if (std::ranges::any_of(set, [&](const Override& change) { return is_within(change.key, unused.key); })) {
      found.notes.push_back(unused.message);
    }
  }
  const auto disagrees = [](const Replayed<StoredAttempt>& job) {
    return std::abs(job.packets.settled_rate.gbps() - job.fluid.settled_rate.gbps()) >
           kNotableDisagreement * job.fluid.settled_rate.gbps();
  };
  if (zoom.loaded.scenario.faults.scripts_link_faults()) {
    found.notes.emplace_back(
        "scripted faults occur at their times in the stored run, and only the packet engine simulates them.");
  } else if (const auto count = std::ranges::count_if(zoom.jobs, disagrees); count > 0) {
    found.notes.push_back(fmt::format(
        "the two engines differ by over {:g}% on {}. Flow fidelity has only the steady state, which queues "
        "and congestion control may need a longer --for to reach. docs/reference/validation.md has its usual error.",
        100 * kNotableDisagreement, counted(count, "job")));
  }
  return found;
}

}  // namespace

void check_zoom_key(const std::string& key) {
  const bool of_network = (is_within(key, "fabric") && key != "fabric.fidelity" && key != "fabric.sample_crowds") ||
                          is_within(key, "topology") || is_within(key, "faults") || is_within(key, "planes") ||
                          key == "seed" || (is_within(key, "collectives") && key != "collectives.nccl_conf") ||
                          (key.starts_with("tenants.") && key.find(".network") != std::string::npos) ||
                          (key.starts_with("pools.") && key.ends_with(".node.nic_rate"));
  if (of_network) return;
  throw InputError(fmt::format(
      "command line: {}: zoom cannot change this setting, because it keeps the stored jobs on their GPUs. Set only "
      "fabric, topology, planes, collectives, faults, seed, a tenant's network or a pool's node.nic_rate.",
      printable(key)));
}

Zoom zoom_into(const StoredRun& run, const ZoomOptions& options) {
  Zoom zoom{changed_scenario(run, options.set)};
  const Time at = moment_of(run, options.at);
  IterationCounts iterations;
  for (std::optional<double> growth = 1; growth;) {
    zoom.jobs.clear();
    zoom.flows.clear();
    growth = ZoomSimulation(run, options, zoom, at, *growth).simulate(iterations);
  }
  zoom.has_default_length = !options.length;
  zoom.is_most_congested = !options.at;
  zoom.diagnostics = zoom_diagnostics(zoom, options.set);
  for (std::string& warning : iteration_cap_warnings(iterations))
    zoom.diagnostics.warnings.push_back(std::move(warning));
  for (const std::string& note : run.results.notes()) zoom.diagnostics.notes.push_back(note);
  zoom.set = options.set;
  return zoom;
}

}  // namespace tenantsim
