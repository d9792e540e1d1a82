#include "studies/run/single_run.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "metrics/metrics.hpp"
#include "metrics/network_tables.hpp"
#include "metrics/recorded_waits.hpp"
#include "metrics/run_tables.hpp"
#include "metrics/table/table_builder.hpp"
#include "studies/common/assumptions.hpp"
#include "studies/common/full_load_run.hpp"
#include "studies/report/clock_facts.hpp"
#include "studies/report/overview.hpp"
#include "studies/report/sections.hpp"

namespace tenantsim {
namespace {

Table run_overview(const Inputs& inputs, const Summary& summary) {
  const Scenario& scenario = inputs.scenario;
  Overview facts;
  add_clock_facts(inputs, facts);
  if (scenario.fabric.has_network()) {
    facts.add("fabric", scenario.fabric.kind);
    facts.add("routing", scenario.routing());
  }
  facts.add("tenants", static_cast<double>(summary.tenants.size()));
  facts.add("has_jobs", scenario.has_jobs() ? 1.0 : 0.0);
  if (scenario.fabric.simulates_packets() && scenario.faults.scripts_link_faults()) facts.add("has_packet_faults", 1.0);
  if (summary.network) facts.add("packet_window_s", (summary.network->until - summary.network->from).seconds());
  if (summary.operations.storage) {
    const StorageConfig storage = scenario.storage.value_or(StorageConfig{});
    facts.add("storage_window_s", storage.window.seconds());
    facts.add("storage_writes_gbs", storage.write_rate.bytes_per_s / (1 + storage.protection) / 1e9);
    facts.add("storage_reads_gbs", storage.read_rate.bytes_per_s / 1e9);
  }
  if (summary.cost) {
    const UnitCost& cost = summary.cost->at_demand;
    facts.add("energy_usd_per_year", cost.yearly(cost.spending.energy_usd));
  }
  return facts.finish();
}

/// A row for each parallelism plan that any job has, with the most GPU time first.
Table step_plans_table(const Scenario& scenario, const std::vector<StepsDone>& plans) {
  using Row = const StepsDone&;
  TableBuilder table("step_plans", plans);
  table.text("plan", [&](Row r) {
    return r.plan->description + (scenario.pools.size() > 1 ? ", in " + scenario.pools[r.plan->pool.index()].name : "");
  });
  table.integer("jobs", "count", [](Row r) { return r.jobs; });
  table.number("steps", "count", [](Row r) { return r.steps; });
  table.number("mean_step_s", "s", [](Row r) { return r.step_s(); });
  table.number("traffic_share", "ratio", [](Row r) { return ratio(r.plan->reference.communication_s(), r.step_s()); });
  table.number("fabric_share", "ratio", [](Row r) { return ratio(r.fabric_s, r.steps * r.step_s()); });
  table.number("contention_share", "ratio", [](Row r) { return ratio(r.contention_s, r.steps * r.step_s()); });
  table.number("mfu", "ratio",
               [](Row r) { return r.plan->trains() ? std::optional(r.plan->mfu(r.step_s())) : std::nullopt; });
  table.number("tokens_per_s", "tokens/s",
               [](Row r) { return only_if(r.plan->trains(), ratio(r.plan->work.tokens, r.step_s())); });
  return table.finish();
}

/// The columns of the table `ledger` that the summary lacks: unlike its GPU-hours, these include the warm-up.
Table brief_ledger_table(const std::vector<LedgerRow>& rows) {
  TableBuilder table("ledger", rows);
  table.names("account", [](const LedgerRow& r) -> std::string_view { return r.account; });
  table.number("gpu_hours", "GPU-hours", [](const LedgerRow& r) { return r.gpu_hours; });
  table.number("lost_gpu_hours", "GPU-hours", [](const LedgerRow& r) { return r.lost_gpu_hours; });
  return table.finish();
}

/// Without the figures of the tenants that no table lists. They are chosen as VariantView::tenants orders them.
Summary with_listed_tenants_only(const Summary& all) {
  std::vector<std::size_t> listed(all.tenants.size());
  std::iota(listed.begin(), listed.end(), 0);
  std::ranges::sort(listed, {}, [&](std::size_t i) {
    const auto& tenant = all.tenants[i];
    return std::tuple(-tenant.value.gpu_hours, -tenant.value.wait_s.mean, std::string_view(tenant.name));
  });
  listed.resize(std::min(listed.size(), kMaxTenantsListed));
  const auto keep_listed = [&]<class Item>(std::vector<Item>& by_tenant) {
    std::vector<Item> kept;
    kept.reserve(listed.size());
    for (const std::size_t i : listed) kept.push_back(std::move(by_tenant[i]));
    by_tenant = std::move(kept);
  };
  Summary brief = all;
  keep_listed(brief.tenants);
  keep_listed(brief.operations.gpu_time.tenants);
  if (brief.operations.storage) keep_listed(brief.operations.storage->volume_peaks);
  if (brief.operations.exposure) keep_listed(brief.operations.exposure->tenants);
  std::erase_if(brief.ledger, [&](const LedgerRow& row) {
    return std::ranges::count(brief.tenants, row.account, &Named<JobsSummary>::name) == 0;
  });
  return brief;
}

/// These tables, followed by those that only the document needs.
Results results_with(const SingleRun& run, const Summary& summary, std::vector<Table> tables) {
  const Scenario& scenario = run.setup.scenario;
  if (!run.summary.steps.empty()) tables.push_back(step_plans_table(scenario, run.summary.steps));
  tables.push_back(run_overview(run.setup, run.summary));
  return {"run", run.outcome.seed, run.setup.resolved, summary_json(summary), std::move(tables)};
}

}  // namespace

Diagnostics SingleRun::diagnostics() const {
  Diagnostics all = diagnostics_of(setup, summary);
  if (!backlog_failure.empty()) all.notes.push_back(backlog_failure);
  return all;
}

Results SingleRun::results() const {
  Results all = results_with(*this, summary, run_tables(setup, outcome, summary));
  all.tables.push_back(remarks_table(setup, diagnostics(), summary));
  return all;
}

Results SingleRun::brief_results() const {
  const Summary brief = with_listed_tenants_only(summary);
  std::vector<Table> tables{brief_ledger_table(brief.ledger)};
  if (outcome.network) add_network_tables(*setup.topology, *outcome.network, tables);
  if (brief.recorded) tables.insert(tables.end(), brief.recorded->tables.begin(), brief.recorded->tables.end());
  return results_with(*this, brief, std::move(tables));
}

SingleRun simulate_once(const PreparedScenario& setup, InputCache& cache, const RunHooks& hooks, int seed_offset) {
  const std::uint64_t seed = setup.scenario.seed_at(seed_offset);
  const FullLoadRun full_load(setup, setup.scenario.costs.has_value(), cache);
  const auto hooks_of = [&](int stage) {
    RunHooks own = hooks;
    if (hooks.progress) own.progress = full_load.progress_of(stage, hooks.progress);
    return own;
  };
  SingleRun run{setup, simulate(setup, seed, hooks_of(0))};
  run.summary = summarise(setup, run.outcome);
  run.backlog_failure = full_load.add_cost(seed, hooks_of(1), run.summary);
  return run;
}

}  // namespace tenantsim
