#include <algorithm>
#include <span>

#include "models/scheduler/placements/selection.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

/// Takes the groups with the most room until one can hold the rest of the job, and then the smallest such group, which
/// keeps large gaps for large jobs. Returns the number of groups, or nothing if they have too little room.
std::optional<int> fill_groups(std::span<const GroupRoom> rooms, const Vacancies& vacancies, Selection& selection) {
  std::vector<bool> taken;  // Made only for a job that needs several groups.
  int used = 0;
  for (; selection.nodes_wanted() > 0; ++used) {
    if (used == std::ssize(rooms)) return std::nullopt;
    std::size_t chosen = rooms.size();
    std::tuple<bool, int, int> best;
    for (std::size_t i = 0; i < rooms.size(); ++i) {
      const int nodes = selection.room_in(rooms[i]);
      const bool enough = nodes >= selection.nodes_wanted();
      const std::tuple preference(!enough, enough ? nodes : -nodes, rooms[i].free);
      if ((chosen == rooms.size() || preference < best) && (used == 0 || !taken[i]))
        std::tie(chosen, best) = std::pair(i, preference);
    }
    selection.fill_from(rooms[chosen], vacancies);
    if (selection.nodes_wanted() == 0) continue;
    taken.resize(rooms.size());
    taken[chosen] = true;
  }
  return used;
}

class FewestLeaves : public Placement {
 public:
  std::vector<NodeShare> place(const Job& job, Vacancies vacancies) override {
    const Selection empty(job, vacancies.nodes);
    Selection best = empty;
    if (best.whole_wanted() == 0) best.rest_to_fullest(vacancies.nodes);
    if (best.nodes_wanted() == 0) return best.finish();

    const std::vector<GroupRoom>& rooms = finder_.rooms_by_group(vacancies, best.rest_wanted());
    const std::optional<int> fewest = fill_groups(rooms, vacancies, best);
    if (fewest == 1 || rooms.front().pod == rooms.back().pod) return best.finish();
    for (auto first = rooms.begin(); first != rooms.end();) {  // One pod, if that costs no more leaves.
      const auto last = std::find_if(first, rooms.end(), [&](const GroupRoom& room) { return room.pod != first->pod; });
      Selection in_pod = empty;
      if (fill_groups({first, last}, vacancies, in_pod) == fewest) return in_pod.finish();
      first = last;
    }
    return best.finish();
  }

 private:
  RoomFinder finder_;
};

const Registry<PlacementKind>::Add kTopology(
    {.name = "topology",
     .help = "under as few leaf switches as possible, and in one pod if that needs no more of them",
     .make = make_part<Placement, FewestLeaves>,
     .reads_topology = true});

}  // namespace
}  // namespace tenantsim
