#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "models/network/packet/control/becn.hpp"
#include "models/network/packet/control/dcqcn.hpp"
#include "models/network/packet/control/dctcp.hpp"
#include "models/network/packet/control/nscc.hpp"
#include "models/network/packet/ring.hpp"

namespace tenantsim::packets {

/// A transmission whose fate the sender does not know yet.
struct Sent {
  Picos time = 0;
  std::uint32_t sequence = 0;
  std::uint8_t path = 0;
  bool settled = false;  ///< It has arrived, or is given up for lost.
};

// A connection is laid out by who reads what for each packet, in whole cache lines.

struct alignas(64) BothEnds {
  Ring<Sent> sent;  ///< By serial; only under selective retransmission.
  Index source = 0;
  Index destination = 0;
  Index tenant = 0;
  std::uint32_t end = 0;         ///< Of the present message.
  std::uint32_t released = 0;    ///< What may be sent of it so far.
  std::uint32_t travelling = 0;  ///< Its packets in the network, of any kind.
  std::uint16_t mtu = 0;
  std::uint16_t last_payload = 0;
  std::uint8_t lane = 0;
  std::uint8_t ack_every = 1;
  bool selective = false;
  bool sprays = false;
  bool pulled = false;  ///< It needs the receiver's credits.
  bool echoes_marks = false;
  bool closed = false;
  bool may_have_lost =
      true;  ///< False in a lossless lane, until a fault or too little headroom drops one of its packets.
};

struct alignas(64) SendingEnd {
  std::uint64_t route = 0;
  Pace pace;
  Picos next_send = 0;
  Picos asked_at = 0;  ///< For an acknowledgement.
  Ring<std::uint32_t> to_resend;
  std::vector<std::uint8_t> penalties;  ///< By path: the turns that it has to sit out.
  Index shaper = kNoIndex;
  std::uint32_t next = 0;
  std::uint32_t furthest = 0;
  std::uint32_t answered = 0;  ///< Go-back-N: the packets acknowledged. Otherwise the transmissions.
  std::uint32_t lost = 0;      ///< Go-back-N: the times that it went back. Otherwise the transmissions given up.
  std::uint32_t allowed = 0;   ///< Transmissions, by the receiver's credits.
  bool scheduled = false;      ///< It is in its NIC's turns, or asleep.
  bool has_slot = false;       ///< In its tenant's rate limit.
  bool timer_set = false;
  bool probing = false;
  bool abandoned = false;
  std::uint8_t path = 0;
  std::uint8_t good_path = 0;  ///< The last that worked, which every other probe takes.
};

struct alignas(64) ReceivingEnd {
  Ring<std::uint8_t> ahead;  ///< By sequence from `expected`: whether it has arrived.
  std::int64_t delivered = 0;
  std::uint64_t newest = 0;  ///< The place, in the order of sending, of the last sent that has arrived.
  std::uint32_t expected = 0;
  std::uint32_t milestone = 0;  ///< Its owner is told when this many have arrived in order.
  std::uint32_t arrivals = 0;
  std::uint32_t refused_in = UINT32_MAX;  ///< Go-back-N: the round in which it last asked the sender to go back.
  std::uint32_t granted = 0;
  std::uint8_t unacknowledged = 0;
  bool in_pull_turns = false;
};

/// A queue pair. It carries one message after another, all of the same size, and numbers its packets on through them.
struct Connection : BothEnds, SendingEnd, ReceivingEnd {
  Index owner = 0;            ///< Whatever opened it says what this means.
  std::uint32_t packets = 0;  ///< Of a message.
  std::uint32_t holds = 0;    ///< Events and lists that name it.
  std::uint32_t wasted = 0;   ///< Credits that went on packets which were lost, or on probes.
  int timeouts = 0;           ///< In a row.
  int lost_probes = 0;        ///< Since it last heard anything.
  int vain_rounds = 0;        ///< Times that it went back since it last advanced.
  Picos round_trip = 0;
  Picos deadline = 0;
  Picos advanced_at = 0;  ///< When it last learnt that something new had arrived.
  Picos next_notice = 0;
  std::variant<NoControl, Becn, Dcqcn, Nscc, Dctcp> control;

  std::uint32_t in_flight() const { return selective ? sent.end() - answered - lost : next - answered; }
  bool has_data() const { return next < released || !to_resend.empty(); }
  bool has_credit() const { return !pulled || sent.end() < allowed; }
  bool can_send() const {
    return !closed && !abandoned && (probing || (has_data() && in_flight() < pace.window && has_credit()));
  }
  int payload(std::uint32_t sequence) const { return sequence + 1 == end ? last_payload : mtu; }
};

}  // namespace tenantsim::packets
