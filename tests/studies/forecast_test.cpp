#include <cmath>
#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "io/text/json.hpp"
#include "io/text/words.hpp"
#include "sim/random.hpp"
#include "studies/forecast/forecast_runs.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::int64_t kForecastNowS = 1'741'939'200;  // 2025-03-14T08:00:00Z, a Friday.

/// Two nodes of eight GPUs. Every job of the history ran to its limit, a month ago and at one moment, so runtimes are
/// the limits and nothing arrives.
class ForecastTest : public ::testing::Test {
 protected:
  using Json = nlohmann::json;

  Json& add_waiting(int id, int gpus, int limit_minutes) {
    const std::int64_t submit_s = kForecastNowS - 7200 + id;
    return queue.emplace_back(Json{{"job_id", id},
                                   {"job_state", "PENDING"},
                                   {"account", "lab"},
                                   {"user_name", "ana"},
                                   {"partition", "main"},
                                   {"accrue_time", submit_s},
                                   {"submit_time", submit_s},
                                   {"eligible_time", submit_s},
                                   {"time_limit", limit_minutes},
                                   {"tres_per_job", fmt::format("gres/gpu:{}", gpus)}});
  }
  Json& add_running(int id, int gpus, const std::string& nodes, int ran_minutes, int limit_minutes) {
    Json& job = add_waiting(id, gpus, limit_minutes);
    job.update({{"job_state", "RUNNING"}, {"nodes", nodes}, {"start_time", kForecastNowS - 60L * ran_minutes}});
    return job;
  }

  std::vector<std::string> words(const std::vector<std::string>& more) {
    std::string history = "JobID|User|Account|State|Submit|Start|End|Timelimit|AllocTRES\n";
    for (int id = 1000; id < 1200; ++id) {
      history += fmt::format(
          "{}|ana|lab|TIMEOUT|2025-02-14T00:00:00|2025-02-14T00:00:00|2025-02-14T01:00:00|01:00:00|gres/gpu=1\n", id);
    }
    std::vector<std::string> all{"forecast", scratch.write("site.yaml", site),
                                 scratch.write("squeue.json", Json{{"jobs", queue}}.dump()),
                                 scratch.write("sacct.txt", history + more_history), "--at=2025-03-14T08:00:00+00:00"};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }
  /// By id.
  Json forecast(const std::vector<std::string>& more = {}) {
    const Json summary = ask(words(more));
    Json jobs = Json::object();
    for (const Json& job : summary.at("jobs")) jobs[job.at("id").get<std::string>()] = job;
    return jobs;
  }
  static const Json& median(const Json& job) { return job.at("start_s").at("p50"); }

  Scratch scratch;
  Json queue = Json::array();
  std::string more_history;
  std::string site = R"(
pools: {main: {nodes: 2, names: "g[1-2]", node: {gpus: 8, cpus: 64, memory: 512GiB}}}
scheduler:
  policy: fifo
  placement: consecutive
  slurm: {partitions: {main: {}}, sched_interval: 1s, bf_interval: 1s, bf_resolution: 1s, batch_sched_delay: 0s}
)";
};

// g1 is free in 20 minutes and g2 in 50. Job 3 needs both; job 4 fits on g1 before that, and job 5 does not.
TEST_F(ForecastTest, PlaysTheQueueOutFromWhereJobsRun) {
  add_running(1, 8, "g1", 40, 60);
  add_running(2, 8, "g2", 10, 60);
  add_waiting(3, 16, 60);
  add_waiting(4, 8, 25);
  add_waiting(5, 8, 60);
  const Json jobs = forecast();
  EXPECT_EQ(jobs["3"]["start_s"], (Json{{"p10", 3000}, {"p50", 3000}, {"p90", 3000}}));
  EXPECT_EQ(median(jobs["4"]), 1200);
  EXPECT_EQ(median(jobs["5"]), 6600);
  EXPECT_EQ(jobs["3"]["waits_for"], "capacity");
  EXPECT_EQ(forecast({"--job=4"}), (Json{{"4", jobs["4"]}}));
  EXPECT_THAT(call(words({"--job=4"})).out, HasSubstr("The job 4 should start at about 08:20"));
  EXPECT_THAT(call(words({"--job=1"})).err, HasSubstr("has already started"));
}

