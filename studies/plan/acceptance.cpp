#include "studies/plan/acceptance.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "engine/simulate.hpp"
#include "metrics/summary.hpp"
#include "sim/text.hpp"
#include "studies/collective/collective_run.hpp"
#include "topologies/resilience.hpp"

namespace tenantsim {
namespace {

constexpr std::array kAcceptanceSize{Bytes{std::int64_t{8} << 30}};
constexpr int kMaxAcceptanceAllToAllRanks = 2048;

class CollectiveTests {
 public:
  CollectiveTests(const PreparedScenario& design, const std::string& pool, std::vector<AcceptanceTest>& rows)
      : loaded_(design.with({{"fabric.fidelity", "flow"}})),
        cluster_(loaded_, pool),
        pool_(cluster_.machine().pool),
        rows_(rows) {}

  void add_all() {
    for (const int nodes : std::set{1, std::min(2, pool_.nodes), pool_.nodes})
      add(Op::kAllReduce, "all_reduce", nodes, "");
    const int most = std::clamp(kMaxAcceptanceAllToAllRanks / pool_.node.gpus, 1, pool_.nodes);
    add(Op::kAllGather, "all_gather", pool_.nodes, "");
    add(Op::kAllToAll, "alltoall", most, "");

    const Topology& topology = cluster_.topology();
    const VertexId leaf = topology[pool_.first_nic_of(NodeId(pool_.first_node))].leaf;
    const auto uplink = std::ranges::find(topology.links(), leaf, &Link::lower);
    if (std::ranges::count(topology.links(), leaf, &Link::lower) < 2) return;  // A leaf's only uplink cannot be spared.
    cluster_.links().set_state(LinkId(uplink - topology.links().begin()), {0, true});
    const std::string down =
        fmt::format(", with a link from {} to {} down", topology.label(leaf), topology.label(uplink->upper));
    add(Op::kAllReduce, "all_reduce", pool_.nodes, down);
    add(Op::kAllToAll, "alltoall", most, down);
  }

 private:
  void add(Op op, std::string_view program, int nodes, std::string_view state) {
    const int ranks = nodes * pool_.node.gpus;
    if (ranks == 1) return;
    const ModelErrors& errors = gpu_of(pool_, loaded_.scenario.gpus).errors;
    rows_.push_back(
        {fmt::format("{} on {}{}", name_of(op), counted(nodes, "node"), state),
         fmt::format("busbw of {}_perf -b 8G -e 8G -g 1, on {} ranks", program, ranks),
         time_collective(loaded_, cluster_, op, ranks, pool_.node.gpus, kAcceptanceSize).front().bus_rate() / 1e9,
         "GB/s", op == Op::kAllToAll ? errors.all_to_all : errors.all_reduce});
  }

  LoadedScenario loaded_;
  IdleCluster cluster_;
  const Pool& pool_;
  std::vector<AcceptanceTest>& rows_;
};

void add_checkpoint_test(const PreparedScenario& design, const Outcome& run, std::vector<AcceptanceTest>& rows) {
  if (!run.storage || run.storage->checkpoints.empty()) return;
  const IoRecord& largest =
      *std::ranges::max_element(run.storage->checkpoints, {}, [](const IoRecord& io) { return io.access.bytes; });
  const PackedJob& job = *run.record(JobId(largest.job)).job;
  Overrides alone{{"warmup", "0s"}};
  for (const char* key : {"workload", "tenants", "services", "reservations", "faults", "duration", "scheduler"})
    alone.push_back({key, "null"});
  alone.push_back({"workload.jobs", fmt::format("[{{gpus: {}, runtime: 90m, checkpoint: {{size: {}B, every: 1h}}}}]",
                                                job.gpus, std::llround(largest.access.bytes))});
  alone.push_back({"workload.jobs.0.pool", design.layout[job.pool].name});
  InputCache cache;
  const PreparedScenario quiet(design.with(alone), cache);
  const std::optional<StorageSummary> storage = summarise(quiet, simulate(quiet, run.seed)).operations.storage;
  if (!storage || storage->writes.time_s.empty) return;
  rows.push_back({fmt::format("the largest checkpoint, {:.3g} TB, alone", largest.access.bytes / 1e12),
                  fmt::format("time to write a file from each of {} to the shared file system, as IOR does",
                              counted(job.gpus, "rank")),
                  storage->writes.time_s.max, "s"});
}

}  // namespace

std::vector<AcceptanceTest> acceptance_tests_of(const PreparedScenario& design, const std::string& pool,
                                                const Outcome& run) {
  std::vector<AcceptanceTest> rows;
  const std::string gpu = gpu_name(design.layout[design.layout.pool_or_first(pool)].node);
  if (find_gpu(design.scenario.gpus, gpu) != nullptr) CollectiveTests(design, pool, rows).add_all();
  const Resilience resilience = resilience_of(design.scenario.cable(design.layout));
  if (design.layout.nodes() > 1) {
    rows.push_back({"bisection", "line rate of the cables between the two halves of the nodes",
                    resilience.bisection.gbps() / 1000, "Tb/s", 0});
    for (const SingleFailure& failure : resilience.failures) {
      rows.push_back({fmt::format("bisection with the worst {} down", failure.kind),
                      fmt::format("{}, which cuts off {}", failure.name, counted(failure.nics_cut_off, "NIC")),
                      failure.bisection.gbps() / 1000, "Tb/s", 0});
    }
  }
  add_checkpoint_test(design, run, rows);
  return rows;
}

std::string margin_basis(const PreparedScenario& design, const std::string& pool) {
  const std::string name = gpu_name(design.layout[design.layout.pool_or_first(pool)].node);
  const Named<GpuSpec>* gpu = find_gpu(design.scenario.gpus, name);
  if (gpu == nullptr) return "";
  const ModelErrors& errors = gpu->value.errors;
  const ModelErrors unmeasured;
  const bool is_measured = errors.all_reduce != unmeasured.all_reduce || errors.all_to_all != unmeasured.all_to_all;
  return fmt::format(
      "The margin is {:.0f}% for an all-reduce or all-gather, and {:.0f}% for an all-to-all. {} Storage has no margin, "
      "because its model has not been compared with measurements.",
      100 * errors.all_reduce, 100 * errors.all_to_all,
      is_measured
          ? fmt::format("Nine in ten of the model's errors for the GPU {} are within that.", name)
          : fmt::format("No collective has been measured on the GPU {}, so these are the largest errors of any GPU.",
                        name));
}

}  // namespace tenantsim
