#pragma once

#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "models/cluster/layout.hpp"
#include "models/serving/closed_loop.hpp"
#include "models/serving/load_curve.hpp"
#include "models/serving/service_level.hpp"

namespace tenantsim {

/// The hardware of one replica.
struct ReplicaHardware {
  int gpus = 1;
  GpuSpec gpu;
  GpuSpec reference_gpu;  ///< Useful work is counted in its hours.
  Rate nic_rate;          ///< Of each GPU.
  Rate pair_rate;         ///< Between two GPUs that need no fabric.
  /// Returns the collectives of an engine of this many GPUs.
  std::function<EngineCollectives(int gpus)> collectives;
};

/// One kind of a service's replicas: the engines that each runs, and what those can do.
class ReplicaModel {
 public:
  /// The mix must outlive it. Throws SettingError if the model does not fit, with a key relative to `split`.
  ReplicaModel(const Transformer& model, const InferenceConfig& config, const ReplicaParallelism& split,
               EngineRole role, const ReplicaHardware& hardware, const RequestMix& mix, const RequestsConfig& requests);

  const InferenceEngine& engine() const { return engine_; }
  int engines() const { return engines_; }
  int gpus() const { return engines_ * engine_.model.gpus(); }
  /// How many requests of the mean length a replica's KV memory holds.
  double room() const { return room_; }
  /// The fraction of the requests that are too long for the KV memory even alone.
  double too_long() const { return too_long_; }

  // In requests a second for one replica. LoadCurve describes them.
  double capacity() const { return engines_ * curve_.capacity(); }
  double rate_within_objectives() const { return engines_ * curve_.rate_within_objectives(); }
  EngineSteadyState at(double rate) const { return curve_.at(rate / engines_); }
  /// The useful work of a GPU-hour at capacity, in hours of the reference GPU. A request is the same work on any
  /// hardware, in any precision and with any parallelism.
  double speed() const { return capacity() * work_s_ / gpus(); }

 private:
  InferenceEngine engine_;
  int engines_;
  LoadCurve curve_;
  double work_s_;
  double room_;
  double too_long_ = 0;
};

/// What a service faces in one interval.
struct ServingLoad {
  double rate = 0;
  int replicas = 0;
  int prefill_replicas = 0;
  double transfer_s = 0;                                             ///< To move one request's KV cache.
  double transfers_per_s = std::numeric_limits<double>::infinity();  ///< The most that the network moves.
  // The pool of each replica that is outside its own.
  std::span<const PoolId> moved;
  std::span<const PoolId> moved_prefill;
};

/// A service's model on its replicas. Requests go to the replicas' engines at random, in proportion to their
/// capacities. Threads can share one.
class ServingPlan {
 public:
  /// `prefill` is the hardware of the prefill replicas, if the service has any. `on_one_nvlink` is whether the first
  /// replica of each kind share NVLink. Throws SettingError with a key relative to the service.
  ServingPlan(const InferenceConfig& config, const RequestsConfig& requests, const RequestTrace* trace,
              const ReplicaHardware& own, const ReplicaHardware* prefill, bool on_one_nvlink);

  /// Lays one kind of replica out in another pool than its own. Throws SettingError if the model does not fit there.
  void add_pool(PoolId pool, bool prefill, const InferenceConfig& config, const RequestsConfig& requests,
                const ReplicaHardware& hardware);

  const RequestMix& mix() const { return mix_; }
  /// "llama3-70b in fp8".
  const std::string& description() const { return description_; }
  bool has_prefill() const { return prefill_ != nullptr; }
  const ReplicaModel& replicas(bool prefill = false) const { return prefill ? *prefill_ : *own_; }
  /// Null unless add_pool() has added them.
  const ReplicaModel* replicas_in(PoolId pool, bool prefill) const;

  /// The mean KV cache that goes from a prefill replica to another replica; 0 without prefill replicas.
  double moved_cache_bytes() const { return moved_cache_bytes_; }
  /// Its time over NVLink, which no transfer beats.
  double least_transfer_s() const { return least_transfer_s_; }
  /// Requests a second whose prompts the prefill replicas finish.
  double prefilled_rate(double rate, int prefill_replicas, std::span<const PoolId> moved) const;

  ServiceLevel level_at(const ServingLoad& load) const;
  /// A benchmark of one replica. With prefill replicas, each prompt finds one of them and the network idle.
  ClosedLoopResult benchmark(int clients) const;

 private:
  /// Of `count` replicas of one kind, of which `moved` has the pools of those outside their own.
  double mean_capacity(bool prefill, int count, std::span<const PoolId> moved) const;
  EngineSteadyState steady_state(bool prefill, double rate, int count, std::span<const PoolId> moved) const;

  RequestMix mix_;
  std::string description_;
  double objective_s_;
  std::unique_ptr<const ReplicaModel> own_;
  std::unique_ptr<const ReplicaModel> prefill_;
  std::map<std::pair<PoolId, bool>, std::unique_ptr<const ReplicaModel>> elsewhere_;  ///< By pool and `prefill`.
  double moved_cache_bytes_ = 0;
  double least_transfer_s_ = 0;
  double idle_transfer_s_ = 0;
};

}  // namespace tenantsim
