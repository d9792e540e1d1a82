// Slurm's files mean to an import what they mean to Slurm.

#include <random>

#include "io/import/gpu_types.hpp"
#include "models/scheduler/slurm/config.hpp"
#include "tests/io/import_fixture.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(GpuTypes, EveryWordOfANameMustAgree) {
  for (const auto& [written, meant] : {std::pair{"H100", "h100"},
                                       {"nvidia_h100_80gb_hbm3", "h100"},
                                       {"a100-sxm4-80gb", "a100"},
                                       {"a100_80", "a100"},
                                       {"NVIDIA A100-SXM4-40GB", "a100-40gb"},
                                       {"a100_40g", "a100-40gb"},
                                       {"NVIDIA H100 PCIe", "h100-pcie"},
                                       {"nvidia_h100_pcie_80gb", "h100-pcie"},
                                       {"NVIDIA GH200 480GB", "gh200"},
                                       {"nvidia_gh200_120gb", "gh200"},
                                       {"NVIDIA B300 SXM6 AC", "b300"},
                                       {"gb200_nvl72", "gb200"},
                                       {"NVIDIA GB300", "gb300"},
                                       {"AMD_Instinct_MI300X_OAM", "mi300x"},
                                       {"mi325x", "mi325x"},
                                       {"amd-instinct-mi355x", "mi355x"}})
    EXPECT_EQ(catalog_gpu(written), meant) << written;
  for (const auto& [written, other] : {std::pair{"h100_pcie", "h100"},
                                       {"h100_nvl", "h100"},
                                       {"h100_94gb", "h100"},
                                       {"gh200", "h200"},
                                       {"nvidia_gh200_144g_hbm3e", "gh200"},
                                       {"mi300a", "mi300x"},
                                       {"gb200", "b200"},
                                       {"rtx_a1000", "a100"},
                                       {"l40", "l40s"}})
    EXPECT_NE(catalog_gpu(written), other) << written;
}

// Two 3g fill a GPU's memory, and three 2g its places, although each leaves a compute slice over.
TEST(GpuTypes, MigInstancesCountAsTheGpusThatHoldThem) {
  EXPECT_EQ(whole_gpus({{"3g.40gb", 16}}).count, 8);
  EXPECT_EQ(whole_gpus({{"2g.20gb", 24}}).count, 8);
  EXPECT_EQ(whole_gpus({{"4g.40gb", 4}, {"3g.40gb", 4}}).count, 4);
  EXPECT_EQ(whole_gpus({{"1g.6gb", 8}}).count, 2);
  EXPECT_EQ(whole_gpus({{"a100", 2}, {"a100_1g.5gb", 14}}).type, "a100-40gb");
}

TEST_F(Import, BlocksOfRackScaleGpusAreNvlinkRacks) {
  const std::string nodes = "NodeName=g[01-32] Gres=gpu:gb200:4\n";
  EXPECT_THAT(import({nodes}).out, HasSubstr("NVL72 rack"));
  EXPECT_EQ(scenario().pools.at(0).value.node.nvlink_gpus, 72);
  import({nodes, "BlockName=a Nodes=g[01-16]\nBlockName=b Nodes=g[17-32]\n"});
  EXPECT_EQ(scenario().pools.at(0).value.node.nvlink_gpus, 64);
  EXPECT_THAT(import({nodes, "BlockName=a Nodes=g[01-14]\nBlockName=b Nodes=g[15-32]\n"}).out,
              HasSubstr("not equal runs"));
  EXPECT_EQ(scenario().pools.at(0).value.node.nvlink_gpus, std::nullopt);
}

TEST_F(Import, AGpuThatTheCatalogLacksKeepsItsName) {
  EXPECT_THAT(import({"NodeName=a[1-2] Gres=gpu:rtx_a1000:4\nNodeName=b Gres=gpu:a100:1,gpu:v100:1\n"}).out,
              HasSubstr("not in the catalog"));
  EXPECT_THAT(pools(), ElementsAre("main:2*4 rtx_a1000", "main-2:1*2 a100+v100"));
}

