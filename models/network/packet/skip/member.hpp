#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "models/network/packet/skip/course.hpp"
#include "models/network/packet/sliced_transfer.hpp"

namespace tenantsim::packets {

/// A transfer that may rest: its senders are held, and its progress comes from a course instead of from packets.
class Member {
 public:
  Member(Nics& nics, SlicedTransfer& transfer, Duration alone) : nics_(nics), transfer_(transfer), alone_(alone) {}

  void set_share(double share) { share_ = share; }
  void begin(Time now);

  SlicedTransfer& transfer() const { return transfer_; }
  Time began() const { return began_; }
  /// The error in its owner's time from a relative error of 1 in its own, if it takes this many nanoseconds.
  double weight(double duration) const;
  /// The standard error that rests have added to its owner's time, as a fraction, during its present message.
  double error() const { return std::sqrt(variance_); }
  /// The errors of rests with one entrance come from the same rates, and add up. All others are independent.
  void add_error(double error, std::optional<std::uint64_t> entrance);
  bool rests() const { return course_ != nullptr; }
  /// Those that have not ended.
  std::vector<Strand> strands() const;
  double progress(Strand strand) const;
  /// The packets that it has sent and that have not arrived in order.
  double backlog() const;
  /// Whether none of its packets is in the network or about to be.
  bool is_drained() const;
  std::vector<Course::Sender> senders(Picos now, Picos steady_since) const;

  /// Rests on a course in which it is the transfer number `place`.
  void rest(std::shared_ptr<const Course> course, std::size_t place);

  // The methods below are for a member that rests.

  Duration refill() const { return course_->refill; }
  /// The rate is for each nanosecond.
  void set_progress(Strand strand, double progress, double rate) { motions_[offset_of(strand)] = {progress, rate}; }
  /// Moves the connections to their strands' progress, or back to where senders that start `earlier` reach it in time.
  void move_connections(Duration earlier = {});
  /// Lets the senders go on from the course's steady state, as if it had lasted until `at`.
  void resume(Picos at);
  void end_rest() { course_.reset(); }

 private:
  struct Motion {
    double progress = 1;  ///< Unlike a connection's, it keeps the fractions of packets.
    double rate = 0;
  };

  std::size_t offset_of(Strand strand) const { return to_index(strand.data() - transfer_.connections().data()); }

  Nics& nics_;
  SlicedTransfer& transfer_;
  Duration alone_;
  double share_ = 1;
  Time began_;
  double variance_ = 0;
  std::map<std::uint64_t, double> errors_;  ///< By entrance.
  std::shared_ptr<const Course> course_;
  std::size_t place_ = 0;
  std::vector<Motion> motions_;  ///< By a strand's first connection.
};

}  // namespace tenantsim::packets
