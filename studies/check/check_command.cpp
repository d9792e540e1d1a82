#include "studies/check/check_command.hpp"

#include "studies/check/findings_output.hpp"
#include "studies/check/report_files.hpp"
#include "studies/check/suite_checker.hpp"

namespace tenantsim {

CheckOutput check_command(const CheckRequest& request) {
  const ScenarioInput& input = request.scenario;
  CheckReportFiles reports({request.junit, request.markdown, input.path, request.baseline});
  SuiteFindings found;
  try {
    reports.begin();
    found = check_suite(
        input.text ? Suite{{input.file()}} : suite_at(input.path), input.all_overrides(),
        {request.baseline, request.update, request.seeds, request.threads, request.own_parts, request.progress});
  } catch (const std::exception& error) {
    reports.write_unfinished(error.what());
    throw;
  }
  CheckOutput output{
      {findings_document(found.findings), findings_json(found.findings, found.diagnostics), found.diagnostics},
      found.findings,
      found.baseline_changes.has_value()};
  output.write = [reports, found, baseline = request.baseline] {
    if (found.baseline_changes) update_baseline(*baseline, *found.baseline_changes);
    reports.write(found.findings);
    return std::vector<std::string>();
  };
  return output;
}

}  // namespace tenantsim
