#include "models/network/packet/link_series.hpp"

#include <algorithm>
#include <utility>

namespace tenantsim {

void LinkCounts::add(const LinkCounts& other) {
  bytes += other.bytes;
  peak_queue = std::max(peak_queue, other.peak_queue);
  stopped += other.stopped;
  pauses += other.pauses;
  marks += other.marks;
  drops += other.drops;
  trims += other.trims;
  reordered += other.reordered;
}

namespace packets {
namespace {

/// The series is shortened above this many rows. A choice between resolution and size: it is about 4 MB in memory.
constexpr std::size_t kMaxSeriesRows = 50'000;
/// A large network may exceed that, so as to keep at least this many steps for each link.
constexpr std::size_t kMinStepsPerLink = 8;
/// A step reads every port, which is cheap beside the packets that are played in it, but not beside skipped ones. A
/// choice.
constexpr std::int64_t kMaxStepsWhenSkipping = 4096;

}  // namespace

bool LinkSeries::add(Time time, ChannelId channel, const LinkCounts& counts) {
  if (counts == LinkCounts{}) return false;
  totals_[channel.index()].add(counts);
  samples_.push_back({step_start(time), channel, counts});
  return true;
}

void LinkSeries::shorten() {
  while (samples_.size() > std::max(kMaxSeriesRows, kMinStepsPerLink * totals_.size())) {
    step_ = step_ * 2;
    merge();
  }
}

void LinkSeries::fit(Duration length) {
  if (length <= step_ * kMaxStepsWhenSkipping) return;
  while (length > step_ * kMaxStepsWhenSkipping) step_ = step_ * 2;
  merge();
}

void LinkSeries::merge() {
  std::vector<std::size_t> latest(totals_.size(), SIZE_MAX);
  std::size_t kept = 0;
  for (LinkSample sample : samples_) {
    sample.start = step_start(sample.start);
    std::size_t& same = latest[sample.channel.index()];
    if (same != SIZE_MAX && samples_[same].start == sample.start) {
      samples_[same].counts.add(sample.counts);
    } else {
      samples_[same = kept++] = sample;
    }
  }
  samples_.resize(kept);
}

void LinkSeries::report(NetworkReport& report) {
  merge();
  const auto place = [](const LinkSample& sample) { return std::pair(sample.start, sample.channel); };
  if (!std::ranges::is_sorted(samples_, {}, place)) std::ranges::sort(samples_, {}, place);
  report.step = step_;
  report.samples = samples_;
  report.links = totals_;
  for (const LinkCounts& counts : totals_) report.total.add(counts);
}

}  // namespace packets
}  // namespace tenantsim
