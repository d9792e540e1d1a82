#include "app/command.hpp"
#include "app/printing.hpp"
#include "studies/import/import_command.hpp"

namespace tenantsim {
namespace {

class ImportCommand : public Command {
 public:
  void declare(Options& options) override {
    options.arguments("files", request_.files,
                      "slurm.conf, gres.conf, topology files, Kueue manifests, or the output of scontrol, sacctmgr, "
                      "sacct or ibnetdiscover");
    options.option("--out", "FILE", request_.path,
                   "the scenario to write (default: scenario.yaml); any list of cables is written beside it");
    options.number("--gpus", request_.gpus_per_node, 1, 1024, "GPUs per node, for nodes whose files do not say");
  }

  void run(const Console& console) override { print_then_write(console, import_command(request_), /*as_json=*/false); }

 private:
  ImportRequest request_;
};

const Registry<CommandKind>::Add kImportCommand({"import",
                                                 "Turns a site's Slurm, InfiniBand and Kueue files into a scenario",
                                                 make_command<ImportCommand>});

}  // namespace
}  // namespace tenantsim
