// An imported site schedules as its Slurm does. Each job holds its nodes for its runtime and 1 s of overhead.

#include <filesystem>
#include <random>

#include "io/import/format.hpp"
#include "models/scheduler/slurm/config.hpp"
#include "tests/io/import_fixture.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view kQuickPasses = "SchedulerParameters=batch_sched_delay=0,bf_interval=1,bf_resolution=1\n";

template <class Config>
Config entry_named(const std::vector<Named<Config>>& entries, const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Named<Config>::name);
  EXPECT_NE(found, entries.end()) << name;
  return found == entries.end() ? Config{} : found->value;
}

TEST_F(Import, PartitionsOverlapInOnePool) {
  const CommandResult called = import(
      {"DefMemPerCPU=2000\nNodeName=g[1-4] CPUs=32 RealMemory=64000 Gres=gpu:4\nNodeName=c[1-9] CPUs=8\n"
       "PartitionName=DEFAULT MaxTime=2-0\nPartitionName=cpu Nodes=c[1-9] Default=YES\n"
       "PartitionName=gpu Nodes=g[1-4],c1 DefaultTime=90 DefCpuPerGPU=6 MaxNodes=3\n"
       "PartitionName=debug Nodes=g[3-4] PriorityTier=5 MaxTime=0:30 OverSubscribe=EXCLUSIVE AllowGroups=staff\n"});
  EXPECT_THAT(called.out, AllOf(HasSubstr("without GPU nodes: cpu"), HasSubstr("AllowGroups")));
  EXPECT_THAT(pools(), ElementsAre("gpu:4*4 -"));
  const std::shared_ptr<SlurmConfig> slurm = scenario().scheduler.slurm;
  const PartitionConfig gpu = entry_named(slurm->partitions, "gpu");
  EXPECT_TRUE(gpu.is_default);
  EXPECT_THAT(gpu.nodes, IsEmpty());  // So that it grows with the pool.
  EXPECT_EQ(gpu.max_time, kDay * 2);
  EXPECT_EQ(gpu.default_time, kMinute * 90);
  EXPECT_EQ(gpu.cpus_per_gpu, 6);
  EXPECT_EQ(gpu.max_nodes, 3);
  EXPECT_EQ(gpu.memory_per_cpu, Bytes{2000 << 20});
  const PartitionConfig debug = entry_named(slurm->partitions, "debug");
  EXPECT_THAT(debug.nodes, ElementsAre("g[3-4]"));
  EXPECT_EQ(debug.tier, 5);
  EXPECT_EQ(debug.max_time, kMinute);  // Slurm rounds up to minutes.
  EXPECT_TRUE(debug.exclusive);
  EXPECT_THAT(replay({"id: a, gpus: 8, runtime: 30s, partition: debug"}).nodes("a"), ElementsAre(2, 3));
}

TEST_F(Import, LikeNodesThatAPartitionJoinsAreOnePool) {
  const std::string nodes = "NodeName=g[1-3] Gres=gpu:4\nPartitionName=a Nodes=g[1-2]\n";
  import({nodes + "PartitionName=b Nodes=g3\n"});
  EXPECT_THAT(pools(), ElementsAre("a:2*4 -", "b:1*4 -"));
  import({nodes + "PartitionName=b Nodes=g[2-3]\n"});
  EXPECT_THAT(replay({"id: x, gpus: 8, runtime: 1m, partition: b"}).nodes("x"), ElementsAre(1, 2));
}

TEST_F(Import, ScontrolsPartitionIsSlurmConfs) {
  const auto scheduler = [&](const std::string& partition) {
    import({"PriorityWeightFairShare=5\nNodeName=g[1-2] Gres=gpu:h100:4\n", partition});
    const std::string text = read_file(path);
    return text.substr(text.find("\nscheduler:"));
  };
  const std::string shown = scheduler(
      "PartitionName=p\n AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL\n Default=YES QoS=N/A\n DefaultTime=NONE "
      "GraceTime=0 Hidden=NO\n MaxNodes=UNLIMITED MaxTime=01:00:00 MinNodes=0 LLN=NO\n Nodes=g[1-2]\n "
      "PriorityJobFactor=1 PriorityTier=3 OverSubscribe=NO\n PreemptMode=OFF\n State=UP TotalCPUs=8\n "
      "JobDefaults=DefCpuPerGPU=2,DefMemPerGPU=1024\n TRESBillingWeights=CPU=1,Mem=0.25G,GRES/gpu:h100=2\n");
  EXPECT_EQ(shown, scheduler("PartitionName=p Nodes=ALL MaxTime=60 PriorityTier=3 DefCpuPerGPU=2 DefMemPerGPU=1024 "
                             "TRESBillingWeights=\"CPU=1.0,Mem=0.25G,GRES/gpu=2\"\n"));
  EXPECT_THAT(shown, HasSubstr("billing: {gpu: 2, cpu: 1, memory: 0.25}"));
}

