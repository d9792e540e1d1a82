#include "io/scenario/calibration_file.hpp"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "io/scenario/yaml_reader.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

struct CalibrationFile : StoredCalibration {
  int version = 0;

  void declare(Parameters& p) {
    p.add("calibration_version", version, "of the format");
    p.add("gpus", gpus, "constants, by GPU");
    p.add("queue", queue, "settings that were fitted to a job log");
  }
};

using CalibratedValues = std::vector<CalibratedValue>;

CalibratedValues without_remarks(const Overrides& settings) {
  CalibratedValues values;
  values.reserve(settings.size());
  for (const Override& setting : settings) values.push_back({setting.key, YAML::Load(setting.value).Scalar()});
  return values;
}

std::string calibration_text(const std::vector<Named<CalibratedValues>>& gpus, const CalibratedValues& queue) {
  YAML::Emitter out;
  const auto write_map = [&](const std::string& name, const CalibratedValues& values) {
    out << name << YAML::BeginMap;
    for (const CalibratedValue& value : values) {
      out << value.key << value.value;
      if (!value.remark.empty()) out << YAML::Comment(value.remark);
    }
    out << YAML::EndMap;
  };
  out << YAML::Comment("Written by `tenantsim calibrate`. A scenario uses it with `calibration: THIS_FILE`.");
  out << YAML::BeginMap << "calibration_version" << kCalibrationVersion;
  if (!gpus.empty()) {
    out << "gpus" << YAML::BeginMap;
    for (const auto& [gpu, values] : gpus) write_map(gpu, values);
    out << YAML::EndMap;
  }
  if (!queue.empty()) write_map("queue", queue);
  out << YAML::EndMap;
  return std::string(out.c_str()) + '\n';
}

}  // namespace

bool is_calibration(const TextFile& file) { return file.text.find("calibration_version") != std::string::npos; }

StoredCalibration read_calibration(const TextFile& file) {
  if (!is_calibration(file)) {
    throw InputError(fmt::format(
        "{}:1: this is not a calibration. Name a file that `tenantsim calibrate` wrote from it.", file.name));
  }
  CalibrationFile stored;
  KeyLocations origins(file.name);
  read_yaml(file.text, file.name, *field_of(stored), origins);
  if (stored.version != kCalibrationVersion) {
    throw InputError(origins.locate("calibration_version",
                                    fmt::format("this tenantsim reads version {}, not {}. Upgrade, or calibrate again.",
                                                kCalibrationVersion, stored.version)));
  }
  for (const Override& setting : stored.queue) {
    if (setting.key == "scheduler.overhead" || setting.key == "scheduler.interval" ||
        !pool_of_spares_key(setting.key).empty())
      continue;
    throw InputError(fmt::format("{}:{}: {} is not a setting that `tenantsim calibrate` fits. Move it to the scenario.",
                                 file.name, setting.line, quote(setting.key)));
  }
  return {std::move(stored.gpus), std::move(stored.queue)};
}

std::string pool_of_spares_key(std::string_view key) {
  const std::vector<std::string> parts = split(key, '.');
  return parts.size() == 3 && parts[0] == "pools" && parts[2] == "spares" ? parts[1] : "";
}

std::string write_gpu_calibration(const std::string& gpu, const CalibratedValues& values,
                                  const StoredCalibration& earlier) {
  return calibration_text({{gpu, values}}, without_remarks(earlier.queue));
}

std::string write_queue_calibration(const CalibratedValues& values, const StoredCalibration& earlier) {
  std::vector<Named<CalibratedValues>> gpus;
  gpus.reserve(earlier.gpus.size());
  for (const auto& [gpu, constants] : earlier.gpus) gpus.push_back({gpu, without_remarks(constants)});
  return calibration_text(gpus, values);
}

}  // namespace tenantsim
