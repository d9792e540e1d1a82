#include "io/scenario/job_kinds.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "models/workload/account_path.hpp"

namespace tenantsim {
namespace {

void add_traced(const Trace& trace, bool by_user, std::vector<JobRequest>& kinds) {
  using Name = std::string_view;
  std::set<std::tuple<int, int, int, Name, Name, Name, Name, Name>> seen;
  for (const JobRequest& job : trace.jobs.kinds()) {
    const int marks = (job.limit ? 1 : 0) + (job.traits.fraction ? 2 : 0) + (job.shape.empty() ? 0 : 4) +
                      (job.slice || !job.recorded_slice.empty() ? 8 : 0) + (job.traits.job_class ? 16 : 0);
    const int is_usual = job.traits.priority == trace.jobs.kinds().front().traits.priority ? 1 : 0;
    const Name project = by_user ? Name(job.project) : Name();
    const Name user = by_user ? Name(job.user) : Name();
    if (seen.emplace(job.gpus, marks, is_usual, job.tenant, job.pool, job.reservation, project, user).second)
      kinds.push_back(job);
  }
}

void add_drawn(const ArrivalStream& stream, std::vector<JobRequest>& kinds) {
  const Arrivals& arrivals = stream.arrivals;
  const auto add = [&](const JobShape& shape) {
    JobRequest& job = kinds.emplace_back();
    job.tenant = stream.tenant;
    job.gpus = shape.gpus;
    job.runtime = shape.median;
    job.pool = arrivals.pool;
    if (arrivals.limit_factor) job.limit = shape.median;
  };
  if (stream.jobs_per_s > 0) std::ranges::for_each(arrivals.kept_sizes(), add);
  std::ranges::for_each(arrivals.bursts, add);
}

}  // namespace

std::vector<JobRequest> kinds_of_jobs(const Inputs& inputs) {
  std::vector<JobRequest> kinds;
  if (inputs.trace) {
    add_traced(*inputs.trace,
               std::ranges::any_of(inputs.scenario.tenants, is_project_or_user, &Named<TenantConfig>::name), kinds);
  }
  for (const ArrivalStream& stream : inputs.streams) add_drawn(stream, kinds);
  for (std::size_t i = 0; i < kinds.size(); ++i)
    kinds[i].id = fmt::format("{}{}", '\0', i);  // No listed job can have such an id.
  return kinds;
}

}  // namespace tenantsim
