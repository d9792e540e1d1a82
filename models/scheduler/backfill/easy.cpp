// EASY backfill (Lifka, 1995). The first job of the queue gets a reservation at the earliest time at which it would
// fit. A later job may start now if its time limit ends by then, or if the first job will still fit beside it.

#include <limits>
#include <utility>

#include "models/scheduler/backfill/backfill_reservation.hpp"
#include "models/scheduler/backfill/backfill_strategy.hpp"

namespace tenantsim {
namespace {

class EasyBackfill : public BackfillStrategy {
 public:
  using BackfillStrategy::BackfillStrategy;

  void begin(const JobEntry& blocked) override {
    blocked_ = &blocked;
    reservation_.reset();
    tries_left_ = state().config().backfill_depth.value_or(std::numeric_limits<int>::max());
  }

  std::optional<StartProposal> propose_start(QueueScan& scan) override {
    while (tries_left_ > 0) {
      --tries_left_;
      scan.skip_groups_that_do_not_fit(present().nodes);
      const JobEntry* entry = scan.next();
      if (entry == nullptr) break;
      if (!reservation_) reservation_.emplace(state(), queue(), *blocked_);
      if (std::optional<Allocation> room = room_without_delay(*entry, scan)) return {{entry, std::move(*room)}};
    }
    return std::nullopt;
  }

 private:
  /// If the job cannot start, this also makes the scan skip the jobs of its group that would fail for the same reason.
  std::optional<Allocation> room_without_delay(const JobEntry& entry, QueueScan& scan) {
    const Time now = state().now();
    if (present().nodes.has_racks() && !entry.job->part && !state().has_room(queue(), *entry.job)) {
      scan.skip_group();
      rule_out_in_class(scan, kBelowAnyLimit);
      return std::nullopt;
    }
    if (!state().selector.fits(queue().scope, entry, present())) {
      scan.skip_longer_than(entry.limit - Duration{1});  // A shorter job may end before the calendar bars the nodes.
      if (!entry.job->part) rule_out_in_class(scan, entry.limit - Duration{1});
      return std::nullopt;
    }
    if (now + entry.limit <= reservation_->start()) return state().selector.find_room(queue().scope, entry, present());
    if (queue().reservation() == nullptr) {
      const Duration longest =
          state().quotas.limit_under_shared_ceilings(*blocked_, reservation_->start(), entry, queue().pool());
      if (entry.limit > longest) {
        scan.skip_longer_than(longest);
        return std::nullopt;
      }
    }
    std::optional<Allocation> room = reservation_->place_beside(entry);
    if (room) return room;
    scan.skip_longer_than(reservation_->start() - now);
    if (scan.class_has_several_accounts() && reservation_->is_always_in_the_way(*entry.job))
      rule_out_in_class(scan, reservation_->start() - now);
    return std::nullopt;
  }

  /// With a depth, the jobs of other accounts are tried all the same, since each try counts.
  void rule_out_in_class(QueueScan& scan, Duration longest) const {
    if (!state().config().backfill_depth) scan.rule_out_in_class(longest);
  }

  const JobEntry* blocked_ = nullptr;
  std::optional<BackfillReservation> reservation_;  ///< Made only once there is a job that might be backfilled.
  int tries_left_ = 0;
};

const Registry<BackfillKind>::Add kEasyBackfill({.name = Backfill::kEasy.name,
                                                 .help = "a job starts if that does not delay the first waiting job",
                                                 .make = make_backfill<EasyBackfill>});

}  // namespace
}  // namespace tenantsim
