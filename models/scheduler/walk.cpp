#include "models/scheduler/walk.hpp"

#include <algorithm>
#include <tuple>

namespace tenantsim {

Scheduler::Walk::Walk(Scheduler& scheduler, Queue& queue, PoolId pool)
    : scheduler_(scheduler), queue_(queue), pool_(pool) {
  cursors_.reserve(queue.lanes.size());
  for (auto& lane : queue.lanes) cursors_.push_back({&lane});
}

Scheduler::Ticket* Scheduler::Walk::find(Cursor& cursor) {
  const auto& [key, lane] = *cursor.lane;
  auto [allowed, cause] = scheduler_.allowance(queue_, key, pool_);
  cursor.at_ceiling = preemptors_ && cause == WaitCause::kCeiling && key.priority > scheduler_.lowest_priority_ &&
                      scheduler_.may_preempt_at_ceiling(key, pool_);
  if (cursor.at_ceiling) allowed = scheduler_.affordable(key, pool_);
  return scheduler_.first_of(lane, cursor.after, std::min(cursor.longest, allowed));
}

std::size_t Scheduler::Walk::best() {
  QueueOrder& order = *queue_.order;
  const bool changes = order.changes() && cursors_.size() > 1;
  const bool by_priority = !order.weighs_priority();
  std::size_t chosen = 0;
  QueuePlace least;
  for (std::size_t i = 0; i < cursors_.size(); ++i) {
    const LaneKey& lane = cursors_[i].lane->first;
    const Ticket& ticket = *cursors_[i].ticket;
    const double rank =
        changes ? scheduler_.checked(order.current_rank(ticket, ticket.rank), *ticket.job, "queue order") : ticket.rank;
    const QueuePlace key(!lane.emergency, by_priority ? -lane.priority : 0, rank, ticket.job->id);
    if (i == 0 || key < least) std::tie(chosen, least) = std::pair(i, key);
  }
  return chosen;
}

Scheduler::Ticket* Scheduler::Walk::next() {
  while (true) {
    for (Cursor& cursor : cursors_) {
      if (cursor.ticket == nullptr) cursor.ticket = find(cursor);
    }
    std::erase_if(cursors_, [](const Cursor& cursor) { return cursor.ticket == nullptr; });
    if (cursors_.empty()) return nullptr;
    last_ = best();
    Cursor& cursor = cursors_[last_];
    Ticket* ticket = std::exchange(cursor.ticket, nullptr);
    // A start since it was found may have used up its quota.
    const bool limited =
        cursor.lane->first.account.valid() || scheduler_.accounts_.has_floors() || scheduler_.parts_.admission;
    if (limited && find(cursor) != ticket) continue;
    if (const Duration longest = limited ? scheduler_.turn_allowance(queue_, *ticket, pool_) : kNever;
        ticket->limit > longest) {
      cursor.longest = longest;
      continue;
    }
    cursor.after = ticket->place();
    return ticket;
  }
}

void Scheduler::Walk::drop_unless_fitting(const FreeNodes& nodes) {
  std::erase_if(cursors_,
                [&](const Cursor& cursor) { return !cursor.lane->first.part && !cursor.lane->first.fits(nodes); });
}

}  // namespace tenantsim
