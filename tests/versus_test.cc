// `assay versus` and the accuracy gate of `diff`, on fake runners that report the times that they are told.
#include "tests/views.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Versus : public Views {
 protected:
  Versus() {
    write_json("suite.json", suite_of(12));
    side("old", {{"inference_ms", 1000}});
  }

  void side(const std::string& name, Json script, bool is_right = true) const {
    script["tokens"] = tokens_for(
        fmt::format("  \"topic\": \"{}\",\n  \"urgent\": false\n}}", is_right ? "billing" : "shipping"));
    write_json(name + "-script.json", script);
    write_json(name + ".json",
               {{"name", name},
                {"kind", "libtorch"},
                {"command", Words{program("fake-runner"), path() / (name + "-script.json")}}});
  }

  CommandResult versus(const Words& more, const std::string& a = "old", const std::string& b = "new") const {
    return assay(Words{"versus", "suite.json", "--model", "model", "--methods", "baseline", "--route",
                       a + ".json", "--route", b + ".json"} +
                 more);
  }
};

TEST_F(Versus, ARouteAgainstItselfPassesAfterThePilotInBalancedOrder) {
  const CommandResult result =
      versus({"--max-slowdown", "0.1", "--max-accuracy-drop", "0", "--json"}, "old", "old");
  ASSERT_THAT(result, exits(0));
  const Json answer = Json::parse(result.output);
  EXPECT_EQ(answer["ok"], true);
  EXPECT_EQ(answer["rounds"], 4);
  const Json ratio = answer["pairs"][0]["latency_ratio"];
  EXPECT_NEAR(ratio["high"], 1, 0.05);
  EXPECT_EQ(ratio["caveats"], Json::array());
  std::string order;
  const Json listed = json({"list"});
  for (const Json& run : listed["runs"]) order += run["label"].get<std::string>().back();
  EXPECT_EQ(order, "abbaabba");
  EXPECT_THAT(assay({"audit"}), exits(0));
}

TEST_F(Versus, ThreeTimesSlowerIsWorseAndTheOtherWayRoundPasses) {
  side("new", {{"inference_ms", 3000}});
  const Words gate = {"--max-slowdown", "0.1", "--rounds", "3"};
  EXPECT_THAT(versus(gate), exits(1, "B is worse: it takes "));
  EXPECT_THAT(versus(gate, "new", "old"), exits(0, "B is fast enough"));
  EXPECT_THAT(versus(gate + Words{"--markdown"}).output,
              AllOf(testing::StartsWith("## Failed: new (B) against old (A)"), HasSubstr("| baseline | ")));
}

TEST_F(Versus, FailingIsNoWayToBeFastAndAStrayFailureIsNoVerdict) {
  const Words gate = {"--max-slowdown", "0.1", "--rounds", "2"};
  side("new", {{"inference_ms", 1000}, {"fault", "error"}, {"fault_on", {3, 4, 5, 6}}});
  EXPECT_THAT(versus(gate), exits(1, "B is worse: it failed on a case that A answered 8 times"));
  side("new", {{"inference_ms", 1000}, {"fault", "error"}, {"fault_on", {3}}});
  const CommandResult result = versus(gate + Words{"--json"});
  EXPECT_THAT(result, exits(0, "requests failed"));
  EXPECT_NEAR(Json::parse(result.output)["pairs"][0]["latency_ratio"]["value"], 1, 0.03);
}

TEST_F(Versus, TheTimeOfRetriesCounts) {
  FakeInference steady;
  FakeInference limited;
  limited.tamper = [count = 0](const ServedRequest& request, ServedReply& reply) mutable {
    if (!is_probe(request) && ++count % 2 == 1)
      reply = {.status = 429, .headers = {{"retry-after-ms", "300"}}};
  };
  write_json("old.json", {{"name", "old"}, {"kind", "llama.cpp"}, {"url", steady.server.url()}});
  write_json("new.json", {{"name", "new"}, {"kind", "llama.cpp"}, {"url", limited.server.url()}});
  const CommandResult result = versus({"--rounds", "2", "--limit", "3", "--json"});
  EXPECT_GT(Json::parse(result.output)["pairs"][0]["latency_ratio"]["value"], 2);
}

TEST_F(Versus, TheAccuracyGatePassesAnImprovementAndFailsADropInDiffToo) {
  side("new", {{"inference_ms", 1000}}, false);
  const Words gate = {"--max-accuracy-drop", "0.02"};
  const CommandResult worse = versus(gate + Words{"--rounds", "2", "--json"});
  EXPECT_THAT(worse, exits(1, "B is worse: 12 cases went from right to wrong"));
  EXPECT_THAT(versus(gate + Words{"--rounds", "2"}, "new", "old"),
              exits(0, "no case went from right to wrong"));

  const Json runs = Json::parse(worse.output)["runs"][0];
  EXPECT_THAT(assay(Words{"diff", runs["a"], runs["b"]} + gate), exits(1, "B is worse"));
  EXPECT_THAT(assay(Words{"diff", runs["b"], runs["a"]} + gate), exits(0, "ok: --max-accuracy-drop"));
}

TEST_F(Versus, WhatARunRefusesIsPassedOnAndNothingIsLeftBehind) {
  side("new", Json::object());
  EXPECT_THAT(versus({"--cases", "nonesuch"}), exits(2, "old: ", "nonesuch"));
  EXPECT_THAT(assay({"versus", "suite.json", "--route", "old.json"}), exits(2, "two routes"));
  FakeInference server;
  use_server(server);
  EXPECT_THAT(versus({"--max-slowdown", "0.1"}, "old", "route"), exits(2, "timed in different ways"));
  for (const auto& entry : fs::directory_iterator(path()))
    EXPECT_THAT(entry.path().filename().string(), testing::Not(HasSubstr("versus")));
}

}  // namespace
}  // namespace assay
