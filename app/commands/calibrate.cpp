#include "app/printing.hpp"
#include "app/progress_line.hpp"
#include "app/shared_options.hpp"
#include "studies/calibrate/calibrate_command.hpp"

namespace tenantsim {
namespace {

class CalibrateCommand : public Command {
 public:
  void declare(Options& options) override {
    declare_scenario(options, request_.scenario);
    options.arguments("logs", request_.logs,
                      "logs of nccl-tests and profiles of tenantsim-probe, measured on the scenario's cluster; or one "
                      "job log with real start times (default: the scenario's trace)",
                      /*required=*/false);
    options.option("--out", "FILE", request_.path, "writes the fit to this file, for a scenario's `calibration`");
    options.option("--pool", "NAME", request_.pool, "the pool that the tests ran on (default: the first)");
    options.number("--up-to", request_.most_nodes, 1, kMaxNodes,
                   "fits only the logs of up to this many nodes, and tests the fit on the rest");
    options.option("--op", "OP", request_.op, "the collective, for logs that do not name it");
    options.number("--nodes", request_.nodes, 1, kMaxNodes, "the number of nodes, for logs that do not list them");
    options.flag("--residuals", request_.shows_residuals, "also prints each measured time beside its prediction");
    options.flag("--json", json_, "prints the fit and all errors as JSON");
  }

  void run(const Console& console) override {
    print_then_write(console, with_progress(console, calibrate_command, request_), json_);
  }

 private:
  CalibrateRequest request_;
  bool json_ = false;
};

const Registry<CommandKind>::Add kCalibrateCommand(
    {"calibrate", "Fits a GPU's constants to nccl-tests logs, or the queue to a job log",
     make_command<CalibrateCommand>});

}  // namespace
}  // namespace tenantsim