TEST_F(ForecastTest, JobsWithoutGpusAndJobsThatFillMemoryHoldOthersUp) {
  add_running(1, 0, "g1", 50, 60)["tres_alloc_str"] = "cpu=64,node=1";
  add_running(2, 1, "g2", 30, 60)["tres_alloc_str"] = "cpu=1,mem=512G,node=1,gres/gpu=1";
  add_waiting(3, 1, 60)["memory_per_node"] = 1000;
  EXPECT_EQ(median(forecast()["3"]), 600);
}

TEST_F(ForecastTest, KeepsDependenciesBeginTimesAndThrottles) {
  add_running(1, 1, "g1", 50, 60).update({{"array_job_id", 2}, {"array_task_id", 0}});
  add_waiting(2, 1, 60).update({{"array_job_id", 2}, {"array_task_string", "1-2%1"}});
  add_waiting(3, 1, 60).update({{"dependency", "afterok:2_*(unfulfilled)"}, {"eligible_time", 0}, {"accrue_time", 0}});
  add_waiting(4, 1, 60).update({{"eligible_time", kForecastNowS + 77}, {"accrue_time", 0}});
  add_running(5, 0, "login1", 55, 60)["partition"] = "cpu";
  add_waiting(6, 1, 10).update({{"dependency", "afterany:5(unfulfilled)"}, {"name", "chain"}});
  add_waiting(7, 1, 10).update({{"dependency", "singleton(unfulfilled)"}, {"name", "chain"}});
  const Json jobs = forecast();
  EXPECT_EQ(median(jobs["2_1"]), 600);
  EXPECT_EQ(median(jobs["2_2"]), 4200);
  EXPECT_EQ(median(jobs["3"]), 7800);
  EXPECT_EQ(median(jobs["4"]), 77);
  EXPECT_EQ(median(jobs["6"]), 300);
  EXPECT_EQ(median(jobs["7"]), 900);
  EXPECT_EQ(jobs["2_2"]["waits_for"], "array_throttle");
  EXPECT_EQ(jobs["3"]["waits_for"], "dependency");
  EXPECT_EQ(jobs["4"]["waits_for"], "begin_time");
}

TEST_F(ForecastTest, StartsComponentsTogetherAndKeepsJobsToTheirNodes) {
  add_running(1, 8, "g1", 50, 60);
  add_waiting(2, 8, 60).update({{"het_job_id", 2}, {"het_job_offset", 0}});
  add_waiting(3, 8, 60).update({{"het_job_id", 2}, {"het_job_offset", 1}});
  add_waiting(4, 1, 5)["excluded_nodes"] = "g2";
  add_waiting(5, 1, 5)["required_nodes"] = "g2";
  const Json jobs = forecast();
  EXPECT_EQ(median(jobs["2+0"]), 600);
  EXPECT_EQ(median(jobs["2+1"]), 600);
  EXPECT_EQ(median(jobs["4"]), 4200);
  EXPECT_EQ(median(jobs["5"]), 0);
}

