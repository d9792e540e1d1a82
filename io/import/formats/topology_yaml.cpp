// Slurm's topology.yaml: a list of named topologies, of which one is the cluster's default and partitions pick others.

#include <utility>

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "io/import/format.hpp"
#include "io/import/slurm_lines.hpp"
#include "io/import/slurm_topology.hpp"
#include "io/import/yaml_file.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Slurm requires `topology` to be the first key of each item.
bool is_topology_yaml_line(std::string_view line) {
  const std::size_t key = line.find_first_not_of("-[{\" \t");
  if (key == std::string_view::npos) return false;
  const std::string_view name = line.substr(key, line.find_first_of("\":", key) - key);
  const bool begins_item = line.substr(0, key).find_first_of("-{") != std::string_view::npos;
  return (name == "topology" && begins_item) || name == "cluster_default";
}

class TopologyYamlReader {
 public:
  TopologyYamlReader(const TextFile& file, Site& site) : name_(file.name), yaml_(file), site_(site) {}

  /// Reads the default topology first. Another is added only if it shares no nodes with earlier ones, as when each
  /// partition has its own.
  void read() {
    if (site_.has_topology_yaml) throw InputError(name_ + ":1: this is a second topology.yaml. Import only one.");
    if (!site_.tree.empty())
      site_.left_out.push_back({"topology.conf, since Slurm reads topology.yaml instead.", Omission::Effect::kNone});
    site_.tree.clear();
    site_.blocks.clear();
    site_.block_sizes.clear();
    site_.has_topology_yaml = true;
    yaml_.each_document([&](const YAML::Node& document) {
      const std::vector<YAML::Node> items = yaml_.items(document, "the file");
      const auto chosen = std::ranges::find_if(items, [&](const YAML::Node& item) { return is_default(item); });
      if (chosen != items.end()) add(*chosen);
      for (auto item = items.begin(); item != items.end(); ++item) {
        if (item != chosen) add(*item);
      }
    });
    if (site_.tree.empty() && !site_.has_flat_topology)
      throw InputError(name_ +
                       ":1: no switch or block has nodes. Import the output of `scontrol show topology` instead.");
    site_.leave_out(name_, ignored_);
  }

 private:
  template <class Action>
  auto at(const YAML::Node& node, Action action) {
    try {
      return action();
    } catch (const ValueError& error) {
      yaml_.refuse(node, error.what());
    }
  }

  bool is_default(const YAML::Node& item) {
    const std::string flag = yaml_.text(item, "cluster_default");
    return !flag.empty() && at(item, [&] { return slurm_flag(flag, "cluster_default"); });
  }

  TreeSwitch members_of(const YAML::Node& item) {
    return {site_.hostlists.expand(yaml_.text(item, "nodes")), site_.hostlists.expand(yaml_.text(item, "children")),
            yaml_.place(item)};
  }

  SlurmTopology topology_of(const YAML::Node& item) {
    SlurmTopology topology;
    const YAML::Node tree = yaml_.map(item, "tree");
    yaml_.require_keys(tree, {"switches"});
    for (const YAML::Node& each : yaml_.list(tree, "switches")) {
      yaml_.require_keys(each, {"switch", "children", "nodes"});
      at(each, [&] { topology.add_switch(yaml_.text(each, "switch"), members_of(each)); });
    }
    const YAML::Node block = yaml_.map(item, "block");
    yaml_.require_keys(block, {"blocks", "block_sizes"});
    for (const YAML::Node& each : yaml_.list(block, "blocks")) {
      yaml_.require_keys(each, {"block", "nodes"});
      at(each, [&] { topology.add_block(yaml_.text(each, "block"), members_of(each)); });
    }
    const YAML::Node sizes = yaml_.child(block, "block_sizes");
    if (sizes.IsScalar()) at(sizes, [&] { topology.add_block_size(sizes.Scalar()); });
    for (const YAML::Node& size : sizes.IsSequence() ? sizes : YAML::Node())
      at(size, [&] { topology.add_block_size(size.Scalar()); });
    return topology;
  }

  void add(const YAML::Node& item) {
    yaml_.require_keys(item, {"topology", "cluster_default", "tree", "block", "flat", "ring", "torus3d"});
    const std::string name = yaml_.text(item, "topology");
    const bool is_first = std::exchange(first_, false);
    if (const YAML::Node flat = yaml_.child(item, "flat"); flat.IsMap() || lower(flat.Scalar()) == "true") {
      site_.has_flat_topology = true;
      return;
    }
    for (const char* kind : {"ring", "torus3d"}) {
      if (is_first && !yaml_.child(item, kind).IsNull()) {
        yaml_.refuse(item, fmt::format("{} is a {} topology, which cannot be imported. Write its cables as a CSV list, "
                                       "and set the scenario's topology.file to it.",
                                       quote(name), kind));
      }
    }
    SlurmTopology topology = topology_of(item);
    if (!topology.has_nodes() || topology.shares_nodes_with(site_.tree)) {
      ignored_.insert(
          fmt::format("the topology {}, which {}", name,
                      topology.has_nodes() ? "shares nodes with an earlier one" : "has no tree or blocks of nodes"));
      return;
    }
    topology.add_to(site_, name_, name + '.');
  }

  std::string name_;
  YamlFile yaml_;
  Site& site_;
  std::set<std::string> ignored_;
  bool first_ = true;
};

void read_topology_yaml(const TextFile& file, Site& site) { TopologyYamlReader(file, site).read(); }

const Registry<ImportFormat>::Add kTopologyYaml(
    {.name = "topology.yaml", .matches_line = is_topology_yaml_line, .read = read_topology_yaml, .is_slurms = true});

}  // namespace
}  // namespace tenantsim
