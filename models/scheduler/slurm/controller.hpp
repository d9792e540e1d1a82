// Slurm's controller, slurmctld. docs/concepts/slurm.md has its rules.
//
//     site, job_router, slurm_admission      partitions and QOS, and what they mean for a job
//     pending_jobs, priority, fair_share     the order of the waiting jobs
//     limits                                 the limits of QOS and associations
//     node_chooser, preemptor                where a job fits now
//     node_plan, release_timeline, start_planner      when it will fit
//     main_pass, backfill_pass               the two schedulers
//     controller.cpp                         when they run

#pragma once

#include <memory>

#include "models/scheduler/controller.hpp"

namespace tenantsim {

/// Throws SettingError.
std::unique_ptr<Controller> make_slurm_controller(const SchedulerState& state, PassActions& actions);

}  // namespace tenantsim
