#include "studies/forecast/asked_jobs.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "io/snapshot/readers.hpp"
#include "io/text/words.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

std::set<std::string> items_of_lists(const std::vector<std::string>& lists) {
  const std::vector<std::string> items = split_words(join(lists, ","), ", ");
  return {items.begin(), items.end()};
}

/// The pairs of a user and an account that the files show, with the most recently used last.
std::vector<std::pair<std::string, std::string>> known_associations(const SnapshotFiles& files, const Trace& history,
                                                                    const Scenario& scenario) {
  std::vector<std::pair<std::string, std::string>> known;
  for (const auto& [name, tenant] : scenario.tenants) {
    const std::size_t slash = name.find('/');
    known.emplace_back(slash == std::string::npos ? "" : name.substr(name.rfind('/') + 1), name.substr(0, slash));
  }
  for (const ShareUsage& row : files.usage.value_or(std::vector<ShareUsage>()))
    known.emplace_back(row.user, row.account);
  for (const JobRequest& job : history.jobs) known.emplace_back(job.user, job.tenant);
  for (const SnapshotJob& job : files.queue.jobs) known.emplace_back(job.user, job.account);
  return known;
}

std::string account_to_submit_to(const SnapshotJob& job, const std::vector<std::pair<std::string, std::string>>& known,
                                 const std::string& place) {
  std::set<std::string> accounts;
  std::string latest_of_user;
  for (const auto& [user, account] : known) {
    accounts.insert(account);
    if (!user.empty() && user == job.user) latest_of_user = account;
  }
  if (!job.account.empty()) {
    if (accounts.empty() || accounts.contains(job.account)) return job.account;
    throw InputError(fmt::format("{}: the files show no account {}. {}", place, quote(job.account),
                                 suggest(job.account, {accounts.begin(), accounts.end()})));
  }
  if (!latest_of_user.empty()) return latest_of_user;
  if (accounts.size() <= 1) return accounts.empty() ? "" : *accounts.begin();
  throw InputError(
      job.user.empty()
          ? fmt::format("{}: a job's wait depends on whose it is. Add --user NAME, or sbatch's --account.", place)
          : fmt::format("{}: the files show no account of the user {}. Add sbatch's --account.", place,
                        quote(job.user)));
}

}  // namespace

void add_submissions(const ForecastRequest& request, const Trace& history, const Scenario& scenario,
                     const SnapshotMoment& now, SnapshotFiles& files) {
  std::vector<TextFile> submissions;
  submissions.reserve(files.batch_scripts.size() + request.submissions.size());
  for (const TextFile& script : files.batch_scripts) submissions.push_back({script.name, sbatch_options_in(script)});
  for (const std::string& options : request.submissions) submissions.push_back({"command line: --submit", options});
  if (submissions.empty()) return;
  const auto known = known_associations(files, history, scenario);
  const std::vector<std::string> users = split_words(join(request.users, ","), ", ");
  for (std::size_t index = 0; index < submissions.size(); ++index) {
    const auto& [place, options] = submissions[index];
    QueueSnapshot added =
        read_sbatch_options(options, submissions.size() == 1 ? "new" : fmt::format("new-{}", index + 1), place, now);
    std::string account;
    for (SnapshotJob& job : added.jobs) {
      if (job.user.empty() && !users.empty()) job.user = users.front();
      if (&job == &added.jobs.front()) account = account_to_submit_to(job, known, place);
      job.account = account;
      files.queue.jobs.push_back(job);
    }
    std::ranges::move(added.warnings, std::back_inserter(files.queue.warnings));
  }
}

std::vector<std::size_t> asked_jobs(const ForecastRequest& request, const QueueSnapshot& queue) {
  const bool has_new = !queue.jobs.empty() && queue.jobs.back().state == SnapshotJob::State::kNotSubmitted;
  const std::set<std::string> users = has_new ? std::set<std::string>() : items_of_lists(request.users);
  const std::set<std::string> ids = items_of_lists(request.jobs);
  const bool asks_for_all = !has_new && users.empty() && ids.empty();
  std::set<std::string> missing = ids;
  std::vector<std::size_t> asked;
  for (std::size_t position = 0; position < queue.jobs.size(); ++position) {
    const SnapshotJob& job = queue.jobs[position];
    if (!job.waits()) continue;
    const std::string leader = std::to_string(job.leader);
    missing.erase(job.id);
    missing.erase(leader);
    if (asks_for_all || job.state == SnapshotJob::State::kNotSubmitted || users.contains(job.user) ||
        ids.contains(job.id) || ids.contains(leader))
      asked.push_back(position);
  }
  if (missing.empty()) return asked;
  const auto other = std::ranges::find(queue.jobs, *missing.begin(), &SnapshotJob::id);
  throw InputError(fmt::format("command line: --job: the job {} {}. Name a job that is waiting.",
                               quote(*missing.begin()),
                               other == queue.jobs.end() ? "is not in " + queue.file : "has already started"));
}

}  // namespace tenantsim
