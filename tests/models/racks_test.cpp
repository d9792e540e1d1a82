// Placement in NVLink racks: the rule itself, and whole runs under it.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "models/cluster/segments.hpp"
#include "models/collectives/group.hpp"
#include "models/workload/steps/step_plan.hpp"
#include "tests/models/job_text.hpp"
#include "tests/random/invariants/invariants.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr int kTrays = 18;

Pool pool_of_racks(int nodes, int rack_nodes, int per_node = 4) {
  return {{.nodes = nodes, .node = {.gpus = per_node, .nvlink_gpus = rack_nodes * per_node}}, "main"};
}

/// NVL72 racks, first come first served, and no network.
std::string nvl72(int racks) {
  return fmt::format(
      "pools: {{main: {{nodes: {}, node: gb300-nvl72}}}}\nfabric: {{fidelity: none}}\n"
      "scheduler: {{policy: fifo}}\n",
      racks * kTrays);
}

std::map<int, int> gpus_in_racks(const Attempt& attempt, int rack_nodes = kTrays) {
  std::map<int, int> gpus;
  const Allocation allocation = attempt.allocation.unpacked();
  for (const Holding& holding : allocation.holdings) gpus[holding.node.value() / rack_nodes] += holding.gpus;
  return gpus;
}

std::map<int, int> racks_of_job(const SimulatedRun& simulated, const std::string& job, std::size_t attempt = 0) {
  return gpus_in_racks(simulated.job(job).attempts.at(attempt));
}

double waited_for_s(const SimulatedRun& simulated, const std::string& job, WaitCause cause) {
  return simulated.job(job).waited[to_index(cause)].seconds();
}

std::string experts(const std::string& id, int gpus, int ep, const std::string& more = "") {
  return listed_job(id, gpus, 0, 100, fmt::format("training: {{model: qwen3-30b-a3b, ep: {}}}, {}", ep, more));
}

/// Tries every rack for each segment in turn.
bool fits_by_search(const FreeNodes& nodes, int gpus, int segment) {
  if (gpus == 0) return true;
  const int per_node = nodes.gpus_per_node();
  const int wanted = std::min(gpus, segment * per_node);
  for (int rack = 0; rack < nodes.racks(); ++rack) {
    FreeNodes left = nodes.only([&](NodeId node) { return nodes.rack_of(node) == rack; });
    if (!left.fits(wanted)) continue;
    left = nodes;
    int taken = 0;
    for (int n = nodes.first_of_rack(rack); taken + per_node <= wanted; ++n) {
      if (left.free_gpus(NodeId(n)) < per_node) continue;
      left.change(NodeId(n), -per_node);
      taken += per_node;
    }
    if (fits_by_search(left, gpus - wanted, segment)) return true;
  }
  return false;
}

TEST(Segments, FitWhereASearchFindsRoomAndArePlacedThere) {
  Random random(1, "test", 0);
  const auto below = [&](int count) { return static_cast<int>(random.below(to_index(count))); };
  int fitted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const int rack_nodes = 2 + below(6);
    const Pool pool = pool_of_racks(2 + below(3 * rack_nodes), rack_nodes);
    FreeNodes nodes(pool);
    for (int n = 0; n < pool.nodes; ++n) nodes.change(NodeId(n), below(3) == 0 ? -1 - below(4) : 0);
    const RackRequest request{1 + below(pool.gpus()), {.outer_gpus = 1 + below(16), .even = below(2) == 0}};
    const int segment = 2 + below(rack_nodes - 1);
    const bool fits = fits_by_search(nodes, request.gpus, segment);
    ASSERT_EQ(fits_segments(nodes, request, segment), fits) << trial;
    if (!fits) continue;
    ++fitted;
    const std::vector<NodeShare> shares = place_in_racks(nodes, request, segment);
    FreeNodes taken = nodes.only([](NodeId) { return false; });
    for (const NodeShare& share : shares) taken.change(share.node, share.gpus);
    ASSERT_TRUE(nodes.fits(shares) && taken.total() == request.gpus) << trial;
    ASSERT_EQ(std::ssize(shares), (request.gpus + 3) / 4) << trial;
    ASSERT_TRUE(fits_by_search(taken, request.gpus, segment) && keeps_segments(nodes, shares, segment)) << trial;
  }
  EXPECT_GT(fitted, 1000);
}

