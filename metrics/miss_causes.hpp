// The likely cause of the difference between a job's simulated and recorded start.
//
// If the job really started later, the evidence is the state of the real cluster between the two starts. If it started
// later in the simulation, the evidence is why it waited there. docs/guides/replay.md has the rules.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "metrics/recorded_timeline.hpp"

namespace tenantsim {

struct WaitPair;

enum class MissCause : std::uint8_t {
  // The job really started later.
  kStartDelay,
  kStop,
  kTimeWindow,
  kRealLoad,
  kStartOfLog,
  kUnusedGpus,
  kUnstatedLimit,
  kRealOrder,
  kHeld,
  // It started later in the simulation.
  kMissingGpus,
  kSimulatedLimit,
  kSimulatedClosure,
  kSimulatedHold,
  kSimulatedOrder,
  kSimulatedLoad,
  kUnknown
};

struct MissCauseText {
  std::string_view name;  ///< In the summary and the tables.
  std::string_view label;
  std::string_view advice;
};

/// In the order of MissCause.
inline constexpr auto kMissCauses = std::to_array<MissCauseText>({
    {"start_delay", "the real scheduler's delay",
     "The real scheduler takes time to start a job. `tenantsim calibrate` fits that."},
    {"stop", "a stop of the real cluster",
     "For a long time nothing started, although GPUs were free. Add such stops to faults.events, as maintenance."},
    {"time_window", "a time-of-day rule",
     "Jobs with similar time limits were held until the same time of day. The site probably has day and night rules, "
     "or a daily reservation, that the scenario lacks."},
    {"real_load", "a fuller real cluster",
     "The real cluster had no room when the simulation started these jobs. That follows from the other causes, from a "
     "different queue order, or from an overhead, which `tenantsim calibrate` fits."},
    {"start_of_log", "jobs from before the log",
     "Jobs that the log lacks probably held GPUs when it began. Export from an earlier date, and set `warmup`."},
    {"unused_gpus", "GPUs that the log never uses",
     "The log never has all of the scenario's GPUs in use. Some nodes may have been out of service; `tenantsim "
     "calibrate` fits how many."},
    {"unstated_limit", "a limit or a dependency",
     "These jobs waited until their user or tenant had ended another. Look for a limit on running jobs or GPUs, or "
     "for dependencies, that the scenario lacks."},
    {"real_order", "less backfill in the log",
     "GPUs really stood free while an older job waited for more. Check scheduler.backfill, its depth and the jobs' "
     "time limits."},
    {"held", "held with GPUs free",
     "The log shows room for these jobs and no reason to wait. Look for holds, reservations, nodes that were down, "
     "free GPUs scattered over nodes, and needs for CPUs, memory or certain nodes."},
    {"missing_gpus", "too few GPUs in the scenario",
     "The log has more GPUs in use than the scenario has. Check its pools."},
    {"simulated_limit", "a simulated limit",
     "A quota or limit of the scenario held these jobs back. It may not have applied when the log was recorded."},
    {"simulated_closure", "a simulated reservation or outage",
     "A reservation or fault of the scenario held these jobs back. Check its times and nodes."},
    {"simulated_hold", "a simulated hold",
     "These jobs waited for a dependency, a begin time or an array's throttle, so they inherit other jobs' errors."},
    {"simulated_order", "the simulated queue order",
     "These jobs had room in the simulation, but waited behind others. Check the policy, its weights and backfill."},
    {"simulated_load", "a fuller simulated cluster",
     "The simulated cluster had no room when these jobs really started. That follows from the other causes, or from a "
     "different queue order."},
    {"unknown", "no evidence", "These jobs have no GPUs, and the real use of CPUs and memory is not rebuilt."},
});

struct MissExplanation {
  MissCause cause = MissCause::kUnknown;
  std::string evidence;
};

class MissDiagnoser {
 public:
  /// `pairs` are all the jobs that are compared.
  MissDiagnoser(const Inputs& inputs, const Outcome& outcome, std::span<const WaitPair> pairs);

  using SecondsByCause = std::array<double, kMissCauses.size()>;
  /// Adds the job's error to the causes, each of which gets the part that it accounts for.
  void apportion(const WaitPair& pair, SecondsByCause& seconds) const;
  /// The cause with the largest part.
  MissExplanation explain(const WaitPair& pair) const;

 private:
  /// The hours of the day in which the held jobs of one range of time limits mostly started.
  struct DailyWindow {
    Duration opens;  ///< After a whole number of days on the run's clock.
    double share = 0;
  };

  void find_daily_windows(std::span<const WaitPair> pairs);
  bool has_room(const PackedJob& job, Time time) const;
  const DailyWindow* window_awaited(const WaitPair& pair) const;
  /// The use of the job's user or tenant, if the job would have raised it above its peak, and started when it fell.
  const RecordedUse* owner_at_peak(const PackedJob& job, Time time) const;
  /// At a time when the job really waited, and had started in the simulation.
  MissCause real_cause_at(const WaitPair& pair, Time time) const;
  std::string real_evidence(const WaitPair& pair, MissCause cause) const;

  RecordedTimeline timeline_;
  std::map<int, DailyWindow> windows_;  ///< By range of time limits.
};

}  // namespace tenantsim
