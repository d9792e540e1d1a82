#include "host/reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "host/numbers.hpp"

namespace tenantsim::probe {

namespace {

constexpr std::int64_t kVectorPeriod = 65521;
constexpr int kInputRowPeriod = 61;
constexpr int kWeightRowPeriod = 59;
constexpr int kLargestInput = 15;
static_assert(kLargestInput * kMaxRanks <= 256, "bfloat16 holds every whole number only up to 256");

/// 32 bits that look random, and depend only on the arguments.
std::uint32_t scramble(std::uint64_t sequence, std::uint64_t index) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  std::uint64_t bits = ((sequence + 1) << 40U) + index;
  for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 32U)) * kGoldenRatio;
  return static_cast<std::uint32_t>(bits >> 32U);
}

/// Multiples of 1/128 from -1 to 1, which every type holds exactly. The data matter, because a GPU draws less power on
/// plainer numbers, and then keeps a higher clock.
std::vector<float> matrix(int sequence, int rows, int columns) {
  std::vector<float> values(static_cast<std::size_t>(rows) * columns);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(scramble(sequence, i) % 257) / 128 - 1;
  return values;
}

Tile tile_of(Type type, const std::vector<float>& values) {
  Tile tile(values.size() * bytes_of(type));
  for (std::size_t i = 0; i < values.size(); ++i) write_bits(type, encode(type, values[i]), &tile[i * bytes_of(type)]);
  return tile;
}

}  // namespace

Tile sum_of_inputs(Type type, Ranks ranks, int edition, std::int64_t bytes) {
  std::array<std::uint32_t, kLargestInput * kMaxRanks + 1> encoded{};
  for (std::size_t sum = 0; sum < encoded.size(); ++sum) encoded[sum] = encode(type, static_cast<float>(sum));

  const std::int64_t count = std::min(bytes / bytes_of(type), kVectorPeriod);
  Tile tile(count * bytes_of(type));
  for (std::int64_t i = 0; i < count; ++i) {
    std::size_t sum = 0;
    for (int rank = ranks.first; rank < ranks.first + ranks.count; ++rank)
      sum += 1 + scramble(edition * kMaxRanks + rank, i) % kLargestInput;
    write_bits(type, encoded.at(sum), &tile[i * bytes_of(type)]);
  }
  return tile;
}

std::vector<Promise> promises(Collective collective, int ranks, int rank, std::int64_t bytes) {
  const Slice whole{0, bytes};
  const Slice mine = part_of(whole, ranks, rank);
  if (collective == Collective::kAllReduce) return {{whole, {0, ranks}, 0}};
  if (collective == Collective::kReduceScatter) return {{mine, {0, ranks}, mine.begin}};
  if (collective == Collective::kBroadcast) return {{whole, {0, 1}, 0}};
  if (collective == Collective::kSendRecv) return {{whole, {(rank + ranks - 1) % ranks, 1}, 0}};
  std::vector<Promise> from_each;
  for (int sender = 0; sender < ranks; ++sender) {
    const Slice theirs = part_of(whole, ranks, sender);
    from_each.push_back({theirs, {sender, 1}, collective == Collective::kAllGather ? theirs.begin : mine.begin});
  }
  return from_each;
}

GemmReference gemm_reference(Type type, Shape shape) {
  const std::int64_t input_rows = std::min(shape.m, kInputRowPeriod);
  const std::int64_t weight_rows = std::min(shape.n, kWeightRowPeriod);
  const std::vector<float> input = matrix(0, input_rows, shape.k);
  const std::vector<float> weights = matrix(1, weight_rows, shape.k);

  std::vector<float> output(input_rows * shape.n);
  for (std::int64_t i = 0; i < input_rows; ++i) {
    const float* terms = &input[i * shape.k];
    float* row = &output[i * shape.n];
    for (std::int64_t j = 0; j < weight_rows; ++j)
      row[j] = static_cast<float>(std::inner_product(terms, terms + shape.k, &weights[j * shape.k], 0.0));
    for (std::int64_t j = weight_rows; j < shape.n; ++j) row[j] = row[j - weight_rows];
  }
  // An output's standard deviation is sqrt(k) / 3. The tolerance is a tenth of that, which is several times what
  // bfloat16 loses in rounding the largest of them.
  return {tile_of(type, input), tile_of(type, weights), tile_of(type, output), std::sqrt(shape.k) / 30};
}

}  // namespace tenantsim::probe
