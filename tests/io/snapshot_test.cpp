#include <gmock/gmock.h>

#include "io/snapshot/readers.hpp"
#include "io/snapshot/site_clock.hpp"
#include "sim/error.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::int64_t kSnapshotUtcS = 1'741'939'200;  // 2025-03-14T08:00:00Z.

std::vector<std::string> ids_in_queue(const QueueSnapshot& queue) {
  std::vector<std::string> ids;
  ids.reserve(queue.jobs.size());
  for (const SnapshotJob& job : queue.jobs) ids.push_back(job.id);
  return ids;
}

QueueSnapshot queue_of_one(const std::string& members) {
  return read_squeue_json(
      {"q.json", R"({"jobs": [{"job_id": 7, "submit_time": 100, "job_state": "PENDING", )" + members + "}]}"});
}

void expect_the_two_jobs(const QueueSnapshot& queue) {
  ASSERT_THAT(ids_in_queue(queue), ElementsAre("7", "8_1", "8_3", "8_5"));
  const SnapshotJob& running = queue.jobs[0];
  EXPECT_EQ(running.state, SnapshotJob::State::kRunning);
  EXPECT_EQ(running.user, "ana");
  EXPECT_EQ(running.start_s, kSnapshotUtcS - 600);
  EXPECT_EQ(running.limit, std::nullopt);
  EXPECT_THAT(running.nodes, ElementsAre("g1", "g2"));
  EXPECT_THAT(running.gpus_on_nodes, ElementsAre(8, 2));
  EXPECT_EQ(running.resources.cpus, 40);
  EXPECT_EQ(running.resources.memory_bytes, 62.5 * 0x1p30);
  const SnapshotJob& task = queue.jobs[2];
  EXPECT_EQ(task.state, SnapshotJob::State::kWaiting);
  EXPECT_EQ(task.throttle, 2);
  EXPECT_EQ(task.limit, kMinute * 90);
  EXPECT_EQ(task.start_s, 0);
  EXPECT_EQ(task.nice, -5);
  EXPECT_EQ(task.dependency, "afterok:7(unfulfilled)");
  EXPECT_EQ(task.resources.gpus, 8);
  EXPECT_EQ(task.resources.nodes, 2);
  EXPECT_EQ(task.resources.gpu_type, "h100");
  EXPECT_EQ(task.resources.cpus, 32);
  EXPECT_EQ(task.resources.memory_bytes, 2 * 0x1p30);
  EXPECT_TRUE(task.resources.exclusive);
  EXPECT_EQ(queue.latest_s, kSnapshotUtcS);
}

TEST(SnapshotReaders, ReadTheJsonOfSlurm2205) {
  expect_the_two_jobs(read_squeue_json({"q.json", R"json({"meta": {}, "errors": [], "jobs": [
    {"job_id": 8, "array_job_id": 8, "array_task_id": null, "array_task_string": "1-5:2%2", "array_max_tasks": 2,
     "job_state": "PENDING", "submit_time": 1741938000, "start_time": 1741999999, "time_limit": 90, "nice": 4294967291,
     "dependency": "afterok:7(unfulfilled)", "node_count": 2, "tres_per_node": "gres:gpu:h100:4", "shared": "none",
     "cpus_per_tres": "gpu:4", "memory_per_node": 1024, "memory_per_cpu": null, "tres_req_str": "cpu=2,node=2",
     "last_sched_evaluation": 1741939200},
    {"job_id": 7, "array_job_id": 0, "job_state": "RUNNING", "user_name": "ana", "submit_time": 1741938000,
     "start_time": 1741938600, "time_limit": null, "nodes": "g[1-2]", "job_resources": {"allocated_nodes": [{}]},
     "gres_detail": ["gpu:h100:8(IDX:0-7)", "gpu:h100:2(IDX:0,3)"], "shared": null,
     "tres_alloc_str": "cpu=40,mem=62.50G,node=2,gres/gpu=10,gres/gpu:h100=10,gres/gpumem=80G"}]})json"}));
}

