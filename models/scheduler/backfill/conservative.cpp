// Conservative backfill (Mu'alem and Feitelson, 2001). Every waiting job has a planned start. In each pass, each job in
// turn moves to its earliest slot while the others keep theirs. The plan counts GPUs, so a job whose time has come may
// still have to wait for whole nodes. A job must give its slot up to one that outranks it, so the plan is made from
// scratch in each pass unless the queue is in order of arrival.

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "models/scheduler/backfill/backfill_reservation.hpp"
#include "models/scheduler/backfill/backfill_strategy.hpp"
#include "models/scheduler/pass/eligibility.hpp"

namespace tenantsim {
namespace {

/// The default of `scheduler.backfill_depth`. The time of a pass grows with the square of the number of planned jobs,
/// so only the front of the queue is planned. Jobs behind it wait until they move up.
constexpr int kDefaultPlannedJobs = 256;

/// The number of free GPUs over time.
class FreeGpuProfile {
 public:
  void reset(Time now, int free) { steps_.assign(1, {now, free}); }

  void add(Time from, Time until, int gpus) {
    if (until <= from) return;
    const std::size_t first = split_at(from);
    const std::size_t last = until >= kNever ? steps_.size() : split_at(until);
    for (std::size_t i = first; i < last; ++i) steps_[i].free += gpus;
  }

  /// The first time from which `gpus` are free for `length`. kNever if there is none.
  Time earliest(int gpus, Duration length) const {
    Time start = kNever;
    for (const Step& step : steps_) {
      if (start < kNever && step.from >= start + length) break;
      start = step.free >= gpus ? std::min(start, step.from) : kNever;
    }
    return start;
  }

 private:
  struct Step {
    Time from;
    int free;
  };

  std::size_t split_at(Time time) {
    auto at = std::ranges::lower_bound(steps_, time, {}, &Step::from);
    if (at == steps_.end() || at->from != time) at = steps_.insert(at, {time, std::prev(at)->free});
    return to_index(at - steps_.begin());
  }

  std::vector<Step> steps_;
};

class ConservativeBackfill : public BackfillStrategy {
 public:
  using BackfillStrategy::BackfillStrategy;

  void begin(const JobEntry& /*blocked*/) override {
    profile_.reset(state().now(), gpus_of_queue());
    subtract_running_jobs();
    subtract_unavailable_nodes();
    list_jobs_to_plan();
    previous_plan_ = std::exchange(plan_, {});
    if (!previous_plan_holds()) previous_plan_.clear();
    for (const JobEntry* entry : to_plan_) add_previous_slot(*entry, -entry->job->gpus);
    next_ = 0;
    first_waiting_ = nullptr;
  }

  std::optional<StartProposal> propose_start(QueueScan& /*scan*/) override {
    const Time now = state().now();
    while (next_ < to_plan_.size()) {
      const JobEntry& entry = *to_plan_[next_++];
      const Job& job = *entry.job;
      add_previous_slot(entry, job.gpus);
      // A job that joins a shared GPU takes no GPU that the plan counts.
      if (job.part && state().selector.room_on_shared_gpu(queue().scope, entry, present()) && quota_allows(entry)) {
        if (std::optional<Allocation> room = room_without_delay(entry)) return {{&entry, std::move(*room), true}};
      }
      const Time start = profile_.earliest(job.gpus, entry.planned_length());
      if (start == kNever || (start == now && !quota_allows(entry))) continue;
      profile_.add(start, start + entry.planned_length(), -job.gpus);
      if (start == now) {
        // If the list is full, this start makes room in it for a job that the pass has not looked at.
        if (std::optional<Allocation> room = room_without_delay(entry))
          return {{&entry, std::move(*room), std::ssize(to_plan_) == depth()}};
      }
      plan_[job.id] = start;
      if (first_waiting_ == nullptr) first_waiting_ = &entry;
    }
    wake_for_next_slot();
    return std::nullopt;
  }

  void forget(JobId job) override { plan_.erase(job); }

 private:
  int depth() const { return state().config().backfill_depth.value_or(kDefaultPlannedJobs); }
  const Pool& pool() const { return state().setup.layout[queue().pool()]; }

  int gpus_of_queue() const {
    if (const Reservation* reservation = queue().reservation())
      return reservation->node_count(pool()) * pool().node.gpus;
    return state().accounts().capacity(queue().pool());
  }

  /// A job or repair that is overdue is planned to end in a nanosecond.
  void subtract_until(Time until, int gpus) {
    profile_.add(state().now(), std::max(until, state().now() + Duration{1}), -gpus);
  }

  void subtract_running_jobs() {
    const std::vector<Reservation>& reservations = state().calendar.reservations();
    std::map<std::pair<NodeId, int>, Time> shared_until;  // For each shared GPU, when its last job ends.
    for (const auto& [key, running] : state().jobs.running(queue().pool())) {
      const bool in_reservation = running.job->reservation >= 0 && state().jobs[key.second].in_reservation;
      if ((in_reservation ? &reservations[to_index(running.job->reservation)] : nullptr) != queue().reservation())
        continue;
      if (!running.job->part) {
        subtract_until(key.first, running.job->gpus);
      } else {
        shared_until[{running.allocation.holdings.front().node, running.allocation.devices.front().gpu}] = key.first;
      }
    }
    for (const auto& [gpu, until] : shared_until) subtract_until(until, 1);
  }

