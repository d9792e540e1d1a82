// Restates the jobs of a snapshot as requests to a scenario's cluster.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/inputs.hpp"
#include "studies/forecast/forecast_basis.hpp"

namespace tenantsim {

/// A job of the queue. A running job that spans several pools has one for each.
struct QueueRequest {
  std::size_t position = 0;  ///< In the queue.
  JobRequest request;
  std::vector<NodeShare> holds;         ///< If it is running.
  std::vector<std::size_t> after_ends;  ///< Jobs that it waits for, which run on nodes outside the scenario.
};

struct QueueRequests {
  std::vector<QueueRequest> requests;
  /// By position: why a waiting job has no request. It completes "the job ...".
  std::vector<std::string> obstacles;
  /// By the position of a suspended job: the running jobs that took its nodes, after whose ends it resumes.
  std::map<std::size_t, std::vector<std::size_t>> resumes_after;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
};

/// The scenario must have `scheduler.slurm`. Runtimes are left to be drawn. Throws InputError.
QueueRequests requests_of_queue(const ForecastBasis& basis, const Inputs& inputs);

}  // namespace tenantsim
