// How well a run reproduces the waits that its trace recorded. docs/guides/replay.md defines the figures.

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/outcome.hpp"
#include "metrics/miss_causes.hpp"
#include "metrics/table/table.hpp"
#include "sim/parameters.hpp"
#include "sim/statistics.hpp"

namespace tenantsim {

struct Inputs;

/// One job's two waits.
struct WaitPair {
  const JobRecord* record = nullptr;
  Duration recorded;
  Duration simulated;  ///< Up to the end of the run, if the job never started.

  Duration error() const { return std::max(recorded, simulated) - std::min(recorded, simulated); }
};

/// The measured jobs that have both waits, in the order of their submission. A job that had started in neither the log
/// nor the simulation when the run ended is left out, since its error is not known.
std::vector<WaitPair> wait_pairs(const Outcome& outcome, Time warmup);

struct WaitComparison {
  std::int64_t jobs = 0;
  Distribution wait_s;  ///< As recorded.
  Distribution simulated_wait_s;
  Distribution error_s;                    ///< Absolute.
  std::optional<double> rank_correlation;  ///< Nothing if either kind of wait is the same for all jobs.
};

WaitComparison compare_waits(std::span<const WaitPair> pairs);

struct RecordedWaits : WaitComparison {
  /// The ways in which jobs are grouped, as the summary names them.
  static constexpr std::array<std::string_view, 4> kGroupings{"tenants", "sizes", "limits", "partitions"};

  std::int64_t rejected = 0;  ///< Jobs that really ran, and that the simulation rejected.
  std::array<std::vector<Named<WaitComparison>>, kGroupings.size()> groups;
  std::array<double, kMissCauses.size()> error_by_cause_s{};  ///< They add up to the mean error.
  std::vector<Table> tables;  ///< `recorded_misses`, `recorded_percentiles` and `recorded_over_time`, all small.
};

struct LimitBand {
  std::string_view name;
  std::string_view label;
  Duration longest;
};
inline constexpr auto kLimitBands = std::to_array<LimitBand>({{"1h", "limit up to 1 h", kHour},
                                                              {"4h", "limit 1 to 4 h", kHour * 4},
                                                              {"16h", "limit 4 to 16 h", kHour * 16},
                                                              {"longer", "limit over 16 h", kNever}});

/// Null if no measured job has a recorded wait.
std::shared_ptr<const RecordedWaits> recorded_waits_of(const Inputs& inputs, const Outcome& outcome);

}  // namespace tenantsim
