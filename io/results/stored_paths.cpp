#include "io/results/stored_paths.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include <yaml-cpp/yaml.h>

#include "io/text/json.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;

/// Whether a path can begin at this position, rather than in the middle of a word or of a longer path.
bool starts_a_path(std::string_view text, std::size_t at) {
  return at == 0 || std::string_view(" \t\n\"'[{(,:=").find(text[at - 1]) != std::string_view::npos;
}

bool may_have_a_path(std::string_view text) {
  for (std::size_t at = text.find('/'); at != std::string_view::npos; at = text.find('/', at + 1)) {
    if (starts_a_path(text, at)) return true;
  }
  return false;
}

/// The values of variants and studies have no type until they are applied, so paths are recognised by their text.
void collect_absolute_paths(const YAML::Node& node, const std::string& key, std::set<std::string>& paths) {
  if (node.IsScalar()) {
    std::error_code unknown;
    if (node.Scalar().starts_with('/') && (key.ends_with("file") || fs::is_regular_file(node.Scalar(), unknown)))
      paths.insert(node.Scalar());
    return;
  }
  for (const auto& entry : node) {
    if (node.IsMap()) {
      collect_absolute_paths(entry.second, entry.first.Scalar(), paths);
    } else {
      collect_absolute_paths(entry, key, paths);
    }
  }
}

/// Adds "./" where the name would otherwise need quotes in YAML.
std::string as_plain_yaml_path(const std::string& name) {
  const bool is_plain = !name.empty() && (std::isalnum(static_cast<unsigned char>(name[0])) != 0 || name[0] == '.');
  return is_plain ? name : "./" + name;
}

}  // namespace

StoredPaths::StoredPaths(const std::vector<std::string_view>& scenarios, const std::vector<fs::path>& others) {
  std::set<std::string> paths;
  for (const std::string_view scenario : scenarios) {
    if (may_have_a_path(scenario)) collect_absolute_paths(YAML::Load(std::string(scenario)), "", paths);
  }
  for (const fs::path& other : others) {
    if (other.is_absolute()) paths.insert(other.string());
  }
  std::map<fs::path, std::set<std::string>> by_file_name;
  const auto normal = [](const std::string& path) { return fs::path(path).lexically_normal(); };
  for (const std::string& path : paths) by_file_name[normal(path).filename()].insert(normal(path).string());
  for (const std::string& path : paths) {
    const std::string whole = normal(path).string();
    std::size_t slash = whole.rfind('/');
    const auto ends_alike = [&](const std::string& other) {
      return other != whole && other.ends_with(std::string_view(whole).substr(slash));
    };
    while (slash > 0 && std::ranges::any_of(by_file_name[normal(path).filename()], ends_alike))
      slash = whole.rfind('/', slash - 1);
    names_[path] = as_plain_yaml_path(whole.substr(slash + 1));
  }
}

std::string StoredPaths::relative_to(const fs::path& folder, std::string text) const {
  Names relative;
  for (const auto& entry : names_) {
    std::error_code unknown;
    const fs::path path(entry.first);
    const fs::path relative_folder = fs::relative(path.parent_path(), fs::absolute(folder), unknown);
    if (!unknown) relative[entry.first] = as_plain_yaml_path((relative_folder / path.filename()).string());
  }
  return renamed(std::move(text), relative);
}

std::string StoredPaths::renamed(std::string text, const Names& names) {
  if (!may_have_a_path(text)) return text;
  const auto replace = [&](const std::string& path, const std::string& name) {
    for (std::size_t at = text.find(path); at != std::string::npos; at = text.find(path, at + 1)) {
      if (starts_a_path(text, at)) text.replace(at, path.size(), name);
    }
  };
  for (const auto& [path, name] : names) {
    replace(path, name);
    if (path.find_first_of("\"\\") != std::string::npos) replace(json_escaped(path), json_escaped(name));
  }
  return text;
}

Results without_paths(Results results, const std::vector<fs::path>& others) {
  std::vector<std::string_view> scenarios{results.scenario};
  const Table* variants = find_table(results.tables, "variants");
  if (const Column* own = variants != nullptr ? variants->find("scenario") : nullptr)
    scenarios.insert(scenarios.end(), own->labels.begin(), own->labels.end());
  const StoredPaths paths(scenarios, others);
  results.scenario = paths.shortened(std::move(results.scenario));
  results.summary = paths.shortened(std::move(results.summary));
  for (Table& table : results.tables) {
    for (Column& column : table.columns) {
      if (column.labels.characters().find('/') == std::string_view::npos) continue;
      PackedTexts shortened;
      for (const std::string_view label : column.labels) shortened.push_back(paths.shortened(std::string(label)));
      column.labels = std::move(shortened);
    }
  }
  return results;
}

}  // namespace tenantsim
