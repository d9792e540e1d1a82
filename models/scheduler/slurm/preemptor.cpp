#include "models/scheduler/slurm/preemptor.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "models/scheduler/preemption/victim_selection.hpp"

namespace tenantsim {
namespace {

std::ptrdiff_t nodes_in_common(const RunningJob& running, const Job& job, std::span<const NodeShare> shares) {
  return std::ranges::count_if(running.allocation.holdings, [&](const Holding& holding) {
    if (!job.pins.empty())
      return std::ranges::count(shares, holding.node, &NodeShare::node) > 0;  // They are in ring order.
    return std::ranges::binary_search(shares, holding.node, {}, &NodeShare::node);
  });
}

}  // namespace

SlurmPreemptor::SlurmPreemptor(const SchedulerState& state, const SlurmSite& site, NodeChooser& chooser)
    : state_(state), config_(site.config()), chooser_(chooser), by_qos_(config_.preempt == "qos") {
  const PreemptionConfig& general = state.config().preemption;
  if (by_qos_) {
    for (const SlurmQos& qos : site.qos()) {
      classes_.push_back({qos.victims, qos.preempt_within, qos.priority,
                          qos.preempt_mode.value_or(config_.preempt_mode), qos.grace.value_or(general.grace),
                          qos.min_run.value_or(general.min_run)});
    }
  } else if (config_.preempt == "partition") {
    for (const SlurmPartition& partition : site.partitions()) {
      Class& own = classes_.emplace_back(Class{{},
                                               false,
                                               static_cast<double>(partition.tier),
                                               partition.preempt_mode.value_or(config_.preempt_mode),
                                               partition.grace.value_or(general.grace),
                                               general.min_run});
      for (std::size_t other = 0; other < site.partitions().size(); ++other) {
        if (site.partitions()[other].tier < partition.tier) own.victims.push_back(static_cast<int>(other));
      }
    }
  }
}

int SlurmPreemptor::class_of(const Job& job, int partition) const {
  if (!is_on() || !job.route) return -1;
  return by_qos_ ? job.route->qos : partition;
}

void SlurmPreemptor::add_running(const RunningJob& running, int partition, double priority) {
  const Job& job = *running.job;
  const int number = class_of(job, partition);
  if (number < 0 || classes_[to_index(number)].mode == "off" || job.job_class == JobClass::kEmergency) return;
  classes_[to_index(number)].running.emplace(job.id, Victim{&running, priority});
  classes_[to_index(number)].gpus += job.gpus;
  class_of_running_.emplace(job.id.value(), number);
}

void SlurmPreemptor::remove_running(JobId job) {
  const auto found = class_of_running_.extract(job.value());
  if (!found) return;
  Class& own = classes_[to_index(found.mapped())];
  own.running.erase(job);
  own.gpus -= state_.jobs[job].job->gpus;
}

int SlurmPreemptor::preempting_class(const PendingJob& pending) const {
  const int number = class_of(pending.job(), pending.partition);
  if (number < 0 || pending.queue->reservation() != nullptr) return -1;
  const Class& own = classes_[to_index(number)];
  const auto has_jobs = [this](int victim) { return !classes_[to_index(victim)].running.empty(); };
  return (own.preempts_within && has_jobs(number)) || std::ranges::any_of(own.victims, has_jobs) ? number : -1;
}

int SlurmPreemptor::preemptible_gpus(int of_class) const {
  const Class& own = classes_[to_index(of_class)];
  int gpus = own.preempts_within ? own.gpus : 0;
  for (const int victim : own.victims) gpus += classes_[to_index(victim)].gpus;
  return gpus;
}

std::vector<const RunningJob*> SlurmPreemptor::candidates(int of_class, PoolId pool, std::optional<double> priority) {
  std::vector<std::tuple<double, std::size_t, JobId, const RunningJob*>> ranked;
  const auto add_class = [&](const Class& victims, double below) {
    for (const auto& [id, victim] : victims.running) {
      const RunningJob& running = *victim.running;
      const JobEntry& entry = state_.jobs[id];
      if (running.pool != pool || entry.marked_for_eviction || entry.in_reservation || victim.priority >= below)
        continue;
      if (const Time exempt_until = running.start + victims.min_run; state_.now() < exempt_until) {
        next_exemption_end_ = std::min(next_exemption_end_, exempt_until);
      } else if (config_.preempt_youngest_first) {
        ranked.emplace_back(-running.start.seconds(), 0, id, &running);
      } else {
        ranked.emplace_back(victims.standing, running.allocation.holdings.size(), id, &running);
      }
    }
  };
  const Class& own = classes_[to_index(of_class)];
  for (const int victim : own.victims) add_class(classes_[to_index(victim)], std::numeric_limits<double>::infinity());
  if (own.preempts_within && priority) add_class(own, *priority);
  std::ranges::sort(ranked);
  std::vector<const RunningJob*> jobs;
  jobs.reserve(ranked.size());
  for (const auto& each : ranked) jobs.push_back(std::get<const RunningJob*>(each));
  return jobs;
}

std::optional<std::pair<std::size_t, std::vector<NodeShare>>> SlurmPreemptor::release_until_fit(
    const NodeRequest& request, const NodePlan& plan, const std::vector<const RunningJob*>& candidates) {
  Cluster cluster = state_.inventory.cluster();
  for (std::size_t released = 0; released < candidates.size();) {
    cluster.release(candidates[released++]->allocation);
    std::vector<OfferedNode>& offers = chooser_.offers_in(cluster, request, plan);
    if (chooser_.fits(request, offers)) return {{released, chooser_.choose(request, offers)}};
  }
  return std::nullopt;
}

std::optional<PreemptionClaim> SlurmPreemptor::propose(const NodeRequest& request, const NodePlan& plan) {
  const PendingJob& pending = request.pending();
  const int own = preempting_class(pending);
  if (own < 0 || pending.gpus > state_.inventory.free_gpus()[request.pool().index()] + preemptible_gpus(own))
    return std::nullopt;
  std::vector<const RunningJob*> jobs = candidates(own, request.pool(), -pending.order.rank);
  std::erase_if(jobs, [&](const RunningJob* victim) {
    const auto is_of_use = [&](const Holding& holding) { return request.may_use(holding.node); };
    return std::ranges::none_of(victim->allocation.holdings, is_of_use) ||
           is_protected(state_, *pending.queue, *pending.entry, *victim, nullptr);
  });
  auto fit = release_until_fit(request, plan, jobs);
  // Twice, Slurm tries again with the job that made room first, and then those that have the most of the chosen nodes.
  constexpr int kReorderings = 2;
  for (int round = 0; fit && round < kReorderings && fit->first > 1; ++round) {
    jobs.resize(fit->first);
    std::ranges::rotate(jobs, jobs.end() - 1);
    std::ranges::stable_sort(jobs.begin() + 1, jobs.end(), std::greater(),
                             [&](const RunningJob* job) { return nodes_in_common(*job, pending.job(), fit->second); });
    fit = release_until_fit(request, plan, jobs);
  }
  if (!fit) return std::nullopt;
  PreemptionClaim claim{.claimant = pending.entry,
                        .queue = pending.queue->id,
                        .pool = request.pool(),
                        .shares = std::move(fit->second),
                        .due = state_.now()};
  for (const RunningJob* victim : std::span(jobs).first(fit->first)) {
    if (nodes_in_common(*victim, pending.job(), claim.shares) == 0) continue;
    const Class& of_victim = classes_[to_index(class_of_running_.at(victim->job->id.value()))];
    claim.victims.push_back(victim->job->id);
    if (of_victim.mode == "cancel") claim.cancelled.push_back(victim->job->id);
    claim.due = std::max(claim.due, state_.now() + of_victim.grace);
  }
  return claim;
}

}  // namespace tenantsim
