#include "io/traces/fault_trace.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "io/text/cell_parser.hpp"
#include "io/text/csv_table.hpp"
#include "io/text/dates.hpp"
#include "io/text/json.hpp"
#include "io/text/time_units.hpp"
#include "metrics/table/checked_json.hpp"
#include "sim/error.hpp"
#include "sim/ids.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using OutagesByNode = std::map<std::string, std::vector<FaultTrace::Outage>>;  // By the node's name.

/// The cause, in lower case, in a kind such as "software" or "Hardware Failure".
std::string fault_cause(std::string_view kind) {
  const std::string text = lower(trim(kind));
  const std::size_t end = text.find_first_of(" _-");
  constexpr std::array<std::string_view, 4> kNouns{"failure", "fault", "error", "issue"};
  return end != std::string::npos && std::ranges::count(kNouns, text.substr(end + 1)) > 0 ? text.substr(0, end) : text;
}

bool names_software(std::string_view kind) { return fault_cause(kind) == "software"; }

struct FaultEvent {
  Time time;
  bool starts = false;
  bool software = false;
  std::string node;
};

FaultEvent read_fault_event(const nlohmann::json& event) {
  const nlohmann::json& node = event.at("node_id");
  const std::string type = lower(event.at("event_type").get<std::string>());
  const double days = event.at("event_time").get<double>();
  if (type != "fault_start" && type != "fault_end")
    throw ValueError("its event_type is neither fault_start nor fault_end");
  if (days < 0 || days >= kNever.seconds() / kDay.seconds())
    throw ValueError("its event_time is not a number of days since the start");
  if (!node.is_primitive()) throw ValueError("its node_id is not a name");
  return {from_seconds(days * kDay.seconds()), type == "fault_start",
          names_software(event.value("/fault_type/Level"_json_pointer, "")),
          node.is_string() ? node.get<std::string>() : node.dump()};
}

/// The text from its first line that is neither empty nor a comment.
std::string_view after_leading_comments(std::string_view text) {
  for (std::string_view rest = text; !rest.empty(); text = rest) {
    const std::string_view line = trim(take_line(rest));
    if (!line.empty() && !line.starts_with('#') && !line.starts_with("//")) break;
  }
  return text;
}

OutagesByNode read_json_faults(const TextFile& file) {
  constexpr int kDeepest = 16;
  std::vector<FaultEvent> faults;
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: event {}: {}. Each event needs node_id, event_time in days and event_type.",
                                 file.name, faults.size() + 1, printable(cause.substr(0, 200))));
  };
  const auto take = [&](int depth, nlohmann::json::parse_event_t event, const nlohmann::json& parsed) {
    using enum nlohmann::json::parse_event_t;
    if (depth > kDeepest) refuse("it is nested too deeply");
    if (depth != 1 || event == object_start) return true;
    if (event != object_end) refuse("it is not an object in a list");
    faults.push_back(read_fault_event(parsed));
    return false;
  };
  try {
    // Empty lines stand for the comments, so that an error has the file's line.
    const std::string_view json = after_leading_comments(file.text);
    const auto lines = std::ranges::count(std::string_view(file.text).substr(0, file.text.size() - json.size()), '\n');
    const std::string text = std::string(to_index(lines), '\n').append(json);
    const nlohmann::json emptied =
        nlohmann::json::parse(text, take, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const nlohmann::json::exception& error) {
    refuse(json_error_text(error));
  } catch (const ValueError& error) {
    refuse(error.what());
  }
  stable_sort_indirect(faults, {}, [](const FaultEvent& fault) { return std::pair(fault.time, !fault.starts); });
  OutagesByNode outages;
  std::map<std::string, std::size_t> ended;
  for (const FaultEvent& fault : faults) {
    std::vector<FaultTrace::Outage>& own = outages[fault.node];
    std::size_t& oldest = ended[fault.node];
    if (fault.starts) {
      own.push_back({.start = fault.time, .software = fault.software});
    } else if (oldest < own.size()) {  // Otherwise it began before the trace.
      own[oldest].length = fault.time - own[oldest].start;
      ++oldest;
    }
  }
  return outages;
}

