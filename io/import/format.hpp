// Detects the format of each file given to `import`, and reads it. Each format registers itself in formats/.

#pragma once

#include <string>
#include <vector>

#include "io/import/site.hpp"
#include "io/text/words.hpp"

namespace tenantsim {

struct ImportFormat {
  std::string_view name;
  /// Whether this line, trimmed and in lower case, identifies the format. Comment lines are not passed in.
  bool (*matches_line)(std::string_view line);
  /// Throws InputError. Null for a format that is recognised only to give advice.
  void (*read)(const TextFile& file, Site& site) = nullptr;
  /// For a format without `read`: what to do instead, or why it is skipped.
  std::string_view advice;
  /// Other formats have such lines too (gres.conf also has NodeName=), so it is chosen only if no other format matches.
  bool is_weak_match = false;
  /// A file of /etc/slurm that has nothing to import. It gets a note instead of an error.
  bool is_skipped = false;
  bool is_slurms = false;  ///< It shows that the site runs Slurm.
  /// For a format that no single line identifies. It is asked before any `matches_line`.
  bool (*matches_file)(const TextFile& file) = nullptr;
  bool is_job_log = false;  ///< The start of the file is enough for `read`.
};

/// Throws InputError.
void import_file(const TextFile& file, Site& site);

/// A file that another one includes is read only once, at its Include line. Throws InputError.
Site import_files(const std::vector<std::string>& paths);

/// The words of a line that may be a table's header, with any common separator. Empty for a line of keys and values.
std::set<std::string> column_names(std::string_view line);

}  // namespace tenantsim