TEST_F(Import, JobsGetOnlyWhatIsNotKeptForTheSystem) {
  const auto node = [&](const std::string& text) {
    import({text});
    return scenario().pools.at(0).value.node;
  };
  const std::string line = "NodeName=g Gres=gpu:4 Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=3072 ";
  EXPECT_EQ(node(line + "CoreSpecCount=2\n").cpus, 28);
  EXPECT_EQ(node(line + "CoreSpecCount=2 CPUs=16\n").cpus, 14);  // Its CPUs are cores.
  EXPECT_EQ(node(line + "CPUSpecList=0-3,16-17\n").cpus, 26);
  EXPECT_EQ(node(line + "MemSpecLimit=1024\n").memory, Bytes{std::int64_t{2} << 30});
  EXPECT_EQ(node("SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n" + line).memory, std::nullopt);
}

TEST_F(Import, SelectLinearGivesWholeNodes) {
  import({"SelectType=select/linear\nNodeName=g Gres=gpu:4\n"});
  EXPECT_EQ(replay({"id: a, gpus: 1, runtime: 50s", "id: b, gpus: 1, runtime: 50s"}).start_s("b"), 51);
}

TEST_F(Import, FeaturesAndWeightsSteerJobs) {
  import({"NodeName=g1 Gres=gpu:4 Weight=9 Feature=big,ib\nNodeName=g2 Gres=gpu:4 Weight=5\n"});
  const SimulatedRun simulated = replay({"id: a, gpus: 1, runtime: 1m", "id: b, gpus: 1, runtime: 1m, constraint: ib"});
  EXPECT_THAT(simulated.nodes("a"), ElementsAre(1));
  EXPECT_THAT(simulated.nodes("b"), ElementsAre(0));
}

TEST_F(Import, SchedulerParametersKeepTheirUnits) {
  const CommandResult called =
      import({"AuthInfo=cred_expire=30\nSchedulerParameters=defer,bf_window=4320,bf_resolution=180,bf_continue,"
              "bf_max_job_test=900,bf_max_job_user=0,default_queue_depth=7,bf_busy_nodes\n"});
  EXPECT_THAT(called.out, AllOf(HasSubstr("SchedulerParameters: bf_busy_nodes."), Not(HasSubstr("bf_continue"))));
  const SchedulerConfig scheduler = scenario().scheduler;
  EXPECT_EQ(scheduler.slurm->bf_window, kDay * 3);
  EXPECT_EQ(scheduler.slurm->bf_resolution, kMinute * 3);
  EXPECT_EQ(scheduler.slurm->bf_max_job_user, std::nullopt);
  EXPECT_EQ(scheduler.slurm->default_queue_depth, 7);
  EXPECT_EQ(scheduler.backfill_depth, 900);
  EXPECT_EQ(scheduler.preemption.requeue_delay, kSecond * 31);
  import({"SchedulerParameters=bf_interval=-1\n"});
  EXPECT_EQ(scenario().scheduler.backfill, "none");
  expect_refused({"ClusterName=c\nSchedulerParameters=bf_window=3d\n"}, "file3:2: SchedulerParameters: bf_window");
}

// The GPU nodes are a quarter of the nodes and half of the CPUs, so a job's size factor is 3/8 of what it is among
// them.
TEST_F(Import, WeightsMeanWhatTheyDoOnTheWholeCluster) {
  import(
      {"PriorityWeightJobSize=800\nPriorityWeightPartition=1000\nPriorityWeightQOS=2\nPriorityWeightAssoc=50\n"
       "PriorityFlags=NO_NORMAL_QOS\nNodeName=g CPUs=24 Gres=gpu:4\nNodeName=c[1-3] CPUs=8\n"
       "PartitionName=gpu Nodes=g PriorityJobFactor=10\nPartitionName=cpu Nodes=c[1-3] PriorityJobFactor=40\n",
       "Name|Priority\nnormal|0\nhigh|70\n", "Account|User|Share|Priority\nlab||1|8\nlab|ana|1|\nlab|ben|1|2\n"});
  const Scenario site = scenario();
  EXPECT_EQ(site.scheduler.multifactor.size, 300);
  EXPECT_EQ(site.scheduler.multifactor.age, 0);
  EXPECT_EQ(site.scheduler.multifactor.fair_share, 0);
  EXPECT_EQ(site.scheduler.multifactor.max_priority, 8);
  EXPECT_EQ(site.scheduler.slurm->priority.partition, 250);
  EXPECT_EQ(site.scheduler.slurm->priority.qos, 140);
  EXPECT_EQ(site.scheduler.slurm->priority.fixed_above, 800 + 1000 + 140 + 50);
  EXPECT_EQ(site.tenant("lab/ana").jobs.priority, 8);
  EXPECT_EQ(site.tenant("lab/ben").jobs.priority, 2);
}

