#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "io/scenario/calibration_file.hpp"
#include "io/scenario/yaml_tree.hpp"
#include "sim/field.hpp"
#include "topologies/graph.hpp"

namespace tenantsim {

struct Profile;

/// What has been read from files of one kind. Threads may share it.
template <class Key, class Contents>
class SideFileCache {
 public:
  struct Read {
    Contents contents;
    std::vector<std::string> notes;
  };

  /// Calls `read(notes)` the first time that the key is asked for. If that throws, nothing is kept.
  const Read& get(const Key& key, auto read) const {
    const std::scoped_lock lock(mutex_);
    if (const auto known = files_.find(key); known != files_.end()) return known->second;
    Read added;
    added.contents = read(added.notes);
    return files_.emplace(key, std::move(added)).first->second;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<Key, Read> files_;
};

/// A scenario's file, and the side files that it or its variants name, each parsed once. Side files are kept by path.
struct ParsedScenario {
  explicit ParsedScenario(YamlTree tree) : yaml(std::move(tree)) {}

  YamlTree yaml;
  SideFileCache<std::string, std::shared_ptr<const Graph>> graphs;
  SideFileCache<std::string, StoredCalibration> calibrations;
  SideFileCache<std::string, Overrides> nccl_confs;
  SideFileCache<std::vector<std::string>, std::shared_ptr<const Profile>> profiles;
  /// What a model's config.json gives also depends on which keys the scenario sets itself.
  SideFileCache<std::pair<std::string, std::set<std::string>>, Overrides> model_configs;
};

}  // namespace tenantsim
