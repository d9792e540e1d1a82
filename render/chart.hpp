#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tenantsim {

struct Series {
  std::string name;
  std::vector<double> x;       ///< For bars, the length in each category; for ranges, where each starts.
  std::vector<double> y;       ///< For ranges, where each ends.
  std::vector<double> x_ends;  ///< The points' intervals, if they have any: a low and a high end for each point.
  std::vector<double> y_ends;
  std::vector<std::string> labels;  ///< The points' names, for their tooltips. For ranges, the category of each.
  bool is_guide = false;            ///< Drawn as a dashed line, as for a limit.
  int colour = -1;                  ///< An index into the palette; by default the position of the series.
};

/// render/page/report.js draws it with Chart.js.
struct Chart {
  enum class Kind : std::uint8_t { kStackedBars, kRanges, kAreas, kLines, kPoints };

  Kind kind = Kind::kLines;
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<std::string> categories;
  std::vector<Series> series;
};

}  // namespace tenantsim
