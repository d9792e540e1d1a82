#include <fmt/core.h>
#include <gmock/gmock.h>

#include "io/traces/fault_trace.hpp"
#include "io/traces/trace.hpp"
#include "sim/error.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// Each job as "id tenant gpus submit runtime", or the message with which the file is refused.
std::string read_csv_jobs(const std::string& text, const TraceConfig& config = {}) {
  try {
    std::string jobs;
    for (const JobRequest& job : read_trace({"t.csv", text}, config).jobs) {
      jobs += fmt::format("{} {} {} {} {};", job.id, job.tenant, job.gpus, job.submit.seconds(), job.runtime.seconds());
    }
    return jobs;
  } catch (const InputError& error) {
    return error.what();
  }
}

constexpr std::string_view kNativeHeader = "id,tenant,gpus,submit_s,runtime_s\n";
std::string native(const std::string& rows) { return read_csv_jobs(std::string(kNativeHeader) + rows); }

TEST(Traces, ReadTheSameHoweverTheyWereSaved) {
  for (const char* text : {
           "id,tenant,gpus,submit_s,runtime_s\na,x,8,0,1234.5\nb,y,1,60,7200\n",
           "id,tenant,gpus,submit_s,runtime_s\r\na,x,8,0,1234.5\r\nb,y,1,60,7200",
           "id,tenant,gpus,submit_s,runtime_s\ra,x,8,0,1234.5\rb,y,1,60,7200\r",
           "sep=;\nID;Tenant;GPUs;Submit S;Runtime-S\na;x;8;0;1.234,5\nb;y;1;60;7.200\n",
           "id\ttenant\tgpus\tsubmit_s\truntime_s\t\na\tx\t8.0\t0\t1 234.5\t\nb\ty\t1\t6e1\t7200\t\n",
           ("Jobs of March,,\n\n runtime_s , gpus,id,tenant,submit_s\n,,,,\n\"1,234.5\",8,\"a\", x ,0\n\n# a "
            "comment\n7200,1,b,y,60\n"),
           "id|tenant|gpus|submit_s|runtime_s\na|x|8|0|0:20:34.5\nid|tenant|gpus|submit_s|runtime_s\nb|y|1|1m|2h\n",
       }) {
    EXPECT_EQ(read_csv_jobs(text), "a x 8 0 1234.5;b y 1 60 7200;") << text;
  }
}

TEST(Traces, KeepQuotedTextAndItsLineNumbers) {
  EXPECT_EQ(native("\"a,\"\"1\"\"\",#x,1,0,1\n#7,y,1,0,1\n"), "a,\"1\" #x 1 0 1;#7 y 1 0 1;");
  EXPECT_THAT(native("\"two\nlines\",x,1,0,1\n\nb,x,many,0,1\n"), StartsWith("t.csv:5: gpus: \"many\""));
}

TEST(Traces, AreRecognisedByTheirHeaders) {
  EXPECT_EQ(read_csv_jobs("job_id,arrival_s,service_sec,gpu_count\n7#0,5.0,60.0,32\n"), "7#0  32 5 60;");
  EXPECT_EQ(
      read_csv_jobs("timestamp,duration,num_gpus,gpu_time,cluster\n2017-10-09 07:01:55,66.0,1,66.0,vc\n2017-10-08 "
                    "07:00:00,5,2,10,vc\n\n"),
      " vc 1 86515 66; vc 2 0 5;");
}

TEST(Traces, TakeAColumnMapping) {
  const TraceConfig config{.columns = {.tenant = "Team", .gpus = "cards", .submit = "at", .runtime = "took"},
                           .time_unit = kMinute};
  EXPECT_EQ(read_csv_jobs("id,team,cards,at,took\na,x,2,1,2.5\n", config), "a x 2 60 150;");
  EXPECT_THAT(read_csv_jobs("id,cards,at,took\na,2,1,2.5\n", config),
              HasSubstr("t.csv:1: there is no column \"Team\""));
  EXPECT_THAT(read_csv_jobs("id,team,cards,at,took\na,x,2,1,2.5\n"), HasSubstr("workload.trace.columns"));
}

