#include "models/workload/arrivals.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include <boost/math/special_functions/erf.hpp>
#include <fmt/core.h>

#include "sim/statistics.hpp"

namespace tenantsim {
namespace {

constexpr double kWeekdays = 5;
// The default cap on runtimes. A log-normal's tail is unbounded, and one extreme draw would outweigh all other work.
constexpr Duration kLongestDraw = kDay * 365;

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
double normal_quantile(double p) { return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * p); }

/// Generated times are whole milliseconds, which keeps the tables readable.
Duration whole_milliseconds(double seconds) { return kMillisecond * (from_seconds(seconds).ns / kMillisecond.ns); }

double total_weight(const std::vector<SizeClass>& sizes) {
  double weights = 0;
  for (const SizeClass& size : sizes) weights += size.weight;
  return weights;
}

class ArrivalGenerator {
 public:
  ArrivalGenerator(const Arrivals& arrivals, const std::string& tenant, Duration duration, std::uint64_t seed)
      : arrivals_(arrivals), tenant_(tenant), tenant_key_(key_of(tenant)), duration_(duration), seed_(seed) {}

  /// Candidates come at the peak rate, and each is kept in proportion to the rate at its time (thinning).
  void add_stream(double jobs_per_s) {
    const std::vector<SizeClass> sizes = arrivals_.kept_sizes();
    const double weights = total_weight(sizes);
    const double peak = peak_intensity();
    Random times(seed_, "arrival times", tenant_key_);
    std::uint64_t count = 0;
    double at_s = times.exponential(1 / (jobs_per_s * peak));
    while (at_s < duration_.seconds()) {
      if (times.uniform() * peak < arrivals_.intensity(at_s)) {
        Random random(seed_, "job shapes", mix(tenant_key_, count));
        double draw = random.uniform() * weights;
        auto size = sizes.begin();
        for (; size + 1 != sizes.end() && draw >= size->weight; ++size) draw -= size->weight;
        add(fmt::format("{}-{}", tenant_, count++), at_s, size->gpus,
            size->draw_runtime(random, arrivals_.max_runtime.value_or(kLongestDraw)), random);
      }
      at_s += times.exponential(1 / (jobs_per_s * peak));
    }
  }

  /// The stream's jobs that arrived before time 0 and would still be running, had each started on arrival. Their number
  /// is Poisson with mean rate × mean runtime, their runtimes are length-biased, and each is a uniform part of the way
  /// through. Thinning by the rate at each one's arrival makes that exact for the daily and weekly cycles too.
  void add_carried_over(double jobs_per_s) {
    const std::vector<SizeClass> sizes = arrivals_.kept_sizes();
    const Duration longest = arrivals_.max_runtime.value_or(kLongestDraw);
    const double weights = total_weight(sizes);
    const double peak = peak_intensity();
    for (std::size_t kind = 0; kind < sizes.size(); ++kind) {
      const SizeClass& size = sizes[kind];
      const double expected = jobs_per_s * peak * size.weight / weights * size.mean_runtime_s(longest);
      const std::uint64_t key = mix(tenant_key_, kind);
      Random gaps(seed_, "carried-over count", key);
      std::uint64_t count = 0;
      for (double sum = gaps.exponential(1); sum < expected; sum += gaps.exponential(1), ++count) {
        Random random(seed_, "carried-over shapes", mix(key, count));
        const Duration runtime = size.draw_running_runtime(random, longest);
        const double arrived_s = -runtime.seconds() * random.uniform();
        if (random.uniform() * peak >= arrivals_.intensity(arrived_s)) continue;
        carry_over(fmt::format("{}-earlier{}.{}", tenant_, kind, count), arrived_s, size.gpus, runtime, random);
      }
    }
  }

  /// Adds what remains at time 0 of earlier random bursts. It looks back as far as the run is long, so that drawing
  /// them never costs more than drawing the run's own bursts.
  void add_carried_over_bursts(std::size_t kind) {
    const Burst& burst = arrivals_.bursts[kind];
    const std::uint64_t key = mix(tenant_key_, kind);
    Random times(seed_, "carried-over burst times", key);
    double ago_s = times.exponential(burst.every->seconds());
    for (std::uint64_t count = 0; ago_s < duration_.seconds(); ++count) {
      for (int job = 0; job < burst.jobs; ++job) {
        Random random(seed_, "carried-over burst shapes", mix(mix(key, count), static_cast<std::uint64_t>(job)));
        const Duration runtime = burst.draw_runtime(random, kLongestDraw);
        const double arrived_s = burst.spread.seconds() * job / burst.jobs - ago_s;
        if (arrived_s + runtime.seconds() <= 0) continue;
        carry_over(fmt::format("{}-earlier-burst{}.{}.{}", tenant_, kind, count, job), arrived_s, burst.gpus, runtime,
                   random);
      }
      ago_s += times.exponential(burst.every->seconds());
    }
  }

