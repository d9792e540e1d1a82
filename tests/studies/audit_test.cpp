#include <algorithm>
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "studies/audit/excerpt.hpp"
#include "studies/audit/moments.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Json = nlohmann::json;

class Auditing : public ::testing::Test {
 protected:
  std::vector<std::string> words(const std::string& yaml, std::vector<std::string> more) const {
    more.insert(more.begin(), {"compare", scratch.write("s.yaml", yaml), "--seeds", "2"});
    return more;
  }

  /// The standard deviation that the error with this title gives the logarithm of a design's score.
  static double deviation(const Json& summary, std::size_t design, const std::string& title) {
    const Json& contest = summary["cheapest"]["contest"];
    for (const Json& exposure : contest["designs"][design]["exposures"]) {
      if (contest["errors"][exposure[0].get<std::size_t>()]["title"].get<std::string>().starts_with(title))
        return exposure[1];
    }
    return 0;
  }

  Scratch scratch;
  /// Two rings that do nothing but communicate, and halve the one uplink of each leaf.
  std::string rivals = leaf_spine(2, 2, 1) + jobs({"id: a, gpus: 2, nodes: [0, 2], runtime: 1h, comm: {share: 1}",
                                                   "id: b, gpus: 2, nodes: [1, 3], runtime: 1h, comm: {share: 1}"});
  /// Flows are told that DCQCN wastes half a contended link, which packets do not.
  std::string wrong_fit = "fabric.flow_fit.dcqcn.efficiency: 0.5, fabric.roce.queue_pairs: 1";
};

TEST_F(Auditing, FindsLittleErrorWhereFlowsAreRightAndShowsItEverywhere) {
  const std::string out = scratch.path("out");
  const std::string sentence = "Checked against packets at 2 moments: within 1%.";
  const std::vector<std::string> asked = words(rivals, {"--vary", "fabric.kind=infiniband", "--audit", "2"});
  std::vector<std::string> stored = asked;
  stored.insert(stored.end(), {"--out", out, "--jobs", "1"});
  const CommandResult called = call(stored);
  EXPECT_THAT(called.out, HasSubstr(sentence));
  EXPECT_THAT(called.err, Not(HasSubstr("as packets")));
  EXPECT_THAT(read_file(out + "/report.html"), AllOf(HasSubstr(sentence), HasSubstr("all that can affect the job")));
  EXPECT_THAT(call({"report", out, "--markdown"}).out, AllOf(HasSubstr(sentence), HasSubstr("--audit 2")));
  EXPECT_THAT(call({"export", out, "audit"}).out, ::testing::ContainsRegex("\ninfiniband,2,1,.*,2,4,1,0.004,\n"));

  std::vector<std::string> threaded = asked;
  threaded.insert(threaded.end(), {"--jobs", "4", "--json"});
  EXPECT_EQ(call(threaded).out, read_file(out + "/summary.json"));
}

// The variants differ only in the flow model, so their packets take the same time. The error that the audit finds
// between them must be the whole difference of their costs.
TEST_F(Auditing, CatchesAFlowModelThatIsKnownToBeWrong) {
  const std::string yaml = rivals +
                           "variants:\n  right: {fabric.kind: roce, fabric.roce.queue_pairs: 1}\n"
                           "  wrong: {fabric.kind: roce, " +
                           wrong_fit + "}\n";
  const Json unchecked = ask(words(yaml, {"--audit", "0"}));
  EXPECT_EQ(unchecked["cheapest"]["decided"], true);
  const Json checked = ask(words(yaml, {"--audit", "10"}));
  const double right = checked["audit"]["mean_errors"]["right"];
  const double wrong = checked["audit"]["mean_errors"]["wrong"];
  EXPECT_NEAR(right, 0, 0.1);
  EXPECT_LT(wrong, -0.2);
  EXPECT_NEAR((1 + right) / (1 + wrong), 1 + unchecked["cheapest"]["sensitivity"]["gap"].get<double>(), 0.08);
  EXPECT_THAT(checked["audit"]["answer"].get<std::string>(), HasSubstr("10 moments: off by up to"));
  EXPECT_THAT(checked["warnings"].dump(), AllOf(HasSubstr("on wrong, transfers took"), Not(HasSubstr("on right, tr"))));
  // The corrected costs are about equal, as those of packets would be.
  EXPECT_NEAR(checked["cheapest"]["sensitivity"]["gap"], 0, 0.08);
  EXPECT_THAT(checked["cheapest"]["contest"]["definition"].get<std::string>(),
              ::testing::ContainsRegex("corrected for what packets showed: .*-[0-9.]+% for wrong"));
  EXPECT_EQ(checked["cheapest"]["decided"], false);
  EXPECT_EQ(checked["variants"][1]["metrics"], unchecked["variants"][1]["metrics"]);
}

