#include "io/import/node_list.hpp"

#include <span>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr const char* kNodesWithoutGpus = "without GPUs";

std::string host_without_domain(const std::string& host) { return lower(host.substr(0, host.find('.'))); }

class SiteNodeLister {
 public:
  explicit SiteNodeLister(Site& site) : site_(site) {}

  std::vector<ListedNode> list(std::optional<int> gpus) {
    for (const auto& [name, node] : site_.live_nodes) site_.nodes[name] = node;
    list_cabled_nodes();
    if (!site_.nodes.empty()) {
      match_slurm_nodes();
    } else if (nodes_.empty()) {
      list_nodes_of_gres_conf();
    }
    note_unknown_members();
    apply_gres_conf();
    count_gpus(gpus);
    for (const auto& [why, names] : left_out_)
      site_.left_out.push_back({node_list_note(names, why),
                                why == kNodesWithoutGpus ? Omission::Effect::kNone : Omission::Effect::kMayMoveStarts});
    for (const auto& [why, names] : assumed_) site_.assumed.push_back(node_list_note(names, why));
    site_.leave_out("Gres other than GPUs", site_.other_gres);
    return std::move(nodes_);
  }

 private:
  void list_cabled_nodes() {
    for (const Graph::Node& node : site_.fabric ? site_.fabric->nodes() : std::span<const Graph::Node>())
      nodes_.push_back({{}, node.name, {}, &node});
    std::map<std::string, std::size_t> known;
    for (const std::string& leaf : in_natural_order(site_.tree)) {
      for (const std::string& name : site_.tree[leaf].nodes) {
        if (known.try_emplace(name, nodes_.size()).second) nodes_.push_back({{}, name});
        nodes_[known[name]].leaves.push_back(leaf);
      }
    }
  }

  void list_nodes_of_gres_conf() {
    for (const std::string& name : in_natural_order(site_.gres)) {
      if (!name.empty()) nodes_.push_back({{}, name});
    }
    if (!nodes_.empty() || site_.gres.empty()) return;
    nodes_.push_back({{}, "node"});
    site_.assumed.emplace_back(
        "gres.conf names no nodes, so the pool has one node. Import slurm.conf too, or set the pool's `nodes`.");
  }

  /// Matches Slurm's nodes to the network's by NodeName or NodeHostname: first exactly, then ignoring the domain where
  /// that is unambiguous.
  std::map<std::string, ListedNode*> pair_with_network() {
    std::map<std::string, ListedNode*> pairs;
    std::set<const ListedNode*> taken;
    for (const bool exact : {true, false}) {
      const auto key = [&](const std::string& name) { return exact ? name : host_without_domain(name); };
      std::map<std::string, std::vector<ListedNode*>> in_fabric;
      for (ListedNode& node : nodes_) {
        if (!taken.contains(&node)) in_fabric[key(node.name)].push_back(&node);
      }
      for (const bool by_host : {false, true}) {
        std::map<std::string, std::vector<std::string>> slurm_names;
        for (const auto& [name, node] : site_.nodes) {
          if (!pairs.contains(name)) slurm_names[key(by_host ? node.host : name)].push_back(name);
        }
        for (const auto& [name, own] : slurm_names) {
          const auto match = in_fabric.find(name);
          if (own.size() > 1 || match == in_fabric.end() || match->second.size() > 1) continue;
          if (taken.insert(match->second.front()).second) pairs[own.front()] = match->second.front();
        }
      }
    }
    for (const ListedNode& node : nodes_) {
      if (!taken.contains(&node)) left_out_["in the network but unknown to Slurm"].push_back(node.name);
    }
    return pairs;
  }

