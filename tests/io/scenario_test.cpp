#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "io/scenario/load.hpp"
#include "io/scenario/schema.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string good() { return "pools: {main: {nodes: 2}}\n" + jobs({"id: a, runtime: 1s"}); }  // Four lines.

TEST(Scenario, BadInputGetsItsFileLineCauseAndFix) {
  for (const auto& [more, message] : std::vector<std::pair<std::string, std::string>>{
           {"topology:\n  link_rate: 400",
            "s.yaml:6: topology.link_rate: \"400\" has no unit. Write 400Gbps or 50GB/s."},
           {"topology: {link_rate: 0Gbps}", "s.yaml:5: topology.link_rate: \"0Gbps\" is too small."},
           {"scheduler:\n  polcy: fifo", "s.yaml:6: scheduler.polcy: unknown key. Did you mean \"policy\"?"},
           {"prices: {alpha: 1}", "s.yaml:5: prices.alpha: unknown key. Choose from"},
           {"tenants: {a: {quota: {share: 1}}}",
            "s.yaml:5: tenants.a.quota.share: unknown key. It belongs at tenants.NAME.share;"},
           {"tenants: {a: {jobs: {checkpoint: {median: 1h}}}}",
            "s.yaml:5: tenants.a.jobs.checkpoint.median: unknown key. Choose from"},
           {"placement: pack", "s.yaml:5: placement: unknown key. It belongs at scheduler.placement"},
           {"scheduler: {policy: fido}",
            "s.yaml:5: scheduler.policy: \"fido\" is not one of its values. Did you mean \"fifo\"?"},
           {"scheduler: fifo", "s.yaml:5: scheduler: keys with values belong here."},
           {"seed: 1\nseed: 2", "s.yaml:6: seed: it is given twice."},
           {"seed:", "s.yaml:5: seed: it has no value."},
           {"seed: [1]", "s.yaml:5: seed: one value belongs here"},
           {"seed: 1.5", "s.yaml:5: seed: \"1.5\" is not a whole number."},
           {"drain: perhaps", "s.yaml:5: drain: \"perhaps\" is neither true nor false."},
           {"seed: {1", "s.yaml:5: this is not valid YAML"},
           {"---\n{seed: 1},", "s.yaml:6: this is not valid YAML: a stray comma"},
           {"---\nseed: 1", "s.yaml:6: a second YAML document"},
           {"    - {id: b}", "s.yaml:5: workload.jobs.1.runtime: it is missing."},
           {"    - {id: a, runtime: 1s}", "s.yaml:5: workload.jobs.1.id: an earlier job is called \"a\" too."},
           {"    - {runtime: 1s, pool: mian}",
            "s.yaml:5: workload.jobs.1.pool: there is no pool \"mian\". Did you mean \"main\"?"},
           {"    - {runtime: 1s, nodes: [2]}", "s.yaml:5: workload.jobs.1.nodes: there is no node 2."},
           {"    - {runtime: 1s, gpus: 2, nodes: [1, 1]}", "s.yaml:5: workload.jobs.1.nodes: node 1 is listed twice."},
           {"    - {runtime: 1s, comm: {share: 1.2}}", "s.yaml:5: workload.jobs.1.comm.share: \"1.2\" is too large."},
           {"  trace: {file: absent.csv}", "s.yaml:5: workload.trace.file: cannot read absent.csv"},
           {"  backlog: true", "s.yaml:5: workload.backlog: it would never end."},
           {"topology:\n  nodes_per_leaf: 9", "s.yaml:6: topology.nodes_per_leaf: a leaf needs 72 ports"},
       }) {
    EXPECT_THAT(refusal(good() + more), StartsWith(message));
  }
  EXPECT_EQ(refusal("# Old line ends\rpools: {main: {nodes: 1}}\rworkload: {jobs: [{runtime: 1s}]}"), "accepted");
  EXPECT_THAT(refusal(""), StartsWith("s.yaml: pools: it is missing."));
  EXPECT_THAT(refusal("pools: {main: {nodes: 1}}"), HasSubstr("there is nothing to run"));
  EXPECT_THAT(refusal("pools: {main: {nodes: 1, node: dgx-h10}}"), HasSubstr("Did you mean \"dgx-h100\"?"));
  EXPECT_THAT(refusal("pools: {main: {nodes: 1000000}}"), HasSubstr("past the limit"));
}

