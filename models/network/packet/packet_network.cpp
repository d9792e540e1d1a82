#include "models/network/packet/packet_network.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "models/network/packet/deadlock.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim::packets {
namespace {

/// 64 bits of picoseconds last 106 days, and timers need room beyond the present.
constexpr Duration kLongestRun = kDay * 50;
/// Above this many ports, their state is taken not to fit in the processor's cache, and prefetching pays. A choice that
/// affects only speed.
constexpr std::size_t kPortsInCache = 1024;
/// The time between deadlock checks, which doubles while no packet moves. A choice: a check reads every port.
constexpr Duration kDeadlockCheckInterval = kMillisecond;
/// A lane counts as deadlocked only after it has been stopped for half that interval, and for this many round trips. A
/// credit or a resume that is in flight arrives within one, and the rest is margin.
constexpr int kDeadlockRoundTrips = 4;

}  // namespace

/// Some events of one tick, and a bit for each in the set of its kind.
struct PacketNetwork::Batch {
  static_assert(TimingWheel::kChunkEvents <= 32);
  static_assert(to_index(Event::Kind::kAtSwitch) == 0 && to_index(Event::Kind::kAtNic) == 1 &&
                to_index(Event::Kind::kPortFree) == 2);

  explicit Batch(std::span<Event> all) : events(all.data()) {
    // The two bits of each kind are collected apart, which needs no branch.
    std::uint32_t low = 0;
    std::uint32_t high = 0;
    for (const Event& event : all | std::views::reverse) {
      const auto kind = std::min(static_cast<std::uint32_t>(event.kind), 3U);
      low = low << 1U | (kind & 1U);
      high = high << 1U | kind >> 1U;
    }
    at_switch = ~low & ~high & UINT32_MAX >> (32 - all.size());
    at_nic = low & ~high;
    port_free = ~low & high;
    others = low & high;
  }

  template <class Visit>
  [[gnu::always_inline]] void for_each(std::uint32_t set, Visit visit) const {
    for (; set != 0; set &= set - 1) visit(events[std::countr_zero(set)]);
  }

  const Event* events;
  std::uint32_t port_free = 0;
  std::uint32_t at_switch = 0;
  std::uint32_t at_nic = 0;
  std::uint32_t others = 0;
};

PacketNetwork::PacketNetwork(const PacketNetworkConfig& config, std::vector<LinkFault> faults, bool has_end,
                             std::function<void(Index)> on_progress)
    : config_(config),
      buffers_(config, wheel_),
      ports_(config, wheel_, buffers_, nics_, cells_),
      forwarding_(config, wheel_, ports_),
      cells_(config, wheel_, buffers_, ports_, forwarding_),
      nics_(config, wheel_, ports_,
            {std::move(on_progress),
             [this](Picos stalled_for) { return !faults_.may_improve(now(), {stalled_for / kPicosPerNs}); },
             [this](const std::string& message) { on_give_up(message); }}),
      faults_(config, std::move(faults)),
      series_(config.wires.size(), config.settings.sample_every),
      outgrows_cache_(config.wires.size() > kPortsInCache),
      has_end_(has_end) {}

void PacketNetwork::advance(Time time) {
  if (!origin_) origin_ = sampled_until_ = time;
  if (time - *origin_ > kLongestRun) {
    throw RunError(
        "packet fidelity simulates at most 50 days from the first packet. Use flow fidelity, and `zoom` into a moment "
        "of that run.");
  }
  wheel_.advance((time - *origin_).ns);
  if (time >= next_periodic_task_) run_periodic_tasks();
}

Time PacketNetwork::next(bool busy) const {
  const Tick tick = wheel_.next();
  const Time event = tick == kNoTick ? kNever : *origin_ + Duration{tick};
  return busy ? std::min({event, faults_.next_change(), next_deadlock_check_}) : event;
}

void PacketNetwork::process(const Time& limit, const bool& busy) {
  for (Time time; (time = next(busy)) < limit;) {
    advance(time);
    wheel_.process([this](std::span<Event> events) { handle(events); });
  }
}

Time PacketNetwork::idle_since(std::span<const Index> ports) const {
  Picos since = 0;
  for (const Index port : ports) since = std::max(since, ports_.idle_since(port).value_or(wheel_.now()));
  return std::min(now(), *origin_ + Duration{since / kPicosPerNs + 1});
}

void PacketNetwork::warm_up(Time from, std::span<const Index> ports, const std::function<void()>& start) {
  const Tick until = wheel_.tick();
  for (const Index port : ports) ports_.recent_counts(port);
  if (!warm_up_wheel_) warm_up_wheel_ = std::make_unique<TimingWheel>();
  std::swap(wheel_, *warm_up_wheel_);
  wheel_.advance((from - *origin_).ns);
  start();
  for (Tick tick = wheel_.next(); tick < until; tick = wheel_.next()) {
    wheel_.advance(tick);
    wheel_.process([this](std::span<Event> events) { handle(events); });
  }
  std::swap(wheel_, *warm_up_wheel_);
  warm_up_wheel_->move_to(wheel_);
  for (const Index port : ports) ports_.discard_counts(port);
  // The checks have grown rare while no packet moved.
  deadlock_check_gap_ = {};
  next_deadlock_check_ = std::min(next_deadlock_check_, now() + kDeadlockCheckInterval);
  next_periodic_task_ = std::min(next_periodic_task_, next_deadlock_check_);
}

