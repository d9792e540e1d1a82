// What the commands declare, as data. Shell completion and the manual page are written from it.

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenantsim {

inline constexpr std::string_view kProgramHelp =
    "Simulates weeks of a shared GPU cluster: who waited, what slowed down, and why.";

struct DeclaredOption {
  std::string name;         ///< With its dashes. An argument has none.
  std::string placeholder;  ///< What follows the name, such as DIR. A flag has none.
  std::string help;
  bool required = false;
  bool repeats = false;
  std::vector<std::string> choices;  ///< If it takes one of a few words.

  bool is_argument() const { return !name.starts_with('-'); }
};

struct DeclaredCommand {
  std::string name;  ///< Empty for the options of the program itself.
  std::string help;
  std::vector<DeclaredOption> options;
};

/// The program itself, and then each command in order of name.
std::vector<DeclaredCommand> declared_commands();

}  // namespace tenantsim
