#include "app/printing.hpp"
#include "app/shared_options.hpp"
#include "models/collectives/op.hpp"
#include "studies/collective/collective_command.hpp"

namespace tenantsim {
namespace {

class CollectiveCommand : public Command {
 public:
  void declare(Options& options) override {
    declare_scenario(options, request_.scenario);
    declare_variant(options, request_.scenario);
    options.option("--seed", "N", request_.scenario.seed,
                   "the random seed, instead of the scenario's; it changes hashed routes");
    options.option("--op", "OP", request_.op,
                   "all_reduce (the default), all_gather, reduce_scatter, all_to_all, broadcast or send_recv");
    options.offer({kOpNames.begin(), kOpNames.end()});
    options.number("--nodes", request_.nodes, 1, kMaxNodes, "uses the pool's first N nodes (default: all)");
    options.number("--gpus-per-node", request_.gpus_per_node, 1, kMaxDevices,
                   "uses each node's first N GPUs (default: all)");
    options.number("--ranks", request_.ranks, 1, kMaxDevices,
                   "the number of GPUs, instead of --nodes; the last node may be partly used");
    options.option("--bytes", "SIZES", request_.sizes,
                   "a list such as 1MiB,1GiB, or a range whose sizes double (default: 8B..16GiB)");
    options.option("--pool", "NAME", request_.pool, "the pool to run on (default: the first)");
    options.flag("--json", json_, "prints the rows as JSON");
  }

  void run(const Console& console) override { print_then_write(console, collective_command(request_), json_); }

 private:
  CollectiveBenchmarkRequest request_;
  bool json_ = false;
};

const Registry<CommandKind>::Add kCollectiveCommand({"collective",
                                                     "Times one collective on an idle cluster, as nccl-tests would",
                                                     make_command<CollectiveCommand>});

}  // namespace
}  // namespace tenantsim
