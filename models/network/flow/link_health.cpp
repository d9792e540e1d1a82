#include "models/network/flow/link_health.hpp"

namespace tenantsim {

std::size_t LinkHealth::bundle_of(LinkId link) {
  if (bundle_of_.empty()) {
    bundle_of_.resize(topology_.links().size());
    avoided_.resize(topology_.links().size());
    speeds_.assign(bundles_.size(), 1);
    for (std::size_t bundle = 0; bundle < bundles_.size(); ++bundle) {
      for (const LinkId cable : bundles_[bundle]) bundle_of_[cable.index()] = bundle;
    }
  }
  return bundle_of_[link.index()];
}

void LinkHealth::set(LinkId link, LinkState state) {
  const std::size_t bundle = bundle_of(link);
  states_[link] = state;
  if (state == LinkState{}) states_.erase(link);
  if (detours_ && avoided_[link.index()] != state.avoided) detours_->set_down(link, state.avoided);
  avoided_[link.index()] = state.avoided;

  double nominal = 0;
  double left = 0;
  bool black_holed = false;
  for (const LinkId cable : bundles_[bundle]) {
    const auto found = states_.find(cable);
    const LinkState now = found == states_.end() ? LinkState{} : found->second;
    nominal += topology_[cable].rate.bytes_per_s;
    left += topology_[cable].rate.bytes_per_s * now.speed;
    black_holed = black_holed || (now.speed == 0 && !now.avoided);
  }
  speeds_[bundle] = black_holed ? 0 : left / nominal;
}

Routes& LinkHealth::detours() { return detours_ ? *detours_ : detours_.emplace(topology_, avoided_); }

}  // namespace tenantsim
