#include "io/scenario/schema.hpp"

#include "engine/scenario.hpp"
#include "io/scenario/key_locations.hpp"
#include "io/scenario/yaml_reader.hpp"
#include "sim/stated_value.hpp"

namespace tenantsim {
namespace {

/// Describes a field of a scratch scenario, giving each optional, list and map a value to look into.
SchemaNode schema_of(Field& field, const Parameter& parameter, const std::string& key) {
  if (field.type() == Field::Type::kOptional) {
    SchemaNode node = schema_of(*field.insert(""), parameter, key);
    node.optional = true;
    node.default_value.reset();
    return node;
  }
  SchemaNode node{.key = key, .help = std::string(parameter.help), .type = field.type()};
  if (field.is_scalar()) {
    if (!parameter.is_required && !field.text().empty()) node.default_value = field.text();
    node.takes_word = dynamic_cast<const ValueOrWordField*>(&field) != nullptr;
    node.least = parameter.least;
    node.most = parameter.most;
    node.choices = parameter.choices;
  } else if (field.type() == Field::Type::kSection) {
    node.catalog = parameter.catalog;
    if (!parameter.catalog.empty()) fill_from_catalog(field, parameter, key, KeyLocations());
    for (const Parameter& inner : Parameters(field)) {
      node.children.push_back(schema_of(*inner.field, inner, dotted(key, inner.key)));
      node.children.back().required = inner.is_required && !inner.is_conditional;
    }
  } else if (field.type() != Field::Type::kOverrides) {
    const std::string name = field.type() == Field::Type::kMap ? "NAME" : "N";
    node.children.push_back(schema_of(*field.insert(name), parameter, dotted(key, name)));
    node.children.back().default_value.reset();
  }
  return node;
}

void find_keys(const SchemaNode& node, const std::string& ending, std::vector<std::string>& keys) {
  if (('.' + node.key).ends_with(ending)) keys.push_back(node.key);
  for (const SchemaNode& child : node.children) find_keys(child, ending, keys);
}

}  // namespace

SchemaNode scenario_schema() {
  Scenario scratch;
  return schema_of(*field_of(scratch), {}, "");
}

std::vector<std::string> keys_ending_in(std::string_view name) {
  std::vector<std::string> keys;
  find_keys(scenario_schema(), '.' + std::string(name), keys);
  return keys;
}

}  // namespace tenantsim
