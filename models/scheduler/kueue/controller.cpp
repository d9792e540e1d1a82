#include "models/scheduler/kueue/controller.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "models/scheduler/kueue/admission_cycle.hpp"
#include "models/scheduler/kueue/config.hpp"
#include "models/scheduler/kueue/node_trial.hpp"
#include "models/scheduler/kueue/pending_queue.hpp"
#include "models/scheduler/kueue/site.hpp"
#include "models/scheduler/preemption/preemption_strategy.hpp"
#include "sim/error.hpp"

namespace tenantsim {
namespace {

class KueueController final : public Controller {
 public:
  KueueController(const SchedulerState& state, PassActions& actions)
      : state_(state),
        actions_(actions),
        site_(make_kueue_site(state)),
        cache_(site_.cache),
        nodes_(state),
        pending_(cache_.tree().size()),
        trees_(cache_.tree().size()) {}

  AdmissionResult admit(const JobEntry& entry) override {
    const Job& job = *entry.job;
    if (!entry.admitted) have_preempted_.clear();
    const JobQueue& queue = state_.queues.queue_for(job, job.pool);
    if (job.refusal || bypasses_kueue(entry, queue)) return check_admission(state_, entry);
    const KueueWorkload workload = site_.workload_of(job);
    if (cache_.policy(workload.queue).is_stopped) return {job.pool, "is in a queue that is stopped"};
    AdmissionResult first{job.pool, "needs a pool that is not among its queue's flavors"};
    const std::vector<PoolId> flavors = flavors_of(job);
    for (const PoolId pool : flavors) {
      std::optional<std::string> refusal = refusal_in_pool(state_, queue, entry, pool);
      if (!refusal) refusal = refusal_by_quota(workload, pool);
      if (!refusal) return {pool, state_.parts.admission ? state_.parts.admission->refusal(job) : std::nullopt};
      if (pool == flavors.front()) first.refusal = std::move(refusal);
    }
    return first;
  }

  void queued(const JobEntry& entry) override {
    // A job that holds quota has preempted, and has not got its nodes.
    const AdmittedWorkload* held = cache_.find(entry.job->id);
    if (held != nullptr && !state_.config().kueue->topology_aware) return wait_for_nodes(entry, held->pool);
    release(entry.job->id);
    wait_for_quota(entry);
  }

  void dequeued(const JobEntry& entry) override {
    const bool held_quota = waiting_.at(entry.job->id.value()).first == &admitted_;
    leave(entry);
    if (held_quota && entry.job->id != starting_) release(entry.job->id);
  }

  void started(const JobEntry& entry, const RunningJob& running) override {
    nodes_.forget();
    if (entry.in_reservation) {
      in_reservations_.insert(entry.job->id);
    } else {
      charge(entry);
    }
    if (const Duration min_run = state_.config().preemption.min_run; min_run > Duration{})
      retry_times_.insert(running.start + min_run);
  }

  void stopped(const JobEntry& entry, const RunningJob& /*running*/) override {
    in_reservations_.erase(entry.job->id);
    leaving_.erase(entry.job->id);
    cache_.remove(entry.job->id);
    note_room(site_.tenants[entry.job->tenant.index()].queue);
  }

  void ended(const JobEntry& entry) override {
    release(entry.job->id);
    have_preempted_.clear();
  }

  void nodes_changed() override {
    have_preempted_.clear();
    have_nodes_changed_ = true;
  }

  void run_pass() override {
    nodes_.forget();
    const auto future = retry_times_.upper_bound(state_.now());
    if (future != retry_times_.begin() || have_nodes_changed_ || state_.admission.has_rule()) retry_all();
    retry_times_.erase(retry_times_.begin(), future);
    if (std::exchange(have_nodes_changed_, false)) follow_nodes();

    serve_emergencies();
    for (const JobQueue& queue : state_.queues.in_use()) {
      if (queue.reservation() != nullptr && queue.size > 0) actions_.serve_reservation(queue);
    }
    start_admitted_jobs();
    while (run_cycle()) {
    }
    record_wait_causes();
    retry_at(state_.calendar.next_window_end(state_.now()));
    if (!waiting_.empty() && !retry_times_.empty()) state_.timer.wake_at(*retry_times_.begin());
  }

