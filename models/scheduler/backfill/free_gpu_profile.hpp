#pragma once

#include <cstddef>
#include <vector>

#include "sim/units.hpp"

namespace tenantsim {

/// The number of free GPUs over time.
class FreeGpuProfile {
 public:
  /// From this time on, this many more GPUs are free.
  struct Change {
    Time time;
    int gpus;
  };

  /// Starts at `now` with no free GPU, and then makes the changes, which it sorts.
  void reset(Time now, std::vector<Change>& changes);
  /// For a profile that is `before` less some slots: starts it at the start of `after`, and makes it `after` less the
  /// same slots.
  void rebase(const FreeGpuProfile& before, const FreeGpuProfile& after);
  /// Ignores the time before its start.
  void add(Time from, Time until, int gpus);

  /// The first time from which `gpus` are free for `length`. kNever if there is none.
  Time earliest(int gpus, Duration length) const { return earliest(gpus, length, kNever); }
  /// The same, if the GPUs count as free from `latest` on.
  Time earliest(int gpus, Duration length, Time latest) const;
  /// The first time at which it has more free GPUs than `other`. kNever if there is none.
  Time first_excess_over(const FreeGpuProfile& other) const;
  bool is_overbooked() const;

 private:
  struct Step {
    Time from;
    int free;
  };
  class Reader;

  std::size_t split_at(Time time);

  std::vector<Step> steps_;
  std::vector<Step> buffer_;  ///< For rebase(), to reuse its memory.
};

}  // namespace tenantsim
