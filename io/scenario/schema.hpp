#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/parameters.hpp"

namespace tenantsim {

/// The declaration of one key, or of the entries of a list or a map.
struct SchemaNode {
  std::string key;  ///< Dotted. An entry of a map is NAME, and one of a list is N.
  std::string help;
  Field::Type type = Field::Type::kSection;
  bool optional = false;
  bool required = false;
  bool takes_word = false;  ///< It also takes a date or a name.
  std::optional<std::string> default_value;
  std::optional<RangeEnd> least;
  std::optional<RangeEnd> most;
  std::vector<Choice> choices;
  std::string catalog;
  std::vector<SchemaNode> children;

  std::string name() const { return key.substr(key.rfind('.') + 1); }
};

SchemaNode scenario_schema();

/// The keys of the schema whose last parts are `name`.
std::vector<std::string> keys_ending_in(std::string_view name);

std::string json_schema();
/// The page docs/reference/scenario.md.
std::string reference_page();

}  // namespace tenantsim