 private:
  /// A root cohort, or a ClusterQueue that has no cohort.
  struct CohortTree {
    std::set<QuotaNodeId> backlogged;  ///< The queues in which jobs wait.
    bool needs_retry = false;
    bool has_changed = false;  ///< Its usage, since wait causes were last recorded.
  };

  static bool bypasses_kueue(const JobEntry& entry, const JobQueue& queue) {
    return entry.is_emergency() || queue.reservation() != nullptr;
  }

  std::vector<PoolId> flavors_of(const Job& job) const {
    std::vector<PoolId> flavors = cache_.policy(site_.tenants[job.tenant.index()].queue).flavors;
    if (flavors.empty()) {
      flavors = state_.queues.fallbacks(job.pool);
      flavors.insert(flavors.begin(), job.pool);
    } else if (job.job_class == JobClass::kReplica) {
      std::ranges::stable_partition(flavors, [&](PoolId pool) { return pool == job.pool; });
    }
    std::erase_if(flavors, [&](PoolId pool) {
      return (!job.pins.empty() && pool != job.pool) ||
             (job.route && !job.route->nodes[to_index(state_.setup.layout[pool].first_node)]);
    });
    return flavors;
  }

  std::optional<std::string> refusal_by_quota(const KueueWorkload& workload, PoolId pool) const {
    constexpr std::array<std::string_view, kQuotaResources> kNames{"GPUs", "CPUs", "memory"};
    for (const auto& [column, amount] : cache_.demand(workload, pool)) {
      if (amount <= cache_.tree().potential(workload.queue, column)) continue;
      return fmt::format("needs more {} than its queue can ever have or borrow",
                         kNames[cache_.tree().resource(column)]);
    }
    return std::nullopt;
  }

  /// Those of its flavors whose nodes could hold it.
  std::vector<PoolId> usable_flavors(const Job& job) const {
    std::vector<PoolId> flavors = flavors_of(job);
    std::erase_if(flavors, [&](PoolId pool) {
      return state_.inventory.refusal(job, pool) || !state_.selector.can_get_segments({pool}, job, pool);
    });
    return flavors;
  }

  void join(PendingQueue& queue, const JobEntry& entry, PoolId pool) {
    const Job& job = *entry.job;
    const PendingQueue::Key key{state_.queues.group_of(job.id).first, state_.queues.holding(job.id)->id, pool};
    PendingQueue::Kind& kind = queue.kind(key);
    if (kind.jobs.empty()) {
      kind.workload = site_.workload_of(job);
      kind.flavors = &queue == &admitted_ ? std::vector{pool} : usable_flavors(job);
    }
    queue.add(kind, entry);
    waiting_.emplace(job.id.value(), std::pair(&queue, key));
    actions_.set_wait_clock(job.id, kind.clock);
  }

  void leave(const JobEntry& entry) {
    const auto waiting = waiting_.extract(entry.job->id.value());
    const auto& [queue, key] = waiting.mapped();
    // Its kind's clock may be about to go.
    if (state_.queues.holding(entry.job->id) != nullptr) actions_.set_wait_cause(entry.job->id, WaitCause::kQueueOrder);
    queue->remove(key, entry);
    if (queue == &bypassing_ || queue == &admitted_) return;
    const QuotaNodeId id = site_.tenants[entry.job->tenant.index()].queue;
    CohortTree& tree = wake(id);
    tree.has_changed = true;
    if (queue->kinds().empty()) tree.backlogged.erase(id);
  }

  void wait_for_quota(const JobEntry& entry) {
    const Job& job = *entry.job;
    if (bypasses_kueue(entry, *state_.queues.holding(job.id))) return join(bypassing_, entry, job.pool);
    const QuotaNodeId queue = site_.tenants[job.tenant.index()].queue;
    join(pending_[queue.index()], entry, job.pool);
    wake(queue).backlogged.insert(queue);
    joined_.push_back(queue);
  }

  /// The job is admitted, and holds its quota from now on.
  void wait_for_nodes(const JobEntry& entry, PoolId pool) {
    cache_.add(site_.workload_of(*entry.job), pool, state_.now(), true);
    join(admitted_, entry, pool);
    if (const Duration min_run = state_.config().preemption.min_run; min_run > Duration{})
      retry_at(state_.now() + min_run);
  }

  /// For a job that is admitted and has not started.
  void take_back_quota(const JobEntry& entry) {
    leave(entry);
    release(entry.job->id);
    wait_for_quota(entry);
  }