TEST_F(Import, AnEmptyValueOverridesTheDefaultLine) {
  import({"NodeName=DEFAULT Sockets=2 Gres=gpu:h200:4\nNodeName=g[1-3] CoresPerSocket=8\nNodeName=c[1-9] Gres=\"\"\n"});
  EXPECT_THAT(pools(), ElementsAre("main:3*4 h200"));
  EXPECT_EQ(scenario().pools[0].value.node.cpus, 16);
}

TEST_F(Import, GresConfCountsDevicesAndAddsTypes) {
  const std::string gres =
      "AutoDetect=off\nNodeName=g[1-3] Name=gpu Type=l40s File=/dev/nvidia[0,2-3]\nNodeName=g[1-3] Name=mps "
      "Count=300\n";
  import({gres});
  EXPECT_THAT(pools(), ElementsAre("main:3*3 l40s"));
  import({gres, "NodeName=g[1-2] Gres=gpu:3\nNodeName=g3\n"});
  EXPECT_THAT(pools(), ElementsAre("main:2*3 l40s"));
  EXPECT_THAT(import({"NodeName=g1 Gres=gpu:4\n", gres}).out, HasSubstr("gres.conf lists a different number"));
  EXPECT_THAT(pools(), ElementsAre("main:1*4 l40s"));
  import({"Name=gpu File=/dev/nvidia0\nName=gpu File=/dev/nvidia1\n", "SwitchName=s Nodes=n[1-5]\n"});
  EXPECT_THAT(pools(), ElementsAre("main:5*2 -"));
}

TEST_F(Import, IncludedFilesAreReadInPlaceAndOnce) {
  const std::string conf = scratch.write("slurm.conf",
                                         "ClusterName=Lab\nNodeName=DEFAULT Gres=gpu:2\n"
                                         "include\t/no/such/folder/%c-nodes.conf\nNodeName=c1\n");
  const std::string nodes = scratch.write("lab-nodes.conf", "NodeName=a[1-4]\nInclude more.conf # Nested.\n");
  scratch.write("more.conf", "NodeName=DEFAULT Gres=gpu:4\n");
  for (const std::vector<std::string>& files : {std::vector{conf}, {conf, nodes}, {nodes, conf}}) {
    EXPECT_EQ(import_paths(files).err, "");
    EXPECT_THAT(pools(), ElementsAre("main:4*2 -", "main-2:1*4 -"));
  }
  expect_refused({"ClusterName=c\nInclude absent.conf\n"}, "file3:2: Include \"absent.conf\"");
  expect_refused({"ClusterName=c\nInclude file3\n"}, "include each other");
}

TEST_F(Import, ScontrolsNodesOnSeveralLinesOrOne) {
  for (const char* gap : {"\n   ", " "}) {
    std::string nodes;
    for (const char* name : {"g1", "g2"}) {
      nodes += fmt::format(
          "NodeName={0} Arch=x86_64 CoresPerSocket=24{1}CPUAlloc=0 CPUTot=48{1}Gres=gpu:h100:4(S:0,1),shard:8{1}"
          "OS=Linux 5.14 #1 SMP{1}RealMemory=1024 Sockets=2{1}State=IDLE+DRAIN{1}Partitions=train{1}Reason=was "
          "Gres=gpu:1\n\n",
          name, gap);
    }
    nodes += fmt::format("NodeName=login{0}CPUTot=4{0}Gres=(null){0}State=IDLE\n", gap);
    EXPECT_THAT(import({nodes}).out, HasSubstr("down or drained"));
    EXPECT_THAT(pools(), ElementsAre("train:2*4 h100"));
    EXPECT_EQ(scenario().pools[0].value.node.cpus, 48);
    import({"NodeName=g[1-2] Gres=gpu:4\n", nodes,
            fmt::format("PartitionName=all{0}Default=YES{0}Nodes=g[1-2]{0}State=UP TotalCPUs=96\n", gap)});
    EXPECT_THAT(pools(), ElementsAre("all:2*4 h100"));
  }
}

