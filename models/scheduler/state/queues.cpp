#include "models/scheduler/state/queues.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "models/scheduler/backfill/backfill_kind.hpp"
#include "models/scheduler/state/group_index.hpp"
#include "models/workload/job_route.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {

std::vector<std::vector<PoolId>> fallback_chains(const SchedulerConfig& config, const Layout& layout) {
  std::vector<PoolId> next(layout.pools().size());
  for (const auto& [from, to] : config.fallback) {
    try {
      next[layout.pool_named(from).index()] = layout.pool_named(to);
    } catch (const ValueError& error) {
      throw SettingError("scheduler.fallback." + from, error.what());
    }
  }
  std::vector<std::vector<PoolId>> chains(next.size());
  for (std::size_t pool = 0; pool < next.size(); ++pool) {
    std::vector<bool> seen(next.size());
    seen[pool] = true;
    for (PoolId at = next[pool]; at.valid() && !seen[at.index()]; at = next[at.index()]) {
      seen[at.index()] = true;
      chains[pool].push_back(at);
    }
  }
  return chains;
}

void throw_rank_is_nan(const Job& job, std::string_view part, const std::string& parts_name) {
  throw RunError(fmt::format("the {} of {} gave the job {} a rank that is not a number.", part, quote(parts_name),
                             quote(job.name)));
}

Queues::Queues(const SchedulerSetup& setup, const SchedulerParts& parts, const std::vector<Reservation>& reservations,
               Quotas& quotas, SchedulerView& view)
    : setup_(setup),
      parts_name_(parts.name),
      groups_by_tenant_(std::ranges::any_of(setup.isolation, [](Isolation size) { return size != Isolation::kNone; })),
      groups_by_segments_(setup.layout.has_racks()),
      fallbacks_(fallback_chains(setup.config, setup.layout)),
      waiting_(setup.layout.pools().size()) {
  parts.order->view = &view;
  const auto add_with_cluster_policy = [&](const std::string& name, NodeScope scope) {
    add_queue(name, scope, *parts.order, parts.backfill, parts.order_preempts);
  };
  for (const Pool& pool : setup.layout.pools()) add_with_cluster_policy(pool.name, {PoolId(queues_.size())});
  for (const Reservation& reservation : reservations) {
    const NodeScope scope{reservation.pool, &reservation.nodes, &reservation};
    if (!reservation.config.policy) {
      add_with_cluster_policy(reservation.name, scope);
      continue;
    }
    const Policy& policy = Registry<Policy>::get(*reservation.config.policy);
    QueueOrder& order = *reservation_orders_.emplace_back(policy.make_order(setup.config));
    order.view = &view;
    add_queue(reservation.name, scope, order, policy.backfill, policy.preempts);
  }
  std::set<const QueueOrder*> orders;
  for (JobQueue& queue : queues_) {
    queue.index = indexes_.emplace_back(std::make_unique<GroupIndex>(queue, quotas)).get();
    auto* by_account = dynamic_cast<AccountOrder*>(queue.order);
    if (by_account != nullptr && orders.insert(by_account).second) by_account->watch(quotas);
  }
  quotas.watch([this](AccountId id) {
    for (const JobQueue& queue : in_use()) queue.index->note_change(id);
  });
}

Queues::~Queues() = default;

void Queues::add_queue(std::string name, NodeScope scope, QueueOrder& order, Backfill backfill, bool order_preempts) {
  queues_.push_back({.id = QueueId(queues_.size()),
                     .name = std::move(name),
                     .scope = scope,
                     .order = &order,
                     .backfill = &Registry<BackfillKind>::get(backfill.name),
                     .order_preempts = order_preempts,
                     .ranks_change = order.changes(),
                     .groups_stay_sorted = !order.changes() || order.keeps_order_within_account(),
                     .rank_includes_priority = order.weighs_priority()});
}

const JobQueue& Queues::queue_for(const Job& job, PoolId home) const {
  const std::size_t pools = waiting_.size();
  if (job.reservation >= 0) {
    const JobQueue& queue = queues_[pools + to_index(job.reservation)];
    if (!queue.closed) return queue;
  }
  return queues_[home.index()];
}

void Queues::add_job(const Job& job) {
  latest_submit_ = std::max(latest_submit_.value_or(job.submit), job.submit);
  slots_.add(Slot{.backdated = job.submit < *latest_submit_});
}

