#pragma once

#include <cstdint>
#include <vector>

#include "host/plan.hpp"
#include "host/statistics.hpp"
#include "measure/rank_vectors.hpp"

namespace tenantsim::probe {

/// One of our collectives, with its memory, ready to be called many times. Its devices must be connected.
class OwnCollective {
 public:
  /// Throws Unmeasurable if a device would have more blocks than SMs, since they could not all wait for each other.
  OwnCollective(Machine& machine, const Exchange& exchange, Algorithm algorithm, int lanes, std::int64_t patience_ns);

  /// One launch for all the ranks on a device. Every device must be given the same number of calls.
  void enqueue(int device, Stream& stream, std::int64_t calls = 1);
  /// Both need all that was enqueued to have ended.
  void throw_if_stalled() const;
  void check();

 private:
  Machine& machine_;
  RankVectors vectors_;
  std::vector<Buffer> scratch_;
  std::vector<Flags> flags_;
  std::vector<WaitLimit> limits_;
  std::vector<CollectiveLaunch> launches_;
};

/// As many as give each thread a pack in each step, since a further lane would only add signals.
int lanes_for(const Exchange& exchange, Algorithm algorithm, int sms);

/// Throws WrongResult unless the outputs are right.
Timing time_own_collective(Machine& machine, const Plan& plan, const Exchange& exchange, Algorithm algorithm,
                           int lanes);

}  // namespace tenantsim::probe
