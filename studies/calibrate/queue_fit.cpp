#include "studies/calibrate/queue_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include <boost/math/distributions/binomial.hpp>
#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"
#include "studies/common/parallel.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kFewestJobsOfPart = 20;
constexpr std::size_t kMaxPoolsFitted = 4;
constexpr int kSearchRounds = 2;
/// A setting changes only if that takes this part off the error on the fitted jobs.
constexpr double kLeastFittedGain = 0.02;
constexpr double kLeastHeldOutGain = 0.05;
constexpr std::size_t kHeldOutBlocks = 10;
constexpr double kSignTestLevel = 0.06;  ///< 8 blocks of 10 pass.
constexpr int kLongestOverheadS = 900;
constexpr double kLeastShareOnBeat = 0.8;

/// A setting to search, in whole seconds or nodes.
struct Unknown {
  std::string key;
  bool is_time = true;
  std::vector<int> first_tries;
  bool is_refined = true;  ///< Whether the values between those are tried.
  int guess = 0;           ///< Read off the log.

  Duration stated_time;  ///< As the scenario has it, like `initial`, which is rounded.
  int initial = 0;

  std::string text(int value) const {
    if (!is_time) return std::to_string(value);
    return to_text(value == initial ? stated_time : kSecond * value);
  }
};

using FitPoint = std::vector<int>;  ///< A value for each Unknown.

/// The most frequent number of seconds from one job's recorded end to the start of a job that was waiting then.
int commonest_handover_s(std::span<const WaitPair> pairs, Time split) {
  constexpr std::ptrdiff_t kEndsPerStart = 256;
  std::vector<Time> ends;
  ends.reserve(pairs.size());
  for (const WaitPair& pair : pairs) ends.push_back(recorded_end(*pair.record->job));
  std::ranges::sort(ends);
  std::vector<int> counts(kLongestOverheadS + 1);
  for (const WaitPair& pair : pairs) {
    const Time start = recorded_start(*pair.record->job);
    if (start >= split) continue;
    const auto last = std::ranges::upper_bound(ends, start);
    const auto first = std::ranges::lower_bound(ends, start - std::min(pair.recorded, kSecond * kLongestOverheadS));
    for (auto end = last - std::min(last - first, kEndsPerStart); end != last; ++end)
      ++counts[to_index(std::lround((start - *end).seconds()))];
  }
  return static_cast<int>(std::ranges::max_element(counts) - counts.begin());
}

constexpr auto kPassIntervalsS = std::to_array({0, 5, 10, 15, 20, 30, 60, 120, 300, 600});

/// The longest interval on whose beat most recorded starts are, or 0.
int beat_of_starts_s(std::span<const WaitPair> pairs, Time split) {
  for (const int interval_s : kPassIntervalsS | std::views::drop(1) | std::views::reverse) {
    std::vector<int> by_phase(to_index(interval_s));
    int all = 0;
    for (const WaitPair& pair : pairs) {
      const Time start = recorded_start(*pair.record->job);
      if (start < Time{} || start >= split) continue;
      ++by_phase[to_index(start.ns / kSecond.ns % interval_s)];
      ++all;
    }
    if (std::ranges::max(by_phase) > kLeastShareOnBeat * all) return interval_s;
  }
  return 0;
}

/// The nodes of the pool that its busiest recorded moment left free.
int nodes_never_used(std::span<const WaitPair> pairs, Time split, const Pool& pool, const Layout& layout) {
  RecordedUse use;
  for (const WaitPair& pair : pairs) {
    const PackedJob& job = *pair.record->job;
    if (&layout[job.pool] == &pool && recorded_start(job) < split) use.add(job);
  }
  use.finish();
  return std::clamp(static_cast<int>((pool.gpus() - use.peak()) / pool.node.gpus), 0, pool.nodes / 2);
}

