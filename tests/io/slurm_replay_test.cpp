// What a job's records in sacct become, and how they meet a scenario's nodes and reservations.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "io/text/words.hpp"
#include "io/traces/trace.hpp"
#include "sim/text.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::int64_t kNewYear2026 = 1'767'225'600;

/// A run in sacct's output. Its times are seconds after 2026 began.
struct SacctRun {
  std::string id;
  int submit = 0;
  int start = submit;
  int end = start + 100;
  std::string state = "COMPLETED";
  std::string allocated = "gres/gpu=8,node=1";
  std::string nodes = "g1";
  std::string partition = "p";
  std::string reservation;
  std::string requested;
  std::string constraints;
  std::string command;
  int eligible = submit;
};

std::string sacct_of(const std::vector<SacctRun>& runs) {
  std::string text =
      "JobID|User|Account|Partition|QOS|Reservation|State|Constraints|Submit|Eligible|Start|End|Timelimit|Priority|"
      "NodeList|ReqTRES|AllocTRES|SubmitLine\n";
  for (const SacctRun& run : runs) {
    text += fmt::format("{}|ana|lab|{}|normal|{}|{}|{}|{}|{}|{}|{}|00:05:00|70|{}|{}|{}|{}\n", run.id, run.partition,
                        run.reservation, run.state, run.constraints, kNewYear2026 + run.submit,
                        kNewYear2026 + run.eligible, kNewYear2026 + run.start, kNewYear2026 + run.end, run.nodes,
                        run.requested, run.allocated, run.command);
  }
  return text;
}

Trace trace_of_runs(const std::vector<SacctRun>& runs, bool for_slurm = true) {
  return read_trace({"t", sacct_of(runs)}, {.for_slurm = for_slurm});
}

TEST(SacctRequest, IsCarriedOnlyForSlurm) {
  const SacctRun run{.id = "1",
                     .submit = 5,
                     .start = 60,
                     .allocated = "cpu=12,gres/gpu:h100=4,gres/gpu=4,mem=62.50G,node=2",
                     .nodes = "g[1-2]",
                     .reservation = "demo",
                     .requested = "cpu=2,gres/gpu=4",
                     .constraints = "ib|eth",
                     .command = "sbatch -J x --nice=7 -p q,p --exclusive job.sh --nice=9",
                     .eligible = 50};
  const Trace trace = trace_of_runs({run});
  const JobRequest job = trace.jobs[0];
  EXPECT_EQ(trace.origin_s, kNewYear2026 + 50);
  EXPECT_EQ(job.traits.partition, "p,q");
  EXPECT_EQ(job.traits.qos, "normal");
  EXPECT_EQ(job.reservation, "demo");
  EXPECT_EQ(job.cpus, 12);
  EXPECT_EQ(job.memory, Bytes{std::int64_t{64'000} << 20});
  EXPECT_EQ(job.traits.gpu_type, "");  // It got H100s, but did not ask for them.
  EXPECT_EQ(job.traits.constraint, "ib|eth");
  EXPECT_EQ(job.traits.nice, 7);
  EXPECT_EQ(job.traits.exclusive, true);
  EXPECT_EQ(job.slurm->held_for, kSecond * 45);
  EXPECT_EQ(job.slurm->priority, 70);
  EXPECT_EQ(job.slurm->nodes, "g[1-2]");
  EXPECT_EQ(trace_of_runs({{.id = "1", .requested = "gres/gpu:H100=8,gres/gpu=8"}}).jobs[0].traits.gpu_type, "h100");

  const JobRequest plain = trace_of_runs({run}, false).jobs[0];
  EXPECT_EQ(plain.traits.partition + plain.reservation + plain.traits.constraint, "");
  EXPECT_FALSE(plain.cpus || plain.memory || plain.traits.exclusive);
}

TEST(SacctRequest, OptionsOfTheJobsOwnCommandDoNotCount) {
  for (const char* command : {"sbatch --wrap srun --exclusive x", "sbatch --parsable job.sh --exclusive",
                              "srun --exclusive=user x", "sbatch -N1 : --exclusive job.sh"})
    EXPECT_FALSE(trace_of_runs({{.id = "1", .command = command}}).jobs[0].traits.exclusive) << command;
  EXPECT_TRUE(trace_of_runs({{.id = "1+1", .command = "sbatch -N1 : --exclusive job.sh"}}).jobs[0].traits.exclusive);
}

TEST(SacctRequest, IsTheSameInJson) {
  const Trace trace = read_trace(
      {"t", R"({"jobs": [{"job_id": 1, "partition": "p", "qos": "high", "nodes": "g[1-2]", "constraints": "ib",
        "priority": {"set": true, "infinite": false, "number": 70}, "reservation": {"id": 1, "name": "demo"},
        "submit_line": "sbatch --nice job.sh", "time": {"submission": 1767225600, "start": 1767225660, "elapsed": 9},
        "tres": {"allocated": [{"type": "mem", "count": 1024}, {"type": "gres", "name": "gpu", "count": 4}],
                 "requested": [{"type": "gres", "name": "gpu:a100", "count": 4}]}}]})"},
      {.for_slurm = true});
  const JobRequest job = trace.jobs[0];
  EXPECT_EQ(join({job.traits.partition, job.traits.qos, job.slurm->nodes, job.traits.constraint, job.reservation,
                  job.traits.gpu_type},
                 " "),
            "p high g[1-2] ib demo a100");
  EXPECT_EQ(job.slurm->priority, 70);
  EXPECT_EQ(job.traits.nice, 100);
  EXPECT_EQ(job.memory, Bytes{1 << 30});
  EXPECT_EQ(trace.origin_s, kNewYear2026);
}

