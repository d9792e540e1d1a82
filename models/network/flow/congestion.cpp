#include "models/network/flow/congestion.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace tenantsim {
namespace {

/// A solve takes time in proportion to the traffic in it. Up to this many jobs and flows are solved at every change. A
/// choice: small cases are followed exactly, and large ones do not take quadratic time.
constexpr std::size_t kMostWithoutBatching = 64;
/// In a crowd, changes are batched until there is one for this many members, which keeps the work for each change
/// constant. A choice: about 6% of the traffic may have started or ended since the last solve.
constexpr std::size_t kMembersPerBatchedChange = 16;
/// A batched change waits for at most this fraction of the mean duration of traffic like it. A choice: it bounds the
/// error that batching adds to the total time.
constexpr double kMaxBatchingDelay = 0.03;
/// A driver learns of a new standing once a number in it has moved by this fraction. A choice, below the model's error.
constexpr double kStandingTolerance = 0.004;
/// The same for the sampled driver, in which a change costs far more, and whose own error is larger.
constexpr double kSampledTolerance = 0.05;
/// The same for a blocker's duty cycle, which moves at every update of its job.
constexpr double kDutyTolerance = 0.05;
/// Pressures are rounded to multiples of this, so that their sums are exact. A link can fill above a thousandth more
/// than its capacity, which the rounding of a thousand members stays below.
constexpr double kPressureUnit = 0x1p-20;
constexpr double kFillsAbove = 1.001;

bool are_alike(const Standing& a, const Standing& b, double tolerance) {
  const auto is_near = [&](double x, double y) { return std::abs(x - y) <= tolerance * std::max(x, y); };
  const auto same_blocker = [&](const Blocker& x, const Blocker& y) {
    return x.sender == y.sender && x.owner == y.owner && is_near(x.share, y.share) && is_near(x.rate, y.rate);
  };
  return is_near(a.weight, b.weight) &&
         std::ranges::equal(a.blockages, b.blockages, [&](const Blockage& x, const Blockage& y) {
           return x.root == y.root && is_near(x.rate, y.rate) && is_near(x.fraction, y.fraction) &&
                  std::ranges::equal(x.blockers, y.blockers, same_blocker);
         });
}

}  // namespace

Congestion::Congestion(EventQueue& events, const LinkMap& links)
    : events_(events),
      solver_(links.has_queues() ? links.capacities().size() : 0, links.lane_weights()),
      links_(links.has_queues() ? links.capacities().size() : 0),
      can_fill_(links_.size()),
      timer_(events, Stage::kShare, [this] { settle(); }) {}

/// The transfers of a step take turns, so together they count as the heaviest of them on each link.
void Congestion::find_pressures(Entry& entry) {
  struct Pressure {
    double most = 0;
    double total = 0;
  };
  std::map<ResourceId, Pressure> on;
  for (const Claimant& claimant : entry.claimants) {
    for (const Footprint::Link& link : claimant.footprint->links) {
      const double pressure = link.load * claimant.footprint->top_rate / std::min(link.capacity, link.limit);
      Pressure& known = on[link.resource];
      known = {std::max(known.most, pressure), known.total + claimant.repeats * pressure};
    }
  }
  entry.pressures.clear();
  for (const auto& [link, pressure] : on) {
    entry.pressures.push_back({link, std::round(pressure.most / kPressureUnit) * kPressureUnit});
  }
  for (Claimant& claimant : entry.claimants.size() > 1 ? entry.claimants : std::span<Claimant>()) {
    for (const Footprint::Link& link : claimant.footprint->links) {
      claimant.presence.push_back(claimant.repeats * on[link.resource].most / on[link.resource].total);
    }
  }
}

TrafficId Congestion::add(Traffic traffic) {
  const TrafficId id = entries_.acquire();
  entry_count_ = std::max(entry_count_, id.index() + 1);
  Entry& entry = entries_[id];
  static_cast<Traffic&>(entry) = std::move(traffic);
  entry.standings.clear();
  entry.victims.clear();
  entry.blocks_exact = false;
  for (Claimant& claimant : entry.claimants) {
    claimant.group = id.value();
    entry.standings.push_back({claimant.footprint->weight});
  }
  if (is_flow(entry)) {
    count_flow(entry, 1);
    new_flows_.push_back(id);
  } else {
    join(id);
  }
  timer_.set(events_.now());
  return id;
}

