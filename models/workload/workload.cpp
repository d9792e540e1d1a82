#include "models/workload/workload.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "models/storage/io_plan.hpp"
#include "models/workload/account_path.hpp"
#include "models/workload/gpu_speed.hpp"
#include "models/workload/job_plans.hpp"
#include "models/workload/job_ties.hpp"
#include "models/workload/machines.hpp"
#include "models/workload/steps/step_plan.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

std::vector<NodeShare> resolve_pins(const JobRequest& request, const Layout& layout) {
  const int count = static_cast<int>(request.nodes.size());
  if (count > request.gpus) {
    throw SettingError("nodes", fmt::format("{} cannot fill {} nodes. List fewer nodes, or raise gpus.",
                                            counted(request.gpus, "GPU"), count));
  }
  std::vector<NodeShare> pins;
  for (const int node : request.nodes) {
    if (node >= layout.nodes()) {
      throw SettingError("nodes", fmt::format("there is no node {}. Write 0 to {}.", node, layout.nodes() - 1));
    }
    if (layout.pool_of(NodeId(node)) != layout.pool_of(NodeId(request.nodes.front()))) {
      throw SettingError("nodes", fmt::format("nodes {} and {} are in different pools. Keep a job to one pool.",
                                              request.nodes.front(), node));
    }
    pins.push_back({NodeId(node), request.gpus / count + (std::ssize(pins) < request.gpus % count ? 1 : 0)});
  }
  std::vector<int> sorted = request.nodes;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw SettingError("nodes", fmt::format("node {} is listed twice. List each once.", *twice));
  }
  return pins;
}

PoolId resolve_pool(const JobRequest& request, const Layout& layout) {
  const PoolId pinned = request.nodes.empty() ? PoolId(0) : layout.pool_of(NodeId(request.nodes.front()));
  if (request.pool.empty()) return pinned;
  PoolId named;
  try {
    named = layout.pool_named(request.pool);
  } catch (const ValueError& error) {
    throw SettingError("pool", error.what());
  }
  if (!request.nodes.empty() && named != pinned) {
    throw SettingError("pool", fmt::format("its nodes are in the pool {}. Name that one, or leave `pool` out.",
                                           quote(layout[pinned].name)));
  }
  return named;
}

/// The GPUs per node that a job's trace records. Empty if the pool cannot hold that shape, or if packing uses as many
/// nodes.
std::vector<int> resolve_shape(const JobRequest& request, const Pool& pool) {
  std::vector<int> shape = request.shape;
  if (request.gpus == 0) return std::vector<int>(to_index(request.node_count.value_or(1)));
  if (request.node_count) {
    const int nodes = *request.node_count;
    if (nodes > request.gpus || (request.gpus - 1) / nodes >= pool.node.gpus) {
      throw SettingError("node_count",
                         fmt::format("{} cannot be split over {} of {} each. Change one of the two.",
                                     counted(request.gpus, "GPU"), counted(nodes, "node"), pool.node.gpus));
    }
    if (!request.nodes.empty()) throw SettingError("node_count", "the job has `nodes` too. Keep one.");
    for (int node = 0; node < nodes; ++node)
      shape.push_back(request.gpus / nodes + (node < request.gpus % nodes ? 1 : 0));
    if (nodes > pool.nodes - pool.spares) return shape;  // The scheduler rejects it.
  }
  if (shape.size() < 2 || shape.front() > pool.node.gpus || std::ssize(shape) > pool.nodes - pool.spares) return {};
  const bool on_fewest = std::ssize(shape) == (request.gpus + pool.node.gpus - 1) / pool.node.gpus;
  return on_fewest && (shape.front() == pool.node.gpus || shape.front() != shape.back()) ? std::vector<int>() : shape;
}

std::string name_of_unnamed(std::size_t position) { return "job-" + std::to_string(position); }

/// The position of the first job that has the name of an earlier one, or else the number of jobs.
std::size_t first_repeated_name(const std::vector<PackedJob>& jobs) {
  std::vector<JobId> seen(std::bit_ceil(2 * jobs.size() + 1));  // A hash table of positions, with linear probing.
  const std::size_t mask = seen.size() - 1;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    std::size_t at = jobs[index].key & mask;
    for (; seen[at].valid(); at = (at + 1) & mask) {
      const PackedJob& other = jobs[seen[at].index()];
      if (other.key == jobs[index].key && other.name == jobs[index].name) return index;
    }
    seen[at] = JobId(index);
  }
  return jobs.size();
}

