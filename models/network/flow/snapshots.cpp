// Fast-forward spends most of its time here, so the loops over snapshots are written for the compiler to vectorise.
// Only exactly rounded operations are used, snapshot by snapshot, and so each version gives the same bits as the plain
// one.

#include "models/network/flow/snapshots.hpp"

#include "models/network/traffic_plan.hpp"

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
// GCC would otherwise take two rivals at a time, in a loop that it cannot vectorise.
#define WITH_VECTOR_CLONES \
  [[gnu::target_clones("avx512f", "avx2", "default"), gnu::optimize("no-loop-unroll-and-jam", "fp-contract=off")]]
#else
#define WITH_VECTOR_CLONES
#endif

namespace tenantsim {
namespace {

constexpr float kFull = 1.00001F;

constexpr Snapshots filled(float value) {
  Snapshots all{};
  all.fill(value);
  return all;
}
constexpr Snapshots kWholeLink = filled(1);

/// The rate that fills `room`, if rivals that are no faster than `level` keep their rates and the rest take the same.
/// It is never above the fair share, and it is that share once the right rivals are below the level.
[[gnu::always_inline]] inline Snapshots filling(const Snapshots& room, const Snapshots& level, float part,
                                                std::span<const RivalLoad> rivals) {
  Snapshots spare = room;
  Snapshots sharing = filled(part);
  for (const RivalLoad& rival : rivals) {
    const float rival_part = rival.part;
    for (std::size_t s = 0; s < kSnapshots; ++s) {
      const float other = (*rival.rates)[s];
      const float below = other <= level[s] ? rival_part : 0;
      spare[s] -= below * other;
      sharing[s] += rival_part - below;
    }
  }
  for (std::size_t s = 0; s < kSnapshots; ++s) spare[s] /= sharing[s];
  return spare;
}

/// `room` is the part of the link that there is to share, in each snapshot.
[[gnu::always_inline]] inline void yield_within(const Snapshots& room, Snapshots& rates, float part,
                                                std::span<const RivalLoad> rivals) {
  Snapshots used;
  for (std::size_t s = 0; s < kSnapshots; ++s) used[s] = part * rates[s];
  float parts = part;
  for (const RivalLoad& rival : rivals) {
    const float rival_part = rival.part;
    parts += rival_part;
    for (std::size_t s = 0; s < kSnapshots; ++s) {
      const float other = (*rival.rates)[s];
      used[s] += rival_part * (other < rates[s] ? other : rates[s]);
    }
  }
  int overfull = 0;
  for (std::size_t s = 0; s < kSnapshots; ++s) overfull |= static_cast<int>(used[s] > room[s] * kFull);
  if (overfull == 0) return;
  Snapshots level;
  for (std::size_t s = 0; s < kSnapshots; ++s) {
    const float even = room[s] / parts;
    const float rate = rates[s];
    level[s] = used[s] > room[s] * kFull ? even : rate;
  }
  // Water-filling, from an even split upwards. Each pass finds more rivals that are below the water.
  for (std::size_t pass = 0; pass <= rivals.size(); ++pass) {
    const Snapshots next = filling(room, level, part, rivals);
    int rising = 0;
    for (std::size_t s = 0; s < kSnapshots; ++s) {
      const float capped = next[s] < rates[s] ? next[s] : rates[s];
      rising |= static_cast<int>(capped > level[s] * kFull);
      level[s] = capped > level[s] ? capped : level[s];
    }
    if (rising == 0) break;
  }
  rates = level;
}

}  // namespace

WITH_VECTOR_CLONES void yield_on_link(Snapshots& rates, float part, std::span<const RivalLoad> rivals) {
  yield_within(kWholeLink, rates, part, rivals);
}

WITH_VECTOR_CLONES void yield_among_lanes(Snapshots& rates, float part, std::span<const RivalLoad> peers,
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
  std::array<float, 8> total{};
  for (std::size_t first = 0; first < kSnapshots; first += total.size()) {
    for (std::size_t i = 0; i < total.size(); ++i) total[i] += values[first + i];
  }
  return ((total[0] + total[1]) + (total[2] + total[3])) + ((total[4] + total[5]) + (total[6] + total[7]));
}

}  // namespace tenantsim
