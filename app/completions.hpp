#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenantsim {

struct Completion {
  std::string word;  ///< The whole word. If it ends in . or =, more must follow it.
  std::string help;
};

/// What the last word of a command line may become. If there is nothing, the shell offers the names of files.
std::vector<Completion> completions_of(std::string_view line);

}  // namespace tenantsim
