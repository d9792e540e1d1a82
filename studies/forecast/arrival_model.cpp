#include "studies/forecast/arrival_model.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "sim/random.hpp"

namespace tenantsim {
namespace {

constexpr int kFewestDaysOfArrivals = 3;
constexpr int kMostDaysOfArrivals = 14;
constexpr int kBlocksOfShortHistory = 6;
/// Who is active changes from week to week, so a block's chance halves with each four blocks of age.
constexpr double kHalfLifeInBlocks = 4;
constexpr double kHalfLifeOfExcessInBlocks = 3;
constexpr double kChanceOfOtherKindOfDay = 0.05;
/// Busy and quiet days are partly the whole site's, so with this chance a user repeats the same block as the others.
constexpr double kChanceOfCommonBlock = 0.5;

/// 0 for a weekday, and 1 for a Saturday or Sunday.
int kind_of_day(std::int64_t local_s) {
  constexpr std::int64_t kFirstMonday = 4;  // 5 January 1970.
  return (local_s / (kDay.ns / kSecond.ns) + 7 - kFirstMonday) % 7 >= 5 ? 1 : 0;
}

std::size_t peak_of_waiting(std::vector<std::pair<Time, int>> changes) {
  std::ranges::sort(changes);
  int waiting = 0;
  int peak = 0;
  for (const auto& [time, change] : changes) peak = std::max(peak, waiting += change);
  return to_index(peak);
}

}  // namespace

ArrivalModel::ArrivalModel(const ObservedJobs& observed, const RuntimeModel& runtimes, std::int64_t local_s)
    : jobs_(observed.jobs), local_s_(local_s), end_(observed.complete_until), repeats_(observed.jobs.size()) {
  const Time whole_days_ago = kDay * ((end_.ns - kDay.ns + 1) / kDay.ns);
  if (const std::int64_t days = (whole_days_ago - observed.complete_from).ns / kDay.ns; days >= kFewestDaysOfArrivals) {
    end_ = whole_days_ago;
    blocks_ = static_cast<int>(std::min<std::int64_t>(days, kMostDaysOfArrivals));
  } else {
    block_ = {(end_ - observed.complete_from).ns / kBlocksOfShortHistory};
    if (block_ < kSecond) return;
    blocks_ = kBlocksOfShortHistory;
  }

  std::map<std::uint64_t, std::vector<std::size_t>> of_users;
  for (std::size_t index = 0; index < observed.jobs.size(); ++index) {
    const ObservedJob& job = observed.jobs[index];
    if (job.may_recur && job.queued > end_ - period() && job.queued <= end_) of_users[job.user].push_back(index);
  }
  for (const auto& [key, jobs] : of_users) {
    User user{.key = key, .blocks = std::vector<std::vector<Arrival>>(to_index(blocks_))};
    std::vector<std::pair<Time, int>> changes;
    for (const std::size_t index : jobs) {
      const ObservedJob& job = observed.jobs[index];
      const std::int64_t back = (end_ - job.queued).ns / block_.ns;
      user.blocks[to_index(back)].push_back({job.queued - (end_ - block_ * (back + 1)), index, users_.size()});
      changes.insert(changes.end(), {{job.queued, 1}, {job.start.value_or(kNever), -1}});
    }
    constexpr std::size_t kAlwaysTolerated = 5;
    user.most_waiting = 2 * peak_of_waiting(std::move(changes)) + kAlwaysTolerated;
    thin_single_burst(user);
    for (const std::vector<Arrival>& block : user.blocks) {
      for (const Arrival& arrival : block) repeats_[arrival.like] = true;
      jobs_per_s_ += static_cast<double>(block.size()) / period().seconds();
    }
    users_.push_back(std::move(user));
  }
  find_lasting_part(observed, runtimes);
}

void ArrivalModel::find_lasting_part(const ObservedJobs& observed, const RuntimeModel& runtimes) {
  constexpr int kDrawsForMean = 8;
  double arrived = 0;
  double served = 0;
  for (std::size_t index = 0; index < observed.jobs.size(); ++index) {
    const ObservedJob& job = observed.jobs[index];
    if (job.start && job.may_recur) {
      const Duration inside = std::min(end_, *job.start + job.ran) - std::max(end_ - period(), *job.start);
      served += job.gpus * std::max(0.0, inside.seconds());
    }
    for (int draw = 0; draw < kDrawsForMean && repeats_[index]; ++draw)
      arrived += job.gpus * (job.has_ended ? job.ran : runtimes.draw(index, to_index(draw))).seconds() / kDrawsForMean;
  }
  if (arrived > served) lasting_part_ = served / arrived;
}

/// A user who once submitted a thousand jobs is not expected to do so every few days.
void ArrivalModel::thin_single_burst(User& user) {
  constexpr std::size_t kTimesNextBusiest = 3;
  constexpr std::size_t kNoBurst = 10;
  std::vector<Arrival>& busiest = *std::ranges::max_element(user.blocks, {}, &std::vector<Arrival>::size);
  std::size_t most = kNoBurst;
  for (const std::vector<Arrival>& block : user.blocks) {
    if (&block != &busiest) most = std::max(most, kTimesNextBusiest * block.size());
  }
  if (busiest.size() <= most) return;
  for (std::size_t kept = 0; kept < most; ++kept) busiest[kept] = busiest[kept * busiest.size() / most];
  busiest.resize(most);
}

std::vector<double> ArrivalModel::cumulative_chances(int block) const {
  const auto kinds_of_days = [&](Time from) {
    const std::int64_t from_s = local_s_ + from.ns / kSecond.ns;
    return std::pair(kind_of_day(from_s), kind_of_day(from_s + block_.ns / kSecond.ns - 1));
  };
  std::vector<double> chances;
  chances.reserve(to_index(blocks_));
  for (int back = 0; back < blocks_; ++back) {
    const bool is_alike = block_ != kDay || kinds_of_days(block_ * block) == kinds_of_days(end_ - block_ * (back + 1));
    chances.push_back(std::exp2(-back / kHalfLifeInBlocks) * (is_alike ? 1 : kChanceOfOtherKindOfDay));
  }
  std::partial_sum(chances.begin(), chances.end(), chances.begin());
  return chances;
}

std::vector<ArrivalModel::Arrival> ArrivalModel::draw(std::uint64_t seed, int block) const {
  std::vector<Arrival> arrivals;
  if (empty()) return arrivals;
  const std::vector<double> chances = cumulative_chances(block);
  const auto draw_block = [&](Random& random) {
    return to_index(std::ranges::lower_bound(chances, random.uniform() * chances.back()) - chances.begin());
  };
  Random of_site(seed, "arrivals of the site", to_index(block));
  const std::size_t common = draw_block(of_site);
  for (const User& user : users_) {
    Random random(seed, "arrivals of a user", mix(user.key, to_index(block)));
    const std::size_t back = random.uniform() < kChanceOfCommonBlock ? common : draw_block(random);
    // Blocks that are not days have no time of day to keep, so they are rotated, and no moment is always a busy one.
    const Duration turn = block_ == kDay ? Duration{} : from_seconds(random.uniform() * block_.seconds());
    for (const Arrival& past : user.blocks[back]) {
      const Duration into_block = past.time + turn > block_ ? past.time + turn - block_ : past.time + turn;
      const Time time = block_ * block + into_block;
      const double kept =
          std::lerp(lasting_part_, 1.0, std::exp2(-time.seconds() / block_.seconds() / kHalfLifeOfExcessInBlocks));
      if (kept >= 1 ||
          Random(seed, "excess of arrivals", mix(jobs_[past.like].batch, to_index(block))).uniform() < kept)
        arrivals.push_back({time, past.like, past.user});
    }
  }
  std::ranges::sort(arrivals);
  return arrivals;
}

}  // namespace tenantsim
