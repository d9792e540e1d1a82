#include "studies/forecast/starting_state.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "io/scenario/plugin_library.hpp"
#include "io/scenario/reservation_windows.hpp"
#include "io/scenario/run_clock.hpp"
#include "io/scenario/site_trace.hpp"
#include "models/cluster/node_names.hpp"
#include "models/scheduler/slurm/site.hpp"
#include "models/workload/job_holds.hpp"
#include "sim/sorting.hpp"
#include "studies/forecast/past_usage.hpp"
#include "studies/forecast/queue_requests.hpp"

namespace tenantsim {
namespace {

/// What Slurm's backfill takes for the limit of a job that has none.
constexpr Duration kLimitOfUnlimitedJob = kDay * 365;

Scenario scenario_for_snapshot(Scenario scenario, Duration horizon) {
  if (!scenario.scheduler.slurm) {
    throw SettingError("scheduler.slurm",
                       "a forecast needs Slurm's settings, and the scenario has none. Give slurm.conf to `forecast` in "
                       "its place, or to `import`.");
  }
  for (auto& [name, partition] : scenario.scheduler.slurm->partitions) partition.rejects_logged_jobs = true;
  scenario.duration = horizon;
  scenario.drain = false;
  scenario.warmup = {};
  scenario.fabric.fidelity = "none";
  scenario.workload = {};
  scenario.workload.trace.emplace();
  scenario.services.clear();
  scenario.storage.reset();
  scenario.faults.trace.reset();
  for (auto& [name, tenant] : scenario.tenants) {
    tenant.arrivals.reset();
    tenant.training.clear();
    tenant.collective.reset();
    tenant.jobs.checkpoint.reset();
    tenant.jobs.data.reset();
  }
  return scenario;
}

std::string name_of_past_job(std::size_t position) { return fmt::format("past {}", position); }

/// A job of the log, free of its ties to other jobs.
JobRequest untied_request(JobRequest request, std::size_t position) {
  request.id = name_of_past_job(position);
  request.line = std::max(1, request.line);
  request.submit = {};
  request.reservation.clear();
  request.begin.reset();
  request.after.clear();
  request.together.clear();
  request.array.reset();
  if (request.slurm) request.slurm = std::make_shared<SlurmRecord>(SlurmRecord{.nodes = request.slurm->nodes});
  return request;
}

Job new_job_like(Job job) {
  job.holds.reset();
  job.recorded_wait.reset();
  job.held_for = {};
  return job;
}

class StartingStateBuilder {
 public:
  StartingStateBuilder(const ForecastBasis& basis, StartingState& state)
      : basis_(basis),
        state_(state),
        inputs_(state.inputs),
        names_(inputs_.layout),
        needs_past_usage_(!basis.usage && inputs_.scenario.scheduler.policy != "fifo") {}

  void build() {
    const RunClock clock{kSecond * std::clamp<std::int64_t>(basis_.moment.local_s, 0, kNever.ns / kSecond.ns)};
    inputs_.set_fault_events(dated_fault_events(inputs_.scenario.faults.events, clock));
    date_reservations(inputs_.scenario, clock, inputs_.scenario.cut());
    if (inputs_.scenario.scheduler.slurm) inputs_.scenario.scheduler.slurm->set_time_zero(basis_.moment.local_s);
    split_reservations(inputs_.scenario, inputs_.layout);
    drain_closed_nodes();
    QueueRequests queue = requests_of_queue(basis_, inputs_);
    state_.obstacles = std::move(queue.obstacles);
    state_.resumes_after = std::move(queue.resumes_after);
    state_.diagnostics = {std::move(queue.warnings), std::move(queue.notes)};
    Workload workload = route(queue.requests);
    state_.tenants = std::move(workload.tenants);
    std::vector<Job> jobs = workload.jobs.unpacked();
    for (Job& job : jobs) {
      routed_.emplace(job.name, &job);
      next_route_ = std::max(next_route_, job.route->number + 1);
    }
    for (QueueRequest& request : queue.requests) add_queued_job(request);
    add_past_jobs();
    if (basis_.usage) state_.initial.usage = usage_in_sshare(*basis_.usage, inputs_.scenario);
    if (needs_past_usage_) state_.initial.usage = usage_of_runs(runs_, state_.tenants, inputs_);
    stable_sort_indirect(state_.jobs, {}, [](const StartingState::QueuedJob& queued) { return queued.job.submit; });
  }

