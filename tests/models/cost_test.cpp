#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "io/scenario/yaml_reader.hpp"
#include "sim/random.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

Json topo(const std::string& yaml) {
  const Scratch scratch;
  return ask({"topo", scratch.write("s.yaml", yaml)});
}

int count_of(const Json& topo, const std::string& item) {
  int count = 0;
  for (const Json& line : topo["bom"]) count += line["item"] == item ? line["count"].get<int>() : 0;
  return count;
}

/// All that one node on one switch is made of costs nothing, but the node.
constexpr std::string_view kOneNode = R"(
pools: {main: {nodes: 1, node: dgx-h100}}
fabric: {fidelity: none}
costs:
  {years: 4, interest: 0, support: 0, usd_per_kwh: 0, facility_usd_per_kw: 0, management_servers: 0,
   items: {dgx-h100: {usd: 280320, power: 10kW, idle_power: 2kW}, roce-nic: {usd: 0}, roce-switch: {usd: 0, power: 0W},
           roce-copper: {usd: 0}, rack: {usd: 0}, in-band-port: {usd: 0, power: 0W}, out-of-band-port: {usd: 0, power: 0W}}}
duration: 10h
workload: {jobs: [{gpus: 4, runtime: 5h}]}
)";

Json cost_of_one_node(std::vector<std::string> set = {}) {
  const Scratch scratch;
  std::vector<std::string> words{"run", scratch.write("s.yaml", std::string(kOneNode))};
  for (std::string& setting : set) words.insert(words.end(), {"--set", std::move(setting)});
  return ask(words)["cost"];
}

// $280,320 over 4 years is $8 an hour, or $1 for each GPU. The job uses a quarter of the GPU time.
TEST(Cost, ACatalogsNodeWithAnotherGpuHasThatGpusPriceAndLinks) {
  const auto pool = [](std::string_view node) {
    return fmt::format("pools: {{main: {{nodes: 2, node: {}}}}}\n", node);
  };
  const std::string changed = pool("{model: dgx-h100, gpu: b200}");
  for (const char* const figure : {"cost_usd", "power_kw"})
    EXPECT_EQ(topo(changed)[figure]["compute"], topo(pool("{gpu: b200}"))[figure]["compute"]);
  const std::string job = jobs({"id: a, gpus: 8, collective: {op: all_reduce, bytes: 1GiB}"});
  EXPECT_EQ(simulate_yaml(changed + job).end_s("a"), simulate_yaml(pool("dgx-b200") + job).end_s("a"));
  EXPECT_GT(simulate_yaml(changed + job, {"pools.main.node.gpu_link_rate=450GB/s"}).end_s("a"),
            simulate_yaml(changed + job).end_s("a"));
}

TEST(Cost, AUsefulGpuHourCarriesTheIdleOnes) {
  const Json cost = cost_of_one_node();
  EXPECT_NEAR(cost["usd_per_useful_gpu_hour"], 4, 1e-9);
  EXPECT_NEAR(cost["backlog"]["usd_per_useful_gpu_hour"], 1, 1e-9);
  EXPECT_EQ(cost["assumed_share"], 0);
  EXPECT_FALSE(cost_of_one_node({"costs.backlog=false"}).contains("backlog"));
}

// A quarter of the way from 2 kW to 0.8 × 10 kW is 3.5 kW. With a PUE of 1.3, ten hours take 45.5 kWh.
TEST(Cost, EnergyFollowsTheSimulatedUse) {
  const Json cost = cost_of_one_node({"costs.usd_per_kwh=0.2"});
  EXPECT_NEAR(cost["energy_kwh"], 45.5, 1e-9);
  EXPECT_NEAR(cost["usd_per_useful_gpu_hour"], 4 + 0.2 * 45.5 / 20, 1e-9);
  EXPECT_NEAR(cost["backlog"]["energy_kwh"], 1.3 * 8 * 10, 1e-9);
}

TEST(Cost, AYearsPaymentPaysOffTheLoan) {
  const double payment = cost_of_one_node({"costs.interest=0.1"})["usd_per_year"];
  double owed = 280320;
  for (int year = 0; year < 4; ++year) owed = 1.1 * owed - payment;
  EXPECT_NEAR(owed, 0, 1e-6);
}