void PacketNetwork::on_give_up(const std::string& message) {
  if (gave_up_) return;
  sample(now());
  gave_up_ = message + ' ' + where_lost();
  if (!has_end_) throw RunError(*gave_up_);
}

[[gnu::always_inline]] inline void PacketNetwork::at_switch(Index from, Packet& packet) {
  const Index at = ports_.far_end(from);
  const bool data = packet.kind == Packet::Kind::kData;
  if (config_.mechanisms.cells) {
    if (data) {
      cells_.enter(from, packet);
      return;
    }
    if (packet.kind == Packet::Kind::kCells && forwarding_.leaf_of(packet.to) == at) {
      cells_.reassemble(packet);
      return;
    }
  }
  const std::uint8_t lane = packet.lane;
  if (Index port = forwarding_.port_for(at, packet); port != kNoIndex) {
    const bool is_control = lane == config_.control_lane();
    if (config_.routes_as_mesh() && !is_control) port = forwarding_.cross_mesh(at, from, port, packet);
    ports_.send(port, QueuedPacket(packet, is_control ? kNoIndex : from, lane));
  } else {
    if (data) buffers_.pass(QueuedPacket(packet, from, lane));
    ports_.drop(from, packet);
  }
}

inline void PacketNetwork::on_credit(const Event& event) {
  if (!buffers_.on_credit(event)) return;
  const auto lanes = static_cast<Index>(config_.lanes.size());
  ports_.on_credits(event.target / lanes, static_cast<std::uint8_t>(event.target % lanes));
}

inline void PacketNetwork::handle(const Event& event) {
  using enum Event::Kind;
  const Index target = event.target;
  // clang-format off
  switch (event.kind) {
    case kCredit: on_credit(event); break;
    case kPause: ports_.on_pause(target, event.detail, true); break;
    case kResume: ports_.on_pause(target, event.detail, false); break;
    case kWake: nics_.on_wake(target); break;
    case kTimeout: nics_.on_timeout(target); break;
    case kPullDue: nics_.on_pull_due(target); break;
    case kRequest: cells_.on_request(target); break;
    case kGrantDue: cells_.on_grant_due(target); break;
    case kGrant: cells_.on_grant(target); break;
    case kTrainLost: cells_.reassemble(*event.packet); break;
    case kAtSwitch: case kAtNic: case kPortFree: break;
  }
  // clang-format on
}

/// Events are processed kind by kind, which makes the branches predictable.
[[gnu::flatten]] void PacketNetwork::handle(std::span<Event> events) {
  const Batch batch(events);
  if (outgrows_cache_) prefetch(batch);
  batch.for_each(batch.port_free, [this](const Event& event) {
    wheel_.begin(event);
    ports_.on_free(event.target);
  });
  batch.for_each(batch.at_switch, [this](const Event& event) {
    wheel_.begin(event);
    at_switch(event.target, *event.packet);
  });
  batch.for_each(batch.at_nic, [this](const Event& event) {
    wheel_.begin(event);
    nics_.receive(event.target, *event.packet);
    ports_.pool().release(*event.packet);
  });
  batch.for_each(batch.others, [this](const Event& event) {
    wheel_.begin(event);
    handle(event);
  });
}

/// Each event reaches its data through a few pointers. Prefetching for the whole batch, one pointer deeper in each
/// pass, lets the cache misses overlap.
[[gnu::always_inline]] inline void PacketNetwork::prefetch(const Batch& batch) const {
  const auto at_depth = [&]<int kDepth>() __attribute__((always_inline)) {
    batch.for_each(batch.port_free, [this](const Event& event) __attribute__((always_inline)) {
      const Index nic = ports_.prefetch_service<kDepth>(event.target);
      if (nic != kNoIndex) nics_.prefetch_turn<kDepth>(nic);
    });
    batch.for_each(batch.at_nic, [this](const Event& event)
                                     __attribute__((always_inline)) { nics_.prefetch_arrival<kDepth>(*event.packet); });
  };
  at_depth.operator()<0>();
  batch.for_each(batch.at_switch, [this](const Event& event) __attribute__((always_inline)) {
    const Packet& packet = *event.packet;
    buffers_.prefetch(event.target, packet.lane);
    ports_.prefetch_entry(forwarding_.likely_port(ports_.far_end(event.target), packet), packet.lane);
  });
  at_depth.operator()<1>();
  at_depth.operator()<2>();
}

