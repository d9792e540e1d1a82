// The sections that the documents of runs, comparisons, plans and zooms share. Each function adds nothing if the
// results have nothing for it.

#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "metrics/exposure.hpp"
#include "metrics/gpu_time.hpp"
#include "render/document.hpp"
#include "studies/report/variant_view.hpp"

namespace tenantsim {

/// Tables list this many tenants, and then say how many more there are.
inline constexpr std::size_t kMaxTenantsListed = 20;

/// In the order of GpuTime's parts.
inline constexpr auto kGpuTimeLabels =
    std::to_array<std::string_view>({"compute", "exposed communication", "contention", "checkpoints", "input stalls",
                                     "lost work", "restarts", "stragglers", "down", "reserved, idle", "idle"});
static_assert(kGpuTimeLabels.size() == GpuTime::kParts.size());

inline constexpr std::array<std::string_view, kExposedParts.size()> kExposedLabels{"a GPU", "an NVLink domain", "a NIC",
                                                                                   "a link"};

/// Every section on one run, from its jobs to its bills. The terminal shows the sentences and the main tables.
void add_run_sections(Body& body, const VariantView& run);

/// The same for each design of a study, all as detail, with a tab for each that opens on the design at `selected`.
void add_design_sections(Body& body, std::span<const VariantView> designs, std::size_t selected);

// replay_section.cpp
/// Simulated against recorded waits. It is no part of add_run_sections(), since only a baseline should match the log.
void add_replay_section(Body& body, const VariantView& run);
/// Its main figures, or "" if there are no recorded waits.
std::string replay_sentence(const VariantView& run);

// job_sections.cpp
void add_waits_section(Body& body, const VariantView& design);
/// Of one design by tenant, or of several side by side.
void add_gpu_time_section(Body& body, std::span<const VariantView> designs);
void add_tenant_use_section(Body& body, const VariantView& design);
void add_steps_section(Body& body, const VariantView& design);
void add_reservations_section(Body& body, const VariantView& design);

// operations_sections.cpp
void add_storage_section(Body& body, const VariantView& design);
void add_faults_section(Body& body, const VariantView& design);
void add_exposure_section(Body& body, const VariantView& design);
void add_bills_section(Body& body, const VariantView& design);

// serving_sections.cpp
void add_services_section(Body& body, const VariantView& design);

// rack_section.cpp
void add_racks_section(Body& body, const VariantView& design);

// network_sections.cpp
void add_interference_section(Body& body, const VariantView& design);
void add_link_load_section(Body& body, const VariantView& design);
void add_flows_section(Body& body, const VariantView& design);
/// Of a run or a zoom at packet fidelity. `tables` are those of its results.
void add_packet_sections(Body& body, const VariantView& run, std::span<const Table> tables);

/// The last row of a table that lists only `shown` of `all` things.
void add_row_of_omitted(TextTable& table, std::size_t shown, std::size_t all);

}  // namespace tenantsim
