#include "app/printing.hpp"
#include "app/progress_line.hpp"
#include "app/shared_options.hpp"
#include "studies/plan/plan_command.hpp"

namespace tenantsim {
namespace {

class PlanCommand : public Command {
 public:
  void declare(Options& options) override {
    declare_scenario(options, request_.scenario);
    options.number("--seeds", request_.seeds, 1, kMaxSeeds,
                   "runs that each design starts with; more are added while the choice is in doubt (default: 5)");
    declare_first_seed(options, request_.scenario);
    declare_threads(options, request_.threads);
    declare_audit(options, request_.audit);
    declare_results(options, request_.output);
  }

  void run(const Console& console) override {
    const PlanOutput output = with_progress(console, plan_command, request_);
    print_then_write(console, output.results, request_.output.as_json);
    if (!output.has_design) throw CheckFailed("no design meets the objectives.");
  }

 private:
  PlanRequest request_;
};

const Registry<CommandKind>::Add kPlanCommand(
    {"plan", "Searches for the cheapest design that meets objectives, or the most work within limits",
     make_command<PlanCommand>});

}  // namespace
}  // namespace tenantsim
