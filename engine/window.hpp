// Simulates given transfers and jobs for a short time, with no scheduler, and measures how much each sends.

#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "models/network/packet/packet_engine.hpp"
#include "models/network/sharing/iteration_caps.hpp"
#include "models/workload/steps/program.hpp"

namespace tenantsim {

struct Window {
  Time from;
  Time settled;  ///< The end of the warm-up, in which congestion control converges.
  Time until;
};

struct TimedTransfer {
  Transfer transfer;
  Time start;
};

/// The result of a transfer. Bytes and rates are those of its busiest sender's payload.
struct TransferResult {
  double bytes = 0;
  Rate rate;          ///< From its start until it or the window ended.
  Rate settled_rate;  ///< From the end of the warm-up until the end of the window.
  std::optional<Time> end;
};

/// A job that computes and communicates in turn.
struct TimedJob {
  Program first_step;  ///< What is left of the step that it is in at `start`.
  Program later_steps;
  Time start;
  Time end;
  double step_s = 0;  ///< With the network to itself.
  double share = 1;   ///< The part of that which its transfers take.
};

/// What a job did. It communicates whenever one of its transfers is under way, even if it also computes.
struct JobActivity {
  static constexpr std::size_t kMaxSpans = 1000;

  std::vector<std::pair<Time, Time>> spans;  ///< The first periods in which it communicated.
  Duration communicating;
  double bytes = 0;              ///< The payload of each transfer's busiest sender, summed.
  std::vector<Time> step_marks;  ///< When the last transfer of each step ended.
};

/// The network on which a window is simulated.
struct Testbed {
  const Topology& topology;
  const FabricConfig& fabric;
  TrafficPlan traffic;
  std::vector<LinkFault> faults;
  std::uint64_t seed = 0;
  double jitter = 0;  ///< Of the jobs' compute times.
};

struct WindowTraffic {
  std::span<const TimedTransfer> transfers;  ///< In the order of their starts.
  std::span<const TimedJob> jobs;
};

struct WindowResults {
  std::vector<TransferResult> transfer_results;
  std::vector<JobActivity> activities;
  Time until;
};

struct PacketWindow : WindowResults {
  NetworkReport report;
};

LinkMap links_of(const Testbed& testbed);

/// One flow, as a transfer.
Transfer single_flow(Flow flow, std::uint64_t key, std::size_t tenant);

/// An estimate of the most packets that the senders could send in the window.
double packets_in(const Testbed& testbed, std::span<const TimedTransfer> transfers, const Window& window);
/// An estimate of the packets that the window plays, if it skips as many as it can.
double least_packets_played(const Testbed& testbed, const WindowTraffic& traffic, const Window& window);

// These throw RunError.

/// Once it has played `most_packets`, it ends the window at the next whole millisecond. Transfers then have no
/// `settled_rate`, if that is before the window has settled.
PacketWindow simulate_packets(const Testbed& testbed, const WindowTraffic& traffic, const Window& window,
                              const std::function<void(double)>& progress = {},
                              std::optional<std::int64_t> most_packets = {});
/// Ignores the testbed's faults. `counts`, if given, receives the iteration counts of the solvers.
WindowResults simulate_flows(const Testbed& testbed, const WindowTraffic& traffic, const Window& window,
                             IterationCounts* counts = nullptr);
/// The rates that fast-forward gives jobs that repeat these transfers without a pause. Ignores the testbed's faults.
std::vector<TransferResult> fast_forward_flows(const Testbed& testbed, std::span<const TimedTransfer> transfers);

}  // namespace tenantsim
