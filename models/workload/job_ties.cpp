#include "models/workload/job_ties.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_map>

#include <fmt/core.h>

#include "models/workload/job_route.hpp"
#include "sim/random.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Removes the kind from the start of an item of `after`.
Dependency::Kind take_dependency_kind(std::string& item) {
  constexpr std::array<std::string_view, 4> kPrefixes{"after:", "afterany:", "afterok:", "afternotok:"};
  for (std::size_t kind = 0; kind < kPrefixes.size(); ++kind) {
    if (!item.starts_with(kPrefixes[kind])) continue;
    item.erase(0, kPrefixes[kind].size());
    return static_cast<Dependency::Kind>(kind);
  }
  return Dependency::Kind::kCompletion;
}

/// Removes the +MINUTES of after:ID+MINUTES.
Duration take_dependency_delay(std::string& name) {
  constexpr double kMostMinutes = 1e7;
  const std::size_t plus = name.rfind('+');
  const double minutes = plus == std::string::npos ? -1 : to_number(name.substr(plus + 1)).value_or(-1);
  if (minutes < 0 || minutes > kMostMinutes) return {};
  name.erase(plus);
  return from_seconds(minutes * kMinute.seconds());
}

}  // namespace

void JobTies::add(std::size_t position, const JobRequest& request, const Job& job, const std::string& array) {
  const bool requeues = request.slurm && !request.slurm->requeues.empty() && request.runtime > Duration{};
  const bool together = job.route && job.route->is_under_slurm() && !request.together.empty();
  if (!request.begin && request.after.empty() && !request.array && !together && !requeues) return;
  Tied& tied = tied_[position] = {.after = request.after, .is_from_file = request.is_from_file()};
  JobHolds& holds = tied.holds;
  holds.begin = request.begin.value_or(Time{});
  if (request.array) {
    holds.array = key_of(array);
    holds.throttle = request.array->throttle.value_or(0);
    tied.array = &arrays_[array];
    tied.array->tasks.push_back(position);
  }
  if (together) ++components_[holds.together = key_of(request.together)];
  if (!requeues) return;
  for (const Duration work : request.slurm->requeues)  // On a faster GPU, each part is shorter too.
    holds.requeues.push_back(from_seconds(work.seconds() * job.runtime.seconds() / request.runtime.seconds()));
}

void JobTies::resolve_dependencies(const JobList& jobs, const Refuse& refuse) {
  if (std::ranges::all_of(tied_, [](const auto& tied) { return tied.second.after.empty(); })) return;
  std::unordered_map<std::string_view, std::size_t> positions;
  for (const PackedJob& job : jobs.packed()) positions.emplace(job.name, positions.size());
  for (auto& [position, tied] : tied_) {
    for (std::string& name : tied.after) {
      const Dependency::Kind kind = take_dependency_kind(name);
      const bool may_be_delayed =
          kind == Dependency::Kind::kStart && !positions.contains(name) && !arrays_.contains(name);
      const Duration delay = may_be_delayed ? take_dependency_delay(name) : Duration{};
      if (const auto job = positions.find(name); job != positions.end()) {
        tied.holds.after.push_back({kind, jobs.packed()[job->second].key, name, 1, delay});
        tied_[job->second].holds.awaited = true;
        tied_[job->second].dependents.push_back(position);
      } else if (const auto array = arrays_.find(name); array != arrays_.end()) {
        tied.holds.after.push_back({kind, key_of(name), name, static_cast<int>(array->second.tasks.size()), delay});
        array->second.dependents.push_back(position);
      } else if (!tied.is_from_file) {
        refuse(position, "after", fmt::format("no job or array is called {}. Give the `id` of one.", quote(name)));
      }
    }
    tied.unmet = tied.holds.after.size();
  }
}

void JobTies::refuse_cycles(const Refuse& refuse) {
  std::vector<const Tied*> free;
  for (const auto& [position, tied] : tied_) {
    if (tied.unmet == 0) free.push_back(&tied);
  }
  for (std::size_t next = 0; next < free.size(); ++next) {
    const auto meet = [&](std::size_t dependent) {
      if (Tied& tied = tied_.at(dependent); --tied.unmet == 0) free.push_back(&tied);
    };
    const Tied& done = *free[next];
    std::ranges::for_each(done.dependents, meet);
    if (done.array != nullptr && ++done.array->free_tasks == done.array->tasks.size())
      std::ranges::for_each(done.array->dependents, meet);
  }
  for (const auto& [position, tied] : tied_) {
    if (tied.unmet > 0)
      refuse(position, "after", "the jobs that it waits for wait for each other. Remove one `after`.");
  }
}

void JobTies::finish(JobList& jobs, const Refuse& refuse) {
  resolve_dependencies(jobs, refuse);
  refuse_cycles(refuse);
  for (auto& [position, tied] : tied_) {
    JobHolds& holds = tied.holds;
    holds.awaited = holds.awaited || (tied.array != nullptr && !tied.array->dependents.empty());
    if (holds.together != 0) holds.components = components_[holds.together];
    if (holds.components > 1 &&
        (holds.throttle > 0 || std::ranges::any_of(tied.dependents, [&, own = &holds](std::size_t other) {
           return tied_.at(other).holds.together == own->together;
         }))) {
      refuse(position, "together",
             "jobs that start together cannot wait for each other. Remove `after` or `throttle`.");
    }
    Job job = jobs[position];
    job.holds = std::make_shared<JobHolds>(std::move(holds));
    jobs.packed()[position] = jobs.pack(std::move(job));
  }
}

}  // namespace tenantsim