  CohortTree& wake(QuotaNodeId node) {
    const QuotaNodeId root = cache_.tree().root_of(node);
    awake_.insert(root);
    return trees_[root.index()];
  }

  void retry(QuotaNodeId node) {
    CohortTree& tree = wake(node);
    tree.needs_retry = tree.has_changed = true;
  }

  void retry_at(Time time) {
    if (time < kNever) retry_times_.insert(time);
  }

  /// A job of this queue has given up its quota and its nodes.
  void note_room(QuotaNodeId queue) {
    nodes_.forget();
    retry(queue);
    for (const QuotaNodeId root : std::exchange(short_of_nodes_, {})) retry(root);
  }

  void retry_all() {
    std::erase_if(in_reservations_, [&](JobId id) {
      if (!state_.jobs[id].in_reservation) charge(state_.jobs[id]);  // Its reservation has ended.
      return !state_.jobs[id].in_reservation;
    });
    for (std::size_t root = 0; root < trees_.size(); ++root) {
      if (!trees_[root].backlogged.empty()) retry(QuotaNodeId(root));
    }
  }

  void charge(const JobEntry& entry) {
    const KueueWorkload workload = site_.workload_of(*entry.job);
    const AdmittedWorkload* held = cache_.find(workload.id);
    // Victims go by the time of their admission, but min_run counts from the start.
    const bool keeps_time = held != nullptr && state_.config().preemption.min_run == Duration{};
    cache_.add(workload, entry.pool, keeps_time ? held->admitted : entry.start, !entry.is_emergency());
    wake(workload.queue).has_changed = true;
  }

  void release(JobId job) {
    const AdmittedWorkload* held = cache_.find(job);
    if (held == nullptr) return;
    note_room(held->queue);
    cache_.remove(job);
  }

  /// Sets heads aside that a budget or a plug-in holds back. Kueue does not see such jobs.
  const PendingQueue::Head* visible_head(PendingQueue& queue) {
    while (const PendingQueue::Head* head = queue.head()) {
      if (!state_.quotas.has_budgets() && !state_.admission.has_rule()) return head;
      const JobEntry& entry = state_.jobs[head->job.id];
      const Duration affordable =
          state_.quotas.affordable_limit(state_.queues.group_of(head->job.id).first, entry.home);
      if (entry.limit <= affordable && !state_.admission.holds(entry)) return head;
      retry_at(state_.quotas.next_renewal(entry.account));
      queue.set_head_aside(affordable);
    }
    return nullptr;
  }

  void serve_emergencies() {
    bypassing_.retry();
    while (const PendingQueue::Head* head = visible_head(bypassing_)) {
      const JobEntry& entry = state_.jobs[head->job.id];
      const JobQueue& queue = *state_.queues.holding(head->job.id);
      const bool is_booked = queue.reservation() != nullptr;
      if (std::optional<Allocation> room =
              is_booked ? std::nullopt : state_.selector.find_room(queue.scope, entry, state_.present(queue.pool()))) {
        actions_.start_waiting(entry, std::move(*room));
      } else if (is_booked || !actions_.try_preempt(PreemptionTrigger::kNoRoom, queue, entry)) {
        bypassing_.set_head_aside();
      }
    }
  }

  /// A job may be admitted on quota that victims still use during their grace time, but it cannot start on it.
  bool needs_quota_of_victims(const Job& job, PoolId pool) {
    if (leaving_.empty()) return false;
    QuotaTree& tree = cache_.tree();
    const KueueWorkload workload = site_.workload_of(job);
    QuotaDemand more = cache_.demand(workload, pool);
    for (auto& [column, amount] : more) amount = cache_.find(job.id) != nullptr ? 0 : amount;
    for (const auto& [id, victim] : leaving_) tree.add_usage(victim.queue, victim.demand, 1);
    const bool has_room = tree.has_room(workload.queue, more);
    for (const auto& [id, victim] : leaving_) tree.add_usage(victim.queue, victim.demand, -1);
    return !has_room;
  }

  bool try_start(const JobEntry& entry, PoolId pool) {
    std::optional<Allocation> room = state_.selector.find_room({pool}, entry, state_.present(pool));
    if (!room || !state_.accounts().allows(entry.account, pool, entry.job->gpus, {}, entry.job->part) ||
        needs_quota_of_victims(*entry.job, pool))
      return false;
    starting_ = entry.job->id;
    actions_.start_waiting(entry, std::move(*room));
    starting_ = {};
    return true;
  }

