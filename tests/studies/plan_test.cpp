#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "studies/plan/plan_contest.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

/// Six jobs of two nodes arrive at once, and each writes 1 TB after an hour.
std::string six_jobs() {
  return "pools: {main: {nodes: 4, node: dgx-h100}}\nstorage: {write_rate: 40GB/s, read_rate: 80GB/s}\n"
         "plan: {objectives: {wait_p95: 1m}, search: {nodes: [2, 4, 8, 10, 12, 14, 16], fabrics: [roce], "
         "oversubscription: [1], "
         "storage_rates: [40GB/s]}}\n" +
         jobs(std::vector<std::string>(6, "gpus: 16, runtime: 90m, checkpoint: {size: 1TB, every: 1h}"));
}

class Plan : public ::testing::Test {
 protected:
  CommandResult plan(const std::vector<std::string>& set, std::vector<std::string> words = {"--json"}) const {
    words.insert(words.begin(), {"plan", file, "--seeds", "1"});
    for (const std::string& setting : set) words.insert(words.end(), {"--set", setting});
    return call(words);
  }
  std::string chosen(const std::vector<std::string>& set) const {
    return Json::parse(plan(set).out).value("chosen", "none");
  }

  Scratch scratch;
  std::string file = scratch.write("s.yaml", six_jobs());
};

TEST_F(Plan, BuysTheFewestNodesThatMeetTheWait) {
  EXPECT_EQ(chosen({}), "12 nodes, roce, 1:1, 40 GB/s");
  EXPECT_EQ(chosen({"plan.objectives.wait_p95=2h"}), "8 nodes, roce, 1:1, 40 GB/s");  // Two rounds.
  EXPECT_EQ(chosen({"plan.objectives.wait_p95=2h", "plan.search.nodes=[6, 7]"}), "6 nodes, roce, 1:1, 40 GB/s");
}

// 6 TB at once take 150 s at 40 GB/s, and 75 s at 80.
TEST_F(Plan, BuysTheStorageThatTheWindowNeeds) {
  const std::string rates = "plan.search.storage_rates=[20GB/s, 40GB/s, 80GB/s, 160GB/s]";
  EXPECT_THAT(chosen({rates, "plan.objectives.checkpoint_window=151s"}), HasSubstr(" 40 GB/s"));
  EXPECT_THAT(chosen({rates, "plan.objectives.checkpoint_window=149s"}), HasSubstr(" 80 GB/s"));
}

TEST_F(Plan, OversubscribesTheFabricOnlyAsFarAsTheSlowdownAllows) {
  std::vector<std::string> set{"workload.jobs=[{gpus: 96, runtime: 1h, comm: {pattern: all-to-all, share: 0.5}}]",
                               "topology.nodes_per_leaf=4", "plan.search.oversubscription=[1, 4]"};
  EXPECT_THAT(chosen(set), HasSubstr("4:1"));
  set.emplace_back("plan.objectives.slowdown=1.2");
  EXPECT_THAT(chosen(set), HasSubstr("12 nodes, roce, 1:1"));
}

TEST_F(Plan, ARecoveryTimeBuysANodeToRestartOn) {
  const std::string fault = "faults={repair: 4h, restart: 1m, events: [{at: 10m, node: 0, kind: hardware}]}";
  EXPECT_THAT(chosen({fault}), HasSubstr("12 nodes"));
  EXPECT_THAT(chosen({fault, "plan.objectives.recovery=5m"}), HasSubstr("14 nodes"));
}

TEST_F(Plan, QuotesDecideTheFabric) {
  const std::string both = "plan.search.fabrics=[roce, infiniband]";
  EXPECT_THAT(chosen({both, "costs.items.roce-nic.usd=9000"}), HasSubstr("infiniband"));
  EXPECT_THAT(chosen({both, "costs.items.infiniband-nic.usd=9000"}), HasSubstr("roce"));
}

TEST_F(Plan, VariesThePoolThatItIsToldTo) {
  const Json result = Json::parse(plan({"pools.main.nodes=12", "pools.dev={nodes: 9}", "plan.search.pool=dev"}).out);
  EXPECT_THAT(result["chosen"].get<std::string>(), HasSubstr("2 nodes"));
  EXPECT_EQ(result["designs"][0]["set"]["pools.dev.nodes"], 2);
}

