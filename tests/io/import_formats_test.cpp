// No file is taken for another, and the forms of one tool's output give one result.

#include "io/site/graph_file.hpp"
#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "tests/io/import_fixture.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST_F(Import, OtherFilesAreRefusedByTheirNames) {
  for (const auto& [text, name] :
       {std::pair{"Account|User|RawShares|NormShares|FairShare|GrpTRESMins\nlab||2|0.5|0.4|\n", "sshare"},
        {"JobID|JobName|Account|Priority\n1|a|lab|5\n", "sacct"},
        {"7|ana|lab|COMPLETED|2026-01-01T00:00:00\n", "sacct"},
        {"PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\ngpu* up infinite 4 idle g[1-4]\n", "sinfo"},
        {"JobId=4 JobName=a\n   Priority=9 Account=lab\n", "scontrol show job"},
        {"{\"meta\": {\"plugin\": {\"data_parser\": \"data_parser/v0.0.41\"}}}\n", "--json"},
        {"Switch\t : 0x00000000000000f1 ports 40 devid 0xd2f0 vendid 0x2c9 \"leaf\"\n", "--list"},
        {"Switch: 0xf1 leaf:\n   1    1[  ] ==( 4X 53.125 Gbps Active/  LinkUp)==>  2 1[  ] \"n1\" ( )\n",
         "iblinkinfo"},
        {"from,nic,to\nn1,0,leaf\n", "topology.file"},
        {"apiVersion: v1\nkind: Node\n", "Kubernetes"},
        {"DbdHost=db\nStorageType=accounting_storage/mysql\n", "slurmdbd.conf"},
        {"AutoDetect=nvml\n", "gres.conf"},
        {"apiVersion: kueue.x-k8s.io/v1beta2\nkind: LocalQueue\nmetadata: {name: l}\nspec: {clusterQueue: q}\n",
         "ClusterQueues"}})
    expect_refused({text}, name);
}

TEST_F(Import, FilesWithNothingToImportArePassedOver) {
  const CommandResult called = import({"ConstrainCores=yes\n", "DbdHost=db\n", "NodeName=n Gres=gpu:2\n"});
  EXPECT_THAT(called.out, HasSubstr("1 node in 1 pool, 2 GPUs"));
  EXPECT_THAT(called.out, HasSubstr("cgroup.conf"));
}

constexpr const char* kListing =
    "Switch\t8 \"S-00f1\"\t\t# \"leaf\" enhanced port 0 lid 1 lmc 0\n"
    "[1][ext 4]\t\"H-00a1\"[1](a1) \t\t# \"n1 mlx5_0\" lid 5 2xNDR s=1 w=16 v=4\n"
    "[2]\t\"H-00a2\"[1](a2) \t\t# \"n2 mlx5_0\" lid 6 4xEDR\n"
    "[7]\t\"S-00f2\"[3]\t\t# \"top\" lid 2 4xFDR10\n\n"
    "Switch\t8 \"S-00f2\"\t\t# \"top\" base port 0 lid 2 lmc 0\n"
    "[3]\t\"S-00f1\"[7]\t\t# \"leaf\" lid 1 4xFDR10\n";

constexpr const char* kPorts =
    "DR path slid 0; dlid 0; 0,1 -> new Switch {00f1} portnum 0 lid 1-1 \"leaf\"\n"
    "CA     5  1 0x00a1 2x NDR - SW     1  1 0x00f1 ( 'n1 mlx5_0' - 'leaf' )\n"
    "SW     2  3 0x00f2 4x FDR10 - SW     1  7 0x00f1 ( 'top' - 'leaf' )\n"
    "SW     1  8 0x00f1 4x ???                                    'leaf'\n"
    "SW     1  7 0x00f1 4x FDR10 - SW     2  3 0x00f2 ( 'leaf' - 'top' )\n"
    "SW     1  2 0x00f1 4x EDR - CA     6  1 0x00a2 ( 'leaf' - 'n2 mlx5_0' )\n"
    "SW     1  1 0x00f1 2x NDR - CA     5  1 0x00a1 ( 'leaf' - 'n1 mlx5_0' )\n";

