#include <array>
#include <map>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "io/traces/trace.hpp"
#include "sim/error.hpp"
#include "sim/random.hpp"

namespace tenantsim {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

/// Each job as "id tenant gpus submit runtime limit wait".
std::string show(const RequestList& jobs) {
  const auto seconds = [](std::optional<Duration> time) { return time ? fmt::format("{}", time->seconds()) : "-"; };
  std::string text;
  for (const JobRequest& job : jobs) {
    text += fmt::format("{} {} {} {} {} {} {};", job.id, job.tenant, job.gpus, job.submit.seconds(),
                        job.runtime.seconds(), seconds(job.limit), seconds(job.recorded_wait));
  }
  return text;
}

Trace load(const std::string& text, const TraceConfig& config = {}) { return read_trace({"t", text}, config); }

/// The jobs, or the message with which the file is refused.
std::string read_job_log(const std::string& text, const TraceConfig& config = {}) {
  try {
    return show(load(text, config).jobs);
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

constexpr const char* kSacct =
    "JobID|User|Account|State|Submit|Start|End|Timelimit|AllocTRES|Partition\n"
    "5|al|cpu|COMPLETED|2024-05-01T07:00:00|2024-05-01T07:00:00|2024-05-01T07:10:00|01:00:00|cpu=2,node=1|p\n"
    "6|al|nlp|COMPLETED|2024-05-01T08:00:00|2024-05-01T08:01:00|2024-05-01T09:01:00|1-00:00:00|"
    "cpu=8,gres/gpu:h100=4,gres/gpu=4,gres/gpumem=9G|p\n"
    "6.0||nlp|COMPLETED|2024-05-01T08:01:00|2024-05-01T08:01:00|2024-05-01T09:01:00||cpu=8,gres/gpu=4|\n"
    "7|bo|bio|CANCELLED by 1|2024-05-01T08:02:00|None|2024-05-01T08:03:00|01:00:00||p\n"
    "8_2|bo|bio|FAILED|2024-05-01T08:05:00|2024-05-01T08:05:00|2024-05-01T08:05:30|UNLIMITED|"
    "cpu=1,gres/gpu:a=1,gres/gpu:b=2|p\n";
constexpr const char* kSacctJobs = "6 nlp 4 0 3600 86400 60;8_2 bio 3 300 30 - 0;";

TEST(TraceSacct, KeepsTheJobsThatRanOnGpus) {
  const Trace trace = load(kSacct);
  EXPECT_EQ(show(trace.jobs), kSacctJobs);
  EXPECT_EQ(trace.jobs[0].user, "al");
  EXPECT_EQ(trace.jobs[0].pool, "");
  EXPECT_THAT(trace.notes, ElementsAre("t: left out: 1 row without GPUs.", "t: left out: 1 row for job steps.",
                                       "t: left out: 1 row that never ran."));
}

TEST(TraceSacct, TakesAnyDelimiter) {
  for (const char* delimiter : {"|#", ";", "\t", ",", "@@@", " | "}) {
    EXPECT_EQ(read_job_log(replaced(kSacct, "|", delimiter)), kSacctJobs) << delimiter;
  }
  EXPECT_EQ(read_job_log(replaced(kSacct, "\n", "|\r\n")), kSacctJobs);
  const std::string lettered = replaced(kSacct, "|", "SEP");
  EXPECT_THAT(read_job_log(lettered), HasSubstr("no header"));
  EXPECT_EQ(read_job_log(lettered, {.delimiter = "SEP"}), kSacctJobs);
  EXPECT_THAT(read_job_log(kSacct, {.delimiter = ""}), HasSubstr("`delimiter` is empty"));
}

TEST(TraceSacct, TakesItsFieldsFromTheScenario) {
  const std::string rows = "9|2024-05-01T08:00:00|2024-05-01T08:00:05|70|2|cpu=1,gres/gpu=2\n";
  TraceConfig config{.fields = {"jobidraw", "Submit", "Start%20", "ElapsedRaw", "TimelimitRaw", "AllocTRES"}};
  EXPECT_EQ(read_job_log(rows, config), "9  2 0 70 120 5;");
  EXPECT_THAT(read_job_log(rows), HasSubstr("workload.trace.fields"));
  config.fields.pop_back();
  EXPECT_THAT(read_job_log(rows, config), StartsWith("t:1: the record has 6 fields, but 5 are expected"));
  EXPECT_THAT(load("gpus,submit_s,runtime_s\n1,0,1\n", {.delimiter = ";"}).notes,
              ElementsAre(HasSubstr("change nothing")));
}

TEST(TraceSacct, CopesWithFreeText) {
  const std::string header = "JobID|JobName|Submit|Start|Elapsed|AllocTRES|Start\n";
  const std::string rest = "|2024-05-01T08:00:00|2024-05-01T08:00:00|00:01:00|gres/gpu=1|2024-05-01T08:00:00\n";
  const Trace trace = load(header + "1|two\n\nlines" + rest + "2|a|\"b" + rest + "3|c" + rest);
  EXPECT_EQ(show(trace.jobs), "1  1 0 60 - 0;2  1 0 60 - 0;3  1 0 60 - 0;");
  EXPECT_EQ(trace.jobs[2].line, 6);
  EXPECT_THAT(read_job_log(header + "1|cut off\n2|b" + rest), StartsWith("t:2: the record has 2 fields"));
}

constexpr const char* kRan = "|2024-05-01T08:00:00|2024-05-01T08:00:00|00:01:00|";

TEST(TraceSacct, FindsItsFieldsBetweenSeveralFreeTexts) {
  const std::string header = "JobID|JobName|Account|Constraints|Submit|Start|Elapsed|AllocTRES|SubmitLine\n";
  const auto row = [](const char* front, const char* command = "sbatch") {
    return fmt::format("{}{}gres/gpu=2|{}\n", front, kRan, command);
  };
  const Trace piped = load(header + row("1|x|nlp|", "ls | wc\ncat a | b") + row("2|x|nlp|"));
  EXPECT_EQ(show(piped.jobs), "1 nlp 2 0 60 - 0;2 nlp 2 0 60 - 0;");
  EXPECT_THAT(piped.notes, IsEmpty());

  // Alone, the bar is taken for an "or". Beside a row that shows what accounts are called, it may be in the name.
  const Trace alone = load(header + row("1|x|nlp|v100|a40"));
  EXPECT_EQ(alone.jobs[0].tenant, "nlp");
  EXPECT_THAT(alone.notes, ElementsAre(HasSubstr("1 row with \"|\" inside free text")));
  EXPECT_EQ(read_job_log(header + row("1|x|y|nlp|a40") + row("2|x|nlp|")), "1 nlp 2 0 60 - 0;2 nlp 2 0 60 - 0;");
  EXPECT_THAT(read_job_log(replaced(header, "Constraints", "Comment") + row("1|x|y|nlp|z")),
              AllOf(StartsWith("t:2: Account: "), HasSubstr("is ambiguous")));
}

TEST(TraceSacct, AnyFreeTextLeavesTheJobsAsTheyWere) {
  const std::string header = "JobID|JobName|JobIDRaw|Comment|Submit|Start|Elapsed|AllocTRES|SubmitLine|State|Account\n";
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed, "text", 0);
    const auto text = [&] {
      std::string drawn;
      for (std::size_t left = random.below(9); left > 0; --left) drawn += "ab |\n\",#"[random.below(8)];
      return drawn;
    };
    std::string file = header;
    for (int id = 1; id <= 3; ++id) {
      const std::array<std::string, 3> texts{text(), text(), text()};
      file += fmt::format("{0}|{1}|{0}|{2}{3}gres/gpu={0}|{4}|FAILED|nlp\n", id, texts[0], texts[1], kRan, texts[2]);
    }
    ASSERT_EQ(read_job_log(file), "1 nlp 1 0 60 - 0;2 nlp 2 0 60 - 0;3 nlp 3 0 60 - 0;") << file;
  }
}

TEST(TraceSacct, ReadsPaddedColumnsUnlessAValueIsCutShort) {
  const std::string padded =
      "JobID           Account     Submit      Start    Elapsed  AllocTRES \n"
      "------------ ---------- ---------- ---------- ---------- ---------- \n"
      "4                   nlp 1714550400 1714550430   00:01:00 gres/gpu=2 \n"
      "4.batch                 1714550430 1714550430   00:01:00 cpu=8,gre+ \n";
  EXPECT_EQ(read_job_log(padded), "4 nlp 2 0 60 - 30;");
  EXPECT_THAT(read_job_log(replaced(padded, "gres/gpu=2", "cpu=8,gre+")),
              StartsWith("t:3: AllocTRES: sacct truncated"));
}

TEST(TraceSacct, QueuesAJobWhenItIsEligible) {
  const std::string text =
      "JobID|Submit|Eligible|Start|Elapsed|AllocTRES\n"
      "1|2024-05-01T08:00:00|Unknown|2024-05-01T08:00:00|00:01:00|gres/gpu=1\n"
      "2|2024-05-01T08:00:00|2024-05-01T08:01:00|2024-05-01T08:01:05|00:01:00|gres/gpu=1\n";
  EXPECT_EQ(read_job_log(text), "1  1 0 60 - 0;2  1 60 60 - 5;");
  EXPECT_EQ(read_job_log(text, {.columns = {.submit = "Submit"}}), "1  1 0 60 - 0;2  1 0 60 - 65;");
}

JobRequest job_with(const std::string& resources, const TraceConfig& config = {}) {
  return load(fmt::format("JobID|Submit|Start|Elapsed|AllocTRES\n1{}{}\n", kRan, resources), config).jobs[0];
}

TEST(TraceSacct, TakesMigInstancesAndShardsAsPartsOfAGpu) {
  for (const char* type :
       {"2g.20gb", "a100_2g.20gb", "nvidia_h100_80gb_hbm3_2g.20gb", "2g.20gb+me", "a100_2g_20gb", "2g20gb"}) {
    const JobRequest job = job_with(fmt::format("gres/gpu:{}=1,gres/gpu=1", type));
    EXPECT_EQ(job.traits.fraction, 2.0 / 7) << type;
    EXPECT_EQ(job.recorded_slice, "2g.20gb") << type;
  }
  EXPECT_FALSE(job_with("gres/gpu:a100_80gb=1").traits.fraction);
  EXPECT_FALSE(job_with("gres/gpu:7g.80gb=1").traits.fraction);
  EXPECT_FALSE(job_with("gres/gpu:t4g_16gb=1").traits.fraction);
  EXPECT_EQ(job_with("gres/gpu:a30_2g.12gb=1").traits.fraction, 0.5);
  EXPECT_DOUBLE_EQ(job_with("gres/gpu:1c.3g.20gb=1").traits.fraction.value_or(1), 1.0 / 7);
  EXPECT_EQ(job_with("gres/gpu:a100_mig=1,gres/gpu=1", {.shards_per_gpu = 2}).traits.fraction, 0.5);
  EXPECT_DOUBLE_EQ(job_with("gres/gpu:1g.5gb=3,gres/gpu=3").traits.fraction.value_or(1), 3.0 / 7);
  EXPECT_EQ(job_with("gres/gpu:3g.20gb=4,gres/gpu=4").gpus, 2);
  EXPECT_EQ(job_with("gres/shard:a40=2,gres/shard=2", {.shards_per_gpu = 8}).traits.fraction, 0.25);
  EXPECT_THAT(read_job_log(fmt::format("JobID|Submit|Start|Elapsed|AllocTRES\n1{}gres/mps=50\n", kRan)),
              HasSubstr("shards_per_gpu"));
}

TEST(TraceSacct, KeepsNodeCountsAndJoinsHeterogeneousJobs) {
  EXPECT_THAT(job_with("gres/gpu=7,node=3").shape, ElementsAre(3, 2, 2));
  EXPECT_THAT(job_with("gres/gpu=2,node=5").shape, ElementsAre(1, 1));
  EXPECT_THAT(job_with("gres/gpu=6,node=3", {.keep_node_counts = false}).shape, IsEmpty());
  const Trace trace = load(fmt::format(
      "JobID|Submit|Start|Elapsed|AllocTRES|NNodes\n7+0{0}gres/gpu=1|1\n7+1{0}cpu=4|1\n7+2{0}gres/gpu=8|2\n", kRan));
  EXPECT_EQ(show(trace.jobs), "7  9 0 60 - 0;");
  EXPECT_THAT(trace.jobs[0].shape, ElementsAre(4, 4, 1));
  EXPECT_THAT(load("gpus,submit_s,runtime_s,n\n4,0,1,2\n", {.columns = {.nodes = "n"}}).jobs[0].shape,
              ElementsAre(2, 2));
}

/// One job as sacct --json writes it, with the parts that differ between versions left to the caller.
std::string sacct_json(const std::string& more, const std::string& time) {
  return fmt::format(R"({{"meta": {{"command": ["sacct"]}}, "errors": [],
"jobs": [
 {{"account": "nlp", "user": "al", "job_id": 12, "allocation_nodes": 2, {},
  "steps": [{{"time": {{"start": "never read"}}, "tres": {{"allocated": []}}}}],
  "time": {{"submission": 1714550400, "eligible": 1714550400, "end": 1714550530, "elapsed": 100, {}}},
  "tres": {{"allocated": [{{"type": "cpu", "name": null, "count": 8}}, {{"type": "gres", "name": "gpu", "count": 4}},
                         {{"type": "gres", "name": "gpu:a40", "count": 4}}, {{"type": "energy", "name": "", "count": -2}}]}}}}
]}})",
                     more, time);
}

