#include "models/network/fabric.hpp"

#include "sim/registry.hpp"

namespace tenantsim {

void PacketConfig::declare(Parameters& p) {
  p.add("limit", limit, "a run that would send more packets is refused; a million take about half a second")
      .between(1, 4e9);
  p.add("sample_every", sample_every, "step of the links' time series; it doubles as often as a long run needs")
      .between(kMicrosecond, kHour);
  p.add("collective_buffer", collective_buffer, "how far a collective's senders can get ahead of its slowest flow")
      .at_least(Bytes{65'536});
}

FabricConfig::FabricConfig() {
  for (const FabricKind& entry : Registry<FabricKind>::all()) blocks_.push_back(entry.make());
}

void FabricConfig::declare(Parameters& p) {
  constexpr std::string_view kNoNetwork = "fabric.fidelity is none";
  constexpr std::string_view kNoPackets = "only packet fidelity and `zoom` heed it";
  p.add("kind", kind, "the network's technology")
      .one_registered<FabricKind>()
      .unused_when(!has_network(), "fabric.fidelity is none, so only the price follows from it");
  p.add("fidelity", fidelity, "how closely the network is modelled")
      .one_of({{"none", "a job takes its stated runtime"},
               {"flow", "flows on real routes share links fairly"},
               {"packet", "packets, buffers, credits, pauses and marks; for milliseconds to seconds"}});
  p.add("fast_forward", fast_forward, "jump ahead at each job's mean step time; false plays every step")
      .unused_when(!has_network(), kNoNetwork)
      .unused_when(plays_packets(), "packet fidelity plays every step");
  p.add("sample_crowds", sample_crowds,
        "work out the pace of a job among many others from time to time; false does so at each change")
      .unused_when(fidelity != "flow" || !fast_forward, "only fast-forward samples");
  p.add("head_of_line_blocking", head_of_line_blocking,
        "flows block each other on a lossless fabric without congestion control; false is faster for long flow lists")
      .unused_when(fidelity != "flow", "only flow fidelity can leave it out");
  p.add("classes", classes, "traffic classes, each a virtual lane or a priority; a tenant names its own")
      .unused_when(!has_network(), kNoNetwork);
  p.add("tcp", tcp, "for the tenants whose transport is tcp")
      .unused_when(!has_network(), kNoNetwork)
      .unused_when(has_network() && !plays_packets(), kNoPackets, "mark_above");
  p.add("packets", packets, "how packet fidelity plays a run").unused_when(!plays_packets(), kNoPackets);
  auto block = blocks_.begin();
  for (const FabricKind& entry : Registry<FabricKind>::all()) {
    Fabric& fabric = **block++;
    Parameter& settings = p.add(entry.name, fabric, "settings that apply when the fabric is of this kind")
                              .unused_when(!has_network(), kNoNetwork)
                              .unused_when(entry.name != kind, "fabric.kind is another");
    for (const std::string_view key : fabric.packet_keys()) {
      settings.unused_when(fidelity == "flow" && entry.name == kind, kNoPackets, key);
    }
  }
}

FabricModel FabricConfig::model() const {
  const auto index = &Registry<FabricKind>::get(kind) - Registry<FabricKind>::all().data();
  FabricModel model = blocks_[static_cast<std::size_t>(index)]->model();
  model.head_of_line_blocking = head_of_line_blocking;
  return model;
}

}  // namespace tenantsim
