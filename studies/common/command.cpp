#include "studies/common/command.hpp"

#include <utility>

#include "io/files/read_file.hpp"
#include "sim/error.hpp"
#include "studies/common/variants.hpp"
#include "studies/report/report.hpp"

namespace tenantsim {

TextFile ScenarioInput::file() const { return text ? TextFile{path, *text} : read_text_file(path, kLargestScenario); }

Overrides ScenarioInput::all_overrides() const {
  Overrides all;
  for (const std::string& assignment : assignments) all.push_back(parse_override(assignment));
  if (seed) all.push_back({"seed", *seed});
  all.insert(all.end(), overrides.begin(), overrides.end());
  return all;
}

LoadedScenario ScenarioInput::load(const Overrides& more) const {
  Overrides all = all_overrides();
  all.insert(all.end(), more.begin(), more.end());
  if (!variant) return load_scenario(file(), all);
  const LoadedScenario base = load_scenario(file());
  const Overrides own = overrides_of_variant(base, *variant);
  all.insert(all.begin(), own.begin(), own.end());
  return base.with_only(all);
}

std::vector<std::filesystem::path> ScenarioInput::files() const {
  if (text) return {};
  return {path};
}

void OutputOptions::validate() const {
  if (!folder && replace) throw InputError("--replace applies only to the files of --out. Give --out DIR too.");
}

std::optional<ResultsFolder> OutputOptions::results_folder(std::vector<std::filesystem::path> inputs,
                                                           std::vector<std::string> extra_files) const {
  validate();
  if (!folder) return std::nullopt;
  return ResultsFolder(*folder, /*for_sweep=*/false, {std::move(extra_files), std::move(inputs), replace});
}

std::string CommandResults::terminal_text() const {
  return tenantsim::terminal_text(document_of(brief ? *brief : results));
}

std::string write_results(CommandResults output) {
  return output.folder ? store(*output.folder, std::move(output.results), std::move(output.extra_files)) : "";
}

}  // namespace tenantsim
