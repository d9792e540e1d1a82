#include "io/import/scenario_text.hpp"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "io/import/accounts.hpp"
#include "io/import/hardware.hpp"
#include "io/import/node_groups.hpp"
#include "io/import/queues.hpp"
#include "io/import/slurm_partitions.hpp"
#include "io/import/slurm_priority.hpp"
#include "io/import/slurm_qos.hpp"
#include "io/import/slurm_reservations.hpp"
#include "io/text/words.hpp"
#include "metrics/graph_table.hpp"
#include "sim/error.hpp"
#include "sim/line_wrap.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::string_view kAddJobs = R"(
# Next, add jobs: a log from sacct, or a CSV file with id,tenant,gpus,submit_s,runtime_s.
# `comm` says how much they communicate.
# workload:
#   trace: {file: jobs.csv}
#   comm: {pattern: ring, share: 0.3}
)";

constexpr std::string_view kAddCommunication = R"(  # How much the jobs communicate:
  # comm: {pattern: ring, share: 0.3}
)";

constexpr std::string_view kNextSteps = R"(
# Designs to compare with `tenantsim compare`. The first is the baseline.
# variants:
#   as-built: {}
#   roce-2to1: {fabric.kind: roce, topology: {kind: rail, oversubscription: 2}}

# Your vendors' prices. `tenantsim topo` lists the items, and shows which have only an assumed price.
# costs:
#   items:
#     roce-switch: {usd: 30000}
)";

std::string comment_list(std::string_view title, const std::vector<std::string>& items) {
  std::string text = items.empty() ? "" : fmt::format("# {}\n", title);
  for (const std::string& item : items) {
    std::string lines = wrapped("- " + printable(item));
    lines.pop_back();
    text += "#   " + replace_all(lines, "\n", "\n#   ") + '\n';
  }
  return text;
}

/// Without this check, the scenario would hold only placeholders and still claim to describe the site.
void require_importable_content(const Site& site) {
  const bool has_nodes =
      site.fabric || !site.tree.empty() || !site.nodes.empty() || !site.live_nodes.empty() || !site.gres.empty();
  const bool has_tenants = !site.accounts.empty() || !site.qos.empty() || !site.queues.empty() || !site.cohorts.empty();
  if (has_nodes || has_tenants || !site.partitions.empty() || site.slurm_settings.has_key_starting_with("Priority") ||
      site.slurm_settings.has_key_starting_with("Preempt") || site.slurm_settings.has_key_starting_with("Scheduler") ||
      site.slurm_settings.is_complete())
    return;
  throw InputError(
      fmt::format("{}: there is no node, account, queue or scheduling policy to import. Add slurm.conf, the output of "
                  "`scontrol show node`, or Kueue's ClusterQueues.",
                  abbreviated_list(site.sources)));
}

/// Adds the scheduler's settings to the site, and the accounts to the tenants.
void add_slurm(Site& site, const SiteHardware& hardware, SlurmPolicy policy, TenantSettings& tenants) {
  merge_accounts(site);
  if (!site.runs_slurm()) {
    if (site.has_slurm_files) site.left_out.push_back({"how Slurm schedules, since Kueue's queues are imported too."});
    return add_accounts(site, policy, tenants);
  }
  add_slurm_priority(site, hardware, policy);
  add_slurm_policy(site, policy);
  add_partitions(site, hardware, policy);
  add_accounts(site, policy, tenants);
  add_qos(site, policy);
  add_node_groups(site, hardware);
  const auto is_slurms = [](const ImportedSetting& setting) { return setting.path[1] == "slurm"; };
  if (std::ranges::none_of(site.scheduler, is_slurms)) site.set_scheduler({"slurm"}, "{}", "with Slurm's defaults");
  std::ranges::stable_partition(site.scheduler, std::not_fn(is_slurms));
}

void add_trace(Site& site, const SiteHardware& hardware, std::vector<ImportedSetting>& settings) {
  settings.push_back({{"workload", "trace", "file"}, yaml_text(site.job_log)});
  std::map<std::int64_t, int> nodes_by_shards;
  for (const ListedNode& node : hardware.nodes) {
    if (node.shards >= node.gpus.count) ++nodes_by_shards[node.shards / node.gpus.count];
  }
  if (nodes_by_shards.empty()) return;
  const std::int64_t usual =
      std::ranges::max_element(nodes_by_shards, {}, [](const auto& entry) { return entry.second; })->first;
  settings.push_back({{"workload", "trace", "shards_per_gpu"}, std::to_string(usual), "from the nodes' Gres"});
  if (nodes_by_shards.size() > 1)
    site.assumed.push_back(fmt::format("every GPU has {} shards or MPS shares, as on most nodes.", usual));
}

}  // namespace

Imported scenario_of(Site& site, const std::string& cables_file, std::optional<int> gpus) {
  require_importable_content(site);
  const SlurmPolicy policy = take_node_selection(site);
  const SiteHardware hardware = hardware_of(site, gpus);
  std::vector<ImportedSetting> settings = hardware.settings;
  Imported imported;
  if (hardware.graph) {
    imported.cables = to_csv(graph_table(*hardware.graph));
    settings.push_back({{"topology", "kind"}, "file"});
    settings.push_back({{"topology", "file"}, yaml_text(cables_file), "its nodes are assigned to the pools in order"});
  } else {
    site.assumed.emplace_back(
        "no file describes the network, so it is a non-blocking leaf-spine with a NIC for each GPU.");
  }
  settings.push_back({{"fabric", "kind"},
                      site.fabric ? "infiniband" : "roce",
                      site.fabric ? "" : "assumed; the other kinds are infiniband, endpoint and cell"});
  TenantSettings tenants;
  add_slurm(site, hardware, policy, tenants);
  add_queues(site, hardware, tenants);
  settings.insert(settings.end(), site.scheduler.begin(), site.scheduler.end());
  std::ranges::move(reservation_settings(site, hardware), std::back_inserter(settings));
  std::ranges::move(tenants.finish(), std::back_inserter(settings));
  if (!site.job_log.empty()) add_trace(site, hardware, settings);
  imported.scenario = comment_list("Imported from:", site.sources) + comment_list("Assumed:", site.assumed) +
                      comment_list("Not carried over:", texts_of(site.left_out));
  imported.scenario += settings_as_yaml(std::move(settings));
  imported.scenario += site.job_log.empty() ? kAddJobs : kAddCommunication;
  imported.scenario += kNextSteps;
  return imported;
}

}  // namespace tenantsim