TEST(TraceSacctJson, ReadsEachVersionAlike) {
  const std::string old = R"("state": {"current": "COMPLETED"}, "array": {"job_id": 10, "task_id": 3})";
  const std::string recent = R"("state": {"current": ["COMPLETED"]}, "het": {"job_id": 0},
      "array": {"job_id": 10, "task_id": {"set": true, "infinite": false, "number": 3}})";
  const auto limit = [](const char* set, const char* infinite) {
    return fmt::format(R"("start": 1714550430, "limit": {{"set": {}, "infinite": {}, "number": 5}})", set, infinite);
  };
  EXPECT_EQ(read_job_log(sacct_json(old, R"("start": 1714550400, "limit": 5)")), "10_3 nlp 4 0 100 300 30;");  // 21.08
  EXPECT_EQ(read_job_log(sacct_json(old, R"("start": 1714550430, "limit": null)")), "10_3 nlp 4 0 100 - 30;");
  EXPECT_EQ(read_job_log(sacct_json(recent, limit("true", "false"))), "10_3 nlp 4 0 100 300 30;");
  EXPECT_EQ(read_job_log(sacct_json(recent, limit("false", "true"))), "10_3 nlp 4 0 100 - 30;");
  EXPECT_THAT(load(sacct_json(recent, limit("true", "false"))).jobs[0].shape, ElementsAre(2, 2));
  EXPECT_THAT(read_job_log(sacct_json(old, R"("start": 0)")), HasSubstr("1 row that never ran"));
}

