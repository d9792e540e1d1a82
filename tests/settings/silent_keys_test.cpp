// Each key of the schema is set on scenarios of several kinds, and must move a result, be refused or get a note. A new
// key that does none of these on one of them fails here, and so does a note on a key that did move a result.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "io/scenario/schema.hpp"
#include "io/scenario/unused.hpp"
#include "metrics/metrics.hpp"
#include "metrics/run_tables.hpp"
#include "sim/text.hpp"
#include "studies/common/run_warnings.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

struct Base {
  std::string name;
  std::string yaml;
  /// Endings of keys that the run does consult, on an occasion that no value tried here brings about.
  std::vector<std::string> no_occasion;
};

std::vector<Base> bases() {
  return {
      {"small_jobs",
       R"(
duration: 2d
pools: {main: {nodes: 2, node: {gpus: 4}}}
tenants: {a: {}}
workload:
  jobs:
    - {tenant: a, gpus: 3, runtime: 1h}
    - {tenant: a, gpus: 3, runtime: 3h}
    - {tenant: a, gpus: 4, runtime: 2h}
    - {tenant: a, gpus: 1, runtime: 5m}
    - {tenant: a, gpus: 1, runtime: 4m}
)",
       {"drain"}},
      {"drawn",
       R"(
seed: 3
duration: 6d
pools: {main: {nodes: 8, node: {gpus: 2, nics: 2}}}
topology: {nodes_per_leaf: 2, oversubscription: 4}
tenants:
  a: {arrivals: {load: 0.6, sizes: [{gpus: 6, median: 9h, sigma: 1}, {gpus: 1, median: 9h}]}}
  b: {arrivals: {bursts: [{every: 1d, jobs: 3, gpus: 4, median: 5h}]}}
)",
       {"sample_crowds", "roce.ecn", "roce.window", "backfill_depth", "reference_node.gpus", "dcqcn.head_start"}},
      {"model",
       R"(
duration: 9h
pools: {main: {nodes: 6, node: {gpu: h100, gpus: 4}}}
gpus: {h100: {}}
topology: {nodes_per_leaf: 1, oversubscription: 2}
tenants: {a: {}}
workload:
  jobs: [{tenant: a, gpus: 16, training: {model: {layers: 4, hidden: 2048}, steps: 100000}}]
)",
       {"drain", "sample_crowds", "roce.ecn", "roce.window", "link_reduces", "unaligned_speed", "ramp",
        "switch_efficiency", "pair_efficiency", "tree_rate", "ll_rate", "link_mesh", "model.heads", "dcqcn.head_start",
        "exclusive"}},
      {"operations",
       R"(
duration: 1d
fabric: {fidelity: none}
pools: {main: {nodes: 6, node: {gpus: 2}}}
storage: {}
faults: {node_mtbf: 2d}
services: {s: {tenant: a, gpus: 2, requests: {per_second: 3}}}
reservations: {r: {tenant: b, gpus: 2, start: 5h, length: 9h}}
tenants: {a: {quota: {floor: 6}}, b: {}}
workload:
  checkpoint: {every: 2h, size: 2TB}
  jobs:
    - {tenant: b, gpus: 4, runtime: 20h}
    - {tenant: b, gpus: 2, runtime: 30h}
    - {tenant: a, gpus: 6, submit: 3h, runtime: 9h}
)",
       {"backfill_depth", "placement", "priority", "a.quota.ceiling", "a.quota.borrowing_limit", "strict_order",
        "preempt_own", "startup", "cooldown", "retain", "exclusive"}},
      {"flows",
       R"(
pools: {main: {nodes: 8, node: {gpus: 1}}}
topology: {nodes_per_leaf: 2, spines: 2}
tenants: {a: {}}
workload:
  patterns: [{kind: incast, tenant: a, size: 1MB}, {kind: permutation, tenant: b, size: 1MB}]
)",
       {"roce.ecn"}},
  };
}

/// Values far from a key's default, on either side.
std::vector<std::string> values_for(const SchemaNode& node) {
  using Type = Field::Type;
  std::vector<std::string> values;
  for (const Choice& choice : node.choices) {
    if (choice.name != "packet") values.emplace_back(choice.name);  // That is refused or slow.
  }
  if (!values.empty()) return values;
  const std::map<Type, std::vector<std::string>> by_type{{Type::kBoolean, {"true", "false"}},
                                                         {Type::kInteger, {"1", "2", "3", "16", "999", "-1"}},
                                                         {Type::kNumber, {"0.011", "0.4", "0.9", "3", "900"}},
                                                         {Type::kText, {"a", "b"}},
                                                         {Type::kFile, {"absent"}},
                                                         {Type::kDuration, {"5h", "7m", "900us"}},
                                                         {Type::kSize, {"64B", "99KB", "9GB", "90TB"}},
                                                         {Type::kRate, {"1Gbps", "9Gbps", "3Tbps"}},
                                                         {Type::kPower, {"5kW", "900kW"}}};
  return by_type.at(node.type);
}

struct Trial {
  std::string key;
  std::vector<std::string> values;
};

