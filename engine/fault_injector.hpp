#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "engine/job_lifecycle.hpp"
#include "engine/service_lifecycle.hpp"
#include "models/reliability/fault_generator.hpp"

namespace tenantsim {

/// Injects each fault at its time, and simulates what follows: detection by a health check, repair and acceptance test.
class FaultInjector {
 public:
  /// `planes` may be null if repairs move no data. Throws SettingError if there would be too many faults.
  FaultInjector(JobLifecycle& jobs, std::deque<ServiceLifecycle>& services, const Planes* planes, Outcome& outcome);

  /// The faults that have not ended, oldest first.
  std::vector<const Fault*> standing() const;

 private:
  /// A fault that has not ended.
  struct ActiveFault {
    Fault fault;
    std::size_t record = 0;
    Random random;
    std::vector<ClosureId> closures;
    bool avoided = false;  ///< Switches route around its links.
    std::optional<Timer> next;
    std::optional<Timer> converge;
    std::optional<Stream> stream;
  };

  Time now() const { return context_.events.now(); }
  void schedule_next(ActiveFault& active, Duration time, std::function<void()> action);
  void inject_due();
  bool is_redundant(const Fault& fault) const;
  void inject(ActiveFault& active);
  void end(ActiveFault& active);

  void take_out_of_service(ActiveFault& active, Duration expected);
  void return_to_service(ActiveFault& active);
  Duration repair_time(const Fault& fault) const;
  void fail_nodes(ActiveFault& active);
  void repair(ActiveFault& active);
  void run_acceptance_test(ActiveFault& active);

  NodeId node_of(LinkId link) const;
  void change_links(ActiveFault& active, int sign);
  void update_links(std::span<const LinkId> links);
  void fail_links(ActiveFault& active);
  /// `under_storage` is the link that has cut its storage traffic, if that is what has stalled.
  void time_out(JobId job, LinkId under_storage = {});

  void check_all();
  void check_job(JobId job);
  /// Starts a health check. When it ends, it may detect each of these slowdowns that is still active.
  void check(std::vector<std::size_t> suspects);
  void detect(ActiveFault& active);

  JobLifecycle& jobs_;
  RunContext& context_;
  const FaultsConfig& config_;
  std::deque<ServiceLifecycle>& services_;
  const Planes* planes_;
  Outcome& outcome_;
  FaultGenerator generator_;
  std::map<std::size_t, ActiveFault> active_;  ///< By their records.
  std::map<LinkId, std::vector<const ActiveFault*>> on_links_;
  std::vector<int> outages_of_node_;  ///< By node: how many faults keep the whole node out of service.
  std::list<Timer> checks_;
  Timer next_fault_;
  Timer next_check_;
};

}  // namespace tenantsim
