#include "tests/support/harness.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/command.hpp"

namespace tenantsim::testing {

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "tenantsim-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("no temporary folder");
  root_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string Scratch::write(const std::string& name, const std::string& text) const {
  std::filesystem::create_directories((root_ / name).parent_path());
  std::ofstream(root_ / name, std::ios::binary) << text;
  return path(name);
}

std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

CommandResult call(std::vector<std::string> words) {
  std::ostringstream out;
  std::ostringstream err;
  const int status = run_command_line(std::move(words), {out, err});
  return {status, out.str(), err.str()};
}

nlohmann::json ask(std::vector<std::string> words) {
  words.emplace_back("--json");
  const CommandResult called = call(words);
  if (called.status != 0) throw std::runtime_error(called.err);
  return nlohmann::json::parse(called.out);
}

std::string program() { return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "tenantsim"; }

CommandResult shell(const std::string& command) {
  const Scratch scratch;
  // NOLINTNEXTLINE(bugprone-command-processor, concurrency-mt-unsafe): the tests' own commands.
  const int status = std::system(("(" + command + ") >" + scratch.path("out") + " 2>&1").c_str());
  return {WEXITSTATUS(status), read_file(scratch.path("out"))};
}

const JobRecord& SimulatedRun::job(const std::string& name) const {
  for (const JobRecord& record : outcome.jobs) {
    if (record.job->name == name) return record;
  }
  throw std::out_of_range("no job " + name);
}

std::vector<int> SimulatedRun::nodes(const std::string& name) const {
  std::vector<int> numbers;
  const Allocation allocation = job(name).attempts.at(0).allocation.unpacked();
  numbers.reserve(allocation.holdings.size());
  for (const Holding& holding : allocation.holdings) numbers.push_back(holding.node.value());
  return numbers;
}

double SimulatedRun::flow_s(std::size_t index) const {
  return (outcome.flow_ends.at(index).value_or(kNever) - outcome.flows->flows.at(index).start).seconds();
}

SimulatedRun simulate_yaml(const std::string& yaml, const std::vector<std::string>& set, const RunHooks& hooks) {
  Overrides overrides;
  for (const std::string& text : set) overrides.push_back(parse_override(text));
  InputCache cache;
  SimulatedRun simulated{std::make_unique<PreparedScenario>(load_scenario({"s.yaml", yaml}, overrides), cache)};
  simulated.outcome = simulate(*simulated.setup, static_cast<std::uint64_t>(simulated.setup->scenario.seed), hooks);
  simulated.summary = summarise(*simulated.setup, simulated.outcome);
  return simulated;
}

SimulatedRun simulate_flow_list(const std::string& yaml, const std::string& rows, std::vector<std::string> set) {
  const Scratch scratch;
  set.push_back("workload.flows.file=" + scratch.write("flows.csv", "src,dst,bytes,start_s\n" + rows));
  return simulate_yaml(yaml, set);
}

std::string refusal(const std::string& yaml, const std::vector<std::string>& set) {
  try {
    simulate_yaml(yaml, set);
    return "accepted";
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string leaf_spine(int leaves, int per_leaf, int spines) {
  return fmt::format(
      "pools: {{main: {{nodes: {}, node: {{gpus: 1}}}}}}\n"
      "topology: {{nodes_per_leaf: {}, spines: {}, link_latency: 0s}}\n"
      "fabric: {{kind: ideal, ideal: {{routing: static}}}}\n",
      leaves * per_leaf, per_leaf, spines);
}

std::string batch(int nodes) {
  return fmt::format("pools: {{main: {{nodes: {}}}}}\nfabric: {{fidelity: none}}\nscheduler: {{policy: fifo}}\n",
                     nodes);
}

std::string example_plugin() {
  return "scheduler.plugin.file=" +
         std::filesystem::read_symlink("/proc/self/exe").replace_filename("libnight_shift.so").string();
}

std::string jobs(const std::vector<std::string>& each) {
  std::string yaml = "workload:\n  jobs:\n";
  for (const std::string& job : each) yaml += fmt::format("    - {{{}}}\n", job);
  return yaml;
}

}  // namespace tenantsim::testing
