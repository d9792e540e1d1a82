// Which jobs a forecast is asked about.

#pragma once

#include <vector>

#include "io/snapshot/site_clock.hpp"
#include "io/snapshot/snapshot_files.hpp"
#include "studies/forecast/forecast_command.hpp"

namespace tenantsim {

/// Appends the jobs of --submit and of batch scripts to the queue, as new, or as new-1, new-2 and so on. One that names
/// no user is the first --user's, and one that names no account has that of its user's last job, or else of the
/// scenario. Throws InputError.
void add_submissions(const ForecastRequest& request, const Trace& history, const Scenario& scenario,
                     const SnapshotMoment& now, SnapshotFiles& files);

/// Their positions in the queue. Throws InputError for a --job that is not waiting.
std::vector<std::size_t> asked_jobs(const ForecastRequest& request, const QueueSnapshot& queue);

}  // namespace tenantsim
