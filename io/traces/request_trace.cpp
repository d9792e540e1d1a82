#include "io/traces/request_trace.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "io/text/cell_parser.hpp"
#include "io/text/csv_table.hpp"
#include "io/text/dates.hpp"
#include "io/text/time_units.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using RequestColumnNames = std::vector<std::string>;

/// The first of these names that the table has. If it has none, the error names our own, which is the first.
std::size_t request_column(const CsvTable& table, const RequestColumnNames& names) {
  for (const std::string& name : names) {
    if (const std::optional<std::size_t> column = table.find(name)) return *column;
  }
  return table.require(names.front(), "A trace of requests has the columns arrival_s,input_tokens,output_tokens.");
}

}  // namespace

RequestTrace read_request_trace(const TextFile& file, const RequestTraceConfig& config) {
  const RequestColumnNames arrivals{"arrival_s", "arrival_ms", "arrival", "timestamp", "timestamp_ms", "arrived_at"};
  const RequestColumnNames inputs{"input_tokens",   "prompt_tokens",      "contexttokens",
                                  "request_tokens", "num_prefill_tokens", "input_length"};
  const RequestColumnNames outputs{"output_tokens",   "completion_tokens", "generatedtokens",
                                   "response_tokens", "num_decode_tokens", "output_length"};
  RequestColumnNames all = arrivals;
  all.insert(all.end(), inputs.begin(), inputs.end());
  all.insert(all.end(), outputs.begin(), outputs.end());
  const CsvTable table(file, CsvHeader::find(file.text, all));
  const std::size_t arrival = request_column(table, arrivals);
  const std::size_t input = request_column(table, inputs);
  const std::size_t output = request_column(table, outputs);

  const bool dated = config.date_format || (table.rows() > 0 && looks_like_date(table.cell(0, arrival)));
  std::vector<std::optional<Time>> dates;
  if (dated) dates = std::move(read_dates(table, {&arrival, 1}, config.date_format).front());
  const std::array<std::optional<std::size_t>, 3> numeric{input, output, dated ? std::nullopt : std::optional(arrival)};
  const CellParser cells(table, numeric, {config.decimal});
  const TimeUnits units(table, std::span(numeric).last(1), config.time_unit);

  std::vector<std::pair<Time, RequestLengths>> requests;
  requests.reserve(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const Time time = dated ? dates[row].value_or(Time{}) : cells.duration(row, arrival, units[arrival]);
    const RequestLengths lengths{static_cast<int>(cells.whole(row, input, kMaxRequestTokens)),
                                 static_cast<int>(cells.whole(row, output, kMaxRequestTokens))};
    if (lengths.input > 0 && lengths.output > 0) requests.emplace_back(time, lengths);
  }
  std::ranges::stable_sort(requests, {}, &std::pair<Time, RequestLengths>::first);
  if (requests.empty() || requests.front().first == requests.back().first) {
    throw InputError(fmt::format(
        "{}: the file gives no rate, since it has no two requests with tokens that arrive at different times. Add more "
        "requests, or give per_second, input_tokens and output_tokens instead of the trace.",
        file.name));
  }
  if (!dated) units.check_for_day_numbers(table, cells, arrival);

  RequestTrace trace{.name = file.name};
  trace.arrivals.reserve(requests.size());
  trace.lengths.reserve(requests.size());
  for (const auto& [time, lengths] : requests) {
    trace.arrivals.push_back(time - requests.front().first);
    trace.lengths.push_back(lengths);
  }
  const std::vector<std::string>& names = table.header().names;
  if (const auto note = table.unread(std::array{names[arrival], names[input], names[output]}))
    trace.notes.push_back(*note);
  if (const auto failed = static_cast<std::int64_t>(table.rows() - requests.size()); failed > 0) {
    trace.notes.push_back(
        fmt::format("{}: left out: {} with no input or no output.", file.name, counted(failed, "request")));
  }
  return trace;
}

}  // namespace tenantsim
