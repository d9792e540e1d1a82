#include "models/network/packet/skip/member.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/network/packet/skip/watch.hpp"

namespace tenantsim::packets {

void Member::begin(Time now) {
  transfer_.begin(nics_);
  began_ = now;
  variance_ = 0;
  errors_.clear();
}

void Member::add_error(double error, std::optional<std::uint64_t> entrance) {
  const double earlier = entrance ? std::exchange(errors_[*entrance], errors_[*entrance] + error) : 0;
  variance_ += error * (error + 2 * earlier);
}

/// The share grows with the transfer's slowdown. It has a floor, which keeps the transfers' own times meaningful.
double Member::weight(double duration) const {
  constexpr double kLeastWeight = 0.1;
  const double sending = share_ * std::max(1.0, duration / static_cast<double>(alone_.ns));
  return std::max(kLeastWeight, sending / (sending + 1 - share_));
}

std::vector<Strand> Member::strands() const {
  const Strand all = transfer_.connections();
  if (transfer_.is_lockstep()) return {all};
  std::vector<Strand> strands;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (nics_[all[i]].position() < nics_[all[i]].packets) strands.push_back(all.subspan(i, 1));
  }
  return strands;
}

double Member::progress(Strand strand) const {
  return rests() ? motions_[offset_of(strand)].progress : progress_of(nics_, strand);
}

double Member::backlog() const {
  double packets = 0;
  for (const Index id : transfer_.connections()) packets += nics_[id].furthest - nics_[id].expected;
  return packets;
}

bool Member::is_drained() const {
  return std::ranges::all_of(transfer_.connections(), [&](Index id) {
    return nics_[id].in_network == 0 && !nics_[id].scheduled && !nics_[id].has_data();
  });
}

std::vector<Course::Sender> Member::senders(Picos now, Picos steady_since) const {
  const double slowest = progress_of(nics_, transfer_.connections());
  std::vector<Course::Sender> senders;
  for (const Index id : transfer_.connections()) {
    const Connection& connection = nics_[id];
    senders.push_back({{connection.limits, connection.control, now, steady_since, connection.credits_in_use()},
                       transfer_.is_lockstep() ? progress_of(connection) - slowest : 0});
  }
  return senders;
}

void Member::rest(std::shared_ptr<const Course> course, std::size_t place) {
  if (!rests()) {
    motions_.assign(transfer_.is_lockstep() ? 1 : transfer_.connections().size(), {});
    for (const Strand strand : strands()) set_progress(strand, progress_of(nics_, strand), 0);
    for (const Index id : transfer_.connections()) nics_.hold(id);
  }
  course_ = std::move(course);
  place_ = place;
}

void Member::move_connections(Duration earlier) {
  // A position that was divided by its message's length and multiplied again must not fall to the packet before.
  constexpr double kRoundingInPackets = 1e-3;
  const Strand all = transfer_.connections();
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Motion& motion = motions_[transfer_.is_lockstep() ? 0 : i];
    const Picos delivering = std::max<Picos>(0, picos(earlier) - nics_[all[i]].round_trip / 2);
    const double progress =
        std::max(0.0, motion.progress - motion.rate * static_cast<double>(delivering) / kPicosPerNs);
    const double lead = std::min(progress, course_->senders[place_][i].lead);
    const double packets = static_cast<double>(nics_[all[i]].packets) * std::min(1.0, progress + lead);
    nics_.skip_to(all[i], static_cast<std::int64_t>(packets + kRoundingInPackets));
  }
  transfer_.catch_up(nics_);
}

void Member::resume(Picos at) {
  const Strand all = transfer_.connections();
  for (std::size_t i = 0; i < all.size(); ++i) nics_.resume(all[i], course_->senders[place_][i].pace, at);
  transfer_.catch_up(nics_);
}

}  // namespace tenantsim::packets
