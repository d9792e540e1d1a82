#include "io/snapshot/snapshot_files.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "io/files/read_file.hpp"
#include "io/import/scenario_text.hpp"
#include "io/import/slurm_reservations.hpp"
#include "io/scenario/parsed_scenario.hpp"
#include "io/scenario/yaml_reader.hpp"
#include "io/site/graph_file.hpp"
#include "io/snapshot/readers.hpp"
#include "io/text/json_records.hpp"
#include "io/traces/trace.hpp"
#include "models/cluster/node_names.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

enum class SnapshotPart : std::uint8_t {
  kSite,
  kScenario,
  kQueue,
  kNodes,
  kNodeRecords,
  kShares,
  kReservations,
  kHistory,
  kBatchScript
};

bool is_json_object(const TextFile& file) { return trim(file.text).starts_with('{'); }

const TraceFormat& best_history_format(const TextFile& file, const TraceConfig& config) {
  if (config.format) return Registry<TraceFormat>::get(*config.format);
  return *std::ranges::max_element(Registry<TraceFormat>::all(), {},
                                   [&](const TraceFormat& format) { return format.fit(file, config); });
}

SnapshotPart part_in_json(const TextFile& file) {
  using enum SnapshotPart;
  const auto has = [&](std::string_view key) { return JsonRecords::has_key(file, key); };
  if (has("pools")) return kScenario;
  if (has("accrue_time") || has("job_state")) return kQueue;
  if (has("job_id")) return kHistory;
  if (has("sinfo") || (has("nodes") && has("boot_time"))) return kNodes;
  if (has("total_shares") || has("shares_normalized")) return kShares;
  if (!has("jobs")) return kSite;
  return has_substring(file.text, "\"sacct\"") || has_substring(file.text, "/dbv0.") ? kHistory : kQueue;
}

SnapshotPart part_in_file(const TextFile& file) {
  using enum SnapshotPart;
  if (is_json_object(file)) return part_in_json(file);
  constexpr int kLinesWithAHeader = 100;
  std::string_view rest = file.text;
  for (int number = 0; number < kLinesWithAHeader && !rest.empty(); ++number) {
    const std::string line = lower(trim(take_line(rest)));
    if (line.starts_with("#sbatch")) return kBatchScript;
    if (line.starts_with('#')) continue;
    if (line.starts_with("jobid=") || line == "no jobs in the system") return kQueue;
    if (line.starts_with("reservationname=") || line == "no reservations in the system") return kReservations;
    if (line.starts_with("nodename=") && has_substring(file.text, "CPUTot=")) return kNodeRecords;
    const std::set<std::string> columns = column_names(line);
    if (columns.contains("rawusage") || columns.contains("rawshares")) return kShares;
    if (columns.contains("nodelist(reason)")) {
      throw InputError(
          fmt::format("{}:{}: squeue's table lacks most of what a job asks for. Give the output of `squeue "
                      "--json` or `scontrol show job`.",
                      file.name, number + 1));
    }
    if (columns.contains("jobid") && columns.contains("priority") && !columns.contains("submit")) {
      throw InputError(
          fmt::format("{}:{}: this looks like the output of sprio, and the forecast works out priorities itself. Leave "
                      "the file out.",
                      file.name, number + 1));
    }
    if (columns.contains("jobid") || columns.contains("jobidraw")) return kHistory;
    if (columns.contains("nodelist") && columns.contains("state")) return kNodes;
  }
  if (file.text.starts_with("pools:") || has_substring(file.text, "\npools:")) return kScenario;
  return best_history_format(file, {}).fit(file, {}) >= kFitsColumns ? kHistory : kSite;
}

ScenarioSource unresolved_scenario(const TextFile& file) {
  return {.origins = KeyLocations(file.name),
          .source = file,
          .parsed = std::make_shared<ParsedScenario>(parse_yaml(file.text, file.name))};
}

void add_closed_nodes(std::vector<std::string> names, SnapshotFiles& files) {
  if (!files.closed_nodes) files.closed_nodes.emplace();
  std::ranges::move(names, std::back_inserter(*files.closed_nodes));
}

/// From the output of `scontrol show node`.
std::vector<std::string> closed_nodes_in_records(const TextFile& file) {
  Site site;
  import_file(file, site);
  std::vector<std::string> names;
  for (const auto& [name, node] : site.live_nodes) {
    if (node.down) names.push_back(name);
  }
  return names;
}

void note_omissions(const Site& site, SnapshotFiles& files) {
  for (const auto& [text, effect] : site.left_out) {
    if (effect == Omission::Effect::kMayMoveStarts) files.left_out.push_back(text);
  }
}

void import_in_memory(const std::vector<std::string>& paths, SnapshotFiles& files) {
  const std::string cables_name(kImportedCablesName);
  Site site = import_files(paths);
  site.is_for_forecast = true;
  Imported imported = scenario_of(site, cables_name, std::nullopt);
  files.site = unresolved_scenario({"the imported site", std::move(imported.scenario)});
  note_omissions(site, files);
  files.cables = std::move(imported.cables);
  if (!files.cables) return;
  files.site.parsed->graphs.get(cables_name, [&, &text = *files.cables](std::vector<std::string>& notes) {
    return std::make_shared<const Graph>(read_graph({cables_name, text}, notes));
  });
}

