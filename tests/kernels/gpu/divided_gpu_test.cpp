// The code for several GPUs, on one real GPU that is presented as three. Skipped if there is no GPU.

#include <gmock/gmock.h>

#include "cuda/machine.hpp"
#include "measure/own_collective.hpp"
#include "tests/kernels/outcome.hpp"

namespace tenantsim::probe {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class ProbeOnAGpu : public testing::Test {
 protected:
  void SetUp() override {
    try {
      machine = open_divided_gpu(3);
    } catch (const std::runtime_error& error) {
      ASSERT_THAT(error.what(), HasSubstr("there is no GPU"));
      GTEST_SKIP() << error.what();
    }
  }

  /// The sizes leave a rank nothing, end within a pack, and fill every lane's unrolled loop.
  static Plan plan() {
    Plan plan = small_plan();
    plan.collective_sizes = plan.nccl_sizes = plan.copy_sizes = {4, 1004, 600'004, 9'000'004};
    plan.patience_ns = Plan().patience_ns;
    return plan;
  }

  std::unique_ptr<Machine> machine;
};

TEST_F(ProbeOnAGpu, EveryKernelIsRightAcrossDevices) {
  const Outcome outcome = outcome_of(
      *machine, {"memory_copy", "peer_copy", "flag_round_trip", "all_reduce", "all_gather", "reduce_scatter"}, plan());
  EXPECT_EQ(outcome.status, kDone) << outcome.table;
  EXPECT_THAT(outcome.values("flag_round_trip", "devices"), testing::ElementsAre(1, 2));
  // Two rank counts, two algorithms, three types and four sizes.
  for (const char* test : {"all_reduce", "all_gather", "reduce_scatter"})
    EXPECT_THAT(outcome.values(test, "devices"), testing::AllOf(testing::SizeIs(48), testing::Each(testing::Gt(1))));
}

// No launch waits for another here, so this also runs under compute-sanitizer.
TEST_F(ProbeOnAGpu, EveryKernelIsRightWithinADevice) {
  const Outcome outcome =
      outcome_of(*open_divided_gpu(1), {"memory_copy", "gemm", "all_reduce", "all_gather", "reduce_scatter"}, plan());
  EXPECT_EQ(outcome.status, kDone) << outcome.table;
  EXPECT_EQ(outcome.profile["measurements"].size(), 4 + 3 + 3 * 24);
}

TEST_F(ProbeOnAGpu, EveryCallOfNcclIsRight) {
  const std::string version = machine->software().nccl;
  if (version.empty() || std::pair(std::stoi(version), std::stoi(version.substr(2))) < std::pair(2, 30))
    GTEST_SKIP() << "ranks can share a GPU only from NCCL 2.30 on";
  const Outcome outcome = outcome_of(*machine, {"nccl"}, plan());
  EXPECT_EQ(outcome.status, kDone) << outcome.table;
  EXPECT_EQ(outcome.values("nccl", "op").size(), 48);  // Two rank counts, six collectives and four sizes.
}

TEST_F(ProbeOnAGpu, AKernelGivesUpOnAnAbsentRank) {
  for (const Algorithm algorithm : {Algorithm::kRing, Algorithm::kOneShot}) {
    OwnCollective pair(*machine, {Collective::kAllReduce, Type::kFloat, 1004, 2, 2}, algorithm, 2, 1'000'000);
    pair.enqueue(0, machine->stream(0));
    machine->stream(0).wait();
    EXPECT_THAT([&] { pair.throw_if_stalled(); }, ThrowsMessage<std::runtime_error>(HasSubstr("timed out")));
  }
}

TEST_F(ProbeOnAGpu, AHoldLastsUntilItsReleaseOrItsLimit) {
  Stream& held = machine->stream(0);
  Stream& other = machine->stream(1);
  held.hold(3'600'000'000'000);
  other.hold(20'000'000);
  other.wait();
  EXPECT_TRUE(held.busy());
  held.release();
  held.wait();
}

}  // namespace
}  // namespace tenantsim::probe
