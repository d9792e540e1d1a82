#include "models/storage/sizing.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <span>
#include <utility>

namespace tenantsim {
namespace {

/// A burst may be late by this fraction of the window, so that one which needs exactly the window is not failed by
/// rounding. An end time is off by about 1e-16 of the time since the run began: 3e-9 s after a year.
constexpr double kDeadlineSlack = 1e-7;
/// The search stops at this relative error. A choice: reports print three or four digits, and each further digit costs
/// about three more passes over the bursts.
constexpr double kRateTolerance = 1e-4;

/// Whether every burst ends within the window. With one resource and no caps, the sharing rule
/// (network/sharing/rule.hpp) has the closed form L = rate ÷ the sum of the weights, so no solver is needed. `served`
/// is the integral of L over time.
bool all_in_time(std::span<const IoBurst> bursts, double rate, double window_s) {
  using Active = std::pair<double, const IoBurst*>;  // By the service at which it ends.
  std::priority_queue<Active, std::vector<Active>, std::greater<>> active;
  double now_s = 0;
  double served = 0;
  double weights = 0;
  for (auto next = bursts.begin(); next != bursts.end() || !active.empty();) {
    const double end_s = active.empty() ? 0 : now_s + (active.top().first - served) * weights / rate;
    if (next != bursts.end() && (active.empty() || next->start_s < end_s)) {
      served = active.empty() ? 0 : served + (next->start_s - now_s) * rate / weights;
      now_s = next->start_s;
      weights += next->weight;
      active.emplace(served + next->bytes / next->weight, &*next);
      ++next;
      continue;
    }
    const auto [at, burst] = active.top();
    if (end_s - burst->start_s > window_s * (1 + kDeadlineSlack)) return false;
    active.pop();
    std::tie(now_s, served) = std::pair(end_s, at);
    weights -= burst->weight;
  }
  return true;
}

}  // namespace

double needed_rate(std::vector<IoBurst> bursts, double window_s) {
  std::ranges::stable_sort(bursts, {}, &IoBurst::start_s);
  double rate = 0;
  for (const IoBurst& burst : bursts) rate = std::max(rate, burst.bytes / window_s);
  // Bursts that start a window apart do not overlap if they end in time, so each group of closer ones is sized
  // separately.
  for (auto first = bursts.begin(); first != bursts.end();) {
    auto last = first + 1;
    while (last != bursts.end() && last->start_s < (last - 1)->start_s + window_s) ++last;
    const std::span group(std::exchange(first, last), last);
    if (all_in_time(group, rate, window_s)) continue;
    double enough = 2 * rate;
    for (; !all_in_time(group, enough, window_s); enough *= 2) rate = enough;
    while (enough - rate > kRateTolerance * rate) {
      const double middle = (rate + enough) / 2;
      (all_in_time(group, middle, window_s) ? enough : rate) = middle;
    }
    rate = enough;
  }
  return rate;
}

}  // namespace tenantsim
