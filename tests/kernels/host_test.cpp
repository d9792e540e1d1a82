#include <cmath>
#include <future>
#include <set>
#include <thread>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "host/buffer.hpp"
#include "host/errors.hpp"
#include "host/numbers.hpp"
#include "host/options.hpp"
#include "host/reference.hpp"
#include "host/table.hpp"
#include "host/timing.hpp"
#include "host/watchdog.hpp"
#include "tests/kernels/thread_machine.hpp"

namespace tenantsim::probe {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(ProbeNumbers, HaveTheBitsThatIeeeGives) {
  EXPECT_EQ(encode(Type::kHalf, 1), 0x3c00);
  EXPECT_EQ(encode(Type::kHalf, -2.5), 0xc100);
  EXPECT_EQ(encode(Type::kHalf, 65504), 0x7bff);
  EXPECT_EQ(encode(Type::kHalf, 1e9), 0x7c00);
  EXPECT_EQ(encode(Type::kHalf, 0x1p-24), 0x0001);
  EXPECT_EQ(encode(Type::kBfloat16, -2.5), 0xc020);
  // Past 2048 a half holds only even numbers, and so does a bfloat16 past 256.
  EXPECT_EQ(decode(Type::kHalf, encode(Type::kHalf, 2049)), 2048);
  EXPECT_EQ(decode(Type::kHalf, encode(Type::kHalf, 2051)), 2052);
  EXPECT_EQ(decode(Type::kBfloat16, encode(Type::kBfloat16, 257)), 256);
  EXPECT_EQ(decode(Type::kBfloat16, encode(Type::kBfloat16, 259)), 260);
  for (const Type type : {Type::kFloat, Type::kHalf, Type::kBfloat16}) EXPECT_TRUE(std::isnan(decode(type, ~0U)));
}

TEST(ProbeNumbers, EveryOneSurvivesTheRoundTrip) {
  for (const Type type : {Type::kHalf, Type::kBfloat16})
    for (std::uint32_t bits = 0; bits < 0x10000; ++bits)
      ASSERT_EQ(encode(type, decode(type, bits)), std::isnan(decode(type, bits)) ? 0x7fff : bits);
}

TEST(ProbeReference, InputsAllDifferAndSumExactlyInBfloat16) {
  const Type type = Type::kBfloat16;
  std::set<Tile> distinct;
  std::vector<float> running(2000);
  for (int rank = 0; rank < kMaxRanks; ++rank) {
    const Tile input = sum_of_inputs(type, {rank, 1}, 0, 4000);
    distinct.insert({input, sum_of_inputs(type, {rank, 1}, 1, 4000)});
    for (std::size_t i = 0; i < running.size(); ++i)
      running[i] = decode(type, encode(type, running[i] + read_number(type, &input[2 * i])));
  }
  EXPECT_EQ(distinct.size(), 2 * kMaxRanks);
  const Tile exact = sum_of_inputs(Type::kFloat, {0, kMaxRanks}, 0, 8000);
  for (std::size_t i = 0; i < running.size(); ++i) ASSERT_EQ(running[i], read_number(Type::kFloat, &exact[4 * i]));
}

TEST(ProbeReference, AGemmsToleranceForgivesRoundingButNotZeros) {
  const Shape shape{64, 64, 8192};
  const GemmReference exact = gemm_reference(Type::kFloat, shape);
  const GemmReference rounded = gemm_reference(Type::kBfloat16, shape);
  const std::size_t count = exact.output.size() / 4;
  std::size_t near_zero = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const float value = read_number(Type::kFloat, &exact.output[4 * i]);
    ASSERT_NEAR(read_number(Type::kBfloat16, &rounded.output[2 * i]), value, rounded.tolerance / 4);
    near_zero += std::abs(value) <= rounded.tolerance;
  }
  // A normal variable is within a tenth of a deviation of its mean 8% of the time.
  EXPECT_NEAR(static_cast<double>(near_zero) / static_cast<double>(count), 0.08, 0.02);
}

// Sorted, the samples stand at 0, 1/3, 2/3 and 1. The tenth percentile is 0.3 of the way from the first to the second.
TEST(ProbeStatistics, PercentilesInterpolate) {
  const Timing timing = summarise({40, 10, 30, 20});
  EXPECT_DOUBLE_EQ(timing.p10_us, 13);
  EXPECT_DOUBLE_EQ(timing.median_us, 25);
  EXPECT_DOUBLE_EQ(timing.p90_us, 37);
  EXPECT_EQ(timing.repeats, 4);
  EXPECT_EQ(summarise({7}).p90_us, 7);
}

TEST(ProbeStatistics, RefusesWhatIsNotATime) {
  for (const std::vector<double>& samples : {std::vector<double>{}, {1, 0}, {1, -1}, {1, NAN}, {1, INFINITY}})
    EXPECT_THROW(summarise(samples), std::runtime_error);
}

// After the cold call, one takes 50 us. So 20 make a sample of 1 ms, and two such samples make the warm-up.
TEST(ProbeTiming, WarmsUpAndCountsOnlyTheLaterSamples) {
  const std::vector<double> times{9000, 50, 70, 60, 41, 40, 42};
  std::vector<int> batches;
  const Timing timing = time_samples({.warm_up_us = 2000, .repeats = 3, .sample_us = 1000}, [&](int batch) {
    batches.push_back(batch);
    return times.at(batches.size() - 1);
  });
  EXPECT_THAT(batches, ElementsAre(1, 1, 20, 20, 20, 20, 20));
  EXPECT_EQ(timing.median_us, 41);
}