TEST_F(Import, AClosedPartitionDoesNotWinItsNodes) {
  for (const char* closed : {"State=DOWN", "Hidden=YES", "State=INACTIVE"}) {
    import(
        {fmt::format("NodeName=v[1-3] Gres=gpu:1\nNodeName=t Gres=gpu:2 Feature=fast\nNodeSet=quick Feature=fast\n"
                     "PartitionName=admin Nodes=ALL {}\nPartitionName=train Nodes=quick Default=YES\n"
                     "PartitionName=view Nodes=v[1-3]\n",
                     closed)});
    EXPECT_THAT(pools(), ElementsAre("train:1*2 -", "view:3*1 -"));
  }
}

TEST_F(Import, AJobMayUseAnyNodeOfItsPartition) {
  import({"NodeName=a Gres=gpu:a100:8\nNodeName=h Gres=gpu:h100:8\nPartitionName=gpu Nodes=a,h\n"});
  EXPECT_EQ(replay({"gpus: 8, runtime: 1h", "gpus: 8, runtime: 1h"}).summary.all.makespan_s,
            3601);  // With the overhead.
}

TEST_F(Import, TheTopologyPluginPlacesJobs) {
  const std::string tree = "SwitchName=l1 Nodes=n[1-3]\nSwitchName=l2 Nodes=n[4-6]\nSwitchName=top Switches=l[1-2]\n";
  const auto second_job = [&](const std::string& plugin) {
    import({"ClusterName=c\nNodeName=n[1-6] Gres=gpu:8\n" + plugin, tree});
    return replay({"id: a, gpus: 8, runtime: 1h", "id: b, gpus: 24, runtime: 1h, submit: 1s"}).nodes("b");
  };
  EXPECT_THAT(second_job("TopologyPlugin=topology/tree\n"), ElementsAre(3, 4, 5));
  EXPECT_THAT(second_job(""), ElementsAre(1, 2, 3));
}

TEST_F(Import, NoJobSpansTwoIslands) {
  import({"SwitchName=east Nodes=n[1-3]\nSwitchName=west Nodes=n[4-6]\n"});
  const SimulatedRun simulated = replay({"id: a, gpus: 16, runtime: 1h", "id: b, gpus: 16, runtime: 1h"});
  EXPECT_THAT(simulated.nodes("a"), ElementsAre(0, 1));
  EXPECT_THAT(simulated.nodes("b"), ElementsAre(3, 4));
  EXPECT_EQ(simulated.start_s("b"), 0);
}

TEST_F(Import, ATreeIsTheSameInEachOfItsForms) {
  const auto cables = [&](const std::vector<std::string>& texts) {
    EXPECT_EQ(import(texts).err, "");
    return read_file(path.substr(0, path.rfind('.')) + ".cables.csv");
  };
  const std::string yaml =
      "- topology: racks\n  block: {blocks: [{block: b, nodes: 'n[1-4]'}]}\n"
      "- topology: cables\n  cluster_default: true\n  tree:\n    switches:\n      - switch: top\n        children: "
      "l[1-2]\n"
      "      - switch: l1\n        nodes: n[1-2]\n      - switch: l2\n        nodes: n[3-4]\n";
  const std::string expected =
      cables({"SwitchName=l1 Nodes=n[1-2]\nSwitchName=l2 Nodes=n[3-4]\nSwitchName=top Switches=l[1-2]\n"});
  EXPECT_EQ(cables({yaml}), expected);
  EXPECT_EQ(cables({"SwitchName=old Nodes=x\n", yaml}), expected);
  EXPECT_EQ(cables({yaml, "SwitchName=old Nodes=x\n"}), expected);
  EXPECT_EQ(cables({"SwitchName=l1 Level=0 LinkSpeed=1 Nodes=n[1-2]\nSwitchName=l2 Level=0 LinkSpeed=1 Nodes=n[3-4]\n"
                    "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-4] Switches=l[1-2]\n"}),
            expected);
  expect_refused({"- topology: t\n  torus3d: {toruses: []}\n"}, "is a torus3d");
}

