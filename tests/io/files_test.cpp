// What every command's files have in common: they appear whole, and cost the user no other file.

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>

#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/files/file_descriptor.hpp"
#include "io/files/folder_writer.hpp"
#include "io/files/generated_file.hpp"
#include "sim/error.hpp"
#include "tests/support/harness.hpp"

namespace {
int renames_until_kill = 0;
int renames_until_failure = 0;
bool has_symbolic_links = true;
}  // namespace

/// Takes the place of the C library's, so that a test can end its process between any two renames, or fail one.
extern "C" int rename(const char* from, const char* to) noexcept {  // NOLINT(readability-inconsistent-declaration-*)
  if (renames_until_kill == 1) std::raise(SIGKILL);
  if (renames_until_kill > 1) --renames_until_kill;
  const bool fails = renames_until_failure == 1;
  if (renames_until_failure > 0) --renames_until_failure;
  if (!fails) return renameat(AT_FDCWD, from, AT_FDCWD, to);
  errno = ENOSPC;
  return -1;
}

extern "C" int symlink(const char* from, const char* to) noexcept {  // NOLINT(readability-inconsistent-declaration-*)
  if (has_symbolic_links) return symlinkat(from, AT_FDCWD, to);
  errno = EPERM;
  return -1;
}

namespace tenantsim::testing {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;
using Contents = std::map<std::string, std::string>;
using ::testing::HasSubstr;
using ::testing::Not;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// The files that a user sees in a folder.
Contents contents_of(const fs::path& folder) {
  Contents contents;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && entry.is_regular_file()) contents[name] = read_file(entry.path());
  }
  return contents;
}

