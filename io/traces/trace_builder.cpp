#include "io/traces/trace_builder.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>

#include "sim/text.hpp"

namespace tenantsim {

JobRequest& TraceBuilder::add(JobRequest job, Time start) {
  if (start >= job.submit) {
    job.recorded_wait = start - job.submit;
  } else {
    keep(kStartsEarly);
  }
  return jobs_.emplace_back(std::move(job));
}

void TraceBuilder::count(std::string_view verdict, std::string_view what, std::string_view why) {
  const auto tally = std::ranges::find(tallies_, why, &Tally::why);
  ++(tally == tallies_.end() ? tallies_.emplace_back(Tally{verdict, what, why}) : *tally).count;
}

void TraceBuilder::start_at_first_submit(Time origin) {
  Time first = kNever;
  for (const JobRequest& job : jobs_) first = std::min(first, job.gpus > 0 ? job.submit : kNever);
  if (first == kNever) return;
  trace_.origin_s = (origin + first).ns / kSecond.ns;
  for (JobRequest& job : jobs_) job.submit = job.submit - first;
  std::erase_if(jobs_, [&](const JobRequest& job) {
    const bool is_over =
        job.submit < Time{} && job.submit + job.recorded_wait.value_or(Duration{}) + job.runtime <= Time{};
    if (is_over) leave_out(kWithoutGpus);
    return is_over;
  });
  for (JobRequest& job : jobs_) {
    if (job.submit >= Time{}) continue;
    const Time start = std::exchange(job.submit, Time{}) + job.recorded_wait.value_or(Duration{});
    const Duration ran = std::max(Duration{}, Time{} - start);
    job.recorded_wait = std::max(Time{}, start);
    job.runtime = job.runtime - ran;
    if (job.limit) job.limit = std::max(kSecond, *job.limit - ran);
    if (job.slurm) job.slurm->requeues.clear();
  }
}

Trace TraceBuilder::finish() {
  std::unordered_map<std::string, int> uses;
  uses.reserve(jobs_.size());
  std::vector<JobRequest*> repeats;
  for (JobRequest& job : jobs_) {
    if (!job.id.empty() && !uses.try_emplace(job.id, 1).second) repeats.push_back(&job);
  }
  for (JobRequest* job : repeats) {
    const std::string id = job->id;
    while (!uses.try_emplace(job->id, 1).second) job->id = fmt::format("{}#{}", id, ++uses[id]);
    keep("with a repeated id, which now ends in #2, #3 and so on");
  }
  std::ranges::stable_partition(tallies_, [](const Tally& tally) { return tally.verdict != "kept"; });
  for (const Tally& tally : tallies_) {
    trace_.notes.push_back(
        fmt::format("{}: {}: {} {}.", trace_.name, tally.verdict, counted(tally.count, tally.what), tally.why));
  }
  trace_.jobs = RequestList(std::move(jobs_));
  return std::move(trace_);
}

}  // namespace tenantsim
