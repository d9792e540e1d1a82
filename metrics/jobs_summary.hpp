#pragma once

#include <string_view>
#include <vector>

#include "metrics/summary.hpp"

namespace tenantsim {

/// The name of the band of `Summary::sizes` that a job of this size is in.
std::string_view size_band_of(int gpus);

/// Fills in the summary's `all`, `tenants` and `sizes`; its `gpus` must be set. `starved` comes from starved_jobs().
void summarise_jobs(const Inputs& inputs, const Outcome& outcome, const std::vector<bool>& starved, Summary& summary);

}  // namespace tenantsim
