#include "sim/histogram.hpp"

#include <cmath>
#include <numeric>

namespace tenantsim {

void Histogram::add(const Histogram& other, double times) {
  counts_.resize(std::max(counts_.size(), other.counts_.size()));
  for (std::size_t bin = 0; bin < other.counts_.size(); ++bin) counts_[bin] += times * other.counts_[bin];
  sum_ += times * other.sum_;
  largest_ = std::max(largest_, other.largest_);
}

Distribution Histogram::describe(double unit) const {
  if (counts_.empty()) return {};
  std::vector<double> up_to(counts_.size());
  std::partial_sum(counts_.begin(), counts_.end(), up_to.begin());
  const double count = up_to.back();
  const auto percentile = [&](double fraction) {
    const double rank = std::floor(fraction * std::max(0.0, count - 1));
    const auto bin = static_cast<std::size_t>(std::ranges::upper_bound(up_to, rank) - up_to.begin());
    const std::size_t shift = std::max<std::size_t>(bin / kBinsPerOctave, 1) - 1;
    const std::size_t middle = ((bin - shift * kBinsPerOctave) << shift) + (std::size_t{1} << shift) / 2;
    return unit * static_cast<double>(std::min<std::size_t>(middle, largest_));
  };
  return {unit * sum_ / count, percentile(0.5), percentile(0.95), percentile(0.99), unit * largest_, false};
}

}  // namespace tenantsim