TEST(Scenario, OverridesAreCheckedLikeTheFile) {
  EXPECT_THAT(refusal(good(), {"fabric.knid=roce"}),
              StartsWith("command line: fabric.knid: unknown key. Did you mean \"kind\"?"));
  EXPECT_THAT(refusal(good(), {"pools.mian.nodes=4"}), HasSubstr("Did you mean \"main\"?"));
  EXPECT_THAT(refusal(good(), {"workload.jobs.1.gpus=4"}), HasSubstr("there is no item \"1\""));
  EXPECT_THAT(refusal(good(), {"seed.x=4"}), HasSubstr("it has no key"));
  EXPECT_THAT(refusal(good(), {"seed"}), HasSubstr("is not KEY=VALUE"));
}

TEST(Scenario, NullRemovesAnEntryAndResetsASection) {
  const std::string yaml =
      "pools: {old: {nodes: 2}, new: {nodes: 3}}\nscheduler: {policy: sjf}\ntenants: {a: , b: }\n" +
      jobs({"id: j, gpus: 8, runtime: 1s"});
  const auto resolved = [](const std::string& text, const Overrides& set) {
    return load_scenario({"s.yaml", text}, set).resolved;
  };
  const std::string without =
      resolved("pools: {old: {nodes: 2}}\ntenants: {a: }\n" + jobs({"id: j, gpus: 8, runtime: 1s"}), {});
  EXPECT_EQ(resolved(yaml, {{"pools.new", "null"}, {"scheduler", "null"}, {"tenants.b", "~"}}), without);
  EXPECT_EQ(resolved(yaml, {{"pools", "{new: null}"}, {"scheduler", ""}, {"tenants", "{b: }"}}), without);
  EXPECT_EQ(load_scenario({"s.yaml", yaml}, {{"tenants", "{c: }"}}).scenario.tenants.size(), 3U);
  EXPECT_EQ(simulate_yaml(yaml, {"pools.old=null"}).setup->layout.nodes(), 3);
  EXPECT_EQ(refusal(yaml + "costs: {items: {new-node: {usd: 1}}}", {"pools.new=null"}), "accepted");
  EXPECT_THAT(refusal(yaml, {"pools.nwe=null"}), HasSubstr("there is no \"nwe\" to remove"));
  EXPECT_THAT(refusal(yaml, {"workload.jobs.0=null"}), HasSubstr("Set the whole list"));
  EXPECT_THAT(refusal(yaml, {"pools.old=null", "pools.new=null"}), HasSubstr("pools"));
}

TEST(Scenario, APriceAsAQuoteWritesItGetsItsFix) {
  for (const std::string price : {"412,000", "'$412,000'", "412k", "'412 000'"}) {
    EXPECT_THAT(refusal(good() + "costs: {items: {rack: {usd: " + price + "}}}"),
                AllOf(HasSubstr("s.yaml:5"), HasSubstr("such as 265000")));
  }
  EXPECT_THAT(refusal(good() + "costs: {items: {discount: {usd: -9}}}"), HasSubstr("Take a discount off"));
}

