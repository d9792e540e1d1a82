#include "metrics/gpu_time.hpp"

#include <algorithm>
#include <numeric>

#include "engine/inputs.hpp"
#include "models/workload/steps/step_plan.hpp"
#include "sim/statistics.hpp"

namespace tenantsim {
namespace {

/// The fraction of a job's stated runtime in which it communicates without computing.
double exposed_share(const PackedJob& job, const Attempt& attempt, bool has_network) {
  if (job.spec->plan) {
    const StepTime& step = job.spec->plan->on(attempt.allocation.first_node()).reference;
    return step.communication_s() / step.step_s();
  }
  return has_network && attempt.allocation.nodes() > 1 ? job.spec->comm.share : 0;
}

void add_attempt(const PackedJob& job, const Attempt& attempt, const Scenario& scenario, bool has_network,
                 GpuTime& time) {
  const double weight = part_after(scenario.warmup, attempt) / static_cast<double>(kHour.ns);
  const auto add = [&](GpuTime::Part part, auto ns) {
    time.hours[part] += weight * job.used_gpus() * static_cast<double>(ns);
  };
  const auto ns = [](Duration length) { return static_cast<double>(length.ns); };
  const double kept_ns = ns(attempt.alone) * (attempt.kept == attempt.work ? 1 : ns(attempt.kept) / ns(attempt.work));
  const double compute_ns = std::min(kept_ns, ns(attempt.kept) * (1 - exposed_share(job, attempt, has_network)));
  add(GpuTime::kUsefulCompute, compute_ns);
  add(GpuTime::kCommunication, kept_ns - compute_ns);
  add(GpuTime::kLostWork, ns(attempt.alone) - kept_ns);
  add(GpuTime::kContention, attempt.contention_delay().ns);
  add(GpuTime::kCheckpoint, attempt.checkpointing.ns);
  add(GpuTime::kInputStall, attempt.input_stall.ns);
  add(GpuTime::kRestart, attempt.resuming.ns);
  add(GpuTime::kStraggler, attempt.straggling.ns);
  add(GpuTime::kDown, attempt.checking.ns);
  if (job.spec->job_class == JobClass::kReplica) {
    // A replica's idle time is subtracted exactly, so its start-up must be split exactly at the warm-up's end too.
    const Duration late = attempt.start + attempt.resuming - std::max(attempt.start, scenario.warmup);
    const double excess = job.used_gpus() * (weight * ns(attempt.resuming) - hours(std::max(Duration{}, late)));
    time.hours[GpuTime::kRestart] -= excess;
    time.hours[GpuTime::kUsefulCompute] += excess;
  }
  if (job.spec->fraction < 1)
    time.hours[GpuTime::kReservedIdle] += weight * (job.held_gpus() - job.used_gpus()) * ns(attempt.length());
}

}  // namespace

double GpuTime::total() const { return std::accumulate(hours.begin(), hours.end(), 0.0); }

double part_after(Time warmup, const Attempt& attempt) {
  if (attempt.start >= warmup) return 1;
  return std::max(0.0, ratio((attempt.end - warmup).seconds(), attempt.length().seconds()));
}

ReplicaHours replica_hours(const ServiceRecord& service, Time from, Time until) {
  double down = 0;
  for (const auto& [start, end] : service.outages) down += hours(std::max(from, end) - std::max(from, start));
  return {static_cast<double>(service.replicas.size()) * hours(std::max(from, until) - from) - down, down};
}

double unused_gpu_hours(int replica_gpus, const ServiceRecord& service, Time from) {
  double replica_h = 0;
  for (const ServingInterval& interval : service.intervals) {
    replica_h += std::max(0.0, interval.replicas - interval.busy_replicas) *
                 hours(std::max(from, interval.end) - std::max(from, interval.start));
  }
  return replica_gpus * replica_h;
}

double gained_gpu_hours(int replica_gpus, const ServiceRecord& service, Time from) {
  double replica_h = 0;
  for (const ServingInterval& interval : service.intervals) {
    replica_h += (interval.gain - 1) * interval.busy_replicas *
                 hours(std::max(from, interval.end) - std::max(from, interval.start));
  }
  return replica_gpus * replica_h;
}

GpuTimes gpu_times(const Inputs& inputs, const Outcome& outcome) {
  const Scenario& scenario = inputs.scenario;
  const bool has_network = scenario.fabric.has_network();
  GpuTimes times{.tenants = std::vector<GpuTime>(outcome.tenants.size())};
  for (const auto* records : {&outcome.jobs, &outcome.replicas}) {
    for (const JobRecord& record : *records) {
      for (const Attempt& attempt : record.attempts)
        add_attempt(*record.job, attempt, scenario, has_network, times.tenants[record.job->tenant.index()]);
    }
  }
  for (std::size_t i = 0; i < outcome.services.size(); ++i) {
    const ReplicaHours held = replica_hours(outcome.services[i], scenario.warmup, outcome.end);
    GpuTime& time = times.tenants[outcome.services[i].replicas.front().tenant.index()];
    const ServiceConfig& service = inputs.services[i].value;
    const double unused = unused_gpu_hours(service.gpus, outcome.services[i], scenario.warmup);
    time.hours[GpuTime::kUsefulCompute] += held.up * service.gpus - unused;
    time.hours[GpuTime::kReservedIdle] += unused;
    time.hours[GpuTime::kDown] += held.down * service.gpus;
  }
  const auto unheld_h = [&](auto part) {
    return (part(outcome.unallocated) - part(outcome.unheld_in_warmup)) / kHour.seconds();
  };
  times.unowned.hours[GpuTime::kDown] = unheld_h([](const UnallocatedGpuTime& t) { return t.down; });
  times.unowned.hours[GpuTime::kReservedIdle] = unheld_h([](const UnallocatedGpuTime& t) { return t.spare; });
  times.unowned.hours[GpuTime::kIdle] = unheld_h([](const UnallocatedGpuTime& t) { return t.idle; });
  times.all = times.unowned;
  for (std::size_t i = 0; i < times.tenants.size(); ++i) {
    GpuTime& time = times.tenants[i];
    time.hours[GpuTime::kDown] += unheld_h([i](const UnallocatedGpuTime& t) { return t.reserved_down[i]; });
    time.hours[GpuTime::kReservedIdle] += unheld_h([i](const UnallocatedGpuTime& t) { return t.reserved[i]; });
    std::ranges::transform(times.all.hours, time.hours, times.all.hours.begin(), std::plus());
  }
  return times;
}

}  // namespace tenantsim
