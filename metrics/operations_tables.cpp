#include <algorithm>
#include <array>
#include <cmath>

#include "engine/inputs.hpp"
#include "metrics/operations.hpp"
#include "metrics/services.hpp"
#include "metrics/table/table_builder.hpp"

namespace tenantsim {
namespace {

Table gpu_time_table(const GpuTimes& times, const Outcome& outcome) {
  std::vector<Named<GpuTime>> rows;
  rows.reserve(times.tenants.size() + 1);
  for (std::size_t i = 0; i < times.tenants.size(); ++i) rows.push_back({outcome.tenants[i], times.tenants[i]});
  rows.push_back({"", times.unowned});
  using Row = const Named<GpuTime>&;
  TableBuilder table("gpu_time", rows);
  table.names("tenant", [](Row r) -> std::string_view { return r.name; });
  for (std::size_t part = 0; part < GpuTime::kParts.size(); ++part) {
    table.number(GpuTime::kParts[part], "GPU-hours", [part](Row r) { return r.value.hours[part]; });
  }
  return table.finish();
}

/// The table `checkpoints` has only the completed writes. `storage_io` has every read and write that began.
Table io_table(const Outcome& outcome, bool only_whole_writes) {
  std::vector<const IoRecord*> rows;
  for (const IoRecord& io : outcome.storage ? outcome.storage->checkpoints : std::span<const IoRecord>()) {
    if (!only_whole_writes || (io.access.way == IoDirection::kWrite && io.state == IoRecord::State::kWhole))
      rows.push_back(&io);
  }
  std::ranges::stable_sort(rows, {}, &IoRecord::start);
  using Row = const IoRecord*;
  const auto job = [&](Row r) -> const PackedJob& { return *outcome.record(JobId(r->job)).job; };
  TableBuilder table(only_whole_writes ? "checkpoints" : "storage_io", rows);
  table.text("job", [&](Row r) -> std::string_view { return job(r).name; });
  table.integer("bytes", "B", [](Row r) { return std::llround(r->access.bytes); });
  table.time("start_s", [](Row r) { return r->start; });
  table.time("end_s", [](Row r) { return r->end; });
  table.text("tenant", [&](Row r) -> std::string_view { return outcome.tenants[job(r).tenant.index()]; });
  table.text("tier", [](Row r) { return name_of(r->access.tier); });
  table.time("due_s", [](Row r) { return r->due; });
  table.time("blocked_s", [](Row r) { return r->blocked; });
  if (only_whole_writes) return table.finish();
  table.integer("writers", "GPUs", [](Row r) { return r->writers; });
  table.text("way", [](Row r) { return r->access.way == IoDirection::kWrite ? "write" : "read"; });
  table.text("state", [](Row r) { return std::array{"whole", "cut", "no-space"}[to_index(r->state)]; });
  return table.finish();
}

Table faults_table(const Outcome& outcome) {
  std::vector<std::size_t> rows;
  for (std::size_t i = 0; i < outcome.faults.size(); ++i) {
    if (outcome.faults[i].start <= outcome.end) rows.push_back(i);  // Maintenance may have been only announced.
  }
  const std::vector<FaultRecord>& faults = outcome.faults;
  TableBuilder table("faults", rows);
  table.integer("id", "index", [](std::size_t i) { return i; });
  table.text("kind", [&](std::size_t i) { return Fault::kKinds[to_index(faults[i].kind)]; });
  table.text("place", [&](std::size_t i) -> std::string_view { return faults[i].place; });
  table.time("start_s", [&](std::size_t i) { return faults[i].start; });
  table.time("found_s", [&](std::size_t i) { return faults[i].found; });
  table.time("end_s", [&](std::size_t i) { return faults[i].end; });
  return table.finish();
}

Table interruptions_table(const Outcome& outcome) {
  using Row = const Interruption&;
  const auto job = [&](Row r) -> const PackedJob& { return *outcome.record(r.job).job; };
  const auto attempt = [&](Row r) -> const Attempt& { return outcome.record(r.job).attempts[r.attempt]; };
  TableBuilder table("interruptions", outcome.interruptions);
  table.time("time_s", [&](Row r) { return attempt(r).end; });
  table.names("job", [&](Row r) -> std::string_view { return job(r).name; });
  table.text("tenant", [&](Row r) -> std::string_view { return outcome.tenants[job(r).tenant.index()]; });
  table.integer("gpus", "GPUs", [&](Row r) { return job(r).gpus; });
  table.integer("attempt", "index", [](Row r) { return r.attempt; });
  table.integer("fault", "index", [](Row r) { return r.fault; });
  table.text("kind", [&](Row r) { return Fault::kKinds[to_index(outcome.faults[r.fault].kind)]; });
  table.text("place", [&](Row r) -> std::string_view { return outcome.faults[r.fault].place; });
  table.time("lost_s", [&](Row r) { return attempt(r).work - attempt(r).kept; });
  table.text("then", [](Row r) { return r.migrated ? "migrated" : "queued"; });
  return table.finish();
}

}  // namespace

void add_operations_tables(const Inputs& inputs, const Outcome& outcome, const Operations& operations,
                           std::vector<Table>& tables) {
  tables.push_back(gpu_time_table(operations.gpu_time, outcome));
  tables.push_back(io_table(outcome, true));
  if (outcome.storage) tables.push_back(io_table(outcome, false));
  if (inputs.scenario.faults.any()) {
    tables.push_back(faults_table(outcome));
    tables.push_back(interruptions_table(outcome));
  }
  if (!outcome.services.empty()) tables.push_back(serving_table(inputs, outcome));
}

}  // namespace tenantsim
