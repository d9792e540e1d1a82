#include <tuple>

#include <gtest/gtest.h>

#include "bodies/collectives.hpp"
#include "bodies/dispatch.hpp"
#include "host/names.hpp"
#include "tests/kernels/thread_block.hpp"

namespace tenantsim::probe {
namespace {

constexpr std::array kTypes{Type::kFloat, Type::kHalf, Type::kBfloat16};
constexpr std::int64_t kAmplePatienceNs = 60'000'000'000;

/// Numbers of one type, with a pack to spare after them. All start as zero.
class Vector {
 public:
  Vector(Type type, std::int64_t count) : type_(type), packs_(count * bytes_of(type) / kPackBytes + 2) {}

  std::byte* data() { return reinterpret_cast<std::byte*>(packs_.data()); }
  std::int64_t capacity() const { return std::ssize(packs_) * kPackBytes / bytes_of(type_); }
  float at(std::int64_t i) { return read_number(type_, data() + i * bytes_of(type_)); }
  void set(std::int64_t i, float value) { write_bits(type_, encode(type_, value), data() + i * bytes_of(type_)); }

 private:
  Type type_;
  std::vector<Pack> packs_;
};

float input_of(int rank, std::int64_t i, int call = 0) { return static_cast<float>(1 + (i + 3 * rank + call) % 13); }

// Six workers take 48 packs in each unrolled round. 820 elements are two such rounds even of 16-bit numbers, so the
// counts cover every mix of rounds, single packs and odd elements.
TEST(ProbeBodies, ReduceCopyWritesEverySumAndNothingElse) {
  for (const Type type : kTypes) {
    for (int count = 0; count <= 820; ++count) {
      Vector first(type, count);
      Vector second(type, count);
      Vector output(type, count);
      for (std::int64_t i = 0; i < output.capacity(); ++i) {
        first.set(i, input_of(0, i));
        second.set(i, input_of(1, i));
      }
      for (int worker = 0; worker < 6; ++worker) {
        with_constant(type, [&](auto constant) {
          reduce_copy<decltype(constant)::value, ThreadBlock>({worker, 6}, {0, count * bytes_of(type)},
                                                              InputPair{first.data(), second.data()}, {output.data()});
        });
      }
      for (std::int64_t i = 0; i < output.capacity(); ++i)
        ASSERT_EQ(output.at(i), i < count ? input_of(0, i) + input_of(1, i) : 0) << name_of(type) << " " << count;
    }
  }
}

/// A collective in which each rank makes its own launches, as if it had a device to itself.
class Group {
 public:
  Group(Collective collective, Algorithm algorithm, Type type, int ranks, int lanes, std::int64_t count)
      : count_(count),
        inputs_(ranks, Vector(type, count)),
        scratch_(inputs_),
        outputs_(inputs_),
        flags_(ranks, std::vector<Flag>(static_cast<std::size_t>(ranks) * lanes)),
        launch_{collective, algorithm, type, count * bytes_of(type), ranks, lanes} {
    launch_.cuts = cuts_of(launch_.bytes, ranks, lanes);
    for (int rank = 0; rank < ranks; ++rank)
      launch_.memory[rank] = {inputs_[rank].data(), scratch_[rank].data(), outputs_[rank].data(), flags_[rank].data()};
  }

  /// Changes the rank's input and wipes its output just before the call, as a training step may.
  void call(int rank, int call, std::int64_t patience_ns = kAmplePatienceNs) {
    for (std::int64_t i = 0; i < inputs_[rank].capacity(); ++i) {
      inputs_[rank].set(i, input_of(rank, i, call));
      outputs_[rank].set(i, 0);
    }
    CollectiveLaunch launch = launch_;
    launch.first_local_rank = rank;
    launch.local_ranks = 1;
    launch.earlier_calls = call;
    launch.patience = {patience_ns, &gave_up_};
    with_constants(launch.type, launch.algorithm, [&](auto type, auto algorithm) {
      run_grid(launch.lanes, 2, [&](const ThreadBlock& block) {
        collective_body<decltype(type)::value, decltype(algorithm)::value>(block, launch);
      });
    });
  }

  int wrong_elements(int rank, int call) {
    int wrong = 0;
    for (std::int64_t i = 0; i < outputs_[rank].capacity(); ++i)
      wrong += outputs_[rank].at(i) != expected(rank, i, call);
    return wrong;
  }

