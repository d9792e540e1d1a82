#include "models/network/flow/contention.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace tenantsim {
namespace {

/// A link that its senders fill exactly slows none of them.
constexpr double kFull = 1 + 1e-7;
/// Rivals hear of a change once it moves a sender's mean rate by this part of it. One that is often off gets more
/// slack: its window moves a snapshot at a time, which is sampling noise and would otherwise spread through the
/// cluster.
constexpr float kNotable = 0.005F;
constexpr float kSlackWhileOff = 0.03F;
/// A rate that rises by this many times as much may have taken the share of resting rivals, and so wakes them.
constexpr float kLeap = 4;
/// A sender is updated at most this often at one instant. Rates that still move by then only flicker.
constexpr int kMostUpdates = 32;
/// A resting sender is updated at once if the pressure on its links has grown or shrunk by this factor.
constexpr double kSurge = 2;
constexpr std::size_t kLookBack = 8;

double pressure_of(double offered) { return offered > kFull ? (offered - 1) * (offered - 1) : 0; }

}  // namespace

Contention::Contention(std::span<const double> capacities, std::span<const double> lane_weights)
    : links_(capacities.size()), overfull_(capacities.size()), lane_weights_(lane_weights.begin(), lane_weights.end()) {
  for (std::size_t r = 0; r < capacities.size(); ++r) links_[r].capacity = capacities[r];
}

SenderId Contention::join(std::span<const Use> uses, std::size_t lane, double solo_rate, Role role, Random random) {
  const SenderId id = senders_.acquire();
  if (!senders_[id]) senders_[id] = std::make_unique<Sender>();
  Sender& sender = *senders_[id];
  sender.id = id;
  sender.solo_rate = solo_rate;
  sender.role = role;
  sender.lane = static_cast<std::uint32_t>(lane);
  sender.would.fill(static_cast<float>(solo_rate));
  sender.takes.fill(0);
  sender.mean_take = 0;
  const double offset = 0.001 + 0.998 * random.uniform();  // Clear of the ends, which a float could round to.
  for (std::size_t s = 0; s < kSnapshots; ++s) {
    sender.position[s] = static_cast<float>((static_cast<double>(s) + offset) / kSnapshots);
  }
  random.shuffle(sender.position);

  sender.crossings.resize(uses.size());
  std::ranges::transform(uses, sender.crossings.begin(), [&](const Use& use) {
    return Crossing{use.resource, use.amount / links_[use.resource.index()].capacity};
  });
  prefetch(sender.crossings);
  for (const Crossing& crossing : sender.crossings) {
    Link& link = links_[crossing.link.index()];
    link.claims.push_back({id, static_cast<float>(crossing.part)});
    offer(crossing.link, link.offered + crossing.part * solo_rate);
  }
  return id;
}

void Contention::leave(SenderId id) {
  Sender& sender = *senders_[id];
  prefetch(sender.crossings);
  for (const Crossing& crossing : sender.crossings) {
    Link& link = links_[crossing.link.index()];
    link.claims.erase(std::ranges::find(link.claims, id, &Claim::sender));
    double offered = link.offered - crossing.part * sender.solo_rate;
    if (link.claims.empty()) {  // Sheds what rounding has left.
      offered = 0;
      for (const Outside& outside : outside_on(crossing.link)) offered += outside.load;
    }
    offer(crossing.link, offered);
  }
  if (std::exchange(sender.queued, false)) std::erase(queue_, &sender);
  sender.outdated = sender.resting = false;
  sender.missed = 0;
  sender.crossings.clear();
  sender.bottlenecks.clear();
  sender.rivals.clear();
  senders_.release(id);
}

bool Contention::change_outside(std::span<const Use> uses, std::size_t lane, double weight, double rate) {
  outside_.resize(links_.size());
  for (const Use& use : uses) {
    const Link& link = links_[use.resource.index()];
    std::vector<Outside>& lanes = outside_[use.resource.index()];
    lanes.resize(lane_weights_.size());
    const double change = use.amount * rate / link.capacity;
    lanes[lane].part += use.amount * weight / link.capacity;
    lanes[lane].load += change;
    offer(use.resource, link.offered + change, true);
  }
  return !queue_.empty();
}

void Contention::set_resting(SenderId id, bool resting) {
  Sender& sender = *senders_[id];
  sender.resting = resting;
  if (!resting && sender.missed > 0) enqueue(sender);
}

bool Contention::meets(SenderId id, std::size_t jobs, std::size_t times) const {
  const Sender& sender = *senders_[id];
  if (sender.rivals.size() < jobs || sender.loads.size() < times) return false;
  std::vector<int> met{sender.role.job};
  for (const Sender* rival : sender.rivals) {
    if (std::ranges::count(met, rival->role.job) == 0) met.push_back(rival->role.job);
    if (met.size() > jobs) return true;
  }
  return false;
}

