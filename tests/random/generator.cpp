#include "tests/random/generator.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "sim/ids.hpp"
#include "sim/random.hpp"
#include "sim/text.hpp"

namespace tenantsim::testing {
namespace {

using Texts = std::vector<std::string>;

std::string map_of(Texts entries) {
  std::erase(entries, "");
  return '{' + join(entries, ", ") + '}';
}

std::string list_of(Texts items) {
  std::erase(items, "");
  return '[' + join(items, ", ") + ']';
}

// Braced lists are evaluated from left to right, so each draws in the same order with any compiler. Sections are drawn
// in the order of scenario(), and record in members what later sections must respect.
class ScenarioGenerator {
 public:
  explicit ScenarioGenerator(std::uint64_t seed) : random_(seed, "scenarios", 0) {}

  std::string scenario() {
    const Texts lines{hardware(), run(),   fabric(),  scheduler(), storage(), tenants(), reservations_and_services(),
                      faults(),   costs(), workload()};
    return join(lines, "\n") + '\n';
  }

 private:
  int number(int below) { return static_cast<int>(random_.below(to_index(below))); }
  bool one_in(int count) { return number(count) == 0; }
  std::string any(const Texts& choices) { return choices[random_.below(choices.size())]; }
  std::string one_in(int count, const std::string& text) { return one_in(count) ? text : ""; }
  std::string unless_packets(const std::string& text) const { return packets_ ? "" : text; }
  std::string tenant() { return "tenant: " + any({"Ann", "Bob", "Cat"}); }
  std::string node() { return std::to_string(number(nodes_)); }

  /// At packet fidelity, a minute shrinks to 2 us, and a gigabyte to a kilobyte.
  std::string minutes(double count) const {
    return packets_ ? fmt::format("{:.0f}ns", 2000 * count) : fmt::format("{:.0f}s", 60 * count);
  }
  std::string gigabytes(int count) const { return fmt::format("{}{}B", count, packets_ ? "K" : "G"); }

  std::string hardware() {
    const std::string model =
        any({"{gpu: h100, gpus: 4, nics: 2, memory: 100GB}", "{gpu: h100, gpus: 4, nics: 4, nic_rate: 100Gbps}",
             "pcie-h100", packets_ ? "{gpu: h100, gpus: 4, nics: 1}" : any({"dgx-h100", "gb300-nvl72"})});
    if (model == "gb300-nvl72") slices_ = {"slice: 2g.70gb", "slice: 3g.139gb"};
    const std::string node =
        model == "gb300-nvl72" && nodes_ % 2 == 0 ? "{model: gb300-nvl72, nvlink_gpus: 12}" : model;
    const std::string main = map_of(
        {fmt::format("nodes: {}", nodes_), "node: " + node, one_in(3, fmt::format("spares: {}", 1 + number(2)))});
    const std::string dev = "dev: {nodes: 2, node: {gpu: h100, gpus: 2, nics: 2, nic_rate: 200Gbps}}";
    Texts topology{"kind: " + kind_, "nodes_per_leaf: 2"};
    if (kind_ == "fat-tree") topology.emplace_back("leaves_per_pod: 2");
    if (kind_ != "rail-only") topology.push_back(any({"spines: 2", "spines: 3", "oversubscription: 2"}));
    if (kind_ == "rail-only") topology.pop_back();
    if (kind_ == "rail" || kind_ == "leaf-spine")
      topology.push_back(any({"", "", "", unless_packets("sites: 2"), unless_packets("planes: 2"), "grow_to: 24"}));
    // Spines of 64 ports cannot connect a site of eight rails and a second pool.
    if (model == "dgx-h100" && two_pools_ && topology.back() == "sites: 2") topology.pop_back();
    has_second_spine_ = std::ranges::count(topology, "oversubscription: 2") == 0;
    has_second_leaf_ = kind_ != "rail-only" || !model.ends_with("nics: 1}");
    has_planes_ = std::ranges::count(topology, "planes: 2") > 0;
    return fmt::format("pools: {}\ntopology: {}", map_of({"main: " + main, two_pools_ ? dev : ""}), map_of(topology));
  }

  std::string run() {
    return join(Texts{fmt::format("seed: {}", number(99)), "warmup: " + minutes(one_in(3) ? 20 : 0),
                      any({"duration: " + minutes(300), "drain: true\nduration: " + minutes(180)}),
                      "gpu_sharing: {mode: " + any({"mps", "time-slicing", packets_ ? "mps" : "mig", "none"}) + '}',
                      one_in(4, "exposure: true"), "prices: {gpu_hour: 2, on_demand_gpu_hour: 3}"},
                "\n");
  }

