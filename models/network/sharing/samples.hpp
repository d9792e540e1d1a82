// The sharing rule (rule.hpp) on one link, at all the sampled instants at once.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace tenantsim {

/// The instants at which the sampled driver evaluates the cluster. A choice: time and memory grow in proportion, and a
/// duty cycle is resolved to 1/64. It must be a multiple of 16, the floats in a cache line and in an AVX-512 register.
inline constexpr std::size_t kSamples = 64;

/// A value for each sampled instant.
struct alignas(64) Samples : std::array<float, kSamples> {};

/// A competing sender on a link.
struct SampledClaim {
  const Samples* rates;
  float weight;  ///< The fraction of the link that it takes for each byte a second.
  std::uint32_t lane = 0;
};

/// Lowers a sender's `rates` to its fair share of one link, on which it has this `weight`. In each sample, competitors
/// that are slower than that share keep their rates, and faster ones are taken to slow down to it. Returns whether
/// the link was overloaded in any sample.
bool limit_to_fair_share(Samples& rates, float weight, std::span<const SampledClaim> competitors);

/// The same on a link that is first divided among its lanes by `lane_weights`. The sender is in `lane`.
bool limit_to_fair_share_of_lane(Samples& rates, float weight, std::span<const SampledClaim> same_lane,
                                 std::span<const SampledClaim> other_lanes, std::span<const double> lane_weights,
                                 std::size_t lane);

/// Adds in a fixed order, which gives the same bits on every processor.
float sum(const Samples& values);

}  // namespace tenantsim
