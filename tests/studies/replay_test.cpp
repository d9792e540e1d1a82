// Each log here is written by hand or by the simulator, with one known difference from the scenario that replays it.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "metrics/rank_correlation.hpp"
#include "sim/random.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kLogHeader = "id,tenant,user,gpus,submit_s,began,runtime_s,limit_s\n";

class Replay : public ::testing::Test {
 protected:
  /// A scenario of eight-GPU nodes that replays these rows.
  std::string site(int nodes, const std::string& rows, const std::string& more = "") const {
    scratch.write("log.csv", std::string(kLogHeader) + rows);
    return scratch.write("site.yaml",
                         batch(nodes) + more + "workload: {trace: {file: log.csv, columns: {start: began}}}\n");
  }
  static Json recorded(const std::string& scenario, const std::vector<std::string>& set = {}) {
    std::vector<std::string> words{"run", scenario};
    for (const std::string& setting : set) words.insert(words.end(), {"--set", setting});
    return ask(words)["recorded"];
  }
  /// The cause with the largest part of the error.
  static std::string main_cause(const Json& figures) {
    const auto causes = figures["error_by_cause_s"].get<std::map<std::string, double>>();
    return std::ranges::max_element(causes, {}, [](const auto& cause) { return cause.second; })->first;
  }
  /// The log of 600 random jobs that keep 16 nodes busy, on a site that has these settings for the first `until` jobs.
  std::string simulated_log(std::uint64_t seed, const std::vector<std::string>& truth, std::size_t until = 600) const {
    Random random(seed, "log", 0);
    std::string rows;
    for (std::int64_t job = 0, submit_s = 0; job < 600;
         ++job, submit_s += static_cast<std::int64_t>(random.below(240))) {
      const auto runtime_s = 60 + random.below(1000);
      rows += fmt::format("j{},t{},u{},{},{},{},{},{}\n", job, job % 3, job % 7, 4 << random.below(5), submit_s,
                          submit_s, runtime_s, 2 * runtime_s);
    }
    const std::string yaml = batch(16) + "workload: {trace: {columns: {start: began}}}";
    std::vector<std::string> set{"workload.trace.file=" + scratch.write("drawn.csv", std::string(kLogHeader) + rows)};
    const SimulatedRun plain = simulate_yaml(yaml, set);
    set.insert(set.end(), truth.begin(), truth.end());
    const SimulatedRun changed = simulate_yaml(yaml, set);
    rows.clear();
    for (std::size_t i = 0; i < changed.outcome.jobs.size(); ++i) {
      const JobRecord& record = (i < until ? changed : plain).outcome.jobs[i];
      const Job job = record.job->unpacked();
      rows += fmt::format("{},{},{},{},{},{},{},{}\n", job.name, changed.outcome.tenants[job.tenant.index()], job.user,
                          job.gpus, job.submit.seconds(), record.attempts.at(0).start.seconds(), job.runtime.seconds(),
                          job.limit.seconds());
    }
    return rows;
  }

  Scratch scratch;
};

/// A job that fills one node from time 0, so that what follows is not the start of the log.
const std::string kFirstFill = "fill,a,f,8,0,0,10,10\n";

// The ranks are 1, 2.5, 2.5, 4 and 1, 3, 2, 4. Less their mean, the products add to 4.5, and the squares to 4.5 and 5.
TEST(RankCorrelation, GivesEqualValuesTheirMeanRank) {
  const std::vector<double> tied{1, 5, 5, 9}, other{0, 30, 20, 1e6}, reversed{4, 2, 3, 1}, constant{7, 7, 7, 7};
  EXPECT_NEAR(rank_correlation(tied, other).value_or(0), 4.5 / std::sqrt(4.5 * 5), 1e-12);
  EXPECT_EQ(rank_correlation(other, reversed), -1);
  EXPECT_FALSE(rank_correlation(other, constant));
}

// One after another, the jobs wait 0, 100 and 200 s. The log has 0, 160 and 140 s.
TEST_F(Replay, GivesTheFiguresOverallAndByGroup) {
  const Json figures = recorded(site(1, "x,a,u,8,0,0,100,100\ny,a,u,8,0,160,100,7200\nz,b,v,1,0,140,10,7200\n"));
  EXPECT_EQ(figures["jobs"], 3);
  EXPECT_EQ(figures["wait_s"]["mean"], 100);
  EXPECT_EQ(figures["simulated_wait_s"]["mean"], 100);
  EXPECT_EQ(figures["error_s"]["mean"], 40);
  EXPECT_EQ(figures["rank_correlation"], 0.5);
  EXPECT_EQ(figures["tenants"]["a"]["error_s"]["mean"], 30);
  EXPECT_EQ(figures["sizes"]["1"]["wait_s"]["mean"], 140);
  EXPECT_EQ(figures["limits"]["4h"]["jobs"], 2);
  EXPECT_FALSE(figures.contains("partitions"));
}

