// The routes of the latest collectives. A job's transfers often differ only in size, and each is asked for several
// times when the job starts.

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/network/sharing/resource.hpp"
#include "models/network/transfer.hpp"

namespace tenantsim {

/// How faults affect some traffic: not at all, by a degraded link or a detour, or by stopping it.
enum class RouteState : std::uint8_t { kHealthy, kImpaired, kCut };

/// The most that a transfer's resources allow its busiest sender.
struct RouteRates {
  double between_switches = kUnlimited;
  double elsewhere = kUnlimited;
};

struct Route {
  std::uint64_t number = 0;  ///< Transfers whose routes have the same number differ only in size.
  std::vector<Use> uses;
  RouteRates rates;
  RouteState state = RouteState::kHealthy;
  bool takes_detours = false;
};

class RouteMemo {
 public:
  /// The route of a transfer that differed from this one only in size, or null.
  const Route* find(const Transfer& transfer, bool with_faults) const;
  /// Returns a route with a new number, for the caller to fill in. It takes the place of the oldest.
  Route& add(const Transfer& transfer, bool with_faults);
  /// Call it when a link changes its state.
  void forget_those_with_faults();

 private:
  struct Entry {
    bool valid = false;
    bool with_faults = false;
    Transfer transfer;
    Route route;
  };
  /// A choice: a training step has fewer different transfers than half of this.
  static constexpr std::size_t kEntries = 16;

  std::array<Entry, kEntries> entries_;
  std::uint64_t added_ = 0;
};

}  // namespace tenantsim
