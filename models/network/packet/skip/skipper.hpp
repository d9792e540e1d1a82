// Skips the packets of steady states (docs/concepts/fabrics.md). The transfers in progress are divided into groups that
// share no link. A transfer that begins or ends dissolves the groups that it touches, and their transfers are loose
// until they are grouped again.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "models/network/packet/skip/footprints.hpp"
#include "models/network/packet/skip/part.hpp"
#include "models/network/transfer.hpp"
#include "sim/indexed_heap.hpp"
#include "sim/slab.hpp"

namespace tenantsim::packets {

class Skipper {
 public:
  /// `on_end` is called for a transfer whose last packets are skipped.
  Skipper(PacketNetwork& network, Time horizon, std::function<void(TransferId, Time)> on_end);

  /// `alone` is about the time that the transfer takes when there is no other traffic.
  void open(TransferId id, SlicedTransfer& transfer, Duration alone);
  void set_share(TransferId id, double share) { tracked(id).member.set_share(share); }
  /// Begins the transfer's next message, which the next run() releases or skips.
  void send(TransferId id, Time now);
  /// A connection that no other waits for has delivered its message, or the whole transfer has.
  void on_sender_end(TransferId id, Time time);
  void close(TransferId id, Time now);

  /// No packet event at or after this time may be processed before run() is called.
  Time next_due() const;
  /// Call this after the cluster's events of an instant, and before its packet events.
  void run(Time now, Time next_event);

  /// Credits the packets that have been skipped so far to one transfer's connections.
  void bring_up_to_date(TransferId id, Time now);
  /// The same for all transfers, and for the tenants' tallies.
  void bring_up_to_date(Time now);
  /// NetworkReport::skip_error, of the rests that have ended.
  double largest_error() const { return largest_error_; }

 private:
  struct Group;
  using GroupId = Id<Group>;
  struct Tracked {
    Member member;
    std::uint64_t serial = 0;
    bool is_brief = false;  ///< It would end before it could be found steady.
    bool is_loose = false;
    bool is_unreleased = false;
    std::optional<std::uint64_t> came_from;
    std::optional<Footprint> footprint;
    GroupId group;
  };
  struct Group {
    std::vector<TransferId> transfers;
    std::vector<Index> resources;
    std::unique_ptr<Part> part;  ///< Null if all its packets must be played.
    bool has_changed = false;
  };

  Tracked& tracked(TransferId id) { return *transfers_[id.index()]; }
  const Footprint& footprint_of(TransferId id);
  void follow_faults(Time now);
  void loosen(TransferId id);
  void dissolve(GroupId id, Time now);
  void finish_rest(TransferId id, Time now);
  std::vector<std::vector<TransferId>> connected_loose_transfers();
  void form(std::vector<TransferId> transfers, Time now, Time next_event);
  std::vector<Index> resources_of(std::span<const TransferId> transfers);
  void wake(std::vector<TransferId> transfers, Time now);

  PacketNetwork& network_;
  Time horizon_;
  std::function<void(TransferId, Time)> on_end_;
  Duration regroup_delay_;
  std::optional<Footprints> footprints_;
  Time footprints_until_ = kNever;
  CourseMemory memory_;
  std::vector<std::unique_ptr<Tracked>> transfers_;  ///< By id.
  std::uint64_t opened_ = 0;
  Slab<GroupId, Group> groups_;
  IndexedHeap<GroupId, Time> due_;  ///< Of every group.
  std::vector<GroupId> group_of_;   ///< By resource.
  std::vector<Index> first_user_;   ///< By resource. Used only while grouping.
  std::vector<TransferId> loose_;
  std::vector<TransferId> unreleased_;
  Time regroup_at_ = kNever;
  double largest_error_ = 0;
  bool has_ended_any_ = false;
};

}  // namespace tenantsim::packets
