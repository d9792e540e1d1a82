#include "models/serving/serving_plan.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/statistics.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// The fraction of the reference GPU's peak at which a request's arithmetic counts as useful work.
constexpr double kWorkEfficiency = 0.5;

double mean_over(const RequestMix& mix, auto figure) {
  double sum = 0;
  for (const RequestLengths each : mix.sample) sum += figure(each);
  return sum / static_cast<double>(mix.sample.size());
}

/// What a request would take of one GPU in 16 bits, in a batch so large that reading the weights costs nothing.
double request_work_s(ServedModel model, EngineRole role, const RequestMix& mix, const GpuSpec& gpu) {
  model.tp = 1;
  model.kv_precision = Precision::kBf16;
  const double weights = model.dense_layers * model.layer_parameters(false, 1) +
                         (model.layers - model.dense_layers) *
                             (model.layer_parameters(true, 1) + model.active_experts * model.expert_parameters(1));
  const double flops_per_s = kWorkEfficiency * gpu.peak_flops();
  const double entry_flops = 2 * model.heads * (model.key_dim + model.value_dim);
  return mean_over(mix, [&](RequestLengths each) {
    const double prefill_s =
        (2 * weights * each.input + entry_flops * model.entries_between(0, each.input)) / flops_per_s;
    const double decode_s =
        each.output *
        (2 * weights / flops_per_s + model.decode_entries(each) * model.entry_bytes() / gpu.memory_rate.bytes_per_s);
    return (role == EngineRole::kDecode ? 0 : prefill_s) + (role == EngineRole::kPrefill ? 0 : decode_s);
  });
}

[[noreturn]] void refuse_for_memory(const InferenceEngine& engine, const RequestMix& mix, const GpuSpec& gpu) {
  constexpr double kGiB = 1 << 30;
  const ServedModel& model = engine.model;
  const double cache_bytes = engine.cache_bytes(mix.mean_input, mix.mean_output);
  std::vector<std::string> fixes{model.experts > 0 ? "Raise `gpus` and tp or ep" : "Raise `gpus` and tp"};
  if (model.precision != Precision::kFp4) fixes.emplace_back("lower the precision");
  if (engine.kv_bytes > 0) fixes.emplace_back("shorten the requests");
  throw SettingError(
      "gpus",
      fmt::format(
          "the model does not fit in memory. With tp {} and ep {}, each GPU needs {:.1f} GiB for weights in {}, "
          "{:.1f} for activations and {:.1f} for one request's KV cache, and memory_share gives it {:.1f} of its "
          "{:.1f} GiB. {}, or use a GPU with more memory.",
          model.tp, model.ep, model.weight_bytes() / kGiB, name_of(model.precision), engine.activation_bytes / kGiB,
          cache_bytes / kGiB, engine.usable_bytes / kGiB, gpu.memory.value() / kGiB, join(fixes, ", ")));
}

InferenceEngine engine_on(const ServedModel& model, EngineRole role, const InferenceConfig& config,
                          const ReplicaHardware& hardware) {
  return {model, role, config, hardware.gpu, hardware.collectives(model.gpus())};
}

const ReplicaParallelism& split_of_replicas(const InferenceConfig& config, bool prefill) {
  const std::optional<PrefillConfig>& own = config.prefill;
  if (prefill && own && (own->gpus || own->tp || own->ep != 1)) return *own;
  return config;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass no temporary.
}

/// The fraction of requests that meet the objectives in two stages, if `between` of the objective passes between them.
double met_in_both(const EngineSteadyState& first, const EngineSteadyState& second, double between) {
  const double steps_left = std::round((1 - between) * EngineSteadyState::kSteps);
  if (steps_left < 0) return 0;
  const auto last = static_cast<std::size_t>(steps_left);
  double met = 0;
  for (std::size_t i = 0; i <= last; ++i)
    met += (second.met[i] - (i > 0 ? second.met[i - 1] : 0)) * first.met[last - i];
  return met;
}

}  // namespace

