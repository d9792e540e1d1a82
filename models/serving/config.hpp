#pragma once

#include <optional>
#include <string>

#include "models/compute/config.hpp"
#include "sim/parameters.hpp"

namespace tenantsim {

/// The most tokens in a prompt, or in a response.
inline constexpr int kMaxRequestTokens = 10'000'000;

struct RequestTraceConfig {
  FileName file;
  bool repeat = false;
  std::optional<Duration> time_unit;
  std::optional<std::string> date_format;
  std::string decimal = "auto";

  void declare(Parameters& p);
};

struct RequestsConfig {
  std::optional<double> per_second;  ///< If a trace leaves it out, Inputs sets it to the trace's mean.
  std::optional<RequestTraceConfig> trace;
  double daily_swing = 0;
  double peak_hour = 14;
  int input_tokens = 1024;
  int output_tokens = 256;
  double length_spread = 0;
  Duration service_time = kSecond * 10;
  int concurrency = 32;
  Duration first_response = kMillisecond * 200;
  Duration objective = kSecond;
  std::optional<Duration> token_objective;
  Bytes size;
  Bytes kv_cache;  ///< For a service with a model, Inputs sets it to the mean that moves between its replicas.

  void declare(Parameters& p);
  /// The mean rate with its daily cycle. It does not follow a trace.
  double rate_at(Time time) const;
  /// SLO attainment without a model: the fraction of requests whose first token comes within the objective, if a KV
  /// cache takes `transfer_s` to move, and the replicas are on average `gain` times as fast as in their own pool.
  double attainment(double rate, int replicas, double transfer_s, double gain) const;
};

struct AutoscaleConfig {
  std::optional<int> max_replicas;
  double load = 0.7;
  Duration every = kMinute * 5;
  Duration startup = kMinute * 3;
  Duration cooldown = kMinute * 15;

  void declare(Parameters& p);
};

/// How a replica's GPUs split the model.
struct ReplicaParallelism {
  std::optional<int> tp;
  int ep = 1;

  void declare(Parameters& p);
};

/// Replicas that only process prompts, and send each KV cache to one of the service's own replicas.
struct PrefillConfig : ReplicaParallelism {
  std::optional<int> gpus;
  int replicas = 1;
  std::optional<int> max_replicas;
  std::string pool;

  void declare(Parameters& p);
};

/// The model that a service runs, and the settings of its inference server.
struct InferenceConfig : ReplicaParallelism {
  std::optional<ModelConfig> model;
  std::string precision = "bf16";
  std::optional<std::string> kv_precision;
  int max_batch = 1024;
  int batch_tokens = 8192;
  double memory_share = 0.9;
  std::optional<PrefillConfig> prefill;

  void declare(Parameters& p);
};

}  // namespace tenantsim
