// Bulk traffic other than the jobs' collectives: checkpoints, datasets, images and requests. Streams share resources of
// their own, such as a file system's bandwidth, through the exact driver of the sharing rule. A stream that also
// crosses the compute fabric competes with the collectives there: as a flow in the same solver, or as packets, one
// chunk at a time.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "models/network/flow/flow_engine.hpp"

namespace tenantsim {

struct StreamSpec {
  double bytes = kUnlimited;
  double cap = kUnlimited;  ///< A limit on its rate, which a stream without an end must have.
  double weight = 1;
  std::vector<Use> uses;             ///< The resources that each of its bytes uses.
  std::optional<Transfer> crossing;  ///< The traffic on the compute fabric for each of its bytes.
  int owner = kBulkTraffic;          ///< To whom the blocking that it causes is attributed.
};

class Stream;

class Streams {
 public:
  explicit Streams(EventQueue& events);

  /// Returns the first of the new resources. Add all before any stream starts, and before calling cross_as_flows().
  ResourceId add_resources(std::size_t count, double capacity);
  std::span<const double> capacities() const { return capacities_; }
  /// The stream's rate when no other uses its resources. The compute fabric is not counted.
  double solo_rate(const StreamSpec& spec) const;

  /// The streams' resources must be the last ones of `links`.
  void cross_as_flows(LinkMap& links, FlowEngine& engine);
  void cross_as_packets(TransferEngine& engine) { packets_ = &engine; }
  /// Call this after links have failed or been repaired.
  void reroute();
  /// When a failed link has cut a job's stream for `timeout(owner)`, calls `on_timeout` with its owner and that link.
  void time_out_after(std::function<Duration(int)> timeout, std::function<void(int, LinkId)> on_timeout) {
    timeout_ = std::move(timeout);
    on_timeout_ = std::move(on_timeout);
  }

 private:
  friend class Stream;

  void attach(Stream& stream);
  Footprint footprint_of_crossing(const StreamSpec& spec, std::span<const Use> own_uses) const;
  void attach_to_flows(Stream& stream);
  void start_timeout(Stream& stream);
  void detach(Stream& stream);

  EventQueue& events_;
  std::vector<double> capacities_;
  std::optional<ExactSharing> solver_;  ///< Unless the streams are in the flow engine's.
  std::vector<Stream*> by_demand_;
  Timer share_;
  LinkMap* links_ = nullptr;
  FlowEngine* flows_ = nullptr;
  TransferEngine* packets_ = nullptr;
  std::map<std::uint64_t, Stream*> crossing_;  ///< The streams that cross the fabric as flows, by serial number.
  std::uint64_t started_ = 0;
  std::function<Duration(int)> timeout_;
  std::function<void(int, LinkId)> on_timeout_;
};

/// A stream runs until it ends or is destroyed. Its callbacks may destroy it.
class Stream {
 public:
  Stream(Streams& streams, StreamSpec spec, std::function<void()> on_end, std::function<void(double)> on_rate = {});
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  double moved() const { return moved_ + rate_ * (streams_.events_.now() - updated_at_).seconds(); }

 private:
  friend class Streams;

  void set_rate(double rate);
  void begin_chunk();
  void end_part_of_chunk();

  Streams& streams_;
  StreamSpec spec_;
  std::function<void()> on_end_;
  std::function<void(double)> on_rate_;
  std::uint64_t serial_;
  DemandId demand_;
  double rate_ = 0;
  double moved_ = 0;
  Time updated_at_;
  // At flow fidelity the whole stream is one chunk.
  double chunk_bytes_;
  double chunks_left_ = 1;
  double left_ = 0;    ///< The bytes of the chunk that have yet to pass the stream's resources.
  int parts_due_ = 0;  ///< The chunk ends when it has passed those, and its packets, if any, have arrived.
  TransferId packets_;
  Timer chunk_timer_;
  Timer notify_rate_;
  std::optional<Timer> timeout_;  ///< While it is cut.
};

}  // namespace tenantsim
