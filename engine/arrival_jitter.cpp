#include "engine/arrival_jitter.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

#include "sim/random.hpp"

namespace tenantsim {

Duration arrival_jitter_of(const Scenario& scenario) {
  const WorkloadConfig& workload = scenario.workload;
  if (!workload.trace || workload.trace->resamples() || workload.backlog) return {};
  return workload.arrival_jitter.value_or(kSecond * 60);
}

void jitter_arrivals(const Scenario& scenario, std::uint64_t seed, JobList& list) {
  const Duration most = arrival_jitter_of(scenario);
  if (most == Duration{}) return;
  std::set<Time> fixed{Time{}, scenario.warmup, scenario.duration.value_or(kNever), kNever};
  for (const JobRequest& listed : scenario.workload.jobs) fixed.insert(listed.submit);
  std::vector<PackedJob>& jobs = list.packed();
  Time previous;
  for (auto first = jobs.begin(); first != jobs.end();) {
    const Time at = first->submit;
    const auto last = std::find_if(first, jobs.end(), [&](const PackedJob& job) { return job.submit != at; });
    if (const auto bound = fixed.lower_bound(at); at > Time{} && bound != fixed.end() && *bound != at) {
      // A submit time moves less than halfway to its neighbours, so two never meet or cross.
      const Time before = std::max(previous, *std::prev(bound));
      const Time after = std::min(last == jobs.end() ? kNever : last->submit, *bound);
      const auto earliest = static_cast<double>(-std::min(most.ns, ((at - before).ns - 1) / 2));
      const auto latest = static_cast<double>(std::min(most.ns, ((after - at).ns - 1) / 2));
      const double draw = Random(seed, "arrival jitter", static_cast<std::uint64_t>(at.ns)).uniform();
      const Duration shift{static_cast<std::int64_t>(std::lerp(earliest, latest, draw))};
      std::for_each(first, last, [&](PackedJob& job) { job.submit = at + shift; });
    }
    previous = at;
    first = last;
  }
}

}  // namespace tenantsim