TEST_F(Replay, GroupsByPartitionUnderSlurm) {
  const Json figures = recorded(site(1, kFirstFill + "x,a,u,8,100,400,10,10\n"),
                                {"scheduler={slurm: {partitions: {batch: {default: true}}}}"});
  EXPECT_EQ(figures["partitions"]["batch"]["jobs"], 2);
}

TEST_F(Replay, LeavesOutRejectedJobsAndThoseWhoseErrorIsNotKnown) {
  const std::string scenario =
      site(1, "x,a,u,8,0,0,900,900\nbig,a,u,16,0,0,10,10\nearly,a,u,8,0,50,10,10\nlate,a,u,8,0,500,10,10\n");
  const Json figures = recorded(scenario, {"duration=200s"});
  EXPECT_EQ(figures["jobs"], 2);
  EXPECT_EQ(figures["rejected"], 1);
  EXPECT_EQ(figures["error_s"]["max"], 150);
  EXPECT_THAT(call({"run", scenario}).out, HasSubstr("leave out 1 job that really ran"));
}

TEST_F(Replay, NamesWhatHeldAJobInTheLog) {
  const auto cause = [&](int nodes, const std::string& rows) { return main_cause(recorded(site(nodes, rows))); };
  EXPECT_EQ(cause(1, kFirstFill + "x,a,u,8,100,130,10,10\n"), "start_delay");
  EXPECT_EQ(cause(1, kFirstFill + "x,a,u,4,100,130,10,10\ny,a,v,1,125,125,60,60\n"), "held");
  EXPECT_EQ(cause(1, kFirstFill + "x,a,u,8,100,9000,10,10\n"), "held");
  EXPECT_EQ(cause(1, "x,a,u,1,0,9000,10,10\ny,a,v,8,20000,20000,10,10\n"), "start_of_log");
  EXPECT_EQ(cause(1, kFirstFill + "x,a,u,4,100,100,5000,5000\ny,a,u,4,100,5101,10,10\n"), "unstated_limit");
  EXPECT_EQ(cause(2, "x,a,u,8,0,0,5000,5000\ny,b,v,8,0,5000,10,10\n"), "unused_gpus");
}

TEST_F(Replay, NamesAMissingBackfill) {
  const std::string scenario = site(1, "x,a,u,4,0,0,5000,5000\nbig,b,v,8,1,5000,10,10\ny,c,w,4,2,5010,10,10\n");
  EXPECT_EQ(main_cause(recorded(scenario, {"scheduler.policy=easy"})), "real_order");
}

TEST_F(Replay, NamesWhatHeldAJobInTheSimulation) {
  const std::string both = "x,a,u,8,0,0,500,500\ny,a,u,8,0,0,500,500\n";
  EXPECT_EQ(main_cause(recorded(site(1, both))), "missing_gpus");
  EXPECT_EQ(main_cause(recorded(site(2, both), {"tenants.a.quota.ceiling=8"})), "simulated_limit");
  const std::string overtaken = "x,a,u,4,0,0,500,500\nbig,a,u,8,1,500,10,10\ny,a,u,4,2,2,10,10\n";
  EXPECT_EQ(main_cause(recorded(site(1, overtaken))), "simulated_order");
  EXPECT_EQ(main_cause(recorded(site(1, "x,a,u,8,0,11,500,500\ny,a,u,8,1,1,10,10\n"))), "simulated_load");
}

// A job arrives every minute and starts at once, except from 100 to 200 minutes.
TEST_F(Replay, FindsAStop) {
  std::string rows = "fill,a,f,800,0,0,10,10\n";
  for (int minute = 1; minute < 400; ++minute) {
    const int start = minute >= 100 && minute < 200 ? 200 : minute;
    rows += fmt::format("j{},a,u,1,{},{},30,30\n", minute, 60 * minute, 60 * start);
  }
  const Json figures = recorded(site(100, rows));
  EXPECT_EQ(figures["error_by_cause_s"]["stop"], figures["error_s"]["mean"]);
}

