#include "models/network/packet/sliced_transfer.hpp"

#include <algorithm>
#include <cmath>

namespace tenantsim::packets {
namespace {

/// The collective buffer holds this many slices. A choice: with eight, waiting for one idles at most an eighth of it.
constexpr std::int64_t kSlicesAhead = 8;

/// Holds the product of two counts of packets.
using WideCount = __int128;

}  // namespace

void SlicedTransfer::slice(const Nics& nics, double buffers) {
  if (connections_.empty()) return;
  double slices = std::ceil(buffers * kSlicesAhead);
  for (const Index id : connections_) slices = std::min(slices, static_cast<double>(nics[id].packets));
  slices_ = slices > kSlicesAhead ? static_cast<std::int64_t>(slices) : 1;
}

std::int64_t SlicedTransfer::packets_in(const Connection& connection, std::int64_t slices) const {
  return static_cast<std::int64_t>(WideCount{connection.packets} * std::min(slices, slices_) / slices_);
}

void SlicedTransfer::begin(Nics& nics) {
  slices_done_ = 0;
  for (const Index id : connections_) nics.begin(id);
}

void SlicedTransfer::catch_up(Nics& nics) {
  slices_done_ = slices_;
  for (const Index id : connections_) {
    const WideCount arrived = (WideCount{nics[id].position() + 1} * slices_ - 1) / nics[id].packets;
    slices_done_ = std::min(slices_done_, static_cast<std::int64_t>(arrived));
  }
  laggards_ = 0;
  for (const Index id : connections_) {
    const std::int64_t oldest = packets_in(nics[id], slices_done_ + 1);
    nics.watch(id, oldest);
    laggards_ += nics[id].position() < oldest ? 1 : 0;
    if (!done()) nics.release(id, packets_in(nics[id], slices_done_ + kSlicesAhead));
  }
}

}  // namespace tenantsim::packets
