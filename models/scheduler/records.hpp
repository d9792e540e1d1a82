// What the scheduler reports about a simulation.

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/cluster/layout.hpp"
#include "sim/units.hpp"

namespace tenantsim {

enum class EvictionCause : std::uint8_t { kReclaim, kEmergency, kPolicy, kReservation };

struct Eviction {
  EvictionCause cause = EvictionCause::kPolicy;
  std::string by;        ///< The name of the job or reservation that needed the GPUs.
  bool cancels = false;  ///< The job ends instead of queueing again.
};

/// Why a job is waiting. docs/concepts/sharing.md says which cause is recorded when several apply.
enum class WaitCause : std::uint8_t {
  kCeiling,
  kBudget,
  kCapacity,
  kFragmentation,
  kReservation,
  kQueueOrder,
  kOutage,
  kRackFragmentation,
  kHold
};
inline constexpr std::array<std::string_view, 9> kWaitCauses{
    "ceiling",     "budget", "capacity",           "fragmentation", "reservation",
    "queue_order", "outage", "rack_fragmentation", "hold"};
/// Time spent waiting, by WaitCause.
using WaitTimes = std::array<Duration, kWaitCauses.size()>;

/// Free GPUs that make up no whole segment in their NVLink racks, while a job waits for one.
struct StrandedGpus {
  int all = 0;
  int by_faults = 0;  ///< Those that would make one up with the nodes that are down in their racks.

  bool operator==(const StrandedGpus&) const = default;
};

/// The free GPUs and waiting jobs of a pool, from `time` until the pool's next row.
struct Availability {
  Time time;
  PoolId pool;
  int free = 0;
  int reserved_idle = 0;  ///< Free GPUs that are inside a reservation.
  int fragmented = 0;     ///< Free GPUs on nodes that are partly in use.
  int waiting_jobs = 0;
  StrandedGpus stranded;
};

/// GPU-seconds that were allocated to no job or service.
struct UnallocatedGpuTime {
  double idle = 0;   ///< Available to any tenant.
  double down = 0;   ///< Out of service, and outside every reservation.
  double spare = 0;  ///< On hot spares that were ready for use.
  // By tenant.
  std::vector<double> reserved;       ///< Idle in the tenant's reservations, or closed to others by its isolation.
  std::vector<double> reserved_down;  ///< Out of service in the tenant's reservations.
};

}  // namespace tenantsim
