// A log of jobs becomes the scenario's trace. It is read when the scenario is.

#include <fmt/core.h>

#include "io/import/format.hpp"
#include "io/text/json_records.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

std::set<std::string> columns_of_first_lines(const TextFile& file, std::string_view with) {
  constexpr std::size_t kSearchedBytes = 16'384;
  for (std::string_view rest = std::string_view(file.text).substr(0, kSearchedBytes); !rest.empty();) {
    const std::string line = lower(trim(take_line(rest)));
    if (!line.starts_with('#') && has_substring(line, with)) return column_names(line);
  }
  return {};
}

bool is_sacct_log(const TextFile& file) {
  if (trim(file.text).starts_with('{')) return JsonRecords::has_key(file, "submission");
  const std::set<std::string> names = columns_of_first_lines(file, "jobid");
  return names.contains("submit") && (names.contains("alloctres") || names.contains("reqtres"));
}

bool is_native_trace(const TextFile& file) {
  const std::set<std::string> names = columns_of_first_lines(file, "runtime_s");
  return names.contains("gpus") && names.contains("runtime_s");
}

bool is_never_this_line(std::string_view /*line*/) { return false; }

void use_as_trace(const TextFile& file, Site& site) {
  if (!site.job_log.empty()) {
    throw InputError(
        fmt::format("{}:1: this is a second log of jobs, after {}. Join the two into one file; a job may be in both.",
                    file.name, printable(site.job_log)));
  }
  site.job_log = file.name;
}

const Registry<ImportFormat>::Add kSacctLog({.name = "sacct",
                                             .matches_line = is_never_this_line,
                                             .read = use_as_trace,
                                             .is_slurms = true,
                                             .matches_file = is_sacct_log,
                                             .is_job_log = true});
const Registry<ImportFormat>::Add kNativeTrace({.name = "a CSV file of jobs",
                                                .matches_line = is_never_this_line,
                                                .read = use_as_trace,
                                                .matches_file = is_native_trace,
                                                .is_job_log = true});

}  // namespace
}  // namespace tenantsim
