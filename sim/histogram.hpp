#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "sim/statistics.hpp"

namespace tenantsim {

/// For more values than can be kept. The mean and the largest are exact, and percentiles are within 0.4%.
class Histogram {
 public:
  void add(std::uint32_t value) {
    const auto shift = static_cast<unsigned>(std::max(0, static_cast<int>(std::bit_width(value)) - kBits));
    const std::size_t bin = shift * kBinsAnOctave + (value >> shift);
    if (bin >= counts_.size()) counts_.resize(bin + 1);
    ++counts_[bin];
    sum_ += value;
    largest_ = std::max(largest_, value);
  }
  void add(const Histogram& other);

  /// With each value multiplied by `unit`.
  Distribution describe(double unit) const;

 private:
  static constexpr int kBits = 8;  ///< The leading ones, which choose a value's bin.
  static constexpr std::size_t kBinsAnOctave = 1U << (kBits - 1);

  std::vector<std::int64_t> counts_;
  double sum_ = 0;
  std::uint32_t largest_ = 0;
};

}  // namespace tenantsim
