// The format is that of nccl-tests 2.19 (src/util.cu), whose files have versions 1 to 3.

#include "io/measurements/nccl_json.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "io/text/json.hpp"
#include "metrics/table/checked_json.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "sim/units.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

constexpr int kNewestNcclJsonVersion = 3;
constexpr double kMaxRanksInJson = 1e6;

double number_member(const Json& object, const char* key, double least = 0, double most = 1e18) {
  const Json& value = object.at(key);
  // The root is written as text, with the table's padding.
  const std::optional<double> read =
      value.is_string() ? to_number(trim(value.get_ref<const std::string&>())) : value.get<double>();
  if (read && *read >= least && *read <= most) return *read;
  throw ValueError(fmt::format("{} is not a number, or is out of range", key));
}

std::string lowercase_member(const Json& object, const char* key) {
  return lower(trim(object.at(key).get<std::string>()));
}

bool has_member(const Json& object, const char* key) { return object.contains(key) && !object[key].is_null(); }

/// The file lists each process once, with the rank of its first GPU.
void read_json_ranks(const Json& config, NcclTable& table) {
  const double each = number_member(config, "nthreads", 1) * number_member(config, "ngpus", 1);
  const Json& processes = config.at("devices");
  if (each * static_cast<double>(processes.size()) > kMaxRanksInJson) throw ValueError("it has too many ranks");
  for (const Json& process : processes) {
    const int first = static_cast<int>(number_member(process, "rank", 0, kMaxRanksInJson));
    for (int rank = first; rank < first + static_cast<int>(each); ++rank)
      table.hosts[rank] = lowercase_member(process, "hostname");
    table.device = lowercase_member(process, "device_info");
    table.split = table.split || number_member(process, "group", -kMaxRanksInJson) != 0;
  }
}

void read_json_result(const Json& result, bool is_newer, NcclTable& table) {
  if (!has_member(result, "out_of_place")) return;
  for (const char* half : {"out_of_place", "in_place"}) {
    if (has_member(result, half) && has_member(result[half], "nwrong") && number_member(result[half], "nwrong") > 0)
      table.wrong = true;
  }
  const std::string type = lowercase_member(result, "type");
  const std::optional<int> type_bytes = bytes_of_nccl_type(type);
  if (!type_bytes) throw ValueError(fmt::format("{} is not an NCCL data type", quote(type)));
  const Json& times = result["out_of_place"];
  NcclTable::Row row{.bytes = number_member(result, "size"),
                     .counted_bytes = number_member(result, "count") * *type_bytes,
                     .algbw = number_member(times, "alg_bw"),
                     .busbw = number_member(times, "bus_bw")};
  const double by_bandwidth_us = row.algbw > 0 ? row.bytes / row.algbw / 1e3 : 0;
  const bool has_digits = row.algbw >= 1e-4;
  if (times.contains("cpu_time") && !has_digits) return;
  row.time_us = times.contains("cpu_time") ? by_bandwidth_us : number_member(times, "time");
  if (row.bytes > 0 && row.time_us == 0) throw ValueError("the time is not above zero");
  if (is_newer && has_digits && std::abs(row.time_us - by_bandwidth_us) > 0.02 * row.time_us) {
    throw ValueError(fmt::format("its units differ from those of format version {}, the newest that tenantsim knows",
                                 kNewestNcclJsonVersion));
  }
  const std::string operation = lowercase_member(result, "redop");
  table.reduces = !operation.empty() && operation != "none";
  table.rooted = number_member(result, "root", -1) >= 0;
  table.rows.push_back(row);
}

}  // namespace

std::vector<NcclTable> read_nccl_json(const std::string& file_name, const Json& run) {
  NcclTable table{.line = 1};
  std::string place = "its header";
  const auto damaged = [&](std::string_view cause) {
    return InputError(fmt::format("{}:1: {} cannot be read: {}. Use the text output of nccl-tests instead of the JSON.",
                                  file_name, place, printable(cause)));
  };
  try {
    if (!has_member(run, "results")) return {};
    if (has_member(run, "args") && !run.at("args").empty()) {
      table.test = test_named_in(lower(run.at("args").at(0).get<std::string>())).value_or("");
    }
    read_json_ranks(run.at("config"), table);
    const bool is_newer = has_member(run, "version") && number_member(run, "version") > kNewestNcclJsonVersion;
    table.ended_early = !has_member(run, "out_of_bounds");
    table.wrong = !table.ended_early && number_member(run.at("out_of_bounds"), "count") > 0;
    int count = 0;
    for (const Json& result : run.at("results")) {
      place = fmt::format("result {}", ++count);
      read_json_result(result, is_newer, table);
    }
  } catch (const Json::exception& error) {
    throw damaged(json_error_text(error));
  } catch (const ValueError& error) {
    throw damaged(error.what());
  }
  if (table.rows.empty()) return {};
  return {std::move(table)};
}

}  // namespace tenantsim
