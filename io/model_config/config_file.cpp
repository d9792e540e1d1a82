#include "io/model_config/config_file.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "io/model_config/model_classes.hpp"
#include "metrics/table/checked_json.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "sim/units.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

constexpr int kDeepestModelConfig = 32;
constexpr double kLargestConfigCount = 1e9;

std::string json_scalar_text(const Json& json) { return json.is_string() ? json.get<std::string>() : json.dump(); }

/// Python writes NaN and Infinity, which JSON lacks. Quoting them makes them an error only where a number is needed.
std::string with_non_numbers_quoted(std::string_view text) {
  std::string out;
  bool in_string = false;
  while (!text.empty()) {
    std::size_t length = in_string && text.front() == '\\' ? 2 : 1;
    if (text.front() == '"') in_string = !in_string;
    std::string_view quotes;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || !text.starts_with(word)) continue;
      length = word.size();
      quotes = "\"";
    }
    out.append(quotes).append(text.substr(0, length)).append(quotes);
    text.remove_prefix(std::min(length, text.size()));
  }
  return out;
}

}  // namespace

ConfigFile::ConfigFile(const TextFile& file) : name_(file.name) {
  if (file.text.starts_with("version https://git-lfs")) {
    refuse(1, "this is a Git LFS pointer, not the file itself. Run `git lfs pull`.");
  }
  values_ = parse(with_non_numbers_quoted(file.text));
  // A multimodal model has its language model in a nested section.
  for (const std::string_view section :
       {"text_config", "llm_config", "language_config", "thinker_config.text_config"}) {
    const auto found = values_.find(section);
    if (found != values_.end() && found->second.kind == Value::Kind::kObject) section_ = fmt::format("{}.", section);
  }
  const Found<std::string> type = word({"model_type"});
  family_ = type.value;
  if (const std::optional<std::string> defaults = class_defaults(family_)) defaults_ = parse(*defaults);
  for (auto& [key, value] : defaults_) value.line = type.line;
}

std::optional<ConfigFile::Found<double>> ConfigFile::number(Names names) const {
  const Value* found = find(names);
  if (found == nullptr) return std::nullopt;
  const double value = found->kind == Value::Kind::kNumber ? to_number(found->text).value_or(-1) : -1;
  if (value < 0 || value > kLargestConfigCount) refuse(*found, "a number from 0 to 1,000,000,000");
  return Found<double>{value, found->line, found->key};
}

std::optional<ConfigFile::Found<std::int64_t>> ConfigFile::count(Names names, int least) const {
  const Value* found = find(names);
  if (found == nullptr) return std::nullopt;
  const std::vector<std::string>& items = found->items;
  if (std::ranges::adjacent_find(items, std::not_equal_to()) != items.end()) {
    refuse(
        found->line,
        fmt::format(
            "{}: it differs from layer to layer, and unequal layers are not modelled. Replace the list with its mean.",
            found->key));
  }
  double value = found->kind == Value::Kind::kNumber ? to_number(found->text).value_or(-1) : -1;
  if (!items.empty()) value = to_number(items.front()).value_or(-1);
  if (value < least || value > kLargestConfigCount || value != std::floor(value)) {
    refuse(*found, fmt::format("one whole number from {} to 1,000,000,000", least));
  }
  return Found<std::int64_t>{static_cast<std::int64_t>(value), found->line, found->key};
}

std::optional<ConfigFile::Found<bool>> ConfigFile::flag(Names names) const {
  const Value* found = find(names);
  if (found == nullptr) return std::nullopt;
  if (found->kind != Value::Kind::kFlag) refuse(*found, "true or false");
  return Found<bool>{found->text == "true", found->line, found->key};
}

ConfigFile::Found<std::string> ConfigFile::word(Names names) const {
  const Value* found = find(names);
  if (found == nullptr) return {"", 1};
  if (found->kind != Value::Kind::kText) refuse(*found, "a name in quotes");
  return {lower(trim(found->text)), found->line, found->key};
}

std::optional<ConfigFile::Found<std::vector<std::string>>> ConfigFile::list(Names names) const {
  const Value* found = find(names);
  if (found == nullptr || found->kind != Value::Kind::kList) return std::nullopt;
  return Found<std::vector<std::string>>{found->items, found->line, found->key};
}

bool ConfigFile::is_text(Names names) const {
  const Value* found = find(names);
  return found != nullptr && found->kind == Value::Kind::kText;
}

