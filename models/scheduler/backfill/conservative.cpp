// Conservative backfill (Mu'alem and Feitelson, 2001). Every waiting job has a planned start. In each pass, each job in
// turn moves to its earliest slot while the others keep theirs. The plan counts GPUs, so a job whose time has come may
// still have to wait for whole nodes. A job must give its slot up to one that outranks it, so the plan is made from
// scratch in each pass unless the queue is in order of arrival.
//
// The profile of free GPUs lasts from pass to pass with the slots taken out of it. A job can move only if GPUs have
// come free before its slot since it was last planned, so no other job's slot is searched for again.

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "models/scheduler/backfill/backfill_reservation.hpp"
#include "models/scheduler/backfill/backfill_strategy.hpp"
#include "models/scheduler/backfill/free_gpu_profile.hpp"
#include "models/scheduler/pass/eligibility.hpp"

namespace tenantsim {
namespace {

/// The default of `scheduler.backfill_depth`. The time of a pass grows with the square of the number of planned jobs,
/// so only the front of the queue is planned. Jobs behind it wait until they move up.
constexpr int kDefaultPlannedJobs = 256;

class ConservativeBackfill : public BackfillStrategy {
 public:
  using BackfillStrategy::BackfillStrategy;

  void begin(const JobEntry& /*blocked*/) override {
    std::swap(previous_base_, base_);
    changes_.assign(1, {state().now(), gpus_of_queue()});
    subtract_running_jobs();
    subtract_unavailable_nodes();
    base_.reset(state().now(), changes_);
    previous_plan_.swap(plan_);
    list_jobs_to_plan();
    if (previous_plan_holds()) {
      keep_previous_slots();
    } else {
      profile_ = base_;
    }
    is_overbooked_ = profile_.is_overbooked();
    freed_in_pass_from_ = kNever;
    next_ = 0;
    first_waiting_ = nullptr;
  }

  std::optional<StartProposal> propose_start(QueueScan& /*scan*/) override {
    const Time now = state().now();
    while (next_ < plan_.size()) {
      Slot& slot = plan_[next_++];
      const JobEntry& entry = *slot.entry;
      // A job that joins a shared GPU takes no GPU that the plan counts.
      if (slot.is_part && state().selector.room_on_shared_gpu(queue().scope, entry, present()) && quota_allows(entry)) {
        if (std::optional<Allocation> room = room_without_delay(entry)) {
          move(slot, kNever);
          return {{&entry, std::move(*room), true}};
        }
      }
      move_to_earliest(slot);
      if (slot.start == now && !quota_allows(entry)) move(slot, kNever);
      if (slot.start == kNever) continue;
      if (slot.start == now) {
        // If the list is full, this start makes room in it for a job that the pass has not looked at.
        if (std::optional<Allocation> room = room_without_delay(entry))
          return {{&entry, std::move(*room), std::ssize(plan_) == depth()}};
      }
      if (first_waiting_ == nullptr) first_waiting_ = &slot;
    }
    wake_for_next_slot();
    return std::nullopt;
  }

  void note_queued(const JobEntry& entry) override {
    if (listed_through_ && state().queues.position(queue(), entry) <= *listed_through_) listed_through_.reset();
  }

  void forget(JobId job) override {
    const auto slot = std::ranges::find(plan_, job, &Slot::job);
    if (slot != plan_.end()) slot->is_waiting = false;
  }

 private:
  /// A job's place in the plan. Unless it starts at kNever, its GPUs are taken out of the profile.
  struct Slot {
    const JobEntry* entry;
    JobId job;
    int gpus;
    Duration length;
    bool is_part;
    bool is_waiting = true;
    Time start = kNever;
  };

  int depth() const { return state().config().backfill_depth.value_or(kDefaultPlannedJobs); }
  const Pool& pool() const { return state().setup.layout[queue().pool()]; }

  int gpus_of_queue() const {
    if (const Reservation* reservation = queue().reservation())
      return reservation->node_count(pool()) * pool().node.gpus;
    return state().accounts().capacity(queue().pool());
  }

