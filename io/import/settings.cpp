#include "io/import/settings.hpp"

#include <algorithm>
#include <map>
#include <span>

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>

namespace tenantsim {
namespace {

void append_nested_settings(std::span<ImportedSetting> settings, std::size_t depth, std::string& text) {
  std::map<std::string, std::size_t> order;
  for (const ImportedSetting& setting : settings) order.try_emplace(setting.path[depth], order.size());
  std::ranges::stable_sort(settings, {}, [&](const ImportedSetting& setting) { return order[setting.path[depth]]; });
  for (auto first = settings.begin(); first != settings.end();) {
    const std::string key = first->path[depth];
    const auto last =
        std::find_if(first, settings.end(), [&](const ImportedSetting& s) { return s.path[depth] != key; });
    text += fmt::format("{}{:{}}{}:", depth == 0 ? "\n" : "", "", 2 * depth, yaml_text(key));
    if (first->path.size() == depth + 1) {
      text += fmt::format("{}{}{}{}\n", first->yaml.empty() ? "" : " ", first->yaml,
                          first->comment.empty() ? "" : "  # ", first->comment);
      for (const std::string& item : first->items) text += fmt::format("{:{}}- {}\n", "", 2 * depth + 2, item);
    } else {
      text += '\n';
      append_nested_settings({first, last}, depth + 1, text);
    }
    first = last;
  }
}

}  // namespace

std::string yaml_text(const std::string& text) {
  YAML::Emitter out;
  out << text;
  return out.c_str();
}

std::string yaml_list(const std::vector<std::string>& texts) {
  YAML::Emitter out;
  out << YAML::Flow << YAML::BeginSeq;
  for (const std::string& text : texts) out << text;
  out << YAML::EndSeq;
  return out.c_str();
}

std::string settings_as_yaml(std::vector<ImportedSetting> settings) {
  std::string text;
  append_nested_settings(settings, 0, text);
  return text;
}

}  // namespace tenantsim
