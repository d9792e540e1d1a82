// Slurm 22.05 prints plain numbers, null for one that is not set, and a word for a state. From 23.02 on, more and more
// numbers are {"set": true, "infinite": false, "number": 5}, and states and flags are lists of words.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "io/snapshot/job_record.hpp"
#include "io/snapshot/readers.hpp"
#include "io/text/json.hpp"
#include "io/text/json_records.hpp"
#include "io/text/unicode.hpp"
#include "io/text/words.hpp"
#include "metrics/table/checked_json.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Reads the members of one object. One that is absent counts as not set. Throws ValueError.
class SlurmJsonObject {
 public:
  explicit SlurmJsonObject(const nlohmann::json& json) : json_(json) {}

  SlurmJsonObject operator[](const char* key) const { return SlurmJsonObject(member(key)); }

  /// Nothing if it is infinite or not set.
  std::optional<double> number(const char* key, double least, double most) const {
    const nlohmann::json* value = &member(key);
    if (value->is_object()) {
      const SlurmJsonObject parts(*value);
      if (parts.member("set") == false || parts.member("infinite") == true) return std::nullopt;
      value = &parts.member("number");
    }
    // The "complex" layouts spell infinity out, and the first ones let Slurm's NO_VAL and INFINITE through.
    if (value->is_null() || *value == "Infinity" || *value == 0xfffffffeU || *value == 0xffffffffU) return std::nullopt;
    if (value->is_number() && value->get<double>() >= least && value->get<double>() <= most)
      return value->get<double>();
    throw ValueError(fmt::format("{} is not a number from {:.0f} to {:.0f}.", key, least, most));
  }
  std::optional<int> count(const char* key) const {
    const std::optional<double> value = number(key, 0, 1e9);
    return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
  }
  std::int64_t id(const char* key) const { return std::llround(number(key, 0, 0x1p32).value_or(0)); }
  std::int64_t time(const char* key) const { return std::llround(number(key, 0, 1e12).value_or(0)); }
  std::optional<double> megabytes(const char* key) const {
    const std::optional<double> value = number(key, 0, 1e12);
    return value ? std::optional(*value * kSlurmMegabyte) : std::nullopt;
  }

  /// A list of words, or one word.
  std::vector<std::string> words(const char* key) const {
    std::vector<std::string> all;
    for (const nlohmann::json& item : member(key)) {  // A value that is no list gives itself.
      if (item.is_structured()) throw ValueError(fmt::format("{} is not text.", key));
      all.push_back(item.is_string() ? item.get<std::string>() : item.dump());
    }
    return all;
  }
  std::string text(const char* key) const {
    const std::string all = join(words(key), ",");
    return all == "(null)" ? "" : all;
  }
  bool has_word(const char* key, std::initializer_list<std::string_view> any) const {
    return std::ranges::any_of(words(key), [&](const std::string& word) { return is_one_of(lower(word), any); });
  }
  const nlohmann::json& member(const char* key) const {
    static const nlohmann::json absent;
    const auto found = json_.find(key);
    return found == json_.end() ? absent : *found;
  }

 private:
  const nlohmann::json& json_;
};

SnapshotJob plain_fields_in_json(const SlurmJsonObject& in) {
  SnapshotJob job{.number = in.id("job_id"),
                  .name = in.text("name"),
                  .user = in.text("user_name"),
                  .account = in.text("account"),
                  .partition = in.text("partition"),
                  .qos = in.text("qos"),
                  .reservation = in.text("resv_name"),
                  .constraint = in.text("features"),
                  .dependency = in.text("dependency"),
                  .reason = in.text("state_reason"),
                  .priority = in.number("priority", 0, 0x1p32),
                  .submit_s = in.time("submit_time"),
                  .eligible_s = in.time("eligible_time"),
                  .accrue_s = in.time("accrue_time"),
                  .start_s = in.time("start_time"),
                  .suspend_s = in.time("suspend_time"),
                  .ran_before_s = in.time("pre_sus_time")};
  if (job.number == 0 || job.submit_s == 0) throw ValueError("the job has no job_id or no submit_time.");
  if (job.user.empty()) job.user = in.text("user_id");
  // Some versions print a negative nice value as an unsigned one.
  job.nice = static_cast<std::int32_t>(std::llround(in.number("nice", -0x1p31, 0x1p32).value_or(0)));
  if (const double minutes = in.number("time_limit", 0, 0x1p32).value_or(0); minutes > 0)
    job.limit = from_seconds(minutes * kMinute.seconds());
  if (const std::int64_t array = in.id("array_job_id"); array != 0) {
    job.leader = array;
    job.task = in.count("array_task_id");
    job.throttle = in.count("array_max_tasks");
  } else if (const std::int64_t leader = in.id("het_job_id"); leader != 0) {
    job.leader = leader;
    job.component = in.count("het_job_offset").value_or(0);
  }
  job.resources.segment_nodes = in.count("segment_size").value_or(0);
  job.resources.exclusive = in.has_word("shared", {"none"}) || in.has_word("exclusive", {"true"});
  return job;
}

