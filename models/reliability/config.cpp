#include "models/reliability/config.hpp"

#include <algorithm>

#include "models/cluster/pool.hpp"

namespace tenantsim {

void FaultEvent::declare(Parameters& p) {
  p.add("at", at,
        "when the fault begins: a time of the run, or with a trace that has dates, a date such as 2026-03-01T08:00")
      .required();
  p.add("for", length,
        "how long the fault lasts; by default a broken node is down for the repair time, and any other fault is "
        "permanent")
      .at_least(Duration{1});
  p.add("kind", kind, "the kind of fault")
      .one_of(
          {{"down", "a link or switch carries no traffic; for a node, the same as hardware"},
           {"degrade", "a link or node runs at `speed`, until a health check finds it"},
           {"flap", "a link is down for the first half of each `period`"},
           {"corrupt", "a link drops the fraction `loss` of its packets; simulated only at packet fidelity"},
           {"storm", "a pause storm: the NIC stops receiving, and pauses its link; simulated only at packet fidelity"},
           {"hardware", "a node, GPU or rack breaks, and is repaired"},
           {"software", "a node fails, and is reprovisioned"},
           {"slow", "the same as degrade"},
           {"maintenance", "nodes are drained, and then out of service; by default all of them"},
           {"control-plane", "the scheduler is down: running jobs continue, but no job starts"}});
  p.add("node", node, "the affected node, by its number or name").at_least(0);
  p.add("nodes", nodes,
        "several affected nodes: pools, host lists, switches of topology.file, or numbers such as [0-15, 20]");
  p.add("gpu", gpu, "with `node`, the one affected GPU of that node").at_least(0);
  p.add("rack", rack, "a rack, all of whose nodes are affected").at_least(0);
  p.add("nic", nic, "the NIC whose link is affected").at_least(0);
  p.add("leaf", leaf, "the affected leaf switch; together with `spine`, the first link between the two").at_least(0);
  p.add("spine", spine, "the affected spine switch; together with `core`, the first link between the two").at_least(0);
  p.add("core", core, "the affected core switch").at_least(0);
  p.add("speed", speed, "a degraded link's rate, or a slow node's speed, as a fraction of normal")
      .between(0.001, 1)
      .unused_when(kind != "degrade" && kind != "slow", "the kind is not degrade");
  p.add("loss", loss, "fraction of packets that a corrupting link drops")
      .between(0, 1)
      .unused_when(kind != "corrupt", "the kind is not corrupt");
  p.add("period", period, "time from one flap to the next")
      .at_least(kMicrosecond * 10)
      .unused_when(kind != "flap", "the kind is not flap");
  p.add("notice", notice,
        "advance notice of maintenance; during it, no job starts whose time limit would overlap the maintenance. By "
        "default 1d, and under scheduler.slurm all the time before it")
      .unused_when(kind != "maintenance", "the kind is not maintenance");
}

void HealthCheckConfig::declare(Parameters& p) {
  constexpr std::string_view kNone = "there is neither `every` nor `asked_after`";
  p.add("every", every, "time between checks of the whole cluster; by default there are none").at_least(kMinute);
  p.add("asked_after", asked_after,
        "how long a job runs slowly before its tenant requests a health check; by default tenants never do")
      .at_least(kSecond);
  p.add("asked_above", asked_above, "fraction of its speed that a job must lose to faults before its tenant notices")
      .between(0, 1)
      .unused_when(!asked_after, "there is no asked_after");
  p.add("length", length, "how long a check pauses the jobs that it covers").unused_when(!every && !asked_after, kNone);
  p.add("miss", miss, "probability that a check misses a slow node or link")
      .between(0, 1)
      .unused_when(!every && !asked_after, kNone);
}

void FaultTraceConfig::declare(Parameters& p) {
  p.add("file", file,
        "the fault trace: InfiniteHBD's JSON, or CSV with the columns node, start_s, end_s and optionally kind")
      .required();
  p.add("nodes", nodes,
        "number of nodes in the cluster that the trace was recorded on, including those that never failed")
      .between(1, kMaxNodes);
  p.add("length", length, "time that the trace covers, after which it repeats; by default until its last repair")
      .at_least(kSecond);
  p.add("decimal", decimal, "the decimal mark of a CSV file")
      .one_of({{"auto", "detected from the file's numbers"}, {"point", "1.5"}, {"comma", "1,5"}});
}

void FaultsConfig::declare(Parameters& p) {
  const auto mtbf = [&](std::string_view key, std::optional<Duration>& member, std::string_view help) {
    p.add(key, member, help).at_least(kSecond);
  };
  mtbf("node_mtbf", node_mtbf,
       "mean time between failures (MTBF) of each node; without it, nodes do not fail at random");
  mtbf("gpu_mtbf", gpu_mtbf, "MTBF of each GPU, in addition to the failures of whole nodes");
  mtbf("rack_mtbf", rack_mtbf, "MTBF of each rack");
  mtbf("nic_mtbf", nic_mtbf, "MTBF of each NIC, including its cable");
  mtbf("link_mtbf", link_mtbf, "MTBF of each link between switches");
  mtbf("switch_mtbf", switch_mtbf, "MTBF of each switch");
  mtbf("slow_node_mtbf", slow_node_mtbf, "mean time until a node silently slows down and becomes a straggler");
  mtbf("slow_link_mtbf", slow_link_mtbf, "mean time until a link, between switches or to a NIC, silently degrades");
  p.add("shape", shape,
        "Weibull shape of the times between failures: 1 is exponential, and below 1 failures cluster in time")
      .between(0.2, 10)
      .unused_when(!draws(), "there is no MTBF");
  p.add("software", software,
        "fraction of node failures that are software faults, which need reprovisioning and no repair")
      .between(0, 1)
      .unused_when(!node_mtbf, "there is no node_mtbf");
  p.add("slow_speed", slow_speed,
        "speed of a randomly slowed node, or rate of a randomly degraded link, as a fraction of normal")
      .between(0.001, 1)
      .unused_when(!slow_node_mtbf && !slow_link_mtbf, "nothing slows down at random");
  p.add("rack_nodes", rack_nodes, "consecutive nodes in each rack; by default those of an NVLink rack, and elsewhere 4")
      .between(1, kMaxNodes);
  p.add("events", events, "a list of individual faults and maintenance windows");
  p.add("trace", trace, "node faults replayed from a file");
  p.add("repair", repair, "time to repair a node, GPU or rack");
  p.add("link_repair", link_repair, "time to repair a NIC, link or switch").at_least(Duration{1});
  p.add("reprovision", reprovision, "time to reprovision a node after a software fault");
  p.add("image", image, "size of the image that a node downloads over the in-band network before it is reprovisioned");
  p.add("diagnostics", diagnostics,
        "size of the diagnostics that a broken node uploads over the out-of-band network before its repair");
  p.add("acceptance_test", acceptance_test, "how long a repaired node is tested before it returns to service");
  p.add("acceptance_failure", acceptance_failure,
        "probability that a repaired node fails its acceptance test, and is repaired again")
      .between(0, 0.99);
  p.add("restart", restart, "time from the placement of an interrupted job until it starts reading its checkpoint");
  // NCCL's defaults are 7 retries, each after 4.096 µs × 2^20.
  p.add("transport_timeout", transport_timeout,
        "a job fails if its traffic stalls for this long; NCCL's default is about 30 s");
  p.add("checks", checks, "health checks, which find slow nodes and links");
}

bool FaultsConfig::scripts_link_faults() const { return std::ranges::any_of(events, &FaultEvent::targets_links); }

}  // namespace tenantsim
