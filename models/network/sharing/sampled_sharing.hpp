// The sampled driver of the sharing rule (rule.hpp): how much transfers that repeat slow each other on average, without
// simulating each repetition.
//
// Each transfer is active for a fraction of its job's step, its duty cycle. The cluster is sampled at kSamples
// instants. At each, every job is at some point of its step, evenly spread and independent of the other jobs. For each
// transfer and sample we keep the rate that it would get if it were active there. Those rates are found locally: a
// transfer applies the rule to each of its links, with its competitors' present rates as their demands, and takes the
// lowest result. The fair allocation is the fixed point of that, and a change stops spreading once it is too small to
// matter.
//
// Competitors are not quite independent: a transfer stays active for longer in just those moments when it is slowed.
// Under fair sharing, moments with slowdown s are seen in proportion to (1 - d) + d s / S, where d is the transfer's
// duty cycle and S its mean slowdown (the product form of processor sharing). Undoing that weight gives S as the root
// of
//
//     mean over samples of (s - S) / ((1 - d) S + d s) = 0.
//
// So a transfer that is rarely active gets the mean of the slowdowns, and one that always is gets the mean of the
// rates.
//
// A blockage caps a transfer in the samples in which its blockers are active. The cap is loosened as far as they are
// less slowed there than they were when all the traffic was active, since their queue is then that much shorter. A
// blocker is not slowed in return, so the product form does not hold: a transfer that outlasts its blockers' bursts
// gets the mean of the caps in every sample.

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

#include "models/network/sharing/iteration_caps.hpp"
#include "models/network/sharing/resource.hpp"
#include "models/network/sharing/samples.hpp"
#include "models/network/sharing/standing.hpp"
#include "sim/ids.hpp"
#include "sim/random.hpp"
#include "sim/slab.hpp"

namespace tenantsim {

/// A sender is one transfer of a job's step, or several that differ only in size and take turns.
class SampledSharing {
 public:
  /// Which phase of which job a sender is.
  struct Source {
    int job = 0;
    int phase = 0;
    std::uint64_t concurrent = 0;  ///< A bit for each phase of the same job that can run at the same time.
    double sending_s = 0;          ///< The time alone of its longest transfer.
  };

  SampledSharing(std::span<const double> capacities, std::span<const double> lane_weights);

  /// A job's senders must be added one after another, and removed so too. `random` decides where the job is in its step
  /// in each sample, so pass equal copies for all of them.
  SenderId add(std::span<const Use> uses, std::size_t lane, double solo_rate, Source source, Random random,
               double weight = 1, double efficiency = 1);
  /// The sender stands for a further transfer, which takes this long alone.
  void lengthen(SenderId id, double sending_s) {
    double& longest_s = senders_[id]->source.sending_s;
    longest_s = std::max(longest_s, sending_s);
  }
  /// No sender's standing may name it any more.
  void remove(SenderId id);
  void set_standing(SenderId id, const Standing& standing);
  double weight(SenderId id) const { return senders_[id]->weight; }
  const Source& source(SenderId id) const { return senders_[id]->source; }

  /// Recomputes the rates of the next sender that needs it, and returns that sender. Returns nothing once none does.
  std::optional<SenderId> update_next();

  /// While a sender's updates are deferred, small changes among its competitors do not recompute it. A large change in
  /// the load of its links still does, and so does any change of external traffic.
  void set_deferred(SenderId id, bool deferred);
  /// The changes that a deferred sender has skipped ÷ the competing claims on its links.
  double turnover(SenderId id) const {
    const Sender& sender = *senders_[id];
    return sender.skipped / static_cast<double>(std::max<std::size_t>(1, sender.claims.size()));
  }
  /// Whether the links that can limit the sender carry at least this many other jobs, and this many claims in all.
  bool competes_with(SenderId id, std::size_t jobs, std::size_t claims) const;

  /// One fixed-point step from `guess` towards S, the sender's mean time ÷ its time alone.
  double slowdown(SenderId id, double duty_cycle, double guess) const;

  /// A part of a job's step, as fractions of it.
  struct Window {
    double begin = 0;
    double end = 0;
  };
  /// The sender is active in these windows, which do not overlap. If that changes its rates enough, its competitors are
  /// queued for an update.
  void set_active_windows(SenderId id, std::span<const Window> windows);
  /// A paused sender keeps its links, but is active in no sample and is not updated. Set its windows once it resumes.
  void set_paused(SenderId id, bool paused);

  /// The competitor that takes the most of the most loaded link that slows the sender, and that link. External traffic
  /// is job -1.
  std::optional<std::pair<Source, ResourceId>> largest_competitor(SenderId id);

  struct Blocking {
    double part = 0;  ///< Of the rate that the sender loses.
    int owner = kBulkTraffic;
    ResourceId root;
  };
  /// How much blockages add to plain sharing, and the largest blocker of the worst one.
  Blocking blocking(SenderId id) const;

  /// The sender's mean rate over its whole step, as its competitors last saw it.
  double mean_rate(SenderId id) const { return senders_[id]->mean_level * senders_[id]->weight; }

  /// External traffic, which the exact driver simulates, has changed by this weight and rate. On each link and lane,
  /// all of it counts as one competitor that is always active. Returns whether any sender has to be updated.
  bool change_external(std::span<const Use> uses, std::size_t lane, double weight, double rate);

  const CapCount& cap_count() const { return cap_count_; }

