// What fast-forward keeps while a job pauses, and the transfers that it takes together.

#include <deque>
#include <numeric>
#include <utility>

#include <gmock/gmock.h>

#include "engine/network.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

/// Programs on 4 leaves of 8 NICs and 2 spines.
class PausingJobs {
 public:
  explicit PausingJobs(const std::string& kind)
      : setup_(simulate_yaml(leaf_spine(4, 8, 2) + jobs({"runtime: 1s"}), {"fabric.kind=" + kind}).setup),
        network_(events_, *setup_->topology, setup_->scenario.fabric.model(), {.fast_forward = true}) {}

  /// Runs a program in `parts`, with pauses between them. `keeps` is false to set each part up from nothing.
  void add(Program program, int parts = 1, Duration pause = {}, bool keeps = true) {
    Job& job = jobs_.emplace_back(Job{std::move(program), parts});
    const auto on_end = [this, &job, pause, keeps] {
      if (--job.parts_left > 0 && keeps) {
        network_.for_jobs().pause(job.id);
      } else {
        network_.for_jobs().stop(std::exchange(job.id, {}));
      }
      job.end_s = events_.now().seconds();
      if (job.parts_left > 0) job.next->set(events_.now() + pause);
    };
    job.next = std::make_unique<Timer>(events_, Stage::kArrival, [this, &job, parts, on_end] {
      job.id = network_.for_jobs().start_part(job.id, job.program, 1.0 / parts, on_end);
    });
    job.next->request();
  }

  std::vector<double> ends_s() {
    while (events_.fire_next()) {
    }
    std::vector<double> all;
    all.reserve(jobs_.size());
    for (const Job& job : jobs_) all.push_back(job.end_s);
    return all;
  }

 private:
  struct Job {
    Program program;
    int parts_left = 0;
    RunId id;
    double end_s = 0;
    std::unique_ptr<Timer> next;
  };

  std::unique_ptr<PreparedScenario> setup_;
  EventQueue events_;
  Network network_;
  std::deque<Job> jobs_;
};

/// A ring that sends for each of these times in turn, and then computes.
Program ring_in_turns(std::span<const int> nics, const std::vector<double>& sending_s, double compute_s) {
  Program program{.steps = 1200, .key = to_index(nics.front())};
  const auto after_last = [&] { return std::uint64_t{1} << program.phases.size() >> 1U; };
  for (const double seconds : sending_s) {
    Transfer ring{.key = program.key, .sender_bytes = seconds * 50e9, .lockstep = true};
    for (std::size_t i = 0; i < nics.size(); ++i)
      ring.flows.push_back({EndpointId(nics[i]), EndpointId(nics[(i + 1) % nics.size()]), ring.sender_bytes});
    program.phases.push_back({.transfer = ring, .after = after_last()});
  }
  program.phases.push_back({.compute_s = compute_s, .after = after_last()});
  return program;
}

// Two jobs that always send share one link. The second gains half of each of the first's three pauses of 100 s.
TEST(PausedPrograms, LeaveTheirLinksToOthers) {
  PausingJobs cluster("ideal");
  cluster.add(ring_in_turns(std::array{0, 8}, {0.5}, 0), 4, kSecond * 100);
  cluster.add(ring_in_turns(std::array{2, 10}, {1}, 0));
  EXPECT_THAT(cluster.ends_s(), ::testing::Pointwise(::testing::DoubleNear(0.01), {1200.0 + 300, 1200.0 + 600}));
}

// The other job sends for half of the time, in two transfers that fast-forward takes together or in one.
TEST(AlikeTransfers, SlowANeighbourAsOneOfTheirTotalSizeDoes) {
  const auto end_beside = [](const std::vector<double>& sending_s) {
    PausingJobs cluster("ideal");
    cluster.add(ring_in_turns(std::array{0, 8}, {0.25}, 0));
    cluster.add(ring_in_turns(std::array{2, 10}, sending_s, 1));
    return cluster.ends_s().front();
  };
  // The other job's step of 2 s has 1 s in which both get half of the link.
  EXPECT_NEAR(end_beside({0.5}), 300 / 0.75, 4);
  EXPECT_NEAR(end_beside({0.1, 0.4}), 300 / 0.75, 4);
}

TEST(PausedPrograms, EndWhenTheyWouldIfEachPartWereSetUpAnew) {
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    const auto ends_s = [&](bool keeps) {
      PausingJobs cluster(std::array{"infiniband", "roce", "endpoint", "cell"}[seed % 4]);
      Random random(seed, "pauses", 0);
      std::vector<int> nics(32);
      std::iota(nics.begin(), nics.end(), 0);
      random.shuffle(nics);
      for (std::size_t first = 0; first < nics.size(); first += 4) {
        const std::vector sending_s{0.3 * random.uniform(), 0.3 * random.uniform()};
        const auto parts = static_cast<int>(1 + random.below(6));
        cluster.add(ring_in_turns(std::span(nics).subspan(first, 4), sending_s, random.uniform()), parts,
                    kSecond * (seed < 8 ? 1 : 300), keeps);
      }
      return cluster.ends_s();
    };
    const std::vector<double> kept = ends_s(true);
    const std::vector<double> anew = ends_s(false);
    for (std::size_t job = 0; job < kept.size(); ++job) EXPECT_NEAR(kept[job] / anew[job], 1, 0.01) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tenantsim::testing
