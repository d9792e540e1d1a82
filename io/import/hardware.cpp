#include "io/import/hardware.hpp"

#include <cmath>
#include <span>

#include <fmt/core.h>

#include "io/import/cabling.hpp"
#include "io/import/pools.hpp"
#include "io/text/words.hpp"
#include "sim/ids.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr int kPlaceholderNodes = 32;

class SiteHardwareBuilder {
 public:
  SiteHardwareBuilder(Site& site, std::optional<int> gpus) : site_(site), gpus_(gpus) {}

  SiteHardware build() {
    if (site_.has_topology_yaml) site_.uses_topology_plugin = !site_.tree.empty();
    if (site_.uses_topology_plugin.value_or(!site_.tree.empty()))
      site_.set_scheduler({"placement"}, "tree", "like Slurm's topology plugin");
    else if (site_.runs_slurm())
      site_.set_scheduler({"placement"}, "consecutive", "like Slurm without a topology plugin");
    if (site_.fabric && !site_.tree.empty()) {
      site_.left_out.push_back({"Slurm's topology, since ibnetdiscover has the real cables."});
      site_.tree.clear();
    }
    std::vector<ListedNode> nodes = list_nodes(site_, gpus_);
    if (nodes.empty()) {
      add_flavors();
    } else {
      assign_islands(site_, nodes);
      add_pools(divide_into_pools(site_, std::move(nodes)));
    }
    if (!unknown_gpus_.empty()) {
      site_.assumed.push_back(
          fmt::format("these GPUs are not in the catalog, so they are priced as H100s: {}. To simulate models on one "
                      "of them, describe it under `gpus`, as in {{like: h100, memory: 94GB}}.",
                      abbreviated_list({unknown_gpus_.begin(), unknown_gpus_.end()})));
    }
    return std::move(hardware_);
  }

 private:
  void add_pools(std::vector<SitePool> pools) {
    for (std::size_t i = 0; i < pools.size(); ++i) {
      add_pool(pools[i].name, std::ssize(pools[i].nodes), pools[i].nodes);
      std::ranges::move(pools[i].nodes, std::back_inserter(hardware_.nodes));
      hardware_.pool_ends.push_back(hardware_.nodes.size());
      if (i > 0 && pools[i].partition == pools[i - 1].partition && !site_.runs_slurm())
        site_.set_scheduler({"fallback", pools[i - 1].name}, yaml_text(pools[i].name),
                            "a job may use any pool of its partition");
    }
    if (pools.size() > 1) {
      site_.assumed.emplace_back(
          site_.runs_slurm()
              ? "a job may use any pool of its partition, but no job spans two pools."
              : "each pool has its own queue, and jobs that name no pool go to the first. No job spans two pools.");
    }
    if (!unlike_their_pool_.empty())
      site_.assumed.push_back(
          node_list_note(unlike_their_pool_, "given the CPUs and memory that most nodes of their pool have"));
    hardware_.graph = build_site_graph(site_, hardware_.nodes);
  }

  void name_nodes_of(const std::string& pool, std::span<const ListedNode> nodes) {
    if (nodes.front().name.empty()) return;
    std::vector<std::string> names;
    names.reserve(nodes.size());
    for (const ListedNode& node : nodes) names.push_back(node.name);
    const auto is_plain = [](const std::string& name) { return name.find_first_of(", []") == std::string::npos; };
    if (std::ranges::all_of(names, is_plain))
      hardware_.settings.push_back({{"pools", pool, "names"}, yaml_text(hostlist_of(names))});
  }

  /// The CPUs and memory that most of the nodes have, and among equally common ones the least.
  std::pair<std::optional<int>, std::optional<Bytes>> usual_host(std::span<const ListedNode> nodes) {
    const auto usual = [&]<class Value>(std::optional<Value> SiteNode::* member) {
      std::map<std::optional<Value>, int> counts;
      for (const ListedNode& node : nodes) ++counts[node.*member];
      return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
    };
    const std::optional<int> cpus = usual(&SiteNode::cpus);
    const std::optional<Bytes> memory = site_.counts_memory ? usual(&SiteNode::memory) : std::nullopt;
    constexpr double kSlightly = 0.02;  // The RealMemory of like nodes differs by a few MB.
    for (const ListedNode& node : nodes) {
      if (node.cpus != cpus ||
          (memory && std::abs(node.memory.value_or(Bytes{}).value() / memory->value() - 1) > kSlightly))
        unlike_their_pool_.push_back(node.name);
    }
    return {cpus, memory};
  }

