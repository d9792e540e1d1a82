#include "app/printing.hpp"
#include "app/progress_line.hpp"
#include "app/shared_options.hpp"
#include "studies/run/run_command.hpp"

namespace tenantsim {
namespace {

class RunCommand : public Command {
 public:
  void declare(Options& options) override {
    declare_scenario(options, request_.scenario);
    declare_variant(options, request_.scenario);
    declare_seed(options, request_.scenario);
    declare_results(options, request_.output);
  }

  void run(const Console& console) override {
    print_then_write(console, with_progress(console, run_command, request_), request_.output.as_json);
  }

 private:
  RunRequest request_;
};

const Registry<CommandKind>::Add kRunCommand({"run", "Simulates a scenario once", make_command<RunCommand>});

}  // namespace
}  // namespace tenantsim
