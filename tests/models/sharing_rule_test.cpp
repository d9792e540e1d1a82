#include <algorithm>
#include <numeric>
#include <vector>

#include <gtest/gtest.h>

#include "models/network/sharing/exact_sharing.hpp"
#include "models/network/sharing/queue_solver.hpp"
#include "models/network/sharing/rule.hpp"
#include "models/network/sharing/sampled_sharing.hpp"
#include "models/network/sharing/samples.hpp"
#include "sim/random.hpp"

namespace tenantsim {
namespace {

// A link of 12 has claims with the demands 1, 3, 9 and 9, and the weights 1, 1, 1 and 2. The levels are 12/5, then 11/4
// once the first is satisfied. The second still demands more than that, so the level stays there.
// On a link of 14, the level rises from 14/5 to 13/4, which satisfies the second claim too, and ends at 10/3.
TEST(SharingRule, RaisesTheLevelUntilNoFurtherClaimIsSatisfied) {
  const auto level_at = [](double capacity) {
    double level = 0;
    water_fill(level, [&](double at) {
      ClaimSums<double> sums{capacity, 0};
      for (const auto& [demand, weight] : std::array<std::array<double, 2>, 4>{{{1, 1}, {3, 1}, {9, 1}, {9, 2}}})
        sums.add(weight, demand, demand < at * weight);
      return sums;
    });
    return level;
  };
  EXPECT_DOUBLE_EQ(level_at(12), 11.0 / 4);
  EXPECT_DOUBLE_EQ(level_at(14), 10.0 / 3);
  EXPECT_GE(level_at(30), 9);  // All demands fit, so the level must limit none of them.
}

// Lanes of the weights 1, 3 and 4 have the loads 20, 20 and 2 on a link of 10. The third keeps its 2, and the others
// divide 8 by 1:3. If the third demanded more, it would get 4/8 of the link.
TEST(SharingRule, GivesALaneItsWeightedShareOfWhatLighterLanesLeave) {
  const std::array weights{1.0, 3.0, 4.0};
  const auto load_of = [](std::size_t lane) { return lane == 2 ? 2.0 : 20.0; };
  EXPECT_DOUBLE_EQ(lane_share(10, weights, 0, load_of), 2);
  EXPECT_DOUBLE_EQ(lane_share(10, weights, 1, load_of), 6);
  EXPECT_DOUBLE_EQ(lane_share(10, weights, 2, load_of), 5);
}

// Two links with the buffers 1 and 3 feed a link of 8, and so get 2 and 6. The first also carries a flow that leaves by
// an idle link. Its queue serves its two senders alike, so that flow is blocked at 2 as well.
TEST(SharingRule, BackpressureSharesByBufferAndSlowsAllOfALinksTraffic) {
  QueueSolver solver(std::array{1.0});
  const auto small = solver.add_link({.capacity = 100, .buffer = 1});
  const auto large = solver.add_link({.capacity = 100, .buffer = 3});
  const auto congested = solver.add_link({.capacity = 8});
  const auto idle = solver.add_link({.capacity = 100});
  for (const auto& [first, last] : {std::pair{small, congested}, {large, congested}, {small, idle}}) {
    solver.add_sender(100);
    solver.add_window(1);
    solver.add_leg(first, 1, 1);
    solver.add_leg(last, 1, 0);
    solver.add_turn(first, last, 1);
  }
  solver.solve();
  EXPECT_NEAR(solver.rate(0), 2, 0.01);
  EXPECT_NEAR(solver.rate(1), 6, 0.03);
  EXPECT_NEAR(solver.rate(2), 2, 0.01);
  EXPECT_NEAR(solver.delay_s(congested), 0.5, 0.003);  // Both buffers, 4 bytes, at 8 bytes a second.
  EXPECT_TRUE(solver.is_full(congested));
  EXPECT_EQ(solver.stopped_by(small), congested);
  EXPECT_EQ(solver.cap_count().solves, 1);
  EXPECT_EQ(solver.cap_count().capped, 0);
}

// Equal windows over whole paths give proportional fairness. Of three senders on two links of 3, the one that crosses
// both waits twice as long, and gets half as much as the others.
TEST(SharingRule, AWindowWaitsInEveryQueueThatItCovers) {
  QueueSolver solver(std::array{1.0});
  const std::array links{solver.add_link({.capacity = 3}), solver.add_link({.capacity = 3})};
  for (const auto path : {std::span(links).first(2), std::span(links).first(1), std::span(links).last(1)}) {
    solver.add_sender(100);
    solver.add_window(1);
    for (const QueueSolver::Index link : path) solver.add_leg(link, 1, 1);
  }
  solver.solve();
  EXPECT_NEAR(solver.rate(0), 1, 0.01);
  EXPECT_NEAR(solver.rate(1), 2, 0.01);
  EXPECT_NEAR(solver.rate(2), 2, 0.01);
}

// Senders that are always active make all samples alike, so the sampled driver must find the exact driver's rates. It
// publishes a rate only once that has moved by 0.5%, and such errors add up along a chain of links.
TEST(SharingRule, BothDriversGiveTheSameRatesToSendersThatAreAlwaysActive) {
  const std::vector<double> capacities{4, 4, 4, 2, 7, 4, 1, 4};
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed, "drivers", 0);
    const std::vector<double> lane_weights = seed % 2 == 0 ? std::vector{1.0} : std::vector{1.0, 3.0};
    ExactSharing exact(capacities, lane_weights);
    SampledSharing sampled(capacities, lane_weights);
    std::vector<std::pair<DemandId, SenderId>> senders;
    for (int job = 0; job < 8; ++job) {
      std::vector<std::size_t> links(capacities.size());
      std::iota(links.begin(), links.end(), 0);
      random.shuffle(links);
      const std::array uses{Use{ResourceId(links[0])}, Use{ResourceId(links[1])}};
      const std::size_t lane = random.below(lane_weights.size());
      const double solo_rate = std::min(capacities[links[0]], capacities[links[1]]);
      senders.emplace_back(exact.add(uses, lane), sampled.add(uses, lane, solo_rate, {.job = job}, random));
      sampled.set_active_windows(senders.back().second, std::array{SampledSharing::Window{0, 1}});
    }
    exact.solve();
    while (const std::optional<SenderId> sender = sampled.update_next())
      sampled.set_active_windows(*sender, std::array{SampledSharing::Window{0, 1}});
    for (const auto& [demand, sender] : senders)
      EXPECT_NEAR(sampled.mean_rate(sender) / exact.rate(demand), 1, 0.03) << "seed " << seed;
  }
}

