#include <algorithm>
#include <cstdlib>
#include <map>

#include <fmt/core.h>

#include "io/import/site.hpp"
#include "io/import/slurm_lines.hpp"
#include "io/snapshot/job_record.hpp"
#include "io/snapshot/readers.hpp"
#include "io/snapshot/site_clock.hpp"
#include "io/text/dates.hpp"
#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// The Key=Value words of one job. Methods throw ValueError.
class ShownJob {
 public:
  explicit ShownJob(int line) : line_(line) {}

  int line() const { return line_; }

  void add_line(std::string_view line) {
    // A job's name is free text, and comes before most keys. Other free text comes after them, so the first value of a
    // key is kept.
    if (const std::size_t name = line.find(" JobName="); line.starts_with("JobId=") && name != std::string_view::npos) {
      const std::size_t end = std::min(line.find(" UserId=", name), line.size());
      add_words(line.substr(0, name));
      const std::string_view pair = line.substr(name, end - name);
      values_.try_emplace("JobName", pair.substr(pair.find('=') + 1));
      line.remove_prefix(end);
    }
    add_words(line);
  }

  SlurmJobRecord record(Hostlists& hostlists) const {
    for (const char* key : {"JobState", "SubmitTime", "TimeLimit", "NumNodes"}) {
      if (text(key).empty())
        throw ValueError(fmt::format("this job has no {}. Save the whole output of scontrol.", key));
    }
    const std::string tasks = text("ArrayTaskId");
    const bool is_one_task = !tasks.empty() && tasks.find_first_not_of(kDecimalDigits) == std::string::npos;
    SlurmJobRecord record{.job = plain_fields(),
                          .states = {text("JobState")},
                          .waiting_tasks = is_one_task ? "" : tasks,
                          .nodes = text("NodeList"),
                          .required_nodes = text("ReqNodeList"),
                          .excluded_nodes = text("ExcNodeList"),
                          .requested_tres = text(values_.contains("TRES") ? "TRES" : "ReqTRES"),
                          .allocated_tres = text(values_.contains("TRES") ? "TRES" : "AllocTRES"),
                          .gres_per_job = text("TresPerJob"),
                          .gres_per_node = text("TresPerNode"),
                          .gres_per_socket = text("TresPerSocket"),
                          .gres_per_task = text("TresPerTask"),
                          .cpus_per_gres = text("CpusPerTres"),
                          .megabytes_per_gres = text("MemPerTres"),
                          .node_count = count("NumNodes"),
                          .cpus = count("NumCPUs"),
                          .tasks = count("NumTasks"),
                          .cpus_per_task = count("CPUs/Task"),
                          .sockets_per_node = count("Socks/Node"),
                          .memory_per_node_bytes = memory("MinMemoryNode"),
                          .memory_per_cpu_bytes = memory("MinMemoryCPU")};
    if (is_one_task) record.job.task = count("ArrayTaskId");
    for (const auto& [nodes, gres] : details_)
      record.gres_on_nodes.insert(record.gres_on_nodes.end(), hostlists.expand(nodes).size(), gres);
    return record;
  }

  std::int64_t last_evaluation_s() const { return time("LastSchedEval"); }
  /// For a running job that was never suspended, its start plus its runtime.
  std::optional<std::int64_t> ran_until_s() const {
    const std::string ran = text("JobState") == "RUNNING" ? text("RunTime") : "";
    if (ran.empty() || ran == "INVALID" || time("SuspendTime") != 0) return std::nullopt;
    return time("StartTime") + slurm_time(ran, "RunTime").ns / kSecond.ns;
  }

 private:
  void add_words(std::string_view line) {
    for (const std::string& word : split_words(line, " \t")) {
      const std::size_t equals = word.find('=');
      if (equals == std::string::npos) continue;
      const std::string key = word.substr(0, equals);
      std::string value = word.substr(equals + 1);
      if (key == "Nodes") {
        details_.emplace_back(std::move(value), "");
      } else if (key == "GRES" && !details_.empty()) {
        details_.back().second = std::move(value);
      } else {
        values_.try_emplace(key, std::move(value));
      }
    }
  }

