#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "bodies/kinds.hpp"
#include "bodies/slices.hpp"

// The kernels' arguments. Every buffer is aligned to a pack.

namespace tenantsim::probe {

/// Of a collective. With twice as many, a ring's step takes a fifth longer, and no size is faster.
constexpr int kThreadsPerBlock = 512;
constexpr int kMaxRanks = 16;
/// A collective that took more SMs would leave too little of the GPU for the training beside it.
constexpr int kMostLanes = 32;

/// A counter with one writer. It starts at zero and only rises, so nothing has to reset it between calls.
/// It has a cache line to itself, so that polling it does not hold up writes to its neighbours.
struct alignas(128) Flag {
  std::uint64_t value;
};

/// When a block stops waiting for a flag.
struct Patience {
  std::int64_t nanoseconds = 0;
  /// Raised by a block that gives up, for the host to see, and so that later waits give up early.
  Flag* gave_up = nullptr;
};

/// One thread that occupies its stream until the host has released this many holds, or the time is up.
struct HoldLaunch {
  const Flag* releases = nullptr;
  std::uint64_t hold = 0;
  std::int64_t nanoseconds = 0;
};

/// A thread for each pack, in small blocks. The GPU starts those in order, so the copy sweeps through memory once.
struct CopyLaunch {
  std::int64_t bytes = 0;
  const std::byte* from = nullptr;
  std::byte* to = nullptr;

  static constexpr int kThreads = 256;
  int blocks() const { return static_cast<int>(bytes / (kThreads * kPackBytes)) + 1; }
};

/// Each of the three buffers is as long as the whole vector, so a chunk has the same offset in all of them.
struct RankMemory {
  const std::byte* input = nullptr;
  std::byte* scratch = nullptr;
  std::byte* output = nullptr;
  /// One for each lane of each rank.
  Flag* flags = nullptr;
};

/// One device's part in a collective. Each rank has a block for each lane. A lane takes its own part of every chunk,
/// and waits only for the same lane of other ranks.
struct CollectiveLaunch {
  Collective collective = Collective::kAllReduce;
  Algorithm algorithm = Algorithm::kRing;
  Type type = Type::kFloat;
  std::int64_t bytes = 0;
  int ranks = 0;
  int lanes = 0;
  Cuts cuts;
  int first_local_rank = 0;
  int local_ranks = 0;
  /// The calls that these flags have served already, and how many more this launch makes.
  std::int64_t earlier_calls = 0;
  std::int64_t calls = 1;
  Patience patience;
  std::array<RankMemory, kMaxRanks> memory;
};

/// One device's part in a ping-pong between sides 0 and 1, each a block of one thread.
struct RoundTripLaunch {
  int first_local_side = 0;
  int local_sides = 0;
  std::int64_t earlier_trips = 0;
  std::int64_t trips = 0;
  Patience patience;
  /// Each side polls a flag in its own memory.
  std::array<Flag*, 2> flags{};
};

}  // namespace tenantsim::probe