TEST_F(ForecastTest, SaysWhyAJobHasNoForecast) {
  add_waiting(1, 1, 60).update({{"priority", 0}, {"state_reason", "JobHeldUser"}});
  add_waiting(2, 1, 60)["dependency"] = "afterok:1(unfulfilled)";
  add_waiting(3, 1, 60)["dependency"] = "afterok:99(failed)";
  add_waiting(4, 0, 60)["partition"] = "cpu";
  add_waiting(5, 24, 60);
  add_waiting(6, 1, 60)["resv_name"] = "gone";
  add_waiting(7, 1, 60)["eligible_time"] = kForecastNowS + 30L * 86'400;
  const Json jobs = forecast();
  for (const auto& [id, reason] : {std::pair{"1", "is held (JobHeldUser)"},
                                   {"2", "waits for the job 1"},
                                   {"3", "never be met"},
                                   {"4", "partition cpu"},
                                   {"5", "needs"},
                                   {"6", "reservation gone"}}) {
    EXPECT_THAT(jobs[id].value("no_forecast", ""), HasSubstr(reason));
    EXPECT_TRUE(median(jobs[id]).is_null());
  }
  EXPECT_EQ(jobs["7"]["chance_by_horizon"], 0);
  EXPECT_EQ(median(forecast({"--horizon=31d"})["7"]), 30 * 86'400);
}

// Job 1 has 40 minutes left, and resumes when job 2 ends in 50. Job 3 has 45 left, and job 4, which was resumed, 30.
TEST_F(ForecastTest, ASuspendedJobKeepsItsGpusUntilItHasResumedAndEnded) {
  const auto suspend = [](Json& job, int minutes_ago, int ran_minutes) -> Json& {
    job.update({{"suspend_time", kForecastNowS - 60L * minutes_ago}, {"pre_sus_time", 60 * ran_minutes}});
    return job;
  };
  suspend(add_running(1, 8, "g1", 30, 60), 10, 20)["job_state"] = "SUSPENDED";
  add_running(2, 0, "g1", 10, 60)["tres_alloc_str"] = "cpu=64,node=1";
  suspend(add_running(3, 4, "g2", 20, 60), 5, 15)["job_state"] = "SUSPENDED";
  suspend(add_running(4, 4, "g2", 100, 60), 20, 10);
  add_waiting(5, 8, 600);
  add_waiting(6, 8, 600);
  add_waiting(7, 0, 10)["dependency"] = "afterany:4(unfulfilled)";
  add_waiting(8, 0, 10)["dependency"] = "afterok:1(unfulfilled)";
  const Json jobs = forecast();
  EXPECT_EQ(median(jobs["5"]), 2700);
  EXPECT_EQ(median(jobs["6"]), 5400);
  EXPECT_EQ(median(jobs["7"]), 1800);
  EXPECT_EQ(median(jobs["8"]), 5400);
  EXPECT_THAT(call(words({})).err, HasSubstr("taken to resume now: 3."));
}

TEST_F(ForecastTest, ADelayCountsFromTheOtherJobsStart) {
  add_running(1, 8, "g1", 50, 60);
  add_waiting(2, 1, 60)["eligible_time"] = kForecastNowS + 100;
  add_running(3, 1, "g2", 5, 60)["job_state"] = "COMPLETED";
  more_history = "4|ana|lab|TIMEOUT|2025-03-14T06:00:00|2025-03-14T06:00:00|2025-03-14T07:00:00|01:00:00|gres/gpu=1\n";
  for (const auto& [id, after] : {std::pair{11, "1+70"}, {12, "2+10"}, {13, "3+20"}, {14, "4+125"}, {15, "1+30"}})
    add_waiting(id, 1, 5)["dependency"] = fmt::format("after:{}(unfulfilled)", after);
  const Json jobs = forecast();
  for (const auto& [id, start_s] : {std::pair{"11", 1200}, {"12", 700}, {"13", 900}, {"14", 300}, {"15", 0}})
    EXPECT_EQ(median(jobs[id]), start_s) << id;
  EXPECT_EQ(jobs["11"]["waits_for"], "dependency");
}

TEST_F(ForecastTest, GoesOnFromAMessySnapshot) {
  add_running(1, 6, "g1", 50, 60);
  add_running(2, 6, "g1", 40, 60);             // The node has only eight.
  add_running(3, 16, "g2,elsewhere", 61, 60);  // Past its limit.
  add_running(4, 8, "g2", 5, 60)["job_state"] = "COMPLETING";
  add_waiting(6, 8, 60);
  add_waiting(7, 8, 60);
  const Json jobs = forecast();
  EXPECT_LE(jobs["6"]["start_s"]["p90"], 60);
  EXPECT_EQ(median(jobs["7"]), 1200);
  const std::string said = call(words({})).err;
  EXPECT_THAT(said, HasSubstr("that the site does not have: elsewhere"));
  EXPECT_THAT(said, HasSubstr("with fewer GPUs than they hold: g1"));
}

TEST_F(ForecastTest, AWhatIfIsComparedWithNoChangeAndAddsToTheNodesThatAreDown) {
  add_running(1, 8, "g1", 30, 60);
  add_waiting(2, 8, 60);
  const Json drained = forecast({"--set=scheduler.slurm.drain=[g2]"})["2"];
  EXPECT_EQ(median(drained), 1800);
  EXPECT_EQ(drained["unchanged_start_s"]["p50"], 0);
  const std::string sinfo =
      scratch.write("sinfo.json", R"({"sinfo": [{"node": {"state": ["DOWN"]}, "nodes": {"nodes": ["g2"]}}]})");
  EXPECT_EQ(median(forecast({sinfo})["2"]), 1800);
  EXPECT_THAT(forecast({sinfo, "--set=scheduler.slurm.drain=[g1]"})["2"].value("no_forecast", ""),
              HasSubstr("drained"));
  site += "tenants: {lab: {slurm: {total: {gpus: 8}}}}\n";
  const Json raised = forecast({"--set=tenants.lab.slurm.total.gpus=16"})["2"];
  EXPECT_EQ(median(raised), 0);
  EXPECT_EQ(raised["unchanged_start_s"]["p50"], 1800);
  EXPECT_THAT(call(words({"--set=tenants.lab.quota.ceiling=16"})).err, HasSubstr("moved no start"));
}

TEST_F(ForecastTest, AJobNotYetSubmittedQueuesBehindTheOthers) {
  add_running(1, 8, "g1", 30, 60);
  add_waiting(2, 16, 60);
  EXPECT_EQ(median(forecast({"--submit", "--gpus=8 -t 20"})["new"]), 0);
  const Json jobs = forecast({scratch.write("job.sh", "#!/bin/sh\n#SBATCH --gres=gpu:8 --time=40\n")});
  EXPECT_EQ(jobs.size(), 1);
  EXPECT_EQ(median(jobs["new"]), 5400);
  EXPECT_THAT(forecast({"--submit", "--gres=gpu:16"})["new"].dump(), HasSubstr("no node has more than 8"));
  const std::string most = "--set=scheduler.slurm.partitions.main.max_time=1d";
  EXPECT_THAT(forecast({most, "--submit", "-G1 -t UNLIMITED"})["new"].dump(), HasSubstr("max_time"));
  EXPECT_THAT(call(words({"--submit", "-G1 -p mian"})).err, HasSubstr("the job to submit: partition"));
  EXPECT_THAT(call(words({"--submit", "-G1 -A lba"})).err, HasSubstr("no account \"lba\""));
}

TEST_F(ForecastTest, AJobNotYetSubmittedKeepsItsBeginTimeHoldAndNodes) {
  site = replace_all(site, "nodes: 2, names: \"g[1-2]\"", "nodes: 3, names: \"g[1-3]\"");
  add_running(1, 8, "g1", 30, 60);
  const auto job_with = [&](const std::string& options) {
    return forecast({"--submit", "-t 10 --gres=gpu:8 " + options})["new"];
  };
  EXPECT_EQ(median(job_with("--begin=09:30")), 5400);
  EXPECT_EQ(job_with("--hold")["no_forecast"], "is held");
  EXPECT_EQ(median(job_with("-w g[1-2]")), 1800);
  EXPECT_EQ(median(job_with("-N2 -w g1")), 1800);
  EXPECT_EQ(median(job_with("-N2 -w g2")), 0);
  const CommandResult unknown = call(words({"--submit", "-G1 -w g9"}));
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("no GPU node \"g9\""));
  EXPECT_THAT(call(words({"--submit", "-G1 -x g9"})).err, HasSubstr("--exclude names"));
}

