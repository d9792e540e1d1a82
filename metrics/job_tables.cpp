#include "metrics/job_tables.hpp"

#include <array>
#include <bit>
#include <deque>
#include <functional>

#include "metrics/summary.hpp"
#include "metrics/table/table_builder.hpp"
#include "models/scheduler/slurm/site.hpp"

namespace tenantsim {
namespace {

auto sum_over_attempts(auto part) {
  return [part](const JobRecord& r) {
    Duration sum;
    for (const Attempt& attempt : r.attempts) sum += std::invoke(part, attempt);
    return only_if(!r.attempts.empty(), sum);
  };
}

void add_wait_column(TableBuilder<JobRecord>& table, std::size_t cause) {
  table.time("wait_" + std::string(kWaitCauses[cause]) + "_s", [cause](const JobRecord& r) { return r.waited[cause]; });
}

void add_job_columns(TableBuilder<JobRecord>& table, const Inputs& inputs, const Outcome& outcome) {
  using Row = const JobRecord&;
  static constexpr std::array<std::string_view, 7> kStates{"waiting", "running", "completed", "rejected",
                                                           "timeout", "expired", "preempted"};
  table.names("id", [](Row r) -> std::string_view { return r.job->name; });
  table.text("tenant", [&](Row r) -> std::string_view { return outcome.tenants[r.job->tenant.index()]; });
  table.integer("gpus", "GPUs", [](Row r) { return r.job->gpus; });
  table.time("submit_s", [](Row r) { return r.job->submit; });
  table.time("start_s", [](Row r) { return r.first_start(); });
  table.time("end_s", [](Row r) { return r.end; });
  table.text("state", [](Row r) { return kStates[static_cast<std::size_t>(r.state)]; });
  table.integer("preemptions", "count", [](Row r) { return r.preemptions; });
  table.integer("restarts", "count", [](Row r) { return r.restarts; });
  table.text("reason", [](Row r) -> std::string_view { return r.reason; });
  table.text("pool", [&](Row r) -> std::string_view {
    if (!r.job->route || r.attempts.empty()) return inputs.layout[r.job->pool].name;
    return inputs.layout.pool_at(r.attempts.back().allocation.holdings.front().node).name;
  });
  table.text("user", [](Row r) -> std::string_view { return r.job->user; });
  table.text("project", [](Row r) -> std::string_view { return r.job->project; });
  table.time("runtime_s", [](Row r) { return r.job->runtime; });
  table.time("limit_s", [](Row r) { return only_if(r.job->states_limit, r.job->limit); });
  table.number("slowdown", "ratio", slowdown_of);
  table.time("fabric_delay_s", sum_over_attempts(&Attempt::fabric_delay));
  table.time("contention_delay_s", sum_over_attempts(&Attempt::contention_delay));
  table.text("pattern", [](Row r) -> std::string_view { return r.job->comm.pattern; });
  table.number("share", "ratio", [](Row r) { return r.job->comm.share; });
  table.number("overlap", "ratio", [](Row r) { return r.job->comm.overlap; });
  table.time("step_s", [](Row r) { return r.job->comm.step; });
  table.text("class", [](Row r) {
    return std::array{"batch", "interactive", "emergency"}[static_cast<std::size_t>(r.job->job_class)];
  });
  table.integer("priority", "index", [](Row r) { return r.job->priority; });
  table.time("recorded_wait_s", [](Row r) { return r.job->recorded_wait; });
  table.time("reclaim_s", [](Row r) { return r.reclaimed_in; });
  table.time("queued_s", [](Row r) { return r.queued(); });
  table.time("age_s", [](Row r) { return only_if(r.job->carried_over(), r.job->age); });
  for (std::size_t cause = 0; cause < to_index(WaitCause::kOutage); ++cause) add_wait_column(table, cause);
  table.text("plan", [](Row r) { return r.job->plan ? std::string_view(r.job->plan->key) : ""; });
}

void add_slurm_columns(TableBuilder<JobRecord>& table, const SlurmSite& site) {
  using Row = const JobRecord&;
  table.text("partition", [&](Row r) -> std::string_view {
    return site.partitions()[to_index(r.job->route->partitions.front())].name;
  });
  table.text("qos", [&](Row r) {
    return r.job->route->qos < 0 ? "" : std::string_view(site.qos()[to_index(r.job->route->qos)].name);
  });
}

void add_operations_columns(TableBuilder<JobRecord>& table) {
  using Row = const JobRecord&;
  add_wait_column(table, to_index(WaitCause::kOutage));
  table.number("fraction", "ratio", [](Row r) { return only_if(r.job->fraction < 1, r.job->fraction); });
  table.time("checkpoint_every_s", [](Row r) { return r.job->checkpoint_every; });
  table.time("checkpoint_s", sum_over_attempts(&Attempt::checkpointing));
  table.time("input_stall_s", sum_over_attempts(&Attempt::input_stall));
  table.time("lost_work_s", sum_over_attempts([](const Attempt& attempt) { return attempt.work - attempt.kept; }));
  table.time("restart_s", sum_over_attempts(&Attempt::resuming));
  table.time("straggler_s", sum_over_attempts(&Attempt::straggling));
  table.time("health_check_s", sum_over_attempts(&Attempt::checking));
}

Table jobs_table(const Inputs& inputs, const Outcome& outcome) {
  const bool has_operations = outcome.storage || inputs.scenario.faults.any() ||
                              std::ranges::any_of(outcome.jobs, [](const JobRecord& r) { return r.job->fraction < 1; });
  const bool has_racks = inputs.layout.has_racks();
  const SchedulerConfig& scheduler = inputs.scenario.scheduler;
  const bool has_holds = std::ranges::any_of(outcome.jobs, [](const JobRecord& r) {
    return r.job->holds || r.waited[to_index(WaitCause::kHold)] > Duration{};
  });
  std::optional<SlurmSite> site;
  if (scheduler.slurm) site.emplace(scheduler, inputs.layout);
  TableBuilder table("jobs", outcome.jobs);
  return table.in_blocks([&] {
    add_job_columns(table, inputs, outcome);
    if (has_operations) add_operations_columns(table);
    if (has_racks) add_wait_column(table, to_index(WaitCause::kRackFragmentation));
    if (has_holds) add_wait_column(table, to_index(WaitCause::kHold));
    if (site) add_slurm_columns(table, *site);
  });
}

struct AttemptRow {
  const Job* job;
  const Attempt* attempt;
  std::size_t number;
};

Table attempts_table(const std::vector<AttemptRow>& rows) {
  using Row = const AttemptRow&;
  TableBuilder table("attempts", rows);
  return table.in_blocks([&] {
    table.names("job", [](Row r) -> std::string_view { return r.job->name; });
    table.integer("attempt", "index", [](Row r) { return r.number; });
    table.time("start_s", [](Row r) { return r.attempt->start; });
    table.time("end_s", [](Row r) { return r.attempt->end; });
    table.time("work_s", [](Row r) { return r.attempt->work; });
    table.time("kept_s", [](Row r) { return r.attempt->kept; });
    table.integer("key", "hash", [](Row r) { return std::bit_cast<std::int64_t>(attempt_key(*r.job, r.number)); });
  });
}

/// "0-3 6".
std::string device_ranges(std::span<const Device> devices) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < devices.size(); first = ++last) {
    while (last + 1 < devices.size() && devices[last + 1].gpu == devices[last].gpu + 1) ++last;
    if (first > 0) text += ' ';
    text += std::to_string(devices[first].gpu);
    if (last > first) text.append("-").append(std::to_string(devices[last].gpu));
  }
  return text;
}

