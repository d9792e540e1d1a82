#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "models/network/flow/link_map.hpp"
#include "models/workload/steps/program.hpp"
#include "sim/event_queue.hpp"

namespace tenantsim {

/// Runs programs on links that can fail. When a link that a program uses changes state, the rest of the program is
/// restarted on the routes that exist then, or stalls while there is no route.
class Rerouter final : public ProgramRunner {
 public:
  Rerouter(EventQueue& events, LinkMap& links, ProgramRunner& runner)
      : events_(events), links_(links), runner_(runner) {}

  RunId start(const Program& program, std::function<void()> on_end) override;
  Progress stop(RunId id) override;
  void throttle(RunId id, Throttle throttle) override;
  RunId start_part(RunId paused, const Program& whole, double fraction, std::function<void()> on_end) override;
  Progress pause(RunId id) override;
  void forget(RunId paused) override;

  void links_changed(std::span<const LinkId> changed);
  bool crosses(RunId id, std::span<const LinkId> links) const;

 private:
  struct Run {
    Program program;
    std::function<void()> on_end;
    double fraction = 1;  ///< The part of the program that is to run.
    bool paused = false;
    bool routed = false;  ///< Whether its speed and bundles are those of the present routes.
    Throttle throttle;
    Progress before;  ///< Its progress up to `since`.
    Time since;
    RunId inner;                         ///< Invalid while it is stalled.
    double speed = 1;                    ///< Its time alone without faults ÷ its time alone with them.
    bool fault_free = true;              ///< No fault affects its routes.
    std::vector<std::uint32_t> bundles;  ///< The bundles that it uses, sorted.
  };

  void evaluate_routes(Run& run);
  void resume(Run& run);
  void suspend(Run& run);
  bool crosses(const Run& run, std::span<const LinkId> links) const;
  void pass_throttle(const Run& run);

  EventQueue& events_;
  LinkMap& links_;
  ProgramRunner& runner_;
  std::map<RunId, Run> runs_;
  Slab<RunId, char> ids_;
};

}  // namespace tenantsim
