// Means, rankings and the effect of each key, from a sweep's table of runs.

#pragma once

#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "metrics/table/table.hpp"
#include "sim/field.hpp"
#include "studies/common/figure_text.hpp"
#include "studies/common/work_done.hpp"

namespace tenantsim {

/// A value of a sweep's key, as a number.
struct Quantity {
  double value = 0;
  Field::Type type = Field::Type::kNumber;
  std::string_view unit;           ///< "s", "bytes", "bytes/s" or "W". Empty for a plain number.
  std::string_view column_suffix;  ///< The same, as the end of a column's name.
};

/// Reads a number, a percentage, a ratio, a duration, a size, a rate or a power. Nothing for any other text.
std::optional<Quantity> quantity_of(std::string_view text);

class SweepAnalysis {
 public:
  /// The distinct values of one key. Numeric values are sorted, and if there are many, they are grouped into bins.
  struct Levels {
    std::vector<std::string> labels;
    std::vector<std::size_t> of_point;  ///< For each point, its index in `labels`.
    bool are_quantities = false;
  };

  /// `runs` must outlive the analysis. Points without a run that succeeded are left out.
  SweepAnalysis(const Table& runs, std::vector<std::string> keys);

  const std::vector<std::string>& keys() const { return keys_; }
  bool is_grid() const { return is_grid_; }
  std::size_t points() const { return rows_.size(); }
  std::size_t seeds(std::size_t point) const { return rows_[point].size(); }
  std::string_view value(std::size_t point, std::size_t key) const {
    return runs_[keys_[key]].text(rows_[point].front());
  }
  /// "ceiling=16, policy=fifo".
  std::string name(std::size_t point) const;
  const Levels& levels(std::size_t key) const { return levels_[key]; }
  std::vector<std::size_t> points_at(std::size_t key, std::size_t level) const;

  /// How the metric's values are written.
  NumberFormat style(std::string_view metric) const;
  /// The mean of these points, with its interval over the seeds that all of them have.
  Estimate mean(std::string_view metric, std::span<const std::size_t> points) const;
  Estimate mean(std::string_view metric, std::size_t point) const { return mean(metric, {&point, 1}); }
  /// The metric at `point` minus that at `from`, paired by seed.
  Estimate difference(std::string_view metric, std::size_t point, std::size_t from) const;
  /// How much of the workload the point completes, compared with the others.
  const WorkRank& work(std::size_t point) const { return work_[point]; }
  /// For each key, the share of the variance between points that this key explains by itself (its main effect).
  std::vector<double> importance(std::string_view metric) const;
  /// The points from best to worst. Those that do less of the work come later, whatever their figures.
  std::vector<std::size_t> ranking(std::string_view metric) const;
  /// The Pareto frontier: the points that no other point beats in both metrics, ordered from best to worst in `first`.
  std::vector<std::size_t> frontier(std::string_view first, std::string_view second) const;

 private:
  Levels levels_of(std::size_t key) const;
  Sampler sampler(std::vector<std::size_t> points) const;
  /// Faster than `mean`.
  Estimate mean_without_interval(std::string_view metric, std::size_t point) const;

  const Table& runs_;
  std::vector<std::string> keys_;
  std::vector<std::map<std::int64_t, std::size_t>> by_seed_;  ///< For each point, the row of each seed.
  std::vector<std::vector<std::size_t>> rows_;                ///< By point.
  std::vector<Levels> levels_;
  std::vector<WorkRank> work_;
  std::int64_t first_seed_ = std::numeric_limits<std::int64_t>::max();
  bool is_grid_ = true;
};

}  // namespace tenantsim