  void add_bursts(std::size_t kind) {
    const Burst& burst = arrivals_.bursts[kind];
    const std::uint64_t key = mix(tenant_key_, kind);
    Random times(seed_, "burst times", key);
    const double every_s = burst.every.value_or(kNever).seconds();
    double at_s = burst.at ? burst.at->seconds() : times.exponential(every_s);
    for (std::uint64_t count = 0; at_s < duration_.seconds(); ++count) {
      for (int job = 0; job < burst.jobs; ++job) {
        Random random(seed_, "burst shapes", mix(mix(key, count), static_cast<std::uint64_t>(job)));
        add(fmt::format("{}-burst{}.{}.{}", tenant_, kind, count, job),
            at_s + burst.spread.seconds() * job / burst.jobs, burst.gpus, burst.draw_runtime(random, kLongestDraw),
            random);
      }
      at_s += burst.at ? every_s : times.exponential(every_s);
    }
  }

  RequestList take() { return std::move(jobs_); }

 private:
  double peak_intensity() const {
    const double peak_s = arrivals_.peak_hour * kHour.seconds();
    return std::max(arrivals_.intensity(peak_s), arrivals_.intensity(peak_s + kWeekdays * kDay.seconds()));
  }

  /// Adds the part of a job that lies after time 0. The tail of a burst that began earlier is added whole.
  void carry_over(const std::string& id, double arrived_s, int gpus, Duration runtime, Random& random) {
    const Duration age = whole_milliseconds(std::max(0.0, -arrived_s));
    if (age >= runtime || arrived_s >= duration_.seconds()) return;
    add(id, std::max(0.0, arrived_s), gpus, runtime, random, age);
  }

  void add(const std::string& id, double submit_s, int gpus, Duration runtime, Random& random, Duration age = {}) {
    if (submit_s >= duration_.seconds()) return;
    RequestList::Row row{.id = id, .submit = whole_milliseconds(submit_s), .runtime = runtime - age};
    if (arrivals_.limit_factor) {
      const double factor = 1 + (*arrivals_.limit_factor - 1) * 2 * random.uniform();
      row.limit = std::max(runtime, whole_milliseconds(runtime.seconds() * factor)) - age;
    }
    if (const auto known = kinds_.find({gpus, age}); known != kinds_.end()) {
      row.kind = known->second;
      return jobs_.add_row(row);
    }
    kinds_[{gpus, age}] = jobs_.push_back({.id = id,
                                           .tenant = tenant_,
                                           .gpus = gpus,
                                           .submit = row.submit,
                                           .runtime = row.runtime,
                                           .age = age,
                                           .limit = arrivals_.limit_factor ? std::optional(row.limit) : std::nullopt,
                                           .pool = arrivals_.pool});
  }

  const Arrivals& arrivals_;
  const std::string& tenant_;
  std::uint64_t tenant_key_;
  Duration duration_;
  std::uint64_t seed_;
  RequestList jobs_;
  std::map<std::pair<int, Duration>, std::size_t> kinds_;  ///< Of `jobs_`, by GPUs and age.
};

}  // namespace

void JobShape::declare(Parameters& p) {
  p.add("gpus", gpus, "GPUs of each job").at_least(1);
  p.add("median", median, "median runtime").at_least(kMillisecond).required();
  p.add("sigma", sigma, "standard deviation of the runtime's logarithm; 0 makes all runtimes equal").between(0, 6);
}

Duration JobShape::draw_runtime(Random& random, Duration longest) const {
  return std::clamp(whole_milliseconds(median.seconds() * std::exp(sigma * random.normal())), kMillisecond, longest);
}

// Weighting a log-normal density by the runtime gives another, whose logarithm is higher by sigma squared.
Duration JobShape::draw_running_runtime(Random& random, Duration longest) const {
  if (sigma == 0) return std::min(median, longest);
  const double z = std::log(longest.seconds() / median.seconds()) / sigma;
  if (random.uniform() * mean_runtime_s(longest) < longest.seconds() * normal_cdf(-z)) return longest;
  const double normal = normal_quantile(random.uniform() * normal_cdf(z - sigma));
  return std::clamp(whole_milliseconds(median.seconds() * std::exp(sigma * (sigma + normal))), kMillisecond, longest);
}

double JobShape::mean_runtime_s(Duration longest) const {
  if (sigma == 0) return std::min(median, longest).seconds();
  const double z = std::log(longest.seconds() / median.seconds()) / sigma;
  const double below_cap = median.seconds() * std::exp(sigma * sigma / 2) * normal_cdf(z - sigma);
  return below_cap + longest.seconds() * normal_cdf(-z);
}

void SizeClass::declare(Parameters& p) {
  JobShape::declare(p);
  p.add("weight", weight, "relative frequency of this size among the stream's jobs").between(0, 1e9);
}

