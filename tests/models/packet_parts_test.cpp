#include <map>
#include <vector>

#include <gtest/gtest.h>

#include "models/network/packet/control/dcqcn.hpp"
#include "models/network/packet/control/dctcp.hpp"
#include "models/network/packet/timing_wheel.hpp"
#include "sim/histogram.hpp"
#include "sim/random.hpp"

namespace tenantsim::packets {
namespace {

TEST(TimingWheel, DeliversEachEventOnceInItsTick) {
  TimingWheel wheel;
  Random random(1, "wheel", 0);
  std::map<Index, Picos> due;
  Index added = 0;
  const auto add = [&] {
    // Into the same tick, within the wheel's turn, about its end, and far beyond.
    const std::vector<std::size_t> spans{500, 40'000, 20'000'000, 3'000'000'000};
    const auto time = wheel.now() + static_cast<Picos>(random.below(spans[random.below(4)]));
    due[added] = time;
    wheel.add(time, Event::Kind::kWake, added++);
  };
  for (int i = 0; i < 3000; ++i) add();
  for (Tick tick = 0, last = 0; (tick = wheel.next()) != kNoTick; last = tick) {
    ASSERT_GE(tick, last);
    wheel.advance(tick);
    wheel.process([&](std::span<Event> events) {
      for (const Event& event : events) {
        wheel.begin(event);
        EXPECT_EQ(wheel.now(), due.at(event.target));
        EXPECT_EQ(wheel.now() / kPicosPerNs, tick);
        due.erase(event.target);
        if (added < 50'000) add();
      }
    });
  }
  EXPECT_TRUE(due.empty());
}

TEST(Dcqcn, CutsAndRecoversAsThePaperSays) {
  const Duration period = kMicrosecond * 55;
  const DcqcnTuning tuning({.gain = 0.5,
                            .alpha_period = period,
                            .rise_period = period,
                            .fast_recovery = 2,
                            .additive = gbps(1),
                            .hyper = gbps(4),
                            .keep_target = false},
                           gbps(40));
  Dcqcn control(tuning);
  SendLimits limits;
  const auto gbps_at = [&](int microseconds) {
    control.on_send(limits, picos(kMicrosecond * microseconds), 1000);
    return 8000 / limits.byte_time;
  };
  control.on_notice(limits, 0);
  control.on_notice(limits, 0);
  EXPECT_DOUBLE_EQ(gbps_at(54), 10);
  EXPECT_DOUBLE_EQ(gbps_at(55), 15);
  EXPECT_DOUBLE_EQ(gbps_at(110), 17.5);
  EXPECT_DOUBLE_EQ(gbps_at(165), (17.5 + 21) / 2);
  EXPECT_DOUBLE_EQ(gbps_at(220), (19.25 + 22) / 2);
  for (int i = 0; i < 2; ++i) control.on_send(limits, picos(period * 4), 1'000'000);
  const double before = gbps_at(220);
  control.on_send(limits, picos(period * 4), 1'000'000);  // The third rise by bytes is hyper.
  const double after = gbps_at(220);
  EXPECT_DOUBLE_EQ(after, (before + 24 + 4) / 2);
  control.on_notice(limits, picos(period * 4));  // Alpha has halved in each of four quiet periods.
  EXPECT_DOUBLE_EQ(gbps_at(220), after * (1 - 1.0 / 32));
}

TEST(Dctcp, CutsOnceAWindowByHalfItsEstimate) {
  Dctcp control;
  SendLimits limits{.window = 100};
  control.on_ack(limits, {.packets = 1, .in_flight = 99, .marked = true});
  EXPECT_DOUBLE_EQ(limits.window, 50);
  control.on_ack(limits, {.packets = 49, .in_flight = 50, .marked = true});
  EXPECT_DOUBLE_EQ(limits.window, 50);
  control.on_ack(limits, {.packets = 51, .in_flight = 40, .marked = true});
  const double alpha = (15.0 / 16 + 2.0 / 50 / 16) * 15 / 16 + 1.0 / 51 / 16;
  EXPECT_NEAR(limits.window, 50 * (1 - alpha / 2), 1e-9);
}

TEST(Histogram, AgreesWithSorting) {
  Random random(1, "histogram", 0);
  for (const double mean : {20.0, 5e3, 1e8}) {
    Histogram halves;
    Histogram other;
    std::vector<double> values;
    for (int i = 0; i < 20'001; ++i) {
      const auto value = static_cast<std::uint32_t>(random.exponential(mean));
      (i % 2 == 0 ? halves : other).add(value);
      values.push_back(2.0 * value);
    }
    halves.add(other);
    const Distribution binned = halves.describe(2);
    const Distribution exact = describe(values);
    EXPECT_DOUBLE_EQ(binned.mean, exact.mean);
    EXPECT_DOUBLE_EQ(binned.max, exact.max);
    EXPECT_NEAR(binned.p50 / exact.p50, 1, 0.004);
    EXPECT_NEAR(binned.p99 / exact.p99, 1, 0.004);
  }
}

}  // namespace
}  // namespace tenantsim::packets
