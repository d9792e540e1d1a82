#include "tests/settings/setting_cases.hpp"
#include "tests/support/collectives.hpp"

namespace tenantsim::testing {

std::string site_trace_csv() {
  return "gpus,submit_s,runtime_s,where,class,cores,ram\n"
         "1,2025-03-01 00:00,3600,small,capped,32,256GiB\n"
         "1,2025-03-01 00:00,3600,small,capped,32,256GiB\n";
}

std::vector<Group> import_groups() {
  const auto only = [](const std::string& jobs, const std::vector<std::string>& more) {
    return with({"tenants={a: {}}", "workload.trace=null", "workload.flows=null", "workload.jobs=" + jobs}, more);
  };
  const std::vector<std::string> traced =
      only("[]", {"workload.trace={file: FOLDER/site.csv}", "pools.main.node={gpus: 4, cpus: 32, memory: 256GiB}",
                  "scheduler.slurm={qos: {capped: {total: {jobs: 1}}}, partitions: {all: {}, small: {nodes: [3]}}}"});
  // The first two jobs leave four nodes free: three at the end of the first half, and one in the second.
  const std::string split =
      "[{gpus: 20, runtime: 1h, nodes: [0, 1, 2, 3, 4]}, {gpus: 28, runtime: 1h, nodes: [9, 10, 11, 12, 13, 14, 15]}, "
      "{gpus: 16, runtime: 1h, submit: 1m}]";
  return {
      {traced, prefixed("workload.trace.columns.", {"partition=where", "qos=class", "cpus=cores", "memory=ram"})},
      {with(traced, {"reservations.r={tenant: a, nodes: [0-7], length: 1h}"}),
       prefixed("reservations.r.", {"nodes=[1-7]", "date=2025-03-01T02:00:00"})},
      {with(traced, {"reservations.r={tenant: a, nodes: [0-7], length: 10m, date: 2025-03-01T02:00:00}"}),
       {"reservations.r.repeat=hourly"}},
      {only("[]", {"workload.trace={file: FOLDER/boosted.txt}", "scheduler.slurm={partitions: {p: {up: false}}}"}),
       {"scheduler.slurm.partitions.p.rejects_logged_jobs=false"}},
      {only("[]",
            {"workload.trace={file: FOLDER/boosted.txt}", "scheduler.slurm={qos: {normal: {per_job: {gpus: 8}}}}"}),
       {"scheduler.slurm.qos.normal.rejects_logged_jobs=false"}},
      {only("[]", {"workload.trace={file: FOLDER/boosted.txt}", "scheduler.slurm={}",
                   "tenants={default: {slurm: {per_job: {gpus: 8}}}}"}),
       {"tenants.default.slurm.rejects_logged_jobs=false"}},
      {only(split, {"scheduler.slurm={blocks: [[0-4], [9-15]], block_sizes: [8]}"}),
       {"scheduler.slurm.blocks.0=[0-7]"}},
      {only(split, {"scheduler.slurm={blocks: [[0-7], [8-15]]}"}), {"scheduler.slurm.block_sizes=[2]"}},
  };
}

}  // namespace tenantsim::testing