TEST(TraceSacctJson, RefusesWhatItCannotReadAndOtherOutput) {
  const std::string good = sacct_json(R"("name": "x")", R"("start": 1714550430)");
  EXPECT_THAT(read_job_log(replaced(good, "1714550430", "\"soon\"")), StartsWith("t:3: start is not a whole number"));
  EXPECT_THAT(read_job_log(replaced(good, "\"count\": 4", "\"count\": 0.5")), StartsWith("t:3: AllocTRES: "));
  EXPECT_THAT(read_job_log(replaced(good, "\"errors\": []", "\"errors\": [\"timeout\"]")),
              HasSubstr("reported an error"));
  EXPECT_THAT(read_job_log(replaced(good, "\"gpu\"", "null")), HasSubstr("lacks its type or its name"));
  EXPECT_THAT(read_job_log(good.substr(0, good.size() - 3)), HasSubstr("not valid JSON"));
  EXPECT_THAT(read_job_log(R"({"jobs": [{"job_id": 1, "job_state": ["PENDING"]}]})"), HasSubstr("from squeue"));
  EXPECT_THAT(read_job_log(R"({"sinfo": [{"nodes": {}}]})"), HasSubstr("no list of jobs"));
}

TEST(TraceUnits, FollowTheColumnsName) {
  const auto runtime = [](const std::string& name, std::optional<Duration> stated = {}) {
    return read_job_log("gpus,t," + name + "\n1,3,2\n",
                        {.columns = {.submit = "t", .runtime = name}, .time_unit = stated});
  };
  for (const char* name : {"runtime_hours", "Wall time (h)", "runHrs", "HOURS_RUN", "runtimehours"}) {
    EXPECT_EQ(runtime(name), "  1 3 7200 - -;") << name;
  }
  EXPECT_EQ(runtime("run [min]"), "  1 3 120 - -;");
  EXPECT_EQ(runtime("run_milliseconds"), "  1 3 0.002 - -;");
  EXPECT_EQ(runtime("min_runtime"), "  1 3 2 - -;");
  EXPECT_EQ(runtime("run_s", kMinute), "  1 180 2 - -;");
  EXPECT_THAT(runtime("run_m"), StartsWith("t:1: run_m: the unit in this column's name is ambiguous"));
  EXPECT_EQ(runtime("run_m", kMinute), "  1 180 120 - -;");
  EXPECT_EQ(read_job_log("gpus,submit_s,runtime_s\n1,3,2\n", {.time_unit = kMinute}), "  1 180 120 - -;");
  EXPECT_THAT(read_job_log("gpus,submit_s,run_h\n1,3,2\n", {.columns = {.runtime = "run_h"}, .time_unit = kMinute}),
              HasSubstr("differs from `time_unit`"));
  EXPECT_THAT(read_job_log("gpu_hours,submit_s,runtime_s\n1,3,2\n", {.columns = {.gpus = "gpu_hours"}}),
              HasSubstr("not a number of GPUs"));
}

