// Head-of-line blocking, on a fabric that is lossless and has no congestion control.
//
// A flow takes part once it has had time to fill its share of the buffers on its path; until then they hide it. The
// steady rates of the flows that take part (spillback.hpp) become their caps in the max-min solver, which goes on
// sharing the links among all the traffic.

#pragma once

#include <functional>
#include <span>
#include <vector>

#include "models/network/flow/lane_solver.hpp"
#include "models/network/flow/link_map.hpp"
#include "models/network/flow/spillback.hpp"
#include "sim/event_queue.hpp"
#include "sim/indexed_heap.hpp"

namespace tenantsim {

class Blocking {
 public:
  /// One queue pair of a flow.
  struct Sender {
    std::vector<Hop> path;
    std::size_t lane = 0;
    double weight = 1;
    double cap = kUnlimited;
    double bytes = 0;
    double window = kUnlimited;
  };

  /// `on_due` is told when update() has to be called although nothing else has changed.
  Blocking(EventQueue& events, const LinkMap& links, LaneSolver& solver, std::function<void()> on_due);

  void add(DemandId demand, const Sender& sender);
  void remove(DemandId demand);

  /// Follows each solve, and is told whether that moved any rate. Says whether the solver has to run again.
  bool update(bool rates_moved);

 private:
  static constexpr std::size_t kNone = SIZE_MAX;

  struct Entry {
    Sender sender;
    bool sending = false;
    Duration filling;
    std::size_t position = kNone;  ///< In `filled_`.
    double rate = 0;               ///< Its steady rate, as last found.
  };
  struct Queue {
    double weight = 0;         ///< Of the senders that cross it.
    std::size_t link = kNone;  ///< In the spillback model that is being built.
  };

  Queue& queue(const Hop& hop, std::size_t lane) { return queues_[hop.resource.index() * lanes_ + lane]; }
  void time_filling(DemandId demand);
  void note_change(const Entry& entry);
  bool recompute();

  EventQueue& events_;
  LaneSolver& solver_;
  std::size_t lanes_;
  std::vector<Queue> queues_;
  std::vector<Entry> entries_;  ///< By demand.
  std::vector<DemandId> added_;
  IndexedHeap<DemandId, Time> filling_;
  std::vector<DemandId> filled_;
  std::size_t changes_ = 0;  ///< Since the caps were last found.
  Time due_ = kNever;
  int repeats_ = 0;
  Spillback model_;
  Timer timer_;
};

}  // namespace tenantsim
