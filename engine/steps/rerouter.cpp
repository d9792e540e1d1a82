#include "engine/steps/rerouter.hpp"

#include <algorithm>
#include <utility>

#include <boost/sort/spreadsort/integer_sort.hpp>

namespace tenantsim {

RunId Rerouter::start(const Program& program, std::function<void()> on_end) {
  return start_part({}, program, 1, std::move(on_end));
}

RunId Rerouter::start_part(RunId paused, const Program& whole, double fraction, std::function<void()> on_end) {
  const RunId id = paused.valid() ? paused : ids_.acquire();
  Run& run = runs_[id];
  if (!paused.valid()) run = {whole, std::move(on_end)};
  run.fraction = fraction;
  run.paused = false;
  run.throttle = {};
  resume(run);
  return id;
}

Progress Rerouter::pause(RunId id) {
  Run& run = runs_.at(id);
  run.paused = true;
  suspend(run);
  return std::exchange(run.before, {});
}

void Rerouter::forget(RunId paused) {
  if (const RunId inner = runs_.at(paused).inner; inner.valid()) runner_.forget(inner);
  runs_.erase(paused);
  ids_.release(paused);
}

Progress Rerouter::stop(RunId id) {
  Run run = std::move(runs_.extract(id).mapped());
  ids_.release(id);
  suspend(run);
  return std::move(run.before);
}

void Rerouter::throttle(RunId id, Throttle throttle) {
  Run& run = runs_.at(id);
  run.throttle = throttle;
  pass_throttle(run);
}

void Rerouter::pass_throttle(const Run& run) {
  if (run.inner.valid())
    runner_.throttle(run.inner, {run.throttle.speed, run.throttle.least_s * (1 - run.before.done)});
}

void Rerouter::evaluate_routes(Run& run) {
  run.bundles.clear();
  run.fault_free = run.routed = true;
  std::vector<std::uint64_t> listed;
  bool cut = false;
  Timeline without_faults;
  Timeline with_faults;
  for (const Phase& phase : run.program.phases) {
    double fault_free_s = phase.compute_s;
    double length_s = phase.compute_s;
    if (const std::optional<Transfer>& transfer = phase.transfer; transfer && transfer->sender_bytes > 0) {
      const Route& taken = links_.route(*transfer);
      if (std::ranges::count(listed, taken.number) == 0) {
        listed.push_back(taken.number);
        for (const Use& use : taken.uses) run.bundles.push_back(static_cast<std::uint32_t>(use.resource.index() / 2));
      }
      fault_free_s = length_s = transfer->sender_bytes / links_.solo_rate_on(*transfer, taken.rates);
      const RouteState route = taken.state;
      if (route != RouteState::kHealthy) fault_free_s = transfer->sender_bytes / links_.fault_free_rate(*transfer);
      run.fault_free = run.fault_free && route == RouteState::kHealthy;
      cut = cut || route == RouteState::kCut;
    }
    without_faults.spans.push_back({phase.after, fault_free_s});
    with_faults.spans.push_back({phase.after, length_s});
  }
  boost::sort::spreadsort::integer_sort(run.bundles.begin(), run.bundles.end());
  run.speed = cut ? 0 : (run.fault_free ? 1 : std::min(1.0, without_faults.lay_out() / with_faults.lay_out()));
}

void Rerouter::resume(Run& run) {
  if (!run.routed) evaluate_routes(run);
  run.since = events_.now();
  if (run.speed > 0) {
    run.inner = runner_.start_part(run.inner, run.program, run.fraction * (1 - run.before.done), run.on_end);
    if (run.throttle != Throttle{}) pass_throttle(run);
  }
  if (run.program.on_route_speed) run.program.on_route_speed(run.speed);
}

void Rerouter::suspend(Run& run) {
  Progress& before = run.before;
  if (!run.inner.valid()) {
    before.slowed_s += (events_.now() - run.since).seconds();
    return;
  }
  const Progress more = run.paused ? runner_.pause(run.inner) : runner_.stop(std::exchange(run.inner, {}));
  before.done = more.done >= 1 ? 1 : before.done + more.done * (1 - before.done);
  before.alone_s += more.alone_s * run.speed;
  before.slowed_s += more.slowed_s + more.alone_s * (1 - run.speed);
  before.input_stall_s += more.input_stall_s;
  before.delay_attributions.insert(before.delay_attributions.end(), more.delay_attributions.begin(),
                                   more.delay_attributions.end());
}

bool Rerouter::crosses(RunId id, std::span<const LinkId> links) const { return crosses(runs_.at(id), links); }

bool Rerouter::crosses(const Run& run, std::span<const LinkId> links) const {
  return std::ranges::any_of(
      links, [&](LinkId link) { return std::ranges::binary_search(run.bundles, links_.bundle_of(link)); });
}

void Rerouter::links_changed(std::span<const LinkId> changed) {
  for (auto& [id, run] : runs_) {
    if (run.fault_free && !crosses(run, changed))
      continue;  // A program on a detour may be able to return to its route.
    run.routed = false;
    if (!run.paused) {
      suspend(run);
      resume(run);
    } else if (run.inner.valid()) {
      runner_.forget(std::exchange(run.inner, {}));
    }
  }
}

}  // namespace tenantsim