TEST(Segments, FreeNodesAreCountedByRack) {
  for (const int rack_nodes : {18, 64, 150}) {
    FreeNodes nodes(pool_of_racks(200, rack_nodes));
    std::map<int, int> free;
    for (int n = 0; n < 200; ++n) {
      nodes.change(NodeId(n), n % 7 == 0 ? -1 : 0);
      free[n / rack_nodes] += n % 7 == 0 ? 0 : 1;
    }
    ASSERT_EQ(nodes.racks(), std::ssize(free));
    for (const auto& [rack, count] : free) EXPECT_EQ(nodes.free_in_rack(rack), count);
  }
}

TEST(Segments, AreTheJobOrItsGroupsOrAnEvenPartOfThem) {
  const FreeNodes nodes(pool_of_racks(180, kTrays));
  const auto segment = [&](int gpus, Segments segments) { return wanted_segment(nodes, {gpus, segments}); };
  EXPECT_EQ(segment(70, {}), 18);
  EXPECT_EQ(segment(80, {}), 1);
  EXPECT_EQ(segment(256, {.outer_gpus = 32}), 8);
  EXPECT_EQ(segment(256, {.outer_gpus = 128}), 16);
  EXPECT_EQ(segment(96, {.outer_gpus = 6}), 3);  // Two groups of 6 fill three nodes.
  EXPECT_EQ(segment(288, {.outer_gpus = 144}), 18);
  EXPECT_EQ(segment(288, {.outer_gpus = 144, .inner_gpus = 16}), 12);  // 18 nodes would cut a group of four.
  EXPECT_EQ(segment(64, {.stated_gpus = 7, .outer_gpus = 32}), 2);
  EXPECT_EQ(segment(16, {.stated_gpus = 64}), 4);
  EXPECT_EQ(segment(256, {.stated_gpus = 128}), 16);
}

// Each rack has 8 trays left. The third job waits for a rack, unless it states that half a rack will do.
TEST(Racks, AJobThatFitsARackWaitsForOne) {
  const std::string yaml =
      nvl72(2) + jobs({listed_job("a", 40, 0, 100), listed_job("b", 40, 0, 200), listed_job("c", 40, 0, 100)});
  const SimulatedRun whole = simulate_yaml(yaml);
  EXPECT_THAT(racks_of_job(whole, "b"), ElementsAre(Pair(1, 40)));
  EXPECT_EQ(whole.start_s("c"), 100);
  EXPECT_EQ(waited_for_s(whole, "c", WaitCause::kRackFragmentation), 100);
  EXPECT_DOUBLE_EQ(whole.summary.racks->stranded_gpu_hours, 64 * 100 / 3600.0);
  EXPECT_DOUBLE_EQ(whole.summary.racks->stranded_share, 64 * 100 / (144 * 200.0));

  const SimulatedRun halves = simulate_yaml(yaml, {"workload.jobs.2.segment_gpus=20"});
  EXPECT_EQ(halves.start_s("c"), 0);
  EXPECT_THAT(racks_of_job(halves, "c"), ElementsAre(Pair(0, 20), Pair(1, 20)));
  EXPECT_EQ(halves.summary.racks->stranded_gpu_hours, 0);
  EXPECT_FALSE(simulate_yaml(batch(2) + jobs({listed_job("a", 16, 0, 1)})).summary.racks);
}

TEST(Racks, PackTakesTheFullestRackThatHasRoom) {
  const SimulatedRun simulated = simulate_yaml(
      nvl72(2) + jobs({listed_job("a", 72, 0, 10), listed_job("b", 48, 0, 100), listed_job("c", 4, 20, 100),
                       listed_job("d", 18, 20, 100), listed_job("e", 2, 20, 100), listed_job("f", 72, 20, 9)}));
  for (const std::string job : {"c", "d", "e"}) EXPECT_EQ(racks_of_job(simulated, job).begin()->first, 1) << job;
  EXPECT_EQ(simulated.start_s("f"), 20);
}

TEST(Racks, AModelTakesEqualPartsOfRacksAndAnotherJobFillsThem) {
  EXPECT_THAT(racks_of_job(simulate_yaml(nvl72(4) + jobs({experts("a", 256, 32)})), "a"), Each(Pair(::testing::_, 64)));
  EXPECT_THAT(racks_of_job(simulate_yaml(nvl72(4) + jobs({experts("a", 128, 1)})), "a"),
              ElementsAre(Pair(0, 64), Pair(1, 64)));
  EXPECT_THAT(racks_of_job(simulate_yaml(nvl72(4) + jobs({listed_job("a", 128, 0, 9)})), "a"),
              ElementsAre(Pair(0, 72), Pair(1, 56)));
}

