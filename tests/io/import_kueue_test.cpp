// Kueue's objects mean to an import what they mean to Kueue.

#include <nlohmann/json.hpp>

#include "io/text/words.hpp"
#include "models/scheduler/kueue/config.hpp"
#include "tests/io/import_fixture.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// `flavors` are names, each with the keys of its GPUs' quota.
std::string object(const std::string& kind, const std::string& name, const std::string& spec,
                   const std::vector<std::pair<std::string, std::string>>& flavors) {
  std::string listed;
  for (const auto& [flavor, quota] : flavors)
    listed += fmt::format("{{name: {}, resources: [{{name: nvidia.com/gpu, nominalQuota: {}}}]}}, ", flavor, quota);
  return fmt::format(
      "---\napiVersion: kueue.x-k8s.io/v1beta2\nkind: {}\nmetadata: {{name: {}}}\nspec: {{resourceGroups: [{{flavors: "
      "[{}]}}], {}}}\n",
      kind, name, listed, spec);
}

std::string queue(const std::string& name, const std::string& quota, const std::string& spec = "cohortName: all") {
  return object("ClusterQueue", name, spec, {{"any", quota}});
}

TEST_F(Import, AQueueReclaimsOnlyAsItsPolicySays) {
  const auto owners_start = [&](const std::string& policy, int priority) {
    import({queue("guest", "4") + queue("owner", "4", "cohortName: all, preemption: {" + policy + "}")});
    return replay({"tenant: guest, gpus: 8, runtime: 2h",
                   fmt::format("id: o, tenant: owner, gpus: 4, runtime: 1h, submit: 30s, priority: {}", priority)})
        .start_s("o");
  };
  EXPECT_EQ(owners_start("", 1), 7200);
  EXPECT_EQ(owners_start("reclaimWithinCohort: Any", 0), 30);
  EXPECT_EQ(owners_start("reclaimWithinCohort: LowerPriority", 0), 7200);
  EXPECT_EQ(owners_start("reclaimWithinCohort: LowerPriority", 1), 30);
}

TEST_F(Import, TheQuotasOfCohortsAndOfLoneQueuesFollowAChangedFloor) {
  import({object("Cohort", "team", "parentName: all", {{"any", "4"}}) + queue("a", "8", "cohortName: team") +
          queue("b", "8") + queue("lone", "8", "")});
  const auto quota_of = [&](const std::string& tenant, const Overrides& changes) {
    return load_scenario(read_text_file(path, kLargestScenario), changes).scenario.tenant(tenant).quota;
  };
  const Override lower{"tenants.a.quota.floor", "2"};
  EXPECT_EQ(quota_of("team", {lower}).floor, 6);
  EXPECT_EQ(quota_of("all", {lower}).ceiling, 14);
  EXPECT_EQ(quota_of("all", {lower, {"tenants.all.quota.ceiling", "20"}}).ceiling, 20);
  EXPECT_EQ(quota_of("lone", {lower}).ceiling, 8);
  EXPECT_EQ(quota_of("lone", {{"tenants.lone.quota.floor", "12"}}).ceiling, 12);
}

TEST_F(Import, AStoppedQueueRunsTheJobsOfALog) {
  const std::string queues = queue("a", "8", "stopPolicy: Hold") + queue("b", "8", "");
  EXPECT_THAT(import({queues}).out, HasSubstr("reject their jobs: a."));
  EXPECT_EQ(replay({"id: j, tenant: a, gpus: 1, runtime: 1m"}).job("j").state, JobState::kRejected);
  EXPECT_THAT(import({queues, "tenant,gpus,submit_s,runtime_s\na,1,0,60\n"}).out, HasSubstr("without a cohort"));
  EXPECT_EQ(ask({"run", path}).at("jobs").at("completed"), 1);
  EXPECT_THAT(call({"run", path, "--set=tenants.a.reclaim=never"}).err, HasSubstr("the queue has no cohort"));
}

TEST_F(Import, StrictFifoBlocksItsOwnQueueOnly) {
  import({queue("strict", "8", "queueingStrategy: StrictFIFO") + queue("loose", "8", "")});
  const SimulatedRun simulated =
      replay({"tenant: strict, gpus: 4, runtime: 1h", "id: big, tenant: strict, gpus: 8, runtime: 1h, submit: 1s",
              "id: small, tenant: strict, gpus: 2, runtime: 1m, submit: 2s",
              "id: other, tenant: loose, gpus: 8, runtime: 1m, submit: 3s"});
  EXPECT_EQ(simulated.start_s("big"), 3600);
  EXPECT_EQ(simulated.start_s("small"), 7200);
  EXPECT_EQ(simulated.start_s("other"), 3);
}

