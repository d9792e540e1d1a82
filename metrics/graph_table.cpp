#include "metrics/graph_table.hpp"

#include "sim/ids.hpp"

namespace tenantsim {

Table graph_table(const Graph& graph) {
  Table table{"graph"};
  Column& from = table.add("from", Column::Kind::kText);
  Column& nic = table.add("nic", Column::Kind::kInteger, "index");
  Column& to = table.add("to", Column::Kind::kText);
  Column& rate = table.add("rate", Column::Kind::kText);
  Column& latency = table.add("latency", Column::Kind::kText);
  Column& count = table.add("count", Column::Kind::kInteger, "count");
  std::vector<std::int64_t> counts;
  const auto add = [&](const std::string& near, std::optional<std::int64_t> number, const Graph::Cable& cable) {
    from.add_text(near);
    nic.add_integer(number);
    to.add_text(graph.switches()[to_index(cable.to)]);
    rate.add_text(cable.rate ? to_text(*cable.rate) : "");
    latency.add_text(cable.latency ? to_text(*cable.latency) : "");
    counts.push_back(1);
  };
  for (const auto& [name, nics] : graph.nodes()) {
    for (std::size_t i = 0; i < nics.size(); ++i) add(name, i, nics[i]);
  }
  const Graph::Cable* last = nullptr;
  for (const Graph::Cable& cable : graph.cables()) {
    if (last != nullptr && *last == cable) {
      ++counts.back();
    } else {
      add(graph.switches()[to_index(cable.from)], std::nullopt, cable);
    }
    last = &cable;
  }
  count.integers = PackedIntegers(counts);
  return table;
}

}  // namespace tenantsim