TEST(SnapshotReaders, ReadTheJsonOfLaterVersions) {
  expect_the_two_jobs(read_squeue_json({"q.json", R"json({"jobs": [
    {"job_id": 7, "array_job_id": {"set": true, "infinite": false, "number": 0}, "job_state": ["RUNNING", "CONFIGURING"],
     "user_name": "ana", "submit_time": {"set": true, "infinite": false, "number": 1741938000},
     "start_time": {"set": true, "infinite": false, "number": 1741938600}, "shared": [], "exclusive": [],
     "time_limit": {"set": false, "infinite": true, "number": 0}, "nodes": "g[1-2]",
     "gres_detail": ["gpu:h100:8(IDX:0-7)", "gpu:h100:2(IDX:0,3)"], "tres_alloc_str": "cpu=40,mem=62.50G,node=2"},
    {"job_id": 8, "array_job_id": {"set": true, "infinite": false, "number": 8}, "array_task_string": "1,3,5%2",
     "array_task_id": {"set": false, "infinite": false, "number": 0}, "job_state": ["PENDING", "COMPLETING"],
     "submit_time": 1741938000, "time_limit": {"set": true, "infinite": false, "number": 90}, "nice": -5,
     "dependency": "afterok:7(unfulfilled)", "node_count": {"set": true, "infinite": false, "number": 2},
     "tres_per_node": "gres/gpu:h100=4", "cpus_per_tres": "gres/gpu:4", "shared": ["none"],
     "memory_per_tres": "gres/gpu:256", "memory_per_node": {"set": false, "infinite": false, "number": 0}}],
    "last_update": {"set": true, "infinite": false, "number": 1741939200}})json"}));
}

TEST(SnapshotReaders, ReadScontrolWhateverAJobIsCalled) {
  const QueueSnapshot queue = read_scontrol_jobs(
      {"jobs.txt",
       R"(JobId=7 JobName=my JobState=FAILED run
   UserId=ana(7001) GroupId=ana(7001)
   JobState=RUNNING Reason=None Dependency=(null)
   RunTime=00:10:00 TimeLimit=UNLIMITED TimeMin=N/A
   SubmitTime=2025-03-14T07:40:00 EligibleTime=2025-03-14T07:40:00
   StartTime=2025-03-14T07:50:00 EndTime=Unknown
   NodeList=g[1-2]
   NumNodes=2 NumCPUs=40 NumTasks=2 CPUs/Task=1
   ReqTRES=cpu=2,node=2,gres/gpu=10
   AllocTRES=cpu=40,mem=62.50G,node=2,gres/gpu=10
     Nodes=g1 CPU_IDs=0-31 Mem=32000 GRES=gpu:h100:8(IDX:0-7)
     Nodes=g2 CPU_IDs=0-7 Mem=32000 GRES=gpu:h100:2(IDX:0,3)
   Comment=NumCPUs=3

JobId=8 ArrayJobId=8 ArrayTaskId=1-5:2%2 ArrayTaskThrottle=2 JobName=x UserId=ben(2) Nice=-5 JobState=PENDING )"
       "Dependency=afterok:7(unfulfilled) TimeLimit=01:30:00 SubmitTime=2025-03-14T07:40:00 EligibleTime=Unknown "
       R"(NumNodes=2-2 TRES=cpu=2,node=2 MinMemoryNode=1G OverSubscribe=NO CpusPerTres=gpu:4 TresPerNode=gpu:h100:4
)"});
  expect_the_two_jobs(queue);
  EXPECT_TRUE(queue.has_local_times);
}

TEST(SnapshotReaders, CountGpusHoweverTheyWereAskedFor) {
  const auto resources = [](const std::string& members) { return queue_of_one(members).jobs.at(0).resources; };
  EXPECT_EQ(resources(R"("tres_per_node": "gres:gpu", "node_count": 3)").gpus, 3);
  EXPECT_EQ(resources(R"("tres_per_task": "cpu=2,gres/gpu=2", "tasks": 5)").gpus, 10);
  EXPECT_EQ(resources(R"("tres_per_socket": "gres/gpu:2", "sockets_per_node": 2, "node_count": 2)").gpus, 8);
  EXPECT_EQ(resources(R"("tres_per_job": "gres/gpu:16")").gpus, 16);
  EXPECT_FALSE(resources(R"("tres_per_job": "gres/gpu:16")").states_nodes);
  EXPECT_EQ(resources(R"("tres_per_node": "gres/nvme:4")").gpus, 0);
  EXPECT_DOUBLE_EQ(resources(R"("tres_per_node": "gres/gpu:a100_3g.20gb:1")").fraction, 3.0 / 7);
  EXPECT_TRUE(resources(R"("memory_per_node": 0)").exclusive);
}

