#include "models/network/sharing/sampled_sharing.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "models/network/sharing/rule.hpp"

namespace tenantsim {
namespace {

/// A link counts as overloaded only above this load, so that one which its senders fill exactly slows none of them.
/// Their weights are floats, whose rounding error is up to 6e-8.
constexpr double kOverloadedAbove = 1 + 1e-7;
/// A sender publishes its rates only once they have moved by this fraction, on average over the samples. A choice: it
/// is the error that a competitor may see, traded against how far each change spreads through the cluster.
constexpr float kPublishThreshold = 0.005F;
/// The threshold grows by this much times the fraction of its step in which the sender is inactive. The ends of its
/// active window move one sample at a time, each worth 1/64 of its rates, so this hides about two samples of noise.
constexpr float kPublishSlackWhileInactive = 0.03F;
/// A sender whose rates rise by this many thresholds may have taken bandwidth that deferred competitors still count
/// on, so they are updated at once. A choice: a lower value corrects them sooner, and saves less time by deferring.
constexpr float kUrgentRiseInThresholds = 4;
/// A deferred sender is also updated at once when the overload of its links has grown or shrunk by this factor, which
/// is a change of about 40% in their excess load. A choice, with the same trade.
constexpr double kUrgentOverloadFactor = 2;
/// Updates can cycle for ever, because a sample is either inside a sender's window or outside it, and a higher limit
/// does not end that. So a sender is updated at most this often at one instant. A choice that bounds the time of one
/// change.
constexpr int kMaxUpdatesPerSender = 32;
/// A new bottleneck is compared with this many before it, to find one that makes it redundant. Jobs tend to meet in
/// the same way on each rail, and a node usually has eight. A duplicate that is missed costs time, and not accuracy.
constexpr std::size_t kRedundancyLookBack = 8;
/// A job's positions in its step stay this far, in samples, from the multiples of 1/kSamples. Otherwise the last could
/// round to 1 as a float, and so fall outside even a window that covers the whole step.
constexpr double kPositionMargin = 0.001;
/// A transfer that, while blocked, lasts for this many of its blocker's bursts gets half the sampled cap and half its
/// mean. A choice, made by comparing with simulating every step.
constexpr double kHalfAveragedAt = 2;

double averaged_part(double blocked_s, double burst_s) {
  const double half_s = kHalfAveragedAt * burst_s;
  return blocked_s * blocked_s / (blocked_s * blocked_s + half_s * half_s);
}

double overload_of(double offered) { return offered > kOverloadedAbove ? (offered - 1) * (offered - 1) : 0; }

}  // namespace

SampledSharing::SampledSharing(std::span<const double> capacities, std::span<const double> lane_weights)
    : links_(capacities.size()),
      overloaded_(capacities.size()),
      lane_weights_(lane_weights.begin(), lane_weights.end()) {
  for (std::size_t r = 0; r < capacities.size(); ++r) links_[r].capacity = capacities[r];
}

SenderId SampledSharing::add(std::span<const Use> uses, std::size_t lane, double solo_rate, Source source,
                             Random random, double weight, double efficiency) {
  const SenderId id = senders_.acquire();
  if (!senders_[id]) senders_[id] = std::make_unique<Sender>();
  affected_.make_room(id);
  listed_.make_room(id);
  Sender& sender = *senders_[id];
  sender.id = id;
  sender.solo_rate = solo_rate;
  sender.weight = weight;
  sender.efficiency = static_cast<float>(efficiency);
  sender.source = source;
  sender.lane = static_cast<std::uint32_t>(lane);
  sender.level_if_active.fill(static_cast<float>(sender.solo_level()));
  sender.published_level.fill(0);
  sender.mean_level = 0;
  const double offset = kPositionMargin + (1 - 2 * kPositionMargin) * random.uniform();
  for (std::size_t s = 0; s < kSamples; ++s) {
    sender.position[s] = static_cast<float>((static_cast<double>(s) + offset) / kSamples);
  }
  random.shuffle(sender.position);

  sender.uses.resize(uses.size());
  std::ranges::transform(uses, sender.uses.begin(), [&](const Use& use) {
    return LinkUse{use.resource, 1, use.amount / links_[use.resource.index()].capacity};
  });
  prefetch(sender.uses);
  if (!siblings_.empty() && siblings_.front()->source.job != source.job) siblings_.clear();
  const bool takes_turns = !siblings_.empty() && source.concurrent == 0;
  for (LinkUse& link_use : sender.uses) {
    Link& link = links_[link_use.link.index()];
    const auto on_link = static_cast<float>(link_use.weight);
    if (takes_turns) link_use.counted = counted_part(link, on_link * solo_rate);
    link.members.push_back({id, on_link});
    set_offered(link_use.link, link.offered + link_use.counted * link_use.weight * solo_rate);
  }
  enqueue_affected(false);
  siblings_.push_back(&sender);
  return id;
}

/// Senders that take turns offer a link no more than the heaviest of them does.
float SampledSharing::counted_part(const Link& link, double load) const {
  double heaviest = 0;
  for (auto member = link.members.rbegin(); member != link.members.rend(); ++member) {
    const auto sibling = std::ranges::find(siblings_, member->sender, &Sender::id);
    if (sibling == siblings_.end()) break;
    heaviest = std::max(heaviest, member->weight * (*sibling)->solo_rate);
  }
  return load > heaviest ? static_cast<float>(1 - heaviest / load) : 0;
}

void SampledSharing::remove(SenderId id) {
  Sender& sender = *senders_[id];
  set_blockages(sender, {});
  siblings_.clear();
  prefetch(sender.uses);
  for (const LinkUse& link_use : sender.uses) {
    Link& link = links_[link_use.link.index()];
    Member* kept = link.members.data();
    for (const Member member : link.members) {  // Written without a branch, like SenderList.
      *kept = member;
      kept += static_cast<int>(member.sender != id);
    }
    link.members.pop_back();
    double offered = link.offered - link_use.counted * link_use.weight * sender.solo_rate;
    if (link.members.empty()) {  // Drops the rounding errors of the running sum.
      offered = 0;
      for (const External& external : external_on(link_use.link)) offered += external.load;
    }
    set_offered(link_use.link, offered);
  }
  enqueue_affected(false);
  if (std::exchange(sender.queued, false)) std::erase(queue_, &sender);
  sender.bottlenecks_stale = sender.deferred = sender.paused = false;
  sender.skipped = 0;
  sender.uses.clear();
  sender.bottlenecks.clear();
  sender.competitors.clear();
  senders_.release(id);
}

void SampledSharing::set_blockages(Sender& sender, std::vector<Blockage> blockages) {
  const auto for_each_blocker = [&](auto visit) {
    for (const Blockage& blockage : sender.blockages) {
      for (const Blocker& blocker : blockage.blockers) {
        if (blocker.sender.valid()) visit(senders_[blocker.sender]->victims);
      }
    }
  };
  for_each_blocker([&](std::vector<Sender*>& victims) { victims.erase(std::ranges::find(victims, &sender)); });
  if (sender.blockages.empty() && !blockages.empty()) sender.unblocked_level = sender.level_if_active;
  sender.blockages = std::move(blockages);
  for_each_blocker([&](std::vector<Sender*>& victims) { victims.push_back(&sender); });
}

void SampledSharing::set_standing(SenderId id, const Standing& standing) {
  Sender& sender = *senders_[id];
  const bool was_blocked = !sender.blockages.empty();
  set_blockages(sender, standing.blockages);
  enqueue(sender, was_blocked == sender.blockages.empty());
  if (standing.weight == sender.weight) return;
  const auto factor = static_cast<float>(std::exchange(sender.weight, standing.weight) / standing.weight);
  for (Samples* levels : {&sender.level_if_active, &sender.published_level, &sender.unblocked_level}) {
    for (float& level : *levels) level *= factor;
  }
  sender.mean_level *= factor;
  // Claims include their senders' weights, so all that may list this one must list them again.
  const auto relist = [&](Sender& other) {
    other.bottlenecks_stale = true;
    enqueue(other);
  };
  relist(sender);
  for (Sender* competitor : sender.competitors) {
    if (competitor->source.job == sender.source.job) relist(*competitor);
  }
  const auto is_own = [&](const Member& member) { return senders_[member.sender]->source.job == sender.source.job; };
  for (const LinkUse& link_use : sender.uses) {
    if (overloaded_[link_use.link.index()] == 0) continue;
    const auto& members = links_[link_use.link.index()].members;
    if (is_own(members.front()) && is_own(members.back())) continue;  // A job's senders are added together.
    for (const Member& member : members) {
      if (!is_own(member)) relist(*senders_[member.sender]);
    }
  }
}

Samples SampledSharing::blocked_level(const Sender& sender, const Blockage& blockage) const {
  Samples pressure{};
  for (const Blocker& blocker : blockage.blockers) {
    const auto share = static_cast<float>(blocker.share);
    if (!blocker.sender.valid()) {
      for (float& each : pressure) each += share;
      continue;
    }
    const Sender& other = *senders_[blocker.sender];
    const Samples& level = other.level_on_links();
    const auto crowded = static_cast<float>(blocker.rate / other.weight);
    for (std::size_t s = 0; s < kSamples; ++s) {
      pressure[s] += other.published_level[s] > 0 ? share * std::min(1.0F, crowded / level[s]) : 0;
    }
  }
  const auto blocked = static_cast<float>(blockage.rate / sender.weight);
  for (std::size_t s = 0; s < kSamples; ++s) {
    pressure[s] =
        rate_while_blocked(blocked / pressure[s], sender.unblocked_level[s], static_cast<float>(blockage.fraction));
  }
  return pressure;
}

SampledSharing::Blocking SampledSharing::blocking(SenderId id) const {
  const Sender& sender = *senders_[id];
  if (sender.blockages.empty()) return {};
  const float level = sum(sender.level_if_active);
  const double lost = kSamples * sender.solo_level() - level;
  const Blockage& worst = *std::ranges::min_element(
      sender.blockages, {}, [&](const Blockage& blockage) { return sum(blocked_level(sender, blockage)); });
  const auto pressure_of = [](const Blocker& blocker) { return blocker.share * blocker.duty_cycle; };
  return {lost > 0 ? std::clamp((sum(sender.unblocked_level) - level) / lost, 0.0, 1.0) : 0,
          std::ranges::max_element(worst.blockers, {}, pressure_of)->owner, worst.root};
}

bool SampledSharing::change_external(std::span<const Use> uses, std::size_t lane, double weight, double rate) {
  external_.resize(links_.size());
  for (const Use& use : uses) {
    const Link& link = links_[use.resource.index()];
    std::vector<External>& lanes = external_[use.resource.index()];
    lanes.resize(lane_weights_.size());
    const double change = use.amount * rate / link.capacity;
    lanes[lane].weight += use.amount * weight / link.capacity;
    lanes[lane].load += change;
    set_offered(use.resource, link.offered + change);
  }
  enqueue_affected(true);
  return !queue_.empty();
}

void SampledSharing::set_deferred(SenderId id, bool deferred) {
  Sender& sender = *senders_[id];
  sender.deferred = deferred;
  if (!deferred && sender.skipped > 0) enqueue(sender);
}

bool SampledSharing::competes_with(SenderId id, std::size_t jobs, std::size_t claims) const {
  const Sender& sender = *senders_[id];
  if (sender.competitors.size() < jobs || sender.claims.size() < claims) return false;
  std::vector<int> seen{sender.source.job};
  for (const Sender* competitor : sender.competitors) {
    if (std::ranges::count(seen, competitor->source.job) == 0) seen.push_back(competitor->source.job);
    if (seen.size() > jobs) return true;
  }
  return false;
}

void SampledSharing::enqueue(Sender& sender, bool urgent, int changes) {
  if (sender.paused) return;
  if (std::exchange(sender.round, round_) != round_) sender.updates = 0;
  if (sender.deferred && !urgent) {
    sender.skipped += changes;
    return;
  }
  if (sender.queued) return;
  if (sender.updates == kMaxUpdatesPerSender) {
    reached_cap_ = true;
    return;
  }
  sender.queued = true;
  ++sender.updates;
  queue_.push_back(&sender);
}

/// A large cluster's links do not fit in the cache. Prefetching all of them first lets the misses overlap.
void SampledSharing::prefetch(std::span<const LinkUse> uses) const {
  for (const LinkUse& link_use : uses) {
    const Link& link = links_[link_use.link.index()];
    __builtin_prefetch(link.members.data() + link.members.size());
  }
}

void SampledSharing::set_offered(ResourceId id, double offered) {
  Link& link = links_[id.index()];
  const double before = std::exchange(link.offered, offered);
  if (std::max(before, offered) <= kOverloadedAbove) return;
  overloaded_[id.index()] = offered > kOverloadedAbove ? 1 : 0;
  const double rise = overload_of(offered) - overload_of(before);
  for (const Member& member : link.members) {
    Sender& sender = *senders_[member.sender];
    sender.overload += rise;
    affected_.add_if(sender.changed_links++ == 0, sender);
  }
}

void SampledSharing::enqueue_affected(bool urgent) {
  for (Sender* sender : affected_.take()) {
    sender->bottlenecks_stale = true;
    const bool is_large = sender->overload > kUrgentOverloadFactor * sender->last_overload ||
                          kUrgentOverloadFactor * sender->overload < sender->last_overload;
    enqueue(*sender, urgent || is_large, std::exchange(sender->changed_links, 0));
  }
}

/// Lists the competitors on a link that are in the sender's lane, or those that are not. Returns the most load that
/// they can keep against the sender. In its own lane, each has at most the sender's solo level.
double SampledSharing::list_competitors(Sender& sender, Bottleneck& bottleneck, bool same_lane) {
  double most = 0;
  const double solo_level = sender.solo_level();
  int job = -1;
  double of_job = 0;  // The most that one of that job's senders has added.
  for (const Member& member : links_[bottleneck.link.index()].members) {
    Sender& competitor = *senders_[member.sender];
    const bool same_job = competitor.source.job == sender.source.job;
    if ((competitor.lane == sender.lane) != same_lane) continue;
    if (same_job && (sender.source.concurrent >> competitor.source.phase & 1U) == 0) continue;
    listed_.add_if(std::exchange(competitor.listed_in, search_) != search_, competitor);
    const float weight = member.weight * static_cast<float>(competitor.weight);
    sender.claims.push_back(
        {same_job ? &competitor.level_if_active : &competitor.published_level, weight, competitor.lane});
    bottleneck.checksum += static_cast<std::uint32_t>(competitor.id.index());
    const double load = member.weight * (same_lane ? std::min(competitor.solo_rate, solo_level * competitor.weight)
                                                   : competitor.solo_rate);
    if (std::exchange(job, competitor.source.job) != competitor.source.job) of_job = 0;
    most += competitor.source.concurrent == 0 ? std::max(0.0, load - of_job) : load;
    of_job = std::max(of_job, load);
  }
  const std::span<External> lanes = external_on(bottleneck.link);
  for (std::uint32_t lane = 0; lane < lanes.size(); ++lane) {
    External& external = lanes[lane];
    if ((lane == sender.lane) != same_lane || external.load <= kOverloadedAbove - 1) continue;
    external.rates.fill(static_cast<float>(external.load / external.weight));
    sender.claims.push_back({&external.rates, static_cast<float>(external.weight), lane});
    most += external.load;
  }
  bottleneck.count = static_cast<std::uint32_t>(sender.claims.size()) - bottleneck.first;
  return most;
}

void SampledSharing::find_bottlenecks(Sender& sender) {
  sender.bottlenecks.clear();
  sender.claims.clear();
  ++search_;
  contended_.resize(std::max(contended_.size(), sender.uses.size()));
  std::size_t count = 0;
  // Written without a branch, which the processor could not predict.
  for (const LinkUse& link_use : sender.uses) {
    contended_[count] = link_use;
    count += overloaded_[link_use.link.index()];
  }
  const auto contended = std::span(contended_).first(count);
  prefetch(contended);
  sender.overload = 0;
  const bool takes_turns = sender.source.concurrent == 0 && external_.empty();
  const auto is_own = [&](const Member& member) { return senders_[member.sender]->source.job == sender.source.job; };
  for (const LinkUse& link_use : contended) {
    const Link& link = links_[link_use.link.index()];
    sender.overload += overload_of(link.offered);
    // Most of these links are a job's own NICs, whose transfers only take turns. Its senders are added together.
    if (takes_turns && is_own(link.members.front()) && is_own(link.members.back())) continue;
    Bottleneck bottleneck{link_use.link, static_cast<float>(link_use.weight * sender.weight),
                          static_cast<std::uint32_t>(sender.claims.size())};
    double most = link_use.weight * sender.solo_rate + list_competitors(sender, bottleneck, true);
    bottleneck.same_lane = bottleneck.count;
    if (lane_weights_.size() > 1) most += list_competitors(sender, bottleneck, false);
    if (most > kOverloadedAbove && !is_redundant(sender, bottleneck)) {
      sender.bottlenecks.push_back(bottleneck);
    } else {
      sender.claims.resize(bottleneck.first);
    }
  }
  const std::span<Sender* const> competitors = listed_.take();
  sender.competitors.assign(competitors.begin(), competitors.end());
}

/// Whether a recent bottleneck has the same competitors with weights at least as large, and so limits the sender at
/// least as much as `next` does.
bool SampledSharing::is_redundant(const Sender& sender, const Bottleneck& next) {
  const auto claims = [&](const Bottleneck& link) { return std::span(sender.claims).subspan(link.first, link.count); };
  const auto covers = [&](const Bottleneck& earlier) {
    return earlier.checksum == next.checksum && earlier.weight >= next.weight &&
           std::ranges::equal(claims(earlier), claims(next), [](const SampledClaim& a, const SampledClaim& b) {
             return a.rates == b.rates && a.weight >= b.weight;
           });
  };
  return std::ranges::any_of(
      std::span(sender.bottlenecks).last(std::min(kRedundancyLookBack, sender.bottlenecks.size())), covers);
}

std::optional<SenderId> SampledSharing::update_next() {
  if (queue_.empty()) {
    ++round_;
    cap_count_.add(std::exchange(reached_cap_, false));
    return std::nullopt;
  }
  Sender& sender = *queue_.front();
  queue_.pop_front();
  sender.queued = false;
  sender.skipped = 0;
  if (std::exchange(sender.bottlenecks_stale, false)) find_bottlenecks(sender);
  sender.last_overload = sender.overload;
  sender.level_if_active.fill(static_cast<float>(sender.solo_level()));
  for (Bottleneck& bottleneck : sender.bottlenecks) {
    const auto claims = std::span(sender.claims).subspan(bottleneck.first, bottleneck.count);
    if (bottleneck.same_lane == bottleneck.count) {
      bottleneck.limits = limit_to_fair_share(sender.level_if_active, bottleneck.weight, claims);
    } else {
      bottleneck.limits =
          limit_to_fair_share_of_lane(sender.level_if_active, bottleneck.weight, claims.first(bottleneck.same_lane),
                                      claims.subspan(bottleneck.same_lane), lane_weights_, sender.lane);
    }
  }
  if (sender.blockages.empty()) return sender.id;

  const float unblocked = sum(sender.unblocked_level = sender.level_if_active);
  double lost = 0;
  double lost_if_averaged = 0;
  for (const Blockage& blockage : sender.blockages) {
    const Samples blocked = blocked_level(sender, blockage);
    for (std::size_t s = 0; s < kSamples; ++s)
      sender.level_if_active[s] = std::min(sender.level_if_active[s], blocked[s]);
    const SenderId largest = std::ranges::max_element(blockage.blockers, {}, &Blocker::share)->sender;
    const double blocked_s = sender.source.sending_s * sender.solo_rate / blockage.rate;
    const double loss = std::max(0.0F, unblocked - sum(blocked));
    lost += loss;
    lost_if_averaged += largest.valid() ? loss * averaged_part(blocked_s, senders_[largest]->source.sending_s) : 0;
  }
  const auto averaged = static_cast<float>(lost > 0 ? lost_if_averaged / lost : 0);
  const float kept = sum(sender.level_if_active) / unblocked;
  for (std::size_t s = 0; s < kSamples; ++s) {
    sender.level_if_active[s] += averaged * (kept * sender.unblocked_level[s] - sender.level_if_active[s]);
  }
  return sender.id;
}

double SampledSharing::slowdown(SenderId id, double duty_cycle, double guess) const {
  const Sender& sender = *senders_[id];
  if (sender.bottlenecks.empty() && sender.blockages.empty()) return 1;
  // With r = 1 / s, each sample has the weight r / ((1 - d) S r + d), and S is the weighted mean of s.
  const auto off = static_cast<float>((1 - duty_cycle) * guess);
  const auto on = static_cast<float>(duty_cycle);
  const auto solo = static_cast<float>(sender.solo_level());
  Samples weighted;
  Samples weights;
  for (std::size_t s = 0; s < kSamples; ++s) {
    const float share = sender.level_if_active[s] / solo;
    const float speed = share * useful_part(share, sender.efficiency);
    weighted[s] = 1 / (off * speed + on);
    weights[s] = weighted[s] * speed;
  }
  return sum(weighted) / sum(weights);
}

std::optional<std::pair<SampledSharing::Source, ResourceId>> SampledSharing::largest_competitor(SenderId id) {
  const Sender& sender = *senders_[id];
  const auto load_of = [&](const Member& member) {
    const Sender& competitor = *senders_[member.sender];
    return member.weight * static_cast<float>(mean_rate(member.sender)) *
           static_cast<float>(competitor.source.job != sender.source.job);
  };
  const auto external_load = [&](ResourceId link) {
    double load = 0;
    for (const External& external : external_on(link)) load += external.load > kOverloadedAbove - 1 ? external.load : 0;
    return load;
  };
  const double solo_level = sender.solo_level();
  ResourceId most_loaded;
  double most = 0;
  for (const Bottleneck& bottleneck : sender.bottlenecks) {
    if (!bottleneck.limits) continue;
    double others = external_load(bottleneck.link);
    for (const Member& member : links_[bottleneck.link.index()].members) others += load_of(member);
    const double load = bottleneck.weight * solo_level + others;
    if (load > most && others > 0) std::tie(most, most_loaded) = std::pair(load, bottleneck.link);
  }
  if (!most_loaded.valid()) return std::nullopt;
  const Member& largest = *std::ranges::max_element(links_[most_loaded.index()].members, {}, load_of);
  return std::pair(load_of(largest) > external_load(most_loaded) ? source(largest.sender) : Source{.job = -1},
                   most_loaded);
}

void SampledSharing::set_active_windows(SenderId id, std::span<const Window> windows) {
  Sender& sender = *senders_[id];
  Samples published_level{};
  float inactive = 1;
  for (const Window& window : windows) {
    const auto from = static_cast<float>(window.begin);
    const auto until = static_cast<float>(window.end);
    inactive -= until - from;
    for (std::size_t s = 0; s < kSamples; ++s) {
      const float begun = sender.position[s] >= from ? 1 : 0;
      const float unended = sender.position[s] < until ? 1 : 0;
      published_level[s] += begun * unended * sender.level_if_active[s];
    }
  }
  Samples moved;
  for (std::size_t s = 0; s < kSamples; ++s) moved[s] = std::abs(published_level[s] - sender.published_level[s]);
  const float threshold = (kPublishThreshold + kPublishSlackWhileInactive * inactive) * sum(sender.level_if_active);
  if (sum(moved) <= (sender.mean_level == 0 ? 0 : threshold)) return;
  const bool urgent =
      sender.mean_level > 0 && sum(published_level) - sum(sender.published_level) > kUrgentRiseInThresholds * threshold;
  sender.published_level = published_level;
  sender.mean_level = sum(published_level) / kSamples;
  tell_competitors(sender, urgent);
}

void SampledSharing::set_paused(SenderId id, bool paused) {
  Sender& sender = *senders_[id];
  sender.paused = paused;
  if (!paused) return enqueue(sender, true);
  if (std::exchange(sender.queued, false)) std::erase(queue_, &sender);
  sender.published_level.fill(0);
  if (std::exchange(sender.mean_level, 0.0F) > 0) tell_competitors(sender, false);
}

void SampledSharing::tell_competitors(Sender& sender, bool urgent) {
  if (std::exchange(sender.bottlenecks_stale, false)) find_bottlenecks(sender);
  for (Sender* competitor : sender.competitors) enqueue(*competitor, urgent);
  for (Sender* victim : sender.victims) enqueue(*victim);
}

}  // namespace tenantsim
