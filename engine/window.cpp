#include "engine/window.hpp"

#include <algorithm>
#include <map>

#include "engine/network.hpp"
#include "engine/window_jobs.hpp"
#include "models/network/packet/skip/played.hpp"
#include "sim/statistics.hpp"

namespace tenantsim {
namespace {

/// A choice. One event here can be a microsecond of packets, so progress is reported after only a few.
constexpr std::uint64_t kWindowEventsPerProgressReport = 64;

/// One engine, as a window uses it.
struct WindowEngine {
  EventQueue& events;
  TransferEngine& engine;
  SentBytes sent;
  std::function<double()> spent;  ///< The part of its allowance of work that it has used, if it has one.
};

WindowResults simulate_window(const WindowEngine& on, const Testbed& testbed, const WindowTraffic& traffic,
                              Window window, const std::function<void(double)>& progress) {
  EventQueue& events = on.events;
  TransferEngine& engine = on.engine;
  const std::span<const TimedTransfer> transfers = traffic.transfers;
  WindowJobs jobs(events, engine, on.sent, traffic.jobs, testbed);
  std::vector<TransferResult> results(transfers.size());
  std::vector<TransferId> ids;
  Timer next_start(events, Stage::kArrival, [&] {
    while (ids.size() < transfers.size() && transfers[ids.size()].start <= events.now()) {
      const std::size_t i = ids.size();
      engine.send(ids.emplace_back(engine.open(transfers[i].transfer, [&, i] {
        results[i] = {.bytes = transfers[i].transfer.sender_bytes, .end = events.now()};
        engine.close(ids[i]);
      })));
    }
    if (ids.size() < transfers.size()) next_start.set(transfers[ids.size()].start);
  });
  next_start.request();

  const auto simulate_until = [&](const Time& stop) {
    for (std::uint64_t fired = 1; events.fire_next(stop, Stage::kFault); ++fired) {
      if (fired % kWindowEventsPerProgressReport != 0) continue;
      const Duration elapsed = events.now() - window.from;
      const double spent = on.spent ? on.spent() : 0;
      if (spent >= 1) {
        window.until = std::min(window.until, window.from + kMillisecond * (elapsed.ns / kMillisecond.ns + 1));
        window.settled = std::min(window.settled, window.until);
      }
      if (progress) progress(std::clamp(spent, elapsed.seconds() / (window.until - window.from).seconds(), 1.0));
    }
    events.advance_to(stop);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (!results[i].end) results[i].bytes = on.sent(ids[i], transfers[i].transfer);
    }
  };
  Timer warmup_end(events, Stage::kEnd, [] {});  // Stops the packet engine from running past the warm-up.
  warmup_end.set(window.settled);
  simulate_until(window.settled);
  const std::vector<TransferResult> after_warmup = results;
  simulate_until(window.until);

  for (std::size_t i = 0; i < results.size(); ++i) {
    TransferResult& result = results[i];
    const Transfer& transfer = transfers[i].transfer;
    // Links inside nodes are not simulated, and only cap the rate.
    const double max_rate = transfer.least_s > 0 ? transfer.sender_bytes / transfer.least_s : kUnlimited;
    const auto rate = [&](double bytes, Duration time) {
      return Rate{std::min(max_rate, ratio(bytes, time.seconds()))};
    };
    result.rate = rate(result.bytes, result.end.value_or(window.until) - transfers[i].start);
    result.settled_rate = rate(result.bytes - after_warmup[i].bytes, window.until - window.settled);
  }
  return {std::move(results), jobs.finish(), window.until};
}

}  // namespace

LinkMap links_of(const Testbed& testbed) {
  return {testbed.topology, testbed.fabric.model(), testbed.seed, testbed.traffic, testbed.fabric.tcp};
}

Transfer single_flow(Flow flow, std::uint64_t key, std::size_t tenant) {
  return {.key = key, .flows = {flow}, .sender_bytes = flow.bytes, .tenant = tenant};
}

double packets_in(const Testbed& testbed, std::span<const TimedTransfer> transfers, const Window& window) {
  const double mtu = testbed.fabric.model().mechanisms->framing.mtu.value();
  std::map<EndpointId, double> offered;
  for (const TimedTransfer& timed : transfers) {
    timed.transfer.for_each_sender([&](EndpointId nic, double bytes) { offered[nic] += std::max(bytes, mtu); });
  }
  double total = 0;
  for (const auto& [nic, bytes] : offered) {
    const Rate rate = testbed.topology[testbed.topology[nic].link].rate;
    total += std::min(bytes, rate.bytes_per_s * (window.until - window.from).seconds());
  }
  return total / mtu;
}