ReplicaModel::ReplicaModel(const Transformer& model, const InferenceConfig& config, const ReplicaParallelism& split,
                           EngineRole role, const ReplicaHardware& hardware, const RequestMix& mix,
                           const RequestsConfig& requests)
    : engine_(engine_on({model, config, split, hardware.gpus}, role, config, hardware)),
      engines_(hardware.gpus / engine_.model.gpus()),
      curve_(engine_, mix, requests),
      work_s_(request_work_s(engine_.model, role, mix, hardware.reference_gpu)),
      room_(engines_ * engine_.model.groups() *
            std::floor(engine_.kv_bytes / engine_.cache_bytes(mix.mean_input, mix.mean_output))) {
  too_long_ = mean_over(mix, [&](RequestLengths each) {
    return engine_.cache_bytes(each.input, each.output) > engine_.kv_bytes ? 1 : 0;
  });
  if (room_ < 1 || too_long_ > 0.9) refuse_for_memory(engine_, mix, hardware.gpu);
}

ServingPlan::ServingPlan(const InferenceConfig& config, const RequestsConfig& requests, const RequestTrace* trace,
                         const ReplicaHardware& own, const ReplicaHardware* prefill, bool on_one_nvlink)
    : mix_(requests, trace), objective_s_(requests.objective.seconds()) {
  const ModelConfig named = config.model.value_or(ModelConfig{});
  const Transformer model(named);
  description_ = fmt::format(
      "{} in {}", named.name.value_or(fmt::format("a model of {:.3g}B parameters", model.parameters() / 1e9)),
      config.precision);
  own_ = std::make_unique<ReplicaModel>(
      model, config, config, prefill == nullptr ? EngineRole::kBoth : EngineRole::kDecode, own, mix_, requests);
  if (prefill == nullptr || !config.prefill) return;

  const ReplicaParallelism& split = split_of_replicas(config, /*prefill=*/true);
  prefill_ = within("prefill", [&] {
    return std::make_unique<ReplicaModel>(model, config, split, EngineRole::kPrefill, *prefill, mix_, requests);
  });
  const ServedModel& receiver = own_->engine().model;
  moved_cache_bytes_ = receiver.tp * receiver.entry_bytes() *
                       mean_over(mix_, [&](RequestLengths each) { return receiver.entries(each.input); });
  const double gpu_bytes = moved_cache_bytes_ / std::min(receiver.tp, prefill_->engine().model.tp);
  least_transfer_s_ = gpu_bytes / std::min(own.pair_rate, prefill->pair_rate).bytes_per_s;
  idle_transfer_s_ = std::max(least_transfer_s_,
                              on_one_nvlink ? 0 : gpu_bytes / std::min(own.nic_rate, prefill->nic_rate).bytes_per_s);
}

void ServingPlan::add_pool(PoolId pool, bool prefill, const InferenceConfig& config, const RequestsConfig& requests,
                           const ReplicaHardware& hardware) {
  const EngineRole role = prefill ? EngineRole::kPrefill : (has_prefill() ? EngineRole::kDecode : EngineRole::kBoth);
  const Transformer model(config.model.value_or(ModelConfig{}));
  elsewhere_.emplace(std::pair(pool, prefill),
                     std::make_unique<ReplicaModel>(model, config, split_of_replicas(config, prefill), role, hardware,
                                                    mix_, requests));
}

const ReplicaModel* ServingPlan::replicas_in(PoolId pool, bool prefill) const {
  const auto found = elsewhere_.find({pool, prefill});
  return found == elsewhere_.end() ? nullptr : found->second.get();
}

double ServingPlan::mean_capacity(bool prefill, int count, std::span<const PoolId> moved) const {
  const double own = replicas(prefill).capacity();
  double more = 0;
  for (const PoolId pool : moved) more += replicas_in(pool, prefill)->capacity() - own;
  return own + more / count;
}