// The job's limit of four days reaches into the maintenance, although that is over a day away.
TEST_F(ForecastTest, MaintenanceKeepsLongJobsOffItsNodesFromTheSnapshotOn) {
  add_waiting(1, 16, 4 * 1440);
  const std::string event = "--set=faults.events=[{at: 2025-03-17T08:00, for: 10h, kind: maintenance, nodes: [g2]}]";
  EXPECT_EQ(median(forecast({event})["1"]), 82 * 3600);
  EXPECT_THAT(call(words({event})).out, HasSubstr("Mon 08:00 to Mon 18:00: maintenance, on 1 node."));
}

TEST_F(ForecastTest, AReservationThatRepeatsLeavesNoRoomForALongerJob) {
  const std::string shown = scratch.write(
      "res.txt",
      "ReservationName=r StartTime=2025-03-14T09:00:00 Duration=01:00:00 Nodes=ALL Flags=DAILY Users=root\n");
  add_waiting(1, 8, 1440);
  add_waiting(2, 8, 1200);
  const Json jobs = forecast({shown});
  EXPECT_EQ(jobs["1"]["chance_by_horizon"], 0);
  EXPECT_EQ(median(jobs["2"]), 7200);
}

TEST_F(ForecastTest, AReservationLetsAJobThatIsAlreadyOnItsNodesFinish) {
  const std::string shown = scratch.write(
      "res.txt",
      "ReservationName=r StartTime=2025-03-14T08:10:00 Duration=09:00:00 Nodes=g1 Flags=IGNORE_JOBS Users=root\n");
  add_running(1, 8, "g1", 10, 60);
  add_running(2, 8, "g2", 30, 60);
  add_waiting(3, 8, 60);
  EXPECT_EQ(median(forecast({shown})["3"]), 1800);
}