/// False if it ended before that rename.
bool is_killed_at_rename(int number, const Words& words) {
  const pid_t child = fork();
  if (child == 0) {
    renames_until_kill = number;
    std::_Exit(call(words).status);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(status == 0 || WTERMSIG(status) == SIGKILL);
  return status != 0;
}

CommandResult call_on_full_disk(const Words& words) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny{64, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  CommandResult called = call(words);
  setrlimit(RLIMIT_FSIZE, &usual);
  return called;
}

class Files : public ::testing::Test {
 protected:
  Scratch scratch;
  std::string out = scratch.path("out");
  std::string scenario =
      scratch.write("s.yaml", batch(2) + jobs({"gpus: 8, runtime: 1h"}) + "\nchecks: [wait_s.max <= 1h]\n");
  Words larger{"--set", "pools.main.nodes=3"};
  std::vector<Words> writers{{"run", scenario},
                             {"compare", scenario, "--vary", "scheduler.policy=fifo,easy", "--seeds", "2"},
                             {"topo", scenario}};
};

TEST_F(Files, EarlierOnesThatDifferMoveAsideUnlessReplaced) {
  for (const Words& writer : writers) {
    const fs::path place = scratch.path(writer.front());
    const Words command = writer + Words{"--out", place};
    ASSERT_EQ(call(command).status, 0);
    const Contents first = contents_of(place);
    EXPECT_EQ(call(command).status, 0);
    EXPECT_FALSE(fs::exists(place / "earlier-1")) << "they are the same";
    EXPECT_THAT(call(command + larger).err, HasSubstr("earlier-1"));
    EXPECT_TRUE(contents_of(place / "earlier-1") == first);
    EXPECT_FALSE(contents_of(place) == first);
    EXPECT_EQ(call(command + Words{"--replace"}).status, 0);
    EXPECT_TRUE(contents_of(place) == first);
    EXPECT_FALSE(fs::exists(place / "earlier-2"));
    EXPECT_EQ(call(writer + Words{"--replace"}).status, 2);
  }
}

TEST_F(Files, NoneThatWasEditedIsLostEvenWithReplace) {
  for (const Words& writer : writers) {
    const Words command = writer + Words{"--out", scratch.path(writer.front()), "--replace"};
    ASSERT_EQ(call(command).status, 0);
    for (const auto& [name, text] : contents_of(scratch.path(writer.front()))) {
      const std::string path = scratch.write(writer.front() + '/' + name, text + "mine");
      const CommandResult refused = call(command + larger);
      EXPECT_EQ(refused.status, 2);
      EXPECT_THAT(refused.err, HasSubstr(name));
      EXPECT_TRUE(read_file(path) == text + "mine");
      scratch.write(writer.front() + '/' + name, text);
    }
  }
}

TEST_F(Files, AReportIsWrittenAgainButNotOverAnEditedOne) {
  ASSERT_EQ(call({"run", scenario, "--out", out}).status, 0);
  const Contents first = contents_of(out);
  fs::remove(out + "/report.html");
  EXPECT_EQ(call({"report", out}).status, 0);
  EXPECT_TRUE(contents_of(out) == first);
  const std::string page = scratch.write("out/report.html", "mine");
  EXPECT_EQ(call({"report", out}).status, 2);
  EXPECT_EQ(read_file(page), "mine");
}

TEST_F(Files, ResultsWithoutAListAreKeptEvenWithReplace) {
  const std::string stored = read_file("tests/data/results-v1.h5");
  scratch.write("out/results.h5", stored);
  EXPECT_EQ(call({"run", scenario, "--out", out, "--replace"}).status, 0);
  EXPECT_TRUE(read_file(out + "/earlier-1/results.h5") == stored);
}

TEST_F(Files, AKillAtAnyRenameLeavesOneWholeSetAndARetryWorks) {
  const auto topo = [&](const std::string& place) { return Words{"topo", scenario, "--out", scratch.path(place)}; };
  ASSERT_EQ(call(topo("old")).status, 0);
  ASSERT_EQ(call(topo("new") + larger).status, 0);
  const Contents before = contents_of(scratch.path("old"));
  const Contents after = contents_of(scratch.path("new"));
  for (const bool was_used : {false, true}) {
    int number = 1;
    for (;; ++number) {
      fs::remove_all(out);
      fs::create_directory(out);
      if (was_used) fs::copy(scratch.path("old"), out);
      if (!is_killed_at_rename(number, topo("out") + larger)) break;
      const Contents left = contents_of(out);
      EXPECT_TRUE(left == after || left == (was_used ? before : Contents{})) << number;
      EXPECT_EQ(call(topo("out") + larger).status, 0) << number;
      EXPECT_TRUE(contents_of(out) == after) << number;
      EXPECT_EQ(contents_of(out + "/earlier-1") == before, was_used) << number;
    }
    EXPECT_GT(number, std::ssize(after));
  }
}

TEST_F(Files, ARenameThatFailsLeavesOneWholeSetWithOrWithoutLinks) {
  const FileSet earlier{{"a", "1"}, {"stale", "1"}};
  const Contents before{{"a", "1"}, {"stale", "1"}};
  const Contents after{{"a", "2"}, {"b", "2"}};
  for (const auto& [links, keep] : {std::pair{true, true}, {true, false}, {false, true}, {false, false}}) {
    bool failed = true;
    for (int number = 1; failed; ++number) {
      SCOPED_TRACE(fmt::format("links {}, keep {}, rename {}", links, keep, number));
      fs::remove_all(out);
      create_folder(out, earlier);
      has_symbolic_links = links;
      renames_until_failure = number;
      try {
        FolderWriter(out).exchange({"a", "stale"}, {{"a", "2"}, {"b", "2"}}, keep);
        failed = false;
      } catch (const std::system_error&) {
        EXPECT_TRUE(contents_of(out) == before || (links && contents_of(out) == after));
      }
      has_symbolic_links = true;
      renames_until_failure = 0;
      EXPECT_TRUE(failed || (number > 4 && contents_of(out) == after));
      EXPECT_EQ(contents_of(out + "/earlier-1"), keep && contents_of(out) == after ? before : Contents{});
    }
  }
}

TEST_F(Files, AFullDiskCostsNeitherTheAnswerNorTheEarlierFiles) {
  for (const Words& writer : writers) {
    const std::string place = scratch.path(writer.front());
    const Words command = writer + Words{"--out", place};
    EXPECT_EQ(call_on_full_disk(command).status, 3);
    EXPECT_FALSE(fs::exists(place));
    ASSERT_EQ(call(command).status, 0);
    const Contents first = contents_of(place);
    const CommandResult full = call_on_full_disk(command + larger);
    EXPECT_EQ(full.status, 3);
    EXPECT_TRUE(contents_of(place) == first);
    EXPECT_EQ(full.out, call(command + larger).out);
  }
  for (const Words& file : {Words{"--junit", out}, Words{"--baseline", out, "--update"}}) {
    const CommandResult full = call_on_full_disk(Words{"check", scenario} + file);
    EXPECT_EQ(full.status, 3);
    EXPECT_THAT(full.out, HasSubstr("wait_s.max"));
    EXPECT_FALSE(fs::exists(out));
  }
  EXPECT_EQ(call_on_full_disk({"init", out}).status, 3);
  EXPECT_FALSE(fs::exists(out));
}

TEST_F(Files, AReportOfACheckReplacesOnlyAnUneditedOneOfItsKind) {
  const std::string baseline = scratch.path("baseline.json");
  const Words check{"check", scenario, "--baseline", baseline};
  EXPECT_EQ(call(check + Words{"--update", "--junit", baseline}).status, 2) << "before it exists";
  ASSERT_EQ(call(check + Words{"--update"}).status, 0);
  for (const std::string option : {"--junit", "--markdown"}) {
    const std::string own = scratch.path(option.substr(2));
    for (int time = 0; time < 2; ++time) EXPECT_EQ(call(check + Words{option, own}).status, 0);
    for (const std::string& other : {baseline, scenario, scratch.write("notes.md", "### tenantsim: my notes\n"),
                                     scratch.write("edited", read_file(own) + "mine\n")}) {
      const std::string before = read_file(other);
      EXPECT_EQ(call(check + Words{option, other}).status, 2) << option << ' ' << other;
      EXPECT_EQ(read_file(other), before);
    }
  }
  EXPECT_EQ(call(check + Words{"--junit", scratch.path("markdown")}).status, 2);
  EXPECT_EQ(call(check + Words{"--junit", out, "--markdown", out}).status, 2);
}

TEST_F(Files, ACheckThatDoesNotEndLeavesNoEarlierPass) {
  const Words check{"check", scenario, "--junit", out, "--jobs", "1"};
  ASSERT_EQ(call(check).status, 0);
  EXPECT_THAT(read_file(out), HasSubstr("errors=\"0\""));
  EXPECT_EQ(call(check + Words{"--set", "nonsense=1"}).status, 2);
  EXPECT_THAT(read_file(out), HasSubstr("<error"));
  ASSERT_EQ(call(check).status, 0);
  const std::string endless =
      "duration: 3000d\npools: {main: {nodes: 64}}\nworkload: {load: 0.7}\nchecks: [goodput > 0]\ngate: {seeds: 1000}";
  shell(
      fmt::format("{} check {} --junit {} --jobs 1 & for i in $(seq 600); do grep -qs '<error' {} && break; "
                  "sleep 0.05; done; kill -9 $!; wait",
                  program(), scratch.write("long.yaml", endless), out, out));
  EXPECT_THAT(read_file(out), HasSubstr("has not finished"));
}

TEST_F(Files, ChecksThatRenewOneBaselineAtOnceAllKeepTheirEntries) {
  std::string commands;
  for (int i = 0; i < 4; ++i) {
    commands += fmt::format("{} check {} --baseline {} --update & ", program(),
                            scratch.write(fmt::format("s{}.yaml", i), read_file(scenario)), out);
  }
  shell(commands + "wait");
  for (int i = 0; i < 4; ++i) EXPECT_THAT(read_file(out), HasSubstr(fmt::format("\"s{}\"", i)));
}

TEST_F(Files, ACalibrationWithoutASealIsKeptBesideTheNewOne) {
  const std::string stored = read_file("tests/data/calibration-v1.yaml");
  const std::string path = scratch.write("fitted.yaml", stored);
  EXPECT_THAT(GeneratedFile("--out", path, kCalibrationKind).write("a: 1\n"), HasSubstr("fitted.yaml.earlier-1"));
  EXPECT_EQ(read_file(path + ".earlier-1"), stored);
  EXPECT_EQ(GeneratedFile("--out", path, kCalibrationKind).write("a: 2\n"), "");
  scratch.write("fitted.yaml", "b: 3\n" + read_file(path));
  EXPECT_THROW(GeneratedFile("--out", path, kCalibrationKind), InputError);
}

TEST_F(Files, APlanWithoutADesignLeavesNoEarlierOneBesideItsResults) {
  const auto plan = [&](const std::string& bound) {
    const std::string yaml = batch(2) + jobs(Words(3, "gpus: 8, runtime: 1h")) +
                             "\nplan: {search: {nodes: [2], fabrics: [roce]}, objectives: {wait_p95: " + bound + "}}";
    return call({"plan", scratch.write("p.yaml", yaml), "--out", out});
  };
  const CommandResult found = plan("2h");
  ASSERT_EQ(found.status, 0) << found.err;
  EXPECT_EQ(call({"run", out + "/design.yaml", "--out", out}).status, 2) << "it would move its own scenario";
  EXPECT_EQ(plan("1m").status, 1);
  EXPECT_FALSE(fs::exists(out + "/design.yaml"));
  EXPECT_TRUE(fs::exists(out + "/earlier-1/design.yaml"));
}

TEST_F(Files, NameNoFolderOfTheMachine) {
  const std::string rows = "gpus,submit_s,runtime_s\n1,0,5\n";
  const std::string first = scratch.write("acme/a.csv", rows);
  const std::string traced = scratch.write("acme/s.yaml", batch(1) + "workload: {trace: {file: a.csv}}");
  const Words both{"--vary", fmt::format("workload.trace.file={},{}", first, scratch.write("acme/b 1.csv", rows))};
  for (const Words& writer : {Words{"run", traced}, Words{"compare", traced} + both, Words{"sweep", traced} + both}) {
    const std::string place = scratch.path(writer.front());
    ASSERT_EQ(call(writer + Words{"--out", place}).status, 0);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(place))
      EXPECT_TRUE(entry.is_directory() || read_file(entry.path()).find("acme") == std::string::npos) << entry.path();
  }
  const std::string again = scratch.write("acme/again.yaml", call({"export", scratch.path("run"), "scenario"}).out);
  ASSERT_EQ(call({"run", again, "--out", out}).status, 0);
  EXPECT_TRUE(contents_of(out) == contents_of(scratch.path("run")));
}

