// Every key of the schema must move some result. A new key fails here until it has a case.

#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "io/scenario/schema.hpp"
#include "metrics/metrics.hpp"
#include "metrics/run_tables.hpp"
#include "sim/text.hpp"
#include "tests/settings/setting_cases.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

constexpr std::string_view kBase = R"(
duration: 8h
pools:
  main: {nodes: 16, node: {gpus: 4, nics: 2}}
  dev: {nodes: 1}
topology: {nodes_per_leaf: 4, oversubscription: 4}
tenants:
  a:
    arrivals:
      load: 0.5
      sizes: [{gpus: 8, median: 20m, sigma: 1}, {gpus: 3, median: 10m}]
      bursts: [{every: 2h, jobs: 5, median: 5m}]
workload:
  jobs: [{tenant: a, gpus: 20, runtime: 1h, limit: 30m}]
  trace: {file: FOLDER/jobs.csv}
  flows: {file: FOLDER/flows.csv}
)";

std::vector<Group> groups() {
  const std::vector<std::string> comm{"pattern=all-to-all", "share=0.6", "overlap=0.5", "step=40s"};
  const auto and_also = [](std::vector<std::string> given, const std::vector<std::string>& more) {
    given.insert(given.end(), more.begin(), more.end());
    return given;
  };
  const std::vector<std::string> crowded{"tenants.a.arrivals.load=2", "tenants.a.arrivals.daily_swing=0",
                                         "workload.jobs.0.submit=2h", "workload.jobs.0.tenant=b",
                                         "tenants.b.quota.floor=20"};
  const std::vector<std::string> traits{"class=emergency", "checkpoint.every=1m"};
  const std::vector<std::string> caps{"floor=60", "ceiling=10", "borrowing_limit=10"};
  const std::vector<std::string> idle{"workload.jobs.0.class=interactive", "workload.jobs.0.idle_after=5m",
                                      "scheduler.idle_timeout=5m"};
  const std::vector<std::string> rivals{"tenants.b.arrivals={load: 1, max_gpus: 8, max_runtime: 1h}",
                                        "tenants.b.jobs.priority=1"};
  const std::vector<std::string> booked{"reservations.r={tenant: a, gpus: 32, start: 1h, length: 3h}",
                                        "workload.jobs=[{tenant: a, gpus: 32, runtime: 1h, reservation: r}, {tenant: "
                                        "a, gpus: 32, runtime: 9m, reservation: r}]"};
  const std::vector<std::string> stepped{"fabric.fast_forward=false", "workload.comm.step=30s"};
  return {
      {{},
       {"seed=2", "duration=7h", "drain=true", "pools.main.nodes=15", "fabric.kind=cell", "workload.load=0.9",
        "workload.reference_rate=200Gbps", "workload.load_gpus=30", "workload.backlog=true"}},
      {{"tenants.a.arrivals.daily_swing=0", "tenants.a.arrivals.weekend=1"}, {"workload.start=empty"}},
      {{"workload.flows=null"}, {"fabric.fidelity=none"}},
      {{"workload.comm.step=30s"}, {"fabric.fast_forward=false"}},
      {{"pools.main.nodes=64", "pools.dev.node={gpus: 4, nics: 2}", "scheduler.placement=random",
        "topology.oversubscription=2", "workload.comm.share=0.05", "workload.comm.pattern=all-to-all",
        "tenants.a.arrivals={load: 0.8, sizes: [{gpus: 16, median: 20m}]}"},
       {"fabric.sample_crowds=false"}},
      {{"workload.reference_rate=50Gbps"}, {"pools.main.node.gpu_link_rate=1GB/s"}},
      {{"pools.main.reference_node={gpus: 4}"},
       prefixed("pools.main.reference_node.", {"model=dgx-a100", "gpu=a100", "nics=8", "nic_rate=100Gbps"})},
      {{"pools.main.reference_node=dgx-a100"}, {"gpus.a100.speed=0.3"}},
      {{"pools.main.reference_node={gpus: 4, nvlink_gpus: 2}",
        "workload.jobs.0={gpus: 16, training: {model: mpt-1b, tp: 4}}"},
       prefixed("pools.main.reference_node.", {"gpus=2", "nvlink_gpus=4", "gpu_link_rate=1GB/s", "pcie_rate=1GB/s"})},
      {{"topology.nodes_per_leaf=null", "topology.oversubscription=1", "pools.main.nodes=40"},
       {"topology.switch.model=spectrum-4"}},
      {{"workload.backlog=true"}, {"workload.backlog_depth=3"}},
      {{}, {"warmup=1h", "prices.gpu_hour=2", "scheduler.interval=1m", "scheduler.backfill=none"}},
      {{"tenants.lab.quota.ceiling=20"}, {"tenants.a.parent=lab"}},
      {{"tenants.b.arrivals={load: 2, max_gpus: 8, daily_swing: 0}"}, {example_plugin()}},
      {{example_plugin()}, {"scheduler.plugin.parameters.large=8"}},
      {crowded, prefixed("scheduler.", {"backfill_depth=1", "reclaim_after=1m", "fallback.main=dev"})},
      {crowded,
       prefixed("scheduler.preemption.", {"grace=1m", "cost=1m", "min_run=1h", "victims=oldest", "progress=kept"})},
      {crowded, and_also(prefixed("tenants.a.jobs.", traits),
                         {"workload.checkpoint.every=1m", "workload.jobs.0.class=emergency"})},
      {{"tenants.b.quota.floor=64",
        "workload.jobs=[{tenant: a, gpus: 8, runtime: 2h}, {tenant: b, gpus: 64, submit: 1h, runtime: 1h}]"},
       {"workload.jobs.0.checkpoint.every=1m"}},
      {idle, {"workload.jobs.0.idle_after=1m", "scheduler.idle_timeout=1m"}},
      {{"tenants.a.jobs.class=interactive"}, {"tenants.a.jobs.idle_after=1m"}},
      {rivals, {"scheduler.preemption.by_priority=true", "tenants.a.jobs.priority=5"}},
      {and_also(rivals, {"workload.jobs.0.submit=6h", "tenants.a.arrivals.load=2"}), {"workload.jobs.0.priority=5"}},
      {{"tenants={a: {quota: {ceiling: 8}}}", "tenants.a.arrivals=null",
        "workload.jobs=[{tenant: a, gpus: 4, runtime: 1h}, {tenant: a, gpus: 8, submit: 1m, runtime: 1h, priority: 1}, "
        "{tenant: a, gpus: 2, submit: 2m, runtime: 1m}, {tenant: a, gpus: 2, submit: 2m, runtime: 2h}]"},
       {"scheduler.overtake_at_ceiling=true", "tenants.a.strict_order=true", "tenants.a.preempt_own=true"}},
      {crowded, {"tenants.b.reclaim=never"}},
      {{"workload.trace={file: FOLDER/shards.txt, shards_per_gpu: 4}"},
       prefixed("workload.trace.", {"shards_per_gpu=2", "keep_node_counts=false"})},
      {{"workload.load=2", "scheduler.policy=las"}, {"scheduler.quantum=1m"}},
      {and_also(rivals, {"scheduler.policy=multifactor", "scheduler.multifactor={fair_share: 300, max_age: 4h}"}),
       and_also(prefixed("scheduler.multifactor.",
                         {"age=0", "fair_share=0", "size=9000", "priority=90000", "max_age=9m", "max_priority=1"}),
                {"tenants.a.share=50", "scheduler.half_life=1m"})},
      {{}, and_also(prefixed("tenants.a.quota.", caps), prefixed("tenants.a.quota.pools.main.", caps))},
      {{"tenants.b.quota={floor: 50}"}, {"tenants.b.quota.lending_limit=0"}},
      {{"tenants.b.quota.pools.main={floor: 50}"}, {"tenants.b.quota.pools.main.lending_limit=0"}},
      {{"prices.gpu_hour=1"}, prefixed("tenants.a.quota.budget.", {"gpu_hours=20", "node_hours=5", "usd=20"})},
      {{"tenants.a.quota.budget.gpu_hours=20"}, prefixed("tenants.a.quota.budget.", {"per=1h", "over=reject"})},
      {{"tenants.a.quota.budget={gpu_hours: 20, over: on-demand}"}, {"prices.on_demand_gpu_hour=3"}},
      {{"services.s={tenant: a, gpus: 4}"}, prefixed("services.s.", {"tenant=b", "gpus=8", "pool=dev"})},
      {booked, and_also(prefixed("reservations.r.", {"gpus=40", "start=2h", "length=4h", "provisioning=9m",
                                                     "acceptance_test=9m", "policy=sjf"}),
                        {"workload.jobs.0.reservation=''"})},
      {{"reservations.r={tenant: a, gpus: 8, length: 3h, asked_at: 1h}"},
       and_also(prefixed("reservations.r.", {"tenant=b", "pool=dev", "asked_at=2h", "latest_start=0s"}),
                {"tenants.a.quota.max_reservation=1h"})},
      {{}, prefixed("workload.trace.", {"from=5s", "load_factor=2", "columns.start=other2"})},
      {{"workload.trace.file=FOLDER/weeks.csv", "duration=30d", "tenants=null"},
       prefixed("workload.trace.", {"until=8d", "resample=weekly", "recorded_on=FOLDER/old.yaml"})},
      {{"workload.trace={file: FOLDER/sacct.txt, fields: [JobID, Account, User, Submit, Start, End, AllocTRES]}"},
       {"workload.trace.fields=[JobID, User, Account, Submit, Start, End, AllocTRES]"}},
      {{"workload.trace={file: FOLDER/two-ways.txt, fields: [JobID, Submit, Start, End, AllocTRES, JobName], "
        "delimiter: '|'}"},
       {"workload.trace.delimiter=';'"}},
      {{},
       prefixed("pools.main.node.",
                {"model=pcie-a100", "gpu=h100", "gpus=5", "nics=4", "nic_rate=100Gbps", "cpus=8", "memory=1TB"})},
      {{},
       prefixed("topology.", {"kind=rail", "nodes_per_leaf=2", "spines=1", "leaves_per_pod=2", "oversubscription=1",
                              "link_rate=100Gbps", "link_latency=1ms"})},
      {{"topology.spines=1", "topology.leaves_per_pod=2", "scheduler.placement=random"}, {"topology.cores=1"}},
      {{"topology.nodes_per_leaf=2"}, {"topology.sites=2", "topology.planes=2"}},
      {{"topology={kind: file, file: FOLDER/star.csv}"}, {"topology.file=FOLDER/two-leaves.csv"}},
      {{"topology={kind: file, file: FOLDER/two-spines.csv}", "pools.main.nodes=18", "pools.main.existing_nodes=16"},
       prefixed("topology.changes.", {"add_spines=1", "remove_spines=1", "remove_spines_named=[spine]",
                                      "link_rate=9Gbps", "nic_cable_rate=9Gbps", "nics_per_leaf=16"})},
      {{"topology.sites=2", "topology.nodes_per_leaf=2", "workload.patterns=[{kind: permutation, size: 1MB}]"},
       {"topology.site_latency=1ms"}},
      {{"workload.patterns=[{kind: incast, size: 1MB, tenant: b}]"},
       and_also(prefixed("workload.patterns.0.",
                         {"kind=permutation", "tenant=c", "start=1s", "nics=[0-3]", "size=2MB", "to=1", "senders=2"}),
                {"tenants.b.network.partition=[0-1]"})},
      {{"workload.patterns=[{kind: poisson, sizes: [{size: 1MB}, {size: 9MB}]}]"},
       prefixed("workload.patterns.0.", {"load=0.1", "for=2ms", "sizes.0.size=2MB", "sizes.0.weight=5"})},
      {{"workload.patterns=[{kind: permutation, cdf: [{size: 1MB, part: 0}, {size: 9MB, part: 1}]}]"},
       prefixed("workload.patterns.0.cdf.0.", {"size=2MB", "part=0.5"})},
      {{"topology.nodes_per_leaf=null"}, {"topology.switch.ports=16"}},
      {{}, prefixed("fabric.roce.", {"routing=adaptive", "queue_pairs=1", "overlay=vxlan", "mtu=1KiB"})},
      {{"fabric.kind=ideal"}, {"fabric.ideal.routing=ecmp"}},
      {{"fabric.kind=infiniband", "topology.spines=3", "scheduler.placement=random"},
       prefixed("fabric.infiniband.", {"routing=static", "mtu=1KiB"})},
      {{"fabric.kind=endpoint"}, {"fabric.endpoint.mtu=8KiB", "fabric.endpoint.overlay=vxlan"}},
      {{"fabric.kind=cell", "topology.spines=1"},
       prefixed("fabric.cell.", {"speedup=2", "cell_size=64B", "cell_header=64B", "mtu=1KiB", "overlay=vxlan"})},
      {{}, prefixed("scheduler.", {"policy=sjf", "placement=random", "enforce_limits=true"})},
      {{},
       prefixed("tenants.a.arrivals.", {"mix=philly", "load=0.4", "min_gpus=4", "max_gpus=4", "max_runtime=15m",
                                        "daily_swing=0", "peak_hour=3", "weekend=0", "limit_factor=3", "pool=dev"})},
      {{"tenants.a.arrivals.load=null", "tenants.a.arrivals.jobs_per_day=50"}, {"tenants.a.arrivals.jobs_per_day=90"}},
      {{}, prefixed("tenants.a.arrivals.sizes.0.", {"gpus=12", "median=5m", "sigma=0", "weight=9"})},
      {{},
       prefixed("tenants.a.arrivals.bursts.0.",
                {"at=1h", "every=1h", "jobs=6", "spread=1h", "gpus=2", "median=9m", "sigma=1"})},
      {stepped, prefixed("tenants.a.comm.", comm)},
      {stepped, prefixed("workload.comm.", comm)},
      {stepped, prefixed("workload.jobs.0.comm.", comm)},
      {stepped, {"workload.jitter=0.4"}},
      {{},
       prefixed("workload.jobs.0.", {"id=x", "tenant=b", "gpus=4", "submit=1h", "runtime=2h", "limit=2h", "pool=dev",
                                     "nodes=[0,3,6,9,12]", "user=u", "project=p"})},
      {{}, prefixed("workload.trace.", {"file=FOLDER/other.csv", "format=venus-csv", "time_unit=1m"})},
      {{},
       prefixed("workload.trace.columns.",
                {"id=other", "tenant=other", "gpus=other", "submit=other", "runtime=other", "limit=other", "pool=where",
                 "user=other", "project=other", "nodes=other"})},
      {{"workload.trace={file: FOLDER/dated.csv, decimal: point, date_format: '%Y-%m-%d %R'}"},
       prefixed("workload.trace.", {"decimal=comma", "date_format='%Y-%d-%m %R'"})},
      {{"workload.flows={file: FOLDER/comma.csv, decimal: point}"},
       prefixed("workload.flows.", {"decimal=comma", "file=FOLDER/flows.csv"})},
  };
}

