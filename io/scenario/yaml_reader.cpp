#include "io/scenario/yaml_reader.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "io/files/embedded.hpp"
#include "io/scenario/grouped_numbers.hpp"
#include "io/scenario/replacement.hpp"
#include "io/scenario/schema.hpp"
#include "io/scenario/unset_mark.hpp"
#include "io/scenario/walk.hpp"
#include "io/text/unicode.hpp"
#include "models/workload/request.hpp"
#include "sim/error.hpp"
#include "sim/spelling.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

// Limits on the expanded scenario. With aliases, a small file can expand to a huge one, or can contain itself.
constexpr int kMaxYamlValues = 2'000'000;
constexpr int kMaxYamlDepth = 32;
constexpr std::size_t kMaxMapEntries = 10'000;

struct YamlEntry {
  std::string name;
  int line = 0;
  const YamlNode* value = nullptr;
};

/// Whether wrong indentation could have put the schema's key `home` in `section`: that is, whether `section` is around
/// the key's proper section or inside it.
bool could_be_misindented(const std::string& section, const std::string& home) {
  if (section.empty()) return true;
  const std::vector<std::string> given = split(section, '.');
  const std::vector<std::string> wanted = split(home, '.');
  for (std::size_t i = 0; i < std::min(given.size(), wanted.size() - 1); ++i) {
    if (given[i] != wanted[i] && wanted[i] != "N" && wanted[i] != "NAME") return false;
  }
  return true;
}

class SettingsReader {
 public:
  /// With a `fixed_line`, the YAML is the value of an override, and every message names the override's line.
  SettingsReader(KeyLocations& origins, std::filesystem::path file, std::optional<int> fixed_line = std::nullopt)
      : origins_(origins), file_(std::move(file)), fixed_line_(fixed_line) {}

  void allow_ambiguous_points() { allows_ambiguous_points_ = true; }
  /// The sections and entries that an override has set to null.
  const std::vector<std::string>& removed() const { return removed_; }

  YamlTree parse(const std::string& text) const {
    try {
      return YamlTree(text);
    } catch (const YamlError& error) {
      refuse(error.line(), "", error.what());
    }
  }

  void read(const YamlNode& node, int line, Field& field, const Parameter& parameter, const std::string& key) {
    count(line, key);
    if (field.type() == Field::Type::kOptional) {
      if (!node.is_null()) return read(node, line, *field.insert(""), parameter, key);
      origins_.forget(key);
      if (key.starts_with("tenants.")) origins_.record(unset_mark(key), place(line));
      return field.clear();
    }
    if (removes(node) && field.type() == Field::Type::kSection) return removed_.push_back(key);
    if (!key.empty()) origins_.record(key, place(line));
    switch (field.type()) {
      case Field::Type::kSection:
        return read_section(node, line, field, parameter, key);
      case Field::Type::kList:
        return read_list(node, line, field, parameter, key);
      case Field::Type::kMap:
        return read_map(node, line, field, parameter, key);
      case Field::Type::kOverrides:
        return read_overrides(node, line, field.overrides(), key);
      default:
        return read_scalar(node, line, field, parameter, key);
    }
  }

  /// Follows the dotted `path` down from a field, and reads the value there.
  void read_at(std::string_view path, const YamlNode& node, Field& field, const Parameter& parameter,
               const std::string& key) {
    if (path.empty()) return read(node, 0, field, parameter, key);
    if (field.type() == Field::Type::kOptional) return read_at(path, node, *field.insert(""), parameter, key);
    if (!key.empty() && !origins_.has(key)) origins_.record(key, place(0));
    std::string name(path.substr(0, path.find('.')));
    const auto rest = [&] { return path.substr(std::min(path.size(), name.size() + 1)); };
    if (field.type() == Field::Type::kSection) {
      Parameters parameters(field);
      const Parameter& inner = find(parameters, name, 0, key);
      return read_at(rest(), node, *inner.field, inner, dotted(key, name));
    }
    if (field.type() != Field::Type::kList && field.type() != Field::Type::kMap) {
      refuse(0, key, fmt::format("it has no key {} inside. Set it as a whole.", quote(path)));
    }
    std::vector<std::string> names;
    Field::Pointer longest;  // A name may itself contain dots.
    for (auto& [existing, entry] : field.entries()) {
      names.push_back(existing);
      if ((path != existing && !path.starts_with(existing + '.')) || (longest && existing.size() < name.size()))
        continue;
      name = existing;
      longest = std::move(entry);
    }
    if (removes(node) && rest().empty()) return remove_entry(field, names, name, key);
    if (longest) return read_at(rest(), node, *longest, parameter, dotted(key, name));
    if (field.type() == Field::Type::kList) {
      refuse(0, key, fmt::format("there is no item {}. It has {}, numbered from 0.", quote(name), names.size()));
    }
    if (parameter.is_required && !rest().empty()) {  // A misspelled name must not add a pool.
      refuse(0, key,
             fmt::format("there is no {}. {} To add one, set it as a whole.", quote(name), suggest(name, names)));
    }
    read_at(rest(), node, *field.insert(name), parameter, dotted(key, name));
  }

