#include "models/scheduler/slurm/job_router.hpp"

#include <utility>

#include "sim/error.hpp"

namespace tenantsim {
namespace {

const std::string& own_or_inherited(const JobRequest& request, const JobTraits& inherited,
                                    std::string JobTraits::* key) {
  return (request.traits.*key).empty() ? inherited.*key : request.traits.*key;
}

/// Evaluates features that are joined by & and |, from left to right as Slurm does, with parentheses or brackets around
/// groups. A count such as *2 is ignored. Throws ValueError.
NodeBits nodes_matching(std::string_view& text, const SlurmSite& site, int depth = 0) {
  constexpr int kDeepestGroup = 16;
  NodeBits all;
  for (char join = '|';;) {
    text = trim(text);
    NodeBits term;
    if ((text.starts_with('(') || text.starts_with('[')) && depth < kDeepestGroup) {
      text.remove_prefix(1);
      term = nodes_matching(text, site, depth + 1);
    } else {
      const std::string_view word = text.substr(0, text.find_first_of("&,|)]"));
      const std::string feature(trim(word.substr(0, word.find('*'))));
      const NodeBits* nodes = site.nodes_with_feature(feature);
      if (nodes == nullptr) {
        throw ValueError(
            fmt::format("no node has the feature {}. List it under scheduler.slurm.node_groups.", quote(feature)));
      }
      term = *nodes;
      text.remove_prefix(word.size());
    }
    all.resize(term.size());
    all = join == '|' ? all | term : all & term;
    text.remove_prefix(std::min(text.size(), text.find_first_of("&,|)]")));
    if (text.empty()) return all;
    join = text.front();
    text.remove_prefix(1);
    if (join == ')' || join == ']') return all;
  }
}

void apply_partition_defaults(const PartitionConfig& partition, Job& job) {
  HostRequest& host = job.host;
  host.exclusive = host.exclusive || partition.exclusive;
  if (host.cpus < 0 && (job.gpus == 0 || partition.cpus_per_gpu))
    host.cpus = job.gpus == 0 ? 1 : *partition.cpus_per_gpu * job.fraction;
  if (host.memory_bytes < 0 && job.gpus > 0 && partition.memory_per_gpu) {
    host.memory_bytes = partition.memory_per_gpu->value() * job.fraction;
  } else if (host.memory_bytes < 0 && host.cpus >= 0 && partition.memory_per_cpu) {
    host.memory_bytes = partition.memory_per_cpu->value() * host.cpus;
  }
  if (job.states_limit || !partition.default_time) return;
  job.limit = *partition.default_time;
  job.states_limit = true;
}

}  // namespace

std::vector<int> JobRouter::partitions_named(const JobRequest& request, const std::string& list) const {
  std::vector<int> numbers;
  for (const std::string& item : split(list, ',')) {
    const std::string name(trim(item));
    const int number = position_of_name(site_.partitions(), name);
    if (number >= 0 && std::ranges::count(numbers, number) == 0) numbers.push_back(number);
    if (number < 0 && !name.empty() && !request.is_from_file())
      throw SettingError("partition", no_such_name(site_.partitions(), name, "partitions"));
  }
  return numbers;
}

int JobRouter::qos_named(const JobRequest& request, const std::string& name) const {
  const int number = name.empty() ? -1 : position_of_name(site_.qos(), name);
  if (number < 0 && !name.empty() && !request.is_from_file())
    throw SettingError("qos", no_such_name(site_.qos(), name, "qos"));
  return number;
}

void JobRouter::keep_kinds(const JobRequest& request, const JobTraits& inherited, NodeBits& nodes) const {
  const auto keep = [&](const NodeBits& kind) {
    if (!request.is_from_file() || nodes.intersects(kind)) nodes &= kind;
  };
  if (const std::string& type = own_or_inherited(request, inherited, &JobTraits::gpu_type); !type.empty()) {
    if (const NodeBits* typed = site_.nodes_with_gpu_type(type)) {
      keep(*typed);
    } else if (!request.is_from_file()) {
      throw SettingError("gpu_type",
                         fmt::format("no node has GPUs of the type {}. Write a pool's `gpu`, or a `gpu_type` of "
                                     "scheduler.slurm.node_groups.",
                                     quote(type)));
    }
  }
  try {
    std::string_view constraint = own_or_inherited(request, inherited, &JobTraits::constraint);
    if (!constraint.empty()) keep(nodes_matching(constraint, site_));
  } catch (const ValueError& error) {
    if (!request.is_from_file()) throw SettingError("constraint", error.what());
  }
}

PoolId JobRouter::first_pool_of(const NodeBits& nodes) const { return layout_.pool_of(NodeId(nodes.find_first())); }

/// A job stays on nodes that can hold its largest share. If there are none, a job from a file ran on larger nodes than
/// these, and takes all the CPUs and memory that they have.
void JobRouter::keep_pools_with_room(const JobRequest& request, Job& job, NodeBits& nodes) const {
  int share = request.shape.empty() ? job.gpus : request.shape.front();
  if (request.node_count) share = (job.gpus + *request.node_count - 1) / *request.node_count;
  const bool share_is_known = request.node_count || !request.shape.empty() || request.slurm;
  const auto keep_pools = [&](auto has_room) {
    NodeBits kept = nodes;
    for (std::size_t pool = 0; pool < layout_.pools().size(); ++pool) {
      if (!has_room(layout_.pools()[pool].node)) kept -= site_.nodes_of(PoolId(pool));
    }
    if (kept.any()) nodes = kept;
    return kept.any();
  };
  if (share_is_known) keep_pools([&](const NodeConfig& node) { return share <= node.gpus; });
  const auto holds_share = [&](const NodeConfig& node) {
    return HostUse().has_room_for(HostUse::of(job.host, node, std::min(share, node.gpus)), node);
  };
  if (keep_pools(holds_share) || !request.is_from_file()) return;
  const NodeConfig& node = layout_[first_pool_of(nodes)].node;
  const double units = std::clamp(share, 1, node.gpus);
  if (node.cpus) job.host.cpus = std::min(job.host.cpus, *node.cpus / units);
  if (node.memory) job.host.memory_bytes = std::min(job.host.memory_bytes, node.memory->value() / units);
}

/// A job that a log shows was accepted, so its owner is taken to ask for no more than is allowed. It still gets the
/// time that it needs, unless limits are enforced.
void JobRouter::cap_limit(const JobRequest& request, const JobRoute& route, Job& job) const {
  const bool is_unlimited = request.slurm && job.limit == kSlurmUnlimited;
  if (!is_unlimited && (!(job.recorded_wait || route.was_accepted) || !job.states_limit || job.submit < Time{})) return;
  const Duration most = site_.max_time(route.partitions, route.qos);
  job.limit = std::min(job.limit, enforces_limits_ ? most : std::max(most, job.runtime));
}

bool JobRouter::operator()(const JobRequest& request, const JobTraits& inherited, Job& job) {
  const std::string& named = own_or_inherited(request, inherited, &JobTraits::partition);
  JobRoute route{.partitions = partitions_named(request, named)};
  if (route.partitions.empty() && !named.empty() && job.gpus == 0) return false;  // It ran on nodes without GPUs.

  NodeBits open = ~NodeBits(to_index(layout_.nodes()));
  if (!job.pins.empty() || job.reservation >= 0) {
    open = site_.nodes_of(job.pool);
  } else if (!request.pool.empty()) {
    open = site_.nodes_with_fallbacks(job.pool);
  }
  if (route.partitions.empty()) {
    const auto is_open = [&](const SlurmPartition& partition) { return partition.members.intersects(open); };
    const std::vector<SlurmPartition>& all = site_.partitions();
    const bool takes_default = is_open(all[to_index(site_.default_partition())]) || open.all();
    route.partitions = {takes_default ? site_.default_partition()
                                      : static_cast<int>(std::ranges::find_if(all, is_open) - all.begin())};
  }
  route.nodes.resize(open.size());
  for (const int partition : route.partitions) route.nodes |= site_.partitions()[to_index(partition)].members;
  route.nodes &= open;
  keep_kinds(request, inherited, route.nodes);

  const SlurmPartition& first = site_.partitions()[to_index(route.partitions.front())];
  apply_partition_defaults(first, job);
  if (route.nodes.any()) {
    keep_pools_with_room(request, job, route.nodes);
    if (!route.nodes.intersects(site_.nodes_of(job.pool))) job.pool = first_pool_of(route.nodes);
  }
  if (request.has_plan()) route.nodes &= site_.nodes_of(job.pool);  // Its steps are planned for that pool's GPUs.
  route.nodes -= site_.drained();

  route.qos = qos_named(request, request.traits.qos);
  if (route.qos < 0) route.qos = qos_named(request, inherited.qos);
  if (route.qos < 0) route.qos = position_of_name(site_.qos(), "normal");
  route.was_accepted =
      (request.slurm || request.recorded_wait) && job.submit >= Time{} && !first.rejects_logged_jobs.value_or(false);
  cap_limit(request, route, job);
  route.nice = request.traits.nice.value_or(inherited.nice.value_or(0));
  if (const std::optional<double> above = site_.config().priority.fixed_above;
      above && request.slurm && request.slurm->priority > above) {
    route.fixed_priority = request.slurm->priority;
  }
  route.number = static_cast<int>(routes_.size());
  std::shared_ptr<const JobRoute>& shared =
      routes_[{route.partitions, route.nodes, route.qos, route.nice, route.fixed_priority, route.was_accepted}];
  if (!shared) shared = std::make_shared<const JobRoute>(std::move(route));
  job.route = shared;
  return true;
}

std::function<bool(const JobRequest&, const JobTraits&, Job&)> job_routing(const SchedulerConfig& scheduler,
                                                                           const Layout& layout) {
  if (!scheduler.slurm) return nullptr;
  return JobRouter(scheduler, layout);
}

}  // namespace tenantsim