/// `pairs` are the jobs submitted before the split.
std::vector<Unknown> unknowns_of(const PreparedScenario& setup, std::span<const WaitPair> pairs, Time split) {
  std::vector<Unknown> unknowns{{.key = "scheduler.overhead",
                                 .first_tries = {0, 1, 2, 4, 8, 15, 30, 60, 120, 300, kLongestOverheadS},
                                 .guess = commonest_handover_s(pairs, split),
                                 .stated_time = setup.scenario.scheduler.overhead}};
  if (!setup.scenario.scheduler.slurm) {  // Slurm's files state when its passes run.
    unknowns.push_back({.key = "scheduler.interval",
                        .first_tries = {kPassIntervalsS.begin(), kPassIntervalsS.end()},
                        .is_refined = false,
                        .guess = beat_of_starts_s(pairs, split),
                        .stated_time = setup.scenario.scheduler.interval});
  }
  for (Unknown& unknown : unknowns) unknown.initial = static_cast<int>(std::min(unknown.stated_time, kDay).seconds());
  std::vector<const Pool*> pools;
  for (const Pool& pool : setup.layout.pools()) {
    if (pool.nodes > 1 && pool.gpus() > 0) pools.push_back(&pool);
  }
  stable_sort_indirect(pools, std::greater(), [](const Pool* pool) { return pool->gpus(); });
  for (const Pool* pool : std::span(pools).first(std::min(pools.size(), kMaxPoolsFitted))) {
    Unknown spares{.key = fmt::format("pools.{}.spares", pool->name),
                   .is_time = false,
                   .first_tries = {0},
                   .guess = nodes_never_used(pairs, split, *pool, setup.layout),
                   .initial = pool->spares};
    for (int part = 64; part >= 2; part /= 2) spares.first_tries.push_back(pool->nodes / part);
    unknowns.push_back(std::move(spares));
  }
  return unknowns;
}

FitPoint initial_point(std::span<const Unknown> unknowns) {
  FitPoint point;
  std::ranges::transform(unknowns, std::back_inserter(point), &Unknown::initial);
  return point;
}

Overrides overrides_at(std::span<const Unknown> unknowns, const FitPoint& point) {
  Overrides overrides;
  for (std::size_t i = 0; i < unknowns.size(); ++i) overrides.push_back({unknowns[i].key, unknowns[i].text(point[i])});
  return overrides;
}

/// Searches one setting at a time, on runs that end at the split. Every setting lengthens waits, so a search from the
/// scenario's values alone would let the first stand in for the others. A second one starts from the guesses.
class QueueSearch {
 public:
  QueueSearch(const LoadedScenario& loaded, InputCache& cache, std::span<const Unknown> unknowns, Time split)
      : loaded_(loaded), cache_(cache), unknowns_(unknowns), split_(split), initial_(initial_point(unknowns)) {}

  FitPoint run(const ProgressCallback& progress) {
    std::array<FitPoint, 2> points{initial_, {}};
    std::ranges::transform(unknowns_, std::back_inserter(points[1]), &Unknown::guess);
    evaluate({initial_});
    const std::size_t steps = kSearchRounds * unknowns_.size();
    for (std::size_t step = 0; step < steps; ++step) {
      for (FitPoint& point : points) improve(point, step % unknowns_.size());
      if (progress) progress(static_cast<double>(step + 1) / static_cast<double>(steps + 1));
    }
    return error_at(points[1]) < (1 - kLeastFittedGain) * error_at(points[0]) ? points[1] : points[0];
  }

 private:
  struct Score {
    std::int64_t rejected = 0;
    double error_s = std::numeric_limits<double>::infinity();
  };

  /// A start after the split counts as one at the split, in the log and in the simulation.
  Score score_of(const PreparedScenario& setup) const {
    const Outcome outcome = simulate(setup, setup.scenario.seed_at());
    Score score{std::ranges::count(outcome.jobs, JobState::kRejected, &JobRecord::state), 0};
    for (WaitPair pair : wait_pairs(outcome, setup.scenario.warmup)) {
      pair.recorded = std::min(pair.recorded, split_ - pair.record->job->submit);
      score.error_s += pair.error().seconds();
    }
    return score;
  }

