#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/network/packet/packet_network.hpp"
#include "models/network/packet/skip/member.hpp"
#include "models/network/packet/skip/memory.hpp"
#include "models/network/packet/skip/watch.hpp"

namespace tenantsim::packets {

/// Strands that share links with each other and with no others, for as long as none begins or ends. They are played and
/// watched until they are steady, and then rest. If they have met before, they rest at once.
class Part {
 public:
  struct Entrant {
    Member* member = nullptr;
    std::uint64_t serial = 0;  ///< Identifies the transfer.
    /// Meeting::strands of its last part, or 0 if it begins now. Nothing if it has been played without being watched.
    std::optional<std::uint64_t> came_from;
  };
  /// The limits of a rest that begins now.
  struct Outlook {
    Time now;
    Time next_event;  ///< Of the cluster. It may or may not disturb this part.
    Time horizon;
  };

  Part(PacketNetwork& network, CourseMemory& memory, const std::vector<Entrant>& entrants, std::vector<Index> ports);

  Meeting meeting() const { return meeting_; }
  bool rests() const { return rest_.has_value(); }
  /// The end of its rest, or of its present batch.
  Time due() const { return due_; }

  /// Rests on a remembered course, if it can.
  void recall(const Outlook& outlook);
  /// Begins to watch it. All its members must be playing.
  void watch(Time now);
  /// Ends a batch, and rests if it can.
  void end_batch(const Outlook& outlook);
  /// Brings the connections and the tallies up to date. It must be resting.
  void settle(Time now);
  /// Ends its rest. The members go on resting until they are woken or join another part.
  void end_rest(Time now);

 private:
  struct Rest {
    std::shared_ptr<Course> course;
    Time began;
    Time course_start;
    Time horizon;
    std::vector<double> progress_at_start;  ///< By strand, at the course's start.
    SkippedCounts::Stretch* stretch = nullptr;
  };

  double time_to_first_end(const Course& course, double elapsed) const;
  double duration_of(const Course& course, std::size_t strand, Time horizon) const;
  double precise_for(const Course& course, double tolerance, Time horizon) const;
  double error_of(const Course& course, std::size_t strand, double length, Time horizon) const;
  bool fits_tolerance(const Course& course, double length, Time horizon) const;
  double budget_for(const Course& course, const Outlook& outlook) const;
  void try_to_rest(const KnownCourse& known, Duration elapsed, const Outlook& outlook);

  PacketNetwork& network_;
  CourseMemory& memory_;
  std::vector<Member*> members_;
  std::vector<Strand> strands_;
  std::vector<Member*> owners_;  ///< By strand.
  std::vector<Index> ports_;
  Meeting meeting_;
  Time due_ = kNever;
  std::optional<Watch> watch_;
  std::optional<Meter> meter_;
  std::optional<Rest> rest_;
};

}  // namespace tenantsim::packets
