#include "metrics/run_tables.hpp"

#include "engine/inputs.hpp"
#include "metrics/graph_table.hpp"
#include "metrics/job_tables.hpp"
#include "metrics/link_loads.hpp"
#include "metrics/network_tables.hpp"
#include "metrics/profile_table.hpp"
#include "metrics/recorded_waits.hpp"
#include "metrics/sharing_tables.hpp"
#include "metrics/summary.hpp"
#include "metrics/table/table_builder.hpp"
#include "metrics/training.hpp"
#include "models/cluster/node_names.hpp"

namespace tenantsim {
namespace {

Table flows_table(const std::vector<ListedFlow>& flows, const Outcome& outcome) {
  using Row = const ListedFlow&;
  const auto index = [&](Row r) { return static_cast<std::size_t>(&r - flows.data()); };
  TableBuilder table("flows", flows);
  table.integer("id", "index", index);
  table.integer("src", "index", [](Row r) { return r.source.value(); });
  table.integer("dst", "index", [](Row r) { return r.destination.value(); });
  table.integer("bytes", "B", [](Row r) { return r.size.count; });
  table.time("start_s", [](Row r) { return r.start; });
  table.time("end_s", [&](Row r) { return outcome.flow_ends[index(r)]; });
  table.text("tenant", [](Row r) -> std::string_view { return r.tenant; });
  return table.finish();
}

Table nodes_table(const Inputs& inputs) {
  std::vector<NodeId> nodes;
  nodes.reserve(static_cast<std::size_t>(inputs.layout.nodes()));
  for (int node = 0; node < inputs.layout.nodes(); ++node) nodes.emplace_back(node);
  const auto pool = [&](NodeId node) -> const Pool& { return inputs.layout[inputs.layout.pool_of(node)]; };
  const auto locality = [&](int Locality::* part) {
    return [&inputs, part](NodeId node) {
      return inputs.topology ? std::optional(inputs.topology->nodes()[node.index()].*part) : std::nullopt;
    };
  };
  TableBuilder table("nodes", nodes);
  table.integer("node", "index", [](NodeId node) { return node.value(); });
  table.text("pool", [&](NodeId node) -> std::string_view { return pool(node).name; });
  table.text("gpu", [&](NodeId node) { return pool(node).node.gpu.value_or(""); });
  table.integer("gpus", "GPUs", [&](NodeId node) { return pool(node).node.gpus; });
  table.integer("first_nic", "index", [&](NodeId node) { return pool(node).first_nic_of(node).value(); });
  table.integer("nics", "count", [&](NodeId node) { return pool(node).node.nic_count(); });
  table.integer("group", "index", locality(&Locality::group));
  table.integer("pod", "index", locality(&Locality::pod));
  if (const NodeNames names(inputs.layout); !names.empty()) {
    const std::vector<std::string> all = names.all();
    table.text("name", [&](NodeId node) -> std::string_view { return all[node.index()]; });
  }
  return table.finish();
}

}  // namespace

std::vector<Table> run_tables(const Inputs& inputs, const Outcome& outcome, const Summary& summary) {
  const std::vector<ListedFlow> no_flows;
  std::vector<Table> tables;
  tables.reserve(32);
  add_job_tables(inputs, outcome, tables);
  tables.push_back(flows_table(outcome.flows ? outcome.flows->flows : no_flows, outcome));
  tables.push_back(nodes_table(inputs));
  add_sharing_tables(inputs, outcome, summary, tables);
  add_operations_tables(inputs, outcome, summary.operations, tables);
  if (!inputs.scenario.models().empty() || !summary.steps.empty()) tables.push_back(steps_table(outcome));
  if (outcome.network) add_network_tables(*inputs.topology, *outcome.network, tables);
  tables.push_back(bom_table(inputs.bill));
  tables.push_back(racks_table(inputs.bill, inputs.scenario.costing().racks));
  if (inputs.scenario.topology.graph) tables.push_back(graph_table(*inputs.scenario.topology.graph));
  if (auto traffic = profile_traffic_table(inputs.scenario.workload)) tables.push_back(std::move(*traffic));
  if (inputs.scenario.fabric.has_network()) tables.push_back(link_loads_table(inputs, outcome));
  if (summary.recorded) tables.insert(tables.end(), summary.recorded->tables.begin(), summary.recorded->tables.end());
  return tables;
}

}  // namespace tenantsim