TEST_F(Import, AWeightForEachGpuBecomesOneForAll) {
  import({"PriorityWeightTRES=GRES/gpu=10\nPriorityFlags=NO_NORMAL_TRES\nNodeName=g[1-3] Gres=gpu:4\n"});
  EXPECT_EQ(scenario().scheduler.slurm->priority.tres.gpu, 120);
}

TEST_F(Import, AJobWithoutALimitIsNotGivenOneThatItsPartitionRefuses) {
  import({"NodeName=g Gres=gpu:4\nPartitionName=DEFAULT DefaultTime=1-0\nPartitionName=p Nodes=g MaxTime=60\n"});
  EXPECT_EQ(replay({"id: a, gpus: 1, runtime: 1m"}).job("a").job->limit, kHour);
}

TEST_F(Import, AQosIsTheSameInATableAndADump) {
  const auto imported = [&](const std::string& qos) {
    EXPECT_EQ(import({"PreemptType=preempt/qos\nPreemptMode=REQUEUE\n", qos}).err, "");
    const std::string text = read_file(path);
    return text.substr(text.find("\nscheduler:"));
  };
  EXPECT_EQ(imported("Name|Priority|GraceTime|Preempt|PreemptExemptTime|PreemptMode|Flags|UsageFactor|GrpTRESRunMins|"
                     "MaxTRES|MaxWall|MaxTRESPU|MaxSubmitPA\nlow|0|00:00:00|||cluster||1.000000|||||\n"
                     "top|9|00:02:00|low|01:00:00|cancel|OverPartQOS|0.5|gres/gpu=90|node=2|1-00:00:00|"
                     "gres/gpu:a100=4,mem=1.50T|7\n"),
            imported("QOS - 'low'\nQOS - 'top':Flags='OverPartQOS':GraceTime=120:GrpTRESRunMins=gres/gpu=90:"
                     "MaxSubmitJobsPA=7:MaxTRESPerJob=node=2:MaxTRESPerUser=gres/gpu:a100=4,mem=1572864:"
                     "MaxWallDurationPerJob=1440:Preempt='low':PreemptMode='cancel':PreemptExemptTime=3600:Priority=9:"
                     "UsageFactor=0.500000\n"));
  const QosConfig top = entry_named(scenario().scheduler.slurm->qos, "top");
  EXPECT_THAT(top.preempt, ElementsAre("low"));
  EXPECT_EQ(top.preempt_mode, "cancel");
  EXPECT_EQ(top.grace, kMinute * 2);
  EXPECT_EQ(top.min_run, kHour);
  EXPECT_EQ(top.usage_factor, 0.5);
  EXPECT_TRUE(top.over_partition);
  EXPECT_EQ(top.total.running_gpu_hours, 1.5);
  EXPECT_EQ(top.per_job.nodes, 2);
  EXPECT_EQ(top.max_time, kDay);
  EXPECT_EQ(entry_named(top.per_user.gpu_types, "a100"), 4);
  EXPECT_EQ(top.per_user.memory, Bytes{std::int64_t{1536} << 30});
  EXPECT_EQ(top.per_account.submitted, 7);
}

TEST_F(Import, AUsersOwnDefaultQosPreempts) {
  import({fmt::format("{}PreemptType=preempt/qos\nPreemptMode=REQUEUE\nNodeName=g Gres=gpu:8\n", kQuickPasses),
          "Name|Priority|Preempt\nnormal|0|\nhigh|1|normal\n",
          "Account|User|Share|Def QOS\nlab||1|\nlab|ana|1|high\nlab|ben|1|\n"});
  const auto start_of = [&](const std::string& user) {
    return replay({"gpus: 8, runtime: 1h", "id: b, tenant: lab, gpus: 8, runtime: 1m, submit: 10s, user: " + user})
        .start_s("b");
  };
  EXPECT_EQ(start_of("ana"), 10);
  EXPECT_EQ(start_of("ben"), 3601);
}