 private:
  void drain_closed_nodes() {
    std::vector<std::string>& drain = inputs_.scenario.scheduler.slurm->drain;
    for (const std::string& name : std::set(basis_.closed_nodes.begin(), basis_.closed_nodes.end())) {
      const NodeId node = names_.find(name);
      if (!node.valid()) continue;
      drain.push_back(std::to_string(node.value()));
      ++state_.closed_nodes;
    }
  }

  /// Passes all requests through the engine together, so that they share its tenants and routes.
  Workload route(const std::vector<QueueRequest>& queue) {
    const auto trace = std::make_shared<Trace>(Trace{.name = basis_.log_name});
    const ObservedJobs& observed = basis_.observed;
    for (std::size_t position = observed.first_of_history(); position < observed.jobs.size(); ++position) {
      if (needs_past_usage_ || basis_.arrivals.repeats(position))
        trace->jobs.push_back(untied_request(observed.history[position - observed.first_of_history()], position));
    }
    if (const std::shared_ptr<const Trace> fitted = fit_trace_to_site(trace, inputs_); fitted != trace)
      *trace = *fitted;
    for (const QueueRequest& queued : queue) {
      if (queued.request.is_from_file()) {
        trace->jobs.push_back(queued.request);
      } else {
        inputs_.scenario.workload.jobs.push_back(queued.request);
      }
    }
    inputs_.trace = trace;
    try {
      Workload workload = workload_of(inputs_, 0);
      inputs_.trace.reset();
      return workload;
    } catch (const SettingError& error) {
      if (!error.key().starts_with("workload.jobs.")) throw;
      throw InputError(
          fmt::format("the job to submit: {}: {}", error.key().substr(error.key().rfind('.') + 1), error.what()));
    }
  }

  /// Applies --nodelist and --exclude. A list with only some of the nodes that the job needs has become a dependency.
  void restrict_nodes(const SnapshotJob& asked, Job& job) {
    const bool lists_all = std::ssize(asked.required_nodes) >= asked.resources.nodes;
    if (!lists_all && asked.excluded_nodes.empty()) return;
    const auto bits_of = [&](const std::vector<std::string>& hosts) {
      NodeBits bits(job.route->nodes.size());
      for (const std::string& host : hosts) {
        if (const NodeId node = names_.find(host); node.valid()) bits.set(node.index());
      }
      return bits;
    };
    NodeBits nodes = job.route->nodes - bits_of(asked.excluded_nodes);
    if (lists_all) nodes &= bits_of(asked.required_nodes);
    std::shared_ptr<const JobRoute>& shared = restricted_routes_[{job.route->number, nodes}];
    if (!shared) {
      JobRoute route = *job.route;
      route.nodes = std::move(nodes);
      route.number = next_route_++;
      shared = std::make_shared<const JobRoute>(std::move(route));
    }
    job.route = shared;
  }

  void add_queued_job(QueueRequest& queued) {
    const SnapshotJob& asked = basis_.queue.jobs[queued.position];
    const auto found = routed_.find(queued.request.id);
    if (found == routed_.end()) {
      state_.obstacles[queued.position] = "needs nodes that the site's files do not have";
      return;
    }
    Job& job = *found->second;
    restrict_nodes(asked, job);
    if (!asked.limit) set_default_limit(asked, job);
    if (basis_.arrivals.repeats(queued.position)) state_.repeatable.emplace(queued.position, new_job_like(job));
    const ObservedJob& observed = basis_.observed.jobs[queued.position];
    if (observed.start) {
      if (!job.shape.empty()) job.shape = queued.request.shape;
      state_.initial.running.push_back({job.name, job.submit, *observed.start, std::move(queued.holds), observed.ran});
      runs_.push_back({&job, &observed});
    } else {
      state_.initial.waiting.push_back({job.name, job.submit});
    }
    state_.jobs.push_back({job, queued.position, std::move(queued.after_ends)});
  }

