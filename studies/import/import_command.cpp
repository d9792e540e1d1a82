#include "studies/import/import_command.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "io/files/safe_files.hpp"
#include "io/import/scenario_text.hpp"
#include "io/scenario/prepared_scenario.hpp"
#include "io/scenario/recorded_on.hpp"
#include "models/workload/account_path.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Validates the imported scenario and counts what it has. Without a trace it is given one job, so that its quotas are
/// checked too. Throws InputError.
std::string contents_of_import(const TextFile& scenario, bool has_trace, std::vector<std::string>& notes) {
  InputCache cache;
  const PreparedScenario setup(
      without_default_recording(
          load_scenario(scenario, has_trace ? Overrides() : Overrides{{"workload.jobs", "[{gpus: 1, runtime: 1s}]"}})),
      cache);
  simulate(setup, 1, {.only_check = true});
  const auto users = std::ranges::count_if(setup.scenario.tenants, is_project_or_user, &Named<TenantConfig>::name);
  std::vector<std::string> parts{
      fmt::format("{} in {}", counted(setup.layout.nodes(), "node"), counted(std::ssize(setup.layout.pools()), "pool")),
      counted(setup.layout.gpus(), "GPU"),
      counted(static_cast<std::int64_t>(setup.topology->switches()), "switch", "switches"),
      counted(std::ssize(setup.scenario.tenants) - users, "tenant")};
  if (users > 0) parts.push_back(counted(users, "user"));
  if (has_trace) {
    parts.push_back(counted(std::ssize(setup.trace->jobs), "job"));
    notes = setup.input_notes();
  }
  const std::string last = parts.back();
  parts.pop_back();
  return fmt::format("{} and {}.", join(parts, ", "), last);
}

/// A scenario's paths are relative to its own folder.
std::string path_from(const std::filesystem::path& scenario, const std::string& file) {
  std::error_code failed;
  const std::filesystem::path folder = std::filesystem::absolute(scenario, failed).parent_path();
  const std::filesystem::path path = std::filesystem::proximate(file, folder, failed);
  return failed ? file : path.string();
}

}  // namespace

CommandOutput import_command(const ImportRequest& request) {
  const std::filesystem::path path = request.path.value_or("scenario.yaml");
  const std::filesystem::path cables = std::filesystem::path(path).replace_extension("cables.csv");
  Site site = import_files(request.files);
  const bool has_trace = !site.job_log.empty();
  if (has_trace) site.job_log = path_from(path, site.job_log);
  const Imported imported = scenario_of(
      site, cables.filename(), request.gpus_per_node > 0 ? std::optional(request.gpus_per_node) : std::nullopt);
  FileSet files{{path.filename(), imported.scenario}};
  if (imported.cables) files.insert(files.begin(), {cables.filename(), *imported.cables});
  create_files(path.parent_path(), files);

  CommandOutput output{.document = {.command = "import"}};
  output.document.title = fmt::format("Wrote {}{}.", path.string(), imported.cables ? " and " + cables.string() : "");
  Body& body = output.document.body;
  try {
    body.add(Paragraph{
        contents_of_import({printable(path.string()), imported.scenario}, has_trace, output.diagnostics.notes)});
  } catch (const InputError& error) {
    output.diagnostics.warnings.push_back(fmt::format("the scenario needs an edit before it runs. {}", error.what()));
  }
  for (const auto& [heading, items] :
       {std::pair{"Assumed:", site.assumed}, {"Not carried over:", texts_of(site.left_out)}}) {
    if (items.empty()) continue;
    body.add(Subheading{heading});
    body.add(BulletList{items});
  }
  output.document.answer = has_trace
                               ? "`tenantsim run` replays its jobs, and compares their waits with the recorded ones."
                               : "The scenario has no jobs yet; the comments at its end show how to add them. "
                                 "`tenantsim topo` checks and prices its hardware.";
  return output;
}

}  // namespace tenantsim
