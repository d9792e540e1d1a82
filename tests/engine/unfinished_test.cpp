// What a run says when its events run out with work left.

#include <string>

#include <gmock/gmock.h>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string complaint(const std::string& yaml) {
  const Scratch scratch;
  scratch.write("flows.csv", "src,dst,bytes,start_s\n0,1,5000,0\n2,3,5000,0\n");
  const CommandResult called = call({"run", scratch.write("s.yaml", yaml)});
  EXPECT_EQ(called.status, 3) << called.err;
  return called.err;
}

TEST(Unfinished, AFlowNamesTheLinkThatItWaitsFor) {
  const std::string flows = leaf_spine(2, 2, 1) + "workload: {flows: {file: flows.csv}}\n";
  EXPECT_THAT(complaint(flows + "faults: {events: [{at: 0s, nic: 3, kind: down}]}\n"),
              AllOf(HasSubstr("flow 1, from NIC 2 to NIC 3, waits for the link between"), HasSubstr("never repaired")));
}

TEST(Unfinished, AStalledJobNamesTheFault) {
  const std::string yaml = leaf_spine(2, 1, 1) + "faults: {events: [{at: 9000d, nic: 1, kind: down}]}\n" +
                           jobs({"id: a, gpus: 2, runtime: 9001d, comm: {share: 0.5}, transport_timeout: 30000d"});
  EXPECT_THAT(complaint(yaml), AllOf(HasSubstr("stalled by the fault of"), HasSubstr("never repaired")));
}

TEST(Unfinished, AJobNamesTheReplicasThatKeepItsGpus) {
  const std::string yaml = batch(2) + "duration: 1h\ndrain: true\n" +
                           "services: {chat: {tenant: t, gpus: 8, autoscale: {max_replicas: 2, every: 1h}, "
                           "requests: {per_second: 9, concurrency: 1}}}\n" +
                           jobs({"gpus: 8, submit: 1m, runtime: 1s"});
  EXPECT_THAT(complaint(yaml), AllOf(HasSubstr("chat+0"), HasSubstr("autoscale.max_replicas")));
}

}  // namespace
}  // namespace tenantsim::testing
