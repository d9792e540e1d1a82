#include "models/network/packet/skip/part.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "models/network/packet/skip/played.hpp"
#include "sim/random.hpp"

namespace tenantsim::packets {
namespace {

/// Stopping packets that are in flight pays only for a rest of this many times the refill, since the queues must drain
/// before it and fill again after it.
constexpr std::int64_t kShortestRestInRefills = 2;

/// The standard error that skipping aims for. This and the three below are choices between speed and error.
constexpr double kFineTolerance = 0.005;
/// A gain is the time that is skipped ÷ the time that was watched. A rest that ends before any strand does must have
/// this one.
constexpr double kAmpleGain = 128;
/// Rates that keep swinging are accepted within fabric.packets.tolerance for a gain of at least this. They are still
/// watched for as long as the gain stays ample, up to kLongestWatch.
constexpr double kLeastCoarseGain = 10;
constexpr Duration kLongestWatch = kMillisecond * 500;

/// A rest then ends and may begin again, so that the skipped bytes are checked before they can overflow.
constexpr Duration kLongestRest = kHour;

constexpr double kForever = std::numeric_limits<double>::infinity();

double in_ns(Duration duration) { return static_cast<double>(duration.ns); }

}  // namespace

Part::Part(PacketNetwork& network, CourseMemory& memory, const std::vector<Entrant>& entrants, std::vector<Index> ports)
    : network_(network), memory_(memory), ports_(std::move(ports)) {
  std::uint64_t entrance = 0;
  for (const Entrant& entrant : entrants) {
    members_.push_back(entrant.member);
    meeting_.strands = mix(meeting_.strands, entrant.serial);
    entrance = mix(entrance, entrant.came_from.value_or(0));
    for (const Strand strand : entrant.member->strands()) {
      strands_.push_back(strand);
      owners_.push_back(entrant.member);
      meeting_.strands = mix(meeting_.strands, strand.front());
    }
  }
  if (std::ranges::all_of(entrants, [](const Entrant& entrant) { return entrant.came_from.has_value(); })) {
    meeting_.entrance = mix(entrance, meeting_.strands);
  }
}

void Part::recall(const Outlook& outlook) {
  if (const KnownCourse* known = memory_.find(meeting_)) try_to_rest(*known, {}, outlook);
}

void Part::watch(Time now) { due_ = now + watch_.emplace(network_.nics(), strands_).batch(); }

void Part::end_batch(const Outlook& outlook) {
  watch_->read();
  std::optional<Course> course = watch_->steady_course();
  if (course) course->budget = budget_for(*course, outlook);
  if (course && course->budget > 0) {
    for (const Member* member : members_)
      course->senders.push_back(
          member->senders(network_.clock_at(outlook.now), network_.clock_at(outlook.now - watch_->window_length())));
    const KnownCourse known{std::make_shared<Course>(std::move(*course)),
                            std::make_shared<SteadyCounts>(meter_->read())};
    memory_.remember(meeting_, known);
    try_to_rest(known, {std::llround(known.course->played)}, outlook);
    if (rests()) return;
  }
  watch_->merge_if_full();
  if (watch_->should_count_anew()) meter_.emplace(network_.nics(), network_.ports(), strands_, ports_);
  due_ = outlook.now + watch_->batch();
}

/// From `elapsed` into the course until a strand ends, or has only its tail left.
double Part::time_to_first_end(const Course& course, double elapsed) const {
  double first = in_ns(kNever);
  for (std::size_t strand = 0; strand < strands_.size(); ++strand) {
    const double left = 1 - owners_[strand]->progress(strands_[strand]);
    const double end = course.time_of(strand, course.progress(strand, elapsed) + left);
    first = std::min(first, end - course.tracks[strand].tail - elapsed);
  }
  return first;
}

double Part::duration_of(const Course& course, std::size_t strand, Time horizon) const {
  return std::min(1 / course.tracks[strand].rate, in_ns(horizon - owners_[strand]->began()));
}

/// The standard error that a rest of this length adds to the time of a strand's owner.
double Part::error_of(const Course& course, std::size_t strand, double length, Time horizon) const {
  const double duration = duration_of(course, strand, horizon);
  return course.tracks[strand].error * owners_[strand]->weight(duration) * length / duration;
}

/// An error e in a rate, over the fraction f of a transfer's time, is an error of e × f in that time. If the errors of
/// successive rests are independent and each has e × √f within the tolerance, so has their sum.
double Part::precise_for(const Course& course, double tolerance, Time horizon) const {
  double time = kForever;
  for (std::size_t strand = 0; strand < strands_.size(); ++strand) {
    const double duration = duration_of(course, strand, horizon);
    const double allowed = tolerance / (course.tracks[strand].error * owners_[strand]->weight(duration));
    if (allowed < 1) time = std::min(time, duration * allowed * allowed);
  }
  return time;
}

/// Whether a rest of this length leaves each transfer within fabric.packets.tolerance, with some of that to spare.
bool Part::fits_tolerance(const Course& course, double length, Time horizon) const {
  constexpr double kMostSpentAtOnce = 0.9;
  const double tolerance = network_.config().settings.tolerance;
  for (std::size_t strand = 0; strand < strands_.size(); ++strand) {
    const double spent = owners_[strand]->error();
    const double left = std::sqrt(std::max(0.0, tolerance * tolerance - spent * spent));
    if (error_of(course, strand, length, horizon) > kMostSpentAtOnce * left) return false;
  }
  return true;
}

/// Zero if the strands must be watched for longer.
double Part::budget_for(const Course& course, const Outlook& outlook) const {
  const double tolerance = network_.config().settings.tolerance;
  const double played = course.played;
  const double wanted = std::min(time_to_first_end(course, played),
                                 in_ns(std::min(outlook.horizon, network_.next_fault_change()) - outlook.now));
  if (played < std::min(memory_.patience(meeting_), wanted)) return 0;
  const bool long_enough = played >= in_ns(kLongEnough);
  const double fine = std::min(precise_for(course, std::min(tolerance, kFineTolerance), outlook.horizon),
                               long_enough ? kForever : kMostSkippedPerPlayed * played);
  if (fine >= std::max(played, wanted)) return fine;
  const bool is_worth_it = long_enough && wanted >= kLeastCoarseGain * played &&
                           played >= std::min(wanted / kAmpleGain, in_ns(kLongestWatch));
  if (is_worth_it && fits_tolerance(course, wanted, outlook.horizon)) return wanted;
  return fine >= kAmpleGain * played ? fine : 0;
}

void Part::try_to_rest(const KnownCourse& known, Duration elapsed, const Outlook& outlook) {
  const Course& course = *known.course;
  // It wakes just before a fault, so that the fault meets full queues.
  const Duration length =
      std::min(Duration{std::llround(std::ceil(std::min(course.budget, time_to_first_end(course, in_ns(elapsed)))))},
               network_.next_fault_change() - Duration{1} - outlook.now);
  double backlog = 0;
  for (const Member* member : members_) backlog += member->rests() ? 0 : member->backlog();
  if (length <= Duration{}) return;
  if (backlog > 0 && std::min(length, outlook.next_event - outlook.now) < course.refill * kShortestRestInRefills)
    return;

  meter_.reset();
  watch_.reset();
  for (std::size_t place = 0; place < members_.size(); ++place) members_[place]->rest(known.course, place);
  Rest& rest = rest_.emplace(Rest{known.course, outlook.now, outlook.now - elapsed, outlook.horizon});
  for (std::size_t strand = 0; strand < strands_.size(); ++strand) {
    rest.progress_at_start.push_back(owners_[strand]->progress(strands_[strand]) -
                                     course.progress(strand, in_ns(elapsed)));
  }
  // The backlog is still played, and so counted.
  rest.stretch = &network_.skipped_counts().add(
      {known.course, known.counts, rest.course_start, course.packets(in_ns(elapsed)) + backlog});
  due_ = outlook.now + std::min(length, kLongestRest);
}

void Part::settle(Time now) {
  const double elapsed = in_ns(now - rest_->course_start);
  for (std::size_t strand = 0; strand < strands_.size(); ++strand) {
    const double at_start = rest_->progress_at_start[strand];
    const bool has_ended = rest_->course->time_of(strand, 1 - at_start) < elapsed + 1;
    owners_[strand]->set_progress(strands_[strand], has_ended ? 1 : at_start + rest_->course->progress(strand, elapsed),
                                  rest_->course->tracks[strand].rate);
  }
  for (Member* member : members_) member->move_connections();
}

void Part::end_rest(Time now) {
  settle(now);
  rest_->stretch->until = now;
  memory_.spend(meeting_, *rest_->course, in_ns(now - rest_->began));
  std::map<Member*, double> errors;
  for (std::size_t strand = 0; strand < strands_.size(); ++strand) {
    const double error = error_of(*rest_->course, strand, in_ns(now - rest_->began), rest_->horizon);
    errors[owners_[strand]] = std::max(errors[owners_[strand]], error);
  }
  for (const auto& [member, error] : errors) member->add_error(error, meeting_.entrance);
  rest_.reset();
}

}  // namespace tenantsim::packets
