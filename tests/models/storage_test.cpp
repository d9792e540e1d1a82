#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/storage/sizing.hpp"
#include "models/workload/steps/program.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

constexpr double kStorageTolerance = 1e-5;

std::string stored(int nodes) { return batch(nodes) + "storage: {write_rate: 40GB/s, read_rate: 80GB/s}\n"; }

/// Two hours of work on 64 GPUs, with one checkpoint of 4 TB: 100 s at 40 GB/s.
std::string trainer(const std::string& id, const std::string& more = "") {
  return fmt::format("id: {0}, tenant: {0}, gpus: 64, runtime: 2h, checkpoint: {{size: 4TB, every: 1h}}, {1}", id,
                     more);
}

double lost_s(const SimulatedRun& simulated, const std::string& job = "a") {
  return simulated.end_s(job) - simulated.start_s(job) - simulated.job(job).job->runtime.seconds();
}

double checkpoint_s(const std::vector<std::string>& set) {
  return lost_s(simulate_yaml(stored(8) + jobs({trainer("a")}), set));
}

TEST(Checkpoints, TakeAsLongAsTheTightestLimitAllows) {
  EXPECT_NEAR(checkpoint_s({}), 100, kStorageTolerance);
  EXPECT_NEAR(checkpoint_s({"storage.protection=0.25"}), 125, kStorageTolerance);
  EXPECT_NEAR(checkpoint_s({"storage.node_rate=2GB/s"}), 250, kStorageTolerance);          // 500 GB from each node.
  EXPECT_NEAR(checkpoint_s({"planes.storage.node_rate=20Gbps"}), 200, kStorageTolerance);  // Likewise.
  EXPECT_NEAR(checkpoint_s({"planes.storage.total_rate=10GB/s"}), 400, kStorageTolerance);
  EXPECT_NEAR(checkpoint_s({"planes.storage.on=out_of_band"}), 4000, kStorageTolerance);  // 1 Gb/s a node.
  EXPECT_NEAR(checkpoint_s({"tenants.a.storage.write_limit=8GB/s"}), 500, kStorageTolerance);
  EXPECT_NEAR(checkpoint_s({"storage.per_file=50ms"}), 100 + 64 * 0.05, kStorageTolerance);
  EXPECT_NEAR(checkpoint_s({"workload.jobs.0.checkpoint.tier=object"}), 400, kStorageTolerance);
}

TEST(Checkpoints, FromOneWriterGoThroughOneNodeAndOneFile) {
  EXPECT_NEAR(
      checkpoint_s({"workload.jobs.0.checkpoint.writers=one", "storage.node_rate=10GB/s", "storage.per_file=1s"}), 401,
      kStorageTolerance);
}

// Each GPU has 62.5 GB, and each node 500.
TEST(Checkpoints, ThatDoNotBlockStopTheJobOnlyForTheirFirstCopy) {
  const std::string async = "workload.jobs.0.checkpoint.mode=async";
  const std::string staged = "workload.jobs.0.checkpoint.mode=staged";
  EXPECT_NEAR(checkpoint_s({async, "storage.snapshot_rate=25GB/s"}), 2.5, kStorageTolerance);
  EXPECT_NEAR(checkpoint_s({staged, "storage.local.write_rate=10GB/s"}), 50, kStorageTolerance);
  EXPECT_NEAR(checkpoint_s({async, "pools.main.node.memory=400GB"}), 100, kStorageTolerance);
  EXPECT_NEAR(checkpoint_s({staged, "storage.local.capacity=400GB"}), 100, kStorageTolerance);
}

// Snapshots of 2.5 s begin after 60 s and 120 s of work. The first is stored at 162.5 s, and the second has to wait for
// it.
TEST(Checkpoints, WaitForTheLastToBeStored) {
  const SimulatedRun simulated = simulate_yaml(
      stored(8) + jobs({"id: a, gpus: 64, runtime: 150s, checkpoint: {size: 4TB, every: 1m, mode: async}"}),
      {"storage.snapshot_rate=25GB/s"});
  EXPECT_NEAR(simulated.end_s("a"), 162.5 + 2.5 + 30, kStorageTolerance);
  EXPECT_EQ(simulated.summary.operations.storage->writes.whole, 1);
  EXPECT_EQ(simulated.summary.operations.storage->writes.cut, 1);
}

