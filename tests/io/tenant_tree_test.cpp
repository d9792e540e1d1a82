#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/storage/io_plan.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string cluster() { return "pools: {main: {nodes: 4, node: {gpus: 2, nics: 1}}}\n"; }

TEST(TenantTree, EachKeyComesFromTheLowestEntryThatStatesIt) {
  const std::vector<std::string> levels{"school", "dept", "lab", "lab/llm", "lab/llm/ana"};
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same trees each time.
  for (int round = 0; round < 30; ++round) {
    std::vector<std::string> set{"tenants={school: {}, lab: {parent: dept}, dept: {parent: school}}"};
    int priority = 0;
    int step_s = 1;
    for (int level = 0; level < std::ssize(levels); ++level) {
      const std::string entry = "tenants." + levels[to_index(level)];
      if (random() % 2 == 0) set.push_back(fmt::format("{}.jobs.priority={}", entry, priority = level + 1));
      if (random() % 2 == 0) set.push_back(fmt::format("{}.comm.step={}s", entry, step_s = level + 2));
    }
    const SimulatedRun simulated =
        simulate_yaml(cluster() + jobs({"id: x, tenant: lab, project: llm, user: ana, runtime: 1m"}), set);
    EXPECT_EQ(simulated.job("x").job->spec->priority, priority) << round;
    EXPECT_EQ(simulated.job("x").job->spec->comm.step, kSecond * step_s) << round;
    EXPECT_THAT(simulated.outcome.tenants, ElementsAre("lab"));
    EXPECT_EQ(load_scenario({"s.yaml", simulated.setup->resolved}).resolved, simulated.setup->resolved);
  }
}

TEST(TenantTree, ADepartmentsSettingActsAsItsTenantsOwnWould) {
  const std::string yaml = cluster() + "tenants: {dept: {}, lab: {parent: dept}}\n" +
                           jobs({"id: x, tenant: lab, gpus: 5, runtime: 1h", "id: y, tenant: z, gpus: 3, runtime: 1h"});
  const auto ends = [&](const std::vector<std::string>& set) {
    const SimulatedRun simulated = simulate_yaml(yaml, set);
    return std::pair(simulated.end_s("x"), simulated.end_s("y"));
  };
  for (const std::string setting :
       {"comm.share=0.9", "network.rate_limit=10Gbps", "isolation=node", "training=[{model: mpt-1b}]",
        "jobs.checkpoint={every: 10m, size: 1TB}", "jobs.data.rate=90GB/s"}) {
    EXPECT_EQ(ends({"tenants.dept." + setting}), ends({"tenants.lab." + setting})) << setting;
    EXPECT_NE(ends({"tenants.dept." + setting}), ends({})) << setting;
  }
}

TEST(TenantTree, AnEntryInheritsNoAlternativeToWhatItStates) {
  const SimulatedRun simulated = simulate_yaml(cluster() + R"(
tenants:
  dept: {training: [{model: mpt-1b}], jobs: {checkpoint: {interval: young, size: 9TB, keep: 5}}}
  lab: {parent: dept, comm: {share: 0.1}, jobs: {checkpoint: {every: 10m, size_per_gpu: 1GB}}}
)" + jobs({"id: x, tenant: lab, gpus: 4, runtime: 1h"}));
  const Job job = simulated.job("x").job->unpacked();
  EXPECT_EQ(job.plan, nullptr);
  EXPECT_EQ(job.checkpoint_every, kMinute * 10);
  EXPECT_EQ(simulated.setup->checkpoint_bytes(job), 4e9);
  EXPECT_EQ(job.io->keep, 5);
}

TEST(TenantTree, NullCannotUndoWhatPassesDown) {
  const std::string yaml =
      cluster() + "tenants: {dept: {comm: {share: 0.7}}, lab: {parent: dept}}\n" + jobs({"tenant: lab, runtime: 1h"});
  EXPECT_THAT(refusal(yaml, {"tenants.lab.comm={share: null}"}), HasSubstr("tenants.lab.comm.share: null cannot undo"));
  EXPECT_EQ(refusal(yaml, {"tenants.lab.comm={overlap: null}"}), "accepted");
}

TEST(TenantTree, AStoredScenarioKeepsWhatEachTenantHad) {
  const TextFile file{"s.yaml", cluster() + "tenants: {dept: {network: {rate_limit: 1Gbps}}, lab: {parent: dept}}"};
  EXPECT_TRUE(load_scenario(file).scenario.tenant("lab").network.rate_limit);
  EXPECT_FALSE(load_scenario(file, {}, SideFiles::kAlreadyIn).scenario.tenant("lab").network.rate_limit);
}

