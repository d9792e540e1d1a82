// A job that fits under one group of leaves goes there. Any other job has to use uplinks, and takes the least loaded.

#include <algorithm>

#include "models/scheduler/placements/selection.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

class LeastCongested : public Placement {
 public:
  std::vector<NodeShare> place(const Job& job, Vacancies vacancies) override {
    Selection selection(job, vacancies.nodes);
    if (selection.whole_wanted() == 0) selection.rest_to_fullest(vacancies.nodes);
    if (selection.nodes_wanted() == 0) return selection.finish();

    std::vector<GroupRoom>& rooms = finder_.rooms_by_group(vacancies, selection.rest_wanted());
    std::ranges::stable_sort(rooms, {}, [&](const GroupRoom& room) {
      const bool enough = selection.room_in(room) >= selection.nodes_wanted();
      // The busiest uplinks are best for a job that needs none, which leaves quiet ones for those that do.
      const double load = view->uplink_load(room.group);
      return std::tuple(!enough, enough ? -load : load, enough ? selection.room_in(room) : -selection.room_in(room));
    });
    for (auto room = rooms.begin(); selection.nodes_wanted() > 0; ++room) selection.fill_from(*room, vacancies);
    return selection.finish();
  }

 private:
  RoomFinder finder_;
};

const Registry<PlacementKind>::Add kCongestion(
    {.name = "congestion",
     .help = "under one group of leaf switches, or else under those with the least loaded uplinks",
     .make = make_part<Placement, LeastCongested>,
     .reads_topology = true,
     .reads_load = true});

}  // namespace
}  // namespace tenantsim
