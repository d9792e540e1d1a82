#include "metrics/table/json_text.hpp"

#include "metrics/table/checked_json.hpp"

namespace tenantsim {

using Json = nlohmann::json;

std::string text_of_json(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

std::string compact_json(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace tenantsim
