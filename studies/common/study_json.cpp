#include "studies/common/study_json.hpp"

#include "io/text/json.hpp"
#include "metrics/table/checked_json.hpp"

namespace tenantsim {

using Json = nlohmann::json;

Json json_of(const Estimate& value) {
  return {{"mean", value.mean}, {"ci95", value.interval ? Json{value.low(), value.high()} : Json()}};
}

Json json_of(const Overrides& set) {
  Json json = Json::object();
  for (const Override& change : set) {
    const Json typed = try_parse_json(change.value);
    json[change.key] = typed.is_discarded() ? Json(change.value) : typed;
  }
  return json;
}

}  // namespace tenantsim
