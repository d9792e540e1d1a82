// Times the probe's kernels beside CUDA's, cuBLAS's and NCCL's, in one run on GPU 0. Every result is checked.
//
// usage: probe_peers copies | collectives RANKS | overlap SMS
//
// The ranks of a collective share the GPU, each with its own stream, which needs NCCL 2.30 or later.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <future>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include <cublas_v2.h>

#include "cuda/machine.hpp"
#include "cuda/stream.hpp"
#include "host/names.hpp"
#include "measure/gemm.hpp"
#include "measure/own_collective.hpp"

namespace tenantsim::probe {
namespace {

constexpr std::int64_t kKiB = 1024;
constexpr std::int64_t kMiB = kKiB * kKiB;

void require(bool succeeded, const char* failure) {
  if (!succeeded) throw std::runtime_error(failure);
}

void compare_copies() {
  const std::unique_ptr<Machine> machine = open_cuda_machine();
  auto& stream = dynamic_cast<CudaStream&>(machine->stream(0));
  cublasHandle_t handle = nullptr;
  require(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS, "cuBLAS did not start");
  const Owned<cublasHandle_t, cublasStatus_t> cublas(handle, cublasDestroy);
  require(cublasSetStream(handle, stream.select()) == CUBLAS_STATUS_SUCCESS, "cuBLAS refused the stream");

  std::printf("%10s %12s %16s %17s\n", "MiB copied", "probe, GB/s", "x cudaMemcpy's", "x cublasScopy's");
  for (const std::int64_t bytes : {64 * kMiB, 256 * kMiB, 1024 * kMiB}) {
    Buffer from(*machine, 0, bytes);
    Buffer to(*machine, 0, bytes);
    const Tile contents = sum_of_inputs(Type::kFloat, {0, 1}, 0, bytes);
    from.fill(contents);
    const auto time_us = [&](const std::function<void()>& copy) {
      to.poison();
      const Timing timing = time_calls({}, {&stream}, [&](int) { copy(); });
      to.expect(Type::kFloat, {0, bytes}, contents);
      return timing.median_us;
    };
    const double own = time_us([&] { stream.launch(CopyLaunch{bytes, from.data(), to.data()}); });
    const double cuda = time_us([&] { stream.copy(to.data(), from.data(), bytes); });
    const double blas = time_us([&] {
      cublasScopy(handle, static_cast<int>(bytes / 4), reinterpret_cast<const float*>(from.data()), 1,
                  reinterpret_cast<float*>(to.data()), 1);
    });
    std::printf("%10ld %12.0f %16.2f %17.2f\n", bytes / kMiB, 2e-3 * static_cast<double>(bytes) / own, cuda / own,
                blas / own);
  }
}

double nccl_us(Machine& machine, Communicators& nccl, const Exchange& exchange) {
  RankVectors vectors(machine, exchange);
  const std::vector<Stream*> streams = streams_of(machine, exchange.devices);
  const auto enqueue = [&](int rank) { nccl.enqueue(rank, vectors.nccl_call(rank)); };
  const Timing timing = time_calls({}, streams, enqueue);
  vectors.check([&] { call_once(streams, enqueue); });
  return timing.median_us;
}

void compare_collectives(int ranks) {
  const std::unique_ptr<Machine> machine = open_divided_gpu(ranks);
  const int sms = std::min(machine->hardware().sms, kMostLanes);
  setenv("NCCL_MIN_CTAS", std::to_string(sms).c_str(), 0);  // NOLINT(concurrency-mt-unsafe): only NCCL reads it.
  const std::unique_ptr<Communicators> nccl = machine->open_nccl(ranks);
  std::printf("%d ranks of at most %d SMs, NCCL %s\n%14s %10s %9s %12s %9s %9s\n", ranks, sms,
              machine->software().nccl.c_str(), "", "KiB", "ring, us", "one-shot, us", "NCCL, us", "x NCCL's");
  for (const Collective collective : {Collective::kAllReduce, Collective::kAllGather, Collective::kReduceScatter}) {
    for (const std::int64_t bytes : {4 * kKiB, kMiB, 16 * kMiB, 256 * kMiB}) {
      const Exchange exchange{collective, Type::kFloat, bytes, ranks, ranks};
      const auto own_us = [&](Algorithm algorithm) {
        return time_own_collective(*machine, {}, exchange, algorithm, lanes_for(exchange, algorithm, sms)).median_us;
      };
      const double ring = own_us(Algorithm::kRing);
      const double one_shot = own_us(Algorithm::kOneShot);
      const double peer = nccl_us(*machine, *nccl, exchange);
      std::printf("%14s %10ld %9.1f %12.1f %9.1f %9.2f\n", name_of(collective), bytes / kKiB, ring, one_shot, peer,
                  peer / std::min(ring, one_shot));
    }
  }
}

/// The GEMM's time while devices 0 and 1 run what `enqueue` gives them, which must outlast a sample.
double gemm_beside_us(Machine& machine, Gemm& gemm, const Enqueue& enqueue) {
  const std::vector<Stream*> streams = streams_of(machine, 2);
  const Sampler sampler = [&](int batch) {
    std::future<void> other = std::async(std::launch::async, enqueue, 1);
    enqueue(0);
    other.get();
    const double us = gemm.sample(batch);
    require(streams[0]->busy(), "the all-reduce ended before the GEMMs");
    for (Stream* stream : streams) stream->wait();
    return us;
  };
  return gemm.time_and_check(Plan().gemm_effort, sampler).median_us;
}

/// How much a GEMM slows down beside the probe's all-reduce, and beside NCCL's, on this many SMs in all.
void compare_overlap(int sms) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started.
  for (const char* limit : {"NCCL_MIN_CTAS", "NCCL_MAX_CTAS"}) setenv(limit, std::to_string(sms / 2).c_str(), 1);
  const std::unique_ptr<Machine> machine = open_divided_gpu(3);
  const std::unique_ptr<Communicators> nccl = machine->open_nccl(2);
  const Exchange exchange{Collective::kAllReduce, Type::kFloat, 256 * kMiB * sms, 2, 2};
  const RankVectors vectors(*machine, exchange);
  OwnCollective ring(*machine, exchange, Algorithm::kRing, sms / 2, Plan().patience_ns);
  std::printf("%d SMs\n%20s %10s %18s %15s\n", sms, "GEMM", "alone, us", "x beside the ring", "x beside NCCL");
  for (const Shape shape : full_plan().overlap_shapes) {
    Gemm gemm(*machine, 2, Type::kBfloat16, shape);
    const double alone = gemm.time_alone(Plan().gemm_effort).median_us;
    const double own = gemm_beside_us(*machine, gemm, [&](int rank) { ring.enqueue(rank, machine->stream(rank)); });
    const double peer = gemm_beside_us(*machine, gemm, [&](int rank) { nccl->enqueue(rank, vectors.nccl_call(rank)); });
    std::printf("%6d %6d %6d %10.1f %18.2f %15.2f\n", shape.m, shape.n, shape.k, alone, own / alone, peer / alone);
  }
  ring.throw_if_stalled();
}

int compare(const std::vector<std::string>& words) {
  if (words.size() == 1 && words[0] == "copies") {
    compare_copies();
  } else if (words.size() == 2 && words[0] == "collectives") {
    compare_collectives(std::stoi(words[1]));
  } else if (words.size() == 2 && words[0] == "overlap") {
    compare_overlap(std::stoi(words[1]));
  } else {
    std::cerr << "usage: probe_peers copies | collectives RANKS | overlap SMS\n";
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace tenantsim::probe

int main(int argc, char** argv) {
  try {
    return tenantsim::probe::compare({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "probe_peers: " << error.what() << '\n';
    return 1;
  }
}
