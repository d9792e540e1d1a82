#include "io/files/folder_writer.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "io/files/paths.hpp"
#include "io/files/signal_blocker.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;

// Names inside the staging folder.
constexpr std::string_view kNewFiles = "new";
constexpr std::string_view kDroppedFiles = "old";
constexpr std::string_view kKeptFiles = "kept";
constexpr std::string_view kSharedLink = "shown";

fs::path staging_link_target(const fs::path& name) { return fs::path(kStagingPrefix) / kSharedLink / name; }
fs::path next_backup_folder(const fs::path& folder) { return next_numbered_path(folder / "earlier", 1); }

/// Errors are ignored, because some file systems cannot sync a folder.
void sync_folder(const fs::path& folder) { ::fsync(FileDescriptor(folder, O_RDONLY | O_DIRECTORY).fd()); }

void write_into_new_folder(const fs::path& folder, const FileSet& files) {
  fs::create_directory(folder);
  for (const auto& [name, bytes] : files) {
    const FileDescriptor file(folder / name, O_WRONLY | O_CREAT | O_EXCL);
    for (const std::string& piece : bytes.pieces) file.write(piece);
    check_syscall(::fsync(file.fd()));
  }
  sync_folder(folder);
}

}  // namespace

FolderWriter::FolderWriter(fs::path folder)
    : folder_(std::move(folder)),
      staging_(folder_ / kStagingPrefix),
      lock_(folder_ / ".turn"),
      recovered_from_crash_(name_exists(staging_)) {
  if (!recovered_from_crash_) return;
  resolve_links();
  fs::remove_all(staging_);
}

fs::path FolderWriter::exchange(const std::vector<std::string>& outgoing, const FileSet& incoming, bool keep) {
  try {
    fs::create_directory(staging_);
    write_into_new_folder(staging_ / kNewFiles, incoming);
    const SignalBlocker blocked{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    if (!link_old_files(outgoing, keep ? kKeptFiles : kDroppedFiles))
      return exchange_without_links(outgoing, incoming, keep);
    std::set<std::string> names(outgoing.begin(), outgoing.end());
    for (const auto& file : incoming) names.insert(file.name);
    for (const std::string& name : names) set_link(folder_ / name, staging_link_target(name));
    sync_folder(folder_);
    set_link(staging_ / kSharedLink, kNewFiles);
    sync_folder(staging_);
    return resolve_links();
  } catch (const std::system_error&) {
    resolve_links();
    throw;
  }
}

/// False if the file system has no links.
bool FolderWriter::link_old_files(const std::vector<std::string>& outgoing, std::string_view into) const {
  fs::create_directory(staging_ / into);
  try {
    for (const std::string& name : outgoing) fs::create_hard_link(folder_ / name, staging_ / into / name);
    fs::create_symlink(into, staging_ / kSharedLink);
  } catch (const std::system_error& error) {
    const int code = error.code().value();
    if (code == EPERM || code == EOPNOTSUPP || code == ENOSYS) return false;
    throw;
  }
  sync_folder(staging_ / into);
  return true;
}

void FolderWriter::set_link(const fs::path& link, const fs::path& target) const {
  fs::create_symlink(target, staging_ / "link");
  fs::rename(staging_ / "link", link);
}

/// The fallback without links. The old files move to a backup folder even without `keep`, so that a failure can restore
/// them.
fs::path FolderWriter::exchange_without_links(const std::vector<std::string>& outgoing, const FileSet& incoming,
                                              bool keep) const {
  const fs::path backup = next_backup_folder(folder_);
  std::vector<std::pair<fs::path, fs::path>> moves;
  for (auto name = outgoing.rbegin(); name != outgoing.rend(); ++name)
    moves.emplace_back(folder_ / *name, backup / *name);
  for (const auto& file : incoming) moves.emplace_back(staging_ / kNewFiles / file.name, folder_ / file.name);
  fs::create_directory(backup);
  for (std::size_t done = 0; done < moves.size(); ++done) {
    try {
      fs::rename(moves[done].first, moves[done].second);
    } catch (const std::system_error&) {
      for (; done > 0; --done) fs::rename(moves[done - 1].second, moves[done - 1].first);
      fs::remove(backup);
      throw;
    }
  }
  resolve_links();
  if (!keep) fs::remove_all(backup);
  return keep ? backup : fs::path();
}

/// Replaces each temporary link with the file that it points to. It is idempotent, so it also recovers from a crash.
fs::path FolderWriter::resolve_links() const {
  fs::path backup;
  if (fs::is_symlink(staging_ / kSharedLink)) {
    if (fs::read_symlink(staging_ / kSharedLink) == kNewFiles && name_exists(staging_ / kKeptFiles)) {
      backup = next_backup_folder(folder_);
      fs::rename(staging_ / kKeptFiles, backup);
    }
    const std::vector<fs::path> entries(fs::directory_iterator(folder_), fs::directory_iterator{});
    for (const fs::path& entry : entries) {
      if (!is_staging_link(entry)) continue;
      if (fs::exists(entry)) {
        fs::rename(folder_ / staging_link_target(entry.filename()), entry);
      } else {
        fs::remove(entry);
      }
    }
  }
  sync_folder(folder_);
  std::error_code left_for_the_next_writer;  // The files are in place, so the write has not failed.
  fs::remove_all(staging_, left_for_the_next_writer);
  return backup;
}

bool create_folder(const fs::path& path, const FileSet& files) {
  if (name_exists(path)) return false;
  fs::path target = resolved_path(path);
  if (!target.has_filename()) target = target.parent_path();
  fs::create_directories(target.parent_path());
  const StagingFile lock(target);
  const fs::path staged_folder = lock.path().string() + ".folder";
  fs::remove_all(staged_folder);
  try {
    write_into_new_folder(staged_folder, files);
    fs::rename(staged_folder, target);
  } catch (const std::system_error&) {
    fs::remove_all(staged_folder);
    if (name_exists(target)) return false;
    throw;
  }
  return true;
}

bool is_staging_link(const fs::path& path) {
  std::error_code no_link;
  return fs::read_symlink(path, no_link) == staging_link_target(path.filename());
}

fs::path next_numbered_path(const fs::path& stem, int first) {
  const std::string start = stem.filename().string() + '-';
  std::int64_t next = first;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::absolute(stem).parent_path())) {
    const std::string name = entry.path().filename().string();
    int number = 0;
    if (name.starts_with(start)) std::from_chars(name.data() + start.size(), name.data() + name.size(), number);
    next = std::max(next, std::int64_t{number} + 1);
  }
  return fmt::format("{}-{}", stem.string(), next);
}

}  // namespace tenantsim
