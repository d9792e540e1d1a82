#include "studies/zoom/zoom_command.hpp"

#include <cmath>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "sim/text.hpp"
#include "studies/zoom/zoom_results.hpp"

namespace tenantsim {
namespace {

Duration parse_duration_option(std::string_view option, const std::string& text, Duration least) {
  try {
    const Duration value = parse_duration(text);
    if (value < least) throw ValueError(fmt::format("it is too short. Write at least {}.", to_text(least)));
    return value;
  } catch (const ValueError& error) {
    throw InputError(fmt::format("command line: {}: {}", option, error.what()));
  }
}

}  // namespace

CommandResults zoom_command(const ZoomRequest& request) {
  // Simulating a variant again counts as the first half of the work.
  const double first_part = request.run.variant ? 0.5 : 0;
  const auto progress_between = [&](double from, double to) -> ProgressCallback {
    if (!request.progress) return {};
    return [&request, from, to](double fraction) { request.progress(std::lerp(from, to, fraction)); };
  };
  ZoomOptions options{.progress = progress_between(first_part, 1)};
  if (request.at) options.at = parse_duration_option("--at", *request.at, {});
  if (request.length) options.length = parse_duration_option("--for", *request.length, kMicrosecond);
  if (request.phases) {
    if (request.phases != "real" && request.phases != "sending")
      throw InputError(fmt::format("command line: --phases: {} is neither real nor sending.", quote(*request.phases)));
    options.real_phases = request.phases == "real";
  }
  if (request.fabric) options.set.push_back({"fabric.kind", *request.fabric});
  for (const std::string& assignment : request.assignments) options.set.push_back(parse_override(assignment));
  for (const Override& change : options.set) check_zoom_key(change.key);
  std::error_code ignored;
  if (request.output.folder && std::filesystem::equivalent(request.run.folder, *request.output.folder, ignored))
    throw InputError("command line: --out: the zoom would replace the run that it reads. Name another folder.");
  std::optional<ResultsFolder> folder = request.output.results_folder({request.run.folder});
  const StoredRun stored(RunResults(request.run, progress_between(0, first_part)));
  Zoom zoom = zoom_into(stored, options);
  zoom.variant = request.run.variant;
  return {zoom_results(zoom), zoom.diagnostics, std::move(folder)};
}

}  // namespace tenantsim
