// A check passes only what it has really checked.
#include "tests/views.h"

namespace assay {
namespace {

using Gates = Views;

TEST_F(Gates, OneCaseOfTwentyDoesNotPass) {
  write_json("suite.json", suite_of(20));
  const std::string all = finished_run();
  const std::string one = finished_run({"--limit", "1"});
  EXPECT_THAT(assay({"diff", all, one, "--require", "answers"}), exits(1, "19 cases were not checked"));
  EXPECT_THAT(assay({"diff", one, all, "--require", "tokens"}), exits(1, "19 cases were not checked"));
}

TEST_F(Gates, AMethodThatOneRunLacksDoesNotPassUnlessTheMethodsAreNamed) {
  const Words gate = {"diff", finished_run(), finished_run({"--methods", "baseline"}), "--require",
                      "answers"};
  EXPECT_THAT(assay(gate), exits(1, "constrained", "--methods"));
  EXPECT_THAT(assay(gate + Words{"--methods", "baseline"}), exits(0, "ok"));
}

TEST_F(Gates, AnAnswerThatChangesOnlyInALaterRepeatDoesNotPass) {
  FakeInference server;
  use_server(server);
  write_json("suite.json", suite_of(3));
  const Words flags = {"--methods", "baseline", "--repeats", "2"};
  const std::string steady = finished_run(flags);
  const std::string other = dump_compact(tokens_for("  \"topic\": \"shipping\",\n  \"urgent\": false\n}"));
  server.tamper = [&, requests = 0](const ServedRequest& request, ServedReply& reply) mutable {
    if (!is_probe(request) && ++requests > 3)
      reply.body = replace_all(reply.body, dump_compact(server.tokens), other);
  };
  EXPECT_THAT(assay({"diff", steady, finished_run(flags), "--require", "answers"}),
              exits(1, "a later repeat has another answer in 3 of 3 cases"));
}

TEST_F(Gates, LoweringTheTablesVersionHidesNoEdit) {
  final_run();
  const std::string version = csv().at(0).at("tables_version");
  const auto lowered = [&](std::string_view name, const std::string& lead) {
    return replace_all(read_file(path() / "final" / name), lead + version, lead + "1");
  };
  write("final/TABLES.md", replace_all(lowered("TABLES.md", "Tables version "), "33.3%", "93.3%"));
  write("final/tables.csv", lowered("tables.csv", "\n"));
  write("final/comparisons.json", lowered("comparisons.json", "\"tables_version\": "));
  EXPECT_THAT(assay({"audit"}), exits(1, "TABLES.md", "these tables were not checked; regenerate them"));
  printed({"tables"});
  EXPECT_THAT(assay({"audit"}), exits(0));
}

TEST_F(Gates, ARunWithNoHashOfItsWeightsCannotBeHeldToAModel) {
  FakeInference server;
  use_server(server);
  const std::string folder = finished_run();
  EXPECT_THAT(assay({"audit", folder}), exits(0));
  EXPECT_THAT(assay({"audit", folder, "--model", "model"}), exits(1, "no hash of the weights"));
}

}  // namespace
}  // namespace assay
