#include "models/scheduler/slurm/slurm_state.hpp"

#include <algorithm>
#include <utility>

namespace tenantsim {

SlurmState::SlurmState(const SchedulerState& scheduler_state, PassActions& pass_actions)
    : state(scheduler_state),
      actions(pass_actions),
      site(state.config(), state.setup.layout),
      limits(state.setup, state.accounts(), site),
      priority(state.setup, state.accounts(), site),
      plan(state.setup.layout.nodes()),
      chooser(state, site),
      preemptor(state, site, chooser),
      planner(state, plan, chooser, preemptor) {}

bool SlurmState::passes_limits_in(const PendingJob& job, PoolId pool, WaitCause* cause) {
  const JobEntry& entry = *job.entry;
  const auto fails = [&](WaitCause why) {
    if (cause != nullptr) *cause = why;
    return false;
  };
  if (std::ranges::count(job.refused_in, pool) > 0) return false;
  if (const Time from = job.limits->enforced.empty() ? now() : limits.allowed_from(*job.limits, entry, pool, now());
      from > now()) {
    recheck_at(from);
    return fails(WaitCause::kCeiling);
  }
  if (!job.limits->of_nodes.empty() &&
      job.limits->confines(job.job(), nodes_needed(job.job(), state.setup.layout[pool])) &&
      !room_in_pool(state.inventory.cluster(), job, pool, entry.planned_length(), nullptr))
    return fails(WaitCause::kCeiling);
  if (!job.has_quota) return true;
  const JobGroupKey& group = state.queues.group_of(job.job().id).first;
  const auto [longest, why] = limit_by_quota(state, *job.queue, group, pool);
  if (entry.limit <= longest) return true;
  if (why == WaitCause::kBudget) recheck_at(state.quotas.next_renewal(entry.account));
  return fails(why);
}

bool SlurmState::passes_limits(PendingJob& job) {
  WaitCause cause = WaitCause::kQueueOrder;
  job.at_limit = state.admission.holds(*job.entry) || std::ranges::none_of(job.where->pools, [&](PoolId pool) {
                   return passes_limits_in(job, pool, &cause);
                 });
  if (job.at_limit && cause == WaitCause::kCeiling && job.cause != cause) note_limits_reached(job);
  if (job.at_limit) set_cause(job, cause);
  return !job.at_limit;
}

void SlurmState::note_limits_reached(const PendingJob& job) {
  std::vector<std::string>& names = limits_reached[job.job().id.value()];
  const auto add = [&](std::string name) {
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  };
  const Accounts& accounts = state.accounts();
  for (const PoolId pool : job.where->pools) {
    for (const LimitCounter* counter : job.limits->enforced) {
      const bool is_reached = counter->resource == LimitCounter::Resource::kNodes
                                  ? counter->confines(job.job(), nodes_needed(job.job(), state.setup.layout[pool]))
                                  : limits.allowed_from(*counter, *job.entry, pool, now()) > now();
      if (is_reached) add(counter->name_with_amount());
    }
    for (AccountId id = job.entry->account; id.valid() && job.order.lacks_reservation; id = accounts[id].parent) {
      for (const Cap& cap : accounts[id].caps) {
        if (cap.covers(pool) && cap.used + cap.promised + job.gpus > cap.most())
          add(name_of_ceiling(accounts[id], cap));
      }
    }
  }
}

bool SlurmState::may_hold_nodes(const PendingJob& job) {
  if (const Time old_enough = job.entry->queued_at + config().bf_min_age_reserve; now() < old_enough) return false;
  return config().bf_min_prio_reserve == 0 || -job.order.rank >= config().bf_min_prio_reserve;
}

std::optional<Allocation> SlurmState::room_in_pool(const Cluster& cluster, const PendingJob& job, PoolId pool,
                                                   Duration length, const NodeBits* open) {
  const Job& own = job.job();
  if (!own.part && job.gpus > cluster.free_nodes(pool).total()) return std::nullopt;
  const NodeRequest request(job, pool, state, length, open);
  if (own.part) {
    const auto is_open = [&](NodeId node) {
      return request.may_use(node) && plan.is_open(node, now(), length, request.asker());
    };
    if (std::optional<Allocation> shared = cluster.choose_shared(pool, own.tenant, own.part, is_open, own.host))
      return shared;
  }
  std::vector<OfferedNode>& offers = chooser.offers_in(cluster, request, plan);
  if (!chooser.fits(request, offers)) return std::nullopt;
  return cluster.choose(chooser.choose(request, offers), own.tenant, own.part, own.host);
}

std::optional<Allocation> SlurmState::room_in(const Cluster& cluster, const PendingJob& job, Duration length,
                                              const NodeBits* open) {
  std::optional<Allocation> best;
  int best_weight = 0;
  for (const PoolId pool : job.where->pools) {
    if (job.where->pools.size() > 1 && !passes_limits_in(job, pool)) continue;
    std::optional<Allocation> room = room_in_pool(cluster, job, pool, length, open);
    if (!room) continue;
    if (!site.has_weights()) return room;
    int weight = 0;
    for (const Holding& holding : room->holdings) weight = std::max(weight, site.weight(holding.node));
    if (best && weight >= best_weight) continue;
    best = std::move(room);
    best_weight = weight;
  }
  return best;
}

bool SlurmState::try_start(const PendingJob& job, Duration length, const NodeBits* open) {
  if (std::optional<Allocation> room = room_in(state.inventory.cluster(), job, length, open)) {
    start(job, std::move(*room));
    return true;
  }
  if (preemptor.preempting_class(job) < 0) return false;
  for (const PoolId pool : job.where->pools) {
    if (!passes_limits_in(job, pool)) continue;
    std::optional<PreemptionClaim> claim = preemptor.propose(NodeRequest(job, pool, state, length, open), plan);
    if (!claim) continue;
    choose_partition(job);
    charge(*job.entry, job.partition, claim->shares, claim->due);
    actions.preempt(std::move(*claim));
    plan.add_claims(state.calendar, now());
    planner.forget_timelines();
    return true;
  }
  return false;
}

SlurmState::Charge& SlurmState::charge(const JobEntry& entry, int partition, std::vector<NodeShare> shares,
                                       Time start) {
  Charge& own = charges.try_emplace(entry.job->id.value(), Charge{partition}).first->second;
  if (own.limits != nullptr) limits.count_running(*own.limits, *entry.job, own.shares, own.limit_end, -1);
  own.limits = &limits.limits_of(entry, own.partition);
  own.shares = std::move(shares);
  own.limit_end = start + entry.limit;
  limits.count_running(*own.limits, *entry.job, own.shares, own.limit_end, 1);
  return own;
}

void SlurmState::uncharge(const JobEntry& entry) {
  const auto found = charges.extract(entry.job->id.value());
  if (found)
    limits.count_running(*found.mapped().limits, *entry.job, found.mapped().shares, found.mapped().limit_end, -1);
}

}  // namespace tenantsim
