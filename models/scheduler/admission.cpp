// Who may run at all, who may run now, and on which nodes.

#include <algorithm>

#include <fmt/core.h>

#include "models/scheduler/scheduler.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr Duration kNone{-1};  // Shorter than any limit.

}  // namespace

std::vector<FreeNodes> Scheduler::set_services_aside() {
  for (const Pool& pool : setup_.layout.pools()) free_.push_back(pool.gpus());
  const std::unique_ptr<Placement> pack = Registry<PlacementKind>::get("pack").make();
  for (const auto& [name, service] : setup_.services) {
    try {
      const PoolId pool = setup_.layout.pool_or_first(service.pool);
      const FreeNodes& nodes = cluster_.free_nodes(pool);
      if (!nodes.fits(service.gpus)) throw ValueError("its pool has no room for it. Make it smaller.");
      services_.push_back(cluster_.allocate(pack->place({.gpus = service.gpus}, {nodes})));
      free_[pool.index()] -= service.gpus;
    } catch (const ValueError& error) {
      throw SettingError("services." + name, error.what());
    }
  }
  std::vector<FreeNodes> vacant;
  vacant.reserve(free_.size());
  for (std::size_t pool = 0; pool < free_.size(); ++pool) vacant.push_back(cluster_.free_nodes(PoolId(pool)));
  return vacant;
}

std::optional<std::string> Scheduler::refusal(Ticket& ticket) {
  const Job& job = *ticket.job;
  const Pool& pool = setup_.layout[job.pool];
  const FreeNodes& vacant = vacant_[job.pool.index()];
  if (job.gpus > pool.gpus())
    return fmt::format("needs {} GPUs, and the pool {} has {}", job.gpus, pool.name, pool.gpus());
  if (!job.fits(vacant)) {
    return job.pins.empty()
               ? fmt::format("needs {} GPUs, which the pool {} does not have beside its services", job.gpus, pool.name)
               : std::string("needs more GPUs on one of its nodes than are ever free");
  }
  if (parts_.admission) {
    if (std::optional<std::string> reason = parts_.admission->refusal(job)) return reason;
  }
  if (const Booking* booked = queue_of(job).booking) {
    const Booking& booking = *booked;
    if (job.gpus <= booking.node_count(pool) * pool.node.gpus) return std::nullopt;
    return fmt::format("needs {} GPUs, and the reservation {} has {}", job.gpus, booking.name, booking.config.gpus);
  }
  std::optional<std::string> reason;
  accounts_.climb(ticket.account, [&](Account& account) {
    for (const Cap& cap : account.caps) {
      if (!cap.covers(job.pool) || job.gpus <= cap.most()) continue;
      reason = fmt::format("needs {} GPUs, and the ceiling of {} is {}", job.gpus, account.name, cap.most());
    }
    if (!account.budget || account.budget->bursts()) return;
    Budget& budget = *account.budget;
    const double cost = budget.rate(job.gpus, pool) * job.limit.seconds() / kHour.seconds();
    if (cost > budget.amount()) {
      reason = fmt::format("costs more than the whole budget of {}", account.name);
    } else if (budget.rejects() && cost > budget.left(now()) - budget.waiting) {
      reason = fmt::format("costs more than is left of the budget of {}", account.name);
    }
  });
  if (!reason && job.job_class != JobClass::kEmergency && !accounts_.allows_alone(ticket.account, job.pool, job.gpus))
    return "needs GPUs that other tenants do not lend";
  return reason;
}

std::pair<Duration, WaitCause> Scheduler::allowance(const Queue& queue, const LaneKey& lane, PoolId pool) {
  if (queue.booking != nullptr) return {now() >= queue.booking->opens() ? kNever : kNone, WaitCause::kReservation};
  const std::span<const int> lendable = lane.emergency ? std::span<const int>() : free_;  // An emergency takes any GPU.
  if (!accounts_.allows(lane.account, pool, lane.gpus, lendable)) return {kNone, WaitCause::kCeiling};
  return {affordable(lane, pool), WaitCause::kBudget};
}

Duration Scheduler::affordable(const LaneKey& lane, PoolId pool) {
  Duration longest = kNever;
  accounts_.climb(lane.account, [&](Account& account) {
    if (!account.budget || !account.budget->queues()) return;
    const double left = account.budget->left(now());
    if (left >= account.budget->amount()) return;  // An admitted job can always start, even with the cost of resuming.
    const double hours = left / account.budget->rate(lane.gpus, setup_.layout[pool]);
    longest = std::min(longest, hours < 0 ? kNone : from_seconds(hours * kHour.seconds()));
  });
  return longest;
}

const FreeNodes& Scheduler::usable(const Queue& queue, const Ticket& ticket, PoolId pool, const FreeNodes& nodes,
                                   Time start) {
  const bool takes_anything = ticket.job->job_class == JobClass::kEmergency && queue.booking == nullptr;
  bool copied = false;
  const auto withhold = [&](NodeId node, int gpus) {
    if (takes_anything || nodes.free_gpus(node) == 0) return;
    if (!std::exchange(copied, true)) usable_ = nodes;
    usable_->change(node, -std::min(gpus, usable_->free_gpus(node)));
  };
  const Pool& in = setup_.layout[pool];
  for (int n = in.first_node; queue.booking != nullptr && n < in.first_node + in.nodes; ++n) {
    if (!std::ranges::binary_search(queue.booking->nodes, NodeId(n))) withhold(NodeId(n), in.node.gpus);
  }
  for (const Booking& booking : calendar_.bookings) {
    if (&booking == queue.booking || booking.pool != pool ||
        !booking.overlaps(start, start + std::max(ticket.limit, Duration{1})))
      continue;
    for (const NodeId node : booking.nodes) withhold(node, in.node.gpus);
  }
  for (const Claim& claim : claims_) {
    if (claim.queue->pool != pool) continue;
    for (const NodeShare& share : claim.shares) withhold(share.node, share.gpus);
  }
  return copied ? *usable_ : nodes;
}

const FreeNodes& Scheduler::usable_now(const Queue& queue, const Ticket& ticket) {
  return usable(queue, ticket, queue.pool, cluster_.free_nodes(queue.pool), now());
}

}  // namespace tenantsim
