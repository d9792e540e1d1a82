#include "models/network/packet/skip/watch.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "models/network/packet/skip/played.hpp"

namespace tenantsim::packets {
namespace {

// These constants are choices between speed and error. docs/reference/performance.md has the error that they give.

/// With fewer batches than the first, nothing is decided. At the second, they are merged.
constexpr std::size_t kFewestBatches = 20;
constexpr std::size_t kMostBatches = 32;
constexpr std::size_t kTransientDivisor = 4;
/// A lead that grows by less than this fraction of the progress is steady.
constexpr double kNegligibleGain = 0.003;
/// Two kinds of strand can look steady on a shared link, and change after many milliseconds: those whose congestion
/// control still moves towards fair shares, and collectives that send in bursts as they wait for their slowest
/// connections. Their rates are taken to be this uncertain, and less in proportion once they have been watched for
/// kLongEnough.
constexpr double kUnseenError = 0.05;
/// Progress comes in whole packets. That error is a bias, and cheap to reduce, so it counts this many times.
constexpr double kQuantumWeight = 4;
/// A change in the lead of less than a packet cannot be seen. This much of one is assumed.
constexpr double kUnseenLeadInPackets = 0.1;
/// A series is still growing if its trend adds this many packets, and is this many standard errors above none. A single
/// strand needs more of them than their sum, since among many some always seem to grow.
constexpr double kNoticeablePackets = 2;
constexpr double kErrorsOfSum = 2.5;
constexpr double kErrorsOfOne = 6;
/// A watch must last this many times as long as packets stay in the network.
constexpr double kWatchInSojourns = 8;
/// Empty queues are taken to fill in this many times as long as packets stay in the network.
constexpr double kRefillInSojourns = 3;
/// A strand's end is played if its lead and its queues last more than this fraction of a packet's time in flight.
constexpr double kNegligibleTail = 0.5;

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Whether a least-squares line through evenly spaced values rises by more than `least`, and significantly.
bool is_growing(std::span<const double> values, double least, double errors) {
  const double mean = mean_of(values);
  const double middle = static_cast<double>(values.size() - 1) / 2;
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double x = static_cast<double>(i) - middle;
    xx += x * x;
    xy += x * (values[i] - mean);
    yy += (values[i] - mean) * (values[i] - mean);
  }
  const double slope = xy / xx;
  const double variance = (yy - slope * xy) / static_cast<double>(values.size() - 2) / xx;
  return 2 * middle * slope > least && slope * slope > errors * errors * variance;
}

struct Slope {
  double per_batch = 0;
  double error = std::numeric_limits<double>::infinity();  ///< Relative.
};

/// The error is the largest of three: the standard error, that of the `quantum`, and the part of half the change
/// between the two halves that the standard error does not explain.
Slope slope_of(std::span<const double> progress, double quantum) {
  const std::size_t batches = progress.size() - 1;
  const double total = progress.back() - progress.front();
  const double mean = total / static_cast<double>(batches);
  double squares = 0;
  for (std::size_t i = 0; i < batches; ++i) {
    const double step = progress[i + 1] - progress[i];
    if (step <= 0) return {};
    squares += (step - mean) * (step - mean);
  }
  const std::size_t half = batches / 2;
  const double change = (progress[batches] - progress[batches - half]) - (progress[half] - progress[0]);
  const double standard = std::sqrt(squares / static_cast<double>(batches * (batches - 1)));
  return {mean, std::max({standard / mean, (std::abs(change) / static_cast<double>(2 * half) - standard) / mean,
                          kQuantumWeight * quantum / total})};
}

}  // namespace

double progress_of(const Connection& connection) {
  return static_cast<double>(connection.position()) / static_cast<double>(connection.packets);
}

double progress_of(const Nics& nics, Strand strand) {
  double slowest = 1;
  for (const Index id : strand) slowest = std::min(slowest, progress_of(nics[id]));
  return slowest;
}

/// Times are in nanoseconds.
struct Watch::Estimate {
  double rate = 0;
  double error = 0;
  double packets = 0;
  double sojourn = 0;  ///< How long its packets stay in the network.
  double tail = 0;
};

Watch::Watch(const Nics& nics, std::span<const Strand> strands) : nics_(nics), strands_(strands) {
  for (const Strand strand : strands) {
    for (const Index id : strand) batch_ = std::max(batch_, first_batch(nics[id].round_trip));
  }
  read();
}

void Watch::read() {
  std::vector<Reading>& readings = readings_.emplace_back();
  readings.reserve(strands_.size());
  for (const Strand strand : strands_) {
    Reading& reading = readings.emplace_back(Reading{.slowest = 1});
    for (const Index id : strand) {
      const double progress = progress_of(nics_[id]);
      reading.slowest = std::min(reading.slowest, progress);
      reading.fastest = std::max(reading.fastest, progress);
      reading.mean += progress / static_cast<double>(strand.size());
      reading.backlog += nics_[id].furthest - nics_[id].expected;
      const SendLimits& limits = nics_[id].limits;
      reading.limits += limits.byte_time + (std::isfinite(limits.window) ? limits.window : 0);
    }
  }
}