/// Runs the command without root's right to read every file, and exits with its status.
[[noreturn]] void call_as_a_user(const Words& words) {
  constexpr uid_t kNobody = 65'534;
  if (geteuid() == 0 && seteuid(kNobody) != 0) std::abort();
  const CommandResult called = call(words);
  std::fputs(called.err.c_str(), stderr);
  std::_Exit(called.status);
}

TEST_F(Files, OneThatCannotBeReadIsNeitherCalledDamagedNorCutShort) {
  const Words sweep{"sweep", scenario, "--vary", "pools.main.nodes=2,3", "--seeds", "2", "--jobs", "1", "--out", out};
  const Words check{"check", scenario, "--jobs", "1", "--junit", scratch.path("j.xml")};
  ASSERT_EQ(call(sweep).status, 0);
  ASSERT_EQ(call(check).status, 0);
  ASSERT_EQ(call({"run", scenario, "--out", scratch.path("run")}).status, 0);
  fs::permissions(scratch.path(""), fs::perms::all);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(scratch.path("")))
    fs::permissions(entry.path(), fs::perms::all);
  const Contents journal = contents_of(out + "/journal");
  const Words runs{"export", out, "runs"};
  const Words table{"export", scratch.path("run"), "jobs"};
  for (const auto& [name, words] : {std::pair{"out/journal/all.runs", sweep},
                                    {"out/journal/sweep.json", runs},
                                    {"run/results.h5", table},
                                    {"run", table},
                                    {"j.xml", check},
                                    {"s.yaml", check}}) {
    fs::permissions(scratch.path(name), fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write);
    EXPECT_EXIT(call_as_a_user(words), ::testing::ExitedWithCode(2), "Permission denied. Check the permissions")
        << name;
    fs::permissions(scratch.path(name), fs::perms::all);
  }
  EXPECT_TRUE(contents_of(out + "/journal") == journal);
}

