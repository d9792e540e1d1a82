#include "io/results/folder.hpp"

#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "io/files/generated_file.hpp"
#include "io/files/read_error.hpp"
#include "io/files/safe_files.hpp"
#include "io/results/hdf5_file.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kResultsName = "results.h5";
constexpr std::string_view kResultsManifestName = ".tenantsim-results";
constexpr std::size_t kReportPrefixBytes = 4096;

std::vector<std::string> unlisted_report(const fs::path& folder) {
  const fs::path page = folder / kReportName;
  if (!fs::is_regular_file(page) || !kReportKind.recognises(bytes_of_file(page, kReportPrefixBytes))) return {};
  return {std::string(kReportName)};
}

/// Results that tenantsim 0.1 wrote, or that were copied without their manifest.
std::vector<std::string> unlisted_results(const fs::path& folder) {
  if (!fs::is_regular_file(folder / kResultsName)) return {};
  Results stored;
  try {
    stored = ResultsFile(folder / kResultsName).all([](const std::string&) { return false; });
  } catch (const InputError&) {
    return {};
  }
  std::vector<std::string> names = unlisted_report(folder);
  names.emplace_back(kResultsName);
  const fs::path summary = folder / kSummaryName;
  if (fs::is_regular_file(summary) && bytes_of_file(summary, stored.summary.size() + 1) == stored.summary)
    names.emplace_back(kSummaryName);
  if (stored.command == "plan") names.insert(names.end(), {"design.yaml", "acceptance.md"});
  return names;
}

OutputRequest with_standard_file_names(OutputRequest request) {
  for (const std::string_view name : {kReportName, kSummaryName, kResultsName})
    request.names.emplace(request.names.begin(), name);
  return request;
}

}  // namespace

ResultsFolder::ResultsFolder(const fs::path& folder, bool for_sweep, OutputRequest wanted)
    : OutputFolder(folder, {kResultsManifestName, unlisted_results, for_sweep},
                   with_standard_file_names(std::move(wanted))),
      for_sweep_(for_sweep) {
  const auto refuse = [&](std::string_view cause, std::string_view fix = "Name another folder.") {
    throw InputError(fmt::format("--out {}: {}. {}", printable(folder.string()), cause, fix));
  };
  try {
    if (!fs::exists(folder)) return;
    if (!for_sweep && fs::exists(sweep_design_file(folder))) refuse("it holds a sweep");
    if (for_sweep && fs::exists(sweep_design_file(folder))) return;
    if (for_sweep && fs::exists(folder / kResultsName)) refuse("it holds other results");
    if (has_earlier_output()) return;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const std::string name = entry.path().filename().string();
      if (name.starts_with(kStagingPrefix) || is_staging_link(entry) || (for_sweep && name == kJournalName)) continue;
      if (fs::exists(folder / kResultsManifestName)) return;  // Another process is writing its results now.
      refuse(fmt::format("it holds {} and no tenantsim results", quote(name)),
             "Name a new folder, an empty one, or one with earlier results.");
    }
  } catch (const std::system_error& error) {
    refuse(error.code().message());
  }
}

std::string ResultsFolder::write_results(const Results& results, FileSet files) const {
  files.insert(files.begin(), {std::string(kSummaryName), results.summary});
  files.insert(files.begin(), {std::string(kResultsName), hdf5_image(results)});
  return write(std::move(files), [&] { return !for_sweep_ && fs::exists(sweep_design_file(path())); });
}

OutputFolder report_only_writer(const fs::path& folder, bool replace) {
  return {folder.empty() ? "." : folder,
          {kResultsManifestName, unlisted_report},
          {.names = {std::string(kReportName)}, .replace = replace, .keeps_other_files = true}};
}

fs::path sweep_design_file(const fs::path& folder) { return folder / kJournalName / "sweep.json"; }

fs::path results_file_in(const fs::path& folder) {
  std::error_code unreadable;
  if (fs::is_regular_file(folder, unreadable)) return folder;
  if (fs::exists(folder / kResultsName, unreadable)) return folder / kResultsName;
  if (unreadable) throw_read_error(folder / kResultsName, unreadable);
  throw InputError(fmt::format("{} has no {}. Name a folder that `run --out` or `compare --out` wrote.",
                               printable(folder.string()), kResultsName));
}

}  // namespace tenantsim