  void subtract_unavailable_nodes() {
    const Inventory& inventory = state().inventory;
    const Time now = state().now();
    const auto is_own = [&](NodeId node) {
      return pool().contains(node) && queue().scope.contains(node) && !inventory.is_spare(node);
    };
    std::map<NodeId, Time> closed_until;
    for (const auto& [closure, unit] : inventory.closures()) closed_until[unit.node] = closure.first;
    for (const auto& [node, until] : closed_until) {
      if (is_own(node)) subtract_until(until, inventory.cluster().closed_idle(node));
    }
    state().calendar.each_window([&](const BarredWindow& window) {
      // Maintenance that has begun is among the closures. A reservation's queue plans as if it kept its nodes.
      if (window.reservation == nullptr ? window.from <= now : queue().reservation() != nullptr || window.until <= now)
        return;
      const auto nodes = static_cast<int>(std::ranges::count_if(window.nodes, is_own));
      if (nodes > 0) profile_.add(std::max(now, window.from), window.until, -nodes * pool().node.gpus);
    });
  }

  void list_jobs_to_plan() {
    to_plan_.clear();
    QueueScan scan(state(), queue(), queue().pool());
    for (int left = depth(); left > 0; --left) {
      const JobEntry* entry = scan.next();
      if (entry == nullptr) return;
      to_plan_.push_back(entry);
    }
  }

  bool previous_plan_holds() const {
    // A job that has missed its slot would otherwise have to go behind all the jobs that were planned after it.
    const auto is_missed = [now = state().now()](const auto& slot) { return slot.second < now; };
    const auto arrival = [](const JobEntry* entry) { return entry->job->id; };
    return !queue().ranks_change && std::ranges::none_of(previous_plan_, is_missed) &&
           std::ranges::is_sorted(to_plan_, {}, arrival);
  }

  void add_previous_slot(const JobEntry& entry, int gpus) {
    const auto slot = previous_plan_.find(entry.job->id);
    if (slot != previous_plan_.end()) profile_.add(slot->second, slot->second + entry.planned_length(), gpus);
  }

  bool quota_allows(const JobEntry& entry) const {
    const JobGroupKey& group = state().queues.group_of(entry.job->id).first;
    return entry.limit <= limit_by_quota(state(), queue(), group, queue().pool()).longest &&
           entry.limit <= limit_by_tenant_order(state(), queue(), entry, queue().pool());
  }

  /// A job on a part of a node or of an NVLink rack can delay the first waiting job even though the count of GPUs shows
  /// no conflict, so such a job is also checked node by node.
  std::optional<Allocation> room_without_delay(const JobEntry& entry) const {
    const Job& job = *entry.job;
    const auto any_room = [&] { return state().selector.find_room(queue().scope, entry, present()); };
    if (first_waiting_ == nullptr) return any_room();
    const JobEntry& first = *first_waiting_;
    if (queue().reservation() == nullptr && entry.limit > state().quotas.limit_under_shared_ceilings(
                                                              first, plan_.at(first.job->id), entry, queue().pool())) {
      return std::nullopt;
    }
    const bool whole_nodes = job.gpus % pool().node.gpus == 0 && !job.part && job.shape.empty() &&
                             first.job->shape.empty() && !state().jobs.any_states_hosts();
    if (whole_nodes && !pool().node.has_racks() && !state().inventory.cluster().isolation_rules().any())
      return any_room();
    if (!state().selector.fits(queue().scope, entry, present())) return std::nullopt;
    BackfillReservation reservation(state(), queue(), first);
    return state().now() + entry.limit <= reservation.start() ? any_room() : reservation.place_beside(entry);
  }

  /// A slot may begin where another planned job would have ended, when no real job ends to bring a pass.
  void wake_for_next_slot() const {
    const Time now = state().now();
    Time next = kNever;
    for (const auto& [job, start] : plan_) next = start > now ? std::min(next, start) : next;
    // A slot one nanosecond ahead waits for something overdue, whose real end brings the next pass.
    if (state().jobs.running(queue().pool()).empty() && next > now + Duration{1}) state().timer.wake_at(next);
  }

  std::map<JobId, Time> plan_;  ///< Planned starts. It lasts from one pass to the next.
  // The rest describes the pass in progress.
  std::map<JobId, Time> previous_plan_;
  FreeGpuProfile profile_;
  std::vector<const JobEntry*> to_plan_;
  std::size_t next_ = 0;                     ///< In `to_plan_`.
  const JobEntry* first_waiting_ = nullptr;  ///< The first job that was given a slot and did not start.
};

const Registry<BackfillKind>::Add kConservativeBackfill({.name = Backfill::kConservative.name,
                                                         .help = "a job starts if that delays no job ahead of it",
                                                         .make = make_backfill<ConservativeBackfill>,
                                                         .plans_every_start = true});

}  // namespace
}  // namespace tenantsim
