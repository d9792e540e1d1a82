#include <algorithm>
#include <optional>
#include <vector>

#include "models/scheduler/preemption/preemption_strategy.hpp"
#include "models/scheduler/slurm/passes.hpp"
#include "models/scheduler/slurm/tres.hpp"

namespace tenantsim {
namespace {

class MainPass {
 public:
  explicit MainPass(SlurmState& slurm) : slurm_(slurm), partitions_(slurm.site.partitions().size()) {}

  void run(int depth) {
    const int partition_depth = slurm_.config().partition_job_depth.value_or(kMaxJobs);
    for (const std::unique_ptr<PendingJob>& job : slurm_.pending.in_order()) {
      if (job->is_gone || ++partitions_[to_index(job->partition)].jobs > partition_depth) continue;
      if (depth-- == 0) return;
      if (!is_behind_blocked_job(*job)) {
        serve(*job);
      } else if (!job->at_limit) {
        slurm_.set_cause(*job, job->gpus > free_gpus(job->partition) ? WaitCause::kCapacity : WaitCause::kQueueOrder);
      }
    }
  }

 private:
  struct InPass {
    int jobs = 0;
    bool is_blocked = false;
    std::optional<int> free_gpus;
  };

  bool is_behind_blocked_job(const PendingJob& job) const {
    if (job.order.lacks_reservation) return partitions_[to_index(job.partition)].is_blocked;
    return std::ranges::count(blocked_reservations_, job.queue) > 0;
  }

  int free_gpus(int partition) {
    std::optional<int>& gpus = partitions_[to_index(partition)].free_gpus;
    if (gpus) return *gpus;
    gpus = 0;
    const NodeBits& members = slurm_.site.partitions()[to_index(partition)].members;
    for (std::size_t pool = 0; pool < slurm_.state.setup.layout.pools().size(); ++pool) {
      const FreeNodes& free = slurm_.state.inventory.free_nodes(PoolId(pool));
      if (slurm_.site.nodes_of(PoolId(pool)).is_subset_of(members)) {
        *gpus += free.total();
        continue;
      }
      for (int each = 1; each <= free.gpus_per_node(); ++each) {
        free.each_with(each, [&](NodeId node) {
          *gpus += members[node.index()] ? each : 0;
          return true;
        });
      }
    }
    return *gpus;
  }

  void serve(PendingJob& job) {
    const JobEntry& entry = *job.entry;
    const bool is_in_reservation = !job.order.lacks_reservation;
    if (!slurm_.passes_limits(job)) {
      if (slurm_.config().assoc_limit_stop && job.cause == WaitCause::kCeiling) block(job);
      return;
    }
    bool started = false;
    if (is_component(job.job())) {
      if (std::optional<std::string> reason = slurm_.heterogeneous.refusal(job))
        return slurm_.actions.reject_waiting(entry, std::move(*reason));
      const std::vector<PendingJob*> components = slurm_.heterogeneous.ready_components(job);
      if (components.empty()) return slurm_.set_cause(job, WaitCause::kHold);
      started = !open_ && slurm_.heterogeneous.try_start(components, false);
    } else {
      started = slurm_.try_start(job, entry.planned_length(), open_ && !is_in_reservation ? &*open_ : nullptr) ||
                try_other_preemption(job);
    }
    if (started) {
      for (InPass& partition : partitions_) partition.free_gpus.reset();
      return;
    }
    const WaitCause cause = diagnose(job);
    const bool lacks_room =
        job.order.lacks_reservation && (cause == WaitCause::kFragmentation || cause == WaitCause::kCapacity);
    slurm_.set_cause(job, lacks_room ? window_on_idle_gpus(job).value_or(cause) : cause);
    // A job that only a reservation or maintenance keeps from its nodes does not hold up the others.
    const bool waits_for_window = cause == WaitCause::kReservation || cause == WaitCause::kOutage;
    if (!waits_for_window && slurm_.may_hold_nodes(job) && slurm_.state.parts.backfill != Backfill::kAny) block(job);
  }

