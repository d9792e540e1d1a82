// Slurm's topology.conf, for topology/tree and topology/block, and `scontrol show topology`.

#include <fmt/core.h>

#include "io/import/format.hpp"
#include "io/import/slurm_lines.hpp"
#include "io/import/slurm_topology.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

bool is_topology_conf_line(std::string_view line) {
  return is_one_of(first_key(line), {"switchname", "blockname", "ringname"});
}

void read_topology_conf(const TextFile& file, Site& site) {
  if (site.has_topology_yaml)
    return site.leave_out(file.name, {"the whole file, since Slurm reads topology.yaml instead"},
                          Omission::Effect::kNone);
  SlurmTopology topology;
  std::set<std::string> ignored;
  for_each_slurm_line(file, site.includes, [&](SlurmLine& line) {
    if (line.first == "ringname")
      throw ValueError(
          "a ring topology cannot be imported. Write its cables as a CSV list, and set the scenario's topology.file to "
          "it.");
    if (line.first == "aggregatedblock") {
      if (const std::optional<std::string> size = line.take("blocksize")) topology.add_block_size(*size);
      return;
    }
    line.require_keys({"SwitchName", "Switches", "Nodes", "LinkSpeed", "Level", "BlockName", "BlockSizes", "BlockSize",
                       "BlockLevels", "BlockIndex"},
                      "topology.conf");
    // Under each switch, scontrol lists all the nodes below it.
    if (line.take("level").value_or("0") != "0") line.take("nodes");
    line.take("blockindex");
    if (const std::optional<std::string> sizes = line.take("blocksizes")) {
      for (const std::string& size : split(*sizes, ',')) topology.add_block_size(size);
    }
    if (const std::optional<std::string> size = line.take("blocksize")) topology.add_block_size(*size);
    const bool is_block = line.pairs.contains("blockname");
    if (is_block || line.pairs.contains("switchname")) {
      const std::string name = line.take(is_block ? "blockname" : "switchname").value_or("");
      TreeSwitch own{site.hostlists.expand(line.take("nodes").value_or("")),
                     site.hostlists.expand(line.take("switches").value_or("")), line.place};
      (topology.*(is_block ? &SlurmTopology::add_block : &SlurmTopology::add_switch))(name, std::move(own));
    } else if (line.pairs.contains("nodes") || line.pairs.contains("switches")) {
      throw ValueError(
          "the line has no SwitchName or BlockName. Add one, or continue the previous line by ending it with \\.");
    }
    for (const auto& [key, pair] : line.pairs) ignored.insert(pair.key);
  });
  if (!topology.has_nodes())
    throw InputError(fmt::format("{}:1: no switch or block has nodes. Add Nodes= to the leaf switches.", file.name));
  topology.add_to(site, file.name, "");
  site.leave_out(file.name, ignored);
}

const Registry<ImportFormat>::Add kTopologyConf(
    {.name = "topology.conf", .matches_line = is_topology_conf_line, .read = read_topology_conf, .is_slurms = true});

}  // namespace
}  // namespace tenantsim
