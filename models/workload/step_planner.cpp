#include "models/workload/step_planner.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "models/compute/layout_search.hpp"
#include "models/compute/work.hpp"
#include "models/workload/gpu_speed.hpp"
#include "models/workload/machines.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

void check_size(const std::string& key, std::int64_t gpus) {
  if (gpus <= kMaxDevices) return;
  throw SettingError(
      key, fmt::format("the job or layout is past the limit of {} GPUs. Use fewer.", with_commas(kMaxDevices)));
}

/// An entry of a list keeps one layout for all its jobs, so it does not lower `expert_tp` to suit a small one.
TrainingConfig for_any_size(const TrainingConfig& entry) {
  TrainingConfig config = entry;
  if (!config.expert_tp && !config.chooses_layout()) config.expert_tp = config.tp;
  return config;
}

// How much faster a layout must be to be worth the GPUs that its segments strand. It is about the model's own error.
constexpr double kWorthOfWholeRacks = 0.05;

/// Whether a job that spans NVLink racks needs segments that cannot fill one, as those of 16 GPUs cannot fill 72.
bool leaves_gpus_over(const StepWork& work, int gpus, const NodeConfig& node) {
  return node.has_racks() && gpus > node.nvlink_count() &&
         node.nvlink_count() % StepPlan{.gpus = gpus, .work = work}.segments().outer_gpus != 0;
}

/// The layout that a job states, or the best ones on these nodes, with their own NICs on an ideal fabric.
std::vector<TimedLayout> layouts_on(const TrainingConfig& config, const std::string& key, int gpus, const Pool& nodes,
                                    const GpuSpec& gpu) {
  if (!config.chooses_layout()) return {{config}};
  const NodeConfig& node = nodes.node;
  const Machine machine = reference_machine(nodes, gpu, {node.nic_rate.bytes_per_s * node.cards() / node.gpus});
  const auto step_s = StepPlan{.gpus = gpus, .gpu = gpu}.trial_timer(machine);
  const auto rank_s = [&](const StepWork& work) {
    return step_s(work) * (leaves_gpus_over(work, gpus, node) ? 1 + kWorthOfWholeRacks : 1);
  };
  std::vector<TimedLayout> best = within(key, [&] { return best_layouts(config, gpus, gpu, rank_s); });
  for (TimedLayout& layout : best) layout.step_s = step_s(training_work(layout.config, gpus, gpu));
  return best;
}

}  // namespace

template <class WorkOn>
StepPlanner::Plan StepPlanner::finish(StepPlan plan, PoolId pool, WorkOn work_on) const {
  const Pool& own = layout_[pool];
  const auto time_on = [&](StepPlan& timed, const Pool& nodes, const GpuSpec& gpu) {
    timed.gpu = gpu;
    timed.work = work_on(nodes, gpu);
    timed.time_on(reference_machine(nodes, gpu, own.reference_rate(reference_rate_)));
  };
  plan.pool = pool;
  time_on(plan, own, gpu_of(own, gpus_));
  if (plan.work.least_memory_bytes > plan.gpu.memory.value()) plan.refusal = plan.memory_shortage("");
  if (own.reference_node && undescribed_gpu(own, gpus_).empty()) {
    Pool stated_nodes = own;
    stated_nodes.node = *own.reference_node;
    stated_nodes.nodes = 1 + plan.gpus / stated_nodes.node.gpus;
    StepPlan stated{.gpus = plan.gpus};
    time_on(stated, stated_nodes, gpu_of(stated_nodes, gpus_));
    plan.speed = stated.reference.step_s() / plan.reference.step_s();
  }
  return std::make_shared<const StepPlan>(std::move(plan));
}

StepPlanner::Plan StepPlanner::plan(const TrainingConfig& config, const std::string& key, int gpus, PoolId pool) const {
  check_size(key, gpus);
  const Pool& own = layout_[pool];
  const GpuSpec& own_gpu = gpu_of(own, gpus_);
  const std::vector<TimedLayout> layouts = layouts_on(config, key, gpus, own, own_gpu);
  StepPlan plan{key, within(key, [&] { return describe(layouts.front().config, gpus, own_gpu); }), gpus};
  if (config.chooses_layout()) {
    for (const TimedLayout& each : layouts)
      plan.layouts.push_back({describe_layout(each.config, gpus), each.step_s, each.memory_bytes});
  }
  return finish(std::move(plan), pool, [&](const Pool& nodes, const GpuSpec& gpu) {
    // The reference node has its own best layout.
    const TrainingConfig chosen = (&nodes == &own ? layouts : layouts_on(config, key, gpus, nodes, gpu)).front().config;
    return training_work(chosen, gpus, gpu);
  });
}

StepPlanner::Plan StepPlanner::plan(const HaloConfig& config, const std::string& key, int gpus, PoolId pool) const {
  check_size(key, gpus);
  return finish({key, describe(config, gpus), gpus}, pool, [&](const Pool& nodes, const GpuSpec&) {
    StepWork work = halo_work(config, gpus);
    work.compute_s /= relative_speed(nodes, gpus_);
    return work;
  });
}