TEST(Cost, HostingTradesTheBuildingForRent) {
  const Json own = cost_of_one_node({"costs.facility_usd_per_kw=9000"});
  const Json hosted = cost_of_one_node({"costs.facility_usd_per_kw=9000", "costs.hosting=hosted"});
  EXPECT_NEAR(own["capital_usd"], 280320 + 10 * 9000, 1e-6);
  EXPECT_NEAR(hosted["capital_usd"], 280320, 1e-6);
  EXPECT_NEAR(hosted["running_usd_per_year"], 10 * 150 * 12, 1e-6);
}

TEST(Cost, RacksKeepTheirLimits) {
  const auto fullest = [](const std::string& racks) {
    const SimulatedRun simulated = simulate_yaml(
        "pools: {main: {nodes: 32, node: dgx-h100}}\ntopology: {kind: rail}\n" + jobs({"gpus: 1, runtime: 1s"}),
        {"costs.racks=" + racks});
    return std::ranges::max(simulated.setup->bill.racks, {}, &Rack::nodes);
  };
  EXPECT_EQ(fullest("{}").nodes, 4);
  EXPECT_NEAR(fullest("{}").load.watts, 40'800, 1e-6);
  EXPECT_EQ(fullest("{feed: 21kW}").nodes, 2);  // One feed must carry it all.
  EXPECT_EQ(fullest("{feed: 21kW, feeds: 3}").nodes, 4);
  EXPECT_EQ(fullest("{cooling: 31kW}").nodes, 3);
  EXPECT_EQ(fullest("{height: 17}").nodes, 2);
  EXPECT_EQ(fullest("{weight_kg: 200}").nodes, 1);
}

TEST(Cost, EveryLinkIsCopperOrAFibreWithTwoOptics) {
  for (const int nodes : {4, 32, 100, 512}) {
    const Json bill =
        topo(fmt::format("pools: {{main: {{nodes: {}, node: dgx-h100}}}}\ntopology: {{kind: rail}}", nodes));
    EXPECT_EQ(count_of(bill, "roce-copper") + count_of(bill, "fibre"),
              bill["host_links"].get<int>() + bill["fabric_links"].get<int>());
    EXPECT_EQ(count_of(bill, "roce-optic"), 2 * count_of(bill, "fibre"));
    EXPECT_EQ(count_of(bill, "roce-switch"),
              bill["leaves"].get<int>() + bill["spines"].get<int>() + bill["cores"].get<int>());
    EXPECT_EQ(count_of(bill, "roce-nic"), 8 * nodes);
  }
}

double usd_of(const Json& topo, const std::string& item) {
  double usd = 0;
  for (const Json& line : topo["bom"])
    usd += line["item"] == item ? line["count"].get<double>() * line["each_usd"].get<double>() : 0;
  return usd;
}

// A Jericho3-AI has 18 ports of 800 Gb/s to hosts, so 36 NICs, and 20 to the spines, which have 128 each. 32 leaves
// with 20 ports each fill 5 spines, but 36 uplinks divide evenly only among 6. The speed-up takes 11% more cables.
TEST(Cost, TheCellFabricIsSizedFromItsOwnSwitches) {
  const Json bill = topo(
      "pools: {main: {nodes: 144, node: dgx-h100}}\nfabric: {kind: cell}\ntopology: {kind: rail}\ncosts: {racks: "
      "{copper_m: 0}}");
  EXPECT_EQ(bill["leaves"], 32);
  EXPECT_EQ(count_of(bill, "cell-leaf"), 32);
  EXPECT_EQ(count_of(bill, "cell-spine"), 6);
  EXPECT_NEAR(count_of(bill, "cell-optic"), 2 * 1152 * (1 + 1.11), 2);
}

// NVIDIA's design for 144 B300 nodes. On ports of half the rate, or with half as many, it takes more.
TEST(Cost, TheDefaultSwitchSuitsTheRateOfTheNics) {
  const auto counts = [](const std::string& rate, const std::string& more) {
    const Json bill =
        topo(fmt::format("pools: {{main: {{nodes: 144, node: {{gpus: 8, nic_rate: {}}}}}}}\nfabric: {{kind: "
                         "infiniband}}\ntopology: {{kind: rail, {}}}",
                         rate, more));
    return std::pair(bill["leaves"].get<int>() + bill["spines"].get<int>() + bill["cores"].get<int>(), bill);
  };
  const auto [switches, bill] = counts("800Gbps", "");
  EXPECT_EQ(switches, 16 + 8);
  EXPECT_EQ(bill["port_use"], 1);
  EXPECT_EQ(usd_of(bill, "infiniband-switch"), 24 * 130'000);
  EXPECT_EQ(counts("800Gbps", "switch: {ports: 64}").first, 40 + 32);
  EXPECT_GT(counts("800Gbps", "switch: {model: quantum-2}").first,
            5 * 1152 / 32 - 1);                     // Three tiers, two ports a link.
  EXPECT_EQ(counts("200Gbps", "").first, 24 + 10);  // 50 nodes on each Quantum-2, whose ports are split in two.
  EXPECT_THAT(refusal(batch(1), {"topology.switch.model=spectrum4"}), HasSubstr("\"spectrum-4\""));
}

// 256 NICs of 400G need 4 leaves and 2 spines of 128 ports, where a Tomahawk 4 has 64.
TEST(Cost, SpectrumXBuysItsOwnSwitchesAndNics) {
  const auto bill = [](const std::string& kind, const std::string& rate, const std::string& topology = "") {
    return topo(
        fmt::format("pools: {{main: {{nodes: 32, node: {{gpus: 8, nic_rate: {}}}}}}}\nfabric: {{kind: {}}}\n"
                    "topology: {{{}}}",
                    rate, kind, topology));
  };
  const Json own = bill("spectrum-x", "400Gbps");
  EXPECT_EQ(usd_of(own, "spectrum-x-switch"), 6 * 72'000);
  EXPECT_GT(usd_of(own, "spectrum-x-nic"), usd_of(bill("roce", "400Gbps"), "roce-nic"));
  EXPECT_EQ(usd_of(bill("spectrum-x", "800Gbps"), "spectrum-x-nic"), usd_of(bill("roce", "800Gbps"), "roce-nic"));
  // Other Ethernet fabrics may buy its switch, but it cannot be built from theirs.
  EXPECT_EQ(bill("spectrum-x", "400Gbps", "switch: {model: tomahawk-5}")["bom"], own["bom"]);
  EXPECT_EQ(usd_of(bill("roce", "400Gbps", "switch: {model: spectrum-4}"), "roce-switch"), 6 * 72'000);
  EXPECT_EQ(usd_of(bill("ideal", "400Gbps", "switch: {model: spectrum-4}"), "roce-switch"), 6 * 72'000);
}

TEST(Cost, EverySwitchThatIsSimulatedIsPricedWithEnoughPorts) {
  Random random(1, "shapes", 0);
  const auto one_of = [&](std::vector<std::string> values) { return values[random.below(values.size())]; };
  int built = 0;
  for (int trial = 0; trial < 150; ++trial) {
    const std::string yaml = fmt::format(
        "pools: {{main: {{nodes: {}, node: {{gpus: {}, nic_rate: {}}}}}}}\nfabric: {{kind: {}}}\n"
        "topology: {{kind: {}, oversubscription: {}, planes: {}, {}}}\n",
        1 + random.below(300), one_of({"1", "4", "8"}), one_of({"100Gbps", "200Gbps", "400Gbps", "800Gbps", "1.6Tbps"}),
        one_of({"infiniband", "roce", "endpoint", "cell"}), one_of({"rail", "leaf-spine", "fat-tree", "rail-only"}),
        one_of({"1", "2", "3"}), one_of({"1", "1", "2"}),
        one_of({"", "", "nodes_per_leaf: 2", "switch: {model: spectrum-4}"}));
    InputCache cache;
    std::optional<PreparedScenario> setup;
    try {
      setup.emplace(load_scenario({"s.yaml", yaml}), cache);
    } catch (const InputError&) {
      continue;
    }
    ++built;
    std::int64_t boxes = 0;
    for (const BillLine& line : setup->bill.lines) {
      const std::string& name = line.each.name;
      if (name.ends_with("-switch") || name.ends_with("-leaf") || name.ends_with("-spine"))
        boxes += line.count * line.boxes;
    }
    EXPECT_EQ(boxes, setup->topology->switches()) << yaml;
    EXPECT_LE(setup->bill.port_use(), 1 + 1e-9) << yaml;
  }
  EXPECT_GT(built, 140);
}

// 42 nodes fill a leaf at 2:1, and would leave a fourth set of leaves for the last two.
TEST(Cost, LeavesAreFilledSoAsToNeedTheFewestSwitches) {
  const std::string nodes = "pools: {main: {nodes: 128}}\n";
  const Json bill = topo(nodes + "topology: {kind: rail, oversubscription: 2}");
  EXPECT_EQ(bill["leaves"], 32);
  EXPECT_EQ(bill["spines"], 8);
  EXPECT_DOUBLE_EQ(bill["port_use"], (1024 + 2 * 512) / (40.0 * 64));
  EXPECT_EQ(topo("pools: {main: {nodes: 8}}")["spines"], 0);
  const Scratch scratch;
  EXPECT_THAT(call({"topo", scratch.write("s.yaml", nodes + "topology: {kind: rail, nodes_per_leaf: 4}")}).err,
              HasSubstr("of the switches' ports are in use"));
}

// Eight nodes and eight uplinks are 72 links, which take two 64-port switches.
TEST(Cost, ASwitchWithTooManyLinksCostsAsMuchAsSeveral) {
  const Json bill = topo(
      "pools: {main: {nodes: 16}}\ntopology: {nodes_per_leaf: 8, spines: 8}\ncosts: {items: {roce-switch: {usd: "
      "1000}}}");
  EXPECT_EQ(count_of(bill, "roce-switch"), 2 + 8);
  EXPECT_EQ(usd_of(bill, "roce-switch"), 1000 * (2 * 2 + 8));
}

TEST(Cost, AQuoteForAProductHoldsInEveryRoleThatHasNoneOfItsOwn) {
  const auto each = [](const std::string& kind) {
    const Json bill = topo(
        "pools: {main: {nodes: 1}}\ncosts: {items: {tomahawk-4: {usd: 7}, roce-switch: {usd: 5}}}\nfabric: {kind: " +
        kind + "}");
    return usd_of(bill, kind + "-switch");
  };
  EXPECT_EQ(each("roce"), 5);
  EXPECT_EQ(each("endpoint"), 7);
  const Scratch scratch;
  EXPECT_THAT(
      call({"topo",
            scratch.write("s.yaml",
                          "pools: {main: {nodes: 18, node: gb300-nvl72}}\ncosts: {items: {gb300-nvl72: {usd: 4e6}}}")})
          .err,
      HasSubstr("If the quote is for a whole rack"));
  EXPECT_THAT(refusal(batch(1), {"costs.items.rack={usd: 5, low_usd: 6}"}), HasSubstr("low_usd: it is above"));
}

// 20 trays need two racks of 18, which draw 36 × 7.5 kW when they are full.
TEST(Cost, RackScaleNodesComeInWholeCooledRacks) {
  const Json bill = topo("pools: {main: {nodes: 20, node: gb300-nvl72}}\ntopology: {kind: rail}");
  EXPECT_EQ(count_of(bill, "gb300-nvl72"), 36);
  EXPECT_EQ(count_of(bill, "liquid-cooling"), 270);
  EXPECT_NEAR(bill["power_kw"]["compute"], 20 * 7.5, 1e-9);
  EXPECT_EQ(count_of(topo("pools: {main: {nodes: 20, node: dgx-b200}}"), "liquid-cooling"), 0);
  EXPECT_EQ(count_of(topo("pools: {main: {nodes: 20, node: {gpu: gb200, gpus: 4, nvlink_gpus: 72}}}"), "main-node"),
            36);
}

TEST(Cost, EveryPriceOfTheCatalogHasARangeAndASource) {
  std::vector<Named<ItemConfig>> items;
  read_catalog("prices", *field_of(items));
  ASSERT_GT(items.size(), 40U);
  for (const auto& [name, item] : items) {
    EXPECT_TRUE(item.low_usd > 0 && item.low_usd < item.usd && item.usd < item.high_usd) << name;
    EXPECT_FALSE(item.source.empty() || item.date.empty() || item.title.empty()) << name;
  }
}

// The site has two leaves with two one-NIC nodes each, and two spines.
TEST(Cost, AChangeToASiteCostsOnlyWhatIsNew) {
  const Scratch scratch;
  scratch.write("site.csv", "from,nic,to\na,0,l1\nb,0,l1\nc,0,l2\nd,0,l2\nl1,,s\nl2,,s\nl1,,t\nl2,,t\n");
  const std::string file = scratch.write("s.yaml", R"(
pools: {main: {nodes: 4, node: {gpus: 1}}}
topology: {kind: file, file: site.csv}
workload: {jobs: [{gpus: 4, runtime: 1h}]}
costs:
  hosting: hosted
  racks: {height: 999, copper_m: 999}
  items: {main-node: {usd: 50000}, roce-switch: {usd: 1000}, roce-copper: {usd: 10}, roce-nic: {usd: 100}, rack: {usd: 0},
          in-band-port: {usd: 0}, out-of-band-port: {usd: 0}, infiniband-switch: {usd: 2000}, infiniband-nic: {usd: 0},
          infiniband-copper: {usd: 0}}
variants:
  as-it-is: {}
  spine: {topology.changes.add_spines: 1}
  fewer: {topology.changes.remove_spines: 1}
  node: {pools.main.nodes: 5}
  other-fabric: {fabric.kind: infiniband}
)");
  const Json variants = ask({"compare", file, "--seeds", "1"})["variants"];
  const auto of = [&](int v, const char* metric) { return variants[v]["metrics"][metric]["mean"].get<double>(); };
  EXPECT_EQ(of(0, "cost.capital_usd"), 0);
  EXPECT_EQ(of(1, "cost.capital_usd"), 1000 + 2 * 10);
  EXPECT_EQ(of(2, "cost.capital_usd"), 0);
  EXPECT_EQ(of(3, "cost.capital_usd"), 50000 + 100 + 1000 + 3 * 10);  // With a new leaf and its two uplinks.
  EXPECT_EQ(of(4, "cost.capital_usd"), 4 * 2000);
  // A spine that is switched off saves its power and its rent, and none of its price.
  const auto capital_a_year = [&](int v) { return of(v, "cost.usd_per_year") - of(v, "cost.running_usd_per_year"); };
  EXPECT_NEAR(capital_a_year(2), capital_a_year(0), 1e-6);
  for (int v = 0; v < 5; ++v)
    EXPECT_NEAR(of(v, "cost.backlog.usd_per_year") - of(v, "cost.backlog.running_usd_per_year"), capital_a_year(v),
                1e-6);
  const auto as_it_is = [&](const std::string& setting) {
    return ask({"compare", file, "--seeds", "1", "--set",
                setting})["variants"][0]["metrics"]["cost.usd_per_year"]["mean"]
        .get<double>();
  };
  EXPECT_EQ(as_it_is("costs.items.main-node.usd=1"), of(0, "cost.usd_per_year"));
  EXPECT_LT(as_it_is("costs.items.main-node.owned_usd=1"), of(0, "cost.usd_per_year"));
  EXPECT_THAT(call({"compare", file, "--set", "variants.more={pools.next: {nodes: 1}}"}).err,
              HasSubstr("no job goes to the pool \"next\""));
  EXPECT_EQ(ask({"topo", file, "--set", "topology.changes.add_spines=1"})["purchase_usd"], 1020);
}

// 4,000 TB/s of writes need 200,000 servers of 20 GB/s, twice the limit.
TEST(Cost, SaysWhenItPricesFewerServersThanAreNeeded) {
  const Scratch scratch;
  const CommandResult called =
      call({"topo", scratch.write("s.yaml", "pools: {main: {nodes: 1}}\nstorage: {write_rate: 4000TB/s}")});
  EXPECT_THAT(called.out + called.err, HasSubstr("needs 200,000"));
}

TEST(Cost, AMisspeltItemIsRefused) {
  EXPECT_THAT(refusal(batch(1) + jobs({"gpus: 1, runtime: 1s"}), {"costs.items.roce-swich.usd=1"}),
              HasSubstr("\"roce-switch\""));
}

constexpr std::string_view kFourNodes = "pools: {main: {nodes: 4, node: dgx-h100}}\n";

TEST(Cost, ASumReplacesThePricesThatItCoversAndKeepsTheirPower) {
  const auto with = [](const std::string& items) {
    return topo(fmt::format("{}costs: {{items: {{{}}}}}", kFourNodes, items));
  };
  const Json plain = with("");
  const double total = plain["cost_usd"]["total"];
  for (const std::string category : {"compute", "network", "storage", "management"}) {
    const Json quoted = with(category + ": {usd: 70000}");
    EXPECT_EQ(quoted["cost_usd"][category], 70'000);
    EXPECT_NEAR(quoted["cost_usd"]["total"], total - plain["cost_usd"][category].get<double>() + 70'000, 1e-6);
    EXPECT_EQ(quoted["power_kw"], plain["power_kw"]);
  }
  const Json all = with("equipment: {usd: 2e6}, network: {usd: 5}, dgx-h100: {usd: 7}, extras: {usd: 30000}");
  EXPECT_EQ(all["cost_usd"]["total"], 2'030'000 + 10'000 * count_of(plain, "building"));
  EXPECT_THAT(refusal(std::string(kFourNodes), {"costs.items.network={usd: 1, power: 1kW}"}), HasSubstr("a sum needs"));
  EXPECT_THAT(refusal(std::string(kFourNodes), {"costs.items.installation.usd=1"}), HasSubstr("under extras"));
}

TEST(Cost, ASumHoldsOnlyForTheEquipmentThatItWasStatedFor) {
  const std::string yaml =
      std::string(kFourNodes) + "costs: {items: {compute: {usd: 1e6}}}\n" + jobs({"gpus: 1, runtime: 1s"});
  EXPECT_EQ(refusal(yaml, {"fabric.kind=infiniband"}), "accepted");
  EXPECT_THAT(refusal(yaml, {"pools.main.nodes=8"}), HasSubstr("s.yaml:2: costs.items.compute: this sum was stated"));
  EXPECT_THAT(refusal(yaml, {"pools.main.node=dgx-b200"}), HasSubstr("this sum was stated"));
  EXPECT_EQ(refusal(yaml, {"pools.main.nodes=8", "costs.items.compute.usd=2e6"}), "accepted");
  EXPECT_EQ(refusal(yaml, {"pools.main.nodes=8", "costs.items.compute=null"}), "accepted");
}

TEST(Cost, EachVariantHasItsOwnQuotesInEveryCommand) {
  const Scratch scratch;
  const std::string file = scratch.write("s.yaml", std::string(kFourNodes) + R"(
duration: 1d
workload: {load: 0.5}
costs: {hosting: hosted}
variants:
  a: {costs.items: {equipment: {usd: 2e6}, roce-switch: {usd: 1}}, pools.main.nodes: 6}
  b: {pools.main.node: hgx-h200, costs.items: {dgx-h200: {usd: 1}}}
)");
  const Json compared = ask({"compare", file, "--seeds", "1"});
  const Json& metrics = compared["variants"][0]["metrics"];
  EXPECT_EQ(metrics["cost.capital_usd"]["mean"], 2e6);
  EXPECT_EQ(ask({"topo", file, "--variant", "a"})["cost_usd"]["total"], 2e6);
  EXPECT_EQ(ask({"run", file, "--variant", "a"})["utilization"], metrics["utilization"]["mean"]);
  EXPECT_EQ(ask({"topo", file, "--variant", "b", "--set", "pools.main.nodes=3"})["nodes"], 3);
  EXPECT_THAT(call({"topo", file, "--variant", "a", "--set", "pools.main.nodes=3"}).err, HasSubstr("this sum was"));
  EXPECT_THAT(call({"step", file, "--variant", "c"}).err, HasSubstr("has no variant \"c\""));
  for (const std::string& said : {compared["warnings"].dump(), call({"validate", file}).err}) {
    EXPECT_THAT(said, HasSubstr("costs.items.dgx-h200: has no effect"));
    EXPECT_THAT(said, HasSubstr("costs.items.roce-switch.usd: has no effect, since costs.items.equipment covers it"));
  }
}

TEST(Cost, AQuoteThatDesignsShareAtTwoRatesMustSayWhichItIsFor) {
  const Scratch scratch;
  const std::string file =
      scratch.write("s.yaml", std::string(kFourNodes) +
                                  "costs: {items: {roce-nic: {usd: 900}}}\nvariants: {old: {}, new: "
                                  "{pools.main.node: dgx-b300}}\n" +
                                  jobs({"gpus: 1, runtime: 1s"}));
  const std::string search =
      "plan={limits: {site_power: 60kW}, search: {node_types: [dgx-h100, dgx-b300], fabrics: [roce]}}";
  for (const std::string command : {"compare", "plan"}) {
    EXPECT_THAT(call({command, file, "--seeds", "1", "--set", search}).err,
                HasSubstr("s.yaml:2: costs.items.roce-nic: one design buys it at"));
  }
  const auto sweep = [&](const std::string& axis, const std::string& out, const std::string& setting = "seed=1") {
    return call({"sweep", file, "--vary", axis, "--seeds", "1", "--out", scratch.path(out), "--set", setting});
  };
  const std::string nodes = "pools.main.node=dgx-h100,dgx-b300";
  EXPECT_THAT(sweep(nodes, "a").err, HasSubstr("s.yaml:2: costs.items.roce-nic: one design buys it at"));
  EXPECT_EQ(sweep(nodes, "a", "costs.items.roce-nic.rate=400Gbps").status, 0);
  EXPECT_EQ(sweep("pools.main.nodes=2,4", "b").status, 0);
  EXPECT_EQ(call({"validate", file, "--set", "costs.items.roce-nic.rate=400Gbps"}).status, 0);
  EXPECT_EQ(
      call({"validate", file, "--set", "variants.new={pools.main.node: dgx-b300, costs.items.roce-nic.usd: 1}"}).status,
      0);
}

TEST(Cost, AVariantCannotChangeTheUnitOfWorkByRemovingAPool) {
  const Scratch scratch;
  const std::string file =
      scratch.write("s.yaml",
                    "pools: {a: {nodes: 1, node: dgx-a100}, b: {nodes: 1, node: dgx-h100}}\nvariants: {both: {}, one: "
                    "{pools.a: null}}\n" +
                        jobs({"gpus: 1, runtime: 1s"}));
  EXPECT_THAT(call({"validate", file}).err, HasSubstr("List first a pool that every variant keeps"));
  EXPECT_EQ(call({"validate", file, "--set", "pools.b.reference_node=dgx-a100"}).status, 0);
}

constexpr std::string_view kTwoDesigns = R"(
pools: {main: {nodes: 16, node: dgx-h100}}
topology: {nodes_per_leaf: 2}
duration: 20h
workload:
  comm: {share: 0.1}
  jobs: [{gpus: 128, runtime: 2m, comm: {pattern: all-to-all}}]
variants:
  thick: {}
  thin: {topology.oversubscription: 2}
)";

TEST(Cost, AtTheBreakEvenTheDesignsTie) {
  const Scratch scratch;
  const std::string file = scratch.write("s.yaml", std::string(kTwoDesigns));
  const Json before = ask({"compare", file, "--seeds", "1"});
  ASSERT_EQ(before["cheapest"]["variant"], "thick");
  const double room = before["variants"][0]["break_even_usd"]["mean"];
  const Json after = ask({"compare", file, "--seeds", "1", "--set",
                          fmt::format("variants.thick={{costs.items.dgx-h100.usd: {}}}", 290'000 + room / 16)});
  const auto cost = [&](int v) {
    return after["variants"][v]["metrics"]["cost.backlog.usd_per_useful_gpu_hour"]["mean"].get<double>();
  };
  EXPECT_NEAR(cost(0), cost(1), 1e-9);
}

}  // namespace
}  // namespace tenantsim::testing
