#include "app/printing.hpp"
#include "app/progress_line.hpp"
#include "app/shared_options.hpp"
#include "studies/compare/compare_command.hpp"

namespace tenantsim {
namespace {

class CompareCommand : public Command {
 public:
  void declare(Options& options) override {
    declare_scenario(options, request_.scenario);
    options.repeated("--vary", "KEY=A,B", request_.vary,
                     "makes a variant for each value (default: the scenario's variants, or else the four fabrics)");
    options.number("--seeds", request_.seeds, 1, kMaxSeeds, "runs of each variant (default: 5)");
    declare_first_seed(options, request_.scenario);
    declare_threads(options, request_.threads);
    options.flag("--sensitivity", request_.sensitivity,
                 "repeats the comparison with half and double the communication share, and with all-to-all traffic");
    declare_audit(options, request_.audit);
    declare_results(options, request_.output);
  }

  void run(const Console& console) override {
    print_then_write(console, with_progress(console, compare_command, request_), request_.output.as_json);
  }

 private:
  CompareRequest request_;
};

const Registry<CommandKind>::Add kCompareCommand({"compare",
                                                  "Simulates the same jobs on several designs, over several seeds",
                                                  make_command<CompareCommand>});

}  // namespace
}  // namespace tenantsim
