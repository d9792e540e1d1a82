// Files that users may give to `import` by mistake. Each is recognised so that the message can name it and say what to
// do.

#include "io/import/format.hpp"
#include "io/import/slurm_lines.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using AddImportFormat = Registry<ImportFormat>::Add;
using LowercaseLine = std::string_view;

constexpr std::string_view kUseAsTrace =
    "To replay a log of finished jobs, give the output of `sacct --parsable2` with its header, or set the scenario's "
    "workload.trace.file to the log.";
constexpr std::string_view kImportScontrol = "Import the output of `scontrol show node` and `scontrol show partition`.";
constexpr std::string_view kImportIbnetdiscover =
    "Import the output of `ibnetdiscover`, with no option or with --ports.";

bool is_header_with(LowercaseLine line, std::initializer_list<const char*> columns) {
  if (!has_substring(line, *columns.begin())) return false;
  const std::set<std::string> names = column_names(line);
  return std::ranges::all_of(columns, [&](const char* column) { return names.contains(column); });
}

/// Recognises a header, or a job state between bars in a file without a header.
bool is_of_jobs(LowercaseLine line) {
  if (is_header_with(line, {"jobid"}) || is_header_with(line, {"jobidraw"})) return true;
  return std::ranges::count(line, '|') > 2 && std::ranges::any_of(split(line, '|'), [](const std::string& cell) {
           return is_one_of(cell, {"completed", "failed", "timeout", "cancelled", "running", "pending"});
         });
}

bool is_of_sshare(LowercaseLine line) {
  return is_header_with(line, {"rawshares"}) || is_header_with(line, {"normshares"}) ||
         is_header_with(line, {"rawusage"}) || is_header_with(line, {"effectvusage"}) ||
         is_header_with(line, {"levelfs"});
}

bool is_of_sinfo(LowercaseLine line) {
  return is_header_with(line, {"nodelist", "partition"}) || is_header_with(line, {"avail", "timelimit"});
}

bool is_of_slurm_json(LowercaseLine line) {
  return has_substring(line, "\"openapi") || has_substring(line, "\"data_parser");
}

/// "Switch : 0x2c5e ports 65 ...".
bool is_of_device_list(LowercaseLine line) {
  const std::size_t colon = line.find(": 0x");
  return colon != LowercaseLine::npos && is_one_of(trim(line.substr(0, colon)), {"ca", "switch", "router"}) &&
         has_substring(line, " ports ");
}

bool is_of_fabric_diff(LowercaseLine line) {
  return (line.starts_with("< ") || line.starts_with("> ")) && line.find("\"s-") != LowercaseLine::npos;
}

const AddImportFormat kJobList({"a list of jobs, such as sacct, squeue or sprio prints", is_of_jobs, nullptr,
                                kUseAsTrace});
const AddImportFormat kShownJobs({"the output of `scontrol show job`",
                                  [](LowercaseLine line) { return first_key(line) == "jobid"; }, nullptr, kUseAsTrace});
const AddImportFormat kSshare({"the output of sshare", is_of_sshare, nullptr,
                               "It lacks the accounts' limits and QOS. Import the file of `sacctmgr dump`."});
const AddImportFormat kSinfo({"the output of sinfo", is_of_sinfo, nullptr, kImportScontrol});
const AddImportFormat kSlurmJson({"the output of a Slurm command with --json", is_of_slurm_json, nullptr,
                                  "Import the plain output of scontrol or sacctmgr -P."});
const AddImportFormat kSlurmdbdConf(
    {"slurmdbd.conf", [](LowercaseLine line) { return is_one_of(first_key(line), {"dbdhost", "storagetype"}); },
     nullptr, "which has no accounts (import the file of `sacctmgr dump` for them)", true, true});
const AddImportFormat kCgroupConf({"cgroup.conf",
                                   [](LowercaseLine line) {
                                     return first_key(line).starts_with("constrain") ||
                                            first_key(line).starts_with("cgroup");
                                   },
                                   nullptr, "which has no nodes, network or quotas", true, true});
const AddImportFormat kLinkInfo({"the output of iblinkinfo",
                                 [](LowercaseLine line) { return has_substring(line, "] ==("); }, nullptr,
                                 kImportIbnetdiscover});
const AddImportFormat kIbDeviceList(
    {"a list of devices without their cables, from ibnetdiscover --list, ibhosts or ibswitches", is_of_device_list,
     nullptr, kImportIbnetdiscover});
const AddImportFormat kFabricDiff({"the output of ibnetdiscover --diff", is_of_fabric_diff, nullptr,
                                   kImportIbnetdiscover});
const AddImportFormat kCableListFile({"a list of cables",
                                      [](LowercaseLine line) { return is_header_with(line, {"nic", "from", "to"}); },
                                      nullptr, "Set the scenario's topology.file to it."});
const AddImportFormat kGraphMlFile({"GraphML", [](LowercaseLine line) { return line.starts_with("<graphml"); }, nullptr,
                                    "Set the scenario's topology.file to it."});
const AddImportFormat kOtherManifest(
    {"a Kubernetes manifest without Kueue's objects",
     [](LowercaseLine line) { return line.starts_with("apiversion:"); }, nullptr,
     "Import the output of `kubectl get clusterqueues,cohorts,resourceflavors -o yaml`.", true});
const AddImportFormat kScenarioFile({"a scenario", [](LowercaseLine line) { return line.starts_with("pools:"); },
                                     nullptr, "Give it to `tenantsim run`.", true});

}  // namespace
}  // namespace tenantsim
