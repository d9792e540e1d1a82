#include "io/files/output_folder.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <sys/stat.h>

#include "io/files/checksum.hpp"
#include "io/files/paths.hpp"
#include "io/files/safe_files.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestManifest = 65'536;

std::string modification_stamp(const fs::path& path) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0) return {};
  return fmt::format("{} {} {}", file.st_ino, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

/// A line is "CHECKSUM NAME".
std::map<std::string, std::string> read_manifest(const fs::path& path) {
  std::map<std::string, std::string> checksums;
  for (const std::string& line : split(bytes_of_file(path, kLargestManifest), '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    if (words.size() == 2 && !words[1].empty() && words[1].find('/') == std::string::npos)
      checksums[words[1]] = words[0];
  }
  return checksums;
}

std::string manifest_text(const std::map<std::string, std::string>& checksums) {
  std::string text;
  for (const auto& [name, sum] : checksums) text += fmt::format("{} {}\n", sum, name);
  return text;
}

/// A broken symbolic link counts as present, unless a killed writer left it.
bool output_file_exists(const fs::path& path) { return is_staging_link(path) ? fs::exists(path) : name_exists(path); }

bool is_regular_output_file(const fs::path& path) {
  return is_staging_link(path) || fs::is_regular_file(fs::symlink_status(path));
}

}  // namespace

OutputFolder::OutputFolder(fs::path path, OutputKind kind, OutputRequest request)
    : path_(std::move(path)), kind_(std::move(kind)), request_(std::move(request)) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("--out {}: {}", printable(path_.string()), cause));
  };
  try {
    fs::path existing = fs::absolute(path_);
    while (!name_exists(existing)) existing = existing.parent_path();
    if (!fs::is_directory(existing))
      refuse(fmt::format("{} is not a folder. Name an existing folder or a new one.",
                         quote(existing.filename().string())));
    check_syscall(::access(existing.c_str(), W_OK));
    // Locking the folder would create a file. So scan without the lock, and repeat until the result is stable, in case
    // another process is writing.
    found_ = scan();
    for (std::string seen; found_.conflict != seen; found_ = scan()) seen = found_.conflict;
    if (!found_.conflict.empty()) refuse(found_.conflict);
  } catch (const std::system_error& error) {
    refuse(error.code().message() + ". Name a folder that you can write to.");
  }
}

OutputFolder::Scan OutputFolder::scan() const {
  Scan found{.stamp = modification_stamp(path_ / kind_.manifest)};
  std::vector<std::string> names = request_.names;
  try {
    if (!found.stamp.empty()) {
      found.listed = read_manifest(path_ / kind_.manifest);
    } else if (fs::exists(path_)) {
      for (const std::string& name : kind_.unlisted(path_)) found.listed[name] = "";
    }
    for (const auto& entry : found.listed) {
      if (!request_.keeps_other_files && std::ranges::count(names, entry.first) == 0) names.push_back(entry.first);
    }
    for (const std::string& name : names) {
      if (!output_file_exists(path_ / name)) continue;
      if (found.listed.contains(name) && is_regular_output_file(path_ / name))
        found.files[name] = checksum_of_file(path_ / name);
      if (found.conflict.empty()) found.conflict = conflict_with(found, name);
    }
  } catch (const std::system_error& error) {
    found.conflict = fmt::format("its files cannot be read: {}. Name another folder.", error.code().message());
  }
  return found;
}

std::string OutputFolder::conflict_with(const Scan& found, const std::string& name) const {
  const auto is_this = [&](const fs::path& input) {
    std::error_code unknown;
    return fs::equivalent(input, path_ / name, unknown);
  };
  if (std::ranges::any_of(request_.inputs, is_this))
    return fmt::format("it would replace {}, which this command reads. Name another folder.", quote(name));
  std::string_view cause;
  if (!found.files.contains(name)) {
    cause = "already exists, and tenantsim did not write it";
  } else if (!found.stamp.empty() && found.files.at(name) != found.listed.at(name)) {
    cause = "has changed since tenantsim wrote it";
  }
  return cause.empty() ? "" : fmt::format("{} {}. Move it away, or name another folder.", quote(name), cause);
}

std::string OutputFolder::write(FileSet files, const std::function<bool()>& is_claimed) const {
  Checksums new_checksums;
  for (const auto& [name, bytes] : files) new_checksums[name] = checksum_of_pieces(bytes.pieces);
  files.insert(files.begin(), {std::string(kind_.manifest), manifest_text(new_checksums)});
  try {
    if (create_folder(path_, files)) return "";
    FolderWriter writer(path_);
    const Scan now = scan();
    const bool differs = !std::ranges::includes(new_checksums, now.files);
    const bool was_overwritten = now.stamp != found_.stamp && differs && !kind_.allows_concurrent_writers;
    if (was_overwritten || !now.conflict.empty() || (is_claimed && is_claimed())) {
      fs::path place;
      do {
        place = next_numbered_path(path_ / "run", 2);
      } while (!create_folder(place, files));
      throw RunError(
          fmt::format("another process wrote to {} during this run, and its files were kept. This run's files are in "
                      "{}. Give each run its own --out.",
                      printable(path_.string()), printable(place.string())));
    }

    std::vector<std::string> outgoing;
    if (!now.stamp.empty()) outgoing.emplace_back(kind_.manifest);
    for (const auto& file : now.files) outgoing.push_back(file.first);
    if (request_.keeps_other_files) {
      new_checksums.insert(now.listed.begin(), now.listed.end());
      files.front().value = manifest_text(new_checksums);
      if (now.stamp.empty()) files.erase(files.begin());  // A manifest would mark the other files as unedited.
    }
    const fs::path backup = writer.exchange(outgoing, files, differs && (!request_.replace || now.stamp.empty()));
    if (backup.empty()) return "";
    return fmt::format("the earlier files differ from the new ones, and were moved to {}.{}",
                       printable(backup.string()), now.stamp.empty() ? "" : " --replace deletes them instead.");
  } catch (const std::system_error& error) {
    throw_write_error(path_, error);
  }
}

}  // namespace tenantsim
