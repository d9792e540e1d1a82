#include "app/printing.hpp"
#include "app/progress_line.hpp"
#include "app/run_source_options.hpp"
#include "app/shared_options.hpp"
#include "studies/zoom/zoom_command.hpp"

namespace tenantsim {
namespace {

class ZoomCommand : public Command {
 public:
  void declare(Options& options) override {
    declare_run_source(options, request_.run);
    options.option("--at", "TIME", request_.at, "the moment, such as 12.5d (default: the most congested one)");
    options.option(
        "--for", "TIME", request_.length,
        "how long to simulate (default: three steps of the slowest job, or less if that takes many packets)");
    options.option("--phases", "WHICH", request_.phases,
                   "real: jobs compute and communicate in turn; sending: all communicate at once (default: real, "
                   "unless --for is under 10ms and shorter than every step)");
    options.option("--fabric", "KIND", request_.fabric, "uses another fabric; short for --set fabric.kind=KIND");
    options.repeated("--set", "KEY=VALUE", request_.assignments,
                     "changes one setting of the network, such as fabric.roce.ecn=false; may be repeated");
    declare_results(options, request_.output);
  }

  void run(const Console& console) override {
    print_then_write(console, with_progress(console, zoom_command, request_), request_.output.as_json);
  }

 private:
  ZoomRequest request_;
};

const Registry<CommandKind>::Add kZoomCommand({"zoom", "Simulates one moment of a stored run again, packet by packet",
                                               make_command<ZoomCommand>});

}  // namespace
}  // namespace tenantsim
