#pragma once

#include <optional>
#include <vector>

#include "models/scheduler/parts.hpp"

namespace tenantsim {

/// The room for a job under one set of leaves.
struct GroupRoom {
  int group = 0;
  int pod = 0;
  int free = 0;  ///< Its nodes that have all their GPUs free.
  NodeId first_free;
  std::optional<NodeId> partial;  ///< The fullest node in use with room for the job's remainder.
};

/// Visits the free nodes of a room, lowest number first, for as long as `visit` returns true.
template <class Visit>
void each_free_in(const GroupRoom& room, const Vacancies& vacancies, Visit visit) {
  NodeId node = room.first_free;
  for (int left = room.free; left > 0;
       node = vacancies.nodes.next_with(vacancies.nodes.gpus_per_node(), node.value() + 1)) {
    if (vacancies.localities[node.index()].group == room.group && (!visit(node) || --left == 0)) return;
  }
}

/// The nodes chosen so far for a job, which takes whole nodes and one more for the remainder (the "rest") of its GPUs.
class Selection {
 public:
  Selection(const Job& job, const FreeNodes& nodes)
      : per_node_(nodes.gpus_per_node()), whole_(job.gpus / per_node_), rest_(job.gpus % per_node_) {}

  int whole_wanted() const { return whole_; }
  int rest_wanted() const { return rest_; }
  int nodes_wanted() const { return whole_ + (rest_ > 0 ? 1 : 0); }

  /// Takes a free node whole or, once there are enough of those, for the rest. Says whether more nodes are wanted.
  bool take_free(NodeId node) {
    if (whole_ == 0) return take_for_rest(node);
    shares_.push_back({node, per_node_});
    --whole_;
    return nodes_wanted() > 0;
  }

  bool take_for_rest(NodeId node) {
    shares_.push_back({node, rest_});
    rest_ = 0;
    return nodes_wanted() > 0;
  }

  /// Puts the rest on the fullest node in use that has room for it, lowest number first, if there is one.
  void rest_to_fullest(const FreeNodes& nodes) {
    for (int gpus = rest_; rest_ > 0 && gpus < per_node_; ++gpus) {
      nodes.each_with(gpus, [&](NodeId node) {
        take_for_rest(node);
        return false;
      });
    }
  }

  /// How many nodes of a group the job could use.
  int room_in(const GroupRoom& room) const { return room.free + (room.partial && rest_ > 0 ? 1 : 0); }

  void fill_from(const GroupRoom& room, const Vacancies& vacancies) {
    if (room.partial && rest_ > 0) take_for_rest(*room.partial);
    if (nodes_wanted() > 0) each_free_in(room, vacancies, [&](NodeId node) { return take_free(node); });
  }

  std::vector<NodeShare> finish() { return std::move(shares_); }

 private:
  int per_node_;
  int whole_;
  int rest_;
  std::vector<NodeShare> shares_;
};

/// Counts the free nodes of each group, a run of consecutive nodes at a time. It serves one cluster.
class RoomFinder {
 public:
  /// The groups with any room, in order. Valid until the next call.
  std::vector<GroupRoom>& rooms_by_group(const Vacancies& vacancies, int rest);

 private:
  void find_runs(std::span<const Locality> localities);
  GroupRoom& room_at(const Locality& locality);

  std::vector<int> run_ends_;   ///< By node: the next node that is in another group or pod.
  std::vector<int> positions_;  ///< By group: its place in `rooms_`, or -1.
  std::vector<GroupRoom> rooms_;
};

}  // namespace tenantsim
