#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

#include "models/network/packet/skip/counts.hpp"
#include "models/network/packet/skip/course.hpp"

namespace tenantsim::packets {

/// Hashes that identify a meeting of strands.
struct Meeting {
  std::uint64_t strands = 0;
  /// The strands, and with which others each ran before. Nothing if that is not known, and then no course is reused.
  std::optional<std::uint64_t> entrance;
};

struct KnownCourse {
  std::shared_ptr<Course> course;
  std::shared_ptr<SteadyCounts> counts;
};

/// The courses that have been played, for when the same strands meet again in the same way.
class CourseMemory {
 public:
  void remember(Meeting meeting, const KnownCourse& known);
  /// Null if there is none, or if its budget is used up.
  const KnownCourse* find(Meeting meeting) const;
  /// Takes skipped time out of a course's budget.
  void spend(Meeting meeting, Course& course, double time);
  /// How long these strands should be watched: twice as long as for their last short course that was used up.
  double patience(Meeting meeting) const;

 private:
  std::unordered_map<std::uint64_t, KnownCourse> courses_;  ///< By entrance.
  std::unordered_map<std::uint64_t, double> patience_;      ///< By strands.
  std::size_t size_ = 0;                                    ///< In connections and links.
};

}  // namespace tenantsim::packets
