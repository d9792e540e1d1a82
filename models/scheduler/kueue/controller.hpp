// Kueue's scheduler. docs/concepts/kueue.md has its rules.
//
//     site, flavor_router                  what a scenario's tenants and jobs are to Kueue
//     quota_tree, cache                    quotas, and the workloads that hold them
//     pending_queue                        the waiting jobs of a ClusterQueue
//     flavor_assigner, victim_search, classical_preemption, fair_preemption      how a head could be admitted
//     admission_cycle                      which of the heads are
//     node_trial                           whether the nodes have room
//     controller.cpp                       when cycles run, and the jobs that bypass Kueue

#pragma once

#include <memory>

#include "models/scheduler/controller.hpp"

namespace tenantsim {

/// Throws SettingError.
std::unique_ptr<Controller> make_kueue_controller(const SchedulerState& state, PassActions& actions);

}  // namespace tenantsim