 private:
  // A weight on a link is the fraction of it that a sender takes for each byte a second. A sender's level is its rate
  // divided by its own weight, so that the senders which a link limits have equal levels.

  struct Member {
    SenderId sender;
    float weight = 0;
  };
  struct External {
    Samples rates{};
    double weight = 0;
    double load = 0;
  };
  /// With this many members in place, a Link fills two cache lines. A link with few members reads only the first.
  static constexpr std::size_t kInlineMembers = 11;
  struct alignas(64) Link {
    double capacity = 0;
    double offered = 0;  ///< The fraction of it that its jobs can take at their solo rates.
    boost::container::small_vector<Member, kInlineMembers> members;
  };
  struct LinkUse {
    ResourceId link;
    float counted = 1;  ///< The part of its load that it adds to what its job's earlier senders offer.
    double weight = 0;
  };
  /// A link on which competitors can slow a sender.
  struct Bottleneck {
    ResourceId link;
    float weight = 0;         ///< The sender's own.
    std::uint32_t first = 0;  ///< Where its competitors begin in the sender's `claims`.
    std::uint32_t count = 0;
    std::uint32_t same_lane = 0;  ///< How many of them are in the sender's lane. Those come first.
    std::uint32_t checksum = 0;   ///< Equal for links with the same competitors.
    bool limits = true;           ///< False if it lowered none of the rates in the last update.
  };
  struct Sender {
    Samples level_if_active{};
    Samples published_level{};  ///< What its competitors see: that level where it is active, and 0 elsewhere.
    Samples position{};         ///< Where its job is in its step, from 0 to 1.
    SenderId id;
    float mean_level = 0;
    float efficiency = 1;
    double weight = 1;
    double solo_rate = 0;
    Source source;
    std::uint32_t lane = 0;
    bool queued = false;
    bool bottlenecks_stale = false;
    bool deferred = false;
    bool paused = false;
    int changed_links = 0;        ///< By set_offered(), since the last enqueue_affected().
    int skipped = 0;              ///< Changes since its last update, while it was deferred.
    int updates = 0;              ///< In `round`.
    double overload = 0;          ///< The sum over its links of (offered - 1)², where more is offered than fits.
    double last_overload = 0;     ///< At its last update.
    std::uint64_t round = 0;      ///< The last in which it was to be updated.
    std::uint64_t listed_in = 0;  ///< The last search for bottlenecks that listed it as a competitor.
    std::vector<LinkUse> uses;
    std::vector<Bottleneck> bottlenecks;
    std::vector<SampledClaim> claims;  ///< Of its competitors, bottleneck by bottleneck.
    std::vector<Sender*> competitors;
    std::vector<Blockage> blockages;
    std::vector<Sender*> victims;  ///< Those whose blockages name it, once for each.
    Samples unblocked_level{};     ///< Set only while it has blockages.

    double solo_level() const { return solo_rate / weight; }
    const Samples& level_on_links() const { return blockages.empty() ? level_if_active : unblocked_level; }
  };

  /// Collects distinct senders without a branch, which the processor could not predict.
  class SenderList {
   public:
    void make_room(SenderId id) { senders_.resize(std::max(senders_.size(), id.index() + 2)); }
    void add_if(bool wanted, Sender& sender) {
      senders_[count_] = &sender;
      count_ += static_cast<std::size_t>(wanted);
    }
    /// Empties the list. The result is valid until the next add_if().
    std::span<Sender* const> take() { return std::span(senders_).first(std::exchange(count_, 0)); }

   private:
    std::vector<Sender*> senders_;
    std::size_t count_ = 0;
  };

  void enqueue(Sender& sender, bool urgent = false, int changes = 1);
  std::span<External> external_on(ResourceId link) {
    return external_.empty() ? std::span<External>() : external_[link.index()];
  }
  void prefetch(std::span<const LinkUse> uses) const;
  float counted_part(const Link& link, double load) const;
  void tell_competitors(Sender& sender, bool urgent);
  void set_offered(ResourceId id, double offered);
  void enqueue_affected(bool urgent);
  void find_bottlenecks(Sender& sender);
  double list_competitors(Sender& sender, Bottleneck& bottleneck, bool same_lane);
  Samples blocked_level(const Sender& sender, const Blockage& blockage) const;
  void set_blockages(Sender& sender, std::vector<Blockage> blockages);
  static bool is_redundant(const Sender& sender, const Bottleneck& next);

  std::vector<Link> links_;
  std::vector<std::vector<External>> external_;  ///< By link and lane. Empty until there is external traffic.
  std::vector<std::uint8_t> overloaded_;         ///< By link. Kept outside Link so that it stays in the cache.
  std::vector<LinkUse> contended_;               ///< Scratch space of find_bottlenecks().
  std::vector<const Sender*> siblings_;          ///< The senders that have just been added, all of one job.
  SenderList affected_;                          ///< By set_offered(), since the last enqueue_affected().
  SenderList listed_;                            ///< The competitors that find_bottlenecks() has met.
  std::vector<double> lane_weights_;
  Slab<SenderId, std::unique_ptr<Sender>> senders_;
  std::deque<Sender*> queue_;
  std::uint64_t round_ = 0;   ///< Counts the times that update_next() found the queue empty.
  std::uint64_t search_ = 0;  ///< Counts the calls of find_bottlenecks().
  bool reached_cap_ = false;  ///< In this round.
  CapCount cap_count_;
};

}  // namespace tenantsim
