// What the scheduler reports about a simulation.

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "models/cluster/layout.hpp"
#include "sim/packed_numbers.hpp"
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

/// WaitTimes that store only the causes which apply. For most jobs, those are few or none.
class PackedWaitTimes {
 public:
  PackedWaitTimes() = default;
  explicit PackedWaitTimes(const WaitTimes& times) {
    for (std::size_t cause = 0; cause < times.size(); ++cause)
      causes_ |= (times[cause] != Duration{} ? 1U : 0U) << cause;
    if (causes_ == 0) return;
    times_ = std::make_unique<Times>(to_index(std::popcount(causes_)));
    std::ranges::remove_copy(times, times_.get(), Duration{});
  }

  bool any() const { return causes_ != 0; }
  Duration operator[](std::size_t cause) const {
    const unsigned bit = 1U << cause;
    return (causes_ & bit) == 0 ? Duration{} : times_[to_index(std::popcount(causes_ & (bit - 1)))];
  }
  WaitTimes all() const {
    WaitTimes times{};
    for (std::size_t cause = 0; any() && cause < times.size(); ++cause) times[cause] = (*this)[cause];
    return times;
  }

 private:
  using Times = Duration[];  // NOLINT(modernize-avoid-c-arrays): a vector would take three times the room.

  std::unique_ptr<Times> times_;
  unsigned causes_ = 0;  ///< A bit for each.
};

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

/// Rows of Availability, by column.
class AvailabilityRows {
 public:
  std::size_t size() const { return times_.size(); }
  Availability operator[](std::size_t row) const {
    const auto count = [&](std::size_t column) { return static_cast<int>(counts_[column][row]); };
    return {{times_[row]}, PoolId(count(0)), count(1), count(2), count(3), count(4), {count(5), count(6)}};
  }
  void push_back(const Availability& row) {
    times_.push_back(row.time.ns);
    const std::array counts{row.pool.value(), row.free,         row.reserved_idle,     row.fragmented,
                            row.waiting_jobs, row.stranded.all, row.stranded.by_faults};
    for (std::size_t column = 0; column < counts.size(); ++column) counts_[column].push_back(counts[column]);
  }

 private:
  PackedIntegers times_;
  std::array<PackedIntegers, 7> counts_;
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
