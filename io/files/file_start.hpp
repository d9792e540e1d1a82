#pragma once

#include <string>

#include "sim/text_file.hpp"

namespace tenantsim {

/// The first megabyte of a file, unchecked, from which to tell its format. It is empty if the file cannot be read.
TextFile read_file_start(const std::string& path);

}  // namespace tenantsim
