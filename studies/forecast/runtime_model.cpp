#include "studies/forecast/runtime_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <utility>

#include "sim/random.hpp"

namespace tenantsim {
namespace {

struct RuntimeGroupRule {
  std::size_t latest_jobs;  ///< Users change what they run, so older ones are left out.
  double jobs_for_even_odds;
};
/// Chosen on the first half of the KTH-SP2 log. Smaller odds give ranges that are too narrow, and no smaller errors.
constexpr std::array<RuntimeGroupRule, 6> kRuntimeGroupRules{
    {{20, 14}, {40, 14}, {100, 30}, {300, 80}, {500, 8}, {5000, 1}}};

/// What a user runs now differs from their history, and in the same way for all their jobs.
constexpr double kCorrelationOfUsersJobs = 0.2;
constexpr double kRanToItsLimit = std::numeric_limits<double>::infinity();
/// Slurm looks for jobs past their limits twice a minute, and then gives them KillWait.
constexpr Duration kTimeToKill = kMinute;
constexpr Duration kLongestOverrun = kMinute * 10;
constexpr Duration kScaleWithoutLimit = kDay;

bool reached_limit(const ObservedJob& job) { return job.has_ended && job.limit && job.ran >= *job.limit; }

/// Where no job says anything: log-uniform from a fiftieth of the limit to one and a half times it, so that about one
/// job in eleven reaches its limit. A job without a limit may last up to ten times as long as it has.
double uninformed_runtime_s(std::optional<Duration> limit, double at_least_s, double quantile) {
  const double reference_s = limit.value_or(kScaleWithoutLimit).seconds();
  const double from_s = std::max(at_least_s, reference_s / 50);
  const double to_s = std::max(from_s * (limit ? 1 : 10), reference_s * 1.5);
  return from_s * std::pow(to_s / from_s, quantile);
}

}  // namespace

RuntimeModel::RuntimeModel(std::span<const ObservedJob> jobs) : jobs_(jobs) {
  fit_limit_exponent();
  fit_batch_correlation();
  build_curves();
}

std::array<std::uint64_t, RuntimeModel::kGroups> RuntimeModel::groups_of(const ObservedJob& job) {
  const auto limit = static_cast<std::uint64_t>(job.limit.value_or(kNever).ns);
  const std::uint64_t user_and_limit = mix(job.user, limit);
  return {mix(user_and_limit, to_index(job.gpus)), user_and_limit, job.user, mix(job.account, 1), mix(limit, 2), 0};
}

double RuntimeModel::scale_of(const ObservedJob& job) const {
  return std::pow(std::max(kSecond, job.limit.value_or(kScaleWithoutLimit)).seconds(), limit_exponent_);
}

/// The slope of log runtime over log limit within users, drawn towards 1 where their limits hardly vary.
void RuntimeModel::fit_limit_exponent() {
  struct Sums {
    double count = 0;
    double x = 0;
    double y = 0;
    double xx = 0;
    double xy = 0;
  };
  std::map<std::uint64_t, Sums> of_users;
  for (const ObservedJob& job : jobs_) {
    if (!job.has_ended || !job.limit) continue;
    const double x = std::log(std::max(kSecond, *job.limit).seconds());
    const double y = std::log(std::max(kSecond, job.ran).seconds());
    Sums& sums = of_users[job.user];
    sums = {sums.count + 1, sums.x + x, sums.y + y, sums.xx + x * x, sums.xy + x * y};
  }
  double variation = 1;
  double covariation = 1;
  for (const auto& [user, sums] : of_users) {
    variation += sums.xx - sums.x * sums.x / sums.count;
    covariation += sums.xy - sums.x * sums.y / sums.count;
  }
  limit_exponent_ = std::clamp(covariation / variation, 0.0, 1.0);
}

/// The rank correlation of successive jobs of a batch, ranked among their user's jobs of that limit. It starts from 0.5
/// with the weight of ten pairs.
void RuntimeModel::fit_batch_correlation() {
  std::unordered_map<std::uint64_t, std::vector<Duration>> runtimes;
  for (const ObservedJob& job : jobs_) {
    if (job.has_ended) runtimes[groups_of(job)[1]].push_back(job.ran);
  }
  for (auto& [group, all] : runtimes) std::ranges::sort(all);
  constexpr double kVariationOfTenPairs = 10.0 / 12;
  double variation = kVariationOfTenPairs;
  double covariation = kVariationOfTenPairs / 2;
  std::unordered_map<std::uint64_t, double> last_of_batch;
  for (const ObservedJob& job : jobs_) {
    if (!job.has_ended) continue;
    const std::vector<Duration>& all = runtimes[groups_of(job)[1]];
    const auto [first, end] = std::ranges::equal_range(all, job.ran);
    const double rank =
        static_cast<double>((first - all.begin()) - (all.end() - end)) / 2 / static_cast<double>(all.size());
    const auto [last, is_first] = last_of_batch.try_emplace(job.batch, rank);
    if (is_first) continue;
    variation += (rank * rank + last->second * last->second) / 2;
    covariation += rank * std::exchange(last->second, rank);
  }
  batch_correlation_ = std::clamp(covariation / variation, 0.0, 0.95);
}

void RuntimeModel::build_curves() {
  std::vector<std::pair<Time, std::size_t>> started;
  for (std::size_t index = 0; index < jobs_.size(); ++index) {
    if (const std::optional<Time>& start = jobs_[index].start) started.emplace_back(Time{} - *start, index);
  }
  std::ranges::sort(started);
  for (const auto& [age, index] : started) {
    const ObservedJob& job = jobs_[index];
    const double scaled = reached_limit(job) ? kRanToItsLimit : job.ran.seconds() / scale_of(job);
    const std::array<std::uint64_t, kGroups> groups = groups_of(job);
    for (std::size_t level = 0; level < kGroups; ++level) {
      SurvivalCurve& curve = curves_[groups[level]];
      // Only jobs that have ended use up the room, or a large batch that is running would hide all earlier ones.
      if (curve.survival.size() == kRuntimeGroupRules[level].latest_jobs) continue;
      curve.runtimes.emplace_back(scaled, !job.has_ended);
      if (job.has_ended) curve.survival.emplace_back();
    }
  }
  for (auto& [group, curve] : curves_) {
    std::ranges::sort(curve.runtimes);
    curve.survival.clear();
    double part = 1;
    for (const auto& [runtime, is_running] : curve.runtimes) {
      if (!is_running) part *= 1 - 1 / static_cast<double>(curve.runtimes.size() - curve.survival.size());
      curve.survival.push_back(part);
    }
  }
}

Duration RuntimeModel::draw(std::size_t job, std::uint64_t seed, std::uint64_t copy, Duration ran) const {
  const ObservedJob& own = jobs_[job];
  Random of_job(seed, "runtime", mix(own.key, copy));
  Random of_batch(seed, "runtime of a batch", mix(own.batch, copy));
  std::optional<Duration> limit = own.limit;
  if (limit && ran > *limit + kLongestOverrun) limit.reset();  // The site lets jobs overrun.
  if (limit && ran >= *limit) return ran + from_seconds(of_job.uniform() * kTimeToKill.seconds());
  const auto within_bounds = [&](double runtime_s) {
    return std::clamp(from_seconds(runtime_s), ran, limit.value_or(std::max(ran, kDay * 3650)));
  };

  const double in_batch =
      std::sqrt(batch_correlation_) * of_batch.normal() + std::sqrt(1 - batch_correlation_) * of_job.normal();
  const double score = std::sqrt(kCorrelationOfUsersJobs) * Random(seed, "runtimes of a user", own.user).normal() +
                       std::sqrt(1 - kCorrelationOfUsersJobs) * in_batch;
  const double scale = scale_of(own);
  const std::array<std::uint64_t, kGroups> groups = groups_of(own);
  double at_least = ran.seconds() / scale;
  std::optional<double> quantile;
  const auto normal_quantile = [](double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; };
  for (std::size_t level = 0; level < kGroups; ++level) {
    const double choice = of_batch.uniform();
    const auto found = curves_.find(groups[level]);
    if (found == curves_.end()) continue;
    const auto& [runtimes, survival] = found->second;
    const auto first = std::ranges::upper_bound(runtimes, std::pair(at_least, true)) - runtimes.begin();
    const auto longer = static_cast<double>(std::ssize(runtimes) - first);
    if (choice * (longer + kRuntimeGroupRules[level].jobs_for_even_odds) >= longer) continue;
    if (!quantile) {  // A small sample is itself off, and by the same amount for all who draw from it.
      const double shared = 1 / (longer + 2);
      quantile = normal_quantile(std::sqrt(shared) * Random(seed, "runtimes of a group", groups[level]).normal() +
                                 std::sqrt(1 - shared) * score);
    }
    const double target = (first == 0 ? 1 : survival[to_index(first - 1)]) * (1 - *quantile);
    const auto drawn = std::lower_bound(survival.begin() + first, survival.end(), target, std::greater());
    if (drawn == survival.end()) {
      quantile = 1 - target / survival.back();
      at_least = std::max(at_least, runtimes.back().first);
      continue;
    }
    const double scaled = runtimes[to_index(drawn - survival.begin())].first;
    if (scaled < kRanToItsLimit || limit) return within_bounds(scaled * scale);
    break;
  }
  return within_bounds(uninformed_runtime_s(limit, std::min(at_least * scale, kNever.seconds()),
                                            quantile.value_or(normal_quantile(score))));
}

}  // namespace tenantsim