SlurmJobRecord job_record_in_json(const SlurmJsonObject& in) {
  return {.job = plain_fields_in_json(in),
          .states = in.words("job_state"),
          .waiting_tasks = in.text("array_task_string"),
          .nodes = in.text("nodes"),
          .required_nodes = in.text("required_nodes"),
          .excluded_nodes = in.text("excluded_nodes"),
          .gres_on_nodes = in.words("gres_detail"),
          .requested_tres = in.text("tres_req_str"),
          .allocated_tres = in.text("tres_alloc_str"),
          .gres_per_job = in.text("tres_per_job"),
          .gres_per_node = in.text("tres_per_node"),
          .gres_per_socket = in.text("tres_per_socket"),
          .gres_per_task = in.text("tres_per_task"),
          .cpus_per_gres = in.text("cpus_per_tres"),
          .megabytes_per_gres = in.text("memory_per_tres"),
          .node_count = in.count("node_count"),
          .cpus = in.count("cpus"),
          .tasks = in.count("tasks"),
          .cpus_per_task = in.count("cpus_per_task"),
          .sockets_per_node = in.count("sockets_per_node"),
          .memory_per_node_bytes = in.megabytes("memory_per_node"),
          .memory_per_cpu_bytes = in.megabytes("memory_per_cpu")};
}

/// A command that could not reach the controller prints an empty list, which would pass for an idle cluster.
void refuse_slurm_errors(const SlurmJsonObject& document) {
  for (const nlohmann::json& error : document.member("errors")) {
    const SlurmJsonObject parts(error);
    throw ValueError(fmt::format("Slurm reported the error {}.",
                                 quote(parts.text("error").empty() ? parts.text("description") : parts.text("error"))));
  }
}

bool is_closed_node_state(const SlurmJsonObject& node, const char* key) {
  return node.has_word(key, {"down", "drain", "fail", "error", "future", "not_responding", "invalid_reg"});
}

/// Calls `read` with the file's document, and gives its errors the file's name.
void read_slurm_document(const TextFile& file, std::string_view command,
                         const std::function<void(const SlurmJsonObject&)>& read) {
  const JsonDocument document(file.text);
  const std::string fix = fmt::format("Save the output of `{}` again.", command);
  if (const std::optional<JsonDocument::Error>& error = document.error()) {
    throw InputError(fmt::format("{}:{}: this is not valid JSON: {}. {}", file.name, error->line,
                                 printable(error->cause.substr(0, 200)), fix));
  }
  try {
    const SlurmJsonObject root(document.root());
    refuse_slurm_errors(root);
    read(root);
  } catch (const ValueError& error) {
    throw InputError(fmt::format("{}:1: {} {}", file.name, error.what(), fix));
  }
}

}  // namespace

QueueSnapshot read_squeue_json(const TextFile& file) {
  QueueSnapshot queue{.file = file.name};
  Hostlists hostlists;
  JsonRecords records(file, "The file should be the output of `squeue --json`.");
  const auto add_job = [&](const nlohmann::json& json) {
    const SlurmJsonObject in(json);
    SlurmJobRecord record = job_record_in_json(in);
    record.job.line = records.line();
    add_job_record(std::move(record), hostlists, queue);
    queue.latest_s = std::max(queue.latest_s, in.time("last_sched_evaluation"));
  };
  const auto read_rest = [&](const nlohmann::json& json) {
    const SlurmJsonObject rest(json);
    refuse_slurm_errors(rest);
    queue.latest_s = std::max({queue.latest_s, rest.time("last_update"), rest.time("last_backfill")});
  };
  try {
    records.read("jobs", "job_resources", add_job, read_rest);
  } catch (const ValueError& error) {
    records.refuse(error.what());
  }
  finish_queue(queue);
  return queue;
}

std::vector<std::string> read_closed_nodes(const TextFile& file) {
  std::vector<std::string> closed;
  read_slurm_document(file, "sinfo --json", [&](const SlurmJsonObject& root) {
    for (const nlohmann::json& json : root.member("nodes")) {
      const SlurmJsonObject node(json);
      if (is_closed_node_state(node, "state") || is_closed_node_state(node, "state_flags"))
        closed.push_back(node.text("name"));
    }
    Hostlists hostlists;
    for (const nlohmann::json& json : root.member("sinfo")) {
      const SlurmJsonObject group(json);
      if (is_closed_node_state(group["node"], "state"))
        std::ranges::move(hostlists.expand(group["nodes"].text("nodes")), std::back_inserter(closed));
    }
  });
  return closed;
}

std::vector<ShareUsage> read_sshare_json(const TextFile& file) {
  std::vector<ShareUsage> rows;
  read_slurm_document(file, "sshare --all --json", [&](const SlurmJsonObject& root) {
    for (const nlohmann::json& json : root["shares"].member("shares")) {
      const SlurmJsonObject row(json);
      const bool is_user = row.has_word("type", {"user"});
      rows.push_back({composed_name(row.text(is_user ? "parent" : "name")),
                      is_user ? composed_name(row.text("name")) : "", row.number("usage", 0, 0x1p64).value_or(0)});
    }
  });
  return rows;
}

}  // namespace tenantsim