/// The reservations in the output of `scontrol show reservation`, for a scenario that was imported earlier.
void add_shown_reservations(const std::string& path, SnapshotFiles& files) {
  const LoadedScenario loaded = files.site.with({});
  const Layout layout = with_key_locations(loaded.origins, [&] { return Layout(loaded.scenario.pools); });
  const NodeNames names = with_key_locations(loaded.origins, [&] { return NodeNames(layout); });
  Site shown = import_files({path});
  note_omissions(shown, files);
  for (const auto& [name, tenant] : loaded.scenario.tenants)
    shown.accounts.push_back({.name = name, .parent = tenant.parent});
  std::vector<ImportedSetting> settings;
  for (SiteReservation& reservation : shown.reservations) {
    if (reservation.has_all_nodes()) reservation.nodes = names.all();
    std::erase_if(reservation.nodes, [&](const std::string& node) { return !names.find(node).valid(); });
    if (!reservation.nodes.empty()) add_reservation_settings(reservation, shown, reservation.nodes, settings);
  }
  for (ImportedSetting& setting : settings) setting.path.erase(setting.path.begin());
  files.site.overrides = {{"reservations", settings.empty() ? "{}" : settings_as_yaml(std::move(settings)), path, 1}};
}

TextFile read_snapshot_file(const std::string& path) {
  try {
    return read_text_file(path, kLargestTrace);
  } catch (const ValueError& error) {
    throw InputError(fmt::format("command line: {}", error.what()));
  }
}

}  // namespace

SnapshotFiles read_snapshot_files(const std::vector<std::string>& paths) {
  using enum SnapshotPart;
  SnapshotFiles files;
  std::vector<std::string> site_paths;
  std::optional<std::string> reservations;
  std::map<SnapshotPart, std::string> seen;
  for (const std::string& path : paths) {
    TextFile file = read_snapshot_file(path);
    const SnapshotPart part = part_in_file(file);
    if (const auto [first, is_new] = seen.emplace(part, file.name); !is_new && part != kSite && part != kBatchScript)
      throw InputError(
          fmt::format("{}:1: {} is a file of the same kind. Give only one of them.", file.name, first->second));
    if (part != kSite && part != kScenario) files.state_files.push_back(path);
    switch (part) {
      case kSite:
        site_paths.push_back(path);
        break;
      case kScenario:
        files.site = unresolved_scenario(read_text_file(path, kLargestScenario));
        break;
      case kQueue:
        files.queue = is_json_object(file) ? read_squeue_json(file) : read_scontrol_jobs(file);
        break;
      case kNodes:
        add_closed_nodes(is_json_object(file) ? read_closed_nodes(file) : read_sinfo_table(file), files);
        break;
      case kNodeRecords:
        add_closed_nodes(closed_nodes_in_records(file), files);
        site_paths.push_back(path);
        break;
      case kShares:
        files.usage = is_json_object(file) ? read_sshare_json(file) : read_sshare(file);
        break;
      case kReservations:
        if (!has_substring(lower(file.text), "no reservations in the system")) reservations = path;
        break;
      case kHistory:
        files.history = std::move(file);
        break;
      case kBatchScript:
        files.batch_scripts.push_back(std::move(file));
        break;
    }
  }
  if (seen.contains(kScenario) && seen.contains(kSite)) {
    throw InputError(
        fmt::format("{}:1: this is not a part of a snapshot, and {} already describes the site. Give either "
                    "the scenario or the files from which it was imported.",
                    seen[kSite], seen[kScenario]));
  }
  if (!seen.contains(kScenario) && !site_paths.empty()) {
    if (reservations) site_paths.push_back(*reservations);
    import_in_memory(site_paths, files);
  }
  if (reservations && seen.contains(kScenario)) add_shown_reservations(*reservations, files);
  if (!seen.contains(kQueue))
    throw InputError("command line: no file has the queue. Add the output of `squeue --json` or `scontrol show job`.");
  if (!files.site.parsed)
    throw InputError("command line: no file describes the site. Add slurm.conf, or a scenario that `import` wrote.");
  return files;
}

JobHistory read_job_history(const SnapshotFiles& files, const Scenario& scenario) {
  if (!files.history && !scenario.workload.trace) return {};
  TraceConfig config = scenario.workload.trace.value_or(TraceConfig{});
  config.for_slurm = true;
  std::optional<TextFile> of_scenario;
  try {
    if (!files.history) of_scenario = read_text_file(config.file.path, kLargestTrace);
  } catch (const ValueError& error) {
    throw SettingError("workload.trace.file", error.what());
  }
  const TextFile& file = files.history ? *files.history : of_scenario.value();
  JobHistory history{best_history_format(file, config).read(file, config)};
  const std::optional<std::int64_t>& origin_s = history.trace.origin_s;
  history.is_in_utc = is_json_object(file) || (origin_s && has_substring(file.text, std::to_string(*origin_s)));
  return history;
}

}  // namespace tenantsim
