// The statistics of skipped packets. What was sent and delivered is exact (Nics::skip_to). All else is measured in the
// steady state, and repeated in proportion to the packets that are skipped.

#pragma once

#include <list>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "models/network/packet/nics.hpp"
#include "models/network/packet/skip/course.hpp"

namespace tenantsim::packets {

/// What was counted while some packets were played.
struct SteadyCounts {
  std::vector<std::pair<Index, LinkCounts>> links;  ///< By port.
  /// By tenant. `sent` and `arrived` leave out each packet's one successful transmission.
  std::vector<std::pair<Index, Tally>> tenants;
  double packets = 0;   ///< That were delivered.
  double repeated = 0;  ///< How often these counts have been added. Fractions of a count carry over through it.
};

/// Counts what some connections and their ports do, from its construction on.
class Meter {
 public:
  Meter(Nics& nics, Ports& ports, std::span<const Strand> strands, std::vector<Index> their_ports);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  SteadyCounts read();

 private:
  struct OwnTally {
    Index id = 0;
    int mtu = 0;
  };

  Nics& nics_;
  Ports& ports_;
  std::vector<Index> connections_;
  std::vector<Index> their_ports_;
  std::map<Index, OwnTally> tallies_;  ///< By tenant.
};

/// The stretches of skipped time whose counts have not all been added yet.
class SkippedCounts {
 public:
  struct Stretch {
    std::shared_ptr<const Course> course;
    std::shared_ptr<SteadyCounts> counts;
    Time course_start;
    double counted = 0;  ///< The course's packets up to here have been counted.
    Time until = kNever;
  };

  /// The result is valid until its `until` has been set and reached.
  Stretch& add(Stretch stretch) { return stretches_.emplace_back(std::move(stretch)); }
  bool empty() const { return stretches_.empty(); }
  void add_until(Time time, Ports& ports, Tallies& tallies);

 private:
  std::list<Stretch> stretches_;
};

}  // namespace tenantsim::packets