/// A stable sort. Jobs are large, so their positions are sorted, and then each job moves once.
void sort_by_arrival(std::vector<PackedJob>& jobs) {
  const auto arrival = [](const PackedJob& job) { return std::pair(job.submit, !job.carried_over()); };
  if (std::ranges::is_sorted(jobs, {}, arrival)) return;
  std::vector<std::pair<std::pair<Time, bool>, std::size_t>> order;
  order.reserve(jobs.size());
  for (const PackedJob& job : jobs) order.emplace_back(arrival(job), order.size());
  std::stable_sort(order.begin(), order.end());  // A merge sort, since the jobs come in sorted runs.
  std::vector<PackedJob> sorted;
  sorted.reserve(jobs.size());
  for (const auto& [when, index] : order) sorted.push_back(std::move(jobs[index]));
  jobs = std::move(sorted);
}

class WorkloadBuilder {
 public:
  WorkloadBuilder(const WorkloadSources& sources, const Layout& layout, std::uint64_t seed)
      : sources_(sources),
        layout_(layout),
        plans_(sources, layout, seed),
        for_all_{
            .comm = sources.config.comm,
            .io = JobTraits{.checkpoint = sources.config.checkpoint, .data = sources.config.data}.io_over(nullptr)} {
    for (const auto& [name, tenant] : sources.tenants) {
      const Defaults own{name, tenant.comm.over(comm()), tenant.jobs, tenant.jobs.io_over(for_all_.io)};
      const bool is_tenant = name.find('/') == std::string::npos;
      if (!is_tenant) of_accounts_.emplace(name, own);
      if (is_tenant || tenant.arrivals) of_tenants_[tenant_named(name).index()] = own;
    }
    for (int i = 0; i < std::ssize(sources.reservations); ++i)
      reservations_.emplace(sources.reservations[to_index(i)].name, i);
    for (const std::string& name : sources.other_tenants) tenant_named(name);
  }

  /// Each tenant's arrivals come as a list of their own, so the room at least doubles whenever it grows.
  void reserve(std::size_t more) {
    std::vector<PackedJob>& jobs = workload_.jobs.packed();
    if (jobs.size() + more > jobs.capacity()) jobs.reserve(std::max(jobs.size() + more, 2 * jobs.size()));
  }

  /// Adds the job, or each task of a listed array. Throws InputError.
  void add(const JobRequest& request, std::size_t source) {
    const std::string name = name_of(request, source);
    const bool is_array = request.array && request.array->name.empty();
    for (int task = 0; task < (is_array ? request.array->tasks : 1); ++task) {
      std::optional<Job> job;
      try {
        if (size() >= kMaxJobs)
          throw SettingError("array", fmt::format("there are over {} jobs. Write fewer.", with_commas(kMaxJobs)));
        job = make_job(request, is_array ? fmt::format("{}_{}", name, task) : name);
      } catch (const SettingError& error) {
        refuse(source, request.tenant, error.key(), error.what());
      }
      if (!job) return;
      plan(request, source, *job);
      ties_.add(size(), request, *job, is_array || !request.array ? name : request.array->name);
      workload_.jobs.push_back(std::move(*job));
      sources_of_jobs_.push_back(source);
    }
  }

  /// Adds the requests, whose positions start at `source`. Where it can, it copies an earlier job of the same kind.
  void add_all(const RequestList& requests, std::size_t source) {
    reserve(requests.size());
    std::vector<PackedJob>& jobs = workload_.jobs.packed();
    std::vector<std::optional<std::size_t>> examples(requests.kinds().size());
    for (std::size_t index = 0; index < requests.size(); ++index, ++source) {
      const RequestList::Row row = requests.row(index);
      std::optional<std::size_t>& example = examples[row.kind];
      if (!example || size() >= kMaxJobs) {
        const JobRequest request = requests[index];
        add(request, source);
        if (only_copies_its_row(request)) example = size() - 1;
        continue;
      }
      PackedJob& job = jobs.emplace_back(jobs[*example]);
      job.name = row.id.empty() ? name_of_unnamed(source) : std::string(row.id);
      job.key = key_of(job.name);
      job.submit = row.submit;
      job.runtime = row.runtime;
      job.limit = job.spec->states_limit ? row.limit : row.runtime;
      if (job.recorded_wait) job.recorded_wait = row.recorded_wait;
      sources_of_jobs_.push_back(source);
    }
  }