TEST_F(Plan, SaysWhichLimitLeavesNoDesign) {
  for (const auto& [limit, cause] : {std::pair{"plan.limits.budget_usd=4e6", "exceed the budget"},
                                     {"plan.limits.site_power=150kW", "site's power limit"},
                                     {"plan.limits.rack_power=8kW", "power limit of a rack"}}) {
    const CommandResult called = plan({limit}, {});
    EXPECT_EQ(called.status, 1);
    EXPECT_THAT(called.out, HasSubstr(cause));
  }
  EXPECT_EQ(plan({"plan.limits.rack_power=8kW"}, {"--out", scratch.path("none")}).status, 1);
  EXPECT_THAT(read_file(scratch.path("none/report.html")), HasSubstr("No design meets"));
  EXPECT_THAT(plan({"plan.objectives.wait_p95=null"}).err, HasSubstr("plan.objectives: there are none"));
}

TEST_F(Plan, TheSheetIsWhatTheChosenDesignGives) {
  ASSERT_EQ(plan({}, {"--out", scratch.path("out")}).status, 0);
  const Json summary = Json::parse(read_file(scratch.path("out/summary.json")));
  std::map<std::string, double> sheet;
  for (const Json& row : summary["acceptance"]) sheet[row["test"]] = row["expect"];
  const std::string design = scratch.path("out/design.yaml");
  EXPECT_EQ(sheet.at("all_reduce on 12 nodes"), ask({"collective", design, "--bytes", "8GiB"})[0]["busbw_gbs"]);
  EXPECT_NEAR(sheet.at("the largest checkpoint, 1 TB, alone"), 25, 1e-6);
  EXPECT_NEAR(sheet.at("bisection"), 6 * 8 * 0.4, 1e-9);
  EXPECT_THAT(read_file(scratch.path("out/acceptance.md")), HasSubstr("with a link from leaf-0 to spine-0 down"));
  EXPECT_EQ(ask({"run", design})["wait_s"]["max"], 0);
}

TEST_F(Plan, TheSheetsCheckpointIsWrittenAloneWhateverTheWorkloadDoes) {
  const Json summary = Json::parse(plan({"workload.checkpoint.writers=one", "planes.storage.node_rate=30GB/s"}).out);
  EXPECT_NEAR(summary["acceptance"].back()["expect"], 25, 1e-6);
}

TEST_F(Plan, SaysWhichQuotesItCannotUse) {
  EXPECT_THAT(plan({"costs.items.hgx-h100.usd=9"}).err, HasSubstr("hgx-h100: no design of the verdict pays"));
  EXPECT_THAT(plan({"costs.items.dgx-h100.usd=9"}).err, ::testing::Not(HasSubstr("pays this price")));
  EXPECT_THAT(plan({"costs.items.network.usd=1e6"}).err, HasSubstr("a sum is the price of one design"));
  EXPECT_EQ(plan({"costs.items.network.usd=0", "costs.items.extras.usd=1e6"}).status, 0);
  EXPECT_THAT(plan({"variants.a={costs.items.dgx-h100.usd: 1}"}).err, HasSubstr("does not use the costs of variants"));
}

// The connections of one of 16 uplinks spread over the other 15.
TEST_F(Plan, ALinkDownCostsAboutItsShare) {
  const Json summary = Json::parse(plan({"plan.search.oversubscription=[2]", "topology.nodes_per_leaf=4"}).out);
  std::vector<double> all_to_all;
  for (const Json& row : summary["acceptance"]) {
    if (row["test"].get<std::string>().starts_with("all_to_all")) all_to_all.push_back(row["expect"]);
  }
  ASSERT_EQ(all_to_all.size(), 2);
  EXPECT_NEAR(all_to_all[1] / all_to_all[0], 15.0 / 16, 0.055);
}

TEST_F(Plan, TheFrontierHasNoDesignThatAnotherBeats) {
  const std::vector<std::string> set{"plan.search={}", "plan.search.nodes=[2, 4, 6, 8, 12]",
                                     "plan.search.fabrics=[roce, cell]"};
  const std::string text = plan(set, {"--json", "--jobs", "1"}).out;
  EXPECT_EQ(text, plan(set, {"--json", "--jobs", "3"}).out);
  const Json designs = Json::parse(text)["designs"];
  const auto of = [](const Json& design, const char* metric) {
    return design["metrics"][metric]["mean"].get<double>();
  };
  for (const Json& a : designs) {
    for (const Json& b : designs) {
      EXPECT_FALSE(a["on_frontier"] && of(b, "cost.usd_per_year") < 0.999 * of(a, "cost.usd_per_year") &&
                   of(b, "jct_s.mean") <= of(a, "jct_s.mean"));
    }
  }
  EXPECT_TRUE(designs[0]["on_frontier"]);
}

