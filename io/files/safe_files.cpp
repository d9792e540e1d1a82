#include "io/files/safe_files.hpp"

#include <algorithm>
#include <new>
#include <vector>

#include <fmt/core.h>

#include "io/files/paths.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;

void require_unused_name(const fs::path& path) {
  if (!name_exists(path)) return;
  throw InputError(fmt::format("cannot create {}: it already exists. Name another file.", printable(path.string())));
}

}  // namespace

void require_writable(const fs::path& path) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(
        fmt::format("cannot write {}: {}. Name a regular file, in an existing folder that you can write to.",
                    printable(path.string()), cause));
  };
  try {
    if (fs::exists(path) && !fs::is_regular_file(path)) refuse("it is not a regular file");
    check_syscall(::access((resolved_path(path).parent_path() / ".").c_str(), W_OK));
  } catch (const std::system_error& error) {
    refuse(error.code().message());
  }
}

void replace_file(const fs::path& path, const std::function<std::string()>& make_text) {
  require_writable(path);
  try {
    StagingFile staged(resolved_path(path));
    staged.write(make_text());
    staged.commit();
  } catch (const std::system_error& error) {
    throw_write_error(path, error);
  }
}

void create_file(const fs::path& path, std::string_view text) {
  require_writable(path);
  try {
    StagingFile staged(path);
    require_unused_name(path);
    staged.write(text);
    staged.commit();
  } catch (const std::system_error& error) {
    throw_write_error(path, error);
  }
}

void create_files(const fs::path& folder, const FileSet& files) {
  if (files.size() == 1) return create_file(folder / files.front().name, files.front().value.joined());
  for (const auto& file : files) require_writable(folder / file.name);
  try {
    FolderWriter writer(folder.empty() ? "." : folder);
    std::vector<std::string> outgoing;
    for (const auto& [name, bytes] : files) {
      const std::string text = bytes.joined();
      const fs::path path = folder / name;
      if (writer.recovered_from_crash() && fs::is_regular_file(fs::symlink_status(path)) &&
          bytes_of_file(path, text.size() + 1) == text) {
        outgoing.push_back(name);
      } else {
        require_unused_name(path);
      }
    }
    writer.exchange(outgoing, files, /*keep=*/false);
  } catch (const std::system_error& error) {
    throw_write_error(folder / files.front().name, error);
  }
}

void throw_write_error(const fs::path& path, const std::system_error& error) {
  if (error.code() == std::errc::not_enough_memory) throw std::bad_alloc();
  throw RunError(
      fmt::format("cannot write {}: {}. No earlier file was lost.", printable(path.string()), error.code().message()));
}

std::string bytes_of_file(const fs::path& path, std::size_t most) {
  std::string bytes(std::min<std::uintmax_t>(fs::file_size(path), most), '\0');
  const FileDescriptor file(path, O_RDONLY);
  for (std::size_t done = 0; done < bytes.size();) {
    const auto size = static_cast<std::size_t>(check_syscall(::read(file.fd(), &bytes[done], bytes.size() - done)));
    if (size == 0) bytes.resize(done);
    done += size;
  }
  return bytes;
}

}  // namespace tenantsim