TEST_F(ForecastTest, BlamesMaintenanceIfTheOnlyFreeNodesAreInIt) {
  add_running(1, 8, "g1", 30, 60);
  add_waiting(2, 8, 60);
  const Json job = forecast({"--set=faults.events=[{at: 10m, for: 10h, kind: maintenance, node: g2}]"})["2"];
  EXPECT_EQ(median(job), 1800);
  EXPECT_EQ(job["waits_for"], "outage");
}

TEST_F(ForecastTest, NodesAreClosedBySinfosTableOrByScontrol) {
  add_running(1, 8, "g1", 30, 60);
  add_waiting(2, 8, 60);
  for (const char* text :
       {"PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\nmain* up infinite 1 alloc g1\nmain* up infinite 1 drain g2\n",
        "NodeName=g1 CPUTot=64 Gres=gpu:8 State=ALLOCATED\nNodeName=g2 CPUTot=64 Gres=gpu:8 State=IDLE+DRAIN\n"})
    EXPECT_EQ(median(forecast({scratch.write("nodes.txt", text)})["2"]), 1800) << text;
}

TEST_F(ForecastTest, NamesTheLimitAndKeepsAPartitionThatIsDownClosed) {
  site += "tenants: {lab: {quota: {ceiling: 8}}}\n";
  add_running(1, 8, "g1", 30, 60);
  add_waiting(2, 8, 60);
  EXPECT_EQ(forecast()["2"]["held_by"], "quota.ceiling of lab (8)");
  site = replace_all(site, "main: {}", "main: {up: false}");
  EXPECT_THAT(forecast()["2"].value("no_forecast", ""), HasSubstr("not up"));
}

TEST_F(ForecastTest, SaysThatASnapshotIsStale) {
  add_running(1, 8, "g1", 30, 60);
  std::vector<std::string> command = words({});
  EXPECT_THAT(call(command).err, ::testing::Not(HasSubstr("stale")));
  command.back() = "--at=2025-03-15T08:00:00+00:00";
  EXPECT_THAT(call(command).err, HasSubstr("1 running job would have ended"));
  command.pop_back();
  EXPECT_THAT(call(command).err, HasSubstr("the snapshot is stale"));
}

