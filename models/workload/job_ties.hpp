#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "models/workload/job_holds.hpp"
#include "models/workload/job_list.hpp"
#include "models/workload/request.hpp"

namespace tenantsim {

/// Collects what ties a workload's jobs to times and to each other, and gives each such job its JobHolds.
class JobTies {
 public:
  /// Throws for the job with this position: its key, and what is wrong with it.
  using Refuse = std::function<void(std::size_t, const std::string&, const std::string&)>;

  /// `array` is the name of the job's array, if it is in one.
  void add(std::size_t position, const JobRequest& request, const Job& job, const std::string& array);
  void finish(JobList& jobs, const Refuse& refuse);

 private:
  struct Array {
    std::vector<std::size_t> tasks;
    std::vector<std::size_t> dependents;
    std::size_t free_tasks = 0;  ///< In the search for cycles.
  };
  struct Tied {
    JobHolds holds;
    std::vector<std::string> after;
    bool is_from_file = false;
    std::vector<std::size_t> dependents;
    std::size_t unmet = 0;
    Array* array = nullptr;
  };

  void resolve_dependencies(const JobList& jobs, const Refuse& refuse);
  void refuse_cycles(const Refuse& refuse);

  std::map<std::size_t, Tied> tied_;  ///< By the job's position.
  std::map<std::string, Array> arrays_;
  std::map<std::uint64_t, int> components_;
};

}  // namespace tenantsim