Table spans_table(const std::vector<AttemptRow>& attempts) {
  struct SpanRow {
    const AttemptRow* of;
    const Holding* holding;
    std::span<const Device> devices;
  };
  std::vector<SpanRow> rows;
  for (const AttemptRow& row : attempts) {
    row.attempt->allocation.for_each_node(
        [&](const Holding& holding, std::span<const Device> devices) { rows.push_back({&row, &holding, devices}); });
  }
  using Row = const SpanRow&;
  const bool has_parts =
      std::ranges::any_of(attempts, [](const AttemptRow& row) { return row.attempt->allocation.part.size > 0; });
  TableBuilder table("spans", rows);
  return table.in_blocks([&] {
    table.names("job", [](Row r) -> std::string_view { return r.of->job->name; });
    table.integer("node", "index", [](Row r) { return r.holding->node.value(); });
    table.integer("gpus", "GPUs", [](Row r) { return r.holding->gpus; });
    table.time("start_s", [](Row r) { return r.of->attempt->start; });
    table.time("end_s", [](Row r) { return r.of->attempt->end; });
    table.integer("attempt", "index", [](Row r) { return r.of->number; });
    table.text("devices", [](Row r) { return device_ranges(r.devices); });
    table.number("cpus", "cores", [](Row r) { return only_if(r.holding->host.cpus > 0, r.holding->host.cpus); });
    table.integer("memory_bytes", "B", [](Row r) {
      return only_if(r.holding->host.memory_bytes > 0, static_cast<std::int64_t>(r.holding->host.memory_bytes));
    });
    if (!has_parts) return;
    const auto part = [](Row r) { return r.of->attempt->allocation.part; };
    table.number("fraction", "ratio", [&](Row r) { return only_if(part(r).size > 0, part(r).fraction()); });
    table.integer("mig_slices", "bits",
                  [&](Row r) { return only_if(part(r).is_mig(), r.devices.empty() ? 0 : r.devices.front().slices); });
  });
}

}  // namespace

void add_job_tables(const Inputs& inputs, const Outcome& outcome, std::vector<Table>& tables) {
  std::vector<AttemptRow> attempts;
  for (const JobRecord& record : outcome.jobs) {
    for (std::size_t i = 0; i < record.attempts.size(); ++i) attempts.push_back({record.job, &record.attempts[i], i});
  }
  std::vector<AttemptRow> holders = attempts;
  std::deque<std::pair<Job, Attempt>> services;
  for (std::size_t i = 0; i < outcome.services.size(); ++i) {
    for (const Allocation& allocation : outcome.services[i].replicas) {
      const auto& [job, attempt] =
          services.emplace_back(Job{.name = inputs.services[i].name}, Attempt{{}, outcome.end, allocation});
      holders.push_back({&job, &attempt, 0});
    }
  }
  for (const JobRecord& replica : outcome.replicas) {
    for (std::size_t i = 0; i < replica.attempts.size(); ++i) holders.push_back({replica.job, &replica.attempts[i], i});
  }
  tables.push_back(jobs_table(inputs, outcome));
  tables.push_back(attempts_table(attempts));
  tables.push_back(spans_table(holders));
}

}  // namespace tenantsim
