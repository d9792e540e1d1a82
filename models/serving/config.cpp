#include "models/serving/config.hpp"

#include <cmath>
#include <numbers>

#include "models/cluster/pool.hpp"
#include "models/compute/precision.hpp"
#include "models/serving/queue.hpp"

namespace tenantsim {
namespace {

constexpr int kMaxReplicas = 100'000;
constexpr int kMaxInstanceGpus = 4096;

}  // namespace

void RequestTraceConfig::declare(Parameters& p) {
  p.add("file", file, "CSV with arrival_s, input_tokens and output_tokens").required();
  p.add("repeat", repeat, "whether the trace starts again each time that it ends");
  p.add("time_unit", time_unit, "the unit of an arrival time without one; by default a second").at_least(Duration{1});
  p.add("date_format", date_format,
        "the format of arrival dates, as for strptime; by default recognised from the file");
  p.add("decimal", decimal, "the decimal mark of the file's numbers")
      .one_of({{"auto", "detected from the file's numbers"}, {"point", "1,234.5"}, {"comma", "1.234,5"}});
}

void RequestsConfig::declare(Parameters& p) {
  p.add("per_second", per_second,
        "mean number of requests per second; they arrive as a Poisson process. With a trace, it scales the trace's "
        "rate to this mean")
      .between(1e-6, 1e9)
      .required_unless(trace.has_value());
  p.add("trace", trace, "recorded requests, which give the rate over time and the lengths");
  p.add("daily_swing", daily_swing, "amplitude of the daily cycle, as a fraction of the mean rate").between(0, 1);
  p.add("peak_hour", peak_hour, "hour of the day with the highest rate")
      .between(0, 24)
      .unused_when(daily_swing == 0, "there is no daily_swing");
  constexpr std::string_view kTraced = "the trace gives the lengths";
  p.add("input_tokens", input_tokens, "mean length of a prompt")
      .between(1, kMaxRequestTokens)
      .unused_when(trace.has_value(), kTraced);
  p.add("output_tokens", output_tokens, "mean length of a response")
      .between(1, kMaxRequestTokens)
      .unused_when(trace.has_value(), kTraced);
  p.add("length_spread", length_spread, "standard deviation of each length ÷ its mean; the lengths are log-normal")
      .between(0, 3)
      .unused_when(trace.has_value(), kTraced);
  p.add("service_time", service_time, "without a model: mean time to serve one request, up to its last token")
      .at_least(kMicrosecond);
  p.add("concurrency", concurrency, "without a model: requests that one replica serves at once").between(1, 10'000);
  p.add("first_response", first_response,
        "without a model: time from the start of a request's service to its first token");
  p.add("objective", objective,
        "the latency objective (SLO): the longest acceptable time from a request's arrival to its first token");
  p.add("token_objective", token_objective,
        "the longest acceptable time per output token (TPOT), as the mean over a response; by default there is none")
      .at_least(kMicrosecond);
  p.add("size", size, "data that each request brings in over the in-band network");
  p.add("kv_cache", kv_cache,
        "without a model: size of the KV cache that each request moves between replicas over the compute fabric, "
        "before its first token");
}

double RequestsConfig::rate_at(Time time) const {
  const double days = time.seconds() / kDay.seconds();
  return per_second.value_or(0) * (1 + daily_swing * std::cos(2 * std::numbers::pi * (days - peak_hour / 24)));
}

double RequestsConfig::attainment(double rate, int replicas, double transfer_s, double gain) const {
  const double patience_s = (objective - from_seconds(first_response.seconds() / gain)).seconds() - transfer_s;
  return served_in_time(rate, service_time.seconds() / gain, replicas * concurrency, patience_s);
}

void AutoscaleConfig::declare(Parameters& p) {
  p.add("max_replicas", max_replicas,
        "maximum number of replicas; those above `replicas` count against the tenant's quota")
      .between(1, kMaxReplicas);
  p.add("load", load, "target utilization: the fraction of the replicas' capacity that the autoscaler aims to use")
      .between(0.01, 1);
  p.add("every", every, "time between the autoscaler's decisions, which is also the time step of the results")
      .between(kMillisecond, kHour);
  p.add("startup", startup, "how long a new replica holds its GPUs before it starts serving");
  p.add("cooldown", cooldown, "how long there must be too many replicas before the autoscaler releases any");
}

void ReplicaParallelism::declare(Parameters& p) {
  p.add("tp", tp,
        "tensor parallelism: GPUs that split each matrix; by default the largest of 8, 4, 2 and 1 that divides the "
        "replica's GPUs and the model's heads")
      .between(1, kMaxInstanceGpus);
  p.add("ep", ep,
        "expert parallelism: GPUs that split the experts among them; above tp, ep ÷ tp groups each run attention for "
        "their own requests")
      .between(1, kMaxInstanceGpus);
}

void PrefillConfig::declare(Parameters& p) {
  p.add("gpus", gpus, "GPUs of each prefill replica; by default as many as the service's").between(1, kMaxDevices);
  p.add("replicas", replicas, "prefill replicas that keep their GPUs for the whole simulation")
      .between(1, kMaxReplicas);
  p.add("max_replicas", max_replicas, "the most prefill replicas that the autoscaler may have; by default `replicas`")
      .between(1, kMaxReplicas);
  p.add("pool", pool, "the pool that they run in; by default the service's");
  ReplicaParallelism::declare(p);
}

void InferenceConfig::declare(Parameters& p) {
  p.add("model", model,
        "the model that it serves: a name from the catalog, a config.json, or its dimensions. Its "
        "speed and its batches then follow from the GPUs")
      .from_catalog("models", "name");
  p.add("precision", precision,
        "the number format of the weights; in a model with experts, fp4 leaves attention in 16 bits")
      .one_of(precision_choices());
  p.add("kv_precision", kv_precision, "the number format of the KV cache; by default bf16 with bf16 weights, else fp8")
      .one_of(precision_choices());
  ReplicaParallelism::declare(p);
  p.add("max_batch", max_batch, "the most requests that a group of tp GPUs serves at once, if their KV caches fit")
      .between(1, 16'384);
  p.add("batch_tokens", batch_tokens,
        "the most prompt tokens that a group of tp GPUs processes in one iteration; longer prompts are split")
      .between(128, 262'144);
  p.add("memory_share", memory_share, "the fraction of a GPU's memory for weights, activations and the KV cache")
      .between(0.01, 1);
  p.add("prefill", prefill,
        "separate replicas that process the prompts, and send each KV cache to the service's own replicas");
  for (const std::string_view key :
       {"precision", "kv_precision", "tp", "ep", "max_batch", "batch_tokens", "memory_share", "prefill"})
    p.find(key)->unused_when(!model, "the service has no model");
}

}  // namespace tenantsim