TEST(SnapshotReaders, WarnOfAnArrayThatSlurmCutShort) {
  const QueueSnapshot queue = queue_of_one(R"("array_job_id": 7, "array_task_string": "1,4,1...")");
  EXPECT_THAT(ids_in_queue(queue), ElementsAre("7_1", "7_4"));
  EXPECT_THAT(queue.warnings, ElementsAre(HasSubstr("SLURM_BITSTR_LEN=0")));
}

TEST(SnapshotReaders, RefuseWhatWouldPassForAnotherQueue) {
  const auto refuses = [](const std::string& text, const std::string& message) {
    EXPECT_THAT([&] { read_squeue_json({"q.json", text}); }, ThrowsMessage<InputError>(HasSubstr(message)));
  };
  const std::string job = R"({"job_id": 7, "submit_time": 1, "job_state": "PENDING")";
  refuses(R"({"jobs": [], "errors": [{"error": "Unable to contact slurm controller"}]})", "Unable to contact");
  refuses("{\"jobs\": [\n" + job + "},\n" + job + "}]}", "q.json:3: the job 7 is listed twice");
  refuses("{\"jobs\": [\n" + job + R"(, "time_limit": "soon"}]})", "q.json:2: time_limit is not a number");
  refuses("{\"jobs\": [" + job + R"(, "array_task_string": "0-4000000"}]})", "over 1,000,000 jobs");
  refuses("{\"jobs\": [" + job, "not valid JSON");
}

TEST(SnapshotReaders, FindClosedNodesInBothLayouts) {
  EXPECT_THAT(read_closed_nodes({"n.json", R"({"nodes": [{"name": "a", "state": "mixed", "state_flags": ["DRAIN"]},
    {"name": "b", "state": "idle", "state_flags": ["POWERED_DOWN"]}, {"name": "c", "state": "down"}]})"}),
              ElementsAre("a", "c"));
  EXPECT_THAT(
      read_closed_nodes({"n.json", R"({"sinfo": [{"node": {"state": ["IDLE", "DRAIN"]}, "nodes": {"nodes": ["a", "c"]}},
    {"node": {"state": ["MIXED", "PLANNED"]}, "nodes": {"nodes": ["b"]}}]})"}),
      ElementsAre("a", "c"));
}

TEST(SnapshotReaders, ReadSshareInEachForm) {
  const std::string padded =
      "Account         User   RawUsage\n"
      "---------- --------- ----------\n"
      " lab                        900\n"
      "  lab            ana        700\n";
  for (const std::vector<ShareUsage>& rows :
       {read_sshare({"s", "Account|User|RawShares|RawUsage\n lab||1|900\n  lab|ana|1|700\n"}),
        read_sshare({"s", padded}),
        read_sshare_json(
            {"s", R"({"shares": {"shares": [{"name": "lab", "parent": "root", "usage": 900, "type": ["ASSOCIATION"]},
                                                         {"name": "ana", "parent": "lab", "usage": 700, "type": ["USER"]}]}})"})}) {
    EXPECT_THAT(rows, ElementsAre(::testing::FieldsAre("lab", "", 900), ::testing::FieldsAre("lab", "ana", 700)));
  }
  EXPECT_THAT([&] { read_sshare({"s", padded + "  lab      annabell+          1\n"}); },
              ThrowsMessage<InputError>(HasSubstr("s:5: User: sshare has cut this name short")));
}

TEST(SnapshotReaders, ReadTheOptionsOfSbatch) {
  const std::string options = sbatch_options_in(
      {"j.sh",
       "#!/bin/sh\n#SBATCH -N2 --gres=gpu:4 # eight\n##SBATCH -N9\n#SBATCH -t 1-0 --ntasks-per-node 4 -c 6\n"
       "#SBATCH --mem=10G --bogus -o 'a b'\nsrun x\n#SBATCH -N5\n"});
  const QueueSnapshot queue = read_sbatch_options(options, "new", "j.sh", {});
  const SnapshotJob& job = queue.jobs.at(0);
  EXPECT_EQ(job.resources.gpus, 8);
  EXPECT_EQ(job.resources.cpus, 48);
  EXPECT_EQ(job.resources.memory_bytes, 20 * 0x1p30);
  EXPECT_EQ(job.limit, kDay);
  EXPECT_THAT(queue.warnings, ElementsAre(HasSubstr("--bogus")));
  EXPECT_THAT(ids_in_queue(read_sbatch_options("-G1 --array=0-1", "new", "x", {})), ElementsAre("new_0", "new_1"));
  EXPECT_THAT([] { read_sbatch_options("--gpus=many", "new", "x", {}); },
              ThrowsMessage<InputError>(HasSubstr("x: --gpus")));
}

