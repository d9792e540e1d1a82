// A switch's buffer management: it returns credits, pauses a link, or refuses a packet.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/network/packet/network_config.hpp"
#include "models/network/packet/ring_buffer.hpp"
#include "models/network/packet/timing_wheel.hpp"

namespace tenantsim::packets {

class Buffers {
 public:
  Buffers(const PacketNetworkConfig& config, TimingWheel& wheel);

  /// Allocates space for a data packet that would join a queue of `queue` bytes. Returns whether it fits.
  bool admit(QueuedPacket held, std::int64_t queue);
  /// Frees the space of a packet that has left the switch.
  void release(QueuedPacket held);
  /// Accounts for a data packet that was forwarded without queueing.
  void pass(QueuedPacket held) {
    if (credits_) return_credits(held.from, held.from_lane, held.bytes, wheel_.now());
  }

  /// Takes a packet's credits from the lane of a port. Returns whether enough are left for another.
  bool spend_credits(Index port, std::uint8_t lane, int bytes) {
    return (ingress(port, lane).credits -= credits_for(bytes)) >= 0;
  }
  /// The receive buffer frees a packet's space at `time`.
  void return_credits(Index from, std::uint8_t lane, int bytes, Picos time) {
    Ingress& in = ingress(from, lane);
    if (in.credits >= in.ample_credits) {
      in.credits += credits_for(bytes);
    } else {
      wheel_.add(time + in.delay, Event::Kind::kCredit, static_cast<Index>(from * lanes_ + lane)).detail =
          static_cast<std::uint8_t>(credits_for(bytes));
    }
  }
  /// Handles a kCredit event. Returns whether the lane had too few credits for a packet, and now has enough.
  bool on_credit(const Event& event) {
    const std::int32_t credits = ingresses_[event.target].credits += event.detail;
    return credits >= 0 && credits < event.detail;
  }

  [[gnu::always_inline]] void prefetch(Index from, std::uint8_t lane) const {
    if (lane < lanes_) prefetch_all(ingresses_[from * lanes_ + lane]);
  }

  /// The highest occupancy of any buffer so far, as a fraction of its size.
  double peak() const { return peak_; }
  std::vector<std::string> warnings() const;

 private:
  /// InfiniBand counts credits in blocks of this many bytes.
  static constexpr int kCreditBytes = 64;
  static constexpr int credits_for(int bytes) { return (bytes + kCreditBytes - 1) / kCreditBytes; }

  struct Shared {
    std::int64_t size = 0;  ///< Without the headroom.
    std::int64_t used = 0;
  };
  /// What one lane of one link has put into the switch at its far end.
  struct alignas(64) Ingress {
    std::int64_t held = 0;
    Picos delay = 0;  ///< The time until the sender acts on a credit or a pause.
    std::int32_t in_headroom = 0;
    std::int32_t room = 0;     ///< The size of its headroom, or under credits of its receive buffer.
    std::int32_t credits = 0;  ///< What the sender has, less those for one full packet.
    /// With this many, the sender cannot run out before a credit that is returned now arrives. That credit then needs
    /// no event, and is added at once.
    std::int32_t ample_credits = 0;
    Index at = 0;
    bool pausing = false;
    bool lossless = false;
    bool carries_cells = false;  ///< A link between cell switches: `room` is private, and pauses it when half full.
  };

  Ingress& ingress(Index from, std::uint8_t lane) { return ingresses_[from * lanes_ + lane]; }
  void reserve_headroom();
  double threshold(const Shared& shared) const { return alpha_ * static_cast<double>(shared.size - shared.used); }
  void signal(Event::Kind kind, Index from, std::uint8_t lane);
  void record_occupancy(std::int64_t used, std::int64_t size);

  const PacketNetworkConfig& config_;
  TimingWheel& wheel_;
  std::size_t lanes_;
  bool credits_;
  double alpha_;
  std::vector<Shared> shared_;  ///< By switch.
  std::vector<Ingress> ingresses_;
  double peak_ = 0;
  std::int64_t overflows_ = 0;
  Index first_overflow_ = kNoIndex;
};

/// The bytes that can still arrive on a link after its receiver has decided to pause it.
Bytes headroom_needed(const PacketNetworkConfig::Wire& wire, int largest_packet);

}  // namespace tenantsim::packets
