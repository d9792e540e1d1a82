#include <fmt/core.h>

#include "tests/settings/setting_cases.hpp"

namespace tenantsim::testing {

std::string crowd_of_flows() {
  std::string rows = "src,dst,bytes,start_s,tenant\n";
  for (int nic = 8; nic < 14; ++nic) rows += fmt::format("{},0,1e7,0,a\n{},{},1e7,0,b\n", nic, nic + 8, nic - 8);
  return rows;
}

std::vector<Group> packet_groups() {
  const auto on = [](const std::string& kind, const std::vector<std::string>& more = {}) {
    std::vector<std::string> given{"duration=400us",         "tenants=null",
                                   "workload.jobs=[]",       "workload.trace=null",
                                   "topology.spines=4",      "workload.flows.file=FOLDER/crowd.csv",
                                   "fabric.fidelity=packet", "fabric.kind=" + kind};
    given.insert(given.end(), more.begin(), more.end());
    return given;
  };
  const std::vector<std::string> buffer{"size=4MB", "alpha=0.0001"};
  const std::string three_tiers = "topology={leaves_per_pod: 2, cores: 4}";
  const std::string dragonfly = "topology={kind: dragonfly+, leaves_per_pod: 1, spines: 1}";
  // Scattered jobs at flow fidelity, on links that they overload.
  const auto mixed = [&](const std::string& kind, const std::string& more = "seed=1") {
    const std::string talks = "runtime: 1s, comm: {share: 1, pattern: ";
    return on(kind, {"fabric.fidelity=flow", "duration=9s", "workload.flows=null", "topology.spines=1", more,
                     "workload.jobs=[{gpus: 12, nodes: [0, 1, 2, 4, 8, 12], " + talks +
                         "all-to-all}}, {gpus: 4, nodes: [3, 5], " + talks + "ring}}, {gpus: 4, nodes: [6, 9], " +
                         talks + "ring}}]"});
  };
  const std::vector<std::string> fitted{"head_start=0", "efficiency=0.6"};
  std::vector<Group> groups{
      {mixed("infiniband"), {"fabric.flow_fit.lead=0.9"}},
      {mixed("roce"), prefixed("fabric.flow_fit.dcqcn.", fitted)},
      {mixed("infiniband", "fabric.infiniband.congestion_control=true"), prefixed("fabric.flow_fit.becn.", fitted)},
      {mixed("endpoint"), prefixed("fabric.flow_fit.nscc.", fitted)},
      {on("roce"), prefixed("tenants.b.network.", {"rate_limit=10Gbps", "transport=tcp"})},
      {on("roce", {"fabric.classes.gold={}"}), {"tenants.b.network.class=gold"}},
      {on("roce", {"tenants.b.network.class=gold", "fabric.classes.gold={}"}), {"fabric.classes.gold.weight=5"}},
      {on("roce", {"tenants.b.network.transport=tcp"}), {"fabric.tcp.mtu=1460B", "fabric.tcp.mark_above=10KB"}},
      {on("roce"), {"fabric.packets.sample_every=50us"}},
      {on("roce", {"workload.jobs=[{gpus: 8, runtime: 1s, comm: {share: 1}}]", "workload.jobs.0.nodes=[0,4]"}),
       {"fabric.packets.collective_buffer=100KB"}},
      {on("infiniband"), prefixed("fabric.infiniband.", {"buffer=32KiB", "congestion_control=true"})},
      {on("infiniband", {dragonfly}), {"fabric.infiniband.detours=false", "topology.global_links=2"}},
      {on("roce", {dragonfly, "fabric.roce.routing=adaptive"}), {"fabric.roce.detours=false"}},
      {on("infiniband", {"fabric.fidelity=flow", "duration=9ms"}), {"fabric.head_of_line_blocking=false"}},
      {on("infiniband", {"fabric.infiniband.congestion_control=true"}),
       prefixed("fabric.infiniband.becn.", {"threshold=2", "step=0.1", "timer=9us"})},
      {on("roce"), {"fabric.roce.ecn=false"}},
      {on("roce", {"fabric.roce.buffer.size=4MB"}), {"fabric.roce.pfc=false"}},
      {on("roce", {"fabric.roce={pfc: false, buffer: {size: 4MB}}"}), {"fabric.roce.retransmission=selective"}},
      {on("roce", {"fabric.roce.routing=flowlet"}), {"fabric.roce.flowlet_gap=100ns"}},
      {on("spectrum-x"), prefixed("fabric.spectrum-x.", {"overlay=vxlan", "mtu=1KiB"})},
      {on("endpoint"), prefixed("fabric.endpoint.", {"window=20KB", "control=credit", "paths=2", "trimming=false",
                                                     "queue=99KB", "target_delay=1us"})},
      {on("cell"),
       prefixed("fabric.cell.", {"credit=64KB", "credit_speedup=1.5", "egress_buffer=50KB", "train=4", "ecn=true"})},
      {on("cell"), prefixed("fabric.cell.buffer.", buffer)},
      {on("cell", {"fabric.cell.buffer.size=4MB"}), {"fabric.cell.buffer.headroom=1KB"}},
      {on("roce", {three_tiers, "faults.events=[{at: 50us, spine: 0}]"}),
       prefixed("faults.events.0.", {"at=90us", "for=9us", "kind=degrade", "spine=1", "leaf=0", "core=0"})},
      {on("roce", {"faults.events=[{at: 50us, nic: 0, kind: degrade}]"}),
       prefixed("faults.events.0.", {"nic=8", "speed=0.1"})},
      {on("roce", {"faults.events=[{at: 50us, nic: 0, kind: corrupt}]"}), {"faults.events.0.loss=0.1"}},
      {on("roce", {"faults.events=[{at: 50us, nic: 0, kind: flap}]"}), {"faults.events.0.period=50us"}},
      {on("roce", {"fabric.packets.limit=99999"}), {"fabric.packets.limit=9"}},
      {on("infiniband",
          {"duration=20ms", "workload.flows=null", "workload.patterns=[{kind: incast, senders: 1, size: 1GB}]"}),
       {"fabric.fast_forward=false", "fabric.packets.tolerance=0.0001"}},
  };
  for (const std::string kind : {"roce", "spectrum-x"}) {
    const std::string own = "fabric." + kind + '.';
    groups.push_back({on(kind), {own + "window=20KB"}});
    groups.push_back({on(kind), prefixed(own + "buffer.", buffer)});
    groups.push_back({on(kind, {own + "buffer.size=4MB"}), {own + "buffer.headroom=1KB"}});
    groups.push_back(
        {on(kind), prefixed(own + "dcqcn.", {"kmin=10KB", "kmax=9MB", "pmax=1", "gain=0.5", "alpha_period=1us",
                                             "cut_gap=50us", "rise_period=90us", "byte_counter=20KB", "fast_recovery=0",
                                             "additive=9Gbps", "min_rate=90Gbps", "keep_target=false"})});
    groups.push_back({on(kind, {own + "dcqcn={fast_recovery: 0, keep_target: false}"}), {own + "dcqcn.hyper=90Gbps"}});
  }
  for (const std::string kind : {"infiniband", "roce", "spectrum-x", "endpoint", "cell"}) {
    const std::string recovery = "fabric." + kind + ".recovery.";
    groups.push_back({on(kind, {"faults.events=[{at: 20us, leaf: 0, spine: 0}]"}),
                      prefixed(recovery, {"detection=9us", "convergence=9us", "timeout=9us"})});
    groups.push_back({on(kind, {"faults.events=[{at: 0s, nic: 0, kind: corrupt, loss: 1}]", "duration=6ms",
                                recovery + "timeout=400us", recovery + "convergence=0s"}),
                      {recovery + "retries=1"}});
  }
  return groups;
}

}  // namespace tenantsim::testing
