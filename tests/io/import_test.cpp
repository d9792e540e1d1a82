#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "models/scheduler/slurm/config.hpp"
#include "sim/hostlist.hpp"
#include "tests/io/import_fixture.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Hostlists, ExpandAsSlurmsDo) {
  EXPECT_THAT(Hostlists().expand("gpu[08-10,3],login"), ElementsAre("gpu08", "gpu09", "gpu10", "gpu3", "login"));
  EXPECT_THAT(Hostlists().expand("r[1-2]n[1,3]"), ElementsAre("r1n1", "r1n3", "r2n1", "r2n3"));
  const std::vector<std::string> names = Hostlists().expand("a[8-11],b,c[001-002]");
  EXPECT_EQ(Hostlists().expand(hostlist_of(names)), names);
  for (const char* bad : {"n[1-", "n[3-1]", "n[0-99999999]", "a[0-9999]b[0-9999]"})
    EXPECT_THROW(Hostlists().expand(bad), ValueError) << bad;
}

TEST_F(Import, SlurmsNodesPartitionsAndWeights) {
  const CommandResult called = import(
      {"ClusterName=c\nPriorityType=priority/multifactor\nPriorityWeightAge=500\nPriorityWeightFairShare=1\n"
       "PriorityDecayHalfLife=3-12\n"
       "NodeName=DEFAULT CPUs=64\nNodeName=g[1-4] Gres=gpu:h100:4 # Four.\nNodeName=a[1-2] \\\n Gres=gpu:a100:8\n"
       "NodeName=login\nPartitionName=big Nodes=g[1-4] MaxTime=1-0\nPartitionName=old Nodes=a1,a2\n",
       "SwitchName=s1 Nodes=g[1-2],a1\nSwitchName=s2 Nodes=g[3-4],a2\nSwitchName=top Switches=s[1-2]\n"});
  EXPECT_THAT(called.out, HasSubstr("6 nodes in 2 pools, 32 GPUs, 3 switches"));
  const Scenario site = scenario();
  EXPECT_EQ(site.pools[0].name, "big");
  EXPECT_EQ(site.pools[0].value.names, "g[1-4]");
  EXPECT_EQ(site.pools[1].value.node.gpu, "a100");
  EXPECT_EQ(site.scheduler.half_life, kHour * 84);
  EXPECT_THAT(read_file(path), HasSubstr("age: 500"));
}

TEST_F(Import, SlurmsDefaultsAndShorthands) {
  const CommandResult called =
      import({"ClusterName=c\nNodeName=g[1-2] Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 Gres=gpu:4\n"
              "NodeName=h Gres=gpu:8\nNodeName=later Gres=gpu:8 State=FUTURE\n"
              "PartitionName=a Nodes=h,later\nPartitionName=b Nodes=g[1-2] Default=true\n"});
  EXPECT_THAT(called.out, HasSubstr("3 nodes in 2 pools, 16 GPUs"));
  EXPECT_EQ(scenario().pools[0].name, "b");
  EXPECT_EQ(scenario().pools[0].value.node.cpus, 32);
  EXPECT_THAT(read_file(path), HasSubstr("backfill: conservative"));
}

TEST_F(Import, OnlyPreemptionThatFreesGpusIsCarriedOver) {
  const auto preempts = [&](const char* type, const char* mode) {
    import({fmt::format("NodeName=g Gres=gpu:8\nPreemptType=preempt/{}\nPreemptMode={}\n", type, mode)});
    const std::shared_ptr<SlurmConfig> slurm = scenario().scheduler.slurm;
    return slurm->preempt + ' ' + slurm->preempt_mode;
  };
  EXPECT_EQ(preempts("qos", "REQUEUE"), "qos requeue");
  EXPECT_EQ(preempts("qos", "SUSPEND,GANG"), "qos off");
  EXPECT_EQ(preempts("partition_prio", "CANCEL"), "partition cancel");
}

TEST_F(Import, KueuesWeightsAndStrategy) {
  import({read_file("examples/files/queues.yaml")});
  EXPECT_EQ(scenario().tenant("research").share, 0.75);
  EXPECT_NE(scenario().scheduler.kueue, nullptr);
}

TEST_F(Import, AccountsWithoutTheirParentsGetANote) {
  EXPECT_THAT(import({"Account|Share\nlab|3\n"}).out, HasSubstr("no ParentName"));
}

TEST_F(Import, MigInstancesFillGpusAndTheDefaultPartitionIsFirst) {
  import(
      {"NodeName=m[1-4] Gres=gpu:1g.10gb:21,gpu:a100_7g.80gb:1\nNodeName=d Gres=gpu:2\n"
       "PartitionName=mig Nodes=m[1-4]\nPartitionName=small Nodes=d Default=YES\n"});
  EXPECT_EQ(scenario().pools[0].name, "small");
  EXPECT_EQ(scenario().pools[1].value.node.gpus, 4);
}

TEST_F(Import, BlocksAreLeaves) {
  import({"BlockName=b1 Nodes=n[1-4]\nBlockName=b2 Nodes=n[5-8]\nBlockSizes=4\n"});
  EXPECT_EQ(ask({"topo", path})["leaves"], 2);
}

