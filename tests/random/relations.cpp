#include "tests/random/relations.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "engine/arrival_jitter.hpp"
#include "metrics/metrics.hpp"
#include "metrics/run_tables.hpp"
#include "tests/random/invariants/invariants.hpp"

namespace tenantsim::testing {
namespace {

using Json = nlohmann::json;

std::string all_output_of(const SimulatedRun& played) {
  std::string text = summary_json(played.summary);
  for (const Table& table : run_tables(*played.setup, played.outcome, played.summary)) text += to_csv(table);
  return text;
}

/// When and where each job ran, and when each flow ended.
std::string schedule_of(const SimulatedRun& played) {
  std::string text;
  for (const JobRecord& record : played.outcome.jobs) {
    for (const Attempt& attempt : record.attempts) {
      text += fmt::format("\n{} {} {} {}", record.job->name, attempt.start.ns, attempt.end.ns, attempt.kept.ns);
      for (const NodeShare& share : attempt.allocation.unpacked().shares())
        text += fmt::format(" {}", share.node.value());
    }
  }
  for (const std::optional<Time>& end : played.outcome.flow_ends) text += fmt::format("\n{}", end.value_or(kNever).ns);
  return text;
}

bool mentions(const PlacedScenario& scenario, std::string_view word) {
  return scenario.yaml.find(word) != std::string::npos;
}

void same_bytes_twice(const PlacedScenario& scenario, const SimulatedRun& played) {
  const std::string output = all_output_of(played);
  EXPECT_EQ(all_output_of(scenario.play()), output);
  EXPECT_THAT(output, ::testing::Not(::testing::AnyOf(::testing::HasSubstr("nan,"), ::testing::HasSubstr("inf,"))));
}

void stored_scenario_gives_the_same(const PlacedScenario& scenario, const SimulatedRun& played) {
  EXPECT_EQ(all_output_of(PlacedScenario{scenario.path, played.setup->resolved}.play()), all_output_of(played));
}

void names_change_nothing(const PlacedScenario& scenario, const SimulatedRun& played) {
  // Drawn jobs take their random numbers from the name, and files are not renamed.
  if (mentions(scenario, "arrivals") || mentions(scenario, "jobs.csv") || mentions(scenario, "flows.csv")) return;
  PlacedScenario renamed = scenario;
  for (const auto& [from, to] : {std::pair{"Ann", "Zoe"}, {"Bob", "Max"}}) {
    while (mentions(renamed, from)) renamed.yaml.replace(renamed.yaml.find(from), 3, to);
  }
  EXPECT_EQ(schedule_of(renamed.play()), schedule_of(played));
}

void idle_tenant_changes_nothing(const PlacedScenario& scenario, const SimulatedRun& played) {
  if (mentions(scenario, "policy: multifactor")) return;  // Fair Tree divides ranks by their number.
  // Among accounts that have used nothing, Fair Tree ranks a leaf before the accounts below its siblings.
  const char* idle = mentions(scenario, "policy: fair-share") ? "tenants.nobody/p/u.share=1" : "tenants.nobody.share=1";
  EXPECT_EQ(schedule_of(scenario.play({idle})), schedule_of(played));
}

void prices_change_only_bills(const PlacedScenario& scenario, const SimulatedRun& played) {
  if (mentions(scenario, "usd: 30,")) return;  // A budget in dollars.
  const SimulatedRun repriced =
      scenario.play({"prices={gpu_hour: 4, on_demand_gpu_hour: 6}", "exposure=true", "costs.pue=2"});
  EXPECT_EQ(schedule_of(repriced), schedule_of(played));
  for (std::size_t i = 0; i < played.summary.ledger.size(); ++i)
    EXPECT_DOUBLE_EQ(repriced.summary.ledger.at(i).bill_usd, 2 * played.summary.ledger[i].bill_usd);
  check_books(repriced);
}

void warmup_changes_only_the_summary(const PlacedScenario& scenario, const SimulatedRun& played) {
  EXPECT_EQ(schedule_of(scenario.play({"warmup=7ns"})), schedule_of(played));
}

/// The scheduler takes shortcuts until some job states its CPUs. They must give the same schedule.
void rejected_job_changes_nothing(const PlacedScenario& scenario, const SimulatedRun& played) {
  if (played.outcome.jobs.empty() || played.setup->scenario.workload.backlog || !mentions(scenario, "\n  jobs:"))
    return;
  const PlacedScenario more{
      scenario.path,
      scenario.yaml + "    - {id: huge, tenant: Cat, gpus: 999, cpus: 999, runtime: 1ns, comm: {share: 0}}\n"};
  EXPECT_EQ(schedule_of(more.play()), schedule_of(played));
}

void jitter_keeps_the_jobs_in_order(const PlacedScenario& scenario, const SimulatedRun& played) {
  if (arrival_jitter_of(played.setup->scenario) == Duration{}) return;
  const SimulatedRun jittered = scenario.play({}, {.jitters_arrivals = true});
  check_invariants(jittered);
  ASSERT_EQ(jittered.outcome.jobs.size(), played.outcome.jobs.size());
  for (const JobRecord& record : played.outcome.jobs) {
    const Duration shift = jittered.job(record.job->name).job->submit - record.job->submit;
    EXPECT_LE(std::abs(shift.ns), arrival_jitter_of(played.setup->scenario).ns) << record.job->name;
  }
}

/// The listed jobs that are running or waiting at some moment of a run, as they would be found then.
InitialState state_at(const SimulatedRun& played, Time moment) {
  InitialState state{.usage = {{"Bob", "", "u", 9000}}};
  for (const JobRecord& record : played.outcome.jobs) {
    const PackedJob& job = *record.job;
    if (!job.name.starts_with('j') || job.spec->holds || job.spec->reservation >= 0 || job.submit >= moment) continue;
    if (record.attempts.empty() || record.attempts.front().start > moment) {
      state.waiting.push_back({job.name, job.submit - moment});
    } else if (const Attempt& first = record.attempts.front();
               first.start < moment && moment < first.end && !job.spec->part) {
      state.running.push_back({job.name,
                               job.submit - moment,
                               first.start - moment,
                               first.allocation.unpacked().shares(),
                               {first.work.ns / 16}});
    }
  }
  return state;
}

void any_moment_can_be_the_initial_state(const PlacedScenario& scenario, const SimulatedRun& played) {
  // Spares change places with broken nodes, and a backlog has no initial state.
  if (played.outcome.jobs.empty() || mentions(scenario, "backlog: true") ||
      (mentions(scenario, "spares") && !played.outcome.faults.empty()))
    return;
  const InitialState state = state_at(played, played.outcome.jobs.back().job->submit);
  const SimulatedRun resumed = scenario.play({"workload.start=empty"}, {}, state);
  check_invariants(resumed);
  for (const InitialState::Running& running : state.running) EXPECT_EQ(resumed.start_s(running.job), 0) << running.job;
}

/// Skipping packets changes the longest flow's time by little.
void all_packets_can_be_played(const PlacedScenario& scenario, const SimulatedRun& played) {
  if (!mentions(scenario, "size: 12MB") || mentions(scenario, "fast_forward")) return;
  const SimulatedRun full = scenario.play({"fabric.fast_forward=false"});
  check_invariants(full);
  if (!played.setup->scenario.drain) return;
  EXPECT_EQ(full.summary.flows->completed, played.summary.flows->completed);
  if (!played.outcome.faults.empty()) return;
  EXPECT_NEAR(played.summary.flows->time_s.max, full.summary.flows->time_s.max, 0.1 * full.summary.flows->time_s.max);
}

void commands_agree(const PlacedScenario& scenario, const SimulatedRun& played) {
  const Scratch scratch;
  std::ofstream(scenario.path) << scenario.yaml;
  const Json summary = ask({"run", scenario.path, "--out", scratch.path("out")});
  // Only a scenario that is in a file can be the one on which its trace was recorded.
  EXPECT_EQ(summary, Json::parse(summary_json(played.setup->trace ? scenario.play().summary : played.summary)));
  EXPECT_EQ(call({"export", scratch.path("out"), "timeline"}).status, 0);
  for (const JobRecord& record : std::span(played.outcome.jobs).first(played.outcome.jobs.empty() ? 0 : 1))
    EXPECT_EQ(call({"explain", scratch.path("out"), record.job->name}).status, 0);
  const Json topo = ask({"topo", scenario.path});
  std::filesystem::remove(scenario.path);
  double usd = 0;
  for (const Json& line : topo["bom"]) usd += line["count"].get<double>() * line["each_usd"].get<double>();
  if (!played.setup->bill.has_owned()) {
    EXPECT_NEAR(usd, topo["cost_usd"]["total"], 1e-9 * usd);
    EXPECT_EQ(summary["cost"]["capital_usd"], topo["cost_usd"]["total"]);
  }
  EXPECT_LE(topo["bisection_gbps"].get<double>(), topo["full_bisection_gbps"].get<double>() + 1e-3);
  for (const Json& failure : topo["worst_failures"]) EXPECT_LE(failure["bisection_gbps"], topo["bisection_gbps"]);
}

}  // namespace

SimulatedRun PlacedScenario::play(const std::vector<std::string>& set, const RunHooks& hooks,
                                  const InitialState& initial) const {
  Overrides overrides;
  for (const std::string& text : set) overrides.push_back(parse_override(text));
  InputCache cache;
  SimulatedRun simulated{std::make_unique<PreparedScenario>(load_scenario({path, yaml}, overrides), cache)};
  simulated.outcome = simulate(*simulated.setup, simulated.setup->scenario.seed_at(), hooks, initial);
  simulated.summary = summarise(*simulated.setup, simulated.outcome);
  return simulated;
}

void check_a_relation(std::size_t turn, const PlacedScenario& scenario, const SimulatedRun& played) {
  constexpr std::array kRelations{same_bytes_twice,
                                  stored_scenario_gives_the_same,
                                  names_change_nothing,
                                  idle_tenant_changes_nothing,
                                  prices_change_only_bills,
                                  warmup_changes_only_the_summary,
                                  rejected_job_changes_nothing,
                                  any_moment_can_be_the_initial_state};
  constexpr std::size_t kRound = 40;
  constexpr std::size_t kRoundOfCommands = 200;  // They take as long as twenty scenarios.
  if (turn % kRound < kRelations.size()) kRelations.at(turn % kRound)(scenario, played);
  if (turn % kRoundOfCommands == kRelations.size()) commands_agree(scenario, played);
  if (turn % 8 != 0) return;
  // These apply to few scenarios.
  jitter_keeps_the_jobs_in_order(scenario, played);
  all_packets_can_be_played(scenario, played);
}

}  // namespace tenantsim::testing
