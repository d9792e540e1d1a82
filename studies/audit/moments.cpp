#include "studies/audit/moments.hpp"

#include <algorithm>
#include <cmath>

#include "engine/inputs.hpp"
#include "engine/outcome.hpp"
#include "metrics/gpu_time.hpp"
#include "models/workload/steps/step_plan.hpp"

namespace tenantsim {
namespace {

// What a run's parts take, in packet-hops. They are near the least that was measured in any of the example scenarios,
// so that the work is not overstated. bench/audit.py measures the part of the time that an audit then adds.
constexpr double kWorkOfAnAttempt = 25;
constexpr double kWorkOfAPlayedStep = 3;
constexpr double kWorkOfASlowdown = 3;
constexpr double kWorkOfAQueueSolve = 200;
/// For each time that rates are solved, and each GPU that a job on several nodes has on average.
constexpr double kWorkOfASolvedGpu = 0.9;

struct FabricUser {
  const JobRecord* record = nullptr;
  std::size_t attempt = 0;
  double waited_so_far = 0;  ///< The GPU-seconds that it and the users before it waited for the fabric.

  const Attempt& held() const { return record->attempts[attempt]; }
};

std::vector<FabricUser> fabric_users(const Inputs& inputs, const Outcome& outcome) {
  std::vector<FabricUser> users;
  double waited = 0;
  for (const JobRecord& record : outcome.jobs) {
    const PackedJob& job = *record.job;
    for (std::size_t i = 0; job.spec->communicates() && i < record.attempts.size(); ++i) {
      const Attempt& attempt = record.attempts[i];
      if (attempt.allocation.nodes() < 2 || !spans_domains(attempt.allocation.unpacked(), inputs.layout)) continue;
      const double waiting_s = job.spec->comm.share * attempt.work.seconds() +
                               (attempt.fabric_delay() + attempt.contention_delay()).seconds();
      waited += part_after(inputs.scenario.warmup, attempt) * job.gpus * std::max(0.0, waiting_s);
      users.push_back({&record, i, waited});
    }
  }
  return users;
}

MomentJob moment_job_of(const FabricUser& user, const Outcome& outcome) {
  const PackedJob& job = *user.record->job;
  const Attempt& attempt = user.held();
  const double stepping_s = (attempt.alone + attempt.contention_delay()).seconds();
  std::shared_ptr<const StepPlan> plan = job.spec->plan;
  if (plan) plan = {plan, &plan->on(attempt.allocation.first_node())};
  return {{job.name, outcome.tenants[job.tenant.index()], job.spec->comm, attempt_key(job, user.attempt), attempt.start,
           attempt.end, attempt.allocation.unpacked(), plan},
          std::max(1.0, ratio(stepping_s, attempt.alone.seconds())),
          ratio(stepping_s, attempt.length().seconds())};
}

}  // namespace

std::vector<Moment> draw_moments(const Inputs& inputs, const Outcome& outcome, int count) {
  const Scenario& scenario = inputs.scenario;
  if (count == 0 || !scenario.fabric.has_network() || scenario.fabric.simulates_packets()) return {};
  const std::vector<FabricUser> users = fabric_users(inputs, outcome);
  if (users.empty() || users.back().waited_so_far == 0) return {};
  std::vector<Moment> moments;
  for (int i = 0; i < count; ++i) {
    Random random(outcome.seed, "audit", to_index(i));
    const FabricUser& drawn =
        *std::ranges::lower_bound(users, random.uniform() * users.back().waited_so_far, {}, &FabricUser::waited_so_far);
    const Time from = std::max(drawn.held().start, scenario.warmup);
    const Time at = from + from_seconds(random.uniform() * (drawn.held().end - from).seconds());
    Moment& moment = moments.emplace_back(
        Moment{outcome.seed, random.next(), at, scenario.workload.backlog, {moment_job_of(drawn, outcome)}});
    for (const FabricUser& user : users) {
      if (&user != &drawn && user.held().start <= at && at < user.held().end)
        moment.jobs.push_back(moment_job_of(user, outcome));
    }
  }
  return moments;
}

double work_in_packet_hops(const Inputs& inputs, const Outcome& outcome) {
  double attempts = 0;
  double spread = 0;  // The attempts on several nodes, and their GPUs.
  double spread_gpus = 0;
  double steps = 0;
  for (const JobRecord& record : outcome.jobs) {
    for (const Attempt& attempt : record.attempts) {
      ++attempts;
      if (attempt.allocation.nodes() < 2) continue;
      ++spread;
      spread_gpus += record.job->gpus;
      if (record.job->spec->communicates())
        steps += ratio(attempt.work.seconds(), record.job->spec->comm.step.seconds());
    }
  }
  const IterationCounts& counts = outcome.iteration_counts;
  const auto solves = [](const CapCount& count) { return static_cast<double>(count.solves); };
  const FabricConfig& fabric = inputs.scenario.fabric;
  return kWorkOfAnAttempt * attempts + (fabric.has_network() && !fabric.fast_forward ? kWorkOfAPlayedStep * steps : 0) +
         kWorkOfASlowdown * solves(counts.slowdown) + kWorkOfAQueueSolve * solves(counts.queues) +
         kWorkOfASolvedGpu * solves(counts.sampled_rates) * ratio(spread_gpus, spread);
}

}  // namespace tenantsim
