#include "studies/forecast/queue_requests.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "io/import/site.hpp"
#include "io/scenario/reservation_windows.hpp"
#include "io/text/words.hpp"
#include "models/cluster/node_names.hpp"
#include "models/scheduler/slurm/site.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr Time kJustBeforeSnapshot{-1};

std::vector<int> evenly_over_nodes(int gpus, int nodes) {
  std::vector<int> shape(to_index(nodes), gpus / nodes);
  std::fill_n(shape.begin(), gpus % nodes, gpus / nodes + 1);
  return shape;
}

std::vector<std::string> sorted_host_names(const std::set<std::string>& hosts) {
  std::vector<std::string> names(hosts.begin(), hosts.end());
  std::ranges::sort(names, naturally_before);
  return names;
}

class QueueRestater {
 public:
  QueueRestater(const ForecastBasis& basis, const Inputs& inputs)
      : basis_(basis),
        jobs_(basis.queue.jobs),
        scenario_(inputs.scenario),
        layout_(inputs.layout),
        names_(layout_),
        site_(scenario_.scheduler, layout_),
        taken_gpus_(to_index(layout_.nodes())),
        is_simulated_(jobs_.size()) {
    result_.obstacles.resize(jobs_.size());
    find_submit_times();
  }

  QueueRequests finish() {
    std::vector<std::size_t> suspended;
    for (std::size_t position = 0; position < jobs_.size(); ++position) {
      if (jobs_[position].state == SnapshotJob::State::kRunning) add_running(position);
      if (jobs_[position].state == SnapshotJob::State::kSuspended) suspended.push_back(position);
      if (jobs_[position].state == SnapshotJob::State::kNotSubmitted) warn_of_unknown_exclusions(jobs_[position]);
      if (jobs_[position].waits()) result_.obstacles[position] = own_obstacle(position);
    }
    add_suspended(suspended);
    pass_obstacles_to_dependents();
    for (std::size_t position = 0; position < jobs_.size(); ++position) {
      if (jobs_[position].waits() && result_.obstacles[position].empty()) add_waiting(position);
    }
    add_remarks();
    return std::move(result_);
  }

 private:
  /// Slurm gives a requeued job a new submit time, but under priority/basic the job keeps its place. An array's running
  /// tasks come no later than its waiting ones, so that they count against its throttle first.
  void find_submit_times() {
    submits_.resize(jobs_.size());
    Time earliest_of_later = kJustBeforeSnapshot;
    for (std::size_t position = jobs_.size(); position-- > 0;) {
      const SnapshotJob& job = jobs_[position];
      if (job.task) throttles_[array_of(job)] = std::max(throttles_[array_of(job)], job.throttle);
      if (job.state == SnapshotJob::State::kNotSubmitted) continue;
      const Time own = std::min(kJustBeforeSnapshot, since_snapshot(job.submit_s, basis_.moment));
      earliest_of_later = std::min(earliest_of_later, own);
      submits_[position] = scenario_.scheduler.policy == "multifactor" ? own : earliest_of_later;
      if (job.task) first_submits_[job.leader] = std::min(first_submits_[job.leader], submits_[position]);
    }
  }

  static std::string array_of(const SnapshotJob& job) { return job.id.substr(0, job.id.find('_')); }

  const PartitionConfig* first_partition_of(const SnapshotJob& job) const {
    if (job.partition.empty()) return &site_.partitions()[to_index(site_.default_partition())];
    for (const std::string& name : split(job.partition, ',')) {
      if (const int number = position_of_name(site_.partitions(), name); number >= 0)
        return &site_.partitions()[to_index(number)];
    }
    return nullptr;
  }

  bool has_reservation_of(const SnapshotJob& job) const {
    const auto found = std::ranges::find(scenario_.reservations, job.reservation, &Named<ReservationConfig>::name);
    return found != scenario_.reservations.end();
  }

  /// The part of its reservation in which a running job is. Empty if it has outlasted that, or has other nodes too.
  std::string reservation_holding(const SnapshotJob& job, PoolId pool, std::span<const NodeShare> shares) const {
    for (const auto& [name, booked] : scenario_.reservations) {
      if (stated_reservation_name(name) != job.reservation || booked.start > Time{} ||
          layout_.pool_or_first(booked.pool) != pool)
        continue;
      const std::vector<NodeId> nodes = names_.resolve(booked.nodes, "reservations");
      const auto is_booked = [&](const NodeShare& share) { return std::ranges::binary_search(nodes, share.node); };
      if (booked.nodes.empty() || std::ranges::all_of(shares, is_booked)) return name;
    }
    return "";
  }