  /// A map's entries, followed by those that it inherits through merge keys (<<).
  std::vector<YamlEntry> entries(const YamlNode& node, int line, const std::string& key, int depth = 0) {
    if (node.is_null()) return {};
    if (!node.is_map()) refuse(line, key, "keys with values belong here. Write `key: value` lines, or {key: value}.");
    if (depth > kMaxYamlDepth) refuse(line, key, "it is merged into itself. Remove the alias.");
    std::vector<YamlEntry> all;
    std::vector<YamlEntry> merged;
    std::set<std::string> seen;
    for (std::size_t i = 0; i < node.keys.size(); ++i) {
      const YamlEntry entry{composed_name(node.keys[i]->text), node.keys[i]->line, node.values[i]};
      count(entry.line, key);
      check_name(entry.name, entry.line, key);
      if (entry.name.empty()) refuse(entry.line, key, "a key is empty, or is not text. Put its name in quotes.");
      if (!seen.insert(entry.name).second) refuse(entry.line, dotted(key, entry.name), "it is given twice. Keep one.");
      if (entry.name != "<<") {
        all.push_back(entry);
        continue;
      }
      for (const YamlNode* source : entry.value->is_list() ? entry.value->values : std::vector{entry.value}) {
        for (const YamlEntry& inherited : entries(*source, entry.line, key, depth + 1)) merged.push_back(inherited);
      }
    }
    for (const YamlEntry& entry : merged) {
      if (seen.insert(entry.name).second) all.push_back(entry);
    }
    return all;
  }

 private:
  std::string place(int line) const {
    return file_.empty() ? "command line"
                         : fmt::format("{}:{}", file_.string(), std::max(1, fixed_line_.value_or(line)));
  }

  [[noreturn]] void refuse(int line, std::string_view key, std::string_view message) const {
    throw InputError(fmt::format("{}: {}{}{}", place(line), printable(key), key.empty() ? "" : ": ", message));
  }

  /// In a file, null is an empty section.
  bool removes(const YamlNode& node) const { return fixed_line_ && node.is_null(); }

  void remove_entry(const Field& field, const std::vector<std::string>& names, const std::string& name,
                    const std::string& key) {
    if (field.type() == Field::Type::kList) refuse(0, key, "an item of a list cannot be removed. Set the whole list.");
    if (std::ranges::count(names, name) == 0)
      refuse(0, key, fmt::format("there is no {} to remove. {}", quote(name), suggest(name, names)));
    removed_.push_back(dotted(key, name));
  }

  void count(int line, const std::string& key) {
    if (++values_ <= kMaxYamlValues) return;
    refuse(line, key,
           fmt::format("the scenario is past the limit of {} keys and values, with its aliases expanded. "
                       "Move its jobs to a trace.",
                       with_commas(kMaxYamlValues)));
  }

  void check_name(const std::string& name, int line, const std::string& key) const {
    if (name.size() <= kLongestName && name.find('\0') == std::string::npos) return;
    refuse(
        line, key,
        fmt::format("{} is longer than {} bytes, or contains a NUL character. Shorten it.", quote(name), kLongestName));
  }

  const Parameter& find(Parameters& parameters, const std::string& name, int line, const std::string& key) const {
    if (const Parameter* parameter = parameters.find(name)) return *parameter;
    std::string fix = suggest(name, parameters.keys());
    std::vector<std::string> homes = keys_ending_in(name);
    std::erase_if(homes, [&](const std::string& home) { return !could_be_misindented(key, home); });
    if (!homes.empty() && !did_you_mean(name, parameters.keys())) {
      fix = fmt::format("It belongs at {}; check the nesting.", join(homes, " or "));
    }
    if (looks_like_digit_group(name)) fix = kUngroupedAdvice;
    if (name.find(':') != std::string::npos) fix = "Put a space after the colon.";
    if (name.find('.') != std::string::npos && parameters.find(name.substr(0, name.find('.'))) != nullptr) {
      fix = "Dotted keys are for --set and variants. Here, nest them: `a: {b: value}`.";
    }
    refuse(line, dotted(key, name), "unknown key. " + fix);
  }

