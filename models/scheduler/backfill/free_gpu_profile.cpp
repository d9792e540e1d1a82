#include "models/scheduler/backfill/free_gpu_profile.hpp"

#include <algorithm>

#include "sim/ids.hpp"

namespace tenantsim {

/// Reads a profile at times that never decrease.
class FreeGpuProfile::Reader {
 public:
  explicit Reader(const FreeGpuProfile& profile) : next_(profile.steps_.begin()), end_(profile.steps_.end()) {}

  int free_at(Time time) {
    for (; next_ != end_ && next_->from <= time; ++next_) free_ = next_->free;
    return free_;
  }
  Time next_change() const { return next_ != end_ ? next_->from : kNever; }

 private:
  std::vector<Step>::const_iterator next_;
  std::vector<Step>::const_iterator end_;
  int free_ = 0;
};

void FreeGpuProfile::reset(Time now, std::vector<Change>& changes) {
  if (!std::ranges::is_sorted(changes, {}, &Change::time)) std::ranges::sort(changes, {}, &Change::time);
  steps_.assign(1, {now, 0});
  for (const auto& [time, gpus] : changes) {
    if (time >= kNever) break;
    if (time != steps_.back().from) steps_.push_back({time, steps_.back().free});
    steps_.back().free += gpus;
  }
}

void FreeGpuProfile::rebase(const FreeGpuProfile& before, const FreeGpuProfile& after) {
  Reader own(*this);
  Reader old_base(before);
  Reader new_base(after);
  buffer_.clear();
  Time time = after.steps_.front().from;
  do {
    const int free = own.free_at(time) - old_base.free_at(time) + new_base.free_at(time);
    if (buffer_.empty() || buffer_.back().free != free) buffer_.push_back({time, free});
    time = std::min({own.next_change(), old_base.next_change(), new_base.next_change()});
  } while (time < kNever);
  steps_.swap(buffer_);
}

void FreeGpuProfile::add(Time from, Time until, int gpus) {
  from = std::max(from, steps_.front().from);
  if (until <= from) return;
  const std::size_t first = split_at(from);
  const std::size_t last = until >= kNever ? steps_.size() : split_at(until);
  for (std::size_t i = first; i < last; ++i) steps_[i].free += gpus;
  for (const std::size_t i : {last, first}) {
    if (i > 0 && i < steps_.size() && steps_[i].free == steps_[i - 1].free)
      steps_.erase(steps_.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

Time FreeGpuProfile::earliest(int gpus, Duration length, Time latest) const {
  const auto end = steps_.end();
  for (auto step = steps_.begin();;) {
    while (step != end && step->free < gpus && step->from < latest) ++step;
    if (step == end || step->from >= latest) return latest;
    const Time start = step->from;
    const Time until = std::min(start + length, latest);
    while (step != end && step->free >= gpus && step->from < until) ++step;
    if (step == end || step->from >= until) return start;
  }
}

Time FreeGpuProfile::first_excess_over(const FreeGpuProfile& other) const {
  Reader own(*this);
  Reader others(other);
  Time time = steps_.front().from;
  while (time < kNever && own.free_at(time) <= others.free_at(time))
    time = std::min(own.next_change(), others.next_change());
  return time;
}

bool FreeGpuProfile::is_overbooked() const {
  return std::ranges::any_of(steps_, [](const Step& step) { return step.free < 0; });
}

std::size_t FreeGpuProfile::split_at(Time time) {
  auto at = std::ranges::lower_bound(steps_, time, {}, &Step::from);
  if (at == steps_.end() || at->from != time) at = steps_.insert(at, {time, std::prev(at)->free});
  return to_index(at - steps_.begin());
}

}  // namespace tenantsim