TEST(TraceCsv, TakesNoJobForATotalByAPartOfItsName) {
  EXPECT_EQ(load("id,gpus,submit_s,runtime_s\na,8,0,1\nsummarize-totals,8,0,1\n").jobs.size(), 2);
  EXPECT_EQ(load("id,gpus,submit_s,runtime_s\na,8,0,1\nGrand total:,8,0,1\n").jobs.size(), 1);
}

TEST(TraceCsv, ReadsHeliosColumnsWithoutStarts) {
  EXPECT_EQ(read_job_log("job_id,vc,gpu_num,submit_time,duration\n9,va,2,45,30\n"), "9 va 2 45 30 - -;");
}

TEST(TraceSacct, ReadsWhatASpreadsheetSaved) {
  EXPECT_EQ(
      read_job_log(
          "JobID,Submit,Start,Elapsed,AllocTRES\n1,2024-05-01 08:00,2024-05-01 08:01,0:02:00,\"cpu=1,gres/gpu=2\"\n"),
      "1  2 0 120 - 60;");
}

TEST(TraceSacct, KeepsRunningAndRequeuedJobsOnce) {
  const Trace trace = load(
      "JobID|State|Submit|Start|End|AllocTRES\n"
      "1|RUNNING|2024-05-01T08:00:00|2024-05-01T08:00:00|Unknown|gres/gpu=1\n"
      "1|REQUEUED|2024-05-01T08:00:00|2024-05-01T08:00:00|2024-05-01T08:01:00|gres/gpu=1\n"
      "1|RUNNING|2024-05-01T08:01:00|2024-05-01T08:02:00|Unknown|gres/gpu=1\n"
      "2|CANCELLED|2024-05-01T08:03:00|2024-05-01T08:10:00|2024-05-01T08:10:00|gres/gpu=1\n");
  EXPECT_EQ(show(trace.jobs), "1  1 0 540 - 0;");
  EXPECT_THAT(trace.jobs[0].slurm->requeues, ElementsAre(kMinute));
  EXPECT_THAT(trace.notes, ElementsAre(HasSubstr("1 row repeated"), HasSubstr("1 row for a further run"),
                                       HasSubstr("1 row that never ran"), HasSubstr("1 job still running")));
}

