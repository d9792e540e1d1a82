// The steady rates of senders that nothing slows but backpressure.
//
// Each link has one queue, first in, first out. What waits in it is held in the buffers of the links that feed it, so a
// queue that cannot pass all that arrives serves those links in proportion to their buffers, however many flows each
// carries. A link that is held back in this way is held back with all its traffic, wherever that is going, and its own
// queue then does the same to the links before it.
//
// A sweep goes from the receivers to the senders. It finds what each link may carry, if its traffic keeps its mix, and
// from that the level (rate ÷ buffer) that its queue allows the links before it. Senders move towards the rates that
// this gives them, which changes the mixes, and sweeps are repeated until nothing moves. Each visits only the links
// whose traffic or whose next levels have changed.

#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tenantsim {

class Spillback {
 public:
  /// Rates are found to about this part of them.
  static constexpr double kPrecision = 1e-3;

  /// Forgets all links and flows, and keeps the memory.
  void clear();
  /// Links are numbered from 0, in the order of these calls. `buffer` is at the far end.
  std::size_t add_link(double capacity, double buffer);
  /// So are flows. `weight` counts on the first link, and the search begins at `guess`.
  void add_flow(std::span<const std::size_t> path, double weight, double cap, double guess);

  void solve();
  double rate(std::size_t flow) const { return flows_[flow].rate; }

 private:
  /// The traffic that enters a link's queue from one link before it, or from one sender.
  struct Feed {
    std::size_t link = 0;
    std::size_t from = 0;  ///< For a sender, the same.
    double buffer = 0;
    double rate = 0;
  };
  struct Link {
    double capacity = 0;
    double buffer = 0;
    double level = 0;
    bool ordered = false;
    bool outdated = true;
    std::vector<std::size_t> in;  ///< Feeds.
    std::vector<std::size_t> out;
  };
  struct Flow {
    std::size_t first = 0;  ///< Of its feeds, in `paths_`.
    std::size_t count = 0;
    double cap = 0;
    double rate = 0;
    double step = 1;  ///< The part of the way to its target that it goes in a sweep.
    double last_gap = 0;
  };

  std::size_t feed_between(std::size_t from, std::size_t to);
  void order_from(std::size_t link);
  double level_of(const Link& link) const;
  void move(Flow& flow, double by);
  bool sweep();

  std::vector<Link> links_;
  std::size_t link_count_ = 0;  ///< The rest of `links_` is spare.
  std::vector<Feed> feeds_;
  std::vector<Flow> flows_;
  std::vector<std::size_t> paths_;
  std::vector<std::size_t> order_;  ///< Each link after those that it feeds.
};

}  // namespace tenantsim