  /// Whether the job that was just added for the request took its name and times unchanged, and no choice depends on
  /// them.
  bool only_copies_its_row(const JobRequest& request) const {
    if (sources_.route || request.begin || !request.after.empty() || request.array ||
        (request.slurm && !request.slurm->requeues.empty()))
      return false;
    const PackedJob& job = workload_.jobs.packed().back();
    return !job.spec->plan && job.spec->speed == 1 && !layout_[job.pool].reference_node;
  }

  /// Nothing if the job does not belong in the workload. Throws SettingError with a key of the job.
  std::optional<Job> make_job(const JobRequest& request, std::string name) {
    if (request.gpus == 0 && (!sources_.route || request.has_plan() || !request.nodes.empty())) {
      throw SettingError("gpus", sources_.route
                                     ? "a job with a model or with `nodes` needs GPUs. Write 1 or more."
                                     : "a job without GPUs needs scheduler.slurm. Write 1 or more, or add that.");
    }
    std::vector<NodeShare> pins = resolve_pins(request, layout_);
    const TenantId tenant = tenant_named(request.tenant.empty() ? std::string(kDefaultTenant) : request.tenant);
    const std::uint64_t key = key_of(name);
    const auto [reservation, booked_pool] = resolve_reservation(request);
    const Defaults& defaults = defaults_for(request, tenant);
    Job job{{.tenant = tenant,
             .pool = resolve_pool(request, layout_),
             .gpus = request.gpus,
             .submit = request.submit,
             .runtime = request.runtime,
             .limit = request.limit.value_or(request.runtime),
             .key = key,
             .name = std::move(name)},
            {.states_limit = request.limit.has_value(),
             .user = request.user,
             .project = request.project,
             .pins = std::move(pins),
             .comm = request.comm.over(defaults.comm)}};
    job.io = request.traits.io_over(defaults.io);
    if (job.io) job.checkpoint_every = job.io->every;
    defaults.traits.apply(job);
    request.traits.apply(job);
    job.age = request.age;
    if (job.idle_after) job.idle_after = std::max(Duration{}, *job.idle_after - job.age);
    job.recorded_wait = request.recorded_wait;
    job.reservation = reservation;
    if (reservation >= 0) job.pool = booked_pool;
    if (request.slurm) job.held_for = request.slurm->held_for;
    const int units = request.gpus > 0 ? request.gpus : request.node_count.value_or(1);
    if (request.cpus) job.host.cpus = static_cast<double>(*request.cpus) / units;
    if (request.memory) job.host.memory_bytes = request.memory->value() / units;
    if (sources_.route && !sources_.route(request, defaults.traits, job)) return std::nullopt;
    job.shape = resolve_shape(request, layout_[job.pool]);
    resolve_part(request, job);
    if (job.gpus == 0) {
      job.comm.share = job.comm.overlap = 0;
      job.io = nullptr;
      job.checkpoint_every.reset();
    }
    return job;
  }

  /// Plans the job's steps, and scales its runtime to its GPUs. Throws SettingError with a full key.
  void plan(const JobRequest& request, std::size_t source, Job& job) {
    if (job.gpus == 0) return;
    plans_.apply(request, source, defaults_for(request, job.tenant).entry, job);
    if (job.plan) {
      job.shape.clear();  // A model is laid out for packed nodes.
      job.segments = job.plan->segments(job.segments.stated_gpus);
    } else {
      speeds_.plan(job);
    }
  }

  Workload finish() {
    check_names();
    std::vector<PackedJob>& jobs = workload_.jobs.packed();
    ties_.finish(workload_.jobs, [&](std::size_t job, const std::string& key, const std::string& message) {
      refuse(sources_of_jobs_[job], workload_.tenants[jobs[job].tenant.index()], key, message);
    });
    std::erase_if(jobs, [](const PackedJob& job) { return job.carried_over() && job.runtime <= Duration{}; });
    sort_by_arrival(jobs);
    return std::move(workload_);
  }