  /// For a pool of rack-scale GPUs: the size of Slurm's blocks, or else of an NVL72. Nothing if the nodes do not come
  /// in such racks.
  std::optional<int> nodes_in_nvlink_rack(const std::string& pool, std::span<const ListedNode> nodes) {
    constexpr int kTrays = 18;
    constexpr int kGpusOnTray = 4;
    const auto is_in_block = [&](const ListedNode& node) {
      const auto leaf = node.leaves.empty() ? site_.tree.end() : site_.tree.find(node.leaves.front());
      return leaf != site_.tree.end() && leaf->second.is_block;
    };
    if (std::ranges::none_of(nodes, is_in_block)) {
      if (nodes.front().gpus.count != kGpusOnTray) return std::nullopt;
      site_.assumed.push_back(fmt::format(
          "each {} consecutive nodes of the pool {} are an NVL72 rack. If not, change its node.nvlink_gpus.", kTrays,
          quote(pool)));
      return kTrays;
    }
    const auto is_elsewhere = [&](const ListedNode& node) { return node.leaves != nodes.front().leaves; };
    const auto size = to_index(std::ranges::find_if(nodes, is_elsewhere) - nodes.begin());
    for (std::size_t i = 1; i < nodes.size(); ++i) {
      if ((nodes[i].leaves != nodes[i - 1].leaves) == (i % size == 0)) continue;
      site_.assumed.push_back(fmt::format(
          "the blocks of the pool {} are not equal runs of consecutive nodes, so NVLink joins only the GPUs "
          "of a node. Set its node.nvlink_gpus to the usual block's GPUs.",
          quote(pool)));
      return std::nullopt;
    }
    return static_cast<int>(size);
  }

  /// If its nodes differ, a pool gets the fastest NIC. Slower cables keep their own rates.
  void add_pool(const std::string& name, std::int64_t count, std::span<const ListedNode> nodes) {
    const auto set = [&](const char* key, std::string yaml, std::string comment = {}) {
      hardware_.settings.push_back({{"pools", name, "node", key}, std::move(yaml), std::move(comment)});
    };
    const ListedNode& first = nodes.front();
    const std::string& type = first.gpus.type;
    hardware_.pools.push_back({name, type});
    hardware_.settings.push_back({{"pools", name, "nodes"}, std::to_string(count)});
    name_nodes_of(name, nodes);
    if (!type.empty()) {
      const std::optional<std::string> known = catalog_gpu(type);
      set("gpu", yaml_text(known.value_or(type)), known ? "" : "not in the catalog, so priced as an H100");
      if (!known) unknown_gpus_.insert(type);
    }
    set("gpus", std::to_string(first.gpus.count),
        type.empty() ? "type unknown, so priced as H100s; add `gpu: NAME`" : "");
    if (is_one_of(catalog_gpu(type).value_or(""), {"gb200", "gb300"})) {
      if (const std::optional<int> rack = nodes_in_nvlink_rack(name, nodes))
        set("nvlink_gpus", std::to_string(*rack * first.gpus.count), "consecutive nodes share an NVLink rack");
    }
    std::optional<Rate> fastest;
    const auto [cpus, memory] = usual_host(nodes);
    for (const ListedNode& node : nodes) {
      for (const Graph::Cable& nic : node.in_fabric != nullptr ? node.in_fabric->nics : std::vector<Graph::Cable>())
        fastest = std::max(fastest, nic.rate);
    }
    if (first.in_fabric != nullptr) set("nics", std::to_string(first.nics()));
    if (fastest) set("nic_rate", to_text(*fastest));
    if (cpus) set("cpus", std::to_string(*cpus));
    if (memory) set("memory", to_text(*memory));
  }

