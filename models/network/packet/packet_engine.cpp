#include "models/network/packet/packet_engine.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "models/network/packet/packet_network.hpp"
#include "models/network/relay.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using packets::Index;

/// A collective's buffer is divided into this many slices. The next slice is released to all its flows when the oldest
/// has arrived everywhere. A choice: with eight, waiting for one slice idles at most an eighth of the buffer.
constexpr std::uint32_t kSlicesAhead = 8;
/// A limit on memory, which is about 2 GB at this many. It admits an all-to-all of 1,024 GPUs with four queue pairs.
constexpr std::size_t kMaxConnections = 4'500'000;
/// The engine returns to the main event loop after this much simulated time, so that progress can be reported. A
/// choice.
constexpr Duration kMaxRunAhead = kMicrosecond;
/// An endless flow is given this size, which fits 64 bits and which no run can send.
constexpr double kMaxFlowBytes = 1e18;

/// The packets of a connection in its first `slices` of `all`.
std::uint32_t packets_in_slices(const packets::Connection& connection, std::uint32_t slices, std::uint32_t all) {
  return static_cast<std::uint32_t>(std::uint64_t{connection.packets} * std::min(slices, all) / all);
}

}  // namespace

struct PacketEngine::OpenTransfer {
  OpenTransfer(EventQueue& events, std::function<void()> on_end) : end(events, Stage::kEnd, std::move(on_end)) {}

  Timer end;
  std::vector<Index> connections;
  std::uint32_t slices = 1;
  std::uint32_t slices_done = 0;  ///< By all connections.
  /// For each slice in flight: how many connections have delivered it.
  std::array<std::size_t, kSlicesAhead> done_by{};
  bool busy = false;
  double alone_s = 0;
  Duration least;
  Time earliest_end;
};

PacketEngine::PacketEngine(EventQueue& events, const Topology& topology, const FabricConfig& fabric, LinkMap& links,
                           Options options)
    : events_(events),
      links_(links),
      horizon_(options.horizon),
      config_(
          std::make_unique<packets::PacketNetworkConfig>(topology, fabric, std::move(options.traffic), options.seed)),
      network_(std::make_unique<packets::PacketNetwork>(*config_, std::move(options.faults), horizon_ < kNever,
                                                        [this](Index connection) { on_progress(connection); })),
      process_(events, Stage::kShare, [this] { process(); }) {}

PacketEngine::~PacketEngine() = default;

TransferId PacketEngine::open(const Transfer& transfer, std::function<void()> on_end) {
  return open_as_sent(links_.topology().relays() ? relayed(transfer, links_.topology()) : transfer, std::move(on_end));
}

TransferId PacketEngine::open_as_sent(const Transfer& transfer, std::function<void()> on_end) {
  const TransferId id = transfers_.acquire();
  OpenTransfer& opened = *(transfers_[id] = std::make_unique<OpenTransfer>(events_, std::move(on_end)));
  opened.least = from_seconds(transfer.least_s);
  opened.alone_s = links_.alone_s(transfer);

  for (std::size_t i = 0; i < transfer.flows.size(); ++i) connect(id, transfer, i, transfer.flows[i]);
  transfer.mesh.for_each_part([&](std::span<const Mesh::Member> part) {
    for (std::size_t i = 0; i < part.size(); ++i) {
      for (std::size_t ahead = 1; ahead < part.size(); ++ahead) {  // Each begins with a different receiver.
        const Mesh::Member& to = part[(i + ahead) % part.size()];
        if (part[i].node == to.node) continue;
        connect(id, transfer, transfer.flows.size() + transfer.mesh.pair_number(part[i], to),
                {part[i].endpoint, to.endpoint, to.bytes_per_pair});
      }
    }
  });

  if (transfer.lockstep && !is_gather(transfer, links_.topology())) {
    double slices = std::ceil(transfer.sender_bytes * kSlicesAhead / config_->settings.collective_buffer.value());
    for (const Index connection : opened.connections) {
      slices = std::min<double>(slices, network_->nics()[connection].packets);
    }
    opened.slices = static_cast<std::uint32_t>(std::clamp<double>(slices, 1, UINT32_MAX));
  }
  return id;
}

