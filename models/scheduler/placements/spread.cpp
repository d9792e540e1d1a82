#include <algorithm>
#include <functional>

#include "models/scheduler/placements/selection.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

class Spread : public Placement {
 public:
  std::vector<NodeShare> place(const Job& job, Vacancies vacancies) override {
    Selection selection(job, vacancies.nodes);
    std::vector<GroupRoom>& rooms = finder_.rooms_by_group(vacancies, 0);
    std::ranges::stable_sort(rooms, std::greater(), &GroupRoom::free);
    while (!rooms.empty() && rooms.front().free > 0) {  // Each group in turn gives its first free node.
      for (GroupRoom& room : rooms) {
        if (room.free == 0) break;
        const NodeId taken = room.first_free;
        if (!selection.take_free(taken)) return selection.finish();
        each_free_in(room, vacancies, [&](NodeId node) { return (room.first_free = node) == taken; });
        --room.free;
      }
    }
    for (int gpus = vacancies.nodes.gpus_per_node() - 1; selection.rest_wanted() > 0; --gpus) {
      vacancies.nodes.each_with(gpus, [&](NodeId node) { return selection.take_for_rest(node); });
    }
    return selection.finish();
  }

 private:
  RoomFinder finder_;
};

const Registry<PlacementKind>::Add kSpread(
    {.name = "spread",
     .help = "over as many leaf switches as possible; a remainder of less than a node goes to the emptiest node",
     .make = make_part<Placement, Spread>,
     .reads_topology = true});

}  // namespace
}  // namespace tenantsim
