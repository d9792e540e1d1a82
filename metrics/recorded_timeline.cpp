#include "metrics/recorded_timeline.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "engine/inputs.hpp"
#include "models/workload/job_route.hpp"

namespace tenantsim {
namespace {

constexpr double kFilledShareOfPeak = 0.9;
constexpr Duration kShortestStop = kMinute * 10;
constexpr std::int64_t kStopInMeanGaps = 20;  ///< Between one start and the next.
constexpr std::ptrdiff_t kFewestJobsInStop = 3;

/// The value of the last step at or before `time`.
template <class Value>
Value step_value_at(const std::vector<std::pair<Time, Value>>& steps, Time time) {
  const auto after = std::ranges::upper_bound(steps, time, {}, &std::pair<Time, Value>::first);
  return after == steps.begin() ? Value{} : std::prev(after)->second;
}

/// A number for each pool, which is the same for pools that a partition or a fallback joins.
std::vector<std::size_t> number_joined_pools(const Inputs& inputs, const Outcome& outcome) {
  const Layout& layout = inputs.layout;
  std::vector<std::size_t> numbers(layout.pools().size());
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto join_pools = [&](PoolId one, PoolId other) {
    const std::size_t from = numbers[one.index()], to = numbers[other.index()];
    if (from != to) std::ranges::replace(numbers, from, to);
  };
  for (const auto& [from, to] : inputs.scenario.scheduler.fallback)
    join_pools(layout.pool_named(from), layout.pool_named(to));
  std::set<const JobRoute*> seen;
  for (const JobRecord& record : outcome.jobs) {
    const PackedJob& job = *record.job;
    if (!job.spec->route || !job.spec->route->is_under_slurm() || job.gpus == 0 ||
        !seen.insert(job.spec->route.get()).second)
      continue;
    const NodeBits& nodes = job.spec->route->nodes;
    for (std::size_t node = nodes.find_first(); node != NodeBits::npos; node = nodes.find_next(node))
      join_pools(layout.pool_of(NodeId(static_cast<int>(node))), job.pool);
  }
  return numbers;
}

/// `jobs` are in the order of their submission, here and below.
std::vector<std::pair<Time, const PackedJob*>> longest_waiting_jobs(const std::vector<const PackedJob*>& jobs) {
  std::vector<std::pair<Time, const PackedJob*>> heads;
  for (const PackedJob* job : jobs) {
    const Time from = heads.empty() ? job->submit : std::max(job->submit, heads.back().first);
    if (recorded_start(*job) <= from) continue;
    heads.emplace_back(from, job);
    heads.emplace_back(recorded_start(*job), nullptr);
  }
  return heads;
}

std::vector<RecordedQueue::Stop> find_stops(const RecordedQueue& queue, const std::vector<const PackedJob*>& jobs) {
  std::vector<std::pair<Time, double>> starts;  // At one time, the largest job is first.
  starts.reserve(jobs.size());
  for (const PackedJob* job : jobs) starts.emplace_back(recorded_start(*job), job->held_gpus());
  std::ranges::sort(starts, {}, [](const auto& start) { return std::pair(start.first, -start.second); });
  const Duration mean_gap{(starts.back().first - starts.front().first).ns / std::ssize(starts)};
  const Duration shortest = std::max(kShortestStop, std::min(mean_gap, kDay) * kStopInMeanGaps);
  std::vector<RecordedQueue::Stop> stops;
  for (std::size_t next = 1; next < starts.size(); ++next) {
    const auto [until, gpus] = starts[next];
    Time from = starts[next - 1].first;
    if (until - from < shortest) continue;
    // Use only falls while nothing starts, so bisection finds when the next job first had room.
    for (Time late = until; late - from > kSecond;) {
      const Time middle = from + Duration{(late - from).ns / 2};
      (queue.use.at(middle) + gpus <= queue.gpus ? late : from) = middle;
    }
    const auto submitted = std::ranges::lower_bound(jobs, until - kShortestStop, {}, &PackedJob::submit) - jobs.begin();
    if (until - from >= shortest && submitted - static_cast<std::ptrdiff_t>(next) >= kFewestJobsInStop)
      stops.push_back({from, until});
  }
  return stops;
}

void rebuild_queue(RecordedQueue& queue, const std::vector<const PackedJob*>& jobs) {
  Duration longest_stay;
  for (const PackedJob* job : jobs) {
    queue.use.add(*job);
    longest_stay = std::max(longest_stay, recorded_end(*job) - job->submit);
  }
  queue.use.finish();
  queue.filled_at =
      std::min(queue.use.first_reaching(kFilledShareOfPeak * queue.use.peak()), jobs.front()->submit + longest_stay);
  queue.heads = longest_waiting_jobs(jobs);
  queue.stops = find_stops(queue, jobs);
}

}  // namespace

void RecordedUse::add(const PackedJob& job) {
  steps_.emplace_back(recorded_start(job), job.held_gpus());
  steps_.emplace_back(recorded_end(job), -job.held_gpus());
  starts_.push_back(recorded_start(job));
  ends_.push_back(recorded_end(job));
}

void RecordedUse::finish() {
  std::ranges::sort(steps_);  // At one time, ends come before starts.
  std::ranges::sort(starts_);
  std::ranges::sort(ends_);
  double level = 0;
  for (auto& [time, gpus] : steps_) {
    level += gpus;
    gpus = std::round(level * 1e6) / 1e6;  // Fractions of a GPU would leave a residue.
    peak_ = std::max(peak_, gpus);
  }
}

double RecordedUse::at(Time time) const { return step_value_at(steps_, time); }

Time RecordedUse::first_reaching(double gpus) const {
  const auto found = std::ranges::find_if(steps_, [&](const auto& step) { return step.second >= gpus; });
  return found == steps_.end() ? kNever : found->first;
}

bool RecordedUse::has_end(Time from, Time until) const {
  const auto found = std::ranges::lower_bound(ends_, from);
  return found != ends_.end() && *found <= until;
}

Time RecordedUse::next_start(Time time) const {
  const auto found = std::ranges::upper_bound(starts_, time);
  return found == starts_.end() ? kNever : *found;
}

const RecordedQueue::Stop* RecordedQueue::stop_at(Time time) const {
  const auto found = std::ranges::upper_bound(stops, time, {}, &Stop::until);
  return found != stops.end() && found->from <= time ? &*found : nullptr;
}

const PackedJob* RecordedQueue::head_at(Time time) const { return step_value_at(heads, time); }

RecordedTimeline::RecordedTimeline(const Inputs& inputs, const Outcome& outcome)
    : queue_of_pool_(number_joined_pools(inputs, outcome)),
      queues_(queue_of_pool_.size()),
      tenants_(outcome.tenants.size()) {
  for (std::size_t i = 0; i < queue_of_pool_.size(); ++i) {
    const Pool& pool = inputs.layout.pools()[i];
    queues_[queue_of_pool_[i]].gpus += (pool.nodes - pool.spares) * pool.node.gpus;
  }
  for (const auto& [name, service] : inputs.services)
    queues_[queue_of_pool_[inputs.layout.pool_or_first(service.pool).index()]].gpus -= service.gpus * service.replicas;

  std::vector<std::vector<const PackedJob*>> jobs(queues_.size());
  for (const JobRecord& record : outcome.jobs) {
    const PackedJob& job = *record.job;
    if (!job.recorded_wait || job.gpus == 0) continue;
    jobs[queue_of_pool_[job.pool.index()]].push_back(&job);
    tenants_[job.tenant.index()].add(job);
    if (!job.spec->user.empty()) users_[job.spec->user].add(job);
  }
  for (std::size_t i = 0; i < queues_.size(); ++i) {
    if (!jobs[i].empty()) rebuild_queue(queues_[i], jobs[i]);
  }
  for (RecordedUse& use : tenants_) use.finish();
  for (auto& [name, use] : users_) use.finish();
}

const RecordedUse* RecordedTimeline::use_of_user(const PackedJob& job) const {
  const auto found = users_.find(job.spec->user);
  return found == users_.end() ? nullptr : &found->second;
}

}  // namespace tenantsim
