#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "studies/forecast/arrival_model.hpp"
#include "studies/forecast/dependencies.hpp"
#include "studies/forecast/runtime_model.hpp"

namespace tenantsim {

/// What a forecast knows apart from the site's settings, so that a what-if shares it and gets the same draws.
struct ForecastBasis {
  /// `snapshot` includes the jobs that are not yet submitted. Throws InputError.
  ForecastBasis(QueueSnapshot snapshot, const Trace& log, SnapshotMoment when)
      : queue(std::move(snapshot)),
        moment(std::move(when)),
        log_name(log.name),
        observed(observe_jobs(queue, log, moment)),
        dependencies(open_dependencies(queue, observed, moment)),
        runtimes(observed.jobs),
        arrivals(observed, runtimes, moment.local_s) {}

  QueueSnapshot queue;
  SnapshotMoment moment;
  std::string log_name;
  ObservedJobs observed;
  std::vector<OpenDependencies> dependencies;  ///< By job of the queue.
  RuntimeModel runtimes;
  ArrivalModel arrivals;
  std::vector<std::string> closed_nodes;
  std::optional<std::vector<ShareUsage>> usage;
};

}  // namespace tenantsim
