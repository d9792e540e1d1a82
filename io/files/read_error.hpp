#pragma once

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace tenantsim {

/// For a file that the system would not open or read. Throws ValueError if the user can mend its path or permissions,
/// and RunError if the machine is at fault. By default the cause is that of the last system call.
[[noreturn]] void throw_read_error(const std::filesystem::path& path,
                                   std::error_code cause = {errno, std::generic_category()});

}  // namespace tenantsim
