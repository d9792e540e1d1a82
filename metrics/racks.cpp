#include "metrics/racks.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/inputs.hpp"
#include "sim/statistics.hpp"

namespace tenantsim {
namespace {

/// Whether the attempt was in smaller segments than its job would get in empty racks. `empty` is by pool.
bool is_split_over_racks(const PackedJob& job, const Attempt& attempt, const Layout& layout,
                         std::span<const FreeNodes> empty) {
  const FreeNodes& nodes = empty[layout.pool_of(attempt.allocation.first_node()).index()];
  if (!nodes.has_racks() || attempt.allocation.nodes() == 1 || !job.spec->pins.empty()) return false;
  return !keeps_segments(nodes, attempt.allocation.unpacked().shares(),
                         wanted_segment(nodes, job.unpacked().rack_request()));
}

}  // namespace

std::optional<RacksSummary> racks_of(const Inputs& inputs, const Outcome& outcome) {
  const Layout& layout = inputs.layout;
  if (!layout.has_racks()) return std::nullopt;
  const Time warmup = inputs.scenario.warmup;
  const auto hours_between = [&](Time from, Time until) {
    return std::max(Duration{}, until - std::max(from, warmup)).seconds() / kHour.seconds();
  };
  RacksSummary racks{.spare_gpu_hours = (outcome.unallocated.spare - outcome.unheld_in_warmup.spare) / kHour.seconds()};
  std::vector<Time> until(layout.pools().size(), outcome.end);
  for (std::size_t index = outcome.availability.size(); index-- > 0;) {
    const Availability row = outcome.availability[index];
    const double hours = hours_between(row.time, std::exchange(until[row.pool.index()], row.time));
    racks.stranded_gpu_hours += row.stranded.all * hours;
    racks.stranded_by_faults_gpu_hours += row.stranded.by_faults * hours;
  }
  racks.stranded_share = ratio(racks.stranded_gpu_hours, layout.gpus() * hours_between(Time{}, outcome.end));

  const std::vector<FreeNodes> empty(layout.pools().begin(), layout.pools().end());
  for (const JobRecord& record : outcome.jobs) {
    const bool is_split = std::ranges::any_of(record.attempts, [&](const Attempt& attempt) {
      return attempt.end > warmup && is_split_over_racks(*record.job, attempt, layout, empty);
    });
    if (is_split && racks.split_jobs++ == 0) racks.first_split_job = record.job->name;
  }
  return racks;
}

}  // namespace tenantsim
