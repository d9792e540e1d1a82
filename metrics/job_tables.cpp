#include "metrics/job_tables.hpp"

#include <array>
#include <bit>
#include <deque>
#include <functional>

#include "metrics/summary.hpp"
#include "metrics/table/table_builder.hpp"
#include "models/scheduler/slurm/site.hpp"
#include "sim/text.hpp"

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
  table.text("reason", [](Row r) { return r.notes ? std::string_view(r.notes->reason) : ""; });
  table.text("pool", [&](Row r) -> std::string_view {
    if (!r.job->spec->route || !r.job->spec->route->is_under_slurm() || r.attempts.empty())
      return inputs.layout[r.job->pool].name;
    return inputs.layout.pool_at(r.attempts.back().allocation.first_node()).name;
  });
  table.text("user", [](Row r) -> std::string_view { return r.job->spec->user; });
  table.text("project", [](Row r) -> std::string_view { return r.job->spec->project; });
  table.time("runtime_s", [](Row r) { return r.job->runtime; });
  table.time("limit_s", [](Row r) { return only_if(r.job->spec->states_limit, r.job->limit); });
  table.number("slowdown", "ratio", slowdown_of);
  table.time("fabric_delay_s", sum_over_attempts(&Attempt::fabric_delay));
  table.time("contention_delay_s", sum_over_attempts(&Attempt::contention_delay));
  table.text("pattern", [](Row r) -> std::string_view { return r.job->spec->comm.pattern; });
  table.number("share", "ratio", [](Row r) { return r.job->spec->comm.share; });
  table.number("overlap", "ratio", [](Row r) { return r.job->spec->comm.overlap; });
  table.time("step_s", [](Row r) { return r.job->spec->comm.step; });
  table.text("class", [](Row r) {
    return std::array{"batch", "interactive", "emergency"}[static_cast<std::size_t>(r.job->spec->job_class)];
  });
  table.integer("priority", "index", [](Row r) { return r.job->spec->priority; });
  table.time("recorded_wait_s", [](Row r) { return r.job->recorded_wait; });
  table.time("reclaim_s", [](Row r) { return r.reclaimed_in(); });
  table.time("queued_s", [](Row r) { return r.queued(); });
  table.time("age_s", [](Row r) { return only_if(r.job->carried_over(), r.job->age); });
  for (std::size_t cause = 0; cause < to_index(WaitCause::kOutage); ++cause) add_wait_column(table, cause);
  table.text("plan", [](Row r) { return r.job->spec->plan ? std::string_view(r.job->spec->plan->key) : ""; });
}

void add_slurm_columns(TableBuilder<JobRecord>& table, const SlurmSite& site) {
  using Row = const JobRecord&;
  table.text("partition", [&](Row r) -> std::string_view {
    return site.partitions()[to_index(r.job->spec->route->partitions.front())].name;
  });
  table.text("qos", [&](Row r) {
    return r.job->spec->route->qos < 0 ? "" : std::string_view(site.qos()[to_index(r.job->spec->route->qos)].name);
  });
}

void add_operations_columns(TableBuilder<JobRecord>& table) {
  using Row = const JobRecord&;
  add_wait_column(table, to_index(WaitCause::kOutage));
  table.number("fraction", "ratio", [](Row r) { return only_if(r.job->spec->fraction < 1, r.job->spec->fraction); });
  table.time("checkpoint_every_s", [](Row r) { return r.job->spec->checkpoint_every; });
  table.time("checkpoint_s", sum_over_attempts(&Attempt::checkpointing));
  table.time("input_stall_s", sum_over_attempts(&Attempt::input_stall));
  table.time("lost_work_s", sum_over_attempts([](const Attempt& attempt) { return attempt.work - attempt.kept; }));
  table.time("restart_s", sum_over_attempts(&Attempt::resuming));
  table.time("straggler_s", sum_over_attempts(&Attempt::straggling));
  table.time("health_check_s", sum_over_attempts(&Attempt::checking));
}

/// Slurm's model records which limits a job reached. Otherwise it was one of the ceilings over the job.
std::string limits_that_held(const JobRecord& record, const Outcome& outcome) {
  if (record.waited[to_index(WaitCause::kCeiling)] == Duration{}) return "";
  if (record.job->spec->route && record.job->spec->route->is_under_slurm())
    return record.notes ? record.notes->limits_reached : "";
  std::vector<std::string> names;
  for (AccountId id = record.account; id.valid(); id = outcome.accounts[id.index()].parent) {
    const Account& account = outcome.accounts[id.index()];
    for (const Cap& cap : account.caps) {
      if (cap.covers(record.job->pool) && cap.most() < kMaxDevices) names.push_back(name_of_ceiling(account, cap));
    }
  }
  return join(names, " or ");
}

