#include "tests/kernels/thread_machine.hpp"

#include <atomic>
#include <cstring>
#include <functional>
#include <future>
#include <map>
#include <set>

#include <gtest/gtest.h>

#include "bodies/collectives.hpp"
#include "bodies/dispatch.hpp"
#include "host/errors.hpp"
#include "tests/kernels/thread_block.hpp"

namespace tenantsim::probe {

namespace {

/// Few and odd, so that no stride divides a size by luck.
constexpr int kThreads = 3;

/// Who owns each allocation, and who may reach whom.
struct AddressSpace {
  std::map<const void*, int> owners;
  std::set<std::pair<int, int>> connections;

  void expect_reach(int device, const void* allocation) const {
    if (allocation == nullptr) return;
    const int owner = owners.at(allocation);
    EXPECT_TRUE(owner == device || connections.contains({device, owner})) << device << " cannot reach " << owner;
  }
};

void multiply(const GemmLaunch& launch, int rows) {
  const auto [m, n, k] = launch.shape;
  const std::int64_t size = bytes_of(launch.type);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int l = 0; l < k; ++l)
        sum += read_number(launch.type, launch.input + (i * k + l) * size) *
               read_number(launch.type, launch.weights + (j * k + l) * size);
      write_bits(launch.type, encode(launch.type, sum), launch.output + (i * n + j) * size);
    }
  }
}

class ThreadStream : public Stream {
 public:
  ThreadStream(int device, const MachineTraits& traits, const AddressSpace& addresses)
      : device_(device), traits_(traits), addresses_(addresses) {}

  void enqueue(std::function<void()> work) {
    last_ = std::async(std::launch::async, [earlier = std::move(last_), work = std::move(work)]() mutable {
      if (earlier.valid()) earlier.get();
      work();
    });
  }

  void copy(std::byte* to, const std::byte* from, std::int64_t bytes) override {
    // The probe's own filling and checking must stay sound, and those have one end outside the machine's memory.
    const bool measured = addresses_.owners.contains(to) && addresses_.owners.contains(from);
    enqueue([=, bytes = measured ? shortened(bytes, 4) : bytes] { std::memcpy(to, from, bytes); });
  }

  void launch_empty() override {
    enqueue([] {});
  }

  void launch(const CopyLaunch& given) override {
    CopyLaunch launch = given;
    launch.bytes = shortened(launch.bytes, 4);
    enqueue([launch] {
      Ballot unused(1);
      for (int index = 0; index < launch.blocks(); ++index)
        for (int thread = 0; thread < CopyLaunch::kThreads; ++thread)
          copy_body(ThreadBlock(index, thread, CopyLaunch::kThreads, unused), launch);
    });
  }

  void launch(const CollectiveLaunch& given) override {
    if (traits_.deaf_device == device_) return;
    CollectiveLaunch launch = given;
    launch.bytes = shortened(launch.bytes, 4);
    for (const RankMemory& memory : launch.memory)
      for (const void* allocation :
           std::array<const void*, 4>{memory.input, memory.scratch, memory.output, memory.flags})
        addresses_.expect_reach(device_, allocation);
    with_constants(launch.type, launch.algorithm, [&](auto type, auto algorithm) {
      start(launch.local_ranks * launch.lanes, kThreads, [launch](const ThreadBlock& block) {
        collective_body<decltype(type)::value, decltype(algorithm)::value>(block, launch);
      });
    });
    if (traits_.launches_block) wait();
  }

  void launch(const RoundTripLaunch& given) override {
    if (traits_.deaf_device == device_) return;
    RoundTripLaunch launch = given;
    launch.trips = shortened(launch.trips, 1);
    for (const Flag* flag : launch.flags) addresses_.expect_reach(device_, flag);
    start(launch.local_sides, 1, [launch](const ThreadBlock& block) { round_trip_body(block, launch); });
  }

  void launch(const GemmLaunch& launch) override {
    enqueue([launch, rows = shortened(launch.shape.m, 1)] { multiply(launch, rows); });
  }

  void hold(std::int64_t nanoseconds) override {
    const HoldLaunch launch{&releases_, ++holds_,
                            traits_.ignores_time_limit_of_holds ? std::int64_t{1} << 60 : nanoseconds};
    start(1, 1, [launch](const ThreadBlock& block) { hold_body(block, launch); });
  }
  void release() override { ThreadBlock::release(&releases_, holds_); }

  void start_clock() override {
    enqueue([this] { start_ns_ = ThreadBlock::now_ns(); });
  }
  void stop_clock() override {
    enqueue([this] { stop_ns_ = ThreadBlock::now_ns(); });
    if (traits_.launches_block) wait();
  }
  double clock_us() override {
    wait();
    return static_cast<double>(stop_ns_ - start_ns_) / 1e3;
  }
  bool busy() override { return last_.valid() && last_.wait_for(std::chrono::seconds(0)) != std::future_status::ready; }
  void wait() override {
    if (last_.valid()) last_.get();
  }

