#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "models/cluster/layout.hpp"
#include "models/compute/gpu_spec.hpp"
#include "models/workload/config.hpp"
#include "models/workload/job_list.hpp"
#include "models/workload/streams.hpp"

namespace tenantsim {

struct Workload {
  std::vector<std::string> tenants;  ///< The scenario's, then the others as they first appear.
  JobList jobs;                      ///< By submit time; equal times keep the order in which they were given.
};

/// The tenant and the pool of a reservation.
struct ReservationOwner {
  std::string tenant;
  std::string pool;
  std::vector<std::string> open_to;  ///< Other tenants that may use it.
};

struct WorkloadSources {
  const WorkloadConfig& config;
  const std::vector<Named<TenantWorkload>>& tenants;
  const Trace* trace = nullptr;
  std::span<const ArrivalStream> streams;
  Duration duration;
  std::span<const Named<ReservationOwner>> reservations;
  std::span<const std::string> other_tenants;  ///< Tenants that hold GPUs but may submit no jobs.
  std::span<const Named<GpuSpec>> gpus;
  GpuSharingConfig sharing;
  bool has_network = true;
  /// Set under `scheduler.slurm`. Gives a job its route, and the pool and defaults that follow from it, and returns
  /// whether the job belongs in the workload. The traits are those that it inherits. Throws SettingError with its key.
  std::function<bool(const JobRequest&, const JobTraits&, Job&)> route;
  bool jobs_change_pools = false;  ///< A job may run in another pool than its own.
};

/// The job's id, or else a name made from its position among all jobs.
std::string name_of(const JobRequest& request, std::size_t position);

/// Gathers listed, traced and drawn jobs, and resolves their names and defaults. Throws InputError.
Workload build_workload(WorkloadSources sources, const Layout& layout, std::uint64_t seed);

}  // namespace tenantsim
