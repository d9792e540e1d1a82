// Jobs that replay a profile.

#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "sim/random.hpp"
#include "sim/text.hpp"
#include "tests/support/collectives.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/profiles.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class ProfileJobs : public ::testing::Test {
 protected:
  static constexpr double kBytes = 1e8;
  static constexpr double kMicrosecondsOff = 3e-6;  ///< A kernel keeps up to 1 us of its launch's latency.

  static std::string cluster(int gbps = 100, int nodes = 8) {
    return fmt::format(
        "pools: {{main: {{nodes: {}, node: {{gpu: h100, gpus: 1, nics: 1, nic_rate: {}Gbps}}}}}}\n"
        "fabric: {{kind: ideal}}\ntopology: {{nodes_per_leaf: {}, spines: 1}}\n",
        nodes, gbps, nodes);
  }
  static double alone_s(Op op, int ranks, double bytes = kBytes, int gbps = 100) {
    return timed(cluster(gbps), op, ranks, bytes).seconds;
  }

  std::string profile(const std::vector<std::string>& traces, const std::string& more = "") {
    std::vector<std::string> files;
    files.reserve(traces.size());
    for (const std::string& trace : traces) files.push_back(scratch.write(fmt::format("trace{}", written++), trace));
    return fmt::format("profile: {{files: [{}]{}}}", join(files, ", "), more);
  }
  CommandResult step(const std::string& yaml) const { return call({"step", scratch.write("s.yaml", yaml), "--json"}); }
  double step_s(const std::vector<std::string>& traces, const std::string& on = cluster(),
                const std::string& job = "") {
    const CommandResult result = step(on + jobs({job + profile(traces)}));
    EXPECT_EQ(result.status, 0) << result.err;
    return result.status == 0 ? nlohmann::json::parse(result.out)[0]["step_s"].get<double>() : 0;
  }
  double step_s(const KinetoTrace& trace, int gbps = 100) { return step_s({trace.json()}, cluster(gbps)); }

  /// 10 ms of compute, and an all-reduce beside 20 ms more. Then 5 ms that needs its result.
  static KinetoTrace overlapped(int ranks = 2, const std::string& gpu = "NVIDIA H100 80GB HBM3") {
    KinetoTrace trace(0, ranks, gpu);
    trace.step(0, 35'000).kernel(0, 0, 10'000).collective("allreduce", kBytes, 10, 10'000, 700);
    return trace.kernel(20, 10'000, 20'000).wait(30).kernel(40, 30'000, 5000).call("cudaDeviceSynchronize", 50, 34'950);
  }
  static ChakraNode chakra_collective(std::uint64_t id, std::vector<std::uint64_t> after, int type = 0,
                                      std::string group = "") {
    return {id,
            ChakraNode::kCollective,
            std::move(after),
            999,
            {{"comm_type", type}, {"comm_size", kBytes}},
            std::move(group)};
  }

  Scratch scratch;
  int written = 0;
};

TEST_F(ProfileJobs, ACollectiveIsRetimedAndHidesBehindWhatDoesNotWaitForIt) {
  EXPECT_NEAR(step_s(overlapped()), 0.035, kMicrosecondsOff);
  EXPECT_NEAR(step_s(overlapped(), 10), 0.015 + alone_s(Op::kAllReduce, 2, kBytes, 10), kMicrosecondsOff);
}

// The all-reduce waited 50 ms for another rank, and the host waited for it.
TEST_F(ProfileJobs, RecordedWaitingIsDropped) {
  KinetoTrace trace;
  trace.step(0, 64'000).kernel(0, 0, 10'000).collective("allreduce", kBytes, 10, 10'000, 50'000).wait(20);
  trace.kernel(30, 60'000, 1000).call("cudaStreamSynchronize", 40, 60'960);
  EXPECT_NEAR(step_s(trace), 0.010 + alone_s(Op::kAllReduce, 2) + 0.001 + 0.003, kMicrosecondsOff);
}

