#include "models/scheduler/placements/selection.hpp"

#include <algorithm>

namespace tenantsim {

void RoomFinder::find_runs(std::span<const Locality> localities) {
  run_ends_.resize(localities.size());
  for (std::size_t node = localities.size(); node-- > 0;) {
    const Locality& own = localities[node];
    const bool goes_on =
        node + 1 < localities.size() && localities[node + 1].group == own.group && localities[node + 1].pod == own.pod;
    run_ends_[node] = goes_on ? run_ends_[node + 1] : static_cast<int>(node) + 1;
    if (own.group >= std::ssize(positions_)) positions_.resize(to_index(own.group) + 1, -1);
  }
}

GroupRoom& RoomFinder::room_at(const Locality& locality) {
  int& position = positions_[to_index(locality.group)];
  if (position < 0) {
    position = static_cast<int>(rooms_.size());
    rooms_.emplace_back().group = locality.group;
  }
  GroupRoom& room = rooms_[to_index(position)];
  room.pod = locality.pod;
  return room;
}

std::vector<GroupRoom>& RoomFinder::rooms_by_group(const Vacancies& vacancies, int rest) {
  if (run_ends_.empty()) find_runs(vacancies.localities);
  const FreeNodes& nodes = vacancies.nodes;
  const int per_node = nodes.gpus_per_node();
  rooms_.clear();
  for (int gpus = rest > 0 ? rest : per_node; gpus <= per_node; ++gpus) {
    if (nodes.count_with(gpus) == 0) continue;
    for (NodeId node = nodes.next_with(gpus, 0); node.valid(); node = nodes.next_with(gpus, run_ends_[node.index()])) {
      GroupRoom& room = room_at(vacancies.localities[node.index()]);
      if (gpus == per_node) {
        if (room.free == 0) room.first_free = node;
        room.free += nodes.count_with(gpus, node, run_ends_[node.index()]);
      } else if (!room.partial) {
        room.partial = node;
      }
    }
  }
  for (const GroupRoom& room : rooms_) positions_[to_index(room.group)] = -1;
  if (!std::ranges::is_sorted(rooms_, {}, &GroupRoom::group)) std::ranges::sort(rooms_, {}, &GroupRoom::group);
  return rooms_;
}

}  // namespace tenantsim