double least_packets_played(const Testbed& testbed, const WindowTraffic& traffic, const Window& window) {
  const double mtu = testbed.fabric.model().mechanisms->framing.mtu.value();
  const double length_s = (window.until - window.from).seconds();
  const auto rate_of = [&](EndpointId nic) { return testbed.topology[testbed.topology[nic].link].rate.bytes_per_s; };
  std::map<EndpointId, double> played;
  const auto add = [&](const Transfer& transfer, double times) {
    transfer.for_each_sender([&](EndpointId nic, double bytes) {
      const double message_s = std::max(bytes, mtu) / rate_of(nic);
      const double sending_s = std::min(times * message_s, length_s);
      const double sender_s = std::min(length_s, transfer.sender_bytes / rate_of(nic));
      played[nic] += sending_s * rate_of(nic) * packets::least_played(testbed.fabric, sending_s, sender_s);
    });
  };
  for (const TimedTransfer& timed : traffic.transfers) add(timed.transfer, 1);
  for (const TimedJob& job : traffic.jobs) {
    for (const Phase& phase : job.later_steps.phases) {
      if (phase.transfer) add(*phase.transfer, (std::min(job.end, window.until) - job.start).seconds() / job.step_s);
    }
  }
  double total = 0;
  for (const auto& [nic, bytes] : played) total += std::min(bytes, rate_of(nic) * length_s);
  return total / mtu;
}

PacketWindow simulate_packets(const Testbed& testbed, const WindowTraffic& traffic, const Window& window,
                              const std::function<void(double)>& progress, std::optional<std::int64_t> most_packets) {
  EventQueue events;
  events.advance_to(window.from);
  LinkMap links = links_of(testbed);
  PacketEngine engine(events, testbed.topology, testbed.fabric, links,
                      {testbed.traffic, testbed.faults, testbed.seed, window.until});
  const auto sent = [&](TransferId id, const Transfer& transfer) {
    double all = 0;
    transfer.for_each_sender([&](EndpointId, double bytes) { all += bytes; });
    return ratio(engine.delivered(id), all) * transfer.sender_bytes;
  };
  const auto spent = [&] {
    return most_packets ? static_cast<double>(engine.played()) / static_cast<double>(*most_packets) : 0;
  };
  return {simulate_window({events, engine, sent, spent}, testbed, traffic, window, progress), engine.report()};
}

WindowResults simulate_flows(const Testbed& testbed, const WindowTraffic& traffic, const Window& window,
                             IterationCounts* counts) {
  EventQueue events;
  events.advance_to(window.from);
  LinkMap links = links_of(testbed);
  Congestion congestion(events, links);
  FlowEngine engine(events, links, congestion);
  const auto sent = [&](TransferId id, const Transfer&) { return *engine.sent(id); };
  WindowResults results = simulate_window({events, engine, sent}, testbed, traffic, window, {});
  if (counts != nullptr) *counts = {.lanes = engine.cap_count(), .queues = congestion.cap_count()};
  return results;
}

std::vector<TransferResult> fast_forward_flows(const Testbed& testbed, std::span<const TimedTransfer> transfers) {
  constexpr std::int64_t kSteps = 1000;
  EventQueue events;
  Network network(
      events, testbed.topology, testbed.fabric.model(),
      {.seed = testbed.seed, .traffic = testbed.traffic, .tcp = testbed.fabric.tcp, .sample_crowds = false});
  std::vector<RunId> runs;
  double shortest_s = kUnlimited;
  for (const TimedTransfer& timed : transfers) {
    const Program program{
        {{.transfer = timed.transfer}}, kSteps, mix(timed.transfer.key, runs.size()), static_cast<int>(runs.size())};
    runs.push_back(network.for_jobs().start(program, [] {}));
    shortest_s = std::min(shortest_s, network.links().alone_s(timed.transfer));
  }
  const Time stop = from_seconds(shortest_s * kSteps / 2);  // None has ended by then.
  while (events.fire_next(stop)) {
  }
  events.advance_to(stop);
  std::vector<TransferResult> results;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const double bytes = network.for_jobs().stop(runs[i]).done * kSteps * transfers[i].transfer.sender_bytes;
    const Rate rate{bytes / stop.seconds()};
    results.push_back({bytes, rate, rate});
  }
  return results;
}

}  // namespace tenantsim