// The host is so slow that each collective ended before the next kernel was launched. Only the wait() tells them apart.
TEST_F(ProfileJobs, AWaitCountsAlthoughItDidNotDelayTheRecording) {
  for (const bool blocks : {true, false}) {
    KinetoTrace trace;
    trace.step(0, 3000).kernel(0, 0, 100).collective("allreduce", kBytes, 200, 200, 100);
    if (blocks) trace.event("cpu_op", "record_param_comms", 210, 5, R"("Collective name": "wait")").wait(212);
    trace.kernel(1000, 1000, 900).wait(2000).kernel(2010, 2010, 100);
    EXPECT_NEAR(step_s(trace), 200e-6 + alone_s(Op::kAllReduce, 2) + (blocks ? 1000e-6 : 100e-6), kMicrosecondsOff);
  }
}

TEST_F(ProfileJobs, TheOptimizerWaitsForEveryCollective) {
  KinetoTrace trace;
  trace.step(0, 3000).wait(0).kernel(0, 0, 100).collective("allreduce", kBytes, 200, 200, 100);
  trace.event("user_annotation", "Optimizer.step#SGD.step", 900, 200).kernel(1000, 1000, 900);
  EXPECT_NEAR(step_s(trace), 200e-6 + alone_s(Op::kAllReduce, 2) + 900e-6, kMicrosecondsOff);
}

// The wait is for the second of two collectives, where the guess would be the first.
TEST_F(ProfileJobs, SyncRecordsAndSequenceNumbersSayWhatWasWaitedFor) {
  for (const bool by_record : {true, false}) {
    KinetoTrace trace;
    trace.step(0, 2000);
    for (const int seq : {1, 2}) {
      trace.event("cpu_op", "record_param_comms", seq * 100, 20,
                  fmt::format(R"("Collective name": "allreduce", "Seq": {})", seq));
      trace.collective("allreduce", kBytes, seq * 100, seq * 100, 50);
    }
    const int event = trace.call("cudaEventRecord", 230).correlation();
    trace.kernel(300, 300, 10).wait(502);
    if (by_record) {
      trace.event(
          "cuda_sync", "Stream Wait Event", 502, 1,
          fmt::format(
              R"("correlation": {}, "stream": 7, "wait_on_stream": 20, "wait_on_cuda_event_record_corr_id": {})",
              trace.correlation(), event));
    } else {
      trace.event("cpu_op", "record_param_comms", 500, 5, R"("Collective name": "wait", "Seq": 2)");
    }
    trace.kernel(1000, 1000, 900);
    EXPECT_NEAR(step_s(trace), 100e-6 + 2 * alone_s(Op::kAllReduce, 2) + 900e-6, kMicrosecondsOff) << by_record;
  }
}

TEST_F(ProfileJobs, ATraceOfKernelsAloneKeepsItsGaps) {
  KinetoTrace trace;
  trace.step(0, 9000)
      .event("kernel", "a", 1000, 1000, R"("stream": 7)")
      .event("kernel", "b", 7000, 1000, R"("stream": 7)");
  trace.event("kernel", "ncclKernel", 2000, 4500,
              R"("stream": 20, "Collective name": "allreduce", "In msg nelems": 25000000, "dtype": "Float")");
  EXPECT_NEAR(step_s(trace), 0.0045 + alone_s(Op::kAllReduce, 2), 1e-9);
}

