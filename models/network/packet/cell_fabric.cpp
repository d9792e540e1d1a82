#include "models/network/packet/cell_fabric.hpp"

#include <algorithm>
#include <cmath>

#include "models/network/kinds/headers.hpp"

namespace tenantsim::packets {
namespace {

/// The reassembly timeout, in the longest round trips. An assumption: later packets of the queue wait this long too.
constexpr int kReassemblyRoundTrips = 2;

}  // namespace

CellFabric::CellFabric(const PacketNetworkConfig& config, TimingWheel& wheel, Buffers& buffers, Ports& ports,
                       Forwarding& forwarding)
    : config_(config), wheel_(wheel), buffers_(buffers), ports_(ports), forwarding_(forwarding) {
  if (!config.mechanisms.cells) return;
  cell_config_ = *config.mechanisms.cells;
  cell_config_.train = std::min(
      cell_config_.train, static_cast<int>(kLargestTrain / (cell_config_.size.count + cell_config_.header.count)));
  for (Index nic = 0; nic < config.topology.endpoints().size(); ++nic) {
    const Rate rate = config.wires[config.downlink(nic)].rate;
    const Bytes room = cell_config_.egress_buffer.value_or(Bytes{std::llround(kWindowInBdps * config.bdp(rate))});
    egresses_.push_back({.byte_time = picos_per_byte(rate) / cell_config_.credit_speedup,
                         .room = room.count,
                         .port = config.downlink(nic)});
  }
  turns_.resize(egresses_.size() * config.lanes.size());
}

Index CellFabric::queue_for(Index from_nic, Index to_nic, std::size_t tenant, const PacketNetworkConfig::Path& path) {
  const Index leaf = forwarding_.leaf_of(from_nic);
  const auto [known, is_new] = known_.try_emplace({leaf, to_nic, tenant}, static_cast<Index>(queues_.size()));
  if (is_new) {
    queues_.push_back({.delay = path.between_leaves,
                       .leaf = leaf,
                       .nic = to_nic,
                       .links = path.fabric_links,
                       .lane = static_cast<std::uint8_t>(config_.traffic.tenants[tenant].lane)});
  }
  return known->second;
}

void CellFabric::enter(Index from, Packet& packet) {
  const auto id = static_cast<Index>(packet.route);
  Queue& queue = queues_[id];
  Egress& egress = egresses_[queue.nic];
  const QueuedPacket held(packet, from, packet.lane);
  if (!buffers_.admit(held, queue.bytes)) {
    ports_.drop(egress.port, packet);
    return;
  }
  queue.packets.push(held);
  queue.bytes += packet.bytes;
  egress.waiting += packet.bytes;
  wheel_.add(wheel_.now() + queue.delay, Event::Kind::kRequest, id);
}

void CellFabric::on_request(Index id) {
  Queue& queue = queues_[id];
  if (queue.requested++ != queue.granted) return;
  turns(queue.nic, queue.lane).queues.push(id);
  egresses_[queue.nic].requesting_lanes |= 1U << queue.lane;
  grant(queue.nic);
}

void CellFabric::on_grant_due(Index nic) {
  egresses_[nic].event_pending = false;
  grant(nic);
}

void CellFabric::grant(Index nic) {
  Egress& egress = egresses_[nic];
  while (egress.requesting_lanes != 0 && !egress.event_pending) {
    egress.full = egress.granted_bytes + ports_.queued(egress.port) >= egress.room;
    if (egress.full) return;
    if (egress.next_grant > wheel_.now()) {
      egress.event_pending = true;
      wheel_.add(egress.next_grant, Event::Kind::kGrantDue, nic);
    } else {
      grant_one(nic);
    }
  }
}

void CellFabric::grant_one(Index nic) {
  Egress& egress = egresses_[nic];
  const std::uint8_t lane = next_lane(egress.requesting_lanes, [&](std::uint8_t each) { return turns(nic, each).tag; });
  RoundRobin& turn = turns(nic, lane);
  const Index id = turn.queues.pop();
  Queue& queue = queues_[id];
  std::int64_t bytes = 0;
  do {
    bytes += queue.packets[queue.granted++].bytes;
  } while (queue.granted != queue.requested && bytes + queue.packets[queue.granted].bytes <= cell_config_.credit.count);
  queue.bursts.push({.end = queue.granted});
  if (queue.granted != queue.requested) turn.queues.push(id);
  if (turn.queues.empty()) egress.requesting_lanes &= ~(1U << lane);

  egress.virtual_time = std::max(egress.virtual_time, turn.tag);
  turn.tag = egress.virtual_time + static_cast<double>(bytes) / config_.lanes[lane].weight;
  egress.granted_bytes += bytes;
  egress.next_grant = wheel_.now() + time_for(static_cast<double>(bytes), egress.byte_time);
  wheel_.add(wheel_.now() + queue.delay, Event::Kind::kGrant, id);
}

void CellFabric::on_grant(Index id) {
  Queue& queue = queues_[id];
  Egress& egress = egresses_[queue.nic];
  std::int64_t& peak = ports_.counts(egress.port).peak_queue;
  peak = std::max(peak, egress.waiting);
  std::int64_t frame_bytes = 0;
  for (const std::uint32_t end = queue.bursts[queue.bursts_sent].end; queue.sent != end; ++queue.sent) {
    const QueuedPacket& held = queue.packets[queue.sent];
    buffers_.release(held);
    queue.bytes -= held.bytes;
    egress.waiting -= held.bytes;
    frame_bytes += held.bytes - headers::kPreambleAndGap;
    // Bytes that only wait for the round trip of their request are not a sign of congestion.
    const auto in_transit = static_cast<std::int64_t>(static_cast<double>(2 * queue.delay) / egress.byte_time);
    if (queue.bytes > in_transit) ports_.mark(egress.port, *held.packet, queue.bytes - in_transit);
  }
  if (queue.links > 0) {
    spray(id, frame_bytes);
  } else {
    ++queue.bursts_sent;
    deliver(queue);
  }
}

void CellFabric::spray(Index id, std::int64_t frame_bytes) {
  Queue& queue = queues_[id];
  const std::uint32_t burst = queue.bursts_sent++;
  while (frame_bytes > 0) {
    const auto carried =
        static_cast<std::uint32_t>(std::min(frame_bytes, cell_config_.train * cell_config_.size.count));
    const std::uint32_t cells = (carried - 1) / static_cast<std::uint32_t>(cell_config_.size.count) + 1;
    frame_bytes -= carried;
    ++queue.bursts[burst].trains_missing;
    Packet& train = ports_.pool().acquire() =
        Packet{.connection = id,
               .to = queue.nic,
               .sequence = burst,
               .bytes = static_cast<std::uint16_t>(carried + cells * cell_config_.header.count),
               .lane = queue.lane,
               .kind = Packet::Kind::kCells};
    if (const Index port = forwarding_.port_for(queue.leaf, train); port != kNoIndex) {
      ports_.send(port, QueuedPacket(train));
    } else {
      lose(train, egresses_[queue.nic].port);
    }
  }
}

/// The last leaf waits for a missing cell, and then drops the packets of its credit.
void CellFabric::lose(Packet& train, Index port) {
  queues_[train.connection].bursts[train.sequence].lost_at = port;
  wheel_.add(wheel_.now() + kReassemblyRoundTrips * config_.longest_round_trip, Event::Kind::kTrainLost, port).packet =
      &train;
}

void CellFabric::reassemble(Packet& train) {
  Queue& queue = queues_[train.connection];
  const bool is_last = --queue.bursts[train.sequence].trains_missing == 0;
  ports_.pool().release(train);
  if (is_last) deliver(queue);
}

void CellFabric::deliver(Queue& queue) {
  Egress& egress = egresses_[queue.nic];
  while (queue.bursts.first() != queue.bursts_sent && queue.bursts.front().trains_missing == 0) {
    const Burst burst = queue.bursts.pop();
    while (queue.packets.first() != burst.end) {
      Packet& packet = *queue.packets.pop().packet;
      egress.granted_bytes -= packet.bytes;
      if (burst.lost_at == kNoIndex) {
        ports_.count_hops(queue.links);
        ports_.send(egress.port, QueuedPacket(packet));
      } else {
        ports_.drop(burst.lost_at, packet);
      }
    }
  }
  resume(queue.nic);
}

}  // namespace tenantsim::packets
