#include "studies/common/run_warnings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "engine/tenant_tree.hpp"
#include "models/workload/gpu_speed.hpp"
#include "models/workload/machines.hpp"
#include "sim/text.hpp"
#include "studies/common/cost_text.hpp"
#include "studies/common/operations_warnings.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kMaxIdleTenantsNamed = 5;

void diagnose_step_plans(const PreparedScenario& setup, const Summary& summary, Diagnostics& found) {
  for (const std::string& warning : memory_warnings(summary.steps)) found.warnings.push_back(warning);
  for (const StepsDone& done : summary.steps)
    add_calibration_notes(setup.layout[done.plan->pool], *done.plan, found, /*only_assumed=*/true);
  if (!setup.scenario.models().empty() && summary.steps.empty() && summary.all.submitted > 0) {
    found.warnings.emplace_back("no entry of `training` fits the size of any job, so no job has a model.");
  }
}

/// Jobs that are not run make room for the others, whose figures then look better than they should.
void diagnose_undone_jobs(const PreparedScenario& setup, const Summary& summary, Diagnostics& found) {
  std::vector<std::string>& warnings = found.warnings;
  if (summary.queue_grows) {
    warnings.push_back(fmt::format(
        "the queue grows throughout the run, so the waits depend more on the length of the run than on the cluster. {}",
        kUseBacklog));
  } else if (summary.all.starved > 0) {
    warnings.push_back(fmt::format(
        "starved: {} did not finish, and spent over a quarter of the run in the queue or on work that was lost.",
        counted(summary.all.starved, "job")));
  }
  for (const auto& [pool, load] : summary.pool_loads) {
    if (load > 1 && setup.scenario.duration && !setup.scenario.workload.backlog)
      warnings.push_back(
          fmt::format("the pool {} is offered {:.2f} times as much work as it can run.", quote(pool), load));
  }
  if (summary.all.rejected > 0) {
    warnings.push_back(fmt::format("rejected: {} that can never run. The first: {}.",
                                   counted(summary.all.rejected, "job"), summary.first_rejection));
  }
  if (summary.all.timed_out > 0)
    warnings.push_back(fmt::format("killed: {} {} before finishing.", counted(summary.all.timed_out, "job"),
                                   setup.scenario.scheduler.slurm
                                       ? "reached the time limit or were cancelled by preemption"
                                       : "reached the time limit"));
}

/// Tenants that the scenario configures and no job belongs to, which is most often a typo.
void diagnose_idle_tenants(const PreparedScenario& setup, const Summary& summary, Diagnostics& found) {
  if (setup.scenario.scheduler.slurm && setup.trace)
    return;  // Every site has idle accounts, and fair share ranks them.
  std::vector<std::string> busy;
  for (const auto& [name, tenant] : summary.tenants) {
    if (tenant.submitted > 0 || tenant.gpu_hours > 0) busy.push_back(name);
  }
  for (const auto& [name, flows] : summary.tenant_flows) busy.push_back(name);
  std::vector<std::string> idle;
  for (const auto& [name, tenant] : setup.tenants) {
    const Quota& quota = setup.scenario.tenant(name).quota;
    const bool reserves_gpus = quota.unlent() > 0 || std::ranges::any_of(quota.pools, [](const Named<Caps>& pool) {
                                 return pool.value.unlent() > 0;
                               });
    if (busy.empty() || tenant.arrivals || reserves_gpus || is_project_or_user(name) ||
        std::ranges::count(busy, name) > 0)
      continue;
    idle.push_back(name);
  }
  if (idle.size() > kMaxIdleTenantsNamed) {  // As when all of a site's accounts are used with a short trace.
    found.warnings.push_back(fmt::format("{} tenants have no jobs, so their settings have no effect. The first: {}.",
                                         idle.size(), quote(idle.front())));
    return;
  }
  // A tenant that has an entry of its own is not the one whose name was mistyped.
  std::erase_if(busy, [&](const std::string& name) { return setup.origins.has("tenants." + name); });
  for (const std::string& name : idle) {
    found.warnings.push_back(fmt::format("tenants.{}: has no jobs, so its settings have no effect.{}", printable(name),
                                         busy.empty() ? "" : ' ' + suggest(name, busy)));
  }
}