// Each call on device 0 notes how many the slow host of device 1 had enqueued when it ran. The first precedes the hold.
TEST(ProbeTiming, NoBatchStartsUntilAllAreEnqueued) {
  const std::unique_ptr<Machine> machine = thread_machine({.gpus = 2, .ignores_time_limit_of_holds = true});
  const std::vector<Stream*> streams = streams_of(*machine, 2);
  std::vector<std::byte> noted(5);
  std::size_t calls = 0;
  std::byte enqueued{};
  sample_us(streams, 3, [&](int device) {
    if (device == 1) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      enqueued = static_cast<std::byte>(std::to_integer<int>(enqueued) + 1);
    } else if (calls++ > 0) {
      streams[0]->copy(&noted.at(calls - 1), &enqueued, 1);
    }
  });
  EXPECT_THAT(noted, ElementsAre(std::byte{0}, std::byte{5}, std::byte{5}, std::byte{5}, std::byte{5}));
}

// The buffer is longer than one read from the device, and ends within a period.
TEST(ProbeBuffer, FindsOneWrongElementAnywhere) {
  const std::unique_ptr<Machine> machine = thread_machine({});
  constexpr std::int64_t kCount = 2'200'003;
  Buffer buffer(*machine, 0, 4 * kCount);
  const Tile tile = sum_of_inputs(Type::kFloat, {0, 1}, 0, buffer.size());
  buffer.fill(tile);
  const auto check = [&](double tolerance) { buffer.expect(Type::kFloat, {8, buffer.size()}, tile, 8, tolerance); };
  check(0);
  for (const std::int64_t wrong : {std::int64_t{2}, std::int64_t{65'523}, std::int64_t{2'170'000}, kCount - 1}) {
    float& element = reinterpret_cast<float*>(buffer.data())[wrong];
    element += 1;
    EXPECT_THAT([&] { check(0.5); }, ThrowsMessage<WrongResult>(HasSubstr("element " + std::to_string(wrong) + " ")));
    check(1);
    element -= 1;
  }
}

TEST(ProbeOptions, TakeValuesInBothForms) {
  const Options options = parse_options({"--only", "a,c", "--out=x=y.json", "--quick", "--only=b"}, {"a", "b", "c"});
  EXPECT_THAT(options.only, ElementsAre("a", "c", "b"));
  EXPECT_EQ(options.out, "x=y.json");
  EXPECT_TRUE(options.quick);
  EXPECT_FALSE(options.help);
}

TEST(ProbeOptions, SayWhatIsWrong) {
  const auto expect_refusal = [](const std::vector<std::string>& arguments, const std::string& message) {
    EXPECT_THAT([&] { parse_options(arguments, {"a"}); }, ThrowsMessage<BadUsage>(HasSubstr(message)));
  };
  expect_refusal({"--only", "a,z"}, "there is no test \"z\"");
  expect_refusal({"--only="}, "--only needs a value");
  expect_refusal({"--out"}, "--out needs a value");
  expect_refusal({"--out", "--quick"}, "--out needs a value");
  expect_refusal({"--quick=no"}, "is not an option");
  expect_refusal({"profile.json"}, "is not an option");
}

TEST(ProbeProfile, IsTheJsonThatCalibrateReads) {
  const Profile profile{
      {"A \"GPU\"", 8, 132, 85'000'000'000, "9.0"},
      {"13.0", "2.28.3"},
      {{"launch", {}, {1, 0.5, 1.25, 20}},
       {"all_reduce", {{"type", "half"}, {"bytes", std::int64_t{1} << 33}, {"sms", 4}}, {3, 2, 4, 7}}},
      {{"peer_copy", "a\\b\n\xe9"}}};
  EXPECT_EQ(nlohmann::json::parse(json_of(profile)), nlohmann::json::parse(R"({
    "format": "tenantsim-probe", "version": 1, "excludes_host": true,
    "gpu": {"name": "A \"GPU\"", "count": 8, "sms": 132, "memory_bytes": 85000000000, "compute_capability": "9.0"},
    "software": {"cuda": "13.0", "nccl": "2.28.3"},
    "measurements": [
      {"test": "launch", "median_us": 1.0, "p10_us": 0.5, "p90_us": 1.25, "repeats": 20},
      {"test": "all_reduce", "type": "half", "bytes": 8589934592, "sms": 4,
       "median_us": 3.0, "p10_us": 2.0, "p90_us": 4.0, "repeats": 7}],
    "not_measured": [{"test": "peer_copy", "reason": "a\\b\n\u00e9"}]})"));
}

// 10^9 bytes in 4 ms are 250 GB/s, and 2 * 1000^3 operations in 8 us are 250 TFLOP/s.
TEST(ProbeTable, GivesRates) {
  const Measurement copy{"peer_copy", {{"bytes", 1'000'000'000}}, {4000, 3999, 4001.5, 20}};
  EXPECT_EQ(heading_of(copy) + row_of(copy),
            "\npeer_copy\n"
            "      bytes  median_us     p10_us     p90_us       GB/s\n"
            " 1000000000    4000.00    3999.00    4001.50     250.00\n");
  EXPECT_THAT(row_of({"gemm", {{"m", 1000}, {"n", 1000}, {"k", 1000}}, {8, 7, 9, 20}}), HasSubstr(" 250.00\n"));
}

TEST(ProbeWatchdog, RaisesTheAlarmOnlyAfterSilence) {
  using namespace std::chrono_literals;
  std::promise<void> alarm;
  const std::future<void> raised = alarm.get_future();
  Watchdog(1h, [&] { alarm.set_value(); }).note_progress();
  ASSERT_EQ(raised.wait_for(0s), std::future_status::timeout);

  Watchdog watchdog(10ms, [&] { alarm.set_value(); });
  watchdog.note_progress();
  EXPECT_EQ(raised.wait_for(60s), std::future_status::ready);
}

}  // namespace
}  // namespace tenantsim::probe
