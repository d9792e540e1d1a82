#include "io/measurements/probe_profile.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "io/text/json.hpp"
#include "metrics/table/checked_json.hpp"
#include "models/compute/kernels.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

constexpr int kProfileVersion = 1;
constexpr double kBytesBeyondCaches = 256e6;  // The model has no caches, so smaller copies would mislead it.
// Unless a profile excludes the host, a shorter time may be that of calling cuBLAS, which takes up to 15 us.
constexpr double kShortestGemmS = 20e-6;
constexpr auto kProbeTests =
    std::to_array<std::string_view>({"launch", "memory_copy", "peer_copy", "flag_round_trip", "gemm", "all_reduce",
                                     "all_gather", "reduce_scatter", "gemm_beside_collective", "nccl"});

double positive_member(const Json& entry, const char* field) {
  const double value = entry.at(field).get<double>();
  if (value > 0 && value < 1e18) return value;
  throw ValueError(fmt::format("its {} is out of range", field));
}

/// Nothing if no constant of the GPU's `compute` section depends on this measurement.
std::optional<Sample> kernel_sample(const std::string& test, const Json& entry, bool excludes_host) {
  const double seconds = positive_member(entry, "median_us") * 1e-6;
  if (test == "launch") return Sample{0, seconds, [](const GpuSpec& gpu) { return gpu.compute.launch.seconds(); }};
  if (test == "memory_copy" && positive_member(entry, "bytes") >= kBytesBeyondCaches) {
    const double bytes = positive_member(entry, "bytes");
    return Sample{bytes, seconds, [bytes](const GpuSpec& gpu) { return stream_s(bytes, gpu); }};
  }
  if (test == "gemm" && entry.at("type") != "float" && (excludes_host || seconds >= kShortestGemmS)) {
    const double m = positive_member(entry, "m");
    const double n = positive_member(entry, "n");
    const double k = positive_member(entry, "k");
    return Sample{0, seconds, [m, n, k](const GpuSpec& gpu) { return gemm_s(m, n, k, gpu); },
                  fmt::format("{} × {} × {}", m, n, k)};
  }
  if (test == "gemm_beside_collective") {
    // The collective ran during the whole GEMM, so all of the GEMM's time is overlapped with communication.
    return Sample{0, seconds, [alone_s = positive_member(entry, "alone_us") * 1e-6, seconds](const GpuSpec& gpu) {
                    return alone_s + gpu.compute.overlap_cost * seconds;
                  }};
  }
  return std::nullopt;
}

CollectiveSeries& find_or_add_series(const CollectiveSeries& like, std::vector<CollectiveSeries>& all) {
  const auto found = std::ranges::find_if(all, [&](const CollectiveSeries& series) {
    return series.op == like.op && series.ranks == like.ranks && series.stand_in == like.stand_in;
  });
  return found == all.end() ? all.emplace_back(like) : *found;
}

/// For each size, keeps the fastest time over all types and algorithms, as NCCL would choose.
void add_fastest_point(const Json& entry, CollectiveSeries& series) {
  const CollectiveSeries::Point point{positive_member(entry, "bytes"), positive_member(entry, "median_us") * 1e-6};
  const auto place = std::ranges::lower_bound(series.points, point.bytes, {}, &CollectiveSeries::Point::bytes);
  if (place != series.points.end() && place->bytes == point.bytes) {
    place->seconds = std::min(place->seconds, point.seconds);
  } else {
    series.points.insert(place, point);
  }
}

int profile_ranks(const Json& entry) {
  const int ranks = static_cast<int>(std::min(positive_member(entry, "ranks"), 1e6));
  if (ranks < 2) throw ValueError("it has fewer than two ranks");
  return ranks;
}

/// The series that a measurement of the links between GPUs belongs to, without its points.
std::optional<CollectiveSeries> empty_series_of(const std::string& test, const Json& entry) {
  if (test == "nccl") {
    const std::optional<Op> op = op_named(entry.at("op").get<std::string>());
    if (!op) throw ValueError("its op is unknown");
    return CollectiveSeries{.op = *op, .ranks = profile_ranks(entry)};
  }
  const std::optional<Op> op = test == "peer_copy" ? Op::kSendRecv : op_named(test);
  if (!op || positive_member(entry, "bytes") < kBytesBeyondCaches) return std::nullopt;
  if (test == "peer_copy") return CollectiveSeries{.op = *op, .stand_in = test};
  if (positive_member(entry, "devices") != profile_ranks(entry))
    return std::nullopt;  // Ranks that share a GPU use no link.
  return CollectiveSeries{.op = *op, .ranks = profile_ranks(entry), .stand_in = "the probe's " + test};
}