// Flows call `timid` the cheaper, since they ignore its congestion control. `cousin` has its fabric and is not audited.
TEST_F(Auditing, TheSignOfAnErrorTurnsTheVerdict) {
  const std::string yaml =
      rivals +
      "variants:\n  sound: {fabric.kind: infiniband, costs.staff_usd_per_year: 20000}\n  timid: {fabric.kind: roce, "
      "fabric.roce.dcqcn: {kmin: 1KB, kmax: 2KB, pmax: 1, rise_period: 10ms}}\n"
      "  cousin: {fabric.kind: roce, costs.staff_usd_per_year: 1e7}\n";
  EXPECT_EQ(ask(words(yaml, {"--audit", "0"}))["cheapest"]["variant"], "timid");
  const Json verdict = ask(words(yaml, {"--audit", "8"}))["cheapest"];
  EXPECT_EQ(verdict["variant"], "sound");
  EXPECT_GT(verdict["chances"]["sound"], 0.9);
  const Json& designs = verdict["contest"]["designs"];
  EXPECT_EQ(designs[0]["correction"], 1);
  // The shared part of RoCE's usual error is 0.051² ÷ (0.051² + 0.033²).
  EXPECT_NEAR(std::log(designs[2]["correction"].get<double>()) / std::log(designs[1]["correction"].get<double>()),
              0.705, 0.01);
}

// Flows rank the two timid designs first, so only they are chosen. Their corrections put `sound` in the lead.
TEST_F(Auditing, ADesignThatACorrectionPromotesIsAuditedToo) {
  const std::string timid = "fabric.kind: roce, fabric.roce.dcqcn: {kmin: 1KB, pmax: 1, rise_period: 10ms, kmax: ";
  const std::string yaml = rivals + "variants:\n  sound: {fabric.kind: infiniband, costs.staff_usd_per_year: 20000}\n" +
                           "  timid: {" + timid + "2KB}}\n  shy: {" + timid + "3KB}}\n";
  const Json summary = ask(words(yaml, {"--audit", "8"}));
  EXPECT_EQ(summary["cheapest"]["variant"], "sound");
  const Json& moments = summary["audit"]["moments"];
  ASSERT_EQ(moments.size(), 11U);
  for (std::size_t i = 0; i < moments.size(); ++i) EXPECT_EQ(moments[i]["design"] == "sound", i >= 8) << i;
  EXPECT_NEAR(summary["audit"]["mean_errors"]["sound"], 0, 0.02);
}

// Flow fidelity ignores the settings of congestion control, here one that slows down at once and hardly recovers.
TEST_F(Auditing, TellsApartDesignsThatDifferOnlyForPackets) {
  const Json summary = ask(words(rivals + "variants:\n  tuned: {fabric.kind: roce}\n  timid: {fabric.kind: roce, "
                                          "fabric.roce.dcqcn: {kmin: 1KB, kmax: 2KB, pmax: 1, rise_period: 10ms}}\n",
                                 {"--audit", "2"}));
  EXPECT_NEAR(summary["cheapest"]["sensitivity"]["gap"], 0, 1e-9);
  EXPECT_GT(summary["audit"]["mean_errors"]["timid"], summary["audit"]["mean_errors"]["tuned"].get<double>() + 0.3);
}

TEST_F(Auditing, DesignsWithOneNetworkShareItsErrorAndGainNoDoubt) {
  const Json summary =
      ask(words(rivals, {"--set", "fabric.kind=infiniband", "--vary", "scheduler.policy=fifo,sjf", "--audit", "2"}));
  EXPECT_EQ(summary["audit"]["mean_errors"].size(), 2U);
  EXPECT_THAT(summary["audit"]["scope"].get<std::string>(), HasSubstr("on the network of fifo and sjf"));
  EXPECT_TRUE(summary["cheapest"]["sensitivity"]["swings"].empty());
  // The two moments agree, so only InfiniBand's usual error is left to spread them: hypot(0.032, 0.008) ÷ 2.
  EXPECT_NEAR(deviation(summary, 0, "audit's margin"), 0.0165, 0.001);
}