TEST_F(ForecastTest, FairShareBeginsWithSshareOrElseWithTheLog) {
  site = replace_all(site, "policy: fifo", "policy: multifactor");
  add_waiting(1, 16, 60);
  add_waiting(2, 16, 60).update({{"account", "other"}, {"user_name", "ben"}});
  EXPECT_EQ(median(forecast()["2"]), 0);
  const std::string shares = scratch.write("sshare.txt", "Account|User|RawUsage\nlab|ana|5\nother|ben|9000\n");
  EXPECT_EQ(median(forecast({shares})["1"]), 0);
}

TEST_F(ForecastTest, AReservationKeepsOthersOutAndLetsItsOwnJobsIn) {
  const std::string shown = scratch.write("res.txt",
                                          "ReservationName=demo StartTime=2025-03-14T07:00:00 Duration=03:00:00\n"
                                          "   Nodes=g[1-2],login1 Users=(null) Accounts=lab\n");
  add_running(1, 16, "g[1-2]", 50, 60)["resv_name"] = "demo";
  add_waiting(2, 8, 60);
  add_waiting(3, 8, 60)["resv_name"] = "demo";
  const Json jobs = forecast({shown});
  EXPECT_EQ(median(jobs["2"]), 7200);
  EXPECT_EQ(median(jobs["3"]), 600);
}

TEST_F(ForecastTest, WhatTheLogShowsAfterTheSnapshotIsNotUsed) {
  add_running(1, 16, "g[1-2]", 30, 60);
  add_waiting(2, 8, 60);
  const std::string without = call(words({"--json"})).out;
  more_history =
      "1|ana|lab|COMPLETED|2025-03-14T06:00:01|2025-03-14T07:30:00|2025-03-14T08:01:00|01:00:00|gres/gpu=16\n"
      "3|ana|lab|COMPLETED|2025-03-14T08:00:10|2025-03-14T08:01:00|2025-03-14T08:02:00|01:00:00|gres/gpu=16\n";
  EXPECT_EQ(call(words({"--json"})).out, without);
}

// Ten rounds of jobs of about an hour. Were each to lose half a step of 8 minutes, the last would be 36 minutes late.
TEST_F(ForecastTest, TimeStepsLoseNoWork) {
  site = replace_all(replace_all(site, "nodes: 2, names: \"g[1-2]\"", "nodes: 100, names: \"g[1-100]\""),
                     "bf_interval: 1s", "bf_interval: 30s");
  for (int id = 1; id <= 1000; ++id) add_waiting(2000 + id, 8, 40 + id % 41);
  const Json stepped = ask(words({"--seeds=1"}));
  const Json exact = ask(words({"--seeds=1", "--exact"}));
  EXPECT_GE(stepped.at("longest_step_s"), 480);
  EXPECT_EQ(exact.at("longest_step_s"), 0);
  for (const std::size_t job : {300U, 600U, 999U}) {
    const double truth = median(exact["jobs"][job]);
    EXPECT_NEAR(median(stepped["jobs"][job]), truth, 0.02 * truth + 240);
  }
  queue.front().update({{"array_job_id", 2001}, {"array_task_string", "0-99%2"}, {"time_limit", 1}});
  EXPECT_EQ(ask(words({"--seeds=1", "--job=2002"})).at("longest_step_s"), 0);  // Each task would wait for a step.
}

TEST(ForecastExample, GivesTheSameBytesOnAnyThreadsAndFromItsStoredScenario) {
  const Scratch scratch;
  std::vector<std::string> state{"forecast", "--json", "--seeds=19"};
  for (const char* name : {"squeue.json", "sinfo.json", "sshare.txt", "sacct.txt"})
    state.push_back(fmt::format("examples/snapshot/{}", name));
  const auto with = [&](std::vector<std::string> more) {
    more.insert(more.begin(), state.begin(), state.end());
    return call(more).out;
  };
  const std::string out = scratch.path("out");
  const std::string first =
      with({"examples/snapshot/slurm.conf", "examples/snapshot/accounts.txt", "--jobs=1", "--out", out});
  EXPECT_EQ(parse_json(first).at("at"), "2025-03-14T10:00:00");  // An hour ahead of UTC, as its two files show.
  EXPECT_EQ(with({scratch.write("stored.yaml", call({"export", out, "scenario"}).out), "--jobs=3"}), first);
  EXPECT_THAT(read_file(out + "/report.html"), HasSubstr("Expected starts"));
  EXPECT_THAT(call({"export", out, "starts"}).out, HasSubstr("id,user,account,gpus,p10_s,p50_s,p90_s"));
}