// 2 ms on the host, then 10 ms of kernels and 1 ms of copying, on a GPU of half the speed.
TEST_F(ProfileJobs, OnlyKernelsScaleWithTheGpu) {
  KinetoTrace trace(0, 1, "Acme Z9-SXM");
  trace.step(0, 13'000).kernel(2000, 2000, 10'000).call("cudaMemcpyAsync", 2010, 10'990);
  trace.event("gpu_memcpy", "Memcpy DtoH (Device -> Pageable)", 12'000, 1000, R"("stream": 7, "correlation": 2)");
  const std::string described = cluster() + "gpus: {z9: {like: a100, speed: 0.5}}\n";
  EXPECT_NEAR(step_s({trace.json()}, described), 0.008, kMicrosecondsOff);
  EXPECT_THAT(step(described + jobs({profile({trace.json()})})).err, Not(HasSubstr("no effect")));
  EXPECT_NEAR(step_s(trace), 0.013, kMicrosecondsOff);
  EXPECT_THAT(step(cluster() + jobs({profile({trace.json()})})).err, HasSubstr("lacks its GPU, \"Acme Z9-SXM\""));
  EXPECT_THAT(refusal(cluster() + jobs({profile({trace.json()}, ", gpu: z9")})),
              HasSubstr("profile.gpu: the catalog has no"));
}

// The GPU is 1,000 kernels of 100 us behind, so each further launch returns only when a kernel ends.
TEST_F(ProfileJobs, AFullLaunchQueueIsNotHostTime) {
  KinetoTrace trace(0, 1, "z9");
  trace.step(0, 300'000);
  for (int i = 0; i < 3000; ++i) {
    trace.call("cudaLaunchKernel", i < 1000 ? i * 0.01 : (i - 1000) * 100 + 10, i < 1000 ? 0 : 92);
    trace.event("kernel", "k", i * 100, 100, fmt::format(R"("stream": 7, "correlation": {})", trace.correlation()));
  }
  trace.call("cudaDeviceSynchronize", 200'010, 99'990);
  EXPECT_NEAR(step_s({trace.json()}, cluster() + "gpus: {z9: {like: a100, speed: 0.25}}\n"), 0.075, 1e-4);
}

// Of a graph that takes 10 ms, only the first and the last kernel were recorded.
TEST_F(ProfileJobs, AGapInACudaGraphCountsAsKernels) {
  KinetoTrace trace(0, 1, "z9");
  trace.step(0, 10'000).call("cudaGraphLaunch", 0).call("cudaDeviceSynchronize", 10, 9990);
  for (const int start : {0, 9000}) trace.event("kernel", "k", start, 1000, R"("stream": 7, "correlation": 1)");
  EXPECT_NEAR(step_s({trace.json()}, cluster() + "gpus: {z9: {like: a100, speed: 0.5}}\n"), 0.005, kMicrosecondsOff);
}

TEST_F(ProfileJobs, AStepIsTheMeanOfTheRecordedOnesThatLaunchWork) {
  KinetoTrace trace(0, 1);
  trace.kernel(-900, -900, 500).step(0, 1000).kernel(0, 0, 900).step(1000, 3000).kernel(1000, 1000, 900).step(4000, 70);
  EXPECT_NEAR(step_s(trace), 0.002, 1e-9);
  const std::string job = "id: a, " + profile({trace.json()}, ", steps: 50");
  EXPECT_NEAR(simulate_yaml(cluster() + jobs({job})).end_s("a"), 0.1, 1e-9);
}

TEST_F(ProfileJobs, OldTracesHaveTheirSizesOnAnnotations) {
  KinetoTrace trace(0, 4);
  trace.event("Operator", "ProfilerStep#2", 0, 50).event("Operator", "record_param_comms", 0, 40);
  trace.event("Operator", "nccl:_all_gather_base", 0, 30,
              R"("Input dims": [[500, 1000]], "Input type": ["c10::Half"])");
  trace.event("Runtime", "cudaLaunchKernel", 0, 0, R"("correlation": 1)")
      .event("Kernel", "ncclKernel_AllGather", 0, 9, R"("correlation": 1)");
  EXPECT_NEAR(step_s(trace), alone_s(Op::kAllGather, 4, 4e6), 1e-9);
}

// Rank 0 is slow before the all-reduce, and rank 1 after it.
TEST_F(ProfileJobs, ACollectiveStartsWhenItsLastRankArrives) {
  const auto rank = [](int number, double before, double after) {
    KinetoTrace trace(number, 4);
    trace.step(0, 40).kernel(0, 0, before).collective("allreduce", kBytes, 10, before, 9000 - before).wait(20);
    return trace.kernel(30, 9000, after).json();
  };
  EXPECT_NEAR(step_s({rank(1, 1000, 3000), rank(0, 5000, 1000)}), 0.008 + alone_s(Op::kAllReduce, 4), kMicrosecondsOff);
  EXPECT_NEAR(step_s({rank(1, 1000, 3000)}), 0.004 + alone_s(Op::kAllReduce, 4), kMicrosecondsOff);
}

// Of 4 recorded ranks, pairs of neighbours all-gather, and every second rank all-reduces.
TEST_F(ProfileJobs, OuterGroupsGrowWithTheJobAndInnerOnesRepeat) {
  KinetoTrace trace(0, 4);
  trace.step(0, 5).collective("_allgather_base", kBytes / 2, 0, 0, 9, R"("Process Group Ranks": "[0, 1]")");
  trace.collective("allreduce", kBytes, 0, 9, 9, R"("Process Group Ranks": "[0, 2]")");
  const double inner_s = alone_s(Op::kAllGather, 2);
  EXPECT_NEAR(step_s(trace), inner_s + alone_s(Op::kAllReduce, 2), 1e-8);
  EXPECT_NEAR(step_s({trace.json()}, cluster(), "gpus: 8, "), inner_s + alone_s(Op::kAllReduce, 4), 1e-8);
  EXPECT_NEAR(step_s({trace.json()}, cluster(), "gpus: 2, "), inner_s, 1e-8);
  EXPECT_THAT(step(cluster() + jobs({"gpus: 8, " + profile({trace.json()})})).err,
              HasSubstr("recorded on 4 GPUs and runs on 8"));
  EXPECT_THAT(step(cluster() + jobs({"gpus: 3, " + profile({trace.json()})})).err, HasSubstr("a multiple of 2"));
}

TEST_F(ProfileJobs, AGroupStaysOnNvlinkIfItsRanksShareANode) {
  const auto with_group = [&](const std::string& args) {
    KinetoTrace trace(0, 16);
    return step_s({trace.step(0, 5).collective("allreduce", kBytes, 0, 0, 9, args).json()}, rails(2, "dgx-h100"));
  };
  const double inside_s = timed(rails(2, "dgx-h100"), Op::kAllReduce, 8, kBytes).seconds;
  EXPECT_NEAR(with_group(R"("Process Group Ranks": "[0, 1, ..., 7]", "Group size": 8)"), inside_s, 1e-8);
  const double pair_s = timed(rails(2, "dgx-h100"), Op::kAllReduce, 2, kBytes).seconds;
  EXPECT_NEAR(with_group(R"("Process Group Ranks": "[0, 7]")"), pair_s, 1e-8);
  EXPECT_GT(with_group(R"("Global rank start": 0, "Global rank stride": 8, "Group size": 2)"), kBytes / 50e9);
}

// Stage 0 computes for 3 ms and sends. Stage 1 computes for 4 ms and sends back, in a batch with one kernel.
TEST_F(ProfileJobs, APipelineRunsStageAfterStage) {
  KinetoTrace first(0, 2);
  first.step(0, 60).kernel(0, 0, 3000).collective("send", kBytes, 10, 3000, 50, R"("Dst Rank": 1)");
  first.collective("recv", kBytes, 20, 3050, 4050, R"("Src Rank": 1)").wait(30).wait(31).kernel(40, 7100, 1000);
  KinetoTrace second(1, 2);
  second.step(0, 60).event("user_annotation", "nccl:recv 1<-0", 0, 5,
                           R"("Input Dims": [[25000000]], "Input type": ["float"])");
  second.nccl(0, 0, 3050).wait(10).kernel(20, 3050, 4000);
  second.event("cpu_op", "record_param_comms", 30, 5,
               R"("Collective name": "send", "In msg nelems": 1e8, "dtype": "Byte", "Dst Rank": 0)");
  second.nccl(40, 7050, 50, R"("Collective name": "coalesced")");
  EXPECT_NEAR(step_s({first.json(), second.json()}), 0.008 + 2 * alone_s(Op::kSendRecv, 2), kMicrosecondsOff);
  EXPECT_THAT(step(cluster() + jobs({profile({second.json()})})).err,
              HasSubstr("waits for data from rank 0, which has no file"));
  EXPECT_THAT(step(cluster() + jobs({"gpus: 4, " + profile({first.json(), second.json()})})).err,
              HasSubstr("`gpus` to 2"));
}

TEST_F(ProfileJobs, AChakraGraphFollowsItsDependenciesOnAnyNumberOfGpus) {
  const std::string trace = chakra_bytes({{.id = 1, .micros = 1000},
                                          chakra_collective(2, {1}, 2),
                                          {.id = 3, .after = {1}, .micros = 2000},
                                          {.id = 4, .after = {3}, .micros = 500, .callers = {2}}});
  EXPECT_NEAR(step_s({trace}, cluster(), "gpus: 4, "), 0.0015 + alone_s(Op::kAllGather, 4, 4 * kBytes), 1e-8);
  EXPECT_NEAR(step_s({trace}, cluster(), "gpus: 1, "), 0.0035, 1e-9);
  EXPECT_THAT(refusal(cluster() + jobs({profile({trace})})), HasSubstr("Set the job's `gpus`"));
}

TEST_F(ProfileJobs, ARingOfSendsTakesOneMessageForEachRound) {
  for (const int way : {1, 3}) {
    std::vector<std::string> traces;
    for (int rank = 0; rank < 4; ++rank) {
      std::vector<ChakraNode> nodes;
      for (std::uint64_t id = 1; id < 10; id += 3) {
        nodes.push_back({id, ChakraNode::kSend, {}, 0, {{"comm_dst", (rank + way) % 4}, {"comm_size", kBytes}}});
        if (id > 1) nodes.back().after = {id - 1};
        nodes.push_back(
            {id + 1, ChakraNode::kReceive, {id}, 0, {{"comm_src", (rank + 4 - way) % 4}, {"comm_size", kBytes}}});
        nodes.push_back({.id = id + 2, .after = {id + 1}, .micros = 7});
      }
      traces.push_back(chakra_bytes(nodes));
    }
    const double expected_s = 3 * (alone_s(Op::kSendRecv, 4) + 7e-6);
    EXPECT_NEAR(step_s(traces), expected_s, 1e-8);
    EXPECT_NEAR(step_s({traces.front()}), expected_s, 1e-8);
  }
}

// As the converter writes it: kernels depend only on the host's nodes, whose callers may be missing or themselves.
TEST_F(ProfileJobs, AConvertedChakraTraceGetsItsStreamsBack) {
  const auto host = [](std::uint64_t id, ChakraNode::Type type, const std::string& name = "",
                       const std::string& inputs = "") {
    return ChakraNode{id, type, {}, 10, {{"is_cpu_op", 1}, {"rf_id", 1}}, "", name, inputs, {id, 999}};
  };
  const auto kernel = [](std::uint64_t id, std::uint64_t launcher) {
    return ChakraNode{id, ChakraNode::kCompute, {launcher}, 1000, {{"tid", 7}}};
  };
  std::vector<ChakraNode> nodes{
      host(
          1, ChakraNode::kMetadata, "## process_group:init ##",
          R"(['[{"pg_name": "0", "ranks": [], "group_size": 4}, {"pg_name": "1", "ranks": [0, 2], "group_size": 2}]'])"),
      kernel(2, 1),
      kernel(3, 1),
      host(4, ChakraNode::kCollective),
      chakra_collective(5, {4}, 0, "1"),
      kernel(7, 4)};
  const double until_reduced_s = 10e-6 + 0.002 + alone_s(Op::kAllReduce, 2);
  EXPECT_NEAR(step_s({chakra_bytes(nodes)}), until_reduced_s, 1e-8);
  nodes.push_back(host(6, ChakraNode::kCompute, "record_param_comms", "[1, '1', 0, 'wait']"));
  nodes.back().after = {4};
  EXPECT_NEAR(step_s({chakra_bytes(nodes)}), until_reduced_s + 0.001, 1e-8);
}

TEST_F(ProfileJobs, ChakraGroupsWithoutADefinitionHaveTheRanksThatUseThem) {
  const std::string even = chakra_bytes({chakra_collective(1, {}, 0, "a")});
  const std::string odd = chakra_bytes({chakra_collective(1, {}, 0, "b")});
  EXPECT_NEAR(step_s({even, odd, even, odd}), alone_s(Op::kAllReduce, 2), 1e-8);
  EXPECT_NEAR(step_s({even}, cluster(), "gpus: 4, "), alone_s(Op::kAllReduce, 4), 1e-8);
}

TEST_F(ProfileJobs, CollectivesOnSeveralStreamsShareTheNic) {
  KinetoTrace trace;
  trace.step(0, 5).collective("allreduce", 10 * kBytes, 0, 0, 9).collective("allreduce", 10 * kBytes, 0, 0, 9, "", 24);
  EXPECT_NEAR(step_s(trace) / alone_s(Op::kAllReduce, 2, 10 * kBytes), 2, 0.01);
}

TEST_F(ProfileJobs, EveryFidelityRunsItAsStepTimesIt) {
  for (const int gbps : {10, 100}) {
    const std::string yaml = cluster(gbps) + jobs({"id: a, " + profile({overlapped().json()}, ", steps: 2")});
    const double expected_s = 2 * step_s(overlapped(), gbps);
    for (const std::string set : {"fabric.fast_forward=true", "fabric.fast_forward=false", "fabric.fidelity=none"})
      EXPECT_NEAR(simulate_yaml(yaml, {set, "workload.jitter=0"}).end_s("a") / expected_s, 1, 1e-4) << set;
    const double flows_s = simulate_yaml(yaml, {"fabric.kind=infiniband"}).end_s("a");
    EXPECT_NEAR(simulate_yaml(yaml, {"fabric.kind=infiniband", "fabric.fidelity=packet"}).end_s("a") / flows_s, 1,
                0.08);
  }
}

// A program is fitted to the graph at a few slowdowns. Uplinks of any rate must give nearly the graph's own time.
TEST_F(ProfileJobs, ARunOnSlowUplinksFollowsTheGraphOfARandomTrace) {
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    Random random(seed, "profile", 0);
    std::vector<ChakraNode> nodes;
    for (std::uint64_t id = 1; id <= 60; ++id) {
      const auto earlier = static_cast<std::uint64_t>(random.uniform() * 12) + 1;
      const std::vector<std::uint64_t> after = id > earlier ? std::vector{id - earlier} : std::vector<std::uint64_t>();
      nodes.push_back(random.uniform() < 0.3 ? chakra_collective(id, after)
                                             : ChakraNode{id, ChakraNode::kCompute, after,
                                                          static_cast<std::uint64_t>(random.uniform() * 2e4)});
    }
    const std::string job = jobs({"id: a, gpus: 4, " + profile({chakra_bytes(nodes)})});
    double last_s = 0;
    for (const int gbps : {100, 80, 60, 40, 30, 20, 15, 5}) {
      const std::string yaml = fmt::format(
          "pools: {{main: {{nodes: 4, node: {{gpus: 1, nics: 1, nic_rate: 100Gbps}}}}}}\nfabric: {{kind: ideal}}\n"
          "topology: {{nodes_per_leaf: 2, spines: 1, link_rate: {}Gbps}}\n{}",
          gbps, job);
      const double graph_s = nlohmann::json::parse(step(yaml).out)[0]["step_s"];
      EXPECT_NEAR(simulate_yaml(yaml).end_s("a") / graph_s, 1, gbps == 100 ? 1e-6 : 0.03) << seed << " at " << gbps;
      EXPECT_GE(graph_s, std::exchange(last_s, graph_s));
    }
  }
}

// The neighbour halves its share of the uplinks. Its all-reduce then outlasts the 20 ms that hid it.
TEST_F(ProfileJobs, ANeighbourSlowsItOnlyOnceItsSlackIsUsedUp) {
  const auto beside_neighbour = [&](int gbps) {
    const std::string yaml =
        fmt::format(
            "pools: {{main: {{nodes: 4, node: {{gpus: 1, nics: 1, nic_rate: {0}Gbps}}}}}}\nfabric: {{kind: ideal}}\n"
            "topology: {{nodes_per_leaf: 2, spines: 1, link_rate: {0}Gbps}}\n",
            gbps) +
        jobs({"id: a, nodes: [0, 2], " + profile({overlapped().json()}, ", steps: 100"),
              "id: b, gpus: 2, nodes: [1, 3], runtime: 1h, comm: {share: 1}"});
    return simulate_yaml(yaml).end_s("a") / 100;
  };
  EXPECT_NEAR(beside_neighbour(100), 0.035, 1e-4);
  EXPECT_NEAR(beside_neighbour(50), 0.015 + 2 * kBytes / (50e9 / 8), 0.002);
}

TEST_F(ProfileJobs, ZoomNeedsNoFilesAndAStoredVariantFindsThem) {
  const std::string yaml =
      scratch.write("s.yaml", cluster() + jobs({"id: a, " + profile({overlapped(4).json()}, ", steps: 10")}) +
                                  "variants: {ib: {fabric.kind: infiniband}, eth: {fabric.kind: roce}}\n");
  ASSERT_EQ(call({"compare", yaml, "--out", scratch.path("compared")}).status, 0);
  const CommandResult again =
      call({"explain", scratch.path("compared"), "a", "--variant", "ib", "--inputs", scratch.path("")});
  EXPECT_EQ(again.status, 0) << again.err;
  ASSERT_EQ(call({"run", yaml, "--set", "fabric.kind=roce", "--out", scratch.path("ran")}).status, 0);
  EXPECT_THAT(read_file(scratch.path("ran/summary.json")), Not(HasSubstr(scratch.path(""))));
  EXPECT_THAT(call({"export", scratch.path("ran"), "profile_traffic"}).out,
              HasSubstr("workload.jobs.0.profile,4,0,4,1,,0,0,all_reduce,"));
  std::filesystem::remove(scratch.path("trace0"));
  const CommandResult zoom =
      call({"zoom", scratch.path("ran"), "--at", "10ms", "--for", "100us", "--out", scratch.path("z")});
  EXPECT_EQ(zoom.status, 0) << zoom.err;
  // Its kernels are not stored, but it still computes between its transfers.
  EXPECT_LT(ask({"zoom", scratch.path("ran"), "--at", "10ms"})["job_rates"].at(0)["communicating"], 0.9);
}

TEST_F(ProfileJobs, VariantsShareOneReadingOfTheFiles) {
  const LoadedScenario loaded = load_scenario({"s.yaml", cluster() + jobs({profile({overlapped().json()})})});
  std::filesystem::remove(scratch.path("trace0"));
  EXPECT_EQ(loaded.with({{"seed", "2"}}).scenario.workload.jobs[0].gpus, 2);
}

TEST_F(ProfileJobs, ItExcludesOtherSourcesOfSteps) {
  const std::string section = profile({overlapped().json()}, ", steps: 3");
  EXPECT_THAT(refusal(cluster() + jobs({section + ", halo: {steps: 1}"})), HasSubstr("the job has `halo` too"));
  EXPECT_THAT(refusal(cluster() + jobs({section + ", runtime: 1h"})), HasSubstr("Leave out `runtime` or `steps`"));
}

}  // namespace
}  // namespace tenantsim::testing