TEST_F(Import, AFabricAsIbnetdiscoverSawIt) {
  std::string text;
  for (int leaf = 0; leaf < 2; ++leaf) {
    text += fmt::format("Switch\t65 \"S-a{0}\"\t\t# \"MF0;leaf{0}:MQM9700/U1\" enhanced port 0 lid 1 lmc 0\n", leaf);
    for (int host = 0; host < 3; ++host)
      text += fmt::format("[{0}]\t\"H-{1}{0}\"[1]({1}{0}) \t\t# \"gpu{0} mlx5_{1}\" lid 9 4xHDR\n", host + 1, leaf);
    text += fmt::format("[9]\t\"S-b\"[{}]\t\t# \"MF0;spine:MQM9700/U1\" lid 3 4xNDR\n\n", leaf + 1);
  }
  text +=
      "Switch\t65 \"S-b\"\t\t# \"MF0;spine:MQM9700/U1\" enhanced port 0 lid 3 lmc 0\n"
      "[1]\t\"S-a0\"[9]\t\t# \"MF0;leaf0:MQM9700/U1\" lid 1 4xNDR\n[2]\t\"S-a1\"[9]\t\t# \"MF0;leaf1:MQM9700/U1\" lid "
      "1 4xNDR\n";
  ASSERT_EQ(import({text}).err, "");
  const nlohmann::json topo = ask({"topo", path});
  EXPECT_EQ(topo["nodes"], 3);
  EXPECT_EQ(topo["host_links"], 6);
  EXPECT_EQ(topo["fabric_links"], 2);  // Each is listed from both ends.
  EXPECT_EQ(topo["oversubscription"], 1.5);
  EXPECT_EQ(scenario().fabric.kind, "infiniband");
}

TEST_F(Import, AccountsFromATableOrADump) {
  for (const char* text :
       {"Account|User|Par "
        "Name|Share|GrpTRES|GrpTRESMins\nroot|||1||\nlab||root|5|gres/gpu=16,cpu=9|gres/gpu=600\nsub||lab|2||\n",
        "Cluster - 'c'\nParent - 'root'\nAccount - "
        "'lab':FairShare=5:GrpTRES=gres/gpu=16,cpu=9:GrpTRESMins=gres/gpu=600\n"
        "Parent - 'lab'\nAccount - 'sub':FairShare=2\n"}) {
    import({text});
    const Scenario site = scenario();
    EXPECT_EQ(site.tenant("lab").slurm->total.cpus, 9);
    EXPECT_EQ(site.tenant("lab").share, 5);
    EXPECT_EQ(site.tenant("lab").quota.ceiling, 16);
    EXPECT_EQ(site.tenant("sub").parent, "lab");
    EXPECT_THAT(read_file(path), HasSubstr("gpu_hours: 10,"));
  }
}

TEST_F(Import, ADumpWritesAGpusTypeWithoutQuotes) {
  ASSERT_EQ(
      import({"Cluster - 'c'\nParent - 'root'\nAccount - 'lab':GrpTRES=gres/gpu=16,gres/gpu:h100=16:FairShare=5\n"})
          .status,
      0);
  EXPECT_EQ(scenario().tenant("lab").quota.ceiling, 16);
  EXPECT_EQ(scenario().tenant("lab").share, 5);
}

TEST_F(Import, AFenceOrATotalIsNoAccount) {
  const std::string table = "Account|User|Par Name|Share\nlab||root|5\nops||root|2\n";
  for (const std::string& text : {"```\n" + table + "```\n", table + "Total|||7\n"}) {
    EXPECT_EQ(import({text}).status, 0);
    EXPECT_EQ(scenario().tenants.size(), 2);
  }
  import({table + "total||root|7\n"});
  EXPECT_EQ(scenario().tenant("total").share, 7);
}

TEST_F(Import, KueuesQuotasHoldInARun) {
  const auto queue = [](const char* name, const char* quota) {
    return fmt::format(
        "apiVersion: kueue.x-k8s.io/v1beta1\nkind: ClusterQueue\nmetadata: {{name: {}}}\nspec:\n  cohort: all\n"
        "  resourceGroups: [{{flavors: [{{name: f, resources: [{{name: nvidia.com/gpu, {}}}]}}]}}]\n",
        name, quota);
  };
  import({queue("a", "nominalQuota: 8, borrowingLimit: 4") + "---\n" + queue("b", "nominalQuota: 8")});
  const SimulatedRun simulated =
      simulate_yaml(read_file(path) + jobs(std::vector<std::string>(4, "tenant: a, gpus: 4, runtime: 1h")));
  EXPECT_EQ(simulated.summary.all.makespan_s, 7200);  // Only three fit in 8 + 4.
  EXPECT_EQ(simulated.summary.all.wait_s.p50, 0);
}

TEST_F(Import, NamesStayText) {
  ASSERT_EQ(import({"Account|Share\n*x: [y] #z|3\n"}).status, 0);
  EXPECT_EQ(scenario().tenant("*x: [y] #z").share, 3);
}

TEST_F(Import, BadInputNamesItsLineAndWritesNothing) {
  for (const auto& [text, message] :
       {std::pair{"SwitchName=a Nodes=n1\nSwitchName=b Nodes=n[0-99999999]\n", "file3:2: "},
        {"ClusterName=c\nNodeName=n1\nNodeName=n1\n", "file3:3: "},
        {"ClusterName=c\nNodeName=\"n1 Gres=gpu:h100:8\"\n", "file3:2: NodeName is"},
        {"apiVersion: kueue.x-k8s.io/v1beta1\nkind: ClusterQueue\n---\n,\n", "file3:4: this is not valid YAML"},
        {"hello\n", "format is not recognised"}}) {
    const CommandResult called = import({text});
    EXPECT_EQ(called.status, 2);
    EXPECT_THAT(called.err, HasSubstr(message));
    EXPECT_FALSE(std::filesystem::exists(path));
  }
  const std::string mine = scratch.write("mine.yaml", "mine");
  EXPECT_EQ(call({"import", scratch.write("t.conf", "SwitchName=a Nodes=n1"), "--out", mine}).status, 2);
  EXPECT_EQ(read_file(mine), "mine");
}

}  // namespace
}  // namespace tenantsim::testing
