#pragma once

#include <cstddef>
#include <cstdint>

#include "bodies/lane.hpp"
#include "bodies/ring.hpp"

namespace tenantsim::probe {

/// Each rank pushes to the next. Returns whether the call finished.
template <Type kType, class Block>
PROBE_HOST_DEVICE bool ring_call(const Lane<Block>& lane, const CollectiveLaunch& launch, std::int64_t call) {
  const Ranks next{around(lane.rank() + 1, launch.ranks), 1};
  const Ranks previous{around(lane.rank() - 1, launch.ranks), 1};
  const RankMemory& here = launch.memory[lane.rank()];
  const RankMemory& there = launch.memory[next.first];
  PROBE_NO_UNROLL
  for (int step = 0; step < ring_steps(launch.collective, launch.ranks); ++step) {
    // The first signal runs backwards. A rank can finish a call while the next still reads what it was sent, so it must
    // not write there again until the next has entered the new call.
    if (!lane.meet(step == 0 ? previous : next, step == 0 ? next : previous, call, step)) return false;
    const RingStep action = ring_step(launch.collective, launch.ranks, lane.rank(), step);
    if (!action.reads_input && !action.reads_output) continue;
    const InputPair inputs{action.reads_input ? here.input : here.output,
                           action.reads_scratch ? here.scratch : nullptr};
    Outputs outputs;
    if (action.writes_output) outputs.first = here.output;
    if (action.writes_next_scratch) outputs.second = there.scratch;
    if (action.writes_next_output) outputs.second = there.output;
    reduce_copy<kType, Block>(lane.worker(), lane.part_of_chunk(action.chunk), inputs, outputs);
  }
  return true;
}

struct RankInputs {
  const CollectiveLaunch& launch;

  /// With the first input, all those of a node of eight.
  static constexpr int kBatch = 7;
  PROBE_HOST_DEVICE int count() const { return launch.ranks; }
  PROBE_HOST_DEVICE const std::byte* operator[](int index) const { return launch.memory[index].input; }
};

/// The block's threads form a team for each peer, so that the latencies of the peers overlap.
template <Type kType, class Block>
PROBE_HOST_DEVICE void gather_from_all(const Lane<Block>& lane, const CollectiveLaunch& launch) {
  const Worker worker = lane.worker();
  int size = worker.count;
  int teams = 1;
  for (; teams * 2 <= launch.ranks && size % 2 == 0; teams *= 2) size /= 2;
  PROBE_NO_UNROLL
  for (int chunk = worker.index / size; chunk < launch.ranks; chunk += teams) {
    reduce_copy<kType, Block>({worker.index % size, size}, lane.part_of_chunk(chunk),
                              InputPair{launch.memory[chunk].input}, {launch.memory[lane.rank()].output});
  }
}

/// Each rank pulls what it needs straight from the others' inputs. Returns whether the call finished.
template <Type kType, class Block>
PROBE_HOST_DEVICE bool one_shot_call(const Lane<Block>& lane, const CollectiveLaunch& launch, std::int64_t call) {
  const Ranks everybody{0, launch.ranks};
  // An input is ready only once its rank has entered the call.
  if (!lane.meet(everybody, everybody, call, 0)) return false;
  if (launch.collective == Collective::kAllGather) {
    gather_from_all<kType>(lane, launch);
  } else {
    const Slice slice =
        launch.collective == Collective::kAllReduce ? lane.part_of_vector() : lane.part_of_chunk(lane.rank());
    reduce_copy<kType, Block>(lane.worker(), slice, RankInputs{launch}, {launch.memory[lane.rank()].output});
  }
  // A rank may change its input as soon as it returns, so it stays until nobody reads it.
  return lane.meet(everybody, everybody, call, 1);
}

template <Type kType, Algorithm kAlgorithm, class Block>
PROBE_HOST_DEVICE void collective_body(const Block& block, const CollectiveLaunch& launch) {
  const Lane<Block> lane(block, launch);
  PROBE_NO_UNROLL
  for (std::int64_t call = launch.earlier_calls; call < launch.earlier_calls + launch.calls; ++call) {
    if constexpr (kAlgorithm == Algorithm::kRing) {
      if (!ring_call<kType>(lane, launch, call)) return;
    } else {
      if (!one_shot_call<kType>(lane, launch, call)) return;
    }
  }
}

}  // namespace tenantsim::probe
