#include <numeric>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "metrics/run_tables.hpp"
#include "studies/report/chart_tables.hpp"
#include "tests/support/browser.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using Json = nlohmann::json;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kMarkup = "</script><img src=x onerror=alert(1)>'\"&";
constexpr std::string_view kBusy = R"(
duration: 12h
pools: {main: {nodes: 8, node: dgx-h100}}
topology: {nodes_per_leaf: 2, oversubscription: 8}
scheduler: {placement: spread}
storage: {write_rate: 10GB/s}
tenants: {a: {quota: {floor: 16, ceiling: 48}}}
reservations: {r: {tenant: a, gpus: 16, start: 8h, length: 2h}}
plan: {objectives: {wait_p95: 9h}, search: {nodes: [8, 10], fabrics: [roce], storage_rates: [10GB/s]}}
workload:
  comm: {pattern: all-to-all, share: 0.5}
  checkpoint: {size: 1TB, every: 1h}
  jobs:
    - {tenant: a, gpus: 32, runtime: 90m, nodes: [0, 2, 4, 6]}
    - {tenant: "</script><img src=x onerror=alert(1)>'\"&", gpus: 32, runtime: 90m, nodes: [1, 3, 5, 7]}
    - {tenant: a, gpus: 32, runtime: 1m}
)";

/// What the page holds once Chromium has drawn it, and pressed each of its buttons.
Json in_a_browser(const Scratch& scratch, const std::string& folder) {
  const Json seen = run_in_browser(scratch, folder, R"(
    const tips = [];
    for (const button of [null, ...all("nav button")]) {
      button?.click();
      for (const canvas of all("canvas").filter((c) => !c.closest("[hidden]"))) {
        const chart = Chart.getChart(canvas);
        const index = chart.data.datasets.findIndex((set) => set.data[0]);
        chart.tooltip.setActiveElements([{datasetIndex: Math.max(0, index), index: 0}], {x: 0, y: 0});
        tips.push(chart.tooltip.body[0].lines.join());
        if (!canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)) errors.push("blank");
      }
    }
    const seen = {tips, headings: all("h1, h2").map((h) => h.textContent), cells: all("td").map((c) => c.textContent),
                  images: all("img").length, fetched: performance.getEntriesByType("resource").length,
                  too_wide: document.documentElement.scrollWidth > innerWidth};
  )");
  EXPECT_EQ(seen["images"], 0);
  EXPECT_EQ(seen["fetched"], 0);
  EXPECT_FALSE(seen["too_wide"]);
  for (const std::string tip : seen["tips"]) EXPECT_THAT(tip, Not(::testing::ContainsRegex("NaN|undefined")));
  return seen;
}

TEST(Report, ARunsPageHasEverySectionAndShowsNamesAsText) {
  const Scratch scratch;
  ASSERT_EQ(call({"run", scratch.write("s.yaml", std::string(kBusy)), "--out", scratch.path("run")}).status, 0);
  const Json seen = in_a_browser(scratch, "run");
  for (const char* heading : {"Where the GPU-hours went", "Each tenant's use", "Waits and their causes",
                              "Who slowed whom", "Link load", "Storage bursts", "Reservations", "Bills", "Assumptions"})
    EXPECT_THAT(seen["headings"], Contains(heading));
  EXPECT_THAT(seen["cells"], Contains(kMarkup));
  EXPECT_GE(seen["tips"].size(), 9);

  ASSERT_EQ(call({"zoom", scratch.path("run"), "--for", "20us", "--out", scratch.path("zoom")}).status, 0);
  EXPECT_THAT(in_a_browser(scratch, "zoom")["headings"], Contains("The longest queues"));
}

TEST(Report, ComparisonsAndPlansOpenWithTheirAnswers) {
  const Scratch scratch;
  const std::string file = scratch.write("s.yaml", std::string(kBusy));
  const Json compared = ask({"compare", file, "--seeds", "2", "--out", scratch.path("compare")});
  const Json seen = in_a_browser(scratch, "compare");
  EXPECT_EQ(seen["headings"][0], compared["cheapest"]["answer"]);
  EXPECT_THAT(seen["headings"], Contains("Cost against performance"));
  const Json planned = ask({"plan", file, "--seeds", "2", "--out", scratch.path("plan")});
  EXPECT_EQ(in_a_browser(scratch, "plan")["headings"][0], planned["answer"]);
}

TEST(Report, ASweepHasCurvesAFrontierAndWhatMattered) {
  const Scratch scratch;
  ask({"sweep", scratch.write("s.yaml", std::string(kBusy)), "--vary", "storage.write_rate=1GB/s..4GB/s:x2", "--vary",
       "fabric.kind=roce,cell", "--seeds", "2", "--out", scratch.path("sweep")});
  const Json seen = in_a_browser(scratch, "sweep");
  for (const char* heading : {"Which keys mattered most", "The frontier", "goodput"})
    EXPECT_THAT(seen["headings"], Contains(heading));
}

