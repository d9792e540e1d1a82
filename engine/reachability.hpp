// Traffic that could never arrive is refused before the run starts, with the reason.

#pragma once

#include <span>

#include "models/cluster/layout.hpp"
#include "models/workload/flow_list.hpp"
#include "models/workload/job_list.hpp"
#include "topologies/topology.hpp"

namespace tenantsim {

/// Throws InputError for a flow from or to a NIC that does not exist, or between two with no path.
void check_flows(const FlowList& list, const Topology& topology);

/// Throws SettingError for a job that could be given two NICs with no path between them.
void check_jobs(const JobList& jobs, const Layout& layout, const Topology& topology, bool is_from_file);

}  // namespace tenantsim
