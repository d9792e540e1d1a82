#include "io/traces/sacct/sacct_jobs.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "io/text/words.hpp"
#include "io/traces/sacct/sacct_fields.hpp"
#include "io/traces/sacct/sacct_request.hpp"
#include "io/traces/sacct/sacct_resources.hpp"
#include "models/cluster/pool.hpp"
#include "models/scheduler/slurm/config.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// The first of these fields that the header has, or the first of all.
std::string first_present_field(const CsvHeader& header, std::initializer_list<const char*> fields) {
  const auto* found = std::ranges::find_if(fields, [&](const char* field) { return header.column(field).has_value(); });
  return found == fields.end() ? *fields.begin() : *found;
}

class SacctJobs {
 public:
  SacctJobs(const CsvTable& table, const TraceConfig& config)
      : table_(table),
        config_(config),
        format_(sacct_format(table.header())),
        log_(table, config, format_),
        request_(table),
        id_(table.require(format_.columns.id, kSacctExport)),
        submit_(ColumnMapping(format_.columns, config.columns).require(table, &TraceColumns::submit)),
        start_(ColumnMapping(format_.columns, config.columns).require(table, &TraceColumns::start)),
        cluster_(table.find("Cluster")),
        state_(table.find("State")),
        end_(table.find("End")),
        nodes_(table.find(first_present_field(table.header(), {"NNodes", "AllocNodes"}))),
        has_tres_list_(lists_resources(table.header().names[log_.gpu_column()])) {
    for (std::size_t row = 0; row < table.rows() && !has_tres_list_; ++row) {
      has_tres_list_ = table.cell(row, log_.gpu_column()).find('=') != std::string_view::npos;
    }
  }