// It ran for 30 s until its node failed, for 40 s until it was preempted, and then for 100 s.
TEST(SacctRequeues, AreOneJobInAnyOrderOfRows) {
  std::vector<SacctRun> runs{{"1", 0, 7, 37, "NODE_FAIL"}, {"1", 38, 200, 240, "PREEMPTED"}, {"1", 241, 500}};
  do {
    const Trace trace = trace_of_runs(runs, false);
    ASSERT_EQ(trace.jobs.size(), 1);
    EXPECT_EQ(trace.jobs[0].recorded_wait, kSecond * 7);
    EXPECT_EQ(trace.jobs[0].runtime, kSecond * 130);
    EXPECT_THAT(trace.jobs[0].slurm->requeues, ElementsAre(kSecond * 30));
    EXPECT_EQ(trace.jobs[0].slurm->preemptions, 1);
  } while (std::ranges::next_permutation(runs, {}, &SacctRun::submit).found);
}

TEST(SacctRequeues, AreNotAnIdThatIsUsedAgain) {
  EXPECT_EQ(trace_of_runs({{"1"}, {"1", 90'000}}).jobs.size(), 2);
  EXPECT_EQ(trace_of_runs({{"1", 0, 0, 40, "PREEMPTED"}}).jobs[0].runtime, kSecond * 40);
}

TEST(NativeTrace, HasTheColumnsOfARequest) {
  const auto read = [](const std::string& text, const TraceConfig& config = {.for_slurm = true}) {
    return read_trace({"t", "gpus,submit_s,runtime_s," + text}, config);
  };
  const Trace trace = read("partition,qos,cpus,memory\n1,0,9,p,high,4,2GiB\n0,0,9,p,,8,2G\n0,0,9,,,8,\n");
  ASSERT_EQ(trace.jobs.size(), 2);
  EXPECT_EQ(trace.jobs[0].traits.partition + trace.jobs[0].traits.qos, "phigh");
  EXPECT_EQ(trace.jobs[1].cpus, 8);
  EXPECT_EQ(trace.jobs[0].memory, trace.jobs[1].memory);
  EXPECT_EQ(read("mem_gb\n1,0,9,3\n", {.columns = {.memory = "mem_gb"}}).jobs[0].memory, Bytes{3'000'000'000});
  EXPECT_THAT(read("memory\n1,0,9,64\n").notes, ElementsAre(HasSubstr("no unit")));
}

constexpr const char* kTwoNamedPools = R"(
pools:
  main: {nodes: 2, names: "g[1-2]", node: {gpus: 8, cpus: 64}}
  other: {nodes: 1, names: h1, node: {gpus: 8, cpus: 64}}
fabric: {fidelity: none}
scheduler: {policy: fifo, slurm: {batch_sched_delay: 0s, bf_interval: 1s, bf_resolution: 1s, partitions: {p: {}}}}
)";

SimulatedRun replay_runs(const std::vector<SacctRun>& runs, std::vector<std::string> set = {}) {
  const Scratch scratch;
  set.insert(set.begin(), "workload.trace.file=" + scratch.write("sacct.txt", sacct_of(runs)));
  return simulate_yaml(kTwoNamedPools, set);
}

// The job without GPUs began 30 s before the first with them, and has 70 s left on two of the scenario's nodes.
TEST(SlurmReplay, JobsWithoutGpusHoldUpOthersOnlyOnGpuNodes) {
  const SimulatedRun simulated =
      replay_runs({{.id = "1", .allocated = "cpu=192,node=3", .nodes = "g[1-2],c1"},
                   {.id = "2", .allocated = "cpu=64,node=1", .nodes = "c2"},
                   {.id = "3", .submit = 30, .start = 100, .allocated = "cpu=2,gres/gpu=16,node=2"}});
  EXPECT_EQ(simulated.summary.all.submitted, 2);
  EXPECT_EQ(simulated.start_s("3"), 70);
  EXPECT_THAT(simulated.setup->input_notes(), Contains(HasSubstr("1 job without GPUs, on other nodes")));
}

TEST(SlurmReplay, VariantsWithAndWithoutSlurmDoNotShareATrace) {
  const Scratch scratch;
  const std::string log = scratch.write("sacct.txt", sacct_of({{"1"}, {.id = "2", .allocated = "cpu=1,node=1"}}));
  const LoadedScenario base = load_scenario({"s.yaml", kTwoNamedPools}, {{"workload.trace.file", log}});
  InputCache cache;
  EXPECT_EQ(PreparedScenario(base.with({}), cache).trace->jobs.size(), 2);
  EXPECT_EQ(PreparedScenario(base.with({{"scheduler.slurm", "null"}}), cache).trace->jobs.size(), 1);
  EXPECT_EQ(PreparedScenario(base.with({{"pools.main.names", "x1"}}), cache).trace->jobs.size(), 1);
}

TEST(SlurmReplay, WhatTheScenarioLacksIsCountedAndPassedOver) {
  const SimulatedRun simulated = replay_runs(
      {{.id = "1", .partition = "old", .reservation = "gone", .requested = "gres/gpu:v100=8", .constraints = "[a*2&b]"},
       {"2"}});
  EXPECT_EQ(simulated.start_s("1"), 0);
  EXPECT_THAT(join(simulated.setup->input_notes(), "\n"),
              AllOf(HasSubstr("1 job with a partition that the scenario lacks (\"old\")"), HasSubstr("(\"gone\")"),
                    HasSubstr("(\"v100\")"), HasSubstr("(\"a\", \"b\")")));
}

TEST(SlurmReplay, ComponentsOfAHeterogeneousJobStartTogether) {
  const SimulatedRun simulated = replay_runs(
      {{"1"}, {.id = "2+0", .submit = 1, .start = 100, .allocated = "gres/gpu=16,node=2"}, {"2+1", 1, 100}});
  EXPECT_EQ(simulated.start_s("2+0"), 100);
  EXPECT_EQ(simulated.start_s("2+1"), 100);
}

constexpr const char* kDemo =
    "reservations.demo={tenant: x, nodes: [g2, h1], date: '2026-01-01T00:10:00', length: 10m}";

TEST(SlurmReplay, AJobRunsInThePartOfItsReservationWhereItRan) {
  const std::vector<SacctRun> runs{{"1", 100},
                                   {.id = "2", .submit = 200, .start = 600, .nodes = "h1", .reservation = "demo"},
                                   {.id = "3", .submit = 200, .start = 600, .nodes = "g2", .reservation = "demo"},
                                   {.id = "4", .submit = 210, .start = 210, .reservation = "demo"}};
  const SimulatedRun simulated = replay_runs(runs, {kDemo});
  EXPECT_EQ(simulated.start_s("2"), 500);
  EXPECT_THAT(simulated.nodes("2"), ElementsAre(2));
  EXPECT_THAT(simulated.nodes("3"), ElementsAre(1));
  EXPECT_EQ(simulated.start_s("4"), 110);  // It ran in an earlier window of that name.
  EXPECT_EQ(replay_runs(runs, {kDemo, "workload.trace.from=50s"}).start_s("2"), 450);
}

TEST(SlurmReplay, ADatedReservationIsCutToTheTrace) {
  const auto bookings = [](int first_submit) { return replay_runs({{"1", first_submit}}, {kDemo}); };
  EXPECT_EQ(bookings(900).outcome.bookings.at(0).end, kMinute * 5);
  const SimulatedRun late = bookings(1200);
  EXPECT_THAT(late.outcome.bookings, IsEmpty());
  EXPECT_THAT(late.setup->input_notes(), Contains(HasSubstr("ended before time 0")));
  const std::string listed = kTwoNamedPools + jobs({"gpus: 1, runtime: 1m"});
  EXPECT_THAT(simulate_yaml(listed, {kDemo}).setup->input_notes(), Contains(HasSubstr("needs a trace with dates")));
  EXPECT_THAT(refusal(listed, {kDemo, "reservations.demo.date=soon"}), HasSubstr("reservations.demo.date"));
}

// 2026 began on a Thursday, so the windows are on Thursday, Friday and Monday.
TEST(SlurmReplay, AReservationRepeatsAndItsJobsRunInTheirOwnWindow) {
  constexpr int kDayS = 86'400;
  const SimulatedRun simulated =
      replay_runs({{"1"},
                   {.id = "2", .submit = kDayS + 700, .nodes = "g2"},
                   {.id = "3", .submit = 2 * kDayS + 700},
                   {.id = "4", .submit = 4 * kDayS, .start = 4 * kDayS + 600, .reservation = "demo"}},
                  {kDemo, "reservations.demo.nodes=[main, other]", "reservations.demo.repeat=weekday"});
  EXPECT_EQ(simulated.start_s("2"), kDayS + 1200);
  EXPECT_EQ(simulated.start_s("3"), 2 * kDayS + 700);
  EXPECT_EQ(simulated.start_s("4"), 4 * kDayS + 600);
}

TEST(SlurmReplay, TodaysAccessRulesRejectLoggedJobsOnlyInAWhatIf) {
  const Scratch scratch;
  const std::string log = "workload.trace.file=" + scratch.write("sacct.txt", sacct_of({{"1"}}));
  for (const char* rule : {"up: false", "deny_accounts: [lab]", "allow_accounts: [x]", "min_nodes: 2"}) {
    const std::string closed = replace_all(kTwoNamedPools, "p: {}", fmt::format("p: {{{}}}", rule));
    const auto state = [&](const std::string& yaml, const std::string& change) {
      return simulate_yaml(yaml, {log, change}).job("1").state;
    };
    EXPECT_EQ(state(closed, "seed=1"), JobState::kCompleted) << rule;
    EXPECT_EQ(state(closed, "workload.trace.load_factor=2"), JobState::kCompleted) << rule;
    EXPECT_EQ(state(closed, "scheduler.slurm.partitions.p.rejects_logged_jobs=true"), JobState::kRejected) << rule;
    EXPECT_EQ(state(kTwoNamedPools, "scheduler.slurm.partitions.p." + replace_all(rule, ": ", "=")),
              JobState::kRejected)
        << rule;
  }
}

TEST(SlurmReplay, TheWindowAndFaultsTakeDatesAndNames) {
  const std::vector<SacctRun> runs{{"1", 30}, {.id = "2", .submit = 90, .allocated = "gres/gpu=16,node=2"}, {"3", 600}};
  const auto with_event = [&](const std::string& event) {
    return replay_runs(runs, {"workload.trace.from=2026-01-01T00:01", "workload.trace.until=2026-01-01 00:10:00",
                              "faults.events=[{kind: maintenance, " + event + "}]"});
  };
  const SimulatedRun simulated = with_event("at: 2026-01-01T00:03, for: 1m, nodes: ['g[1-2]']");
  EXPECT_EQ(simulated.summary.all.submitted, 1);
  EXPECT_EQ(simulated.start_s("2"), 180);
  EXPECT_EQ(with_event("at: 2026-01-01, for: 2m, node: g2").start_s("2"), 60);  // Half of it is left.
  EXPECT_EQ(with_event("at: 2025-12-31, for: 2m, node: g2").start_s("2"), 30);
  EXPECT_EQ(with_event("at: 2026-01-01, for: 2m, node: h1").start_s("2"), 30);
  const std::string listed = kTwoNamedPools + jobs({"gpus: 1, runtime: 1m"});
  EXPECT_THAT(refusal(listed, {"faults.events=[{at: 2026-01-01, node: 0}]"}),
              HasSubstr("needs a trace that has dates"));
  EXPECT_THAT(refusal(listed, {"faults.events=[{at: 2026-13-01, node: 0}]"}), HasSubstr("is not a date"));
  EXPECT_THAT(refusal(listed, {"faults.events=[{at: 1s, node: g3}]"}), HasSubstr("no node is called \"g3\""));
}

TEST(SlurmReplay, ARecordedFaultStrikesTheNodeOfItsName) {
  const Scratch scratch;
  const SimulatedRun simulated =
      replay_runs({{"1"}}, {"faults.trace.file=" + scratch.write("faults.csv", "node,start_s,end_s\nh1,5,9\n")});
  ASSERT_EQ(simulated.outcome.faults.size(), 1);
  EXPECT_EQ(simulated.outcome.faults[0].place, "node 2");
}

TEST(ListedReservations, AreOpenOnlyToThoseNamed) {
  const std::string yaml = kTwoNamedPools + jobs({"id: a, tenant: y, user: ben, gpus: 8, runtime: 1m, reservation: r"});
  const std::string booked = "reservations.r={tenant: x, nodes: [g2], length: 1h}";
  EXPECT_THAT(refusal(yaml, {booked}), HasSubstr("open_to"));
  EXPECT_THAT(refusal(yaml, {booked, "reservations.r.open_to=[y/ana]"}), HasSubstr("open_to"));
  for (const char* name : {"y", "y/ben"})
    EXPECT_THAT(simulate_yaml(yaml, {booked, fmt::format("reservations.r.open_to=[{}]", name)}).nodes("a"),
                ElementsAre(1));
  EXPECT_THAT(refusal(yaml, {booked, "reservations.r.nodes=[g9]"}), HasSubstr("reservations.r.nodes.0"));
}

// The later one has node 0 from 100 s to 200 s, and its job uses 60 s of that. The earlier one has it for the other
// 900 s, and its job uses 60 s too.
TEST(ListedReservations, TheLaterOfTwoHasTheNodesThatTheyShare) {
  const std::string yaml =
      kTwoNamedPools + jobs({"id: a, tenant: x, gpus: 8, runtime: 1m, submit: 90s, reservation: long",
                             "id: b, tenant: y, gpus: 8, runtime: 1m, reservation: short"});
  for (const char* scheduler : {"scheduler.policy=fifo", "scheduler.slurm=null"}) {
    const SimulatedRun simulated =
        simulate_yaml(yaml, {scheduler, "duration=1000s", "reservations.long={tenant: x, nodes: [g1], length: 1000s}",
                             "reservations.short={tenant: y, nodes: [g1], start: 100s, length: 100s}"});
    EXPECT_EQ(simulated.start_s("b"), 100) << scheduler;
    EXPECT_EQ(simulated.start_s("a"), 200) << scheduler;
    EXPECT_THAT(simulated.outcome.unallocated.reserved, ElementsAre(8 * 840, 8 * 40)) << scheduler;
  }
}

// Job 2 is larger than each limit. Under a limit for a group, it waits until job 1 ends at 100 s.
TEST(SlurmReplay, TodaysLimitsRejectLoggedJobsOnlyInAWhatIf) {
  const Scratch scratch;
  const std::string log =
      scratch.write("sacct.txt", sacct_of({{.id = "1", .allocated = "cpu=1,gres/gpu=1,node=1"},
                                           {.id = "2", .submit = 10, .allocated = "cpu=8,gres/gpu=8,mem=8G,node=2"}}));
  const std::string site =
      "pools: {main: {nodes: 4, node: {gpus: 8, cpus: 64, memory: 512GiB}}}\nfabric: {fidelity: none}\nworkload: "
      "{trace: {file: " +
      log + "}}\n";
  for (const auto& [limit, start_s] : {std::pair{"per_job: {gpus: 4}", 10},
                                       {"per_job: {cpus: 4}", 10},
                                       {"per_job: {memory: 4GiB}", 10},
                                       {"per_job: {nodes: 1}", 10},
                                       {"per_user: {gpus: 4}", 100},
                                       {"total: {nodes: 1}", 100},
                                       {"per_user: {running_gpu_hours: 0.5}", 100}}) {
    const std::string passes = "scheduler:\n  slurm:\n    batch_sched_delay: 0s\n    partitions: {p: {}}\n";
    const std::string of_qos = fmt::format("{}{}    qos: {{normal: {{{}}}}}\n", site, passes, limit);
    const std::string of_tenant = fmt::format("{}{}tenants: {{lab: {{slurm: {{{}}}}}}}\n", site, passes, limit);
    for (const auto& [yaml, key] :
         {std::pair{of_qos, "scheduler.slurm.qos.normal"}, {of_tenant, "tenants.lab.slurm"}}) {
      const auto state = [&, owner = key](const std::string& text, const std::string& change) {
        return simulate_yaml(text, {owner + change}).job("2").state;
      };
      EXPECT_EQ(simulate_yaml(yaml).start_s("2"), start_s) << yaml;
      EXPECT_EQ(state(yaml, ".per_user.jobs=5"), JobState::kCompleted) << yaml;
      EXPECT_EQ(state(yaml, ".rejects_logged_jobs=true"), JobState::kRejected) << yaml;
      EXPECT_EQ(state(site + passes, fmt::format("={{{}}}", limit)), JobState::kRejected) << yaml;
    }
  }
}

// The site's NICs have half the reference rate, so a share of 0.5 was slowed 1.5 times: 150 s are 100 s at full rate.
TEST(SlurmReplay, TheSitesOwnFabricSlowsALoggedJobOnce) {
  const Scratch scratch;
  scratch.write("sacct.txt", sacct_of({{.id = "1", .end = 150, .allocated = "gres/gpu=2,node=2"}}));
  const std::string site = scratch.write(
      "site.yaml",
      "pools: {main: {nodes: 2, node: {gpus: 1, nic_rate: 200Gbps}}}\nfabric: {kind: ideal}\nscheduler: {slurm: {}}\n"
      "workload: {trace: {file: sacct.txt}, comm: {share: 0.5}, reference_rate: 400Gbps}\n");
  const auto ran_s = [](const nlohmann::json& summary) { return summary["gpu_hours"].get<double>() * 3600 / 2; };
  EXPECT_NEAR(ran_s(ask({"run", site})), 150, 1e-3);
  EXPECT_NEAR(ran_s(ask({"run", site, "--set", "fabric.fidelity=none"})), 150, 1e-3);
  const std::string out = scratch.path("out");
  EXPECT_NEAR(ran_s(ask({"run", site, "--set", "pools.main.node.nic_rate=400Gbps", "--out", out})), 100, 1e-3);
  EXPECT_NEAR(ran_s(ask({"run", scratch.write("stored.yaml", call({"export", out, "scenario"}).out)})), 100, 1e-3);
  const nlohmann::json swept = ask({"sweep", site, "--vary", "workload.comm.share=0.1,0.9", "--metric", "gpu_hours",
                                    "--seeds", "1", "--out", scratch.path("swept")});
  for (const nlohmann::json& point : swept["points"])
    EXPECT_NEAR(point["metrics"]["gpu_hours"]["mean"].get<double>() * 3600 / 2, 150, 1e-3);
}

}  // namespace
}  // namespace tenantsim::testing