void PacketNetwork::run_periodic_tasks() {
  const Time time = now();
  sample_steps_before(time);
  if (time >= faults_.next_change()) faults_.apply(time, ports_, forwarding_);
  if (time >= next_deadlock_check_) {
    if (const std::optional<std::string> found = has_end_ ? std::nullopt : check_for_deadlock()) {
      throw RunError(fmt::format("at {}, {}", readable_seconds(time.seconds()), *found));
    }
    const bool moving = std::exchange(hops_at_last_check_, ports_.packet_hops()) != ports_.packet_hops();
    deadlock_check_gap_ = std::max(moving ? Duration{} : deadlock_check_gap_ * 2, kDeadlockCheckInterval);
    next_deadlock_check_ = time + deadlock_check_gap_;
  }
  next_periodic_task_ = std::min({series_.step_end(sampled_until_), faults_.next_change(), next_deadlock_check_});
}

/// While no event happens, ports that stay stopped or full are still counted in every step.
void PacketNetwork::sample_steps_before(Time time) {
  if (!skipped_counts_.empty()) series_.fit(time - *origin_);
  while (series_.step_end(sampled_until_) <= time) {
    if (!sample(series_.step_end(sampled_until_))) sampled_until_ = time;
  }
}

bool PacketNetwork::sample(Time until) {
  bool any = !skipped_counts_.empty();
  skipped_counts_.add_until(until, ports_, nics_.tallies());
  for (Index port = 0; port < config_.wires.size(); ++port) {
    any |= series_.add(sampled_until_, ChannelId(port), ports_.take_counts(port, picos(until - *origin_)));
  }
  sampled_until_ = until;
  series_.shorten();
  return any;
}

/// A cycle needs a route that goes down and up again, and so a fault or a mesh.
std::optional<std::string> PacketNetwork::check_for_deadlock() const {
  if (faults_.faults().empty() && !config_.topology.is_mesh()) return std::nullopt;
  return find_deadlock(
      config_, ports_,
      wheel_.now() - std::max(picos(kDeadlockCheckInterval) / 2, kDeadlockRoundTrips * config_.longest_round_trip),
      [this](Index port) { return faults_.storm_end(port, now()) == kNever; });
}

std::string PacketNetwork::where_lost() const {
  const std::vector<LinkCounts>& links = series_.totals();
  const auto lost = [](const LinkCounts& link) { return link.drops - link.trims; };
  const auto worst = std::ranges::max_element(links, {}, lost);
  const std::string_view fix =
      faults_.faults().empty() ? "Give the switches more buffer" : "Give the fault a duration with `for`";
  if (lost(*worst) == 0) return fmt::format("Its acknowledgements were lost. {}, or raise recovery.retries.", fix);
  return fmt::format("The link from {} lost the most: {}. {}, or raise recovery.retries.",
                     config_.name(static_cast<Index>(worst - links.begin())), counted(lost(*worst), "packet"), fix);
}

std::vector<std::string> PacketNetwork::storm_warnings(const NetworkReport& report) const {
  std::vector<std::string> warnings;
  for (const LinkFault& fault : faults_.faults()) {
    const ChannelId port = downward(fault.links.front());
    if (fault.kind != LinkFault::Kind::kStorm || report.links[port.index()].stopped == Duration{}) continue;
    std::vector<bool> stopped(report.links.size());
    for (const LinkSample& sample : report.samples) {
      const bool meanwhile = sample.start + report.step > fault.from && sample.start < fault.until;
      if (meanwhile && sample.channel != port && sample.counts.stopped > Duration{})
        stopped[sample.channel.index()] = true;
    }
    warnings.push_back(fmt::format(
        "a pause storm stopped the link from {} for {}. During the storm, {} also stopped at times.",
        config_.name(static_cast<Index>(port.value())), readable_seconds(report.links[port.index()].stopped.seconds()),
        counted(std::ranges::count(stopped, true), "other link")));
  }
  return warnings;
}

NetworkReport PacketNetwork::report(Time until) {
  NetworkReport report{.from = origin_.value_or(until), .until = until};
  if (origin_) {
    const Time end = std::min(until, *origin_ + kLongestRun);
    sample_steps_before(end - Duration{1});
    sample(end);
  }
  report.packet_hops = ports_.packet_hops();
  report.peak_buffer = buffers_.peak();
  series_.report(report);
  nics_.report(report);
  for (const PacketNetworkConfig::Wire& wire : config_.wires) report.rates.push_back(wire.rate);
  report.warnings = storm_warnings(report);
  for (std::string& warning : buffers_.warnings()) report.warnings.push_back(std::move(warning));
  if (gave_up_) report.warnings.push_back(*gave_up_);
  if (std::optional<std::string> found = check_for_deadlock()) report.warnings.push_back("at the end, " + *found);
  return report;
}

}  // namespace tenantsim::packets
