#pragma once

#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "host/errors.hpp"
#include "host/options.hpp"
#include "host/plan.hpp"

namespace tenantsim::probe {

/// Runs the chosen tests, prints the table and writes the profile. Throws BadUsage if the file cannot be created.
/// If a measurement hangs, or one of NCCL's ranks fails, it ends the process.
ExitStatus run_tests(Machine& machine, const Plan& plan, const Options& options, std::ostream& out, std::ostream& err);

/// All of `main`. `open_machine` throws if there is no GPU.
ExitStatus run_program(const std::vector<std::string>& arguments,
                       const std::function<std::unique_ptr<Machine>()>& open_machine, std::ostream& out,
                       std::ostream& err);

}  // namespace tenantsim::probe
