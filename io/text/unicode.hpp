#pragma once

#include <string>
#include <string_view>

namespace tenantsim {

/// The name in Unicode's composed form (NFC), so that an accent typed with its letter equals one that follows it, as
/// in the names that macOS gives files. Text that is not UTF-8, or is too long for a name, is kept as it is.
std::string composed_name(std::string_view name);

}  // namespace tenantsim
