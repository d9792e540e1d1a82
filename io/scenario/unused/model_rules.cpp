#include <algorithm>
#include <set>

#include "io/scenario/unused/rules.hpp"
#include "models/serving/serving_plan.hpp"
#include "models/workload/machines.hpp"
#include "models/workload/profile/profile_job.hpp"
#include "models/workload/steps/step_plan.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Whether a job's model is drawn at random, so that the sample jobs show only some of the models.
bool draws_models(const Scenario& scenario) {
  return scenario.workload.training.size() > 1 ||
         std::ranges::any_of(scenario.tenants, [](const auto& entry) { return entry.value.training.size() > 1; });
}

void note_unused_gpu(const UnusedRules& rules, const std::string& name, const GpuSpec& gpu) {
  const WorkloadDemands& demands = rules.demands;
  const std::string key = "gpus." + name;
  const auto has_it = [&](const Pool& pool) {
    return lower(gpu_name(pool.node)) == lower(name) || lower(gpu_name(pool.reference())) == lower(name);
  };
  // A profile's kernels are converted from the GPU on which it was recorded to that of its pool.
  bool converts_profile = false;
  bool recorded_on_it = false;
  for (const JobRequest& job : rules.scenario.workload.jobs) {
    if (!job.profile || !job.profile->gpu) continue;
    const bool is_it = lower(*job.profile->gpu) == lower(name);
    recorded_on_it = recorded_on_it || is_it;
    converts_profile = converts_profile || !is_it || !std::ranges::all_of(rules.inputs.layout.pools(), has_it);
  }
  rules.unused_unless(recorded_on_it || std::ranges::any_of(rules.inputs.layout.pools(), has_it),
                      "no pool has that GPU", "", {key});
  const auto runs_on_it = [&](const SampleJob& one) {
    return has_it(rules.inputs.layout[one.job.pool]) || jobs_change_pools(rules.scenario);
  };
  const bool serves = std::ranges::any_of(
      rules.inputs.layout.pools(), [&](const Pool& pool) { return has_it(pool) && rules.serves_model_in(pool); });
  const bool plans = serves || demands.any([&](const SampleJob& one) { return one.job.plan && runs_on_it(one); });
  const bool trains = serves || demands.any([&](const SampleJob& one) {
    return one.job.plan && one.job.plan->trains() && runs_on_it(one);
  });
  const bool parts = demands.any([&](const SampleJob& one) { return one.job.fraction < 1 && runs_on_it(one); });
  const auto has_slots = [&](const Pool& pool) { return has_it(pool) && pool.node.nvlink_count() < pool.node.gpus; };
  const bool on_pcie = std::ranges::any_of(rules.inputs.layout.pools(), has_slots);
  const bool scales = converts_profile || std::ranges::any_of(rules.inputs.layout.pools(), [&](const Pool& pool) {
                        return !has_it(pool) || lower(gpu_name(pool.node)) != lower(gpu_name(pool.reference()));
                      });
  const auto has_faster_nics = [&](const Pool& pool) {
    return has_it(pool) && pool.node.pcie_limits_nics &&
           pool.node.nic_rate.bytes_per_s * pool.node.cards() > gpu.pcie_rate.bytes_per_s * pool.node.gpus;
  };
  const bool limits_nics = std::ranges::any_of(rules.inputs.layout.pools(), has_faster_nics);
  const auto could_be_mesh = [&](const Pool& pool) {
    return has_it(pool) && pool.node.nvlink_count() > 1 && !pool.node.has_racks();
  };
  const bool links_in_node = std::ranges::any_of(rules.inputs.layout.pools(), could_be_mesh);
  rules.unused_unless(scales || plans || parts || ((on_pcie || limits_nics || gpu.link_mesh) && demands.has_traffic),
                      "no job with a model, a halo, a collective or a GPU fraction runs on it", "", {key});
  rules.unused_unless(scales, "no work is converted between this GPU and another", key, {"speed"});
  rules.unused_unless(on_pcie || limits_nics, "all GPUs of its nodes share NVLink, and their NICs are no faster", key,
                      {"pcie_rate"});
  rules.unused_unless(links_in_node, "its nodes have no links between GPUs, or a switch joins them into racks", key,
                      {"link_mesh"});
  rules.unused_unless(plans, "no job with a model, a halo or a collective runs on it", key,
                      {"collectives", "link_reduces", "link_rate"});
  rules.unused_unless(trains, "no job with a model runs on it", key, {"compute", "sms"});
  rules.unused_unless(trains || (scales && !gpu.speed), "no job with a model runs on it", key,
                      {"tflops", "memory_rate"});
  const auto trains_in = [&](Precision precision) {
    const auto is_it = [&](std::string_view wanted) { return gpu.supported(precision_named(wanted)) == precision; };
    return std::ranges::any_of(rules.scenario.models(),
                               [&](const auto& model) { return is_it(model.value->precision); }) ||
           std::ranges::any_of(rules.scenario.services, [&](const auto& service) {
             return service.value.model && is_it(service.value.precision);
           });
  };
  rules.unused_unless(trains_in(Precision::kFp8), "no model runs in fp8 on it", key,
                      {"fp8_tflops", "compute.fp8_speed"});
  rules.unused_unless(trains_in(Precision::kFp4), "no model runs in fp4 on it", key,
                      {"fp4_tflops", "compute.fp4_speed"});
  rules.unused_unless(
      std::ranges::any_of(rules.scenario.models(),
                          [](const auto& model) { return model.value->model.experts > model.value->ep.value_or(1); }),
      "no GPU holds several experts of a layer", key, {"compute.grouped_speed"});
  rules.unused_unless(trains || parts, "no job with a model or a MIG instance runs on it", key, {"memory"});
  rules.unused_unless(parts, "no job takes a fraction of it", key, {"mig"});
  rules.unused_unless(gpu.link_reduces, "its NVLink switch does not reduce", key, {"collectives.switch_efficiency"});
  rules.unused_unless(serves, "no service with a model runs on it", key, {"serving"});
  rules.unused_unless(!serves || !rules.scenario.models().empty(), "only training uses it", key,
                      {"compute.launch", "compute.dispatch", "compute.speed_spread", "compute.overlap_cost"});
  std::set<std::string> kernels;
  if (serves) kernels.insert("flash-3");
  bool by_default = false;
  for (const auto& [section, training] : rules.scenario.models()) {
    by_default = by_default || (!training->attention && !training->model.is_named());
    kernels.insert(training->attention.value_or(training->model.is_named() ? "flash-3" : gpu.compute.attention));
  }
  rules.unused_unless(by_default, "each model has an attention kernel of its own", key, {"compute.attention"});
  for (const int version : {1, 2, 3}) {
    rules.unused_unless(kernels.contains(fmt::format("flash-{}", version)), "no model uses that kernel", key,
                        {fmt::format("compute.flash{}_efficiency", version)});
  }
}

