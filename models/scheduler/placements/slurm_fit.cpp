#include "models/scheduler/placements/slurm_fit.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "models/scheduler/placements/selection.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

template <bool kByLeaves>
class SlurmFit : public Placement {
 public:
  std::vector<NodeShare> place(const Job& job, Vacancies vacancies) override {
    const int per_node = vacancies.nodes.gpus_per_node();
    if (job.gpus <= per_node) return {{choose(vacancies, job.gpus, 1).front(), job.gpus}};
    Selection selection(job, vacancies.nodes);
    selection.rest_to_fullest(vacancies.nodes);
    for (const NodeId node : choose(vacancies, per_node, selection.nodes_wanted())) selection.take_free(node);
    return selection.finish();
  }

  std::vector<NodeShare> place_shape(const Job& job, Vacancies vacancies) override {
    std::vector<NodeShare> shares;
    for (const NodeId node : choose(vacancies, job.shape.front(), static_cast<int>(job.shape.size())))
      shares.push_back({node, job.shape[shares.size()]});
    return shares;
  }

  bool prefers_racks() const override { return false; }

 private:
  /// Empty if too few nodes have that many GPUs free.
  std::vector<NodeId> choose(const Vacancies& vacancies, int gpus, int count) {
    const FreeNodes& nodes = vacancies.nodes;
    sized_.clear();
    for (int free = gpus; free <= nodes.gpus_per_node(); ++free) {
      const auto sorted = std::ssize(sized_);
      nodes.each_with(free, [&](NodeId node) {
        sized_.push_back({node, static_cast<double>(free)});
        return true;
      });
      std::ranges::inplace_merge(sized_, sized_.begin() + sorted, {}, &SizedNode::node);
    }
    if (std::ssize(sized_) < count) return {};
    return kByLeaves ? best_fit_of_leaves(sized_, count, vacancies.localities) : best_fit_of_runs(sized_, count);
  }

  std::vector<SizedNode> sized_;
};

const Registry<PlacementKind>::Add kConsecutive(
    {"consecutive", "the smallest run of consecutive nodes that has room, as Slurm does without a topology",
     make_part<Placement, SlurmFit<false>>});
const Registry<PlacementKind>::Add kTreePlacement(
    {.name = "tree",
     .help = "the first nodes of the fullest leaf that has room, as Slurm does with topology/tree",
     .make = make_part<Placement, SlurmFit<true>>,
     .reads_topology = true});

}  // namespace

bool is_slurm_fit(const Placement& placement) {
  return dynamic_cast<const SlurmFit<false>*>(&placement) != nullptr ||
         dynamic_cast<const SlurmFit<true>*>(&placement) != nullptr;
}

std::vector<NodeId> best_fit_of_runs(std::span<const SizedNode> nodes, int count) {
  struct Run {
    std::span<const SizedNode> nodes;
    double size = 0;
  };
  std::vector<Run> runs;
  runs.reserve(nodes.size());
  for (const SizedNode& each : nodes) {
    if (runs.empty() || runs.back().nodes.back().node.value() + 1 != each.node.value())
      runs.push_back({{&each, std::size_t{0}}});
    runs.back() = {{runs.back().nodes.data(), runs.back().nodes.size() + 1}, runs.back().size + each.size};
  }
  std::vector<NodeId> chosen;
  while (std::ssize(chosen) < count) {
    const std::size_t wanted = to_index(count) - chosen.size();
    const auto best = std::ranges::min_element(runs, {}, [&](const Run& run) {
      return run.nodes.size() >= wanted ? std::pair(0, run.size) : std::pair(1, -run.size);
    });
    if (wanted == 1) {
      chosen.push_back(std::ranges::min_element(best->nodes, {}, &SizedNode::size)->node);
    } else {
      for (const SizedNode& each : best->nodes.first(std::min(wanted, best->nodes.size()))) chosen.push_back(each.node);
    }
    runs.erase(best);
  }
  return chosen;
}

std::vector<NodeId> best_fit_of_leaves(std::span<const SizedNode> nodes, int count,
                                       std::span<const Locality> localities) {
  struct Leaf {
    int pod = 0;
    std::vector<NodeId> nodes;
  };
  std::map<int, Leaf> leaves;
  std::map<int, int> in_pods;
  for (const SizedNode& each : nodes) {
    const Locality& locality = localities[each.node.index()];
    leaves.try_emplace(locality.group, Leaf{locality.pod}).first->second.nodes.push_back(each.node);
    ++in_pods[locality.pod];
  }
  std::vector<NodeId> chosen;
  for (int last_pod = -1; std::ssize(chosen) < count;) {
    const int wanted = count - static_cast<int>(chosen.size());
    const auto best = std::ranges::min_element(leaves, {}, [&](const auto& entry) {
      const Leaf& leaf = entry.second;
      const int size = static_cast<int>(leaf.nodes.size());
      const int in_pod = in_pods[leaf.pod];
      const bool is_far = last_pod >= 0 && leaf.pod != last_pod;
      if (size >= wanted) return std::tuple(is_far, 0, 0, size);
      return in_pod >= wanted ? std::tuple(is_far, 1, in_pod, -size) : std::tuple(is_far, 2, -in_pod, -size);
    });
    const Leaf& leaf = best->second;
    const int taken = std::min(wanted, static_cast<int>(leaf.nodes.size()));
    chosen.insert(chosen.end(), leaf.nodes.begin(), leaf.nodes.begin() + taken);
    in_pods[last_pod = leaf.pod] -= taken;
    leaves.erase(best);
  }
  return chosen;
}

}  // namespace tenantsim
