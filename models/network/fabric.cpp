#include "models/network/fabric.hpp"

#include "sim/registry.hpp"

namespace tenantsim {

void PacketConfig::declare(Parameters& p) {
  p.add("limit", limit,
        "the most packets that a run may play, not counting skipped ones; a larger run is refused. A million take "
        "about half a second")
      .between(1, 4e9);
  p.add("sample_every", sample_every,
        "the interval of the links' time series; in a long run it is doubled until the series fits")
      .between(kMicrosecond, kHour);
  p.add("collective_buffer", collective_buffer,
        "how many bytes a collective's senders can get ahead of its slowest flow")
      .at_least(Bytes{65'536});
  p.add("tolerance", tolerance,
        "the largest standard error that skipping may add to the time of a job or a flow; it adds more than 0.005 only "
        "to long transfers whose rates keep swinging")
      .between(0.0001, 0.2);
}

FabricConfig::FabricConfig() {
  for (const FabricKind& entry : Registry<FabricKind>::all()) blocks_.push_back(entry.make());
}

void FabricConfig::declare(Parameters& p) {
  constexpr std::string_view kNoNetwork = "fabric.fidelity is none";
  constexpr std::string_view kNoPackets = "only packet fidelity, `zoom` and audits use it";
  p.add("kind", kind, "the network's technology")
      .one_registered<FabricKind>()
      .unused_when(!has_network(), "fabric.fidelity is none, so it affects only the price");
  p.add("fidelity", fidelity, "the level of detail at which the network is simulated")
      .one_of({{"none", "a job takes its stated runtime"},
               {"flow", "flows on real routes share links fairly"},
               {"packet",
                "simulates packets, buffers, credits, pauses and ECN marks; for runs of milliseconds to seconds"}});
  p.add("fast_forward", fast_forward,
        "at flow fidelity, advance each job at its mean step time; at packet fidelity, skip the packets of steady "
        "states; false simulates every step and every packet")
      .unused_when(!has_network(), kNoNetwork);
  p.add("sample_crowds", sample_crowds,
        "recompute the speed of a job that competes with many others only a few times while it runs; false recomputes "
        "it at every change, which is slower")
      .unused_when(fidelity != "flow" || !fast_forward, "it applies only to fast-forward at flow fidelity");
  p.add("head_of_line_blocking", head_of_line_blocking,
        "work out the queues that credits, pauses, grants and windows build, and the blocking that they cause; false "
        "is faster for long flow lists")
      .unused_when(fidelity != "flow", "it applies only at flow fidelity");
  p.add("classes", classes,
        "traffic classes, each a virtual lane or a priority; a tenant chooses one with network.class")
      .unused_when(!has_network(), kNoNetwork);
  p.add("tcp", tcp, "settings for the tenants whose transport is tcp")
      .unused_when(!has_network(), kNoNetwork)
      .unused_when(has_network() && !simulates_packets(), kNoPackets, "mark_above");
  p.add("packets", packets, "settings of the packet engine").unused_when(!has_network(), kNoPackets);
  for (const std::string_view key : {"limit", "sample_every", "tolerance"})
    p.find("packets")->unused_when(!simulates_packets(), kNoPackets, key);
  p.find("packets")->unused_when(simulates_packets() && !fast_forward, "fabric.fast_forward is off", "tolerance");
  p.add("flow_fit", flow_fit, "the constants of flow fidelity that are fitted to packet fidelity")
      .unused_when(fidelity != "flow", "it applies only at flow fidelity");
  auto block = blocks_.begin();
  for (const FabricKind& entry : Registry<FabricKind>::all()) {
    Fabric& fabric = **block++;
    Parameter& settings = p.add(entry.name, fabric, "settings that apply when the fabric is of this kind")
                              .unused_when(!has_network(), kNoNetwork)
                              .unused_when(entry.name != kind, "fabric.kind selects another fabric");
    for (const std::string_view key : fabric.packet_keys()) {
      settings.unused_when(fidelity == "flow" && entry.name == kind, kNoPackets, key);
    }
  }
}

FabricModel FabricConfig::model() const {
  const auto index = &Registry<FabricKind>::get(kind) - Registry<FabricKind>::all().data();
  FabricModel model = blocks_[static_cast<std::size_t>(index)]->model();
  model.head_of_line_blocking = head_of_line_blocking;
  model.fit = flow_fit;
  model.collective_buffer = packets.collective_buffer.value();
  return model;
}

}  // namespace tenantsim
