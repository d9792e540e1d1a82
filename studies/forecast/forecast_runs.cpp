#include "studies/forecast/forecast_runs.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "studies/common/parallel.hpp"

namespace tenantsim {
namespace {

bool has_yet_to_start(const JobRecord& record) { return record.state == JobState::kWaiting && record.attempts.empty(); }

class ForecastDriver final : public LiveRunDriver {
 public:
  ForecastDriver(const ForecastBasis& basis, const StartingState& state, std::uint64_t seed,
                 std::span<const std::optional<std::size_t>> awaited)
      : basis_(basis), state_(state), seed_(seed), awaited_(awaited), waiting_(basis.arrivals.users()) {
    std::unordered_map<std::uint64_t, std::size_t> users;
    for (std::size_t user = 0; user < waiting_.size(); ++user) users.emplace(basis.arrivals.key_of_user(user), user);
    for (std::size_t record = 0; record < state.jobs.size(); ++record) {
      const ObservedJob& job = basis.observed.jobs[state.jobs[record].position];
      if (job.may_recur && users.contains(job.user)) waiting_[users[job.user]].push_back(record);
    }
  }

  Time next_arrival() override {
    const ArrivalModel& model = basis_.arrivals;
    while (next_ == block_.size()) {
      if (model.empty() || model.block_length() * blocks_ >= state_.inputs.scenario.cut()) return kNever;
      block_ = model.draw(seed_, blocks_++);
      next_ = 0;
    }
    return block_[next_].time;
  }

  std::optional<Job> take_arrival(const Outcome& so_far) override {
    const ArrivalModel::Arrival& arrival = block_[next_++];
    const auto like = state_.repeatable.find(arrival.like);
    std::vector<std::size_t>& waiting = waiting_[arrival.user];
    const std::size_t most = basis_.arrivals.most_waiting(arrival.user);
    if (waiting.size() >= most) {
      std::erase_if(waiting, [&](std::size_t record) {
        return record < so_far.jobs.size() && !has_yet_to_start(so_far.jobs[record]);
      });
    }
    if (like == state_.repeatable.end() || waiting.size() >= most) return std::nullopt;
    waiting.push_back(so_far.jobs.size());
    Job job = like->second;
    job.name = fmt::format("expected {}.{}", blocks_, next_);
    job.key = key_of(job.name);
    job.submit = arrival.time;
    job.runtime = std::min(job.limit, basis_.runtimes.draw_new(arrival.like, seed_, to_index(blocks_)));
    return job;
  }

  bool has_seen_enough(const Outcome& so_far) override {
    while (!awaited_.empty()) {
      const std::optional<std::size_t>& record = awaited_.front();
      if (record && (*record >= so_far.jobs.size() || has_yet_to_start(so_far.jobs[*record]))) return false;
      awaited_ = awaited_.subspan(1);
    }
    return true;
  }

 private:
  const ForecastBasis& basis_;
  const StartingState& state_;
  std::uint64_t seed_;
  std::span<const std::optional<std::size_t>> awaited_;
  std::vector<std::vector<std::size_t>> waiting_;  ///< By user: records that were waiting when last looked at.
  std::vector<ArrivalModel::Arrival> block_;
  std::size_t next_ = 0;
  int blocks_ = 0;
};

}  // namespace

struct ForecastRuns::Run {
  struct Asked {
    Time start = kNever;
    WaitTimes waited{};
    std::string limits;
    std::optional<std::string> rejection;
  };

  std::vector<Asked> asked;
  std::int64_t jobs = 0;
  std::vector<std::string> misfits;
};

ForecastRuns::ForecastRuns(const ForecastBasis& basis, const StartingState& state, std::span<const std::size_t> asked,
                           StepLengths steps)
    : basis_(basis), state_(state), steps_(steps), draws_(asked.size()) {
  std::vector<std::optional<std::size_t>> of_positions(basis.queue.jobs.size());
  for (std::size_t record = 0; record < state.jobs.size(); ++record) of_positions[state.jobs[record].position] = record;
  records_.reserve(asked.size());
  for (const std::size_t position : asked) records_.push_back(of_positions[position]);
}

ForecastRuns::Run ForecastRuns::simulate_seed(int number) const {
  const std::uint64_t seed = state_.inputs.scenario.seed_at(number);
  ForecastDriver driver(basis_, state_, seed, records_);
  const Outcome outcome = with_key_locations(state_.origins, [&] {
    return simulate_live(state_.inputs, seed, state_.draw_workload(basis_, seed), state_.initial, driver, steps_);
  });
  Run run{.jobs = std::ssize(outcome.jobs)};
  run.asked.reserve(records_.size());
  for (const std::optional<std::size_t>& index : records_) {
    Run::Asked& asked = run.asked.emplace_back();
    if (!index) continue;
    const JobRecord& record = outcome.jobs[*index];
    asked = {record.first_start().value_or(kNever), record.waited.all(),
             record.notes ? record.notes->limits_reached : ""};
    if (record.state == JobState::kRejected && record.attempts.empty()) asked.rejection = record.reason();
  }
  for (const JobRecord& record : outcome.jobs) {
    if (number == 0 && record.start_before_zero() && record.attempts.empty())
      run.misfits.push_back(fmt::format("{}, which {}", record.job->name, record.reason()));
  }
  return run;
}

void ForecastRuns::extend_to(int seeds, int threads, const std::function<void()>& on_done) {
  constexpr int kRunsKeptAtOnce = 64;
  while (seeds_ < seeds) {
    std::vector<Run> runs(to_index(std::min(kRunsKeptAtOnce, seeds - seeds_)));
    run_in_parallel(runs.size(), threads, [&](std::size_t index) {
      runs[index] = simulate_seed(seeds_ + static_cast<int>(index));
      on_done();
    });
    if (seeds_ == 0) misfits_ = std::move(runs.front().misfits);
    for (const Run& run : runs) {
      ++seeds_;
      simulated_jobs_ += run.jobs;
      for (std::size_t job = 0; job < draws_.size(); ++job) {
        const auto& [start, waited, limits, rejection] = run.asked[job];
        StartDraws& draws = draws_[job];
        draws.starts.push_back(start);
        if (draws.limits.empty()) draws.limits = limits;
        for (std::size_t cause = 0; cause < waited.size(); ++cause) draws.waited[cause] += waited[cause];
        if (rejection && draws.rejections++ == 0) draws.rejection = *rejection;
      }
    }
  }
}

std::optional<Time> predictive_quantile(std::vector<Time> draws, double chance) {
  std::ranges::sort(draws);
  constexpr double kRankError = 1e-9;
  const auto count = static_cast<double>(draws.size());
  const double rank = std::clamp(chance * (count + 1), 1.0, count) - 1;
  const Time below = draws[static_cast<std::size_t>(rank + kRankError)];
  const Time above = draws[static_cast<std::size_t>(std::ceil(std::max(0.0, rank - kRankError)))];
  if (above >= kNever) return std::nullopt;
  return below + from_seconds((above - below).seconds() * (rank - std::floor(rank)));
}

}  // namespace tenantsim