  /// Throws an error that points to the request with this position: the scenario's list, a line of the trace, or
  /// a tenant's arrivals.
  [[noreturn]] void refuse(std::size_t index, const std::string& tenant, const std::string& field,
                           const std::string& message) const {
    const std::size_t listed = sources_.config.jobs.size();
    if (index < listed) throw SettingError(fmt::format("workload.jobs.{}.{}", index, field), message);
    if (sources_.trace == nullptr || index - listed >= sources_.trace->jobs.size()) {
      throw SettingError("tenants." + tenant + ".arrivals", message);
    }
    throw InputError(
        fmt::format("{}:{}: {}: {}", sources_.trace->name, sources_.trace->jobs[index - listed].line, field, message));
  }

  std::size_t size() const { return workload_.jobs.size(); }

 private:
  /// The settings that a job inherits.
  struct Defaults {
    std::string entry;  ///< The entry of `tenants` that they come from; empty for the workload's own.
    Comm comm;
    JobTraits traits;
    std::shared_ptr<const IoPlan> io;
  };

  const Comm& comm() const { return sources_.config.comm; }

  /// The defaults of the job's most specific account, which already include those inherited from its parents.
  const Defaults& defaults_for(const JobRequest& request, TenantId tenant) const {
    if (of_accounts_.empty()) return of_tenants_[tenant.index()];
    const auto own = find_nearest_account(
        of_accounts_, account_path(workload_.tenants[tenant.index()], request.project, request.user));
    return own == of_accounts_.end() ? of_tenants_[tenant.index()] : own->second;
  }

  /// A job from a file really ran in its reservation, so it needs no permission. If the scenario lacks that
  /// reservation, it is an ordinary job.
  std::pair<int, PoolId> resolve_reservation(const JobRequest& request) const {
    if (request.reservation.empty()) return {-1, {}};
    const std::span<const Named<ReservationOwner>> all = sources_.reservations;
    // A reservation of nodes in several pools has a part in each.
    auto named = reservations_.find(request.reservation + '@' + request.pool);
    if (named == reservations_.end()) named = reservations_.find(request.reservation);
    const auto found = named == reservations_.end() ? all.end() : all.begin() + named->second;
    if (found == all.end() && request.is_from_file()) return {-1, {}};
    if (found == all.end()) {
      std::vector<std::string> names;
      names.reserve(all.size());
      for (const auto& [name, booked] : all) names.push_back(name);
      throw SettingError("reservation", fmt::format("there is no {}. {}", quote(request.reservation),
                                                    suggest(request.reservation, names)));
    }
    const ReservationOwner& booked = found->value;
    const auto is_the_jobs = [&](const std::string& name) {
      return name == request.tenant || name == account_path(request.tenant, request.project, request.user);
    };
    if (!request.is_from_file() && booked.tenant != request.tenant &&
        std::ranges::none_of(booked.open_to, is_the_jobs)) {
      throw SettingError("reservation",
                         fmt::format("the reservation belongs to {}. Change the job's tenant, or list it in `open_to`.",
                                     quote(booked.tenant)));
    }
    const PoolId pool = resolve_pool({.pool = booked.pool}, layout_);
    if (!request.nodes.empty() ||
        (!request.is_from_file() && !request.pool.empty() && resolve_pool(request, layout_) != pool)) {
      throw SettingError("reservation", "the reservation fixes the job's pool and nodes. Leave those out.");
    }
    return {static_cast<int>(found - all.begin()), pool};
  }

  const GpuSpec& sliced_gpu(const Job& job, const std::string& key) const {
    const std::string name = gpu_name(layout_[job.pool].node);
    const Named<GpuSpec>* gpu = find_gpu(sources_.gpus, name);
    if (gpu != nullptr && gpu->value.mig) return gpu->value;
    throw SettingError(
        key, fmt::format("the GPU {} is not known to have MIG. Describe it under `gpus`, or share it in another way.",
                         quote(name)));
  }