  /// Emergency jobs, `by_priority`, policies that preempt, and plug-ins. Beside preemption by QOS or partition, only
  /// the first may, or two jobs could evict each other for ever.
  bool try_other_preemption(const PendingJob& job) {
    if (slurm_.preemptor.is_on() && !job.entry->is_emergency()) return false;
    if (try_preemption_in(job, *job.queue)) return true;
    if (!job.entry->is_emergency() || !job.order.lacks_reservation) return false;
    return std::ranges::any_of(job.where->pools, [&](PoolId pool) {
      return pool != job.queue->pool() && try_preemption_in(job, slurm_.state.queues.queue_for(job.job(), pool));
    });
  }

  /// Among the jobs that run on the nodes of this queue.
  bool try_preemption_in(const PendingJob& job, const JobQueue& queue) {
    // The strategies choose among all nodes, so they cannot serve a job that a limit keeps to those that it counts.
    if (job.limits->confines(job.job(), nodes_needed(job.job(), slurm_.state.setup.layout[queue.pool()]))) return false;
    slurm_.keep_to_partition(job);
    if (job.gpus == 0 || !slurm_.passes_limits_in(job, queue.pool()) ||
        !slurm_.actions.try_preempt(PreemptionTrigger::kNoRoom, queue, *job.entry)) {
      return false;
    }
    slurm_.plan.add_claims(slurm_.state.calendar, slurm_.now());
    return true;
  }

  WaitCause diagnose(const PendingJob& job) {
    const SchedulerState& state = slurm_.state;
    const Duration length = job.entry->planned_length();
    for (const PoolId pool : job.where->pools) {
      const std::optional<WaitCause> window = state.calendar.cause_of_window(pool, state.now(), state.now() + length);
      if (!window || !job.order.lacks_reservation) continue;
      const NodeRequest request(job, pool, state, length);
      const NodeBits& nodes = job.where->nodes;
      int open = 0;
      for (std::size_t n = nodes.find_first(); n != NodeBits::npos && open < request.nodes(); n = nodes.find_next(n))
        open += slurm_.plan.is_open(NodeId(n), state.now(), length, request.asker()) ? 1 : 0;
      if (open < request.nodes()) return *window;
    }
    if (job.gpus > free_gpus(job.partition) || !job.order.lacks_reservation) return WaitCause::kCapacity;
    return open_ && job.where->nodes.intersects(~*open_) ? WaitCause::kQueueOrder : WaitCause::kFragmentation;
  }

  /// The cause for a job that has enough idle GPUs only if it counts those that a reservation or maintenance bars.
  std::optional<WaitCause> window_on_idle_gpus(const PendingJob& job) const {
    const SchedulerState& state = slurm_.state;
    const Duration length = job.entry->planned_length();
    std::optional<WaitCause> window;
    for (const PoolId pool : job.where->pools) {
      if (!window) window = state.calendar.cause_of_window(pool, state.now(), state.now() + length);
    }
    if (!window) return std::nullopt;
    int open = 0;
    int barred = 0;
    const NodeBits& nodes = job.where->nodes;
    for (std::size_t n = nodes.find_first(); n != NodeBits::npos; n = nodes.find_next(n)) {
      const NodeId node(n);
      const FreeNodes& free = state.inventory.free_nodes(state.setup.layout.pool_of(node));
      if (slurm_.plan.is_in_window(node, state.now(), length)) {
        barred += state.inventory.cluster().closures(node) > 0 ? free.gpus_per_node() : free.free_gpus(node);
      } else {
        open += free.free_gpus(node);
      }
    }
    return open < job.gpus && open + barred >= job.gpus ? window : std::nullopt;
  }

  void block(const PendingJob& job) {
    if (!job.order.lacks_reservation) return blocked_reservations_.push_back(job.queue);
    if (!open_) open_ = ~NodeBits(job.where->nodes.size());
    for (const NodeShare& pin : job.job().pins) open_->reset(pin.node.index());
    if (!job.job().pins.empty()) return;
    partitions_[to_index(job.partition)].is_blocked = true;
    *open_ -= slurm_.site.partitions()[to_index(job.partition)].members;
  }

  SlurmState& slurm_;
  std::vector<InPass> partitions_;
  std::vector<const JobQueue*> blocked_reservations_;
  std::optional<NodeBits> open_;  ///< Once a job is blocked: the nodes that later jobs may still use.
};

}  // namespace

void run_main_pass(SlurmState& slurm, int depth) { MainPass(slurm).run(depth); }

}  // namespace tenantsim