/// For the base scenario's nodes.
std::string cables(int leaves) {
  std::string text = "from,nic,to,count\ndev,0,leaf0,8\nleaf0,,spine,1\n";
  for (int node = 15; node >= 0; --node)
    text.insert(text.find('\n') + 1, fmt::format("n{},0,leaf{},2\n", node, node % leaves));
  return leaves > 1 ? text + "leaf1,,spine,1\n" : text;
}

void collect_keys(const SchemaNode& node, std::set<std::string>& keys) {
  if (node.children.empty()) keys.insert(node.name() == "N" ? node.key.substr(0, node.key.size() - 2) : node.key);
  for (const SchemaNode& child : node.children) collect_keys(child, keys);
}

std::string schema_key(const std::string& change) {
  std::vector<std::string> parts = split(change.substr(0, change.find('=')), '.');
  for (std::string& part : parts) part = part == "0" ? "N" : part;
  const std::set<std::string> maps{"pools",   "tenants", "services",   "reservations", "fallback", "parameters",
                                   "classes", "items",   "partitions", "qos",          "gpu_types"};
  if (parts.front() == "gpus") parts[1] = "NAME";
  if (parts.size() == 4 && parts[0] == "scheduler" && parts[1] == "kueue") parts[3] = "NAME";
  for (std::size_t i = 1; i < parts.size(); ++i) parts[i] = maps.contains(parts[i - 1]) ? "NAME" : parts[i];
  return join(parts, ".");
}

