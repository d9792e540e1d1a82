#include "io/snapshot/job_record.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "io/import/site.hpp"
#include "io/site/mig_name.hpp"
#include "io/text/slurm_memory.hpp"
#include "io/text/unicode.hpp"
#include "io/text/words.hpp"
#include "models/cluster/gpu_part.hpp"
#include "models/cluster/pool.hpp"
#include "sim/error.hpp"
#include "sim/ids.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr double kMostOfAResource = 1e8;

int resource_count(std::string_view text, std::string_view what) {
  return static_cast<int>(parse_whole_number(text, what, kMostOfAResource));
}

int resource_product(int each, int times) {
  return static_cast<int>(std::min(kMostOfAResource, static_cast<double>(each) * times));
}

struct GpusInList {
  int count = 0;
  std::string type;  ///< Empty if there is none, or more than one.
};

/// Reads any of Slurm's lists of resources: gpu:h100:8(IDX:0-7), gres:gpu:8, gres/gpu=8,gres/gpu:h100=8. Where a list
/// has both, the count without a type includes those with one.
GpusInList gpus_in_list(std::string_view list) {
  int untyped = 0;
  int types = 0;
  GpusInList typed;
  for (const std::string& whole : split_words(lower(list), ",;")) {
    std::vector<std::string> words = split_words(std::string_view(whole).substr(0, whole.find('(')), "/:=");
    if (!words.empty() && words.front() == "gres") words.erase(words.begin());
    if (words.empty() || words.front() != "gpu") continue;
    const bool has_count = words.size() > 2 || has_substring(whole, "=") || to_number(words.back()).has_value();
    const int count = has_count ? resource_count(words.back(), "the number of GPUs") : 1;
    if (words.size() == (has_count ? 2U : 1U)) {
      untyped = count;
    } else {
      typed = {std::min(kMaxDevices, typed.count + count), ++types == 1 ? words[1] : ""};
    }
  }
  return {std::max(untyped, typed.count), untyped > typed.count ? "" : typed.type};
}

std::optional<std::string> tres_value(std::string_view list, std::string_view name) {
  for (const std::string& item : split_words(list, ",")) {
    const std::size_t equals = item.find('=');
    if (equals != std::string::npos && lower(item.substr(0, equals)) == name) return item.substr(equals + 1);
  }
  return std::nullopt;
}

/// A site that does not count GPUs in AccountingStorageTRES has them only in the job's options.
GpusInList gpus_in_options(const SlurmJobRecord& record, int nodes) {
  GpusInList most;
  for (const auto& [list, times] :
       {std::pair{&record.gres_per_job, 1},
        {&record.gres_per_node, nodes},
        {&record.gres_per_socket, resource_product(nodes, record.sockets_per_node.value_or(1))},
        {&record.gres_per_task, record.tasks.value_or(nodes)}}) {
    const GpusInList each = gpus_in_list(*list);
    if (const int all = resource_product(each.count, times); all > most.count) most = {all, each.type};
  }
  return most;
}

void set_gpus_of_record(const SlurmJobRecord& record, const std::string& tres, SnapshotResources& resources) {
  const GpusInList asked = gpus_in_options(record, resources.nodes);
  const GpusInList counted_by_slurm = gpus_in_list(tres);
  int on_nodes = 0;
  for (const std::string& gres : record.gres_on_nodes)
    on_nodes = std::min(kMaxDevices, on_nodes + gpus_in_list(gres).count);
  resources.gpus = std::max({asked.count, counted_by_slurm.count, record.job.waits() ? 0 : on_nodes});
  resources.gpu_type = asked.count > 0 ? asked.type : gpus_in_list(record.requested_tres).type;
  resources.states_nodes = resources.nodes > 1 || gpus_in_list(record.gres_per_node).count > 0;
  const std::optional<MigName> mig = parse_mig_name(counted_by_slurm.type.empty() ? asked.type : counted_by_slurm.type);
  if (!mig || !mig->is_delimited) return;
  const double each = mig->is_of_a30() ? mig->compute_slices / 4.0 : mig_compute(mig->profile()).value_or(1);
  constexpr double kRounding = 1e-9;
  resources.fraction = std::min(1.0, each * resources.gpus);
  resources.gpus = static_cast<int>(std::ceil(each * resources.gpus - kRounding));
}

