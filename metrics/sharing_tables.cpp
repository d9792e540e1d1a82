#include "metrics/sharing_tables.hpp"

#include <array>

#include "engine/inputs.hpp"
#include "metrics/ledger.hpp"
#include "metrics/table/table_builder.hpp"
#include "models/workload/steps/program.hpp"

namespace tenantsim {
namespace {

Table evictions_table(const Outcome& outcome) {
  using Row = const EvictionRecord&;
  static constexpr std::array<std::string_view, 4> kCauses{"reclaim", "emergency", "policy", "reservation"};
  const auto job = [&](Row r) -> const PackedJob& { return *outcome.record(r.job).job; };
  const auto attempt = [&](Row r) -> const Attempt& { return outcome.record(r.job).attempts[r.attempt]; };
  TableBuilder table("evictions", outcome.evictions);
  table.time("time_s", [&](Row r) { return attempt(r).end; });
  table.names("job", [&](Row r) -> std::string_view { return job(r).name; });
  table.text("tenant", [&](Row r) -> std::string_view { return outcome.tenants[job(r).tenant.index()]; });
  table.integer("gpus", "GPUs", [&](Row r) { return job(r).gpus; });
  table.text("cause", [](Row r) { return kCauses[static_cast<std::size_t>(r.cause)]; });
  table.names("by", [](Row r) -> std::string_view { return r.by; });
  table.time("lost_s", [&](Row r) { return attempt(r).lost(); });
  table.integer("attempt", "index", [](Row r) { return r.attempt; });
  return table.finish();
}

Table interference_table(const Inputs& inputs, const Outcome& outcome) {
  using Row = const Interference&;
  TableBuilder table("interference", outcome.interference);
  table.names("job", [&](Row r) -> std::string_view { return outcome.record(r.job).job->name; });
  table.text("by", [&](Row r) -> std::string_view {
    if (r.by == kBulkTraffic) return "(bulk traffic)";
    return r.by < 0 ? inputs.services[to_index(service_owner(r.by))].name : outcome.record(JobId(r.by)).job->name;
  });
  table.text("link", [](Row r) -> std::string_view { return r.link; });
  table.time("delay_s", [](Row r) { return r.delay; });
  table.text("how", [](Row r) -> std::string_view { return r.blocking ? "blocking" : "sharing"; });
  return table.finish();
}

Table ledger_table(const std::vector<LedgerRow>& rows) {
  using Row = const LedgerRow&;
  TableBuilder table("ledger", rows);
  table.names("account", [](Row r) -> std::string_view { return r.account; });
  table.text("parent", [](Row r) -> std::string_view { return r.parent; });
  table.number("gpu_hours", "GPU-hours", [](Row r) { return r.gpu_hours; });
  table.number("service_gpu_hours", "GPU-hours", [](Row r) { return r.service_gpu_hours; });
  table.number("lost_gpu_hours", "GPU-hours", [](Row r) { return r.lost_gpu_hours; });
  table.number("borrowed_gpu_hours", "GPU-hours", [](Row r) { return r.borrowed_gpu_hours; });
  table.number("on_demand_gpu_hours", "GPU-hours", [](Row r) { return r.on_demand_gpu_hours; });
  table.number("reserved_idle_gpu_hours", "GPU-hours", [](Row r) { return r.reserved_idle_gpu_hours; });
  table.number("below_floor_s", "s", [](Row r) { return r.below_floor_s; });
  table.number("bill_usd", "USD", [](Row r) { return r.bill_usd; });
  table.integer("floor", "GPUs", [](Row r) { return r.floor; });
  table.integer("ceiling", "GPUs", [](Row r) { return r.ceiling; });
  return table.finish();
}

Table reservations_table(const Inputs& inputs, const Outcome& outcome) {
  using Row = const Reservation&;
  TableBuilder table("reservations", outcome.bookings);
  table.names("name", [](Row r) -> std::string_view { return r.name; });
  table.text("tenant", [](Row r) -> std::string_view { return r.config.tenant; });
  table.text("pool", [&](Row r) -> std::string_view { return inputs.layout[r.pool].name; });
  table.integer("gpus", "GPUs", [&](Row r) { return std::ssize(r.nodes) * inputs.layout[r.pool].node.gpus; });
  table.time("start_s", [](Row r) { return only_if(r.granted(), r.start); });
  table.time("end_s", [](Row r) { return only_if(r.granted(), r.end); });
  table.text("refusal", [](Row r) -> std::string_view { return r.refusal; });
  return table.finish();
}

Table availability_table(const Inputs& inputs, const Outcome& outcome) {
  using Row = const Availability&;
  const auto each_row = [&](auto add) {
    for (std::size_t row = 0; row < outcome.availability.size(); ++row) add(outcome.availability[row]);
  };
  TableBuilder<Availability> table("availability");
  return table.in_blocks(each_row, [&] {
    table.time("time_s", [](Row r) { return r.time; });
    table.text("pool", [&](Row r) -> std::string_view { return inputs.layout[r.pool].name; });
    table.integer("free_gpus", "GPUs", [](Row r) { return r.free - r.reserved_idle; });
    table.integer("reserved_idle_gpus", "GPUs", [](Row r) { return r.reserved_idle; });
    table.integer("waiting_jobs", "count", [](Row r) { return r.waiting_jobs; });
    table.integer("stranded_gpus", "GPUs", [](Row r) { return r.stranded.all; });
    table.integer("stranded_by_faults_gpus", "GPUs", [](Row r) { return r.stranded.by_faults; });
  });
}

}  // namespace

void add_sharing_tables(const Inputs& inputs, const Outcome& outcome, const Summary& summary,
                        std::vector<Table>& tables) {
  tables.push_back(evictions_table(outcome));
  tables.push_back(interference_table(inputs, outcome));
  tables.push_back(ledger_table(summary.accounts));
  tables.push_back(reservations_table(inputs, outcome));
  tables.push_back(availability_table(inputs, outcome));
}

}  // namespace tenantsim
