#include "metrics/miss_causes.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include <fmt/core.h>

#include "metrics/recorded_waits.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

static_assert(kMissCauses.size() == static_cast<std::size_t>(MissCause::kUnknown) + 1);

/// How long a real scheduler may take to start a job that can run.
constexpr Duration kSchedulerReaction = kMinute * 2;
constexpr std::int64_t kMomentsOfMiss = 8;
constexpr std::size_t kHoursOfDay = 24;
constexpr Duration kWindowLength = kHour * 2;
constexpr double kLeastWindowShare = 1.0 / 3;  ///< Four times what chance gives.
constexpr double kFewestWindowDays = 5;

/// Evenly spread between the two starts of a job that really started later.
std::array<Time, kMomentsOfMiss> moments_of_miss(const WaitPair& pair) {
  const Time from = pair.record->job->submit + pair.simulated;
  const Duration half_step{pair.error().ns / (2 * kMomentsOfMiss)};
  std::array<Time, kMomentsOfMiss> moments;
  for (std::int64_t i = 0; i < kMomentsOfMiss; ++i) moments[to_index(i)] = from + half_step * (2 * i + 1);
  return moments;
}

/// Range n has the limits up to 2^n hours that are in no lower range.
int limit_range_of(const PackedJob& job) {
  return static_cast<int>(
      std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(job.limit.ns - 1, 0) / kHour.ns)));
}

Duration time_of_day(Time time) { return {(time.ns % kDay.ns + kDay.ns) % kDay.ns}; }

MissCause miss_cause_of(WaitCause cause) {
  switch (cause) {
    case WaitCause::kCeiling:
    case WaitCause::kBudget:
      return MissCause::kSimulatedLimit;
    case WaitCause::kReservation:
    case WaitCause::kOutage:
      return MissCause::kSimulatedClosure;
    case WaitCause::kHold:
      return MissCause::kSimulatedHold;
    case WaitCause::kQueueOrder:
      return MissCause::kSimulatedOrder;
    case WaitCause::kCapacity:
    case WaitCause::kFragmentation:
    case WaitCause::kRackFragmentation:
      break;
  }
  return MissCause::kSimulatedLoad;
}

std::string simulated_evidence(const JobRecord& record, MissCause cause) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < kWaitCauses.size(); ++i) {
    if (record.waited[i] > Duration{} && miss_cause_of(static_cast<WaitCause>(i)) == cause) {
      parts.push_back(fmt::format("{} for {}", readable_seconds(record.waited[i].seconds()),
                                  join(split(kWaitCauses[i], '_'), " ")));
    }
  }
  if (parts.empty()) return "it waited for the simulation's next pass";
  return fmt::format("in the simulation it waited {}{}", join(parts, " and "),
                     record.first_start() ? "" : ", and never started");
}

}  // namespace

MissDiagnoser::MissDiagnoser(const Inputs& inputs, const Outcome& outcome, std::span<const WaitPair> pairs)
    : timeline_(inputs, outcome) {
  find_daily_windows(pairs);
}

// Each day counts once, however many jobs it has, so that one burst of jobs does not make a window.
void MissDiagnoser::find_daily_windows(std::span<const WaitPair> pairs) {
  using Hours = std::array<double, kHoursOfDay>;
  std::map<int, std::map<std::int64_t, Hours>> starts;
  for (const WaitPair& pair : pairs) {
    const PackedJob& job = *pair.record->job;
    if (!job.spec->states_limit || job.gpus == 0 || pair.recorded - pair.simulated < kHour) continue;
    const auto with_room = std::ranges::count_if(moments_of_miss(pair), [&](Time time) { return has_room(job, time); });
    if (2 * with_room < kMomentsOfMiss) continue;
    const Time start = recorded_start(job);
    ++starts[limit_range_of(job)][start.ns / kDay.ns][to_index(time_of_day(start).ns / kHour.ns)];
  }
  for (const auto& [range, days] : starts) {
    Hours in_window{};  // By its first hour.
    for (const auto& [day, counts] : days) {
      const double all = std::accumulate(counts.begin(), counts.end(), 0.0);
      for (std::size_t hour = 0; hour < kHoursOfDay; ++hour)
        in_window[hour] += (counts[hour] + counts[(hour + 1) % kHoursOfDay]) / all;
    }
    const auto* const best = std::ranges::max_element(in_window);
    const double share = *best / static_cast<double>(days.size());
    if (*best >= kFewestWindowDays && share >= kLeastWindowShare)
      windows_[range] = {kHour * (best - in_window.data()), share};
  }
}

bool MissDiagnoser::has_room(const PackedJob& job, Time time) const {
  const RecordedQueue& queue = timeline_.queue_of(job);
  return queue.use.at(time) + job.held_gpus() <= queue.gpus;
}

const MissDiagnoser::DailyWindow* MissDiagnoser::window_awaited(const WaitPair& pair) const {
  const PackedJob& job = *pair.record->job;
  const auto found = windows_.find(limit_range_of(job));
  if (!job.spec->states_limit || found == windows_.end()) return nullptr;
  const Duration since_opening = time_of_day(recorded_start(job) - found->second.opens);
  return since_opening < std::max(kWindowLength, pair.error()) ? &found->second : nullptr;
}

const RecordedUse* MissDiagnoser::owner_at_peak(const PackedJob& job, Time time) const {
  const Time start = recorded_start(job);
  for (const RecordedUse* use : {timeline_.use_of_user(job), &timeline_.use_of_tenant(job)}) {
    if (use != nullptr && use->at(time) + job.held_gpus() > use->peak() &&
        use->has_end(start - kSchedulerReaction, start))
      return use;
  }
  return nullptr;
}