  void evaluate(std::vector<FitPoint> points) {
    std::erase_if(points, [&](const FitPoint& point) { return !scores_.try_emplace(point).second; });
    std::deque<PreparedScenario> setups;
    std::vector<Score*> scores;
    for (const FitPoint& point : points) {
      Overrides overrides = overrides_at(unknowns_, point);
      overrides.insert(overrides.end(), {{"duration", to_text(split_)}, {"drain", "false"}});
      try {
        setups.emplace_back(loaded_.with(overrides), cache_);
        scores.push_back(&scores_[point]);
      } catch (const InputError&) {
        if (point == initial_) throw;
      }
    }
    run_in_parallel(setups.size(), 0, [&](std::size_t i) {
      try {
        *scores[i] = score_of(setups[i]);
      } catch (const InputError&) {  // As where fewer nodes cannot hold the scenario's floors or reservations.
        if (scores[i] == &scores_.at(initial_)) throw;
      }
    });
  }

  /// Rejecting a job that really ran would take its error out of the sum, so such a point never wins.
  double error_at(const FitPoint& point) const {
    const Score& score = scores_.at(point);
    return score.rejected > scores_.at(initial_).rejected ? std::numeric_limits<double>::infinity() : score.error_s;
  }

  void improve(FitPoint& current, std::size_t index) {
    const auto point_at = [&](int value) {
      FitPoint point = current;
      point[index] = value;
      return point;
    };
    std::map<int, double> errors;
    std::vector<int> tries = unknowns_[index].first_tries;
    tries.insert(tries.end(), {current[index], initial_[index], unknowns_[index].guess});
    int best = 0;
    while (!tries.empty()) {
      std::vector<FitPoint> points;
      std::ranges::transform(tries, std::back_inserter(points), point_at);
      evaluate(std::move(points));
      for (const int value : std::exchange(tries, {})) errors[value] = error_at(point_at(value));
      const auto least = std::ranges::min_element(errors, {}, [](const auto& entry) { return entry.second; });
      best = least->first;
      if (!unknowns_[index].is_refined) break;
      for (const auto beside : {least == errors.begin() ? errors.end() : std::prev(least), std::next(least)}) {
        if (beside != errors.end() && std::abs(beside->first - best) > 1) tries.push_back((beside->first + best) / 2);
      }
    }
    // A setting has to earn its change from the scenario's value, also after the others have moved.
    current[index] = errors[best] < (1 - kLeastFittedGain) * errors[initial_[index]] ? best : initial_[index];
  }

  const LoadedScenario& loaded_;
  InputCache& cache_;
  std::span<const Unknown> unknowns_;
  Time split_;
  FitPoint initial_;
  std::map<FitPoint, Score> scores_;
};

/// A run of the whole log.
struct WholeReplay {
  WholeReplay(LoadedScenario loaded, InputCache& cache)
      : setup(std::move(loaded), cache),
        outcome(simulate(setup, setup.scenario.seed_at())),
        pairs(wait_pairs(outcome, setup.scenario.warmup)) {}

  std::span<const WaitPair> submitted(Time from, Time until) const {
    const auto submit = [](const WaitPair& pair) { return pair.record->job->submit; };
    return {std::ranges::lower_bound(pairs, from, {}, submit), std::ranges::lower_bound(pairs, until, {}, submit)};
  }
  std::int64_t rejected() const { return std::ranges::count(outcome.jobs, JobState::kRejected, &JobRecord::state); }

  PreparedScenario setup;
  Outcome outcome;
  std::vector<WaitPair> pairs;
};

Time middle_submit(const WholeReplay& replay) {
  const std::string& name = replay.setup.trace->name;
  if (replay.pairs.empty()) {
    throw InputError(fmt::format(
        "{}:1: no job has a recorded start to fit to. Give sacct's output or an SWF log, or name the column of starts "
        "in workload.trace.columns.start. Leave out `load_factor` and `resample`, which discard the starts.",
        name));
  }
  const Time split = replay.pairs[replay.pairs.size() / 2].record->job->submit;
  if (const std::size_t before = replay.submitted(Time{}, split).size(); before < kFewestJobsOfPart) {
    throw InputError(fmt::format(
        "{}:1: the first half of the log has {} with a recorded start, and a fit needs {}. Export a longer period.",
        name, counted(static_cast<std::int64_t>(before), "job"), kFewestJobsOfPart));
  }
  return split;
}

