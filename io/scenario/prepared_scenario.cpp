#include "io/scenario/prepared_scenario.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "io/files/read_file.hpp"
#include "io/scenario/incomplete_sections.hpp"
#include "io/scenario/job_kinds.hpp"
#include "io/scenario/kueue_names.hpp"
#include "io/scenario/plugin_library.hpp"
#include "io/scenario/pricing.hpp"
#include "io/scenario/recorded_on.hpp"
#include "io/scenario/reservation_windows.hpp"
#include "io/scenario/run_clock.hpp"
#include "io/scenario/site_trace.hpp"
#include "io/scenario/tenant_entries.hpp"
#include "io/scenario/unused/unused_settings.hpp"
#include "io/scenario/yaml_writer.hpp"
#include "io/traces/fault_trace.hpp"
#include "io/traces/flow_list.hpp"
#include "io/traces/request_trace.hpp"
#include "io/traces/trace.hpp"
#include "models/scheduler/slurm/config.hpp"

namespace tenantsim {
namespace {

/// `unkeyed` stands for whatever else the result depends on, beside the keys of `config`.
template <class Input, class Config>
std::shared_ptr<const Input> read_once(std::map<std::string, std::shared_ptr<const Input>>& cache, Config& config,
                                       const std::string& key, Input (*read)(const TextFile&, const Config&),
                                       const std::string& unkeyed = {}) {
  std::shared_ptr<const Input>& input = cache[write_yaml(*field_of(config)) + unkeyed];
  try {
    if (!input) input = std::make_shared<Input>(read(read_text_file(config.file.path, kLargestTrace), config));
  } catch (const ValueError& error) {
    throw SettingError(key + ".file", error.what());
  }
  return input;
}

/// Without a duration, the run is taken to end a week after the last submit, to leave time for the queue to drain.
Time expected_end_of_run(const Inputs& inputs, const RunClock& clock) {
  const Scenario& scenario = inputs.scenario;
  if (!clock.zero || (scenario.duration && !scenario.drain)) return scenario.cut();
  const std::optional<TimeOrDate>& until = scenario.workload.trace.value().until;
  const Time last = std::min(Time{std::ranges::max(inputs.trace->jobs.submits())}, until ? until->time : kNever);
  return std::min(scenario.duration.value_or(kNever), clock.time_of(kSecond * inputs.trace->origin_s.value() + last)) +
         kDay * 7;
}

/// Call this once the trace has been read, if there is one.
void settle_dates(Inputs& inputs, std::vector<std::string>& notes) {
  Scenario& scenario = inputs.scenario;
  const RunClock clock = RunClock::of(inputs.trace.get(), scenario.workload.trace);
  if (scenario.scheduler.slurm && clock.zero) scenario.scheduler.slurm->set_time_zero(clock.zero->ns / kSecond.ns);
  inputs.set_fault_events(dated_fault_events(scenario.faults.events, clock));
  std::ranges::move(date_reservations(scenario, clock, expected_end_of_run(inputs, clock)), std::back_inserter(notes));
  std::ranges::move(split_reservations(inputs.scenario, inputs.layout), std::back_inserter(notes));
}

}  // namespace

/// The rules that depend on the workload are applied only if someone asks for the notes, which sweeps and plans do not.
struct PreparedScenario::LazyUnused {
  std::vector<UnusedSetting> settings;
  std::vector<JobRequest> job_kinds;
  std::once_flag completed;
};

PreparedScenario::PreparedScenario(LoadedScenario loaded, InputCache& cache)
    : ScenarioSource(static_cast<ScenarioSource&&>(loaded)),
      Inputs(with_key_locations(origins, [&] { return Inputs(std::move(loaded.scenario)); })),
      unused_(std::make_shared<LazyUnused>()) {
  unused_->settings = std::move(loaded.unused);
  const UnusedNotes unused_notes(*this, unused_->settings);
  with_key_locations(origins, [&] {
    Pricing pricing = price(*this, scenario, layout, topology ? &*topology : nullptr, unused_notes);
    bill = std::move(pricing.bill);
    pricing_notes = std::move(pricing.notes);
    read_files(cache);
    resolve_kueue_names(*this);
    unused_->job_kinds = kinds_of_jobs(*this);
    match_tenant_entries(*this, unused_->job_kinds, unused_notes);
    refuse_incomplete_sections(*this, unused_->job_kinds);
  });
}

void PreparedScenario::read_files(InputCache& cache) {
  if (scenario.faults.trace)
    set_fault_trace(read_once(cache.fault_traces, *scenario.faults.trace, "faults.trace", read_fault_trace));
  if (scenario.scheduler.plugin && !scenario.scheduler.plugin->file.path.empty()) {
    install_plugin = [library = PluginLibrary(*scenario.scheduler.plugin)](SchedulerParts& parts) {
      library.install(parts);
    };
  }
  if (scenario.workload.trace) {
    read_job_trace(cache);
  } else {
    settle_dates(*this, shaping_notes_);
  }
  for (std::size_t i = 0; i < scenario.services.size(); ++i) {
    auto& [name, service] = scenario.services[i];
    if (!service.requests || !service.requests->trace) continue;
    set_request_trace(i, read_once(cache.request_traces, *service.requests->trace,
                                   dotted(dotted("services", name), "requests.trace"), read_request_trace));
  }
  if (scenario.workload.flows)
    set_flows(read_once(cache.flow_lists, *scenario.workload.flows, "workload.flows", read_flow_list));
}

void PreparedScenario::read_job_trace(InputCache& cache) {
  TraceConfig& config = *scenario.workload.trace;
  config.for_slurm = scenario.scheduler.slurm != nullptr;
  TraceConfig reading = config;  // Without the keys that reshape its jobs, so that a sweep of those reads it once.
  reading.from = reading.until = std::nullopt;
  reading.load_factor = 1;
  reading.resample = "none";
  const std::string mode = config.for_slurm ? "slurm" : "";
  trace = read_once(cache.traces, reading, "workload.trace", read_trace, mode);
  date_trace_window(*trace, config);
  std::string key = write_yaml(*field_of(reading)) + mode;
  if (config.recorded_on) {  // Corrected once for all the variants whose jobs communicate alike.
    key += settings_of_recording(scenario);
    std::shared_ptr<const Trace>& corrected = cache.traces[key];
    if (!corrected) corrected = remove_recorded_slowdown(*trace, *this, cache);
    trace = corrected;
  }
  settle_dates(*this, shaping_notes_);
  if (config.for_slurm) {
    std::shared_ptr<const Trace>& fitted = cache.traces[key + site_of_trace(*this)];
    if (!fitted) fitted = fit_trace_to_site(trace, *this);
    trace = fitted;
    std::ranges::move(notes_on_unknown_names(*trace, *this), std::back_inserter(shaping_notes_));
  }
  const auto has_qos = [](const JobRequest& job) { return !job.traits.qos.empty(); };
  if (!config.for_slurm && !scenario.scheduler.kueue && std::ranges::any_of(trace->jobs.kinds(), has_qos))
    shaping_notes_.push_back(trace->name + ": the jobs' qos has no effect without scheduler.slurm or scheduler.kueue.");
  std::ranges::move(shape_notes(*trace, config), std::back_inserter(shaping_notes_));
}

Workload PreparedScenario::workload(std::uint64_t seed) const {
  return with_key_locations(origins, [&] { return workload_of(*this, seed); });
}

const std::vector<UnusedSetting>& PreparedScenario::unused() const {
  std::call_once(unused_->completed,
                 [this] { note_unused_settings(*this, origins, unused_->job_kinds, {*this, unused_->settings}); });
  return unused_->settings;
}

std::vector<std::string> PreparedScenario::input_notes() const {
  std::vector<std::string> all = notes;
  if (trace) all.insert(all.end(), trace->notes.begin(), trace->notes.end());
  all.insert(all.end(), shaping_notes_.begin(), shaping_notes_.end());
  if (flows) all.insert(all.end(), flows->notes.begin(), flows->notes.end());
  for (const ServiceSetup& service : service_setups) {
    if (service.trace) all.insert(all.end(), service.trace->notes.begin(), service.trace->notes.end());
  }
  if (fault_trace) all.insert(all.end(), fault_trace->notes.begin(), fault_trace->notes.end());
  const auto is_late = [&](const std::vector<FaultTrace::Outage>& outages) {
    return outages.empty() || outages.front().start > scenario.duration.value_or(kDay * 3650);
  };
  if (fault_trace && fault_trace->literal && std::ranges::all_of(fault_trace->nodes, is_late))
    all.emplace_back(
        "every fault of faults.trace comes after the run. Its times count from the run's start, and not from 1970.");
  return all;
}

Outcome simulate(const PreparedScenario& setup, std::uint64_t seed, const RunHooks& hooks,
                 const InitialState& initial) {
  return with_key_locations(setup.origins,
                            [&] { return simulate(static_cast<const Inputs&>(setup), seed, hooks, initial); });
}

}  // namespace tenantsim