TEST(Traces, ReadDatesInCommonSpellings) {
  for (const auto& [first, second] : {std::pair{"2024-02-28 23:00:00", "2024-03-01 00:30:00"},
                                      {"2024-02-28T23:00:00Z", "2024-03-01T02:30:00+02:00"},
                                      {"2024/02/28 23:00", "2024/03/01 00:30"},
                                      {"28.02.2024 23:00", "01.03.2024 00:30"},
                                      {"28/02/24 23:00", "01/03/24 00:30"},
                                      {"2/28/2024 11:00 PM", "3/1/2024 12:30 AM"},
                                      {"28 Feb 2024 23:00:00.000", "1 Mar 2024 00:30:00.000"}}) {
    EXPECT_EQ(native(fmt::format("a,x,1,{},1\nb,x,1,{},1\n", first, second)), "a x 1 0 1;b x 1 91800 1;") << first;
  }
}

TEST(Traces, ReadUnixTimesWhenTold) {
  EXPECT_EQ(
      read_csv_jobs(std::string(kNativeHeader) + "a,x,1,1700000090.5,1\nb,x,1,1700000000,1\n", {.date_format = "%s"}),
      "a x 1 90.5 1;b x 1 0 1;");
}

TEST(Traces, LeaveOutARowOfTotals) {
  EXPECT_EQ(native("a,x,1,0,1\nb,x,2,0,1\nTotal,,3,0,2\n"), "a x 1 0 1;b x 2 0 1;");
  EXPECT_EQ(native("a,x,1,0,1\nsummer,x,2,0,1\n"), "a x 1 0 1;summer x 2 0 1;");
}

TEST(Traces, RefuseToGuess) {
  const std::string days = "timestamp,duration,num_gpus\n43007.33,5,1\n";
  EXPECT_THAT(read_csv_jobs(days), HasSubstr("date serial numbers"));
  EXPECT_EQ(read_csv_jobs(days, {.time_unit = kSecond}), "  1 43007.33 5;");
  const std::string dates = std::string(kNativeHeader) + "a,x,1,01/02/2024,1\nb,x,1,02/02/2024,1\n";
  EXPECT_THAT(read_csv_jobs(dates),
              HasSubstr("t.csv:2: submit_s: \"01/02/2024\" could have the day or the month first"));
  EXPECT_EQ(read_csv_jobs(dates, {.date_format = "%d/%m/%Y"}), "a x 1 0 1;b x 1 86400 1;");
  const std::string numbers = "id;tenant;gpus;submit_s;runtime_s\na;x;1;0;1,250\n";
  EXPECT_THAT(read_csv_jobs(numbers), HasSubstr("t.csv:2: runtime_s: \"1,250\" is ambiguous"));
  EXPECT_EQ(read_csv_jobs(numbers, {.numbers = {"comma"}}), "a x 1 0 1.25;");
  EXPECT_EQ(read_csv_jobs(numbers, {.numbers = {"point"}}), "a x 1 0 1250;");
  EXPECT_THAT(native("a,x,1,0,1:30\n"), HasSubstr("Write h:mm:ss"));
}

TEST(Traces, NameTheLineAndTheCauseOfABadRow) {
  EXPECT_THAT(native("a,x,1,0,-5\n"), StartsWith("t.csv:2: runtime_s: \"-5\" is negative"));
  EXPECT_THAT(native("a,x,1.5,0,5\n"), StartsWith("t.csv:2: gpus: \"1.5\" is not a whole number"));
  EXPECT_THAT(native("a,x,1,0,NaN\n"), StartsWith("t.csv:2: runtime_s: \"NaN\" is not a number"));
  EXPECT_THAT(native("a,x,1,1e30,5\n"), HasSubstr("past the limit"));
  EXPECT_THAT(native("a,x,1,0\n"), StartsWith("t.csv:2: runtime_s: the cell is empty"));
  EXPECT_THAT(native("a,x,1,0,5,6\n"), StartsWith("t.csv:2: the row has 6 cells"));
  EXPECT_THAT(native("\"a,x,1,0,5\nb,x,1,0,5\n"), StartsWith("t.csv:2: a quoted value starts here"));
  EXPECT_THAT(native(""), HasSubstr("has no job"));
  EXPECT_THAT(read_csv_jobs(""), StartsWith("t.csv:1: there is no column"));
  EXPECT_THAT(read_csv_jobs("gpus,GPUs,submit_s,runtime_s\n1,2,0,1\n"), HasSubstr("two columns are called"));
}

