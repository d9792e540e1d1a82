// Draws a job's runtime from those of jobs like it.
//
// A job belongs to ever wider groups: its user's jobs of the same limit and size, of the same limit, all its user's,
// and so on to the whole site. A draw uses a group with the chance n / (n + k), where n is how many of the group's jobs
// ran longer than this one has so far, and otherwise tries the next. Within a group, the Kaplan-Meier estimate counts
// a job that is still running as lasting at least that long; without that, long jobs would seem rarer than they are.
// What is left beyond a group's longest job is drawn from the next group.
//
// Runtimes are compared across limits as runtime / limit^e, with the exponent e fitted within users. The quantiles of a
// batch's jobs are tied by a Gaussian copula, whose correlation is fitted too. So, loosely, are those of a user's jobs.

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "studies/forecast/observed_jobs.hpp"

namespace tenantsim {

class RuntimeModel {
 public:
  /// It refers to `jobs`.
  explicit RuntimeModel(std::span<const ObservedJob> jobs);
  RuntimeModel(const RuntimeModel&) = delete;
  RuntimeModel& operator=(const RuntimeModel&) = delete;

  /// The whole runtime of the job at this position, given how long it has run.
  Duration draw(std::size_t job, std::uint64_t seed) const { return draw(job, seed, 0, jobs_[job].ran); }
  /// That of a new job like it. Each `copy` above 0 of a batch is a batch of its own.
  Duration draw_new(std::size_t job, std::uint64_t seed, std::uint64_t copy) const { return draw(job, seed, copy, {}); }

  double limit_exponent() const { return limit_exponent_; }
  double batch_correlation() const { return batch_correlation_; }

 private:
  static constexpr std::size_t kGroups = 6;

  /// A group's scaled runtimes in ascending order, and the part of its jobs that lasts beyond each.
  struct SurvivalCurve {
    std::vector<std::pair<double, bool>> runtimes;  ///< The flag marks a job that is still running.
    std::vector<double> survival;
  };

  static std::array<std::uint64_t, kGroups> groups_of(const ObservedJob& job);
  double scale_of(const ObservedJob& job) const;
  void fit_limit_exponent();
  void fit_batch_correlation();
  void build_curves();
  Duration draw(std::size_t job, std::uint64_t seed, std::uint64_t copy, Duration ran) const;

  std::span<const ObservedJob> jobs_;
  double limit_exponent_ = 1;
  double batch_correlation_ = 0;
  std::unordered_map<std::uint64_t, SurvivalCurve> curves_;
};

}  // namespace tenantsim
