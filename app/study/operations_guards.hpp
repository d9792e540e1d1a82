#pragma once

#include <string_view>

#include "app/study/guards.hpp"

namespace tenantsim {

/// On storage, faults and services.
void add_operations_remarks(const Setup& setup, const Summary& summary, Remarks& remarks);

}  // namespace tenantsim