TEST(Racks, StepAndTheSchedulerPlaceRanksAlike) {
  for (const auto& [gpus, ep] : {std::pair{256, 32}, {288, 32}, {96, 8}, {256, 128}, {64, 64}, {72, 2}}) {
    for (const int spares : {0, 4}) {
      const SimulatedRun simulated =
          simulate_yaml(nvl72(5) + jobs({experts("a", gpus, ep)}), {fmt::format("pools.main.spares={}", spares)});
      const JobRecord& record = simulated.job("a");
      EXPECT_TRUE(
          std::ranges::equal(ranks_of(record.attempts.at(0).allocation.unpacked()),
                             packed_ranks(simulated.setup->layout.pools().front(), gpus, 4, record.job->spec->segments),
                             {}, &Rank::node, &Rank::node))
          << gpus << ' ' << ep << ' ' << spares;
    }
  }
}

// On an ideal fabric, only a placement other than the reference machine's could slow the job.
TEST(Racks, TheReferenceMachineHasWholeSegmentsToo) {
  const std::string yaml = nvl72(4) + jobs({experts("a", 256, 32)});
  const std::vector<std::string> ideal{"fabric={kind: ideal, fidelity: flow}", "topology.nodes_per_leaf=72",
                                       "topology.spines=1"};
  EXPECT_NEAR(simulate_yaml(yaml, ideal).end_s("a"), 100, 0.1);
}

// Four racks hold eight segments of 32 GPUs, and the job has nine. In segments of 8 it fills them.
TEST(Racks, SegmentsThatNeverFitAreSplitUnlessTheyAreStated) {
  const std::string yaml = nvl72(4) + jobs({experts("a", 288, 32)});
  const SimulatedRun split = simulate_yaml(yaml);
  EXPECT_EQ(split.start_s("a"), 0);
  EXPECT_EQ(split.summary.racks->split_jobs, 1);
  const Scratch scratch;
  for (const std::string command : {"run", "step"})
    EXPECT_THAT(call({command, scratch.write("s.yaml", yaml)}).err, HasSubstr("smaller")) << command;

  const SimulatedRun stated = simulate_yaml(yaml, {"workload.jobs.0.segment_gpus=32"});
  EXPECT_EQ(stated.job("a").state, JobState::kRejected);
  EXPECT_THAT(stated.job("a").reason(), HasSubstr("288 GPUs in segments of 32"));
}

// The job waits for the second rack, which then loses a NIC for good, as the first has.
TEST(Racks, ATrayThatIsLostForGoodLeavesNoJobWaiting) {
  const std::string yaml = nvl72(2) + jobs({listed_job("a", 72, 10, 100), listed_job("b", 4, 0, 50, "nodes: [35]")}) +
                           "faults: {events: [{at: 1s, nic: 0}, {at: 20s, nic: 72}]}\n";
  const SimulatedRun derived = simulate_yaml(yaml, {"fabric.fidelity=flow"});
  EXPECT_EQ(derived.start_s("a"), 20);
  EXPECT_EQ(racks_of_job(derived, "a").size(), 2U);
  const SimulatedRun stated = simulate_yaml(yaml, {"fabric.fidelity=flow", "workload.jobs.0.segment_gpus=72"});
  EXPECT_EQ(stated.job("a").state, JobState::kRejected);
}

// The other 17 trays of the rack are idle for as long as the repair, although two more are free in the other rack.
TEST(Racks, AFailedTrayStrandsItsRack) {
  const SimulatedRun simulated =
      simulate_yaml(nvl72(2) + jobs({listed_job("a", 72, 0, 7200), listed_job("b", 64, 0, 9999)}) +
                    "faults: {repair: 1h, events: [{at: 100s, node: 3}]}\n");
  EXPECT_EQ(waited_for_s(simulated, "a", WaitCause::kOutage), 3600);
  EXPECT_DOUBLE_EQ(simulated.summary.racks->stranded_by_faults_gpu_hours, 68);
  EXPECT_DOUBLE_EQ(simulated.summary.racks->stranded_gpu_hours, 68 + 8);
}