void Congestion::remove(TrafficId id) {
  const Entry& entry = entries_[id];
  if (is_flow(entry)) count_flow(entry, -1);
  std::erase(new_flows_, id);
  joining_.erase(id);
  if (entry.joined) leave(id);
  entries_.release(id);
  timer_.set(events_.now());
}

/// A blocker's duty cycle and its victims' rates respond to each other, so it starts at most one solve at an instant.
void Congestion::set_duty_cycle(TrafficId id, std::size_t claimant, double duty_cycle) {
  Entry& entry = entries_[id];
  double& known = entry.claimants[claimant].duty_cycle;
  if (entry.blocks_exact && std::abs(duty_cycle - known) <= kDutyTolerance * known) return;
  known = duty_cycle;
  if (!entry.blocks_exact || std::exchange(entry.duty_noted_at, events_.now()) == events_.now()) return;
  note_change(entry);
  timer_.set(events_.now());
}

void Congestion::count_flow(const Entry& entry, int sign) {
  const Footprint& footprint = *entry.claimants.front().footprint;
  for (const Footprint::Link& link : footprint.links) links_[link.resource.index()].flows += sign * footprint.weight;
}

void Congestion::schedule_joining(TrafficId id) {
  const Footprint& footprint = *entries_[id].claimants.front().footprint;
  const auto share_of = [&](const Footprint::Link& link) {
    return link.buffer / (1 + link.crowding) * footprint.weight / links_[link.resource.index()].flows;
  };
  // The buffer behind its own NIC fills last, when it is blocking others already.
  double share = 0;
  for (const Footprint::Link& link : std::span(footprint.links).subspan(1)) share += share_of(link);
  if (share == 0) share = share_of(footprint.links.front());
  if (footprint.queue || !footprint.can_be_blocked) share = footprint.windows.front().bytes;
  if (share >= footprint.in_flight) return;
  joining_.set(id, events_.now() + from_seconds(share / (footprint.weight * footprint.solo_rate)));
}

void Congestion::press(const Entry& entry, int sign) {
  for (const Use& use : entry.pressures) {
    const bool fills = (links_[use.resource.index()].pressure += sign * use.amount) > kFillsAbove;
    links_that_can_fill_ += (fills ? 1 : 0) - (can_fill_[use.resource.index()] ? 1 : 0);
    can_fill_[use.resource.index()] = fills;
  }
  Durations& durations = durations_of(entry);
  durations = {durations.total_s + sign * entry.duration_s, durations.count + sign};
}

void Congestion::note_change(const Entry& entry) {
  if (links_that_can_fill_ == 0 || entry.pressures.empty()) return;
  const Durations& durations = durations_of(entry);
  double duration_s = std::max(0.0, durations.total_s) / durations.count;
  const auto overloads_a_nic = [&](const Footprint::Link& link) {
    return link.into_nic && can_fill_[link.resource.index()];
  };
  const auto is_incast = [&](const Claimant& claimant) {
    return std::ranges::any_of(claimant.footprint->links, overloads_a_nic);
  };
  // A short incast among long jobs does harm out of proportion to its time.
  if (!is_flow(entry) && std::ranges::any_of(entry.claimants, is_incast))
    duration_s = std::min(duration_s, entry.duration_s);
  changes_.push_back({entry.pressures, from_seconds(kMaxBatchingDelay * duration_s)});
}

void Congestion::join(TrafficId id) {
  Entry& entry = entries_[id];
  entry.joined = true;
  ++joined_;
  find_pressures(entry);
  for (const Use& use : entry.pressures) links_[use.resource.index()].members.push_back(id);
  press(entry, 1);
  note_change(entry);
}

void Congestion::leave(TrafficId id) {
  Entry& entry = entries_[id];
  entry.joined = false;
  --joined_;
  note_change(entry);
  press(entry, -1);
  for (const Use& use : entry.pressures) std::erase(links_[use.resource.index()].members, id);
  // Its senders' numbers will be reused, so its victims cannot wait for the next solve.
  const auto is_own = [&](const Blocker& blocker) {
    return blocker.sender.valid() && std::ranges::count(entry.claimants, blocker.sender, &Claimant::sender) > 0;
  };
  for (const TrafficId victim : entry.victims) {
    for (std::size_t i = 0; entries_[victim].joined && i < entries_[victim].standings.size(); ++i) {
      Standing standing = entries_[victim].standings[i];
      for (Blockage& blockage : standing.blockages) std::erase_if(blockage.blockers, is_own);
      std::erase_if(standing.blockages, [](const Blockage& blockage) { return blockage.blockers.empty(); });
      apply(entries_[victim], i, std::move(standing));
    }
  }
}

