#include "studies/zoom/stored_attempt.hpp"

#include <algorithm>
#include <utility>

#include "models/workload/steps/step_plan.hpp"
#include "sim/statistics.hpp"

namespace tenantsim {

Program StoredAttempt::step(ProgramFactory& programs, std::size_t tenant_number) const {
  const Job same{{.tenant = TenantId(tenant_number)}, {.comm = comm, .plan = plan}};
  Program program = programs.of(same, plan ? from_seconds(plan->reference.step_s()) : comm.step, allocation, key);
  program.steps = 1;  // A collective has a step for each round.
  if (const std::size_t phases = program.phases.size(); missing_compute > Duration{} && phases < 64)
    program.phases.push_back({.compute_s = missing_compute.seconds(), .after = (std::uint64_t{1} << phases) - 1});
  return program;
}

Transfer StoredAttempt::transfer(ProgramFactory& programs, const Layout& layout, Duration length) const {
  const Job always{{.tenant = TenantId(0)}, {.comm = {.pattern = comm.pattern, .share = 1}, .plan = plan}};
  const Duration work = plan ? from_seconds(plan->reference.step_s()) : always.comm.step;
  Transfer largest;
  for (Phase& phase : programs.of(always, work, allocation, key).phases) {
    if (phase.transfer && phase.transfer->sender_bytes > largest.sender_bytes) largest = std::move(*phase.transfer);
  }
  prolong(largest, layout, length);
  return largest;
}

void StoredAttempt::prolong(Transfer& transfer, const Layout& layout, Duration length) const {
  const NodeConfig& node = layout[layout.pool_of(allocation.holdings.front().node)].node;
  const double bytes = std::max(kSecond, length * 2).seconds() * node.port_rate().bytes_per_s * node.nics_per_gpu();
  if (transfer.sender_bytes > 0) transfer.scale(bytes / transfer.sender_bytes);
}

bool spans_domains(const Allocation& allocation, const Layout& layout) {
  const NodeId first = allocation.holdings.front().node;
  const Pool& pool = layout[layout.pool_of(first)];
  return std::ranges::any_of(allocation.holdings, [&](const Holding& holding) {
    return pool.domain_of(holding.node) != pool.domain_of(first);
  });
}

Program rest_of_step(Program step, const Timeline& timeline, double elapsed_s) {
  for (std::size_t i = 0; i < step.phases.size(); ++i) {
    Phase& phase = step.phases[i];
    const Timeline::Span& span = timeline.spans[i];
    if (span.begin_s >= elapsed_s) continue;
    const double left = ratio(std::max(0.0, span.begin_s + span.length_s - elapsed_s), span.length_s);
    phase.compute_s *= left;
    if (left == 0) phase.transfer.reset();
    if (phase.transfer) phase.transfer->scale(left);
  }
  return step;
}

Timeline timeline_alone(const Program& step, LinkMap& links) {
  Timeline timeline;
  for (const Phase& phase : step.phases)
    timeline.spans.push_back({phase.after, phase.transfer ? links.alone_s(*phase.transfer) : phase.compute_s});
  timeline.lay_out();
  return timeline;
}

}  // namespace tenantsim
