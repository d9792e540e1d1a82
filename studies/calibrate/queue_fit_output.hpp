// A fit to a job log, for people and for programs.

#pragma once

#include <string>

#include "render/document.hpp"
#include "studies/calibrate/queue_fit.hpp"

namespace tenantsim {

Document queue_fit_document(const QueueFit& fit);
std::string queue_fit_json(const QueueFit& fit);

}  // namespace tenantsim
