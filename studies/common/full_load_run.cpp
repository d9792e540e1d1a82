#include "studies/common/full_load_run.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tenantsim {
namespace {

// The run lasts for at most this many repetitions of the jobs, or for this many jobs if that is more.
constexpr double kMaxRounds = 5;
constexpr double kFewJobs = 20'000;

std::string failure_note(const std::exception& error) {
  return fmt::format("the cost with a full backlog is missing, because that run failed: {}", error.what());
}

/// The scenario's duration, or else the time for which its jobs would fill the cluster, and at least twice its longest
/// job. It is shorter where a light load would have to be repeated very often.
Duration full_load_length(const PreparedScenario& setup) {
  const JobList jobs = setup.workload(setup.scenario.seed_at()).jobs;
  std::vector<double> full_s(setup.layout.pools().size());
  std::vector<double> counts(full_s.size());
  double longest_s = 0;
  for (const PackedJob& job : jobs.packed()) {
    if (job.gpus > setup.layout[job.pool].gpus() || job.carried_over()) continue;
    full_s[job.pool.index()] += job.gpu_seconds() / setup.layout[job.pool].gpus();
    ++counts[job.pool.index()];
    longest_s = std::max(longest_s, job.runtime.seconds());
  }
  double jobs_per_s = 0;
  for (std::size_t pool = 0; pool < counts.size(); ++pool) jobs_per_s += ratio(counts[pool], full_s[pool]);
  const Duration wanted = setup.scenario.duration ? *setup.scenario.duration - setup.scenario.warmup
                                                  : from_seconds(std::max(std::ranges::max(full_s), 2 * longest_s));
  const double most = std::max(kFewJobs, kMaxRounds * static_cast<double>(jobs.size()));
  return std::max(Duration{1}, std::min(wanted, from_seconds(most / jobs_per_s))) + setup.scenario.warmup;
}

}  // namespace

FullLoadRun::FullLoadRun(const PreparedScenario& stated, bool by_default, InputCache& cache, const FullLoadRun* like) {
  const Scenario& scenario = stated.scenario;
  const bool is_quick =
      !scenario.fabric.has_network() || (scenario.fabric.fast_forward && !scenario.fabric.simulates_packets());
  if (!scenario.costing().backlog.value_or(by_default && is_quick) || !scenario.has_jobs() || scenario.workload.backlog)
    return;
  try {
    const Duration length =
        like != nullptr && like->setup_ ? *like->setup_->scenario.duration : full_load_length(stated);
    auto full = std::make_unique<PreparedScenario>(
        stated.with({{"workload.backlog", "true"}, {"drain", "false"}, {"duration", to_text(length)}}), cache);
    full->bill = stated.bill;  // A comparison may have marked what the site already has.
    setup_ = std::move(full);
  } catch (const InputError& error) {
    failure_ = failure_note(error);
  }
}

std::string FullLoadRun::add_cost(std::uint64_t seed, const RunHooks& hooks, Summary& summary) const {
  try {
    if (!setup_) return failure_;
    UnitCost& full = summary.cost->backlog.emplace(summarise(*setup_, simulate(*setup_, seed, hooks)).cost->at_demand);
    // A faster design gets further through the jobs, so it does another mix of models. Tokens are counted in the same
    // mix.
    full.tokens = full.training_work * summary.tokens_per_work;
    return failure_;
  } catch (const InputError& error) {
    return failure_note(error);
  } catch (const RunError& error) {
    return failure_note(error);
  }
}

std::function<void(double)> FullLoadRun::progress_of(int stage, std::function<void(double)> show) const {
  if (!setup_) return show;
  return [stage, show = std::move(show)](double fraction) { show((stage + fraction) / 2); };
}

}  // namespace tenantsim
