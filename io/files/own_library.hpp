#pragma once

#include <filesystem>

namespace tenantsim {

/// The path of libtenantsim.so, from which the other files of an installation are found.
std::filesystem::path own_library();

}  // namespace tenantsim
