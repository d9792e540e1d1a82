// A log of Slurm's jobs covers the whole site on some days, and a scenario has its GPU nodes as they are now.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/inputs.hpp"

namespace tenantsim {

/// The trace without the jobs that have no GPUs and ran on other nodes than the scenario's, and with each job's
/// reservation replaced by the part in which it ran, or by none if it ran outside the window. It is `trace` itself if
/// nothing changes. The scenario's reservations must be dated and split. Throws InputError and SettingError.
std::shared_ptr<const Trace> fit_trace_to_site(std::shared_ptr<const Trace> trace, const Inputs& inputs);

/// Everything in the scenario on which that result depends.
std::string site_of_trace(const Inputs& inputs);

/// Counts the jobs whose partition, QOS, type of GPU, feature or reservation the scenario lacks. Throws SettingError.
std::vector<std::string> notes_on_unknown_names(const Trace& trace, const Inputs& inputs);

}  // namespace tenantsim
