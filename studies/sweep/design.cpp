#include "studies/sweep/design.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "io/files/fingerprint.hpp"
#include "io/files/read_file.hpp"
#include "io/scenario/yaml_writer.hpp"
#include "sim/error.hpp"
#include "sim/random.hpp"
#include "sim/text.hpp"
#include "studies/sweep/axis.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kMaxSweepRuns = 500'000;
constexpr std::size_t kMaxSweepKeys = 50;

using Points = std::vector<std::vector<std::string>>;

/// The last key changes fastest.
Points every_combination(const std::vector<SweepAxis>& axes) {
  Points points(1);
  for (const SweepAxis& axis : axes) {
    const std::vector<std::string> values = axis.values();
    if (points.size() * values.size() > kMaxSweepPoints) {
      throw SettingError(
          "study.vary",
          fmt::format("the values have more than the limit of {} combinations. List fewer, or give --samples.",
                      with_commas(kMaxSweepPoints)));
    }
    Points longer;
    for (const std::vector<std::string>& point : points) {
      for (const std::string& value : values) longer.emplace_back(point).push_back(value);
    }
    points = std::move(longer);
  }
  return points;
}

/// Divides each key's range into `samples` equal strata, and puts one point in each (McKay, Beckman and Conover, 1979).
Points latin_hypercube(const std::vector<SweepAxis>& axes, int samples, std::uint64_t seed) {
  Points points(to_index(samples));
  for (const SweepAxis& axis : axes) {
    Random random(seed, "hypercube", key_of(axis.key()));
    std::vector<int> strata(points.size());
    std::iota(strata.begin(), strata.end(), 0);
    random.shuffle(strata);
    for (std::size_t i = 0; i < points.size(); ++i)
      points[i].push_back(axis.at((strata[i] + random.uniform()) / samples));
  }
  std::set<std::vector<std::string>> seen;
  std::erase_if(points, [&](const std::vector<std::string>& point) { return !seen.insert(point).second; });
  return points;
}

std::vector<std::string> default_sweep_metrics(const Scenario& scenario) {
  if (scenario.has_jobs() || scenario.workload.load)
    return {"wait_s.p95", scenario.costs ? "cost.usd_per_useful_gpu_hour" : "goodput", "jct_s.mean"};
  if (scenario.workload.has_flows()) return {"flows.time_s.mean", "flows.time_s.p99"};
  return {"attainment", "gpu_hours"};
}

Overrides without_studies(Overrides set) {
  set.insert(set.end(),
             {{"study", "null"}, {"gate", "null"}, {"checks", "null"}, {"plan", "null"}, {"variants", "null"}});
  return set;
}

/// Writes a scenario as text in which each file's name is replaced by a fingerprint of its contents.
class ContentFingerprints {
 public:
  std::string text_of(LoadedScenario loaded) {
    auto& trace = loaded.scenario.workload.trace;
    const std::optional<FileName> recorded_on = trace ? std::exchange(trace->recorded_on, std::nullopt) : std::nullopt;
    const std::string text = write_yaml(*field_of(loaded.scenario), [&](const std::string& path) {
      const auto [entry, added] = of_files_.try_emplace(path);
      return added ? entry->second = fingerprint_of_file(path) : entry->second;
    });
    return recorded_on ? text + of_scenario(recorded_on->path) : text;
  }

 private:
  /// For the scenario of a trace's `recorded_on`, which may name files of its own.
  std::string of_scenario(const std::string& path) {
    const auto [entry, added] = of_scenarios_.try_emplace(path);
    if (!added) return entry->second;
    try {
      LoadedScenario loaded = load_scenario(read_text_file(path, kLargestScenario), without_studies({}));
      loaded.scenario.workload.trace.reset();  // Only its cluster is used.
      return entry->second = fingerprint(text_of(std::move(loaded)));
    } catch (const InputError&) {
      return entry->second = "fails";
    }
  }

  std::map<std::string, std::string> of_files_;
  std::map<std::string, std::string> of_scenarios_;
};

/// Covers all that decides a run's results. The seeds and the metrics are left out, so that a sweep can be resumed with
/// more of them.
std::string sweep_fingerprint(const LoadedScenario& base, const std::vector<SweepAxis>& axes, const Points& points,
                              std::string_view scheduler_fingerprint) {
  ContentFingerprints contents;
  const auto text_with = [&](const Overrides& set) { return contents.text_of(base.with(without_studies(set))); };
  std::string all = fmt::format("{}\n{}\n{}", TENANTSIM_VERSION, scheduler_fingerprint, text_with({}));
  if (PlanLimits limits = base.scenario.plan.value_or(PlanConfig{}).limits; base.origins.has("plan.limits"))
    all += write_yaml(*field_of(limits));
  for (const SweepAxis& axis : axes) {
    all += axis.key() + '\n';
    for (const std::string& value : axis.may_name_files() ? axis.values() : std::vector<std::string>()) {
      try {
        all += fingerprint(text_with({axis.setting(value)}));
      } catch (const InputError&) {
        all += "fails";
      }
    }
  }
  for (const std::vector<std::string>& point : points) all += join(point, "\t") + '\n';
  return fingerprint(all);
}

}  // namespace

SweepDesign sweep_design_of(const LoadedScenario& base, std::string_view scheduler_fingerprint) {
  SweepDesign design{.first_seed = base.scenario.seed_at(), .study = base.scenario.study.value_or(StudyConfig{})};
  StudyConfig& study = design.study;
  if (study.vary.empty())
    throw InputError("there is nothing to vary. Give --vary KEY=A,B, or a `study` in the scenario.");
  if (study.vary.size() > kMaxSweepKeys)
    throw SettingError("study.vary", fmt::format("it has over {} keys. Vary fewer.", kMaxSweepKeys));
  std::vector<SweepAxis> axes;
  for (const Override& given : study.vary) {
    for (const std::string& earlier : design.keys) {
      if (earlier.starts_with(given.key + '.'))
        throw SettingError("study.vary", fmt::format("{0} would undo {1}, which is part of it. List {0} first.",
                                                     quote(given.key), quote(earlier)));
    }
    axes.emplace_back(given, base);
    design.keys.push_back(given.key);
  }
  design.points = study.samples ? latin_hypercube(axes, *study.samples, design.first_seed) : every_combination(axes);
  if (design.points.size() * to_index(design.most_seeds()) > kMaxSweepRuns)
    throw SettingError("study.seeds",
                       fmt::format("the sweep has more than the limit of {} runs. Give fewer seeds or points.",
                                   with_commas(kMaxSweepRuns)));
  Scenario stored = base.with({}).scenario;
  for (std::size_t key = 0; key < axes.size(); ++key) stored.study->vary[key].value = axes[key].portable();
  design.scenario = write_yaml(*field_of(stored));
  if (study.metrics.empty()) study.metrics = default_sweep_metrics(base.scenario);
  design.fingerprint = sweep_fingerprint(base, axes, design.points, scheduler_fingerprint);
  return design;
}

}  // namespace tenantsim