TEST_F(Import, FlavorsAreTriedInTheirOrder) {
  import({object("ClusterQueue", "a", "", {{"reserved", "4"}, {"a100-spot", "8"}}) +
          object("ClusterQueue", "b", "", {{"gb10", "2"}})});
  EXPECT_THAT(pools(), ElementsAre("reserved:1*4 -", "a100-spot:1*8 a100", "gb10:1*2 gb10"));
  const SimulatedRun simulated =
      replay({"id: first, tenant: a, gpus: 4, runtime: 1h", "id: second, tenant: a, gpus: 8, runtime: 1h",
              "id: own, tenant: b, gpus: 2, runtime: 1h"});
  EXPECT_THAT(simulated.nodes("first"), ElementsAre(0));
  EXPECT_THAT(simulated.nodes("second"), ElementsAre(1));
  EXPECT_THAT(simulated.nodes("own"), ElementsAre(2));
  EXPECT_EQ(simulated.summary.all.makespan_s, 3600);
}

TEST_F(Import, AFlavorsLabelsNameItsGpu) {
  import({queue("a", "8") +
          "---\napiVersion: kueue.x-k8s.io/v1beta2\nkind: ResourceFlavor\nmetadata: {name: any}\n"
          "spec: {topologyName: racks, nodeLabels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-40GB}}\n"});
  EXPECT_THAT(pools(), ElementsAre("any:1*8 a100-40gb"));
  EXPECT_TRUE(scenario().scheduler.kueue->topology_aware);
}

// The branch has 8 of its own and its queue's 8, and may borrow 8 of the top's 48.
TEST_F(Import, CohortsHaveQuotasAndParents) {
  import({object("Cohort", "top", "", {{"any", "48"}}) +
          object("Cohort", "all", "parentName: top", {{"any", "8, borrowingLimit: 8"}}) + queue("a", "8")});
  EXPECT_THAT(pools(), ElementsAre("any:8*8 -"));
  EXPECT_EQ(replay(std::vector<std::string>(6, "tenant: a, gpus: 8, runtime: 1h")).summary.all.makespan_s, 7200);
}

TEST_F(Import, AQuotaThatStandsForNoLimitIsNone) {
  for (const char* quota : {"1000000000", "1G", "10000}, {name: cpu, nominalQuota: 10k"}) {
    EXPECT_THAT(import({queue("a", quota, "")}).out, HasSubstr("no limit"));
    EXPECT_EQ(scenario().tenant("a").quota.ceiling, std::nullopt);
    EXPECT_THAT(pools(), ElementsAre("any:32*8 -"));
  }
  import({queue("a", "2Ki", "")});
  EXPECT_EQ(scenario().tenant("a").quota.ceiling, 2048);
}

TEST_F(Import, AQueueWithoutGpusGetsNone) {
  import({queue("a", "8") + object("ClusterQueue", "cpus", "cohortName: all", {})});
  EXPECT_EQ(scenario().tenant("cpus").quota.ceiling, 0);
}

TEST_F(Import, EachQueueKeepsItsOwnOrderOfFlavors) {
  import({object("ClusterQueue", "a", "", {{"x", "8"}, {"y", "8"}}) +
          object("ClusterQueue", "b", "", {{"y", "8"}, {"x", "8"}})});
  const SimulatedRun simulated =
      replay({"id: a, tenant: a, gpus: 8, runtime: 1h", "id: b, tenant: b, gpus: 8, runtime: 1h"});
  EXPECT_THAT(simulated.nodes("a"), ElementsAre(0));
  EXPECT_THAT(simulated.nodes("b"), ElementsAre(2));
}

TEST_F(Import, AQueuesPoliciesBecomeItsSettings) {
  import({queue("a", "8",
                "cohortName: all, stopPolicy: Hold, flavorFungibility: {whenCanBorrow: TryNextFlavor, "
                "whenCanPreempt: Preempt, preference: PreemptionOverBorrowing}, preemption: {reclaimWithinCohort: Any, "
                "withinClusterQueue: LowerOrNewerEqualPriority, borrowWithinCohort: {policy: LowerPriority, "
                "maxPriorityThreshold: -3}}")});
  const KueueQueueConfig read = *scenario().tenant("a").kueue;
  EXPECT_EQ(fmt::format("{} {} {}", read.when_can_borrow, read.when_can_preempt, read.prefer),
            "try-next stop preemption");
  EXPECT_TRUE(read.preempt_newer && read.preempt_to_borrow);
  EXPECT_EQ(read.max_priority_threshold, -3);
  EXPECT_THAT(replay({"id: j, tenant: a, gpus: 1, runtime: 1h"}).job("j").reason(), HasSubstr("stopped"));
}