TEST_F(Auditing, SaysWhyNothingWasChecked) {
  const auto said = [&](const std::string& yaml, std::vector<std::string> more) {
    more.insert(more.end(), {"--vary", "fabric.kind=infiniband"});
    const Json audit = ask(words(yaml, std::move(more)))["audit"];
    EXPECT_EQ(audit["checked"], 0);
    EXPECT_TRUE(audit["largest_error"].is_null());
    return audit["answer"].get<std::string>() + ' ' + audit["scope"].get<std::string>() + audit["advice"].dump();
  };
  EXPECT_THAT(said(rivals, {}),
              AllOf(HasSubstr("Not checked against packets: the runs were too quick"), HasSubstr("--audit 6 checks")));
  EXPECT_THAT(said(rivals, {"--audit", "0"}), HasSubstr("turned off"));
  EXPECT_THAT(said(rivals, {"--audit", "2", "--set", "fabric.fidelity=none"}), HasSubstr("no leading design depends"));
  EXPECT_THAT(said(leaf_spine(2, 2, 1) + jobs({"gpus: 1, runtime: 1h"}), {}), HasSubstr("no leading design depends"));
  EXPECT_THAT(said(rivals, {"--audit", "2", "--set", "fabric.packets.limit=1000"}), HasSubstr("limit on packets"));
  EXPECT_THAT(said(rivals, {"--audit", "1", "--set", "workload.comm.step=100us"}), HasSubstr("too short"));
  EXPECT_EQ(call(words(rivals, {"--audit", "101"})).status, 2);
}

// Twice the seeds are twice the work, which pays for more of the same moments.
TEST_F(Auditing, TheDefaultBudgetFollowsTheWorkOfTheRuns) {
  const std::string yaml = leaf_spine(4, 4, 2) +
                           "duration: 30d\nscheduler: {placement: random}\ntenants: {t: {arrivals: {load: 0.6, sizes: "
                           "[{gpus: 2, median: 1h, sigma: 0.5}]}, comm: {share: 0.5}}}\n";
  const auto audit_with = [&](const std::string& seeds, const std::string& threads) {
    return ask({"compare", scratch.write("s.yaml", yaml), "--vary", "fabric.kind=infiniband", "--seeds", seeds,
                "--jobs", threads})["audit"];
  };
  const auto nics_of = [](const Json& audit) {
    int nics = 0;
    for (const Json& moment : audit["moments"]) nics += moment.value("nics", 0);
    return nics;
  };
  const Json few = audit_with("2", "1");
  EXPECT_GT(few["checked"], 0);
  EXPECT_THAT(few["scope"].get<std::string>(), HasSubstr("only the traffic of the fullest links was replayed"));
  EXPECT_EQ(audit_with("2", "3"), few);
  EXPECT_GT(nics_of(audit_with("4", "2")), nics_of(few));
}

TEST_F(Auditing, APlanAuditsItsFinalists) {
  const std::string yaml =
      "pools: {main: {nodes: 2, node: {gpu: h100, gpus: 1, nics: 1, nic_rate: 400Gbps}}}\nplan: {objectives: "
      "{wait_p95: 1m}, "
      "search: {nodes: [2], fabrics: [roce, infiniband], oversubscription: [1]}}\n" +
      jobs({"gpus: 2, runtime: 1h, comm: {share: 0.5}"});
  const std::vector<std::string> plan{"plan", scratch.write("p.yaml", yaml), "--seeds", "1", "--audit", "2"};
  const Json summary = ask(plan);
  EXPECT_EQ(summary["audit"]["mean_errors"].size(), 2U);
  EXPECT_LT(summary["audit"]["largest_error"], 0.01);
  EXPECT_GT(deviation(summary, 0, "audit's margin"), 0);
  EXPECT_THAT(call(plan).out, HasSubstr("Checked against packets at 2 moments: within 1%."));
}

