#include "io/files/read_error.hpp"

#include <new>
#include <string>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {

void throw_read_error(const std::filesystem::path& path, std::error_code cause) {
  using enum std::errc;
  if (cause == not_enough_memory) throw std::bad_alloc();
  const std::string what = fmt::format("cannot read {}: {}.", printable(path.string()), cause.message());
  if (cause == too_many_files_open) throw RunError(what + " Raise `ulimit -n`.");
  if (cause == too_many_files_open_in_system || cause == io_error || cause.value() == ESTALE)
    throw RunError(what + " Run the command again.");
  if (cause == permission_denied) throw ValueError(what + " Check the permissions of the file and of its folders.");
  throw ValueError(what + " Check the path. A path inside a scenario is relative to the scenario file's folder.");
}

}  // namespace tenantsim
