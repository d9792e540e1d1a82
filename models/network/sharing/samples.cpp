// Fast-forward spends most of its time here, so the loops over samples are written for the compiler to vectorise. They
// use only exactly rounded operations, sample by sample, so the code for each instruction set gives the same bits.

#include "models/network/sharing/samples.hpp"

#include "models/network/sharing/rule.hpp"
#include "models/network/traffic_plan.hpp"

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
// GCC would otherwise take two competitors at a time, in a loop that it cannot vectorise.
#define WITH_VECTOR_CLONES \
  [[gnu::target_clones("avx512f", "avx2", "default"), gnu::optimize("no-loop-unroll-and-jam", "fp-contract=off")]]
#else
#define WITH_VECTOR_CLONES
#endif

namespace tenantsim {
namespace {

/// A load or a level must grow by this factor to count as larger. Each term of a float sum can add a rounding error of
/// 6e-8, so this covers the worst case of about 160 claims on a link that is exactly full.
constexpr float kFloatRoundingFactor = 1.00001F;

[[gnu::always_inline]] constexpr Samples in_every_sample(float value) {
  Samples all{};
  all.fill(value);
  return all;
}
constexpr Samples kWholeLink = in_every_sample(1);

/// `capacity` is the fraction of the link that there is to share. A claim's level is its rate.
[[gnu::always_inline]] inline bool limit_within(const Samples& capacity, Samples& rates, float weight,
                                                std::span<const SampledClaim> competitors) {
  Samples load;  // The left side of (1), at the level of the sender's present rate.
  for (std::size_t s = 0; s < kSamples; ++s) load[s] = weight * rates[s];
  float total_weight = weight;
  for (const SampledClaim& claim : competitors) {
    const float claim_weight = claim.weight;
    total_weight += claim_weight;
    for (std::size_t s = 0; s < kSamples; ++s) {
      const float other = (*claim.rates)[s];
      load[s] += claim_weight * (other < rates[s] ? other : rates[s]);
    }
  }
  int overloaded = 0;
  for (std::size_t s = 0; s < kSamples; ++s)
    overloaded |= static_cast<int>(load[s] > capacity[s] * kFloatRoundingFactor);
  if (overloaded == 0) return false;

  Samples level;  // An even split is never above the solution.
  for (std::size_t s = 0; s < kSamples; ++s) {
    const float even = capacity[s] / total_weight;
    const float rate = rates[s];
    level[s] = load[s] > capacity[s] * kFloatRoundingFactor ? even : rate;
  }
  const auto sum_claims = [&](const Samples& at) __attribute__((always_inline)) {
    ClaimSums<Samples> sums{capacity, in_every_sample(weight)};
    for (const SampledClaim& claim : competitors) {
      const float claim_weight = claim.weight;
      for (std::size_t s = 0; s < kSamples; ++s) {
        const float other = (*claim.rates)[s];
        sums.add(claim_weight, claim_weight * other, other <= at[s], s);
      }
    }
    return sums;
  };
  water_fill(level, sum_claims, rates, kFloatRoundingFactor);
  rates = level;
  return true;
}

}  // namespace

WITH_VECTOR_CLONES bool limit_to_fair_share(Samples& rates, float weight, std::span<const SampledClaim> competitors) {
  return limit_within(kWholeLink, rates, weight, competitors);
}

WITH_VECTOR_CLONES bool limit_to_fair_share_of_lane(Samples& rates, float weight,
                                                    std::span<const SampledClaim> same_lane,
                                                    std::span<const SampledClaim> other_lanes,
                                                    std::span<const double> lane_weights, std::size_t lane) {
  // The lanes are claims, with weights relative to the sender's lane. A lane's level is its load ÷ that weight.
  std::array<Samples, kMaxLanes> levels{};
  std::array<SampledClaim, kMaxLanes> lanes{};
  for (std::size_t other = 0; other < lane_weights.size(); ++other) {
    lanes[other] = {&levels[other], static_cast<float>(lane_weights[other] / lane_weights[lane])};
  }
  for (const SampledClaim& claim : other_lanes) {
    const float scale = claim.weight / lanes[claim.lane].weight;
    for (std::size_t s = 0; s < kSamples; ++s) levels[claim.lane][s] += scale * (*claim.rates)[s];
  }
  Samples lane_capacity = kWholeLink;
  limit_within(kWholeLink, lane_capacity, 1, std::span(lanes).first(lane_weights.size()));
  return limit_within(lane_capacity, rates, weight, same_lane);
}

float sum(const Samples& values) {
  std::array<float, 8> total{};  // As many partial sums as an AVX2 register holds.
  for (std::size_t first = 0; first < kSamples; first += total.size()) {
    for (std::size_t i = 0; i < total.size(); ++i) total[i] += values[first + i];
  }
  return ((total[0] + total[1]) + (total[2] + total[3])) + ((total[4] + total[5]) + (total[6] + total[7]));
}

}  // namespace tenantsim
