#include "measure/rank_vectors.hpp"

#include <string>

#include "host/errors.hpp"

namespace tenantsim::probe {

RankVectors::RankVectors(Machine& machine, const Exchange& exchange) : exchange_(exchange) {
  if (exchange.ranks > kMaxRanks)
    throw Unmeasurable("the probe supports at most " + std::to_string(kMaxRanks) + " ranks");
  for (int rank = 0; rank < exchange.ranks; ++rank) {
    inputs_.emplace_back(machine, exchange.device_of(rank), exchange.bytes);
    outputs_.emplace_back(machine, exchange.device_of(rank), exchange.bytes);
  }
  load(0);
}

NcclCall RankVectors::nccl_call(int rank) const {
  const Collective collective = exchange_.collective;
  const Slice share = part_of({0, exchange_.bytes}, exchange_.ranks, rank);
  const bool counts_shares = collective == Collective::kAllGather || collective == Collective::kReduceScatter ||
                             collective == Collective::kAllToAll;
  return {collective, input(rank) + (collective == Collective::kAllGather ? share.begin : 0),
          output(rank) + (collective == Collective::kReduceScatter ? share.begin : 0),
          (counts_shares ? share.size() : exchange_.bytes) / bytes_of(exchange_.type)};
}

void RankVectors::check(const std::function<void()>& call_again) {
  expect(0);
  load(1);
  call_again();
  expect(1);
}

void RankVectors::load(int edition) {
  for (int rank = 0; rank < exchange_.ranks; ++rank) {
    inputs_[rank].fill(sum_of_inputs(exchange_.type, {rank, 1}, edition, exchange_.bytes));
    outputs_[rank].poison();
  }
}

void RankVectors::expect(int edition) const {
  for (int rank = 0; rank < exchange_.ranks; ++rank) {
    for (const Promise& promise : promises(exchange_.collective, exchange_.ranks, rank, exchange_.bytes)) {
      const Tile sum = sum_of_inputs(exchange_.type, promise.contributors, edition, exchange_.bytes);
      try {
        outputs_[rank].expect(exchange_.type, promise.output, sum, promise.input_offset);
      } catch (const WrongResult& error) {
        throw WrongResult("on rank " + std::to_string(rank) + ", " + error.what());
      }
    }
  }
}

}  // namespace tenantsim::probe
