#include "studies/sweep/sweep_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/sorting.hpp"
#include "sim/statistics.hpp"
#include "sim/text.hpp"
#include "studies/common/metric_kinds.hpp"

namespace tenantsim {
namespace {

/// A numeric key of a grid with more values than this is grouped into kLevelBins bins, so that tables and charts stay
/// legible.
constexpr std::size_t kMaxLevels = 12;
constexpr std::size_t kLevelBins = 5;
/// A sweep counts as a full grid even if a third of its points failed. Sampled points cover far fewer combinations.
constexpr double kMaxCombinationsPerPoint = 1.5;

/// The mean, with its sign changed if need be so that lower is better.
double cost_to_minimise(std::string_view metric, const Estimate& value) {
  if (value.empty) return std::numeric_limits<double>::infinity();
  return higher_is_better(metric).value_or(false) ? -value.mean : value.mean;
}

template <class Value>
std::optional<Quantity> quantity_as(std::string_view text, std::string_view unit, std::string_view column_suffix) {
  Value value{};
  const Field::Pointer field = field_of(value);
  try {
    field->parse(text);
  } catch (const ValueError&) {
    return std::nullopt;
  }
  return Quantity{field->magnitude(), field->type(), unit, column_suffix};
}

}  // namespace

std::optional<Quantity> quantity_of(std::string_view text) {
  std::optional<Quantity> found = quantity_as<double>(text, "", "");
  if (!found) found = quantity_as<Duration>(text, "s", "seconds");
  if (!found) found = quantity_as<Bytes>(text, "bytes", "bytes");
  if (!found) found = quantity_as<Rate>(text, "bytes/s", "bytes_per_s");
  if (!found) found = quantity_as<Power>(text, "W", "watts");
  return found;
}

SweepAnalysis::SweepAnalysis(const Table& runs, std::vector<std::string> keys) : runs_(runs), keys_(std::move(keys)) {
  const Column &numbers = runs["point"], &seeds = runs["seed"], &errors = runs["error"];
  for (std::size_t row = 0; row < runs.rows(); ++row) {
    if (!errors.text(row).empty()) continue;
    if (rows_.empty() || numbers.number(rows_.back().front()) != numbers.number(row)) {
      rows_.emplace_back();
      by_seed_.emplace_back();
    }
    rows_.back().push_back(row);
    by_seed_.back()[seeds.integers[row]] = row;
    first_seed_ = std::min(first_seed_, seeds.integers[row]);
  }
  double combinations = 1;
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    std::set<std::string_view> values;
    for (std::size_t point = 0; point < points(); ++point) values.insert(value(point, key));
    combinations *= static_cast<double>(values.size());
  }
  is_grid_ = combinations <= kMaxCombinationsPerPoint * static_cast<double>(points());
  for (std::size_t key = 0; key < keys_.size(); ++key) levels_.push_back(levels_of(key));
  std::vector<Sampler> designs;
  designs.reserve(points());
  for (std::size_t point = 0; point < points(); ++point) designs.push_back(sampler({point}));
  work_ = work_ranks(designs);
}

SweepAnalysis::Levels SweepAnalysis::levels_of(std::size_t key) const {
  std::vector<std::string_view> values;
  std::map<std::string_view, std::optional<double>> magnitudes;
  for (std::size_t point = 0; point < points(); ++point) {
    if (magnitudes.contains(value(point, key))) continue;
    values.push_back(value(point, key));
    const std::optional<Quantity> quantity = quantity_of(values.back());
    magnitudes[values.back()] = quantity ? std::optional(quantity->value) : std::nullopt;
  }
  Levels levels{.are_quantities =
                    std::ranges::all_of(magnitudes, [](const auto& entry) { return entry.second.has_value(); })};
  if (levels.are_quantities) stable_sort_indirect(values, {}, [&](std::string_view text) { return magnitudes[text]; });
  const std::size_t bins = is_grid_ ? kLevelBins : std::clamp<std::size_t>(points() / 4, 2, kLevelBins);
  // A grid of one key has a point for each value, and its curve shows them all.
  const bool is_binned = levels.are_quantities && values.size() > (is_grid_ ? kMaxLevels : bins) && keys_.size() > 1;
  const std::size_t count = is_binned ? bins : values.size();
  std::map<std::string_view, std::size_t> level_of;
  for (std::size_t level = 0; level < count; ++level) {
    const std::size_t first = level * values.size() / count, end = (level + 1) * values.size() / count;
    for (std::size_t i = first; i < end; ++i) level_of[values[i]] = level;
    levels.labels.push_back(is_binned ? fmt::format("{} to {}", values[first], values[end - 1])
                                      : std::string(values[first]));
  }
  for (std::size_t point = 0; point < points(); ++point) levels.of_point.push_back(level_of[value(point, key)]);
  return levels;
}

