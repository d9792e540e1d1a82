// How much transfers that come and go slow each other on average, without playing them.
//
// Each transfer is on for a part of its job's step, its duty. The cluster is sampled at kSnapshots instants. At each,
// every job is at some point of its step, evenly spread and independent of the other jobs. For each transfer and
// snapshot we keep the max-min rate that it would get there. Those rates are found locally: a transfer takes the most
// that it can on each of its links, given that rivals which are slower keep their rates and faster ones must yield.
// That has the max-min allocation as its fixed point, and a change stops spreading where it stops mattering. A link
// with several lanes is first shared among those by weight, in the same way.
//
// Rivals are not quite independent: a transfer stays on for longer in just those moments when it is slowed. Under fair
// sharing, moments with stretch s are seen in proportion to (1 - d) + d s / S, where d is the transfer's duty and S its
// mean stretch (the product form of processor sharing). Undoing that weight gives S as the root of
//
//     mean over snapshots of (s - S) / ((1 - d) S + d s) = 0.
//
// A rare transfer so gets the mean of the stretches, and one that is always on gets the mean of the rates.

#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "models/network/flow/max_min.hpp"
#include "models/network/flow/snapshots.hpp"
#include "sim/ids.hpp"
#include "sim/random.hpp"
#include "sim/slab.hpp"

namespace tenantsim {

using SenderId = Id<struct SenderTag>;

class Contention {
 public:
  /// Which transfer of which job a sender is.
  struct Role {
    int job = 0;
    int phase = 0;
    std::uint64_t beside = 0;  ///< A bit for each phase of the same job that can run at the same time.
  };

  Contention(std::span<const double> capacities, std::span<const double> lane_weights);

  /// `random` places the job's step in each snapshot, so the phases of one job pass equal copies.
  SenderId join(std::span<const Use> uses, std::size_t lane, double solo_rate, Role role, Random random);
  void leave(SenderId id);
  const Role& role(SenderId id) const { return senders_[id]->role; }

  /// Brings the rates of one more sender up to date, and returns it; nothing once all have settled.
  std::optional<SenderId> update_next();

  /// A resting sender is not updated for changes among its rivals until it stops resting, or until its links have
  /// become much fuller or emptier. Outside traffic still counts.
  void set_resting(SenderId id, bool resting);
  /// The changes that it has missed, for each time that it meets a rival on a link.
  double turnover(SenderId id) const {
    const Sender& sender = *senders_[id];
    return sender.missed / static_cast<double>(std::max<std::size_t>(1, sender.loads.size()));
  }
  /// Whether it meets at least this many other jobs, so many times in all, on links that they can fill.
  bool meets(SenderId id, std::size_t jobs, std::size_t times) const;

  /// One step from `guess` towards the sender's mean time ÷ its time alone.
  double stretch(SenderId id, double duty, double guess) const;

  /// The sender is on from `begin` to `end`, as fractions of its job's step. Rivals follow if that matters.
  void set_window(SenderId id, double begin, double end);

  /// The rival that takes the most of the sender's fullest link, and that link. Outside traffic is job -1.
  std::optional<std::pair<Role, ResourceId>> worst_rival(SenderId id);

  /// What the sender takes on average, as its rivals last saw it.
  double mean_rate(SenderId id) const { return senders_[id]->mean_take; }

  /// Traffic from outside has changed by this weight and rate. On each link and lane, all of it counts as one rival
  /// that is always on. Says whether any sender has to be updated.
  bool change_outside(std::span<const Use> uses, std::size_t lane, double weight, double rate);

 private:
  struct Sender;
  /// A sender on a link, with the part of the link that it takes for each byte a second.
  struct Claim {
    SenderId sender;
    float part = 0;
  };
  struct Outside {
    Snapshots rates{};
    double part = 0;
    double load = 0;
  };
  /// Two lines of the cache, of which a link with few claims needs only the first.
  struct alignas(64) Link {
    double capacity = 0;
    double offered = 0;  ///< The part that its senders would take at their solo rates.
    boost::container::small_vector<Claim, 11> claims;
  };
  struct Crossing {
    ResourceId link;
    double part = 0;
  };
  /// A link on which rivals can slow a sender.
  struct Bottleneck {
    ResourceId link;
    float own = 0;
    std::uint32_t first = 0;  ///< Of its rivals, in the sender's `loads`.
    std::uint32_t count = 0;
    std::uint32_t peers = 0;   ///< Those of its own lane, which come first.
    std::uint32_t digest = 0;  ///< Equal where the rivals are.
  };
  struct Sender {
    Snapshots would{};     ///< Its rate if it were on.
    Snapshots takes{};     ///< As its rivals last saw it: that rate where it is on, and otherwise 0.
    Snapshots position{};  ///< Where its job is in its step.
    SenderId id;
    float mean_take = 0;
    double solo_rate = 0;
    Role role;
    std::uint32_t lane = 0;
    bool queued = false;
    bool outdated = false;  ///< Its bottlenecks must be found again.
    bool resting = false;
    int missed = 0;  ///< Changes since its last update, while it rested.
    int updates = 0;
    double pressure = 0;       ///< The squares of what its links are offered beyond their capacity, added up.
    double last_pressure = 0;  ///< At its last update.
    std::uint64_t round = 0;
    std::uint64_t listed_by = 0;
    std::vector<Crossing> crossings;
    std::vector<Bottleneck> bottlenecks;
    std::vector<RivalLoad> loads;
    std::vector<Sender*> rivals;
  };

  void enqueue(Sender& sender, bool urgent = false);
  std::span<Outside> outside_on(ResourceId link) {
    return outside_.empty() ? std::span<Outside>() : outside_[link.index()];
  }
  void prefetch(std::span<const Crossing> crossings) const;
  void offer(ResourceId id, double offered, bool urgent = false);
  void find_bottlenecks(Sender& sender);
  double list_rivals(Sender& sender, Bottleneck& bottleneck, bool own_lane);
  static bool repeats(const Sender& sender, const Bottleneck& next);

  std::vector<Link> links_;
  std::vector<std::vector<Outside>> outside_;  ///< By link and lane, once there has been any.
  std::vector<std::uint8_t> overfull_;         ///< By link, and apart from them so that it stays in the cache.
  std::vector<Crossing> contested_;            ///< Scratch space.
  std::vector<double> lane_weights_;
  Slab<SenderId, std::unique_ptr<Sender>> senders_;
  std::deque<Sender*> queue_;
  std::uint64_t round_ = 0;
  std::uint64_t listing_ = 0;
};

}  // namespace tenantsim
