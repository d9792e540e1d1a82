#pragma once

#include <algorithm>

#include "models/network/fabric.hpp"

namespace tenantsim::packets {

/// Rates are trusted for at most this many times as long as they were watched, so that a slow drift is noticed. That
/// ends once they have been watched for kLongEnough. Both are choices.
inline constexpr double kMostSkippedPerPlayed = 256;
inline constexpr Duration kLongEnough = kMillisecond * 10;

/// About the least fraction of its packets that is played, for a sender that is busy for `sending_s` with messages that
/// each take `message_s`.
inline double least_played(const FabricConfig& fabric, double sending_s, double message_s) {
  constexpr double kShortestWatchS = 100e-6;
  if (!fabric.fast_forward || message_s <= kShortestWatchS) return 1;
  return std::min(1.0,
                  std::clamp(sending_s / kMostSkippedPerPlayed, kShortestWatchS, kLongEnough.seconds()) / sending_s);
}

}  // namespace tenantsim::packets
