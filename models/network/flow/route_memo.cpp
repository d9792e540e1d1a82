#include "models/network/flow/route_memo.hpp"

#include <algorithm>
#include <cmath>

namespace tenantsim {
namespace {

/// Sizes that were in proportion differ by less than this after each has been rounded a few times.
constexpr double kProportionError = 1e-12;

bool differ_only_in_size(const Transfer& a, const Transfer& b) {
  if (a.key != b.key || a.tenant != b.tenant || a.lockstep != b.lockstep) return false;
  const double scale = b.sender_bytes / a.sender_bytes;
  const auto in_proportion = [&](double x, double y) { return std::abs(x * scale - y) <= kProportionError * y; };
  const auto same_flow = [&](const Flow& x, const Flow& y) {
    return x.source == y.source && x.destination == y.destination && in_proportion(x.bytes, y.bytes);
  };
  const auto same_member = [&](const Mesh::Member& x, const Mesh::Member& y) {
    return x.endpoint == y.endpoint && x.node == y.node && x.part == y.part &&
           in_proportion(x.bytes_per_pair, y.bytes_per_pair);
  };
  return scale > 0 && std::ranges::equal(a.flows, b.flows, same_flow) &&
         std::ranges::equal(a.mesh.members, b.mesh.members, same_member);
}

}  // namespace

const Route* RouteMemo::find(const Transfer& transfer, bool with_faults) const {
  for (const Entry& entry : entries_) {
    if (entry.valid && entry.with_faults == with_faults && differ_only_in_size(entry.transfer, transfer))
      return &entry.route;
  }
  return nullptr;
}

Route& RouteMemo::add(const Transfer& transfer, bool with_faults) {
  Entry& entry = entries_[added_++ % kEntries];
  entry.valid = true;
  entry.with_faults = with_faults;
  entry.transfer = transfer;
  entry.route.number = added_;
  return entry.route;
}

void RouteMemo::forget_those_with_faults() {
  for (Entry& entry : entries_) entry.valid = entry.valid && !entry.with_faults;
}

}  // namespace tenantsim
