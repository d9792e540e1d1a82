#pragma once

#include "models/scheduler/pass/admission_gate.hpp"
#include "models/scheduler/pass/node_selector.hpp"
#include "models/scheduler/pass/pass_timer.hpp"
#include "models/scheduler/quotas/quotas.hpp"
#include "models/scheduler/state/calendar.hpp"
#include "models/scheduler/state/inventory.hpp"
#include "models/scheduler/state/job_table.hpp"
#include "models/scheduler/state/queues.hpp"

namespace tenantsim {

/// Everything that a scheduling decision depends on. Only the Scheduler changes it. Backfill and preemption strategies
/// get it as const, and try their ideas out on a snapshot().
struct SchedulerState {
  /// Throws SettingError for quotas, services, reservations or queues that are impossible.
  SchedulerState(const EventQueue& event_queue, SchedulerSetup scheduler_setup, SchedulerParts scheduler_parts,
                 PassTimer& pass_timer, SchedulerView& view);
  SchedulerState(const SchedulerState&) = delete;
  SchedulerState& operator=(const SchedulerState&) = delete;
  ~SchedulerState() = default;

  Time now() const { return events.now(); }
  const SchedulerConfig& config() const { return setup.config; }
  const Accounts& accounts() const { return quotas.accounts(); }
  PoolState present(PoolId pool) const { return {inventory.cluster(), pool, inventory.free_nodes(pool), now()}; }
  /// Whether the queue's free nodes have room for the job and its segments, whatever the calendar bars.
  bool has_room(const JobQueue& queue, const Job& job) const {
    return selector.fits_nodes(queue.scope, job, queue.pool(), inventory.free_nodes(queue.pool()));
  }
  ClusterSnapshot snapshot(PoolId pool) const {
    const Cluster& cluster = inventory.cluster();
    return {
        cluster, pool,
        jobs.any_shares_gpus() || jobs.any_states_hosts() || cluster.any_closed() || cluster.isolation_rules().any()};
  }

  const EventQueue& events;
  PassTimer& timer;  ///< A strategy may ask for a later pass.
  SchedulerSetup setup;
  SchedulerParts parts;
  Inventory inventory;
  Quotas quotas;
  Calendar calendar;
  JobTable jobs;
  Queues queues;
  NodeSelector selector;
  AdmissionGate admission;
};

}  // namespace tenantsim