const WaitClock& Queues::push(QueueId id, const JobEntry& entry, const Accounts& accounts) {
  const Job& job = *entry.job;
  JobQueue& queue = queues_[id.index()];
  Slot& slot = slots_[job.id];
  if (!queue.is_in_use) put_in_use(queue);
  slot.queue = &queue;
  slot.rank = checked_rank(queue.order->rank(entry), job, "queue order", parts_name_);
  slot.tree_rank = queue.groups_stay_sorted ? slot.rank : std::numeric_limits<double>::infinity();
  const AccountId account = queue.ranks_change ? entry.account : accounts.limited_by(entry.account);
  slot.group =
      &*queue.groups
            .try_emplace({entry.is_emergency(), job.priority, account, job.gpus, job.pins, job.shape, job.part,
                          groups_by_tenant_ ? job.tenant : TenantId(), groups_by_segments_ ? job.segments : Segments(),
                          job.host, job.route ? job.route->number : -1})
            .first;
  JobGroup& group = slot.group->second;
  if (groups_by_tenant_ && setup_.isolation[job.tenant.index()] == Isolation::kNone) {
    const AccountId tenant = tenant_of(accounts, entry.account);
    // A tenant with a slash in its name may share its account with another tenant's user.
    if (accounts[tenant].name == setup_.tenants[job.tenant.index()])
      group.stands_for_tenant = account.valid() ? account : tenant;
  }
  group.jobs.insert(tree_job(entry));
  group.shortest_limit = std::min(group.shortest_limit, entry.limit);
  group.longest_limit = std::max(group.longest_limit, entry.limit);
  if (accounts.has_floors()) group.by_age.emplace(entry.queued_at, job.id);
  queue.index->note_change(*slot.group);
  if (is_out_of_line(queue, job)) queue.index->count_out_of_line(1);
  ++queue.size;
  if (queue.reservation() == nullptr) ++waiting_[queue.pool().index()];
  return group.clock;
}

void Queues::remove(const JobEntry& entry) {
  Slot& slot = slots_[entry.job->id];
  JobQueue& queue = *std::exchange(slot.queue, nullptr);
  queue.index->note_change(*slot.group);
  if (is_out_of_line(queue, *entry.job)) queue.index->count_out_of_line(-1);
  JobGroup& group = std::exchange(slot.group, nullptr)->second;
  group.jobs.erase(tree_job(entry));
  group.by_age.erase({entry.queued_at, entry.job->id});
  --queue.size;
  if (queue.reservation() == nullptr) --waiting_[queue.pool().index()];
}

void Queues::sort_groups(QueueId id, const JobTable& jobs) {
  JobQueue& queue = queues_[id.index()];
  if (queue.groups_stay_sorted) return;
  std::vector<TreeJob> current;
  for (auto& [key, group] : queue.groups) {
    current.clear();
    for (const TreeJob* job = group.jobs.front(); job != nullptr; job = group.jobs.first(*job, kNever))
      current.push_back({current_rank(queue, jobs[job->id]), job->id, job->limit});
    if (std::ranges::is_sorted(current, std::less<>())) continue;
    group.jobs = JobTree();
    for (const TreeJob& job : current) {
      slots_[job.id].tree_rank = job.rank;
      group.jobs.insert(job);
    }
  }
}

void Queues::put_in_use(JobQueue& queue) {
  JobQueue** link = &first_in_use_;
  while (*link != nullptr && (*link)->id < queue.id) link = &(*link)->next_in_use;
  queue.next_in_use = std::exchange(*link, &queue);
  queue.is_in_use = true;
}

void Queues::drop_unused_queues() {
  for (JobQueue** link = &first_in_use_; *link != nullptr;) {
    JobQueue& queue = **link;
    queue.is_in_use = !queue.groups.empty();
    if (queue.is_in_use) {
      link = &queue.next_in_use;
    } else {
      *link = queue.next_in_use;
    }
  }
}

void Queues::drop_empty_groups() {
  // A search for them is worth its time only once they are at least half of all groups.
  for (const JobQueue& queue : in_use()) {
    if (queue.groups.size() > 2 * queue.size) queue.index->drop_empty_groups();
  }
}

}  // namespace tenantsim
