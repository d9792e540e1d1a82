#include "models/scheduler/pass/node_selector.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "models/workload/job_route.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

bool is_on_route(const NodeBits* partition, const Job& job, NodeId node) {
  return partition != nullptr ? (*partition)[node.index()] : !job.route || job.route->nodes[node.index()];
}

}  // namespace

std::optional<std::string> problem_with_shares(std::span<const NodeShare> shares, const Job& job, const Pool& pool,
                                               const FreeNodes& nodes) {
  std::int64_t gpus = 0;
  NodeId previous;
  for (const auto& [node, wanted] : shares) {
    if (!pool.contains(node)) return fmt::format("node {}, which is not in its pool", node.value());
    if (std::exchange(previous, node) == node) return fmt::format("node {} twice", node.value());
    if (wanted < std::min(1, job.gpus) || wanted > nodes.free_gpus(node)) {
      return fmt::format("{} on node {}, which has {} free", counted(wanted, "GPU"), node.value(),
                         nodes.free_gpus(node));
    }
    gpus += wanted;
  }
  if (gpus != job.gpus) return fmt::format("{}, but it needs {}", counted(gpus, "GPU"), job.gpus);
  if (job.shape.empty()) return std::nullopt;
  std::vector<int> shape;
  shape.reserve(shares.size());
  for (const NodeShare& share : shares) shape.push_back(share.gpus);
  std::ranges::sort(shape, std::greater());
  if (shape == job.shape) return std::nullopt;
  return fmt::format("GPUs on {}, but not the number on each node that it asks for",
                     counted(std::ssize(shape), "node"));
}

const FreeNodes& NodeSelector::unbarred(const NodeScope& scope, const JobEntry& entry, const PoolState& state) const {
  bool copied = false;
  const auto bar = [&](NodeId node, int gpus) {
    if (gpus == 0 || state.nodes.free_gpus(node) == 0) return;
    if (!std::exchange(copied, true)) buffer_ = state.nodes;
    buffer_->change(node, -std::min(gpus, buffer_->free_gpus(node)));
  };
  const Job& job = *entry.job;
  for (int free = 1; (job.route || jobs_.any_states_hosts()) && free <= state.nodes.gpus_per_node(); ++free) {
    state.nodes.each_with(free, [&](NodeId node) {
      int usable = is_on_route(entry.kept_to, job, node) ? free : 0;
      // Until a job states CPUs or memory, they go with the GPUs, and snapshots do not follow them.
      while (usable > 0 && jobs_.any_states_hosts() && !state.cluster.host_has_room(node, usable, job.part, job.host))
        --usable;
      bar(node, free - usable);
      return true;
    });
  }
  calendar_.each_barred(scope, entry, state, bar);
  return copied ? *buffer_ : state.nodes;
}

const FreeNodes& NodeSelector::within_sites(const NodeScope& scope, const Job& job, PoolId pool,
                                            const FreeNodes& nodes) const {
  const auto fits_one_site = [&] {
    const std::optional<FreeNodes> narrowed = narrowed_capacity(scope, job, pool);
    const FreeNodes& capacity = narrowed ? *narrowed : inventory_.capacity()[pool.index()];
    return fits_nodes(scope, job, pool, in_best_site(scope, job, pool, capacity));
  };
  const bool is_kept_to_one = setup_.sites > 1 && setup_.config.sites == "one" && scope.reservation == nullptr &&
                              job.pins.empty() && fits_one_site();
  if (is_kept_to_one) buffer_ = in_best_site(scope, job, pool, nodes);
  return is_kept_to_one ? *buffer_ : nodes;  // NOLINT(bugprone-return-const-ref-from-parameter): copies are slow.
}

std::optional<FreeNodes> NodeSelector::narrowed_capacity(const NodeScope& scope, const Job& job, PoolId pool) const {
  std::optional<FreeNodes> open = inventory_.capacity_under_isolation(pool, job.tenant);
  if (scope.nodes == nullptr && !job.route) return open;
  return (open ? *open : inventory_.capacity()[pool.index()]).only([&](NodeId node) {
    return scope.contains(node) && is_on_route(scope.partition, job, node);
  });
}