void note_unused_model_choices(const UnusedRules& rules, const std::vector<ModelChoice>& list, const std::string& key) {
  rules.unused_items(list, key, {""}, "no job is as large as its min_gpus", [&](const ModelChoice& choice) {
    return rules.demands.any([&](const SampleJob& one) { return one.job.gpus >= choice.min_gpus; });
  });
  rules.unused_items(list, key, {"weight"}, "no other entry has the same min_gpus", [&](const ModelChoice& choice) {
    return std::ranges::count(list, choice.min_gpus, &ModelChoice::min_gpus) > 1;
  });
}

}  // namespace

void note_unused_models(const UnusedRules& rules) {
  const Scenario& scenario = rules.scenario;
  for (const auto& [name, gpu] : scenario.gpus) note_unused_gpu(rules, name, gpu);
  std::set<Op> ops;
  for (const SampleJob& one : rules.demands.jobs) {
    if (!one.job.plan) continue;
    for (const auto& traffic : one.job.plan->work.traffic) {
      for (const auto& exchange : traffic.exchanges) ops.insert(exchange.op);
    }
  }
  for (const ServiceSetup& service : rules.inputs.service_setups) {
    if (!service.plan) continue;
    const ServedModel& model = service.plan->replicas(service.is_prefill).engine().model;
    if (model.tp > 1) ops.insert(Op::kAllReduce);
    if (model.groups() > 1) ops.insert(Op::kAllToAll);
  }
  const bool models_are_drawn = draws_models(scenario);
  for (const Op op : {Op::kAllReduce, Op::kAllGather, Op::kReduceScatter, Op::kBroadcast}) {
    rules.unused_unless(ops.contains(op) || (models_are_drawn && op != Op::kBroadcast), "no job runs that collective",
                        "collectives", {kOpNames[to_index(op)]});
  }
  rules.unused_unless(ops.contains(Op::kAllToAll) || models_are_drawn, "no job runs an all-to-all", "collectives",
                      {"pxn"});
  constexpr std::string_view kNoChannels = "no job runs a send-receive, or the fabric is ideal";
  const bool has_channels = (ops.contains(Op::kSendRecv) || models_are_drawn) && scenario.fabric.model().mechanisms;
  rules.unused_unless(has_channels, kNoChannels, "collectives", {"channels_per_peer"});
  for (const auto& [name, gpu] : scenario.gpus) {
    rules.unused_unless(has_channels, kNoChannels, "gpus." + name, {"collectives.channels"});
    rules.unused_unless(!scenario.collectives.channels_per_peer, "collectives.channels_per_peer is given",
                        "gpus." + name, {"collectives.channels"});
  }
  for (const auto& [key, training] : scenario.models()) {
    rules.unused_unless(training->may_split(training->tp), "tp is 1", key, {"overlap.tensor", "sequence_parallel"});
    rules.unused_unless(training->may_split(training->cp), "cp is 1", key, {"overlap.context"});
    rules.unused_unless(training->context_exchange == "ring", "attention must wait for an all-to-all", key,
                        {"overlap.context"});
    rules.unused_unless(training->may_split(training->ep), "ep is 1", key, {"overlap.expert"});
    rules.unused_unless(training->model.experts > 0, "the model has no experts", key, {"ep"});
    rules.unused_unless(
        training->may_split(training->tp) || training->precision != "bf16" || training->recompute == "selective",
        "it acts only with tp, a narrow precision or selective recomputation", key, {"fused_kernels"});
    rules.unused_unless(training->may_split(training->pp), "pp is 1", key, {"overlap.pipeline"});
  }
  note_unused_model_choices(rules, scenario.workload.training, "workload.training");
  for (const auto& [name, entry] : scenario.tenants)
    note_unused_model_choices(rules, entry.training, "tenants." + name + ".training");
}

}  // namespace tenantsim