TEST(Scenario, AliasesAndMergesWorkButCannotExplode) {
  const SimulatedRun simulated = simulate_yaml(
      "pools:\n  a: &big {nodes: 3, node: pcie-h100}\n  b: {<<: *big, nodes: 1}\n" + jobs({"runtime: 1s"}));
  EXPECT_EQ(simulated.setup->layout.gpus(), 16);
  std::string bomb = "variants:\n  v:\n    a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i)
    bomb += fmt::format("    a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(refusal(good() + bomb), HasSubstr("past the limit"));
  EXPECT_THAT(refusal(good() + "variants: {v: {a: &x [*x]}}"), HasSubstr("contains itself"));
  EXPECT_THAT(refusal(good() + "fabric: &x {<<: *x}"), HasSubstr("merged into itself"));
  EXPECT_THAT(refusal(std::string(100'000, '[')), HasSubstr("nested too deeply"));
}

TEST(Scenario, CommunicationComesFromTheJobThenItsTenantThenTheWorkload) {
  const SimulatedRun simulated =
      simulate_yaml(batch(1) + "tenants: {t: {comm: {share: 20%, step: 3s}}}\n" +
                        jobs({"id: a, tenant: t, runtime: 1s, comm: {share: 0.1}", "id: b, runtime: 1s"}),
                    {"workload.comm={pattern: All-To-All, share: 0.4}"});
  const Comm& a = simulated.job("a").job->spec->comm;
  EXPECT_EQ(std::tuple(a.pattern, a.share, a.step), std::tuple("all-to-all", 0.1, kSecond * 3));
  EXPECT_EQ(simulated.job("b").job->spec->comm.share, 0.4);
}

TEST(Scenario, SettingsThatDoNothingAreReported) {
  const auto unused = [](const std::string& more) {
    std::vector<std::string> messages;
    for (const UnusedSetting& setting : load_scenario({"s.yaml", good() + more}).unused)
      messages.push_back(setting.message);
    return messages;
  };
  EXPECT_THAT(unused("fabric: {roce: {queue_pairs: 2}}"), ElementsAre());
  EXPECT_THAT(unused("fabric: {cell: {speedup: 2}}"),
              ElementsAre("s.yaml:5: fabric.cell: has no effect, since fabric.kind selects another fabric."));
  EXPECT_THAT(unused("topology: {spines: 2, oversubscription: 2}"),
              ElementsAre(HasSubstr("topology.oversubscription")));
  EXPECT_THAT(
      unused(
          "    - {runtime: 1s, comm: {share: 1}}\nfabric: {fidelity: none}\ntopology: {spines: 1, link_latency: 1us}"),
      ElementsAre(AllOf(HasSubstr("topology:"), HasSubstr("fidelity is none")), HasSubstr("workload.jobs.1.comm")));
}

TEST(Scenario, TheResolvedScenarioReadsBackToItself) {
  const std::string odd = good() +
                          "    - {id: 'null', tenant: 'a: [b', user: '~', runtime: 1.5h, nodes: [1]}\nvariants: {v: "
                          "{seed: 2, pools.main: {nodes: 3}}}";
  for (const std::string& text : {read_file("scenarios/demo.yaml"), odd}) {
    const std::string resolved = load_scenario({"s.yaml", text}).resolved;
    EXPECT_THAT(resolved, HasSubstr("backlog_depth: 64"));
    EXPECT_EQ(load_scenario({"s.yaml", resolved}).resolved, resolved);
  }
}

TEST(Schema, HasEachKeysTypeDefaultAndRange) {
  const nlohmann::json schema = nlohmann::json::parse(json_schema());
  const nlohmann::json& pairs = schema.at("/properties/fabric/properties/roce/properties/queue_pairs"_json_pointer);
  EXPECT_EQ(pairs["type"], "integer");
  EXPECT_EQ(pairs["default"], 4);
  EXPECT_EQ(pairs["minimum"], 1);
  EXPECT_EQ(schema["required"], nlohmann::json{"pools"});
  EXPECT_EQ(schema["additionalProperties"], false);
}

TEST(Schema, TheReferencePageIsCurrent) {
  EXPECT_TRUE(read_file("docs/reference/scenario.md") == reference_page())
      << "Run: build/tenantsim schema --markdown > docs/reference/scenario.md";
}

}  // namespace
}  // namespace tenantsim::testing