std::string SweepAnalysis::name(std::size_t point) const {
  std::vector<std::string> parts;
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    const std::string last = keys_[key].substr(keys_[key].rfind('.') + 1);
    const bool is_unique =
        std::ranges::count_if(keys_, [&](const std::string& other) { return other.ends_with(last); }) == 1;
    parts.push_back(fmt::format("{}={}", is_unique ? last : keys_[key], value(point, key)));
  }
  return join(parts, ", ");
}

std::vector<std::size_t> SweepAnalysis::points_at(std::size_t key, std::size_t level) const {
  std::vector<std::size_t> found;
  for (std::size_t point = 0; point < points(); ++point) {
    if (levels_[key].of_point[point] == level) found.push_back(point);
  }
  return found;
}

Sampler SweepAnalysis::sampler(std::vector<std::size_t> points) const {
  return [this, points = std::move(points)](std::string_view metric) {
    std::vector<double> samples;
    const Column* column = runs_.find(metric);
    if (column == nullptr || column->kind != Column::Kind::kNumber || points.empty()) return samples;
    for (std::int64_t seed = first_seed_; seed <= by_seed_[points.front()].rbegin()->first; ++seed) {
      double total = 0;
      for (const std::size_t point : points) {
        const auto row = by_seed_[point].find(seed);
        total += row == by_seed_[point].end() ? std::nan("") : column->number(row->second);
      }
      samples.push_back(total / static_cast<double>(points.size()));
    }
    return samples;
  };
}

NumberFormat SweepAnalysis::style(std::string_view metric) const {
  return number_format_of(metric, runs_.find(metric) != nullptr ? runs_[metric].unit : "");
}

Estimate SweepAnalysis::mean(std::string_view metric, std::span<const std::size_t> points) const {
  Estimate value = estimate(metric, sampler({points.begin(), points.end()}));
  // Seeds that all agree are one observation, as on a fixed trace, and say nothing of how far another could differ.
  if (value.margin() <= kRounding * std::abs(value.mean)) value.interval.reset();
  return value;
}

Estimate SweepAnalysis::difference(std::string_view metric, std::size_t point, std::size_t from) const {
  return paired_difference(sampler({point})(metric), sampler({from})(metric));
}

Estimate SweepAnalysis::mean_without_interval(std::string_view metric, std::size_t point) const {
  const std::vector<double> samples = sampler({point})(metric);
  return {mean_of(samples), std::nullopt, std::ranges::all_of(samples, [](double value) { return std::isnan(value); })};
}

std::vector<double> SweepAnalysis::importance(std::string_view metric) const {
  std::map<std::size_t, double> means;
  double grand_mean = 0;
  for (std::size_t point = 0; point < points(); ++point) {
    if (const Estimate of_point = mean_without_interval(metric, point); !of_point.empty)
      grand_mean += means[point] = of_point.mean;
  }
  const auto count = static_cast<double>(means.size());
  grand_mean = ratio(grand_mean, count);
  double total = 0;
  for (const auto& [point, of_point] : means) total += (of_point - grand_mean) * (of_point - grand_mean);
  if (total <= 1e-20 * grand_mean * grand_mean * count) total = 0;  // The points differ only by rounding errors.
  std::vector<double> shares;
  shares.reserve(levels_.size());
  for (const Levels& levels : levels_) {
    std::vector<std::pair<double, double>> groups(
        levels.labels.size());  // Each level's sum of deviations, and its count.
    for (const auto& [point, of_point] : means) {
      groups[levels.of_point[point]].first += of_point - grand_mean;
      ++groups[levels.of_point[point]].second;
    }
    double between = 0;
    for (const auto& [sum, size] : groups) between += ratio(sum * sum, size);
    // Among sampled points, any grouping explains some variance by chance. Kelley's epsilon squared subtracts that.
    const auto parts = static_cast<double>(groups.size());
    if (!is_grid_)
      between = count > parts ? std::max(0.0, between - (parts - 1) * (total - between) / (count - parts)) : 0;
    shares.push_back(ratio(between, total));
  }
  return shares;
}

std::vector<std::size_t> SweepAnalysis::ranking(std::string_view metric) const {
  std::vector<std::pair<int, double>> scores;
  scores.reserve(points());
  for (std::size_t point = 0; point < points(); ++point)
    scores.emplace_back(work_[point].tier, cost_to_minimise(metric, mean_without_interval(metric, point)));
  std::vector<std::size_t> order(points());
  std::iota(order.begin(), order.end(), 0);
  stable_sort_indirect(order, {}, [&](std::size_t point) { return scores[point]; });
  return order;
}

std::vector<std::size_t> SweepAnalysis::frontier(std::string_view first, std::string_view second) const {
  std::vector<std::size_t> found;
  const std::vector<std::size_t> order = ranking(first);
  for (const std::size_t point : order) {
    if (work_[point].tier > 0) break;
    if (!found.empty() && cost_to_minimise(second, mean_without_interval(second, point)) >=
                              cost_to_minimise(second, mean_without_interval(second, found.back())))
      continue;
    if (!found.empty() && mean_without_interval(first, point).mean == mean_without_interval(first, found.back()).mean)
      found.pop_back();
    found.push_back(point);
  }
  return found;
}

}  // namespace tenantsim