  JobRequest request_of(std::size_t position) {
    const SnapshotJob& job = jobs_[position];
    const SnapshotResources& asked = job.resources;
    const bool is_submitted = job.state != SnapshotJob::State::kNotSubmitted;
    JobRequest request{.id = job.id,
                       .tenant = job.account,
                       .gpus = asked.gpus,
                       .line = is_submitted ? job.line : 0,
                       .submit = submits_[position],
                       .runtime = kSecond,
                       .limit = job.limit,
                       .user = job.user};
    if (request.tenant.empty()) request.tenant = kDefaultTenant;
    if (!is_submitted || has_reservation_of(job)) request.reservation = job.reservation;
    JobTraits& traits = request.traits;
    traits.partition = job.partition;
    traits.qos = job.qos;
    traits.nice = job.nice;
    traits.gpu_type = asked.gpu_type;
    traits.constraint = job.constraint;
    if (asked.exclusive) traits.exclusive = true;
    if (asked.fraction < 1) traits.fraction = asked.fraction;

    const PartitionConfig* partition = first_partition_of(job);
    const double cpus_per_gpu = asked.states_cpus || partition == nullptr ? 0 : partition->cpus_per_gpu.value_or(0);
    const double cpus = std::clamp(std::ceil(cpus_per_gpu * asked.gpus), static_cast<double>(asked.cpus), 1e9);
    request.cpus = static_cast<int>(cpus);
    if (const std::optional<double> bytes =
            asked.memory_per_cpu_bytes ? *asked.memory_per_cpu_bytes * cpus : asked.memory_bytes)
      request.memory = Bytes{std::llround(std::min(*bytes, 0x1p60))};
    if (asked.gpus == 0) request.node_count = asked.nodes;
    if (asked.gpus > 0 && asked.states_nodes)
      request.shape = evenly_over_nodes(asked.gpus, std::min(asked.nodes, asked.gpus));
    if (asked.segment_nodes > 0 && asked.segment_nodes < std::ssize(request.shape) && layout_.has_racks())
      traits.segment_gpus = asked.segment_nodes * request.shape.front();
    if (is_submitted) request.slurm = std::make_shared<SlurmRecord>(SlurmRecord{.priority = job.priority});
    if (job.task) {
      request.array =
          std::make_shared<ArrayConfig>(ArrayConfig{.throttle = throttles_[array_of(job)], .name = array_of(job)});
    }
    return request;
  }

  /// What the job holds in each pool. Where the file puts more jobs on a node than it has GPUs, later ones get fewer.
  std::map<PoolId, std::vector<NodeShare>> holdings_of(const SnapshotJob& job) {
    std::map<PoolId, std::vector<NodeShare>> holdings;
    if (job.nodes.empty()) return holdings;
    // Its details count MIG instances, where its resources count the whole GPUs that they make up.
    const std::vector<int> gpus = gpus_in(job.gpus_on_nodes) == job.resources.gpus && job.resources.gpus > 0
                                      ? job.gpus_on_nodes
                                      : evenly_over_nodes(job.resources.gpus, static_cast<int>(job.nodes.size()));
    for (std::size_t index = 0; index < job.nodes.size(); ++index) {
      const NodeId node = names_.find(job.nodes[index]);
      if (!node.valid()) {
        if (gpus[index] > 0) unknown_nodes_.insert(job.nodes[index]);
        continue;
      }
      int& taken = taken_gpus_[node.index()];
      const int held =
          job.resources.fraction < 1 ? gpus[index] : std::min(gpus[index], layout_.pool_at(node).node.gpus - taken);
      if (held < gpus[index]) overfull_nodes_.insert(job.nodes[index]);
      if (job.resources.fraction == 1) taken += held;
      if (held > 0 || job.resources.gpus == 0) holdings[layout_.pool_of(node)].push_back({node, held});
    }
    return holdings;
  }

