#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "io/snapshot/readers.hpp"
#include "io/snapshot/site_clock.hpp"
#include "io/text/dates.hpp"
#include "io/traces/trace.hpp"
#include "metrics/recorded_waits.hpp"
#include "sim/random.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kLocalLogHeader = "JobID|Submit|Start|End|ElapsedRaw|AllocTRES\n";

std::int64_t seconds_of_date(std::string_view date) { return parse_date(date).value().ns / kSecond.ns; }

/// Job 1 runs for 3 h across central Europe's change in spring. Job 2 waits for it, from 01:30 to 04:00: 1.5 h.
std::string log_across_spring() {
  return std::string(kLocalLogHeader) +
         "1|2025-03-30T00:00:00|2025-03-30T00:00:00|2025-03-30T04:00:00|10800|gres/gpu=8\n"
         "2|2025-03-30T01:30:00|2025-03-30T04:00:00|2025-03-30T05:00:00|3600|gres/gpu=8\n"
         "3|2025-03-30T06:00:00|2025-03-30T06:00:00|2025-03-30T07:00:00|3600|gres/gpu=8\n";
}

// The same jobs, one every 7 minutes, are logged on a clock that is changed and on one that is not.
TEST(DaylightSaving, ALogInLocalTimeGivesTheJobsOfOneInUtc) {
  for (const auto& [date, by_s] : {std::pair{"2025-03-09T02:00", 3600},
                                   {"2025-10-26T03:00", -3600},
                                   {"2025-11-02T02:00", -3600},
                                   {"2025-10-26T04:00", -3600},
                                   {"2025-04-25T00:00", 3600}}) {
    const std::int64_t change_s = seconds_of_date(date);
    const auto log_with = [&](std::int64_t shift_s) {
      const auto text = [&](std::int64_t time_s) { return clock_text(time_s + (time_s >= change_s ? shift_s : 0)); };
      std::string log(kLocalLogHeader);
      Random random(1, "log", 0);
      for (int id = 1; id <= 200; ++id) {
        const std::int64_t submit_s = change_s + 420L * (id - 100) + 13;
        const std::int64_t start_s = submit_s + std::llround(1500 * random.uniform());
        const std::int64_t ran_s = 3700 + std::llround(9000 * random.uniform());
        log +=
            fmt::format("{}|{}|{}|{}|{}|gres/gpu=1\n", id, text(submit_s), text(start_s), text(start_s + ran_s), ran_s);
      }
      return read_trace({"t", log}, {});
    };
    const Trace local = log_with(by_s);
    const Trace utc = log_with(0);
    ASSERT_EQ(local.clock_changes.size(), 1U) << date;
    EXPECT_EQ(local.clock_changes[0].at, kSecond * change_s);
    EXPECT_THAT(utc.notes, IsEmpty());
    for (std::size_t i = 0; i < utc.jobs.size(); ++i) {
      EXPECT_EQ(local.jobs.row(i).submit, utc.jobs.row(i).submit) << date << ' ' << i;
      EXPECT_EQ(local.jobs.row(i).recorded_wait, utc.jobs.row(i).recorded_wait) << date << ' ' << i;
    }
  }
}

TEST(DaylightSaving, DatesInTheScenarioAndInExplainStayLocal) {
  const Scratch scratch;
  const std::string log = "workload.trace.file=" + scratch.write("sacct.txt", log_across_spring());
  const SimulatedRun replayed = simulate_yaml(batch(1), {log});
  EXPECT_EQ(replayed.summary.recorded->wait_s.mean, 5400 / 3);
  EXPECT_EQ(replayed.summary.recorded->simulated_wait_s.mean, 5400 / 3);
  EXPECT_EQ(simulate_yaml(batch(1), {log, "workload.trace.from=2025-03-30T05:45"}).start_s("3"), 900);
  ASSERT_EQ(call({"run", scratch.write("s.yaml", batch(1)), "--set", log, "--out", scratch.path("out")}).status, 0);
  EXPECT_THAT(call({"explain", scratch.path("out"), "3"}).out, HasSubstr("2025-03-30T06:00:00"));
}

TEST(DaylightSaving, AnHourOfSuspensionIsNoChange) {
  const std::string log =
      std::string(kLocalLogHeader) + "1|2025-06-10T00:00:00|2025-06-10T00:00:00|2025-06-10T04:00:00|10800|gres/gpu=8\n";
  EXPECT_THAT(read_trace({"t", log}, {}).clock_changes, IsEmpty());
  const std::string steady = "4|2025-03-30T00:00:00|2025-03-30T00:00:00|2025-03-30T09:00:00|32400|gres/gpu=8\n";
  EXPECT_THAT(read_trace({"t", log_across_spring() + steady}, {}).clock_changes, IsEmpty());
}

TEST(DaylightSaving, ALogThatCannotShowAChangeSaysSo) {
  const auto notes = [](const std::string& row) {
    return read_trace({"t", "gpus,submit_s,began,runtime_s\n" + row}, {.columns = {.start = "began"}}).notes;
  };
  EXPECT_THAT(notes("1,2025-03-30 01:30,2025-03-30 04:00,60"),
              Contains(HasSubstr("changed their clocks on 2025-03-30")));
  EXPECT_THAT(notes("1,2025-03-30 01:30+01:00,2025-03-30 04:00+02:00,60"), IsEmpty());
  EXPECT_THAT(notes("1,2025-03-29 01:30,2025-03-29 04:00,60"), IsEmpty());
}

// The job in both files started before the change, at UTC+1. The snapshot is at 08:00 in UTC+2.
TEST(DaylightSaving, ASnapshotIsInTheZoneAfterTheChange) {
  const Trace log = read_trace({"t", log_across_spring()}, {});
  const QueueSnapshot queue{.jobs = {{.id = "1", .start_s = seconds_of_date("2025-03-29T23:00")}},
                            .latest_s = seconds_of_date("2025-03-30T06:00")};
  const SnapshotMoment moment = find_snapshot_moment(queue, log, /*history_is_in_utc=*/false, std::nullopt);
  EXPECT_EQ(clock_text(moment.local_s), "2025-03-30T08:00:00");
  EXPECT_EQ(moment.history_s - log.origin_s.value(), 7 * 3600);
}

// At 08:00 after the clocks went back, a job from midnight has run for 9 hours.
TEST(DaylightSaving, ScontrolsRunningJobsAreOnOneClock) {
  const auto job = [](int id, const char* start, const char* ran) {
    return fmt::format(
        "JobId={0} JobState=RUNNING SubmitTime=2025-10-26T{1} StartTime=2025-10-26T{1} RunTime={2} "
        "TimeLimit=1-00:00:00 NumNodes=1\n",
        id, start, ran);
  };
  const QueueSnapshot queue =
      read_scontrol_jobs({"q", job(1, "00:00:00", "09:00:00") + job(2, "07:00:00", "01:00:00")});
  EXPECT_EQ(clock_text(queue.latest_s), "2025-10-26T08:00:00");
  EXPECT_EQ(queue.latest_s - queue.jobs[0].start_s, 9 * 3600);
}

}  // namespace
}  // namespace tenantsim::testing