TEST_F(Import, FairSharingComesFromTheConfigurationOrElseFromWeights) {
  const std::string weighted = queue("a", "8", "cohortName: all, fairSharing: {weight: 2}");
  const auto configuration = [](int version, const std::string& sharing) {
    return fmt::format("{{apiVersion: config.kueue.x-k8s.io/v1beta{}, kind: Configuration, {}}}\n", version, sharing);
  };
  const auto fair_sharing = [&](const std::vector<std::string>& files) {
    import(files);
    const KueueConfig read = *scenario().scheduler.kueue;
    return read.fair_sharing ? read.fair_preemption : "off";
  };
  EXPECT_THAT(import({weighted}).out, HasSubstr("fair sharing is on"));
  EXPECT_EQ(fair_sharing({weighted}), "both");
  EXPECT_EQ(fair_sharing({queue("a", "8")}), "off");
  EXPECT_EQ(fair_sharing({weighted, configuration(2, "")}), "off");
  EXPECT_EQ(fair_sharing({weighted, configuration(1, "fairSharing: {enable: false}")}), "off");
  EXPECT_EQ(fair_sharing({queue("a", "8"), configuration(1, "fairSharing: {enable: true}")}), "both");
  EXPECT_EQ(fair_sharing(
                {queue("a", "8"), "apiVersion: v1\nkind: ConfigMap\ndata:\n  controller_manager_config.yaml: |\n    " +
                                      configuration(2, "fairSharing: {preemptionStrategies: [LessThanInitialShare]}")}),
            "initial-share");
  expect_refused({weighted, configuration(2, "fairSharing: {preemptionStrategies: [Fairest]}")},
                 "preemptionStrategies");
}

TEST_F(Import, JobsNameLocalQueuesAndPriorityClasses) {
  const auto local = [](const std::string& space, const std::string& name, const std::string& cluster) {
    return fmt::format("---\n{{kind: LocalQueue, metadata: {{name: {}, namespace: {}}}, spec: {{clusterQueue: {}}}}}\n",
                       name, space, cluster);
  };
  import({queue("a", "8", "preemption: {withinClusterQueue: LowerPriority}") + queue("b", "8", "") +
          local("ml", "train", "a") + local("ml", "main", "a") + local("web", "main", "b") +
          "---\n{kind: WorkloadPriorityClass, metadata: {name: urgent}, value: 100}\n"});
  EXPECT_EQ(replay({"tenant: train, gpus: 8, runtime: 1h",
                    "id: j, tenant: ml/main, gpus: 8, runtime: 1h, submit: 9s, qos: urgent"})
                .job("j")
                .attempts.at(0)
                .start,
            kSecond * 9);
  const auto with_trace = [&](const std::string& rows) {
    return "workload.trace.file=" + scratch.write("jobs.csv", "id,tenant,gpus,submit_s,runtime_s,qos\n" + rows);
  };
  EXPECT_EQ(simulate_yaml(read_file(path), {with_trace("i,a,8,0,60,7\nj,train,8,5,60,urgent\n")}).start_s("j"), 5);
  EXPECT_THAT(refusal(read_file(path), {with_trace("j,main,8,0,60,\n")}),
              HasSubstr("jobs.csv:2: tenant: several namespaces"));
}

TEST_F(Import, QuotasOfCpusBindInTheirFlavorOrAcrossFlavors) {
  const std::vector<std::string> two(2, "tenant: a, gpus: 1, cpus: 3, runtime: 1h");
  import({object("ClusterQueue", "a", "",
                 {{"x", "8}, {name: cpu, nominalQuota: 3500m"}, {"y", "8}, {name: cpu, nominalQuota: 2"}})});
  EXPECT_EQ(replay(two).summary.all.makespan_s, 7200);
  import({replace_all(object("ClusterQueue", "a", "", {{"x", "8"}, {"y", "8"}}), "resourceGroups: [",
                      "resourceGroups: [{flavors: [{name: any, resources: [{name: cpu, nominalQuota: 5}]}]}, ")});
  EXPECT_EQ(replay(two).summary.all.makespan_s, 7200);
}

TEST_F(Import, AManifestsProseIsNoIncludeLine) {
  EXPECT_EQ(import({queue("a", "8") + "note: |\n  Include every team.\n"}).status, 0);
}

TEST_F(Import, WhatKueueWouldRefuseIsRefused) {
  expect_refused({queue("a", "8", "queueingStrategy: StrictFifo")}, "\"StrictFifo\" is not a known value");
  expect_refused({queue("a", "8, borrowLimit: 2")}, "\"borrowLimit\" is not a key");
  expect_refused({queue("a", "{{ .Values.gpus }}")}, "template");
  expect_refused({queue("a", "many")}, "\"many\" is not a quantity");
  expect_refused({queue("a", "null")}, "no nominalQuota");
  expect_refused({queue("a", "8") + queue("a", "4")}, "file3:2. Remove one");
  expect_refused({object("Cohort", "a", "parentName: b", {}) + object("Cohort", "b", "parentName: a", {})},
                 "its own ancestor");
}

}  // namespace
}  // namespace tenantsim::testing