  void subtract(Time from, Time until, int gpus) {
    if (until <= from) return;
    // Running jobs come in the order of their ends, so this keeps their changes sorted.
    if (from == state().now()) {
      changes_.front().gpus -= gpus;
    } else {
      changes_.push_back({from, -gpus});
    }
    changes_.push_back({until, gpus});
  }

  /// A job or repair that is overdue is planned to end in a nanosecond.
  void subtract_until(Time until, int gpus) {
    subtract(state().now(), std::max(until, state().now() + Duration{1}), gpus);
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
    state().calendar.each_window(now, kNever, [&](const BarredWindow& window) {
      // Maintenance that has begun is among the closures. A reservation's queue plans as if it kept its nodes.
      if (window.reservation == nullptr ? window.from <= now : queue().reservation() != nullptr) return;
      const auto nodes = static_cast<int>(std::ranges::count_if(window.nodes, is_own));
      if (nodes > 0) subtract(std::max(now, window.from), window.until, nodes * pool().node.gpus);
    });
  }

  void list_jobs_to_plan() {
    plan_.clear();
    QueueScan scan(state(), queue(), queue().pool());
    if (listed_through_ && scan.try_to_start_behind(*listed_through_)) {
      for (const Slot& slot : previous_plan_) {
        if (slot.is_waiting) plan_.emplace_back(slot).start = kNever;
      }
    }
    while (std::ssize(plan_) < depth()) {
      const JobEntry* entry = scan.next();
      if (entry == nullptr) break;
      const Job& job = *entry->job;
      plan_.push_back({entry, job.id, job.gpus, entry->planned_length(), static_cast<bool>(job.part)});
    }
    if (plan_.empty() || queue().ranks_change) {
      listed_through_.reset();
    } else {
      listed_through_ = state().queues.position(queue(), *plan_.back().entry);
    }
  }

  bool previous_plan_holds() const {
    // A job that has missed its slot would otherwise have to go behind all the jobs that were planned after it.
    const auto is_missed = [now = state().now()](const Slot& slot) { return slot.is_waiting && slot.start < now; };
    return !previous_plan_.empty() && !queue().ranks_change && std::ranges::none_of(previous_plan_, is_missed) &&
           std::ranges::is_sorted(plan_, {}, &Slot::job);
  }

  /// Brings the profile up to date. The jobs that are still to be planned keep their slots, and the others lose them.
  void keep_previous_slots() {
    previous_profile_ = profile_;
    profile_.rebase(previous_base_, base_);
    if (!std::ranges::is_sorted(previous_plan_, {}, &Slot::job)) std::ranges::sort(previous_plan_, {}, &Slot::job);
    auto slot = plan_.begin();
    for (const Slot& previous : previous_plan_) {
      while (slot != plan_.end() && slot->job < previous.job) ++slot;
      if (previous.is_waiting && slot != plan_.end() && slot->job == previous.job) {
        slot->start = previous.start;
      } else if (previous.start < kNever) {
        profile_.add(previous.start, previous.start + previous.length, previous.gpus);
      }
    }
    freed_before_pass_from_ = std::min(freed_in_pass_from_, profile_.first_excess_over(previous_profile_));
  }

  void move_to_earliest(Slot& slot) {
    if (slot.start == kNever || is_overbooked_) {  // Its slot may no longer have room for it.
      move(slot, kNever);
      move(slot, profile_.earliest(slot.gpus, slot.length));
    } else if (std::min(freed_before_pass_from_, freed_in_pass_from_) < slot.start) {
      move(slot, profile_.earliest(slot.gpus, slot.length, slot.start));
    }
  }

  void move(Slot& slot, Time start) {
    if (start == slot.start) return;
    if (start < kNever) profile_.add(start, start + slot.length, -slot.gpus);
    if (slot.start < kNever) {
      profile_.add(slot.start, slot.start + slot.length, slot.gpus);
      const Time freed_from = start < slot.start ? std::max(slot.start, start + slot.length) : slot.start;
      freed_in_pass_from_ = std::min(freed_in_pass_from_, freed_from);
    }
    slot.start = start;
  }

