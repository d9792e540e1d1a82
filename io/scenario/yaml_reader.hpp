#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "io/scenario/key_locations.hpp"
#include "io/scenario/yaml_tree.hpp"
#include "sim/parameters.hpp"

namespace tenantsim {

/// `file` is for messages. Throws InputError.
YamlTree parse_yaml(const std::string& text, const std::filesystem::path& file);

// These read YAML into declared settings, on top of the values that those have, and throw InputError. A list is
// replaced. A section or a map keeps the keys that are not mentioned, unless clear_if_replaced() resets it.

/// `is_stored` is for a scenario that was stored with results, where a point is always a decimal point. The
/// top-level key `left_out` is not read.
void read_yaml(const YamlTree& yaml, const std::filesystem::path& file, Field& root, KeyLocations& origins,
               bool is_stored, std::string_view left_out = {});
void read_yaml(const std::string& text, const std::filesystem::path& file, Field& root, KeyLocations& origins);
/// Returns the keys of the sections and map entries that it sets to null, which the caller has to remove.
std::vector<std::string> apply_override(const Override& change, Field& root, KeyLocations& origins);

/// If the section names an entry of its catalog, fills in from that entry the keys that the user left out.
void fill_from_catalog(Field& section, const Parameter& parameter, const std::string& key, const KeyLocations& origins);

/// Reads a whole built-in catalog into a map.
void read_catalog(std::string_view catalog, Field& entries);

std::vector<std::string> catalog_names(std::string_view catalog);

}  // namespace tenantsim
