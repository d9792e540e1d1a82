#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/network/packet/nics.hpp"

namespace tenantsim::packets {

/// The connections of one transfer. A collective's messages are cut into slices, and a further slice is released to all
/// its connections when the oldest has arrived everywhere. Any other transfer has one slice.
class SlicedTransfer {
 public:
  void add(Index connection) { connections_.push_back(connection); }
  /// Makes it a collective whose busiest sender fills the collective buffer this many times.
  void slice(const Nics& nics, double buffers);

  std::span<const Index> connections() const { return connections_; }
  /// Whether its connections wait for each other.
  bool is_lockstep() const { return slices_ > 1; }
  bool done() const { return slices_done_ == slices_; }

  /// Begins the next message. Nothing is sent until catch_up().
  void begin(Nics& nics);
  /// Counts the slices that have arrived, and releases those that may follow.
  void catch_up(Nics& nics);
  /// One of its connections has reached the position that is watched.
  void on_progress(Nics& nics) {
    if (--laggards_ == 0) catch_up(nics);
  }

 private:
  std::int64_t packets_in(const Connection& connection, std::int64_t slices) const;

  std::vector<Index> connections_;
  std::int64_t slices_ = 1;
  std::int64_t slices_done_ = 0;
  std::size_t laggards_ = 0;  ///< The connections that have not delivered the oldest slice.
};

}  // namespace tenantsim::packets