MissCause MissDiagnoser::real_cause_at(const WaitPair& pair, Time time) const {
  const PackedJob& job = *pair.record->job;
  if (job.gpus == 0) return MissCause::kUnknown;
  const RecordedQueue& queue = timeline_.queue_of(job);
  const double used = queue.use.at(time);
  const bool is_imminent = recorded_start(job) - time <= kSchedulerReaction;
  if (!is_imminent && time >= queue.filled_at && window_awaited(pair) != nullptr) return MissCause::kTimeWindow;
  if (used + job.held_gpus() > queue.gpus) return MissCause::kRealLoad;
  if (queue.stop_at(time) != nullptr) return MissCause::kStop;
  if (used + job.held_gpus() > queue.use.peak()) return MissCause::kUnusedGpus;
  if (owner_at_peak(job, time) != nullptr) return MissCause::kUnstatedLimit;
  if (const PackedJob* head = queue.head_at(time); head != nullptr && used + head->held_gpus() > queue.gpus)
    return MissCause::kRealOrder;
  if (is_imminent && queue.use.next_start(time) + kSecond >= recorded_start(job)) return MissCause::kStartDelay;
  return time < queue.filled_at ? MissCause::kStartOfLog : MissCause::kHeld;
}

void MissDiagnoser::apportion(const WaitPair& pair, SecondsByCause& seconds) const {
  const double error_s = pair.error().seconds();
  if (error_s == 0) return;
  const JobRecord& record = *pair.record;
  const RecordedQueue& queue = timeline_.queue_of(*record.job);
  if (pair.recorded > pair.simulated) {
    for (const Time time : moments_of_miss(pair))
      seconds[to_index(real_cause_at(pair, time))] += error_s / kMomentsOfMiss;
  } else if (record.job->gpus > 0 && queue.use.at(recorded_start(*record.job)) > queue.gpus) {
    seconds[to_index(MissCause::kMissingGpus)] += error_s;
  } else if (const double queued_s = record.queued().seconds(); queued_s > 0) {
    for (std::size_t i = 0; i < kWaitCauses.size(); ++i)
      seconds[to_index(miss_cause_of(static_cast<WaitCause>(i)))] += error_s * record.waited[i].seconds() / queued_s;
  } else {
    seconds[to_index(MissCause::kSimulatedOrder)] += error_s;
  }
}

MissExplanation MissDiagnoser::explain(const WaitPair& pair) const {
  SecondsByCause seconds{};
  apportion(pair, seconds);
  const auto cause = static_cast<MissCause>(std::ranges::max_element(seconds) - seconds.begin());
  if (pair.recorded > pair.simulated) return {cause, real_evidence(pair, cause)};
  if (cause != MissCause::kMissingGpus) return {cause, simulated_evidence(*pair.record, cause)};
  const RecordedQueue& queue = timeline_.queue_of(*pair.record->job);
  return {cause, fmt::format("with it, {:.0f} GPUs were really in use, and the scenario has {:.0f}",
                             queue.use.at(recorded_start(*pair.record->job)), queue.gpus)};
}

std::string MissDiagnoser::real_evidence(const WaitPair& pair, MissCause cause) const {
  const PackedJob& job = *pair.record->job;
  const RecordedQueue& queue = timeline_.queue_of(job);
  std::vector<Time> moments;
  std::ranges::copy_if(moments_of_miss(pair), std::back_inserter(moments),
                       [&](Time time) { return real_cause_at(pair, time) == cause; });
  const Time time = moments[moments.size() / 2];
  std::string free = fmt::format("at {}, {:.0f} of {:.0f} GPUs were really free", readable_seconds(time.seconds()),
                                 std::max(0.0, queue.gpus - queue.use.at(time)), queue.gpus);
  switch (cause) {
    case MissCause::kStop: {
      const RecordedQueue::Stop& stop = *queue.stop_at(time);
      return fmt::format("from {} on, no job started for {}, with GPUs free", readable_seconds(stop.from.seconds()),
                         readable_seconds((stop.until - stop.from).seconds()));
    }
    case MissCause::kTimeWindow: {
      const std::int64_t longest_h = std::int64_t{1} << limit_range_of(job);
      return fmt::format("{:.0f}% of the held jobs with limits of {} to {} h started in the same two hours of the day",
                         100 * window_awaited(pair)->share, longest_h / 2, longest_h);
    }
    case MissCause::kUnusedGpus:
      return fmt::format("{}, but the log never has more than {:.0f} in use", free, queue.use.peak());
    case MissCause::kUnstatedLimit: {
      const RecordedUse* owner = owner_at_peak(job, time);
      return fmt::format(
          "its {} ran {:.0f} GPUs and never more than {:.0f}, and it started when one of those jobs ended",
          owner == timeline_.use_of_user(job) ? "user" : "tenant", owner->at(time), owner->peak());
    }
    case MissCause::kRealOrder:
      return fmt::format("{}, and the older job {} needed {}", free, quote(queue.head_at(time)->name),
                         queue.head_at(time)->gpus);
    case MissCause::kStartOfLog:
      return fmt::format("{} by the log, which first fills the cluster at {}", free,
                         readable_seconds(queue.filled_at.seconds()));
    case MissCause::kUnknown:
      return "it has no GPUs";
    default:
      return free;
  }
}

}  // namespace tenantsim
