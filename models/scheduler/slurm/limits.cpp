#include "models/scheduler/slurm/limits.hpp"

#include <cmath>
#include <iterator>
#include <set>

#include "models/scheduler/slurm/tres.hpp"
#include "models/scheduler/state/queues.hpp"

namespace tenantsim {
namespace {

using LimitedResource = LimitCounter::Resource;
using DecidedLimits = std::set<std::pair<LimitedResource, const NodeBits*>>;

/// Sums of parts of GPUs and CPUs may be off by this much.
constexpr double kLimitRounding = 1e-6;

bool decide_limit(DecidedLimits& decided, const LimitCounter& counter) {
  return decided.emplace(counter.resource, counter.typed_nodes).second;
}

std::vector<LimitCounter> owned_by(const SlurmLimits& config, std::vector<LimitCounter> counters) {
  for (LimitCounter& counter : counters) counter.spares_logged_jobs = !config.rejects_logged_jobs.value_or(false);
  return counters;
}

}  // namespace

std::string LimitCounter::name_with_amount() const {
  if (resource == Resource::kMemory) return fmt::format("{} ({})", name, to_text(Bytes{std::llround(most)}));
  return fmt::format("{} ({})", name, resource == Resource::kRunningGpuTime ? most / kHour.seconds() : most);
}

Time LimitCounter::when_at_most(double gpu_seconds, Time now) const {
  double gpus = used;
  double ends_s = gpu_ends_s;
  for (const auto& [end, own] : ends) {
    if (gpus <= kLimitRounding) break;
    const Time time = std::max(now, from_seconds(std::max(0.0, std::ceil((ends_s - gpu_seconds) / gpus))));
    if (time <= end) return time;
    // A job that is past its limit has nothing left, and makes no room for others.
    now = std::max(now, end);
    gpus -= own;
    ends_s -= own * end.seconds();
  }
  return now;
}

SlurmLimitTracker::SlurmLimitTracker(const SchedulerSetup& setup, const Accounts& accounts, const SlurmSite& site)
    : layout_(setup.layout), accounts_(accounts), site_(site) {
  for (const auto& [name, account] : setup.accounts) {
    if (account.slurm) associations_.emplace(name, account.slurm.get());
  }
}

std::vector<LimitCounter> SlurmLimitTracker::counters_for(const JobLimit& limit, const std::string& key,
                                                          const std::string& owner) const {
  std::vector<LimitCounter> counters;
  const auto add = [&](LimitedResource resource, std::string_view name, double most, const NodeBits* nodes = nullptr) {
    counters.push_back({resource, nodes, most, fmt::format("{}.{} of {}", key, name, owner)});
  };
  if (limit.gpus) add(LimitedResource::kGpus, "gpus", *limit.gpus);
  if (limit.cpus) add(LimitedResource::kCpus, "cpus", *limit.cpus);
  if (limit.memory) add(LimitedResource::kMemory, "memory", limit.memory->value());
  if (limit.nodes) add(LimitedResource::kNodes, "nodes", *limit.nodes);
  for (const auto& [type, most] : limit.gpu_types) {
    if (const NodeBits* nodes = site_.nodes_with_gpu_type(type))
      add(LimitedResource::kGpusOfType, "gpu_types." + type, most, nodes);
  }
  return counters;
}

std::vector<LimitCounter> SlurmLimitTracker::counters_for(const GroupLimit& limit, const std::string& key,
                                                          const std::string& owner) const {
  std::vector<LimitCounter> counters = counters_for(static_cast<const JobLimit&>(limit), key, owner);
  const auto add = [&](LimitedResource resource, std::string_view name, double most) {
    counters.push_back({resource, nullptr, most, fmt::format("{}.{} of {}", key, name, owner)});
  };
  if (limit.jobs) add(LimitedResource::kJobs, "jobs", *limit.jobs);
  if (limit.submitted) add(LimitedResource::kSubmitted, "submitted", *limit.submitted);
  if (limit.running_gpu_hours)
    add(LimitedResource::kRunningGpuTime, "running_gpu_hours", *limit.running_gpu_hours * kHour.seconds());
  return counters;
}

std::vector<LimitCounter>& SlurmLimitTracker::group(const SlurmLimits& config, const GroupLimit& limit,
                                                    const std::string& key, const std::string& owner,
                                                    const std::string& member) {
  const auto [entry, is_new] = groups_.try_emplace({&limit, member});
  if (is_new) entry->second = owned_by(config, counters_for(limit, key, owner));
  return entry->second;
}

JobLimits SlurmLimitTracker::gather(const JobEntry& entry, int partition) {
  const Job& job = *entry.job;
  JobLimits limits;
  DecidedLimits total;
  DecidedLimits per_user;
  DecidedLimits per_account;
  DecidedLimits per_job;
  const auto add_group = [&](std::vector<LimitCounter>& counters, DecidedLimits& decided) {
    for (LimitCounter& counter : counters) {
      limits.counted.push_back(&counter);
      if (decide_limit(decided, counter)) limits.enforced.push_back(&counter);
    }
  };
  const auto add_for_jobs = [&](const SlurmLimits& config, const std::string& owner) {
    for (LimitCounter& counter : owned_by(config, counters_for(config.per_job, "per_job", owner))) {
      if (decide_limit(per_job, counter)) limits.per_job.push_back(std::move(counter));
    }
    if (config.max_time && !limits.max_time) limits.max_time.emplace(*config.max_time, owner);
  };

  const AccountId tenant = tenant_of(accounts_, entry.account);
  std::vector<int> numbers{site_.partitions()[to_index(partition)].qos_number, job.route ? job.route->qos : -1};
  if (numbers[1] >= 0 && site_.qos()[to_index(numbers[1])].over_partition) std::swap(numbers[0], numbers[1]);
  if (numbers[0] == numbers[1]) numbers.pop_back();
  std::erase(numbers, -1);
  for (const int number : numbers) {
    const SlurmQos& qos = site_.qos()[to_index(number)];
    const std::string owner = "the QOS " + qos.name;
    add_group(group(qos, qos.total, "total", owner, ""), total);
    add_group(
        group(qos, qos.per_user, "per_user", owner, job.user.empty() ? accounts_[entry.account].name + '/' : job.user),
        per_user);
    add_group(group(qos, qos.per_account, "per_account", owner, accounts_[tenant].name), per_account);
    add_for_jobs(qos, owner);
  }
  for (AccountId id = entry.account; id.valid(); id = accounts_[id].parent) {
    const auto found = associations_.find(accounts_[id].name);
    if (found == associations_.end()) continue;
    const auto& [name, config] = *found;
    DecidedLimits by_qos = total;
    add_group(group(*config, config->total, "total", name, ""), by_qos);
    add_group(group(*config, config->per_user, "per_user", name, accounts_[entry.account].name), per_user);
    add_for_jobs(*config, name);
  }
  std::ranges::copy_if(limits.enforced, std::back_inserter(limits.of_nodes),
                       [](const LimitCounter* counter) { return counter->resource == LimitedResource::kNodes; });
  return limits;
}

const JobLimits& SlurmLimitTracker::limits_of(const JobEntry& entry, int partition) {
  const auto [found, is_new] =
      limits_.try_emplace({entry.account, entry.job->route ? entry.job->route->qos : -1, partition});
  if (is_new) found->second = gather(entry, partition);
  return found->second;
}

double SlurmLimitTracker::amount(const LimitCounter& counter, const Job& job, PoolId pool) const {
  if (counter.resource == LimitedResource::kJobs) return 1;
  const Tres tres = Tres::of(job, layout_[pool]);
  switch (counter.resource) {
    case LimitedResource::kGpus:
    case LimitedResource::kRunningGpuTime:
      return tres.gpus;
    case LimitedResource::kGpusOfType:
      return (*counter.typed_nodes)[to_index(layout_[pool].first_node)] ? tres.gpus : 0;
    case LimitedResource::kCpus:
      return tres.cpus;
    case LimitedResource::kMemory:
      return tres.memory_bytes;
    case LimitedResource::kNodes:
      return tres.nodes;
    default:
      return 0;
  }
}

std::optional<std::string> SlurmLimitTracker::refusal(const JobLimits& limits, const JobEntry& entry,
                                                      PoolId pool) const {
  const Job& job = *entry.job;
  const bool was_accepted = job.recorded_wait || (job.route && job.route->was_accepted);
  if (limits.max_time && job.states_limit && !was_accepted && job.limit > limits.max_time->first)
    return fmt::format("has a time limit above the max_time of {}", limits.max_time->second);
  const auto exceeds = [&](const LimitCounter& counter) {
    const double seconds = counter.resource == LimitedResource::kRunningGpuTime ? entry.limit.seconds() : 1;
    return !counter.spares(job) && amount(counter, job, pool) * seconds > counter.most + kLimitRounding;
  };
  for (const LimitCounter& counter : limits.per_job) {
    if (exceeds(counter)) return "needs more than the " + counter.name;
  }
  for (const LimitCounter* counter : limits.enforced) {
    if (exceeds(*counter)) return "needs more than the " + counter->name;
  }
  return std::nullopt;
}

std::optional<std::string> SlurmLimitTracker::submit_refusal(const JobLimits& limits) {
  for (const LimitCounter* counter : limits.enforced) {
    if (counter->resource == LimitedResource::kSubmitted && counter->used >= counter->most)
      return "is one job more than the " + counter->name;
  }
  return std::nullopt;
}

Time SlurmLimitTracker::allowed_from(const LimitCounter& counter, const JobEntry& entry, PoolId pool, Time now) const {
  if (counter.resource == LimitedResource::kSubmitted) return now;
  const double more = amount(counter, *entry.job, pool);
  const double room = counter.room_for(*entry.job, more);
  if (counter.resource == LimitedResource::kNodes && more <= counter.used) return now;  // It may share their nodes.
  if (counter.resource != LimitedResource::kRunningGpuTime)
    return room > 0 && counter.used + room > counter.most + kLimitRounding ? kNever : now;
  return counter.when_at_most(counter.most - more * entry.limit.seconds(), now);
}

Time SlurmLimitTracker::allowed_from(const JobLimits& limits, const JobEntry& entry, PoolId pool, Time now) const {
  Time from = now;
  for (const LimitCounter* counter : limits.enforced) {
    from = std::max(from, allowed_from(*counter, entry, pool, now));
    if (from == kNever) break;
  }
  return from;
}

bool SlurmLimitTracker::allow_together(std::span<const Component> components, bool alone) const {
  std::unordered_map<const LimitCounter*, double> sums;
  for (const auto& [limits, entry, pool] : components) {
    for (const LimitCounter* counter : limits->enforced) {
      if (counter->resource == LimitedResource::kSubmitted || counter->resource == LimitedResource::kRunningGpuTime)
        continue;
      const double sum = counter->room_for(*entry->job, sums[counter] += amount(*counter, *entry->job, pool));
      if (sum > 0 && sum + (alone ? 0 : counter->used) > counter->most + kLimitRounding) return false;
    }
  }
  return true;
}

void SlurmLimitTracker::count_submitted(const JobLimits& limits, int sign) {
  for (LimitCounter* counter : limits.counted)
    counter->used += counter->resource == LimitedResource::kSubmitted ? sign : 0;
}

void SlurmLimitTracker::count_running(const JobLimits& limits, const Job& job, std::span<const NodeShare> shares,
                                      Time limit_end, int sign) const {
  for (LimitCounter* counter : limits.counted) {
    if (counter->resource != LimitedResource::kNodes) {
      const double more = sign * amount(*counter, job, layout_.pool_of(shares.front().node));
      counter->used += more;
      if (counter->resource != LimitedResource::kRunningGpuTime) continue;
      counter->gpu_ends_s += more * limit_end.seconds();
      if (sign > 0) {
        counter->ends.emplace(limit_end, more);
      } else {
        counter->ends.erase(std::find_if(counter->ends.lower_bound(limit_end), counter->ends.end(),
                                         [&](const auto& end) { return end.second == -more; }));
      }
      continue;
    }
    for (const NodeShare& share : shares) {
      const int jobs = counter->on_node[share.node.value()] += sign;
      if (jobs == 0) counter->on_node.erase(share.node.value());
    }
    counter->used = static_cast<double>(counter->on_node.size());
  }
}

}  // namespace tenantsim
