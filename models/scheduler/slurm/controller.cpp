#include "models/scheduler/slurm/controller.hpp"

#include <algorithm>
#include <utility>

#include "models/scheduler/slurm/passes.hpp"
#include "models/scheduler/slurm/slurm_admission.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// A pass that comes at the multiples of its interval, but is left out if nothing has changed since it last ran.
class PeriodicPass {
 public:
  explicit PeriodicPass(Duration interval) : interval_(interval) {}

  Time due() const { return due_; }
  void request(Time now) {
    if (due_ == kNever) due_ = std::max(last_ + interval_, interval_ * ((now.ns + interval_.ns - 1) / interval_.ns));
  }
  /// Returns whether it is due, and if so counts it as run.
  bool take(Time now) {
    if (now < due_) return false;
    last_ = interval_ * (now.ns / interval_.ns);
    due_ = kNever;
    return true;
  }

 private:
  Duration interval_;
  Time last_ = Time{} - interval_;
  Time due_ = kNever;
};

class SlurmController final : public Controller {
 public:
  SlurmController(const SchedulerState& state, PassActions& actions)
      : state_(state),
        slurm_(state, actions),
        admission_(slurm_),
        is_multifactor_(state.config().policy == "multifactor" && !state.parts.order_preempts),
        full_pass_(slurm_.config().sched_interval),
        backfill_(slurm_.config().bf_interval),
        last_main_pass_(Time{} - slurm_.config().batch_sched_delay) {}

  AdmissionResult admit(const JobEntry& entry) override {
    const Job& job = *entry.job;
    AdmissionResult first;
    for (const int partition : admission_.partitions_of(job)) {
      AdmissionResult result = admission_.check(entry, partition);
      const JobLimits& limits = slurm_.limits.limits_of(entry, partition);
      const bool is_new = !submitted_.contains(job.id.value());
      if (!result.refusal && is_new && !job.recorded_wait && job.submit >= Time{})
        result.refusal = SlurmLimitTracker::submit_refusal(limits);
      if (!result.refusal && state_.parts.admission) result.refusal = state_.parts.admission->refusal(job);
      if (!result.refusal) {
        count_submitted(entry, limits);
        return result;
      }
      if (!first.refusal) first = std::move(result);
    }
    return first;
  }

  void queued(const JobEntry& entry) override {
    const Job& job = *entry.job;
    slurm_.uncharge(entry);  // Its claim has come to nothing.
    const JobQueue* queue = state_.queues.holding(job.id);
    const SlurmQos* qos = slurm_.qos_of(job);
    for (const int partition : partitions_to_wait_in(entry)) {
      slurm_.pending.add(
          {.entry = &entry,
           .has_quota = queue->reservation() != nullptr || state_.accounts().has_floors() ||
                        state_.accounts().limited_by(entry.account).valid(),
           .gpus = job.gpus,
           .partition = partition,
           .queue = queue,
           .where = &admission_.nodes_of(job, partition),
           .limits = &slurm_.limits.limits_of(entry, partition),
           .refused_in = admission_.pools_that_refuse(entry, partition),
           .fixed_terms = is_multifactor_ ? slurm_.priority.fixed_terms(entry, partition) : 0,
           .order = {.is_ordinary = !entry.is_emergency(),
                     .preempt_level = qos != nullptr ? -qos->preempt_level : 0,
                     .lacks_reservation = queue->reservation() == nullptr,
                     .tier = -slurm_.site.partitions()[to_index(partition)].tier,
                     // Slurm gives a requeued job a new submit time, but it keeps its place under priority/basic.
                     .submit = is_multifactor_ && entry.pool.valid() ? entry.queued_at : job.submit - job.held_for,
                     .id = job.id,
                     .partition = partition}});
    }
    has_news_ = true;
  }

  void dequeued(const JobEntry& entry) override {
    slurm_.pending.remove(entry.job->id);
    has_changed_ = true;
  }

  /// It counts against its limits from now on, so that no job that starts meanwhile takes its room under them.
  void claimed(const PreemptionClaim& claim) override {
    if (!slurm_.charges.contains(claim.claimant->job->id.value())) charge_at(*claim.claimant, claim.shares, claim.due);
  }

  void started(const JobEntry& entry, const RunningJob& running) override {
    const Job& job = *entry.job;
    const SlurmState::Charge& charge = charge_at(entry, running.allocation.shares(), running.start);
    count_submitted(entry, *charge.limits);  // A job that ran at time 0 was never admitted.
    slurm_.preemptor.add_running(running, charge.partition, charge.priority);
    bill(entry, 1);
    running_jobs_ += job.route ? 1 : 0;
  }

