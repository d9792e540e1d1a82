#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "io/results/hdf5_file.hpp"
#include "studies/report/report.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kEverySectionScenario = R"(
duration: 6h
warmup: 1h
pools: {main: {nodes: 4, node: dgx-h100}}
topology: {nodes_per_leaf: 2, oversubscription: 4}
storage: {write_rate: 10GB/s}
faults: {node_mtbf: 10h}
tenants: {a: {quota: {floor: 8}}}
workload:
  checkpoint: {size: 1TB, every: 30m}
  jobs:
    - {tenant: a, gpus: 24, runtime: 2h}
    - {tenant: b, gpus: 16, submit: 90m, runtime: 1h}
    - {tenant: a, gpus: 16, submit: 2h, runtime: 1h}
)";

Document stored_document(const std::string& folder) { return document_of(ResultsFile(folder + "/results.h5").all()); }

TEST(Documents, TheStoredResultsGiveTheTextThatTheCommandPrinted) {
  const Scratch scratch;
  const std::string file = scratch.write("s.yaml", std::string(kEverySectionScenario));
  const std::string small = scratch.write("small.yaml", leaf_spine(2, 1, 1) + jobs({"gpus: 1, runtime: 1s"}));
  for (std::vector<std::string> words : {std::vector<std::string>{"run", file},
                                         {"compare", file, "--seeds", "2"},
                                         {"zoom", scratch.path("run"), "--for", "20us"},
                                         {"scorecard", small, "--set", "fabric.packets.limit=1000"}}) {
    const CommandResult alone = call(words);
    ASSERT_EQ(alone.status, 0) << alone.err;
    const std::string folder = scratch.path(words.front());
    words.insert(words.end(), {"--out", folder});
    ASSERT_EQ(call(words).status, 0);
    EXPECT_EQ(terminal_text(stored_document(folder)), alone.out);
  }
}

// Without --out, the text is built from the figures of only those tenants that it lists.
TEST(Documents, TheTextIsTheSameWithMoreTenantsThanItLists) {
  const Scratch scratch;
  std::vector<std::string> all;
  all.reserve(25);
  for (int i = 0; i < 25; ++i) all.push_back(fmt::format("tenant: t{}, gpus: 1, runtime: {}h", i, 1 + i % 4));
  const std::string file = scratch.write("s.yaml", batch(1) + jobs(all));
  EXPECT_THAT(call({"run", file}).out, HasSubstr("\n5 more\n"));
  for (const std::string command : {"run", "compare"}) {
    ASSERT_EQ(call({command, file, "--out", scratch.path(command)}).status, 0);
    EXPECT_EQ(terminal_text(stored_document(scratch.path(command))), call({command, file}).out);
  }
}

// Each of the three tenants' jobs holds one GPU, for 1, 3 and 2 hours.
TEST(Documents, ARunListsTenantsByGpuTime) {
  const Scratch scratch;
  const std::string file =
      scratch.write("s.yaml", batch(1) + jobs({"tenant: a, gpus: 1, runtime: 1h", "tenant: b, gpus: 1, runtime: 3h",
                                               "tenant: c, gpus: 1, runtime: 2h"}));
  const std::string text = call({"run", file}).out;
  EXPECT_THAT(text, ContainsRegex("\nb [^\n]* 3\nc [^\n]* 2\na [^\n]* 1\n"));
  EXPECT_THAT(text, HasSubstr("25.0% of the GPU time was useful"));  // 6 of 8 GPUs x 3 h.
  EXPECT_THAT(text, Not(HasSubstr("Bill of materials")));
}

TEST(Documents, ManyVariantsAreRowsOnThePageAndSeveralTablesOnTheTerminal) {
  const Scratch scratch;
  const CommandResult called =
      call({"compare", scratch.write("s.yaml", batch(1) + jobs({"gpus: 1, runtime: 1h"})), "--vary",
            "pools.main.nodes=1,2,3,4,5,6", "--seeds", "1", "--out", scratch.path("out")});
  EXPECT_THAT(called.out, ContainsRegex(" nodes=1 +nodes=2 +nodes=3 +nodes=4\n"));
  EXPECT_THAT(called.out, ContainsRegex(" nodes=1 +nodes=5 +nodes=6\n"));
  EXPECT_THAT(markdown_text(stored_document(scratch.path("out"))), ContainsRegex("\n\\| nodes=6 \\|[^\n]* 48 \\|"));
}

// No job runs, so there is no verdict on cost. The one flow crosses one leaf, and takes the same time with any seed.
TEST(Documents, AComparisonWithoutAVerdictNamesNoWinnerOfATie) {
  const Scratch scratch;
  scratch.write("flows.csv", "src,dst,bytes,start_s\n0,1,1000000,0\n");
  const std::string file = scratch.write("s.yaml", leaf_spine(2, 2, 1) + "workload: {flows: {file: flows.csv}}\n");
  const auto called = call({"compare", file, "--vary", "seed=1,2", "--seeds", "2"});
  EXPECT_THAT(called.out, HasSubstr("seed=1 and seed=2 tie for first place by mean flow time")) << called.err;
}

TEST(Documents, ResultsOfTheFirstReleaseHaveEveryForm) {
  const Document document = document_of(ResultsFile("tests/data/results-v1.h5").all());
  EXPECT_THAT(terminal_text(document), HasSubstr("mean job time"));
  EXPECT_THAT(markdown_text(document), HasSubstr("\n## Waits and their causes\n"));
}

TEST(Documents, ANumberThatNoIntegerHoldsIsDamage) {
  const Scratch scratch;
  std::vector<std::string> words{"forecast", "--seeds=1", "--out", scratch.path("out")};
  for (const char* name : {"slurm.conf", "squeue.json"}) words.push_back(fmt::format("examples/snapshot/{}", name));
  ASSERT_EQ(call(words).status, 0);
  Results results = ResultsFile(scratch.path("out/results.h5")).all();
  nlohmann::json summary = nlohmann::json::parse(results.summary);
  const auto text_with = [&](const nlohmann::json& gpus) {
    for (nlohmann::json& job : summary["jobs"]) job["gpus"] = gpus;
    results.summary = summary.dump();
    return terminal_text(document_of(results));
  };
  EXPECT_THAT(text_with(4e3), HasSubstr(" 4,000 "));
  for (const nlohmann::json& gpus : nlohmann::json::parse("[3e94, -3e94, 9223372036854775808]")) {
    EXPECT_THAT([&] { text_with(gpus); }, ::testing::ThrowsMessage<InputError>(HasSubstr("damaged"))) << gpus;
  }
  const std::string baseline = scratch.write("b.json", R"({"baseline_version": -3e9, "scenarios": {}})");
  const std::string file = scratch.write("s.yaml", batch(1) + jobs({"gpus: 1, runtime: 1h"}));
  EXPECT_EQ(call({"check", file, "--baseline", baseline}).status, 2);
}

}  // namespace
}  // namespace tenantsim::testing