/// The fastest rate up to `most` at which the link is not overfull, by bisection.
double fair_share(double most, double weight, const std::vector<SampledClaim>& competitors, std::size_t sample) {
  double low = 0;
  for (int round = 0; round < 50; ++round) {
    const double rate = (low + most) / 2;
    double used = weight * rate;
    for (const SampledClaim& claim : competitors) used += claim.weight * std::min<double>(rate, (*claim.rates)[sample]);
    (used > 1 ? most : low) = rate;
  }
  return low;
}

TEST(SharingRule, AgreesWithBisectionInEverySample) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed, "snapshots", 0);
    const auto draw = [&](double on) {
      Samples rates;
      for (float& rate : rates) rate = random.uniform() < on ? static_cast<float>(random.uniform()) : 0;
      return rates;
    };
    std::vector<Samples> others(random.below(20));
    std::vector<SampledClaim> competitors;
    for (Samples& other : others) {
      other = draw(0.6);
      competitors.push_back({&other, static_cast<float>(random.uniform())});
    }
    const Samples before = draw(1);
    const auto weight = static_cast<float>(0.05 + random.uniform());
    Samples rates = before;
    limit_to_fair_share(rates, weight, competitors);
    for (std::size_t s = 0; s < kSamples; ++s)
      ASSERT_NEAR(rates[s] / fair_share(before[s], weight, competitors, s), 1, 1e-3) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tenantsim
