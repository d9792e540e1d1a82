// A reader for each command that shows a part of a cluster's state. All throw InputError.

#pragma once

#include <string>
#include <vector>

#include "io/snapshot/site_clock.hpp"
#include "io/snapshot/snapshot.hpp"
#include "sim/text_file.hpp"

namespace tenantsim {

// slurm_json.cpp. These take the layout of Slurm 22.05, and those of 23.02 and later.
QueueSnapshot read_squeue_json(const TextFile& file);
/// The nodes on which no job can start, from `sinfo --json` or `scontrol show node --json`.
std::vector<std::string> read_closed_nodes(const TextFile& file);
std::vector<ShareUsage> read_sshare_json(const TextFile& file);

/// `scontrol show job`, with or without --details and --oneliner.
QueueSnapshot read_scontrol_jobs(const TextFile& file);

/// The nodes on which no job can start, from sinfo's table.
std::vector<std::string> read_sinfo_table(const TextFile& file);

/// sshare's table, with or without --parsable.
std::vector<ShareUsage> read_sshare(const TextFile& file);

/// The job that sbatch would submit with these options, or each task of its array. It is called `id`, and its user is
/// that of --uid, if there is one. `place` begins each message.
QueueSnapshot read_sbatch_options(const std::string& options, const std::string& id, const std::string& place,
                                  const SnapshotMoment& now);
/// The options in a batch script's #SBATCH lines.
std::string sbatch_options_in(const TextFile& script);

}  // namespace tenantsim
