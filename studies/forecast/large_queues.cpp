#include "studies/forecast/large_queues.hpp"

#include <algorithm>
#include <map>

#include "models/scheduler/slurm/config.hpp"
#include "models/workload/job_holds.hpp"
#include "sim/statistics.hpp"

namespace tenantsim {
namespace {

constexpr double kJobsTimesNodesOfSlowPass = 100'000;
constexpr int kUsualBackfillDepth = 500;

/// A job that follows another waits for the next step. That adds up in a long chain, and in a throttled array.
double longest_step_for_chains_s(const Workload& workload) {
  constexpr double kLinksOfLongChain = 8;
  constexpr double kStepsInLink = 4;
  struct Chain {
    double links = 0;
    double total_s = 0;
  };
  std::map<std::uint64_t, Chain> ending_in;  // By the key of a job, or of an array.
  double longest_s = kNever.seconds();
  for (const Job& job : workload.jobs) {
    if (!job.holds) continue;
    const JobHolds& holds = *job.holds;
    const double part = 1.0 / std::max(1, holds.throttle);
    Chain chain = ending_in[holds.throttle > 0 ? holds.array : job.key];
    for (const Dependency& dependency : holds.after) {
      if (const Chain& before = ending_in[dependency.key]; before.links > chain.links) chain = before;
    }
    chain = {chain.links + part, chain.total_s + part * job.runtime.seconds()};
    ending_in[job.key] = chain;
    if (holds.array != 0) ending_in[holds.array] = chain;
    if (chain.links >= kLinksOfLongChain) longest_s = std::min(longest_s, chain.total_s / chain.links / kStepsInLink);
  }
  return longest_s;
}

}  // namespace

bool is_large_queue(const QueueSnapshot& queue, const Scenario& scenario) {
  double nodes = 0;
  for (const auto& [name, pool] : scenario.pools) nodes += pool.nodes;
  return static_cast<double>(std::ranges::count_if(queue.jobs, &SnapshotJob::waits)) * nodes >=
         kJobsTimesNodesOfSlowPass;
}

void limit_backfill_reservations(StartingState& state) {
  std::optional<int>& most = state.inputs.scenario.scheduler.slurm->bf_job_part_count_reserve;
  most = std::min(kReservationsInLargeQueue, most.value_or(kReservationsInLargeQueue));
}

StepLengths step_lengths_for(const ForecastBasis& basis, const StartingState& state) {
  const Layout& layout = state.inputs.layout;
  const SchedulerConfig& scheduler = state.inputs.scenario.scheduler;
  const SlurmConfig& slurm = *scheduler.slurm;
  const auto waiting = static_cast<double>(state.initial.waiting.size());
  if (waiting == 0 || scheduler.interval > Duration{}) return {};

  const Workload workload = state.draw_workload(basis, 0);
  std::vector<double> runtimes_s;
  double gpu_seconds = 0;
  for (std::size_t index = 0; index < state.jobs.size(); ++index) {
    if (basis.observed.jobs[state.jobs[index].position].start) continue;
    runtimes_s.push_back(workload.jobs[index].runtime.seconds());
    gpu_seconds += workload.jobs[index].gpu_seconds();
  }
  int starts_in_pass = scheduler.backfill_depth.value_or(kUsualBackfillDepth);
  for (const std::optional<int>& most :
       {slurm.bf_max_job_start, slurm.bf_max_job_user, slurm.bf_max_job_assoc, slurm.bf_max_job_part}) {
    starts_in_pass = std::min(starts_in_pass, most.value_or(starts_in_pass));
  }
  const double between_starts_s = gpu_seconds / waiting / layout.gpus();
  const double longest_s = std::min({describe(std::move(runtimes_s)).mean / 4, starts_in_pass * between_starts_s,
                                     longest_step_for_chains_s(workload)});
  StepLengths steps{slurm.bf_interval, slurm.bf_interval};
  while (steps.longest.seconds() * 2 <= longest_s) steps.longest = steps.longest * 2;
  return steps.longest > steps.shortest ? steps : StepLengths{};
}

}  // namespace tenantsim