 private:
  std::int64_t shortened(std::int64_t size, int by) const { return traits_.stops_short ? size - by : size; }

  void start(int blocks, int threads, const std::function<void(const ThreadBlock&)>& body) {
    EXPECT_LE(blocks, traits_.sms);
    enqueue([=] { run_grid(blocks, threads, body); });
  }

  Flag releases_{};
  std::uint64_t holds_ = 0;
  int device_;
  const MachineTraits& traits_;
  const AddressSpace& addresses_;
  std::int64_t start_ns_ = 0;
  std::int64_t stop_ns_ = 0;
  std::future<void> last_;
};

/// What NCCL's manual says each call does.
class ThreadCommunicators : public Communicators {
 public:
  ThreadCommunicators(std::deque<ThreadStream>& streams, int ranks, const MachineTraits& traits)
      : streams_(streams), traits_(traits), sent_(ranks), barrier_(ranks) {}

  void enqueue(int rank, const NcclCall& call) override {
    if (rank == traits_.failing_rank && call.collective == Collective::kAllGather) {
      failed_ = true;
      if (traits_.report == MachineTraits::Report::kFromTheCall) throw std::runtime_error("NCCL: unhandled error");
      return;
    }
    streams_[rank].enqueue([this, rank, call] {
      sent_[rank] = reinterpret_cast<const float*>(call.send);
      barrier_.arrive_and_wait();
      const bool from_each = call.collective == Collective::kAllGather || call.collective == Collective::kAllToAll;
      for (std::int64_t i = 0; i < call.count * (from_each ? std::ssize(sent_) : 1); ++i)
        reinterpret_cast<float*>(call.receive)[i] = received(call, rank, i);
      barrier_.arrive_and_wait();
    });
  }

  void throw_if_failed() override {
    if (failed_ && traits_.report == MachineTraits::Report::kLater) throw std::runtime_error("NCCL: remote error");
  }

 private:
  float received(const NcclCall& call, int rank, std::int64_t i) const {
    if (call.collective == Collective::kAllGather) return sent_[i / call.count][i % call.count];
    if (call.collective == Collective::kAllToAll) return sent_[i / call.count][rank * call.count + i % call.count];
    if (call.collective == Collective::kBroadcast) return sent_[0][i];
    if (call.collective == Collective::kSendRecv) return rank == 0 ? sent_.back()[i] : sent_[rank - 1][i];
    float sum = 0;
    for (const float* sent : sent_) sum += sent[call.collective == Collective::kAllReduce ? i : rank * call.count + i];
    return sum;
  }

  std::deque<ThreadStream>& streams_;
  const MachineTraits& traits_;
  std::atomic<bool> failed_ = false;
  std::vector<const float*> sent_;
  std::barrier<> barrier_;
};

class ThreadMachine : public Machine {
 public:
  explicit ThreadMachine(const MachineTraits& traits) : traits_(traits), urgent_(0, traits_, addresses_) {
    for (int device = 0; device < traits.gpus; ++device) streams_.emplace_back(device, traits_, addresses_);
  }

  Hardware hardware() const override { return {"threads", traits_.gpus, traits_.sms, 1LL << 36, "0.0"}; }
  Software software() const override { return {"0.0", traits_.has_nccl ? "0.0.0" : ""}; }

  Memory allocate(int device, std::int64_t bytes) override {
    if (bytes > traits_.largest_allocation) throw Unmeasurable("out of memory");
    static constexpr std::align_val_t kAlignment{256};
    auto* memory = static_cast<std::byte*>(operator new(bytes, kAlignment));
    addresses_.owners[memory] = device;
    return {memory, [this](std::byte* allocated) {
              addresses_.owners.erase(allocated);
              operator delete(allocated, kAlignment);
            }};
  }

  bool connect(int a, int b) override {
    if (std::max(a, b) >= traits_.peers) return false;
    addresses_.connections.insert({{a, b}, {b, a}});
    return true;
  }
  Stream& stream(int device) override { return streams_.at(device); }
  Stream& urgent_stream() override { return urgent_; }
  std::unique_ptr<Communicators> open_nccl(int ranks) override {
    return std::make_unique<ThreadCommunicators>(streams_, ranks, traits_);
  }

 private:
  MachineTraits traits_;
  AddressSpace addresses_;
  std::deque<ThreadStream> streams_;
  ThreadStream urgent_;
};

}  // namespace

std::unique_ptr<Machine> thread_machine(const MachineTraits& traits) { return std::make_unique<ThreadMachine>(traits); }

}  // namespace tenantsim::probe
