#include "models/network/packet/ports.hpp"

#include <cmath>
#include <utility>

#include "models/network/packet/cell_fabric.hpp"
#include "models/network/packet/nics.hpp"

namespace tenantsim::packets {
namespace {

/// At most this many control packets go ahead of one waiting data packet, which is the ratio of htsim's NICs. Without a
/// limit, the trimmed headers of a large incast would starve the data.
constexpr std::uint8_t kMaxControlInARow = 10;

}  // namespace

Ports::Ports(const PacketNetworkConfig& config, TimingWheel& wheel, Buffers& buffers, Nics& nics, CellFabric& cells)
    : config_(config),
      wheel_(wheel),
      buffers_(buffers),
      nics_(nics),
      cells_(cells),
      control_(config.control_lane()),
      spends_credits_(config.mechanisms.backpressure == Backpressure::kCredits),
      stride_(config.lanes.size() + 1),
      details_(config.wires.size()),
      lane_details_(config.wires.size() * stride_),
      marks_(config.seed, "marks", 0),
      losses_(config.seed, "corruption", 0) {
  const Mechanisms& mechanisms = config.mechanisms;
  const std::size_t switches = config.topology.switches();
  ports_.reserve(config.wires.size());
  lanes_.reserve(config.wires.size() * stride_);
  for (const PacketNetworkConfig::Wire& wire : config.wires) {
    const bool to_nic = wire.far.index() >= switches;
    far_ends_.push_back(static_cast<Index>(wire.far.index() - (to_nic ? switches : 0)));
    ports_.push_back({.latency = wire.latency,
                      .byte_time = picos_per_byte(wire.rate),
                      .nic = wire.near.index() < switches ? kNoIndex : static_cast<Index>(wire.near.index() - switches),
                      .arrival = to_nic ? Event::Kind::kAtNic : Event::Kind::kAtSwitch});
    for (const PacketNetworkConfig::LaneRules& rules : config.lanes) {
      PortLane& lane = lanes_.emplace_back();
      lane.marking = config.marking(wire, rules);
      if (mechanisms.spray && !rules.tcp) {
        lane.limit = mechanisms.spray->queue.value_or(Bytes{std::llround(config.bdp(wire.rate))}).count;
      }
    }
    lanes_.emplace_back();
  }
}

void Ports::enqueue(Index port, std::uint8_t lane_number, QueuedPacket held) {
  Port& out = ports_[port];
  PortLane& lane = lane_of(port, lane_number);
  if (held.from != kNoIndex && (lane.bytes + held.bytes > lane.limit || !buffers_.admit(held, lane.bytes))) {
    overflow(port, *held.packet);
    return;
  }
  lane.queue.push(held);
  lane.bytes += held.bytes;
  out.queued += held.bytes;
  out.peak = std::max(out.peak, out.queued);
  out.waiting |= 1U << lane_number;
  schedule_service(port);
}

void Ports::overflow(Index port, Packet& packet) {
  const Mechanisms& mechanisms = config_.mechanisms;
  if (!mechanisms.spray || !mechanisms.spray->trimming || config_.lanes[packet.lane].tcp) {
    drop(port, packet);
    return;
  }
  ++counts(port).drops;
  ++counts(port).trims;
  packet.kind = Packet::Kind::kTrimmed;
  packet.bytes = static_cast<std::uint16_t>(mechanisms.framing.shortest);
  packet.lane = control_;
  send(port, QueuedPacket(packet));
}

void Ports::drop(Index port, Packet& packet) {
  if (packet.kind == Packet::Kind::kCells) {
    cells_.lose(packet, port);
    return;
  }
  counts(port).drops += packet.kind == Packet::Kind::kData ? 1 : 0;
  nics_.on_dropped(packet);
  pool_.release(packet);
}

void Ports::offer(Index port, std::uint8_t lane) {
  ports_[port].waiting |= 1U << lane;
  schedule_service(port);
}

[[gnu::always_inline]] inline void Ports::schedule_service(Index port) {
  Port& out = ports_[port];
  if (out.event_pending || (out.waiting & ~out.stopped) == 0) return;
  out.event_pending = true;
  wheel_.add(std::max(out.free_at, wheel_.now()), Event::Kind::kPortFree, port);
}

void Ports::on_free(Index port) {
  Port& out = ports_[port];
  serve(port);
  out.event_pending = false;
  schedule_service(port);
}

[[gnu::always_inline]] inline void Ports::serve(Index port) {
  Port& out = ports_[port];
  for (unsigned eligible = 0; (eligible = out.waiting & ~out.stopped) != 0;) {
    const unsigned data = eligible & ~(1U << control_);
    const bool control = data == 0 || (data != eligible && out.control_run < kMaxControlInARow);
    out.control_run = control && data != 0 ? out.control_run + 1 : 0;
    const std::uint8_t lane =
        control ? control_ : next_lane(data, [&](std::uint8_t each) { return details_of(port, each).tag; });
    if (serve_lane(port, lane)) return;
  }
}

[[gnu::always_inline]] inline bool Ports::serve_lane(Index port, std::uint8_t lane_number) {
  Port& out = ports_[port];
  if (out.nic != kNoIndex && lane_number != control_) {
    Packet* const packet = nics_.take(out.nic, lane_number);
    if (packet == nullptr) {
      out.waiting &= ~(1U << lane_number);
      return false;
    }
    charge(port, lane_number, packet->bytes);
    transmit(port, lane_number, QueuedPacket(*packet));
    return true;
  }
  PortLane& lane = lane_of(port, lane_number);
  const QueuedPacket held = lane.queue.pop();
  lane.queue.prefetch(lane.queue.first());
  lane.bytes -= held.bytes;
  out.queued -= held.bytes;
  if (lane.queue.empty()) {
    lane.queue.restart(0);  // Keeps a short queue in the same few cache lines.
    out.waiting &= ~(1U << lane_number);
  }
  if (held.from != kNoIndex) {
    buffers_.release(held);
    if (static_cast<float>(lane.bytes) > lane.marking.low) mark(port, *held.packet, lane.bytes);
  }
  if (lane_number != control_) charge(port, lane_number, held.bytes);
  transmit(port, lane_number, held);
  if (out.arrival == Event::Kind::kAtNic && config_.mechanisms.cells) cells_.resume(far_end(port));
  return true;
}

[[gnu::always_inline]] inline void Ports::charge(Index port, std::uint8_t lane, int bytes) {
  if (control_ == 1) return;
  double& tag = details_of(port, lane).tag;
  double& virtual_time = details_[port].virtual_time;
  virtual_time = std::max(virtual_time, tag);
  tag = virtual_time + bytes / config_.lanes[lane].weight;
}

void Ports::mark(Index port, Packet& packet, std::int64_t queue) {
  const PortLane& lane = lane_of(port, packet.lane);
  if (packet.marked || packet.kind != Packet::Kind::kData || static_cast<float>(queue) <= lane.marking.low) return;
  // A port that has recently lacked credits is a victim of congestion elsewhere, and does not mark.
  if (spends_credits_ && wheel_.now() - details_of(port, packet.lane).changed_at < config_.longest_round_trip) return;
  if (marks_.uniform() >= lane.marking.chance(static_cast<double>(queue))) return;
  packet.marked = true;
  ++counts(port).marks;
}

bool Ports::lose(Index port, Packet& packet) {
  const PortHealth& health = details_[port].health;
  const bool refused = health.storm && packet.lane != control_;
  if (!health.down && !refused && losses_.uniform() >= health.loss) return false;
  drop(port, packet);
  return true;
}

void Ports::refuse(Index port, std::uint8_t lane) {
  details_[port].refused |= 1U << lane;
  update_stopped_lanes(port);
}

void Ports::on_credits(Index port, std::uint8_t lane) {
  details_[port].refused &= ~(1U << lane);
  update_stopped_lanes(port);
}

void Ports::on_pause(Index port, std::uint8_t lane, bool paused) {
  Details& details = details_[port];
  details.refused = paused ? details.refused | 1U << lane : details.refused & ~(1U << lane);
  const bool is_pfc = !config_.mechanisms.cells || ports_[port].nic != kNoIndex;
  details.counts.pauses += paused && is_pfc ? 1 : 0;
  update_stopped_lanes(port);
}

void Ports::set_health(Index port, const PortHealth& health) {
  Details& details = details_[port];
  const bool pauses = config_.mechanisms.backpressure == Backpressure::kPauses;
  details.counts.pauses += pauses && health.storm && !details.health.storm ? 1 : 0;
  details.health = health;
  ports_[port].byte_time = picos_per_byte(config_.wires[port].rate) / health.speed;
  ports_[port].loses = health.down || health.storm || health.loss > 0;
  update_stopped_lanes(port);
}

/// A link that is down ignores pauses, so that its queues drain and their packets are lost.
void Ports::update_stopped_lanes(Index port) {
  Port& out = ports_[port];
  Details& details = details_[port];
  unsigned stopped = details.health.down ? 0 : details.refused;
  for (std::uint8_t lane = 0; lane < control_; ++lane) {
    if (details.health.storm && !details.health.down && config_.lanes[lane].lossless) stopped |= 1U << lane;
    if (((stopped ^ out.stopped) >> lane & 1U) != 0) details_of(port, lane).changed_at = wheel_.now();
  }
  if (out.stopped == 0) details.stopped_at = std::max(wheel_.now(), out.free_at);
  if (stopped == 0) details.stopped_for += std::max<Picos>(0, wheel_.now() - details.stopped_at);
  out.stopped = static_cast<std::uint16_t>(stopped);
  schedule_service(port);
}

unsigned Ports::stopped_since(Index port, Picos time) const {
  unsigned lanes = ports_[port].stopped;
  for (std::uint8_t lane = 0; lane < control_ && lanes != 0; ++lane) {
    if (lane_details_[port * stride_ + lane].changed_at >= time) lanes &= ~(1U << lane);
  }
  return lanes;
}

std::optional<Picos> Ports::idle_since(Index port) const {
  const Port& out = ports_[port];
  return out.waiting == 0 && !out.event_pending ? std::optional(out.free_at) : std::nullopt;
}

LinkCounts Ports::take_counts(Index port, Picos time) {
  Details& details = details_[port];
  LinkCounts counts = read_counters(port, time);
  details.recent.add(counts);
  counts.add(std::exchange(details.uncollected, {}));
  return counts;
}

LinkCounts& Ports::recent_counts(Index port) {
  Details& details = details_[port];
  const LinkCounts counts = read_counters(port, wheel_.now());
  details.uncollected.add(counts);
  details.recent.add(counts);
  return details.recent;
}

LinkCounts Ports::read_counters(Index port, Picos time) {
  Port& out = ports_[port];
  Details& details = details_[port];
  if (out.stopped != 0 && time > details.stopped_at) {
    details.stopped_for += time - std::exchange(details.stopped_at, time);
  }
  LinkCounts counts = std::exchange(details.counts, {});
  counts.bytes = std::exchange(out.sent, 0);
  counts.peak_queue = std::max(counts.peak_queue, std::exchange(out.peak, out.queued));
  counts.stopped = {details.stopped_for / kPicosPerNs};
  details.stopped_for %= kPicosPerNs;
  return counts;
}

}  // namespace tenantsim::packets