  /// sbatch gives a job its partition's DefaultTime, and failing that its MaxTime.
  void set_default_limit(const SnapshotJob& asked, Job& job) const {
    const bool is_new = asked.state == SnapshotJob::State::kNotSubmitted;
    if (is_new && job.states_limit) return;
    const std::vector<Named<PartitionConfig>>& partitions = inputs_.scenario.scheduler.slurm->partitions;
    const std::size_t first = to_index(job.route->partitions.front());
    const std::optional<Duration> longest =
        is_new && first < partitions.size() ? partitions[first].value.max_time : std::nullopt;
    job.limit = longest.value_or(kLimitOfUnlimitedJob);
    job.states_limit = longest.has_value();
  }

  void add_past_jobs() {
    const ObservedJobs& observed = basis_.observed;
    for (std::size_t position = observed.first_of_history(); position < observed.jobs.size(); ++position) {
      const auto found = routed_.find(name_of_past_job(position));
      if (found == routed_.end()) continue;
      Job& job = *found->second;
      runs_.push_back({&job, &observed.jobs[position]});
      if (!job.states_limit) job.limit = kLimitOfUnlimitedJob;
      if (basis_.arrivals.repeats(position)) state_.repeatable.emplace(position, new_job_like(job));
    }
  }

  const ForecastBasis& basis_;
  StartingState& state_;
  Inputs& inputs_;
  NodeNames names_;
  bool needs_past_usage_;
  std::unordered_map<std::string, Job*> routed_;
  std::map<std::pair<int, NodeBits>, std::shared_ptr<const JobRoute>> restricted_routes_;
  int next_route_ = 0;
  std::vector<BilledRun> runs_;
};

}  // namespace

StartingState::StartingState(const ForecastBasis& basis, LoadedScenario loaded, Duration horizon)
    : origins(loaded.origins), inputs(with_key_locations(origins, [&] {
        return Inputs(scenario_for_snapshot(std::move(loaded.scenario), horizon));
      })) {
  with_key_locations(origins, [&] {
    if (const std::optional<PluginConfig>& plugin = inputs.scenario.scheduler.plugin;
        plugin && !plugin->file.path.empty())
      inputs.install_plugin = [library = PluginLibrary(*plugin)](SchedulerParts& parts) { library.install(parts); };
    StartingStateBuilder(basis, *this).build();
  });
}

Workload StartingState::draw_workload(const ForecastBasis& basis, std::uint64_t seed) const {
  Workload workload{tenants};
  workload.jobs.packed().reserve(jobs.size());
  const auto work_left = [&](std::size_t position) {
    return basis.runtimes.draw(position, seed) - basis.observed.jobs[position].ran;
  };
  const auto pause_of = [&](std::size_t position) {
    Duration pause;
    if (const auto takers = resumes_after.find(position); takers != resumes_after.end()) {
      for (const std::size_t taker : takers->second) pause = std::max(pause, work_left(taker));
    }
    return pause;
  };
  for (const QueuedJob& queued : jobs) {
    Job job = queued.job;
    job.runtime = basis.runtimes.draw(queued.position, seed);
    // A job that is past its limit ends when the draw says, and one that took a default limit keeps to it.
    if (basis.observed.jobs[queued.position].start) job.limit = std::max(job.limit, job.runtime);
    const Duration pause = pause_of(queued.position);
    job.runtime = std::min(job.runtime, job.limit) + pause;
    job.limit += pause;
    if (!queued.after_ends.empty()) {
      const auto holds = std::make_shared<JobHolds>(job.holds ? *job.holds : JobHolds{});
      for (const std::size_t other : queued.after_ends)
        holds->begin = std::max(holds->begin, pause_of(other) + work_left(other));
      job.holds = holds;
    }
    workload.jobs.push_back(std::move(job));
  }
  return workload;
}

}  // namespace tenantsim