void Contention::enqueue(Sender& sender, bool urgent) {
  if (std::exchange(sender.round, round_) != round_) sender.updates = 0;
  if (sender.resting && !urgent) {
    ++sender.missed;
    return;
  }
  if (sender.queued || sender.updates == kMostUpdates) return;
  sender.queued = true;
  ++sender.updates;
  queue_.push_back(&sender);
}

/// A large cluster's links do not fit in the cache. Asking for them all first lets the misses overlap.
void Contention::prefetch(std::span<const Crossing> crossings) const {
  for (const Crossing& crossing : crossings) {
    const Link& link = links_[crossing.link.index()];
    __builtin_prefetch(link.claims.data() + link.claims.size());
  }
}

void Contention::offer(ResourceId id, double offered, bool urgent) {
  Link& link = links_[id.index()];
  const double before = std::exchange(link.offered, offered);
  if (std::max(before, offered) <= kFull) return;
  overfull_[id.index()] = offered > kFull ? 1 : 0;
  const double rise = pressure_of(offered) - pressure_of(before);
  for (const Claim& claim : link.claims) {
    Sender& sender = *senders_[claim.sender];
    sender.outdated = true;
    sender.pressure += rise;
    enqueue(sender, urgent || sender.pressure > kSurge * sender.last_pressure ||
                        kSurge * sender.pressure < sender.last_pressure);
  }
}

/// Lists the rivals on a link that are in the sender's own lane, or those that are not. Returns the most of the link
/// that they can hold against it, which in its own lane is no more than its own rate each.
double Contention::list_rivals(Sender& sender, Bottleneck& bottleneck, bool own_lane) {
  double most = 0;
  for (const Claim& claim : links_[bottleneck.link.index()].claims) {
    Sender& rival = *senders_[claim.sender];
    const bool sibling = rival.role.job == sender.role.job;
    if ((rival.lane == sender.lane) != own_lane) continue;
    if (sibling && (sender.role.beside >> rival.role.phase & 1U) == 0) continue;
    if (std::exchange(rival.listed_by, listing_) != listing_) sender.rivals.push_back(&rival);
    sender.loads.push_back({sibling ? &rival.would : &rival.takes, claim.part, rival.lane});
    bottleneck.digest += static_cast<std::uint32_t>(rival.id.index());
    most += claim.part * (own_lane ? std::min(rival.solo_rate, sender.solo_rate) : rival.solo_rate);
  }
  const std::span<Outside> lanes = outside_on(bottleneck.link);
  for (std::uint32_t lane = 0; lane < lanes.size(); ++lane) {
    Outside& outside = lanes[lane];
    if ((lane == sender.lane) != own_lane || outside.load <= kFull - 1) continue;
    outside.rates.fill(static_cast<float>(outside.load / outside.part));
    sender.loads.push_back({&outside.rates, static_cast<float>(outside.part), lane});
    most += outside.load;
  }
  bottleneck.count = static_cast<std::uint32_t>(sender.loads.size()) - bottleneck.first;
  return most;
}

void Contention::find_bottlenecks(Sender& sender) {
  sender.bottlenecks.clear();
  sender.loads.clear();
  sender.rivals.clear();
  ++listing_;
  contested_.resize(std::max(contested_.size(), sender.crossings.size()));
  std::size_t count = 0;
  for (const Crossing& crossing : sender.crossings) {  // Without a branch, which could not be predicted.
    contested_[count] = crossing;
    count += overfull_[crossing.link.index()];
  }
  const auto contested = std::span(contested_).first(count);
  prefetch(contested);
  sender.pressure = 0;
  for (const Crossing& crossing : contested) {
    sender.pressure += pressure_of(links_[crossing.link.index()].offered);
    Bottleneck bottleneck{crossing.link, static_cast<float>(crossing.part),
                          static_cast<std::uint32_t>(sender.loads.size())};
    double most = crossing.part * sender.solo_rate + list_rivals(sender, bottleneck, true);
    bottleneck.peers = bottleneck.count;
    if (lane_weights_.size() > 1) most += list_rivals(sender, bottleneck, false);
    if (most > kFull && !repeats(sender, bottleneck)) {
      sender.bottlenecks.push_back(bottleneck);
    } else {
      sender.loads.resize(bottleneck.first);
    }
  }
}