  void stopped(const JobEntry& entry, const RunningJob& /*running*/) override {
    bill(entry, -1);
    slurm_.preemptor.remove_running(entry.job->id);
    slurm_.uncharge(entry);
    running_jobs_ -= entry.job->route ? 1 : 0;
    has_news_ = true;
  }

  void ended(const JobEntry& entry) override {
    const Job& job = *entry.job;
    slurm_.uncharge(entry);
    const auto submitted = submitted_.extract(job.id.value());
    if (submitted) SlurmLimitTracker::count_submitted(*submitted.mapped(), -1);
    if (!is_component(job)) return;
    slurm_.heterogeneous.remove(entry);
    has_news_ = true;
  }

  void nodes_changed() override {
    admission_.note_nodes_changed();
    calendar_state_.reset();
    for (const std::unique_ptr<PendingJob>& job : slurm_.pending.in_order()) {  // An outage overwrites the causes.
      job->cause.reset();
      job->at_limit = false;
    }
  }

  bool may_replace(NodeId broken, NodeId spare) const override { return slurm_.site.are_alike(broken, spare); }

  std::string take_limits_reached(JobId job) override {
    const auto names = slurm_.limits_reached.extract(job.value());
    return names ? join(names.mapped(), "; ") : "";
  }

  bool allows(const JobEntry& entry) override {
    if (is_component(*entry.job)) return false;
    const int nodes = nodes_needed(*entry.job, state_.setup.layout[entry.home]);
    const PendingJob* best = nullptr;  // Of its partitions whose limits allow it, the one with the most nodes.
    for (const PendingJob* job = slurm_.pending.find(entry.job->id); job != nullptr; job = job->in_other_partition) {
      if (std::ranges::count(job->where->pools, entry.home) == 0 ||
          std::ranges::count(job->refused_in, entry.home) > 0 || job->limits->confines(*entry.job, nodes) ||
          slurm_.limits.allowed_from(*job->limits, entry, entry.home, state_.now()) > state_.now())
        continue;
      if (best == nullptr || job->where->nodes.count() > best->where->nodes.count()) best = job;
    }
    if (best != nullptr) slurm_.keep_to_partition(*best);
    return best != nullptr;
  }

  void run_pass() override {
    const Time now = state_.now();
    load_past_usage();
    slurm_.actions.serve_floors();
    follow_calendar();
    if (now >= slurm_.recheck) {
      slurm_.recheck = kNever;
      has_news_ = true;
    }
    settle_order();
    request_periodic_passes();
    const bool is_full = full_pass_.take(now);
    if (std::exchange(has_news_, false))
      quick_pass_ = std::min(quick_pass_, last_main_pass_ + slurm_.config().batch_sched_delay);
    if (is_full || now >= quick_pass_ || state_.admission.has_rule()) {
      if (!slurm_.pending.empty()) last_main_pass_ = now;
      quick_pass_ = kNever;
      run_main_pass(slurm_, is_full ? kMaxJobs : slurm_.config().default_queue_depth);
    }
    if (backfill_.take(now)) {
      slurm_.planner.forget_timelines();
      run_backfill_pass(slurm_);
    }
    request_periodic_passes();
    slurm_.recheck_at(slurm_.preemptor.take_next_exemption_end());
    if (!slurm_.pending.empty()) state_.timer.wake_at(next_pass());
  }

 private:
  /// Those that would admit the job now. If none would, as when its budget has run low, the one that did.
  std::vector<int> partitions_to_wait_in(const JobEntry& entry) {
    std::vector<int> all = admission_.partitions_of(*entry.job);
    if (all.size() == 1) return all;
    std::vector<int> open = all;
    std::erase_if(open, [&](int partition) { return admission_.check(entry, partition).refusal.has_value(); });
    if (!open.empty()) return open;
    const auto submitted = submitted_.find(entry.job->id.value());
    const auto admitting = std::ranges::find_if(all, [&](int partition) {
      return submitted != submitted_.end() && submitted->second == &slurm_.limits.limits_of(entry, partition);
    });
    return {admitting == all.end() ? all.front() : *admitting};
  }

  void count_submitted(const JobEntry& entry, const JobLimits& limits) {
    const Job& job = *entry.job;
    if (!job.route || !submitted_.emplace(job.id.value(), &limits).second) return;
    SlurmLimitTracker::count_submitted(limits, 1);
    if (is_component(job)) slurm_.heterogeneous.add(job);
  }

  const SlurmState::Charge& charge_at(const JobEntry& entry, const std::vector<NodeShare>& shares, Time start) {
    const bool has_priority = slurm_.charges.contains(entry.job->id.value()) || !is_multifactor_;
    SlurmState::Charge& charge = slurm_.charge(entry, partition_on(entry, shares.front().node), shares, start);
    if (!has_priority) charge.priority = priority_now(entry, charge.partition);
    return charge;
  }