TEST(Racks, ASpareHelpsOnlyInItsOwnRack) {
  Pool pool = pool_of_racks(38, kTrays);
  pool.spares = 7;
  EXPECT_THAT(pool.first_spares(),
              ElementsAre(NodeId(16), NodeId(17), NodeId(33), NodeId(34), NodeId(35), NodeId(36), NodeId(37)));

  // With one spare, only the second rack has any.
  const std::string yaml = nvl72(2) + jobs({listed_job("a", 68, 0, 7200), listed_job("b", 72, 0, 7200)});
  const auto failing = [&](int node) {
    return simulate_yaml(yaml, {"pools.main.spares=1", fmt::format("faults.events=[{{at: 100s, node: {}}}]", node)});
  };
  const SimulatedRun beside = failing(20);
  EXPECT_EQ(beside.summary.operations.faults->migrations, 1);
  EXPECT_THAT(racks_of_job(beside, "a", 1), ElementsAre(Pair(1, 68)));
  EXPECT_EQ(failing(3).summary.operations.faults->migrations, 0);
}

TEST(Racks, ARackFaultTakesAnNvlinkRack) {
  const std::string yaml =
      "pools: {air: {nodes: 6}, main: {nodes: 36, node: gb300-nvl72}}\nfabric: {fidelity: none}\n" +
      jobs({listed_job("a", 4, 0, 99, "nodes: [6]"), listed_job("b", 4, 0, 99, "nodes: [23]"),
            listed_job("c", 4, 0, 99, "nodes: [24]"), listed_job("d", 4, 0, 99, "nodes: [5]")});
  const auto restarts = [&](const std::vector<std::string>& set) {
    std::vector<int> counts;
    for (const JobRecord& record : simulate_yaml(yaml, set).outcome.jobs) counts.push_back(record.restarts);
    return counts;
  };
  EXPECT_THAT(restarts({"faults.events=[{at: 1s, rack: 2}]"}), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(restarts({"faults={rack_nodes: 4, events: [{at: 1s, rack: 1}]}"}), ElementsAre(1, 0, 0, 1));
}

// The first rack is empty at 100 s, for the job that waits. A long job may not take its free trays, which pack prefers.
TEST(Racks, BackfillKeepsARackForTheFirstJob) {
  const std::string yaml = nvl72(2) + jobs({listed_job("a", 64, 0, 100), listed_job("b", 40, 0, 900),
                                            listed_job("whole", 72, 1, 100), listed_job("long", 8, 2, 900)});
  for (const std::string policy : {"easy", "conservative"}) {
    const SimulatedRun simulated = simulate_yaml(yaml, {"scheduler.policy=" + policy});
    EXPECT_EQ(simulated.start_s("whole"), 100) << policy;
    EXPECT_EQ(simulated.start_s("long"), 2) << policy;
  }
}

// Enough GPUs are free, and the youngest job is in the wrong rack: evicting it would leave only 64 there.
TEST(Racks, PreemptionEmptiesOneRack) {
  const std::string yaml =
      nvl72(2) +
      jobs({listed_job("first", 36, 0, 900), listed_job("kept", 8, 1, 900, "priority: 2, nodes: [34, 35]"),
            listed_job("young", 8, 1, 900, "nodes: [18, 19]"), listed_job("urgent", 72, 5, 9, "priority: 1")});
  for (const std::string policy : {"fifo", "conservative"}) {
    const SimulatedRun simulated =
        simulate_yaml(yaml, {"scheduler.policy=" + policy, "scheduler.preemption.by_priority=true"});
    EXPECT_EQ(simulated.start_s("urgent"), 5);
    EXPECT_EQ(simulated.job("first").preemptions, 1);
    EXPECT_EQ(simulated.job("young").preemptions, 0);
  }
}

TEST(Racks, ReservationsAndServicesKeepToRacks) {
  const SimulatedRun simulated =
      simulate_yaml(nvl72(4) +
                    "services: {chat: {tenant: s, gpus: 40, replicas: 2}}\n"
                    "reservations: {x: {tenant: a, gpus: 64, length: 1h}, y: {tenant: b, gpus: 64, length: 1h}}\n" +
                    jobs({tenant_job("a", 64, 0, 9, "reservation: x"), tenant_job("b", 64, 0, 9, "reservation: y")}));
  EXPECT_THAT(racks_of_job(simulated, "a"), ElementsAre(Pair(3, 64)));
  EXPECT_THAT(racks_of_job(simulated, "b"), ElementsAre(Pair(2, 64)));
  for (const Allocation& replica : simulated.outcome.services.at(0).replicas)
    EXPECT_EQ(gpus_in_racks({.allocation = PackedAllocation(replica)}).size(), 1U);
}

TEST(Racks, AJobWithAShapeWaitsForOneRack) {
  const Scratch scratch;
  const std::string trace =
      scratch.write("t.csv", "id,gpus,submit_s,runtime_s,n\na,56,0,100,14\nb,56,0,200,14\nc,12,0,9,6\n");
  const SimulatedRun simulated = simulate_yaml(nvl72(2), {"workload.trace={file: " + trace + ", columns: {nodes: n}}"});
  EXPECT_EQ(simulated.start_s("c"), 100);
  EXPECT_THAT(racks_of_job(simulated, "c"), ElementsAre(Pair(0, 12)));
  EXPECT_EQ(simulated.nodes("c").size(), 6U);
}

TEST(Racks, TheReportAndExplainShowStrandedGpus) {
  const Scratch scratch;
  const std::string yaml =
      nvl72(2) + jobs({listed_job("a", 40, 0, 3600), listed_job("b", 40, 0, 3600), listed_job("c", 40, 0, 3600)});
  const std::string out = scratch.path("out");
  EXPECT_THAT(call({"run", scratch.write("s.yaml", yaml), "--out", out}).out, HasSubstr("64 GPU-hours were stranded"));
  EXPECT_THAT(read_file(out + "/report.html"), HasSubstr("Stranded GPUs"));
  EXPECT_THAT(call({"explain", out, "c"}).out, HasSubstr("rack fragmentation"));
  EXPECT_EQ(nlohmann::json::parse(read_file(out + "/summary.json"))["racks"]["stranded_gpu_hours"], 64);
}

/// Jobs of many sizes on four racks of six nodes, one of them a spare, with floors, a reservation and faults.
std::string busy_racks(Random& random) {
  std::vector<std::string> each;
  for (int i = 0; i < 40; ++i) {
    const auto below = [&](int count) { return static_cast<int>(random.below(to_index(count))); };
    const int kind = below(4);
    const int gpus = kind == 0 ? 8 * (1 + below(8)) : 1 + below(kind == 1 ? 60 : 20);
    std::string more = kind == 0 ? "training: {model: mpt-1b, tp: 8}" : kind == 1 ? "segment_gpus: 12" : "priority: 1";
    if (i % 8 == 0 && gpus <= 20) more += ", reservation: r";
    each.push_back(tenant_job(fmt::format("{}{}", i % 2 == 0 ? 'a' : 'b', i), gpus, below(4000), 1 + below(900), more));
  }
  return fmt::format("seed: {}\n", random.below(1000)) + R"(
pools: {main: {nodes: 24, spares: 4, node: {model: gb300-nvl72, nvlink_gpus: 24}}}
topology: {nodes_per_leaf: 4}
fabric: {fidelity: none}
tenants: {a: {quota: {floor: 32}}, b: {quota: {floor: 32}}}
reservations: {r: {tenant: a, gpus: 20, start: 1000s, length: 1000s}}
faults: {node_mtbf: 12h, repair: 20m, restart: 10s}
scheduler: {reclaim_after: 100s, preemption: {by_priority: true, grace: 10s, progress: kept}}
)" + jobs(each);
}