TEST(Checkpoints, CountOnlyOnceTheyAreComplete) {
  for (const std::string mode : {"blocking", "async", "staged"}) {
    const auto kept_s = [&](int at_s) {
      const SimulatedRun simulated = simulate_yaml(
          stored(9) + jobs({trainer("a")}),
          {"workload.jobs.0.checkpoint.mode=" + mode, fmt::format("faults.events=[{{at: {}s, node: 2}}]", at_s)});
      return simulated.job("a").attempts.at(0).kept.seconds();
    };
    EXPECT_EQ(kept_s(3699), 0) << mode;
    EXPECT_EQ(kept_s(3750), 3600) << mode;
  }
}

TEST(Checkpoints, AreReadBackAfterAnEvictionWithoutTheRestartTime) {
  const SimulatedRun simulated =
      simulate_yaml(stored(8) + jobs({trainer("a"), "id: fix, submit: 5000s, runtime: 100s, class: emergency"}));
  EXPECT_NEAR(simulated.end_s("a"), 5100 + 50 + 3600, kStorageTolerance);
}

TEST(Checkpoints, TakeTheSizeOfTheirModelOnlyWhereThereIsStorage) {
  const std::string yaml =
      batch(1) + jobs({"id: a, gpus: 8, runtime: 2h, training: {model: llama3-8b}, checkpoint: {every: 1h}"});
  EXPECT_EQ(lost_s(simulate_yaml(yaml)), 0);
  EXPECT_NEAR(lost_s(simulate_yaml(yaml, {"storage.write_rate=1GB/s"})), 14 * 8.03, 0.1);
}

// The second begins 30 s into the first, so each takes 200 - 30 s. Both would end in 120 s if each took 75 s alone.
TEST(Bursts, CollideAndTheResultsGiveTheRateThatTheyNeeded) {
  const std::string yaml = stored(16) + jobs({trainer("a"), trainer("b", "submit: 30s")});
  const SimulatedRun simulated = simulate_yaml(yaml);
  EXPECT_NEAR(lost_s(simulated, "b"), 170, kStorageTolerance);
  const IoSummary& writes = simulated.summary.operations.storage->writes;
  EXPECT_NEAR(writes.largest_rate, 4e12 / 120, 1);
  EXPECT_NEAR(writes.needed_rate, 4e12 / 75, 1e7);
  EXPECT_NEAR(lost_s(simulate_yaml(yaml, {fmt::format("storage.write_rate={}B/s", writes.needed_rate)})), 120, 0.02);
}

TEST(Bursts, ThatAreStaggeredWorkOnUntilTheirTurn) {
  const SimulatedRun simulated =
      simulate_yaml(stored(16) + jobs({trainer("a"), trainer("b", "submit: 30s")}), {"storage.stagger=1"});
  EXPECT_NEAR(lost_s(simulated, "a"), 100, kStorageTolerance);
  EXPECT_NEAR(lost_s(simulated, "b"), 100, kStorageTolerance);
  EXPECT_NEAR(simulated.summary.operations.storage->writes.delay_s.max, 70, kStorageTolerance);
}

// Both restart at 5,300 s, and read 8 TB at 80 GB/s.
TEST(Bursts, OfReadsFollowAMassRestart) {
  const SimulatedRun simulated =
      simulate_yaml(stored(18) + jobs({trainer("a"), trainer("b")}), {"faults.events=[{at: 5000s, nodes: [0, 8]}]"});
  EXPECT_NEAR(simulated.end_s("b"), 5300 + 100 + 3600, kStorageTolerance);
  EXPECT_NEAR(simulated.summary.operations.storage->reads.needed_rate, 8e12 / 120, 1e7);
}