TEST(TraceSacct, TellsTheSameNumberOnTwoClustersApart) {
  const std::string times = "|1|2025-01-01T00:00:00|2025-01-01T00:00:00|2025-01-01T01:00:00|gres/gpu=8\n";
  EXPECT_EQ(load("Cluster|JobID|Submit|Start|End|AllocTRES\nx" + times + 'y' + times + 'y' + times).jobs.size(), 2U);
}

TEST(TraceSacct, UsesExternStepsOnlyWhereThereIsNoJob) {
  const std::string rest = "|2024-05-01T08:00:00|2024-05-01T08:00:00|00:01:00|gres/gpu=1\n";
  const std::string steps = "JobID|Submit|Start|Elapsed|AllocTRES\n1.batch" + rest + "1.extern" + rest;
  EXPECT_EQ(read_job_log(steps), "1.extern  1 0 60 - -;");
  EXPECT_EQ(read_job_log(steps + "2" + rest), "2  1 0 60 - 0;");
}

TEST(TraceSacct, TakesAColumnMapping) {
  const JobRequest job = load(kSacct, {.columns = {.tenant = "User", .pool = "Partition"}}).jobs[0];
  EXPECT_EQ(job.tenant + job.pool, "alp");
}

TEST(TraceSacct, NamesTheCauseAndTheFix) {
  EXPECT_THAT(read_job_log(replaced(kSacct, "gpu=4,", "gpu=x,")), StartsWith("t:3: AllocTRES: \"gres/gpu=x\""));
  EXPECT_THAT(read_job_log(replaced(kSacct, "T08:05:30", "T28:05:30")), StartsWith("t:6: End: "));
  EXPECT_THAT(read_job_log("JobID|Submit|Start|End\n"),
              AllOf(HasSubstr("no column \"AllocTRES\""), HasSubstr("--format")));
  EXPECT_THAT(read_job_log("JobID           Account      State\n------------ ---------- ----------\n"),
              HasSubstr("--parsable2"));
}