OutagesByNode read_csv_faults(const TextFile& file, const FaultTraceConfig& config, std::vector<std::string>& notes) {
  constexpr std::string_view kFix = "A list of faults has the columns node,start_s,end_s, and optionally kind.";
  const std::array<std::string, 4> names{"node", "start_s", "end_s", "kind"};
  const CsvTable table(file, CsvHeader::find(file.text, names));
  const std::size_t node = table.require("node", kFix);
  const std::size_t start = table.require("start_s", kFix);
  const std::size_t end = table.require("end_s", kFix);
  const std::optional<std::size_t> kind = table.find("kind");
  const CellParser cells(table, std::array<std::optional<std::size_t>, 2>{start, end}, {config.decimal});
  OutagesByNode outages;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string name = cells.name(row, node);
    const std::string how = lower(cells.name(row, kind));
    if (name.empty()) table.refuse(row, node, "it is empty. Give the node's number or name.");
    if (!how.empty() && !names_software(how) && fault_cause(how) != "hardware") {
      table.refuse(row, *kind, fmt::format("there is no kind {}. Write hardware or software.", quote(how)));
    }
    FaultTrace::Outage& outage = outages[name].emplace_back(
        FaultTrace::Outage{.start = cells.duration(row, start, kSecond), .software = names_software(how)});
    if (is_missing_time(table.cell(row, end))) continue;
    outage.length = cells.duration(row, end, kSecond) - outage.start;
    if (outage.length < Duration{})
      table.refuse(row, end, "the fault ends before it starts. Correct start_s or end_s.");
  }
  refuse_day_numbers(
      table, cells, start, /*is_named_seconds=*/true,
      "Write seconds since the start of the run; or, if they are seconds, write the first as in 45000s.");
  if (const auto note = table.unread(names)) notes.push_back(*note);
  return outages;
}

std::optional<std::size_t> parse_node_number(const std::string& name) {
  const double number = to_number(name).value_or(-1);
  return number >= 0 && number < kMaxNodes && number == std::floor(number)
             ? std::optional(static_cast<std::size_t>(number))
             : std::nullopt;
}

}  // namespace

FaultTrace read_fault_trace(const TextFile& file, const FaultTraceConfig& config) {
  FaultTrace trace;
  const std::string_view text = trim(after_leading_comments(file.text));
  const OutagesByNode outages = text.starts_with('[') || text.starts_with('{') || text.starts_with("/*")
                                    ? read_json_faults(file)
                                    : read_csv_faults(file, config, trace.notes);
  if (outages.empty()) throw InputError(fmt::format("{}: the file lists no faults. Add at least one.", file.name));
  trace.literal = !config.nodes && !config.length && std::ranges::all_of(outages, [](const auto& node) {
    return parse_node_number(node.first).has_value();
  });
  const auto is_named = [](const auto& node) { return !parse_node_number(node.first); };
  if (!config.nodes && !config.length && !trace.literal) {
    if (!std::ranges::all_of(outages, is_named)) {
      throw InputError(fmt::format(
          "{}: some nodes are given by number, but {} is not a number. Correct that row, or set faults.trace.nodes.",
          file.name, quote(std::ranges::find_if(outages, is_named)->first)));
    }
    for (const auto& [name, own] : outages) trace.hosts.push_back(name);
  }
  Time last_start;
  for (const auto& [name, own] : outages) {
    const std::size_t number = trace.literal ? *parse_node_number(name) : trace.nodes.size();
    trace.nodes.resize(std::max(trace.nodes.size(), number + 1));
    trace.nodes[number].insert(trace.nodes[number].end(), own.begin(), own.end());
    stable_sort_indirect(trace.nodes[number], {}, &FaultTrace::Outage::start);
    for (const FaultTrace::Outage& outage : own) {
      last_start = std::max(last_start, outage.start);
      trace.length = std::max(trace.length, outage.start + outage.length.value_or(Duration{}));
    }
  }
  trace.length = config.length.value_or(std::clamp(trace.length, kSecond, kNever));
  if (trace.length < last_start) {
    throw SettingError("faults.trace.length",
                       fmt::format("a fault starts after this length, at {}. Increase the length.",
                                   readable_seconds(last_start.seconds())));
  }
  if (config.nodes && *config.nodes < std::ssize(trace.nodes)) {
    throw SettingError("faults.trace.nodes", fmt::format("the file names {}. Write at least that number.",
                                                         counted(std::ssize(trace.nodes), "node")));
  }
  if (config.nodes) {
    trace.nodes.resize(static_cast<std::size_t>(*config.nodes));
  } else if (!trace.literal) {
    trace.notes.push_back(
        fmt::format("{}: the trace's nodes are assigned to your nodes at random, and the trace repeats. It lists only "
                    "the {} that failed, so the failure rate is too high if its cluster had more nodes. Set "
                    "faults.trace.nodes to that cluster's size (400 for InfiniteHBD).",
                    file.name, counted(std::ssize(trace.nodes), "node")));
  }
  return trace;
}

}  // namespace tenantsim
