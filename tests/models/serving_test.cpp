#include <queue>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/serving/queue.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

/// Request by request, first come first served. Arrivals are thinned from the `peak` rate.
double served_one_by_one(const std::function<double(double)>& rate_at, double peak, double length_s, double service_s,
                         int slots, double patience_s) {
  Random random(1, "requests", 0);
  std::priority_queue<double, std::vector<double>, std::greater<>> free_at({}, std::vector<double>(to_index(slots)));
  double arrived = 0;
  double served = 0;
  double now = 0;
  while (now < length_s) {
    now += random.exponential(1 / peak);
    if (random.uniform() * peak > rate_at(now)) continue;
    ++arrived;
    const double start = std::max(now, free_at.top());
    if (start > now + patience_s) continue;
    ++served;
    free_at.pop();
    free_at.push(start + random.exponential(service_s));
  }
  return served / arrived;
}

TEST(RequestQueue, AgreesWithARunOfSingleRequestsFromLightLoadToOverload) {
  for (const int slots : {1, 8, 256}) {
    for (const double load : {0.5, 0.9, 1.0, 1.5}) {
      for (const double patience_s : {0.0, 0.5, 10.0}) {
        const double rate = load * slots / 5;
        EXPECT_NEAR(served_in_time(rate, 5, slots, patience_s),
                    served_one_by_one([&](double) { return rate; }, rate, 300'000 / rate, 5, slots, patience_s), 0.005)
            << slots << " slots at " << load << " for " << patience_s;
      }
    }
  }
}

TEST(RequestQueue, ServesItsCapacityUnderAnyOverload) {
  EXPECT_NEAR(served_in_time(1e9, 1, 1'000'000, 100), 1e-3, 1e-9);
  EXPECT_EQ(served_in_time(1, 1, 1'000'000, 100), 1);
}

/// Its rate swings from 0.4 to 7.6 a second, and a replica serves 1.6.
std::string chat(int nodes) {
  return batch(nodes) +
         "duration: 2d\nservices: {chat: {tenant: p, gpus: 8, requests: {per_second: 4, daily_swing: 0.9, concurrency: "
         "16}}}\n";
}

const ServiceSummary& service_of(const SimulatedRun& simulated) {
  return simulated.summary.operations.services.at(0).value;
}

double attainment(const SimulatedRun& simulated) { return service_of(simulated).met / service_of(simulated).requests; }

TEST(Services, AttainOverADailyCycleWhatSingleRequestsDo) {
  const SimulatedRun simulated = simulate_yaml(chat(4), {"services.chat.replicas=4"});
  const RequestsConfig& requests = *simulated.setup->scenario.services[0].value.requests;
  const double one_by_one =
      served_one_by_one([&](double now) { return requests.rate_at(from_seconds(now)); }, 7.6, 2 * 86'400, 10, 64, 0.8);
  EXPECT_LT(one_by_one, 0.95);
  EXPECT_NEAR(attainment(simulated), one_by_one, 0.003);
  EXPECT_NEAR(service_of(simulated).requests, 4 * 2 * 86'400, 1);
  // What is served takes 10 s of a sixteenth of a replica, and the rest is idle.
  EXPECT_NEAR(simulated.summary.all.useful_gpu_hours, service_of(simulated).met * 10 / 16 * 8 / 3600, 1e-6);
}

TEST(Services, ScaleWithTheirLoadAndWithinTheirQuota) {
  const std::string scaling = "services.chat.autoscale.max_replicas=9";
  const SimulatedRun free = simulate_yaml(chat(9), {scaling});
  EXPECT_EQ(service_of(free).most_replicas, 7);  // 7.6 ÷ (0.7 × 1.6), rounded up.
  EXPECT_NEAR(service_of(free).mean_replicas, 4 / 0.7 / 1.6 + 0.5, 0.15);
  EXPECT_GT(attainment(free), 0.99);
  EXPECT_EQ(free.summary.all.submitted, 0);
  EXPECT_EQ(service_of(simulate_yaml(chat(9), {scaling, "tenants.p.quota.ceiling=16"})).most_replicas, 3);
  EXPECT_GT(service_of(simulate_yaml(chat(9), {scaling, "tenants.p.quota.ceiling=4"})).refused_replicas, 0);
}

TEST(Services, ReclaimTheirFloorAndAreNotEvictedByEmergencies) {
  const std::string yaml = chat(9) + jobs({"id: a, tenant: t, gpus: 56, runtime: 3d",
                                           "id: fix, tenant: t, gpus: 32, submit: 14h, runtime: 1h, class: emergency"});
  const std::vector<std::string> scaling{"services.chat.autoscale.max_replicas=9",
                                         "services.chat.requests.peak_hour=12"};
  EXPECT_LT(attainment(simulate_yaml(yaml, {scaling[0], scaling[1], "workload.jobs.1.submit=3d"})), 0.7);
  const SimulatedRun floored = simulate_yaml(yaml, {scaling[0], scaling[1], "tenants.p.quota.floor=48"});
  EXPECT_GT(attainment(floored), 0.99);
  EXPECT_GT(floored.start_s("fix"), 15 * 3600);
}

TEST(Services, ReplaceAReplicaWhoseNodeIsDown) {
  const std::vector<std::string> set{"services.chat.requests={per_second: 0.1, daily_swing: 0}",
                                     "faults.events=[{at: 62m, node: 0, for: 1h}]"};
  const SimulatedRun replaced = simulate_yaml(chat(2), set);
  EXPECT_NEAR(attainment(replaced), 1 - (3 + 3) / 2880.0, 1e-9);  // Until the next decision, and the start-up.
  EXPECT_NEAR(replaced.summary.operations.gpu_time.tenants[0].hours[GpuTime::kDown], 8, 1e-9);
  EXPECT_NEAR(attainment(simulate_yaml(chat(1), set)), 1 - 60 / 2880.0, 1e-9);
}

TEST(Services, ReleaseAReplacementAtOnceIfItWouldExceedTheirMostReplicas) {
  const auto released_min = [](int most) {
    const SimulatedRun simulated =
        simulate_yaml(chat(2), {"services.chat.requests={per_second: 0.1, daily_swing: 0}",
                                fmt::format("services.chat.autoscale={{max_replicas: {}, cooldown: 30m}}", most),
                                "faults.events=[{at: 62m, node: 0, for: 1h}]"});
    EXPECT_EQ(service_of(simulated).most_replicas, most);
    return simulated.outcome.replicas.at(0).attempts.at(0).end.seconds() / 60;
  };
  EXPECT_EQ(released_min(1), 122);
  EXPECT_EQ(released_min(2), 150);  // The cooldown counts from the last decision that needed it.
}

// The second replica starts up from 65 to 68 minutes.
TEST(Services, StartUpCountsOnlyAfterTheWarmUp) {
  const auto restart_h = [](const std::string& warmup) {
    const SimulatedRun simulated =
        simulate_yaml(chat(2), {"services.chat.requests={per_second: 0.1, daily_swing: 0}",
                                "faults.events=[{at: 62m, node: 0, for: 1h}]", "warmup=" + warmup});
    return simulated.summary.operations.gpu_time.tenants[0].hours[GpuTime::kRestart];
  };
  EXPECT_NEAR(restart_h("60m"), 8 * 3 / 60.0, 1e-9);
  EXPECT_NEAR(restart_h("67m"), 8 * 1 / 60.0, 1e-9);
  EXPECT_NEAR(restart_h("69m"), 0, 1e-9);
}

// The service has nodes 0 to 2, and so one replica under the leaf of node 3.
TEST(Services, AndTrainingSlowEachOtherOnTheFabric) {
  const std::string yaml = leaf_spine(3, 2, 1) +
                           "duration: 200s\nservices: {chat: {tenant: p, gpus: 1, replicas: 3, requests: {per_second: "
                           "3, kv_cache: 10GB, objective: 500ms}}}\n" +
                           jobs({"id: a, gpus: 2, nodes: [3, 4], runtime: 1000s, comm: {share: 1}"});
  for (const std::string forward : {"true", "false"}) {
    const SimulatedRun quiet = simulate_yaml(
        yaml, {"fabric.fast_forward=" + forward, "workload.comm.share=0", "workload.jobs.0.comm.share=0"});
    EXPECT_NEAR(service_of(quiet).transfer_s, 0.2, 0.002) << forward;
    EXPECT_NEAR(attainment(quiet), 1, 1e-6) << forward;
    // Each second, the ring's uplink also carries one cache of 0.2 s, which takes twice as long.
    const SimulatedRun busy = simulate_yaml(yaml, {"fabric.fast_forward=" + forward});
    EXPECT_NEAR(service_of(busy).transfer_s, 0.4, 0.01) << forward;
    EXPECT_NEAR(busy.job("a").attempts[0].work.seconds(), 160, 2) << forward;
    EXPECT_EQ(attainment(busy), 0) << forward;
  }
  EXPECT_EQ(simulate_yaml(yaml).outcome.interference.at(0).by, service_owner(0));
}

// Two GPUs send 2 GB each, at 50 GB/s a NIC.
TEST(Serving, CachesCrossBetweenPoolsWithOtherNumbersOfNics) {
  const SimulatedRun simulated = simulate_yaml(R"(duration: 10m
warmup: 5m
pools:
  wide: {nodes: 1, node: {gpus: 1, nics: 2, nic_rate: 400Gbps}}
  narrow: {nodes: 1, node: {gpus: 1, nics: 1, nic_rate: 400Gbps}}
fabric: {kind: ideal}
scheduler: {fallback: {wide: narrow}}
services:
  chat: {tenant: t, gpus: 1, replicas: 1, pool: wide, requests: {per_second: 12, kv_cache: 1GB}, autoscale: {max_replicas: 2}})");
  const auto& chat = simulated.summary.operations.services.at(0).value;
  EXPECT_EQ(chat.most_replicas, 2);
  EXPECT_NEAR(chat.transfer_s, 0.02, 0.001);  // 1 GB through the one NIC.
}

TEST(Serving, CachesUseEveryPlaneAndEveryNicOfAGpu) {
  const std::string yaml =
      "duration: 100s\npools: {main: {nodes: 2, node: {gpus: 2}}}\ntopology: {kind: rail}\nfabric: {kind: ideal}\n"
      "services: {chat: {tenant: p, gpus: 2, replicas: 2, requests: {per_second: 1, kv_cache: 4GB}}}\n";
  for (const std::string planes : {"1", "2", "4"}) {
    EXPECT_NEAR(service_of(simulate_yaml(yaml, {"topology.planes=" + planes})).transfer_s, 0.04, 0.001) << planes;
  }
  EXPECT_NEAR(service_of(simulate_yaml(yaml, {"pools.main.node.nics=4"})).transfer_s, 0.02, 0.001);
}

TEST(Services, LoseTheRequestsThatThePlaneHasNoRoomFor) {
  const SimulatedRun simulated = simulate_yaml(
      chat(1),
      {"services.chat.requests={per_second: 0.1, daily_swing: 0, size: 10GB}", "planes.in_band.node_rate=250MB/s"});
  EXPECT_NEAR(attainment(simulated), 0.25, 1e-6);
}

TEST(Services, ThatCannotBeAreRefused) {
  EXPECT_THAT(refusal(chat(1), {"services.chat.autoscale.every=1ms"}), HasSubstr("over 5,000,000 decisions"));
  EXPECT_THAT(refusal(chat(1), {"duration=null"}), HasSubstr("the run would end at once"));
  EXPECT_THAT(refusal(chat(1), {"services.chat.replicas=2"}), HasSubstr("no room for it"));
  EXPECT_THAT(refusal(chat(4), {"services.chat={replicas: 3, autoscale: {max_replicas: 2}}"}),
              HasSubstr("below the 3 replicas"));
  EXPECT_THAT(refusal(chat(1), {"services.chat.requests.objective=1ms"}), HasSubstr("no request could meet it"));
}

}  // namespace
}  // namespace tenantsim::testing