TEST(SnapshotReaders, ReadOptionsWhoseValueMayBeLeftOut) {
  const auto job_of = [](const char* options) { return read_sbatch_options(options, "new", "x", {}).jobs.at(0); };
  EXPECT_EQ(job_of("--nice -G1").nice, 100);
  EXPECT_EQ(job_of("--nice=7 -G1").nice, 7);
  EXPECT_EQ(job_of("--exclusive -G3").resources.gpus, 3);
  EXPECT_TRUE(job_of("--exclusive -G1").resources.exclusive);
  EXPECT_FALSE(job_of("--exclusive=user -G1").resources.exclusive);
}

TEST(SnapshotReaders, ReadEachFormOfBegin) {
  for (const auto& [text, hours] : {std::pair{"now", 0},
                                    {"now+7200", 2},
                                    {"now+3hours", 3},
                                    {"now+1day", 24},
                                    {"16:00", 8},
                                    {"07:00:00", 23},
                                    {"4:00pm", 8},
                                    {"noon", 4},
                                    {"midnight", 16},
                                    {"tomorrow", 16},
                                    {"2025-03-16", 40},
                                    {"2025-03-14T09:00", 1}})
    EXPECT_EQ(sbatch_begin_s(text, kSnapshotUtcS), kSnapshotUtcS + 3600L * hours) << text;
  EXPECT_THAT([] { read_sbatch_options("-G1 --begin=now+2years", "new", "x", {}); },
              ThrowsMessage<InputError>(HasSubstr("x: --begin")));
}

TEST(SnapshotReaders, CountTheGpusOfSocketsTasksAndListedNodes) {
  for (const char* options : {"--gpus-per-socket=3 --sockets-per-node=2", "-n12 --ntasks-per-gpu=2",
                              "-w g[1-3] --gres=gpu:2", "-N2 --tasks-per-node=3 --gpus-per-task=1"})
    EXPECT_EQ(read_sbatch_options(options, "new", "x", {}).jobs.at(0).resources.gpus, 6) << options;
}

TEST(SnapshotMoment, FindsTheZoneInTheFilesOrInAt) {
  const QueueSnapshot queue{
      .file = "q", .jobs = {{.id = "7", .start_s = kSnapshotUtcS - 600}}, .latest_s = kSnapshotUtcS};
  constexpr std::int64_t kIndiaS = 19'800;
  const Trace log{.jobs = {{.id = "7", .recorded_wait = kMinute}}, .origin_s = kSnapshotUtcS - 660 + kIndiaS};
  for (const SnapshotMoment& moment : {find_snapshot_moment(queue, log, false, std::nullopt),
                                       find_snapshot_moment(queue, log, false, "2025-03-14T08:00:00Z"),
                                       find_snapshot_moment(queue, {}, false, "2025-03-14 13:30"),
                                       find_snapshot_moment(queue, {}, false, "2025-03-14T13:30:00+05:30")}) {
    EXPECT_EQ(moment.queue_s, kSnapshotUtcS);
    EXPECT_EQ(moment.history_s, kSnapshotUtcS + kIndiaS);
    EXPECT_EQ(clock_text(moment.local_s), "2025-03-14T13:30:00");
  }
  EXPECT_EQ(find_snapshot_moment(queue, {}, true, "2025-03-14T13:30:00").history_s, kSnapshotUtcS);
  EXPECT_THAT([&] { find_snapshot_moment(queue, log, false, "2025-03-14T08:00:00"); },
              ThrowsMessage<InputError>(HasSubstr("last event is at 2025-03-14T13:30:00 UTC+05:30")));
}

}  // namespace
}  // namespace tenantsim::testing
