#include "models/network/packet/buffers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "sim/text.hpp"

namespace tenantsim::packets {
namespace {

/// The bytes that a sender may go on sending after a pause reaches it. IEEE 802.3, 31B.3.7, gives them in quanta of 512
/// bits; these are the figures that SONiC takes from it.
double response_bytes(Rate rate) {
  constexpr std::array<std::pair<double, int>, 7> kQuantaByGbps{
      {{1, 2}, {10, 67}, {25, 80}, {40, 118}, {50, 147}, {100, 394}, {200, 453}}};
  constexpr int kFrom400Gbps = 905;
  const auto* found = std::ranges::find_if(kQuantaByGbps, [&](const auto& row) { return rate <= gbps(row.first); });
  constexpr double kQuantumBytes = 64;
  return kQuantumBytes * (found == kQuantaByGbps.end() ? kFrom400Gbps : found->second);
}

/// Headroom may take at most this fraction of a switch's buffer. A choice, which leaves the queues some shared space.
constexpr double kMaxHeadroomFraction = 0.9;

/// Beyond what a link carries in a credit's delay, for the packets that are begun at either end of that time.
constexpr int kSpareCreditPackets = 3;

/// Capped at 1 GiB, so that adding a packet to it cannot overflow 32 bits.
std::int32_t to_buffer_size(Bytes bytes) {
  return static_cast<std::int32_t>(std::min<std::int64_t>(bytes.count, 1 << 30));
}

}  // namespace

Bytes headroom_needed(const PacketNetworkConfig::Wire& wire, int largest_packet) {
  // One tick is added, because the events within a tick are not processed in order of time.
  const double cable = static_cast<double>(2 * wire.latency + kPicosPerNs) / picos_per_byte(wire.rate);
  return {std::llround(std::ceil(cable + response_bytes(wire.rate))) + 2 * largest_packet};
}

Buffers::Buffers(const PacketNetworkConfig& config, TimingWheel& wheel)
    : config_(config),
      wheel_(wheel),
      lanes_(config.lanes.size()),
      credits_(config.mechanisms.backpressure == Backpressure::kCredits),
      alpha_(config.mechanisms.shared.alpha),
      shared_(config.topology.switches(), Shared{config.mechanisms.shared.size.count}) {
  const Mechanisms& mechanisms = config.mechanisms;
  for (const PacketNetworkConfig::Wire& wire : config.wires) {
    const bool from_nic = config.topology[wire.near].tier == kEndpointTier;
    const bool to_switch = wire.far.index() < shared_.size();
    for (const PacketNetworkConfig::LaneRules& lane : config.lanes) {
      Ingress& in = ingresses_.emplace_back(
          Ingress{.delay = wire.latency, .at = static_cast<Index>(wire.far.value()), .lossless = lane.lossless});
      if (credits_) {
        in.room = to_buffer_size(config.lane_buffer(wire));
        in.credits = in.room / kCreditBytes - credits_for(lane.largest);
        // A NIC's credits are returned when their packet is sent.
        const double in_flight = static_cast<double>((to_switch ? 1 : 2) * wire.latency) / picos_per_byte(wire.rate);
        const double packets = in_flight / lane.largest + kSpareCreditPackets;
        in.ample_credits = static_cast<std::int32_t>(std::min<double>(INT32_MAX, packets * credits_for(lane.largest)));
      } else if (mechanisms.cells && !from_nic) {
        in.carries_cells = true;
        in.room = to_buffer_size(Bytes{2 * headroom_needed(wire, kLargestTrain).count});
      } else if (lane.lossless && to_switch && !(from_nic && lane.level > 0)) {
        in.room = to_buffer_size(mechanisms.shared.headroom.value_or(headroom_needed(wire, lane.largest)));
        in.delay += time_for(response_bytes(wire.rate), picos_per_byte(wire.rate));
      }
    }
  }
  if (!credits_) reserve_headroom();
}

/// Headroom comes out of the shared buffer. If a switch's ports need too much of it, all are scaled down alike.
void Buffers::reserve_headroom() {
  std::vector<double> wanted(shared_.size());
  for (const Ingress& in : ingresses_) {
    if (in.room > 0 && !in.carries_cells) wanted[in.at] += static_cast<double>(in.room);
  }
  const double most = kMaxHeadroomFraction * config_.mechanisms.shared.size.value();
  for (Ingress& in : ingresses_) {
    if (in.room == 0 || in.carries_cells) continue;
    if (wanted[in.at] > most) in.room = static_cast<std::int32_t>(static_cast<double>(in.room) * most / wanted[in.at]);
    shared_[in.at].size -= in.room;
  }
}

bool Buffers::admit(QueuedPacket held, std::int64_t queue) {
  const Index from = held.from;
  const std::uint8_t lane = held.from_lane;
  Ingress& in = ingress(from, lane);
  if (credits_ || in.carries_cells) {
    record_occupancy(in.held += held.bytes, in.room);
    if (in.carries_cells && !in.pausing && 2 * in.held > in.room) signal(Event::Kind::kPause, from, lane);
    return true;
  }
  Shared& shared = shared_[in.at];
  const std::int64_t charged = in.lossless ? in.held : queue;
  if (static_cast<double>(charged) <= threshold(shared) && shared.used + held.bytes <= shared.size) {
    in.held += held.bytes;
    record_occupancy(shared.used += held.bytes, shared.size);
    return true;
  }
  if (!in.lossless) return false;
  const bool fits = in.in_headroom + held.bytes <= in.room;
  if (fits) {
    record_occupancy(in.in_headroom += held.bytes, in.room);
  } else if (overflows_++ == 0) {
    first_overflow_ = from;
  }
  if (!in.pausing && in.held + in.in_headroom > 0) signal(Event::Kind::kPause, from, lane);
  return fits;
}

void Buffers::release(QueuedPacket held) {
  const Index from = held.from;
  const std::uint8_t lane = held.from_lane;
  Ingress& in = ingress(from, lane);
  if (credits_) {
    in.held -= held.bytes;
    return_credits(from, lane, held.bytes, wheel_.now());
    return;
  }
  if (in.carries_cells) {
    in.held -= held.bytes;
    if (in.pausing && 2 * in.held <= in.room) signal(Event::Kind::kResume, from, lane);
    return;
  }
  Shared& shared = shared_[in.at];
  const std::int32_t out_of_headroom = std::min<std::int32_t>(in.in_headroom, held.bytes);
  in.in_headroom -= out_of_headroom;
  in.held -= held.bytes - out_of_headroom;
  shared.used -= held.bytes - out_of_headroom;
  if (!in.pausing || in.in_headroom > 0) return;
  if (in.held == 0 || static_cast<double>(in.held + 2 * config_.lanes[lane].largest) <= threshold(shared)) {
    signal(Event::Kind::kResume, from, lane);
  }
}

void Buffers::signal(Event::Kind kind, Index from, std::uint8_t lane) {
  Ingress& in = ingress(from, lane);
  in.pausing = kind == Event::Kind::kPause;
  wheel_.add(wheel_.tick_start() + in.delay, kind, from).detail = lane;
}

void Buffers::record_occupancy(std::int64_t used, std::int64_t size) {
  if (static_cast<double>(used) > peak_ * static_cast<double>(size)) {
    peak_ = static_cast<double>(used) / static_cast<double>(size);
  }
}

std::vector<std::string> Buffers::warnings() const {
  if (overflows_ == 0) return {};
  const auto lane = static_cast<std::size_t>(
      std::ranges::find(config_.lanes, true, &PacketNetworkConfig::LaneRules::lossless) - config_.lanes.begin());
  const Bytes needed = headroom_needed(config_.wires[first_overflow_], config_.lanes[lane].largest);
  const std::optional<Bytes>& given = config_.mechanisms.shared.headroom;
  return {fmt::format(
      "too little headroom: {} dropped in spite of PFC. The link from {} has {} bytes of headroom and needs {}. {}",
      counted(overflows_, "packet"), config_.name(first_overflow_),
      with_commas(ingresses_[first_overflow_ * lanes_ + lane].room), with_commas(needed.count),
      given && *given < needed
          ? "Raise buffer.headroom, or leave it out."
          : "The switch's buffer is too small to reserve that much for every port. Raise buffer.size.")};
}

}  // namespace tenantsim::packets
