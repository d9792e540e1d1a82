// A solver that stops at its iteration cap counts that, and the run warns of it.

#include <array>

#include <gmock/gmock.h>

#include "engine/steps/driver_coupling.hpp"
#include "studies/common/run_warnings.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

// Two senders share a link. The caller flips each between always and half active whenever it is updated, so every
// update queues the other, and only the cap of 32 updates for each can end the round.
TEST(IterationCaps, CountARoundOfSampledUpdatesThatNeverConverges) {
  SampledSharing sharing(std::array{1.0}, std::array{1.0});
  const std::array uses{Use{ResourceId(0)}};
  for (int job = 0; job < 2; ++job) sharing.add(uses, 0, 1, {.job = job}, Random(1, "caps", 0));
  std::array<int, 2> updates{};
  while (const std::optional<SenderId> sender = sharing.update_next())
    sharing.set_active_windows(*sender,
                               std::array{SampledSharing::Window{0, ++updates.at(sender->index()) % 2 == 0 ? 1 : 0.5}});
  EXPECT_THAT(updates, ElementsAre(32, 32));
  EXPECT_EQ(sharing.cap_count().capped, 1);

  EXPECT_EQ(sharing.update_next(), std::nullopt);  // The next round is counted afresh.
  EXPECT_EQ(sharing.cap_count().solves, 2);
  EXPECT_EQ(sharing.cap_count().capped, 1);
}

// A job's mean rate changes again and again at one instant. The flow engine gets the first 16 changes.
TEST(IterationCaps, CountAJobWhoseLoadKeepsChangingAtOneInstant) {
  const Topology topology = build_topology({}, std::vector(2, NodePorts{1, gbps(400)}));
  EventQueue events;
  LinkMap links(topology, {}, 0);
  Congestion congestion(events, links);
  FlowEngine engine(events, links, congestion);
  SampledSharing sharing(links.capacities(), links.lane_weights());
  DriverCoupling coupling(events, engine, sharing, [] {});
  const std::array uses{Use{ResourceId(0)}};
  const SenderId sender = sharing.add(uses, 0, 1e9, {}, Random(1, "caps", 0));
  coupling.add(sender, uses, 0);
  for (int change = 1; change <= 20; ++change) {
    sharing.set_active_windows(sender, std::array{SampledSharing::Window{0, change % 2 == 0 ? 1 : 0.5}});
    coupling.update(sender);
    EXPECT_EQ(coupling.cap_count().capped, change > 16 ? 1 : 0) << change;
  }
  EXPECT_EQ(coupling.cap_count().solves, 1);
}

// Blocked flows in two classes and two jobs on one uplink use all five iterations, and each converges.
TEST(IterationCaps, AreCountedInARunAndReportedOnlyIfReached) {
  SimulatedRun run =
      simulate_flow_list(leaf_spine(2, 4, 1) + "tenants: {gold: {network: {class: gold}}}\n" +
                             jobs({"tenant: gold, gpus: 2, nodes: [0, 4], runtime: 10s, comm: {share: 1}",
                                   "tenant: gold, gpus: 2, nodes: [1, 5], runtime: 10s, comm: {share: 1}"}),
                         "2,6,1e10,1\n3,6,1e10,1\n", {"fabric.kind=infiniband", "fabric.classes.gold.weight=3"});
  IterationCounts& counts = run.summary.iteration_counts;
  const std::array all{&counts.lanes, &counts.queues, &counts.sampled_rates, &counts.slowdown, &counts.jobs_and_flows};
  for (const CapCount* count : all) EXPECT_GT(count->solves, 0);
  const auto warnings = [&] { return diagnostics_of(*run.setup, run.summary).warnings; };
  EXPECT_THAT(warnings(), IsEmpty());

  counts.queues = {.solves = 1200, .capped = 12};
  EXPECT_THAT(warnings(), IsEmpty());
  counts.queues.capped = 13;
  EXPECT_THAT(warnings(),
              ElementsAre(AllOf(StartsWith("the solver for queues and head-of-line blocking did not converge in 13 of "
                                           "1,200 updates"),
                                HasSubstr("fabric.fidelity=packet"))));
  for (CapCount* count : all) count->add(true);
  EXPECT_EQ(warnings().size(), all.size());
}

}  // namespace
}  // namespace tenantsim::testing
