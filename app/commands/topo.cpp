#include "app/printing.hpp"
#include "app/shared_options.hpp"
#include "studies/topo/topo_command.hpp"

namespace tenantsim {
namespace {

class TopoCommand : public Command {
 public:
  void declare(Options& options) override {
    declare_scenario(options, request_.scenario);
    declare_variant(options, request_.scenario);
    options.option(
        "--out", "DIR", request_.output.folder,
        "writes a drawing, GraphML, Slurm's topology.conf, and CSV lists of the cables, racks and bill of materials");
    declare_replace(options, request_.output.replace);
    options.flag("--json", request_.output.as_json, "prints the counts, failures and prices as JSON");
  }

  void run(const Console& console) override {
    print_then_write(console, topo_command(request_), request_.output.as_json);
  }

 private:
  TopoRequest request_;
};

const Registry<CommandKind>::Add kTopoCommand({"topo", "Counts, checks and prices a scenario's hardware",
                                               make_command<TopoCommand>});

}  // namespace
}  // namespace tenantsim