  /// For a job that no pass of Slurm's has started: the partition that it is kept to, or else the first that has the
  /// node.
  int partition_on(const JobEntry& entry, NodeId node) {
    const std::vector<int> partitions = admission_.partitions_of(*entry.job);
    const auto found = std::ranges::find_if(partitions, [&](int partition) {
      return entry.kept_to != nullptr ? entry.kept_to == &admission_.nodes_of(*entry.job, partition).nodes
                                      : slurm_.site.partitions()[to_index(partition)].members[node.index()];
    });
    return found == partitions.end() ? partitions.front() : *found;
  }

  void load_past_usage() {
    if (!std::exchange(has_past_usage_, true)) slurm_.priority.fair_share().load_past_usage();
  }

  double priority_now(const JobEntry& entry, int partition) {
    load_past_usage();
    slurm_.priority.fair_share().advance(state_.now());
    return slurm_.priority.priority(entry, slurm_.priority.fixed_terms(entry, partition));
  }

  void bill(const JobEntry& entry, int sign) {
    slurm_.planner.forget_timelines();
    has_changed_ = true;
    if (!is_multifactor_) return;
    SlurmFairShare& fair_share = slurm_.priority.fair_share();
    fair_share.advance(state_.now());
    const int partition = slurm_.charges.at(entry.job->id.value()).partition;
    fair_share.add_rate(entry.account, sign * slurm_.priority.billing(*entry.job, partition, entry.pool), state_.now());
  }

  /// Notices reservations that have been granted, have opened or have ended, and claims that have been made or settled.
  void follow_calendar() {
    const Time now = state_.now();
    std::uint64_t summary = mix(state_.calendar.granted().changes_until(now), state_.calendar.maintenance().size());
    for (const PreemptionClaim& claim : state_.calendar.claims()) summary = mix(summary, claim.claimant->job->key);
    if (std::exchange(calendar_state_, summary) == summary && !slurm_.plan.has_new_claims()) return;
    slurm_.plan.read(state_.calendar, now);
    has_news_ = true;
  }

  void settle_order() {
    bool all = state_.queues.all().front().ranks_change;
    if (is_multifactor_) {
      SlurmFairShare& fair_share = slurm_.priority.fair_share();
      fair_share.advance(state_.now());
      all = std::exchange(ranked_at_, fair_share.updated()) != fair_share.updated();
      has_changed_ = has_changed_ || all;
    }
    slurm_.pending.settle(all, [this](PendingJob& job) {
      if (is_multifactor_ && (job.order.lacks_reservation || !job.queue->reservation()->config.policy)) {
        job.order.rank = -slurm_.priority.priority(*job.entry, job.fixed_terms);
      } else {
        std::tie(std::ignore, job.order.class_priority, job.order.rank, std::ignore) =
            state_.queues.position(*job.queue, *job.entry);
      }
    });
  }

  void request_periodic_passes() {
    if ((!std::exchange(has_changed_, false) && !has_news_) || slurm_.pending.empty()) return;
    full_pass_.request(state_.now());
    if (state_.parts.backfill != Backfill::kNone) backfill_.request(state_.now());
  }

  Time next_pass() const {
    Time next = std::min({quick_pass_, full_pass_.due(), backfill_.due(), slurm_.recheck});
    // While nothing runs, a new order cannot make room, and updating it would keep a stuck simulation going for ever.
    if (is_multifactor_ && running_jobs_ > 0) next = std::min(next, ranked_at_ + slurm_.config().priority.period);
    return std::max(next, state_.now() + Duration{1});
  }

  const SchedulerState& state_;
  SlurmState slurm_;
  SlurmAdmission admission_;
  bool is_multifactor_;
  PeriodicPass full_pass_;
  PeriodicPass backfill_;
  Time last_main_pass_;
  Time quick_pass_ = kNever;
  Time ranked_at_;
  bool has_past_usage_ = false;
  bool has_changed_ = false;  ///< Since the periodic passes were last requested.
  bool has_news_ = false;     ///< A job has arrived or nodes may have come free, which brings about a main pass.
  int running_jobs_ = 0;
  std::optional<std::uint64_t> calendar_state_;
  std::unordered_map<int, const JobLimits*> submitted_;  ///< By job, until it ends.
};

}  // namespace

std::unique_ptr<Controller> make_slurm_controller(const SchedulerState& state, PassActions& actions) {
  return std::make_unique<SlurmController>(state, actions);
}

}  // namespace tenantsim
