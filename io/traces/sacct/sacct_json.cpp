// sacct --json, from Slurm 21.08 on. The keys are those of the JOB parser in Slurm's data_parser plug-ins (v0.0.39 and
// later) and in its earlier openapi/dbv0.0.37 and dbv0.0.38. Each job becomes the row that sacct would print.

#include <array>
#include <cstdint>
#include <optional>

#include <fmt/core.h>

#include "io/text/json_records.hpp"
#include "io/traces/sacct/sacct_jobs.hpp"
#include "metrics/table/checked_json.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kSacctJsonShape =
    "The output of sacct --json has a list of jobs, each with job_id, time.submission and tres.allocated.";

class SacctJsonTable {
 public:
  explicit SacctJsonTable(const TextFile& file)
      : table(file.name, {.names = {"JobID",   "JobIDRaw", "User",       "Account",      "Partition",   "QOS",
                                    "Group",   "Cluster",  "JobName",    "State",        "Submit",      "Eligible",
                                    "Start",   "End",      "ElapsedRaw", "TimelimitRaw", "NNodes",      "AllocTRES",
                                    "ReqTRES", "Priority", "NodeList",   "Reservation",  "Constraints", "SubmitLine"}}),
        records_(file, kSacctJsonShape) {
    records_.read(
        "jobs", "steps", [&](const Json& job) { add(job); }, [&](const Json& rest) { require_complete(rest); });
  }

  CsvTable table;

 private:
  /// Checks the document around the list of jobs.
  void require_complete(const Json& rest) const {
    if (!rest.is_object()) return;
    if (!rest.contains("jobs")) records_.refuse("this JSON has no list of jobs, so it is not a trace.");
    if (const auto errors = records_.list(rest, "errors"); !errors.empty()) {
      throw InputError(fmt::format("{}: sacct reported an error, so jobs may be missing: {}. Export it again.",
                                   table.name(),
                                   quote(errors.front().get().dump(-1, ' ', false, Json::error_handler_t::replace))));
    }
  }

  const Json& section(const Json& job, const char* key) const {
    static const Json none = Json::object();
    const auto value = job.find(key);
    if (value == job.end() || value->is_null()) return none;
    if (!value->is_object()) records_.refuse(fmt::format("{} is not an object.", key));
    return *value;
  }

  /// Depending on Slurm's version, a number is plain or {set, infinite, number}. Nothing where it is absent, unset or
  /// infinite.
  std::optional<std::int64_t> number(const Json& object, const char* key) const {
    constexpr std::int64_t kNoValue = 0xfffffffe;  // Slurm's NO_VAL. Its INFINITE is one more.
    const auto found = object.find(key);
    if (found == object.end() || found->is_null()) return std::nullopt;
    const Json* value = &*found;
    if (value->is_string() && value->get_ref<const std::string&>() == "Infinity") return std::nullopt;
    if (value->is_object() && value->contains("number")) {
      if (records_.text(*value, "set") == "false" || records_.text(*value, "infinite") == "true") return std::nullopt;
      value = &value->at("number");
    }
    if (!value->is_number_unsigned()) records_.refuse(fmt::format("{} is not a whole number, 0 or more.", key));
    const auto count = value->get<std::uint64_t>();
    return count < kNoValue ? std::optional(static_cast<std::int64_t>(count)) : std::nullopt;
  }

  std::string id_of(const Json& job) const {
    const Json& array = section(job, "array");
    const Json& het = section(job, "het");
    const std::int64_t array_id = number(array, "job_id").value_or(0);
    const std::int64_t leader = number(het, "job_id").value_or(0);
    if (const auto task = number(array, "task_id"); array_id > 0 && task) return fmt::format("{}_{}", array_id, *task);
    if (const auto offset = number(het, "job_offset"); leader > 0 && offset)
      return fmt::format("{}+{}", leader, *offset);
    return records_.text(job, "job_id");
  }

  /// Older versions write a priority above 2^31 as a negative number, and it is then left out.
  std::string priority_of(const Json& job) const {
    const auto value = job.find("priority");
    if (value == job.end() || (!value->is_object() && !value->is_number_unsigned())) return "";
    const std::optional<std::int64_t> priority = number(job, "priority");
    return priority ? std::to_string(*priority) : "";
  }

