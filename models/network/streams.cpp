#include "models/network/streams.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace tenantsim {
namespace {

/// At packet fidelity a stream sends one chunk at a time. A chunk has this much for each sender, which is taken to be
/// the size of one request to a file system.
constexpr double kChunkBytesPerSender = 1 << 20;
/// The network idles for a round trip between chunks. At 400 Gb/s this size takes 335 µs, so 10 µs of that cost 3%.
constexpr double kMinChunkBytes = 16 << 20;
/// The rate of a stream that nothing limits. It is finite, because an infinite rate × a time of 0 would be NaN.
constexpr double kInstantRate = 1e30;

double chunk_bytes_of(const StreamSpec& spec) {
  return std::max(kMinChunkBytes, kChunkBytesPerSender / spec.crossing->sender_bytes);
}

}  // namespace

Streams::Streams(EventQueue& events)
    : events_(events), share_(events, Stage::kShare, [this] {
        for (const DemandId demand : solver_->solve()) by_demand_[demand.index()]->set_rate(solver_->rate(demand));
      }) {}

ResourceId Streams::add_resources(std::size_t count, double capacity) {
  capacities_.insert(capacities_.end(), count, capacity);
  return ResourceId(capacities_.size() - count);
}

double Streams::solo_rate(const StreamSpec& spec) const {
  double rate = spec.cap;
  for (const Use& use : spec.uses) rate = std::min(rate, capacities_[use.resource.index()] / use.amount);
  return rate;
}

void Streams::cross_as_flows(LinkMap& links, FlowEngine& engine) {
  links_ = &links;
  flows_ = &engine;
}

void Streams::attach(Stream& stream) {
  const StreamSpec& spec = stream.spec_;
  if (spec.uses.empty() && !(spec.crossing && flows_ != nullptr))
    return stream.set_rate(std::min(spec.cap, kInstantRate));
  if (flows_ != nullptr) return attach_to_flows(stream);

  constexpr std::array kOneLane{1.0};
  if (!solver_) solver_.emplace(capacities_, kOneLane);
  stream.demand_ = solver_->add(spec.uses, 0, spec.weight, spec.cap);
  by_demand_.resize(std::max(by_demand_.size(), stream.demand_.index() + 1));
  by_demand_[stream.demand_.index()] = &stream;
  share_.request();
}

/// As at packet fidelity, a stream has one chunk in flight.
Footprint Streams::footprint_of_crossing(const StreamSpec& spec, std::span<const Use> own_uses) const {
  const double part = spec.crossing->sender_bytes;
  Transfer chunk = *spec.crossing;
  chunk.scale(std::min(spec.bytes, chunk_bytes_of(spec)));
  Footprint footprint = footprint_of(*links_, chunk);
  if (spec.cap * part < footprint.solo_rate) footprint.top_rate = footprint.solo_rate = spec.cap * part;
  const auto capacity_of = [&](const Use& use) { return links_->capacities()[use.resource.index()]; };
  const auto tightest =
      std::ranges::min_element(own_uses, {}, [&](const Use& use) { return capacity_of(use) / use.amount; });
  if (tightest != own_uses.end())
    footprint.limit_by({tightest->resource, tightest->amount / part}, capacity_of(*tightest));
  return footprint;
}

void Streams::attach_to_flows(Stream& stream) {
  const StreamSpec& spec = stream.spec_;
  // Streams with resources of their own all use the last tenant's lane, so that class weights do not affect those.
  const std::size_t lane = spec.uses.empty() ? links_->lane(*spec.crossing) : links_->last_tenants_lane();
  FlowEngine::StreamTraffic traffic{spec.uses, lane, spec.weight, spec.cap, spec.owner};
  traffic.on_rate = [&stream](double rate) { stream.set_rate(rate); };
  const std::size_t first = links_->capacities().size() - capacities_.size();
  for (Use& use : traffic.uses) use.resource = ResourceId(first + use.resource.index());
  if (spec.crossing) {
    crossing_[stream.serial_] = &stream;
    traffic.sender_part = spec.crossing->sender_bytes;
    traffic.duration_s = std::min(spec.bytes / solo_rate(spec), kHour.seconds());  // Some streams have no end.
    if (links_->has_queues() && spec.bytes * traffic.sender_part > 0)
      traffic.footprint = footprint_of_crossing(spec, traffic.uses);
    for (const Use& use : links_->uses(*spec.crossing)) {
      traffic.uses.push_back({use.resource, use.amount * traffic.sender_part});
    }
    if (links_->last_route() == RouteState::kCut) {
      start_timeout(stream);
      return stream.set_rate(0);
    }
  }
  stream.timeout_.reset();
  stream.demand_ = flows_->add_stream(std::move(traffic));
}

