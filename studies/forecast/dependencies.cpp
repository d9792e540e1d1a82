#include "studies/forecast/dependencies.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include <fmt/core.h>

#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kMostDependencyLinks = 5'000'000;

class DependencyResolver {
 public:
  DependencyResolver(const QueueSnapshot& queue, const ObservedJobs& observed, const SnapshotMoment& moment)
      : jobs_(queue.jobs), moment_(moment) {
    for (std::size_t past = 0; past < observed.history.size(); ++past) {
      const std::string_view id = observed.history[past].id;
      const Time start = observed.jobs[observed.first_of_history() + past].start.value();
      for (const std::string_view name : {id, id.substr(0, id.find_first_of("_+"))}) {
        Time& last = logged_starts_.try_emplace(name, start).first->second;
        last = std::max(last, start);
      }
    }
    for (std::size_t index = 0; index < jobs_.size(); ++index) {
      const SnapshotJob& job = jobs_[index];
      const std::string leader = std::to_string(job.leader);
      named_[leader].push_back(index);
      if (job.id != leader) named_[job.id].push_back(index);
      if (job.number != job.leader) named_[std::to_string(job.number)].push_back(index);
      if (job.state != SnapshotJob::State::kEnded) namesakes_[{job.user, job.name}].push_back(index);
    }
  }

  /// Reads a list such as afterok:12(unfulfilled),afterany:13_*(unfulfilled).
  OpenDependencies of(std::size_t index) const {
    const SnapshotJob& job = jobs_[index];
    OpenDependencies open;
    const bool any_will_do = has_substring(job.dependency, "?");
    for (const std::string& item : split_words(job.dependency, ",?")) {
      if (any_will_do) open = {};
      add_item(index, item, open);
      if (any_will_do && open.obstacle.empty()) break;
    }
    if (job.reason == "DependencyNeverSatisfied") open.obstacle = kFailed;
    return open;
  }

 private:
  static constexpr std::string_view kFailed = "has a dependency that can never be met";

  void add_item(std::size_t index, std::string_view item, OpenDependencies& open) const {
    const SnapshotJob& job = jobs_[index];
    if (item.ends_with("(failed)")) open.obstacle = kFailed;
    if (item.ends_with("(failed)") || item.ends_with("(fulfilled)")) return;
    const std::vector<std::string> words = split(item.substr(0, item.find('(')), ':');
    std::string kind = words.front();
    if (kind == "singleton") return add_namesakes(index, open);
    const bool is_task_by_task = kind == "aftercorr";
    if (is_task_by_task) kind = "afterok";
    if (kind == "afterburstbuffer") kind = "afterany";
    if (!is_one_of(kind, {"after", "afterany", "afterok", "afternotok"})) {
      open.obstacle = fmt::format("has the dependency {}, which is not simulated", quote(item));
      return;
    }
    for (std::size_t word = 1; word < words.size(); ++word) {
      std::string name = replace_all(words[word].substr(0, words[word].find('+')), "_*", "");
      if (is_task_by_task && job.task) name += fmt::format("_{}", *job.task);
      const Duration delay = kind == "after" ? delay_in(words[word]) : Duration{};
      const auto logged = delay > Duration{} ? logged_starts_.find(name) : logged_starts_.end();
      if (logged != logged_starts_.end()) wait_until(logged->second + delay, open);
      if (const auto others = named_.find(name); others != named_.end()) {
        for (const std::size_t other : others->second) {
          if (other != index) add_link({kind, other, delay}, open);
        }
      } else if (!is_task_by_task && logged == logged_starts_.end()) {
        // Slurm drops a dependency once it is met, so this is a job that the snapshot does not show.
        open.obstacle = fmt::format("waits for the job {}, which is not in the queue", printable(name));
      }
    }
  }

  /// The minutes of ID+MINUTES.
  static Duration delay_in(std::string_view word) {
    constexpr double kMostMinutes = 1e7;
    const std::size_t plus = word.find('+');
    if (plus == std::string_view::npos) return {};
    return kMinute * std::llround(std::clamp(to_number(word.substr(plus + 1)).value_or(0), 0.0, kMostMinutes));
  }

  static void wait_until(Time time, OpenDependencies& open) {
    open.earliest = std::max(open.earliest.value_or(time), time);
  }

  void add_link(const OpenDependencies::Link& link, OpenDependencies& open) const {
    const SnapshotJob& other = jobs_[link.job];
    if (link.delay > Duration{} && !other.waits()) {
      wait_until(since_snapshot(other.start_s == 0 ? other.submit_s : other.start_s, moment_) + link.delay, open);
    } else if (other.state != SnapshotJob::State::kEnded) {
      open.links.push_back(link);
    }
  }

  /// It waits for its user's earlier jobs of the same name. An earlier singleton already waits for those before it.
  void add_namesakes(std::size_t index, OpenDependencies& open) const {
    const std::vector<std::size_t>& all = namesakes_.at({jobs_[index].user, jobs_[index].name});
    for (auto earlier = std::make_reverse_iterator(std::ranges::lower_bound(all, index)); earlier != all.rend();
         ++earlier) {
      const SnapshotJob& other = jobs_[*earlier];
      if (other.component && other.leader == jobs_[index].leader) continue;
      open.links.push_back({"afterany", *earlier});
      if (has_substring(other.dependency, "singleton")) break;
    }
  }

  const std::vector<SnapshotJob>& jobs_;
  const SnapshotMoment& moment_;
  std::unordered_map<std::string_view, Time> logged_starts_;  ///< Of an array, the last.
  std::unordered_map<std::string, std::vector<std::size_t>> named_;
  std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> namesakes_;
};

}  // namespace

std::vector<OpenDependencies> open_dependencies(const QueueSnapshot& queue, const ObservedJobs& observed,
                                                const SnapshotMoment& moment) {
  const DependencyResolver resolver(queue, observed, moment);
  std::vector<OpenDependencies> all(queue.jobs.size());
  std::size_t links = 0;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (!queue.jobs[index].waits()) continue;
    all[index] = resolver.of(index);
    links += all[index].links.size();
    if (links > kMostDependencyLinks) {
      throw InputError(fmt::format("{}:{}: the jobs and tasks have over {} dependencies. Give a part of the queue.",
                                   queue.file, queue.jobs[index].line, with_commas(kMostDependencyLinks)));
    }
  }
  return all;
}

}  // namespace tenantsim
