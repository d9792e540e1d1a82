#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "models/network/packet/control/becn.hpp"
#include "models/network/packet/control/dcqcn.hpp"
#include "models/network/packet/control/dctcp.hpp"
#include "models/network/packet/control/nscc.hpp"
#include "models/network/packet/ring_buffer.hpp"

namespace tenantsim::packets {

/// A transmission that the sender still tracks, because it may be lost.
struct Sent {
  Picos time = 0;
  std::uint32_t sequence = 0;
  std::uint8_t path = 0;
  bool settled = false;  ///< It has arrived, or has been declared lost.
};

// A connection's fields are grouped in whole cache lines, by which end reads them for each packet.

struct alignas(64) SharedState {
  RingBuffer<Sent> sent;  ///< By serial; only under selective retransmission.
  Index source = 0;
  Index destination = 0;
  Index tally = 0;                  ///< Where its packets are counted.
  std::uint32_t last = UINT32_MAX;  ///< The sequence number of the current message's last packet, which may be short.
  std::uint32_t released = 0;       ///< Packets below this sequence number may be sent.
  std::uint32_t in_network = 0;     ///< Its packets in the network, of any kind.
  std::uint16_t mtu = 0;
  std::uint16_t last_payload = 0;
  std::uint8_t lane = 0;
  std::uint8_t ack_every = 1;
  bool selective = false;
  bool sprays = false;
  bool pulled = false;  ///< It may send only with the receiver's credits.
  bool echoes_marks = false;
  bool closed = false;
  /// False in a lossless lane, until a fault or too little headroom drops one of its packets.
  bool may_have_lost = true;
};

struct alignas(64) SendingEnd {
  std::uint64_t route = 0;
  SendLimits limits;
  Picos next_send = 0;
  Picos ack_requested_at = 0;  ///< When it last requested an acknowledgement.
  RingBuffer<std::uint32_t> to_resend;
  std::vector<std::uint8_t> penalties;  ///< By path: how many more times the path is skipped.
  Index shaper = kNoIndex;
  std::uint32_t next = 0;
  std::uint32_t furthest = 0;
  std::uint32_t acknowledged = 0;  ///< Go-back-N: the packets acknowledged. Otherwise the transmissions.
  std::uint32_t lost = 0;     ///< Go-back-N: the times that it went back. Otherwise the transmissions declared lost.
  std::uint32_t allowed = 0;  ///< The transmissions that the receiver's credits allow.
  bool scheduled = false;     ///< It is in its NIC's round-robin queue, or waits for a wake-up event.
  bool has_slot = false;      ///< It has reserved a send time under its tenant's rate limit.
  bool timer_set = false;
  bool probing = false;
  bool abandoned = false;
  std::uint8_t path = 0;
  std::uint8_t good_path = 0;  ///< The last path that was acknowledged. Every second probe takes it.
};

struct alignas(64) ReceivingEnd {
  RingBuffer<std::uint8_t> ahead;  ///< By sequence from `expected`: whether it has arrived.
  std::int64_t delivered = 0;
  std::uint64_t newest = 0;  ///< The highest position, in sending order, of any packet that has arrived.
  std::uint32_t expected = 0;
  std::uint32_t notify_at = 0;  ///< Its owner is notified when this many packets have arrived in order.
  std::uint32_t arrivals = 0;
  std::uint32_t refused_in = UINT32_MAX;  ///< Go-back-N: the round in which it last asked the sender to go back.
  std::uint32_t granted = 0;
  std::uint8_t unacknowledged = 0;
  bool in_pull_queue = false;
};

using CongestionControl = std::variant<NoControl, Becn, Dcqcn, Nscc, Dctcp>;

/// The state of a sender's congestion control at some time.
struct Pace {
  SendLimits limits;
  CongestionControl control;
  Picos at = 0;
  Picos steady_since = 0;
  std::int64_t credits = 0;  ///< Connection::credits_in_use(). A receiver only replaces them, so they set its queue.
};

/// A queue pair. It carries one message after another, all of the same size. Sequence numbers continue across messages,
/// and skipped packets take none.
struct Connection : SharedState, SendingEnd, ReceivingEnd {
  Index owner = 0;  ///< An identifier for the use of whoever opened it.
  Index tenant = 0;
  std::int64_t packets = 0;         ///< In each message.
  std::int64_t origin = 0;          ///< A packet's sequence number, less its position in the current message.
  int links = 0;                    ///< On its shortest paths.
  bool held = false;                ///< Nothing more is released.
  std::uint32_t references = 0;     ///< The events and lists that refer to it.
  std::uint32_t wasted = 0;         ///< Credits spent on probes and on packets that were lost.
  int timeouts = 0;                 ///< Consecutive ones.
  int lost_probes = 0;              ///< Since it last received any answer.
  int rounds_without_progress = 0;  ///< Times that it went back since it last made progress.
  Picos round_trip = 0;
  Picos deadline = 0;
  Picos progressed_at = 0;  ///< When it last learnt that something new had arrived.
  Picos next_notice = 0;
  CongestionControl control;

  /// The packets of the current message that have arrived in order.
  std::int64_t position() const { return expected - origin; }
  /// The receiver's credits whose packets have not arrived.
  std::int64_t credits_in_use() const { return std::int64_t{granted} - sent.end() + (furthest - expected); }
  std::uint32_t in_flight() const { return selective ? sent.end() - acknowledged - lost : next - acknowledged; }
  bool has_data() const { return next < released || !to_resend.empty(); }
  bool has_credit() const { return !pulled || sent.end() < allowed; }
  bool can_send() const {
    return !closed && !abandoned && (probing || (has_data() && in_flight() < limits.window && has_credit()));
  }
  int payload(std::uint32_t sequence) const { return sequence == last ? last_payload : mtu; }
};

}  // namespace tenantsim::packets
