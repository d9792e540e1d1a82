
#include "io/scenario/schema.hpp"
#include "metrics/table/checked_json.hpp"

namespace tenantsim {
namespace {

using SchemaJson = nlohmann::ordered_json;

SchemaJson describe_scalar(const SchemaNode& node) {
  const auto quantity = [](const char* units) {
    return SchemaJson{{"type", "string"}, {"pattern", std::string("^[0-9.][0-9.eE+-]* ?") + units}};
  };
  if (node.takes_word)
    return {{"type", node.type == Field::Type::kInteger ? SchemaJson{"integer", "string"} : SchemaJson("string")}};
  switch (node.type) {
    case Field::Type::kBoolean:
      return {{"type", "boolean"}};
    case Field::Type::kInteger:
      return {{"type", "integer"}};
    case Field::Type::kNumber:
      return {{"type", "number"}};
    case Field::Type::kDuration:
      return quantity("(ns|us|µs|ms|s|m|h|d|w)");
    case Field::Type::kSize:
      return quantity("([kKMGTP]i?)?(B|b|bit)$");
    case Field::Type::kRate:
      return quantity("([kKMGTP]i?)?(B|b|bit)(ps|/s)$");
    case Field::Type::kPower:
      return quantity("[kM]?W$");
    default:  // YAML reads the name 7 as a number.
      return {{"type", node.choices.empty() ? SchemaJson{"string", "number"} : SchemaJson("string")}};
  }
}

SchemaJson json_schema_of(const SchemaNode& node) {
  SchemaJson json;
  if (node.type == Field::Type::kSection) {
    json = {{"type", node.catalog.empty() ? SchemaJson("object") : SchemaJson{"object", "string"}},
            {"additionalProperties", false}};
    for (const SchemaNode& child : node.children) {
      json["properties"][child.name()] = json_schema_of(child);
      json["properties"][child.name()]["description"] = child.help;
      if (child.required) json["required"].push_back(child.name());
    }
  } else if (node.type == Field::Type::kList) {
    json = {{"type", "array"}, {"items", json_schema_of(node.children.front())}};
  } else if (node.type == Field::Type::kMap) {
    json = {{"type", "object"}, {"additionalProperties", json_schema_of(node.children.front())}};
  } else if (node.type == Field::Type::kOverrides) {
    json = {{"type", "object"}};
  } else {
    json = describe_scalar(node);
  }
  const bool is_text = node.type > Field::Type::kNumber;
  if (node.default_value)
    json["default"] = is_text ? SchemaJson(*node.default_value) : SchemaJson::parse(*node.default_value);
  if (node.least && !is_text) json["minimum"] = SchemaJson::parse(node.least->text);
  if (node.most && !is_text) json["maximum"] = SchemaJson::parse(node.most->text);
  for (const Choice& choice : node.choices) json["enum"].push_back(choice.name);
  return json;
}

}  // namespace

std::string json_schema() {
  SchemaJson json{{"$schema", "https://json-schema.org/draft/2020-12/schema"}, {"title", "tenantsim scenario"}};
  json.update(json_schema_of(scenario_schema()));
  return json.dump(2) + '\n';
}

}  // namespace tenantsim