TEST_F(Import, TheClustersLimitsReachEveryUser) {
  import({"NodeName=g Gres=gpu:8\n",
          "Cluster - 'c':MaxJobs=1\nParent - 'root'\nUser - 'root'\nAccount - 'lab'\nParent - 'lab'\nUser - 'ana'\n"
          "User - 'ben':MaxJobs=2:Fairshare=parent\n"});
  EXPECT_TRUE(scenario().tenant("lab/ben").slurm->shares_with_parent);
  const auto makespan = [&](const std::string& user) {
    return replay(std::vector(2, "tenant: lab, gpus: 1, runtime: 50s, user: " + user)).summary.all.makespan_s;
  };
  EXPECT_EQ(makespan("ana"), 102);
  EXPECT_EQ(makespan("ben"), 51);
}

TEST_F(Import, WithoutTheirFilesAccessListsTurnNoJobAway) {
  const CommandResult called =
      import({"NodeName=g Gres=gpu:8\nPartitionName=p Nodes=g AllowQos=high QOS=part AllowAccounts=lab\n"});
  EXPECT_THAT(called.out, AllOf(HasSubstr("AllowQos"), HasSubstr("AllowAccounts")));
  EXPECT_EQ(replay({"id: a, gpus: 1, runtime: 1m"}).end_s("a"), 61);
}

TEST_F(Import, ASiteOfManyNodesHasALongListOfNames) {
  import(
      {"NodeName=rack[01-40]node[1-2] Gres=gpu:8\nPartitionName=odd Nodes=rack[01-40]node1\nPartitionName=all "
       "Nodes=ALL\n"});
  EXPECT_THAT(replay({"id: a, gpus: 16, runtime: 1m, partition: odd"}).nodes("a"), ElementsAre(0, 2));
}

TEST_F(Import, ALogOfJobsBecomesTheTrace) {
  const std::string log =
      "JobID|User|Account|Submit|Start|Elapsed|AllocTRES\n1|anna|lab|2026-01-01T00:00:00|2026-01-01T00:00:00|00:01:00|"
      "gres/gpu=1\n";
  // anna has left, and ana has no jobs.
  const CommandResult called = import({"NodeName=g Gres=gpu:8\n", "Account|User|Share\nlab||1\nlab|ana|1\n", log});
  EXPECT_THAT(called.out, HasSubstr("1 tenant, 1 user and 1 job."));
  EXPECT_THAT(read_file(path), HasSubstr("file: file5\n"));
  EXPECT_EQ(call({"run", path}).status, 0);
  import({"NodeName=g Gres=gpu:8,shard:32\n", log});
  EXPECT_EQ(scenario().workload.trace.value().shards_per_gpu, 4);
  expect_refused({"NodeName=g Gres=gpu:8\n", log, log + "\n"}, "second log of jobs");
}

TEST_F(Import, ALogMayBeLargerThanOtherFiles) {
  const std::string log = scratch.write("sacct.txt", "JobID|Submit|Start|Elapsed|AllocTRES\n");
  const std::string nodes = scratch.write("slurm.conf", "NodeName=g Gres=gpu:8\n");
  std::filesystem::resize_file(log, kLargestImport + 1);
  EXPECT_EQ(import_files({nodes, log}).job_log, log);
  std::filesystem::resize_file(nodes, kLargestImport + 1);
  EXPECT_THAT(import_paths({nodes}).err, HasSubstr("200 MB"));
}

TEST_F(Import, ASwitchsNameStandsForTheNodesBelowIt) {
  import({"NodeName=g[1-6] Gres=gpu:8\n",
          "SwitchName=r1 Nodes=g[1-2]\nSwitchName=r2 Nodes=g[3-4]\nSwitchName=r3 Nodes=g[5-6]\n"
          "SwitchName=row Switches=r[1-2]\nSwitchName=row2 Switches=r3\nSwitchName=top Switches=row,row2\n"});
  const Scenario changed = load_scenario(read_text_file(path, kLargestScenario),
                                         {{"faults.events", "[{at: 1h, for: 1h, kind: maintenance, nodes: [r2, g1]}]"},
                                          {"scheduler.slurm.drain", "[row]"}})
                               .scenario;
  EXPECT_THAT(changed.faults.events.at(0).nodes, ElementsAre("g[3-4]", "g1"));
  EXPECT_THAT(changed.scheduler.slurm->drain, ElementsAre("g[1-4]"));
}

