#pragma once

#include "models/scheduler/slurm/slurm_state.hpp"

namespace tenantsim {

/// Starts jobs in order, among the first `depth`. A job that finds no room closes its partition's nodes to all later
/// jobs, also to those of other partitions.
void run_main_pass(SlurmState& slurm, int depth);

/// Goes through the jobs in order. Each starts now if that leaves alone the nodes that are kept for earlier jobs, and
/// otherwise has nodes kept for it from the time at which it could start.
void run_backfill_pass(SlurmState& slurm);

}  // namespace tenantsim
