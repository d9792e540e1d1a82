#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tenantsim {

/// 'Did you mean "x"?', if one of `known` is so close to the name that it is likely a typo.
std::optional<std::string> did_you_mean(std::string_view name, const std::vector<std::string>& known);

}  // namespace tenantsim
