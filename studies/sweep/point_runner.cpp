#include "studies/sweep/point_runner.hpp"

#include <algorithm>
#include <cmath>

#include "metrics/metrics.hpp"
#include "studies/common/assumptions.hpp"
#include "studies/run/single_run.hpp"

namespace tenantsim {

RunRecord PointRunner::run(RunKey id) {
  RunRecord record{id};
  try {
    if (!setup_ || point_ != id.point) set_up(id.point);
    RunHooks hooks{.edit_scheduler = scheduler_edit(context_.own_parts, setup_->scenario),
                   .progress = context_.progress_of_run};
    // Arrivals are jittered only if the scenario asks for it, so that `run --seed` reproduces each row.
    hooks.jitters_arrivals = id.seed > 0 && setup_->scenario.workload.arrival_jitter;
    const SingleRun single = simulate_once(*setup_, cache_, hooks, id.seed);
    const Diagnostics diagnostics = single.diagnostics();
    for (const std::string& text : diagnostics.warnings)
      record.warnings.push_back(without_location(text, context_.base));
    for (const std::string& text : diagnostics.notes) record.notes.push_back(without_location(text, context_.base));
    auto names = std::make_shared<MetricNames>();
    for (const Metric& metric : metrics_of(single.summary)) {
      names->names.push_back(metric.name());
      names->units.emplace_back(metric.unit);
      record.values.push_back(metric.is_of_empty_set ? std::nan("") : metric.value);
    }
    record.metrics = std::move(names);
  } catch (const std::bad_alloc&) {
    throw;  // The point is not to blame, so it is not recorded as failed.
  } catch (const std::exception& error) {
    record.error = without_location(error.what(), context_.base);
  }
  return record;
}

void PointRunner::set_up(std::size_t point) {
  setup_.reset();
  Overrides set = context_.common;
  std::ranges::move(context_.design.settings_of(point), std::back_inserter(set));
  LoadedScenario loaded = context_.base.with(set);
  // The lock is held while files may have to be read, so that each is read once. Other setups are built in parallel.
  std::unique_lock lock(context_.cache_mutex);
  const bool varies_files =
      std::ranges::any_of(context_.design.keys, [](const std::string& key) { return key.ends_with("file"); });
  cache_ = context_.cache;
  if (!varies_files && has_read_files_) lock.unlock();
  setup_ = std::make_unique<PreparedScenario>(std::move(loaded), cache_);
  if (lock.owns_lock()) context_.cache = cache_;
  has_read_files_ = true;
  point_ = point;
}

}  // namespace tenantsim
