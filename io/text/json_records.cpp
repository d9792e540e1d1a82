#include "io/text/json_records.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/core.h>

#include "io/text/json.hpp"
#include "metrics/table/checked_json.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {

bool JsonRecords::has_key(const TextFile& file, std::string_view key) {
  const std::string_view start = std::string_view(file.text).substr(0, 65'536);
  const std::string quoted = fmt::format("\"{}\"", key);
  for (std::size_t at = start.find(quoted); at != std::string_view::npos; at = start.find(quoted, at + 1)) {
    if (trim(start.substr(at + quoted.size())).starts_with(':')) return true;
  }
  return false;
}

void JsonRecords::read(std::string_view list_key, std::string_view skipped_key, const Visitor& visit,
                       const Visitor& visit_rest) {
  constexpr int kDeepest = 32;
  std::istringstream stream(file_.text);
  const auto update_line = [&] {
    move_to(static_cast<std::size_t>(stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in)));
  };
  int list_depth = 0;
  bool in_list = true;
  const auto take = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    using enum Json::parse_event_t;
    const auto is_key = [&](std::string_view name) {
      return event == key && parsed.get_ref<const std::string&>() == name;
    };
    if (depth == 0 && !list_key.empty() && (event == object_start || event == object_end)) {
      list_depth = 1;
      return true;
    }
    if (depth == 1 && event == key) {
      in_list = is_key(list_key);
      return true;
    }
    if (depth < kDeepest && (!in_list || depth > list_depth + 1))
      return depth != list_depth + 2 || !is_key(skipped_key);
    if (depth == list_depth && (event == array_start || event == array_end)) return true;
    if (depth == list_depth + 1 && event == object_end) {
      visit(parsed);
      return false;
    }
    update_line();
    if (depth != list_depth + 1 || event != object_start) refuse("this is not a job in a list of jobs.");
    return true;
  };
  try {
    const Json rest = Json::parse(stream, take);
    if (visit_rest) visit_rest(rest);
  } catch (const Json::exception& error) {
    update_line();

    throw InputError(fmt::format("{}:{}: this is not valid JSON: {}. Correct it, or copy the file again.", file_.name,
                                 line_, printable(json_error_text(error).substr(0, 200))));
  }
}

void JsonRecords::move_to(std::size_t offset) {
  for (; offset_ + 1 < std::min(offset, file_.text.size()); ++offset_) line_ += file_.text[offset_] == '\n' ? 1 : 0;
}

void JsonRecords::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}:{}: {} {}", file_.name, line_, cause, shape_));
}

std::string JsonRecords::text(const Json& object, const char* key) const {
  const auto value = object.find(key);
  if (value == object.end() || value->is_null()) return {};
  if (value->is_structured()) refuse(fmt::format("{} is not text.", key));
  return value->is_string() ? std::string(trim(value->get_ref<const std::string&>())) : value->dump();
}

std::vector<std::reference_wrapper<const JsonRecords::Json>> JsonRecords::list(const Json& object,
                                                                               const char* key) const {
  if (!object.is_object()) refuse(fmt::format("the item that should contain {} is not an object.", key));
  const auto value = object.find(key);
  if (value == object.end() || value->is_null()) return {};
  if (!value->is_array()) refuse(fmt::format("{} is not a list.", key));
  const auto& items = value->get_ref<const Json::array_t&>();
  return {items.begin(), items.end()};
}

}  // namespace tenantsim
