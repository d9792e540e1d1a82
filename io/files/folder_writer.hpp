// Replaces several files of a folder atomically: a crash or a full disk leaves either all the old files or all the new.
//
// A rename is atomic for one name only. So each name first becomes a symbolic link that points, through one shared
// link, to the old file. Switching the shared link to the new files commits the change. Each new file then replaces its
// link.
//
//   results.h5 -> .tenantsim-draft/shown/results.h5        .tenantsim-draft/shown -> old, and then -> new
//
// On a file system without links, the old files are moved out and then the new ones are moved in. A crash can leave an
// incomplete set there, but never a mixture of old and new files.

#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "io/files/file_bytes.hpp"
#include "io/files/staging_file.hpp"
#include "sim/field.hpp"

namespace tenantsim {

/// File names, without a folder, and the contents of each.
using FileSet = std::vector<Named<FileBytes>>;

/// Exclusive write access to an existing folder. All methods throw std::system_error.
class FolderWriter {
 public:
  /// Waits for the folder's lock, then completes or rolls back the change of a writer that was killed.
  explicit FolderWriter(std::filesystem::path folder);

  bool recovered_from_crash() const { return recovered_from_crash_; }

  /// Replaces the `outgoing` files with the `incoming` ones. Each incoming name that already exists must be in
  /// `outgoing`. With `keep`, the outgoing files move to a new subfolder, whose path is returned. On a file system
  /// without links, the first outgoing file is removed last, and the first incoming file appears first.
  std::filesystem::path exchange(const std::vector<std::string>& outgoing, const FileSet& incoming, bool keep);

 private:
  bool link_old_files(const std::vector<std::string>& outgoing, std::string_view into) const;
  void set_link(const std::filesystem::path& link, const std::filesystem::path& target) const;
  std::filesystem::path exchange_without_links(const std::vector<std::string>& outgoing, const FileSet& incoming,
                                               bool keep) const;
  std::filesystem::path resolve_links() const;

  std::filesystem::path folder_;
  std::filesystem::path staging_;
  StagingFile lock_;
  bool recovered_from_crash_;
};

/// Creates a folder with all its files in one atomic step. Returns false if the path already exists. Throws
/// std::system_error.
bool create_folder(const std::filesystem::path& path, const FileSet& files);

/// Whether the path is one of the temporary links described above. Only a killed writer leaves them behind.
bool is_staging_link(const std::filesystem::path& path);

/// "STEM-N", where N is at least `first` and higher than any N that already exists there.
std::filesystem::path next_numbered_path(const std::filesystem::path& stem, int first);

}  // namespace tenantsim
