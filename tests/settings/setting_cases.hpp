#pragma once

#include <string>
#include <vector>

namespace tenantsim::testing {

/// The cases that share settings under which their keys matter.
struct Group {
  std::vector<std::string> given;
  std::vector<std::string> changes;
};

inline std::vector<std::string> prefixed(const std::string& prefix, std::vector<std::string> changes) {
  for (std::string& change : changes) change.insert(0, prefix);
  return changes;
}

/// The flow list FOLDER/crowd.csv, which the groups at packet fidelity play.
std::string crowd_of_flows();
std::vector<Group> packet_groups();

/// The file FOLDER/config.json, from which a group takes its model.
std::string model_config_json();
std::vector<Group> training_groups();

/// With the files FOLDER/nccl.conf, which forces a protocol, and FOLDER/fitted.yaml.
std::vector<Group> collective_groups();

/// With the files FOLDER/faults.csv, whose times differ with the decimal mark, and FOLDER/other-faults.csv.
std::vector<Group> operations_groups();

std::vector<Group> rack_groups();

/// With the file FOLDER/boosted.txt, a log in which one job has a very high priority.
std::vector<Group> slurm_groups();

std::vector<Group> kueue_groups();

std::vector<Group> cost_groups();

/// The file FOLDER/site.csv, a trace with dates and the columns that Slurm's scheduler uses.
std::string site_trace_csv();
std::vector<Group> import_groups();

/// With the files FOLDER/config.json, requests.csv, other-requests.csv and dated-requests.csv.
std::vector<Group> serving_groups();

}  // namespace tenantsim::testing