int NodeSelector::segment_in_racks(const NodeScope& scope, const Job& job, PoolId pool) const {
  if (!job.pins.empty() || !job.spans_nodes(setup_.layout[pool])) return 1;
  const std::optional<FreeNodes> narrowed = narrowed_capacity(scope, job, pool);
  return required_segment(narrowed ? *narrowed : inventory_.capacity()[pool.index()], job.rack_request());
}

bool NodeSelector::fits_racks(const NodeScope& scope, const Job& job, PoolId pool, const FreeNodes& nodes) const {
  const int nodes_in_segment = segment_in_racks(scope, job, pool);
  return nodes_in_segment == 1 || fits_segments(nodes, job.rack_request(), nodes_in_segment);
}

bool NodeSelector::can_get_segments(const NodeScope& scope, const Job& job, PoolId pool) const {
  if (job.segments.stated_gpus == 0 || !setup_.layout[pool].node.has_racks()) return true;
  if (scope.reservation != nullptr && !scope.reservation->granted()) return true;  // Its nodes are not yet known.
  const std::optional<FreeNodes> narrowed = narrowed_capacity(scope, job, pool);
  return fits_racks(scope, job, pool, narrowed ? *narrowed : inventory_.capacity()[pool.index()]);
}

FreeNodes NodeSelector::in_best_site(const NodeScope& scope, const Job& job, PoolId pool,
                                     const FreeNodes& nodes) const {
  const Pool& in = setup_.layout[pool];
  const auto site_of = [&](int node) { return setup_.localities[to_index(node)].pod; };
  const auto has_room = [&](const FreeNodes& site) { return fits_nodes(scope, job, pool, site); };
  std::optional<FreeNodes> best;
  for (int site = site_of(in.first_node); site <= site_of(in.first_node + in.nodes - 1); ++site) {
    FreeNodes there = nodes.only([&](NodeId node) { return site_of(node.value()) == site; });
    if (!best || (has_room(there) && (!has_room(*best) || there.total() < best->total()))) best = std::move(there);
  }
  return *best;
}

std::optional<Allocation> NodeSelector::choose_shared_gpu(const NodeScope& scope, const JobEntry& entry,
                                                          const PoolState& state) const {
  const Job& job = *entry.job;
  std::vector<NodeId> barred;
  calendar_.each_barred(scope, entry, state, [&](NodeId node, int) { barred.push_back(node); });
  std::ranges::sort(barred);
  return state.cluster.choose_shared(
      state.pool, job.tenant, job.part,
      [&](NodeId node) {
        return !std::ranges::binary_search(barred, node) && (job.pins.empty() || job.pins.front().node == node) &&
               is_on_route(entry.kept_to, job, node);
      },
      job.host);
}

bool NodeSelector::fits(const NodeScope& scope, const JobEntry& entry, const PoolState& state) const {
  const Job& job = *entry.job;
  return (job.fits(state.nodes) &&
          fits_nodes(scope.in_partition(entry.kept_to), job, state.pool, usable(scope, entry, state))) ||
         room_on_shared_gpu(scope, entry, state);
}

bool NodeSelector::can_take(const NodeScope& scope, const JobEntry& entry, const PoolState& state,
                            std::span<const NodeShare> shares) const {
  const Job& job = *entry.job;
  if (job.gpus > 0) return unbarred(scope, entry, state).fits(shares);
  bool is_barred = false;
  calendar_.each_barred(scope, entry, state, [&](NodeId node, int) {
    is_barred = is_barred || std::ranges::count(shares, node, &NodeShare::node) > 0;
  });
  return !is_barred && std::ranges::all_of(shares, [&](const NodeShare& share) {
    return state.cluster.closures(share.node) == 0 && state.cluster.host_has_room(share.node, 0, {}, job.host);
  });
}