SnapshotResources resources_of_record(const SlurmJobRecord& record) {
  const bool is_allocated = record.job.holds_nodes() && !record.allocated_tres.empty();
  const std::string& tres = is_allocated ? record.allocated_tres : record.requested_tres;
  const auto count_of = [&](std::string_view name) {
    return resource_count(tres_value(tres, name).value_or("1"), name);
  };
  SnapshotResources resources = record.job.resources;
  resources.nodes = std::clamp(std::max(record.node_count.value_or(1), count_of("node")), 1, kMaxNodes);
  set_gpus_of_record(record, tres, resources);
  resources.cpus = std::max({record.cpus.value_or(1), count_of("cpu"), resources.nodes,
                             resource_product(record.tasks.value_or(1), record.cpus_per_task.value_or(1))});
  if (const std::optional<std::string> memory = tres_value(tres, "mem"))
    resources.memory_bytes = slurm_memory_bytes(*memory, "mem");
  resources.states_cpus = is_allocated || record.cpus_per_task.value_or(1) > 1;
  if (is_allocated) return resources;

  // Until a job starts, Slurm leaves out of its totals what it asks for with each GPU.
  if (const int each = gpus_in_list(record.cpus_per_gres).count; each > 0 && !resources.states_cpus) {
    resources.cpus = std::max(resources.cpus, resource_product(each, resources.gpus));
    resources.states_cpus = true;
  }
  if (const int each = gpus_in_list(record.megabytes_per_gres).count; each > 0 && resources.gpus > 0) {
    resources.memory_bytes = kSlurmMegabyte * each * resources.gpus;
  } else if (record.memory_per_cpu_bytes > 0) {
    resources.memory_per_cpu_bytes = record.memory_per_cpu_bytes;
  } else if (record.memory_per_node_bytes > 0) {
    resources.memory_bytes = record.memory_per_node_bytes.value_or(0) * resources.nodes;
  } else if (record.memory_per_node_bytes) {
    resources.exclusive = true;  // With all of a node's memory, it leaves room for no other job.
  }
  return resources;
}

SnapshotJob::State state_of_record(const std::vector<std::string>& states) {
  using enum SnapshotJob::State;
  for (const std::string& word : states) {
    const std::string state = lower(word);
    if (is_one_of(state, {"pending", "requeued", "requeue_hold", "requeue_fed", "special_exit", "resv_del_hold"}))
      return kWaiting;
    if (is_one_of(state, {"running", "configuring", "resizing", "signaling", "stopped"})) return kRunning;
    if (state == "suspended") return kSuspended;
    if (is_one_of(state, {"completed", "completing", "cancelled", "failed", "timeout", "node_fail", "preempted",
                          "boot_fail", "deadline", "out_of_memory", "stage_out", "revoked", "launch_failed"}))
      return kEnded;
  }
  throw ValueError(
      fmt::format("{} is not the state of a job. Save the command's output again.", quote(join(states, ","))));
}

/// The tasks of a list such as 1,4-9:2, which may be at most `room`.
std::vector<int> tasks_in_list(std::string_view list, std::size_t room) {
  std::vector<int> tasks;
  for (const std::string& item : split_words(list, ",")) {
    const std::vector<std::string> range = split(item.substr(0, item.find(':')), '-');
    const int first = resource_count(range.front(), "a task of the array");
    const int last = resource_count(range.back(), "a task of the array");
    const int step = has_substring(item, ":") ? resource_count(item.substr(item.find(':') + 1), "the array's step") : 1;
    if (range.size() > 2 || last < first || step == 0)
      throw ValueError(fmt::format("{} is not a range of tasks. Write, for example, 0-15.", quote(item)));
    if (to_index((last - first) / step) >= room - tasks.size()) {
      throw ValueError(fmt::format("the queue has over {} jobs and tasks. Give the jobs of fewer partitions.",
                                   with_commas(kMaxSnapshotJobs)));
    }
    for (int task = first; task <= last; task += step) tasks.push_back(task);
  }
  return tasks;
}