StepPlanner::Plan StepPlanner::plan(const RepeatedCollective& config, const std::string& key, int gpus,
                                    PoolId pool) const {
  check_size(key, gpus);
  return finish({key, describe(config), gpus}, pool, [&](const Pool&, const GpuSpec&) {
    return within(key, [&] { return collective_work(config, gpus); });
  });
}

StepPlanner::Plan StepPlanner::plan(const ProfileConfig& config, const std::string& key, int gpus, PoolId pool) const {
  check_size(key, gpus);
  const Named<GpuSpec>* recorded = config.gpu ? find_gpu(gpus_, *config.gpu) : nullptr;
  return finish({key, describe(config), gpus}, pool, [&](const Pool& nodes, const GpuSpec& gpu) {
    const double speed = recorded != nullptr ? gpu.speed_against_h100() / recorded->value.speed_against_h100()
                                             : relative_speed(nodes, gpus_);
    return within(key, [&] { return profile_work(config, gpus, speed); });
  });
}

StepPlanner::Plan StepPlanner::with_other_pools(const std::function<Plan(PoolId)>& plan_in, PoolId pool,
                                                bool counts_steps) const {
  Plan own = plan_in(pool);
  if (!jobs_change_pools_) return own;
  const auto all = std::make_shared<std::vector<StepPlan>>(layout_.pools().size());
  for (std::size_t index = 0; index < all->size(); ++index) {
    StepPlan& there = (*all)[index];
    const Pool& nodes = layout_.pools()[index];
    try {
      if (PoolId(index) == pool) {
        there = *own;
      } else if (own->gpus <= nodes.gpus()) {
        there = *plan_in(PoolId(index));
      }
    } catch (const SettingError& error) {
      there.refusal = error.what();
    }
    there.in_pools = *all;
    there.first_node = NodeId(nodes.first_node);
    there.counts_steps = counts_steps;
  }
  return {all, &(*all)[pool.index()]};
}

bool StepPlanner::is_too_large(int gpus, PoolId pool) const {
  const auto holds = [&](const Pool& nodes) { return gpus <= nodes.gpus(); };
  return jobs_change_pools_ ? std::ranges::none_of(layout_.pools(), holds) : !holds(layout_[pool]);
}

void StepPlanner::check(std::span<const ModelChoice> choices, const std::string& key) {
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const ModelChoice& choice = choices[i];
    const std::string own = fmt::format("{}.{}", key, i);
    TrainingConfig config = for_any_size(choice);
    const std::int64_t tp = config.tp.value_or(1);
    const std::int64_t stage =
        std::lcm(tp * config.cp.value_or(1), std::int64_t{config.expert_tp.value_or(1)} * config.ep.value_or(1));
    check_size(own, stage);
    const std::int64_t fewest = stage * config.pp.value_or(1);
    check_size(own, fewest);
    if (config.chooses_layout()) config.global_batch.reset();  // Some other split may divide it.
    within(own, [&] { return describe_layout(config, static_cast<int>(fewest)); });
  }
}

std::vector<StepPlanner::Weighted> StepPlanner::suited(std::span<const ModelChoice> choices, const std::string& key,
                                                       int gpus, PoolId pool) const {
  std::vector<Weighted> plans;
  int highest = 0;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const ModelChoice& choice = choices[i];
    if (choice.min_gpus > gpus || choice.min_gpus < highest) continue;
    const std::string own = fmt::format("{}.{}", key, i);
    if (!within(own, [&] { return has_valid_layout(for_any_size(choice), gpus); })) continue;
    if (std::exchange(highest, choice.min_gpus) < choice.min_gpus) plans.clear();
    plans.push_back({plan_anywhere(choice, own, gpus, pool), choice.weight});
  }
  return plans;
}

StepPlanner::Plan StepPlanner::choose(std::span<const ModelChoice> choices, const std::string& key, int gpus,
                                      PoolId pool, double draw) {
  if (is_too_large(gpus, pool)) return nullptr;  // It will be rejected.
  const auto [entry, added] = suited_.try_emplace({choices.data(), gpus, pool});
  if (added) entry->second = suited(choices, key, gpus, pool);
  double total = 0;
  for (const Weighted& each : entry->second) total += each.weight;
  double below = 0;
  for (const Weighted& each : entry->second) {
    below += each.weight;
    if (draw * total <= below) return each.plan;
  }
  return nullptr;
}

StepPlanner::Plan StepPlanner::shared(const RepeatedCollective& config, const std::string& key, int gpus, PoolId pool) {
  if (gpus < 2 || is_too_large(gpus, pool)) return nullptr;
  Plan& known = shared_[{&config, gpus, pool}];
  if (!known) known = plan_anywhere(config, key, gpus, pool);
  return known;
}

}  // namespace tenantsim
