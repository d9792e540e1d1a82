#include "metrics/fairness.hpp"

#include <algorithm>

#include "engine/inputs.hpp"

namespace tenantsim {
namespace {

/// Themis's ratio (Mahajan et al., NSDI 2020): a job's time ÷ its time alone on 1/n of the cluster, where n is the mean
/// number of jobs present during its life.
Distribution finish_time_fairness(const Inputs& inputs, const Outcome& outcome) {
  std::vector<const JobRecord*> present;
  std::vector<std::pair<Time, std::size_t>> ends;
  present.reserve(outcome.jobs.size());
  ends.reserve(outcome.jobs.size());
  for (const JobRecord& record : outcome.jobs) {
    if (record.state == JobState::kRejected) continue;
    ends.emplace_back(record.end.value_or(outcome.end), present.size());
    present.push_back(&record);
  }
  std::ranges::sort(ends);
  std::vector<double> at_submit(present.size());
  std::vector<double> ratios;
  ratios.reserve(present.size());
  double job_seconds = 0;
  Time now;
  std::size_t submitted = 0;
  std::size_t ended = 0;
  const auto advance = [&](Time time) {
    job_seconds += static_cast<double>(submitted - ended) * (time - std::exchange(now, time)).seconds();
  };
  for (const auto& [end, index] : ends) {
    for (; submitted < present.size() && present[submitted]->job->submit <= end; ++submitted) {
      advance(present[submitted]->job->submit);
      at_submit[submitted] = job_seconds;
    }
    advance(end);
    ++ended;
    const PackedJob& job = *present[index]->job;
    if (present[index]->state != JobState::kCompleted || job.runtime == Duration{} || end == job.submit ||
        job.submit < inputs.scenario.warmup || job.carried_over())
      continue;
    const double time_s = (end - job.submit).seconds();
    const double own_gpus = inputs.layout.gpus() * time_s / (job_seconds - at_submit[index]);
    ratios.push_back(time_s / (job.runtime.seconds() * std::max(1.0, job.gpus / own_gpus)));
  }
  return describe(std::move(ratios));
}

}  // namespace

Fairness fairness_of(const Inputs& inputs, const Outcome& outcome, const std::vector<double>& served) {
  double total = 0;
  double squares = 0;
  for (const double each : served) {
    total += each;
    squares += each * each;
  }
  Fairness fairness{ratio(total * total, static_cast<double>(served.size()) * squares),
                    finish_time_fairness(inputs, outcome)};
  double free = 0;
  double fragmented = 0;
  std::vector<Time> until(inputs.layout.pools().size(), outcome.end);
  for (std::size_t index = outcome.availability.size(); index-- > 0;) {
    const Availability row = outcome.availability[index];
    const Time from = std::max(row.time, inputs.scenario.warmup);
    const double hours =
        std::max(Duration{}, std::exchange(until[row.pool.index()], row.time) - from).seconds() / kHour.seconds();
    free += row.free * hours;
    fragmented += row.fragmented * hours;
    fairness.idle_while_waiting_gpu_hours += row.waiting_jobs > 0 ? row.free * hours : 0;
  }
  fairness.fragmentation = ratio(fragmented, free);
  return fairness;
}

}  // namespace tenantsim
