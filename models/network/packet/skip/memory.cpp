#include "models/network/packet/skip/memory.hpp"

#include "models/network/packet/skip/played.hpp"

namespace tenantsim::packets {
namespace {

/// Everything is forgotten beyond this many connections and links, which take about 150 MB. A choice.
constexpr std::size_t kMostRemembered = 1'000'000;
/// A tenant's histogram of latencies takes as much memory as this many connections.
constexpr std::size_t kSizeOfTally = 100;

bool is_used_up(const Course& course) { return course.budget < course.batch; }

}  // namespace

void CourseMemory::remember(Meeting meeting, const KnownCourse& known) {
  if (!meeting.entrance) return;
  std::size_t size = known.counts->links.size() + kSizeOfTally * known.counts->tenants.size();
  for (const std::vector<Course::Sender>& senders : known.course->senders) size += senders.size();
  if (size_ + size > kMostRemembered) *this = {};
  if (courses_.insert_or_assign(*meeting.entrance, known).second) size_ += size;
}

const KnownCourse* CourseMemory::find(Meeting meeting) const {
  const auto found = meeting.entrance ? courses_.find(*meeting.entrance) : courses_.end();
  return found == courses_.end() || is_used_up(*found->second.course) ? nullptr : &found->second;
}

void CourseMemory::spend(Meeting meeting, Course& course, double time) {
  course.budget -= time;
  if (is_used_up(course) && course.played < static_cast<double>(kLongEnough.ns))
    patience_[meeting.strands] = 2 * course.played;
}

double CourseMemory::patience(Meeting meeting) const {
  const auto found = patience_.find(meeting.strands);
  return found == patience_.end() ? 0 : found->second;
}

}  // namespace tenantsim::packets
