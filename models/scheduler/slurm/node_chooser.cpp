#include "models/scheduler/slurm/node_chooser.hpp"

#include <algorithm>

namespace tenantsim {

NodeRequest::NodeRequest(const PendingJob& pending, PoolId pool, const SchedulerState& state, Duration length,
                         const NodeBits* open)
    : pending_(pending),
      state_(state),
      pool_id_(pool),
      pool_(state.setup.layout[pool]),
      open_(open),
      length_(length),
      asker_{pending.queue->reservation(), pending.entry->is_emergency() && pending.queue->reservation() == nullptr},
      nodes_(nodes_needed(pending.job(), pool_)),
      is_narrowed_(asker_.own != nullptr || !pending.limits->of_nodes.empty() || !pending.job().pins.empty() ||
                   state.inventory.cluster().isolation_rules().any()) {
  const Job& job = pending.job();
  if (!job.pins.empty()) {
    largest_ = job.pins.front().gpus;
    smallest_ = job.pins.back().gpus;
  } else if (!job.shape.empty()) {
    largest_ = job.shape.front();
    smallest_ = job.shape.back();
  } else {
    largest_ = std::min(job.gpus, pool_.node.gpus);
    smallest_ = job.gpus - (nodes_ - 1) * pool_.node.gpus;
  }
  least_ = HostUse::of(job.host, pool_.node, smallest_, job.part ? job.part.fraction() : 1);
}

bool NodeRequest::passes_narrowing(NodeId node) const {
  const Job& job = pending_.job();
  const IsolationRules& isolation = state_.inventory.cluster().isolation_rules();
  const auto keeps_it_off = [&](const LimitCounter* limit) {
    return limit->confines(job, nodes_) && !limit->on_node.contains(node.value());
  };
  return pending_.queue->scope.contains(node) && std::ranges::none_of(pending_.limits->of_nodes, keeps_it_off) &&
         (job.pins.empty() || std::ranges::count(job.pins, node, &NodeShare::node) > 0) &&
         !(isolation.any() && isolation.bars(job.tenant, node));
}

NodeChooser::NodeChooser(const SchedulerState& state, const SlurmSite& site)
    : state_(state), site_(site), has_slurm_placement_(is_slurm_fit(*state.parts.placement)) {
  for (const Pool& pool : state.setup.layout.pools())
    none_free_.push_back(FreeNodes(pool).only([](NodeId) { return false; }));
}

std::vector<OfferedNode>& NodeChooser::offers_in(const Cluster& cluster, const NodeRequest& request,
                                                 const NodePlan& plan) {
  offers_.clear();
  const FreeNodes& free = cluster.free_nodes(request.pool());
  int enough = 0;
  for (int gpus = request.smallest_share(); gpus <= free.gpus_per_node(); ++gpus) enough += free.count_with(gpus);
  for (int gpus = request.smallest_share(); gpus <= free.gpus_per_node() && enough >= request.nodes(); ++gpus) {
    free.each_with(gpus, [&](NodeId node) {
      if (!request.may_use(node) || !plan.is_open(node, state_.now(), request.length(), request.asker())) return true;
      const HostUse& host = cluster.host_use(node);
      const int usable = gpus == 0 && cluster.closures(node) > 0 ? -1 : request.usable_gpus(gpus, host);
      if (usable >= 0) offers_.push_back({node, usable, host.cpus});
      return true;
    });
  }
  return offers_;
}

bool NodeChooser::needs_only_a_count(const NodeRequest& request) const {
  if (request.smallest_share() == 0 || request.nodes() == 1) return true;
  if (site_.blocks().bind(request)) return false;
  return request.is_uniform() && !none_free_[request.pool().index()].has_racks() && state_.setup.sites == 1;
}

template <class Use>
auto NodeChooser::as_free_nodes(const NodeRequest& request, const std::vector<OfferedNode>& offers, Use use) {
  FreeNodes& nodes = none_free_[request.pool().index()];
  for (const OfferedNode& offer : offers) nodes.change(offer.node, offer.gpus);
  const NodeScope scope = (request.asker().own != nullptr ? request.pending().queue->scope : NodeScope{request.pool()})
                              .in_partition(&request.pending().where->nodes);
  auto result = use(scope, state_.selector.within_sites(scope, request.pending().job(), request.pool(), nodes));
  for (const OfferedNode& offer : offers) nodes.change(offer.node, -offer.gpus);
  return result;
}

bool NodeChooser::fits_exactly(const NodeRequest& request, const std::vector<OfferedNode>& offers) {
  const auto fits_in = [&](const std::vector<OfferedNode>& some) {
    return as_free_nodes(request, some, [&](const NodeScope& scope, const FreeNodes& nodes) {
      return state_.selector.fits_nodes(scope, request.pending().job(), request.pool(), nodes);
    });
  };
  return site_.blocks().bind(request) ? !site_.blocks().narrow(request, offers, fits_in).empty() : fits_in(offers);
}

template <class Cost>
void NodeChooser::keep_cheapest(const NodeRequest& request, std::vector<OfferedNode>& offers, Cost cost) {
  std::ranges::stable_sort(offers, {}, cost);
  std::vector<OfferedNode> kept;
  for (auto next = offers.begin(); !fits(request, kept);) {
    const auto end = std::ranges::upper_bound(next, offers.end(), cost(*next), {}, cost);
    kept.insert(kept.end(), next, end);
    next = end;
  }
  offers = std::move(kept);
}

std::vector<NodeShare> NodeChooser::choose(const NodeRequest& request, std::vector<OfferedNode>& offers) {
  const Job& job = request.pending().job();
  if (site_.has_weights())
    keep_cheapest(request, offers, [this](const OfferedNode& offer) { return site_.weight(offer.node); });
  if (site_.config().least_loaded)
    keep_cheapest(request, offers, [](const OfferedNode& offer) { return std::pair(offer.used_cpus, -offer.gpus); });
  if (site_.blocks().bind(request))
    offers = site_.blocks().narrow(request, offers, [&](const auto& some) { return fits(request, some); });
  const bool by_leaves = state_.config().placement == "tree";
  // Slurm's own placements are called directly where that gives the same nodes, which is much faster.
  const bool is_plain = has_slurm_placement_ && request.is_uniform() && job.pins.empty() &&
                        !none_free_[request.pool().index()].has_racks() && state_.setup.sites == 1;
  if (job.gpus > 0 && !is_plain) {
    return as_free_nodes(request, offers, [&](const NodeScope& scope, const FreeNodes& nodes) {
      return state_.selector.place(scope, job, request.pool(), nodes);
    });
  }
  if (offers.size() == 1) return {{offers.front().node, job.gpus}};
  const double cpus = state_.setup.layout[request.pool()].node.cpus.value_or(kMaxDevices);
  sized_.clear();
  for (const OfferedNode& offer : offers)
    sized_.push_back({offer.node, job.gpus > 0 ? offer.gpus : cpus - offer.used_cpus});
  std::ranges::sort(sized_, {}, &SizedNode::node);
  std::vector<NodeShare> shares;
  shares.reserve(to_index(request.nodes()));
  for (const NodeId node : by_leaves ? best_fit_of_leaves(sized_, request.nodes(), state_.setup.localities)
                                     : best_fit_of_runs(sized_, request.nodes()))
    shares.push_back({node, request.smallest_share()});
  std::ranges::sort(shares);
  return shares;
}

}  // namespace tenantsim
