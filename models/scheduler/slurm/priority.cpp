#include "models/scheduler/slurm/priority.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace tenantsim {
namespace {

double part_of_total(double part, double total) { return total > 0 ? part / total : 0; }

}  // namespace

SlurmPriority::SlurmPriority(const SchedulerSetup& setup, const Accounts& accounts, const SlurmSite& site)
    : layout_(setup.layout),
      site_(site),
      weights_(setup.config.multifactor),
      config_(site.config().priority),
      fair_share_(setup, accounts),
      partitions_(site.partitions().size()) {
  for (int n = 0; n < layout_.nodes(); ++n) {
    const NodeConfig& node = layout_.pool_at(NodeId(n)).node;
    cluster_.add_node(node);
    for (std::size_t i = 0; i < partitions_.size(); ++i) {
      if (site.partitions()[i].members[to_index(n)]) partitions_[i].add_node(node);
    }
  }
}

double SlurmPriority::size_factor(const JobEntry& entry, const Tres& asked) const {
  const double of_nodes = asked.nodes / cluster_.nodes;
  const double of_cpus = cluster_.cpus > 0 ? asked.cpus / cluster_.cpus : asked.gpus / cluster_.gpus;
  const double minutes = std::max(1.0, entry.limit.seconds() / kMinute.seconds());
  const double large =
      std::min(1.0, config_.size_per_time ? std::max(of_nodes, of_cpus) / minutes : (of_nodes + of_cpus) / 2);
  return weights_.size < 0 ? 1 - large : large;
}

double SlurmPriority::fixed_terms(const JobEntry& entry, int partition) const {
  const Job& job = *entry.job;
  const Tres asked = Tres::of(job, layout_[entry.home]);
  const Tres& all = partitions_[to_index(partition)];
  const TresWeights& tres = config_.tres;
  double sum = std::abs(weights_.size) * size_factor(entry, asked) +
               weights_.priority * std::clamp(job.priority, 0, weights_.max_priority) / weights_.max_priority +
               config_.partition * site_.partitions()[to_index(partition)].factor +
               tres.gpu * part_of_total(asked.gpus, all.gpus) + tres.cpu * part_of_total(asked.cpus, all.cpus) +
               tres.memory * part_of_total(asked.memory_bytes, all.memory_bytes) +
               tres.node * part_of_total(asked.nodes, all.nodes);
  if (!job.route) return sum;
  if (job.route->qos >= 0) sum += config_.qos * site_.qos()[to_index(job.route->qos)].factor;
  return sum - job.route->nice;
}

double SlurmPriority::priority(const JobEntry& entry, double fixed_terms) {
  if (const JobRoute* route = entry.job->route.get(); route != nullptr && route->fixed_priority)
    return *route->fixed_priority;
  const double age =
      std::clamp((fair_share_.updated() - entry.queued_at).seconds() / weights_.max_age.seconds(), 0.0, 1.0);
  const double share = weights_.fair_share > 0 ? fair_share_.factor(entry.account) : 0;
  return std::max(1.0, std::floor(fixed_terms + weights_.age * age + weights_.fair_share * share));
}

double SlurmPriority::billing(const Job& job, int partition, PoolId pool) const {
  const Tres held = Tres::of(job, layout_[pool]);
  double billed = layout_[pool].node.cpus ? held.cpus : held.gpus;
  if (const std::optional<TresWeights>& weights = site_.partitions()[to_index(partition)].billing) {
    constexpr double kGibibyte = 0x1p30;
    const std::array parts{weights->gpu * held.gpus, weights->cpu * held.cpus,
                           weights->memory * held.memory_bytes / kGibibyte, weights->node * held.nodes};
    billed = config_.max_tres ? std::ranges::max(parts) : std::accumulate(parts.begin(), parts.end(), 0.0);
  }
  return job.route && job.route->qos >= 0 ? billed * site_.qos()[to_index(job.route->qos)].usage_factor : billed;
}

}  // namespace tenantsim
