#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "bodies/launches.hpp"

namespace tenantsim::probe {

struct alignas(kPackBytes) Pack {
  std::uint32_t x, y, z, w;
};

/// This thread, among those that share a slice.
struct Worker {
  int index = 0;
  int count = 0;
};

/// Either may be null.
struct Outputs {
  std::byte* first = nullptr;
  std::byte* second = nullptr;
};

/// `second` may be null.
struct InputPair {
  const std::byte* first = nullptr;
  const std::byte* second = nullptr;

  /// How many further inputs a thread with little to do loads before it adds any.
  static constexpr int kBatch = 1;
  PROBE_HOST_DEVICE int count() const { return second == nullptr ? 1 : 2; }
  PROBE_HOST_DEVICE const std::byte* operator[](int index) const { return index == 0 ? first : second; }
};

template <Type kType, class Block, class Unit>
PROBE_HOST_DEVICE Unit add_units(const Unit& a, const Unit& b) {
  if constexpr (std::is_same_v<Unit, Pack>) {
    return {Block::template add<kType>(a.x, b.x), Block::template add<kType>(a.y, b.y),
            Block::template add<kType>(a.z, b.z), Block::template add<kType>(a.w, b.w)};
  } else {
    return static_cast<Unit>(Block::template add<kType>(a, b));
  }
}

/// Sums `kUnits` units, `stride` bytes apart. A load takes hundreds of cycles, and thousands from a peer, so those of
/// `kBatch` inputs are all issued before any is used.
template <Type kType, class Block, class Unit, int kUnits, int kBatch, class Inputs>
PROBE_HOST_DEVICE void reduce_units(const Inputs& inputs, Outputs outputs, std::int64_t at, std::int64_t stride) {
  using Units = std::array<Unit, kUnits>;
  const auto load = [&](int input, Units& units) {
    PROBE_UNROLL
    for (int u = 0; u < kUnits; ++u) units[u] = *reinterpret_cast<const Unit*>(inputs[input] + at + u * stride);
  };
  Units sums;
  load(0, sums);
  PROBE_NO_UNROLL
  for (int first = 1; first < inputs.count(); first += kBatch) {
    std::array<Units, kBatch> terms{};
    PROBE_UNROLL
    for (int b = 0; b < kBatch; ++b)
      if (first + b < inputs.count()) load(first + b, terms[b]);
    // What was not loaded is zero in every type.
    PROBE_UNROLL
    for (int b = 0; b < kBatch; ++b) {
      PROBE_UNROLL
      for (int u = 0; u < kUnits; ++u) sums[u] = add_units<kType, Block>(sums[u], terms[b][u]);
    }
  }
  const auto store = [&](std::byte* output) {
    PROBE_UNROLL
    for (int u = 0; u < kUnits; ++u) *reinterpret_cast<Unit*>(output + at + u * stride) = sums[u];
  };
  if (outputs.first != nullptr) store(outputs.first);
  if (outputs.second != nullptr) store(outputs.second);
}

/// A collective's inner step: over one aligned slice, writes the sum of the inputs to the outputs. Neighbouring workers
/// take neighbouring packs, so a warp's accesses coalesce.
template <Type kType, class Block, class Inputs>
PROBE_HOST_DEVICE void reduce_copy(Worker worker, Slice slice, const Inputs& inputs, Outputs outputs) {
  // Eight packs from each of two inputs are 64 of the 128 registers that a thread of a full block can have.
  constexpr int kPacks = 8;
  const std::int64_t stride = worker.count * kPackBytes;
  const std::int64_t packs_end = slice.end - slice.size() % kPackBytes;
  std::int64_t at = slice.begin + worker.index * kPackBytes;
  PROBE_NO_UNROLL
  for (; at + (kPacks - 1) * stride < packs_end; at += kPacks * stride)
    reduce_units<kType, Block, Pack, kPacks, 1>(inputs, outputs, at, stride);
  PROBE_NO_UNROLL
  for (; at < packs_end; at += stride) reduce_units<kType, Block, Pack, 1, Inputs::kBatch>(inputs, outputs, at, 0);

  using Element = std::conditional_t<kType == Type::kFloat, std::uint32_t, std::uint16_t>;
  PROBE_NO_UNROLL
  for (at = packs_end + worker.index * bytes_of(kType); at < slice.end; at += worker.count * bytes_of(kType))
    reduce_units<kType, Block, Element, 1, 1>(inputs, outputs, at, 0);
}

template <class Block>
PROBE_HOST_DEVICE void copy_body(const Block& block, const CopyLaunch& launch) {
  const std::int64_t at = (std::int64_t{block.index()} * CopyLaunch::kThreads + block.thread()) * kPackBytes;
  if (at + kPackBytes <= launch.bytes) {
    *reinterpret_cast<Pack*>(launch.to + at) = *reinterpret_cast<const Pack*>(launch.from + at);
    return;
  }
  PROBE_NO_UNROLL
  for (std::int64_t rest = at; rest < launch.bytes; ++rest) launch.to[rest] = launch.from[rest];
}

}  // namespace tenantsim::probe
