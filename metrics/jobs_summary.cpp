#include "metrics/jobs_summary.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "engine/inputs.hpp"
#include "models/workload/gpu_speed.hpp"

namespace tenantsim {
namespace {

struct SizeBand {
  std::string_view name;
  int largest;
};
constexpr auto kSizeBands =
    std::to_array<SizeBand>({{"1", 1}, {"2-8", 8}, {"9-64", 64}, {"65+", std::numeric_limits<int>::max()}});

constexpr Duration kShortJob = kSecond * 10;  // The conventional threshold of the bounded slowdown.

/// The figures of one job, which count towards all jobs, towards its tenant and towards its size.
struct JobFigures {
  JobFigures(const JobRecord& record, Time run_end)
      : wait_s(record.wait(run_end).seconds()),
        jct_s((record.end.value_or(run_end) - record.job->submit).seconds()),
        bounded_slowdown(std::max(1.0, jct_s / std::max(kShortJob, record.job->runtime).seconds())),
        queued_s(record.queued().seconds()),
        slowdown(slowdown_of(record)) {}

  // An unfinished job counts with its times so far, so that a scheduler gains nothing by starving jobs.
  double wait_s;
  double jct_s;
  double bounded_slowdown;
  double queued_s;
  std::optional<double> slowdown;
};

class JobsTally {
 public:
  /// `weights` are those of work_weights().
  explicit JobsTally(std::span<const double> weights) : weights_(weights) {}

  void add(const JobRecord& record, const JobFigures& figures, Time warmup, bool starved) {
    const Job& job = *record.job;
    for (const Attempt& attempt : record.attempts) add_hours(job, attempt, warmup);
    totals_.makespan_s = std::max(totals_.makespan_s, record.end.value_or(Time{}).seconds());
    // A job from before the measured time still counts if it was left undone, since that made room for measured jobs.
    const bool is_early = std::max(job.submit, Time{}) < warmup || job.carried_over();
    const bool would_count = !is_early || record.end.value_or(job.submit) + job.runtime > warmup;
    totals_.starved += starved ? 1 : 0;
    const bool was_killed = record.state == JobState::kTimeout || record.state == JobState::kPreempted;
    totals_.timed_out += would_count && was_killed ? 1 : 0;
    if (is_early && !(would_count && record.state == JobState::kRejected)) return;
    totals_.submitted_early += is_early ? 1 : 0;
    ++totals_.submitted;
    if (record.state == JobState::kRejected) {
      ++totals_.rejected;
      return;
    }
    totals_.completed += record.state == JobState::kCompleted || record.state == JobState::kExpired ? 1 : 0;
    totals_.expired += record.state == JobState::kExpired ? 1 : 0;
    totals_.preemptions += record.preemptions;
    totals_.restarts += record.restarts;
    waits_.push_back(figures.wait_s);
    jcts_.push_back(figures.jct_s);
    bounded_.push_back(figures.bounded_slowdown);
    queued_.push_back(figures.queued_s);
    if (record.reclaimed_in) reclaims_.push_back(record.reclaimed_in->seconds());
    if (figures.slowdown) slowdowns_.push_back(*figures.slowdown);
    for (std::size_t cause = 0; cause < kWaitCauses.size(); ++cause)
      totals_.waited_s[cause] += record.waited[cause].seconds();
  }

  void add_service_hours(double gpu_hours, double unused, double speed, PoolId pool) {
    totals_.gpu_hours += gpu_hours;
    totals_.useful_gpu_hours += weights_[pool.index()] * speed * (gpu_hours - unused);
    working_gpu_hours_ += gpu_hours - unused;
    runtime_gpu_hours_ += gpu_hours - unused;
    unused_gpu_hours_ += unused;
  }

  void add_hours(const Job& job, const Attempt& attempt, Time warmup) {
    const double counted = part_after(warmup, attempt);
    const double gpus = job.used_gpus();
    const auto gpu_hours = [&](Duration time) { return counted * gpus * time.seconds() / kHour.seconds(); };
    // With NICs or NVLink that are faster than the reference, the work takes less time than its runtime.
    const double time_per_work = attempt.alone < attempt.work ? attempt.alone.seconds() / attempt.work.seconds() : 1;
    const double lost_work = gpu_hours(attempt.work - attempt.kept);
    totals_.gpu_hours += gpu_hours(attempt.length());
    const double useful = weights_[job.pool.index()] * job.speed * gpu_hours(attempt.kept);
    totals_.useful_gpu_hours += useful;
    working_gpu_hours_ += time_per_work * gpu_hours(attempt.kept);
    runtime_gpu_hours_ += gpu_hours(attempt.work + attempt.resuming);
    totals_.lost_gpu_hours += gpu_hours(attempt.lost()) - (1 - time_per_work) * lost_work;
    totals_.fabric_gpu_hours += gpu_hours(std::max(Duration{}, attempt.fabric_delay()));
    totals_.contention_gpu_hours += gpu_hours(attempt.contention_delay());
    if (attempt.allocation.holdings.size() > 1) {
      totals_.network_gpu_hours += std::max(0.0, job.comm.share * gpu_hours(attempt.work) +
                                                     gpu_hours(attempt.fabric_delay() + attempt.contention_delay()));
    }
    const StepPlan* plan = job.plan.get();
    if (plan == nullptr || !plan->trains()) return;
    const double step_s = plan->reference.step_s();
    totals_.training_gpu_hours += gpu_hours(attempt.length());
    totals_.training_work += useful;
    totals_.tokens += counted * plan->work.tokens * attempt.kept.seconds() / step_s;
    peak_gpu_hours_ += gpu_hours(attempt.kept) * plan->mfu(step_s);
  }

