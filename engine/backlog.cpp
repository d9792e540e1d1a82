#include "engine/backlog.hpp"

#include <algorithm>
#include <utility>

namespace tenantsim {

Backlog::Backlog(EventQueue& events, const Scenario& scenario, const Scheduler& scheduler, JobSource& source,
                 const Outcome& outcome, std::size_t pools, std::function<void(const PackedJob&)> submit)
    : events_(events),
      scheduler_(scheduler),
      source_(source),
      outcome_(outcome),
      submit_(std::move(submit)),
      depth_(static_cast<std::size_t>(scenario.workload.backlog_depth)),
      cutoff_(scenario.duration.value_or(kNever)),
      feeds_(pools),
      new_period_(events, Stage::kArrival, [this] {
        resume_all();
        refill();
      }) {
  resume_all();
}

void Backlog::resume_all() {
  for (std::size_t index = 0; index < feeds_.size(); ++index) {
    feeds_[index].has_paused = false;
    feeds_[index].tries = source_.jobs_of(PoolId(index));
  }
}

/// Jobs end often, so a whole round of rejections after each would swamp the results.
std::size_t Backlog::tries_for(PoolId pool, const PoolFeed& feed) {
  return feed.has_paused ? std::min(source_.jobs_of(pool), depth_) : source_.jobs_of(pool);
}

void Backlog::note_end(bool was_last) {
  for (std::size_t index = 0; index < feeds_.size(); ++index) {
    PoolFeed& feed = feeds_[index];
    if (!feed.has_queued) continue;
    feed.tries = std::max(feed.tries, was_last ? source_.jobs_of(PoolId(index)) : tries_for(PoolId(index), feed));
  }
}

bool Backlog::refill() {
  if (events_.now() >= cutoff_) return false;
  const std::size_t before = outcome_.jobs.size();
  for (std::size_t index = 0; index < feeds_.size(); ++index) refill(PoolId(index), feeds_[index]);
  return outcome_.jobs.size() > before;
}

void Backlog::refill(PoolId pool, PoolFeed& feed) {
  const Queues& queues = scheduler_.state().queues;
  std::erase_if(feed.elsewhere, [&](JobId id) { return outcome_.jobs[id.index()].state != JobState::kWaiting; });
  while (feed.tries > 0 && queues.waiting(pool) + feed.elsewhere.size() < depth_) {
    const std::size_t here = queues.waiting(pool);
    const std::size_t anywhere = waiting_in_all();
    const PackedJob& job = *source_.submit_to(pool, events_.now());
    submit_(job);
    if (waiting_in_all() > anywhere) {
      if (queues.waiting(pool) == here) feed.elsewhere.push_back(job.id);
      feed.tries = tries_for(pool, feed);
      feed.has_queued = true;
    } else if (--feed.tries == 0) {
      feed.has_paused = true;
      if (const Time next = next_budget_period(); next < cutoff_) new_period_.set(next);
    }
  }
}

std::size_t Backlog::waiting_in_all() const {
  std::size_t jobs = 0;
  for (std::size_t index = 0; index < feeds_.size(); ++index) jobs += scheduler_.state().queues.waiting(PoolId(index));
  return jobs;
}

/// If no job was ever accepted, then not even a whole budget covers one.
Time Backlog::next_budget_period() const {
  Time next = kNever;
  if (std::ranges::none_of(feeds_, &PoolFeed::has_queued)) return next;
  const Accounts& accounts = scheduler_.state().accounts();
  for (std::size_t index = 0; index < accounts.size(); ++index) {
    const auto& budget = accounts[AccountId(index)].budget;
    if (budget && budget->rejects()) next = std::min(next, budget->next_period(events_.now()));
  }
  return next;
}

}  // namespace tenantsim
