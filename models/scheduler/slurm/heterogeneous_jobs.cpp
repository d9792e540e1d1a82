#include "models/scheduler/slurm/heterogeneous_jobs.hpp"

#include <algorithm>
#include <utility>

#include "models/scheduler/slurm/slurm_state.hpp"

namespace tenantsim {

void HeterogeneousJobs::add(const Job& component) {
  Whole& whole = wholes_[component.holds->together];
  whole.components.push_back(component.id);
  ++whole.admitted;
}

void HeterogeneousJobs::remove(const JobEntry& component) {
  const Job& job = *component.job;
  Whole& whole = wholes_[job.holds->together];
  std::erase(whole.components, job.id);
  if (!component.pool.valid() && !whole.refusal)
    whole.refusal = fmt::format("must start together with {}, which was rejected", job.name);
}

std::vector<PendingJob*> HeterogeneousJobs::waiting_components(const PendingJob& component) {
  const JobHolds& holds = *component.job().holds;
  const Whole& whole = wholes_[holds.together];
  if (whole.admitted < holds.components || whole.refusal) return {};
  std::vector<PendingJob*> all;
  for (const JobId id : whole.components) {
    if (slurm_.charges.contains(id.value())) continue;  // It still runs, and only the others were interrupted.
    if (all.emplace_back(slurm_.pending.find(id)) == nullptr) return {};
  }
  return all;
}

std::vector<PendingJob*> HeterogeneousJobs::ready_components(const PendingJob& component) {
  std::vector<PendingJob*> all = waiting_components(component);
  if (!std::ranges::all_of(all, [this](PendingJob* each) { return slurm_.passes_limits(*each); })) all.clear();
  return all;
}

bool HeterogeneousJobs::limits_allow(const std::vector<SlurmLimitTracker::Component>& components, bool alone) const {
  const Accounts& accounts = slurm_.state.accounts();
  std::map<const Cap*, double> sums;
  for (const auto& [limits, entry, pool] : components) {
    for (AccountId id = entry->account; id.valid() && entry->job->reservation < 0; id = accounts[id].parent) {
      for (const Cap& cap : accounts[id].caps) {
        if (!cap.covers(pool)) continue;
        sums[&cap] += entry->job->held_gpus();
        if (sums[&cap] + (alone ? 0 : cap.used + cap.promised) > cap.most()) return false;
      }
    }
  }
  return slurm_.limits.allow_together(components, alone);
}

bool HeterogeneousJobs::fit_empty_cluster(const std::vector<PendingJob*>& components) const {
  const Layout& layout = slurm_.state.setup.layout;
  Cluster cluster(layout);
  const NodePlan no_plan(layout.nodes());
  std::vector<SlurmLimitTracker::Component> placed;
  for (const PendingJob* component : components) {
    const Job& job = component->job();
    if (job.part || job.reservation >= 0) continue;  // Their room is not known yet.
    const auto takes = [&](PoolId pool) {
      const NodeRequest request(*component, pool, slurm_.state, Duration{});
      std::vector<OfferedNode>& offers = slurm_.chooser.offers_in(cluster, request, no_plan);
      if (!slurm_.chooser.fits(request, offers)) return false;
      cluster.hold(cluster.choose(slurm_.chooser.choose(request, offers), job.tenant, {}, job.host));
      placed.push_back({component->limits, component->entry, pool});
      return true;
    };
    if (std::ranges::none_of(component->where->pools, takes)) return false;
  }
  return limits_allow(placed, true);
}

std::optional<std::string> HeterogeneousJobs::refusal(const PendingJob& component) {
  Whole& whole = wholes_[component.job().holds->together];
  if (whole.is_checked) return whole.refusal;
  const std::vector<PendingJob*> all = ready_components(component);
  whole.is_checked = !all.empty();
  if (whole.is_checked && !fit_empty_cluster(all))
    whole.refusal = "needs more, with the jobs that start together with it, than their nodes or limits allow";
  return whole.refusal;
}

bool HeterogeneousJobs::try_start(const std::vector<PendingJob*>& components, bool only_test) {
  Cluster cluster = slurm_.state.inventory.cluster();
  std::vector<Allocation> rooms;
  std::vector<SlurmLimitTracker::Component> placed;
  for (const PendingJob* component : components) {
    std::optional<Allocation> room = slurm_.room_in(cluster, *component, component->entry->planned_length(), nullptr);
    if (!room) return false;
    placed.push_back({component->limits, component->entry, cluster.layout().pool_of(room->holdings.front().node)});
    cluster.hold(rooms.emplace_back(std::move(*room)));
  }
  if (components.empty() || !limits_allow(placed, false)) return false;
  for (std::size_t i = 0; i < components.size() && !only_test; ++i) slurm_.start(*components[i], std::move(rooms[i]));
  return true;
}

}  // namespace tenantsim