  void match_slurm_nodes() {
    const bool any_gpus = std::ranges::any_of(site_.nodes, [](const auto& node) { return !node.second.gres.empty(); });
    const std::map<std::string, ListedNode*> pairs = pair_with_network();
    const bool may_be_flat = (site_.has_flat_topology || site_.uses_topology_plugin == false) && !site_.tree.empty();
    std::vector<ListedNode> kept;
    std::vector<std::string> uncabled;
    for (const std::string& name : in_natural_order(site_.nodes)) {
      const SiteNode& own = site_.nodes[name];
      const auto match = pairs.find(name);
      if (own.future) {
        left_out_["whose state is FUTURE"].push_back(name);
      } else if (any_gpus && own.gres.empty()) {
        left_out_[kNodesWithoutGpus].push_back(name);
      } else if (match == pairs.end() && !nodes_.empty() && !may_be_flat) {
        uncabled.push_back(name);
      } else {
        ListedNode& node = kept.emplace_back(match != pairs.end() ? *match->second : ListedNode{});
        static_cast<SiteNode&>(node) = own;
        node.name = name;
        if (may_be_flat && node.leaves.empty())
          site_.tree[node.leaves.emplace_back("outside-the-topology")].nodes.push_back(name);
        if (own.down) assumed_["counted as working, although down or drained"].push_back(name);
      }
    }
    if (kept.empty() && uncabled.empty())
      throw InputError(
          abbreviated_list(site_.sources) +
          ": every GPU node has State=FUTURE. Remove that state from the nodes that you want to simulate.");
    if (kept.empty()) {
      throw InputError(
          fmt::format("no {}node of Slurm's appears in the network: Slurm has names such as {}, and the network has "
                      "names such as {}. Import files of the same cluster, or import only one of them.",
                      any_gpus ? "GPU " : "", quote(uncabled.front()), quote(nodes_.front().name)));
    }
    if (!uncabled.empty()) left_out_["known to Slurm but missing from the network"] = uncabled;
    nodes_ = std::move(kept);
  }

  /// A partition member that no file defines suggests that a file is missing.
  void note_unknown_members() {
    std::map<std::string, bool> unknown;
    for (const auto& [name, partition] : site_.partitions) {
      for (const std::string& node : partition.nodes) {
        if (!site_.nodes.contains(node) && !site_.node_sets.contains(node) && lower(node) != "all")
          unknown[node] = true;
      }
    }
    if (unknown.empty() || (site_.nodes.empty() && !nodes_.empty())) return;
    left_out_["listed in a partition but defined in no file"] = in_natural_order(unknown);
  }

  /// Slurm schedules the GPUs that a node's Gres counts. gres.conf adds their type, and gives the count too if no node
  /// has Gres.
  void apply_gres_conf() {
    const bool any_gpus = std::ranges::any_of(nodes_, [](const ListedNode& node) { return !node.gres.empty(); });
    for (ListedNode& node : nodes_) {
      GpuCounts devices;
      for (const std::string& name : std::set<std::string>{"", host_without_domain(node.name), node.name}) {
        if (!site_.gres.contains(name)) continue;
        for (const auto& [type, count] : site_.gres[name]) devices[type] += count;
      }
      if (devices.empty()) continue;
      const NodeGpus found = whole_gpus(devices);
      const bool is_untyped = node.gres.size() == 1 && node.gres.contains("");
      std::int64_t listed = 0;
      for (const auto& [type, count] : devices) listed += count;
      if (!any_gpus || (is_untyped && node.gres[""] == listed)) {
        node.gres = devices;
      } else if (found.count != whole_gpus(node.gres).count) {
        assumed_["with the GPU count of their Gres setting, although gres.conf lists a different number"].push_back(
            node.name);
        if (is_untyped && devices.size() == 1) node.gres = {{devices.begin()->first, node.gres[""]}};
      }
    }
  }

  void count_gpus(std::optional<int> stated) {
    const bool any_gpus = std::ranges::any_of(nodes_, [](const ListedNode& node) { return !node.gres.empty(); });
    for (ListedNode& node : nodes_) {
      node.gpus = whole_gpus(node.gres);
      if (!any_gpus) node.gpus.count = stated.value_or(node.in_fabric != nullptr ? node.nics() : kUsualGpus);
      if (node.gpus.count == 0) left_out_[kNodesWithoutGpus].push_back(node.name);
      if (node.gpus.has_mig)
        assumed_["with MIG instances, counted as the fewest whole GPUs that can hold them (see gpu_sharing)"].push_back(
            node.name);
    }
    std::erase_if(nodes_, [](const ListedNode& node) { return node.gpus.count == 0; });
    if (any_gpus || stated || nodes_.empty()) return;
    site_.assumed.push_back(
        fmt::format("no file gives the number of GPUs per node, so each node gets {}. Use --gpus for another number.",
                    site_.fabric ? "one for each adapter" : std::to_string(kUsualGpus)));
  }

  Site& site_;
  std::vector<ListedNode> nodes_;
  std::map<std::string, std::vector<std::string>> left_out_;  ///< Nodes, by the reason.
  std::map<std::string, std::vector<std::string>> assumed_;
};

}  // namespace

std::vector<ListedNode> list_nodes(Site& site, std::optional<int> gpus) { return SiteNodeLister(site).list(gpus); }

}  // namespace tenantsim