std::optional<ConfigFile::Found<bool>> ConfigFile::in_use(Names names) const {
  for (const std::string_view name : names) {
    const Value* found = find({name});
    if (found == nullptr || found->text == "false" || to_number(found->text) == 0) continue;
    const auto inner = values_.lower_bound(found->key + '.');
    const bool has_keys = inner != values_.end() && inner->first.starts_with(found->key + '.');
    if (found->kind == Value::Kind::kObject && !has_keys) continue;
    if (found->kind != Value::Kind::kList || !found->items.empty()) return Found<bool>{true, found->line, found->key};
  }
  return std::nullopt;
}

std::vector<std::string> ConfigFile::keys() const {
  std::vector<std::string> own;
  for (const auto& [key, value] : values_) {
    if (key.starts_with(section_) && key.find('.', section_.size()) == std::string::npos)
      own.push_back(key.substr(section_.size()));
  }
  return own;
}

void ConfigFile::refuse(int line, std::string_view message) const {
  throw InputError(fmt::format("{}:{}: {}", name_, line, message));
}

void ConfigFile::refuse(const Value& value, std::string_view wanted) const {
  std::string given = value.kind == Value::Kind::kText ? "the text " + quote(value.text) : value.text;
  if (value.kind == Value::Kind::kList) given = "a list";
  if (value.kind == Value::Kind::kObject) given = "an object";
  refuse(value.line, fmt::format("{}: it is {}. Write {}.", value.key, given, wanted));
}

ConfigFile::Values ConfigFile::parse(const std::string& text) const {
  using Event = Json::parse_event_t;
  using Kind = Value::Kind;
  std::istringstream stream(text);
  std::size_t counted_to = 0;
  int line = 1;
  // The parser reports no positions, but the stream's position is that of the current token.
  const auto line_at = [&](std::size_t offset) {
    for (; counted_to < std::min(offset, text.size()); ++counted_to) line += text[counted_to] == '\n';
    return line;
  };
  const auto kind_of = [](Event event, const Json& parsed) {
    if (event != Event::value) return event == Event::object_start ? Kind::kObject : Kind::kList;
    if (parsed.is_null() || parsed.is_boolean()) return parsed.is_null() ? Kind::kNull : Kind::kFlag;
    return parsed.is_number() ? Kind::kNumber : Kind::kText;
  };
  Values values;
  std::vector<std::string> path;
  int key_line = 1;
  const auto note = [&](int depth, Event event, const Json& parsed) {
    if (depth > kDeepestModelConfig) refuse(line, "it is nested too deeply for a model's config.json. Check the file.");
    if (event == Event::key) {
      path.resize(depth);
      path.back() = parsed.get<std::string>();
      key_line = line_at(stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    } else if (event == Event::object_end || event == Event::array_end) {
      path.resize(std::min<std::size_t>(path.size(), depth));
    } else if (depth > 0) {
      const std::string key = join(path, ".");
      const std::string shown = event == Event::value ? json_scalar_text(parsed) : "";
      if (std::ssize(path) == depth) values[key] = {printable(key), key_line, kind_of(event, parsed), shown};
      if (std::ssize(path) == depth - 1) values[key].items.push_back(lower(trim(shown)));
    }
    return true;
  };
  try {
    if (Json::parse(stream, note, /*allow_exceptions=*/true, /*ignore_comments=*/true).is_object()) return values;
  } catch (const Json::parse_error& error) {
    const std::string_view what = error.what();
    const std::string_view cause = what.substr(what.find(" - ") + 3);
    refuse(line_at(error.byte - 1),
           fmt::format("this is not valid JSON: {}. Correct it, or fetch the config.json again.",
                       printable(cause.substr(0, cause.find("; last read")))));
  } catch (const Json::out_of_range&) {
    refuse(key_line, "a number here is too large to read. Correct it.");
  }
  refuse(1, "this is not a JSON object. Give the model's config.json.");
}

const ConfigFile::Value* ConfigFile::find(Names names) const {
  bool is_null = false;  // An explicit null overrides the default.
  const auto look = [&](const Values& values, const std::string& section) -> const Value* {
    for (const std::string_view name : names) {
      const auto found = values.find(section + std::string(name));
      if (found != values.end() && found->second.kind != Value::Kind::kNull) return &found->second;
      is_null = is_null || found != values.end();
    }
    return nullptr;
  };
  const Value* own = look(values_, section_);
  const bool is_stated = own != nullptr || is_null;
  const Value* outer = look(values_, "");
  // A top-level tie_word_embeddings applies to the language model. Other top-level keys may describe another part.
  if (outer != nullptr && outer->key == "tie_word_embeddings" && (own == nullptr || outer->text == "true"))
    return outer;
  if (is_stated) return own;
  const Value* by_class = look(defaults_, "");
  return by_class == nullptr ? outer : by_class;
}

}  // namespace tenantsim