TEST_F(Files, WithFewDescriptorsTheStatusTellsWhichSetIsThere) {
  const std::string command = fmt::format("{} run {} --out {} --replace", program(), scenario, out);
  int failures = 0;
  for (int most = 4; most < 12; ++most) {
    ASSERT_EQ(shell(command).status, 0);
    const Contents before = contents_of(out);
    const CommandResult called = shell(fmt::format("(exec 3>&- 4>&- 5>&-; ulimit -n {}; {} --seed 9)", most, command));
    EXPECT_EQ(called.status == 0, contents_of(out) != before) << most << ": " << called.out;
    failures += called.status == 0 ? 0 : 1;
  }
  EXPECT_GT(failures, 0);
}

TEST_F(Files, NoneTakesThePlaceOfAClosedStream) {
  const int saved = dup(STDERR_FILENO);
  close(STDERR_FILENO);
  {
    const FileDescriptor file(out, O_WRONLY | O_CREAT);
    file.write("a run\n");
    EXPECT_EQ(write(STDERR_FILENO, "progress", 8), -1);
  }
  dup2(saved, STDERR_FILENO);
  close(saved);
  EXPECT_EQ(read_file(out), "a run\n");
}

TEST_F(Files, RunningOutOfMemoryIsSaid) {
  if (shell(fmt::format("ulimit -v 400000; {} run {}", program(), scenario)).status != 0)
    GTEST_SKIP() << "a sanitizer needs more address space than that";
  const std::string huge = scratch.write("huge.yaml", batch(256) + "duration: 3000d\nworkload: {load: 0.7}");
  const CommandResult called = shell(fmt::format("ulimit -v 400000; {} run {} --out {}", program(), huge, out));
  EXPECT_EQ(called.status, 3);
  EXPECT_THAT(called.out, HasSubstr("out of memory"));
  EXPECT_THAT(called.out, Not(HasSubstr("fault")));
  EXPECT_FALSE(fs::exists(out));
}

TEST(StandardOutput, AFailedWriteGivesItsCause) {
  const Scratch scratch;
  const std::string file = scratch.write("s.yaml", batch(1) + jobs({"gpus: 1, runtime: 1h"}));
  for (const std::string& command : {std::string("schema"), "run " + file + " --out " + scratch.path("out")}) {
    const CommandResult full = shell("(" + program() + ' ' + command + " >/dev/full)");
    EXPECT_EQ(full.status, 3);
    EXPECT_THAT(full.out, ::testing::HasSubstr("cannot write to standard output: No space left on device."));
  }
}

}  // namespace
}  // namespace tenantsim::testing