TEST_F(Import, NodesMeetTheNetworkByTheirHostsNames) {
  import({"NodeName=a[1-2] NodeHostname=gpu[1-2].lab Gres=gpu:2\n", read_file("examples/files/fabric.txt")});
  EXPECT_THAT(pools(), ElementsAre("main:2*2 -"));
}

TEST_F(Import, AnAccountsDefaultQosComesFromAbove) {
  const std::string qos = "Name|Priority\nnormal|5\nhigh|90\nlow|0\n";
  import(
      {"Cluster - 'c':QOS='normal'\nParent - 'root'\nAccount - 'lab':DefaultQOS='high'\nAccount - 'ops'\n"
       "Account - 'vip':QOS='-normal,+high'\nParent - 'lab'\nAccount - 'nlp'\nAccount - 'idle':DefaultQOS='low'\n",
       qos});
  const Scenario site = scenario();
  for (const auto& [tenant, name] : {std::pair{"nlp", "high"}, {"idle", "low"}, {"ops", ""}, {"vip", "high"}})
    EXPECT_EQ(site.tenant(tenant).jobs.qos, name) << tenant;
  expect_refused({"Account|Share|Def QOS\nlab|1|gold\n", qos}, "\"gold\" is not listed");
}

TEST_F(Import, LimitsApplyOnlyIfSlurmEnforcesThem) {
  const std::string accounts = "Account|Share|GrpTRES\nlab|1|gres/gpu=4\n";
  const std::string qos = "Name|Priority|MaxJobsPU\nnormal|0|3\n";
  EXPECT_THAT(import({"ClusterName=c\n", accounts, qos}).out, HasSubstr("does not enforce"));
  EXPECT_EQ(scenario().tenant("lab").quota.ceiling, std::nullopt);
  EXPECT_EQ(scenario().scheduler.slurm->qos.at(0).value.per_user.jobs, std::nullopt);
  import({"ClusterName=c\nAccountingStorageEnforce=qos,safe\n", accounts, qos});
  EXPECT_EQ(scenario().tenant("lab").quota.ceiling, 4);
  EXPECT_EQ(scenario().scheduler.slurm->qos.at(0).value.per_user.jobs, 3);
}

TEST_F(Import, WithNoMaximumAgeAllJobsAreEquallyOld) {
  import({"PriorityWeightAge=100\nPriorityMaxAge=0\n"});
  EXPECT_EQ(scenario().scheduler.multifactor.age, 0);
}

TEST_F(Import, NodesThatOnlyAPartitionNamesAreListed) {
  EXPECT_THAT(import({"NodeName=a Gres=gpu:1\nPartitionName=p Nodes=a,b[1-4]\n"}).out, HasSubstr("b[1-4]"));
}

TEST_F(Import, AccountsThatAreALetterApartStayApart) {
  import({"Account|User|Share\nlab1||1\nlab2||1\nlab2|ana|3\nlab2|anb|1\n"});
  EXPECT_EQ(replay({"id: a, tenant: lab2, user: anb, gpus: 1, runtime: 1m"}).end_s("a"), 61);
}

TEST_F(Import, OnlyTheClustersOwnAccountsCount) {
  const std::string table = "Cluster|Account|Share\nold|lab|2\nnew|lab|7\n";
  import({table, "ClusterName=new\n"});
  EXPECT_EQ(scenario().tenant("lab").share, 7);
  expect_refused({table}, "several clusters");
}

TEST_F(Import, AnIndentedTableGivesTheParents) {
  import({"Account|User|Share\nroot||1\n lab||2\n  lab|ana|1\n  nlp||1\n ops||1\n"});
  EXPECT_EQ(scenario().tenant("nlp").parent, "lab");
  EXPECT_EQ(scenario().tenant("ops").parent, std::nullopt);
}

