#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/outcome.hpp"
#include "metrics/cost.hpp"
#include "metrics/fairness.hpp"
#include "metrics/ledger.hpp"
#include "metrics/operations.hpp"
#include "metrics/racks.hpp"
#include "metrics/training.hpp"
#include "sim/statistics.hpp"

namespace tenantsim {

struct Inputs;
struct RecordedWaits;

/// The figures of all jobs, one tenant's, or those of one size. docs/reference/results.md defines each.
struct JobsSummary {
  std::int64_t submitted = 0;
  std::int64_t submitted_early = 0;  ///< Submitted before the measured time, but counted because they were rejected.
  std::int64_t completed = 0;
  std::int64_t rejected = 0;
  std::int64_t timed_out = 0;
  std::int64_t starved = 0;
  std::int64_t expired = 0;
  std::int64_t preemptions = 0;
  std::int64_t restarts = 0;
  Distribution wait_s;
  Distribution jct_s;
  Distribution slowdown;
  Distribution bounded_slowdown;
  Distribution queued_s;
  Distribution reclaim_s;
  std::array<double, kWaitCauses.size()> waited_s{};  ///< In total.
  double gpu_slowdown = 0;
  double makespan_s = 0;
  double utilization = 0;
  double goodput = 0;
  double gpu_hours = 0;
  double useful_gpu_hours = 0;  ///< In hours of the GPUs on which the runtimes were stated.
  double lost_gpu_hours = 0;
  double fabric_gpu_hours = 0;
  double contention_gpu_hours = 0;
  double network_gpu_hours = 0;   ///< In which jobs waited for traffic between nodes, for any reason.
  double training_gpu_hours = 0;  ///< Allocated to jobs that have a model.
  double mfu = 0;
  double tokens = 0;
  double training_work = 0;  ///< Their part of useful_gpu_hours.

  std::int64_t unfinished() const { return submitted - completed - rejected; }
};

struct FlowsSummary {
  std::int64_t listed = 0;
  std::int64_t completed = 0;
  std::int64_t unfinished = 0;
  Distribution time_s;
};

struct Summary {
  std::uint64_t seed = 0;
  int gpus = 0;
  double duration_s = 0;
  JobsSummary all;
  std::vector<Named<JobsSummary>> tenants;
  std::vector<Named<JobsSummary>> sizes;
  std::vector<LedgerRow> accounts;  ///< The whole ledger: a row for each account.
  std::vector<LedgerRow> ledger;    ///< The tenants' rows of it, in their order.
  Fairness fairness;
  std::optional<RacksSummary> racks;
  Operations operations;
  std::optional<CostSummary> cost;
  std::shared_ptr<const RecordedWaits> recorded;  ///< Null unless the trace says when jobs really started.
  std::vector<StepsDone> steps;
  std::optional<FlowsSummary> flows;
  std::vector<Named<FlowsSummary>> tenant_flows;  ///< By name, for the tenants that have any.
  std::optional<NetworkReport> network;           ///< Without its time series.
  IterationCounts iteration_counts;               ///< Only for warnings. It is not stored.
  double offered_load = 0;
  std::vector<Named<double>> pool_loads;
  double multi_node_share = 0;
  double communication_share = 0;  ///< The mean over multi-node jobs, weighted by GPU time.
  double tokens_per_work = 0;      ///< Per useful GPU-hour, over all the submitted jobs that have a model.
  bool queue_grows = false;
  double deferred_share =
      0;  ///< The work that waiting pushed past the end of the run ÷ that and the work that was done.
  std::int64_t never_submitted = 0;
  Time first_submit;
  std::string first_rejection;  ///< The job and the reason.
};

Summary summarise(const Inputs& inputs, const Outcome& outcome);

/// The job's running time ÷ the stated runtime of the work that it did; nothing if it did no work.
std::optional<double> slowdown_of(const JobRecord& record);

}  // namespace tenantsim