/// Jobs tend to meet in the same way on many links, such as on every rail. Those come one after another, or nearly.
bool Contention::repeats(const Sender& sender, const Bottleneck& next) {
  const auto loads = [&](const Bottleneck& link) { return std::span(sender.loads).subspan(link.first, link.count); };
  const auto covers = [&](const Bottleneck& earlier) {
    return earlier.digest == next.digest && earlier.own >= next.own &&
           std::ranges::equal(loads(earlier), loads(next), [](const RivalLoad& a, const RivalLoad& b) {
             return a.rates == b.rates && a.part >= b.part;
           });
  };
  return std::ranges::any_of(std::span(sender.bottlenecks).last(std::min(kLookBack, sender.bottlenecks.size())),
                             covers);
}

std::optional<SenderId> Contention::update_next() {
  if (queue_.empty()) {
    ++round_;
    return std::nullopt;
  }
  Sender& sender = *queue_.front();
  queue_.pop_front();
  sender.queued = false;
  sender.missed = 0;
  if (std::exchange(sender.outdated, false)) find_bottlenecks(sender);
  sender.last_pressure = sender.pressure;
  sender.would.fill(static_cast<float>(sender.solo_rate));
  for (const Bottleneck& bottleneck : sender.bottlenecks) {
    const auto loads = std::span(sender.loads).subspan(bottleneck.first, bottleneck.count);
    if (bottleneck.peers == bottleneck.count) {
      yield_on_link(sender.would, bottleneck.own, loads);
    } else {
      yield_among_lanes(sender.would, bottleneck.own, loads.first(bottleneck.peers), loads.subspan(bottleneck.peers),
                        lane_weights_, sender.lane);
    }
  }
  return sender.id;
}

double Contention::stretch(SenderId id, double duty, double guess) const {
  const Sender& sender = *senders_[id];
  if (sender.bottlenecks.empty()) return 1;
  // With r = 1 / s, each snapshot weighs r / ((1 - d) S r + d), and S is the weighted mean of s.
  const auto off = static_cast<float>((1 - duty) * guess);
  const auto on = static_cast<float>(duty);
  const auto solo = static_cast<float>(sender.solo_rate);
  Snapshots weighted;
  Snapshots weights;
  for (std::size_t s = 0; s < kSnapshots; ++s) {
    const float speed = sender.would[s] / solo;
    weighted[s] = 1 / (off * speed + on);
    weights[s] = weighted[s] * speed;
  }
  return sum(weighted) / sum(weights);
}

std::optional<std::pair<Contention::Role, ResourceId>> Contention::worst_rival(SenderId id) {
  const Sender& sender = *senders_[id];
  const auto take_of = [&](const Claim& claim) {
    const Sender& rival = *senders_[claim.sender];
    return claim.part * rival.mean_take * static_cast<float>(rival.role.job != sender.role.job);
  };
  const auto outside_load = [&](ResourceId link) {
    double load = 0;
    for (const Outside& outside : outside_on(link)) load += outside.load > kFull - 1 ? outside.load : 0;
    return load;
  };
  ResourceId fullest;
  double most = 0;
  for (const Bottleneck& bottleneck : sender.bottlenecks) {
    double others = outside_load(bottleneck.link);
    for (const Claim& claim : links_[bottleneck.link.index()].claims) others += take_of(claim);
    const double load = bottleneck.own * sender.solo_rate + others;
    if (load > most && others > 0) std::tie(most, fullest) = std::pair(load, bottleneck.link);
  }
  if (!fullest.valid()) return std::nullopt;
  const Claim& largest = *std::ranges::max_element(links_[fullest.index()].claims, {}, take_of);
  return std::pair(take_of(largest) > outside_load(fullest) ? role(largest.sender) : Role{.job = -1}, fullest);
}

void Contention::set_window(SenderId id, double begin, double end) {
  Sender& sender = *senders_[id];
  const auto from = static_cast<float>(begin);
  const auto until = static_cast<float>(end);
  Snapshots takes;
  Snapshots moved;
  for (std::size_t s = 0; s < kSnapshots; ++s) {
    const float begun = sender.position[s] >= from ? 1 : 0;
    const float unended = sender.position[s] < until ? 1 : 0;
    takes[s] = begun * unended * sender.would[s];
    moved[s] = std::abs(takes[s] - sender.takes[s]);
  }
  const float notable = (kNotable + kSlackWhileOff * (1 - (until - from))) * sum(sender.would);
  if (sum(moved) <= (sender.mean_take == 0 ? 0 : notable)) return;
  const bool leaps = sender.mean_take > 0 && sum(takes) - sum(sender.takes) > kLeap * notable;
  sender.takes = takes;
  sender.mean_take = sum(takes) / kSnapshots;
  if (std::exchange(sender.outdated, false)) find_bottlenecks(sender);
  for (Sender* rival : sender.rivals) enqueue(*rival, leaps);
}

}  // namespace tenantsim
