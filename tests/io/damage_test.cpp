// Whatever is stored reads back as it was written, or is refused.

#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "io/files/checksum.hpp"
#include "io/results/journal.hpp"
#include "sim/random.hpp"
#include "studies/sweep/resume.hpp"
#include "tests/support/harness.hpp"

/// HDF5 1.10 never frees an object's header whose checksum is wrong. A handle that tenantsim failed to close would stay
/// reachable, so this hides no leak of its own.
extern "C" const char* __lsan_default_suppressions() {  // NOLINT(*-reserved-identifier, *-naming, cert-dcl*)
  return "leak:libhdf5";
}

namespace tenantsim::testing {
namespace {

using Words = std::vector<std::string>;
using ::testing::HasSubstr;

class Damage : public ::testing::Test {
 protected:
  /// Flips a bit, zeroes a sector, or cuts the end off, in turn.
  void expect_never_silent(const std::string& name, const Words& reader, int trials) {
    const std::string whole = read_file(scratch.path(name));
    const CommandResult right = call(reader);
    ASSERT_EQ(right.status, 0) << right.err;
    Random random(7, "damage", 0);
    int refusals = 0;
    for (int trial = 0; trial < trials; ++trial) {
      std::string bytes = whole;
      const std::size_t at = random.below(bytes.size());
      if (trial % 3 == 0) bytes[at] = static_cast<char>(bytes[at] ^ (1 << random.below(8)));
      if (trial % 3 == 1) bytes.replace(at, 512, std::min<std::size_t>(512, bytes.size() - at), '\0');
      if (trial % 3 == 2) bytes.resize(at);
      scratch.write(name, bytes);
      const CommandResult read = call(reader);
      refusals += read.status == 2 ? 1 : 0;
      EXPECT_TRUE(read.status == 2 || (read.status == 0 && read.out == right.out))
          << name << ", trial " << trial << ", byte " << at << ": " << read.err;
    }
    EXPECT_GT(refusals, trials / 3);
    scratch.write(name, whole);
  }

  Scratch scratch;
  std::string out = scratch.path("out");
  std::string scenario = scratch.write("s.yaml", batch(2) + "duration: 1d\nworkload: {load: 0.7}");
  Words sweep{"sweep", scenario, "--vary", "pools.main.nodes=2,3", "--seeds", "2", "--out", out};
};

// The check value of CRC-32.
TEST(Checksum, IsZlibs) { EXPECT_EQ(checksum("123456789"), "cbf43926"); }

// More rows than fit in a dataset's header.
TEST_F(Damage, ToResults) {
  std::string rows = "gpus,submit_s,runtime_s\n";
  for (int job = 0; job < 7600; ++job) rows += fmt::format("1,{},{}\n", 10 * job, 1 + job % 7);
  scratch.write("jobs.csv", rows);
  scratch.write("s.yaml", batch(1) + "workload: {trace: {file: jobs.csv}}");
  ASSERT_EQ(call({"run", scenario, "--out", out}).status, 0);
  expect_never_silent("out/results.h5", {"export", out, "attempts"}, 60);
}

TEST_F(Damage, ToTheNamesOfATablesColumns) {
  ASSERT_EQ(call({"run", scenario, "--out", out}).status, 0);
  std::string bytes = read_file(out + "/results.h5");
  for (std::size_t at = bytes.find("FHDB"); at != std::string::npos; at = bytes.find("FHDB", at + 1))
    bytes[at + 30] = static_cast<char>(~bytes[at + 30]);  // In each block of HDF5's heaps of names.
  scratch.write("out/results.h5", bytes);
  EXPECT_EQ(call({"export", out, "jobs"}).status, 2);
}

TEST_F(Damage, ToAJournal) {
  ASSERT_EQ(call(sweep).status, 0);
  for (const char* name : {"out/journal/all.runs", "out/journal/sweep.json"})
    expect_never_silent(name, {"export", out, "runs"}, 45);
}

TEST_F(Damage, ToABaselineIsRefusedAndNotWrittenOver) {
  const std::string path = scratch.path("b.json");
  Words check{"check", scenario, "--baseline", path, "--seeds", "2", "--update"};
  ASSERT_EQ(call(check).status, 0);
  nlohmann::json json = nlohmann::json::parse(read_file(path));
  scratch.write("b.json", json.dump(4));
  EXPECT_EQ(call(check).status, 0) << "only its layout differs";
  json["scenarios"]["s"]["metrics"]["goodput"][0] = 0.01;
  scratch.write("b.json", json.dump(4));
  EXPECT_EQ(call(check).status, 2);
  check.pop_back();
  EXPECT_THAT(call(check).err, HasSubstr("damaged"));
  EXPECT_EQ(read_file(path), json.dump(4));
}

TEST_F(Damage, RunsOfAnotherRevisionOfTheModelAreNotAddedTo) {
  std::filesystem::copy("tests/data/sweep-v1", out, std::filesystem::copy_options::recursive);
  const std::string runs = call({"export", out, "runs"}).out;
  const CommandResult refused = call(sweep);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("revision 1 of the model"));
  EXPECT_EQ(call({"report", out}).status, 0);
  EXPECT_EQ(call({"export", out, "runs"}).out, runs);
}

TEST_F(Damage, AJournalAndRanksKeepARunsRemarks) {
  ASSERT_EQ(call(sweep).status, 0);
  RunRecord record = read_runs(out).begin()->second;
  record.id.seed = 9;
  record.warnings = {"two\nlines {", "more"};
  record.notes = {"a note"};
  Journal(out, read_design(out), "other", require_resumable).add(record);
  for (const RunRecord& back : {read_runs(out).at(record.id), decode(encode(record))}) {
    EXPECT_EQ(back.warnings, record.warnings);
    EXPECT_EQ(back.notes, record.notes);
  }
}

}  // namespace
}  // namespace tenantsim::testing
