#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/workload/request_list.hpp"
#include "sim/parameters.hpp"
#include "sim/random.hpp"

namespace tenantsim {

/// Jobs of one size, with log-normal runtimes.
struct JobShape {
  int gpus = 1;
  Duration median;
  double sigma = 0;

  void declare(Parameters& p);
  Duration draw_runtime(Random& random, Duration longest) const;
  /// Draws the total runtime of a job that is running at a given moment. This is length-biased: long jobs are more
  /// likely to be running.
  Duration draw_running_runtime(Random& random, Duration longest) const;
  double mean_runtime_s(Duration longest) const;
  double mean_gpu_seconds(Duration longest) const { return gpus * mean_runtime_s(longest); }
};

struct SizeClass : JobShape {
  double weight = 1;

  void declare(Parameters& p);
};

/// Many similar jobs at once, such as a hyperparameter sweep.
struct Burst : JobShape {
  std::optional<Time> at;
  std::optional<Duration> every;
  int jobs = 100;
  Duration spread;

  void declare(Parameters& p);
  double expected_count(Duration duration) const;
};

/// One tenant's jobs: a Poisson stream with daily and weekly cycles, and bursts. Time 0 is a Monday's midnight.
struct Arrivals {
  std::string mix = "venus";
  std::optional<double> load;
  std::optional<double> jobs_per_day;
  std::vector<SizeClass> sizes;
  int min_gpus = 1;
  std::optional<int> max_gpus;
  std::optional<Duration> max_runtime;
  double daily_swing = 0;
  double peak_hour = 14;
  double weekend = 1;
  std::optional<double> limit_factor;
  std::string pool;
  std::vector<Burst> bursts;
  /// Jobs that arrived before time 0 may still be running then. Set from workload.start.
  bool carries_over = false;

  void declare(Parameters& p);

  /// The classes of `sizes` between min_gpus and max_gpus.
  std::vector<SizeClass> kept_sizes() const;
  /// The means over the stream's jobs; 0 if no size is kept.
  double mean_gpu_seconds() const;
  double mean_runtime_s() const;
  /// The expected work of all bursts.
  double burst_gpu_seconds(Duration duration) const;
  /// The stream's rate at a time ÷ its mean over a week.
  double intensity(double seconds) const;
};

/// The jobs that arrive before `duration`, when the stream brings `jobs_per_s` on average. The n-th job of the stream
/// is the same job at any rate. After them come those that are carried over from before time 0.
RequestList draw_jobs(const Arrivals& arrivals, const std::string& tenant, double jobs_per_s, Duration duration,
                      std::uint64_t seed);

}  // namespace tenantsim
