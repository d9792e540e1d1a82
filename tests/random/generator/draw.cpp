#include "tests/random/generator/draw.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "io/scenario/schema.hpp"
#include "sim/ids.hpp"
#include "sim/text.hpp"
#include "sim/units.hpp"

namespace tenantsim::testing::drawing {
namespace {

const SchemaNode& declaration_of(const std::string& key) {
  static const SchemaNode root = scenario_schema();
  const SchemaNode* node = &root;
  for (const std::string& name : split(key, '.')) {
    const auto child = std::ranges::find(node->children, name, &SchemaNode::name);
    node = &node->children.at(to_index(child - node->children.begin()));
  }
  return *node;
}

/// The default times `factor`, within the key's range. Empty if the default is no positive amount.
std::string scaled_default(const SchemaNode& node, double factor) {
  const auto scaled = [&](double amount, std::string_view unit, double per_unit = 1) -> std::string {
    if (amount <= 0) return "";
    amount = std::max(amount * factor, node.least ? node.least->magnitude : 0);
    amount = std::min(amount, node.most ? node.most->magnitude : amount);
    return node.type == Field::Type::kNumber ? fmt::format("{:.2e}", amount)
                                             : fmt::format("{:.0f}{}", amount / per_unit, unit);
  };
  const std::string& text = node.default_value.value();
  switch (node.type) {
    case Field::Type::kInteger:
    case Field::Type::kNumber:
      return scaled(to_number(text).value(), "");
    case Field::Type::kDuration:
      return scaled(parse_duration(text).seconds(), "ns", 1e-9);
    case Field::Type::kSize:
      return scaled(parse_bytes(text).value(), "B");
    case Field::Type::kRate:
      return scaled(parse_rate(text).bytes_per_s, "B/s");
    case Field::Type::kPower:
      return scaled(parse_power(text).watts, "W");
    default:
      return "";
  }
}

std::string value_for(Dice& dice, const SchemaNode& node) {
  if (!node.choices.empty())
    return std::string(node.choices[to_index(dice.number(static_cast<int>(node.choices.size())))].name);
  if (node.type == Field::Type::kBoolean) return dice.any({"true", "false"});
  return node.default_value ? scaled_default(node, std::exp2(dice.number(5) / 2.0 - 1)) : "";
}

std::string settings_in(Dice& dice, const SchemaNode& parent, int count, const Texts& except) {
  Texts entries;
  for (const SchemaNode& node : parent.children) {
    const bool is_section = node.type == Field::Type::kSection;
    if ((!is_section && !dice.one_in(count)) || std::ranges::count(except, node.name()) > 0) continue;
    if (is_section) {
      entries.push_back(section(node.name(), {settings_in(dice, node, count, except)}));
    } else if (const std::string value = value_for(dice, node); !value.empty()) {
      entries.push_back(node.name() + ": " + value);
    }
  }
  return entries_of(std::move(entries));
}

}  // namespace

std::string lines_of(Texts lines) {
  std::erase(lines, "");
  return join(lines, "\n");
}

std::string entries_of(Texts entries) {
  std::erase(entries, "");
  return join(entries, ", ");
}

std::string map_of(Texts entries) { return '{' + entries_of(std::move(entries)) + '}'; }

std::string list_of(Texts items) { return '[' + entries_of(std::move(items)) + ']'; }

std::string section(const std::string& key, Texts entries) {
  const std::string inside = entries_of(std::move(entries));
  return inside.empty() ? "" : key + ": {" + inside + '}';
}

int Dice::number(int below) { return static_cast<int>(random_.below(to_index(below))); }

std::string Dice::some(int count, Texts entries) {
  for (std::string& entry : entries) {
    if (!one_in(count)) entry.clear();
  }
  return entries_of(std::move(entries));
}

std::string Dice::settings(const std::string& key, int count, const Texts& except) {
  return settings_in(*this, declaration_of(key), count, except);
}

std::string Dice::choice(const std::string& key) { return value_for(*this, declaration_of(key)); }

std::string Draw::minutes(double count) const {
  return std::to_string(std::llround(count * (packets ? 2000 : 60))) + (packets ? "ns" : "s");
}

std::string Draw::gigabytes(int count) const { return std::to_string(count) + (packets ? "KB" : "GB"); }

std::string Draw::file(const std::string& name, std::string text) {
  files[name] = std::move(text);
  return name;
}

}  // namespace tenantsim::testing::drawing
