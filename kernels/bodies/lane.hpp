#pragma once

#include <cstdint>

#include "bodies/flags.hpp"
#include "bodies/reduce_copy.hpp"

namespace tenantsim::probe {

/// A block's place in a collective, and its signals to the same lane of other ranks. Every thread of the block must
/// make the same calls.
///
/// Only a few threads touch flags, yet the data of all are ordered: a barrier precedes each release and follows each
/// acquire, and happens-before is transitive in both the PTX and the C++ memory model.
template <class Block>
class Lane {
 public:
  PROBE_HOST_DEVICE Lane(const Block& block, const CollectiveLaunch& launch)
      : block_(block),
        launch_(launch),
        rank_(launch.first_local_rank + block.index() / launch.lanes),
        lane_(block.index() % launch.lanes) {}

  PROBE_HOST_DEVICE int rank() const { return rank_; }
  PROBE_HOST_DEVICE Worker worker() const { return {block_.thread(), block_.threads()}; }
  PROBE_HOST_DEVICE Slice part_of_vector() const {
    return nth_part({0, launch_.bytes}, launch_.cuts.lane_of_vector, lane_);
  }
  PROBE_HOST_DEVICE Slice part_of_chunk(int chunk) const {
    return nth_part(nth_part({0, launch_.bytes}, launch_.cuts.chunk, chunk), launch_.cuts.lane_of_chunk, lane_);
  }

  /// Tells `listeners` that this lane has finished all that comes before a stage of a call, and waits to hear the same
  /// from `speakers`. If it says false, the whole block has given up.
  PROBE_HOST_DEVICE bool meet(Ranks listeners, Ranks speakers, std::int64_t call, int stage) const {
    constexpr int kMostStages = 2 * kMaxRanks;
    const std::uint64_t value = call * kMostStages + stage + 1;
    block_.sync();
    PROBE_NO_UNROLL
    for (int i = block_.thread(); i < listeners.count; i += block_.threads())
      block_.release(flag(rank_, listeners.first + i), value);
    bool heard = true;
    PROBE_NO_UNROLL
    for (int i = block_.thread(); heard && i < speakers.count; i += block_.threads())
      heard = await(block_, flag(speakers.first + i, rank_), value, launch_.patience);
    return block_.all(heard);
  }

 private:
  /// It lives with the listener, so that polling never crosses a link.
  PROBE_HOST_DEVICE Flag* flag(int speaker, int listener) const {
    return launch_.memory[listener].flags + speaker * launch_.lanes + lane_;
  }

  const Block& block_;
  const CollectiveLaunch& launch_;
  int rank_;
  int lane_;
};

}  // namespace tenantsim::probe