// Long jobs arrive all day. They start either at 18:00, or after holds of as many hours that end at any time of day.
TEST_F(Replay, TellsANightRuleFromHolds) {
  for (const bool at_night : {true, false}) {
    std::string rows = "fill,a,f,64,0,0,10,10\n";
    for (int day = 1; day <= 24; ++day) {
      for (const int hour : {8, 11}) {
        const int submit = 24 * day + hour + (at_night ? 0 : day);
        rows += fmt::format("j{}-{},a,u,1,{},{},60,36000\n", day, hour, 3600 * submit, 3600 * (submit + 18 - hour));
      }
    }
    EXPECT_EQ(main_cause(recorded(site(8, rows))), at_night ? "time_window" : "held");
  }
}

TEST_F(Replay, TheCausesAddUpToTheErrorOfAnyLog) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    const std::string scenario =
        site(16, simulated_log(seed, {"scheduler.policy=easy", "tenants.t0.quota.ceiling=64"}));
    const Json figures = recorded(scenario);
    double sum_s = 0;
    for (const double part_s : figures["error_by_cause_s"]) sum_s += part_s;
    EXPECT_GT(sum_s, 0);
    EXPECT_NEAR(sum_s, figures["error_s"]["mean"].get<double>(), 1e-9 * sum_s) << seed;
    EXPECT_EQ(recorded(scenario, {"scheduler.policy=easy", "tenants.t0.quota.ceiling=64"})["error_s"]["max"], 0);
  }
}

TEST_F(Replay, ARunLeadsWithItInEveryForm) {
  const std::string scenario = site(1, kFirstFill + "<b>x,a,u,8,100,7300,10,10\n");
  const std::string text = call({"run", scenario}).out;
  EXPECT_EQ(call({"run", scenario, "--out", scratch.path("out")}).out, text);
  EXPECT_LT(text.find("as simulated / as recorded"), text.find("Offered load"));
  EXPECT_THAT(text, HasSubstr("Job <b>x (8 GPUs) waited 0"));
  const std::string page = read_file(scratch.path("out/report.html"));
  EXPECT_THAT(page, HasSubstr("<h1>The simulated mean wait is 0"));
  EXPECT_THAT(page, HasSubstr("The distribution of waits"));
  EXPECT_THAT(page, HasSubstr("&lt;b&gt;x"));
  EXPECT_THAT(call({"export", scratch.path("out"), "recorded_misses"}).out, HasSubstr("<b>x,a,u,8,100,7200,0,held,"));
}

TEST_F(Replay, AComparisonJudgesItsBaselineAndACheckCanBoundTheError) {
  const std::string scenario = site(1, kFirstFill + "x,a,u,8,100,700,10,10\n");
  const CommandResult compared =
      call({"compare", scenario, "--vary", "scheduler.policy=fifo,easy", "--seeds", "2", "--out", scratch.path("out")});
  EXPECT_THAT(compared.out, HasSubstr("recorded starts"));
  EXPECT_THAT(read_file(scratch.path("out/report.html")), HasSubstr("The largest misses"));
  EXPECT_EQ(call({"check", scenario, "--set", "checks=[recorded.error_s.mean <= 6m]"}).status, 0);
  EXPECT_EQ(call({"check", scenario, "--set", "checks=[recorded.error_s.mean <= 4m]"}).status, 1);
}

using QueueCalibration = Replay;

TEST_F(QueueCalibration, FindsAKnownOverhead) {
  for (const auto& [seed, overhead] : {std::pair<std::uint64_t, std::string>{1, "7s"}, {2, "47s"}, {3, "200s"}}) {
    const Json fit = ask({"calibrate", site(16, simulated_log(seed, {"scheduler.overhead=" + overhead}))});
    EXPECT_TRUE(fit["helps"]) << fit;
    EXPECT_EQ(fit["settings"]["scheduler.overhead"]["fitted"], overhead);
    EXPECT_EQ(fit["held_out"]["after"]["error_s"], 0) << fit;
  }
}

TEST_F(QueueCalibration, FindsNodesThatWereOutOfServiceAndTheTimeBetweenPasses) {
  const std::vector<std::pair<std::string, std::string>> truths{{"pools.main.spares", "3"},
                                                                {"scheduler.interval", "1m"}};
  for (const auto& [key, value] : truths) {
    const Json fit =
        ask({"calibrate", site(16, simulated_log(4, {fmt::format("{}={}", key, value), "scheduler.overhead=20s"}))});
    EXPECT_EQ(fit["settings"][key]["fitted"], value) << fit;
    EXPECT_EQ(fit["settings"]["scheduler.overhead"]["fitted"], "20s") << fit;
    EXPECT_EQ(fit["held_out"]["after"]["error_s"], 0) << fit;
  }
}

