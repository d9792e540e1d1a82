#include "app/installed_folders.hpp"

#include <filesystem>
#include <string_view>

#include <fmt/core.h>

#include "io/files/own_library.hpp"
#include "sim/error.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;

/// The folder that has `file`: either the root of this copy, or `installed` inside that root. The library is one
/// folder below the root, or two, as in lib/x86_64-linux-gnu.
fs::path folder_with(std::string_view file, std::string_view installed) {
  const fs::path above = own_library().parent_path().parent_path();
  std::error_code ignored;
  for (const fs::path& folder : {above / installed, above, above.parent_path() / installed}) {
    if (fs::exists(folder / file, ignored)) return folder;
  }
  throw InputError(fmt::format("this copy of tenantsim has no {}. Install the whole package again.", file));
}

}  // namespace

std::string include_folder() { return folder_with("models/scheduler/plugin.hpp", "include/tenantsim"); }

std::string docs_folder() { return folder_with("docs/guides/installing.md", "share/doc/tenantsim") / "docs"; }

}  // namespace tenantsim
