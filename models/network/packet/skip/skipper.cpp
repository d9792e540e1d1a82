#include "models/network/packet/skip/skipper.hpp"

#include <algorithm>
#include <utility>

#include <boost/pending/disjoint_sets.hpp>

#include "sim/error.hpp"

namespace tenantsim::packets {
namespace {

/// A transfer is brief if alone it would last fewer batches than this, or if a strand has fewer packets than this.
/// Choices, which keep the cost of grouping and watching small beside that of the packets.
constexpr std::int64_t kBriefBatches = 10;
constexpr std::int64_t kBriefPackets = 64;

/// The most bytes that may be skipped. Their sum over all links must fit 64 bits.
constexpr double kMostSkippedBytes = 1e18;

}  // namespace

Skipper::Skipper(PacketNetwork& network, Time horizon, std::function<void(TransferId, Time)> on_end)
    : network_(network),
      horizon_(horizon),
      on_end_(std::move(on_end)),
      regroup_delay_(Watch::first_batch(network.config().longest_round_trip)) {}

void Skipper::open(TransferId id, SlicedTransfer& transfer, Duration alone) {
  const bool is_brief = std::ranges::any_of(transfer.connections(), [&](Index each) {
    const Connection& connection = network_.nics()[each];
    return alone < Watch::first_batch(connection.round_trip) * kBriefBatches ||
           (!transfer.is_lockstep() && connection.packets < kBriefPackets);
  });
  transfers_.resize(std::max(transfers_.size(), id.index() + 1));
  transfers_[id.index()] = std::make_unique<Tracked>(Tracked{{network_.nics(), transfer, alone}, ++opened_, is_brief});
}

void Skipper::send(TransferId id, Time now) {
  follow_faults(now);
  for (const Index resource : footprint_of(id).resources) {
    if (group_of_[resource].valid()) dissolve(group_of_[resource], now);
  }
  Tracked& sent = tracked(id);
  sent.member.begin(now);
  sent.came_from = 0;
  sent.is_unreleased = true;
  unreleased_.push_back(id);
  loosen(id);
  regroup_at_ = std::min(regroup_at_, sent.is_brief ? now + regroup_delay_ : now);
}

void Skipper::on_sender_end(TransferId id, Time time) {
  const GroupId group = tracked(id).group;
  if (!group.valid() || std::exchange(groups_[group].has_changed, true)) return;
  due_.set(group, time);
}

void Skipper::close(TransferId id, Time now) {
  if (tracked(id).group.valid()) dissolve(tracked(id).group, now);
  transfers_[id.index()].reset();
}

Time Skipper::next_due() const {
  if (!unreleased_.empty()) return network_.now();
  return due_.empty() ? regroup_at_ : std::min({regroup_at_, due_.top_priority(), footprints_until_});
}

void Skipper::run(Time now, Time next_event) {
  if (now < next_due()) return;
  network_.advance(now);
  has_ended_any_ = false;
  follow_faults(now);
  while (!due_.empty() && due_.top_priority() <= now) {
    const GroupId id = due_.top();
    const Group& group = groups_[id];
    if (group.has_changed || group.part->rests()) {
      dissolve(id, now);
    } else {
      group.part->end_batch({now, next_event, horizon_});
      due_.set(id, group.part->due());
    }
  }
  if (network_.nics().skipped_bytes() > kMostSkippedBytes) {
    throw RunError("packet fidelity can count at most 1 EB of traffic. Shorten the run, or use flow fidelity.");
  }
  if (has_ended_any_) return;  // What follows those transfers may begin in this same instant.
  if (regroup_at_ <= now) {
    regroup_at_ = kNever;
    for (std::vector<TransferId>& transfers : connected_loose_transfers()) form(std::move(transfers), now, next_event);
  }
  for (const TransferId id : std::exchange(unreleased_, {})) {
    if (!transfers_[id.index()] || !std::exchange(tracked(id).is_unreleased, false)) continue;
    if (!tracked(id).group.valid()) tracked(id).came_from.reset();
    tracked(id).member.transfer().catch_up(network_.nics());
  }
}

void Skipper::bring_up_to_date(TransferId id, Time now) {
  const GroupId group = tracked(id).group;
  if (group.valid() && tracked(id).member.rests()) groups_[group].part->settle(now);
}

void Skipper::bring_up_to_date(Time now) {
  while (!due_.empty()) dissolve(due_.top(), now);
}

const Footprint& Skipper::footprint_of(TransferId id) {
  std::optional<Footprint>& footprint = tracked(id).footprint;
  if (!footprint) footprint = footprints_->of(tracked(id).member.transfer().connections());
  return *footprint;
}

/// After a change by a fault, nothing that was learnt before it holds.
void Skipper::follow_faults(Time now) {
  if (footprints_ && now < footprints_until_) return;
  bring_up_to_date(now);
  footprints_.emplace(network_);
  footprints_until_ = network_.next_fault_change();
  group_of_.assign(footprints_->resources(), {});
  first_user_.assign(footprints_->resources(), kNoIndex);
  memory_ = {};
  for (const std::unique_ptr<Tracked>& transfer : transfers_) {
    if (transfer) transfer->footprint.reset();
  }
}

void Skipper::loosen(TransferId id) {
  if (!std::exchange(tracked(id).is_loose, true)) loose_.push_back(id);
}

void Skipper::dissolve(GroupId id, Time now) {
  const Group group = std::exchange(groups_[id], {});
  groups_.release(id);
  due_.erase(id);
  for (const Index resource : group.resources) group_of_[resource] = {};
  if (group.part && group.part->rests()) group.part->end_rest(now);
  for (const TransferId each : group.transfers) {
    Tracked& transfer = tracked(each);
    transfer.group = {};
    largest_error_ = std::max(largest_error_, transfer.member.error());
    transfer.came_from = group.part ? std::optional(group.part->meeting().strands) : std::nullopt;
    if (!transfer.member.transfer().done()) {
      loosen(each);
      regroup_at_ = std::min(regroup_at_, group.part ? now : now + regroup_delay_);
    } else if (transfer.member.rests()) {
      finish_rest(each, now);
    }
  }
}

void Skipper::finish_rest(TransferId id, Time now) {
  Member& member = tracked(id).member;
  member.resume(network_.clock_at(now));
  member.end_rest();
  has_ended_any_ = true;
  on_end_(id, now);
}

/// Each list is in the order in which its transfers were opened.
std::vector<std::vector<TransferId>> Skipper::connected_loose_transfers() {
  std::vector<TransferId> loose = std::exchange(loose_, {});
  std::erase_if(loose, [&](TransferId id) {
    return !transfers_[id.index()] || !std::exchange(tracked(id).is_loose, false) ||
           tracked(id).member.transfer().done();
  });
  std::ranges::sort(loose, {}, [&](TransferId id) { return tracked(id).serial; });
  boost::disjoint_sets_with_storage<> sets(loose.size());
  for (Index i = 0; i < loose.size(); ++i) {
    for (const Index resource : footprint_of(loose[i]).resources) {
      if (first_user_[resource] == kNoIndex) first_user_[resource] = i;
      sets.union_set(std::size_t{i}, std::size_t{first_user_[resource]});
    }
  }
  std::vector<std::vector<TransferId>> connected(loose.size());
  for (std::size_t i = 0; i < loose.size(); ++i) {
    connected[sets.find_set(i)].push_back(loose[i]);
    for (const Index resource : footprint_of(loose[i]).resources) first_user_[resource] = kNoIndex;
  }
  std::erase_if(connected, [](const std::vector<TransferId>& transfers) { return transfers.empty(); });
  return connected;
}

std::vector<Index> Skipper::resources_of(std::span<const TransferId> transfers) {
  std::vector<Index> resources;
  for (const TransferId id : transfers) {
    const std::vector<Index>& own = footprint_of(id).resources;
    resources.insert(resources.end(), own.begin(), own.end());
  }
  keep_distinct(resources);
  return resources;
}

void Skipper::form(std::vector<TransferId> transfers, Time now, Time next_event) {
  const GroupId id = groups_.acquire();
  Group& group = groups_[id];
  group.resources = resources_of(transfers);
  group.transfers = std::move(transfers);
  for (const Index resource : group.resources) group_of_[resource] = id;
  std::vector<Part::Entrant> entrants;
  for (const TransferId each : group.transfers) {
    Tracked& transfer = tracked(each);
    transfer.group = id;
    if (transfer.is_brief || transfer.footprint->at_risk) continue;
    entrants.push_back({&transfer.member, transfer.serial, transfer.came_from});
  }
  if (entrants.size() == group.transfers.size()) {
    group.part = std::make_unique<Part>(network_, memory_, entrants, footprints_->ports_of(group.resources));
    group.part->recall({now, next_event, horizon_});
  }
  if (!group.part || !group.part->rests()) {
    wake(group.transfers, now);
    if (group.part) group.part->watch(now);
  }
  if (!group.has_changed) due_.set(id, group.part ? group.part->due() : kNever);
}

/// Those that rest have left their queues empty. So they are played through the moments before now, and then put back
/// where their course had taken them.
void Skipper::wake(std::vector<TransferId> transfers, Time now) {
  std::erase_if(transfers, [&](TransferId id) { return !tracked(id).member.rests(); });
  if (transfers.empty()) return;
  const std::vector<Index> ports = footprints_->ports_of(resources_of(transfers));
  Duration refill;
  for (const TransferId id : transfers) refill = std::max(refill, tracked(id).member.refill());
  const bool drained = std::ranges::all_of(transfers, [&](TransferId id) { return tracked(id).member.is_drained(); });
  const Time from = drained ? std::max(now - refill, network_.idle_since(ports)) : now;
  network_.warm_up(from, ports, [&] {
    for (const TransferId id : transfers) {
      tracked(id).member.move_connections(now - from);
      tracked(id).member.resume(network_.clock_at(from));
    }
  });
  for (const TransferId id : transfers) {
    tracked(id).member.move_connections();
    tracked(id).member.end_rest();
  }
}

}  // namespace tenantsim::packets
