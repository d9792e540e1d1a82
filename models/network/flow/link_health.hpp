#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "models/network/flow/limits.hpp"
#include "topologies/routes.hpp"

namespace tenantsim {

struct LinkState {
  double speed = 1;      ///< Its rate ÷ its own; 0 while it is down.
  bool avoided = false;  ///< It is down, and the switches route around it.

  bool operator==(const LinkState&) const = default;
};

/// The links that are not as they were built, and the routes that are left.
class LinkHealth {
 public:
  LinkHealth(const Topology& topology, std::span<const Bundle> bundles) : topology_(topology), bundles_(bundles) {}

  bool all_well() const { return states_.empty(); }
  void set(LinkId link, LinkState state);
  std::size_t bundle_of(LinkId link);

  /// The part of its rate that a bundle carries. It is 0 while any of its links loses what it is sent.
  double speed(std::size_t bundle) const { return speeds_[bundle]; }
  bool avoids(LinkId link) const { return avoided_[link.index()]; }
  bool is_down(LinkId link) const { return states_.contains(link) && states_.at(link).speed == 0; }
  Routes& detours();

 private:
  const Topology& topology_;
  std::span<const Bundle> bundles_;
  std::map<LinkId, LinkState> states_;
  // These are empty until a link first fails.
  std::vector<std::size_t> bundle_of_;
  std::vector<double> speeds_;
  std::vector<bool> avoided_;
  std::optional<Routes> detours_;
};

}  // namespace tenantsim
