#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/cluster/free_nodes.hpp"
#include "models/cluster/gpu_part.hpp"
#include "models/cluster/host.hpp"
#include "models/cluster/segments.hpp"
#include "sim/ids.hpp"
#include "sim/units.hpp"

namespace tenantsim {

/// Jobs are numbered in the order in which they are submitted.
using JobId = Id<struct Job>;

inline constexpr int kMaxJobs = 10'000'000;

/// How a job communicates across nodes. docs/concepts/model.md has the arithmetic.
struct Comm {
  std::string pattern = "ring";
  double share = 0.3;
  double overlap = 0;
  Duration step = kSecond;

  bool operator==(const Comm&) const = default;
};

/// kReplica is a replica that a service's autoscaler adds on top of those that are reserved for the service.
enum class JobClass : std::uint8_t { kBatch, kInteractive, kEmergency, kReplica };

struct IoPlan;
struct JobHolds;
struct JobRoute;
struct StepPlan;

/// What differs from one job to the next.
struct JobBasics {
  JobId id;
  TenantId tenant;
  PoolId pool;
  int gpus = 1;  ///< Only under `scheduler.slurm` may it be 0.
  Time submit;
  /// Its duration on its pool's GPUs, when it runs alone on an ideal, non-blocking fabric at the reference rate.
  Duration runtime;
  Duration limit;  ///< The user's estimate, or else the runtime.
  /// How long the job had run at time 0. For a job drawn from the steady state, `runtime` and `limit` are what is left.
  Duration age;
  Duration held_for;  ///< How long before `submit` its log says that it was submitted, without being eligible to run.
  std::optional<Duration> recorded_wait;
  std::uint64_t key = 0;  ///< Seeds the job's random numbers and routing hashes.
  std::string name;

  bool carried_over() const { return age > Duration{}; }
};

/// The rest of a job, which many jobs have in common.
struct JobSpec {
  bool states_limit = false;
  JobClass job_class = JobClass::kBatch;
  int priority = 0;
  int reservation = -1;  ///< Index into the scenario's reservations, or -1.
  std::optional<Duration> idle_after;
  std::optional<Duration> checkpoint_every;
  std::string user;
  std::string project;
  std::vector<NodeShare> pins;
  /// The number of GPUs on each node, largest first. Empty for a packed job, which takes whole nodes and one more node
  /// for the remainder. A job without GPUs has a 0 for each node.
  std::vector<int> shape;
  Segments segments;
  HostRequest host;
  std::shared_ptr<const JobRoute> route;  ///< Set under `scheduler.slurm`, except for a replica.
  std::shared_ptr<const JobHolds> holds;  ///< May be null.
  Comm comm;
  /// The step of the job's training model, halo or collective, if it has one. `comm` is then only a summary of it.
  std::shared_ptr<const StepPlan> plan;
  double traffic_scale = 1;  ///< Multiplies the plan's traffic, for sensitivity studies.
  double fraction = 1;       ///< The share of a GPU that a single-GPU job needs.
  GpuPart part;              ///< The GPU share or MIG instance that it is allocated for `fraction`.
  double speed = 1;          ///< Its runtime on its pool's reference node ÷ `runtime`.
  std::optional<Duration> transport_timeout;
  std::shared_ptr<const IoPlan> io;  ///< Null unless it writes or reads storage.
  /// If planning its steps showed that the job can never run, the reason. It is then rejected on arrival.
  std::shared_ptr<const std::string> refusal;

  bool operator==(const JobSpec&) const = default;
  bool communicates() const { return plan || comm.share > 0 || comm.overlap > 0; }
  // For a job of this many GPUs.
  bool spans_nodes(int gpus, const Pool& in) const {
    return pins.empty() ? gpus > in.node.gpus || shape.size() > 1 : pins.size() > 1;
  }
  double held_gpus(int gpus) const { return part ? part.fraction() : gpus; }
};

struct Job : JobBasics, JobSpec {
  /// Whether enough nodes are free, in any racks.
  bool fits(const FreeNodes& nodes) const { return nodes.fits(gpus, pins, shape); }
  RackRequest rack_request() const { return {gpus, segments, shape}; }
  bool spans_nodes(const Pool& in) const { return JobSpec::spans_nodes(gpus, in); }
  /// used_gpus() is what the job computes on. held_gpus() is what it is allocated, which is more if its fraction is
  /// rounded up.
  double used_gpus() const { return gpus * fraction; }
  double held_gpus() const { return JobSpec::held_gpus(gpus); }
  double gpu_seconds() const { return used_gpus() * runtime.seconds(); }
};

}  // namespace tenantsim
