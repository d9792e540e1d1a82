#include "io/results/sweep_design.hpp"

#include <fmt/core.h>

#include "io/files/read_error.hpp"
#include "io/files/safe_files.hpp"
#include "io/results/folder.hpp"
#include "io/results/stored_paths.hpp"
#include "io/text/json.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int kJournalVersion = 2;

[[noreturn]] void refuse_damaged_design(const fs::path& file) {
  throw InputError(
      fmt::format("{}:1: the sweep's journal is damaged. Delete this sweep's folder, and run the sweep again.",
                  printable(file.string())));
}

}  // namespace

Overrides SweepDesign::settings_of(std::size_t point) const {
  Overrides set = study.vary;  // With the file that its paths are relative to.
  for (std::size_t key = 0; key < keys.size(); ++key) set.at(key).value = points[point][key];
  return set;
}

bool holds_sweep(const fs::path& folder) {
  std::error_code unknown;
  return fs::exists(sweep_design_file(folder), unknown);
}

SweepDesign read_design(const fs::path& folder) {
  const fs::path file = sweep_design_file(folder);
  try {
    Json json = parse_json(bytes_of_file(file));
    const int version = json.at("journal_version");
    if (version > kJournalVersion)
      throw InputError(
          fmt::format("{} holds a sweep of a newer format. Use a newer tenantsim.", printable(folder.string())));
    if ((version > 1 || json.contains("checksum")) && !has_valid_json_checksum(json)) refuse_damaged_design(file);
    SweepDesign design{json.at("keys"),
                       json.at("points"),
                       json.at("scenario"),
                       json.at("fingerprint"),
                       json.at("first_seed"),
                       {.seeds = json.at("seeds"), .max_seeds = json.at("max_seeds"), .metrics = json.at("metrics")}};
    if (json.at("precision").is_number()) design.study.precision = json["precision"];
    const auto fits = [&](const std::vector<std::string>& point) { return point.size() == design.keys.size(); };
    if (design.study.metrics.empty() || design.most_seeds() > kMaxSeeds || !std::ranges::all_of(design.points, fits))
      refuse_damaged_design(file);
    design.model_revision = json.value("model_revision", 1);
    return design;
  } catch (const std::system_error& error) {
    throw_read_error(file, error.code());
  } catch (const Json::exception&) {
    refuse_damaged_design(file);
  }
}

std::string sweep_design_json(const SweepDesign& design, const StoredPaths& paths) {
  const StudyConfig& study = design.study;
  std::vector<std::vector<std::string>> points = design.points;
  for (std::vector<std::string>& point : points) {
    for (std::string& value : point) value = paths.shortened(std::move(value));
  }
  Json json{{"journal_version", kJournalVersion},
            {"model_revision", kModelRevision},
            {"fingerprint", design.fingerprint},
            {"keys", design.keys},
            {"points", points},
            {"scenario", paths.shortened(design.scenario)},
            {"first_seed", design.first_seed},
            {"seeds", study.seeds},
            {"max_seeds", study.max_seeds},
            {"metrics", study.metrics},
            {"precision", study.precision ? Json(*study.precision) : Json()}};
  add_json_checksum(json);
  return text_of_json(json);
}

}  // namespace tenantsim