TEST(TraceSwf, ReadsARawLog) {
  const Trace trace = load(
      "; Version: 2.2\n;\n"
      "  1  10  5 100  8 -1 -1  6 300 -1 1  3  4 -1 -1 -1 -1 -1\n"
      "  2  20 -1 1.5  2 -1 -1 -1  -1 -1 0 -1 -1 -1 -1 -1 -1 -1\n"
      "  3  30  9   0  1 -1 -1  1  60 -1 5  3  4 -1 -1 -1 -1 -1\n"
      "  4  30  9  50 -1 -1 -1 -1  60 -1 1  3  4 -1 -1 -1 -1 -1\n"
      "1\t40\t0\t90\t1\t-1\t-1\t1\t60\t-1\t1\t3\t4\t-1\t-1\t-1\t-1\t-1\n");
  EXPECT_EQ(show(trace.jobs), "1  6 10 100 300 5;2  2 20 1.5 - -;1#2  1 40 90 60 0;");
  EXPECT_EQ(trace.jobs[0].user + trace.jobs[0].project, "34");
  EXPECT_THAT(trace.notes,
              ElementsAre("t: left out: 1 row without a run time.", "t: left out: 1 row without processors.",
                          HasSubstr("1 job with a repeated id")));
}

TEST(TraceSwf, CountsARunInPartsOnce) {
  const auto row = [](int job, int submit, int runtime, int status) {
    return fmt::format("{} {} 0 {} 1 -1 -1 1 -1 -1 {} 1 7 -1 -1 -1 -1 -1\n", job, submit, runtime, status);
  };
  EXPECT_EQ(read_job_log(row(1, 0, 30, 1) + row(1, 0, 10, 2) + row(1, -1, 20, 3) + row(2, 5, 1, 2) + row(2, -1, 2, 4),
                         {.columns = {.tenant = "group"}}),
            "1 7 1 0 30 - 0;2 7 1 5 3 - 0;");
  EXPECT_THAT(read_job_log(row(1, 0, 30, 1) + "2 0 0\n"), StartsWith("t:2: the line has 3 fields"));
  EXPECT_THAT(read_job_log(row(1, 0, -7, 1)), StartsWith("t:1: runtime: \"-7\" is negative"));
}

TEST(TraceHelios, TakesTheVirtualClusterAsTheTenant) {
  const Trace trace = load(
      "job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration,queue\n"
      "1,u,va,0,4,1,COMPLETED,2020-04-01 09:00:00,2020-04-01 09:00:00,2020-04-01 09:00:09,9,0\n"
      "2,u,va,16,4,2,FAILED,2020-04-01 10:00:00,2020-04-01 10:00:20,2020-04-01 10:02:00,100,20\n"
      "3,u,vb,1,4,1,COMPLETED,2020-04-02 10:00:00,2020-04-02 10:00:00,2020-04-02 10:00:07,7,0\n");
  EXPECT_EQ(show(trace.jobs), "2 va 16 0 100 - 20;3 vb 1 86400 7 - 0;");
  EXPECT_THAT(trace.notes, ElementsAre("t: left out: 1 row without GPUs."));
  EXPECT_THAT(read_job_log("job_id,user,vc,submit_time,start_time,end_time,duration\n"),
              HasSubstr("no column \"gpu_num\""));
}

TEST(TraceAcme, TakesTheRuntimeFromStartAndEnd) {
  const Trace trace = load(
      "job_id,user,node_num,gpu_num,type,state,submit_time,start_time,end_time,duration\n"
      "a,u,1,8,Eval,FAILED,2023-04-01 08:00:00+08:00,2023-04-01 00:00:10+00:00,2023-04-01 00:01:00+00:00,60\n"
      "b,u,1,8,Eval,CANCELLED,2023-04-01 08:00:00+08:00,,2023-04-01 08:01:00+08:00,60\n"
      "c,u,1,8,Eval,RUNNING,2023-04-01 08:00:00+08:00,2023-04-01 08:01:00+08:00,,\n"
      "d,u,1,8,Eval,FAILED,2023-04-01 08:00:00+08:00,2023-04-01 08:02:00+08:00,2023-04-01 08:01:00+08:00,60\n");
  EXPECT_EQ(show(trace.jobs), "a  8 0 50 - 10;");
  EXPECT_EQ(trace.jobs[0].project, "Eval");
  EXPECT_THAT(trace.notes, ElementsAre(HasSubstr("1 row that never ran"), HasSubstr("1 row without an end"),
                                       HasSubstr("1 row with an end time before the start time")));
}

