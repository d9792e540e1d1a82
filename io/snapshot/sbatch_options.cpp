#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <fmt/core.h>

#include "io/import/slurm_lines.hpp"
#include "io/snapshot/job_record.hpp"
#include "io/snapshot/readers.hpp"
#include "io/snapshot/sbatch_words.hpp"
#include "io/text/words.hpp"
#include "models/scheduler/slurm/config.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr auto kSbatchOptions = std::to_array<const char*>(
    {"account,A", "array,a", "begin,b", "constraint,C", "cpus-per-gpu", "cpus-per-task,c", "dependency,d", "exclude,x",
     "gpus,G", "gpus-per-node", "gpus-per-socket", "gpus-per-task", "gres", "job-name,J", "mem", "mem-per-cpu",
     "mem-per-gpu", "nodelist,w", "nodes,N", "ntasks,n", "ntasks-per-gpu", "ntasks-per-node", "partition,p", "qos,q",
     "reservation", "segment", "sockets-per-node", "time,t", "uid",
     // These do not change when a job starts.
     "chdir,D", "comment", "distribution,m", "error,e", "export", "gpu-bind", "gpu-freq", "input,i", "mail-type",
     "mail-user", "mem-bind", "open-mode", "output,o", "signal", "wckey", "wrap"});
constexpr auto kSbatchFlags = std::to_array<const char*>(
    {"hold,H", "no-kill,k", "no-requeue", "parsable", "quiet,Q", "requeue", "test-only", "verbose,v", "wait,W"});

/// The last value of each option. Methods throw ValueError.
class SbatchOptions {
 public:
  explicit SbatchOptions(const std::string& text) {
    namespace po = boost::program_options;
    po::options_description known;
    for (const char* name : kSbatchOptions) known.add_options()(name, po::value<std::string>());
    for (const char* name : kSbatchFlags) known.add_options()(name, "");
    for (const char* name : {"exclusive", "nice"})
      known.add_options()(name, po::value<std::string>()->implicit_value(""));
    const std::vector<std::string> words = sbatch_words(replace_all(text, "--tasks-per-node", "--ntasks-per-node"));
    try {
      const po::parsed_options parsed = po::command_line_parser(words)
                                            .options(known)
                                            .style(po::command_line_style::unix_style)
                                            .allow_unregistered()
                                            .run();
      for (const po::option& option : parsed.options) {
        if (option.unregistered) unknown.push_back(option.original_tokens.front());
        if (option.position_key < 0) values_[option.string_key] = join(option.value, ",");
      }
    } catch (const po::ambiguous_option& error) {  // Boost's own messages loop for ever on some text.
      throw ValueError(fmt::format("an option is cut short, and could be --{}. Write it in full.",
                                   join(error.alternatives(), " or --")));
    } catch (const po::invalid_syntax& error) {
      throw ValueError(
          fmt::format("the option {} {}. Write the options as for sbatch.", quote(error.get_option_name()),
                      error.kind() == po::invalid_syntax::extra_parameter ? "takes no value" : "needs a value"));
    } catch (const po::error&) {
      throw ValueError("the options cannot be read. Write them as for sbatch.");
    }
    if (values_.empty())
      throw ValueError("there is no option of sbatch. Write, for example, \"--gpus=8 --time=4:00:00\".");
  }

  bool has(const std::string& name) const { return values_.contains(name); }
  std::string text(const std::string& name) const { return has(name) ? values_.at(name) : ""; }
  /// Of a range such as 2-4, the least.
  std::optional<int> count(const std::string& name) const {
    if (!has(name)) return std::nullopt;
    return static_cast<int>(slurm_number(text(name).substr(0, text(name).find('-', 1)), "--" + name, 1e6));
  }
  std::optional<double> memory(const std::string& name) const {
    return has(name) ? std::optional(slurm_memory_bytes(text(name), "--" + name)) : std::nullopt;
  }
  /// An option's [TYPE:]COUNT, as a list of GRES.
  std::string gres(const std::string& name) const {
    if (!has(name)) return "";
    slurm_number(text(name).substr(text(name).rfind(':') + 1), "--" + name, 1e6);
    return "gpu:" + text(name);
  }

  std::vector<std::string> unknown;

 private:
  std::map<std::string, std::string> values_;
};

