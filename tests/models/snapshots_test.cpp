#include "models/network/flow/snapshots.hpp"

#include <algorithm>
#include <vector>

#include <gtest/gtest.h>

#include "sim/random.hpp"

namespace tenantsim {
namespace {

/// The fastest rate up to `most` at which the link is not overfull, by bisection.
double fair_share(double most, double part, const std::vector<RivalLoad>& rivals, std::size_t snapshot) {
  double low = 0;
  for (int round = 0; round < 50; ++round) {
    const double rate = (low + most) / 2;
    double used = part * rate;
    for (const RivalLoad& rival : rivals) used += rival.part * std::min<double>(rate, (*rival.rates)[snapshot]);
    (used > 1 ? most : low) = rate;
  }
  return low;
}

TEST(Snapshots, YieldToTheFairShareOfALink) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed, "snapshots", 0);
    const auto draw = [&](double on) {
      Snapshots rates;
      for (float& rate : rates) rate = random.uniform() < on ? static_cast<float>(random.uniform()) : 0;
      return rates;
    };
    std::vector<Snapshots> others(random.below(20));
    std::vector<RivalLoad> rivals;
    for (Snapshots& other : others) {
      other = draw(0.6);
      rivals.push_back({&other, static_cast<float>(random.uniform())});
    }
    const Snapshots before = draw(1);
    const auto part = static_cast<float>(0.05 + random.uniform());
    Snapshots rates = before;
    yield_on_link(rates, part, rivals);
    for (std::size_t s = 0; s < kSnapshots; ++s)
      ASSERT_NEAR(rates[s] / fair_share(before[s], part, rivals, s), 1, 1e-3) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tenantsim
