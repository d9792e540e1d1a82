#include "metrics/jobs_summary.hpp"

#include <algorithm>
#include <array>
#include <cmath>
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

/// The figures of each job, by its position in the outcome. They count towards all jobs, towards its tenant and towards
/// its size. An unfinished job counts with its times so far, so that a scheduler gains nothing by starving jobs.
struct JobFigures {
  explicit JobFigures(std::size_t jobs) {
    for (std::vector<double>* figure : {&wait_s, &jct_s, &bounded_slowdown, &queued_s, &slowdown})
      figure->reserve(jobs);
  }

  void add(const JobRecord& record, Time run_end) {
    wait_s.push_back(record.wait(run_end).seconds());
    jct_s.push_back((record.end.value_or(run_end) - record.job->submit).seconds());
    bounded_slowdown.push_back(std::max(1.0, jct_s.back() / std::max(kShortJob, record.job->runtime).seconds()));
    queued_s.push_back(record.queued().seconds());
    slowdown.push_back(slowdown_of(record).value_or(std::numeric_limits<double>::quiet_NaN()));
  }

  std::vector<double> wait_s;
  std::vector<double> jct_s;
  std::vector<double> bounded_slowdown;
  std::vector<double> queued_s;
  std::vector<double> slowdown;  ///< NaN if it has none.
};

/// A job that moves to a pool of another speed has its runtime, and the work that it has done, scaled to that pool. Its
/// earlier attempts keep their own times. This converts the sum of those to the job's present scale.
double scale_of_attempts(const JobRecord& record) {
  if (record.attempts.size() < 2 || record.done == Duration{} || record.start_before_zero()) return 1;
  Duration kept;
  for (const Attempt& attempt : record.attempts) kept += attempt.kept;
  return kept == Duration{} ? 1 : record.done.seconds() / kept.seconds();
}

/// What an attempt adds to the totals of a JobsTally, in GPU-hours apart from the tokens.
struct AttemptHours {
  /// `weight` is that of work_weights() for the job's pool, times its scale_of_attempts().
  AttemptHours(const PackedJob& job, const Attempt& attempt, Time warmup, double weight) {
    const double counted = part_after(warmup, attempt);
    const double gpus = job.used_gpus();
    const auto gpu_hours = [&](Duration time) {
      return time == Duration{} ? 0 : counted * gpus * time.seconds() / kHour.seconds();
    };
    // With NICs or NVLink that are faster than the reference, the work takes less time than its runtime.
    const double time_per_work = attempt.alone < attempt.work ? attempt.alone.seconds() / attempt.work.seconds() : 1;
    const double kept = gpu_hours(attempt.kept);
    all = gpu_hours(attempt.length());
    useful = weight * job.spec->speed * kept;
    working = time_per_work * kept;
    runtime = gpu_hours(attempt.work + attempt.resuming);
    lost = gpu_hours(attempt.lost()) - (1 - time_per_work) * gpu_hours(attempt.work - attempt.kept);
    fabric = gpu_hours(std::max(Duration{}, attempt.fabric_delay()));
    contention = gpu_hours(attempt.contention_delay());
    if (attempt.allocation.nodes() > 1) {
      network = std::max(0.0, job.spec->comm.share * gpu_hours(attempt.work) +
                                  gpu_hours(attempt.fabric_delay() + attempt.contention_delay()));
    }
    const StepPlan* plan = job.spec->plan ? &job.spec->plan->on(attempt.allocation.first_node()) : nullptr;
    trains = plan != nullptr && plan->trains();
    if (!trains) return;
    const double step_s = plan->reference.step_s();
    tokens = counted * plan->work.tokens * attempt.kept.seconds() / step_s;
    at_peak = kept * plan->mfu(step_s);
  }

  double all = 0;
  double useful = 0;
  double working = 0;
  double runtime = 0;
  double lost = 0;
  double fabric = 0;
  double contention = 0;
  double network = 0;
  bool trains = false;
  double tokens = 0;
  double at_peak = 0;
};

class JobsTally {
 public:
  /// `weights` are those of work_weights().
  explicit JobsTally(std::span<const double> weights) : weights_(weights) {}

  /// Adds all but the job's hours. `position` is that in the outcome.
  void add(const JobRecord& record, std::size_t position, Time warmup, bool starved) {
    const PackedJob& job = *record.job;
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
    measured_.push_back(static_cast<std::uint32_t>(position));
    if (record.reclaimed_in()) reclaims_.push_back(record.reclaimed_in()->seconds());
    for (std::size_t cause = 0; record.waited.any() && cause < kWaitCauses.size(); ++cause)
      totals_.waited_s[cause] += record.waited[cause].seconds();
  }

  void add_service_hours(double gpu_hours, double unused, double gained, double speed, PoolId pool) {
    totals_.gpu_hours += gpu_hours;
    totals_.useful_gpu_hours += weights_[pool.index()] * speed * (gpu_hours - unused + gained);
    working_gpu_hours_ += gpu_hours - unused;
    runtime_gpu_hours_ += gpu_hours - unused;
    unused_gpu_hours_ += unused;
  }

  void add_hours(const AttemptHours& hours) {
    totals_.gpu_hours += hours.all;
    totals_.useful_gpu_hours += hours.useful;
    working_gpu_hours_ += hours.working;
    runtime_gpu_hours_ += hours.runtime;
    totals_.lost_gpu_hours += hours.lost;
    totals_.fabric_gpu_hours += hours.fabric;
    totals_.contention_gpu_hours += hours.contention;
    totals_.network_gpu_hours += hours.network;
    if (!hours.trains) return;
    totals_.training_gpu_hours += hours.all;
    totals_.training_work += hours.useful;
    totals_.tokens += hours.tokens;
    peak_gpu_hours_ += hours.at_peak;
  }

