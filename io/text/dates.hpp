#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/csv_table.hpp"
#include "sim/units.hpp"

namespace tenantsim {

bool looks_like_date(std::string_view cell);
/// An empty cell, or a word such as None or Unknown.
bool is_missing_time(std::string_view cell);
/// A date that begins with its year, such as 2026-03-01T08:00:00, as the time since 1970. Without an offset it is UTC.
std::optional<Time> parse_date(std::string_view text);
/// Whether a date that read_dates accepts has an offset, or is known to be in UTC.
bool states_time_zone(std::string_view cell, const std::optional<std::string>& format);
/// Seconds since 1970 in a format of strftime.
std::string clock_text(std::int64_t clock_s, const char* format = "%FT%T");

/// Reads columns of dates, as times since the earliest date in the first column. Only the later columns may have
/// missing values. Without a `format`, the dates must show whether the day or the month comes first. A date without an
/// offset is taken as UTC. `origin` gets that earliest date, as the time since 1970. Throws InputError.
std::vector<std::vector<std::optional<Time>>> read_dates(const CsvTable& table, std::span<const std::size_t> columns,
                                                         const std::optional<std::string>& format,
                                                         Time* origin = nullptr);

}  // namespace tenantsim
