#include "studies/init/init_command.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "io/files/embedded.hpp"
#include "io/files/safe_files.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

std::string file_of_profile(const std::string& name) {
  const std::vector<std::string> known = profile_names();
  if (std::ranges::count(known, lower(name)) > 0) return fmt::format("profiles/{}.yaml", lower(name));
  throw InputError(
      fmt::format("command line: --profile: there is no profile {}. {}", quote(name), suggest(name, known)));
}

std::string file_of_example(const std::string& name) {
  const std::vector<std::string> known = example_names();
  if (std::ranges::count(known, name) > 0) return name + ".yaml";
  throw InputError(
      fmt::format("command line: --example: there is no example {}. {}", quote(name), suggest(name, known)));
}

}  // namespace

std::vector<std::string> profile_names() { return {"pilot", "team", "department", "superpod"}; }

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  for (const std::string_view file : embedded_names()) {
    if (file.ends_with(".yaml") && !file.starts_with("catalog/") && !file.starts_with("profiles/"))
      names.emplace_back(file.substr(0, file.rfind('.')));
  }
  return names;
}

std::string_view init_command(const InitRequest& request) {
  if (request.profile && request.example)
    throw InputError("command line: --profile and --example each choose a scenario. Give only one of them.");
  const std::string_view text = embedded_file(request.profile ? file_of_profile(*request.profile)
                                                              : file_of_example(request.example.value_or("starter")));
  if (request.path) create_file(*request.path, text);
  return text;
}

}  // namespace tenantsim
