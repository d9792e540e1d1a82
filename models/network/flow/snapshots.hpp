#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace tenantsim {

inline constexpr std::size_t kSnapshots = 64;

/// A value for each of the instants at which a cluster is sampled.
struct alignas(64) Snapshots : std::array<float, kSnapshots> {};

/// A rival on a link: its rate in each snapshot, and the part of the link that it takes for each byte a second.
struct RivalLoad {
  const Snapshots* rates;
  float part;
  std::uint32_t lane = 0;
};

/// Lowers `rates` to the fair share of one link, of which they take `part` for each byte a second. In each snapshot,
/// rivals that are slower than that share keep their rates, and faster ones yield.
void yield_on_link(Snapshots& rates, float part, std::span<const RivalLoad> rivals);

/// The same, where the link is first shared among its lanes by their weights. `peers` are in the sender's own lane.
void yield_among_lanes(Snapshots& rates, float part, std::span<const RivalLoad> peers,
                       std::span<const RivalLoad> others, std::span<const double> weights, std::size_t lane);

/// Adds in a fixed order, which gives the same bits on every processor.
float sum(const Snapshots& values);

}  // namespace tenantsim
