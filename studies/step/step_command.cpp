#include "studies/step/step_command.hpp"

#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/execution.hpp"
#include "io/scenario/prepared_scenario.hpp"
#include "io/scenario/recorded_on.hpp"
#include "models/workload/machines.hpp"
#include "sim/text.hpp"
#include "studies/common/run_warnings.hpp"
#include "studies/common/serving_warnings.hpp"
#include "studies/step/isolated_step.hpp"
#include "studies/step/serving_rows.hpp"

namespace tenantsim {
namespace {

/// On the nodes that the job is pinned to, or else where the scheduler would pack it.
std::vector<Rank> ranks_on_empty_cluster(const Job& job, const Pool& pool) {
  if (job.pins.empty()) return packed_ranks(pool, job.gpus, pool.node.gpus, job.segments);
  std::vector<Rank> ranks;
  for (const NodeShare& pin : job.pins) {
    for (int gpu = 0; gpu < pin.gpus; ++gpu) ranks.push_back({pin.node, gpu});
  }
  return ranks;
}

/// All that a step's time depends on: the plan, the tenant (for its network settings), the pinned nodes and the stated
/// segment. Of the jobs that share these, only the first is shown.
using StepTimeKey = std::tuple<const StepPlan*, TenantId, std::vector<NodeId>, int>;

StepTimeKey step_time_key(const Job& job) {
  std::vector<NodeId> nodes;
  nodes.reserve(job.pins.size());
  for (const NodeShare& pin : job.pins) nodes.push_back(pin.node);
  return {job.plan.get(), job.tenant, std::move(nodes), job.segments.stated_gpus};
}

/// Whether the pool, beside its spares, has too few NVLink racks for the segments that the job wants.
bool lacks_racks_for(const Job& job, const Pool& pool) {
  if (!pool.node.has_racks() || !job.pins.empty()) return false;
  FreeNodes nodes(pool);
  for (const NodeId spare : pool.first_spares()) nodes.change(spare, -pool.node.gpus);
  return job.fits(nodes) && !fits_segments(nodes, job.rack_request(), wanted_segment(nodes, job.rack_request()));
}

bool fits_its_pool(const Job& job, const Pool& pool) {
  return job.gpus <= pool.gpus() && (job.pins.empty() || job.pins.front().gpus <= pool.node.gpus);
}

}  // namespace

CommandOutput step_command(const ScenarioInput& input, const std::optional<std::string>& concurrency) {
  const std::vector<int> clients = parse_concurrency(concurrency);
  InputCache cache;
  LoadedScenario loaded = without_default_recording(input.load());
  // A run of services alone needs a duration, but a benchmark does not.
  if (!loaded.scenario.duration && !loaded.scenario.has_jobs())
    loaded.scenario.duration = loaded.scenario.warmup + kHour;
  const PreparedScenario setup(std::move(loaded), cache);
  const Scenario& scenario = setup.scenario;
  const auto seed = scenario.seed_at();
  const Workload workload = setup.workload(seed);
  std::optional<LinkMap> links;
  if (scenario.fabric.has_network()) {
    links.emplace(*setup.topology, scenario.fabric.model(), seed,
                  with_key_locations(setup.origins, [&] { return scenario.traffic_of(workload.tenants); }),
                  scenario.fabric.tcp);
  }

  std::vector<IsolatedStep> steps;
  std::vector<StepsDone> plans;
  std::set<const StepPlan*> seen_plans;
  std::set<StepTimeKey> seen_keys;
  Diagnostics diagnostics{.notes = setup.input_notes()};
  for (const Job& job : workload.jobs) {
    if (!job.plan || !seen_keys.insert(step_time_key(job)).second) continue;
    const Pool& pool = setup.layout[job.pool];
    IsolatedStep& step =
        steps.emplace_back(IsolatedStep{job.name, workload.tenants[job.tenant.index()], job.plan, job.plan->reference,
                                        job.runtime.seconds() / job.plan->reference.step_s()});
    if (seen_plans.insert(job.plan.get()).second) plans.push_back({job.plan});
    if (!fits_its_pool(job, pool)) {
      diagnostics.warnings.push_back("the job " + quote(job.name) +
                                     " needs more GPUs than its pool has, so it is timed on an ideal fabric.");
    } else if (links) {
      step.time =
          job.plan->time_alone(machine_of(pool, job.plan->gpu, scenario.collectives, *links),
                               ranks_on_empty_cluster(job, pool), *links, attempt_key(job, 0), job.tenant.index());
    }
    if (lacks_racks_for(job, pool)) {
      diagnostics.warnings.push_back("the NVLink racks have too little room for whole segments of the job " +
                                     quote(job.name) + ", so it is split into smaller ones.");
    }
    add_calibration_notes(pool, *job.plan, diagnostics);
  }
  const std::vector<ServiceBenchmark> services = benchmark_services(setup, clients);
  diagnose_served_models(setup, diagnostics, /*only_assumed=*/false);
  if (concurrency && services.empty())
    diagnostics.notes.emplace_back("--concurrency has no effect, since no service has a model.");
  if (steps.empty() && services.empty()) {
    throw InputError(setup.origins.locate(
        "workload",
        "no job has a model, so there is no step to time. Give a job `training: "
        "{model: llama3-8b, steps: 1000}`, a `halo` or a `profile`, or give a service a `model`."));
  }
  for (const std::string& warning : memory_warnings(plans)) diagnostics.warnings.push_back(warning);
  Document document = isolated_steps_document(steps);
  add_service_benchmarks(document.body, services);
  return {std::move(document), with_service_rows(isolated_steps_json(steps), services), std::move(diagnostics)};
}

}  // namespace tenantsim