  void read_scalar(const YamlNode& node, int line, Field& field, const Parameter& parameter, const std::string& key) {
    if (node.is_null()) refuse(line, key, "it has no value. Give one, or leave the key out.");
    if (!node.is_scalar()) refuse(line, key, "one value belongs here, not a list or more keys. Write `key: value`.");
    // A pool's `names` is one list of all its hosts.
    if (field.type() == Field::Type::kText && parameter.key != "names") check_name(node.text, line, key);
    try {
      if (!allows_ambiguous_points_ && field.type() != Field::Type::kText)
        refuse_grouped(parameter.key, field.type(), node.text);
      const bool is_file = field.type() == Field::Type::kFile;
      parameter.assign(field, is_file ? (file_.parent_path() / node.text).string() : composed_name(node.text));
    } catch (const ValueError& error) {
      refuse(line, key, error.what());
    }
  }

  void read_section(const YamlNode& node, int line, Field& field, const Parameter& parameter, const std::string& key) {
    const bool only_a_name = node.is_scalar() && !parameter.catalog.empty();
    if (only_a_name) origins_.forget_inside(key);
    const std::vector<YamlEntry> all = only_a_name
                                           ? std::vector{YamlEntry{std::string(parameter.catalog_key), line, &node}}
                                           : entries(node, line, key);
    std::vector<std::string> given;
    for (const YamlEntry& entry : all) {
      if (!entry.value->is_null()) given.push_back(entry.name);
    }
    clear_if_replaced(field, parameter, key, given, origins_);
    Parameters parameters(field);
    for (const YamlEntry& entry : all) {
      const Parameter& inner = find(parameters, entry.name, entry.line, key);
      read(*entry.value, entry.line, *inner.field, inner, dotted(key, entry.name));
    }
  }

  void read_list(const YamlNode& node, int line, Field& field, const Parameter& parameter, const std::string& key) {
    if (!node.is_null() && !node.is_list()) refuse(line, key, "a list belongs here. Write [a, b], or `- a` lines.");
    field.clear();
    origins_.forget_inside(key);
    std::size_t index = 0;
    for (const YamlNode* item : node.values) {
      if (item->is_null()) refuse(line, key, fmt::format("item {} is empty. Fill it in, or remove it.", index));
      read(*item, item->line, *field.insert(""), parameter, dotted(key, std::to_string(index++)));
    }
  }

  void read_map(const YamlNode& node, int line, Field& field, const Parameter& parameter, const std::string& key) {
    if (node.is_null()) {
      field.clear();
      origins_.forget_inside(key);
    }
    const std::vector<YamlEntry> all = entries(node, line, key);
    if (all.size() > kMaxMapEntries) {
      refuse(line, key, fmt::format("it is past the limit of {} entries. Merge some.", with_commas(kMaxMapEntries)));
    }
    for (const YamlEntry& entry : all) {
      const std::string inner = dotted(key, entry.name);
      if (removes(*entry.value) && origins_.has(inner)) {
        removed_.push_back(inner);
      } else if (removes(*entry.value) && field.insert(entry.name)->type() == Field::Type::kSection) {
        origins_.record(inner, place(entry.line));  // A new name, such as that of a tenant without settings.
      } else {
        read(*entry.value, entry.line, *field.insert(entry.name), parameter, inner);
      }
    }
  }

  void read_overrides(const YamlNode& node, int line, Overrides& out, const std::string& key) {
    out.clear();
    for (const YamlEntry& entry : entries(node, line, key)) {
      check_size_and_depth(*entry.value, entry.line, key, 0);
      out.push_back({entry.name, flow_text(*entry.value), file_.string(), fixed_line_.value_or(entry.line)});
    }
  }

  void check_size_and_depth(const YamlNode& node, int line, const std::string& key, int depth) {
    count(line, key);
    if (depth > kMaxYamlDepth) refuse(line, key, "it is nested too deeply, or contains itself. Flatten it.");
    for (const YamlNode* value : node.values) check_size_and_depth(*value, line, key, depth + 1);
  }

