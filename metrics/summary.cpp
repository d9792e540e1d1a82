#include "metrics/summary.hpp"

#include <algorithm>
#include <unordered_map>

#include "engine/inputs.hpp"
#include "metrics/flows_summary.hpp"
#include "metrics/jobs_summary.hpp"
#include "metrics/recorded_waits.hpp"
#include "metrics/services.hpp"
#include "metrics/starvation.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

void summarise_demand(const Inputs& inputs, const Outcome& outcome, Summary& summary) {
  for (const Pool& pool : inputs.layout.pools()) summary.pool_loads.push_back({pool.name, 0});
  if (outcome.jobs.empty()) return;
  double offered = 0;
  double work = 0;
  double multi_node = 0;
  double communicating = 0;
  for (const JobRecord& record : outcome.jobs) {
    if (record.state == JobState::kRejected) continue;
    work += record.job->gpu_seconds();
    if (!record.job->carried_over() && record.job->submit >= Time{}) {
      offered += record.job->gpu_seconds();
      summary.pool_loads[record.job->pool.index()].value +=
          record.job->gpu_seconds() / inputs.layout[record.job->pool].gpus();
    }
    if (!record.job->spans_nodes(inputs.layout[record.job->pool])) continue;
    multi_node += record.job->gpu_seconds();
    communicating += record.job->gpu_seconds() * record.job->spec->comm.share;
  }
  summary.first_submit = std::max(Time{}, outcome.jobs.front().job->submit);
  const Duration arriving = inputs.scenario.duration.value_or(outcome.jobs.back().job->submit - summary.first_submit);
  const double span_s = (arriving > Duration{} ? arriving : outcome.end).seconds();
  summary.offered_load = ratio(offered, summary.gpus * span_s);
  for (auto& [name, load] : summary.pool_loads) load = ratio(load, span_s);
  summary.multi_node_share = ratio(multi_node, work);
  summary.communication_share = inputs.scenario.fabric.has_network() ? ratio(communicating, multi_node) : 0;
}

void summarise_sharing(const Inputs& inputs, const Outcome& outcome, Summary& summary) {
  summary.accounts = ledger_of(inputs, outcome);
  const std::vector<LedgerRow>& ledger = summary.accounts;
  std::unordered_map<std::string_view, std::size_t> accounts;
  for (std::size_t i = 0; i < ledger.size(); ++i) accounts.emplace(ledger[i].account, i);
  std::vector<double> served;
  for (const auto& [name, tenant] : summary.tenants) {
    const auto account = accounts.find(name);
    summary.ledger.push_back(account == accounts.end() ? LedgerRow{name} : ledger[account->second]);
    if (tenant.submitted > tenant.rejected)
      served.push_back(tenant.gpu_hours / outcome.accounts[account->second].share);
  }
  summary.fairness = fairness_of(inputs, outcome, served);
  summary.racks = racks_of(inputs, outcome);
}

double deferred_share(const Outcome& outcome) {
  double done = 0;
  double deferred = 0;
  for (const JobRecord& record : outcome.jobs) {
    Duration worked;
    for (const Attempt& attempt : record.attempts) worked += attempt.kept;
    done += record.job->used_gpus() * worked.seconds();
    if (record.state != JobState::kWaiting && record.state != JobState::kRunning) continue;
    const Duration left = std::max(Duration{}, record.job->runtime - record.work_before_zero() - worked);
    deferred += record.job->used_gpus() * std::min(left, record.queued()).seconds();
  }
  return ratio(deferred, done + deferred);
}

}  // namespace

Summary summarise(const Inputs& inputs, const Outcome& outcome) {
  const bool grows = !inputs.scenario.workload.backlog && queue_grows(outcome);
  const std::vector<bool> starved = starved_jobs(outcome, inputs.scenario.workload.backlog, grows);
  Summary summary{.seed = outcome.seed, .gpus = inputs.layout.gpus(), .duration_s = outcome.end.seconds()};
  summarise_jobs(inputs, outcome, starved, summary);
  summary.never_submitted = static_cast<std::int64_t>(outcome.never_submitted);
  summary.queue_grows = grows;
  summary.deferred_share = deferred_share(outcome);
  const auto rejected = std::ranges::find(outcome.jobs, JobState::kRejected, &JobRecord::state);
  if (rejected != outcome.jobs.end()) summary.first_rejection = quote(rejected->job->name) + ' ' + rejected->reason();
  summary.steps = steps_by_plan(outcome);
  summarise_demand(inputs, outcome, summary);
  summarise_sharing(inputs, outcome, summary);
  summary.operations = operations_of(inputs, outcome);
  // Inputs that were built in memory may have no bill.
  if (!inputs.bill.lines.empty()) summary.cost = cost_of(inputs, outcome, summary.all);
  if (summary.cost)
    price_tokens(inputs, outcome, summary.cost->at_demand.spending.total_usd(), summary.operations.services);
  summary.iteration_counts = outcome.iteration_counts;
  summary.network = outcome.network;
  if (summary.network) summary.network->samples = std::vector<LinkSample>();
  summary.recorded = recorded_waits_of(inputs, outcome);
  if (outcome.flows) summarise_flows(inputs, outcome, summary);
  return summary;
}

}  // namespace tenantsim
