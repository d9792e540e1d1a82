#include "metrics/operations.hpp"

#include <algorithm>

#include "engine/inputs.hpp"
#include "metrics/services.hpp"
#include "models/storage/sizing.hpp"

namespace tenantsim {
namespace {

IoSummary summarise_io(const Inputs& inputs, const Outcome& outcome, IoDirection way) {
  const double window_s = inputs.storage.window.seconds();
  IoSummary summary;
  const auto counts = [&](const IoRecord& io) { return io.access.way == way && io.start >= inputs.scenario.warmup; };
  const auto is_whole = [&](const IoRecord& io) { return counts(io) && io.state == IoRecord::State::kWhole; };
  const std::vector<IoRecord>& records = outcome.storage->checkpoints;
  summary.whole = std::ranges::count_if(records, is_whole);
  const auto describe_whole = [&](auto time_of) {
    std::vector<double> values;
    values.reserve(to_index(summary.whole));
    for (const IoRecord& io : records) {
      if (is_whole(io)) values.push_back(time_of(io).seconds());
    }
    return describe(std::move(values));
  };
  summary.time_s = describe_whole([](const IoRecord& io) { return io.end - io.start; });
  summary.blocked_s = describe_whole([](const IoRecord& io) { return io.blocked; });
  summary.delay_s = describe_whole([](const IoRecord& io) { return io.start - io.due; });
  std::vector<IoBurst> bursts;
  bursts.reserve(to_index(summary.whole));
  for (const IoRecord& io : records) {
    if (!counts(io)) continue;
    summary.cut += io.state == IoRecord::State::kCut ? 1 : 0;
    summary.no_space += io.state == IoRecord::State::kNoSpace ? 1 : 0;
    if (io.state != IoRecord::State::kWhole) continue;
    summary.bytes += io.access.bytes;
    if (io.access.tier != Tier::kShared) continue;
    bursts.push_back({io.start.seconds(), io.access.bytes, static_cast<double>(io.writers)});
    summary.largest_rate = std::max(summary.largest_rate, io.access.bytes / window_s);
  }
  summary.needed_rate = needed_rate(std::move(bursts), window_s);
  return summary;
}

StorageSummary summarise_storage(const Inputs& inputs, const Outcome& outcome) {
  const StorageRecord& record = *outcome.storage;
  return {summarise_io(inputs, outcome, IoDirection::kWrite),
          summarise_io(inputs, outcome, IoDirection::kRead),
          record.data_bytes,
          record.peak_bytes,
          record.volume_peaks,
          std::ranges::count_if(record.checkpoints, &IoRecord::forced_to_block)};
}

FaultsSummary summarise_faults(const Outcome& outcome, Time warmup) {
  FaultsSummary summary{.health_checks = outcome.health_checks};
  std::vector<double> found_after;
  for (const FaultRecord& fault : outcome.faults) {
    if (fault.start < warmup || fault.start > outcome.end) continue;
    ++summary.by_kind[to_index(fault.kind)];
    if (fault.found) found_after.push_back((*fault.found - fault.start).seconds());
  }
  std::vector<double> recoveries;
  for (const Interruption& stop : outcome.interruptions) {
    const auto attempts = std::span(outcome.record(stop.job).attempts).subspan(stop.attempt);
    if (attempts.front().end < warmup) continue;
    const auto next =
        std::ranges::find_if(attempts.subspan(1), [](const Attempt& a) { return a.resuming < a.length(); });
    recoveries.push_back(
        ((next == attempts.end() ? outcome.end : next->start + next->resuming) - attempts.front().end).seconds());
    ++summary.interruptions;
    summary.migrations += stop.migrated ? 1 : 0;
  }
  summary.recovery_s = describe(std::move(recoveries));
  summary.found_after_s = describe(std::move(found_after));
  return summary;
}

}  // namespace

Operations operations_of(const Inputs& inputs, const Outcome& outcome) {
  const Scenario& scenario = inputs.scenario;
  Operations operations{gpu_times(inputs, outcome)};
  if (outcome.storage) operations.storage = summarise_storage(inputs, outcome);
  if (scenario.faults.any()) operations.faults = summarise_faults(outcome, scenario.warmup);
  operations.services = summarise_services(inputs, outcome);
  if (scenario.exposure || scenario.isolates()) operations.exposure = exposure_of(inputs, outcome);
  return operations;
}

}  // namespace tenantsim
