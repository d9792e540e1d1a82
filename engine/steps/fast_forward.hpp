#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/steps/driver_coupling.hpp"
#include "models/network/flow/link_map.hpp"
#include "models/network/sharing/sampled_sharing.hpp"
#include "models/workload/steps/program.hpp"
#include "sim/event_queue.hpp"
#include "sim/slab.hpp"

namespace tenantsim {

/// Runs programs without simulating their steps. Whenever a program starts or stops, the sampled driver gives the mean
/// step time of each program that this affects, and the program advances at that speed until the next change. A program
/// with many competitors may instead defer its updates to a few periodic checks, so that its cost does not grow with
/// their number.
class FastForward final : public ProgramRunner {
 public:
  /// `flows`, if not null, simulates other transfers on the same links. `defers_updates` is fabric.sample_crowds.
  FastForward(EventQueue& events, LinkMap& links, Congestion& congestion, std::uint64_t seed, FlowEngine* flows,
              bool defers_updates);
  ~FastForward() override;

  RunId start(const Program& program, std::function<void()> on_end) override;
  Progress stop(RunId id) override;
  void throttle(RunId id, Throttle throttle) override;
  RunId start_part(RunId paused, const Program& whole, double fraction, std::function<void()> on_end) override;
  Progress pause(RunId id) override;
  void forget(RunId paused) override;

  /// Fills in the counts of the solvers that it owns.
  void report(IterationCounts& counts) const;

 private:
  struct Run;

  RunId set_up(const Program& program, std::function<void()> on_end);
  void add_transfer(RunId id, std::size_t phase, const Transfer& transfer, std::uint64_t key);
  void join_queues(Run& run);
  void leave_queues(Run& run);
  Progress take_progress(Run& run);
  void update_speeds();
  void set_deferred(Run& run, bool deferred);
  void choose_whether_to_defer(Run& run);
  void check(Run& run);
  bool has_many_competitors(const Run& run) const;
  void update_slowdown(Run& run, std::size_t phase);
  void publish(Run& run);
  void advance(Run& run);
  void apply_step_time(Run& run);
  void attribute_delay(Run& run);

  EventQueue& events_;
  LinkMap& links_;
  Congestion& congestion_;
  std::uint64_t seed_;
  bool defers_updates_;
  SampledSharing sharing_;
  Slab<RunId, std::unique_ptr<Run>> runs_;
  std::vector<Run*> changed_;
  std::vector<SampledSharing::Window> windows_;  ///< Scratch space of publish().
  Timer update_timer_;
  std::optional<DriverCoupling> coupling_;
  CapCount slowdown_cap_count_;
};

}  // namespace tenantsim
