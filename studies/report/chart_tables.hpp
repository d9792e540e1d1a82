#pragma once

#include <span>
#include <vector>

#include "metrics/table/table.hpp"

namespace tenantsim {

inline constexpr std::size_t kMaxTenantsCharted = 12;

/// Reduces a run's tables to what the report's charts need, in tables whose size does not grow with the jobs:
/// `tenant_use`, `slowed_by`, `slowed_most`, `storage_bursts`, `calendar`, `queues`, `serving_use` and `drawn_links`.
/// The tables `recorded_*` are small already. Each is left out if the run lacks the tables that it is made from. Throws
/// InputError if they are damaged.
std::vector<Table> chart_tables(std::span<const Table> tables, double duration_s);

}  // namespace tenantsim
