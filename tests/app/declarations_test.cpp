#include "app/declarations.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "app/completions.hpp"
#include "sim/text.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

std::vector<std::string> completed(const std::string& line) {
  std::vector<std::string> words;
  for (const Completion& completion : completions_of("tenantsim " + line)) words.push_back(completion.word);
  return words;
}

TEST(Completion, OffersCommandsAndTheirOwnOptions) {
  EXPECT_THAT(completed("co"), ElementsAre("collective", "compare", "completion"));
  EXPECT_THAT(completed("--v"), ElementsAre("--version"));
  EXPECT_THAT(completed("run a.yaml --se"), ElementsAre("--set", "--seed"));
  EXPECT_THAT(completed("compare  a.yaml --json --se"), ElementsAre("--set", "--seeds", "--seed", "--sensitivity"));
  EXPECT_THAT(completed("run --h"), ElementsAre("--help"));
  EXPECT_THAT(completed("init --profile=p"), ElementsAre("--profile=pilot"));
  EXPECT_THAT(completed("init --profile p"), ElementsAre("pilot"));
  EXPECT_THAT(completed("init --example "), Contains("gate/starvation"));
  EXPECT_THAT(completed("completion --line x "), ElementsAre("bash", "fish", "zsh"));
}

TEST(Completion, LeavesFilesAndNamesToTheShell) {
  for (const char* line :
       {"run ", "run a.yaml --out ", "run --json ", "completion bash ", "nothing --", "run --set pools.",
        "run --set no.such.", "run --set no.such=", "run --set duration=", "run --set seed.x=", "run --set .."}) {
    EXPECT_THAT(completed(line), IsEmpty()) << line;
  }
}

TEST(Completion, OffersKeysAndTheirValues) {
  EXPECT_THAT(completed("run --set "), IsSupersetOf({"duration=", "fabric.", "pools."}));
  EXPECT_THAT(completed("run --set fabric.ki"), ElementsAre("fabric.kind="));
  EXPECT_THAT(completed("run --set pools.mine.node"),
              IsSupersetOf({"pools.mine.nodes=", "pools.mine.node.", "pools.mine.node="}));
  EXPECT_THAT(completed("run --set pools.mine.node=dgx-h1"), ElementsAre("pools.mine.node=dgx-h100"));
  EXPECT_THAT(completed("run --set fabric.roce.ecn=f"), ElementsAre("fabric.roce.ecn=false"));
  EXPECT_THAT(completed("compare --vary fabric.kind=cell,in"), ElementsAre("fabric.kind=cell,infiniband"));
}

TEST(Declarations, AreThoseOfEachCommandsHelp) {
  for (const DeclaredCommand& command : declared_commands()) {
    const std::string help = (command.name.empty() ? call({"--help"}) : call({command.name, "--help"})).out;
    std::size_t dashed = 0;
    for (const DeclaredOption& option : command.options) {
      if (option.is_argument() || option.name == "--help") continue;
      ++dashed;
      EXPECT_THAT(help, HasSubstr(fmt::format("  {} {}", option.name, option.placeholder)));
    }
    const auto is_option = [](const std::string& line) { return line.starts_with("  --"); };
    EXPECT_EQ(std::ranges::count_if(split(help, '\n'), is_option), dashed) << command.name;
  }
}

TEST(Declarations, AreAllInTheReference) {
  const std::string page = read_file("docs/reference/commands.md");
  for (const DeclaredCommand& command : declared_commands()) EXPECT_THAT(page, HasSubstr("| `" + command.name));
}

TEST(InstalledFolders, OfABuildAreThoseOfTheCheckout) {
  const auto printed = [](const std::string& flag) { return std::filesystem::path(trim(call({flag}).out)); };
  EXPECT_TRUE(std::filesystem::equivalent(printed("--include-dir"), "."));
  EXPECT_TRUE(std::filesystem::equivalent(printed("--docs-dir"), "docs"));
}

}  // namespace
}  // namespace tenantsim::testing
