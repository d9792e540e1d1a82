#include "engine/replica_set.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace tenantsim {
namespace {

/// How long backfill and budgets assume that an added replica runs: the busy half of a day.
constexpr Duration kReplicaTimeLimit = kHour * 12;
/// Above any priority that a job can have, so that a replica goes first in its queue.
constexpr int kReplicaPriority = 2'000'000'000;

}  // namespace

ReplicaSet::ReplicaSet(std::size_t number, const AutoscaleConfig& autoscale, std::optional<int> max_replicas,
                       JobLifecycle& jobs, Outcome& outcome, std::function<void()> before_change)
    : number_(number),
      jobs_(jobs),
      config_(jobs.context().inputs.services[number].value),
      autoscale_(autoscale),
      most_(max_replicas.value_or(config_.replicas)),
      record_(outcome.services[number] = {.replicas = jobs.scheduler().state().inventory.services()[number]}),
      before_change_(std::move(before_change)),
      faults_(record_.replicas.size()),
      down_since_(faults_.size()) {}

void ReplicaSet::change_faults(std::span<const Unit> units, int sign) {
  for (std::size_t i = 0; i < faults_.size(); ++i) {
    if (!record_.replicas[i].touches(units)) continue;
    before_change_();
    if (faults_[i] == 0) down_since_[i] = now();
    faults_[i] += sign;
    if (faults_[i] == 0) record_.outages.emplace_back(down_since_[i], now());
  }
}

void ReplicaSet::finish() {
  finished_ = true;
  for (std::size_t i = 0; i < faults_.size(); ++i) {
    if (faults_[i] > 0) record_.outages.emplace_back(down_since_[i], now());
  }
}

void ReplicaSet::scale(double needed) {
  constexpr double kRounding = 1e-9;  // A load that fills its replicas exactly must not be rounded up to one more.
  const auto wanted =
      static_cast<std::int64_t>(std::clamp<double>(std::ceil(needed - kRounding), config_.replicas, most_)) -
      std::ranges::count(faults_, 0);
  for (bool accepted = true; accepted && std::ssize(added_) < wanted;) accepted = add_replica();
  if (std::ssize(added_) <= wanted) last_without_surplus_ = now();
  // Surplus replicas are removed newest first: waiting ones at once, and running ones after the cooldown.
  for (const bool running : {false, true}) {
    if (running && now() - last_without_surplus_ < autoscale_.cooldown) return;
    for (auto added = added_.end(); added != added_.begin() && std::ssize(added_) > wanted;) {
      --added;
      if (added->second.allocation.has_value() == running && jobs_.retire(added->first)) added = added_.erase(added);
    }
  }
}

bool ReplicaSet::add_replica() {
  const Inputs& inputs = jobs_.context().inputs;
  const std::string name = fmt::format("{}+{}", inputs.services[number_].name, submitted_++);
  Job job{{.tenant = record_.replicas.front().tenant,
           .pool = inputs.layout.pool_or_first(config_.pool),
           .gpus = config_.gpus,
           .submit = now(),
           .runtime = kNever,
           .limit = kReplicaTimeLimit,
           .key = key_of(name),
           .name = name},
          {.job_class = JobClass::kReplica,
           .priority = kReplicaPriority,
           .comm = {.share = 0},
           .speed = inputs.service_setups[number_].speed()}};
  const auto on_change = [this](JobId id, const Allocation* allocation, Time ready) {
    if (finished_) return;
    before_change_();
    added_[id] = {allocation == nullptr ? std::nullopt : std::optional(*allocation), ready};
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

Time ReplicaSet::next_ready() const {
  Time next = kNever;
  for (const auto& [id, added] : added_) {
    if (added.ready > now()) next = std::min(next, added.ready);
  }
  return next;
}

}  // namespace tenantsim