  bool quota_allows(const JobEntry& entry) const {
    const JobGroupKey& group = state().queues.group_of(entry.job->id).first;
    return entry.limit <= limit_by_quota(state(), queue(), group, queue().pool()).longest &&
           entry.limit <= limit_by_tenant_order(state(), queue(), entry, queue().pool());
  }

  /// Otherwise the count of free GPUs includes some that the first waiting job may be unable to use.
  bool only_whole_nodes_are_free() const {
    const FreeNodes& free = state().inventory.free_nodes(queue().pool());
    return free.total() == free.count_with(pool().node.gpus) * pool().node.gpus;
  }

  /// A job on a part of a node or of an NVLink rack can delay the first waiting job even though the count of GPUs shows
  /// no conflict, so such a job is also checked node by node.
  std::optional<Allocation> room_without_delay(const JobEntry& entry) const {
    const Job& job = *entry.job;
    const auto any_room = [&] { return state().selector.find_room(queue().scope, entry, present()); };
    if (first_waiting_ == nullptr) return any_room();
    const JobEntry& first = *first_waiting_->entry;
    if (queue().reservation() == nullptr &&
        entry.limit > state().quotas.limit_under_shared_ceilings(first, first_waiting_->start, entry, queue().pool())) {
      return std::nullopt;
    }
    const bool whole_nodes = job.gpus % pool().node.gpus == 0 && !job.part && job.shape.empty() &&
                             first.job->shape.empty() && !state().jobs.any_states_hosts();
    if (whole_nodes && !pool().node.has_racks() && !state().inventory.cluster().isolation_rules().any() &&
        only_whole_nodes_are_free())
      return any_room();
    if (!state().selector.fits(queue().scope, entry, present())) return std::nullopt;
    BackfillReservation reservation(state(), queue(), first);
    return state().now() + entry.limit <= reservation.start() ? any_room() : reservation.place_beside(entry);
  }

  /// A slot may begin where another planned job would have ended, when no real job ends to bring a pass.
  void wake_for_next_slot() const {
    const Time now = state().now();
    Time next = kNever;
    for (const Slot& slot : plan_) next = slot.start > now ? std::min(next, slot.start) : next;
    // A slot one nanosecond ahead waits for something overdue, whose real end brings the next pass.
    if (state().jobs.running(queue().pool()).empty() && next > now + Duration{1}) state().timer.wake_at(next);
  }

  // These last from one pass to the next.
  std::vector<Slot> plan_;            ///< In the order of the queue.
  FreeGpuProfile base_;               ///< What running jobs, repairs and the calendar left when the pass began.
  FreeGpuProfile profile_;            ///< That, less the slots of the plan.
  Time freed_in_pass_from_ = kNever;  ///< The earliest time at which a slot that moved has left GPUs free.
  /// The position of the last job of the plan, unless a job has joined the queue ahead of that since.
  std::optional<QueuePosition> listed_through_;

  // The rest describes the pass in progress.
  std::vector<Slot> previous_plan_;
  FreeGpuProfile previous_base_;
  FreeGpuProfile previous_profile_;
  std::vector<FreeGpuProfile::Change> changes_;  ///< Those that make up `base_`. The first is for now.
  Time freed_before_pass_from_;                  ///< The same for the previous pass and all that has happened since.
  bool is_overbooked_ = false;
  std::size_t next_ = 0;                 ///< In `plan_`.
  const Slot* first_waiting_ = nullptr;  ///< The first job that was given a slot and did not start.
};

const Registry<BackfillKind>::Add kConservativeBackfill({.name = Backfill::kConservative.name,
                                                         .help = "a job starts if that delays no job ahead of it",
                                                         .make = make_backfill<ConservativeBackfill>,
                                                         .plans_every_start = true});

}  // namespace
}  // namespace tenantsim
