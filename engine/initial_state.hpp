#pragma once

#include <string>
#include <vector>

#include "models/workload/job_list.hpp"

namespace tenantsim {

/// The state of the cluster at time 0, such as a snapshot of a real queue. It refers by name to jobs of the workload,
/// which says what they are: tenant, size, whole runtime and time limit. It replaces their submit times.
///
/// Running jobs count in the summary like those that `workload.start: steady` draws: in GPU time from time 0 on, but
/// not in job counts or waits. The wait and job time of a waiting job include its wait before time 0. Its time in
/// the queue by cause does not, and it is left out of finish-time fairness, since neither is known before time 0.
/// A workload with `arrivals` should set `workload.start: empty`, or it adds drawn running jobs to these.
struct InitialState {
  struct Running {
    std::string job;
    Time submit;                  ///< At or before `start`.
    Time start;                   ///< Before time 0. The job's time limit counts from here.
    std::vector<NodeShare> gpus;  ///< On each of its nodes.
    Duration work_done;           ///< Of its runtime. An eviction or a fault loses what no checkpoint has saved.
  };
  struct Waiting {
    std::string job;
    Time submit;  ///< At or before time 0.
  };
  /// Past usage for fair share, already decayed to time 0. It is added to the account and to all accounts above it.
  struct Usage {
    std::string tenant;
    std::string project;
    std::string user;
    double gpu_seconds = 0;
  };

  std::vector<Running> running;
  std::vector<Waiting> waiting;
  std::vector<Usage> usage;
};

/// Gives the named jobs their submit times and ages, and keeps `jobs` in order of submit time. Throws InputError for a
/// state that is impossible whatever GPUs are free; JobLifecycle::restore() checks the GPUs.
void apply_initial_state(const InitialState& initial, bool has_backlog, JobList& jobs);

/// Throws InputError. `problem` completes "the job NAME ...", and says how to mend the state.
[[noreturn]] void refuse_initial_job(const std::string& job, const std::string& problem);

}  // namespace tenantsim