TEST(Settings, EachOneMovesAResult) {
  const Scratch scratch;
  scratch.write("jobs.csv",
                "id,tenant,gpus,submit_s,runtime_s,other,where,arrival_s,service_sec,gpu_count,other2\nt,b,2,10,60,3,"
                "dev,1,2,4,50\n");
  scratch.write("dated.csv",
                "gpus;submit_s;runtime_s\n1;2024-01-02 00:00;60\n1;2024-01-02 01:00;1,500\n1;2024-02-01 "
                "23:00;60\n1;2024-02-02 00:00;60\n");
  scratch.write("weeks.csv", "gpus,submit_s,runtime_s\n16,0,50\n1,700000,5\n2,1300000,5\n3,1900000,5\n4,2500000,5\n");
  scratch.write("shards.txt",
                "JobID|Submit|Start|Elapsed|AllocTRES\n1|2025-03-01|2025-03-01|1:00:00|gres/shard=1\n"
                "2|2025-03-01|2025-03-01|1:00:00|gres/gpu=4,node=4\n");
  scratch.write("boosted.txt",
                "JobID|Submit|Start|Elapsed|Priority|AllocTRES\n1|2025-03-01|2025-03-01|1:00:00|5|gres/gpu=64,node=16\n"
                "2|2025-03-01|2025-03-01|1:00:00|900000|gres/gpu=64,node=16\n");
  scratch.write("old.yaml", "pools: {main: {nodes: 2, node: {nics: 1}}}");
  const auto record = [](char mark, int gpus) {
    return join({"1", "2025-03-01T00:00:00", "2025-03-01T00:00:00", "2025-03-01T01:00:00",
                 "gres/gpu=" + std::to_string(gpus), ""},
                std::string(1, mark));
  };
  scratch.write("sacct.txt", "1|x|y|2025-03-01T00:00:00|2025-03-01T00:00:00|2025-03-01T01:00:00|gres/gpu=1\n");
  scratch.write("two-ways.txt", record('|', 1) + record(';', 2) + '\n');
  scratch.write("crowd.csv", crowd_of_flows());
  scratch.write("site.csv", site_trace_csv());
  scratch.write("config.json", model_config_json());
  scratch.write("nccl.conf", "NCCL_PROTO=LL");
  scratch.write("fitted.yaml", "{calibration_version: 1, gpus: {h100: {collectives.nic_efficiency: 0.1}}}");
  scratch.write("faults.csv", "node;start_s;end_s\n0;1,500;7000\n");
  scratch.write("other-faults.csv", "node,start_s,end_s\n0,9,99\n");
  scratch.write("other.csv", "gpus,submit_s,runtime_s\n1,0,5\n");
  scratch.write("flows.csv", "src,dst,bytes,start_s\n0,20,1e9,0\n");
  scratch.write("comma.csv", "src;dst;bytes;start_s\n0;20;1000;1,500\n");
  scratch.write("requests.csv", "arrival;input_tokens;output_tokens\n0;9;9\n1,500;99;99\n");
  scratch.write("other-requests.csv", "arrival_s,input_tokens,output_tokens\n0,9,9\n7,9,9\n");
  scratch.write("dated-requests.csv",
                "arrival,input_tokens,output_tokens\n2024-01-02 00:00,9,9\n2024-01-02 00:05,9,9\n");
  const auto placed = [&](std::string text) {
    for (std::size_t at = 0; (at = text.find("FOLDER/", at)) != std::string::npos;)
      text.replace(at, 7, scratch.path(""));
    return text;
  };
  scratch.write("star.csv", cables(1));
  scratch.write("two-leaves.csv", cables(2));
  scratch.write("two-spines.csv", cables(2) + "leaf0,,other,1\nleaf1,,other,1\n");
  bool priced = false;                // Nearly every key moves a price, which must not pass for its effect.
  std::vector<UnusedSetting> unused;  // In the last run.
  const auto results = [&](std::vector<std::string> set) {
    for (std::string& setting : set) setting = placed(setting);
    if (join(set, "").find("workload.trace={file: " + scratch.path("dated.csv")) != std::string::npos)
      set.insert(set.begin(), {"duration=90d", "tenants=null"});
    SimulatedRun simulated = simulate_yaml(placed(std::string(kBase)), set);
    unused = simulated.setup->unused();
    if (!priced) simulated.summary.cost.reset();
    std::string text = summary_json(simulated.summary);
    for (Table& table : run_tables(*simulated.setup, simulated.outcome, simulated.summary)) {
      if (!priced && (table.name == "bom" || table.name == "racks" || table.name == "graph")) continue;
      // These only repeat the settings.
      std::erase_if(table.columns, [](const Column& c) {
        return std::set<std::string>{"pattern", "share", "overlap", "step_s", "group", "pod", "class", "priority"}
            .contains(c.name);
      });
      text += to_csv(table);
    }
    return text;
  };

  std::set<std::string> untested;
  collect_keys(scenario_schema(), untested);
  untested.erase("variants.NAME");                    // Tested with compare.
  untested.erase("gpus.NAME.compute.calibrated_on");  // It moves a note, which is tested with the catalog.
  untested.erase("gpus.NAME.collectives.calibrated_on");
  untested.erase("collectives.broadcast.algorithms");  // Only a ring broadcasts, so there is nothing to choose.
  untested.erase("gpus.NAME.mig");                     // It moves a refusal, which is tested with the slices.
  untested.erase("gpus.NAME.memory");  // It moves a warning, which is tested with the jobs that have models.
  untested.erase("costs.backlog");     // These act on commands, and are tested with them.
  untested.erase("workload.arrival_jitter");
  untested.erase("reservations.NAME.open_to");  // It moves a refusal, which is tested with the reservations.
  untested.erase("pools.NAME.existing_nodes");  // A cable list accepts one value, so it is tested with new nodes.
  std::erase_if(untested, [](const std::string& key) {  // These move a verdict, and are tested with it.
    return key.starts_with("gpus.NAME.errors.") || key == "costs.items.NAME.title" ||
           key == "costs.items.NAME.owned_usd";
  });
  for (const std::string key : {"cpus", "memory", "gpu_nics"})  // They always get a note.
    untested.erase("pools.NAME.reference_node." + key);
  for (const std::string key : {"seq", "dropout", "mtp_layers"})
    untested.erase("services.NAME.model." + key);  // So do these.
  untested.erase("gpus.NAME.serving.calibrated_on");
  std::erase_if(untested, [](const std::string& key) {
    return key.starts_with("plan.") || key.starts_with("study.") || key.starts_with("gate.") || key == "checks";
  });
  const auto results_or_refusal = [&](const std::vector<std::string>& set) -> std::string {
    if (!set.back().starts_with("fabric.packets.limit")) return results(set);
    try {  // It acts by refusing the run.
      return results(set);
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("limit is 9."));
      return error.what();
    }
  };
  std::vector<Group> all = groups();
  for (const Group& group : packet_groups()) all.push_back(group);
  for (const Group& group : collective_groups()) all.push_back(group);
  for (const Group& group : training_groups()) all.push_back(group);
  for (const Group& group : operations_groups()) all.push_back(group);
  for (const Group& group : rack_groups()) all.push_back(group);
  for (const Group& group : slurm_groups()) all.push_back(group);
  for (const Group& group : kueue_groups()) all.push_back(group);
  for (const Group& group : cost_groups()) all.push_back(group);
  for (const Group& group : serving_groups()) all.push_back(group);
  for (const Group& group : import_groups()) all.push_back(group);
  for (const Group& group : all) {
    priced = group.changes.front().starts_with("costs.") || group.changes.front().starts_with("topology.grow_to");
    std::string before;
    EXPECT_NO_THROW(before = results(group.given)) << group.changes.front();
    for (const std::string& change : group.changes) {
      std::vector<std::string> set = group.given;
      set.push_back(change);
      std::string after;
      EXPECT_NO_THROW(after = results_or_refusal(set)) << change;
      EXPECT_TRUE(after != before) << change << " changes nothing";
      for (const UnusedSetting& note : unused) {
        const bool covers = change.starts_with(note.key + '=') || change.starts_with(note.key + '.');
        const bool turns_it_off = change.find("training.0.min_gpus") != std::string::npos;
        EXPECT_FALSE(covers && !turns_it_off && note.message.find(", so it affects only the") == std::string::npos)
            << note.message;
      }
      untested.erase(schema_key(change));
    }
  }
  EXPECT_THAT(untested, ::testing::IsEmpty());
}

}  // namespace
}  // namespace tenantsim::testing