  /// Like Kubernetes' own scheduler, it passes over the jobs for which the nodes have no room.
  void start_admitted_jobs() {
    admitted_.retry();
    while (const PendingQueue::Head* head = visible_head(admitted_)) {
      const JobEntry& entry = state_.jobs[head->job.id];
      if (!try_start(entry, head->kind->flavors.front())) admitted_.set_head_aside(time_before_window(entry));
    }
  }

  /// Nominates the head of each queue, and admits those that fit. Returns whether another cycle may do more.
  bool run_cycle() {
    nominations_.clear();
    bool has_new_heads = false;
    for (const QuotaNodeId root : awake_) {
      CohortTree& tree = trees_[root.index()];
      const bool retries = std::exchange(tree.needs_retry, false);
      const std::uint64_t refusals = nodes_.refusals();
      for (const QuotaNodeId id : tree.backlogged) {
        if (retries) pending_[id.index()].retry();
        has_new_heads = nominate(pending_[id.index()]) || has_new_heads;
      }
      if (nodes_.refusals() != refusals) short_of_nodes_.insert(root);
    }
    return admit_in_order(cache_, nodes_, nominations_, [this](const Nomination& chosen) { commit(chosen); }) ||
           has_new_heads;
  }

  /// Returns whether it has set the head aside.
  bool nominate(PendingQueue& queue) {
    const PendingQueue::Head* head = visible_head(queue);
    if (head == nullptr) return false;
    const JobEntry& entry = state_.jobs[head->job.id];
    KueueWorkload workload = head->kind->workload;
    workload.id = head->job.id;
    workload.created = entry.job->submit;
    const bool may_preempt = !have_preempted_.contains(workload.id);
    const Time admitted_by = may_preempt ? state_.now() - state_.config().preemption.min_run : Time{} - kNever;
    const std::uint64_t refusals = nodes_.refusals();
    FlavorAssignment assignment = assign_flavor(cache_, nodes_, workload, head->kind->flavors, admitted_by);
    const bool is_inadmissible = !assignment.can_proceed() && !cache_.policy(workload.queue).is_strict;
    if (assignment.fit != FlavorFit::kNoFit) nominations_.push_back({workload, std::move(assignment)});
    if (!is_inadmissible) return false;
    const Duration longest = nodes_.refusals() == refusals ? kBelowAnyLimit : time_before_window(entry);
    queue.set_head_aside(may_preempt ? longest : kNever);
    return true;
  }

  /// A job like this one may have room if it ends before the last reservation or maintenance that this one runs into.
  Duration time_before_window(const JobEntry& entry) const {
    Duration longest = kBelowAnyLimit;
    state_.calendar.each_window(state_.now(), state_.now() + entry.limit, [&](const BarredWindow& window) {
      const Duration until_then = window.from - state_.now();
      if (until_then > Duration{} && until_then < entry.limit) longest = std::max(longest, until_then);
    });
    return longest;
  }

  void commit(const Nomination& nomination) {
    const auto& [workload, assignment] = nomination;
    const JobEntry& entry = state_.jobs[workload.id];
    const PoolId pool = assignment.pool;
    WorkloadList victims;
    for (const JobId id : assignment.victims) {
      have_preempted_.insert(workload.id);
      if (state_.queues.holding(id) != nullptr) {
        take_back_quota(state_.jobs[id]);
      } else {
        victims.push_back(cache_.find(id));
      }
    }
    if (victims.empty()) {
      if (try_start(entry, pool)) return;
      leave(entry);
      return wait_for_nodes(entry, pool);
    }
    PreemptionClaim claim = nodes_.claim(entry, pool, victims);
    const bool takes_from_others =
        std::ranges::count(victims, workload.queue, &AdmittedWorkload::queue) < std::ssize(victims);
    if (takes_from_others && assignment.borrowing < cache_.tree()[cache_.tree().root_of(workload.queue)].height)
      claim.cause = EvictionCause::kReclaim;
    // The quota changes hands now, and the nodes once the victims have had their grace time.
    for (const AdmittedWorkload* victim : victims) leaving_.emplace(victim->id, *victim);
    for (const JobId id : assignment.victims) cache_.remove(id);
    cache_.add(workload, pool, state_.now(), false);
    actions_.preempt(std::move(claim));
    nodes_.forget();
  }