  std::string fabric() {
    const std::string kind =
        any({packets_ ? "kind: roce" : "kind: ideal, ideal: {routing: " + any({"spray", "static", "ecmp"}) + '}',
             "kind: roce, roce: " + map_of({"routing: " + any({"ecmp", "flowlet", "adaptive"}), one_in(4, "pfc: false"),
                                            one_in(4, "ecn: false"), one_in(4, "queue_pairs: 1")}),
             "kind: infiniband, infiniband: " + map_of({one_in(3, "routing: static"), one_in(3, "sharp: true"),
                                                        one_in(3, "congestion_control: true")}),
             "kind: endpoint, endpoint: " + map_of({one_in(3, "trimming: false")}), "kind: cell"});
    is_ethernet_ = !kind.starts_with("kind: infiniband");
    const std::string fidelity = packets_ ? "fidelity: packet" : !network_ ? "fidelity: none" : "";
    return "fabric: " + map_of({kind, fidelity, every_step_ ? "fast_forward: false" : "",
                                classes_ ? "classes: {gold: {weight: 3}}" : ""});
  }

  std::string scheduler() {
    const std::string preemption =
        map_of({"grace: " + minutes(number(2)), "cost: " + minutes(0.2), one_in(4, "min_run: " + minutes(5)),
                "victims: " + any({"youngest", "oldest", "largest", "least-work", "lowest-priority"}),
                one_in(4, "progress: " + any({"kept", "lost", "checkpoint"})), one_in(4, "by_priority: true"),
                one_in(4, "requeue_delay: " + minutes(2))});
    return "scheduler: " +
           map_of({"policy: " + any({"fifo", "best-effort-fifo", "easy", "easy", "conservative", "sjf", "srtf", "las",
                                     "fair-share", "multifactor", "drf"}),
                   one_in(4, "backfill: " + any({"none", "easy", "conservative", "any"})),
                   "placement: " + any({"pack", "topology", "spread", "random", "congestion", "consecutive"}),
                   "sites: " + any({"prefer", "one", "any"}), one_in(3, "interval: " + minutes(0.5)),
                   "reclaim_after: " + minutes(1), one_in(4, "enforce_limits: true"),
                   one_in(3, "idle_timeout: " + minutes(5)), two_pools_ ? one_in(2, "fallback: {dev: main}") : "",
                   "preemption: " + preemption, one_in(4, "overhead: " + minutes(0.3)),
                   slurm_ ? "slurm: " + slurm() : ""});
  }

  std::string slurm() {
    const std::string qos = map_of(
        {"normal: " + map_of({one_in(3, "per_user: {gpus: 16}"), one_in(3, "total: {jobs: 5, nodes: 6}")}),
         "low: " + map_of({one_in(3, "preempt_mode: cancel"), one_in(3, "grace: 2m"), one_in(3, "no_reserve: true")}),
         "high: " + map_of({"priority: 9, preempt: [low, normal]", one_in(3, "per_account: {running_gpu_hours: 9}")})});
    return map_of({"partitions: {all: {}, fast: {nodes: [2-7], tier: " + any({"1", "2"}) + "}}", "qos: " + qos,
                   "preempt: " + any({"none", "qos", "partition"}), "priority: {qos: 5000, period: 2m}",
                   one_in(3, "node_groups: [{nodes: [0-3], weight: 5}]"), one_in(4, "least_loaded: true"),
                   one_in(4, "bf_window: 30m"), one_in(4, "default_queue_depth: 2"),
                   one_in(4, "assoc_limit_stop: true")});
  }

  /// What ties the job with this number to earlier ones, and what it asks of Slurm.
  Texts requests(int job) {
    const std::string after =
        fmt::format("after: ['{}j{}']", any({"", "afterany:", "after:"}), number(std::max(1, job)));
    const std::string tie = one_in(
        4, any({job > 0 ? after : "", "begin: " + minutes(60), "array: {tasks: 3, throttle: 2}", "exclusive: true"}));
    if (!slurm_) return {tie};
    return {tie, one_in(2, "qos: " + any({"low", "high"})), one_in(3, "partition: " + any({"fast", "'fast,all'"}))};
  }

  std::string storage() {
    const std::string converged = network_ && kind_ != "rail-only" ? "on: compute" : "";
    const Texts lines{
        "storage: " + map_of({packets_ ? "write_rate: 60GB/s" : "write_rate: 2GB/s, read_rate: 4GB/s",
                              one_in(4, "stagger: 1"), one_in(4, "capacity: " + gigabytes(500)),
                              one_in(4, "per_file: " + minutes(0.01)), one_in(4, "node_rate: 1GB/s"),
                              one_in(4, "protection: 0.25"), one_in(4, "local: {capacity: " + gigabytes(30) + '}')}),
        "planes: " + map_of({"storage: " + map_of({any({"", converged, "on: in_band"})}),
                             "in_band: " + map_of({one_in(3, converged)})})};
    return join(lines, "\n");
  }

