// `assay golden` on files alone, with no runner.
#include "tests/workspace.h"

namespace assay {
namespace {

Json two_machines() {
  return Json::parse(R"({
    "format_version": 1, "dtype": "bfloat16", "reference_cpu": {"device": "cpu", "attention": "eager"},
    "results": {"cpu-eager": {"text": [7], "image": [7]},
                "cuda-eager@big-one": {"text": [8], "image": [7]},
                "cuda-sdpa@big-one": {"text": [7]}},
    "details": {
      "cpu-eager": {"steps": {"text": [{"best": [[7, 5.0625], [8, 5.0]], "layers": [[1, 0, 0, 0, 0], [2, 1, 1, 1, 1]]}]}},
      "cuda-eager@big-one": {"steps": {"text": [{"best": [[8, 5.03125], [7, 5.0]], "layers": [[1, 0, 0, 0, 0], [2, 1, 1, 1, 1.01]]}]}}}})");
}

TEST(GoldenDiff, FindsTheAudioDifferenceAndFiveIndistinctInputsInThePublishedFile) {
  const std::optional<fs::path> published = shared_path("reference/golden-dots3note.json");
  if (!published) GTEST_SKIP() << "needs ../shared";
  const Workspace here;
  const CommandResult result = here.assay({"golden", "diff", *published, "--json"});
  ASSERT_THAT(result, exits(0));
  const Json diff = Json::parse(result.output);
  EXPECT_EQ(diff["differences"],
            Json::parse(R"([{"configuration": "cuda-eager", "input": "audio", "first_index": 5},
                                                 {"configuration": "cuda-sdpa", "input": "audio", "first_index": 5}])"));
  EXPECT_EQ(diff["indistinct"], Json::parse(R"([["text", "image", "video", "audio_chunks", "mixed"]])"));
  EXPECT_THAT(here.assay({"golden", "diff", *published, "--explain"}),
              exits(0, "token 295 in place of token 92", "no logits or fingerprints", "agree on cpu",
                    "agree on cuda"));

  const std::string bytes = read_file(*published);
  here.write("copy.json", bytes);
  EXPECT_THAT(here.assay({"golden", "check", "copy.json", "--model", "model"}),
              exits(2, "no exact input recipe"));
  EXPECT_THAT(here.assay({"golden", "record", "--out", "copy.json", "--model", "model", "--update"}),
              exits(2, "no exact input recipe"));
  EXPECT_EQ(read_file(here / "copy.json"), bytes);
}

TEST(GoldenDiff, TellsANearTieFromABrokenLayerBetweenTwoMachines) {
  const Workspace here;
  Json file = two_machines();
  here.write_json("g.json", file);
  EXPECT_THAT(here.assay({"golden", "diff", "g.json", "--explain"}),
              exits(0, "cuda-eager@big-one on text leaves cpu-eager at index 0", "a near tie",
                    "no layer departs", "token 7: 5.06250 on cpu-eager, 5.00000 on cuda-eager@big-one",
                    "Eager and SDPA differ on cuda@big-one: text"));

  Json& step = file["details"]["cuda-eager@big-one"]["steps"]["text"][0];
  step["best"][0][1] = 9;
  step["layers"][1][1] = -1;
  here.write_json("g.json", file);
  const CommandResult result = here.assay({"--json", "golden", "diff", "g.json", "--explain"});
  const Json explanation = Json::parse(result.output).at("differences").at(0).at("explanation");
  EXPECT_EQ(explanation["near_tie"], false);
  EXPECT_EQ(explanation["margin"], 4);
  EXPECT_EQ(explanation["departure"]["layer"], 0);
}

TEST(GoldenDiff, DetailsOfOtherTokensExplainNothing) {
  const Workspace here;
  Json file = two_machines();
  file["results"]["cuda-eager@big-one"]["text"][0] = 9;
  here.write_json("g.json", file);
  EXPECT_THAT(here.assay({"golden", "diff", "g.json", "--explain"}), exits(0, "token 9", "no logits"));
}

TEST(GoldenDiff, ADamagedFileIsRefusedWithThePlace) {
  const Workspace here;
  for (const auto& [patch, message] : std::vector<std::pair<const char*, const char*>>{
           {R"({"format_version": 2})", "format_version 2 is newer"},
           {R"({"results": null})", "is no golden file"},
           {R"({"results": {"cpu-eager": null}})", "names cpu-eager"},
           {R"({"results": {"cpu": {"text": [1]}}})", "DEVICE-ATTENTION"},
           {R"({"results": {"cpu-eager": {"text": [1.5]}}})", "\"text\" must be a list of token ids"},
           {R"({"results": {"cpu-eager": {"text": [4294967303]}}})", "must be a list of token ids"},
           {R"({"details": {"cpu-eager": {"steps": {"text": [{"best": [[7]]}]}}}})",
            "steps: text is damaged"},
           {R"({"details": {"cpu-eager": {"steps": {"text": [{"best": [], "layers": []}]}}}})",
            "lacks logits"}}) {
    Json file = two_machines();
    file.merge_patch(Json::parse(patch));
    here.write_json("g.json", file);
    EXPECT_THAT(here.assay({"golden", "diff", "g.json"}), exits(2, "g.json", message)) << patch;
  }
}

TEST(GoldenDiff, BadUsageNamesTheInnerCommand) {
  const Workspace here;
  EXPECT_THAT(here.assay({"golden"}), exits(2, "no command", "record"));
  EXPECT_THAT(here.assay({"golden", "chek"}), exits(2, "did you mean \"check\""));
  EXPECT_THAT(here.assay({"golden", "diff", "g.json", "--explan"}),
              exits(2, "golden diff does not", "--explain"));
  EXPECT_THAT(here.assay({"golden", "record"}), exits(2, "--out"));
}

}  // namespace
}  // namespace assay