TEST_F(QueueCalibration, ItsFileAppliesTheFitAndKeepsAGpusConstants) {
  const std::string scenario = site(16, simulated_log(1, {"scheduler.overhead=30s"}));
  const std::string file =
      scratch.write("fitted.yaml", "calibration_version: 1\ngpus: {h100: {collectives.nic_efficiency: 0.1}}\n");
  ASSERT_EQ(call({"calibrate", scenario, scratch.path("log.csv"), "--out", file}).status, 0);
  EXPECT_THAT(read_file(file), HasSubstr("collectives.nic_efficiency: 0.1"));
  EXPECT_EQ(recorded(scenario, {"calibration=" + file})["error_s"]["max"], 0);
  EXPECT_GT(recorded(scenario, {"calibration=" + file, "scheduler.overhead=0s"})["error_s"]["max"], 0);
  EXPECT_THAT(call({"run", scenario, "--set", "calibration=" + file}).err, Not(HasSubstr("calibration")));
  // A scenario that already uses the file is fitted from the defaults again.
  EXPECT_TRUE(ask({"calibrate", scenario, "--set", "calibration=" + file})["helps"]);
}

TEST_F(QueueCalibration, FitsAnOverheadThatTheScenarioAssumesAndSaysToRemoveIt) {
  site(16, simulated_log(1, {"scheduler.overhead=30s"}));
  const std::string scenario = scratch.write("imported.yaml", R"(pools: {main: {nodes: 16}}
fabric: {fidelity: none}
scheduler: {policy: fifo, overhead: 500ms}
workload: {trace: {file: log.csv, columns: {start: began}}}
)");
  const std::string file = scratch.path("fitted.yaml");
  const CommandResult fitted = call({"calibrate", scenario, "--out", file});
  EXPECT_THAT(fitted.out, ::testing::ContainsRegex("scheduler.overhead +500ms +30s"));
  EXPECT_THAT(fitted.err, HasSubstr("imported.yaml:3: scheduler.overhead: remove it"));
  EXPECT_THAT(call({"run", scenario, "--set", "calibration=" + file}).err, HasSubstr("not the calibration's 30s"));
}

TEST_F(QueueCalibration, DoesNotKeepAFitThatFailsOnTheHeldOutHalf) {
  const std::string scenario = site(16, simulated_log(2, {"scheduler.overhead=60s"}, /*until=*/300));
  const CommandResult result = call({"calibrate", scenario, "--out", scratch.path("fitted.yaml")});
  EXPECT_THAT(result.out, HasSubstr("Do not use the fit"));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("fitted.yaml")));
}

TEST_F(QueueCalibration, ChangesNothingThatIsRightOrThatAnOptionSets) {
  EXPECT_THAT(call({"calibrate", site(16, simulated_log(3, {}))}).out, HasSubstr("No setting lowers the error"));
  const Json fit =
      ask({"calibrate", site(16, simulated_log(3, {"scheduler.overhead=9s"})), "--set", "scheduler.overhead=9s"});
  EXPECT_FALSE(fit["settings"].contains("scheduler.overhead"));
  EXPECT_FALSE(fit["helps"]);
}

TEST_F(QueueCalibration, RefusesWhatItCannotFit) {
  const auto refused = [](const std::vector<std::string>& words) {
    const CommandResult result = call(words);
    EXPECT_EQ(result.status, 2);
    return result.err;
  };
  const std::string scenario = site(1, kFirstFill);
  EXPECT_THAT(refused({"calibrate", scenario}), HasSubstr("Export a longer period"));
  EXPECT_THAT(refused({"calibrate", scenario, "--set", "workload.trace.load_factor=2"}),
              HasSubstr("no job has a recorded start"));
  EXPECT_THAT(refused({"calibrate", scenario, "--up-to", "2"}), HasSubstr("for logs of nccl-tests"));
  EXPECT_THAT(refused({"calibrate", scenario, scratch.path("log.csv"), scratch.write("a.log", "")}),
              HasSubstr("fitted alone"));
  EXPECT_THAT(refused({"calibrate", scratch.write("empty.yaml", batch(1))}), HasSubstr("nothing to fit to"));
  const std::string file = scratch.write("other.yaml", "calibration_version: 1\nqueue:\n  seed: 3\n");
  EXPECT_THAT(refused({"run", scenario, "--set", "calibration=" + file}), HasSubstr("other.yaml:3"));
}

}  // namespace
}  // namespace tenantsim::testing
