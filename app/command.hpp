// How a file of app/commands adds a command. It declares the flags, calls its study's function, and prints the result.

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "app/command_line.hpp"
#include "app/declarations.hpp"
#include "sim/registry.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11 chose this name.
class App;
}

namespace tenantsim {

/// Declares a command's arguments and flags. It wraps CLI11, so that only one file has to compile that library.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void argument(const std::string& name, std::string& value, const std::string& help);
  /// After the other arguments. If they are `required`, there is at least one.
  void arguments(const std::string& name, std::vector<std::string>& values, const std::string& help,
                 bool required = true);
  void option(const std::string& name, const std::string& placeholder, std::optional<std::string>& value,
              const std::string& help);
  void repeated(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
                const std::string& help);
  void number(const std::string& name, int& value, int least, int most, const std::string& help);
  void flag(const std::string& name, bool& value, const std::string& help);

  /// The words that a shell offers for what was declared last. The command still checks the value.
  void offer(std::vector<std::string> choices);
  DeclaredCommand declared() const;

 private:
  CLI::App& app_;
  std::map<std::size_t, std::vector<std::string>> choices_;  ///< By the option's position.
};

/// The command ran to its end, but the answer is negative: a check failed, or no design meets the objectives. The exit
/// status is 1.
class CheckFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;
  /// Throws InputError, RunError or CheckFailed.
  virtual void run(const Console& console) = 0;
};

struct CommandKind {
  std::string_view name;
  std::string_view help;
  std::unique_ptr<Command> (*make)();
};

template <class Kind>
std::unique_ptr<Command> make_command() {
  return std::make_unique<Kind>();
}

}  // namespace tenantsim