TEST_F(Import, ALimitOnOneTypeOfGpuLeavesTheOthersFree) {
  import({"NodeName=a Gres=gpu:a100:8\nNodeName=h Gres=gpu:nvidia_h100_80gb_hbm3:8\n",
          "Account|Share|GrpTRES\nlab|1|gres/gpu:nvidia_h100_80gb_hbm3=4\n"});
  const std::string job = "tenant: lab, gpus: 4, runtime: 50s, gpu_type: nvidia_h100_80gb_hbm3, id: ";
  const SimulatedRun simulated = replay({job + "a", job + "b", "tenant: lab, gpus: 8, runtime: 1m, id: c"});
  EXPECT_EQ(simulated.start_s("b"), 51);
  EXPECT_EQ(simulated.start_s("c"), 0);
}

TEST_F(Import, NoUnreadableValueBecomesADefault) {
  for (const auto& [text, message] : {std::pair{"NodeName=n Gres=gpu: 8\n", "\"8\" is not Key=Value"},
                                      {"NodeName=n Gres=gpu:h100:eight\n", "\"eight\""},
                                      {"NodeName=n Gres=gpu:4x\n", "\"4x\""},
                                      {"NodeName=n Gres=gpus:8\n", "\"gpus:8\""},
                                      {"NodeName=n\nPartitionName=p Node=n\n", "\"Node\" is not a key"},
                                      {"NodeName=n Gress=gpu:8\n", "\"Gress\" is not a key"},
                                      {"NodeName=n CPUs=4\n  Gres=gpu:8\n", "file3:2: Gres is on a line"},
                                      {"NodeName=n\nPartitionName=p Nodes=n Default=maybe\n", "\"maybe\""},
                                      {"ClusterName=c\nSchedulerType=sched/bakfill\n", "file3:2: SchedulerType"},
                                      {"ClusterName=c\nPriorityType=priority/mine\n", "file3:2: PriorityType"},
                                      {"ClusterName=c\nPriorityWeightAge=1.000\n", "\"1.000\""},
                                      {"Name=gpu File=/dev/nvidia[0-3] Count=2\n", "Count differs"},
                                      {"SwitchName=a Node=n1\n", "\"Node\" is not a key"},
                                      {"Parent - 'root'\nAcount - 'lab'\n", "file3:2: "}})
    expect_refused({text}, message);
}

// However the partitions overlap and the tree falls apart, each GPU is in one pool, and a job runs.
TEST_F(Import, RandomSitesKeepEveryGpu) {
  for (unsigned seed = 1; seed <= 25; ++seed) {
    std::mt19937 random(seed);
    const unsigned racks = 1 + random() % 5;
    std::string conf = "TopologyPlugin=topology/tree\n";
    std::string tree;
    unsigned gpus = 0;
    for (unsigned rack = 0; rack < racks; ++rack) {
      const unsigned nodes = 2 + random() % 3;
      const unsigned each = 2U << random() % 3;
      gpus += nodes * each;
      conf +=
          fmt::format("NodeName=r{}n[1-{}] Gres=gpu:{}:{}\n", rack, nodes, random() % 2 == 0 ? "a100" : "v100", each);
      const std::string state = random() % 3 == 0 ? "DOWN" : "UP";
      const std::string members = random() % 3 == 0 ? "ALL" : fmt::format("r{}n[1-2]", random() % racks);
      conf += fmt::format("PartitionName=p{} Nodes={} State={} Default={}\n", rack, members, state, random() % 2);
      tree += fmt::format("SwitchName=l{0} Nodes=r{0}n[1-{1}]\n", rack, nodes);
    }
    tree += fmt::format("SwitchName=top Switches=l[0-{}]\n", random() % racks);
    const CommandResult called = import({conf, tree});
    EXPECT_THAT(called.out, HasSubstr(fmt::format(", {} GPUs", gpus))) << "seed " << seed;
    EXPECT_THAT(called.err, Not(HasSubstr("needs an edit"))) << "seed " << seed;
    EXPECT_EQ(replay({"id: a, gpus: 2, runtime: 1m"}).end_s("a"), 61) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tenantsim::testing
