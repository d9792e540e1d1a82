#include "engine/steps/every_step.hpp"

#include <algorithm>
#include <utility>

#include "sim/random.hpp"
#include "sim/statistics.hpp"

namespace tenantsim {

struct EveryStep::Run {
  /// A phase has a transfer or a timer.
  struct PhaseState {
    Run* run = nullptr;
    std::size_t phase = 0;
    TransferId transfer;
    std::unique_ptr<Timer> timer;
    bool has_jitter = false;  ///< False for a phase that overlaps another: jitter there would lengthen the mean step.
  };

  std::vector<PhaseState> phases;
  Timeline alone;
  std::int64_t steps = 0;
  std::int64_t steps_done = 0;
  std::uint64_t phases_done = 0;
  Time began;
  Time step_began;
  double compute_factor = 1;  ///< This step's compute time ÷ the mean.
  double lag = 0;             ///< The sum of compute_factor - 1 so far.
  Random random;
  std::function<void()> on_end;
  double only_bytes = 0;  ///< The size of the transfer, if the program is a single transfer. Otherwise 0.
  Throttle throttle;
  std::optional<Time> paused_since;
  Throttle pause_throttle;  ///< The throttle at the start of the pause.
  std::unique_ptr<Timer> pause_timer;
  double slowed_s = 0;
  double input_stall_s = 0;
};

EveryStep::EveryStep(EventQueue& events, TransferEngine& engine, double jitter, std::uint64_t seed)
    : events_(events), engine_(engine), jitter_(jitter), seed_(seed) {}

EveryStep::~EveryStep() = default;

RunId EveryStep::start(const Program& program, std::function<void()> on_end) {
  program.check();
  const RunId id = runs_.acquire();
  if (!runs_[id]) runs_[id] = std::make_unique<Run>();
  Run& run = *runs_[id];
  run.steps = program.steps;
  run.steps_done = 0;
  run.lag = run.slowed_s = run.input_stall_s = 0;
  run.throttle = {};
  const std::optional<Transfer>& first = program.phases.front().transfer;
  run.only_bytes = program.steps == 1 && program.phases.size() == 1 && first ? first->sender_bytes : 0;
  run.random = Random(seed_, "step jitter", program.key);
  run.on_end = std::move(on_end);
  run.phases.resize(program.phases.size());
  for (std::size_t i = 0; i < program.phases.size(); ++i) {
    const Phase& phase = program.phases[i];
    Run::PhaseState& state = run.phases[i] = {&run, i};
    const auto on_phase_end = [this, &state] { end_phase(*state.run, state.phase); };
    if (phase.transfer) {
      state.transfer = engine_.open(*phase.transfer, on_phase_end);
    } else {
      state.timer = std::make_unique<Timer>(events_, Stage::kEnd, on_phase_end);
    }
    run.alone.spans.push_back({phase.after, phase.transfer ? engine_.alone_s(state.transfer) : phase.compute_s});
  }
  for (Run::PhaseState& state : run.phases) state.has_jitter = run.alone.beside(state.phase) == 0;
  double sending_s = 0;
  for (const Run::PhaseState& state : run.phases) sending_s += state.timer ? 0 : run.alone.spans[state.phase].length_s;
  const double share = std::min(1.0, ratio(sending_s, run.alone.lay_out()));
  for (const Run::PhaseState& state : run.phases) {
    if (!state.timer) engine_.set_share(state.transfer, share);
  }
  run.began = events_.now();
  begin_step(run);
  return id;
}

Progress EveryStep::stop(RunId id) {
  Run& run = *runs_[id];
  const double step_s = run.alone.lay_out();
  auto steps = static_cast<double>(run.steps_done);
  if (run.paused_since) {
    account_for_pause(run);
    run.pause_timer->cancel();
    ++steps;
  } else if (const auto sent =
                 steps == 0 && run.only_bytes > 0 ? engine_.sent(run.phases.front().transfer) : std::nullopt) {
    steps = *sent / run.only_bytes;
  } else if (run.steps_done < run.steps) {  // The unfinished step counts as if it took as long as the earlier ones did.
    const double usual_s =
        std::max(step_s, ratio((run.step_began - run.began).seconds() - run.slowed_s - run.input_stall_s, steps));
    steps += std::min(1.0, ratio((events_.now() - run.step_began).seconds(), usual_s));
  }
  const Progress progress{steps / static_cast<double>(run.steps), steps * step_s, {}, run.slowed_s, run.input_stall_s};
  for (const Run::PhaseState& state : run.phases) {
    if (state.transfer.valid()) engine_.close(state.transfer);
  }
  run.phases.clear();
  run.alone.spans.clear();
  runs_.release(id);
  return progress;
}

void EveryStep::begin_step(Run& run) {
  // A random walk that is pulled back to zero by the last step (a Brownian bridge).
  const auto left = static_cast<double>(run.steps - run.steps_done);
  const double noise = left > 1 ? jitter_ * (2 * run.random.uniform() - 1) : 0;
  run.compute_factor = std::max(0.0, 1 + noise - run.lag / left);
  run.lag += run.compute_factor - 1;
  run.phases_done = 0;
  run.step_began = events_.now();
  for (std::size_t phase = 0; phase < run.phases.size(); ++phase) {
    if (run.alone.spans[phase].after == 0) begin_phase(run, phase);
  }
}

void EveryStep::begin_phase(Run& run, std::size_t phase) {
  Run::PhaseState& state = run.phases[phase];
  if (state.timer) {
    state.timer->set(events_.now() +
                     from_seconds(run.alone.spans[phase].length_s * (state.has_jitter ? run.compute_factor : 1)));
  } else {
    engine_.send(state.transfer);
  }
}

void EveryStep::end_phase(Run& run, std::size_t phase) {
  const std::uint64_t bit = std::uint64_t{1} << phase;
  run.phases_done |= bit;
  if (run.phases_done != UINT64_MAX >> (64 - run.phases.size())) {
    for (std::size_t next = phase + 1; next < run.phases.size(); ++next) {
      const std::uint64_t after = run.alone.spans[next].after;
      if ((after & bit) != 0 && (after & ~run.phases_done) == 0) begin_phase(run, next);
    }
  } else if (run.throttle == Throttle{} || !schedule_pause(run)) {
    end_step(run);
  }
}

void EveryStep::throttle(RunId id, Throttle throttle) {
  Run& run = *runs_[id];
  run.throttle = throttle;
  if (run.paused_since) schedule_pause(run);
}

bool EveryStep::schedule_pause(Run& run) {
  const Time now = events_.now();
  const double busy_s = (run.paused_since.value_or(now) - run.step_began).seconds();
  const double least_s = run.throttle.least_s / static_cast<double>(run.steps);
  const Time until = run.step_began + from_seconds(std::max(busy_s / run.throttle.speed, least_s));
  if (until <= now && !run.paused_since) return false;
  if (!run.pause_timer) {
    run.pause_timer = std::make_unique<Timer>(events_, Stage::kEnd, [this, &run] {
      account_for_pause(run);
      end_step(run);
    });
  }
  if (!run.paused_since) std::tie(run.paused_since, run.pause_throttle) = std::pair(now, run.throttle);
  run.pause_timer->set(std::max(now, until));
  return true;
}

void EveryStep::account_for_pause(Run& run) {
  const Time since = *std::exchange(run.paused_since, std::nullopt);
  const double pause_s = (events_.now() - since).seconds();
  const double by_speed_s = (since - run.step_began).seconds() * (1 / run.pause_throttle.speed - 1);
  const double slowed_s = run.pause_throttle.least_s > 0 ? std::min(pause_s, by_speed_s) : pause_s;
  run.slowed_s += slowed_s;
  run.input_stall_s += pause_s - slowed_s;
}

void EveryStep::end_step(Run& run) {
  if (++run.steps_done < run.steps) {
    begin_step(run);
  } else {
    std::exchange(run.on_end, nullptr)();
  }
}

}  // namespace tenantsim
