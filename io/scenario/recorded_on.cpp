#include "io/scenario/recorded_on.hpp"

#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "engine/simulate.hpp"
#include "io/files/read_file.hpp"
#include "io/scenario/yaml_writer.hpp"
#include "models/workload/machines.hpp"
#include "sim/statistics.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// The cluster on which the trace was recorded, without its own workload or faults. Jobs communicate as `scenario`
/// says.
LoadedScenario recorded_cluster(const PreparedScenario& setup, const std::string& path) {
  const Scenario& scenario = setup.scenario;
  LoadedScenario loaded;
  try {
    // Its own file is not read again, since that may have been edited while a study runs.
    loaded = path == setup.source.name ? setup.with_only({}) : load_scenario(read_text_file(path, kLargestScenario));
  } catch (const ValueError& error) {
    throw SettingError("workload.trace.recorded_on", error.what());
  }
  Scenario& old = loaded.scenario;
  old.duration.reset();
  old.warmup = {};
  old.faults = {};
  std::erase_if(old.services,
                [](const auto& service) { return service.value.requests.has_value(); });  // They need a duration.
  old.workload = {.comm = scenario.workload.comm,
                  .reference_rate = scenario.pools.front().value.reference_rate(scenario.workload.reference_rate),
                  .training = scenario.workload.training};
  for (auto& [name, tenant] : old.tenants) tenant.arrivals.reset();
  return loaded;
}

}  // namespace

std::shared_ptr<const Trace> remove_recorded_slowdown(const Trace& trace, const PreparedScenario& setup,
                                                      InputCache& cache) {
  const Scenario& scenario = setup.scenario;
  const std::string& path = scenario.workload.trace->recorded_on->path;
  LoadedScenario loaded = recorded_cluster(setup, path);
  const bool has_plugin = std::exchange(loaded.scenario.scheduler.plugin, std::nullopt).has_value();
  PreparedScenario old(std::move(loaded), cache);
  auto corrected = std::make_shared<Trace>(trace);
  if (has_plugin) {  // Even `validate` may get here, and it must not run a plug-in's code.
    corrected->notes.push_back(
        fmt::format("{}: its plug-in is not loaded, so its built-in scheduler replays the trace.", printable(path)));
  }
  const std::string recorded_gpu = gpu_name(old.layout.pools().front().node);
  if (const std::string assumed = gpu_name(scenario.pools.front().value.reference());
      lower(assumed) != lower(recorded_gpu)) {
    corrected->notes.push_back(fmt::format(
        "{} has the GPU {}, but the trace's runtimes are taken to be for the {}. To scale them, set "
        "pools.{}.reference_node.",
        printable(path), printable(recorded_gpu), printable(assumed), printable(scenario.pools.front().name)));
  }
  const auto with_gpus = std::make_shared<Trace>(Trace{trace.name, {}, trace.notes, trace.origin_s});
  std::size_t position = 0;
  for (JobRequest job : trace.jobs) {
    job.id = name_of(job, position++);
    if (job.gpus > 0) with_gpus->jobs.push_back(std::move(job));  // The others do not use the fabric.
  }
  old.trace = with_gpus;
  old.scenario.workload.trace = {.from = scenario.workload.trace->from, .until = scenario.workload.trace->until};
  old.tenants = {};
  for (const auto& [name, tenant] : scenario.tenants)
    old.tenants.push_back({name, {.comm = tenant.comm, .training = tenant.training}});
  const Outcome outcome = simulate(old, old.scenario.seed_at());

  std::unordered_map<std::string_view, double> slowdowns;
  for (const JobRecord& record : outcome.jobs) {
    Duration delay;
    Duration work;
    for (const Attempt& attempt : record.attempts) {
      delay += attempt.fabric_delay() + attempt.contention_delay();
      work += attempt.work;
    }
    slowdowns.emplace(record.job->name, 1 + ratio(delay.seconds(), work.seconds()));
  }
  double before = 0;
  double after = 0;
  std::size_t index = 0;
  corrected->jobs.edit_each([&](JobRequest& job) {
    const auto found = slowdowns.find(name_of(job, index++));
    if (found == slowdowns.end()) return;  // It has no GPUs, or is outside the window.
    const double slowdown = found->second;
    before += job.gpus * job.runtime.seconds();
    if (slowdown != 1) job.runtime = from_seconds(job.runtime.seconds() / slowdown);
    if (slowdown != 1 && job.slurm && !job.slurm->requeues.empty()) {
      job.slurm = std::make_shared<SlurmRecord>(*job.slurm);
      for (Duration& work : job.slurm->requeues) work = from_seconds(work.seconds() / slowdown);
    }
    after += job.gpus * job.runtime.seconds();
  });
  if (after == before) return corrected;
  corrected->notes.push_back(
      fmt::format("{}: {:.1f}% of its GPU time is attributed to the fabric of {}, and is removed from the runtimes. To "
                  "try another fabric, keep that file as it is, and use a variant or --set.",
                  trace.name, 100 * (1 - ratio(after, before)), printable(path)));
  return corrected;
}

std::string settings_of_recording(Scenario& scenario) {
  WorkloadConfig& workload = scenario.workload;
  const TraceConfig& trace = workload.trace.value();
  std::string text = fmt::format("{} {} {}\n", trace.zero().ns, trace.until ? trace.until->time.ns : kNever.ns,
                                 scenario.pools.front().value.reference_rate(workload.reference_rate).bytes_per_s);
  text += write_yaml(*field_of(workload.comm)) + write_yaml(*field_of(workload.training));
  for (auto& [name, tenant] : scenario.tenants) {
    if (tenant.comm.is_stated() || !tenant.training.empty())
      text += name + write_yaml(*field_of(tenant.comm)) + write_yaml(*field_of(tenant.training));
  }
  return text;
}

LoadedScenario without_default_recording(LoadedScenario loaded) {
  if (loaded.scenario.workload.trace && !loaded.origins.has("workload.trace.recorded_on"))
    loaded.scenario.workload.trace->recorded_on.reset();
  return loaded;
}

}  // namespace tenantsim
