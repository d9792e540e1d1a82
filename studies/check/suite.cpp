#include "studies/check/suite.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "io/files/safe_files.hpp"
#include "io/text/json.hpp"
#include "metrics/table/checked_json.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;

/// Whether a JSON file is something other than a scenario: a baseline, results, a trace or a model's config. A file
/// that cannot be read or parsed counts as a scenario, so that its error is reported.
bool is_other_json(const fs::path& path) {
  std::error_code unknown;
  if (fs::file_size(path, unknown) > kLargestScenario) return true;
  std::string text;
  try {
    text = bytes_of_file(path, kLargestScenario);
  } catch (const std::system_error&) {
    return false;
  }
  const auto json = try_parse_json(text);
  if (json.is_discarded()) return text.empty();
  const auto has = [&](const char* key) { return json.contains(key); };
  return has("format_version") || std::ranges::none_of(std::array{"pools", "workload", "checks"}, has);
}

}  // namespace

Suite suite_at(const fs::path& path) {
  std::error_code unknown;
  if (!fs::is_directory(path, unknown)) return {{read_text_file(path, kLargestScenario)}};
  std::set<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, unknown)) {
    const std::string ending = lower(entry.path().extension().string());
    if (ending == ".yaml" || ending == ".yml" || (ending == ".json" && !is_other_json(entry.path())))
      paths.insert(entry.path());
  }
  if (paths.empty())
    throw InputError(fmt::format("{} contains no .yaml or .json scenario. Name a scenario, or a folder of them.",
                                 printable(path.string())));
  Suite suite{.folder = path};
  for (const fs::path& file : paths) suite.scenarios.push_back(read_text_file(file, kLargestScenario));
  return suite;
}

}  // namespace tenantsim
