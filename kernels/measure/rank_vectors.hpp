#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "host/buffer.hpp"

namespace tenantsim::probe {

/// What a collective is to do, whoever does it.
struct Exchange {
  Collective collective = Collective::kAllReduce;
  Type type = Type::kFloat;
  std::int64_t bytes = 0;
  int ranks = 0;
  /// Divides `ranks`.
  int devices = 0;

  int ranks_per_device() const { return ranks / devices; }
  int device_of(int rank) const { return rank / ranks_per_device(); }
};

/// Every rank's input, already filled, and its output.
class RankVectors {
 public:
  RankVectors(Machine& machine, const Exchange& exchange);

  const std::byte* input(int rank) const { return inputs_[rank].data(); }
  std::byte* output(int rank) const { return outputs_[rank].data(); }
  NcclCall nccl_call(int rank) const;

  /// Checks the outputs. Repeated calls on the same inputs would hide one that read stale data, so it then changes the
  /// inputs, has one more call made and finished, and checks again.
  void check(const std::function<void()>& call_again);

 private:
  void load(int edition);
  void expect(int edition) const;

  Exchange exchange_;
  std::vector<Buffer> inputs_;
  std::vector<Buffer> outputs_;
};

}  // namespace tenantsim::probe