/// Adds a note on each test that the probe could not measure. Returns the tests that gave a wrong result.
std::set<std::string> read_omissions(const Json& profile, MeasurementFile& measured) {
  std::set<std::string> wrong;
  if (!profile.contains("not_measured")) return wrong;
  std::map<std::string, std::vector<std::string>> reasons;
  for (const Json& omission : profile["not_measured"]) {
    const auto test = omission.at("test").get<std::string>();
    const auto reason = omission.at("reason").get<std::string>();
    // The reason may begin with the parameters of the case.
    const bool is_wrong = reason.starts_with("wrong result") || reason.find(": wrong result") != std::string::npos;
    if (is_wrong && wrong.insert(test).second) {
      measured.left_out.push_back(
          fmt::format("{}: all of {} is left out, since the GPU's result differed from the CPU's ({}).", measured.file,
                      printable(test), printable(reason)));
    }
    reasons[test].push_back(printable(reason));
  }
  std::map<std::string, std::vector<std::string>> tests_by_reason;
  for (const auto& [test, all] : reasons) {
    if (wrong.contains(test)) continue;
    const std::string more = all.size() > 1 ? "; and " + counted(std::ssize(all) - 1, "more case") : "";
    tests_by_reason[all.front() + more].push_back(printable(test));
  }
  for (const auto& [reason, tests] : tests_by_reason) {
    measured.left_out.push_back(
        fmt::format("{}: not measured, and so not fitted: {} ({}).", measured.file, join(tests, ", "), reason));
  }
  return wrong;
}

void add_profile_entries(const Json& profile, MeasurementFile& measured, std::string& place) {
  const bool excludes_host = profile.value("excludes_host", false);
  place = "not_measured";
  const std::set<std::string> wrong = read_omissions(profile, measured);
  std::map<std::string, std::vector<Sample>> samples;
  std::set<std::string> unknown;
  int count = 0;
  place = "measurements";
  for (const Json& entry : profile.at("measurements")) {
    place = fmt::format("measurement {}", ++count);
    const auto test = entry.at("test").get<std::string>();
    if (wrong.contains(test)) continue;
    if (std::ranges::count(kProbeTests, test) == 0) {
      unknown.insert(printable(test));
    } else if (test == "flag_round_trip") {
      if (entry.at("devices") == 2) measured.round_trips_s.push_back(positive_member(entry, "median_us") * 1e-6);
    } else if (const std::optional<CollectiveSeries> like = empty_series_of(test, entry)) {
      add_fastest_point(entry, find_or_add_series(*like, measured.collectives));
    } else if (std::optional<Sample> sample = kernel_sample(test, entry, excludes_host)) {
      samples[test].push_back(std::move(*sample));
    }
  }
  for (auto& [test, all] : samples) measured.kernels.push_back({test, std::move(all)});
  if (unknown.empty()) return;
  measured.left_out.push_back(
      fmt::format("{}: these tests are not fitted, since no constant of the model corresponds to them: {}.",
                  measured.file, join({unknown.begin(), unknown.end()}, ", ")));
}

}  // namespace

MeasurementFile read_probe_profile(const std::string& file_name, const Json& profile) {
  MeasurementFile measured{.file = file_name};
  std::string place = "its header";
  const auto damaged = [&](std::string_view cause) {
    return InputError(fmt::format("{}: the profile is damaged at {}: {}. Run tenantsim-probe again.", file_name, place,
                                  printable(cause)));
  };
  try {
    if (!profile.contains("format") || profile["format"] != "tenantsim-probe") {
      throw InputError(fmt::format(
          "{}:1: this JSON is neither a tenantsim-probe profile nor the output of nccl-tests. Give one of those.",
          file_name));
    }
    if (profile.at("version").get<double>() != kProfileVersion) {
      throw InputError(
          fmt::format("{}:1: this tenantsim reads only profiles of version {}, and the file has another version. "
                      "Upgrade tenantsim.",
                      file_name, kProfileVersion));
    }
    measured.device = lower(profile.at("gpu").at("name").get<std::string>());
    add_profile_entries(profile, measured, place);
  } catch (const Json::exception& error) {
    throw damaged(json_error_text(error));
  } catch (const ValueError& error) {
    throw damaged(error.what());
  }
  return measured;
}

}  // namespace tenantsim