/// For the keys of a section, and of the first entry of each list or map that the scenario has.
/// Keys that only compare, sweep, plan and check read.
bool is_for_studies(const std::string& key) {
  const auto names = {"variants.", "study.", "plan.", "checks.", "gate.", "workload.arrival_jitter."};
  return key.find(".errors.") != std::string::npos ||
         std::ranges::any_of(names, [&](const char* name) { return (key + '.').starts_with(name); });
}

void find_trials(const SchemaNode& node, const std::string& key, const KeyLocations& origins,
                 std::vector<Trial>& trials) {
  if (node.type == Field::Type::kOverrides) return;
  if (node.children.empty()) return trials.push_back({key, values_for(node)});
  if (node.type == Field::Type::kSection) {
    for (const SchemaNode& child : node.children) find_trials(child, dotted(key, child.name()), origins, trials);
    return;
  }
  const SchemaNode& item = node.children.front();
  if (node.type == Field::Type::kList && item.children.empty()) {
    Trial& trial = trials.emplace_back(Trial{key, values_for(item)});
    for (std::string& value : trial.values) value = fmt::format("[{}]", value);
  } else if (const std::vector<std::string> set = origins.matching(key + ".*"); !set.empty()) {
    find_trials(item, set.front(), origins, trials);
  } else if (node.type == Field::Type::kMap) {
    find_trials(item, dotted(key, "main"), origins, trials);
  }
}

struct Result {
  std::string text;
  std::vector<UnusedSetting> unused;
  std::string remarks;
  std::string resolved;
};

Result result_of(const Base& base, const std::vector<std::string>& set) {
  const SimulatedRun simulated = simulate_yaml(base.yaml, set);
  Result result{summary_json(simulated.summary), simulated.setup->unused()};
  const std::set<std::string> echoes{"pattern", "share", "overlap",  "step_s", "group",
                                     "pod",     "class", "priority", "floor",  "ceiling"};
  for (Table& table : run_tables(*simulated.setup, simulated.outcome, simulated.summary)) {
    std::erase_if(table.columns, [&](const Column& column) { return echoes.contains(column.name); });
    result.text += to_csv(table);
  }
  const Diagnostics remarks = diagnostics_of(*simulated.setup, simulated.summary);
  result.remarks = join(remarks.warnings, "\n") + join(remarks.notes, "\n");
  result.resolved = simulated.setup->resolved;
  return result;
}

const UnusedSetting* note_on(const Result& result, const std::string& key) {
  const auto found = std::ranges::find_if(result.unused, [&](const UnusedSetting& unused) {
    const std::string named = split(unused.message.substr(unused.message.find(": ") + 2), ':').front();
    return key == named || key.starts_with(named + '.');
  });
  return found == result.unused.end() ? nullptr : &*found;
}

/// What is wrong with how a key is treated, if anything is.
std::string fault_of(const Base& base, const Result& before, const Trial& trial) {
  bool is_silent = false;
  for (const std::string& value : trial.values) {
    Result after;
    try {
      after = result_of(base, {trial.key + '=' + value});
    } catch (const std::runtime_error&) {
      continue;
    }
    const bool acts = after.text != before.text;
    if (const UnusedSetting* note = note_on(after, trial.key)) {
      const bool is_qualified = note->message.find(", so it affects only the") != std::string::npos;
      return acts && !is_qualified ? fmt::format("={} acts, but: {}", value, note->message) : "";
    }
    if (acts || after.remarks != before.remarks) return "";
    is_silent = is_silent || after.resolved != before.resolved;
  }
  const auto ends = [&](const std::string& ending) { return trial.key.ends_with(ending); };
  return is_silent && std::ranges::none_of(base.no_occasion, ends) ? " is silent" : "";
}

class EachKey : public ::testing::TestWithParam<std::size_t> {};

TEST_P(EachKey, ActsOrIsRefusedOrGetsANote) {
  const Base base = bases()[GetParam()];
  std::vector<Trial> trials;
  find_trials(scenario_schema(), "", load_scenario({"s.yaml", base.yaml}).origins, trials);
  std::erase_if(trials, [](const Trial& trial) {
    // These act on the second run that prices a full backlog, on stored assumptions, and on racks that are full.
    const auto ends = [&](std::string_view ending) { return trial.key.ends_with(ending); };
    // Any key of scheduler.slurm or scheduler.kueue acts on these scenarios, by turning that section on.
    return is_for_studies(trial.key) || trial.key.starts_with("scheduler.slurm.") ||
           trial.key.starts_with("scheduler.kueue.") || ends("costs.backlog") || ends("calibrated_on") ||
           ends("racks.feeds");
  });
  EXPECT_GT(trials.size(), 300U);
  const Result before = result_of(base, {});
  EXPECT_THAT(before.unused, ::testing::IsEmpty());
  std::string faults;
  for (const Trial& trial : trials) {
    if (const std::string fault = fault_of(base, before, trial); !fault.empty()) faults += trial.key + fault + '\n';
  }
  if (!faults.empty()) ADD_FAILURE() << faults;
}

INSTANTIATE_TEST_SUITE_P(Settings, EachKey, ::testing::Range(std::size_t{0}, bases().size()),
                         [](const auto& each) { return bases()[each.param].name; });

}  // namespace
}  // namespace tenantsim::testing