  /// A name, or from 23.11 a list of the state and its flags.
  std::string state_of(const Json& job) const {
    const Json& state = section(job, "state");
    if (!state.contains("current") || !state.at("current").is_array()) return records_.text(state, "current");
    const Json& names = state.at("current");
    return !names.empty() && names.front().is_string() ? names.front().get<std::string>() : "";
  }

  std::string resources(const Json& job, const char* key) const {
    std::vector<std::string> listed;
    for (const Json& resource : records_.list(section(job, "tres"), key)) {
      const std::string type = records_.text(resource, "type");
      const std::string name = records_.text(resource, "name");
      if (type.empty() || (type == "gres" && name.empty())) {
        records_.refuse(fmt::format("a resource in tres.{} lacks its type or its name.", key));
      }
      listed.push_back(fmt::format("{}{}{}={}", type, name.empty() ? "" : "/", name, records_.text(resource, "count")));
    }
    return join(listed, ",");
  }

  void add(const Json& job) {
    if (job.contains("job_state")) {
      throw InputError(fmt::format(
          "{}:{}: this is a snapshot of the queue, from squeue or scontrol, not a record of finished jobs. {}",
          table.name(), records_.line(), kSacctExport));
    }
    const Json& time = section(job, "time");
    const auto seconds = [&](const char* key) { return number(time, key).value_or(0); };  // Slurm's 0 is unknown.
    const auto stated = [](std::int64_t value) { return value > 0 ? std::to_string(value) : ""; };
    if (seconds("submission") == 0) records_.refuse("the job has no time.submission.");
    if (!time.contains("start") || !section(job, "tres").contains("allocated")) {
      records_.refuse("the job has no time.start or no tres.allocated.");
    }
    const std::optional<std::int64_t> elapsed = number(time, "elapsed");
    std::int64_t start = seconds("start");
    // 21.08 writes the eligible time in place of the start.
    if (start > 0 && start == seconds("eligible") && elapsed) {
      start = std::max(start, seconds("end") - *elapsed - seconds("suspended"));
    }
    const auto text = [&](const char* key) { return records_.text(job, key); };
    table.add_row(std::to_array<std::string>({id_of(job),
                                              text("job_id"),
                                              text("user"),
                                              text("account"),
                                              text("partition"),
                                              text("qos"),
                                              text("group"),
                                              text("cluster"),
                                              text("name"),
                                              state_of(job),
                                              stated(seconds("submission")),
                                              stated(seconds("eligible")),
                                              stated(start),
                                              stated(seconds("end")),
                                              elapsed ? std::to_string(*elapsed) : "",
                                              stated(seconds("limit")),
                                              stated(number(job, "allocation_nodes").value_or(0)),
                                              resources(job, "allocated"),
                                              resources(job, "requested"),
                                              priority_of(job),
                                              text("nodes"),
                                              records_.text(section(job, "reservation"), "name"),
                                              text("constraints"),
                                              text("submit_line")}),
                  records_.line());
  }

  JsonRecords records_;
};

int fit_sacct_json(const TextFile& file, const TraceConfig& /*config*/) {
  constexpr int kFitsAnyObject = 4;  // So that any other JSON gets the error that it is not a trace.
  const std::string_view text = trim(file.text);
  if (JsonRecords::has_key(file, "submission") || (text.starts_with('{') && JsonRecords::has_key(file, "jobs"))) {
    return kFitsColumns + 1;
  }
  return trim(text.substr(text.starts_with('[') ? 1 : 0)).starts_with('{') ? kFitsAnyObject : kDoesNotFit;
}

Trace read_sacct_json(const TextFile& file, const TraceConfig& config) {
  TraceConfig in_unix_time = config;
  in_unix_time.date_format = "%s";
  return sacct_jobs(SacctJsonTable(file).table, in_unix_time);
}

const Registry<TraceFormat>::Add kSacctJson({.name = "sacct-json",
                                             .help = "Slurm's sacct --json; the account is the tenant",
                                             .fit = fit_sacct_json,
                                             .read = read_sacct_json});

}  // namespace
}  // namespace tenantsim
