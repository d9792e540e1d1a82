// The plan is thrown away after each pass, so it matters only through the jobs that it keeps from starting now. The
// pass therefore stops as soon as no later job could start, which gives the same starts as planning every job.

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "models/scheduler/slurm/passes.hpp"

namespace tenantsim {
namespace {

/// Slurm's default for bf_max_job_test.
constexpr int kDefaultJobsTested = 500;

class BackfillPass {
 public:
  explicit BackfillPass(SlurmState& slurm)
      : slurm_(slurm),
        config_(slurm.config()),
        keeps_left_(slurm.state.parts.backfill == Backfill::kEasy
                        ? 1
                        : (slurm.state.parts.backfill == Backfill::kAny ? 0 : kMaxJobs)),
        kept_in_partitions_(slurm.site.partitions().size()) {}

  void run() {
    list_jobs();
    const int most_starts = config_.bf_max_job_start.value_or(kMaxJobs);
    int starts_left = most_starts;
    // Nodes only get scarcer in a pass, so a job that could not start once never can.
    std::size_t hopeful = 0;
    for (std::size_t next = 0; starts_left > 0; ++next) {
      hopeful = std::max(hopeful, next);
      while (hopeful < jobs_.size() && !could_start(*jobs_[hopeful])) ++hopeful;
      if (hopeful == jobs_.size()) break;
      PendingJob& job = *jobs_[next];
      if (job.is_gone || (starts_left < most_starts && !slurm_.passes_limits(job))) continue;
      if (next == hopeful && try_start(job)) {
        --starts_left;
      } else if (may_keep_nodes(job)) {
        keep_nodes(job);
      }
    }
    slurm_.plan.clear();
  }

 private:
  void list_jobs() {
    const auto depth = to_index(slurm_.state.config().backfill_depth.value_or(kDefaultJobsTested));
    std::map<std::string_view, int> of_users;
    std::map<AccountId, int> of_associations;
    std::map<int, int> of_partitions;
    const auto is_full = [](auto& counts, const auto& key, std::optional<int> most) {
      return most && counts[key] >= *most;
    };
    const bool has_caps = config_.bf_max_job_user || config_.bf_max_job_assoc || config_.bf_max_job_part;
    for (const std::unique_ptr<PendingJob>& job : slurm_.pending.in_order()) {
      if (jobs_.size() == depth) return;
      if (job->is_gone) continue;
      if (!has_caps) {
        if (slurm_.passes_limits(*job)) jobs_.push_back(job.get());
        continue;
      }
      const AccountId account = job->entry->account;
      std::string_view user;
      if (config_.bf_max_job_user)
        user = job->job().user.empty() ? slurm_.state.accounts()[account].name : job->job().user;
      if (is_full(of_users, user, config_.bf_max_job_user) ||
          is_full(of_associations, account, config_.bf_max_job_assoc) ||
          is_full(of_partitions, job->partition, config_.bf_max_job_part) || !slurm_.passes_limits(*job)) {
        continue;
      }
      if (config_.bf_max_job_user) ++of_users[user];
      if (config_.bf_max_job_assoc) ++of_associations[account];
      if (config_.bf_max_job_part) ++of_partitions[job->partition];
      jobs_.push_back(job.get());
    }
  }

  /// A job that may be preempted and has NoReserve starts wherever a minute is free.
  Duration length_of(const PendingJob& job) const {
    const SlurmQos* qos = slurm_.qos_of(job.job());
    const Duration length = job.entry->planned_length();
    return qos != nullptr && qos->no_reserve && slurm_.preemptor.is_on() ? std::min(length, kMinute) : length;
  }

  bool could_start(PendingJob& job) {
    if (job.is_gone) return false;
    if (is_component(job.job()))
      return slurm_.heterogeneous.try_start(slurm_.heterogeneous.ready_components(job), true);
    if (job.job().part) return true;
    const int preempting = slurm_.preemptor.preempting_class(job);
    const int preemptible = preempting < 0 ? 0 : slurm_.preemptor.preemptible_gpus(preempting);
    return std::ranges::any_of(job.where->pools, [&](PoolId pool) {
      return job.gpus <= slurm_.state.inventory.free_gpus()[pool.index()] + preemptible &&
             slurm_.planner.fits_now(NodeRequest(job, pool, slurm_.state, length_of(job)));
    });
  }

  bool try_start(PendingJob& job) {
    return is_component(job.job()) ? slurm_.heterogeneous.try_start(slurm_.heterogeneous.ready_components(job), false)
                                   : slurm_.try_start(job, length_of(job));
  }

  bool may_keep_nodes(const PendingJob& job) {
    const SlurmQos* qos = slurm_.qos_of(job.job());
    return keeps_left_ > 0 && (qos == nullptr || !qos->no_reserve) && slurm_.may_hold_nodes(job) &&
           kept_in_partitions_[to_index(job.partition)] < config_.bf_job_part_count_reserve.value_or(kMaxJobs);
  }

  /// In the pool where the job can start first.
  std::optional<PlannedStart> plan_start(const PendingJob& job, Time earliest) {
    std::optional<PlannedStart> best;
    for (const PoolId pool : job.where->pools) {
      if (job.where->pools.size() > 1 && !slurm_.passes_limits_in(job, pool)) continue;
      const Time latest = best ? best->time - Duration{1} : slurm_.now() + config_.bf_window;
      const NodeRequest request(job, pool, slurm_.state, job.entry->planned_length());
      if (std::optional<PlannedStart> start = slurm_.planner.plan(request, earliest, latest)) best = std::move(start);
    }
    return best;
  }

  void keep(const PendingJob& job, const PlannedStart& start) {
    const Duration step = config_.bf_resolution;
    const Time from = config_.round_down(start.time, step);
    const Time until = config_.round_down(start.time + job.entry->planned_length(), step);
    slurm_.plan.keep(start.shares, from, std::clamp(until, from + step, kNever));
  }

  void keep_nodes(PendingJob& job) {
    if (is_component(job.job())) {
      if (!keep_nodes_together(job)) return;
    } else if (const std::optional<PlannedStart> start = plan_start(job, slurm_.now())) {
      keep(job, *start);
    } else {
      return;
    }
    --keeps_left_;
    ++kept_in_partitions_[to_index(job.partition)];
  }

  /// Moves the common start later until every component has nodes at it.
  bool keep_nodes_together(const PendingJob& job) {
    const std::uint64_t together = job.job().holds->together;
    if (std::ranges::count(planned_together_, together) > 0) return false;
    planned_together_.push_back(together);
    const std::vector<PendingJob*> components = slurm_.heterogeneous.ready_components(job);
    std::vector<NodePlan::Saved> starts;  // The plan before each component that has its nodes.
    for (Time common = slurm_.now(); starts.size() < components.size();) {
      const PendingJob& component = *components[starts.size()];
      const std::optional<PlannedStart> start = plan_start(component, common);
      if (start && start->time == common) {
        starts.push_back(slurm_.plan.save(start->shares));
        keep(component, *start);
        continue;
      }
      for (; !starts.empty(); starts.pop_back()) slurm_.plan.restore(starts.back());
      if (!start) return false;
      common = start->time;
    }
    return !components.empty();
  }

  SlurmState& slurm_;
  const SlurmConfig& config_;
  std::vector<PendingJob*> jobs_;  ///< Those that the pass tests.
  int keeps_left_;
  std::vector<int> kept_in_partitions_;
  std::vector<std::uint64_t> planned_together_;
};

}  // namespace

void run_backfill_pass(SlurmState& slurm) { BackfillPass(slurm).run(); }

}  // namespace tenantsim