TEST_F(Import, ReservationsKeepTheirNodesAndOwners) {
  const CommandResult called = import(
      {"NodeName=g[1-4] Gres=gpu:8\nNodeName=c1\n",
       "Account|User|Par Name|Share\na||root|1\nb||root|1\nb|ben||1\nc||a|1\n",
       "ReservationName=spring school StartTime=2026-03-01T08:00:00 EndTime=2026-03-02T08:00:00 Duration=1-00:00:00\n"
       "   Nodes=g[2-3],c1 NodeCnt=3 PartitionName=(null) Flags=DAILY\n   Users=(null) Accounts=a\n\n"
       "ReservationName=mine StartTime=2026-03-01T08:00:00 Duration=00:30:00 Nodes=g1 Flags= Users=ben "
       "Accounts=(null)\n"
       "ReservationName=cpu StartTime=2026-03-01T08:00:00 Duration=00:30:00 Nodes=c1 Users=root\n"
       "ReservationName=cores StartTime=2026-03-01T08:00:00 Duration=00:30:00\n   Nodes=g4\n     NodeName=g4 "
       "CoreIDs=0-3\n"});
  EXPECT_THAT(called.out, AllOf(HasSubstr("only some cores"), HasSubstr("nodes: cpu")));
  const Scenario site = scenario();
  ASSERT_EQ(site.reservations.size(), 2);
  const ReservationConfig school = entry_named(site.reservations, "spring school");
  EXPECT_EQ(school.tenant, "a");
  EXPECT_EQ(school.repeat, "daily");
  EXPECT_THAT(school.open_to, ElementsAre("c"));
  EXPECT_THAT(school.nodes, ElementsAre("g[2-3]"));
  EXPECT_EQ(school.date, "2026-03-01T08:00:00");
  EXPECT_EQ(school.length, kDay);
  EXPECT_EQ(entry_named(site.reservations, "mine").tenant, "b");
  EXPECT_EQ(import({"NodeName=g Gres=gpu:8\n", "No reservations in the system\n"}).status, 0);
}

std::string blocks_of_four(int blocks, const std::string& sizes) {
  std::string text = "BlockSizes=" + sizes + '\n';
  for (int block = 0; block < blocks; ++block)
    text += fmt::format("BlockName=b{} Nodes=n[{}-{}]\n", block, 4 * block, 4 * block + 3);
  return text;
}

TEST_F(Import, AJobWaitsForRoomInOneBlock) {
  import({std::string(kQuickPasses), blocks_of_four(2, "4")});
  const SimulatedRun simulated = replay({"id: a, gpus: 24, runtime: 1h, comm: {share: 0}",
                                         "id: b, gpus: 24, runtime: 2h", "id: c, gpus: 16, runtime: 1m"});
  EXPECT_EQ(simulated.start_s("b"), 0);
  EXPECT_EQ(simulated.start_s("c"), 3601);
}

TEST_F(Import, AJobThatNoBlockCouldHoldStillRuns) {
  import({"BlockSizes=4\nBlockName=a Nodes=n[1-3]\nBlockName=b Nodes=n[4-6]\n"});
  EXPECT_EQ(replay({"id: a, gpus: 32, runtime: 1m"}).start_s("a"), 0);
  expect_refused({blocks_of_four(3, "4,12")}, "file3:1: BlockSizes");
}

// Up to 4 nodes are in one block. Up to 8 are in one pair of blocks, and more in two pairs.
TEST_F(Import, RandomJobsKeepToTheirBlocks) {
  import({std::string(kQuickPasses), blocks_of_four(6, "4,8")});
  for (unsigned seed = 1; seed <= 10; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::string> each;
    for (int job = 0; job < 30; ++job) {
      const unsigned nodes = 1 + random() % 12;
      const unsigned runtime = 10 + random() % 90;
      each.push_back(fmt::format("id: j{}, gpus: {}, runtime: {}s, comm: {{share: 0}}", job, 8 * nodes, runtime));
    }
    const SimulatedRun simulated = replay(each);
    for (std::size_t job = 0; job < each.size(); ++job) {
      const std::vector<int> nodes = simulated.nodes(fmt::format("j{}", job));
      std::set<int> blocks;
      for (const int node : nodes) blocks.insert(node / (nodes.size() <= 4 ? 4 : 8));
      EXPECT_EQ(blocks.size(), nodes.size() <= 8 ? 1 : 2) << "seed " << seed << ", job " << job;
    }
  }
}

}  // namespace
}  // namespace tenantsim::testing
