#include "engine/window_jobs.hpp"

#include <algorithm>
#include <utility>

namespace tenantsim {

struct WindowJobs::Player {
  const TimedJob* job = nullptr;
  std::optional<Timer> begin;
  std::optional<Timer> end;
  RunId run;
  const Transfer* last_transfer = nullptr;  ///< Of the program that runs.
  int sending = 0;                          ///< Its transfers that are under way.
  Time sending_since;
  JobActivity activity;
};

struct WindowJobs::Watched {
  Player* player = nullptr;
  const Transfer* transfer = nullptr;
  std::optional<Time> sent_at;
  double whole_sends = 0;
};

WindowJobs::WindowJobs(EventQueue& events, TransferEngine& engine, SentBytes sent, std::span<const TimedJob> jobs,
                       const Testbed& testbed)
    : events_(events), engine_(engine), sent_(std::move(sent)), runner_(events, *this, testbed.jitter, testbed.seed) {
  for (const TimedJob& job : jobs) {
    Player& player = *players_.emplace_back(std::make_unique<Player>());
    player.job = &job;
    player.begin.emplace(events, Stage::kArrival, [this, &player] { start(player, player.job->first_step); })
        .set(job.start);
    player.end.emplace(events, Stage::kEnd, [this, &player] { stop(player); }).set(job.end);
  }
}

WindowJobs::~WindowJobs() = default;

void WindowJobs::start(Player& player, const Program& program) {
  starting_ = &player;
  player.last_transfer = nullptr;
  player.run = runner_.start(program, [this, &player] {
    stop(player);
    start(player, player.job->later_steps);
  });
}

void WindowJobs::stop(Player& player) {
  if (player.run.valid()) runner_.stop(std::exchange(player.run, {}));
}

TransferId WindowJobs::open(const Transfer& transfer, std::function<void()> on_end) {
  const auto watched = std::make_shared<Watched>(Watched{starting_, &transfer});
  starting_->last_transfer = &transfer;
  const TransferId id = engine_.open(transfer, [this, watched, on_end = std::move(on_end)] {
    ++watched->whole_sends;
    end_sending(*watched, watched->transfer->sender_bytes);
    Player& player = *watched->player;
    if (watched->transfer == player.last_transfer) player.activity.step_marks.push_back(events_.now());
    std::function<void()>{on_end}();  // Called through a copy, because it may close the transfer.
  });
  watched_.resize(std::max(watched_.size(), id.index() + 1));
  watched_[id.index()] = watched;
  return id;
}

/// The share is that of the job's whole step, also for what is left of its first.
void WindowJobs::set_share(TransferId id, double /*share*/) { engine_.set_share(id, starting_->job->share); }

void WindowJobs::send(TransferId id) {
  Watched& watched = *watched_[id.index()];
  watched.sent_at = events_.now();
  if (watched.player->sending++ == 0) watched.player->sending_since = events_.now();
  engine_.send(id);
}

void WindowJobs::close(TransferId id) {
  Watched& watched = *watched_[id.index()];
  if (watched.sent_at) {
    const Transfer& transfer = *watched.transfer;
    // Links inside nodes are not simulated, and only cap the rate.
    const double most = transfer.least_s > 0 ? (events_.now() - *watched.sent_at).seconds() / transfer.least_s : 1;
    end_sending(watched, std::clamp(sent_(id, transfer) - watched.whole_sends * transfer.sender_bytes, 0.0,
                                    std::min(1.0, most) * transfer.sender_bytes));
  }
  engine_.close(id);
}

void WindowJobs::end_sending(Watched& watched, double bytes) {
  watched.sent_at.reset();
  Player& player = *watched.player;
  JobActivity& activity = player.activity;
  activity.bytes += bytes;
  if (--player.sending > 0 || player.sending_since == events_.now()) return;
  activity.communicating += events_.now() - player.sending_since;
  if (!activity.spans.empty() && activity.spans.back().second == player.sending_since) {
    activity.spans.back().second = events_.now();
  } else if (activity.spans.size() < JobActivity::kMaxSpans) {
    activity.spans.emplace_back(player.sending_since, events_.now());
  }
}

std::vector<JobActivity> WindowJobs::finish() {
  std::vector<JobActivity> all;
  for (const std::unique_ptr<Player>& player : players_) {
    stop(*player);
    all.push_back(std::move(player->activity));
  }
  return all;
}

}  // namespace tenantsim