/// Errors are heavy-tailed and those of neighbouring jobs are related, so this is a sign test on blocks of jobs.
void judge_on_held_out(const WholeReplay& before, const WholeReplay& after, QueueFit& fit) {
  const std::span<const WaitPair> jobs = before.submitted(fit.split, kNever);
  const auto start_of = [&](std::size_t block) {
    return block < kHeldOutBlocks ? jobs[block * jobs.size() / kHeldOutBlocks].record->job->submit : kNever;
  };
  for (std::size_t block = 0; block < kHeldOutBlocks; ++block) {
    const auto error_s = [&](const WholeReplay& replay) {
      return compare_waits(replay.submitted(start_of(block), start_of(block + 1))).error_s.mean;
    };
    const double change_s = error_s(after) - error_s(before);
    fit.better_blocks += change_s < 0 ? 1 : 0;
    fit.worse_blocks += change_s > 0 ? 1 : 0;
  }
  if (after.rejected() > before.rejected()) {
    fit.notes.push_back(fmt::format("the fitted settings reject {} that really ran.",
                                    counted(after.rejected() - before.rejected(), "held-out job")));
    return;
  }
  const boost::math::binomial by_chance(fit.better_blocks + fit.worse_blocks);
  fit.helps = fit.better_blocks > 0 && cdf(by_chance, fit.worse_blocks) <= kSignTestLevel &&
              fit.held_out.after.error_s.mean <= (1 - kLeastHeldOutGain) * fit.held_out.before.error_s.mean;
}

}  // namespace

std::vector<FittedSetting> QueueFit::changes() const {
  std::vector<FittedSetting> changed;
  std::ranges::copy_if(settings, std::back_inserter(changed),
                       [](const FittedSetting& setting) { return setting.after != setting.before; });
  return changed;
}

QueueFit fit_queue(const LoadedScenario& loaded, const ProgressCallback& progress) {
  InputCache cache;
  QueueFit fit;
  const WholeReplay before(loaded.with({}), cache);
  fit.notes = before.setup.input_notes();
  fit.split = middle_submit(before);
  std::vector<Unknown> unknowns = unknowns_of(before.setup, before.submitted(Time{}, fit.split), fit.split);
  std::vector<std::string> fixed;
  std::erase_if(unknowns, [&](const Unknown& unknown) {
    const bool is_fixed = std::ranges::count(loaded.overrides, unknown.key, &Override::key) > 0;
    if (is_fixed) fixed.push_back(unknown.key);
    return is_fixed;
  });
  if (!fixed.empty()) fit.notes.push_back(fmt::format("not fitted, because --set gives them: {}.", join(fixed, ", ")));

  const FitPoint initial = initial_point(unknowns);
  const FitPoint best = QueueSearch(loaded, cache, unknowns, fit.split).run(progress);
  for (std::size_t i = 0; i < unknowns.size(); ++i)
    fit.settings.push_back({unknowns[i].key, unknowns[i].text(initial[i]), unknowns[i].text(best[i])});

  std::optional<WholeReplay> changed;
  if (best != initial) changed.emplace(loaded.with(overrides_at(unknowns, best)), cache);
  const WholeReplay& after = changed ? *changed : before;
  fit.fitted = {compare_waits(before.submitted(Time{}, fit.split)), compare_waits(after.submitted(Time{}, fit.split))};
  fit.held_out = {compare_waits(before.submitted(fit.split, kNever)),
                  compare_waits(after.submitted(fit.split, kNever))};
  judge_on_held_out(before, after, fit);
  return fit;
}

}  // namespace tenantsim