TEST(Traces, SayWhatTheyLeftOut) {
  EXPECT_THAT(read_trace({"t.csv", "gpus,submit_s,runtime_s,limit\n0,0,1,2\n1,0,1,2\n"}, {}).notes,
              ElementsAre("t.csv: not read: the column \"limit\".", "t.csv: left out: 1 row without GPUs."));
}

TEST(Traces, DayNumbersAreNotSecondsWhateverTheColumnIsCalled) {
  for (const char* rows : {"a,x,1,45731.35,60\nb,x,1,45733.5,60\n", "a,x,1,45731,60\nb,x,1,45790,60\n",
                           "a,x,1,45731.35,60\nb,x,1,45733.5,60\nTotal,,2,91464.85,120\n"}) {
    EXPECT_THAT(native(rows), HasSubstr("t.csv:2: submit_s: these values look like a spreadsheet's date serial"));
  }
  EXPECT_EQ(read_csv_jobs(std::string(kNativeHeader) + "a,x,1,45731.5,60\n", {.time_unit = kSecond}),
            "a x 1 45731.5 60;");
  EXPECT_EQ(native("a,x,1,43200,60\nb,x,1,43260,60\n"), "a x 1 43200 60;b x 1 43260 60;");
  EXPECT_EQ(native("a,x,1,40001,60\nb,x,1,50001,60\n"), "a x 1 40001 60;b x 1 50001 60;");
  const auto faults = [](const std::string& row) {
    return read_fault_trace({"f.csv", "node,start_s,end_s\n" + row}, {});
  };
  EXPECT_THAT([&] { faults("0,45731.25,45731.5"); }, ::testing::ThrowsMessage<InputError>(HasSubstr("date serial")));
  EXPECT_EQ(faults("0,45731s,45800").length, kSecond * 45800);
}

// The ceiling lets one job run at a time, so the third starts at 200 s only if all three are the one tenant's.
TEST(Traces, BothWaysToWriteAnAccentAreOneName) {
  using namespace tenantsim::testing;
  const Scratch scratch;
  const std::string composed = "\u00e9quipe";
  const std::string decomposed = "e\u0301quipe";
  scratch.write(decomposed + ".csv",
                fmt::format("id,{0},gpus,submit_s,runtime_s\na,{0},1,0,100\nb,{1},1,0,100\n", decomposed, composed));
  for (const std::string& name : {composed, decomposed}) {
    const SimulatedRun simulated =
        simulate_yaml(batch(1) + jobs({"id: c, gpus: 1, submit: 1s, runtime: 100s, tenant: " + name}),
                      {"workload.trace.file=" + scratch.path(decomposed + ".csv"),
                       "workload.trace.columns.tenant=" + name, "tenants." + name + ".quota.ceiling=1"});
    EXPECT_EQ(simulated.outcome.tenants, std::vector{composed});
    EXPECT_EQ(simulated.start_s("c"), 200);
  }
}

TEST(Traces, ACommentBeforeAListOfFaultsIsSkipped) {
  const std::string events = R"([{"node_id": 0, "event_time": 2, "event_type": "fault_start"}])";
  for (const std::string comment : {"# March\n\n", "// March\r\n", "/* March,\n   rack 3 */ "})
    EXPECT_EQ(read_fault_trace({"f.json", comment + events}, {}).nodes.at(0).at(0).start, kDay * 2) << comment;
  EXPECT_THAT([] { read_fault_trace({"f.json", "# March\n[\n{oops"}, {}); },
              ::testing::ThrowsMessage<InputError>(HasSubstr("line 3")));
  EXPECT_EQ(read_fault_trace({"f.csv", "# [March]\nnode,start_s,end_s\n0,5,9\n"}, {}).length, kSecond * 9);
}

}  // namespace
}  // namespace tenantsim
