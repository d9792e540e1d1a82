#include "topologies/hashed_counts.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tenantsim {
namespace {

class HashedCounter {
 public:
  HashedCounter(const Topology& topology, Routes& routes, std::span<const AllToAllMember> members, int per_pair)
      : routes_(routes), at_switch_(topology.switches()), on_channel_(2 * topology.links().size()) {
    count_pairs(members, per_pair);
  }

  std::vector<HashedCount> finish() {
    std::vector<std::size_t> left(leaves_.size());
    std::iota(left.begin(), left.end(), 0);
    while (!left.empty()) {
      const VertexId first = leaves_[left.front()];
      const auto others =
          std::ranges::stable_partition(left, [&](std::size_t to) { return routes_.share_routes(first, leaves_[to]); });
      send_to({left.begin(), others.begin()});
      left.erase(left.begin(), others.begin());
    }
    std::vector<HashedCount> counts;
    for (std::size_t channel = 0; channel < on_channel_.size(); ++channel) {
      const Moments& count = on_channel_[channel];
      if (count.mean > 0) counts.push_back({ChannelId(channel), count.mean, count.variance});
    }
    return counts;
  }

 private:
  struct Moments {
    double mean = 0;
    double variance = 0;

    void operator+=(Moments more) { *this = {mean + more.mean, variance + more.variance}; }
    Moments on_one_of(std::size_t ports) const {
      const double p = 1 / static_cast<double>(ports);
      return {p * mean, p * (p * variance + (1 - p) * mean)};
    }
  };

  std::span<double> connections_to(std::size_t leaf) {
    return std::span(connections_).subspan(leaf * leaves_.size(), leaves_.size());
  }

  void count_pairs(std::span<const AllToAllMember> members, double per_pair) {
    std::vector<std::size_t> numbers(at_switch_.size(), SIZE_MAX);
    std::vector<double> on_leaf;
    for (const AllToAllMember& member : members) {
      std::size_t& number = numbers[member.leaf.index()];
      if (number == SIZE_MAX) {
        number = leaves_.size();
        leaves_.push_back(member.leaf);
        on_leaf.push_back(0);
      }
      ++on_leaf[number];
    }
    for (const double receivers : on_leaf) {
      for (const double senders : on_leaf) connections_.push_back(per_pair * receivers * senders);
    }
    for (std::size_t to = 0, first = 0; to < members.size(); ++to) {
      if (members[to].node != members[first].node) first = to;
      const std::span<double> arriving = connections_to(numbers[members[to].leaf.index()]);
      for (std::size_t from = first; from < members.size() && members[from].node == members[to].node; ++from)
        arriving[numbers[members[from].leaf.index()]] -= per_pair;
    }
    for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) connections_to(leaf)[leaf] = 0;
  }

  void reach(VertexId at, Moments count, std::size_t distance) {
    if (count.mean == 0) return;
    by_distance_.resize(std::max(by_distance_.size(), distance + 1));
    if (at_switch_[at.index()].mean == 0) by_distance_[distance].push_back(at);
    at_switch_[at.index()] += count;
  }

  /// The leaves of `group` share their routes, so their connections travel together until the last hop.
  void send_to(std::span<const std::size_t> group) {
    const auto target_from = [&](VertexId at) { return leaves_[at == leaves_[group[0]] ? group.back() : group[0]]; };
    std::vector<double> sent(leaves_.size());
    std::vector<double> received;
    for (const std::size_t to : group) {
      const std::span<const double> arriving = connections_to(to);
      std::ranges::transform(sent, arriving, sent.begin(), std::plus());
      received.push_back(std::accumulate(arriving.begin(), arriving.end(), 0.0));
    }
    for (std::size_t from = 0; from < leaves_.size(); ++from) {
      const VertexId at = leaves_[from];
      reach(at, {sent[from]}, to_index(routes_.distance(at, target_from(at))));
    }
    for (std::size_t distance = by_distance_.size(); distance-- > 2;) {
      for (const VertexId at : std::exchange(by_distance_[distance], {})) {
        const std::vector<Routes::Port>& ports = routes_.toward(at, target_from(at)).ports;
        const Moments each = std::exchange(at_switch_[at.index()], {}).on_one_of(ports.size());
        for (const Routes::Port& port : ports) {
          on_channel_[port.channel.index()] += each;
          reach(port.next, each, distance - 1);
        }
      }
    }
    take_last_hops(group, received);
  }

  void take_last_hops(std::span<const std::size_t> group, std::span<const double> received) {
    const double total = std::accumulate(received.begin(), received.end(), 0.0);
    for (const VertexId at : std::exchange(by_distance_[1], {})) {
      const Moments all = std::exchange(at_switch_[at.index()], {});
      for (std::size_t i = 0; i < group.size(); ++i) {
        const std::vector<Routes::Port>& ports = routes_.toward(at, leaves_[group[i]]).ports;
        const Moments own{all.mean * received[i] / total, all.variance * received[i] / total};
        for (const Routes::Port& port : ports) on_channel_[port.channel.index()] += own.on_one_of(ports.size());
      }
    }
  }

  Routes& routes_;
  std::vector<VertexId> leaves_;     ///< Those that have members.
  std::vector<double> connections_;  ///< By the number of the receiving leaf, and then by that of the sending one.
  std::vector<Moments> at_switch_;
  std::vector<Moments> on_channel_;
  std::vector<std::vector<VertexId>> by_distance_{2};  ///< The switches at which connections wait to go on.
};

}  // namespace

std::vector<HashedCount> hashed_counts(const Topology& topology, Routes& routes,
                                       std::span<const AllToAllMember> members, int per_pair) {
  return HashedCounter(topology, routes, members, per_pair).finish();
}

}  // namespace tenantsim