void PacketEngine::connect(TransferId id, const Transfer& transfer, std::uint64_t flow_number, const Flow& flow) {
  if (flow.source == flow.destination) return;
  packets::Nics& nics = network_->nics();
  if (nics.open_connections() >= kMaxConnections) {
    throw RunError(
        fmt::format("packet fidelity can simulate at most {} queue pairs at once. Use fewer GPUs in an all-to-all, or "
                    "fewer queue pairs.",
                    with_commas(kMaxConnections)));
  }
  const Mechanisms& mechanisms = config_->mechanisms;
  const packets::PacketNetworkConfig::LaneRules& lane = config_->lanes[config_->traffic.tenants[transfer.tenant].lane];
  const auto source = static_cast<Index>(flow.source.value());
  const auto destination = static_cast<Index>(flow.destination.value());
  const packets::PacketNetworkConfig::Path path = config_->path(source, destination);
  const std::int64_t bytes = std::llround(std::min(flow.bytes, kMaxFlowBytes));
  const auto queue_pairs = static_cast<int>(
      std::clamp<std::int64_t>(bytes / lane.framing.mtu.count, 1, lane.tcp ? 1 : mechanisms.queue_pairs));
  for (int queue_pair = 0; queue_pair < queue_pairs; ++queue_pair) {
    std::uint64_t route = connection_hash(config_->seed, transfer.key, flow_number, queue_pair);
    if (mechanisms.balancing == Balancing::kByDestination) route = packets::Forwarding::kStaticStart;
    if (mechanisms.cells) route = network_->cells().queue_for(source, destination, transfer.tenant, path);
    const Index connection = nics.open({source, destination, (bytes + queue_pair) / queue_pairs, route, transfer.tenant,
                                        static_cast<Index>(id.value()), path.round_trip});
    transfers_[id]->connections.push_back(connection);
    if (connection >= slices_done_.size()) slices_done_.resize(connection + 1);
  }
}

void PacketEngine::send(TransferId id) {
  OpenTransfer& transfer = *transfers_[id];
  transfer.earliest_end = events_.now() + transfer.least;
  if (transfer.connections.empty()) {
    transfer.end.set(transfer.earliest_end);
    return;
  }
  network_->advance(events_.now());
  set_busy(transfer, true);
  transfer.slices_done = 0;
  packets::Nics& nics = network_->nics();
  for (const Index connection : transfer.connections) {
    slices_done_[connection] = 0;
    nics.begin(connection);
    nics.watch(connection, packets_in_slices(nics[connection], 1, transfer.slices));
  }
  release(transfer);
  process_.set(events_.now());
}

void PacketEngine::release(OpenTransfer& transfer) {
  packets::Nics& nics = network_->nics();
  for (const Index connection : transfer.connections) {
    nics.release(connection, packets_in_slices(nics[connection], transfer.slices_done + kSlicesAhead, transfer.slices));
  }
}

void PacketEngine::on_progress(Index connection) {
  packets::Nics& nics = network_->nics();
  OpenTransfer& transfer = *transfers_[TransferId(nics[connection].owner)];
  for (std::uint32_t& done = slices_done_[connection];
       done < transfer.slices && nics[connection].expected >= nics[connection].notify_at;) {
    ++transfer.done_by[done++ % kSlicesAhead];
    nics.watch(connection, packets_in_slices(nics[connection], done + 1, transfer.slices));
  }
  const std::uint32_t before = transfer.slices_done;
  while (transfer.done_by[transfer.slices_done % kSlicesAhead] == transfer.connections.size()) {
    transfer.done_by[transfer.slices_done++ % kSlicesAhead] = 0;
  }
  if (transfer.slices_done == transfer.slices) {
    finish(transfer, network_->now() + Duration{1});  // Its last byte came within the present nanosecond.
  } else if (transfer.slices_done > before && before + kSlicesAhead < transfer.slices) {
    release(transfer);
  }
}

void PacketEngine::finish(OpenTransfer& transfer, Time time) {
  set_busy(transfer, false);
  transfer.end.set(std::max(time, transfer.earliest_end));
  limit_ = std::min(limit_, time);
}

void PacketEngine::set_busy(OpenTransfer& transfer, bool busy) {
  active_transfers_ -= std::exchange(transfer.busy, busy) ? 1 : 0;
  active_transfers_ += busy ? 1 : 0;
  busy_ = active_transfers_ > 0;
}

void PacketEngine::close(TransferId id) {
  set_busy(*transfers_[id], false);
  for (const Index connection : transfers_[id]->connections) network_->nics().close(connection);
  transfers_[id].reset();
  transfers_.release(id);
}

void PacketEngine::process() {
  limit_ = std::min({events_.next_due(), horizon_, events_.now() + kMaxRunAhead});
  network_->process(limit_, busy_);
  if (const Time next = network_->next(busy_); next < horizon_) process_.set(std::max(next, events_.now()));
}

std::int64_t PacketEngine::played() const { return network_->nics().played(); }

double PacketEngine::alone_s(TransferId id) const { return transfers_[id]->alone_s; }

double PacketEngine::delivered(TransferId id) const {
  double bytes = 0;
  for (const Index connection : transfers_[id]->connections) {
    bytes += static_cast<double>(network_->nics()[connection].delivered);
  }
  return bytes;
}

NetworkReport PacketEngine::report() { return network_->report(events_.now()); }

}  // namespace tenantsim