  JobsSummary finish(const JobFigures& figures, double all_gpu_hours) {
    totals_.wait_s = describe_measured(figures.wait_s);
    totals_.jct_s = describe_measured(figures.jct_s);
    totals_.slowdown = describe_measured(figures.slowdown);
    totals_.bounded_slowdown = describe_measured(figures.bounded_slowdown);
    totals_.queued_s = describe_measured(figures.queued_s);
    totals_.reclaim_s = describe(std::move(reclaims_));
    totals_.gpu_slowdown = ratio(totals_.gpu_hours - unused_gpu_hours_, runtime_gpu_hours_);
    totals_.utilization = std::min(1.0, ratio(totals_.gpu_hours, all_gpu_hours));  // Rounding could exceed 1.
    totals_.mfu = ratio(peak_gpu_hours_, totals_.training_gpu_hours);
    totals_.goodput = std::min(1.0, ratio(working_gpu_hours_, all_gpu_hours));
    return totals_;
  }

 private:
  Distribution describe_measured(const std::vector<double>& figure) const {
    std::vector<double> values;
    values.reserve(measured_.size());
    for (const std::uint32_t position : measured_) {
      if (!std::isnan(figure[position])) values.push_back(figure[position]);
    }
    return describe(std::move(values));
  }

  std::span<const double> weights_;
  JobsSummary totals_;
  double peak_gpu_hours_ = 0;            ///< What the models' arithmetic would take at the GPUs' peak.
  double working_gpu_hours_ = 0;         ///< The time of the work that was kept, on these GPUs.
  double runtime_gpu_hours_ = 0;         ///< The runtime of all the work that was done, and the restarts.
  double unused_gpu_hours_ = 0;          ///< Allocated to services, and not filled by requests.
  std::vector<std::uint32_t> measured_;  ///< The positions of the jobs whose figures count.
  std::vector<double> reclaims_;
};

/// Which jobs are carried over from before time 0 depends on the design, so they count only if there are no others.
double tokens_per_work(const Outcome& outcome, std::span<const double> weights) {
  std::array<double, 2> tokens{};
  std::array<double, 2> work{};
  for (const JobRecord& record : outcome.jobs) {
    const PackedJob& job = *record.job;
    if (!job.spec->plan || !job.spec->plan->trains() || record.state == JobState::kRejected) continue;
    tokens.at(job.carried_over() ? 1 : 0) +=
        job.spec->plan->work.tokens * job.runtime.seconds() / job.spec->plan->reference.step_s();
    work.at(job.carried_over() ? 1 : 0) +=
        weights[job.pool.index()] * job.spec->speed * job.gpu_seconds() / kHour.seconds();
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
  if (record.state == JobState::kCompleted) work = record.job->runtime - record.work_before_zero();
  if (work == Duration{}) return std::nullopt;
  const double scale = record.state == JobState::kCompleted ? scale_of_attempts(record) : 1;
  return scale * running.seconds() / work.seconds();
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
  JobFigures figures(outcome.jobs.size());
  const auto add_hours = [&](const JobRecord& record, std::span<JobsTally* const> tallies) {
    const double weight = weights[record.job->pool.index()] * scale_of_attempts(record);
    for (const Attempt& attempt : record.attempts) {
      const AttemptHours hours(*record.job, attempt, warmup, weight);
      for (JobsTally* tally : tallies) tally->add_hours(hours);
    }
  };
  for (std::size_t index = 0; index < outcome.jobs.size(); ++index) {
    const JobRecord& record = outcome.jobs[index];
    figures.add(record, outcome.end);
    const auto* band = std::ranges::lower_bound(kSizeBands, record.job->gpus, {}, &SizeBand::largest);
    const std::array tallies{&all, &tenants[record.job->tenant.index()], &sizes[to_index(band - kSizeBands.begin())]};
    add_hours(record, tallies);
    for (JobsTally* tally : tallies) tally->add(record, index, warmup, starved[index]);
  }

  for (const JobRecord& replica : outcome.replicas)
    add_hours(replica, std::array{&all, &tenants[replica.job->tenant.index()]});
  for (std::size_t i = 0; i < outcome.services.size(); ++i) {
    const ServiceRecord& service = outcome.services[i];
    const double gpu_hours = inputs.services[i].value.gpus * replica_hours(service, warmup, outcome.end).up;
    const double unused = unused_gpu_hours(inputs.services[i].value.gpus, service, warmup);
    const double gained = gained_gpu_hours(inputs.services[i].value.gpus, service, warmup);
    for (JobsTally* tally : {&all, &tenants[service.replicas.front().tenant.index()]})
      tally->add_service_hours(gpu_hours, unused, gained, inputs.service_setups[i].speed(),
                               inputs.layout.pool_or_first(inputs.services[i].value.pool));
  }

  summary.tokens_per_work = tokens_per_work(outcome, weights);
  const double all_gpu_hours = summary.gpus * (outcome.end - warmup).seconds() / kHour.seconds();
  summary.all = all.finish(figures, all_gpu_hours);
  for (std::size_t i = 0; i < tenants.size(); ++i) {
    summary.tenants.push_back({outcome.tenants[i], tenants[i].finish(figures, all_gpu_hours)});
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    summary.sizes.push_back({std::string(kSizeBands[i].name), sizes[i].finish(figures, all_gpu_hours)});
  }
}

}  // namespace tenantsim