TEST(Racks, SegmentsHoldUnderEveryPlacementAndBackfill) {
  Random random(2, "test", 0);
  int restarts = 0;
  int preemptions = 0;
  for (const std::string placement : {"pack", "topology", "congestion", "spread", "random"}) {
    for (const std::string backfill : {"none", "any", "easy", "conservative"}) {
      const SimulatedRun simulated =
          simulate_yaml(busy_racks(random), {"scheduler.placement=" + placement, "scheduler.backfill=" + backfill});
      check_invariants(simulated);
      for (const JobRecord& record : simulated.outcome.jobs) {
        const Job job = record.job->unpacked();
        SCOPED_TRACE(fmt::format("{}, {}: {}", placement, backfill, job.name));
        restarts += record.restarts;
        preemptions += record.preemptions;
        // Each rack holds one segment of 12 GPUs, and a last one of up to 8 beside it.
        const bool is_stated = job.segments.stated_gpus > 0;
        EXPECT_EQ(record.state, is_stated && job.gpus > 56 ? JobState::kRejected : JobState::kCompleted);
        const int segment = is_stated ? 12 : job.gpus <= 20 ? job.gpus : 8;
        for (const Attempt& attempt : record.attempts) {
          const auto is_cut = [&](const auto& rack) { return rack.second % segment != 0; };
          EXPECT_EQ(std::ranges::count_if(gpus_in_racks(attempt, 6), is_cut), job.gpus % segment == 0 ? 0 : 1);
        }
      }
    }
  }
  EXPECT_GT(restarts, 20);
  EXPECT_GT(preemptions, 20);
}

}  // namespace
}  // namespace tenantsim::testing