void add_waiting_tasks(SnapshotJob job, std::string_view list, QueueSnapshot& queue) {
  if (const std::size_t percent = list.find('%'); percent != std::string_view::npos) {
    if (const int most = resource_count(list.substr(percent + 1), "the array's throttle"); most > 0)
      job.throttle = most;
    list = list.substr(0, percent);
  }
  if (list.ends_with("...")) {
    list = list.substr(0, list.rfind(',') + 1);
    queue.warnings.push_back(
        fmt::format("Slurm cut short the list of the waiting tasks of the array {}, so its later tasks are left out. "
                    "Save the queue with SLURM_BITSTR_LEN=0.",
                    job.leader));
  }
  for (const int task : tasks_in_list(list, kMaxSnapshotJobs - std::min(kMaxSnapshotJobs, queue.jobs.size()))) {
    job.task = task;
    job.id = fmt::format("{}_{}", job.id.substr(0, job.id.find('_')), task);
    queue.jobs.push_back(job);
  }
}

}  // namespace

double slurm_memory_bytes(std::string_view text, std::string_view key) {
  const bool has_b = text.ends_with('B') || text.ends_with('b');  // sbatch takes 64GB too.
  if (const std::optional<Bytes> bytes = parse_slurm_memory(text.substr(0, text.size() - (has_b ? 1 : 0))))
    return bytes->value();
  throw ValueError(fmt::format("{}: {} is not an amount of memory. Write, for example, 64G.", key, quote(text)));
}

void add_job_record(SlurmJobRecord record, Hostlists& hostlists, QueueSnapshot& queue) {
  using enum SnapshotJob::State;
  SnapshotJob& job = record.job;
  if (job.state != kNotSubmitted) job.state = state_of_record(record.states);
  for (std::string* name : {&job.user, &job.account, &job.partition, &job.qos, &job.reservation})
    *name = composed_name(*name);
  job.resources = resources_of_record(record);
  if (job.leader == 0) job.leader = job.number;
  if (job.id.empty()) job.id = std::to_string(job.leader);
  if (job.component) job.id += fmt::format("+{}", *job.component);
  if (job.task) job.id += fmt::format("_{}", *job.task);
  if (job.throttle == 0) job.throttle.reset();
  job.required_nodes = hostlists.expand(record.required_nodes);
  job.excluded_nodes = hostlists.expand(record.excluded_nodes);
  if (job.holds_nodes()) {
    job.nodes = hostlists.expand(record.nodes);
    if (record.gres_on_nodes.size() == job.nodes.size() && job.resources.fraction == 1) {
      job.gpus_on_nodes.reserve(job.nodes.size());
      for (const std::string& gres : record.gres_on_nodes) job.gpus_on_nodes.push_back(gpus_in_list(gres).count);
    }
  }
  if (job.state == kWaiting) job.start_s = 0;  // It is Slurm's own estimate.
  queue.latest_s =
      std::max({queue.latest_s, job.submit_s, job.holds_nodes() ? std::max(job.start_s, job.suspend_s) : 0});
  if (job.task || record.waiting_tasks.empty()) {
    queue.jobs.push_back(std::move(job));
  } else if (job.state != kEnded) {
    add_waiting_tasks(std::move(job), record.waiting_tasks, queue);
  }
}

void finish_queue(QueueSnapshot& queue) {
  const auto order = [](const SnapshotJob& job) { return std::tuple(job.leader, job.component, job.task); };
  stable_sort_indirect(queue.jobs, {}, order);
  if (const auto twice = std::ranges::adjacent_find(queue.jobs, {}, order); twice != queue.jobs.end()) {
    throw InputError(fmt::format("{}:{}: the job {} is listed twice. Save the queue of one cluster, at one moment.",
                                 queue.file, std::next(twice)->line, twice->id));
  }
}

}  // namespace tenantsim
