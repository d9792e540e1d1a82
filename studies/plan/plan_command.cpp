#include "studies/plan/plan_command.hpp"

#include <utility>

#include "studies/plan/plan_results.hpp"

namespace tenantsim {

PlanOutput plan_command(const PlanRequest& request) {
  std::optional<ResultsFolder> folder = request.output.results_folder(
      request.scenario.files(), {std::string(kDesignFileName), std::string(kAcceptanceFileName)});
  const Plan plan =
      search_designs(request.scenario.load(), request.seeds, request.audit, request.threads, request.progress);
  PlanOutput output{plan_results(plan), plan.chosen() != nullptr};
  output.results.folder = std::move(folder);
  return output;
}

}  // namespace tenantsim
