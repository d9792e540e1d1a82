#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "sim/statistics.hpp"

namespace tenantsim {

/// Summarizes more values than can be stored, in bins of logarithmic width. The mean and the maximum are exact, and
/// percentiles are within 0.4%.
class Histogram {
 public:
  void add(std::uint32_t value) {
    const auto shift = static_cast<unsigned>(std::max(0, static_cast<int>(std::bit_width(value)) - kBits));
    const std::size_t bin = shift * kBinsPerOctave + (value >> shift);
    if (bin >= counts_.size()) counts_.resize(bin + 1);
    ++counts_[bin];
    sum_ += value;
    largest_ = std::max(largest_, value);
  }
  /// Adds each of the other's values `times` times.
  void add(const Histogram& other, double times = 1);

  /// The distribution of the values, each multiplied by `unit`.
  Distribution describe(double unit) const;

 private:
  /// A value's leading 8 bits choose its bin, so the middle of a bin is within 1/256 of any value in it.
  static constexpr int kBits = 8;
  static constexpr std::size_t kBinsPerOctave = 1U << (kBits - 1);

  std::vector<double> counts_;
  double sum_ = 0;
  std::uint32_t largest_ = 0;
};

}  // namespace tenantsim