// Six hours of work on two nodes must start within 100 minutes. Nodes that are three times as fast need half the
// rounds.
TEST_F(Plan, SearchesNodeTypesOnTheSameWork) {
  std::vector<std::string> set{"plan.search.node_types=[dgx-h100, dgx-b200]", "plan.objectives.wait_p95=100m",
                               "workload.comm.share=0", "gpus.b200.speed=3"};
  EXPECT_THAT(chosen(set), HasSubstr("4 × dgx-b200"));
  set.emplace_back("gpus.b200.speed=1.1");
  EXPECT_THAT(chosen(set), HasSubstr("8 × dgx-h100"));
  EXPECT_THAT(plan({"plan.search.node_types=[dgx-h10]"}).err, HasSubstr("\"dgx-h100\""));
}

TEST_F(Plan, BuysWholeRacks) {
  EXPECT_THAT(chosen({"plan.search.node_types=[gb300-nvl72]", "plan.search.nodes=[2, 20]"}), HasSubstr("36 × gb300"));
}

TEST_F(Plan, TheMostWorkIsTheLargestClusterWithinTheLimit) {
  for (const auto& [limit, metric, most] :
       {std::tuple{"site_power=300kW", "/power_kw/total", 300.0}, {"budget_usd=9e6", "/cost_usd/total", 9e6}}) {
    const std::vector<std::string> set{"plan.objectives.wait_p95=null", "plan.search.nodes=[]",
                                       std::string("plan.limits.") + limit};
    const int nodes = std::stoi(chosen(set));
    const auto figure = [&, &path = metric](int count) {
      return ask({"topo", file, "--set", fmt::format("pools.main.nodes={}", count)})[Json::json_pointer(path)]
          .get<double>();
    };
    EXPECT_LE(figure(nodes), most);
    EXPECT_GT(figure(nodes + 1), most);
  }
  // A B200 node draws 1.4 times the power.
  const auto under_a_cap = [&](double speed) {
    return chosen({"plan.goal=most-work", "plan.objectives.wait_p95=99h", "plan.search.nodes=[]",
                   "plan.limits.site_power=600kW", "workload.comm.share=0", "storage.write_rate=1TB/s",
                   "plan.search.storage_rates=[1TB/s]", "plan.search.node_types=[dgx-h100, dgx-b200]",
                   fmt::format("gpus.b200.speed={}", speed)});
  };
  EXPECT_THAT(under_a_cap(1.2), HasSubstr("dgx-h100"));
  EXPECT_THAT(under_a_cap(1.7), HasSubstr("dgx-b200"));
}

TEST_F(Plan, UnderABudgetThePricesDecideWhichDoesTheMostWork) {
  const Json verdict =
      Json::parse(plan({"plan.objectives.wait_p95=null", "plan.search.nodes=[]", "plan.limits.budget_usd=3e7",
                        "workload.comm.share=0", "storage.write_rate=1TB/s", "plan.search.storage_rates=[1TB/s]",
                        "plan.search.node_types=[dgx-h100, dgx-b200]", "gpus.b200.speed=1.7"})
                      .out)["cheapest"];
  EXPECT_FALSE(verdict["decided"]);
  EXPECT_THAT(verdict["settle"].get<std::string>(),
              ::testing::ContainsRegex("Get quotes for the [BH].00 node and the [BH].00 node"));
}

TEST_F(Plan, TheMostWorkIsFoundAboveSizesThatAreInvalid) {
  EXPECT_THAT(chosen({"plan.objectives.wait_p95=null", "plan.search.nodes=[]", "plan.limits.site_power=300kW",
                      "pools.main.nodes=32", "faults.events=[{at: 1h, node: 17, kind: hardware}]"}),
              HasSubstr("21 nodes"));
}

// The smaller design's mean misses the bound by nothing, so it is enough half of the time.
TEST(SizeDeviation, WeighsTheStepsToTheNextSizesByTheirChances) {
  const auto design = [](int nodes, std::vector<double> samples) {
    CandidateDesign made{.nodes = nodes};
    made.runs.metrics["x"].values = std::move(samples);
    return made;
  };
  const std::vector<Objective> objectives{{.metric = "x", .most = 10}};
  const CandidateDesign smaller = design(8, {9, 11});
  EXPECT_NEAR(size_deviation(objectives, design(10, {1, 1}), &smaller, 12), std::log(10.0 / 8) * std::sqrt(0.5), 1e-9);
  EXPECT_NEAR(size_deviation(objectives, design(10, {9, 11}), nullptr, 12), std::log(12.0 / 10) * std::sqrt(0.5), 1e-9);
  EXPECT_EQ(size_deviation(objectives, design(10, {1, 1}), nullptr, 12), 0);
}