  std::string arrivals() {
    return unless_packets(one_in(
        8, "arrivals: " + any({"{jobs_per_day: 40, sizes: [{gpus: 2, median: 9m, sigma: 0.5}, {gpus: 8, median: 5m}]}",
                               "{bursts: [{at: 9m, every: 1h, jobs: 4, gpus: 3, median: 9m, spread: 1m}]}"})));
  }

  std::string tenants() {
    const std::string budget = "budget: {gpu_hours: 12, per: 1h, over: " + any({"queue", "reject", "on-demand"}) + '}';
    const Texts entries{
        "lab: " + map_of({"quota: " + map_of({"floor: 12", one_in(3, "ceiling: 28")})}),
        "Ann: " +
            map_of({"parent: lab", arrivals(), "isolation: " + any({"none", "none", "gpu", "node", "leaf"}),
                    "quota: " + map_of({"floor: 12", one_in(3, "borrowing_limit: 6"), one_in(3, "lending_limit: 8")}),
                    classes_ ? "network: {class: gold}" : ""}),
        "Bob: " + map_of({one_in(2, "parent: lab"), one_in(3, "isolation: node"), "share: 2",
                          "quota: " + map_of({"ceiling: 20", unless_packets(one_in(3, budget))}),
                          one_in(4, "storage: {write_limit: 1GB/s, volume: " + gigabytes(200) + '}')}),
        "Cat: " + map_of({"quota: {floor: 4}", arrivals(),
                          one_in(4, "network: " + any({"{rate_limit: 50Gbps}",
                                                       is_ethernet_ ? "{transport: tcp}" : "{transport: rdma}"}))})};
    return "tenants: " + map_of(entries);
  }

  std::string reservations_and_services() {
    const std::string reservation = map_of(
        {"tenant: Ann, gpus: 8, start: 30m, length: 1h", one_in(3, "asked_at: 20m"), one_in(3, "provisioning: 5m")});
    const std::string scaled =
        "services: {chat: {tenant: Cat, gpus: 3, replicas: 2, autoscale: {max_replicas: 4, every: 5m}, requests: "
        "{per_second: 0.02, daily_swing: 1, peak_hour: 1, service_time: 2h, concurrency: 70, kv_cache: 90GB, "
        "objective: 9s, size: 1GB}}}";
    return (reserves_ ? "reservations: {kept: " + reservation + "}\n" : "") +
           any({"", "", "services: {chat: {tenant: Cat, gpus: 2}}", unless_packets(scaled)});
  }

  std::string fault() {
    Texts places{"node: " + node(),
                 "gpu: 1, node: " + node(),
                 "rack: 1, kind: software",
                 "kind: control-plane",
                 "kind: slow, node: " + node(),
                 "kind: maintenance, nodes: [2-6], notice: " + minutes(30),
                 "nic: " + node(),
                 has_second_leaf_ ? "leaf: 1" : "leaf: 0"};
    if (kind_ != "rail-only") {
      places.insert(places.end(),
                    {"spine: 0", fmt::format("leaf: 0, spine: {}, kind: degrade", has_second_spine_ ? 1 : 0),
                     "leaf: 0, spine: 0, kind: flap, period: " + minutes(10)});
    }
    if (packets_) places.insert(places.end(), {"kind: corrupt, loss: 0.1, nic: 1", "kind: storm, nic: 2"});
    return map_of(
        {"at: " + minutes(number(150)), "for: " + minutes((1 + number(one_in(2) ? 40 : 2000)) / 60.0), any(places)});
  }

  std::string faults() {
    if (one_in(4)) return "";
    Texts events;
    for (int left = number(5); left > 0; --left) events.push_back(fault());
    return "faults: " +
           map_of(
               {"repair: " + minutes(20), "link_repair: " + minutes(10), "restart: " + minutes(1),
                "reprovision: " + minutes(5), "events: " + list_of(events),
                unless_packets(any({"", "node_mtbf: 10h, software: 0.3, image: 9GB", "gpu_mtbf: 2d, diagnostics: 1GB",
                                    "rack_mtbf: 9h, acceptance_test: 1m, acceptance_failure: 0.3"})),
                unless_packets(any({"", "link_mtbf: 3d, nic_mtbf: 6d", "switch_mtbf: 2d, shape: 0.7",
                                    "slow_node_mtbf: 1d, slow_link_mtbf: 6d"})),
                unless_packets(any({"", "checks: {every: 1h}", "checks: {asked_after: 2m, miss: 0.3}"}))});
  }

  std::string costs() {
    return one_in(4, "costs: " + map_of({"backlog: false", "hosting: " + any({"hosted", "on-premises"}),
                                         one_in(2, "racks: {feed: 42kW}")}));
  }