TEST(TraceAlibaba, KeepsFractionsOfGpus) {
  const Trace trace = load(
      "name,cpu_milli,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time\n"
      "a,1,1,250,X|Y,LS,Running,100,400,130\nb,1,8,1000,,BE,Failed,200,260,200\n"
      "c,1,1,500,,BE,Pending,300,350,\nd,1,0,0,,BE,Running,300,350,300\n");
  EXPECT_EQ(show(trace.jobs), "a  1 100 270 - 30;b  8 200 60 - 0;");
  EXPECT_THAT(trace.notes, ElementsAre(HasSubstr("1 row that never ran"), HasSubstr("1 row without GPUs")));
  EXPECT_EQ(trace.jobs[0].traits.fraction, 0.25);
  EXPECT_FALSE(trace.jobs[1].traits.fraction);
}

constexpr const char* kPhilly = R"([
{"jobid": "a", "vc": "v", "user": "u", "submitted_time": "2017-09-01 00:00:00", "attempts": []},
{"jobid": "b", "vc": "v", "user": "u", "submitted_time": "2017-09-01 01:00:00", "attempts": [
  {"start_time": "2017-09-01 01:00:10", "end_time": "2017-09-01 01:01:10",
   "detail": [{"ip": "m1", "gpus": ["gpu0", "gpu1"]}, {"ip": "m2", "gpus": ["gpu0"]}]},
  {"start_time": "2017-09-01 02:00:00", "end_time": "2017-09-01 02:00:05", "detail": [{"gpus": ["gpu0"]}]},
  {"start_time": "2017-09-01 03:00:00", "end_time": "None", "detail": []}]},
{"jobid": "c", "vc": "w", "submitted_time": "2017-09-01 01:00:00", "attempts": [
  {"start_time": "2017-09-01 03:00:00", "end_time": null, "detail": [{"gpus": ["gpu0"]}]}]}
])";

TEST(TracePhilly, AddsUpFinishedAttempts) {
  const Trace trace = load(kPhilly);
  EXPECT_EQ(show(trace.jobs), "b v 3 0 65 - 10;");
  EXPECT_THAT(trace.notes,
              ElementsAre("t: left out: 1 job that never ran.", "t: left out: 1 job without a finished attempt.",
                          HasSubstr("kept: 1 job with an unfinished attempt")));
}

TEST(TracePhilly, NamesTheLineOfAFault) {
  EXPECT_THAT(read_job_log(replaced(kPhilly, "null", "nil")), StartsWith("t:9: this is not valid JSON"));
  EXPECT_THAT(read_job_log(replaced(kPhilly, "02:00:05", "soon")), StartsWith("t:3: end_time: "));
  EXPECT_THAT(read_job_log(replaced(kPhilly, "\"attempts\": []", "\"attempts\": 1")),
              StartsWith("t:2: attempts is not a list"));
  EXPECT_THAT(read_job_log(std::string("// Copied\n") + kPhilly), StartsWith("t:1: this is not valid JSON"));
  EXPECT_THAT(read_job_log(R"({"jobid": "a"})"), StartsWith("t:1: this is not a job in a list"));
}

TEST(TraceStart, GivesTheRecordedWait) {
  const std::string numbers = "id,gpus,submit_s,runtime_s,began\na,1,10,5,25\nb,1,10,5,\nc,1,10,5,9\n";
  const TraceConfig config{.columns = {.start = "began"}};
  EXPECT_EQ(read_job_log(numbers), "a  1 10 5 - -;b  1 10 5 - -;c  1 10 5 - -;");
  EXPECT_EQ(read_job_log(numbers, config), "a  1 10 5 - 15;b  1 10 5 - -;c  1 10 5 - -;");
  EXPECT_THAT(load(numbers, config).notes, ElementsAre(HasSubstr("1 job with a start time before the submit time")));
  EXPECT_EQ(read_job_log("id,gpus,submit_s,runtime_s,began\na,1,01/02/2024,5,13/02/2024\n", config),
            "a  1 0 5 - 1036800;");
}

/// A job each day, whose runtime in seconds is its day.
Trace daily(int days) {
  Trace trace{.name = "t"};
  for (int day = 0; day < days; ++day) {
    trace.jobs.push_back(
        {.id = fmt::format("d{}", day), .submit = kDay * day, .runtime = kSecond * day, .recorded_wait = kSecond});
  }
  return trace;
}