/// The longest that a burst takes, in small steps of time.
double longest_s(std::vector<IoBurst> bursts, double rate) {
  constexpr double kStep = 0.01;
  double longest = 0;
  for (int step = 0; step < 20'000; ++step) {
    const auto active = [&](const IoBurst& burst) { return burst.start_s <= step * kStep && burst.bytes > 0; };
    double weights = 0;
    for (const IoBurst& burst : bursts) weights += active(burst) ? burst.weight : 0;
    for (IoBurst& burst : bursts) {
      if (!active(burst)) continue;
      burst.bytes -= rate * kStep * burst.weight / weights;
      longest = std::max(longest, (step + 1) * kStep - burst.start_s);
    }
  }
  return longest;
}

TEST(Sizing, IsTheRateAtWhichTheSlowestBurstJustFillsTheWindow) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed, "bursts", 0);
    std::vector<IoBurst> bursts(12);
    for (IoBurst& burst : bursts) burst = {150 * random.uniform(), 1 + 99 * random.uniform(), 1 + 7 * random.uniform()};
    EXPECT_NEAR(longest_s(bursts, needed_rate(bursts, 10)), 10, 0.1) << seed;
  }
}

TEST(Space, KeepsWhatTheRetentionSaysAndNeverDropsTheLastCheckpoint) {
  const std::string yaml = stored(8) + jobs({trainer("a"), trainer("b")});
  const auto storage = [&](std::vector<std::string> set) {
    set.emplace_back("workload.jobs.0.runtime=6h");
    return *simulate_yaml(yaml, set).summary.operations.storage;
  };
  EXPECT_EQ(storage({}).peak_bytes[0], 12e12);  // Two, and the one being written.
  EXPECT_EQ(storage({"storage.protection=0.5", "workload.checkpoint.keep=1"}).peak_bytes[0], 12e12);
  EXPECT_EQ(storage({"workload.checkpoint={keep: 5, retain: 1d}"}).peak_bytes[0], 24e12);
  EXPECT_EQ(storage({"storage.capacity=9TB"}).writes.no_space, 0);
  EXPECT_EQ(storage({"tenants.a.storage.volume=7TB"}).writes.no_space, 4);
  EXPECT_EQ(storage({"storage.capacity=9TB", "workload.checkpoint.retain=1d"}).writes.no_space, 1);  // That of b.
}

// The job needs 64 × 2 GB/s, and gets 80. Its epoch of 12.8 TB is 100 s of work.
TEST(Datasets, StallAJobUntilItsCachesAreWarm) {
  const std::string yaml = stored(8) + jobs({"id: a, gpus: 64, runtime: 1000s, data: {rate: 2GB/s}"});
  const std::string size = "workload.jobs.0.data.size=12.8TB";
  EXPECT_NEAR(lost_s(simulate_yaml(yaml)), 600, kStorageTolerance);
  EXPECT_NEAR(simulate_yaml(yaml).job("a").attempts[0].input_stall.seconds(), 600, kStorageTolerance);
  EXPECT_NEAR(lost_s(simulate_yaml(yaml, {size})), 60, kStorageTolerance);
  EXPECT_NEAR(lost_s(simulate_yaml(yaml, {size, "workload.data.cache=400GB"})), 60 + 900 * 0.2,
              kStorageTolerance);  // 96 GB/s miss.
  EXPECT_NEAR(lost_s(simulate_yaml(yaml, {size, "storage.local.read_rate=8GB/s"})), 60 + 900, kStorageTolerance);
  EXPECT_NEAR(lost_s(simulate_yaml(yaml, {"workload.data.file_size=1MB", "storage.per_file=25us"})), 2200,
              kStorageTolerance);  // 40 GB/s.
  EXPECT_NEAR(simulate_yaml(yaml, {size}).summary.operations.storage->data_bytes, 12.8e12, 1e6);
}

