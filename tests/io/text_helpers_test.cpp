#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "io/import/components.hpp"
#include "io/site/mig_name.hpp"
#include "io/snapshot/readers.hpp"
#include "io/snapshot/sbatch_words.hpp"
#include "io/snapshot/site_clock.hpp"
#include "io/text/dates.hpp"
#include "io/text/json.hpp"
#include "io/text/words.hpp"
#include "io/traces/request_trace.hpp"
#include "sim/error.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(SplitWords, DropsEmptyParts) {
  EXPECT_THAT(split_words("_a100--80gb ", "_- "), ElementsAre("a100", "80gb"));
  EXPECT_THAT(split_words("", " "), IsEmpty());
}

TEST(LineNumberAt, CountsTheLineBreaksBeforeTheOffset) {
  EXPECT_EQ(line_number_at("a\nb\nc", 1), 1);
  EXPECT_EQ(line_number_at("a\nb\nc", 2), 2);
  EXPECT_EQ(line_number_at("a\nb\nc", 99), 3);
}

TEST(MigName, FindsTheProfileAndTheGpuBeforeIt) {
  const MigName name = parse_mig_name("nvidia_a100_3g.20gb+me").value();
  EXPECT_EQ(name.gpu, "nvidia_a100");
  EXPECT_EQ(name.profile(), "3g.20gb");
  EXPECT_TRUE(name.has_dot && name.is_delimited);
  EXPECT_FALSE(name.is_of_a30());
  EXPECT_TRUE(parse_mig_name("2g.12gb").value().is_of_a30());
  EXPECT_EQ(parse_mig_name("a100_2c.3g.20gb").value().used_slices, 2);
}

TEST(MigName, ReportsHowTheProfileIsSpelled) {
  for (const char* type : {"a100_1g_10gb", "1g10gb", "mig-1g-10gb"}) {
    EXPECT_EQ(parse_mig_name(type).value().profile(), "1g.10gb") << type;
    EXPECT_FALSE(parse_mig_name(type).value().has_dot) << type;
  }
  EXPECT_FALSE(parse_mig_name("mig1g.10gb").value().is_delimited);
  for (const char* type : {"", "g", "a100_80gb", "v100_32gb", "8g.80gb", "1g.gb", "1g.10", "1g.99999999999gb"})
    EXPECT_FALSE(parse_mig_name(type)) << type;
}

// "cbf43926" is the CRC-32 of another text, "123456789".
TEST(JsonChecksum, CoversTheValuesAndNotTheLayout) {
  nlohmann::json object{{"seeds", 5}, {"keys", {"a", "b"}}};
  EXPECT_FALSE(has_valid_json_checksum(object));
  add_json_checksum(object);
  EXPECT_TRUE(has_valid_json_checksum(parse_json(object.dump(7))));
  nlohmann::json edited = object;
  edited["seeds"] = 6;
  EXPECT_FALSE(has_valid_json_checksum(edited));
  object["checksum"] = "cbf43926";
  EXPECT_FALSE(has_valid_json_checksum(object));
}

TEST(JsonDocument, ReportsTheTopLevelKeysBeforeAnError) {
  const JsonDocument truncated("{\"args\": {\"inner\": 1},\n\"results\": [");
  EXPECT_TRUE(truncated.has_top_level_key("args") && truncated.has_top_level_key("results"));
  EXPECT_FALSE(truncated.has_top_level_key("inner"));
  EXPECT_TRUE(truncated.error().value().is_truncated);

  const JsonDocument invalid("{\"a\": 1,\n\"b\": ?, \"c\": 3}");
  EXPECT_FALSE(invalid.error().value().is_truncated);
  EXPECT_EQ(invalid.error().value().line, 2);
  EXPECT_FALSE(invalid.has_top_level_key("c"));

  const JsonDocument valid(R"({"a": 1})");
  EXPECT_FALSE(valid.error());
  EXPECT_EQ(valid.root().at("a"), 1);
}

// 0-3-4 and 1-2 are connected, and 5 is alone.
TEST(Components, ConnectedVerticesShareARepresentative) {
  const std::vector<std::size_t> of = component_representatives(6, std::vector<VertexPair>{{0, 3}, {1, 2}, {4, 3}});
  EXPECT_THAT(of, ElementsAre(of[0], of[1], of[1], of[0], of[0], 5));
  EXPECT_NE(of[0], of[1]);
}

TEST(Dates, WithBrokenSecondsOrZoneAreNoDates) {
  for (const char* text : {"2025-03-14T08:00:x", "2025-03-14T08:00:00-x", "2025-03-14T08:00:00 -"}) {
    EXPECT_FALSE(parse_date(text)) << text;
    EXPECT_FALSE(parse_stated_time(text)) << text;
  }
}

TEST(DayNumbers, AreNotTakenForSecondsInATraceOfRequests) {
  const TextFile file{"r.csv", "timestamp,input_tokens,output_tokens\n45730.25,9,9\n45730.75,9,9\n"};
  EXPECT_THAT([&] { read_request_trace(file, {}); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("date serial numbers")));
  EXPECT_EQ(read_request_trace(file, {.time_unit = kSecond}).arrivals.back().seconds(), 0.5);
}

TEST(SbatchWords, AreSplitAsSbatchSplitsThem) {
  const std::string script =
      "#!/bin/sh\n#SBATCH\u00a0-N 2\u00a0-J \"ana's #1\"\t# was --nodes=8\n#SBATCH -o a\\ b # don't\n#SBATCH -t5\n";
  EXPECT_THAT(sbatch_words(sbatch_options_in({"j.sh", script})),
              ::testing::ElementsAre("-N", "2", "-J", "ana's #1", "-o", "a b", "-t5"));
}

TEST(SbatchWords, AWrongOptionIsNamedWhateverItsText) {
  for (const auto& [line, message] :
       {std::pair{"--cpu=%canonical_option%", "could be --cpus-per-gpu or --cpus-per-task"},
        {"--hold=%canonical_option%", "\"--hold\" takes no value"},
        {"--time", "\"--time\" needs a value"}}) {
    EXPECT_THAT([&] { read_sbatch_options(line, "new", "j.sh", {}); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(message)));
  }
}

TEST(SbatchWords, NoneIsDroppedInSilence) {
  for (const auto& [line, message] : {std::pair{"--exclusive \u2013nodes=2", "typographic dash"},
                                      {"-t5 nodes=2", "\"nodes=2\" is not an option"},
                                      {"--comment=ana's", "never closed"},
                                      {"hetjob", "heterogeneous"}}) {
    const TextFile script{"j.sh", std::string("#!/bin/sh\n#SBATCH ") + line};
    EXPECT_THAT([&] { sbatch_options_in(script); },
                ::testing::ThrowsMessage<InputError>(
                    ::testing::AllOf(::testing::StartsWith("j.sh:2: "), ::testing::HasSubstr(message))));
  }
}

}  // namespace
}  // namespace tenantsim::testing