EngineSteadyState ServingPlan::steady_state(bool prefill, double rate, int count, std::span<const PoolId> moved) const {
  if (moved.empty()) return replicas(prefill).at(rate / count);
  const double capacity = count * mean_capacity(prefill, count, moved);
  EngineSteadyState all;
  const auto add = [&](const ReplicaModel& model, double number) {
    const EngineSteadyState one = model.at(rate * model.capacity() / capacity);
    const double part = number * model.capacity() / capacity;
    all.served += part * one.served;
    all.served_input += part * one.served_input;
    all.served_output += part * one.served_output;
    all.ttft_s += part * one.served * one.ttft_s;
    all.tpot_s += part * one.served * one.tpot_s;
    all.decoding_s += part * one.served * one.decoding_s;
    for (std::size_t i = 0; i < all.met.size(); ++i) all.met[i] += part * one.met[i];
  };
  add(replicas(prefill), static_cast<double>(count - std::ssize(moved)));
  for (const PoolId pool : moved) add(*replicas_in(pool, prefill), 1);
  for (double* mean : {&all.ttft_s, &all.tpot_s, &all.decoding_s}) *mean = ratio(*mean, all.served);
  return all;
}

double ServingPlan::prefilled_rate(double rate, int prefill_replicas, std::span<const PoolId> moved) const {
  return prefill_replicas == 0 ? 0 : rate * steady_state(/*prefill=*/true, rate, prefill_replicas, moved).served;
}

ServiceLevel ServingPlan::level_at(const ServingLoad& load) const {
  if (load.replicas == 0 || (prefill_ && load.prefill_replicas == 0)) return {};
  ServiceLevel level;
  EngineSteadyState before{.served = 1, .served_input = 1, .served_output = 1};
  double delivered = 1;
  if (prefill_) {
    before = steady_state(/*prefill=*/true, load.rate, load.prefill_replicas, load.moved_prefill);
    const double capacity = mean_capacity(/*prefill=*/true, load.prefill_replicas, load.moved_prefill);
    level.busy_prefill_replicas = std::min<double>(load.prefill_replicas, load.rate * before.served_input / capacity);
    if (load.rate * before.served > load.transfers_per_s)
      delivered = load.transfers_per_s / (load.rate * before.served);
  }
  const EngineSteadyState own =
      steady_state(/*prefill=*/false, load.rate * before.served * delivered, load.replicas, load.moved);
  const double own_capacity = mean_capacity(/*prefill=*/false, load.replicas, load.moved);
  level.attainment =
      prefill_ ? delivered * met_in_both(before, own, ratio(load.transfer_s, objective_s_)) : own.attainment();
  level.served = before.served * delivered * own.served;
  const double input_part = before.served_input * delivered * own.served_input;
  const double output_part = before.served_output * delivered * own.served_output;
  level.input_tokens_per_s = load.rate * input_part * mix_.mean_input;
  level.output_tokens_per_s = load.rate * output_part * mix_.mean_output;
  level.busy_replicas = std::min<double>(load.replicas, load.rate * (input_part + output_part) / 2 / own_capacity);
  level.ttft_s = before.ttft_s + load.transfer_s + own.ttft_s;
  level.tpot_s = own.tpot_s;
  // The rate and the time are estimates, so under saturation their product can be a little more than is possible.
  const int largest_batch = own_->engines() * own_->engine().model.groups() * own_->engine().max_batch;
  level.batch = std::min<double>(largest_batch, load.rate * level.served * own.decoding_s / load.replicas);
  return level;
}

ClosedLoopResult ServingPlan::benchmark(int clients) const {
  const double delay_s = prefill_ ? play_closed_loop(prefill_->engine(), mix_, 1).ttft_s + idle_transfer_s_ : 0;
  // The clients are dealt out to the engines, so some engines have one more than the rest.
  const int fewer = clients / own_->engines();
  const int with_more = clients % own_->engines();
  ClosedLoopResult all;
  for (const auto& [engines, each] : {std::pair{own_->engines() - with_more, fewer}, {with_more, fewer + 1}}) {
    if (engines == 0 || each == 0) continue;
    const ClosedLoopResult one = play_closed_loop(own_->engine(), mix_, each, delay_s);
    const double weight = static_cast<double>(engines) * each / clients;
    all.ttft_s += weight * one.ttft_s;
    all.tpot_s += weight * one.tpot_s;
    all.tokens_per_s += engines * one.tokens_per_s;
  }
  return all;
}

}  // namespace tenantsim