void Streams::start_timeout(Stream& stream) {
  const StreamSpec& spec = stream.spec_;
  if (stream.timeout_ || !timeout_ || spec.owner < 0) return;
  // This stage comes after the repairs of the same instant, so a stall of exactly the timeout passes.
  stream.timeout_
      .emplace(events_, Stage::kArrival,
               [this, &spec] { on_timeout_(spec.owner, links_->dead_link(*spec.crossing).value_or(LinkId())); })
      .set(events_.now() + timeout_(spec.owner));
}

void Streams::detach(Stream& stream) {
  const DemandId demand = std::exchange(stream.demand_, {});
  if (!demand.valid()) return;
  if (flows_ != nullptr) return flows_->remove_stream(demand);
  solver_->remove(demand);
  share_.request();
}

void Streams::reroute() {
  for (const auto& [serial, stream] : crossing_) {
    detach(*stream);
    attach(*stream);
  }
}

Stream::Stream(Streams& streams, StreamSpec spec, std::function<void()> on_end, std::function<void(double)> on_rate)
    : streams_(streams),
      spec_(std::move(spec)),
      on_end_(std::move(on_end)),
      on_rate_(std::move(on_rate)),
      serial_(streams.started_++),
      updated_at_(streams.events_.now()),
      chunk_bytes_(spec_.bytes),
      chunk_timer_(streams.events_, Stage::kEnd,
                   [this] {
                     left_ = 0;
                     end_part_of_chunk();
                   }),
      notify_rate_(streams.events_, Stage::kShare, [this] {
        const auto notify = on_rate_;
        notify(rate_);
      }) {
  if (spec_.crossing && streams.packets_ != nullptr) {
    chunk_bytes_ = chunk_bytes_of(spec_);
    chunks_left_ = std::ceil(spec_.bytes / chunk_bytes_);
    if (spec_.bytes < kUnlimited) chunk_bytes_ = spec_.bytes / chunks_left_;
    Transfer chunk = *spec_.crossing;
    chunk.scale(chunk_bytes_);
    packets_ = streams.packets_->open(chunk, [this] { end_part_of_chunk(); });
  }
  begin_chunk();
  streams.attach(*this);
}

Stream::~Stream() {
  streams_.detach(*this);
  streams_.crossing_.erase(serial_);
  if (packets_.valid()) streams_.packets_->close(packets_);
}

void Stream::set_rate(double rate) {
  const Time now = streams_.events_.now();
  const double more = rate_ * (now - std::exchange(updated_at_, now)).seconds();
  moved_ += more;
  left_ = std::max(0.0, left_ - more);
  if (std::exchange(rate_, rate) != rate || rate == 0) {
    if (on_rate_) notify_rate_.request();
  }
  if (left_ > 0) chunk_timer_.set(now + from_seconds(left_ / rate));
}

void Stream::begin_chunk() {
  set_rate(rate_);
  left_ = chunk_bytes_;
  parts_due_ = packets_.valid() ? 2 : 1;
  chunk_timer_.set(streams_.events_.now() + from_seconds(left_ > 0 ? left_ / rate_ : 0));
  if (packets_.valid()) streams_.packets_->send(packets_);
}

void Stream::end_part_of_chunk() {
  if (--parts_due_ > 0) return;
  if (--chunks_left_ > 0) return begin_chunk();
  streams_.detach(*this);
  std::exchange(on_end_, nullptr)();
}

}  // namespace tenantsim
