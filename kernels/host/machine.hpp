#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "bodies/launches.hpp"

// All that the measurements ask of CUDA. cuda/ implements it on GPUs, and the tests implement it with threads.

namespace tenantsim::probe {

struct Hardware {
  std::string name;
  int count = 0;
  int sms = 0;
  std::int64_t memory_bytes = 0;
  std::string compute_capability;
};

struct Software {
  std::string cuda;
  /// Empty in a build without NCCL.
  std::string nccl;
};

struct Shape {
  int m = 0;
  int n = 0;
  int k = 0;
};

/// A linear layer: output[m][n] = input[m][k] times the transpose of weights[n][k], all row-major, summed in float.
struct GemmLaunch {
  Type type = Type::kFloat;
  Shape shape;
  const std::byte* input = nullptr;
  const std::byte* weights = nullptr;
  std::byte* output = nullptr;
};

/// One device's queue of work. Only `clock_us` and `wait` block.
class Stream {
 public:
  virtual ~Stream() = default;

  /// Between any two memories.
  virtual void copy(std::byte* to, const std::byte* from, std::int64_t bytes) = 0;
  virtual void launch_empty() = 0;
  virtual void launch(const CopyLaunch& launch) = 0;
  virtual void launch(const CollectiveLaunch& launch) = 0;
  virtual void launch(const RoundTripLaunch& launch) = 0;
  virtual void launch(const GemmLaunch& launch) = 0;

  /// Keeps the device from starting what is enqueued next, until `release` or for at most this long.
  virtual void hold(std::int64_t nanoseconds) = 0;
  virtual void release() = 0;

  virtual void start_clock() = 0;
  virtual void stop_clock() = 0;
  /// The time that the device took from the start to the stop.
  virtual double clock_us() = 0;
  virtual bool busy() = 0;
  virtual void wait() = 0;
};

/// One rank's call, in NCCL's terms. Reductions are sums, rank 0 broadcasts, and send_recv sends to the next rank.
struct NcclCall {
  Collective collective = Collective::kAllReduce;
  const std::byte* send = nullptr;
  std::byte* receive = nullptr;
  /// Floats in one rank's share for all_gather, reduce_scatter and all_to_all, and otherwise in the whole buffer.
  std::int64_t count = 0;
};

/// NCCL's communicators over the first few devices. Rank r is device r, and works on that device's stream.
class Communicators {
 public:
  virtual ~Communicators() = default;
  /// Each rank needs a thread of its own, as this may wait for the others.
  virtual void enqueue(int rank, const NcclCall& call) = 0;
  /// Throws if a rank has met an error since its call returned. Any thread may ask, at any time.
  virtual void throw_if_failed() = 0;
};

using Memory = std::shared_ptr<std::byte>;

/// Devices are numbered from 0, and are all of one kind.
class Machine {
 public:
  virtual ~Machine() = default;

  virtual Hardware hardware() const = 0;
  virtual Software software() const = 0;
  /// Throws Unmeasurable when there is not enough.
  virtual Memory allocate(int device, std::int64_t bytes) = 0;
  /// Lets each of two devices reach the other's memory, if it can.
  virtual bool connect(int a, int b) = 0;
  virtual Stream& stream(int device) = 0;
  /// A second stream on device 0, whose blocks get free SMs first.
  virtual Stream& urgent_stream() = 0;
  /// Only if `software` names a version of NCCL.
  virtual std::unique_ptr<Communicators> open_nccl(int ranks) = 0;
};

}  // namespace tenantsim::probe
