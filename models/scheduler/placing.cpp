// Asks the placement for a job's nodes, and checks what it proposes.

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "models/scheduler/scheduler.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// What is wrong with a placement's proposal, whose shares are sorted by node.
std::optional<std::string> fault_in(std::span<const NodeShare> shares, const Job& job, const Pool& pool,
                                    const FreeNodes& nodes) {
  std::int64_t gpus = 0;
  NodeId previous;
  for (const auto& [node, wanted] : shares) {
    if (!pool.contains(node)) return fmt::format("node {}, which is not in its pool", node.value());
    if (std::exchange(previous, node) == node) return fmt::format("node {} twice", node.value());
    if (wanted < 1 || wanted > nodes.free_gpus(node)) {
      return fmt::format("{} on node {}, which has {} free", counted(wanted, "GPU"), node.value(),
                         nodes.free_gpus(node));
    }
    gpus += wanted;
  }
  if (gpus != job.gpus) return fmt::format("{}, and it needs {}", counted(gpus, "GPU"), job.gpus);
  if (job.shape.empty()) return std::nullopt;
  std::vector<int> shape;
  shape.reserve(shares.size());
  for (const NodeShare& share : shares) shape.push_back(share.gpus);
  std::ranges::sort(shape, std::greater());
  if (shape == job.shape) return std::nullopt;
  return fmt::format("GPUs on {} in another shape than it has", counted(std::ssize(shape), "node"));
}

}  // namespace

void Scheduler::check_placement(std::vector<NodeShare>& shares, const Job& job, PoolId pool,
                                const FreeNodes& nodes) const {
  std::ranges::sort(shares);  // Rings follow the node numbers, as they follow a sorted host list.
  if (const std::optional<std::string> fault = fault_in(shares, job, setup_.layout[pool], nodes)) {
    throw RunError(fmt::format("the placement {} gave the job {} {}.", quote(parts_.name), quote(job.name), *fault));
  }
}

std::vector<NodeShare> Scheduler::place_shape(const Job& job, PoolId pool, const Vacancies& vacancies) {
  std::vector<NodeShare> shares = parts_.placement->place_shape(job, vacancies);
  if (!shares.empty()) return shares;

  const int per_node = vacancies.nodes.gpus_per_node();
  FreeNodes as_free = vacancies.nodes;
  for (int gpus = 1; gpus < per_node; ++gpus) {
    vacancies.nodes.each_with(gpus, [&](NodeId node) {
      as_free.change(node, gpus >= job.shape.front() ? per_node - gpus : -gpus);
      return true;
    });
  }
  if (as_free.count_with(per_node) < std::ssize(job.shape)) {  // Its smaller shares have to go to fuller nodes.
    return Registry<PlacementKind>::get("pack").make()->place_shape(job, vacancies);
  }
  Job whole = job;
  whole.gpus = per_node * static_cast<int>(job.shape.size());
  whole.shape.clear();
  shares = parts_.placement->place(whole, {as_free, vacancies.localities, vacancies.random});
  check_placement(shares, whole, pool, as_free);
  shares.resize(job.shape.size());
  for (std::size_t i = 0; i < shares.size(); ++i) shares[i].gpus = job.shape[i];
  return shares;
}

std::vector<NodeShare> Scheduler::place(const Job& job, PoolId pool, const FreeNodes& nodes) {
  if (!job.pins.empty()) return job.pins;
  std::optional<FreeNodes> site;
  if (setup_.sites > 1 && config_.sites == "prefer" && job.spans_nodes(setup_.layout[pool])) {
    site = in_best_site(job, pool, nodes);
  }
  const Vacancies vacancies{site && job.fits(*site) ? *site : nodes, setup_.localities,
                            Random(setup_.seed, "placement", job.key)};
  std::vector<NodeShare> shares =
      job.shape.empty() ? parts_.placement->place(job, vacancies) : place_shape(job, pool, vacancies);
  check_placement(shares, job, pool, nodes);
  return shares;
}

}  // namespace tenantsim
