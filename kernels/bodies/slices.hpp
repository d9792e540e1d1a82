#pragma once

#include <cstdint>

#include "bodies/portable.hpp"

namespace tenantsim::probe {

/// The widest load or store that a thread has.
constexpr std::int64_t kPackBytes = 16;

/// The bytes of a buffer from `begin` up to `end`.
struct Slice {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  PROBE_HOST_DEVICE std::int64_t size() const { return end - begin; }
};

/// The size of a part, when `bytes` are cut into `parts`. Cuts fall between packs, so a part of an aligned slice is
/// aligned, unless it is empty.
inline std::int64_t part_bytes(std::int64_t bytes, int parts) {
  const std::int64_t round = kPackBytes * parts;
  return (bytes + round - 1) / round * kPackBytes;
}

/// The last parts are shorter when the size does not divide.
PROBE_HOST_DEVICE Slice nth_part(Slice whole, std::int64_t each, int part) {
  const std::int64_t begin = whole.begin + each * part;
  return {begin < whole.end ? begin : whole.end, begin + each < whole.end ? begin + each : whole.end};
}

inline Slice part_of(Slice whole, int parts, int part) {
  return nth_part(whole, part_bytes(whole.size(), parts), part);
}

/// How a vector is cut into a chunk for each rank, and either of those into a part for each lane. The host works it
/// out, since a GPU divides slowly.
struct Cuts {
  std::int64_t chunk = 0;
  std::int64_t lane_of_chunk = 0;
  std::int64_t lane_of_vector = 0;
};

inline Cuts cuts_of(std::int64_t bytes, int ranks, int lanes) {
  const std::int64_t chunk = part_bytes(bytes, ranks);
  return {chunk, part_bytes(chunk, lanes), part_bytes(bytes, lanes)};
}

/// The remainder of a number from -ranks up to 2 × ranks, without a division.
PROBE_HOST_DEVICE int around(int rank, int ranks) {
  if (rank < 0) return rank + ranks;
  return rank < ranks ? rank : rank - ranks;
}

}  // namespace tenantsim::probe
