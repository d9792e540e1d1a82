// The random scenarios use every key of the schema, and every value that it lists.

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include "io/scenario/schema.hpp"
#include "io/scenario/yaml_tree.hpp"
#include "tests/random/generator/generator.hpp"

namespace tenantsim::testing {
namespace {

/// Keys, sections and KEY=VALUE that are not drawn. The end of a key stands for all keys that end so.
constexpr auto kNeverDrawn = std::to_array<std::string_view>(
    {// Only studies read them.
     "variants", "study", "checks", "gate", "plan.objectives", "plan.search", "plan.goal", "plan.max_seeds",
     // They say how to read a file, and fuzz/ varies that.
     ".decimal", ".date_format", "workload.trace.columns", "workload.trace.format", "workload.trace.time_unit",
     "workload.trace.fields", "workload.trace.delimiter", "workload.trace.shards_per_gpu", ".model.config",
     // They need another program's output, a second scenario, or a library.
     "calibration", ".calibrated_on", "pools.NAME.existing_nodes", "topology.changes.nics_per_leaf",
     "workload.trace.recorded_on", "scheduler.plugin",
     // They need weeks of jobs, or thousands.
     "workload.trace.resample=weekly", "workload.load"});

bool is_never_drawn(std::string_view key) {
  return std::ranges::any_of(kNeverDrawn, [&](std::string_view listed) {
    return listed.starts_with('.') ? key.ends_with(listed) : key == listed;
  });
}

/// What has not been drawn yet. A declaration that appears under several keys, as a model's do, counts once.
class UndrawnKeys {
 public:
  explicit UndrawnKeys(const SchemaNode& root) { add(root); }

  const std::map<std::string, std::string>& by_declaration() const { return keys_; }

  void remove(const SchemaNode& schema, const YamlNode& drawn) {
    keys_.erase(name_of(schema));
    keys_.erase(name_of(schema) + '=' + drawn.text);
    for (std::size_t i = 0; i < drawn.values.size(); ++i) {
      const auto child = schema.type == Field::Type::kSection
                             ? std::ranges::find(schema.children, drawn.keys.at(i)->text, &SchemaNode::name)
                             : schema.children.begin();
      if (child != schema.children.end()) remove(*child, *drawn.values[i]);
    }
  }

 private:
  static std::string name_of(const SchemaNode& schema) { return schema.name() + ": " + schema.help; }

  void add(const SchemaNode& schema) {
    if (is_never_drawn(schema.key)) return;
    if (schema.children.empty()) keys_.emplace(name_of(schema), schema.key);
    for (const Choice& choice : schema.choices) {
      const std::string value = '=' + std::string(choice.name);
      if (!is_never_drawn(schema.key + value)) keys_.emplace(name_of(schema) + value, schema.key + value);
    }
    for (const SchemaNode& child : schema.children) add(child);
  }

  std::map<std::string, std::string> keys_;
};

TEST(RandomScenarios, UseEveryKeyAndEveryListedValue) {
  constexpr std::uint64_t kMostSeeds = 6000;
  const SchemaNode schema = scenario_schema();
  UndrawnKeys undrawn(schema);
  for (std::uint64_t seed = 0; seed < kMostSeeds && !undrawn.by_declaration().empty(); ++seed)
    undrawn.remove(schema, YamlTree(draw_scenario(seed).yaml).root());
  for (const auto& [declaration, key] : undrawn.by_declaration())
    ADD_FAILURE() << key << " is never drawn. Draw it in tests/random/generator, or list it in kNeverDrawn.";
}

}  // namespace
}  // namespace tenantsim::testing
