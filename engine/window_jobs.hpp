// Runs jobs' steps during a window, and records when each job communicates.

#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/steps/every_step.hpp"
#include "engine/window.hpp"

namespace tenantsim {

/// The payload that an open transfer's busiest sender has sent since it was opened.
using SentBytes = std::function<double(TransferId, const Transfer&)>;

/// It stands between the runner of the steps and the real engine, where it sees every transfer begin and end.
class WindowJobs final : private TransferEngine {
 public:
  /// The arguments must outlive it.
  WindowJobs(EventQueue& events, TransferEngine& engine, SentBytes sent, std::span<const TimedJob> jobs,
             const Testbed& testbed);
  ~WindowJobs() override;

  /// Stops the jobs that still run.
  std::vector<JobActivity> finish();

 private:
  struct Player;
  struct Watched;

  TransferId open(const Transfer& transfer, std::function<void()> on_end) override;
  void send(TransferId id) override;
  void close(TransferId id) override;
  void set_share(TransferId id, double share) override;
  double alone_s(TransferId id) const override { return engine_.alone_s(id); }

  void start(Player& player, const Program& program);
  void stop(Player& player);
  void end_sending(Watched& watched, double bytes);

  EventQueue& events_;
  TransferEngine& engine_;
  SentBytes sent_;
  EveryStep runner_;
  std::vector<std::unique_ptr<Player>> players_;
  Player* starting_ = nullptr;                     ///< Whose transfers are being opened.
  std::vector<std::shared_ptr<Watched>> watched_;  ///< By transfer.
};

}  // namespace tenantsim
