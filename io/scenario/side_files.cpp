#include "io/scenario/side_files.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "io/files/read_file.hpp"
#include "io/model_config/model_config.hpp"
#include "io/scenario/calibration_file.hpp"
#include "io/scenario/nccl_conf.hpp"
#include "io/scenario/parsed_scenario.hpp"
#include "io/scenario/profile_files.hpp"
#include "io/scenario/yaml_reader.hpp"
#include "io/site/graph_file.hpp"
#include "models/workload/machines.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

TextFile read_side_file(const FileName& name, std::string_view key, const KeyLocations& origins,
                        std::uintmax_t largest = kLargestScenario) {
  try {
    return read_text_file(name.path, largest);
  } catch (const ValueError& error) {
    throw InputError(origins.locate(key, error.what()));
  }
}

void fill_unset_keys(LoadedScenario& loaded, std::string_view section, const Overrides& settings) {
  const Field::Pointer root = field_of(loaded.scenario);
  for (Override setting : settings) {
    setting.key = dotted(section, setting.key);
    if (!loaded.origins.has(setting.key)) apply_override(setting, *root, loaded.origins);
  }
}

const StoredCalibration& calibration_in(const FileName& file, const LoadedScenario& loaded) {
  const auto read = [&](auto& /*notes*/) {
    return read_calibration(read_side_file(file, "calibration", loaded.origins));
  };
  return loaded.parsed->calibrations.get(file.path, read).contents;
}

void apply_calibration(LoadedScenario& loaded) {
  const Scenario& scenario = loaded.scenario;
  const FileName file = *scenario.calibration;
  const StoredCalibration& calibration = calibration_in(file, loaded);
  for (const Override& setting : calibration.queue) {
    const std::string pool = pool_of_spares_key(setting.key);
    if (loaded.origins.has(setting.key)) {
      loaded.notes.push_back(loaded.origins.locate(
          setting.key, fmt::format("this is used, and not the calibration's {}. Remove it to use the fit.",
                                   printable(setting.value))));
    } else if (pool.empty() || std::ranges::count(scenario.pools, pool, &Named<PoolConfig>::name) > 0) {
      fill_unset_keys(loaded, "", {setting});
    } else {
      loaded.notes.push_back(
          fmt::format("{}: there is no pool {}, so its spares have no effect.", printable(file.path), quote(pool)));
    }
  }
  for (const auto& [gpu, constants] : calibration.gpus) {
    if (const Named<GpuSpec>* used = find_gpu(scenario.gpus, gpu)) {
      fill_unset_keys(loaded, "gpus." + used->name, constants);
    } else {
      loaded.notes.push_back(fmt::format("{}: no pool has the GPU {}, so its constants have no effect.",
                                         printable(file.path), quote(gpu)));
    }
  }
}

void read_model_file(LoadedScenario& loaded, const std::string& key, const ModelConfig& model) {
  if (!model.config) return;
  const FileName& file = *model.config;
  const std::string section = key + ".model";
  std::set<std::string> given;
  for (const std::string& own : loaded.origins.matching(section + ".*")) given.insert(own.substr(own.rfind('.') + 1));
  const auto& config = loaded.parsed->model_configs.get({file.path, given}, [&](auto& notes) {
    return read_model_config(read_side_file(file, section + ".config", loaded.origins), given, notes);
  });
  fill_unset_keys(loaded, section, config.contents);
  for (const std::string& note : config.notes) {
    if (std::ranges::count(loaded.notes, note) == 0) loaded.notes.push_back(note);  // Many jobs may name one file.
  }
}

void read_model_files(LoadedScenario& loaded) {
  for (const auto& [key, training] : loaded.scenario.models()) read_model_file(loaded, key, training->model);
  for (const auto& [name, service] : loaded.scenario.services) {
    if (service.model) read_model_file(loaded, "services." + name, *service.model);
  }
}

}  // namespace

void read_graph_file(LoadedScenario& loaded) {
  TopologyConfig& topology = loaded.scenario.topology;
  if (topology.kind != "file" || !topology.file) return;
  const auto& graph = loaded.parsed->graphs.get(topology.file->path, [&](auto& notes) {
    return std::make_shared<const Graph>(
        read_graph(read_side_file(*topology.file, "topology.file", loaded.origins, kLargestGraph), notes));
  });
  topology.graph = graph.contents;
  loaded.notes.insert(loaded.notes.end(), graph.notes.begin(), graph.notes.end());
}

bool has_queue_calibration(const LoadedScenario& loaded) {
  const std::optional<FileName>& file = loaded.scenario.calibration;
  return file && !calibration_in(*file, loaded).queue.empty();
}

void read_side_files(LoadedScenario& loaded) {
  read_graph_file(loaded);
  read_model_files(loaded);
  read_profile_files(loaded);
  const Scenario& scenario = loaded.scenario;
  if (scenario.calibration) apply_calibration(loaded);
  if (const std::optional<FileName>& conf = scenario.collectives.nccl_conf) {
    const auto& settings = loaded.parsed->nccl_confs.get(conf->path, [&](auto& notes) {
      return read_nccl_conf(read_side_file(*conf, "collectives.nccl_conf", loaded.origins), notes);
    });
    loaded.notes.insert(loaded.notes.end(), settings.notes.begin(), settings.notes.end());
    fill_unset_keys(loaded, "", settings.contents);
  }
}

}  // namespace tenantsim
