#include <ostream>

#include <fmt/core.h>

#include "app/command.hpp"
#include "sim/text.hpp"
#include "studies/init/init_command.hpp"

namespace tenantsim {
namespace {

class InitCommand : public Command {
 public:
  void declare(Options& options) override {
    options.option("file,--out", "FILE", path_, "where to write it (default: scenario.yaml); - is standard output");
    options.option("--profile", "NAME", request_.profile,
                   "a scenario for `plan`: pilot (2 to 4 nodes), team (4 to 8), department (8 to 32) or superpod");
    options.offer(profile_names());
    options.option("--example", "NAME", request_.example,
                   "one of the example scenarios, such as demo or gate/starvation");
    options.offer(example_names());
  }

  void run(const Console& console) override {
    if (path_ == "-") {
      console.out << init_command(request_);
      return;
    }
    request_.path = path_.value_or("scenario.yaml");
    init_command(request_);
    console.err << fmt::format("Wrote {0}. Edit it, then run: tenantsim {1} {0}\n", printable(*request_.path),
                               request_.profile ? "plan" : "compare");
  }

 private:
  InitRequest request_;
  std::optional<std::string> path_;
};

const Registry<CommandKind>::Add kInitCommand({"init", "Writes a commented scenario to start from",
                                               make_command<InitCommand>});

}  // namespace
}  // namespace tenantsim
