#include "models/scheduler/pass/stranded_gpus.hpp"

#include <algorithm>

#include "models/scheduler/state/group_index.hpp"

namespace tenantsim {
namespace {

bool is_lack_of_room(WaitCause cause) {
  return cause == WaitCause::kCapacity || cause == WaitCause::kFragmentation ||
         cause == WaitCause::kRackFragmentation || cause == WaitCause::kOutage;
}

/// A waiting job, with its segment in nodes.
struct SegmentedJob {
  const JobQueue* queue = nullptr;
  const JobEntry* entry = nullptr;
  int segment = 0;
};

SegmentedJob with_smallest_segment(const SchedulerState& state, PoolId pool) {
  SegmentedJob smallest;
  for (const JobQueue& queue : state.queues.in_use()) {
    if (queue.pool() != pool) continue;
    const JobGroupKey* chosen = nullptr;  // Of a queue's groups with equal segments, the one with the lowest key.
    const GroupIndex& index = *queue.index;
    for (const auto& [class_key, request] : index.classes()) {
      const auto lacks_room = [&](const auto& branch) {
        const KeyedGroup* group = index[branch.second].group;
        return group != nullptr && is_lack_of_room(group->second.clock.cause());
      };
      const auto found = std::ranges::find_if(request.branches, lacks_room);
      if (found == request.branches.end()) continue;
      const auto& [key, group] = *index[found->second].group;
      const JobEntry& entry = state.jobs[group.jobs.front()->id];
      const int segment = state.selector.segment(queue.scope, *entry.job, pool);
      const bool wins_tie = segment == smallest.segment && chosen != nullptr && key < *chosen;
      if (segment > 1 && (smallest.entry == nullptr || segment < smallest.segment || wins_tie)) {
        smallest = {&queue, &entry, segment};
        chosen = &key;
      }
    }
  }
  return smallest;
}

}  // namespace

StrandedGpus stranded_gpus(const SchedulerState& state, PoolId pool) {
  const FreeNodes& free = state.inventory.free_nodes(pool);
  if (!free.has_racks() || free.count_with(free.gpus_per_node()) == 0) return {};
  const auto [queue, entry, segment] = with_smallest_segment(state, pool);
  if (entry == nullptr) return {};
  const FreeNodes repaired = state.inventory.free_once_repaired(pool);
  const FreeNodes& open = state.selector.unbarred(queue->scope, *entry, state.present(pool));
  StrandedGpus stranded;
  for (int rack = 0; rack < open.racks(); ++rack) {
    const int left_over = open.free_in_rack(rack) % segment;
    const int down = repaired.free_in_rack(rack) - free.free_in_rack(rack);
    stranded.all += left_over * open.gpus_per_node();
    if (left_over + down >= segment) stranded.by_faults += left_over * open.gpus_per_node();
  }
  return stranded;
}

}  // namespace tenantsim