SlurmJobRecord record_of_sbatch(const SbatchOptions& options, const std::string& id) {
  constexpr int kBareNice = 100;
  SlurmJobRecord record{
      .job = {.id = id,
              .state = SnapshotJob::State::kNotSubmitted,
              .name = options.text("job-name"),
              .user = options.text("uid"),
              .account = options.text("account"),
              .partition = options.text("partition"),
              .qos = options.text("qos"),
              .reservation = options.text("reservation"),
              .constraint = options.text("constraint"),
              .dependency = options.text("dependency"),
              .nice =
                  options.has("nice") && options.text("nice").empty() ? kBareNice : options.count("nice").value_or(0),
              .resources = {.exclusive =
                                options.has("exclusive") && !is_one_of(options.text("exclusive"), {"user", "mcs"}),
                            .segment_nodes = options.count("segment").value_or(0)}},
      .waiting_tasks = options.text("array"),
      .required_nodes = options.text("nodelist"),
      .excluded_nodes = options.text("exclude"),
      .gres_per_job = options.gres("gpus"),
      .gres_per_node = options.has("gpus-per-node") ? options.gres("gpus-per-node") : options.text("gres"),
      .gres_per_socket = options.gres("gpus-per-socket"),
      .gres_per_task = options.gres("gpus-per-task"),
      .cpus_per_gres = options.gres("cpus-per-gpu"),
      .node_count = options.count("nodes"),
      .tasks = options.count("ntasks"),
      .cpus_per_task = options.count("cpus-per-task"),
      .sockets_per_node = options.count("sockets-per-node"),
      .memory_per_node_bytes = options.memory("mem"),
      .memory_per_cpu_bytes = options.memory("mem-per-cpu")};
  if (options.has("hold")) record.job.priority = 0;
  if (!record.node_count && options.has("nodelist"))
    record.node_count = static_cast<int>(Hostlists().expand(record.required_nodes).size());
  if (const int each = options.count("ntasks-per-gpu").value_or(0);
      each > 0 && record.tasks && record.gres_per_job.empty())
    record.gres_per_job = fmt::format("gpu:{}", (*record.tasks + each - 1) / each);
  const int per_node = std::max(1, options.count("ntasks-per-node").value_or(1));
  if (!record.node_count && options.has("ntasks-per-node"))
    record.node_count = (record.tasks.value_or(1) + per_node - 1) / per_node;
  if (!record.tasks) record.tasks = static_cast<int>(std::min(1e9, 1.0 * per_node * record.node_count.value_or(1)));
  if (const std::optional<double> bytes = options.memory("mem-per-gpu"))
    record.megabytes_per_gres = fmt::format("gpu:{:.0f}", *bytes / kSlurmMegabyte);
  if (is_one_of(lower(options.text("time")), {"0", "unlimited", "infinite"})) {
    record.job.limit = kSlurmUnlimited;
  } else if (options.has("time")) {
    const Duration asked = slurm_time(options.text("time"), "--time");
    record.job.limit = kMinute * std::max<std::int64_t>(1, (asked.ns + kMinute.ns - 1) / kMinute.ns);
  }
  return record;
}

}  // namespace

QueueSnapshot read_sbatch_options(const std::string& options, const std::string& id, const std::string& place,
                                  const SnapshotMoment& now) {
  QueueSnapshot queue{.file = place};
  try {
    const SbatchOptions parsed(options);
    Hostlists hostlists;
    SlurmJobRecord record = record_of_sbatch(parsed, id);
    if (parsed.has("begin"))
      record.job.eligible_s = now.queue_s + sbatch_begin_s(parsed.text("begin"), now.local_s) - now.local_s;
    add_job_record(std::move(record), hostlists, queue);
    if (!parsed.unknown.empty()) {
      queue.warnings.push_back(fmt::format("{}: the forecast does not know {}, and goes on without.", place,
                                           printable(join(parsed.unknown, ", "))));
    }
  } catch (const ValueError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
  return queue;
}

std::string sbatch_options_in(const TextFile& script) {
  constexpr std::string_view kMark = "#SBATCH";
  std::string options;
  std::string_view rest = script.text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim(take_line(rest));
    if (!line.empty() && !line.starts_with('#')) break;  // sbatch too stops at the first command.
    if (!line.starts_with(kMark)) continue;
    try {
      sbatch_words(line.substr(kMark.size()));
    } catch (const ValueError& error) {
      throw InputError(fmt::format("{}:{}: {}", script.name, number, error.what()));
    }
    options.append(line.substr(kMark.size())).append(" \n");
  }
  return options;
}

}  // namespace tenantsim