ObservedJob job_that_ran(std::size_t number, double ran_s, bool has_ended) {
  return {.key = mix(number, 1),
          .user = 1,
          .batch = mix(number, 2),
          .limit = kSecond * 1000,
          .start = from_seconds(-ran_s),
          .ran = from_seconds(ran_s),
          .has_ended = has_ended};
}

double part_of_draws_above(const RuntimeModel& model, std::size_t job, double seconds) {
  constexpr int kDraws = 2000;
  int above = 0;
  for (int seed = 0; seed < kDraws; ++seed) above += model.draw(job, to_index(seed)).seconds() > seconds ? 1 : 0;
  return static_cast<double>(above) / kDraws;
}

// Ten jobs ended after 10 s and five after 500 s, so a third of those that ended are long. But ten more have run for
// 100 s so far, which makes it 15 of 25.
TEST(RuntimeModel, CountsRunningJobsAsLongerThanTheyAreSoFar) {
  std::vector<ObservedJob> jobs{{.key = 1, .user = 1, .limit = kSecond * 1000}};
  for (std::size_t number = 1; number <= 25; ++number)
    jobs.push_back(job_that_ran(number, number <= 10 ? 10 : 500, true));
  for (std::size_t number = 16; number <= 25; ++number) jobs[number] = job_that_ran(number, 100, false);
  const RuntimeModel model(jobs);
  EXPECT_NEAR(part_of_draws_above(model, 0, 400), 0.6, 0.04);
  EXPECT_GT(part_of_draws_above(model, 25, 400), 0.95);  // Five jobs leave some chance for a runtime unlike theirs.
}

TEST(RuntimeModel, PrefersTheUsersOwnJobsAndFallsBackOnTheSites) {
  std::vector<ObservedJob> jobs{{.key = 1, .user = 1, .limit = kSecond * 1000},
                                {.key = 2, .user = 3, .limit = kSecond * 1000}};
  for (std::size_t number = 0; number < 200; ++number) {
    jobs.push_back(job_that_ran(number, number < 20 ? 900 : 50, true));
    jobs.back().user = number < 20 ? 1 : 2;
  }
  const RuntimeModel model(jobs);
  EXPECT_GT(part_of_draws_above(model, 0, 800), 0.87);
  EXPECT_NEAR(part_of_draws_above(model, 1, 800), 0.1, 0.03);
}

TEST(RuntimeModel, FitsHowRuntimesFollowLimitsAndBatches) {
  for (const bool is_tied : {false, true}) {
    std::vector<ObservedJob> jobs;
    for (std::size_t number = 0; number < 2000; ++number) {
      const std::size_t batch = number / 10;
      const int limit_s = batch % 2 == 0 ? 1000 : 10'000;
      const double part = Random(1, "test", is_tied ? batch : number).uniform();
      jobs.push_back(job_that_ran(number, (is_tied ? limit_s : 1000) * part, true));
      jobs.back().batch = batch + 1;
      jobs.back().limit = kSecond * limit_s;
    }
    const RuntimeModel model(jobs);
    EXPECT_NEAR(model.limit_exponent(), is_tied ? 1 : 0, 0.15);
    EXPECT_NEAR(model.batch_correlation(), is_tied ? 0.95 : 0, 0.08);
  }
}

