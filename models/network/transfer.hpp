#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sim/ids.hpp"
#include "sim/random.hpp"
#include "topologies/topology.hpp"

namespace tenantsim {

struct Flow {
  EndpointId source;
  EndpointId destination;
  double bytes = 0;
};

/// All-to-all traffic. Each member sends to each member of its part that is on another node. Listing those flows would
/// take space quadratic in the members.
struct Mesh {
  struct Member {
    EndpointId endpoint;
    int node = 0;
    int part = 0;
    double bytes_per_pair = 0;  ///< The same for all members of a part.
  };

  std::vector<Member> members;  ///< Sorted by part, and within a part by node.

  /// The number for a part that is added next.
  int next_part() const { return members.empty() ? 0 : members.back().part + 1; }

  /// Visits each run of consecutive members that have the same value of `what`.
  template <class Visit>
  static void for_each_run(std::span<const Member> all, int Member::* what, Visit visit) {
    for (std::size_t first = 0, last = 0; first < all.size(); first = last) {
      while (last < all.size() && all[last].*what == all[first].*what) ++last;
      visit(all.subspan(first, last - first));
    }
  }
  template <class Visit>
  void for_each_part(Visit visit) const {
    for_each_run(members, &Member::part, visit);
  }
  /// Numbers the pairs of members from 0, in the same way in every engine.
  std::uint64_t pair_number(const Member& from, const Member& to) const {
    return static_cast<std::uint64_t>((&to - members.data()) * std::ssize(members) + (&from - members.data()));
  }
};

/// Traffic that starts together, and ends when all of it has arrived.
struct Transfer {
  std::uint64_t key = 0;  ///< Identifies its connections in ECMP hashes.
  std::vector<Flow> flows;
  Mesh mesh;
  /// The bytes that its busiest sender sends. The transfer's rate is that sender's, so that links are shared equally
  /// among senders.
  double sender_bytes = 0;
  /// True for a collective, which is a pipeline: all its flows advance at the rate of the slowest, and latency is
  /// hidden. Otherwise the transfer is one flow, whose queue pairs each have their own rate.
  bool lockstep = false;
  /// A lower bound on its time: what its traffic inside the nodes takes.
  double least_s = 0;
  std::size_t tenant = 0;  ///< Index in the traffic plan.

  /// Multiplies all its sizes by `times`.
  void scale(double times) {
    for (Flow& flow : flows) flow.bytes *= times;
    for (Mesh::Member& member : mesh.members) member.bytes_per_pair *= times;
    sender_bytes *= times;
    least_s *= times;
  }

  /// Visits each NIC that sends, with its payload. A NIC may be visited more than once.
  template <class Visit>
  void for_each_sender(Visit visit) const {
    for (const Flow& flow : flows) visit(flow.source, flow.bytes);
    mesh.for_each_part([&](std::span<const Mesh::Member> part) {
      Mesh::for_each_run(part, &Mesh::Member::node, [&](std::span<const Mesh::Member> node) {
        const double bytes = static_cast<double>(part.size() - node.size()) * part.front().bytes_per_pair;
        for (const Mesh::Member& member : node) visit(member.endpoint, bytes);
      });
    });
  }
};

/// What ECMP hashes for one queue pair. Every engine uses this, so that a connection takes the same path in each.
constexpr std::uint64_t connection_hash(std::uint64_t seed, std::uint64_t transfer_key, std::uint64_t flow,
                                        int queue_pair) {
  return mix(mix(mix(mix(key_of("ecmp"), seed), transfer_key), flow), static_cast<std::uint64_t>(queue_pair));
}

using TransferId = Id<Transfer>;

/// A simulated network, of flows or of packets. It takes transfers and reports when they end.
class TransferEngine {
 public:
  TransferEngine() = default;
  TransferEngine(const TransferEngine&) = delete;
  TransferEngine& operator=(const TransferEngine&) = delete;
  virtual ~TransferEngine() = default;

  /// Sets up the transfer's connections. It can then be sent repeatedly, each time after the last has ended. `on_end`
  /// may close it.
  virtual TransferId open(const Transfer& transfer, std::function<void()> on_end) = 0;
  virtual void send(TransferId id) = 0;
  /// Drops whatever is still in flight.
  virtual void close(TransferId id) = 0;
  /// The transfer's time when there is no other traffic.
  virtual double alone_s(TransferId id) const = 0;
  /// Says that its owner spends only this fraction of its time on transfers, so an error in their times matters less.
  virtual void set_share(TransferId /*id*/, double /*share*/) {}
  /// The payload that its busiest sender has sent since it was opened, if the engine tracks that.
  virtual std::optional<double> sent(TransferId /*id*/) const { return std::nullopt; }
};

}  // namespace tenantsim
