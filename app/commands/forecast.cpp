#include "app/printing.hpp"
#include "app/progress_line.hpp"
#include "app/shared_options.hpp"
#include "studies/forecast/forecast_command.hpp"

namespace tenantsim {
namespace {

class ForecastCommand : public Command {
 public:
  void declare(Options& options) override {
    options.arguments(
        "files", request_.files,
        "the site's files as for import, or a scenario; the output of squeue --json or scontrol show job; "
        "and of sacct, sinfo --json and sshare; and any batch script to ask about");
    options.option("--at", "TIME", request_.at,
                   "the snapshot's local time, such as 2025-03-14T08:00:00 (default: the queue's last event)");
    options.repeated("--user", "NAME", request_.users, "forecasts only this user's jobs; with --submit, who submits");
    options.repeated("--job", "ID", request_.jobs, "forecasts only this job or array; may be repeated");
    options.repeated(
        "--submit", "OPTIONS", request_.submissions,
        "forecasts a job that is submitted now with these options of sbatch, such as \"--gpus=16 -t 4:00:00\"");
    options.repeated(
        "--set", "KEY=VALUE", request_.assignments,
        "a what-if, such as scheduler.slurm.drain=[gpu1], which is compared with no change; may be repeated");
    options.option("--horizon", "TIME", request_.horizon,
                   "how far to look ahead (default: 7d, or less if very many jobs arrive)");
    options.number("--seeds", request_.seeds, 1, 1000, "simulations (default: 199, and as few as 9 for a large queue)");
    options.option("--seed", "N", request_.seed, "the first random seed, instead of the scenario's");
    options.flag("--exact", request_.exact, "simulates every pass of the scheduler in full, even for a large queue");
    declare_threads(options, request_.threads);
    declare_results(options, request_.output);
  }

  void run(const Console& console) override {
    print_then_write(console, with_progress(console, forecast_command, request_), request_.output.as_json);
  }

 private:
  ForecastRequest request_;
};

const Registry<CommandKind>::Add kForecastCommand({"forecast",
                                                   "Tells when the waiting jobs of a Slurm queue will start",
                                                   make_command<ForecastCommand>});

}  // namespace
}  // namespace tenantsim