bool Watch::should_count_anew() const {
  return readings_.size() - 1 == (has_merged_ ? kMostBatches / 2 : kFewestBatches / kTransientDivisor);
}

std::size_t Watch::window_start() const { return (readings_.size() - 1) / kTransientDivisor; }

void Watch::merge_if_full() {
  if (readings_.size() <= kMostBatches) return;
  for (std::size_t i = 1; i <= kMostBatches / 2; ++i) readings_[i] = std::move(readings_[2 * i]);
  readings_.resize(kMostBatches / 2 + 1);
  batch_ = batch_ * 2;
  has_merged_ = true;
}

std::vector<double> Watch::window(std::size_t strand, double Reading::* what) const {
  std::vector<double> values;
  for (std::size_t i = window_start(); i < readings_.size(); ++i) values.push_back(readings_[i][strand].*what);
  return values;
}

/// The rate is that of the slowest connection. Where each connection delivers few packets, their mean is more precise.
std::optional<Watch::Estimate> Watch::estimate(std::size_t strand) const {
  double packets = 0;
  double fewest = std::numeric_limits<double>::infinity();
  double empty_sojourn = 0;
  for (const Index id : strands_[strand]) {
    packets += static_cast<double>(nics_[id].packets);
    fewest = std::min(fewest, static_cast<double>(nics_[id].packets));
    empty_sojourn = std::max(empty_sojourn, static_cast<double>(nics_[id].round_trip) / kPicosPerNs / 2);
  }
  const std::vector<double> slowest = window(strand, &Reading::slowest);
  const std::vector<double> backlog = window(strand, &Reading::backlog);
  if (is_growing(backlog, kNoticeablePackets, kErrorsOfOne) || readings_.back()[strand].fastest >= 1) return {};
  Slope slope = slope_of(slowest, 1 / fewest);
  if (strands_[strand].size() > 1) {
    std::vector<double> leads = window(strand, &Reading::mean);
    const double advance = leads.back() - leads.front();
    Slope of_mean = slope_of(leads, 1 / packets);
    std::ranges::transform(leads, slowest, leads.begin(), std::minus());
    // Connections that still gain on the slowest will be held back later, which changes what they leave to others.
    if (is_growing(leads, std::max(kNoticeablePackets / fewest, kNegligibleGain * advance), kErrorsOfSum)) return {};
    of_mean.error += kUnseenLeadInPackets / fewest / advance;
    if (of_mean.error < slope.error) slope = of_mean;
    const auto [least, most] = std::ranges::minmax(leads);
    slope.error = std::max(slope.error, (most - least) / advance / 2);
  }
  if (!std::isfinite(slope.error)) return {};
  const double rate = slope.per_batch / static_cast<double>(batch_.ns);
  const double sojourn = mean_of(backlog) / (rate * packets);
  const double lead = (mean_of(window(strand, &Reading::fastest)) - mean_of(slowest)) / rate;
  const auto [tightest, loosest] = std::ranges::minmax(window(strand, &Reading::limits));
  if (strands_.size() > 1 && (tightest < loosest || lead > std::max(sojourn, kNoticeablePackets / fewest / rate))) {
    const double played = static_cast<double>(batch_.ns) * static_cast<double>(readings_.size() - 1);
    slope.error = std::max(slope.error, kUnseenError * std::min(1.0, static_cast<double>(kLongEnough.ns) / played));
  }
  const double tail = lead + std::max(0.0, sojourn - empty_sojourn);
  return Estimate{rate, slope.error, packets, std::max(sojourn, empty_sojourn),
                  tail > kNegligibleTail * empty_sojourn ? tail + sojourn : 0};
}

std::optional<Course> Watch::steady_course() const {
  const std::size_t batches = readings_.size() - 1;
  if (batches < kFewestBatches) return {};
  Course course{.batch = static_cast<double>(batch_.ns),
                .played = static_cast<double>(batch_.ns) * static_cast<double>(batches)};
  std::vector<double> backlog(readings_.size() - window_start());
  for (std::size_t strand = 0; strand < strands_.size(); ++strand) {
    const std::optional<Estimate> found = estimate(strand);
    if (!found || kWatchInSojourns * found->sojourn > course.played) return {};
    course.refill = std::max(course.refill, Duration{std::llround(kRefillInSojourns * found->sojourn)});
    Course::Track& track =
        course.tracks.emplace_back(Course::Track{{}, found->rate, found->error, found->packets, found->tail});
    for (const std::vector<Reading>& readings : readings_) {
      track.progress.push_back(readings[strand].slowest - readings_.front()[strand].slowest);
    }
    std::ranges::transform(backlog, window(strand, &Reading::backlog), backlog.begin(), std::plus());
  }
  if (is_growing(backlog, kNoticeablePackets, kErrorsOfSum)) return {};
  return course;
}

}  // namespace tenantsim::packets
