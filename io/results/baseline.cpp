#include "io/results/baseline.hpp"

#include <cmath>

#include <fmt/core.h>

#include "engine/study_config.hpp"
#include "io/files/read_file.hpp"
#include "io/files/safe_files.hpp"
#include "io/text/json.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

constexpr std::uintmax_t kLargestBaseline = 100'000'000;

[[noreturn]] void refuse_damaged_baseline(const std::filesystem::path& path) {
  throw InputError(
      fmt::format("{}:1: this is not a baseline that `check --update` wrote, or it was damaged or edited. Name another "
                  "file, or delete this one and run `check --update` again.",
                  printable(path.string())));
}

std::string baseline_json_text(const Baseline& baseline) {
  Json json{{"baseline_version", kBaselineVersion}, {"scenarios", Json::object()}};
  for (const auto& [name, entry] : baseline)
    json["scenarios"][name] = {{"first_seed", entry.first_seed},
                               {"workloads", entry.workloads},
                               {"metrics", entry.samples},
                               {"model_revision", entry.model_revision},
                               {"file", entry.file}};
  // Each scenario has its own checksum, so that git can merge two branches that update different scenarios.
  for (Json& entry : json["scenarios"]) add_json_checksum(entry);
  return text_of_json(json);
}

}  // namespace

Baseline read_baseline(const std::filesystem::path& path) {
  const std::string text = read_text_file(path, kLargestBaseline).text;
  try {
    const Json json = parse_json(text);
    if (json.at("baseline_version").get<int>() > kBaselineVersion)
      throw InputError(
          fmt::format("{} is a baseline of a newer format. Use a newer tenantsim.", printable(path.string())));
    Baseline baseline;
    for (const auto& scenario : json.at("scenarios").items()) {
      if (scenario.value().contains("checksum") && !has_valid_json_checksum(scenario.value()))
        refuse_damaged_baseline(path);
      BaselineEntry& entry =
          baseline[scenario.key()] = {scenario.value().at("first_seed"), scenario.value().at("workloads")};
      entry.model_revision = scenario.value().value("model_revision", 1);
      entry.file = scenario.value().value("file", "");
      for (const auto& metric : scenario.value().at("metrics").items()) {
        if (entry.workloads.empty() || metric.value().size() != entry.workloads.size()) refuse_damaged_baseline(path);
        for (const Json& value : metric.value())
          entry.samples[metric.key()].push_back(value.is_null() ? std::nan("") : value.get<double>());
      }
      if (entry.workloads.empty() || entry.workloads.size() > kMaxSeeds) refuse_damaged_baseline(path);
    }
    return baseline;
  } catch (const Json::exception&) {
    refuse_damaged_baseline(path);
  }
}

void update_baseline(const std::filesystem::path& path, const BaselineChanges& changes) {
  replace_file(path, [&] {
    const bool is_stored = std::filesystem::exists(path) && !std::filesystem::is_empty(path);
    Baseline baseline = is_stored ? read_baseline(path) : Baseline{};
    for (const auto& [name, entry] : changes) {
      baseline.erase(name);
      if (entry) baseline.emplace(name, *entry);
    }
    return baseline_json_text(baseline);
  });
}

}  // namespace tenantsim
