#include "engine/replica_set.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "models/serving/serving_plan.hpp"
#include "models/workload/gpu_speed.hpp"
#include "models/workload/job_route.hpp"
#include "sim/statistics.hpp"

namespace tenantsim {
namespace {

/// How long backfill and budgets assume that an added replica runs: the busy half of a day.
constexpr Duration kReplicaTimeLimit = kHour * 12;
/// Above any priority that a job can have, so that a replica goes first in its queue.
constexpr int kReplicaPriority = 2'000'000'000;

/// Keeps the replicas of one of Inputs::services out of the pools that cannot run its model. Slurm keeps them in their
/// own pool anyway.
std::shared_ptr<const JobRoute> route_of_replicas(const Inputs& inputs, std::size_t number, PoolId own) {
  const ServiceSetup& setup = inputs.service_setups[number];
  if (!setup.plan || !inputs.scenario.scheduler.changes_pools() || inputs.scenario.scheduler.slurm) return nullptr;
  std::vector<PoolId> closed;
  for (std::size_t index = 0; index < inputs.layout.pools().size(); ++index) {
    if (PoolId(index) != own && setup.plan->replicas_in(PoolId(index), setup.is_prefill) == nullptr)
      closed.emplace_back(index);
  }
  // The routes of jobs have numbers from 0 up, and -1 stands for none.
  return closed.empty() ? nullptr : route_without(nullptr, closed, inputs.layout, -2 - static_cast<int>(number));
}

}  // namespace

ReplicaSet::ReplicaSet(std::size_t number, const AutoscaleConfig& autoscale, std::optional<int> max_replicas,
                       JobLifecycle& jobs, Outcome& outcome, std::function<void()> before_change)
    : number_(number),
      jobs_(jobs),
      config_(jobs.context().inputs.services[number].value),
      setup_(jobs.context().inputs.service_setups[number]),
      pool_(jobs.context().inputs.layout.pool_or_first(config_.pool)),
      route_(route_of_replicas(jobs.context().inputs, number, pool_)),
      autoscale_(autoscale),
      most_(max_replicas.value_or(config_.replicas)),
      record_(outcome.services[number] = {.replicas = jobs.scheduler().state().inventory.services()[number]}),
      before_change_(std::move(before_change)),
      faults_(record_.replicas.size()),
      down_since_(faults_.size()),
      limit_(jobs.context().events, Stage::kArrival, [this] { keep_within_most(); }) {}

void ReplicaSet::change_faults(std::span<const Unit> units, int sign) {
  for (std::size_t i = 0; i < faults_.size(); ++i) {
    if (!record_.replicas[i].touches(units)) continue;
    before_change_();
    if (faults_[i] == 0) down_since_[i] = now();
    faults_[i] += sign;
    if (faults_[i] > 0) continue;
    record_.outages.emplace_back(down_since_[i], now());
    limit_.request();
  }
}

void ReplicaSet::finish() {
  finished_ = true;
  for (std::size_t i = 0; i < faults_.size(); ++i) {
    if (faults_[i] > 0) record_.outages.emplace_back(down_since_[i], now());
  }
}

PoolId ReplicaSet::pool_of(const Allocation& replica) const {
  return jobs_.context().inputs.layout.pool_of(replica.holdings.front().node);
}

double ReplicaSet::gain_in(PoolId pool, double (ReplicaModel::*rate)() const) const {
  if (pool == pool_) return 1;
  const Inputs& inputs = jobs_.context().inputs;
  if (!setup_.plan) return speed_ratio(inputs.layout[pool].node, inputs.layout[pool_].node, inputs.scenario.gpus);
  return ratio(std::invoke(rate, setup_.plan->replicas_in(pool, setup_.is_prefill)),
               std::invoke(rate, setup_.plan->replicas(setup_.is_prefill)));
}

std::int64_t ReplicaSet::wanted_for(double needed) const {
  constexpr double kRounding = 1e-9;  // A load that fills its replicas exactly must not be rounded up to one more.
  const std::int64_t up = std::ranges::count(faults_, 0);
  double replicas = needed - kRounding;
  auto counted = static_cast<double>(up);
  // The oldest count with their own pools' speeds. Any beyond those are expected to start in the service's pool.
  for (const auto& [id, added] : added_) {
    if (!added.allocation || replicas <= counted) continue;
    ++counted;
    const double gain = gain_in(pool_of(*added.allocation), &ReplicaModel::rate_within_objectives);
    replicas = std::max(counted, replicas + (1 - gain));
  }
  return static_cast<std::int64_t>(std::clamp<double>(std::ceil(replicas), config_.replicas, most_)) - up;
}

void ReplicaSet::scale(double needed) {
  const std::int64_t wanted = wanted_for(needed);
  for (bool accepted = true; accepted && std::ssize(added_) < wanted;) accepted = add_replica();
  if (std::ssize(added_) <= wanted) last_without_surplus_ = now();
  remove_above(wanted, /*running=*/false);
  if (now() - last_without_surplus_ >= autoscale_.cooldown) remove_above(wanted, /*running=*/true);
}

void ReplicaSet::remove_above(std::int64_t wanted, bool running) {
  for (auto added = added_.end(); added != added_.begin() && std::ssize(added_) > wanted;) {
    --added;
    if (added->second.allocation.has_value() == running && jobs_.retire(added->first)) added = added_.erase(added);
  }
}

/// A fixed replica that comes back takes its replacement's place at once, if there is no room for both.
void ReplicaSet::keep_within_most() {
  for (const bool running : {false, true}) remove_above(most_ - std::ranges::count(faults_, 0), running);
}

bool ReplicaSet::add_replica() {
  const Inputs& inputs = jobs_.context().inputs;
  const std::string name = fmt::format("{}+{}", inputs.services[number_].name, submitted_++);
  Job job{{.tenant = record_.replicas.front().tenant,
           .pool = pool_,
           .gpus = config_.gpus,
           .submit = now(),
           .runtime = kNever,
           .limit = kReplicaTimeLimit,
           .key = key_of(name),
           .name = name},
          {.job_class = JobClass::kReplica,
           .priority = kReplicaPriority,
           .route = route_,
           .comm = {.share = 0},
           .speed = setup_.speed()}};
  const auto on_change = [this](JobId id, const Allocation* allocation, Time ready) {
    if (finished_) return;
    before_change_();
    added_[id] = {allocation == nullptr ? std::nullopt : std::optional(*allocation), ready};
    if (allocation != nullptr) limit_.request();  // It could not be removed while it waited for its victims.
  };
  const std::optional<JobId> id = jobs_.add_replica(std::move(job), autoscale_.startup, on_change);
  if (id) {
    added_.try_emplace(*id);
    record_.added.push_back(*id);
  }
  record_.refused_replicas += id ? 0 : 1;
  return id.has_value();
}

std::vector<const Allocation*> ReplicaSet::serving() const {
  std::vector<const Allocation*> all;
  for (std::size_t i = 0; i < faults_.size(); ++i) {
    if (faults_[i] == 0) all.push_back(&record_.replicas[i]);
  }
  for (const auto& [id, added] : added_) {
    if (added.allocation && added.ready <= now()) all.push_back(&*added.allocation);
  }
  return all;
}

std::vector<PoolId> ReplicaSet::moved() const {
  std::vector<PoolId> pools;
  for (const auto& [id, added] : added_) {
    if (added.allocation && added.ready <= now() && pool_of(*added.allocation) != pool_)
      pools.push_back(pool_of(*added.allocation));
  }
  return pools;
}

double ReplicaSet::mean_gain() const {
  double more = 0;
  for (const PoolId pool : moved()) more += gain_in(pool, &ReplicaModel::capacity) - 1;
  return more == 0 ? 1 : 1 + more / static_cast<double>(serving().size());
}

Time ReplicaSet::next_ready() const {
  Time next = kNever;
  for (const auto& [id, added] : added_) {
    if (added.ready > now()) next = std::min(next, added.ready);
  }
  return next;
}

}  // namespace tenantsim
