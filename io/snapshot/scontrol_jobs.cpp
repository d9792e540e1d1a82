#include <algorithm>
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

  /// The last moment that it shows to have passed.
  std::int64_t latest_s() const {
    const std::string ran = text("JobState") == "RUNNING" ? text("RunTime") : "";
    const bool has_run = !ran.empty() && ran != "INVALID";
    return std::max(time("LastSchedEval"),
                    has_run ? time("StartTime") + slurm_time(ran, "RunTime").ns / kSecond.ns : 0);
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
                    .start_s = time("StartTime")};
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

}  // namespace

QueueSnapshot read_scontrol_jobs(const TextFile& file) {
  QueueSnapshot queue{.file = file.name, .has_local_times = true};
  Hostlists hostlists;
  std::optional<ShownJob> job;
  const auto finish_job = [&] {
    if (!job) return;
    try {
      add_job_record(job->record(hostlists), hostlists, queue);
      queue.latest_s = std::max(queue.latest_s, job->latest_s());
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
  finish_queue(queue);
  return queue;
}

}  // namespace tenantsim