  void add_flavors() {
    std::vector<std::string> order;
    std::map<std::string, FlavorQuota> totals;
    for (const std::vector<SiteQueue>* kind : {&site_.queues, &site_.cohorts}) {
      for (const SiteQueue& queue : *kind) {
        for (const auto& [name, quota] : queue.flavors) {
          if (!totals.contains(name)) order.push_back(name);
          totals[name].nominal += quota.nominal;
          totals[name].unlimited = totals[name].unlimited || quota.unlimited;
        }
      }
    }
    std::erase_if(order, [&](const std::string& name) { return totals[name].nominal == 0 && !totals[name].unlimited; });
    for (std::size_t i = 0; i < order.size(); ++i) {
      add_flavor(order[i], totals[order[i]]);
      if (i > 0) site_.set_scheduler({"fallback", order[i - 1]}, yaml_text(order[i]), "the next flavor");
    }
    hardware_.pools_are_flavors = !order.empty();
    if (order.empty()) {
      const std::string node = gpus_ ? fmt::format("{{gpus: {}}}", *gpus_) : "dgx-h100";
      hardware_.settings = {
          {{"pools", "main"}, fmt::format("{{nodes: {}, node: {}}}", kPlaceholderNodes, node), "a placeholder"}};
    }
    site_.assumed.emplace_back(
        order.empty() ? "no file lists nodes, so the pool is a placeholder. Replace it with your own nodes."
                      : "no file lists nodes, so each flavor becomes a pool that is just large enough for its quotas.");
  }

  void add_flavor(const std::string& name, const FlavorQuota& total) {
    ListedNode node;
    node.gpus.count = gpus_.value_or(
        total.unlimited ? kUsualGpus : static_cast<int>(std::min<std::int64_t>(kUsualGpus, total.nominal)));
    node.gpus.type = site_.flavor_gpus.contains(name) ? site_.flavor_gpus[name] : gpu_of_flavor(name);
    const std::int64_t for_quotas = (total.nominal + node.gpus.count - 1) / node.gpus.count;
    add_pool(name, for_quotas + (total.unlimited ? kPlaceholderNodes : 0), {&node, 1});
    if (!total.unlimited) return;
    site_.assumed.push_back(
        fmt::format("a quota of the flavor {} has no limit, so its pool gets {} extra nodes as a placeholder. Set the "
                    "pool's `nodes`.",
                    quote(name), kPlaceholderNodes));
  }

  Site& site_;
  std::optional<int> gpus_;
  SiteHardware hardware_;
  std::set<std::string> unknown_gpus_;
  std::vector<std::string> unlike_their_pool_;
};

}  // namespace

std::vector<std::string> SiteHardware::name_nodes(const std::vector<std::size_t>& positions, bool with_pools) const {
  std::vector<std::string> items;
  for (std::size_t pool = 0, begin = 0; pool < pool_ends.size(); begin = pool_ends[pool++]) {
    const std::span own(std::ranges::lower_bound(positions, begin),
                        std::ranges::lower_bound(positions, pool_ends[pool]));
    if (with_pools && own.size() == pool_ends[pool] - begin) {
      items.push_back(pools[pool].name);
      continue;
    }
    std::vector<std::string> names;
    for (const std::size_t node : own) {
      if (std::ranges::count(pools, nodes[node].name, &Named<std::string>::name) > 0) {
        items.push_back(std::to_string(node));  // Its name would mean the pool.
      } else {
        names.push_back(nodes[node].name);
      }
    }
    std::ranges::move(split_words(hostlist_of(names), ","), std::back_inserter(items));
  }
  return items;
}

std::vector<std::size_t> SiteHardware::find_nodes(const std::vector<std::string>& names) const {
  const std::set<std::string_view> wanted(names.begin(), names.end());
  std::vector<std::size_t> positions;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (wanted.contains(nodes[node].name)) positions.push_back(node);
  }
  return positions;
}

SiteHardware hardware_of(Site& site, std::optional<int> gpus) { return SiteHardwareBuilder(site, gpus).build(); }

}  // namespace tenantsim
