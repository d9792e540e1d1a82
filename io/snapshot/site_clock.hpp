// Slurm's JSON counts seconds since 1970 in UTC, whereas its text output and its users tell the site's local time.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/snapshot/snapshot.hpp"
#include "io/text/dates.hpp"
#include "models/workload/trace.hpp"

namespace tenantsim {

struct StatedTime {
  std::int64_t clock_s = 0;  ///< Since 1970, on the clock on which it was stated.
  std::optional<std::int64_t> utc_offset_s;
};

/// 2025-03-14T08:00:00, with or without the seconds and a zone such as Z or +01:00.
std::optional<StatedTime> parse_stated_time(std::string_view text);

/// The time that sbatch's --begin means at `now_s`, both on the site's clock. Throws ValueError.
std::int64_t sbatch_begin_s(std::string_view text, std::int64_t now_s);

/// The moment of a snapshot, on the clock of each file.
struct SnapshotMoment {
  std::int64_t local_s = 0;
  std::int64_t queue_s = 0;
  std::int64_t history_s = 0;                ///< On its steady clock.
  std::optional<std::int64_t> utc_offset_s;  ///< Nothing if no file needed it.
  std::string note;                          ///< What was assumed.
};

/// `at` is the user's --at. The site's zone is the one in which the jobs that are in both files started at the same
/// times. Failing that, it is the one that `at` states or implies, and then this machine's. Throws InputError.
SnapshotMoment find_snapshot_moment(const QueueSnapshot& queue, const Trace& history, bool history_is_in_utc,
                                    const std::optional<std::string>& at);

}  // namespace tenantsim
