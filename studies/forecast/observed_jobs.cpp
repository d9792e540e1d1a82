#include "studies/forecast/observed_jobs.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "io/text/words.hpp"
#include "sim/random.hpp"

namespace tenantsim {
namespace {

constexpr Duration kLongestGapInBatch = kMinute;
/// Older jobs say little of today's users, and fair share has long forgotten them.
constexpr Duration kOldestHistory = kDay * 120;

Time start_in_log(const JobRequest& job) { return job.submit + job.recorded_wait.value_or(Duration{}); }

/// The snapshot on the log's clock.
Time snapshot_in_log(const Trace& log, const SnapshotMoment& moment) {
  if (log.origin_s)
    return from_seconds(std::max(-kNever.seconds(), static_cast<double>(moment.history_s - *log.origin_s)));
  Time last;
  for (const JobRequest& job : log.jobs) last = std::max(last, std::min(kNever, start_in_log(job)) + job.runtime);
  return last;
}

/// A job without a user stands for its account.
std::uint64_t key_of_submitter(const std::string& user, const std::string& account) {
  return user.empty() ? mix(key_of(account), 0) : key_of(user);
}

/// When the job would have started to have run as long as it has. Suspension counts neither as work nor for the limit.
std::int64_t unbroken_start_s(const SnapshotJob& job, const SnapshotMoment& moment) {
  if (job.suspend_s == 0) return job.start_s == 0 ? job.submit_s : job.start_s;
  return (job.state == SnapshotJob::State::kSuspended ? moment.queue_s : job.suspend_s) - job.ran_before_s;
}

ObservedJob observed_in_queue(const SnapshotJob& job, const SnapshotMoment& moment) {
  using enum SnapshotJob::State;
  const std::optional<Time> eligible = eligible_time(job, moment);
  ObservedJob seen{.key = key_of(job.id),
                   .user = key_of_submitter(job.user, job.account),
                   .account = key_of(job.account),
                   .batch = job.task ? key_of(job.id.substr(0, job.id.find('_'))) : 0,
                   .gpus = job.resources.gpus,
                   .limit = job.limit,
                   .queued = std::min(Time{}, eligible.value_or(Time{}))};
  if (job.holds_nodes()) {
    seen.start = std::min(since_snapshot(unbroken_start_s(job, moment), moment), Time{-1});
    seen.ran = Time{} - *seen.start;
  }
  const bool is_free_to_run = job.state == kWaiting && eligible && *eligible <= Time{} && !job.throttle;
  seen.may_recur = (job.holds_nodes() || is_free_to_run) && job.reservation.empty();
  return seen;
}

ObservedJob observed_in_log(const JobRequest& job) {
  const Time start = start_in_log(job);
  return {.key = key_of(job.id),
          .user = key_of_submitter(job.user, job.tenant),
          .account = key_of(job.tenant),
          .batch = job.array ? key_of(job.array->name) : 0,
          .gpus = job.gpus,
          .limit = job.limit,
          .queued = job.submit,
          .start = start,
          .ran = std::min(job.runtime, Time{} - start),
          .has_ended = start + job.runtime <= Time{},
          .may_recur = job.reservation.empty()};
}

void group_into_batches(std::vector<ObservedJob>& jobs) {
  std::vector<std::pair<Time, std::size_t>> order;
  order.reserve(jobs.size());
  for (const ObservedJob& job : jobs) order.emplace_back(job.queued, order.size());
  std::ranges::sort(order);
  std::unordered_map<std::uint64_t, const ObservedJob*> last_of_kind;
  for (const auto& [queued, index] : order) {
    ObservedJob& job = jobs[index];
    if (job.batch != 0) continue;
    const std::uint64_t kind = mix(mix(job.user, to_index(job.gpus)), to_index(job.limit.value_or(kNever).ns));
    const ObservedJob* last = std::exchange(last_of_kind[kind], &job);
    job.batch = last != nullptr && queued - last->queued <= kLongestGapInBatch ? last->batch : job.key;
  }
}

/// sacct lists the jobs that ended after its --starttime, some of which were submitted long before. So the log is
/// complete only from its first end. It is complete until the snapshot unless it falls silent well before.
void find_complete_period(ObservedJobs& observed) {
  Time first_end = kNever;
  Time last_end = Time{} - kNever;
  for (const ObservedJob& job : observed.jobs) {
    if (!job.has_ended || !job.start) continue;
    first_end = std::min(first_end, *job.start + job.ran);
    last_end = std::max(last_end, *job.start + job.ran);
  }
  if (first_end == kNever) return;
  const bool is_stale = Time{} - last_end > std::max(kDay, Duration{(last_end - first_end).ns / 10});
  observed.complete_from = first_end;
  observed.complete_until = is_stale ? last_end : Time{};
}

}  // namespace

Time since_snapshot(std::int64_t time_s, const SnapshotMoment& moment) {
  const double farthest_s = kNever.seconds() / 2;
  return from_seconds(std::clamp(static_cast<double>(time_s - moment.queue_s), -farthest_s, farthest_s));
}

bool is_held(const SnapshotJob& job) {
  return job.priority == 0 || is_one_of(job.reason, {"JobHeldUser", "JobHeldAdmin", "JobHoldMaxRequeue"});
}

std::optional<Time> eligible_time(const SnapshotJob& job, const SnapshotMoment& moment) {
  if (job.eligible_s == 0 || (job.state == SnapshotJob::State::kWaiting && is_held(job))) return std::nullopt;
  return since_snapshot(job.eligible_s, moment);
}

ObservedJobs observe_jobs(const QueueSnapshot& queue, const Trace& log, const SnapshotMoment& moment) {
  ObservedJobs observed;
  std::unordered_set<std::string> in_queue;
  observed.jobs.reserve(queue.jobs.size() + log.jobs.size());
  for (const SnapshotJob& job : queue.jobs) {
    observed.jobs.push_back(observed_in_queue(job, moment));
    if (job.state != SnapshotJob::State::kEnded) in_queue.insert({job.id, std::to_string(job.number)});
  }
  const Time now = snapshot_in_log(log, moment);
  std::vector<JobRequest> requests = log.jobs.unpacked();
  for (JobRequest& job : requests) job.submit = job.submit - now;
  std::erase_if(requests, [&](const JobRequest& job) {
    return in_queue.contains(job.id) || start_in_log(job) > Time{} ||
           start_in_log(job) + job.runtime < Time{} - kOldestHistory;
  });
  observed.history = std::move(requests);
  for (const JobRequest& job : observed.history) observed.jobs.push_back(observed_in_log(job));
  group_into_batches(observed.jobs);
  find_complete_period(observed);
  return observed;
}

}  // namespace tenantsim
