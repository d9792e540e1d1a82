#include "sim/statistics.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>

namespace tenantsim {

Distribution describe(std::vector<double> values) {
  if (values.empty()) return {};
  Distribution result{.empty = false};
  const std::size_t count = values.size();
  result.mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
  // Often most values are the least, such as waits of 0. Only the others have to be put in order.
  const double least = std::ranges::min(values);
  std::size_t others = 0;
  for (const double value : values) {
    values[others] = value;
    others += value != least ? 1 : 0;
  }
  values.resize(others);
  auto unsorted = values.begin();  // Each rank only has to look above the one before.
  const auto at_rank = [&](std::size_t rank) {
    if (rank < count - others) return least;
    const auto at = values.begin() + static_cast<std::ptrdiff_t>(rank - (count - others));
    if (at == unsorted) {
      std::iter_swap(at, std::min_element(at, values.end()));
    } else if (at > unsorted) {
      std::nth_element(unsorted, at, values.end());
    }
    unsorted = std::max(unsorted, at + 1);
    return *at;
  };
  const auto percentile = [&](double fraction) {
    const double rank = fraction * static_cast<double>(count - 1);
    const auto below = static_cast<std::size_t>(rank);
    const double lower = at_rank(below);
    return lower + (at_rank(std::min(below + 1, count - 1)) - lower) * (rank - static_cast<double>(below));
  };
  result.p50 = percentile(0.50);
  result.p95 = percentile(0.95);
  result.p99 = percentile(0.99);
  result.max = percentile(1);
  return result;
}

}  // namespace tenantsim