  std::string text(const char* key) const {
    const auto found = values_.find(key);
    return found == values_.end() || is_one_of(found->second, {"(null)", "N/A", "*"}) ? "" : found->second;
  }
  /// Of a range such as 2-4, the least.
  std::optional<int> count(const char* key) const {
    const std::string value = text(key);
    if (value.empty()) return std::nullopt;
    return static_cast<int>(slurm_number(value.substr(0, value.find('-')), key, 1e9));
  }
  std::int64_t id(const char* key) const { return text(key).empty() ? 0 : parse_whole_number(text(key), key, 0x1p32); }
  std::optional<double> memory(const char* key) const {
    return text(key).empty() ? std::nullopt : std::optional(slurm_memory_bytes(text(key), key));
  }
  std::int64_t time(const char* key) const {
    const std::string value = text(key);
    if (is_missing_time(value)) return 0;
    if (const std::optional<StatedTime> stated = parse_stated_time(value)) return stated->clock_s;
    throw ValueError(
        fmt::format("{}: {} is not a time such as 2025-03-14T08:00:00. Run scontrol without SLURM_TIME_FORMAT.", key,
                    quote(value)));
  }

  SnapshotJob plain_fields() const {
    const std::string user = text("UserId");
    SnapshotJob job{.line = line_,
                    .number = id("JobId"),
                    .leader = std::max(id("ArrayJobId"), id("HetJobId")),
                    .component = count("HetJobOffset"),
                    .throttle = count("ArrayTaskThrottle"),
                    .name = text("JobName"),
                    .user = user.substr(0, user.find('(')),
                    .account = text("Account"),
                    .partition = text("Partition"),
                    .qos = text("QOS"),
                    .reservation = text("Reservation"),
                    .constraint = text("Features"),
                    .dependency = text("Dependency"),
                    .reason = text("Reason"),
                    .nice = static_cast<int>(std::clamp(to_number(text("Nice")).value_or(0), -2e9, 2e9)),
                    .priority = to_number(text("Priority")),
                    .submit_s = time("SubmitTime"),
                    .eligible_s = time("EligibleTime"),
                    .accrue_s = time("AccrueTime"),
                    .start_s = time("StartTime"),
                    .suspend_s = time("SuspendTime"),
                    .ran_before_s = count("SecsPreSuspend").value_or(0)};
    if (!is_one_of(text("TimeLimit"), {"UNLIMITED", "Partition_Limit"}))
      job.limit = slurm_time(text("TimeLimit"), "TimeLimit");
    job.resources.segment_nodes = count("SegmentSize").value_or(0);
    job.resources.exclusive = text("OverSubscribe") == "NO" || text("Exclusive") == "NODE";
    return job;
  }

  int line_;
  std::map<std::string, std::string, std::less<>> values_;
  std::vector<std::pair<std::string, std::string>>
      details_;  ///< With --details: host lists, and the GRES of each host.
};

/// Every running job has run until now. One that seems to be an hour off, against the one that started last, started
/// before a daylight-saving change, and its dates are moved to today's clock. `ran_until_s` is by position.
void settle_present_clock(const std::map<std::size_t, std::int64_t>& ran_until_s, QueueSnapshot& queue) {
  constexpr std::int64_t kHourS = 3600;
  constexpr std::int64_t kTimeToPrintS = 60;
  if (ran_until_s.empty()) return;
  const auto start_of = [&](const auto& entry) { return queue.jobs[entry.first].start_s; };
  const std::int64_t now_s = std::ranges::max_element(ran_until_s, {}, start_of)->second;
  for (const auto& [position, until_s] : ran_until_s) {
    const bool is_hour_off = std::abs(std::abs(now_s - until_s) - kHourS) <= kTimeToPrintS;
    const std::int64_t shift_s = is_hour_off ? (now_s > until_s ? kHourS : -kHourS) : 0;
    queue.jobs[position].submit_s += shift_s;
    queue.jobs[position].start_s += shift_s;
    queue.latest_s = std::max(queue.latest_s, until_s + shift_s);
  }
}

}  // namespace

QueueSnapshot read_scontrol_jobs(const TextFile& file) {
  QueueSnapshot queue{.file = file.name, .has_local_times = true};
  Hostlists hostlists;
  std::optional<ShownJob> job;
  std::map<std::size_t, std::int64_t> ran_until_s;
  const auto finish_job = [&] {
    if (!job) return;
    try {
      const std::size_t position = queue.jobs.size();
      add_job_record(job->record(hostlists), hostlists, queue);
      queue.latest_s = std::max(queue.latest_s, job->last_evaluation_s());
      if (const std::optional<std::int64_t> until_s = job->ran_until_s(); until_s && position < queue.jobs.size())
        ran_until_s.emplace(position, *until_s);
    } catch (const ValueError& error) {
      throw InputError(fmt::format("{}:{}: {}", file.name, job->line(), error.what()));
    }
  };
  std::string_view rest = file.text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim(take_line(rest));
    if (line.starts_with("JobId=")) {
      finish_job();
      job.emplace(number);
    }
    if (job) job->add_line(line);
  }
  finish_job();
  settle_present_clock(ran_until_s, queue);
  finish_queue(queue);
  return queue;
}

}  // namespace tenantsim
