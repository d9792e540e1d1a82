#include "metrics/rank_correlation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace tenantsim {
namespace {

/// Each value's rank, less the mean rank.
std::vector<double> centred_ranks(std::span<const double> values) {
  std::vector<std::pair<double, std::size_t>> sorted;
  sorted.reserve(values.size());
  for (const double value : values) sorted.emplace_back(value, sorted.size());
  std::ranges::sort(sorted);
  std::vector<double> ranks(values.size());
  for (std::size_t from = 0, until = 0; from < sorted.size(); from = until) {
    while (until < sorted.size() && sorted[until].first == sorted[from].first) ++until;
    const double rank = (static_cast<double>(from + until) - static_cast<double>(sorted.size())) / 2;
    for (std::size_t i = from; i < until; ++i) ranks[sorted[i].second] = rank;
  }
  return ranks;
}

}  // namespace

std::optional<double> rank_correlation(std::span<const double> first, std::span<const double> second) {
  const std::vector<double> x = centred_ranks(first);
  const std::vector<double> y = centred_ranks(second);
  const auto dot = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const double spread = std::sqrt(dot(x, x) * dot(y, y));
  return spread > 0 ? std::optional(dot(x, y) / spread) : std::nullopt;
}

}  // namespace tenantsim
