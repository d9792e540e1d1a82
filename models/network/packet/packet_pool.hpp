#pragma once

#include <deque>
#include <vector>

#include "models/network/packet/packet.hpp"

namespace tenantsim::packets {

/// The packets in the network. Each stays in one place for its life, and events and queues point to it. Places are
/// reused last in, first out, so a new packet is written to memory that has just been read.
class PacketPool {
 public:
  /// The caller must fill it in.
  Packet& acquire() {
    if (free_.empty()) [[unlikely]]
      return grow();
    Packet& packet = *free_.back();
    free_.pop_back();
    return packet;
  }
  void release(Packet& packet) { free_.push_back(&packet); }

 private:
  [[gnu::noinline]] Packet& grow() { return packets_.emplace_back(); }

  std::deque<Packet> packets_;
  std::vector<Packet*> free_;
};

}  // namespace tenantsim::packets
