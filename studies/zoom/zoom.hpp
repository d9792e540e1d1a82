// Rebuilds the traffic of one moment of a stored run, and simulates it on both engines.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/window.hpp"
#include "io/scenario/load.hpp"
#include "studies/common/diagnostics.hpp"
#include "studies/zoom/stored_run.hpp"

namespace tenantsim {

struct ZoomOptions {
  std::optional<Time> at;          ///< By default the most congested moment.
  std::optional<Duration> length;  ///< By default a few steps, if they do not take too many packets.
  std::optional<bool>
      real_phases;  ///< Otherwise every job communicates throughout. By default it depends on the length.
  Overrides set;    ///< Of keys that check_zoom_key() accepts.
  std::function<void(double)> progress;  ///< From 0 to 1.
};

struct ReplayedPhases {
  Time start;  ///< The part of the window in which the job runs its steps.
  Time end;
  JobActivity packets;
  JobActivity fluid;
};

/// A job or a flow of the stored run, with its result on each engine.
template <class Stored>
struct Replayed {
  Stored stored;
  TransferResult packets;
  TransferResult fluid;
  // For a job in its real phases. Its `settled_rate` is then its mean rate while it communicates.
  std::optional<ReplayedPhases> phases;
};

struct Zoom {
  LoadedScenario loaded;  ///< With the changes.
  Topology topology;
  Window window;
  std::vector<Replayed<StoredAttempt>> jobs;
  std::vector<Replayed<StoredFlow>> flows;
  NetworkReport report;
  Diagnostics diagnostics;
  Overrides set;
  bool is_most_congested = false;  ///< The user gave no moment, so this one was searched for.
  bool has_real_phases = false;
  bool has_default_length = false;
  bool ended_early = false;            ///< The default window used up its packets.
  std::optional<std::string> variant;  ///< If the run is one of a comparison.
};

/// Throws InputError unless a zoom may change this key. The stored run fixes which job ran where, so only the network
/// can change.
void check_zoom_key(const std::string& key);

/// Throws InputError before the packets are simulated, and RunError if they cannot be.
Zoom zoom_into(const StoredRun& run, const ZoomOptions& options);

}  // namespace tenantsim
