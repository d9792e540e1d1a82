// Connects the parts of the packet engine, and runs their event loop.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "models/network/packet/cell_fabric.hpp"
#include "models/network/packet/link_fault_schedule.hpp"
#include "models/network/packet/link_series.hpp"
#include "models/network/packet/nics.hpp"
#include "models/network/packet/skip/counts.hpp"

namespace tenantsim::packets {

class PacketNetwork {
 public:
  /// If the run has a fixed end (`has_end`), traffic that can never arrive gives a warning. Otherwise it is a RunError.
  PacketNetwork(const PacketNetworkConfig& config, std::vector<LinkFault> faults, bool has_end,
                std::function<void(Index)> on_progress);

  Nics& nics() { return nics_; }
  const Nics& nics() const { return nics_; }
  CellFabric& cells() { return cells_; }
  Ports& ports() { return ports_; }
  const Forwarding& forwarding() const { return forwarding_; }
  SkippedCounts& skipped_counts() { return skipped_counts_; }
  const PacketNetworkConfig& config() const { return config_; }

  Time now() const { return origin_.value_or(Time{}) + Duration{wheel_.tick()}; }
  Picos clock_at(Time time) const { return picos(time - *origin_); }
  /// Moves the clock to `time`. No event may be due before it. The first call starts the clock.
  void advance(Time time);
  /// The time of the next event. Faults and deadlock checks count only while a transfer is in
  /// progress (`busy`).
  Time next(bool busy) const;
  /// Processes the events before `limit`. Its callbacks may lower the limit meanwhile.
  void process(const Time& limit, const bool& busy);
  /// The earliest time since which all these ports have been idle, which is now if one of them is not.
  Time idle_since(std::span<const Index> ports) const;
  /// Fills the queues of idle ports: sets the clock back to `from`, calls `start`, and plays what that sends up to now.
  /// The links do not count those packets. Events that were already pending are not affected.
  void warm_up(Time from, std::span<const Index> ports, const std::function<void()>& start);

  /// When the state of a link, or what the switches know of it, changes next.
  Time next_fault_change() const { return faults_.next_change(); }

  NetworkReport report(Time until);

 private:
  struct Batch;

  void handle(std::span<Event> events);
  void prefetch(const Batch& batch) const;
  void handle(const Event& event);
  void at_switch(Index from, Packet& packet);
  void on_credit(const Event& event);
  void on_give_up(const std::string& message);
  void run_periodic_tasks();
  void sample_steps_before(Time time);
  /// Records the links' counts up to `until`. Returns whether any was not zero.
  bool sample(Time until);
  std::optional<std::string> check_for_deadlock() const;
  std::vector<std::string> storm_warnings(const NetworkReport& report) const;
  std::string where_lost() const;

  const PacketNetworkConfig& config_;
  TimingWheel wheel_;
  Buffers buffers_;
  Ports ports_;
  Forwarding forwarding_;
  CellFabric cells_;
  Nics nics_;
  LinkFaultSchedule faults_;
  LinkSeries series_;
  SkippedCounts skipped_counts_;
  std::unique_ptr<TimingWheel> warm_up_wheel_;
  bool outgrows_cache_;
  bool has_end_;
  std::optional<std::string> gave_up_;  ///< The message of the first sender that ran out of retries.
  std::optional<Time> origin_;
  Time sampled_until_;
  Time next_deadlock_check_;
  Time next_periodic_task_;
  Duration deadlock_check_gap_;
  std::int64_t hops_at_last_check_ = 0;
};

}  // namespace tenantsim::packets
