#include "models/scheduler/kueue/pending_queue.hpp"

#include <algorithm>

namespace tenantsim {

bool PendingQueue::is_behind(const Head& a, const Head& b) {
  return std::tie(a.kind->workload.priority, b.job.id) < std::tie(b.kind->workload.priority, a.job.id);
}

void PendingQueue::activate(const Head& head) {
  active_.insert(std::ranges::upper_bound(active_, head, is_behind), head);
}

void PendingQueue::activate_next(const Head& after) {
  if (const TreeJob* next = after.kind->jobs.first(after.job, after.longest))
    activate({after.kind, *next, after.longest});
}

void PendingQueue::add(Kind& kind, const JobEntry& entry) {
  const TreeJob job{.id = entry.job->id, .limit = entry.limit};
  kind.jobs.insert(job);
  fronts_.clear();
  if (kind.set_aside_in == round_) return;
  if (const auto first = std::ranges::find(active_, &kind, &Head::kind); first != active_.end()) {
    if (first->job < job) return;
    active_.erase(first);
  }
  activate({&kind, job});
}

void PendingQueue::remove(const Key& key, const JobEntry& entry) {
  const auto found = kinds_.find(key);
  Kind& kind = found->second;
  kind.jobs.erase({.id = entry.job->id, .limit = entry.limit});
  fronts_.clear();
  const auto first = std::ranges::find(active_, &kind, &Head::kind);
  if (first != active_.end() && first->job.id == entry.job->id) {
    const Head gone = *first;
    active_.erase(first);
    activate_next(gone);
  }
  if (kind.jobs.empty()) kinds_.erase(found);
}

void PendingQueue::set_head_aside(Duration longest) {
  const Head head = active_.back();
  active_.pop_back();
  if (longest == kBelowAnyLimit) {
    head.kind->set_aside_in = round_;
  } else {
    activate_next({head.kind, head.job, std::min(longest, head.longest)});
  }
}

void PendingQueue::retry() {
  ++round_;
  if (fronts_.empty()) {
    for (auto& [key, kind] : kinds_) fronts_.push_back({&kind, *kind.jobs.front()});
    std::ranges::sort(fronts_, is_behind);
  }
  active_ = fronts_;
}

}  // namespace tenantsim
