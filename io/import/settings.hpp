#pragma once

#include <map>
#include <string>
#include <vector>

namespace tenantsim {

/// One key of the scenario that `import` writes.
struct ImportedSetting {
  std::vector<std::string> path;
  std::string yaml;  ///< The value, already as YAML.
  std::string comment;
  std::vector<std::string> items;  ///< In place of `yaml`: the items of a list, which get a line each.
};

/// The keys inside one section of the scenario, each with its value as YAML.
using SectionSettings = std::map<std::vector<std::string>, std::string>;

/// The text as a YAML value or key, in quotes if it needs them.
std::string yaml_text(const std::string& text);
/// The texts as a YAML list on one line.
std::string yaml_list(const std::vector<std::string>& texts);

/// The settings as nested YAML. Keys keep the order in which they first appear.
std::string settings_as_yaml(std::vector<ImportedSetting> settings);

}  // namespace tenantsim
