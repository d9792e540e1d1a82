#pragma once

#include <atomic>
#include <barrier>
#include <chrono>
#include <cstdint>
#include <deque>
#include <thread>
#include <vector>

#include "bodies/launches.hpp"
#include "host/numbers.hpp"

namespace tenantsim::probe {

/// A barrier that also says whether every thread voted yes.
class Ballot {
 public:
  explicit Ballot(int threads) : barrier_(threads, Count{this}) {}

  bool vote(bool yes) {
    if (!yes) vetoed_ = true;
    barrier_.arrive_and_wait();
    return carried_;
  }

 private:
  struct Count {
    Ballot* ballot;
    void operator()() const noexcept { ballot->carried_ = !ballot->vetoed_.exchange(false); }
  };

  std::atomic<bool> vetoed_ = false;
  bool carried_ = false;
  std::barrier<Count> barrier_;
};

/// The Block of bodies/flags.hpp, with a real thread for each of the GPU's. It orders memory no more strongly than
/// the GPU's does, so ThreadSanitizer can judge the bodies' signalling.
class ThreadBlock {
 public:
  ThreadBlock(int index, int thread, int threads, Ballot& ballot)
      : index_(index), thread_(thread), threads_(threads), ballot_(&ballot) {}

  int index() const { return index_; }
  int thread() const { return thread_; }
  int threads() const { return threads_; }
  void sync() const { all(true); }
  bool all(bool mine) const { return ballot_->vote(mine); }

  static std::uint64_t acquire(const Flag* flag) {
    std::this_thread::yield();  // There are far more threads than cores.
    return std::atomic_ref(const_cast<Flag*>(flag)->value).load(std::memory_order_acquire);
  }
  static void release(Flag* flag, std::uint64_t value) {
    std::atomic_ref(flag->value).store(value, std::memory_order_release);
  }
  static std::int64_t now_ns() {
    return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  }

  template <Type kType>
  static std::uint32_t add(std::uint32_t a, std::uint32_t b) {
    const std::uint32_t low = encode(kType, decode(kType, a) + decode(kType, b));
    if (kType == Type::kFloat) return low;
    return low | encode(kType, decode(kType, a >> 16U) + decode(kType, b >> 16U)) << 16U;
  }

 private:
  int index_;
  int thread_;
  int threads_;
  Ballot* ballot_;
};

/// Runs a body on every thread of a grid at once, and waits for them.
template <class Body>
void run_grid(int blocks, int threads, const Body& body) {
  std::deque<Ballot> ballots;
  std::vector<std::jthread> running;
  for (int index = 0; index < blocks; ++index) {
    Ballot& ballot = ballots.emplace_back(threads);
    for (int thread = 0; thread < threads; ++thread)
      running.emplace_back(body, ThreadBlock(index, thread, threads, ballot));
  }
}

}  // namespace tenantsim::probe