TEST_F(Import, AFabricIsTheSameInEachOfItsForms) {
  const auto cables = [&](const char* text) {
    EXPECT_EQ(import({text}).status, 0);
    return read_file(path.substr(0, path.rfind('.')) + ".cables.csv");
  };
  const std::string listed = cables(kListing);
  for (const char* cable : {"n1,0,leaf,200Gbps", "n2,0,leaf,100Gbps", "leaf,,top,40Gbps,,1"})
    EXPECT_THAT(listed, HasSubstr(cable));
  EXPECT_EQ(cables(kPorts), listed);
}

TEST_F(Import, AFabricThatCannotBeReadWholeIsRefused) {
  const auto changed = [](std::string text, const std::string& from, const std::string& to) {
    return text.replace(text.find(from), from.size(), to);
  };
  expect_refused({changed(kListing, "4xEDR", "4x???")}, "file3:3: the link's width and speed, \"4x???\",");
  expect_refused({changed(kPorts, "4x EDR", "?? EDR")}, "file3:6: the link's width");
  expect_refused({changed(kListing, " 4xEDR", "")}, "file3:3: this link has no width");
  expect_refused({changed(kPorts, "SW     1  1 0x00f1 2x", "#")}, "file3:2: the switch's end");
  expect_refused({std::string(kListing) + kListing}, "listed twice");
}

Graph graph_in(const std::string& text) {
  std::vector<std::string> notes;
  return read_graph({"net", text}, notes);
}

std::string graphml(const std::string& key, const std::string& kind) {
  return fmt::format(
      "<graphml>{}<graph><node id='n'><data key='kind'>{}</data></node><node id='s'/><edge source='n' "
      "target='s'/></graph></graphml>",
      key, kind);
}

TEST(GraphFiles, AnAttributesDefaultIsRead) {
  const Graph graph =
      graph_in(graphml("<key id='d0' for='edge' attr.name='rate'><default>100Gbps</default></key>", "node"));
  EXPECT_EQ(graph.nodes().at(0).nics.at(0).rate, gbps(100));
}

TEST(GraphFiles, AMisspelledSwitchGetsANote) {
  const std::string cables = "from,nic,to\nn,0,a\nm,0,b\na,,spine\nb,,spine\n";
  std::vector<std::string> notes;
  read_graph({"net", cables}, notes);
  EXPECT_TRUE(notes.empty());
  read_graph({"net", cables + "b,,spien\n"}, notes);
  EXPECT_THAT(notes, ::testing::ElementsAre(::testing::HasSubstr("\"spien\"")));
}

TEST_F(Import, WhatCopyingAddsChangesNothing) {
  const auto imported = [&](const std::vector<std::string>& texts) {
    EXPECT_EQ(import(texts).status, 0) << texts.back();
    return load_scenario(read_text_file(path, kLargestScenario)).resolved;
  };
  const std::string queues = read_file("examples/files/queues.yaml");
  for (const std::string& saved :
       {replace_all(queues, "  ", "\u00a0 "), replace_all(queues, ": ", ":\u00a0"), replace_all(queues, "\n", "\r")})
    EXPECT_EQ(imported({saved}), imported({queues}));
  const std::string conf = read_file("examples/files/slurm.conf");
  for (const char* mark : {"\ufeff", "\u200b"})
    EXPECT_EQ(imported({replace_all(conf, "\nPriority", fmt::format("\n{}Priority", mark))}), imported({conf}));
  const std::string accounts = read_file("examples/files/accounts.txt");
  for (const std::string prompt : {"[ana@login1 ~]$ ", "[root@head etc]# "})
    EXPECT_EQ(imported({conf, fmt::format("{0}sacctmgr -P show assoc\n{1}{0}", prompt, accounts)}),
              imported({conf, accounts}));
}

TEST(GraphFiles, WhatWouldBecomeADefaultIsRefused) {
  for (const auto& [text, message] :
       {std::pair<std::string, std::string>{"from,nic,to,Link Speed\nn,0,s,100G\n",
                                            "\"Link Speed\" looks like a rate or a latency"},
        {"from,nic,to\nn,0,leaf\nm,0,Leaf\n", "upper and lower case"},
        {"from,nic,to,plane\nn,0,s,storge\n", "\"storge\" is not a plane"},
        {graphml("<key id='d0' for='edge' attr.name='bandwidth'/>", "node"),
         "\"bandwidth\" looks like a rate or a latency"},
        {graphml("", "server"), "\"server\" is not a known kind"}}) {
    EXPECT_THAT([&own = text] { graph_in(own); }, ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace tenantsim::testing
