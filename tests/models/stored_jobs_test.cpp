// The compact forms of jobs and of their records, each against the plain form.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "io/traces/trace.hpp"
#include "metrics/metrics.hpp"
#include "models/scheduler/state/reservation_index.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

std::string text_of_allocation(const Allocation& allocation) {
  std::string text = fmt::format("{} {} {};", allocation.tenant.value(), allocation.part.size, allocation.part.profile);
  for (const auto& [node, gpus, host] : allocation.holdings)
    text += fmt::format("{} {} {} {} {} {};", node.value(), gpus, host.cpus, host.memory_bytes, host.jobs,
                        host.exclusive_jobs);
  for (const Device& device : allocation.devices) text += fmt::format("{}/{} ", device.gpu, device.slices);
  return text;
}

TEST(StoredJobs, AnAllocationUnpacksAsItWas) {
  Allocation reused;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed, "allocation", 0);
    const auto below = [&](std::size_t count) { return static_cast<int>(random.below(count)); };
    Allocation plain{.tenant = TenantId(below(300) - 1),
                     .part = {below(2) * below(GpuPart::kWhole), static_cast<std::int8_t>(below(5) - 1)}};
    for (int nodes = 1 + below(4); nodes > 0; --nodes) {
      const HostUse host{below(2) * random.uniform(), below(2) * 1e12, 1, below(2)};
      plain.holdings.push_back({NodeId(below(100'000)), below(5), host});
      for (int i = 0, gpu = below(2) * 200; i < plain.holdings.back().gpus; ++i, gpu += 1 + below(4) / 3)
        plain.devices.push_back({static_cast<std::int16_t>(gpu), below(6) == 0 ? std::uint8_t{0x0c} : Device::kWhole});
    }
    const PackedAllocation packed(plain);
    packed.unpack(reused);
    ASSERT_EQ(text_of_allocation(reused), text_of_allocation(plain));
    EXPECT_EQ(packed.nodes(), plain.holdings.size());
    EXPECT_EQ(packed.first_node(), plain.holdings.front().node);
  }
}

TEST(StoredJobs, WaitsKeepTheirCauses) {
  for (unsigned causes = 0; causes < 1U << kWaitCauses.size(); ++causes) {
    WaitTimes plain{};
    for (unsigned cause = 0; cause < plain.size(); ++cause)
      plain[cause] = kSecond * ((causes >> cause & 1U) * (cause + 1));
    ASSERT_EQ(PackedWaitTimes(plain).all(), plain);
  }
}

TEST(StoredJobs, RequestsThatDifferOnlyInIdsAndTimesShareAKind) {
  Random random(1, "requests", 0);
  std::vector<JobRequest> plain;
  for (int i = 0; i < 1000; ++i) {
    JobRequest& job = plain.emplace_back(JobRequest{.id = std::to_string(i), .gpus = 1 + i % 3, .line = i + 1});
    job.submit = kSecond * i;
    job.runtime = from_seconds(random.exponential(100));
    if (random.below(2) == 0) job.limit = job.runtime * 2;
  }
  EXPECT_EQ(RequestList(plain).kinds().size(), 6U);
  for (JobRequest& job : plain) job.traits.constraint = random.below(2) == 0 ? "a" : "b";  // Not in the hash.
  EXPECT_TRUE(RequestList(plain).unpacked() == plain);
}

TEST(StoredJobs, JobsShareOnlyEqualSpecs) {
  JobList jobs;
  for (const char* pattern : {"ring", "ring", "all-to-all"}) jobs.push_back({{.gpus = 2}, {.comm = {pattern}}});
  EXPECT_EQ(jobs.packed()[0].spec, jobs.packed()[1].spec);
  EXPECT_EQ(jobs[1].comm.pattern, "ring");
  EXPECT_EQ(jobs[2].comm.pattern, "all-to-all");
}

struct MixedJobs {
  explicit MixedJobs(std::uint64_t seed) {
    Random random(seed, "mixed jobs", 0);
    for (int i = 0; i < 300; ++i) {
      const std::size_t tenant = random.below(3), user = random.below(2), gpus = 1U << random.below(5);
      const std::size_t submit_s = random.below(20'000), runtime_s = 1 + random.below(3000);
      const std::string limit = random.below(3) == 0 ? "" : std::to_string(runtime_s + random.below(500));
      rows += fmt::format("j{},t{},u{},{},{}.5,{},{}\n", i, tenant, user, gpus, submit_s, runtime_s, limit);
      quoted_rows +=
          fmt::format("\"j{}\", t{},u{},{}.0,{}.5s,{}s,{}\n", i, tenant, user, gpus, submit_s, runtime_s, limit);
      listed += fmt::format("{{id: j{}, tenant: t{}, user: u{}, gpus: {}, submit: {}.5s, runtime: {}s{}}},", i, tenant,
                            user, gpus, submit_s, runtime_s, limit.empty() ? "" : ", limit: " + limit + "s");
    }
  }

  std::string rows = "id,tenant,user,gpus,submit_s,runtime_s,limit_s\n";
  std::string quoted_rows = rows;
  std::string listed;
};

constexpr const char* kSmallSite =
    "pools: {main: {nodes: 4}}\nfabric: {fidelity: none}\ntenants: {t0: {jobs: {priority: 2}}}\n";

TEST(StoredJobs, PlainRowsAreReadLikeQuotedOnes) {
  const MixedJobs jobs(1);
  EXPECT_TRUE(read_trace({"t", jobs.rows}, {}).jobs.unpacked() ==
              read_trace({"t", jobs.quoted_rows}, {}).jobs.unpacked());
}

TEST(StoredJobs, ATraceGivesTheJobsOfTheSameList) {
  const MixedJobs jobs(2);
  const Scratch scratch;
  for (const char* node : {"pools.main.node=dgx-h100", "pools.main.reference_node=dgx-a100"}) {
    const SimulatedRun traced =
        simulate_yaml(kSmallSite, {node, "workload.trace.file=" + scratch.write("t.csv", jobs.rows)});
    const SimulatedRun listed = simulate_yaml(kSmallSite, {node, "workload.jobs=[" + jobs.listed + "]"});
    ASSERT_EQ(traced.outcome.jobs.size(), 300U);
    for (const JobRecord& record : traced.outcome.jobs) {
      const PackedJob &own = *record.job, &other = *listed.job(own.name).job;
      EXPECT_TRUE(*own.spec == *other.spec) << own.name;
      EXPECT_EQ(std::tie(own.id, own.key, own.gpus, own.submit, own.runtime, own.limit),
                std::tie(other.id, other.key, other.gpus, other.submit, other.runtime, other.limit));
    }
  }
}

// A run with a plug-in keeps every job unpacked until its end.
TEST(StoredJobs, ForgettingEndedJobsChangesNoResult) {
  const MixedJobs jobs(3);
  for (const char* scheduler :
       {"{policy: conservative}", "{policy: srtf, preemption: {grace: 10m}}", "{policy: fair-share}", "{slurm: {}}"}) {
    const SimulatedRun run =
        simulate_yaml(kSmallSite, {"workload.jobs=[" + jobs.listed + "]", std::string("scheduler=") + scheduler});
    const std::string forgetting = summary_json(run.summary);
    run.setup->install_plugin = [](SchedulerParts&) {};
    EXPECT_EQ(summary_json(summarise(*run.setup, simulate(*run.setup, run.outcome.seed))), forgetting) << scheduler;
  }
}

TEST(ReservationIndex, FindsWhatASearchOfAllDoes) {
  Random random(1, "reservation index", 0);
  const auto some_time = [&](std::size_t most) { return kSecond * static_cast<std::int64_t>(random.below(most)); };
  std::vector<Reservation> all(200, {.nodes = {NodeId(0)}});
  ReservationIndex index;
  for (Reservation& reservation : all) {
    reservation.start = some_time(1000);
    reservation.end = reservation.start + kSecond + some_time(1U << random.below(10));
    index.add(reservation);
  }
  for (int query = 0; query < 500; ++query) {
    const Time from = some_time(1600);
    const Time until = from + kSecond + some_time(30);
    std::vector<const Reservation*> found, overlapping, current;
    Time next_start = kNever, next_end = kNever;
    for (const Reservation& reservation : all) {
      if (reservation.overlaps(from, until)) overlapping.push_back(&reservation);
      if (reservation.start <= from && from < reservation.end) current.push_back(&reservation);
      if (reservation.start > from) next_start = std::min(next_start, reservation.start);
      if (reservation.end > from) next_end = std::min(next_end, reservation.end);
    }
    index.each_overlapping(from, until, [&](const Reservation& reservation) { found.push_back(&reservation); });
    std::ranges::sort(found);
    ASSERT_EQ(found, overlapping);
    ASSERT_EQ(index.at(from), current);
    ASSERT_EQ(std::pair(index.next_start(from), index.next_end(from)), std::pair(next_start, next_end));
  }
}

}  // namespace
}  // namespace tenantsim::testing