// a waits for 2 × 0.1 × 1 h of GPU time, and b for 4 × 0.3 × 0.5 h, which is three times as much. c never does.
TEST(AuditMoments, AreDrawnByTheGpuTimeThatWaitsForTheNetwork) {
  const SimulatedRun run = simulate_yaml(
      leaf_spine(1, 8, 1) + jobs({"id: a, gpus: 2, runtime: 1h, comm: {share: 0.1}",
                                  "id: b, gpus: 4, runtime: 30m, comm: {share: 0.3}", "id: c, gpus: 1, runtime: 9h"}));
  int of_b = 0;
  for (const Moment& moment : draw_moments(*run.setup, run.outcome, 1000)) {
    of_b += moment.jobs.front().job == "b" ? 1 : 0;
    EXPECT_LT(moment.at.seconds(), run.end_s(moment.jobs.front().job));
    EXPECT_EQ(moment.jobs.size(), moment.at.seconds() < run.end_s("b") ? 2U : 1U);
  }
  EXPECT_NEAR(of_b, 750, 42);  // Three standard deviations.
}

Transfer flows_between(const std::vector<std::pair<int, int>>& pairs) {
  Transfer transfer{.sender_bytes = 1, .lockstep = true};
  for (const auto& [from, to] : pairs) transfer.flows.push_back({EndpointId(from), EndpointId(to), 1});
  return transfer;
}

// Leaves have four NICs and one uplink. The first two transfers meet on the uplink of leaf 0, and the third meets
// nobody.
TEST(AuditExcerpt, KeepsWhatCanAffectTheFirstTransferOrElseItsFullestLink) {
  const SimulatedRun run = simulate_yaml(leaf_spine(6, 4, 1) + jobs({"gpus: 2, runtime: 1s"}));
  const std::vector<Transfer> transfers{flows_between({{0, 4}, {4, 0}, {2, 3}}), flows_between({{1, 8}, {8, 12}}),
                                        flows_between({{16, 20}})};
  const Excerpt all = excerpt_of(*run.setup->topology, transfers, 1e15);
  EXPECT_TRUE(all.is_whole);
  ASSERT_EQ(all.entries.size(), 2U);
  EXPECT_EQ(all.entries[0].hops_per_byte, 4 + 4 + 2);

  const Excerpt least = excerpt_of(*run.setup->topology, transfers, 0);
  EXPECT_FALSE(least.is_whole);
  ASSERT_EQ(least.entries.size(), 2U);
  EXPECT_DOUBLE_EQ(least.entries[0].part, 1.0 / 3);
  EXPECT_EQ(least.entries[0].transfer.flows.at(0).destination, EndpointId(4));
  EXPECT_DOUBLE_EQ(least.entries[1].part, 1.0 / 2);
  EXPECT_EQ(least.entries[1].transfer.flows.at(0).destination, EndpointId(8));
}

TEST(AuditExcerpt, GrowsWithItsAllowanceAndStaysWithinIt) {
  const SimulatedRun run = simulate_yaml(leaf_spine(8, 4, 2) + jobs({"gpus: 2, runtime: 1s"}));
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    std::vector<int> nics(32);
    std::iota(nics.begin(), nics.end(), 0);
    Random(seed, "test", 0).shuffle(nics);
    std::vector<Transfer> rings;
    for (auto at = nics.begin(); at != nics.end(); at += 4)
      rings.push_back(flows_between({{at[0], at[1]}, {at[1], at[2]}, {at[2], at[3]}, {at[3], at[0]}}));
    const auto load = [&](double allowance) {  // No ring alone can fill two uplinks, so each goes at 50 GB/s.
      const Excerpt excerpt = excerpt_of(*run.setup->topology, rings, allowance);
      EXPECT_EQ(excerpt.entries.at(0).source, 0U) << seed;
      double total = 0;
      for (const Excerpt::Entry& entry : excerpt.entries) total += entry.hops_per_byte * 50e9;
      return total;
    };
    const double least = load(0);
    double before = least;
    for (const double allowance : {1e12, 2e12, 4e12, 8e12}) {
      EXPECT_THAT(load(allowance), AllOf(::testing::Ge(before), ::testing::Le(std::max(least, allowance)))) << seed;
      before = load(allowance);
    }
    EXPECT_GT(before, least) << seed;
  }
}

}  // namespace
}  // namespace tenantsim::testing