TEST(RuntimeModel, DrawsStayBetweenTheTimeRunAndTheLimit) {
  Random random(3, "test", 0);
  for (std::size_t size = 1; size < 40; ++size) {
    std::vector<ObservedJob> jobs;
    for (std::size_t number = 0; number < size; ++number) {
      const Duration limit = kSecond * (1000L << random.below(4));
      jobs.push_back(
          job_that_ran(number, std::min(0.999, 1.2 * random.uniform()) * limit.seconds(), random.below(2) == 0));
      jobs.back().limit = limit;
      jobs.back().user = random.below(3);
    }
    const RuntimeModel model(jobs);
    for (std::size_t job = 0; job < size; ++job) {
      EXPECT_GE(model.draw(job, size), jobs[job].ran);
      EXPECT_LE(model.draw(job, size), jobs[job].limit);
    }
  }
}

// For two weeks, one user submitted a job at noon on weekdays, and another once submitted a thousand.
TEST(ArrivalModel, KeepsTheTimeOfDayAndTheWeekendAndThinsASingleBurst) {
  ObservedJobs observed{.complete_from = Time{} - kDay * 14};
  for (int days = 1; days <= 14; ++days) {
    if (days % 7 != 5 && days % 7 != 6)
      observed.jobs.push_back({.user = 1, .queued = kHour * 4 - kDay * days, .may_recur = true});
  }
  observed.jobs.insert(observed.jobs.end(), 1000, {.user = 2, .queued = Time{} - kHour * 30, .may_recur = true});
  const ArrivalModel model(observed, RuntimeModel(observed.jobs), kForecastNowS);
  std::array<int, 2> on_friday_and_saturday{};
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    for (const int day : {0, 1}) {
      const std::vector<ArrivalModel::Arrival> arrivals = model.draw(seed, day);
      EXPECT_LE(arrivals.size(), 11);
      for (const ArrivalModel::Arrival& arrival : arrivals) {
        if (model.key_of_user(arrival.user) != 1) continue;
        EXPECT_EQ(arrival.time, kDay * day + kHour * 4);
        ++on_friday_and_saturday.at(to_index(day));
      }
    }
  }
  EXPECT_GT(on_friday_and_saturday[0], 170);
  EXPECT_LT(on_friday_and_saturday[1], 80);
}

// For an hour a job arrived each minute, and only every other one got to run.
TEST(ArrivalModel, AnOverloadFadesToWhatTheClusterGotThrough) {
  ObservedJobs observed{.complete_from = Time{} - kHour};
  for (std::size_t number = 1; number < 60; ++number) {
    ObservedJob job = job_that_ran(number, 30, true);
    job.start = job.queued = Time{} - kMinute * static_cast<int>(number);
    job.gpus = 1;
    job.may_recur = true;
    if (number % 2 == 0) job = {job.key, job.user, 0, job.batch, 1, job.limit, job.queued, {}, {}, false, true};
    observed.jobs.push_back(job);
  }
  const ArrivalModel model(observed, RuntimeModel(observed.jobs), kForecastNowS);
  const auto mean_in_ten_minutes = [&](int block) {
    double sum = 0;
    for (std::uint64_t seed = 0; seed < 200; ++seed) sum += static_cast<double>(model.draw(seed, block).size());
    return sum / 200;
  };
  EXPECT_GT(mean_in_ten_minutes(0), 9);
  EXPECT_NEAR(mean_in_ten_minutes(40), 5, 0.4);
}

TEST(ForecastQuantile, TheRangeOfNineDrawsIsP10ToP90) {
  std::vector<Time> draws;
  for (int second = 9; second > 0; --second) draws.push_back(kSecond * second);
  EXPECT_EQ(predictive_quantile(draws, 0.1), kSecond);
  EXPECT_EQ(predictive_quantile(draws, 0.55), kMillisecond * 5500);
  EXPECT_EQ(predictive_quantile(draws, 0.9), kSecond * 9);
  draws.front() = kNever;
  EXPECT_EQ(predictive_quantile(draws, 0.8), kSecond * 8);
  EXPECT_EQ(predictive_quantile(draws, 0.9), std::nullopt);
}

}  // namespace
}  // namespace tenantsim::testing
