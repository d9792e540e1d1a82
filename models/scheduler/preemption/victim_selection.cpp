#include "models/scheduler/preemption/victim_selection.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/sorting.hpp"

namespace tenantsim {
namespace {

using VictimList = std::vector<const RunningJob*>;

/// A snapshot of a pool and of the accounts' usage, in which running jobs can be evicted to see if a job could start.
class EvictionTrial {
 public:
  EvictionTrial(const SchedulerState& state, const JobQueue& queue, const JobEntry& entry)
      : state_(state),
        queue_(queue),
        entry_(entry),
        snapshot_(state.snapshot(queue.pool())),
        free_gpus_(state.inventory.free_gpus()),
        usage_(queue.pool()) {}

  const UsageChange& usage() const { return usage_; }

  bool job_can_start() const {
    if (!state_.selector.fits(queue_.scope, entry_, snapshot_.at(state_.now()))) return false;
    if (queue_.reservation() != nullptr || entry_.is_emergency()) return true;
    const Job& job = *entry_.job;
    return state_.accounts().allows(entry_.account, queue_.pool(), job.gpus, free_gpus_, job.part, &usage_);
  }
  void evict(const RunningJob& victim) {
    snapshot_.release(victim.allocation);
    count(victim, -1);
  }
  void put_back(const RunningJob& victim) {
    snapshot_.hold(victim.allocation);
    count(victim, 1);
  }

 private:
  void count(const RunningJob& victim, int sign) {
    free_gpus_[queue_.pool().index()] = snapshot_.nodes().total();
    if (!state_.jobs[victim.job->id].in_reservation)
      usage_.add(state_.accounts(), victim.account, sign * victim.job->gpus, victim.job->part);
  }

  const SchedulerState& state_;
  const JobQueue& queue_;
  const JobEntry& entry_;
  ClusterSnapshot snapshot_;
  std::vector<int> free_gpus_;  ///< By pool.
  UsageChange usage_;
};

/// The jobs that may be evicted, in the order in which they would be. Among equals, the last submitted goes first.
VictimList ranked_candidates(const SchedulerState& state, const JobQueue& queue, EvictionCause cause,
                             const VictimFilter& filter) {
  const bool for_emergency = cause == EvictionCause::kEmergency;
  std::vector<std::tuple<double, int, const RunningJob*>> ranked;
  for (const auto& [key, running] : state.jobs.running(queue.pool())) {
    const JobEntry& victim = state.jobs[key.second];
    if (victim.is_emergency()) continue;
    // Jobs inside reservations and jobs outside them do not preempt each other.
    if (!for_emergency && (victim.marked_for_eviction || victim.in_reservation != (queue.reservation() != nullptr)))
      continue;
    if (!filter(running, nullptr)) continue;
    if (const Time safe_until = running.start + state.config().preemption.min_run;
        !for_emergency && state.now() < safe_until) {
      state.timer.wake_at(safe_until);
      continue;
    }
    const std::optional<double> by_order =
        cause == EvictionCause::kPolicy && queue.order_preempts ? running_rank(state, queue, running) : std::nullopt;
    const double rank = by_order ? -*by_order
                                 : checked_rank(state.parts.victims->rank(running), *running.job, "choice of victims",
                                                state.parts.name);
    ranked.emplace_back(rank, -key.second.value(), &running);
  }
  std::ranges::sort(ranked);
  VictimList candidates;
  candidates.reserve(ranked.size());
  for (const auto& [rank, id, running] : ranked) candidates.push_back(running);
  return candidates;
}

/// With `recheck`, a candidate must still pass that filter once the victims before it are gone.
std::optional<VictimList> necessary_victims(const SchedulerState& state, const JobQueue& queue, const JobEntry& entry,
                                            std::span<const RunningJob* const> candidates,
                                            const VictimFilter* recheck) {
  EvictionTrial trial(state, queue, entry);
  VictimList victims;
  for (auto next = candidates.begin(); next != candidates.end() && !trial.job_can_start(); ++next) {
    if (recheck == nullptr || (*recheck)(**next, &trial.usage())) trial.evict(*victims.emplace_back(*next));
  }
  if (!trial.job_can_start()) return std::nullopt;
  for (std::size_t i = victims.size(); i-- > 0;) {
    trial.put_back(*victims[i]);
    if (trial.job_can_start()) {
      victims.erase(victims.begin() + static_cast<std::ptrdiff_t>(i));
    } else {
      trial.evict(*victims[i]);
    }
  }
  return victims;
}

VictimList largest_first(VictimList jobs) {
  stable_sort_indirect(jobs, std::greater(), [](const RunningJob* running) { return running->job->held_gpus(); });
  return jobs;
}

}  // namespace

std::optional<PreemptionProposal> select_victims(const SchedulerState& state, const JobQueue& queue,
                                                 const JobEntry& entry, EvictionCause cause,
                                                 const VictimFilter& filter) {
  const VictimList candidates = ranked_candidates(state, queue, cause, filter);
  if (candidates.empty()) return std::nullopt;
  std::optional<VictimList> victims = necessary_victims(state, queue, entry, candidates, nullptr);
  // An account stops being a borrower as its jobs are evicted, and its floor then protects the rest. So check the jobs
  // that are in the way one after another. If too few of them pass, search all the candidates in that way.
  if (victims && cause != EvictionCause::kEmergency && state.accounts().has_floors()) {
    victims = necessary_victims(state, queue, entry, *victims, &filter);
    if (!victims) victims = necessary_victims(state, queue, entry, candidates, &filter);
  }
  // A small victim that went before a large one may then be inside its floor, and reclaim in turn. So that this ends, a
  // job that has run before takes only jobs that still borrow when the larger victims are gone.
  if (victims && victims->size() > 1 && cause == EvictionCause::kReclaim && entry.pool.valid() &&
      !necessary_victims(state, queue, entry, largest_first(*victims), &filter)) {
    victims = necessary_victims(state, queue, entry, largest_first(candidates), &filter);
  }
  if (!victims) return std::nullopt;
  return PreemptionProposal{cause, std::move(*victims)};
}

bool floor_protects(const Accounts& accounts, const JobEntry& entry, const RunningJob& victim,
                    const UsageChange* change) {
  // An account that is pushed below its floor would only reclaim the GPUs, so its floor protects it, except from its
  // own jobs. But a job that would then borrow can be reclaimed from in turn, and could evict again without end. Such a
  // job is exempt from its own account's floor only for its first start.
  const bool has_run = entry.pool.valid();
  const bool own_floor_applies =
      has_run && !accounts.within_floor(entry.account, victim.pool, entry.job->gpus - victim.job->gpus, change);
  return accounts.shields(victim.account, victim.pool, victim.job->gpus,
                          own_floor_applies ? AccountId() : entry.account, change);
}

bool has_priority_over(const SchedulerState& state, const JobEntry& entry, const RunningJob& victim) {
  if (victim.job->priority >= entry.job->priority) return false;
  return state.config().preemption.by_priority ||
         (victim.job->tenant == entry.job->tenant && state.accounts()[entry.account].rules.preempt_own.value_or(false));
}

std::optional<double> running_rank(const SchedulerState& state, const JobQueue& queue, const RunningJob& running) {
  const std::optional<double> rank = queue.order->running_rank(running);
  if (rank) checked_rank(*rank, *running.job, "queue order", state.parts.name);
  return rank;
}

}  // namespace tenantsim
