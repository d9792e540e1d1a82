#include "metrics/training.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include <fmt/core.h>

#include "metrics/table/table_builder.hpp"
#include "sim/sorting.hpp"
#include "sim/statistics.hpp"
#include "sim/text.hpp"

namespace tenantsim {

void StepsDone::add(const JobRecord& record) {
  ++jobs;
  for (const Attempt& attempt : record.attempts) {
    steps += attempt.work.seconds() / plan->on(attempt.allocation.first_node()).reference.step_s();
    fabric_s += attempt.fabric_delay().seconds();
    contention_s += attempt.contention_delay().seconds();
  }
}

double StepsDone::step_s() const { return plan->reference.step_s() + ratio(fabric_s + contention_s, steps); }

std::vector<StepsDone> steps_by_plan(const Outcome& outcome) {
  std::vector<StepsDone> all;
  std::unordered_map<const StepPlan*, std::size_t> positions;
  for (const JobRecord& record : outcome.jobs) {
    if (!record.job->spec->plan) continue;
    const auto [position, added] = positions.try_emplace(record.job->spec->plan.get(), all.size());
    if (added) all.push_back({record.job->spec->plan});
    all[position->second].add(record);
  }
  stable_sort_indirect(all, std::greater(), &StepsDone::gpu_seconds);
  return all;
}

Table steps_table(const Outcome& outcome) {
  struct JobSteps : StepsDone {
    std::string_view job;
  };
  std::vector<JobSteps> rows;
  for (const JobRecord& record : outcome.jobs) {
    if (record.job->spec->plan) rows.emplace_back(JobSteps{{record.job->spec->plan}, record.job->name}).add(record);
  }
  using Row = const JobSteps&;
  const auto if_ran = [](Row r, double value) { return only_if(r.steps > 0, value); };
  const auto if_trained = [](Row r, double value) { return only_if(r.steps > 0 && r.plan->trains(), value); };
  const auto of_model = [](double StepWork::* figure) {
    return [figure](Row r) { return only_if(r.plan->trains(), r.plan->work.*figure); };
  };
  TableBuilder table("steps", rows);
  table.names("job", [](Row r) { return r.job; });
  table.text("model", [](Row r) -> std::string_view { return r.plan->description; });
  table.number("steps", "count", [](Row r) { return r.steps; });
  table.number("mean_step_s", "s", [&](Row r) { return if_ran(r, r.step_s()); });
  table.number("compute_s", "s", [](Row r) { return r.plan->reference.compute_s; });
  table.number("bubble_s", "s", [](Row r) { return r.plan->reference.bubble_s; });
  table.number("optimizer_s", "s", [](Row r) { return r.plan->reference.optimizer_s; });
  for (std::size_t purpose = 0; purpose < kTrafficKindNames.size(); ++purpose) {
    table.number(std::string(kTrafficKindNames[purpose]) + "_s", "s",
                 [purpose](Row r) { return r.plan->reference.exposed_s[purpose]; });
  }
  table.number("fabric_s", "s", [&](Row r) { return if_ran(r, ratio(r.fabric_s, r.steps)); });
  table.number("contention_s", "s", [&](Row r) { return if_ran(r, ratio(r.contention_s, r.steps)); });
  table.number("mfu", "ratio", [&](Row r) { return if_trained(r, r.plan->mfu(r.step_s())); });
  table.number("tokens_per_s", "tokens/s", [&](Row r) { return if_trained(r, r.plan->work.tokens / r.step_s()); });
  table.number("parameters", "count", of_model(&StepWork::parameters));
  table.number("memory_bytes", "B", of_model(&StepWork::memory_bytes));
  table.number("checkpoint_bytes", "B", of_model(&StepWork::checkpoint_bytes));
  return table.finish();
}

std::vector<std::string> memory_warnings(std::span<const StepsDone> all) {
  constexpr std::size_t kMaxWarnings = 5;
  std::vector<std::string> warnings;
  std::int64_t omitted = 0;
  for (const StepsDone& done : all) {
    const StepPlan& plan = *done.plan;
    if (plan.fits_memory()) continue;
    if (warnings.size() == kMaxWarnings) {
      ++omitted;
      continue;
    }
    const char* const consequence = plan.refusal.empty()
                                        ? ". The estimate can be that much too high, so it is timed as if it fitted"
                                        : ", so a run rejects it";
    warnings.push_back(fmt::format("{}: {}.", printable(plan.key), plan.memory_shortage(consequence)));
  }
  if (omitted > 0) warnings.push_back(fmt::format("memory is short for {} too.", counted(omitted, "more layout")));
  return warnings;
}

}  // namespace tenantsim
