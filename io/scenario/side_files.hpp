#pragma once

#include "io/scenario/load.hpp"

namespace tenantsim {

/// Reads the files that fill in keys which the user left out: a calibration, an nccl.conf, and models' config.json.
/// Also the topology's file and jobs' profiles. Throws InputError.
void read_side_files(LoadedScenario& loaded);
/// Only the topology's file.
void read_graph_file(LoadedScenario& loaded);

/// Whether the scenario's calibration has settings that were fitted to a job log. Throws InputError.
bool has_queue_calibration(const LoadedScenario& loaded);

}  // namespace tenantsim
