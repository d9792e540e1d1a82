#include "io/text/json.hpp"

#include "io/files/checksum.hpp"
#include "io/text/words.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

std::string checksum_of_other_members(Json object) {
  object.erase("checksum");
  return checksum(compact_json(object));
}

std::set<std::string> top_level_keys_before_error(std::string_view text) {
  std::set<std::string> keys;
  const auto collect_key = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth == 1 && event == Json::parse_event_t::key) keys.insert(parsed.get<std::string>());
    return depth == 0;
  };
  [[maybe_unused]] const Json discarded = Json::parse(text, collect_key, /*allow_exceptions=*/false);
  return keys;
}

}  // namespace

Json parse_json(std::string_view text) { return Json::parse(text); }

Json try_parse_json(std::string_view text) { return Json::parse(text, nullptr, /*allow_exceptions=*/false); }

std::string_view json_error_text(const std::exception& error) {
  const std::string_view message = error.what();
  return trim(message.substr(message.find(']') + 1));
}

std::string json_escaped(const std::string& text) {
  const std::string quoted = compact_json(text);
  return quoted.substr(1, quoted.size() - 2);
}

void add_json_checksum(Json& object) { object["checksum"] = checksum_of_other_members(object); }

bool has_valid_json_checksum(const Json& object) {
  return object.contains("checksum") && object["checksum"] == checksum_of_other_members(object);
}

JsonDocument::JsonDocument(std::string_view text) {
  try {
    root_ = std::make_shared<const Json>(parse_json(text));
    if (!root_->is_object()) return;
    for (const auto& member : root_->items()) keys_.insert(member.key());
    return;
  } catch (const Json::parse_error& error) {
    error_ =
        Error{line_number_at(text, error.byte), std::string(json_error_text(error)), error.byte > trim(text).size()};
  } catch (const Json::exception& error) {
    error_ = Error{.cause = std::string(json_error_text(error))};
  }
  keys_ = top_level_keys_before_error(text);
}

}  // namespace tenantsim
