#include "models/scheduler/backfill/backfill_strategy.hpp"

namespace tenantsim {
namespace {

class AnyFitBackfill : public BackfillStrategy {
 public:
  using BackfillStrategy::BackfillStrategy;

  bool passes_over(const JobEntry& blocked, QueueScan& scan) override {
    // If enough GPUs are free, the calendar is what blocks the job, and a shorter job of its group may still fit.
    const bool has_room = state().has_room(queue(), *blocked.job);
    const Duration longest = has_room ? blocked.limit - Duration{1} : kBelowAnyLimit;
    scan.skip_longer_than(longest);
    // Nothing comes free during the scan, unless a job preempts or opens a GPU for sharing.
    if (!scan.may_preempt() && !blocked.job->part) scan.rule_out_in_class(longest);
    return true;
  }
};

const Registry<BackfillKind>::Add kAnyFitBackfill({.name = Backfill::kAny.name,
                                                   .help = "any job that fits starts, even if that delays earlier jobs",
                                                   .make = make_backfill<AnyFitBackfill>,
                                                   .at_ceiling = Overtaking::kAlways});

}  // namespace
}  // namespace tenantsim