  bool untouched(int rank) {
    return outputs_[rank].at(0) == 0 && outputs_[rank].at(count_ - 1) == 0 && scratch_[rank].at(0) == 0 &&
           scratch_[rank].at(count_ - 1) == 0;
  }
  bool gave_up() const { return gave_up_.value != 0; }

 private:
  float expected(int rank, std::int64_t i, int call) const {
    if (i >= count_) return 0;
    const auto owner =
        static_cast<int>(i * bytes_of(launch_.type) / part_of({0, launch_.bytes}, launch_.ranks, 0).size());
    if (launch_.collective == Collective::kAllGather) return input_of(owner, i, call);
    if (launch_.collective == Collective::kReduceScatter && owner != rank) return 0;
    float sum = 0;
    for (int other = 0; other < launch_.ranks; ++other) sum += input_of(other, i, call);
    return sum;
  }

  std::int64_t count_;
  std::vector<Vector> inputs_;
  std::vector<Vector> scratch_;
  std::vector<Vector> outputs_;
  std::vector<std::vector<Flag>> flags_;
  Flag gave_up_{};
  CollectiveLaunch launch_;
};

class ProbeCollective : public testing::TestWithParam<std::tuple<Collective, Algorithm>> {
 protected:
  static Group group(Type type, int ranks, int lanes, std::int64_t count) {
    return {std::get<Collective>(GetParam()), std::get<Algorithm>(GetParam()), type, ranks, lanes, count};
  }
};

// Nothing but the flags holds the ranks together, and in each call another of them comes late.
TEST_P(ProbeCollective, IsRightInEveryCallWhateverTheSize) {
  for (const Type type : kTypes) {
    for (const auto& [ranks, lanes, count] : std::vector<std::array<int, 3>>{
             {2, 1, 1}, {2, 3, 1001}, {3, 2, 7}, {3, 1, 515}, {5, 2, 1237}, {8, 1, 1024}, {kMaxRanks, 1, 333}}) {
      Group ranks_under_test = group(type, ranks, lanes, count);
      std::atomic<int> wrong = 0;
      run_grid(ranks, 1, [&, ranks = ranks](const ThreadBlock& host) {
        for (int call = 0; call < 3; ++call) {
          if (host.index() == call % ranks) std::this_thread::sleep_for(std::chrono::milliseconds(2));
          ranks_under_test.call(host.index(), call);
          wrong += ranks_under_test.wrong_elements(host.index(), call);
        }
      });
      ASSERT_EQ(wrong, 0) << name_of(type) << ", " << ranks << " ranks, " << count << " elements";
      ASSERT_FALSE(ranks_under_test.gave_up());
    }
  }
}

TEST_P(ProbeCollective, GivesUpOnAnAbsentRankWithoutWritingToIt) {
  Group pair = group(Type::kFloat, 2, 2, 100);
  pair.call(0, 0, 1'000'000);
  EXPECT_TRUE(pair.gave_up());
  EXPECT_TRUE(pair.untouched(1));
  // The calls queued behind it do not each wait in full, or this one would take a year.
  pair.call(0, 1, kAmplePatienceNs * 525'600);
}

INSTANTIATE_TEST_SUITE_P(, ProbeCollective,
                         testing::Combine(testing::Values(Collective::kAllReduce, Collective::kAllGather,
                                                          Collective::kReduceScatter),
                                          testing::Values(Algorithm::kRing, Algorithm::kOneShot)),
                         [](const auto& test) {
                           return std::string(name_of(std::get<Collective>(test.param))) +
                                  (std::get<Algorithm>(test.param) == Algorithm::kRing ? "_ring" : "_one_shot");
                         });

TEST(ProbeBodies, ARallyGoesOnFromWhereTheLastEndedAndNeedsBothSides) {
  std::array<Flag, 3> flags{};
  const auto rally = [&](int sides, std::int64_t earlier_trips, std::int64_t patience_ns) {
    const RoundTripLaunch launch{0, sides, earlier_trips, 10, {patience_ns, &flags[2]}, {&flags[0], &flags[1]}};
    run_grid(sides, 1, [&](const ThreadBlock& block) { round_trip_body(block, launch); });
    return std::array{flags[0].value, flags[1].value, flags[2].value};
  };
  using Values = std::array<std::uint64_t, 3>;
  EXPECT_EQ(rally(2, 0, kAmplePatienceNs), (Values{10, 10, 0}));
  EXPECT_EQ(rally(2, 10, kAmplePatienceNs), (Values{20, 20, 0}));
  EXPECT_EQ(rally(1, 20, 1'000'000), (Values{20, 21, 1}));
}

}  // namespace
}  // namespace tenantsim::probe
