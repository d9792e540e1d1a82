#include "studies/stored/stored_variant.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "io/scenario/prepared_scenario.hpp"
#include "io/scenario/profile_files.hpp"
#include "io/scenario/side_files.hpp"
#include "metrics/metrics.hpp"
#include "metrics/run_tables.hpp"
#include "models/workload/profile/profile_job.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "studies/report/clock_facts.hpp"
#include "studies/stored/input_finder.hpp"

namespace tenantsim {
namespace {

/// Relative. It allows for another machine's rounding in the last digits, and for nothing else.
constexpr double kStoredMetricTolerance = 1e-9;

std::optional<std::size_t> first_row_of_variant(const Table& table, const std::string& variant) {
  const Column& names = table["variant"];
  for (std::size_t row = 0; row < names.size(); ++row) {
    if (names.text(row) == variant) return row;
  }
  return std::nullopt;
}

std::string scenario_of_variant(const Table& variants, const RunSource& source) {
  if (const auto row = source.variant ? first_row_of_variant(variants, *source.variant) : std::nullopt)
    return std::string(variants["scenario"].text(*row));
  std::vector<std::string> names;
  names.reserve(variants.rows());
  for (std::size_t row = 0; row < variants.rows(); ++row) names.emplace_back(variants["variant"].text(row));
  if (!source.variant) {
    throw InputError(fmt::format("{} holds a comparison. Add --variant with one of: {}.", printable(source.folder),
                                 printable(join(names, ", "))));
  }
  throw InputError(fmt::format("command line: --variant: {} has no variant {}. {}", printable(source.folder),
                               quote(*source.variant), suggest(*source.variant, names)));
}

/// Points the scenario at the files that a simulation reads, and returns their paths. The values of its other files,
/// such as a calibration, are already in a stored scenario.
std::vector<std::string> locate_inputs(Scenario& scenario, const RunSource& source) {
  const InputFinder finder(source.folder, source.input_folders);
  std::vector<std::string> paths;
  const auto use = [&](FileName& file, const std::filesystem::path& found) {
    file.path = found.string();
    paths.push_back(printable(file.path));
  };
  const auto locate = [&](FileName& file, std::string_view key) {
    if (const auto found = finder.find(file.path)) return use(file, *found);
    throw InputError(fmt::format(
        "the variant {} must be simulated again, and its {}, {}, was not found in or below the current folder, or "
        "beside {}. Add --inputs DIR, with the folder that has this file.",
        quote(*source.variant), key, quote(file.path), printable(source.folder)));
  };
  if (scenario.topology.kind == "file" && scenario.topology.file) locate(*scenario.topology.file, "topology.file");
  if (auto& trace = scenario.workload.trace) {
    locate(trace->file, "workload.trace.file");
    if (trace->recorded_on) locate(*trace->recorded_on, "workload.trace.recorded_on");
  }
  if (scenario.workload.flows) locate(scenario.workload.flows->file, "workload.flows.file");
  for (std::size_t i = 0; i < scenario.workload.jobs.size(); ++i) {
    if (const auto& profile = scenario.workload.jobs[i].profile) {
      for (FileName& file : profile->files) locate(file, fmt::format("workload.jobs.{}.profile.files", i));
    }
  }
  for (auto& [name, service] : scenario.services) {
    if (service.requests && service.requests->trace)
      locate(service.requests->trace->file, fmt::format("services.{}.requests.trace.file", name));
  }
  if (scenario.faults.trace) locate(scenario.faults.trace->file, "faults.trace.file");
  if (auto& plugin = scenario.scheduler.plugin) {  // Results get shared, and must not choose what code is run.
    if (plugin->file.path.empty()) {
      throw InputError(
          fmt::format("the variant {} has a scheduling rule that is written in Python, so only Python can simulate it "
                      "again. Store it with ts.run(scenario, scheduler=..., out=DIR), and name that folder.",
                      quote(*source.variant)));
    }
    const auto found = finder.find_in_given_folders(plugin->file.path);
    if (!found) {
      throw InputError(fmt::format(
          "the variant {} must be simulated again with the plug-in {}, which is loaded only from a folder that you "
          "name. Add --inputs DIR, with the folder that has this file.",
          quote(*source.variant), quote(plugin->file.path)));
    }
    use(plugin->file, *found);
  }
  return paths;
}

/// Describes the first metric that is not as stored, and is empty if all are. Costs are left out: some come from a
/// second run, and no price changes what happens to a job.
std::string first_changed_metric(const Summary& summary, const Table& runs, std::size_t row) {
  std::map<std::string_view, double> stored;
  for (const Column& column : runs.columns) {
    if (column.kind == Column::Kind::kNumber) stored.emplace(column.name, column.number(row));
  }
  for (const Metric& metric : metrics_of(summary)) {
    const auto was = stored.find(metric.name());
    if (was == stored.end() || metric.path.front() == "cost") continue;
    const double now = metric.is_of_empty_set ? std::nan("") : metric.value;
    if (now == was->second || (std::isnan(now) && std::isnan(was->second)) ||
        std::abs(now - was->second) <= kStoredMetricTolerance * std::abs(now))
      continue;
    return fmt::format("{} is {:.10g}, and was {:.10g}", printable(was->first), now, was->second);
  }
  return "";
}

}  // namespace

Results simulate_stored_variant(const ResultsFile& comparison, const RunSource& source,
                                const ProgressCallback& progress) {
  std::string text = scenario_of_variant(comparison.table("variants"), source);
  const std::string variant = quote(*source.variant);
  const Table runs = comparison.table("runs");
  const std::optional<std::size_t> row = first_row_of_variant(runs, *source.variant);
  if (!row) {
    throw InputError(fmt::format("the results in {} are damaged. Run the comparison again, into a new folder.",
                                 printable(source.folder)));
  }
  // The source's name has no folder in it, so the names of files stay as they were stored.
  LoadedScenario loaded = load_scenario({"the variant's stored scenario", text}, {}, SideFiles::kAlreadyIn);
  const std::vector<std::string> inputs = locate_inputs(loaded.scenario, source);
  read_graph_file(loaded);
  read_profile_files(loaded);
  InputCache cache;
  const PreparedScenario setup(std::move(loaded), cache);
  const Outcome outcome = simulate(setup, setup.scenario.seed_at(), {.progress = progress});
  const Summary summary = summarise(setup, outcome);
  if (const std::string change = first_changed_metric(summary, runs, *row); !change.empty()) {
    throw InputError(fmt::format(
        "the variant {} was simulated again, and did not give the results in {}: {}. {}The results may be from another "
        "version of tenantsim, or from a scheduler written in Python. Run the comparison again{}.",
        variant, printable(source.folder), change,
        inputs.empty() ? "" : fmt::format("It read {}, which may have changed. ", join(inputs, " and ")),
        inputs.empty() ? "" : ", or add --inputs DIR with the folder of the original files"));
  }
  std::vector<Table> tables = run_tables(setup, outcome, summary);
  Overview facts;
  add_clock_facts(setup, facts);
  tables.push_back(facts.finish());
  return {"run", outcome.seed, std::move(text), summary_json(summary), std::move(tables)};
}

}  // namespace tenantsim