  JobsSummary finish(double all_gpu_hours) {
    totals_.wait_s = describe(std::move(waits_));
    totals_.jct_s = describe(std::move(jcts_));
    totals_.slowdown = describe(std::move(slowdowns_));
    totals_.bounded_slowdown = describe(std::move(bounded_));
    totals_.queued_s = describe(std::move(queued_));
    totals_.reclaim_s = describe(std::move(reclaims_));
    totals_.gpu_slowdown = ratio(totals_.gpu_hours - unused_gpu_hours_, runtime_gpu_hours_);
    totals_.utilization = std::min(1.0, ratio(totals_.gpu_hours, all_gpu_hours));  // Rounding could exceed 1.
    totals_.mfu = ratio(peak_gpu_hours_, totals_.training_gpu_hours);
    totals_.goodput = std::min(1.0, ratio(working_gpu_hours_, all_gpu_hours));
    return totals_;
  }

 private:
  std::span<const double> weights_;
  JobsSummary totals_;
  double peak_gpu_hours_ = 0;     ///< What the models' arithmetic would take at the GPUs' peak.
  double working_gpu_hours_ = 0;  ///< The time of the work that was kept, on these GPUs.
  double runtime_gpu_hours_ = 0;  ///< The runtime of all the work that was done, and the restarts.
  double unused_gpu_hours_ = 0;   ///< Allocated to services, and not filled by requests.
  std::vector<double> waits_;
  std::vector<double> jcts_;
  std::vector<double> slowdowns_;
  std::vector<double> bounded_;
  std::vector<double> queued_;
  std::vector<double> reclaims_;
};

/// Which jobs are carried over from before time 0 depends on the design, so they count only if there are no others.
double tokens_per_work(const Outcome& outcome, std::span<const double> weights) {
  std::array<double, 2> tokens{};
  std::array<double, 2> work{};
  for (const JobRecord& record : outcome.jobs) {
    const Job& job = *record.job;
    if (!job.plan || !job.plan->trains() || record.state == JobState::kRejected) continue;
    tokens.at(job.carried_over() ? 1 : 0) +=
        job.plan->work.tokens * job.runtime.seconds() / job.plan->reference.step_s();
    work.at(job.carried_over() ? 1 : 0) += weights[job.pool.index()] * job.speed * job.gpu_seconds() / kHour.seconds();
  }
  return work[0] > 0 ? tokens[0] / work[0] : ratio(tokens[1], work[1]);
}

}  // namespace

std::optional<double> slowdown_of(const JobRecord& record) {
  Duration running;
  Duration work;
  for (const Attempt& attempt : record.attempts) {
    running += attempt.length();
    work += attempt.work;
  }
  if (record.state == JobState::kCompleted) work = record.job->runtime - record.work_before_zero;
  if (work == Duration{}) return std::nullopt;
  return running.seconds() / work.seconds();
}

std::string_view size_band_of(int gpus) {
  return std::ranges::lower_bound(kSizeBands, gpus, {}, &SizeBand::largest)->name;
}

void summarise_jobs(const Inputs& inputs, const Outcome& outcome, const std::vector<bool>& starved, Summary& summary) {
  const Time warmup = inputs.scenario.warmup;
  const std::vector<double> weights = work_weights(inputs.layout, inputs.scenario.gpus);
  JobsTally all(weights);
  std::vector<JobsTally> tenants(outcome.tenants.size(), all);
  std::vector<JobsTally> sizes(kSizeBands.size(), all);
  for (std::size_t index = 0; index < outcome.jobs.size(); ++index) {
    const JobRecord& record = outcome.jobs[index];
    const JobFigures figures(record, outcome.end);
    const auto* band = std::ranges::lower_bound(kSizeBands, record.job->gpus, {}, &SizeBand::largest);
    for (JobsTally* tally : {&all, &tenants[record.job->tenant.index()], &sizes[to_index(band - kSizeBands.begin())]})
      tally->add(record, figures, warmup, starved[index]);
  }

  for (const JobRecord& replica : outcome.replicas) {
    for (const Attempt& attempt : replica.attempts) {
      for (JobsTally* tally : {&all, &tenants[replica.job->tenant.index()]})
        tally->add_hours(*replica.job, attempt, warmup);
    }
  }
  for (std::size_t i = 0; i < outcome.services.size(); ++i) {
    const ServiceRecord& service = outcome.services[i];
    const double gpu_hours = inputs.services[i].value.gpus * replica_hours(service, warmup, outcome.end).up;
    const double unused = unused_gpu_hours(inputs.services[i].value.gpus, service, warmup);
    for (JobsTally* tally : {&all, &tenants[service.replicas.front().tenant.index()]})
      tally->add_service_hours(gpu_hours, unused, inputs.service_setups[i].speed(),
                               inputs.layout.pool_or_first(inputs.services[i].value.pool));
  }

  summary.tokens_per_work = tokens_per_work(outcome, weights);
  const double all_gpu_hours = summary.gpus * (outcome.end - warmup).seconds() / kHour.seconds();
  summary.all = all.finish(all_gpu_hours);
  for (std::size_t i = 0; i < tenants.size(); ++i) {
    summary.tenants.push_back({outcome.tenants[i], tenants[i].finish(all_gpu_hours)});
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    summary.sizes.push_back({std::string(kSizeBands[i].name), sizes[i].finish(all_gpu_hours)});
  }
}

}  // namespace tenantsim