  /// The MIG instance that the job's trace gives it, if its pool's GPU has such a one.
  GpuPart recorded_part(const JobRequest& request, const Job& job) const {
    if (request.recorded_slice.empty() || sources_.sharing.mode == "none") return {};
    const Named<GpuSpec>* gpu = find_gpu(sources_.gpus, gpu_name(layout_[job.pool].node));
    if (gpu == nullptr || !gpu->value.mig) return {};
    try {
      return mig_part(request.recorded_slice, gpu->value.memory);
    } catch (const ValueError&) {
      return {};
    }
  }

  void resolve_part(const JobRequest& request, Job& job) const {
    if (request.slice || request.traits.fraction.value_or(1) < 1) {
      const std::string key = request.slice ? "slice" : "fraction";
      if (job.gpus > 1) throw SettingError(key, "a slice or a fraction is a part of one GPU. Leave `gpus` out.");
      if (request.slice && request.traits.fraction) throw SettingError(key, "the job has a `fraction` too. Keep one.");
      if (request.has_plan())
        throw SettingError(
            key, "a model, a halo, a collective or a profile needs whole GPUs. Give the job a runtime instead.");
    }
    if (request.has_plan()) job.fraction = 1;
    if (request.slice) {
      try {
        job.part = mig_part(*request.slice, sliced_gpu(job, "slice").memory);
      } catch (const ValueError& error) {
        throw SettingError("slice", error.what());
      }
      job.fraction = job.part.fraction();
    } else if (const GpuPart recorded = recorded_part(request, job)) {
      job.part = recorded;
    } else if (job.fraction < 1) {
      job.part = sources_.sharing.part_for(job.fraction);
      if (job.part.is_mig()) sliced_gpu(job, "fraction");
    }
  }

  TenantId tenant_named(const std::string& name) {
    const auto [entry, added] = tenant_ids_.try_emplace(name, workload_.tenants.size());
    if (added) {
      workload_.tenants.push_back(name);
      of_tenants_.push_back(for_all_);
    }
    return entry->second;
  }

  void check_names() const {
    const std::vector<PackedJob>& jobs = workload_.jobs.packed();
    const std::size_t first_repeat = first_repeated_name(jobs);
    if (first_repeat < jobs.size()) {
      refuse(sources_of_jobs_[first_repeat], workload_.tenants[jobs[first_repeat].tenant.index()], "id",
             fmt::format("an earlier job is called {} too. Give each job its own id.", quote(jobs[first_repeat].name)));
    }
  }

  const WorkloadSources& sources_;
  const Layout& layout_;
  JobPlans plans_;
  Defaults for_all_;
  PoolSpeeds speeds_{layout_, sources_.gpus, sources_.has_network, sources_.route != nullptr};
  Workload workload_;
  std::vector<std::size_t> sources_of_jobs_;  ///< For each job, the position of its request among all requests.
  JobTies ties_;
  std::unordered_map<std::string, TenantId> tenant_ids_;
  std::unordered_map<std::string, int> reservations_;  ///< Their positions.
  std::vector<Defaults> of_tenants_;
  std::unordered_map<std::string, Defaults> of_accounts_;  ///< The defaults of projects and users.
};

}  // namespace

std::string name_of(const JobRequest& request, std::size_t position) {
  return request.id.empty() ? name_of_unnamed(position) : request.id;
}

Workload build_workload(WorkloadSources sources, const Layout& layout, std::uint64_t seed) {
  Trace shaped;
  if (sources.trace != nullptr && sources.config.trace->reshapes()) {
    shaped = {sources.trace->name, shape_trace(*sources.trace, *sources.config.trace, seed)};
    sources.trace = &shaped;
  }
  WorkloadBuilder builder(sources, layout, seed);
  std::size_t source = 0;
  for (const JobRequest& request : sources.config.jobs) builder.add(request, source++);
  const auto add_all = [&](const RequestList& requests) {
    builder.add_all(requests, source);
    source += requests.size();
  };
  if (sources.trace != nullptr) add_all(sources.trace->jobs);
  for (const ArrivalStream& stream : sources.streams) {
    add_all(draw_jobs(stream.arrivals, stream.tenant, stream.jobs_per_s, sources.duration, seed));
  }
  return builder.finish();
}

}  // namespace tenantsim
