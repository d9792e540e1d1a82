// The lines of Slurm's configuration files: "Key=Value", several to a line for nodes, partitions and switches.

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/import/includes.hpp"
#include "sim/text_file.hpp"
#include "sim/units.hpp"

namespace tenantsim {

struct SlurmLine {
  struct Pair {
    std::string key;  ///< As it was spelled.
    std::string value;
  };

  std::string place;                  ///< "file:line".
  std::string first;                  ///< The first key, in lower case.
  std::map<std::string, Pair> pairs;  ///< By key in lower case. A repeated key has its last value.
  std::vector<Pair> all;              ///< As they were written.
  std::vector<std::string> stray;     ///< Words that are neither a key nor a value.

  /// Removes the key and returns its value, so that only unread keys remain. Nothing for an empty value or (null).
  std::optional<std::string> take(const std::string& key);
  /// Throws ValueError for a stray word or an unknown key.
  void require_keys(const std::vector<std::string>& known, std::string_view of) const;
};

/// The line's first word if an = follows it, and otherwise "".
std::string_view first_key(std::string_view line);

/// It does not strip comments.
SlurmLine parse_slurm_line(std::string_view raw);

/// The path in an "Include FILE" line.
std::optional<std::string> included_path(std::string_view line);

/// Visits each line, with Include lines expanded in place. `visit` may throw ValueError; this throws InputError.
void for_each_slurm_line(const TextFile& file, IncludeResolver& includes, const std::function<void(SlurmLine&)>& visit);

// Values as Slurm spells them. These throw ValueError.

bool slurm_flag(std::string_view text, std::string_view key);
/// A whole number, with an optional suffix: K for 1,024, and so on.
std::int64_t slurm_number(std::string_view text, std::string_view key, double most);
/// One of `known`, in lower case and without the plugin's prefix: "sched/backfill" gives "backfill".
std::string slurm_choice(std::string_view text, std::string_view key, const std::vector<std::string>& known);
/// Minutes, m:s, h:m:s, d-h, d-h:m or d-h:m:s.
Duration slurm_time(std::string_view text, std::string_view key);
/// Whether the value stands for no limit: UNLIMITED, INFINITE, NONE or -1.
bool is_slurm_unlimited(std::string_view text);
/// A time limit, rounded up to minutes as Slurm does. Nothing for no limit.
std::optional<Duration> slurm_time_limit(std::string_view text, std::string_view key);
/// MiB, or a size with a suffix such as G.
Bytes slurm_memory(std::string_view text, std::string_view key);

}  // namespace tenantsim