void diagnose_workload(const PreparedScenario& setup, const Summary& summary, Diagnostics& found) {
  for (const std::string& note : setup.input_notes()) found.notes.push_back(note);
  diagnose_step_plans(setup, summary, found);
  if (summary.racks && summary.racks->split_jobs > 0) {
    found.warnings.push_back(
        fmt::format("split: {} in smaller segments, since the NVLink racks never have room for whole ones. The first: "
                    "{}. To reject such a job instead, give it segment_gpus.",
                    counted(summary.racks->split_jobs, "job ran", "jobs ran"), quote(summary.racks->first_split_job)));
  }
  for (const auto& [from, to] : setup.scenario.scheduler.fallback) {
    const auto gpu_in = [&](const std::string& pool) {
      return lower(gpu_name(setup.layout[setup.layout.pool_named(pool)].node));
    };
    if (gpu_in(from) == gpu_in(to) || summary.steps.empty()) continue;
    found.notes.push_back(
        fmt::format("a job with a model that falls back from the pool {} to {} keeps the speed of its own pool's GPU.",
                    quote(from), quote(to)));
  }
  for (const Pool& pool : setup.layout.pools()) {
    const std::string unknown = printable(undescribed_gpu(pool, setup.scenario.gpus));
    if (unknown.empty()) continue;
    found.warnings.push_back(
        fmt::format("the speed of the GPU {} is unknown, so jobs take as long on the {} as on the {}. Describe it, as "
                    "in gpus: {{{}: {{like: a100, speed: 0.2}}}}.",
                    unknown, printable(gpu_name(pool.node)), printable(gpu_name(pool.reference())), unknown));
  }
  if (setup.scenario.has_jobs() && summary.all.submitted == 0) {
    found.warnings.push_back(
        fmt::format("no job arrives within the duration of {}.", readable_seconds(summary.duration_s)));
  }
  std::map<std::string, std::string> spellings;
  std::set<std::string> names;
  for (const auto& [name, tenant] : summary.tenants) names.insert(name);
  for (const auto& [name, flows] : summary.tenant_flows) names.insert(name);
  for (const std::string& name : names) {
    if (const auto [first, added] = spellings.emplace(lower(name), name); !added) {
      found.warnings.push_back(fmt::format("{} and {} count as two tenants, because names are case-sensitive.",
                                           quote(first->second), quote(name)));
    }
  }
  if (summary.never_submitted > 0) {
    found.notes.push_back(fmt::format("left out: {} that would arrive after the scenario's duration.",
                                      counted(summary.never_submitted, "job")));
  }
  if (summary.all.submitted > 1 && summary.first_submit > kDay &&
      summary.first_submit.seconds() > summary.duration_s / 2) {
    found.warnings.push_back(fmt::format(
        "the first job arrives at {}, but utilization counts from time 0. If the trace has Unix timestamps, set the "
        "trace's date_format to '%s'.",
        readable_seconds(summary.first_submit.seconds())));
  }
  if (!setup.scenario.fabric.has_network() || summary.multi_node_share == 0) return;
  if (setup.trace) {
    if (!setup.scenario.workload.trace->recorded_on)
      found.notes.emplace_back(
          "nothing says which fabric the trace was recorded on, so its runtimes are taken to be those of an ideal one. "
          "If that fabric slowed them, network slowdown is counted twice. Set workload.trace.recorded_on to a scenario "
          "of that cluster.");
    if (!setup.origins.has("workload.comm.share") && summary.all.training_gpu_hours < summary.all.gpu_hours) {
      found.notes.push_back(
          fmt::format("workload.comm.share is not set, so jobs without a share of their own are assumed to "
                      "communicate for {:g}% of their time.",
                      100 * setup.scenario.workload.comm.share));
    }
  }
}

void diagnose_network(const PreparedScenario& setup, Diagnostics& found) {
  const Scenario& scenario = setup.scenario;
  const auto add = [](std::vector<std::string>& list, std::string text) {
    if (std::ranges::count(list, text) == 0) list.push_back(std::move(text));
  };
  if (scenario.fabric.fidelity == "packet" && !scenario.fabric.simulates_packets()) {
    add(found.notes,
        fmt::format("the {} fabric has no packet model, so it is simulated as flows.", scenario.fabric.kind));
  }
  if (scenario.fabric.simulates_packets() && scenario.has_jobs()) {
    add(found.notes,
        "the time that a job would take alone is estimated by the flow engine. Any further time that its own packets "
        "take, such as latency, is therefore counted as contention from other jobs.");
  }
}

}  // namespace

void add_calibration_notes(const Pool& pool, const StepPlan& plan, Diagnostics& found, bool only_assumed) {
  const auto add = [&](std::string_view what, const std::string& calibrated_on) {
    const std::string note = calibration_note(pool, what, calibrated_on);
    const bool wanted = !only_assumed || calibrated_on.empty() || !pool.node.gpu;
    if (wanted && std::ranges::count(found.notes, note) == 0) found.notes.push_back(note);
  };
  if (plan.trains()) add("compute", plan.gpu.compute.calibrated_on);
  add("collectives", plan.gpu.collectives.calibrated_on);
}

Diagnostics diagnostics_of_figures(const PreparedScenario& setup, const Summary& summary) {
  Diagnostics found;
  if (summary.network) found.warnings = summary.network->warnings;
  for (std::string& warning : iteration_cap_warnings(summary.iteration_counts))
    found.warnings.push_back(std::move(warning));
  for (std::string& warning : quote_warnings(setup.bill)) found.warnings.push_back(std::move(warning));
  diagnose_undone_jobs(setup, summary, found);
  diagnose_idle_tenants(setup, summary, found);
  diagnose_network(setup, found);
  diagnose_operations(setup, summary, found);
  diagnose_workload(setup, summary, found);
  return found;
}

Diagnostics diagnostics_of(const PreparedScenario& setup, const Summary& summary) {
  Diagnostics found = diagnostics_of_figures(setup, summary);
  for (const UnusedSetting& unused : setup.unused()) found.notes.push_back(unused.message);
  return found;
}

}  // namespace tenantsim