TEST(Report, IsWrittenAgainFromTheStoredResultsAlone) {
  const Scratch scratch;
  const std::string file = scratch.write("s.yaml", std::string(kBusy));
  for (const char* command : {"run", "compare", "plan"}) {
    ASSERT_EQ(call({command, file, "--out", scratch.path(command)}).status, 0);
    const std::string page = scratch.path(command) + "/report.html";
    const std::string first = read_file(page);
    std::filesystem::remove(page);
    ASSERT_EQ(call({"report", scratch.path(command)}).status, 0);
    EXPECT_TRUE(read_file(page) == first) << command;
  }
  scratch.write("old/results.h5", read_file("tests/data/results-v1.h5"));
  ASSERT_EQ(call({"report", scratch.path("old")}).status, 0);
  EXPECT_THAT(in_a_browser(scratch, "old")["headings"], Contains("Each tenant's use"));
}

TEST(Report, ItsCommandQuotesWhatTheUserTyped) {
  const Scratch scratch;
  ASSERT_EQ(call({"compare", scratch.write("s.yaml", batch(1) + jobs({"gpus: 1, runtime: 1s"})), "--vary",
                  "workload.jobs.0.id=a;b,c", "--out", scratch.path("out")})
                .status,
            0);
  EXPECT_THAT(read_file(scratch.path("out/report.html")),
              HasSubstr("compare stored.yaml --seeds 5 --vary 'workload.jobs.0.id=a;b,c'"));
}

TEST(Report, ChartTablesKeepTheTotalsInAFixedSize) {
  const SimulatedRun simulated = simulate_yaml(
      "duration: 9d\npools: {main: {nodes: 16, node: dgx-h100}}\ntopology: {nodes_per_leaf: 2, oversubscription: 8}\n"
      "scheduler: {placement: random}\nfaults: {node_mtbf: 5d}\nworkload: {load: 0.8}");
  const std::vector<Table> tables =
      chart_tables(run_tables(*simulated.setup, simulated.outcome, simulated.summary), simulated.summary.duration_s);
  const auto total = [&](const char* table, const char* column) {
    const PackedNumbers<double>& values = (*find_table(tables, table))[column].numbers;
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  EXPECT_EQ(find_table(tables, "tenant_use")->rows(), 200);
  EXPECT_NEAR(total("tenant_use", "gpus") / 200 / 128, simulated.summary.all.utilization, 1e-9);
  const double queued_s =
      std::accumulate(simulated.summary.all.waited_s.begin(), simulated.summary.all.waited_s.end(), 0.0);
  EXPECT_NEAR(total("queues", "waiting_jobs") / 200 * simulated.summary.duration_s, queued_s, 1e-3 * queued_s);
}

// The ring's 50 GB/s a NIC cross each link for half of the job's hour, in a run of two.
TEST(Report, ALinksLoadIsItsBytesOverItsRate) {
  const SimulatedRun simulated =
      simulate_yaml(leaf_spine(2, 1, 1) + "duration: 2h\n" + jobs({"gpus: 2, runtime: 1h, comm: {share: 0.5}"}));
  const std::vector<Table> tables = run_tables(*simulated.setup, simulated.outcome, simulated.summary);
  const Table& loads = *find_table(tables, "link_loads");
  EXPECT_THAT(loads["mean_load"].numbers, ::testing::Each(::testing::DoubleNear(0.25, 1e-6)));
  EXPECT_THAT(loads["peak_load"].numbers, ::testing::Each(::testing::DoubleNear(0.5, 1e-6)));
  EXPECT_EQ(loads.rows(), 4);
}

TEST(Timeline, NoTwoSlicesOfATrackOverlap) {
  const Scratch scratch;
  const Json summary = ask(
      {"run", scratch.write("s.yaml", batch(4) + "duration: 2d\nworkload: {load: 0.9}"), "--out", scratch.path("run")});
  const Json trace = Json::parse(call({"export", scratch.path("run"), "timeline"}).out);
  std::map<int, std::int64_t> ends;
  double gpu_us = 0;
  for (const Json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    EXPECT_GE(event["ts"], ends[event["tid"]]);
    ends[event["tid"]] = event["ts"].get<std::int64_t>() + event["dur"].get<std::int64_t>();
    if (event["pid"] == 1) gpu_us += event["dur"].get<double>() * event["args"]["gpus"].get<double>();
  }
  EXPECT_NEAR(gpu_us / 3.6e9, summary["gpu_hours"], 1e-3);
}

}  // namespace
}  // namespace tenantsim::testing
