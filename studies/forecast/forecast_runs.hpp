// Simulates the future of a snapshot many times, and gathers when its waiting jobs start.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/live_run.hpp"
#include "models/scheduler/records.hpp"
#include "studies/forecast/starting_state.hpp"

namespace tenantsim {

/// With n draws, the k-th smallest is exceeded by another draw with the chance 1 - k / (n + 1). So the range of nine
/// covers 80%, and no fewer will do.
inline constexpr int kFewestForecastSeeds = 9;

/// What one job did in each simulation.
struct StartDraws {
  std::vector<Time> starts;  ///< By seed. kNever if it had not started by the horizon.
  WaitTimes waited{};        ///< Summed over the seeds, from the snapshot on.
  std::string limits;        ///< Those for which it waited, in the first seed that has any.
  int rejections = 0;
  std::string rejection;  ///< The reason in the first seed that has one.
};

class ForecastRuns {
 public:
  /// `asked` are the positions in the queue of the jobs whose starts are wanted. It refers to all its arguments.
  ForecastRuns(const ForecastBasis& basis, const StartingState& state, std::span<const std::size_t> asked,
               StepLengths steps);

  /// Simulates further seeds until there are this many. `on_done` is called for each, from any thread. Throws
  /// InputError or RunError.
  void extend_to(int seeds, int threads, const std::function<void()>& on_done);

  const StartingState& state() const { return state_; }
  const StepLengths& steps() const { return steps_; }
  /// One for each of `asked`.
  const std::vector<StartDraws>& draws() const { return draws_; }
  /// In all simulations so far. It measures their cost, and unlike time is the same on every machine.
  std::int64_t simulated_jobs() const { return simulated_jobs_; }
  /// For each running job that the simulations had to leave out: its name and the reason.
  const std::vector<std::string>& misfits() const { return misfits_; }

 private:
  struct Run;
  Run simulate_seed(int number) const;

  const ForecastBasis& basis_;
  const StartingState& state_;
  StepLengths steps_;
  std::vector<std::optional<std::size_t>> records_;  ///< For each job asked for: its place in the state's jobs.
  std::vector<StartDraws> draws_;
  int seeds_ = 0;
  std::int64_t simulated_jobs_ = 0;
  std::vector<std::string> misfits_;
};

/// The time that a further draw stays below with this chance. Nothing if that is beyond the horizon.
std::optional<Time> predictive_quantile(std::vector<Time> draws, double chance);

}  // namespace tenantsim
