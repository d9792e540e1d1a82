#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/workload/trace.hpp"

namespace tenantsim {

// Reasons that several formats share. In a note, each follows a count: "3 rows without GPUs".
inline constexpr std::string_view kWithoutGpus = "without GPUs";
inline constexpr std::string_view kNeverRan = "that never ran";
inline constexpr std::string_view kStartsEarly =
    "with a start time before the submit time, and therefore no recorded wait";

/// Collects the jobs of a real cluster's log, and counts what had to be left out or adjusted.
class TraceBuilder {
 public:
  explicit TraceBuilder(std::string name) : trace_{.name = std::move(name)} {}

  std::vector<JobRequest>& jobs() { return jobs_; }
  /// Adds a job that is known to have started at this time.
  JobRequest& add(JobRequest job, Time start);
  /// These count a row that is skipped, or a job that is adjusted, for the notes. The text must outlive the builder.
  void leave_out(std::string_view why, std::string_view what = "row") { count("left out", what, why); }
  void keep(std::string_view how) { count("kept", "job", how); }

  /// Makes the first submit of a job with GPUs time 0, and keeps of other jobs what was left of them then. `origin` is
  /// the date of the present time 0, since 1970.
  void start_at_first_submit(Time origin);
  /// Gives each repeat of an id a suffix: #2, #3 and so on.
  Trace finish();

 private:
  struct Tally {
    std::string_view verdict;
    std::string_view what;
    std::string_view why;
    std::int64_t count = 0;
  };

  void count(std::string_view verdict, std::string_view what, std::string_view why);

  Trace trace_;
  std::vector<JobRequest> jobs_;
  std::vector<Tally> tallies_;
};

}  // namespace tenantsim