  Trace read() {
    // The rows of each job, linked from its first. A job has several if it was requeued, or if exports overlap in time.
    std::vector<std::size_t> next_rows(table_.rows());
    std::vector<bool> is_later(table_.rows());
    std::unordered_map<std::string, std::size_t> last_rows;
    last_rows.reserve(table_.rows());
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      const std::string_view name = table_.cell(row, id_);
      if (name.empty() || name.front() < '0' || name.front() > '9') {
        table_.refuse(
            row, id_,
            fmt::format("{} is not a Slurm job ID. Correct it, or check the order of the fields.", quote(name)));
      }
      only_steps_ = only_steps_ && is_step(row);
    }
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      if (!stands_for_job(row)) continue;
      const auto [last, is_first] = last_rows.try_emplace(in_cluster(row, table_.cell(row, id_)), row);
      if (!is_first) next_rows[std::exchange(last->second, row)] = row;
      is_later[row] = !is_first;
    }
    log_.jobs().reserve(last_rows.size());
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      if (!stands_for_job(row)) {
        log_.leave_out("for job steps");
      } else if (!is_later[row]) {
        rows = {row};
        while (next_rows[rows.back()] != 0) rows.push_back(next_rows[rows.back()]);
        add_runs(rows);
      }
    }
    return log_.finish();
  }

 private:
  /// The run of a job that was read last.
  struct Run {
    std::size_t row = 0;
    Duration length;
  };

  /// A heterogeneous job, as far as it has been read.
  struct HetJob {
    std::size_t index = 0;
    std::vector<int> shape;  ///< Empty if any component's node count is unknown.
  };

  bool is_step(std::size_t row) const { return table_.cell(row, id_).find('.') != std::string_view::npos; }
  /// The extern step holds its job's whole allocation from start to end.
  bool stands_for_job(std::size_t row) const {
    return only_steps_ ? table_.cell(row, id_).ends_with(".extern") : !is_step(row);
  }
  std::string in_cluster(std::size_t row, std::string_view id) const {
    return cluster_ ? fmt::format("{} {}", table_.cell(row, *cluster_), id) : std::string(id);
  }
  bool has_state(std::size_t row, std::string_view state) const {
    return state_ && lower(table_.cell(row, *state_).substr(0, state.size())) == state;
  }

  /// Adds the job that has these rows, or several jobs if Slurm has used its ID again.
  void add_runs(std::vector<std::size_t>& rows) {
    const auto times = [&](std::size_t row) {
      return std::pair(log_.started(row).value_or(kNever), log_.submitted(row));
    };
    std::ranges::sort(rows, {}, [&](std::size_t row) { return std::pair(times(row), row); });
    std::optional<Run> last;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t row = rows[i];
      if (i + 1 < rows.size() && times(rows[i + 1]) == times(row)) {
        log_.leave_out("repeated later in the file");  // The last record is the most complete.
      } else if (end_ && has_state(row, "cancelled") && table_.cell(row, start_) == table_.cell(row, *end_)) {
        log_.leave_out(kNeverRan);  // Older versions of Slurm gave such a job a start equal to its end.
      } else if (add(row)) {
        const Run run{row, log_.jobs().back().runtime};
        if (last && is_next_run(*last, row)) join_run(*last);
        last = run;
      }
    }
    if (last && has_substring(table_.cell(last->row, id_), "+") && !only_steps_) tie_het_component(last->row);
  }

  /// A requeued job gets a new submit time once its nodes are clean.
  bool is_next_run(const Run& last, std::size_t row) {
    const std::span<const JobRequest> both = std::span(log_.jobs()).last(2);
    const bool was_stopped = has_state(last.row, "requeue") || has_state(last.row, "preempted") ||
                             has_state(last.row, "node_fail") || has_state(last.row, "resizing");
    const Time end = log_.started(last.row).value_or(Time{}) + last.length;
    return both[0].user == both[1].user && log_.submitted(row) <= end + (was_stopped ? kDay : kMinute * 10);
  }

  /// Makes the job that was added last a further run of the one before it.
  void join_run(const Run& last) {
    const JobRequest later = std::move(log_.jobs().back());
    log_.jobs().pop_back();
    JobRequest& job = log_.jobs().back();
    if (has_state(last.row, "preempted")) {
      job.runtime = job.runtime - last.length;  // The simulation makes its own preemptions.
      log_.leave_out("for a run that was preempted, whose job ran again");
    } else {
      const std::vector<Duration>& earlier = job.slurm->requeues;
      if (!has_state(last.row, "resizing") && job.runtime > (earlier.empty() ? Duration{} : earlier.back()))
        job.slurm->requeues.push_back(job.runtime);
      log_.leave_out("for a further run of a requeued job, added to that job");
    }
    job.runtime = std::min(kNever, job.runtime + later.runtime);
    job.limit = later.limit;
    job.slurm->preemptions += later.slurm->preemptions;
  }

  /// 0 where the record does not say.
  int nodes_of(std::size_t row, const SacctResources& allocated) const {
    if (allocated.nodes > 0 || !nodes_ || table_.cell(row, *nodes_).empty()) return allocated.nodes;
    std::string_view text = table_.cell(row, *nodes_);
    const int unit = text.ends_with('K') ? 1024 : 1;  // Older versions shorten large counts.
    if (unit > 1) text.remove_suffix(1);
    const double count = to_number(text).value_or(-1) * unit;
    if (count < 0 || count > kMaxNodes || (unit == 1 && count != std::floor(count))) {
      table_.refuse(row, *nodes_, fmt::format("{} is not a number of nodes. Correct it.", quote(text)));
    }
    return static_cast<int>(std::lround(count));
  }

  double gpus_of(std::size_t row, const SacctResources& allocated) const {
    const double known = allocated.devices - allocated.slices + allocated.sliced_gpus;
    const int shares = allocated.devices > 0 ? allocated.unsized_slices : allocated.shards;
    if (shares == 0) return known;
    if (!config_.shards_per_gpu) {
      table_.refuse(row, log_.gpu_column(),
                    "the job has shards, MPS shares or MIG instances, and the file does not say how many make one GPU. "
                    "Set `shards_per_gpu` next to `file` in the scenario: the number that a node has, divided by its "
                    "number of GPUs.");
    }
    return known + static_cast<double>(shares) / *config_.shards_per_gpu;
  }

  /// Returns whether the row became a job.
  bool add(std::size_t row) {
    constexpr double kRoundingError = 1e-9;
    const SacctResources allocated =
        has_tres_list_ ? read_tres_list(table_, row, log_.gpu_column()) : SacctResources{.devices = log_.gpus(row)};
    const double gpus = gpus_of(row, allocated);
    if (!log_.add_row(row, static_cast<int>(std::ceil(gpus - kRoundingError)), !config_.for_slurm)) return false;
    JobRequest& job = log_.jobs().back();
    if (only_steps_) {
      job.recorded_wait.reset();
      log_.keep("read from the extern step, since the file has only job steps");
    }
    if (job.gpus > 0 && gpus < 1 - kRoundingError) {
      job.traits.fraction = gpus;
      if (allocated.slices == 1) job.recorded_slice = allocated.slice;
    } else if (job.gpus - gpus > kRoundingError) {
      log_.keep("with a fractional GPU count above one, rounded up to whole GPUs");
    }
    last_nodes_ = config_.columns.nodes.empty()
                      ? nodes_of(row, allocated)
                      : std::max(job.node_count.value_or(1), static_cast<int>(job.shape.size()));
    if (last_nodes_ > 1 && job.gpus > 1) job.shape = split_gpus_evenly(job.gpus, last_nodes_);
    job.slurm = std::make_shared<SlurmRecord>();
    job.slurm->held_for = job.submit - log_.submitted(row).value_or(job.submit);
    job.slurm->preemptions = has_state(row, "preempted") ? 1 : 0;
    request_.read_record(row, *job.slurm);
    if (!config_.for_slurm) return true;
    if (!job.limit && log_.has_limits()) job.limit = kSlurmUnlimited;
    if (job.gpus == 0) job.node_count = std::max(1, last_nodes_);
    if (!job.cpus && allocated.cpus > 0) job.cpus = allocated.cpus;
    if (!job.memory && allocated.memory.count > 0) job.memory = allocated.memory;
    request_.read_request(row, component_of(row), job);
    return true;
  }

  /// The 2 of 7+2, and 0 for a job that is not heterogeneous.
  int component_of(std::size_t row) const {
    const std::string_view name = table_.cell(row, id_);
    const std::size_t plus = name.find('+');
    return plus == std::string_view::npos
               ? 0
               : static_cast<int>(std::clamp(to_number(name.substr(plus + 1)).value_or(0), 0.0, 1e6));
  }

  /// The parts of a heterogeneous job, such as 7+0 and 7+1, start together. Slurm's scheduler sees to that itself, and
  /// counts each as a job. For any other, those in one pool become one job.
  void tie_het_component(std::size_t row) {
    const std::string_view name = table_.cell(row, id_);
    const std::string_view leader = name.substr(0, name.find('+'));
    JobRequest& part = log_.jobs().back();
    const std::string key = fmt::format("{} {}", in_cluster(row, leader), table_.cell(row, start_));
    if (config_.for_slurm) part.together = key;
    if (config_.for_slurm || part.traits.fraction) return;
    const int nodes = last_nodes_;
    const std::vector<int> shape = nodes > 0 ? split_gpus_evenly(part.gpus, nodes) : std::vector<int>();
    const auto [entry, is_first] = het_jobs_.try_emplace(key, HetJob{log_.jobs().size() - 1, shape});
    if (is_first) return;
    HetJob& het_job = entry->second;
    JobRequest& whole = log_.jobs()[het_job.index];
    if (whole.pool != part.pool || part.gpus > kLargestTresCount - whole.gpus) {
      log_.keep("from a heterogeneous job over several pools, whose components start independently");
      return;
    }
    if (config_.columns.id.empty()) whole.id = leader;
    whole.gpus += part.gpus;
    whole.runtime = std::max(whole.runtime, part.runtime);
    whole.limit = whole.limit && part.limit ? std::max(whole.limit, part.limit) : std::nullopt;
    if (shape.empty()) het_job.shape.clear();
    if (!het_job.shape.empty()) het_job.shape.insert(het_job.shape.end(), shape.begin(), shape.end());
    std::ranges::sort(het_job.shape, std::greater());
    whole.shape = het_job.shape;
    log_.jobs().pop_back();
    log_.leave_out("for a component of a heterogeneous job, merged into that job");
  }

  const CsvTable& table_;
  const TraceConfig& config_;
  LogFormat format_;
  JobLog log_;
  SacctRequestColumns request_;
  std::size_t id_;
  std::size_t submit_;
  std::size_t start_;
  std::optional<std::size_t> cluster_;
  std::optional<std::size_t> state_;
  std::optional<std::size_t> end_;
  std::optional<std::size_t> nodes_;
  bool has_tres_list_;  ///< Whether the GPUs are in a list of resources, and not a plain count.
  bool only_steps_ = true;
  int last_nodes_ = 0;  ///< Of the row that was added last; 0 if it does not say.
  std::unordered_map<std::string, HetJob> het_jobs_;
};

}  // namespace

LogFormat sacct_format(const CsvHeader& header) {
  return {.columns = {.id = first_present_field(header, {"JobID", "JobIDRaw"}),
                      .tenant = "Account",
                      .gpus = first_present_field(header, {"AllocTRES", "ReqTRES"}),
                      .submit = "Submit",
                      .runtime = first_present_field(header, {"ElapsedRaw", "Elapsed"}),
                      .limit = first_present_field(header, {"Timelimit", "TimelimitRaw"}),
                      .user = "User",
                      .start = "Start",
                      .partition = "Partition",
                      .qos = "QOS"},
          .end = "End",
          .eligible = "Eligible",
          .fix = kSacctExport,
          .keeps_running_jobs = true};
}

Trace sacct_jobs(const CsvTable& table, TraceConfig config) {
  const std::optional<std::size_t> submit = table.find("Submit");
  if (!config.date_format && submit && table.rows() > 0) {  // As with SLURM_TIME_FORMAT=%s.
    const std::string_view first = table.cell(0, *submit);
    if (first.size() == 10 && first.find_first_not_of("0123456789") == std::string_view::npos)
      config.date_format = "%s";
  }
  return SacctJobs(table, config).read();
}

}  // namespace tenantsim