std::optional<Allocation> NodeSelector::find_room(const NodeScope& scope, const JobEntry& entry,
                                                  const PoolState& state) const {
  const Job& job = *entry.job;
  if (std::optional<Allocation> room = room_on_shared_gpu(scope, entry, state)) return room;
  if (!job.fits(state.nodes)) return std::nullopt;
  const FreeNodes& nodes = usable(scope, entry, state);
  const NodeScope own = scope.in_partition(entry.kept_to);
  if (!fits_nodes(own, job, state.pool, nodes)) return std::nullopt;
  return state.cluster.choose(place(own, job, state.pool, nodes), job.tenant, job.part, job.host);
}

std::vector<NodeShare> NodeSelector::place(const NodeScope& scope, const Job& job, PoolId pool,
                                           const FreeNodes& nodes) const {
  if (!job.pins.empty()) return job.pins;
  std::optional<FreeNodes> site;
  if (setup_.sites > 1 && setup_.config.sites == "prefer" && job.spans_nodes(setup_.layout[pool])) {
    site = in_best_site(scope, job, pool, nodes);
  }
  const Vacancies vacancies{site && fits_nodes(scope, job, pool, *site) ? *site : nodes, setup_.localities,
                            Random(setup_.seed, "placement", job.key)};
  std::vector<NodeShare> shares =
      job.shape.empty() ? parts_.placement->place(job, vacancies) : place_shape(job, pool, vacancies);
  check_placement(shares, job, pool, nodes);
  if (!nodes.has_racks()) return shares;
  return keep_to_racks(std::move(shares), job, segment(scope, job, pool), vacancies.nodes);
}

std::vector<NodeShare> NodeSelector::keep_to_racks(std::vector<NodeShare> choice, const Job& job, int segment,
                                                   const FreeNodes& nodes) const {
  if (parts_.placement->prefers_racks()) {
    // A job that states its segment asks for no more than that, so `spread` can still spread it.
    const bool will_do = choice.size() == 1 || (job.segments.stated_gpus > 0 && keeps_segments(nodes, choice, segment));
    return will_do ? choice : place_in_racks(nodes, job.rack_request(), segment, choice);
  }
  if (choice.size() == 1 && nodes.free_gpus(choice.front().node) < nodes.gpus_per_node()) return choice;
  std::vector<NodeShare> shares = place_in_racks(nodes, job.rack_request(), segment);
  if (shares.empty()) return choice;  // No one rack holds the job's shape.
  return shares;
}

std::vector<NodeShare> NodeSelector::place_shape(const Job& job, PoolId pool, const Vacancies& vacancies) const {
  std::vector<NodeShare> shares = parts_.placement->place_shape(job, vacancies);
  if (!shares.empty()) return shares;

  // The placement knows only whole nodes. Show it every node with room for the job's largest share as a free node.
  const int per_node = vacancies.nodes.gpus_per_node();
  FreeNodes as_free = vacancies.nodes;
  for (int gpus = 1; gpus < per_node; ++gpus) {
    vacancies.nodes.each_with(gpus, [&](NodeId node) {
      as_free.change(node, gpus >= job.shape.front() ? per_node - gpus : -gpus);
      return true;
    });
  }
  if (as_free.count_with(per_node) < std::ssize(job.shape)) {  // The job's smaller shares have to go to fuller nodes.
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

void NodeSelector::check_placement(std::vector<NodeShare>& shares, const Job& job, PoolId pool,
                                   const FreeNodes& nodes) const {
  std::ranges::sort(shares);  // A job's ring follows the node numbers, as a real one follows a sorted host list.
  if (const std::optional<std::string> problem = problem_with_shares(shares, job, setup_.layout[pool], nodes)) {
    throw RunError(fmt::format("the placement {} gave the job {} {}.", quote(parts_.name), quote(job.name), *problem));
  }
}

}  // namespace tenantsim