void Burst::declare(Parameters& p) {
  p.add("at", at, "time of the first burst; without it, bursts come at random");
  p.add("every", every, "time between bursts: exact if `at` is given, and otherwise the mean").at_least(kSecond);
  p.add("jobs", jobs, "jobs in a burst").between(1, kMaxJobs);
  p.add("spread", spread, "time over which the jobs of a burst are submitted");
  JobShape::declare(p);
}

double Burst::expected_count(Duration duration) const {
  const double every_s = every.value_or(kNever).seconds();
  return at ? std::max(0.0, std::ceil((duration - *at).seconds() / every_s)) : duration.seconds() / every_s;
}

void Arrivals::declare(Parameters& p) {
  p.add("mix", mix, "a job mix from the catalog, which supplies the keys omitted here");
  p.add("load", load,
        "the stream's mean demand for GPU time, as a fraction of the cluster's; a relative weight if workload.load is "
        "set")
      .between(0, 100);
  p.add("jobs_per_day", jobs_per_day, "the stream's mean arrival rate, as an alternative to `load`")
      .between(0, 1e9)
      .unused_when(load.has_value(), "load is given");
  p.add("sizes", sizes, "the stream's job sizes, and the runtimes of each");
  p.add("min_gpus", min_gpus, "omits job sizes below this").at_least(1);
  p.add("max_gpus", max_gpus,
        "omits job sizes above this; by default, sizes of the mix that do not fit in the pool are omitted")
      .at_least(1);
  p.add("max_runtime", max_runtime,
        "caps the stream's runtimes; by default the mix's cap, or a year if you give your own sizes")
      .at_least(kMillisecond);
  p.add("daily_swing", daily_swing, "amplitude of the daily cycle of arrivals, as a fraction of the mean rate")
      .between(0, 1);
  p.add("peak_hour", peak_hour, "hour of the day with the highest rate").between(0, 24);
  p.add("weekend", weekend, "the rate on Saturday and Sunday ÷ that on weekdays; time 0 is Monday 00:00")
      .between(0, 100);
  p.add("limit_factor", limit_factor,
        "mean of the users' time limit ÷ the runtime, drawn uniformly from 1 upwards; by default limits are exact")
      .between(1, 1000);
  p.add("pool", pool, "the pool in which the jobs run; by default the first");
  p.add("bursts", bursts, "batches of similar jobs, in addition to the stream");
}

std::vector<SizeClass> Arrivals::kept_sizes() const {
  std::vector<SizeClass> kept = sizes;
  std::erase_if(kept, [&](const SizeClass& size) {
    return size.weight == 0 || size.gpus < min_gpus || size.gpus > max_gpus.value_or(size.gpus);
  });
  return kept;
}

double Arrivals::mean_gpu_seconds() const {
  double weights = 0;
  double work = 0;
  for (const SizeClass& size : kept_sizes()) {
    weights += size.weight;
    work += size.weight * size.mean_gpu_seconds(max_runtime.value_or(kLongestDraw));
  }
  return weights > 0 ? work / weights : 0;
}

double Arrivals::mean_runtime_s() const {
  const std::vector<SizeClass> kept = kept_sizes();
  double total = 0;
  for (const SizeClass& size : kept) total += size.weight * size.mean_runtime_s(max_runtime.value_or(kLongestDraw));
  return ratio(total, total_weight(kept));
}

double Arrivals::burst_gpu_seconds(Duration duration) const {
  double work = 0;
  for (const Burst& burst : bursts) {
    work += burst.expected_count(duration) * burst.jobs * burst.mean_gpu_seconds(kLongestDraw);
  }
  return work;
}

double Arrivals::intensity(double seconds) const {
  const double days = seconds / kDay.seconds();
  const double daily = 1 + daily_swing * std::cos(2 * std::numbers::pi * (days - peak_hour / 24));
  const double weekly = days - 7 * std::floor(days / 7) < kWeekdays ? 1 : weekend;
  return daily * weekly * 7 / (kWeekdays + (7 - kWeekdays) * weekend);
}

RequestList draw_jobs(const Arrivals& arrivals, const std::string& tenant, double jobs_per_s, Duration duration,
                      std::uint64_t seed) {
  ArrivalGenerator generator(arrivals, tenant, duration, seed);
  if (jobs_per_s > 0) generator.add_stream(jobs_per_s);
  for (std::size_t kind = 0; kind < arrivals.bursts.size(); ++kind) generator.add_bursts(kind);
  if (!arrivals.carries_over) return generator.take();
  if (jobs_per_s > 0) generator.add_carried_over(jobs_per_s);
  for (std::size_t kind = 0; kind < arrivals.bursts.size(); ++kind) {
    if (!arrivals.bursts[kind].at) generator.add_carried_over_bursts(kind);
  }
  return generator.take();
}

}  // namespace tenantsim
