#include "io/text/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <sstream>

#include <date/date.h>
#include <fmt/core.h>

#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Reads dates with one format for the day, and any common format for the time of day.
class DateReader {
 public:
  explicit DateReader(std::vector<std::string> formats) : formats_(std::move(formats)) {}

  static DateReader for_days(std::string_view day) {
    std::vector<std::string> formats;
    for (const char* gap : {" ", "T", ", "}) {
      for (const char* clock : {"%T", "%R", "%I:%M:%S %p", "%I:%M %p"}) {
        for (const char* zone : {"", "Z", " UTC", " %Ez", " %z"})
          formats.push_back(std::string(day) + gap + clock + zone);
      }
    }
    formats.emplace_back(day);
    return DateReader(std::move(formats));
  }

  /// The time since 1970.
  std::optional<Time> read(std::string_view cell) {
    if (formats_.front() == "%s") {
      const std::optional<double> seconds = to_number(cell);
      if (!seconds || *seconds < 0 || from_seconds(*seconds) == kNever) return std::nullopt;
      return scale_duration(cell, kSecond);
    }
    for (std::size_t tried = 0; tried < formats_.size(); ++tried, last_ = (last_ + 1) % formats_.size()) {
      stream_.clear();
      stream_.str(std::string(cell));
      date::sys_time<std::chrono::microseconds> time;
      date::from_stream(stream_, formats_[last_].c_str(), time);
      if (stream_.fail() || stream_.peek() != std::char_traits<char>::eof()) continue;
      const std::int64_t microseconds = time.time_since_epoch().count();
      if (microseconds >= 0 && microseconds < kNever.ns / kMicrosecond.ns) return kMicrosecond * microseconds;
    }
    return std::nullopt;
  }

 private:
  std::vector<std::string> formats_;
  std::size_t last_ = 0;  ///< The format that fitted last, which is tried first.
  std::istringstream stream_;
};

std::vector<DateReader> date_readers_for(const std::optional<std::string>& format) {
  std::vector<DateReader> readers;
  if (format) {
    readers.emplace_back(std::vector{*format});
    return readers;
  }
  for (const char* day :
       {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y",
        "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y"}) {
    readers.push_back(DateReader::for_days(day));
  }
  return readers;
}

}  // namespace

bool looks_like_date(std::string_view cell) {
  if (to_number(cell)) return false;
  std::vector<DateReader> readers = date_readers_for(std::nullopt);
  return std::ranges::any_of(readers, [&](DateReader& reader) { return reader.read(cell).has_value(); });
}

std::optional<Time> parse_date(std::string_view text) { return DateReader::for_days("%Y-%m-%d").read(text); }

bool states_time_zone(std::string_view cell, const std::optional<std::string>& format) {
  return format == "%s" || cell.find_first_of("+-ZU", cell.find(':')) != std::string_view::npos;
}

std::string clock_text(std::int64_t clock_s, const char* format) {
  return date::format(std::locale::classic(), format, date::sys_seconds(std::chrono::seconds(clock_s)));
}

bool is_missing_time(std::string_view cell) {
  constexpr std::array<std::string_view, 8> kNone{"", "none", "unknown", "null", "nan", "nat", "na", "n/a"};
  return cell.size() < 8 && std::ranges::count(kNone, lower(cell)) > 0;
}

std::vector<std::vector<std::optional<Time>>> read_dates(const CsvTable& table, std::span<const std::size_t> columns,
                                                         const std::optional<std::string>& format, Time* origin) {
  constexpr std::string_view kFix = R"(Set `date_format`, such as "%d/%m/%Y %H:%M", next to `file` in the scenario.)";
  // Cells are counted row by row.
  const std::size_t count = table.rows() * columns.size();
  const auto cell = [&](std::size_t at) { return table.cell(at / columns.size(), columns[at % columns.size()]); };
  const auto refuse = [&](std::size_t at, std::string_view cause) {
    table.refuse(at / columns.size(), columns[at % columns.size()],
                 fmt::format("{} {} {}", quote(cell(at)), cause, kFix));
  };
  std::vector<std::optional<Time>> best;
  for (DateReader& reader : date_readers_for(format)) {
    std::vector<std::optional<Time>> times;
    for (std::size_t at = 0; at < count; ++at) {
      const bool absent = at % columns.size() > 0 && is_missing_time(cell(at));
      const bool is_repeat = !absent && at > 0 && cell(at) == cell(at - 1);  // As when a job starts on its submit.
      std::optional<Time> time = is_repeat ? times.back() : std::nullopt;
      if (!absent && !is_repeat) time = reader.read(cell(at));
      if (!time && !absent) break;
      times.push_back(time);
    }
    if (best.size() == count && times.size() == count && times != best) {
      refuse(std::ranges::mismatch(times, best).in1 - times.begin(), "could have the day or the month first.");
    }
    if (times.size() > best.size()) best = std::move(times);
  }
  if (best.size() < count) {
    refuse(
        best.size(),
        "is not a date from 1970 to 2069, in the same format as the dates above it. Correct it, or state the format.");
  }
  Time first = kNever;
  for (std::size_t at = 0; at < count; at += columns.size()) first = std::min(first, *best[at]);
  if (origin != nullptr && count > 0) *origin = first;
  std::vector<std::vector<std::optional<Time>>> dates(columns.size());
  for (std::size_t at = 0; at < count; ++at) {
    dates[at % columns.size()].push_back(best[at] ? std::optional(*best[at] - first) : std::nullopt);
  }
  return dates;
}

}  // namespace tenantsim