  std::string work() {
    const std::string runtime = "runtime: " + minutes(number(packets_ ? 600 : 2400) / 60.0);
    if (!packets_ && !every_step_ && one_in(12)) {
      return any({"gpus: 16, training: {model: llama3-8b, zero: 3, steps: 50}",
                  "gpus: 8, training: {model: llama3-8b, tp: 2, pp: 2, zero: 1, recompute: full, steps: 20}",
                  "gpus: 12, halo: {steps: 600, compute: 1s, face: 1GB}"});
    }
    return runtime + ", " +
           any({"fraction: 0.3", "fraction: 0.55", packets_ ? "gpus: 1" : any(slices_), "gpus: 3", "gpus: 4", "gpus: 6",
                "gpus: 8", "gpus: 12, comm: {pattern: all-to-all}", "gpus: 16, comm: {overlap: 0.5}",
                "gpus: 2, nodes: [1, 5]", two_pools_ ? "gpus: 3, pool: dev" : "gpus: 99"});
  }

  std::string job(int position) {
    const std::string checkpoint =
        map_of({"every: " + minutes(5), "size: " + gigabytes(10 * number(9)),
                "mode: " + any({"blocking", "async", "staged"}), one_in(4, "writers: one"), one_in(6, "tier: object")});
    const std::string booked = "tenant: Ann, reservation: kept, gpus: 6, runtime: " + minutes(number(50));
    if (slurm_ && one_in(12)) {  // A heterogeneous job, one of whose components has no GPUs.
      const std::string common =
          fmt::format("{}, together: t{}, submit: {}, runtime: 9m", tenant(), position, minutes(number(120)));
      return fmt::format("{{id: j{}, gpus: 0, memory: 90GB, {}}}\n    - {{gpus: 6, {}}}", position, common, common);
    }
    Texts asked = requests(position);
    asked.insert(asked.end(), {tenant(), work()});
    std::erase(asked, "");
    return map_of({fmt::format("id: j{}", position), reserves_ && one_in(8) ? booked : join(asked, ", "),
                   "submit: " + minutes(number(120)), one_in(4, "user: " + any({"u", "v"})),
                   any({"", "", "limit: " + minutes(20), "priority: 5", "class: emergency",
                        "class: interactive, idle_after: " + minutes(4)}),
                   one_in(4, any({"data: {rate: 300MB/s}", "data: {rate: 1GB/s, size: " + gigabytes(200) + '}'})),
                   one_in(2, "checkpoint: " + checkpoint)});
  }

  std::string pattern() {
    // A NIC's ports alternate between the planes, and a pattern must keep to one plane.
    const std::string nics = has_planes_ ? "nics: [0, 2, 4, 6, 8, 10]" : "nics: [0-5]";
    return map_of({any({"kind: permutation", "kind: incast, senders: 4", "kind: all-to-all"}), nics, tenant(),
                   "start: " + minutes(number(100)), "size: " + gigabytes(1 + number(300))});
  }

  std::string workload() {
    std::string text = "workload:\n  comm: {step: " + minutes(packets_ ? 2 : 1) + "}\n";
    const bool flows = network_ && kind_ != "rail-only" && one_in(packets_ ? 1 : 4);
    if (flows) text += "  patterns: " + list_of({pattern(), one_in(2, pattern())}) + '\n';
    if (flows && one_in(3)) return text;
    text += one_in(4, "  jitter: 0.1\n") + "  jobs:\n";
    for (int position = 0, count = 1 + number(packets_ ? 6 : 30); position < count; ++position)
      text += "    - " + job(position) + '\n';
    return text;
  }

  Random random_;
  bool packets_ = one_in(6);
  bool network_ = packets_ || !one_in(5);
  bool every_step_ = !packets_ && one_in(6);
  bool two_pools_ = one_in(3);
  bool classes_ = one_in(4);
  bool reserves_ = !packets_ && one_in(3);
  bool slurm_ = !packets_ && one_in(3);
  int nodes_ = 10 + 2 * number(4);
  std::string kind_ = any({"leaf-spine", "leaf-spine", "rail", "rail", "fat-tree", "rail-only"});
  Texts slices_{"slice: 2g.20gb", "slice: 3g.40gb"};  ///< MIG instances of the main pool's GPU.
  bool has_second_spine_ = false;                     ///< Sizing from an oversubscription may give a pod only one.
  bool has_second_leaf_ = false;                      ///< A single rail fits on one switch.
  bool has_planes_ = false;
  bool is_ethernet_ = true;
};

}  // namespace

std::string draw_scenario(std::uint64_t seed) { return ScenarioGenerator(seed).scenario(); }

}  // namespace tenantsim::testing
