#pragma once

#include <concepts>
#include <string>
#include <utility>
#include <vector>

namespace tenantsim {

/// The contents of a file. A large file is in many pieces, which can reuse the memory that a simulation has freed.
struct FileBytes {
  FileBytes() = default;
  FileBytes(std::convertible_to<std::string> auto text) { pieces.emplace_back(std::move(text)); }

  std::string joined() const {
    std::string all;
    for (const std::string& piece : pieces) all += piece;
    return all;
  }

  std::vector<std::string> pieces;
};

}  // namespace tenantsim