TEST(TenantTree, AJobOfTheDepartmentItselfGetsItsSettings) {
  const SimulatedRun simulated =
      simulate_yaml(cluster() + "tenants: {dept: {comm: {share: 0.7}}, lab: {parent: dept}}\n" +
                    jobs({"id: x, tenant: dept, runtime: 1h"}));
  EXPECT_EQ(simulated.job("x").job->spec->comm.share, 0.7);
}

// Each job writes 100 GB once. Together at 1 GB/s that takes 200 s, and a volume of 150 GB holds only one.
TEST(TenantTree, TenantsShareTheStorageLimitsOfTheirDepartment) {
  const std::string yaml = cluster() + "tenants: {dept: {}, one: {parent: dept}, two: {parent: dept}}\n" +
                           jobs({"id: x, tenant: one, runtime: 90m", "id: y, tenant: two, runtime: 90m"}) +
                           "  checkpoint: {every: 1h, size: 100GB}\n";
  EXPECT_NEAR(simulate_yaml(yaml, {"tenants.dept.storage.write_limit=1GB/s"}).end_s("x"), 5400 + 200, 0.01);
  EXPECT_EQ(simulate_yaml(yaml, {"tenants.dept.storage.volume=150GB"}).summary.operations.storage->writes.no_space, 1);
}

TEST(TenantTree, OnlyTenantsDrawTheImpliedLoad) {
  const auto drawing = [](const std::string& tenants) {
    return simulate_yaml(batch(4) + "duration: 2d\nworkload: {load: 0.5}\ntenants: " + tenants).outcome.tenants;
  };
  EXPECT_THAT(drawing("{dept: {quota: {ceiling: 32}}, lab: {parent: dept}, lab/bo: {share: 2}}"), ElementsAre("lab"));
  EXPECT_THAT(drawing("{lab/bo: {quota: {ceiling: 1}}}"), ElementsAre("lab"));
  EXPECT_THAT(drawing("{one: {quota: {floor: 8}}, two: {}}"), ElementsAre("one", "two"));
}

TEST(TenantTree, AUserCannotHaveWhatOnlyTenantsHave) {
  const std::string yaml = cluster() + jobs({"tenant: lab, user: bo, runtime: 1m"});
  for (const std::string setting : {"isolation=node", "network.rate_limit=1Gbps", "storage.volume=1TB"})
    EXPECT_THAT(refusal(yaml, {"tenants.lab/bo." + setting}), HasSubstr("Set it on \"lab\"")) << setting;
}

TEST(TenantTree, AnEntryThatNearlyMatchesIsRefused) {
  const auto with = [](const std::string& entry, const std::string& job, const std::string& more = "") {
    return refusal(batch(1) + fmt::format("tenants: {{'{}': {{quota: {{ceiling: 4}}}}, {}}}\n", entry, more) +
                   jobs({job + ", runtime: 1m"}));
  };
  for (const std::string entry : {"Vision-Lab", "vision_lab", "visionlab", "vison-lab", "vsiion-lab", "vision-lab "})
    EXPECT_THAT(with(entry, "tenant: vision-lab"), AllOf(HasSubstr(entry), HasSubstr("\"vision-lab\"")));
  EXPECT_THAT(with("lab/Maria", "tenant: lab, user: maria"), HasSubstr("\"lab/maria\""));
  EXPECT_THAT(with("Lab/maria", "tenant: lab, user: maria"), HasSubstr("\"lab\""));
  EXPECT_THAT(with("physcis", "tenant: physics", "physics: {share: 2}"), HasSubstr("\"physics\""));
  EXPECT_EQ(with("physcis", "tenant: physics", "physics: {quota: {}}"), "accepted");
  for (const auto& [entry, tenant] : std::vector<std::pair<std::string, std::string>>{
           {"a", "b"}, {"team1", "team2"}, {"team", "team2"}, {"group-a", "group-b"}, {"jsmith", "ksmith"}})
    EXPECT_EQ(with(entry, "tenant: " + tenant), "accepted") << entry;

  EXPECT_EQ(refusal(batch(1) + "tenants: {lab/petra: {share: 2}, lab/petro: {share: 3}}\n" +
                    jobs({"tenant: lab, user: petro, runtime: 1m"})),
            "accepted");
  const std::string both = batch(1) + "tenants: {physics: {quota: {ceiling: 4}}}\n";
  EXPECT_THAT(refusal(both + jobs({"tenant: physics, runtime: 1m"}), {"tenants.phisics.quota.ceiling=2"}),
              HasSubstr("nothing belongs to \"phisics\""));
  EXPECT_THAT(refusal(both + jobs({"tenant: physics, runtime: 1m", "tenant: Physics, runtime: 1m"})),
              HasSubstr("not to \"physics\" but to \"Physics\""));
}

}  // namespace
}  // namespace tenantsim::testing
