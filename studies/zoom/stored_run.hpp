#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/scenario/load.hpp"
#include "models/storage/io_record.hpp"
#include "studies/stored/run_results.hpp"
#include "studies/zoom/stored_attempt.hpp"

namespace tenantsim {

/// A checkpoint that was written or read in full. Its pattern is `checkpoint` or `restore`.
struct StoredBurst : StoredAttempt {
  Access access;
  bool one_writer = false;
  bool blocks = false;  ///< Its job stood still throughout.

  double mean_rate() const { return access.bytes / (end - start).seconds(); }
};

/// A flow that started.
struct StoredFlow : ListedFlow {
  std::size_t row = 0;
  std::optional<Time> end;

  /// What is left to send, if it went at a steady rate. All of it, for one that never ended.
  double bytes_left(Time time) const;
};

/// The traffic of a run, from its results alone.
struct StoredRun {
  /// Throws InputError unless the run had a network.
  explicit StoredRun(RunResults run);

  /// Those that were under way. Throws InputError.
  std::vector<StoredBurst> bursts_at(Time time) const;

  RunResults results;
  LoadedScenario loaded;
  Time end;
  std::vector<StoredAttempt> attempts;
  std::vector<StoredFlow> flows;  ///< By start.
};

}  // namespace tenantsim
