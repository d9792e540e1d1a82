#include "models/network/packet/packet_engine.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "models/network/packet/packet_network.hpp"
#include "models/network/packet/skip/skipper.hpp"
#include "models/network/packet/sliced_transfer.hpp"
#include "models/network/relay.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using packets::Index;

/// A limit on memory, which is about 2 GB at this many. It admits an all-to-all of 1,024 GPUs with four queue pairs.
constexpr std::size_t kMaxConnections = 4'500'000;
/// The engine returns to the main event loop after this much simulated time, so that progress can be reported. A
/// choice.
constexpr Duration kMaxRunAhead = kMicrosecond;
/// An endless flow is given this size, which fits 64 bits and which no run can send.
constexpr double kMaxFlowBytes = 1e18;

}  // namespace

struct PacketEngine::OpenTransfer {
  OpenTransfer(EventQueue& events, std::function<void()> on_end) : end(events, Stage::kEnd, std::move(on_end)) {}

  Timer end;
  packets::SlicedTransfer sliced;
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
      process_(events, Stage::kShare, [this] { process(); }) {
  if (!fabric.fast_forward) return;
  skipper_ = std::make_unique<packets::Skipper>(*network_, horizon_,
                                                [this](TransferId id, Time time) { finish(*transfers_[id], time); });
}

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
    opened.sliced.slice(network_->nics(), transfer.sender_bytes / config_->settings.collective_buffer.value());
  }
  if (skipper_) skipper_->open(id, opened.sliced, from_seconds(opened.alone_s));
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
                                        static_cast<Index>(id.value()), path});
    transfers_[id]->sliced.add(connection);
  }
}

void PacketEngine::send(TransferId id) {
  OpenTransfer& transfer = *transfers_[id];
  transfer.earliest_end = events_.now() + transfer.least;
  if (transfer.sliced.connections().empty()) {
    transfer.end.set(transfer.earliest_end);
    return;
  }
  network_->advance(events_.now());
  if (skipper_) {
    skipper_->send(id, events_.now());
  } else {
    transfer.sliced.begin(network_->nics());
    transfer.sliced.catch_up(network_->nics());
  }
  set_busy(transfer, true);
  process_.set(events_.now());
}

void PacketEngine::on_progress(Index connection) {
  const TransferId id(network_->nics()[connection].owner);
  OpenTransfer& transfer = *transfers_[id];
  transfer.sliced.on_progress(network_->nics());
  // The last byte came within the present nanosecond, or in a warm-up.
  const Time time = std::max(network_->now() + Duration{1}, events_.now());
  if (transfer.sliced.done()) finish(transfer, time);
  if (skipper_ && (transfer.sliced.done() || !transfer.sliced.is_lockstep())) {
    skipper_->on_sender_end(id, time);
    limit_ = std::min(limit_, time);
  }
}

void PacketEngine::finish(OpenTransfer& transfer, Time time) {
  if (!transfer.busy) return;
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
  if (skipper_) {
    skipper_->close(id, std::min(events_.now(), horizon_));
    if (skipper_->next_due() < horizon_) schedule();
  }
  set_busy(*transfers_[id], false);
  for (const Index connection : transfers_[id]->sliced.connections()) network_->nics().close(connection);
  transfers_[id].reset();
  transfers_.release(id);
}

void PacketEngine::process() {
  if (skipper_ && events_.now() < horizon_) skipper_->run(events_.now(), events_.next_due());
  limit_ =
      std::min({events_.next_due(), horizon_, events_.now() + kMaxRunAhead, skipper_ ? skipper_->next_due() : kNever});
  network_->process(limit_, busy_);
  schedule();
}

void PacketEngine::schedule() {
  const Time next = std::min(network_->next(busy_), skipper_ ? skipper_->next_due() : kNever);
  if (next < horizon_) process_.set(std::max(next, events_.now()));
}

std::int64_t PacketEngine::played() const { return network_->nics().played(); }

double PacketEngine::alone_s(TransferId id) const { return transfers_[id]->alone_s; }

void PacketEngine::set_share(TransferId id, double share) {
  if (skipper_) skipper_->set_share(id, share);
}

double PacketEngine::delivered(TransferId id) {
  if (skipper_) skipper_->bring_up_to_date(id, std::min(events_.now(), horizon_));
  double bytes = 0;
  for (const Index connection : transfers_[id]->sliced.connections()) {
    bytes += static_cast<double>(network_->nics()[connection].delivered);
  }
  return bytes;
}

NetworkReport PacketEngine::report() {
  if (skipper_) skipper_->bring_up_to_date(std::min(events_.now(), horizon_));
  NetworkReport report = network_->report(events_.now());
  if (skipper_) report.skip_error = skipper_->largest_error();
  return report;
}

}  // namespace tenantsim