Table jobs_table(const Inputs& inputs, const Outcome& outcome) {
  const bool has_operations =
      outcome.storage || inputs.scenario.faults.any() ||
      std::ranges::any_of(outcome.jobs, [](const JobRecord& r) { return r.job->spec->fraction < 1; });
  const bool has_racks = inputs.layout.has_racks();
  const SchedulerConfig& scheduler = inputs.scenario.scheduler;
  const bool has_holds = std::ranges::any_of(outcome.jobs, [](const JobRecord& r) {
    return r.job->spec->holds || r.waited[to_index(WaitCause::kHold)] > Duration{};
  });
  const bool has_limits = std::ranges::any_of(
      outcome.jobs, [](const JobRecord& r) { return r.waited[to_index(WaitCause::kCeiling)] > Duration{}; });
  std::optional<SlurmSite> site;
  if (scheduler.slurm) site.emplace(scheduler, inputs.layout);
  TableBuilder table("jobs", outcome.jobs);
  return table.in_blocks([&] {
    add_job_columns(table, inputs, outcome);
    if (has_operations) add_operations_columns(table);
    if (has_racks) add_wait_column(table, to_index(WaitCause::kRackFragmentation));
    if (has_holds) add_wait_column(table, to_index(WaitCause::kHold));
    if (site) add_slurm_columns(table, *site);
    if (has_limits) table.text("held_by", [&](const JobRecord& r) { return limits_that_held(r, outcome); });
  });
}

struct AttemptRow {
  const JobBasics* job;
  const Attempt* attempt;
  std::size_t number;
};

void each_attempt(const std::vector<JobRecord>& records, auto visit) {
  for (const JobRecord& record : records) {
    for (std::size_t i = 0; i < record.attempts.size(); ++i) visit(AttemptRow{record.job, &record.attempts[i], i});
  }
}

Table attempts_table(const Outcome& outcome) {
  using Row = const AttemptRow&;
  TableBuilder<AttemptRow> table("attempts");
  return table.in_blocks(
      [&](auto add) { each_attempt(outcome.jobs, add); },
      [&] {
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

struct SpanRow : AttemptRow {
  Holding holding;
  std::string devices;
  GpuPart part;
  std::uint8_t slices;  ///< Of its first device.
};

void add_span_columns(TableBuilder<SpanRow>& table, bool has_parts) {
  using Row = const SpanRow&;
  table.names("job", [](Row r) -> std::string_view { return r.job->name; });
  table.integer("node", "index", [](Row r) { return r.holding.node.value(); });
  table.integer("gpus", "GPUs", [](Row r) { return r.holding.gpus; });
  table.time("start_s", [](Row r) { return r.attempt->start; });
  table.time("end_s", [](Row r) { return r.attempt->end; });
  table.integer("attempt", "index", [](Row r) { return r.number; });
  table.text("devices", [](Row r) -> std::string_view { return r.devices; });
  table.number("cpus", "cores", [](Row r) { return only_if(r.holding.host.cpus > 0, r.holding.host.cpus); });
  table.integer("memory_bytes", "B", [](Row r) {
    return only_if(r.holding.host.memory_bytes > 0, static_cast<std::int64_t>(r.holding.host.memory_bytes));
  });
  if (!has_parts) return;
  table.number("fraction", "ratio", [](Row r) { return only_if(r.part.size > 0, r.part.fraction()); });
  table.integer("mig_slices", "bits", [](Row r) { return only_if(r.part.is_mig(), r.slices); });
}

Table spans_table(const Inputs& inputs, const Outcome& outcome) {
  std::deque<std::pair<JobBasics, Attempt>> services;
  for (std::size_t i = 0; i < outcome.services.size(); ++i) {
    for (const Allocation& allocation : outcome.services[i].replicas)
      services.emplace_back(JobBasics{.name = inputs.services[i].name},
                            Attempt{{}, outcome.end, PackedAllocation(allocation)});
  }
  const auto each_span = [&](auto add) {
    Allocation held;
    const auto add_spans = [&](const AttemptRow& row) {
      row.attempt->allocation.unpack(held);
      held.for_each_node([&](const Holding& holding, std::span<const Device> devices) {
        add({row, holding, device_ranges(devices), held.part,
             devices.empty() ? std::uint8_t{0} : devices.front().slices});
      });
    };
    each_attempt(outcome.jobs, add_spans);
    for (const auto& [job, attempt] : services) add_spans({&job, &attempt, 0});
    each_attempt(outcome.replicas, add_spans);
  };
  const bool has_parts =
      std::ranges::any_of(outcome.jobs, [](const JobRecord& r) { return r.job->spec->part && !r.attempts.empty(); });
  TableBuilder<SpanRow> table("spans");
  return table.in_blocks(each_span, [&] { add_span_columns(table, has_parts); });
}

}  // namespace

void add_job_tables(const Inputs& inputs, const Outcome& outcome, std::vector<Table>& tables) {
  tables.push_back(jobs_table(inputs, outcome));
  tables.push_back(attempts_table(outcome));
  tables.push_back(spans_table(inputs, outcome));
}

}  // namespace tenantsim