  static std::int64_t gpus_in(const std::vector<int>& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{0});
  }

  void add_running(std::size_t position) {
    const SnapshotJob& job = jobs_[position];
    for (auto& [pool, shares] : holdings_of(job)) {
      JobRequest request = request_of(position);
      if (is_simulated_[position]) {
        request.id += fmt::format(" in {}", layout_[pool].name);
        request.array.reset();
      }
      is_simulated_[position] = true;
      const double part = static_cast<double>(shares.size()) / static_cast<double>(job.nodes.size());
      request.cpus = static_cast<int>(std::ceil(part * request.cpus.value_or(1)));
      if (result_.resumes_after.contains(position)) request.cpus = 0;
      if (request.memory) request.memory = Bytes{std::llround(part * request.memory->value())};
      request.shape.clear();
      for (const NodeShare& share : shares) request.shape.push_back(share.gpus);
      std::ranges::sort(request.shape, std::greater());
      request.gpus = static_cast<int>(gpus_in(request.shape));
      request.node_count = request.gpus == 0 ? std::optional(static_cast<int>(shares.size())) : std::nullopt;
      if (first_partition_of(job) == nullptr) request.traits.partition.clear();
      request.reservation = reservation_holding(job, pool, shares);
      if (job.task) request.submit = first_submits_[job.leader];
      request.submit = std::min(request.submit, basis_.observed.jobs[position].start.value_or(kJustBeforeSnapshot));
      request.recorded_wait = Duration{};
      for (const NodeShare& share : shares) holders_[share.node].push_back(request.id);
      result_.requests.push_back({position, std::move(request), std::move(shares)});
    }
  }

  /// A suspended job keeps its GPUs and memory, and gives its CPUs to the jobs for which Slurm suspended it.
  void add_suspended(const std::vector<std::size_t>& positions) {
    constexpr std::int64_t kTimeToSuspendS = 60;
    std::map<std::string_view, std::vector<std::size_t>> running_on;
    for (std::size_t other = 0; other < jobs_.size() && !positions.empty(); ++other) {
      if (jobs_[other].state != SnapshotJob::State::kRunning) continue;
      for (const std::string& node : jobs_[other].nodes) running_on[node].push_back(other);
    }
    for (const std::size_t position : positions) {
      const SnapshotJob& job = jobs_[position];
      std::set<std::size_t> takers;
      for (const std::string& node : job.nodes) {
        for (const std::size_t other : running_on[node]) {
          if (std::max(jobs_[other].start_s, jobs_[other].suspend_s) + kTimeToSuspendS >= job.suspend_s)
            takers.insert(other);
        }
      }
      if (takers.empty()) {
        resumed_at_once_.push_back(job.id);
      } else {
        result_.resumes_after[position] = {takers.begin(), takers.end()};
      }
      add_running(position);
    }
  }

  std::string node_size_obstacle(const SnapshotJob& job) const {
    const SnapshotResources& asked = job.resources;
    int largest = 0;
    for (const Pool& pool : layout_.pools()) largest = std::max(largest, pool.node.gpus);
    if (!asked.states_nodes || asked.gpus <= std::int64_t{largest} * asked.nodes) return "";
    return fmt::format("asks for {} on {}, and no node has more than {}", counted(asked.gpus, "GPU"),
                       counted(asked.nodes, "node"), largest);
  }

  /// Slurm takes all the nodes of --nodelist, unless they are more than the job needs.
  std::string required_nodes_obstacle(const SnapshotJob& job) const {
    const bool needs_all = std::ssize(job.required_nodes) <= job.resources.nodes;
    for (const std::string& host : job.required_nodes) {
      const NodeId node = names_.find(host);
      if (!node.valid() && job.state == SnapshotJob::State::kNotSubmitted) {
        throw InputError(
            fmt::format("the job to submit: --nodelist: the site has no GPU node {}. Correct the name.", quote(host)));
      }
      if (needs_all && (!node.valid() || site_.drained()[node.index()])) {
        return fmt::format("needs the node {}, which is {}", printable(host),
                           node.valid() ? "down or drained" : "not one of the site's GPU nodes");
      }
    }
    return "";
  }

  void warn_of_unknown_exclusions(const SnapshotJob& job) {
    std::vector<std::string> unknown = job.excluded_nodes;
    std::erase_if(unknown, [&](const std::string& host) { return names_.find(host).valid(); });
    if (unknown.empty()) return;
    std::string warning = "--exclude names " + node_list_note(unknown, "that the site's GPU nodes do not include");
    if (std::ranges::count(result_.warnings, warning) == 0) result_.warnings.push_back(std::move(warning));
  }

  std::string own_obstacle(std::size_t position) const {
    const SnapshotJob& job = jobs_[position];
    if (is_held(job))
      return is_one_of(job.reason, {"", "None"}) ? "is held" : fmt::format("is held ({})", printable(job.reason));
    if (!basis_.dependencies[position].obstacle.empty()) return basis_.dependencies[position].obstacle;
    if (std::string obstacle = required_nodes_obstacle(job); !obstacle.empty()) return obstacle;
    if (job.state == SnapshotJob::State::kNotSubmitted) return node_size_obstacle(job);  // Other mistakes are errors.
    if (is_one_of(job.reason, {"InvalidAccount", "InvalidQOS"})) return fmt::format("cannot start ({})", job.reason);
    if (first_partition_of(job) == nullptr && (job.resources.gpus == 0 || !site_.config().partitions.empty()))
      return fmt::format("is in the partition {}, which has no GPU nodes in the site's files",
                         printable(job.partition));
    if (!job.reservation.empty() && !has_reservation_of(job))
      return fmt::format("needs the reservation {}, which the site's files do not have", printable(job.reservation));
    return "";
  }

  void pass_obstacles_to_dependents() {
    std::vector<std::vector<std::size_t>> dependents(jobs_.size());
    std::vector<std::size_t> blocking;
    for (std::size_t position = 0; position < jobs_.size(); ++position) {
      for (const OpenDependencies::Link& link : basis_.dependencies[position].links)
        dependents[link.job].push_back(position);
      if (!result_.obstacles[position].empty()) blocking.push_back(position);
    }
    for (std::size_t next = 0; next < blocking.size(); ++next) {
      const std::size_t blocker = blocking[next];
      for (const std::size_t dependent : dependents[blocker]) {
        if (!result_.obstacles[dependent].empty()) continue;
        result_.obstacles[dependent] = fmt::format("waits for the job {}, which has no forecast", jobs_[blocker].id);
        blocking.push_back(dependent);
      }
    }
  }

  /// A job that lists only some of its nodes cannot start before those have room. If it fills them, that is when
  /// their jobs end. It may then take any nodes.
  void wait_for_required_nodes(const SnapshotJob& job, JobRequest& request) const {
    if (std::ssize(job.required_nodes) >= job.resources.nodes) return;
    std::set<std::string> holders;
    for (const std::string& host : job.required_nodes) {
      const NodeId node = names_.find(host);
      const int free = layout_.pool_at(node).node.gpus - taken_gpus_[node.index()];
      const auto running = holders_.find(node);
      if (running != holders_.end() && (job.resources.exclusive || job.resources.gpus / job.resources.nodes > free))
        holders.insert(running->second.begin(), running->second.end());
    }
    for (const std::string& id : holders) request.after.push_back("afterany:" + id);
  }

  void add_waiting(std::size_t position) {
    const SnapshotJob& job = jobs_[position];
    QueueRequest added{position, request_of(position)};
    JobRequest& request = added.request;
    const std::optional<Time> eligible = eligible_time(job, basis_.moment);
    if (const auto begin = std::max(eligible, basis_.dependencies[position].earliest); begin > Time{})
      request.begin = begin;
    wait_for_required_nodes(job, request);
    if (request.slurm) {
      const Time aged_from =
          job.accrue_s != 0 ? since_snapshot(job.accrue_s, basis_.moment) : eligible.value_or(Time{});
      request.submit = std::clamp(aged_from, submits_[position], kJustBeforeSnapshot);
      request.slurm->held_for = request.submit - submits_[position];
    }
    if (job.component) request.together = std::to_string(job.leader);
    for (const auto& [kind, other, delay] : basis_.dependencies[position].links) {
      if (jobs_[other].waits() || is_simulated_[other]) {
        request.after.push_back(fmt::format("{}:{}", kind, jobs_[other].id));
        if (delay > Duration{}) request.after.back() += fmt::format("+{}", delay.ns / kMinute.ns);
      } else if (kind != "after") {
        added.after_ends.push_back(other);
      }
    }
    result_.requests.push_back(std::move(added));
  }

  void add_remarks() {
    if (!unknown_nodes_.empty() && std::ranges::count(is_simulated_, true) == 0) {
      throw InputError(fmt::format(
          "{}:1: jobs run on {}, and the site has none of these nodes. Give the files of one cluster; a scenario needs "
          "the `names` of its pools, which `import` writes.",
          basis_.queue.file, abbreviated_list(sorted_host_names(unknown_nodes_))));
    }
    if (!unknown_nodes_.empty()) {
      result_.warnings.push_back("what jobs hold is left out on " +
                                 node_list_note(sorted_host_names(unknown_nodes_), "that the site does not have"));
    }
    if (!overfull_nodes_.empty()) {
      result_.warnings.push_back("running jobs are cut to fit on " +
                                 node_list_note(sorted_host_names(overfull_nodes_), "with fewer GPUs than they hold"));
    }
    if (!resumed_at_once_.empty()) {
      result_.warnings.push_back(
          fmt::format("nothing shows when these suspended jobs will be resumed, so they are taken to resume now: {}.",
                      abbreviated_list(resumed_at_once_)));
    }
  }

  const ForecastBasis& basis_;
  const std::vector<SnapshotJob>& jobs_;
  const Scenario& scenario_;
  const Layout& layout_;
  NodeNames names_;
  SlurmSite site_;
  std::vector<Time> submits_;
  std::map<std::int64_t, Time> first_submits_;  ///< By array.
  std::map<std::string, std::optional<int>> throttles_;
  std::vector<int> taken_gpus_;                         ///< By node.
  std::vector<bool> is_simulated_;                      ///< For a running job: whether it has a request.
  std::map<NodeId, std::vector<std::string>> holders_;  ///< The running jobs on each node.
  std::set<std::string> unknown_nodes_;
  std::set<std::string> overfull_nodes_;
  std::vector<std::string> resumed_at_once_;
  QueueRequests result_;
};

}  // namespace

QueueRequests requests_of_queue(const ForecastBasis& basis, const Inputs& inputs) {
  return QueueRestater(basis, inputs).finish();
}

}  // namespace tenantsim
