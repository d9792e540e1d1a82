#include "studies/calibrate/calibrate_command.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "io/files/file_start.hpp"
#include "io/files/generated_file.hpp"
#include "io/files/read_file.hpp"
#include "io/measurements/read_measurements.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "studies/calibrate/calibration_output.hpp"
#include "studies/calibrate/queue_fit_output.hpp"
#include "studies/collective/collective_command.hpp"

namespace tenantsim {
namespace {

constexpr std::uintmax_t kLargestLogBytes = 200'000'000;

/// The keys of the GPU's constants that the scenario sets itself.
std::vector<std::string> constants_set_in(const LoadedScenario& loaded, const NodeConfig& node) {
  const std::string section = "gpus." + find_gpu(loaded.scenario.gpus, gpu_name(node))->name + '.';
  std::vector<std::string> keys;
  for (const char* block : {"collectives.*", "compute.*"}) {
    for (const std::string& key : loaded.origins.matching(section + block)) keys.push_back(key.substr(section.size()));
  }
  return keys;
}

/// What the file that is about to be replaced holds, so that one file can have both kinds of fit.
StoredCalibration earlier_calibration(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return {};
  const TextFile file = read_text_file(path, kLargestScenario);
  return is_calibration(file) ? read_calibration(file) : StoredCalibration{};
}

/// By its extension, or by the header of sacct's output.
bool is_job_log(const std::string& path) {
  const std::string extension = lower(std::filesystem::path(path).extension().string());
  if (extension == ".swf" || extension == ".csv") return true;
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;  // A pipe can be read only once.
  const TextFile file = read_file_start(path);
  const std::string header = lower(std::string_view(file.text).substr(0, file.text.find('\n')));
  return header.find("jobid") != std::string::npos && header.find("submit") != std::string::npos;
}

CommandOutput calibrate_queue(const CalibrateRequest& request, const std::optional<GeneratedFile>& target) {
  if (request.pool || request.op || request.nodes > 0 || request.shows_residuals ||
      request.most_nodes != CalibrateRequest().most_nodes) {
    throw InputError(
        "--pool, --up-to, --op, --nodes and --residuals are for logs of nccl-tests. Name such logs, or leave the "
        "option out.");
  }
  Overrides overrides{{"calibration", "null"}};  // It may be the file that is about to be written.
  if (!request.logs.empty())
    overrides.push_back({"workload.trace.file", compact_json(nlohmann::json(request.logs.front()))});
  const LoadedScenario loaded = request.scenario.load(overrides);
  if (!loaded.scenario.workload.trace) {
    throw InputError(
        fmt::format("{}: there is nothing to fit to. Name a job log or logs of nccl-tests after the scenario, or set "
                    "workload.trace.file.",
                    printable(request.scenario.path)));
  }
  const QueueFit fit = fit_queue(loaded, request.progress);
  CommandOutput output{queue_fit_document(fit), queue_fit_json(fit), {.notes = fit.notes}};
  std::vector<CalibratedValue> values;
  std::vector<std::string> options;
  for (const FittedSetting& setting : fit.changes()) {
    values.push_back({setting.key, setting.after});
    options.push_back(fmt::format("--set {}={}", printable(setting.key), setting.after));
  }
  if (!fit.helps) {
    if (target)
      output.diagnostics.notes.push_back(fmt::format("{} was not written.", printable(request.path.value_or(""))));
  } else if (!target) {
    output.diagnostics.notes.push_back(
        fmt::format("nothing was written. Give --out FILE to keep the fit, or use it with {}.", join(options, " ")));
  } else {
    values.front().remark = fmt::format(
        "the error of {} goes from {} to {}", counted(fit.held_out.after.jobs, "held-out start"),
        readable_seconds(fit.held_out.before.error_s.mean), readable_seconds(fit.held_out.after.error_s.mean));
    std::vector<std::string> advice{
        fmt::format("to use the fit, add `calibration: {}` to a scenario.", printable(request.path.value_or("")))};
    for (const CalibratedValue& value : values) {
      if (loaded.origins.has(value.key))
        advice.push_back(
            loaded.origins.locate(value.key, "remove it too, since the scenario's own keys take precedence."));
    }
    output.write = [file = *target, path = request.path.value_or(""), values, advice] {
      std::vector notes{file.write(write_queue_calibration(values, earlier_calibration(path)))};
      notes.insert(notes.end(), advice.begin(), advice.end());
      return notes;
    };
  }
  return output;
}

CommandOutput calibrate_gpu(const CalibrateRequest& request, const std::optional<GeneratedFile>& target) {
  // The scenario's calibration may be the file that is about to be written.
  const LoadedScenario loaded = request.scenario.load({{"calibration", "null"}});
  IdleCluster cluster(loaded, request.pool);
  const NodeConfig& node = cluster.machine().pool.node;
  const LogHints hints{node.gpus, request.op ? std::optional(parse_op_option(*request.op)) : std::nullopt,
                       request.nodes};

  std::vector<std::string> notes = loaded.notes;
  std::vector<MeasurementFile> files;
  for (const std::string& path : request.logs) {
    files.push_back(read_measurements(read_text_file(path, kLargestLogBytes), hints));
    notes.insert(notes.end(), files.back().left_out.begin(), files.back().left_out.end());
  }
  const FitStart start{cluster.gpu(), constants_set_in(loaded, node)};
  if (!start.fixed_keys.empty())
    notes.push_back(fmt::format("not fitted, because the scenario sets them: {}.", join(start.fixed_keys, ", ")));
  if (!target) notes.emplace_back("nothing was written. Give --out FILE to keep the constants.");

  const Calibration calibration = fit_calibration(cluster, start, files, request.most_nodes);
  CommandOutput output{calibration_document(calibration, files, request.shows_residuals),
                       calibration_json(calibration, files),
                       {calibration.warnings, std::move(notes)}};
  if (target) {
    output.write = [target, path = *request.path,
                    text = calibration_file(calibration, gpu_name(node), earlier_calibration(*request.path))] {
      return std::vector{target->write(text),
                         fmt::format("to use the constants, add `calibration: {}` to a scenario.", printable(path))};
    };
  }
  return output;
}

}  // namespace

CommandOutput calibrate_command(const CalibrateRequest& request) {
  std::optional<GeneratedFile> target;
  if (request.path) target.emplace("--out", *request.path, kCalibrationKind);
  const auto job_log = std::ranges::find_if(request.logs, is_job_log);
  if (job_log != request.logs.end() && request.logs.size() > 1) {
    throw InputError(
        fmt::format("{}:1: this is a job log, which is fitted alone. Run `calibrate` once for it and once for the "
                    "other logs; both can write to the same file.",
                    printable(*job_log)));
  }
  return request.logs.empty() || job_log != request.logs.end() ? calibrate_queue(request, target)
                                                               : calibrate_gpu(request, target);
}

}  // namespace tenantsim