std::string refused_key(const Trace& trace, const TraceConfig& config) {
  try {
    shape_trace(trace, config, 1);
    return "";
  } catch (const SettingError& error) {
    return error.key();
  }
}

TEST(TraceShape, LeavesATraceAloneByDefault) {
  EXPECT_FALSE(TraceConfig{}.reshapes());
  EXPECT_EQ(show(shape_trace(daily(3), {}, 1)), show(daily(3).jobs));
  EXPECT_THAT(shape_notes(daily(3), {}), IsEmpty());
  for (const TraceConfig& config : {TraceConfig{.from = TimeOrDate{kDay}},
                                    {.until = TimeOrDate{kDay}},
                                    {.load_factor = 2},
                                    {.resample = "weekly"}}) {
    EXPECT_TRUE(config.reshapes());
    EXPECT_EQ(config.resamples(), config.resample == "weekly");
  }
}

TEST(TraceShape, CutsToAWindow) {
  const TraceConfig config{.from = TimeOrDate{kDay}, .until = TimeOrDate{kDay * 3}};
  EXPECT_EQ(show(shape_trace(daily(5), config, 1)), "d1 default 1 0 1 - 1;d2 default 1 86400 2 - 1;");
  EXPECT_THAT(shape_notes(daily(5), config), ElementsAre("t: left out: 3 jobs outside the window."));
  EXPECT_EQ(refused_key(daily(5), {.from = TimeOrDate{kDay}, .until = TimeOrDate{kDay}}), "workload.trace.until");
  EXPECT_EQ(refused_key(daily(5), {.from = TimeOrDate{kDay * 5}}), "workload.trace.from");
}

TEST(TraceShape, ScalesSubmitTimesAndNotRuntimes) {
  EXPECT_EQ(show(shape_trace(daily(3), {.from = TimeOrDate{kDay}, .load_factor = 2}, 1)),
            "d1 default 1 0 1 - -;d2 default 1 43200 2 - -;");
  EXPECT_EQ(shape_trace(daily(2), {.load_factor = 0.5}, 1)[1].submit, kDay * 2);
  EXPECT_EQ(refused_key(daily(100), {.load_factor = 0.001}), "workload.trace.load_factor");
}

TEST(TraceShape, DrawsWholeWeeksWithReplacement) {
  const Trace trace = daily(30);
  const TraceConfig config{.resample = "weekly"};
  std::map<std::int64_t, int> draws;
  int with_repeats = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const std::vector<JobRequest> jobs = shape_trace(trace, config, seed).unpacked();
    ASSERT_EQ(jobs.size(), 28);
    std::set<std::string> ids;
    std::set<std::int64_t> weeks;
    for (int day = 0; day < 28; ++day) {
      const std::int64_t week = jobs[day - day % 7].runtime.ns / kSecond.ns / 7;
      ASSERT_EQ(jobs[day].submit, kDay * day);
      ASSERT_EQ(jobs[day].runtime, kSecond * (week * 7 + day % 7));
      ASSERT_FALSE(jobs[day].recorded_wait);
      ids.insert(jobs[day].id);
      weeks.insert(week);
      draws[week] += day % 7 == 0 ? 1 : 0;
    }
    ASSERT_EQ(ids.size(), 28);
    with_repeats += weeks.size() < 4 ? 1 : 0;
  }
  EXPECT_EQ(draws.size(), 4);
  for (const auto& [week, count] : draws) EXPECT_NEAR(count, 200, 50) << week;
  EXPECT_NEAR(with_repeats, 181, 17);  // All but 4! of 4^4 draws.
  EXPECT_EQ(show(shape_trace(trace, config, 7)), show(shape_trace(trace, config, 7)));
  EXPECT_THAT(shape_notes(trace, config), ElementsAre("t: left out: 2 jobs after the last whole week."));
  EXPECT_EQ(refused_key(daily(6), config), "workload.trace.resample");
}

TEST(TraceShape, DrawsWeeksOnlyFromTheWindow) {
  const std::vector<JobRequest> jobs =
      shape_trace(daily(30), {.from = TimeOrDate{kDay * 3}, .until = TimeOrDate{kDay * 12}, .resample = "weekly"}, 1)
          .unpacked();
  ASSERT_EQ(jobs.size(), 7);
  EXPECT_EQ(show({jobs.front()}), "d3@0 default 1 0 3 - -;");
}

}  // namespace
}  // namespace tenantsim
