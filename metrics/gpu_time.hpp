// Where every GPU-hour went. docs/reference/results.md defines each part.

#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/outcome.hpp"

namespace tenantsim {

struct Inputs;

struct GpuTime {
  enum Part : std::uint8_t {
    kUsefulCompute,
    kCommunication,
    kContention,
    kCheckpoint,
    kInputStall,
    kLostWork,
    kRestart,
    kStraggler,
    kDown,
    kReservedIdle,
    kIdle,
  };
  static constexpr std::array<std::string_view, 11> kParts{
      "useful_compute", "communication", "contention", "checkpoint",    "input_stall", "lost_work",
      "restart",        "straggler",     "down",       "reserved_idle", "idle"};

  std::array<double, kParts.size()> hours{};

  double total() const;
};

/// GPU time after the warm-up: in total, for each tenant, and for the GPUs that belonged to no tenant.
struct GpuTimes {
  GpuTime all;
  std::vector<GpuTime> tenants;
  GpuTime unowned;
};

GpuTimes gpu_times(const Inputs& inputs, const Outcome& outcome);

/// The fraction of an attempt that comes after the warm-up.
double part_after(Time warmup, const Attempt& attempt);

/// The GPU-hours after `from` in which a service's replicas were ready but had no request to serve.
double unused_gpu_hours(int replica_gpus, const ServiceRecord& service, Time from);
/// What its busy replicas did in other pools beyond what they would have done in their own, in GPU-hours of their own.
/// It is negative on slower GPUs.
double gained_gpu_hours(int replica_gpus, const ServiceRecord& service, Time from);

/// The hours for which a service's fixed replicas were up and down, summed over the replicas.
struct ReplicaHours {
  double up = 0;
  double down = 0;
};
ReplicaHours replica_hours(const ServiceRecord& service, Time from, Time until);

}  // namespace tenantsim
