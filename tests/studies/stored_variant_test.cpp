#include <filesystem>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/random/generator/generator.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

class StoredVariant : public ::testing::Test {
 protected:
  void SetUp() override {
    scratch.write("study/site/wiring.csv", "from,nic,to\na,0,l\nb,0,l\nc,0,m\nd,0,m\nl,,s\nm,,s\n");
    write_trace(600);
    compare_into(results);
  }
  void write_trace(int runtime_s) const {
    scratch.write("study/traces/month.csv",
                  "id,gpus,submit_s,runtime_s\nfirst,4,0," + std::to_string(runtime_s) + "\nsecond,4,0,60\n");
  }
  void compare_into(const std::string& folder, const std::string& setting = "seed=7") const {
    const CommandResult called = call({"compare", scenario, "--seeds", "2", "--set", setting, "--out", folder});
    ASSERT_EQ(called.status, 0) << called.err;
  }
  static std::string refused(const std::vector<std::string>& words) {
    const CommandResult called = call(words);
    return called.status == 2 ? called.err : "accepted";
  }

  Scratch scratch;
  std::string results = scratch.path("results");
  std::string scenario = scratch.write("study/s.yaml", R"(
pools: {main: {nodes: 4, node: {gpus: 1}}}
topology: {kind: file, file: site/wiring.csv}
workload: {trace: {file: traces/month.csv}, comm: {share: 0.5}}
variants:
  as-built: {}
  grown: {pools.main.nodes: 8, pools.main.existing_nodes: 4, topology.changes.add_spines: 1}
)");
};

TEST_F(StoredVariant, ExplainAndZoomAnswerAsForARunOfThatVariant) {
  const std::string run = scratch.path("run");
  ASSERT_EQ(call({"run", scenario, "--seed", "7", "--set", "pools.main.nodes=8", "--set", "pools.main.existing_nodes=4",
                  "--set", "topology.changes.add_spines=1", "--out", run})
                .status,
            0);
  const CommandResult explained = call({"explain", results, "second", "--variant", "grown"});
  EXPECT_EQ(explained.out, call({"explain", run, "second"}).out);
  EXPECT_THAT(explained.out, HasSubstr("It ran from 0 s"));
  EXPECT_THAT(explained.err, HasSubstr("seed 7 of the variant \"grown\""));
  EXPECT_THAT(call({"explain", results, "second", "--variant", "as-built"}).out, HasSubstr("It queued for"));

  nlohmann::json zoomed = ask({"zoom", results, "--variant", "grown", "--for", "100us"});
  EXPECT_EQ(zoomed["variant"], "grown");
  zoomed.erase("variant");
  EXPECT_EQ(zoomed, ask({"zoom", run, "--for", "100us"}));
  EXPECT_THAT(refused({"zoom", run, "--variant", "grown"}), HasSubstr("holds a single run"));
}

TEST_F(StoredVariant, MessagesListTheVariantsAndSomeJobs) {
  EXPECT_THAT(refused({"explain", results, "first"}), HasSubstr("Add --variant with one of: as-built, grown."));
  EXPECT_THAT(refused({"zoom", results, "--variant", "grow"}), HasSubstr("Did you mean \"grown\"?"));
  EXPECT_THAT(refused({"explain", results, "x", "--variant", "as-built"}), HasSubstr("queued longest: second."));
}

TEST_F(StoredVariant, AChangedTraceIsRefused) {
  write_trace(601);
  const std::string message = refused({"explain", results, "first", "--variant", "grown"});
  EXPECT_THAT(message, HasSubstr("did not give the results in"));
  EXPECT_THAT(message, HasSubstr("traces/month.csv, which may have changed"));
}

TEST_F(StoredVariant, FilesThatAreNotNearbyNeedTheirFolder) {
  const std::string far = scratch.path("far/away");
  compare_into(far);
  EXPECT_THAT(refused({"explain", far, "first", "--variant", "grown"}),
              HasSubstr("its topology.file, \"wiring.csv\", was not found"));
  EXPECT_EQ(refused({"explain", far, "--inputs", scratch.path("study"), "first", "--variant", "grown"}), "accepted");
  EXPECT_THAT(refused({"explain", far, "first", "--variant", "grown", "--inputs", scenario}),
              HasSubstr("is not a folder"));
}

TEST_F(StoredVariant, APluginIsLoadedOnlyFromAFolderThatIsNamed) {
  const std::string setting = example_plugin();
  compare_into(results, setting);
  std::vector<std::string> words{"explain", results, "first", "--variant", "grown"};
  EXPECT_THAT(refused(words), HasSubstr("loaded only from a folder that you name"));
  words.insert(words.end(), {"--inputs", std::filesystem::path(setting.substr(setting.find('=') + 1)).parent_path()});
  EXPECT_EQ(refused(words), "accepted");
}

// `explain` looks for the job only after the variant has given its stored metrics.
TEST(StoredVariants, AnyScenarioGivesItsStoredMetricsAgain) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Scratch scratch;
    const std::string out = scratch.path("out");
    const DrawnScenario drawn = draw_scenario(seed);
    for (const auto& [name, text] : drawn.files) scratch.write(name, text);
    const std::string file = scratch.write("s.yaml", drawn.yaml);
    ASSERT_EQ(call({"compare", file, "--vary", "seed=3,4", "--seeds", "1", "--out", out}).status, 0) << seed;
    EXPECT_THAT(call({"explain", out, "absent", "--variant", "seed=4"}).err, HasSubstr("there is no job")) << seed;
  }
}

}  // namespace
}  // namespace tenantsim::testing
