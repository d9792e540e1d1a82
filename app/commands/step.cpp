#include "app/printing.hpp"
#include "app/shared_options.hpp"
#include "studies/step/step_command.hpp"

namespace tenantsim {
namespace {

class StepCommand : public Command {
 public:
  void declare(Options& options) override {
    declare_scenario(options, scenario_);
    declare_variant(options, scenario_);
    declare_seed(options, scenario_);
    options.option("--concurrency", "N,N,...", concurrency_,
                   "the numbers of clients of each service's benchmark; by default 1,4,16,64,256");
    options.flag("--json", json_, "prints the steps as JSON");
  }

  void run(const Console& console) override { print_then_write(console, step_command(scenario_, concurrency_), json_); }

 private:
  ScenarioInput scenario_;
  std::optional<std::string> concurrency_;
  bool json_ = false;
};

const Registry<CommandKind>::Add kStepCommand(
    {"step", "Times each model's training step, and each service's tokens, on an idle cluster",
     make_command<StepCommand>});

}  // namespace
}  // namespace tenantsim
