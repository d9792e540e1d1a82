#include <ostream>

#include "app/cli/progress_line.hpp"
#include "app/cli/scenario_options.hpp"
#include "app/results/metrics.hpp"
#include "app/results/run_tables.hpp"
#include "app/run/simulate.hpp"
#include "app/text/network_text.hpp"
#include "app/text/run_text.hpp"

namespace tenantsim {
namespace {

class RunCommand : public Command {
 public:
  void declare(Options& options) override {
    scenario_.declare(options);
    scenario_.declare_seed(options, "replaces the scenario's seed");
    output_.declare(options);
  }

  void run(const Console& console) override {
    const Setup setup = scenario_.setup();
    const std::optional<ResultsFolder> folder = output_.folder();
    const Outcome outcome = play(setup, console);
    const Summary summary = summarise(setup, outcome);
    const std::string json = summary_json(summary);
    if (folder) folder->write({"run", outcome.seed, setup.resolved, json, run_tables(setup, outcome)});
    console.out << (output_.json ? json : run_text(setup.scenario, summary));
    if (!output_.json && outcome.network) console.out << '\n' << network_text(*setup.topology, *outcome.network);
    print_remarks(console, remarks_on(setup, summary));
  }

 private:
  static Outcome play(const Setup& setup, const Console& console) {
    ProgressLine line(console);
    return simulate(setup, static_cast<std::uint64_t>(setup.scenario.seed),
                    {.progress = [&](double fraction) { line.update(fraction); }});
  }

  ScenarioOptions scenario_;
  OutputOptions output_;
};

const Registry<CommandKind>::Add kRun({"run", "Plays a scenario once", make_command<RunCommand>});

}  // namespace
}  // namespace tenantsim
