// Both leaves see a spine fail. Only the spine and the far leaf see the links between them fail, so the near leaf
// keeps sending there until routes converge, or until its NICs choose other paths.

#include <algorithm>
#include <map>

#include "app/scorecard/experiment.hpp"

namespace tenantsim {
namespace {

/// Few enough that the links which are left can carry them.
constexpr std::size_t kMostFlows = 4;

Time last_end(const PacketWindow& played) { return *std::ranges::max(played.passages, {}, &Passage::end).end; }

/// The spine that brought most to the leaf, so that the fault strikes traffic on any routing.
VertexId busiest_spine(const Topology& topology, const NetworkReport& report, VertexId leaf) {
  std::map<VertexId, std::int64_t> bytes;
  for (std::size_t i = 0; i < topology.links().size(); ++i) {
    const Link& link = topology.links()[i];
    if (link.lower == leaf) bytes[link.upper] += report.links[downward(LinkId(i)).index()].bytes;
  }
  if (bytes.size() < 2) throw NoFigure("A leaf has one spine, so no path would be left.");
  return std::ranges::max_element(bytes, {}, [](const auto& spine) { return spine.second; })->first;
}

template <bool kWholeSpine>
double delay(const Rig& rig) {
  const Sides& sides = rig.two_leaves();
  const Topology& topology = rig.topology();
  const Duration length = rig.at_least(kMillisecond);
  Trial trial;
  for (std::size_t i = 0; i < std::min({kMostFlows, sides.near.size(), sides.far.size()}); ++i) {
    trial.send(sides.near[i], sides.far[i], rig.bytes_in(length));
  }
  const PacketWindow healthy = rig.play_out(trial);

  const VertexId leaf = topology[sides.far.front()].leaf;
  const VertexId spine = busiest_spine(topology, healthy.report, leaf);
  LinkFault& fault = trial.faults.emplace_back(LinkFault{.from = Time{length.ns / 5}});
  for (std::size_t i = 0; i < topology.links().size(); ++i) {
    const Link& link = topology.links()[i];
    if (kWholeSpine ? link.lower == spine || link.upper == spine : link.lower == leaf && link.upper == spine) {
      fault.links.emplace_back(i);
    }
  }
  return microseconds(last_end(rig.play_out(trial)) - last_end(healthy));
}

double detection(const Rig& rig) { return microseconds(rig.model().mechanisms->recovery.detection); }

double convergence(const Rig& rig) { return microseconds(rig.model().mechanisms->recovery.convergence); }

const Registry<Experiment>::Add kFailure(
    {"failure",
     7,
     "Failure recovery",
     "Up to four flows of 1 ms cross from one leaf to the other. After 0.2 ms their busiest spine fails for good, or "
     "only its links to the far leaf. The figure is how much later the last flow ends.",
     {{"spine", "delay when a spine fails", "us", Better::kLower, delay<true>},
      {"far_links", "when its links to the far leaf fail", "us", Better::kLower, delay<false>},
      {"detection", "recovery.detection", "us", Better::kAssumed, detection},
      {"convergence", "recovery.convergence", "us", Better::kAssumed, convergence}}});

}  // namespace
}  // namespace tenantsim
