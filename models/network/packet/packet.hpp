#pragma once

#include <cstdint>

#include "sim/units.hpp"

namespace tenantsim::packets {

/// Picoseconds, counted from when the first transfer was sent.
using Picos = std::int64_t;

inline constexpr Picos kPicosPerNs = 1000;
constexpr Picos picos(Duration duration) { return duration.ns * kPicosPerNs; }
constexpr double picos_per_byte(Rate rate) { return 1e12 / rate.bytes_per_s; }
constexpr Picos time_for(double bytes, double byte_time) { return static_cast<Picos>(bytes * byte_time); }
/// A packet's timestamp, in nanoseconds. It wraps after four seconds, and shorter differences stay correct.
constexpr std::uint32_t stamp_of(Picos time) { return static_cast<std::uint32_t>(time / kPicosPerNs); }

/// Ports are numbered like the channels that they send on, NICs like endpoints, and switches like vertices.
using Index = std::uint32_t;
inline constexpr Index kNoIndex = UINT32_MAX;

/// The most bytes on the wire in a train of cells. It is a jumbo frame's size, so that a train delays other traffic no
/// more than a packet can, and it fits Packet::bytes.
inline constexpr int kLargestTrain = 9216;

struct alignas(32) Packet {
  enum class Kind : std::uint8_t {
    kData,
    kCells,    ///< A train of cells. `connection` is its virtual output queue, and `sequence` its burst.
    kTrimmed,  ///< The header of a data packet that did not fit a queue.
    kAck,
    kNack,
    kNotice,  ///< A congestion notification: a CNP or a BECN.
    kPull,    ///< Credit from a receiver.
  };

  std::uint64_t route = 0;  ///< What switches hash. Static routing and the cell fabric keep their state here.
  Index connection = 0;
  Index to = 0;                ///< A NIC.
  std::uint32_t sequence = 0;  ///< Its position in the data. In an answer, the position that the receiver has reached.
  std::uint32_t serial = 0;    ///< Which transmission it is; in an acknowledgement, how many have arrived.
  std::uint32_t stamp = 0;     ///< When the data left its NIC.
  std::uint16_t bytes = 0;     ///< On the wire.
  std::uint8_t lane = 0;
  Kind kind : 4 = Kind::kData;
  bool marked : 1 = false;
  bool wants_ack : 1 = false;
  bool has_detoured : 1 = false;
  bool on_detour : 1 = false;  ///< It is on the first link of its detour.
};

/// A packet in a switch, with the port that sent it there and the lane that it came in. It repeats what a port needs to
/// know of the packet, so that sending it does not fetch the packet into the cache again.
struct QueuedPacket {
  QueuedPacket() = default;
  explicit QueuedPacket(Packet& held, Index port = kNoIndex, std::uint8_t lane = 0)
      : packet(&held), from(port), bytes(held.bytes), from_lane(lane), is_data(held.kind == Packet::Kind::kData) {}

  Packet* packet = nullptr;
  Index from = kNoIndex;  ///< kNoIndex if it takes no room in a buffer.
  std::uint16_t bytes = 0;
  std::uint8_t from_lane = 0;
  bool is_data = false;
};

struct Event {
  enum class Kind : std::uint8_t {
    kAtSwitch,  ///< `packet` has crossed the link of the port `target`.
    kAtNic,
    kPortFree,
    kCredit,  ///< The receive buffer `target` has returned `detail` credits.
    kPause,   ///< Of the lane `detail` of the port `target`.
    kResume,
    kWake,  ///< The connection `target` may send again.
    kTimeout,
    kPullDue,  ///< The NIC `target` may grant again.
    kRequest,  ///< The egress port learns that the virtual output queue `target` has one more packet.
    kGrantDue,
    kGrant,
    kTrainLost,
  };

  Packet* packet = nullptr;  ///< Valid only for the kinds that have one.
  Index target = 0;
  std::uint16_t offset = 0;  ///< Its time, in picoseconds into its tick.
  Kind kind = Kind::kAtSwitch;
  std::uint8_t detail = 0;
};

}  // namespace tenantsim::packets
