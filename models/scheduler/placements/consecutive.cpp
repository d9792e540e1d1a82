#include "models/scheduler/placements/consecutive.hpp"

#include <algorithm>
#include <utility>

#include "models/scheduler/placements/selection.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

class ConsecutiveNodes : public Placement {
 public:
  std::vector<NodeShare> place(const Job& job, Vacancies vacancies) override {
    const int per_node = vacancies.nodes.gpus_per_node();
    if (job.gpus <= per_node) return {{choose(vacancies.nodes, job.gpus, 1).front(), job.gpus}};
    Selection selection(job, vacancies.nodes);
    selection.rest_to_fullest(vacancies.nodes);
    for (const NodeId node : choose(vacancies.nodes, per_node, selection.nodes_wanted())) selection.take_free(node);
    return selection.finish();
  }

  std::vector<NodeShare> place_shape(const Job& job, Vacancies vacancies) override {
    std::vector<NodeShare> shares;
    for (const NodeId node : choose(vacancies.nodes, job.shape.front(), static_cast<int>(job.shape.size())))
      shares.push_back({node, job.shape[shares.size()]});
    return shares;
  }

  bool prefers_racks() const override { return false; }

 private:
  /// Empty if too few nodes have that many GPUs free.
  std::vector<NodeId> choose(const FreeNodes& nodes, int gpus, int count) {
    sized_.clear();
    for (int free = gpus; free <= nodes.gpus_per_node(); ++free) {
      const auto sorted = std::ssize(sized_);
      nodes.each_with(free, [&](NodeId node) {
        sized_.push_back({node, static_cast<double>(free)});
        return true;
      });
      std::ranges::inplace_merge(sized_, sized_.begin() + sorted, {}, &SizedNode::node);
    }
    return std::ssize(sized_) < count ? std::vector<NodeId>() : best_fit_of_runs(sized_, count);
  }

  std::vector<SizedNode> sized_;
};

const Registry<PlacementKind>::Add kConsecutive(
    {"consecutive", "the smallest run of consecutive nodes that has room, as Slurm does without a topology",
     make_part<Placement, ConsecutiveNodes>});

}  // namespace

std::vector<NodeId> best_fit_of_runs(std::span<const SizedNode> nodes, int count) {
  struct Run {
    std::span<const SizedNode> nodes;
    double size = 0;
  };
  std::vector<Run> runs;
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

}  // namespace tenantsim
