#include <array>

#include <fmt/core.h>

#include "io/scenario/schema.hpp"

namespace tenantsim {
namespace {

constexpr std::string_view kIntroduction = R"(# Scenario reference

<!-- Generated from the declarations in the code: tenantsim schema --markdown > docs/reference/scenario.md -->

A scenario is YAML, or JSON. An unknown key is an error, and a key that has no effect on a run gets a note.
`tenantsim schema` prints the same keys as a JSON Schema, for editors.

| type | examples |
|---|---|
| time | `1us`, `90s`, `10m`, `1h30m`, `30d`, `2w` |
| size | `4096B`, `4TB` (powers of 1,000), `64KiB` (powers of 1,024) |
| rate | `400Gbps`, `50GB/s`: `b` is bits and `B` is bytes |
| power | `750W`, `40kW` |
| number | `0.3`, `30%` |
| file | a path, relative to the scenario (on the command line, to the working folder) |

`--set`, `--vary` and `variants` name a key by its dotted path, as below, and take YAML for its value. `NAME` stands for
a name that you choose, and `N` for a position in a list, from 0. A list is replaced whole; a section keeps the keys
that are not mentioned. `null` unsets a key that has no default, removes a named entry such as a pool, and gives a
section its defaults again.

Some sections describe one thing, such as a node or a trace. A value that names another such thing replaces the whole
section, and a note lists the keys that were dropped.
To change one key, use its own path, as in `pools.main.node.gpu`.

| section | is replaced by a value with |
|---|---|
| a pool's `node` | a catalog name, `model`, `gpu`, or both `gpus` and `nics`. The file's price for the old node (`costs.items.POOL-node`) is dropped too |
| a `model` | a catalog name, `name`, `config`, or both `layers` and `hidden` |
| an entry of `gpus` | `like` |
| `workload.trace`, `workload.flows`, `faults.trace`, `scheduler.plugin` | `file`. A trace keeps `from`, `until`, `load_factor`, `resample` and `keep_node_counts` |

Numbers have a decimal point and no thousands separators. Where a point could be one, as in `usd: 265.000` or
`steps: 10.000`, the value is refused.
)";

std::string type_of(const SchemaNode& node) {
  constexpr std::array<std::string_view, 14> kNames{"true or false", "whole number", "number", "text", "file", "time",
                                                    "size",          "rate",         "power",  "keys", "",     "list",
                                                    "map",           "keys"};
  if (node.type == Field::Type::kList && node.children.front().children.empty()) {
    return "list of " + type_of(node.children.front());
  }
  std::string text(kNames[static_cast<std::size_t>(node.type)]);
  if (!node.catalog.empty())
    text += fmt::format(", or a name from [the catalog](../../scenarios/catalog/{}.yaml)", node.catalog);
  if (node.least && node.most) return fmt::format("{}, {} to {}", text, node.least->text, node.most->text);
  return node.least ? fmt::format("{}, from {}", text, node.least->text) : text;
}

void add_rows(const SchemaNode& node, std::string& page) {
  std::string meaning = node.help;
  for (const Choice& choice : node.choices) meaning += fmt::format("<br>`{}`: {}", choice.name, choice.help);
  const std::string fallback = node.default_value ? fmt::format("`{}`", *node.default_value) : "";
  page +=
      fmt::format("| `{}` | {} | {} | {} |\n", node.key, type_of(node), node.required ? "required" : fallback, meaning);
  const bool has_entries = node.type == Field::Type::kList || node.type == Field::Type::kMap;
  for (const SchemaNode& child : has_entries ? node.children.front().children : node.children) add_rows(child, page);
}

}  // namespace

std::string reference_page() {
  constexpr std::string_view kHeader = "| key | type | default | meaning |\n|---|---|---|---|\n";
  std::string page = fmt::format("{}\n## The run\n\n{}", kIntroduction, kHeader);
  const SchemaNode schema = scenario_schema();
  for (const SchemaNode& node : schema.children) {
    if (!node.children.empty()) page += fmt::format("\n## {}\n\n{}", node.key, kHeader);
    add_rows(node, page);
  }
  return page;
}

}  // namespace tenantsim