  KeyLocations& origins_;
  std::filesystem::path file_;
  std::optional<int> fixed_line_;
  std::vector<std::string> removed_;
  int values_ = 0;
  bool allows_ambiguous_points_ = false;
};

std::string catalog_file(std::string_view catalog) { return fmt::format("catalog/{}.yaml", catalog); }

/// Each built-in catalog is parsed once, when it is first needed: thousands of jobs may each name an entry.
const std::vector<YamlEntry>& catalog_entries(std::string_view catalog) {
  struct Parsed {
    YamlTree yaml;
    std::vector<YamlEntry> entries;
  };
  static std::mutex mutex;
  static std::map<std::string, Parsed, std::less<>> catalogs;
  const std::scoped_lock lock(mutex);
  if (const auto known = catalogs.find(catalog); known != catalogs.end()) return known->second.entries;
  const std::string file = catalog_file(catalog);
  KeyLocations unrecorded;
  SettingsReader reader(unrecorded, file);
  Parsed& added = catalogs.emplace(catalog, Parsed{reader.parse(std::string(embedded_file(file)))}).first->second;
  added.entries = reader.entries(added.yaml.root(), 1, "");
  return added.entries;
}

}  // namespace

YamlTree parse_yaml(const std::string& text, const std::filesystem::path& file) {
  KeyLocations unrecorded;
  return SettingsReader(unrecorded, file).parse(text);
}

void read_yaml(const YamlTree& yaml, const std::filesystem::path& file, Field& root, KeyLocations& origins,
               bool is_stored, std::string_view left_out) {
  SettingsReader reader(origins, file);
  if (is_stored) reader.allow_ambiguous_points();
  YamlNode top = yaml.root();
  const auto key = left_out.empty() ? top.keys.end() : std::ranges::find(top.keys, left_out, &YamlNode::text);
  if (key != top.keys.end()) {
    top.values.erase(top.values.begin() + (key - top.keys.begin()));
    top.keys.erase(key);
  }
  reader.read(top, 1, root, {}, "");
}

void read_yaml(const std::string& text, const std::filesystem::path& file, Field& root, KeyLocations& origins) {
  read_yaml(parse_yaml(text, file), file, root, origins, /*is_stored=*/false);
}

std::vector<std::string> apply_override(const Override& change, Field& root, KeyLocations& origins) {
  SettingsReader reader(origins, change.file, change.line);
  reader.read_at(composed_name(change.key), reader.parse(change.value).root(), root, {}, "");
  return reader.removed();
}

void fill_from_catalog(Field& section, const Parameter& parameter, const std::string& key,
                       const KeyLocations& origins) {
  Parameters parameters(section);
  Field::Pointer holder;
  const Field* chosen = present(*parameters.find(parameter.catalog_key)->field, holder);
  if (chosen == nullptr) return;

  KeyLocations unrecorded;
  SettingsReader reader(unrecorded, catalog_file(parameter.catalog));
  // If the user set part of a section, the rest of it is filled in key by key.
  const std::function<void(const YamlEntry&, const std::string&)> fill = [&](const YamlEntry& outer,
                                                                             const std::string& path) {
    for (const YamlEntry& given : reader.entries(*outer.value, outer.line, "")) {
      const std::string inner = dotted(path, given.name);
      if (!origins.has(dotted(key, inner))) {
        reader.read_at(inner, *given.value, section, parameter, "");
      } else if (given.value->is_map()) {
        fill(given, inner);
      }
    }
  };
  for (const YamlEntry& entry : catalog_entries(parameter.catalog)) {
    if (entry.name == lower(chosen->text())) return fill(entry, "");
  }
  throw InputError(origins.locate(dotted(key, parameter.catalog_key),
                                  fmt::format("the catalog has no {}. {}", quote(chosen->text()),
                                              suggest(chosen->text(), catalog_names(parameter.catalog)))));
}

void read_catalog(std::string_view catalog, Field& entries) {
  KeyLocations unrecorded;
  read_yaml(std::string(embedded_file(catalog_file(catalog))), catalog_file(catalog), entries, unrecorded);
}

std::vector<std::string> catalog_names(std::string_view catalog) {
  std::vector<std::string> names;
  for (const YamlEntry& entry : catalog_entries(catalog)) names.push_back(entry.name);
  return names;
}

}  // namespace tenantsim
