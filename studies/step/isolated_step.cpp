#include "studies/step/isolated_step.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "render/number_text.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr double kBytesPerGiB = 1 << 30;

/// The parts add up to the step's time. Traffic counts only where compute does not hide it.
std::vector<Named<double>> parts_of_step(const StepTime& time) {
  std::vector<Named<double>> parts{
      {"compute", time.compute_s}, {"bubble", time.bubble_s}, {"optimizer", time.optimizer_s}};
  for (std::size_t purpose = 0; purpose < kTrafficKindNames.size(); ++purpose)
    parts.push_back({std::string(kTrafficKindNames[purpose]), time.exposed_s[purpose]});
  return parts;
}

TextTable step_breakdown_table(const IsolatedStep& step) {
  const StepPlan& plan = *step.plan;
  const double step_s = step.time.step_s();
  TextTable table{.has_header = false};
  table.add({"  step", readable_seconds(step_s), ""});
  for (const auto& [name, seconds] : parts_of_step(step.time)) {
    const bool is_traffic = std::ranges::count(kTrafficKindNames, name) > 0;
    if (seconds > 0)
      table.add({"    " + name + (is_traffic ? " traffic" : ""), readable_seconds(seconds), percent(seconds / step_s)});
  }
  if (step.time.hidden_s > 0) table.add({"  traffic hidden by compute", readable_seconds(step.time.hidden_s)});
  table.add({fmt::format("  {} steps", whole(step.steps)), readable_seconds(step.steps * step_s)});
  if (!plan.trains()) return table;
  table.add({"  MFU", percent(plan.mfu(step_s))});
  table.add({"  tokens per second", whole(plan.work.tokens / step_s)});
  table.add({"  parameters", fmt::format("{:.4g} B", plan.work.parameters / 1e9)});
  table.add({"  memory per GPU", fmt::format("{:.1f} GiB", plan.work.memory_bytes / kBytesPerGiB),
             percent(plan.work.memory_bytes / plan.gpu.memory.value())});
  table.add({"  checkpoint size", whole(plan.work.checkpoint_bytes / kBytesPerGiB) + " GiB"});
  return table;
}

TextTable layouts_table(const StepPlan& plan) {
  TextTable table;
  table.add({"  best layouts, on an ideal fabric", "step", "memory per GPU"});
  for (const LayoutOption& layout : plan.layouts) {
    table.add({"  " + layout.description, readable_seconds(layout.step_s),
               fmt::format("{:.1f} GiB", layout.memory_bytes / kBytesPerGiB)});
  }
  return table;
}

}  // namespace

Document isolated_steps_document(std::span<const IsolatedStep> steps) {
  Document document{.command = "step"};
  for (const IsolatedStep& step : steps) {
    document.body.add(Subheading{fmt::format("{}: {} on {}, for the tenant {}", step.job, step.plan->description,
                                             counted(step.plan->gpus, "GPU"), step.tenant)});
    document.body.add(step_breakdown_table(step));
    if (!step.plan->layouts.empty()) document.body.add(layouts_table(*step.plan));
  }
  return document;
}

std::string isolated_steps_json(std::span<const IsolatedStep> steps) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const IsolatedStep& step : steps) {
    const StepPlan& plan = *step.plan;
    const double step_s = step.time.step_s();
    nlohmann::ordered_json& row = list.emplace_back();
    row = {{"job", step.job},   {"tenant", step.tenant}, {"model", plan.description},
           {"gpus", plan.gpus}, {"steps", step.steps},   {"step_s", step_s}};
    for (const auto& [name, seconds] : parts_of_step(step.time)) row[name + "_s"] = seconds;
    row["hidden_s"] = step.time.hidden_s;
    if (!plan.trains()) continue;
    row.update({{"mfu", plan.mfu(step_s)},
                {"tokens_per_s", plan.work.tokens / step_s},
                {"parameters", plan.work.parameters},
                {"memory_bytes", plan.work.memory_bytes},
                {"least_memory_bytes", plan.work.least_memory_bytes},
                {"fits_memory", plan.fits_memory()},
                {"checkpoint_bytes", plan.work.checkpoint_bytes}});
    for (const LayoutOption& layout : plan.layouts) {
      row["layouts"].push_back(
          {{"layout", layout.description}, {"step_s", layout.step_s}, {"memory_bytes", layout.memory_bytes}});
    }
  }
  return text_of_json(list);
}

}  // namespace tenantsim
