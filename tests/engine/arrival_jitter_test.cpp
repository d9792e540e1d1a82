#include "engine/arrival_jitter.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "sim/random.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

class ArrivalJitter : public ::testing::Test {
 protected:
  ArrivalJitter() {
    Random random(3, "trace", 0);
    std::string rows = "gpus,submit_s,runtime_s\n";
    for (int job = 0, at = 0; job < 200; ++job, at += 100 * static_cast<int>(6 * random.uniform()))
      rows += fmt::format("{},{},{}\n", 1 + job % 8, at, 60 + static_cast<int>(500 * random.uniform()));
    yaml = batch(1) + fmt::format("warmup: 1h\nworkload: {{trace: {{file: {}}}}}", scratch.write("jobs.csv", rows));
  }

  Scratch scratch;
  std::string yaml;
};

TEST_F(ArrivalJitter, MovesJobsALittleAndKeepsTheirOrder) {
  const SimulatedRun exact = simulate_yaml(yaml);
  for (const std::string seed : {"2", "3", "4"}) {
    const SimulatedRun moved = simulate_yaml(yaml, {"seed=" + seed}, {.jitters_arrivals = true});
    const auto submit = [](const SimulatedRun& run, std::size_t i) { return run.outcome.jobs[i].job->submit; };
    int unmoved = 0;
    for (std::size_t i = 1; i < exact.outcome.jobs.size(); ++i) {
      EXPECT_LE(std::abs((submit(moved, i) - submit(exact, i)).seconds()), 60);
      EXPECT_EQ(submit(moved, i) <=> submit(moved, i - 1), submit(exact, i) <=> submit(exact, i - 1));
      unmoved += submit(moved, i) == submit(exact, i) ? 1 : 0;
    }
    EXPECT_LT(unmoved, 10);
    EXPECT_EQ(moved.summary.all.submitted, exact.summary.all.submitted);
  }
}

TEST_F(ArrivalJitter, GivesAFixedTraceAnIntervalAndLeavesRunExact) {
  const std::string file = scratch.write("s.yaml", yaml);
  const auto width = [&](const std::string& jitter) {
    const nlohmann::json ends =
        ask({"compare", file, "--vary", "scheduler.policy=fifo,sjf", "--set",
             "workload.arrival_jitter=" + jitter})["variants"][1]["differences"]["wait_s.mean"]["ci95"];
    return ends[1].get<double>() - ends[0].get<double>();
  };
  EXPECT_GT(width("null"), 0.1);
  EXPECT_LT(width("1s"), width("null"));
  EXPECT_EQ(width("0s"), 0);
  EXPECT_EQ(ask({"run", file, "--seed", "2"})["wait_s"], ask({"run", file, "--seed", "3"})["wait_s"]);
}

TEST_F(ArrivalJitter, ActsInASweepThatAsksForIt) {
  const auto swept = [&](const std::string& jitter) {
    return ask({"sweep", scratch.write("s.yaml", yaml), "--vary", "scheduler.policy=fifo,sjf", "--metric",
                "wait_s.mean", "--out", scratch.path(jitter), "--set", "workload.arrival_jitter=" + jitter});
  };
  const nlohmann::json ends = swept("1m")["points"][0]["metrics"]["wait_s.mean"]["ci95"];
  EXPECT_GT(ends[1].get<double>() - ends[0].get<double>(), 0.1);
  const nlohmann::json fixed = swept("null");
  EXPECT_TRUE(fixed["points"][0]["metrics"]["wait_s.mean"]["ci95"].is_null());
  EXPECT_NE(fixed["notes"].dump().find("it has no interval"), std::string::npos);
}

}  // namespace
}  // namespace tenantsim::testing