// With equal rates x for both, x/40 + x/80 = 1. So the checkpoint takes 150 s, in which the reader gets 26.7 of 64
// GB/s.
TEST(Datasets, CompeteWithCheckpointsAtEveryFidelity) {
  const std::string yaml =
      stored(16) + jobs({trainer("a", "comm: {share: 0}"), "id: b, gpus: 64, runtime: 2h, data: {rate: 1GB/s}"});
  for (const std::string fabric :
       {"{fidelity: none}", "{fidelity: flow, kind: ideal}", "{fidelity: flow, kind: ideal, fast_forward: false}"}) {
    const SimulatedRun simulated = simulate_yaml(yaml, {"fabric=" + fabric, "workload.jitter=0"});
    EXPECT_NEAR(lost_s(simulated, "a"), 150, kStorageTolerance) << fabric;
    EXPECT_NEAR(lost_s(simulated, "b"), 150 * (1 - 80.0 / 3 / 64), 1) << fabric;
    EXPECT_NEAR(simulated.job("b").attempts[0].input_stall.seconds(), lost_s(simulated, "b"), 1e-3) << fabric;
  }
}

// 64 nodes of 32 days fail every 43,200 s.
TEST(Young, IsTheRootOfTwiceTheCostTimesTheMtbf) {
  const std::string yaml =
      stored(80) + jobs({"id: a, gpus: 512, runtime: 1h, checkpoint: {size: 4TB, interval: young}"});
  const auto every_s = [&](const std::string& set) {
    return simulate_yaml(yaml, {"faults.node_mtbf=32d", set}).job("a").job->spec->checkpoint_every->seconds();
  };
  EXPECT_NEAR(every_s("seed=1"), std::sqrt(2 * 100 * 43'200), kStorageTolerance);
  EXPECT_NEAR(every_s("faults.gpu_mtbf=256d"), std::sqrt(2 * 100 * 21'600), kStorageTolerance);
  EXPECT_NEAR(every_s("workload.jobs.0.checkpoint.mode=async"), std::sqrt(2 * 4000.0 / 512 / 20 * 43'200),
              kStorageTolerance);
  EXPECT_THAT(refusal(yaml), HasSubstr("nothing fails at random"));
}

/// The writer on node 0 and a ring on nodes 1 and 3 share the one uplink of leaf 0. The server's port is on leaf 1.
double neighbour_s(double scale, std::vector<std::string> set) {
  const auto time = [&](double seconds) { return fmt::format("{}s", seconds * scale); };
  set.emplace_back("workload.jitter=0");
  const SimulatedRun simulated =
      simulate_yaml(leaf_spine(2, 2, 1) + "storage: {write_rate: 400GB/s, read_rate: 400GB/s}\nplanes: {ports: 1}\n" +
                        jobs({fmt::format("id: w, nodes: [0], runtime: {}, checkpoint: {{every: {}, size: {}GB}}",
                                          time(15), time(10), 500 * scale),
                              fmt::format("id: n, gpus: 2, nodes: [1, 3], runtime: {}, comm: {{share: 1, step: {}}}",
                                          time(100), time(10))}),
                    set);
  const bool delay_attributions =
      simulated.setup->scenario.converges() && simulated.setup->scenario.fabric.fast_forward && scale == 1;
  EXPECT_EQ(std::ranges::count(simulated.outcome.interference, kBulkTraffic, &Interference::by) > 0,
            delay_attributions);
  return simulated.end_s("n") / scale;
}

// The uplink has to carry the ring's 100 s, and the checkpoint's 10.
TEST(Planes, ThatAreConvergedLetABurstSlowTheNeighbours) {
  const std::string converged = "planes.storage.on=compute";
  EXPECT_NEAR(neighbour_s(1, {}), 100, kStorageTolerance);
  EXPECT_NEAR(neighbour_s(1, {converged}), 110, 0.1);
  EXPECT_NEAR(neighbour_s(1, {converged, "fabric.fast_forward=false"}), 110, kStorageTolerance);
  EXPECT_NEAR(neighbour_s(1, {"planes.storage.on=in_band", "planes.in_band.on=compute"}), 110, 0.1);
  for (const std::string kind : {"infiniband", "roce", "endpoint", "cell"}) {
    std::vector<std::string> packets{"fabric.fidelity=packet", "fabric.kind=" + kind, "topology.link_latency=1us",
                                     "fabric.cell.speedup=1"};
    const double apart_s = neighbour_s(1e-4, packets);
    packets.push_back(converged);
    EXPECT_NEAR(neighbour_s(1e-4, packets) - apart_s, 12, 4) << kind;
  }
}

TEST(Planes, AsPacketsKeepToTheRateOfTheStorage) {
  const SimulatedRun simulated = simulate_yaml(
      leaf_spine(2, 2, 1) + jobs({"id: a, runtime: 2ms, checkpoint: {every: 1ms, size: 100MB}"}),
      {"fabric={kind: roce, fidelity: packet}", "planes.storage.on=compute", "storage.write_rate=10GB/s"});
  EXPECT_NEAR(lost_s(simulated), 0.01, 1e-6);
  EXPECT_NEAR(static_cast<double>(simulated.outcome.network->all.delivered_bytes), 100e6, 100);
}

TEST(Storage, RefusesImpossibleSettings) {
  const std::string yaml = stored(8) + jobs({trainer("a")});
  EXPECT_THAT(refusal(yaml, {"planes.storage.on=in_band", "planes.in_band.on=storage"}), HasSubstr("leads back"));
  EXPECT_THAT(refusal(yaml, {"workload.jobs.0.checkpoint.every=100us"}),
              HasSubstr("checkpoints, past the limit of 20,000,000"));
  EXPECT_THAT(refusal(yaml, {"fabric.fidelity=flow", "planes={storage: {on: compute}, class: bulk}"}),
              HasSubstr("planes.class: "));
  EXPECT_THAT(refusal(yaml, {"fabric.fidelity=packet", "workload.comm.share=0", "planes.storage.on=compute"}),
              HasSubstr("fabric.packets.limit"));
}

/// A job on the first of two nodes, with storage on the compute fabric. A restart takes a minute.
SimulatedRun with_failed_link(const std::string& io, const std::string& event,
                              const std::vector<std::string>& set = {}) {
  return simulate_yaml(leaf_spine(2, 1, 1) + "storage: {write_rate: 1GB/s, read_rate: 1GB/s}\n" +
                           "planes: {storage: {on: compute}, ports: 1}\nfaults: {restart: 1m, events: [{kind: down, " +
                           event + "}]}\n" + jobs({"id: a, gpus: 1, runtime: 1000s, " + io}),
                       set);
}

TEST(StorageOnTheFabric, AStallOfTheTransportTimeoutInterruptsTheJob) {
  const std::string reads = "data: {rate: 1MB/s}";
  const SimulatedRun moved = with_failed_link(reads, "at: 100s, nic: 0");
  EXPECT_EQ(moved.job("a").attempts.at(0).end.seconds(), 130);
  EXPECT_NEAR(moved.end_s("a"), 130 + 60 + 1000, kStorageTolerance);
  EXPECT_NEAR(with_failed_link(reads, "at: 100s, nic: 0, for: 30s").end_s("a"), 1030, kStorageTolerance);
  EXPECT_NEAR(with_failed_link(reads + ", transport_timeout: 1h", "at: 100s, nic: 0, for: 900s").end_s("a"), 1900,
              kStorageTolerance);
  // The job computes without its NIC until its checkpoint is due.
  const SimulatedRun writes = with_failed_link("checkpoint: {every: 600s, size: 1GB}", "at: 100s, nic: 0");
  EXPECT_NEAR(writes.job("a").attempts.at(0).end.seconds(), 630, kStorageTolerance);
  EXPECT_EQ(writes.job("a").state, JobState::kCompleted);
}

// The storage's only port is on the other leaf, and the job restarts every 90 s until that is back.
TEST(StorageOnTheFabric, AJobOutlastsALongOutageAndNamesOneThatHasNoEnd) {
  const SimulatedRun outage = with_failed_link("data: {rate: 1MB/s}", "at: 100s, leaf: 1, for: 2d");
  EXPECT_EQ(outage.job("a").restarts, 2 * 86'400 / 90);
  EXPECT_EQ(outage.job("a").state, JobState::kCompleted);
  EXPECT_THAT([] { with_failed_link("data: {rate: 1MB/s}", "at: 100s, leaf: 1"); },
              ::testing::ThrowsMessage<RunError>(HasSubstr("is stalled by the fault of leaf 1")));
}

}  // namespace
}  // namespace tenantsim::testing