TEST_F(Plan, AddsSeedsUntilItsChoiceNoLongerDependsOnThem) {
  const std::string drawn =
      scratch.write("drawn.yaml",
                    "duration: 3d\npools: {main: {nodes: 16, node: dgx-h100}}\nfabric: {fidelity: none}\n"
                    "tenants: {a: {arrivals: {load: 0.7, max_gpus: 32, min_gpus: 8, max_runtime: 6h}}}\n"
                    "plan: {objectives: {wait_p95: 1h}, search: {fabrics: [roce], oversubscription: [1]}}");
  const auto plan_from = [&](const char* seeds, const char* most) {
    return ask({"plan", drawn, "--seeds", seeds, "--set", std::string("plan.max_seeds=") + most});
  };
  const auto most_seeds = [](const Json& result) {
    int most = 0;
    for (const Json& design : result["designs"]) most = std::max(most, design["seeds"].get<int>());
    return most;
  };
  const Json result = plan_from("3", "40");
  EXPECT_GE(most_seeds(result), 20);
  EXPECT_EQ(result["chosen"], plan_from("5", "40")["chosen"]);
  EXPECT_EQ(result["chosen"], plan_from("40", "40")["chosen"]);
  EXPECT_EQ(most_seeds(plan_from("3", "7")), 7);
}

// Each day brings 60 small jobs and two large ones of 20 hours. Three nodes keep the small jobs' waits short by running
// only one large job at a time, and fall ever further behind with those.
TEST_F(Plan, DoesNotBuyAClusterThatFallsBehindWithItsLargestJobs) {
  std::string rows = "gpus,submit_s,runtime_s\n";
  for (int i = 0; i < 62 * 4; ++i)
    rows += fmt::format("{},{},{}\n", i % 31 == 0 ? 16 : 1, i * 86'400 / 62, i % 31 == 0 ? 72'000 : 60);
  const std::vector<std::string> set{"workload={jobs: [], trace: {file: " + scratch.write("t.csv", rows) + "}}",
                                     "duration=4d", "plan.search.nodes=[3, 5]", "checks=[starved <= 9]"};
  EXPECT_THAT(chosen(set), HasSubstr("5 nodes"));
  std::vector<std::string> lenient = set;
  lenient.emplace_back("plan.objectives.deferred_share=0.5");
  EXPECT_THAT(chosen(lenient), HasSubstr("3 nodes"));
}

TEST(DeferredShare, IsTheWorkThatWaitingPushedPastTheEnd) {
  // The second job waits for 6 hours, and has done 4 of its 7 when the run ends.
  const std::string yaml = batch(1) + "duration: 10h\n" + jobs({"gpus: 8, runtime: 6h", "gpus: 8, runtime: 7h"});
  EXPECT_NEAR(simulate_yaml(yaml).summary.deferred_share, 3.0 / 13, 1e-9);
}

TEST_F(Plan, TheSheetsMarginsAreTheErrorsMeasuredForItsGpu) {
  const auto margins = [&](const std::vector<std::string>& set) {
    std::map<std::string, Json> by_test;
    const Json summary = Json::parse(plan(set).out);
    for (const Json& row : summary["acceptance"]) by_test[row["test"]] = row["margin"];
    return std::pair(by_test.at("all_reduce on 12 nodes"), by_test.at("all_to_all on 12 nodes"));
  };
  EXPECT_EQ(margins({}), std::pair(Json(0.22), Json(0.1)));
  EXPECT_EQ(margins({"gpus.h100.errors={all_reduce: 0.05, all_to_all: 0.5}"}), std::pair(Json(0.05), Json(0.5)));
  EXPECT_THAT(plan({"pools.main.node=dgx-b200"}).out, HasSubstr("No collective has been measured on the GPU b200"));
}

TEST(Profiles, EachRunsWithinItsSize) {
  const Scratch scratch;
  for (const auto& [name, least, most] :
       {std::tuple{"pilot", 2, 4}, {"team", 4, 8}, {"department", 8, 32}, {"superpod", 32, 128}}) {
    ASSERT_EQ(call({"init", scratch.path(name), "--profile", name}).status, 0);
    const int nodes = ask({"run", scratch.path(name), "--set", "duration=2d"})["gpus"].get<int>() / 8;
    EXPECT_TRUE(least <= nodes && nodes <= most) << name;
  }
  EXPECT_EQ(call({"plan", scratch.path("pilot"), "--seeds", "2"}).status, 0);
}

}  // namespace
}  // namespace tenantsim::testing
