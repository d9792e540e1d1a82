#include "studies/run/run_command.hpp"

#include <utility>

#include "io/scenario/unused.hpp"
#include "metrics/metrics.hpp"
#include "studies/run/single_run.hpp"

namespace tenantsim {

CommandResults run_command(const RunRequest& request) {
  std::optional<ResultsFolder> folder = request.output.results_folder(request.scenario.files());
  InputCache cache;
  const PreparedScenario setup(request.scenario.load(), cache);
  const SingleRun run = simulate_once(
      setup, cache,
      {.edit_scheduler = scheduler_edit(request.own_parts, setup.scenario), .progress = request.progress});
  CommandResults output{.diagnostics = run.diagnostics(), .folder = std::move(folder)};
  // Tables take long to build for a large run, so only those that will be used are built.
  if (request.output.needs_all_tables()) {
    output.results = run.results();
  } else if (request.output.as_json) {
    output.results.summary = summary_json(run.summary);
  }
  if (!request.output.as_json) output.brief = run.brief_results();
  if (std::string note = note_on_study_keys(setup); !note.empty()) output.diagnostics.notes.push_back(std::move(note));
  return output;
}

}  // namespace tenantsim
