#include "metrics/cost.hpp"

#include <algorithm>

#include "engine/inputs.hpp"
#include "metrics/summary.hpp"
#include "metrics/table/table_builder.hpp"

namespace tenantsim {
namespace {

/// For each pool, the fraction of its GPU time after the warm-up that did work, including work that was later lost.
std::vector<double> busy_parts(const Inputs& inputs, const Outcome& outcome) {
  const Time warmup = inputs.scenario.warmup;
  std::vector<double> busy(inputs.layout.pools().size());
  const auto of = [&](NodeId node) -> double& { return busy[inputs.layout.pool_of(node).index()]; };
  for (const std::vector<JobRecord>* records : {&outcome.jobs, &outcome.replicas}) {
    for (const JobRecord& record : *records) {
      for (const Attempt& attempt : record.attempts)
        of(attempt.allocation.first_node()) +=
            part_after(warmup, attempt) * record.job->used_gpus() * hours(attempt.work);
    }
  }
  for (std::size_t i = 0; i < outcome.services.size(); ++i) {
    const ServiceRecord& service = outcome.services[i];
    of(service.replicas.front().holdings.front().node) +=
        inputs.services[i].value.gpus * replica_hours(service, warmup, outcome.end).up -
        unused_gpu_hours(inputs.services[i].value.gpus, service, warmup);
  }
  for (std::size_t pool = 0; pool < busy.size(); ++pool)
    busy[pool] = ratio(busy[pool], inputs.layout.pools()[pool].gpus() * hours(outcome.end - warmup));
  return busy;
}

}  // namespace

std::vector<LimitUse> limit_uses(const Scenario& scenario, const Bill& bill) {
  std::vector<LimitUse> uses;
  if (!scenario.plan) return uses;
  const PlanLimits& limits = scenario.plan->limits;
  if (limits.site_power)
    uses.push_back({"site_power", scenario.costing().pue * bill.watts() / limits.site_power->watts});
  if (limits.rack_power) {
    double fullest = 0;
    for (const Rack& rack : bill.racks) fullest = std::max(fullest, rack.load.watts);
    uses.push_back({"rack_power", fullest / limits.rack_power->watts});
  }
  if (limits.budget_usd) uses.push_back({"budget", bill.purchase_usd() / std::max(0.01, *limits.budget_usd)});
  return uses;
}

CostSummary cost_of(const Inputs& inputs, const Outcome& outcome, const JobsSummary& all) {
  const Bill& bill = inputs.bill;
  const CostsConfig& config = inputs.scenario.costing();
  const double length_h = std::max(0.0, hours(outcome.end - inputs.scenario.warmup));
  const UnitCost unit{ownership_cost_of(bill, config, length_h, busy_parts(inputs, outcome)),
                      all.useful_gpu_hours,
                      all.goodput,
                      all.tokens,
                      all.training_work,
                      ratio(all.network_gpu_hours, all.gpu_hours),
                      ratio(all.training_gpu_hours, all.gpu_hours)};
  return {bill.purchase_usd(),
          bill.purchase_usd(Category::kNetwork),
          bill.assumed_share(),
          bill.watts() / 1000,
          config.pue * bill.watts() / 1000,
          std::ssize(bill.racks),
          unit,
          only_if(inputs.scenario.workload.backlog, unit),
          limit_uses(inputs.scenario, bill)};
}

Table bom_table(const Bill& bill) {
  using Row = const BillLine&;
  TableBuilder table("bom", bill.lines);
  table.text("category", [](Row r) { return kCategories.at(to_index(r.category)); });
  table.text("item", [](Row r) -> std::string_view { return r.each.name; });
  table.text("what", [](Row r) -> std::string_view { return r.what; });
  table.integer("count", "count", [](Row r) { return r.count; });
  table.number("each_usd", "USD", [](Row r) { return r.each.usd; });
  table.number("usd", "USD", [](Row r) { return r.usd(); });
  table.number("kw", "kW", [](Row r) { return r.watts() / 1000; });
  table.text("price", [](Row r) { return r.each.quoted ? "quoted" : "assumed"; });
  table.text("date", [](Row r) -> std::string_view { return r.each.price.value.date; });
  table.text("source", [](Row r) -> std::string_view { return r.each.price.value.source; });
  table.text("product", [](Row r) -> std::string_view { return r.each.product; });
  table.number("low_usd", "USD", [](Row r) { return r.each.low_usd(); });
  table.number("high_usd", "USD", [](Row r) { return r.each.high_usd(); });
  table.number("owned", "count", [](Row r) { return r.owned; });
  return table.finish();
}

Table racks_table(const Bill& bill, const RacksConfig& config) {
  using Row = const Rack&;
  TableBuilder table("racks", bill.racks);
  table.integer("rack", "index", [&](Row r) { return &r - bill.racks.data(); });
  table.integer("site", "index", [](Row r) { return r.site; });
  table.integer("row", "index", [&](Row r) { return r.position / config.per_row; });
  table.integer("column", "index", [&](Row r) { return r.position % config.per_row; });
  table.integer("nodes", "count", [](Row r) { return r.nodes; });
  table.integer("switches", "count", [](Row r) { return r.switches; });
  table.integer("servers", "count", [](Row r) { return r.servers; });
  table.number("kw", "kW", [](Row r) { return r.load.watts / 1000; });
  table.number("height", "U", [](Row r) { return r.load.height; });
  table.number("weight_kg", "kg", [](Row r) { return r.load.weight_kg; });
  return table.finish();
}

}  // namespace tenantsim