/// Finds the traffic that shares these links, directly or through others. Returns false if it is a crowd.
bool Congestion::search(std::span<const Use> from) {
  ++search_;
  found_.clear();
  for (std::size_t next = 0;; from = entries_[found_[next++]].pressures) {
    for (const Use& use : from) {
      Link& link = links_[use.resource.index()];
      if (std::exchange(link.seen_in, search_) == search_) continue;
      for (const TrafficId member : link.members) {
        if (std::exchange(entries_[member].seen_in, search_) != search_) found_.push_back(member);
        if (found_.size() > kMostWithoutBatching) return false;
      }
    }
    if (next == found_.size()) return true;
  }
}

void Congestion::apply(Entry& entry, std::size_t claimant, Standing standing) {
  const auto same_duty = [](const Blockage& a, const Blockage& b) {
    return std::ranges::equal(a.blockers, b.blockers, {}, &Blocker::duty_cycle, &Blocker::duty_cycle);
  };
  const Standing& known = entry.standings[claimant];
  const bool is_sampled = entry.claimants[claimant].sender.valid();  // That driver sees when its blockers are active.
  if (are_alike(known, standing, is_sampled ? kSampledTolerance : kStandingTolerance) &&
      (is_sampled || std::ranges::equal(known.blockages, standing.blockages, same_duty)))
    return;
  entry.on_change(claimant, entry.standings[claimant] = std::move(standing));
}

void Congestion::solve_found() {
  std::vector<const Claimant*> claimants;
  std::map<SenderId, TrafficId> traffic_of;
  bool can_fill = false;
  for (const TrafficId id : found_) {
    Entry& entry = entries_[id];
    if (found_.size() == joined_) entry.victims.clear();
    entry.blocks_exact = false;
    for (const Claimant& claimant : entry.claimants) {
      claimants.push_back(&claimant);
      if (claimant.sender.valid()) traffic_of[claimant.sender] = id;
    }
    for (const Use& use : entry.pressures) {
      can_fill = can_fill || can_fill_[use.resource.index()];
      links_[use.resource.index()].solved_in = search_;
    }
  }
  std::vector<Standing> standings;
  if (can_fill && found_.size() > 1) standings = solver_.solve(claimants, can_fill_);
  std::size_t next = 0;
  for (const TrafficId id : found_) {
    Entry& entry = entries_[id];
    for (std::size_t i = 0; i < entry.claimants.size(); ++i) {
      apply(entry, i,
            standings.empty() ? Standing{entry.claimants[i].footprint->weight} : std::move(standings[next++]));
      for (const Blockage& blockage : entry.standings[i].blockages) {
        for (const Blocker& blocker : blockage.blockers) {
          if (!blocker.sender.valid()) continue;
          Entry& blocking = entries_[traffic_of.at(blocker.sender)];
          if (std::ranges::count(blocking.victims, id) == 0) blocking.victims.push_back(id);
          blocking.blocks_exact = blocking.blocks_exact || !entry.claimants[i].sender.valid();
        }
      }
    }
  }
}

void Congestion::settle() {
  const Time now = events_.now();
  for (const TrafficId id : std::exchange(new_flows_, {})) schedule_joining(id);
  while (!joining_.empty() && joining_.top_priority() <= now) {
    const TrafficId id = joining_.top();
    joining_.erase(id);
    join(id);
  }
  const std::uint64_t before = search_;
  for (const Change& change : std::exchange(changes_, {})) {
    const auto is_done = [&](const Use& use) { return links_[use.resource.index()].solved_in > before; };
    if (std::ranges::all_of(change.links, is_done)) continue;
    if (search(change.links)) {
      solve_found();
    } else {
      ++batched_;
      batch_due_ = std::min(batch_due_, now + change.patience);
    }
  }
  if (batched_ > 0 && (batch_due_ <= now || batched_ * kMembersPerBatchedChange >= joined_)) {
    batched_ = 0;
    batch_due_ = kNever;
    found_.clear();
    for (std::size_t index = 0; index < entry_count_; ++index) {
      if (entries_[TrafficId(index)].joined) found_.emplace_back(index);
    }
    solve_found();
  }
  timer_.set(std::min(batch_due_, joining_.empty() ? kNever : joining_.top_priority()));
}

}  // namespace tenantsim
