// Fast-forward spends most of its time here, so the snapshots are taken eight at a time. Only exactly rounded
// operations are used, lane by lane, and so the version for AVX2 gives the same bits as the plain one.

#include "models/network/flow/snapshots.hpp"

#include <cstdint>

#include "models/network/traffic_plan.hpp"

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WITH_AVX2_CLONE [[gnu::target_clones("avx2", "default")]]
#else
#define WITH_AVX2_CLONE
#endif

namespace tenantsim {
namespace {

using Lanes [[gnu::vector_size(32), gnu::may_alias]] = float;
using Mask [[gnu::vector_size(32)]] = std::int32_t;
using Words [[gnu::vector_size(32)]] = std::int64_t;
constexpr std::size_t kBlocks = sizeof(Snapshots) / sizeof(Lanes);

constexpr float kFull = 1.00001F;

constexpr Snapshots filled(float value) {
  Snapshots all{};
  all.fill(value);
  return all;
}
constexpr Snapshots kWholeLink = filled(1);

const Lanes* blocks(const Snapshots& values) { return reinterpret_cast<const Lanes*>(values.data()); }

[[gnu::always_inline]] inline bool any(const Mask& mask) {
  const auto words = reinterpret_cast<Words>(mask);
  return (words[0] | words[1] | words[2] | words[3]) != 0;
}

/// `room` is the part of the link that there is to share, in each snapshot.
[[gnu::always_inline]] inline void yield_within(const Snapshots& room, Snapshots& rates, float part,
                                                std::span<const RivalLoad> rivals) {
  Lanes* own = reinterpret_cast<Lanes*>(rates.data());
  Lanes used[kBlocks];  // NOLINT(*-avoid-c-arrays): a template argument would lose the vector attribute.
  for (std::size_t b = 0; b < kBlocks; ++b) used[b] = part * own[b];
  float parts = part;
  for (const RivalLoad& rival : rivals) {
    const Lanes* other = blocks(*rival.rates);
    parts += rival.part;
    for (std::size_t b = 0; b < kBlocks; ++b) used[b] += rival.part * (other[b] < own[b] ? other[b] : own[b]);
  }
  for (std::size_t b = 0; b < kBlocks; ++b) {
    const Mask overfull = used[b] > blocks(room)[b] * kFull;
    if (!any(overfull)) continue;
    // Water-filling, from an even split upwards. Each pass finds more rivals that are below the water.
    Lanes level = blocks(room)[b] / parts;
    for (std::size_t pass = 0; pass < rivals.size(); ++pass) {
      Lanes spare = blocks(room)[b];
      Lanes sharing = Lanes{} + part;
      for (const RivalLoad& rival : rivals) {
        const Lanes other = blocks(*rival.rates)[b];
        const Lanes below = other <= level ? Lanes{} + rival.part : Lanes{};
        spare -= below * other;
        sharing += rival.part - below;
      }
      const Lanes next = spare / sharing;
      const bool rising = any(overfull & (next > level * kFull));
      level = next > level ? next : level;
      if (!rising) break;
    }
    own[b] = (overfull & (level < own[b])) != 0 ? level : own[b];
  }
}

}  // namespace

WITH_AVX2_CLONE void yield_on_link(Snapshots& rates, float part, std::span<const RivalLoad> rivals) {
  yield_within(kWholeLink, rates, part, rivals);
}

WITH_AVX2_CLONE void yield_among_lanes(Snapshots& rates, float part, std::span<const RivalLoad> peers,
                                       std::span<const RivalLoad> others, std::span<const double> weights,
                                       std::size_t lane) {
  // Lanes yield to each other as senders do. The rate of one is what it takes of the link ÷ its weight against ours.
  std::array<Snapshots, kMostLanes> levels{};
  std::array<RivalLoad, kMostLanes> lanes{};
  for (std::size_t other = 0; other < weights.size(); ++other) {
    lanes[other] = {&levels[other], static_cast<float>(weights[other] / weights[lane])};
  }
  for (const RivalLoad& rival : others) {
    const float scale = rival.part / lanes[rival.lane].part;
    for (std::size_t s = 0; s < kSnapshots; ++s) levels[rival.lane][s] += scale * (*rival.rates)[s];
  }
  Snapshots room = kWholeLink;
  yield_within(kWholeLink, room, 1, std::span(lanes).first(weights.size()));
  yield_within(room, rates, part, peers);
}

float sum(const Snapshots& values) {
  Lanes total{};
  for (std::size_t b = 0; b < kBlocks; ++b) total += blocks(values)[b];
  return ((total[0] + total[1]) + (total[2] + total[3])) + ((total[4] + total[5]) + (total[6] + total[7]));
}

}  // namespace tenantsim