  const JobEntry& first_of(const PendingQueue::Kind& kind) const { return state_.jobs[kind.jobs.front()->id]; }

  /// The cause in the first flavor of which it could have the quota.
  WaitCause cause_of(const PendingQueue::Kind& kind) const {
    const QuotaNodeId queue = kind.workload.queue;
    for (const PoolId pool : kind.flavors) {
      if (cache_.tree().has_room(queue, cache_.demand(kind.workload, pool)))
        return nodes_.diagnose(first_of(kind), pool);
    }
    if (cache_.tree().root_of(queue) != KueueSite::kCluster) return WaitCause::kCeiling;
    // That cohort's quota is the cluster itself, which is no ceiling.
    const WaitCause cause = nodes_.diagnose(first_of(kind), first_of(kind).home);
    return cause == WaitCause::kQueueOrder ? WaitCause::kCeiling : cause;
  }

  void record_wait_causes() {
    const auto record = [&](QuotaNodeId queue) {
      for (auto& [key, kind] : pending_[queue.index()].kinds()) kind.clock.set_cause(cause_of(kind), state_.now());
    };
    for (const QuotaNodeId root : std::exchange(awake_, {})) {
      CohortTree& tree = trees_[root.index()];
      if (std::exchange(tree.has_changed, false)) std::ranges::for_each(tree.backlogged, record);
    }
    std::ranges::for_each(joined_, record);
    joined_.clear();
    for (auto& [key, kind] : admitted_.kinds())
      kind.clock.set_cause(nodes_.diagnose(first_of(kind), kind.flavors.front()), state_.now());
    for (auto& [key, kind] : bypassing_.kinds())
      kind.clock.set_cause(nodes_.diagnose(first_of(kind), first_of(kind).home), state_.now());
  }

  /// Nodes may be lost for good. And while the control plane was down, the scheduler gave all waiting jobs that cause.
  void follow_nodes() {
    for (PendingQueue& queue : pending_) {
      for (auto& [key, kind] : queue.kinds()) kind.flavors = usable_flavors(*first_of(kind).job);
    }
    std::set<JobId> stranded;
    for (const auto& [job, place] : waiting_) {
      const PendingQueue::Kind& kind = place.first->kind(place.second);
      actions_.set_wait_clock(JobId(job), kind.clock);
      if (place.first == &admitted_ &&
          std::ranges::count(usable_flavors(*first_of(kind).job), kind.flavors.front()) == 0)
        stranded.emplace(job);
    }
    for (const JobId job : stranded) take_back_quota(state_.jobs[job]);
  }

  const SchedulerState& state_;
  PassActions& actions_;
  KueueSite site_;
  KueueCache& cache_;
  NodeTrial nodes_;
  std::vector<PendingQueue> pending_;  ///< By node.
  PendingQueue admitted_;              ///< Jobs that hold quota and wait for nodes.
  JobId starting_;                     ///< A job that keeps its quota as it leaves its queue.
  PendingQueue bypassing_;             ///< Emergency jobs, and those that wait in a reservation.
  std::unordered_map<int, std::pair<PendingQueue*, PendingQueue::Key>> waiting_;  ///< By job.
  std::map<JobId, AdmittedWorkload> leaving_;                                     ///< Victims in their grace time.
  std::set<JobId> in_reservations_;                                               ///< Running, without quota.

  std::vector<CohortTree> trees_;         ///< By root.
  std::set<QuotaNodeId> awake_;           ///< The roots under which something has happened since the last pass.
  std::set<QuotaNodeId> short_of_nodes_;  ///< The roots under which a job may start when one of another tree stops.
  std::vector<QuotaNodeId> joined_;       ///< The queues that a job has joined since the last pass.
  std::set<Time> retry_times_;            ///< When time alone may make a job admissible.
  bool have_nodes_changed_ = false;
  /// Since a job last arrived or ended, or nodes changed. These jobs may not preempt again, so no loop is endless.
  std::set<JobId> have_preempted_;
  std::vector<Nomination> nominations_;
};

}  // namespace

std::unique_ptr<Controller> make_kueue_controller(const SchedulerState& state, PassActions& actions) {
  if (state.config().slurm)
    throw SettingError("scheduler.kueue", "scheduler.slurm is set too, and a cluster has one scheduler. Remove one.");
  return std::make_unique<KueueController>(state, actions);
}

}  // namespace tenantsim
