// Reads the senders' standings from the steady queues of all the traffic that meets on some links.
//
// The queues are solved with all that traffic active. The weights are those under which max-min sharing gives the same
// rates, except that a stream keeps its own. A sender that a stopped link holds back gets a blockage as well, which
// applies only while its blockers are active. An incast that is active only at times would hide what happens between
// those times, so the queues are then solved again without it.

#pragma once

#include <map>
#include <span>
#include <vector>

#include "models/network/flow/footprint.hpp"
#include "models/network/sharing/queue_solver.hpp"
#include "models/network/sharing/standing.hpp"

namespace tenantsim {

/// One transfer among the queues.
struct Claimant {
  const Footprint* footprint = nullptr;
  SenderId sender;  ///< Invalid unless it is fast-forwarded.
  double duty_cycle = 1;
  int owner = kBulkTraffic;
  int group = 0;    ///< Equal for the transfers of one job's step, which take turns and so do not block each other.
  int repeats = 1;  ///< How many transfers of its step it stands for.
  /// By link of its footprint: the part of its load that counts. Empty if all of it does.
  std::vector<double> presence;
};

class StandingSolver {
 public:
  StandingSolver(std::size_t resources, std::span<const double> lane_weights);

  /// Returns a standing for each claimant. `can_fill` has a flag for each resource.
  std::vector<Standing> solve(std::span<const Claimant* const> claimants, const std::vector<bool>& can_fill);

  const CapCount& cap_count() const { return queues_.cap_count(); }

 private:
  using Index = QueueSolver::Index;

  /// A claimant in the present solve.
  struct Member {
    const Claimant* claimant = nullptr;
    Standing* standing = nullptr;
    std::size_t first_link = 0;  ///< In `links_`.
    Index first_window = 0;
  };
  /// The traffic of one member on a link, or from it into the link that stops it.
  struct Feed {
    Index member = 0;
    double load = 0;
  };

  Index link_of(const Member& member, std::size_t link) const { return links_[member.first_link + link]; }
  bool crosses(const Member& member, Index link) const;
  void add_links(Member& member, const std::vector<bool>& can_fill);
  void add_windows(Member& member, const std::map<std::uint64_t, int>& in_queue);
  void solve_members(const std::vector<bool>& can_fill);
  void list_feeds();
  void find_weights();
  void find_blockages(Index index);
  void add_blockage(const Member& member, Index link, double rate, bool also_at_root);
  double reach(std::span<const Index> chain, const Feed& largest, double share) const;
  bool is_passing_incast(const Member& member) const;

  std::size_t lanes_;
  QueueSolver queues_;
  std::vector<Member> members_;        ///< Numbered like the solver's senders.
  std::vector<Index> links_;           ///< Each member's, in the order of its footprint.
  std::vector<Index> index_of_;        ///< By resource and lane.
  std::vector<ResourceId> resources_;  ///< By link.
  std::vector<std::vector<Feed>> feeds_;
  std::vector<bool> held_back_;  ///< By member: whether a blockage sets its rate.
};

}  // namespace tenantsim
