// `assay golden record` and `check` with the LibTorch runner, on the tiny checkpoints.
#include <algorithm>
#include <cstring>
#include <set>
#include <stdexcept>

#include "tests/real_model.h"
#include "tests/support/scaled_weights.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kLlama = "model";
constexpr const char* kGemma = "gemma";

class Golden : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(program("assay-libtorch"))) GTEST_SKIP() << "the LibTorch runner is not built";
    fs::copy(source_path("tests/fixtures/tiny-gemma4"), here / kGemma);
  }

  static Words on_cpu(const std::string& model) {
    return {"--model", model, "--device", "cpu", "--threads", "1"};
  }

  CommandResult record(const char* model, const Words& more = {}) const {
    return here.assay(Words{"golden", "record", "--out", "g.json"} + on_cpu(model) + more);
  }

  CommandResult check(const char* model, const Words& more = {}) const {
    return here.assay(Words{"golden", "check", "g.json"} + on_cpu(model) + more);
  }

  Json file() const { return read_json_file(here / "g.json"); }

  void patch(const char* name, const char* changes) const {
    Json json = read_json_file(here / name);
    json.merge_patch(Json::parse(changes));
    here.write_json(name, json);
  }

  // The flag for a route on which media_fault/main.cc stands before the runner.
  Words faulty_route(const std::string& fault) const {
    here.write_json("faulty.json", {{"name", "faulty"},
                                    {"kind", "libtorch"},
                                    {"command", Words{"sh", "-c", R"("$0" $1 | "$2")", program("media-fault"),
                                                      fault, program("assay-libtorch")}}});
    return {"--route", "faulty.json"};
  }

  // Adds `size` to every other weight of a float32 tensor, and takes it from the rest.
  void disturb(const std::string& tensor, float size) const {
    std::string bytes = read_file(here / "gemma/model.safetensors");
    std::uint64_t header = 0;
    std::memcpy(&header, bytes.data(), sizeof header);
    const Json offsets = Json::parse(bytes.substr(sizeof header, header)).at(tensor).at("data_offsets");
    for (std::size_t at = offsets[0]; at < offsets[1]; at += sizeof(float), size = -size) {
      float weight = 0;
      std::memcpy(&weight, &bytes[sizeof header + header + at], sizeof weight);
      weight += size;
      std::memcpy(&bytes[sizeof header + header + at], &weight, sizeof weight);
    }
    here.write("gemma/model.safetensors", bytes);
  }

  // The inputs on which a failed check differs, each of which must blame `layer`.
  static std::set<std::string> inputs_that_blame(const CommandResult& result, const Json& layer) {
    EXPECT_THAT(result, exits(1));
    const Json report = Json::parse(result.output);
    std::set<std::string> inputs;
    for (const Json& difference : report.at("differences")) {
      inputs.insert(difference.at("input").get<std::string>());
      EXPECT_EQ(difference.at("explanation").at("departure").at("layer"), layer) << difference;
      EXPECT_EQ(difference.at("explanation").at("near_tie"), false) << difference;
    }
    return inputs;
  }

  // A tenth of a second of a sawtooth, 16 bits at 8,000 Hz.
  void write_sound(const char* name, int period) const {
    std::string bytes(
        "RIFF\x64\x06\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x40\x1f\0\0\x80\x3e\0\0\2\0\x10\0data\x40\x06\0\0", 44);
    for (int i = 0; i < 800; ++i) bytes += {'\0', static_cast<char>(i % period)};
    here.write(name, bytes);
  }

  void write_inputs(const char* media) const {
    here.write_json("own/inputs.json", {{"call", {{"text", "Who is it?"}, {"media", Json::parse(media)}}}});
  }

  void expect_shipped_file_holds(const char* name, const std::string& model) const {
    const fs::path path = source_path("manifests") / name;
    const CommandResult result =
        here.assay(Words{"golden", "check", path, "--require", "cpu-eager,cpu-sdpa", "--explain", "--json"} +
                   on_cpu(model));
    ASSERT_THAT(result, exits(0));
    EXPECT_EQ(Json::parse(result.output).at("drifts"), Json::array());
    const Json shipped = read_json_file(path);
    EXPECT_EQ(shipped.at("dtype"), "float32");
    // Ten times what float32 explains, so that no other processor chooses another token.
    for (const Json& entry : shipped.at("details")) {
      for (const Json& steps : entry.at("steps")) {
        for (const Json& step : steps) EXPECT_GT(step.at("margin"), 0.02) << step.at("best");
      }
    }
  }

  Workspace here;
};

TEST_F(Golden, TheShippedFileOfTheTinyMultimodalModelHoldsWithFirmMargins) {
  expect_shipped_file_holds("tiny-gemma4.golden.json", kGemma);
}

TEST_F(Golden, TheShippedFileOfSmolLm2HoldsWithFirmMargins) {
  if (!real_model()) GTEST_SKIP() << kNoNetwork;
  expect_shipped_file_holds("HuggingFaceTB--SmolLM2-135M-Instruct.golden.json", std::string(kDefaultModel));
}

TEST_F(Golden, SixInputsGiveSixSequencesUnderBothAttentions) {
  const CommandResult recorded = record(kGemma, {"--json"});
  ASSERT_THAT(recorded, exits(0));
  EXPECT_EQ(Json::parse(recorded.output).at("warnings"), Json::array());
  const Json results = file().at("results");
  EXPECT_EQ(results.at("cpu-eager"), results.at("cpu-sdpa"));
  std::set<TokenIds> sequences;
  for (const char* input : {"text", "image", "audio", "video", "audio_chunks", "mixed"}) {
    EXPECT_EQ(results.at("cpu-eager").at(input).size(), 8);
    sequences.insert(results.at("cpu-eager").at(input).get<TokenIds>());
  }
  EXPECT_EQ(sequences.size(), 6);
  EXPECT_THAT(read_file(here / "g.json"), Not(HasSubstr(here.path().filename().string())));
  EXPECT_THAT(check(kGemma, {"--kernels", "reference"}), exits(0, "12 sequences compared"));
}

TEST_F(Golden, TransposedPatchesFailTheInputsWithAnImage) {
  ASSERT_THAT(record(kGemma), exits(0));
  EXPECT_THAT(
      inputs_that_blame(check(kGemma, faulty_route("transpose") + Words{"--explain", "--json"}), "input"),
      ElementsAre("image", "mixed"));
}

TEST_F(Golden, ADroppedAudioChunkFails) {
  ASSERT_THAT(record(kGemma), exits(0));
  const Json placeholder = read_json_file(here / "gemma/config.json").at("audio_token_id");
  const Words route = faulty_route("drop " + placeholder.dump());
  EXPECT_THAT(inputs_that_blame(check(kGemma, route + Words{"--explain", "--json"}), "input"),
              ElementsAre("audio_chunks"));
}

TEST_F(Golden, ADisturbedLayerFailsAndIsNamed) {
  ASSERT_THAT(record(kGemma), exits(0));
  const std::string before = read_file(here / "g.json");
  disturb("model.language_model.layers.2.mlp.down_proj.weight", 0.2F);
  EXPECT_THAT(check(kGemma), exits(2, "other weights", "model.safetensors", "--allow-other-weights"));
  EXPECT_THAT(record(kGemma, {"--update"}), exits(2, "other weights"));
  EXPECT_THAT(inputs_that_blame(check(kGemma, {"--allow-other-weights", "--explain", "--json"}), 2),
              Not(IsEmpty()));
  EXPECT_THAT(check(kGemma, {"--allow-other-weights", "--explain"}),
              exits(1, "first to depart: layer 2", "(firm)"));
  EXPECT_EQ(read_file(here / "g.json"), before);
}

TEST_F(Golden, InBfloat16AMatrixScaledBy115IsNamedAndIsNoNearTie) {
  ASSERT_THAT(record(kGemma, {"--dtype", "bfloat16"}), exits(0));
  const Json other_kernels =
      Json::parse(check(kGemma, {"--kernels", "reference", "--explain", "--json"}).output);
  EXPECT_EQ(other_kernels.at("drifts"), Json::array());
  for (const Json& difference : other_kernels.at("differences")) {
    EXPECT_EQ(difference.at("explanation").at("near_tie"), true) << difference;
  }

  scale_weights(here / kGemma, "model.language_model.layers.1.mlp.gate_proj.weight", 1.15F);
  EXPECT_THAT(inputs_that_blame(check(kGemma, {"--allow-other-weights", "--explain", "--json"}), 1),
              Not(IsEmpty()));
  const CommandResult result = check(kGemma, {"--allow-other-weights", "--explain"});
  EXPECT_THAT(result, exits(1, "first to depart: layer 1", "float32, in which it was run again"));
  EXPECT_THAT(result.output, Not(HasSubstr("near tie")));
}

TEST_F(Golden, InBfloat16ADriftInFloat32FailsAndAnOlderFileHasItsRoundingMeasured) {
  ASSERT_THAT(record(kLlama, {"--dtype", "bfloat16", "--steps", "1"}), exits(0));
  Json golden = file();
  for (Json* steps : {&golden["rounding"]["float32"], &golden["details"]["cpu-sdpa"]["steps"]}) {
    Json& sum = (*steps)["text"][0]["layers"][2][1];
    sum = sum.get<double>() + 0.01;
  }
  here.write_json("g.json", golden);
  EXPECT_THAT(check(kLlama),
              exits(1, "FAILED: cpu-sdpa on text has the tokens of its entry, but other states"));
  patch("g.json", R"({"rounding": null})");
  EXPECT_THAT(check(kLlama), exits(0, "to tell rounding from a fault"));
}

TEST_F(Golden, ADisturbanceTooSmallForTheTokensIsStillNoted) {
  ASSERT_THAT(record(kGemma), exits(0));
  disturb("model.language_model.layers.1.mlp.down_proj.weight", 0.0003F);
  EXPECT_THAT(check(kGemma, {"--allow-other-weights"}), exits(0, "other states from layer 1 on"));
}

TEST_F(Golden, ALayerThatDepartsOnTheRecordedWeightsFailsThoughTheTokensStay) {
  for (const std::string dtype : {"float32", "bfloat16"}) {
    fs::remove(here / "g.json");
    ASSERT_THAT(record(kLlama, {"--dtype", dtype}), exits(0));
    Json golden = file();
    Json& sum = golden["details"]["cpu-sdpa"]["steps"]["text"][0]["layers"][2][1];
    sum = sum.get<double>() + 1;
    here.write_json("g.json", golden);
    const bool fails = dtype == "float32";
    const std::string finding =
        "cpu-sdpa on text has the tokens of its entry, but other states from layer 1 on";
    EXPECT_THAT(check(kLlama), exits(fails ? 1 : 0, (fails ? "FAILED: " : "note: ") + finding));
    const Json report = Json::parse(check(kLlama, {"--json"}).output);
    EXPECT_EQ(report.at(fails ? "failures" : "notes"), Json::array({finding}));
    EXPECT_EQ(report.at(fails ? "notes" : "failures"), Json::array());
  }
}

TEST_F(Golden, AnEntryThatTheRunnerRefusesDoesNotPassUnchecked) {
  ASSERT_THAT(record(kLlama), exits(0));
  here.write_json(
      "no-sdpa.json",
      {{"name", "no-sdpa"},
       {"kind", "libtorch"},
       {"command", Words{"sh", "-c", R"(sed -u s/sdpa/flash/ | "$0")", program("assay-libtorch")}}});
  const Words route = {"--route", "no-sdpa.json"};
  EXPECT_THAT(check(kLlama, route), exits(1, "cpu-sdpa has an entry, and the runner refused it", "flash"));
  patch("g.json", R"({"results": {"cpu-sdpa": null}})");
  EXPECT_THAT(check(kLlama, route), exits(0, "cpu-sdpa was not run"));
}

TEST_F(Golden, AnInputWithoutTokensOrWithoutARecipeDoesNotPassUnchecked) {
  here.write("inputs.json", R"({"a": {"text": "Hello"}, "b": {"text": "Goodbye"}})");
  ASSERT_THAT(record(kLlama, {"--inputs", "inputs.json"}), exits(0));
  patch("g.json", R"({"results": {"cpu-eager": {"b": null}}})");
  EXPECT_THAT(check(kLlama), exits(1, R"(FAILED: cpu-eager has no tokens for the input "b")"));
  patch("g.json", R"({"input_recipe": {"b": null}})");
  EXPECT_THAT(check(kLlama), exits(1, R"(FAILED: the input "b" has no recipe)"));
}

TEST_F(Golden, RecordWarnsOfAModelThatIgnoresItsImagesAndOfInputsThatAreAlike) {
  const CommandResult blind = record(kGemma, faulty_route("blank"));
  EXPECT_THAT(blind,
              exits(0, R"("image": blanking media[0] (image))", R"("mixed": blanking media[0] (image))"));
  EXPECT_THAT(blind.error_output, Not(HasSubstr("(audio)")));
  fs::remove(here / "g.json");
  here.write("inputs.json", R"({"a": {"text": "Hello"}, "b": {"text": "Hello"}})");
  EXPECT_THAT(record(kLlama, {"--inputs", "inputs.json"}), exits(0, "the inputs a, b give the same tokens"));
}

TEST_F(Golden, RecordAddsEntriesKeepsUnknownKeysAndReplacesOnlyWithUpdate) {
  ASSERT_THAT(record(kLlama, {"--attention", "eager"}), exits(0));
  const Json tokens = file()["results"]["cpu-eager"];
  EXPECT_EQ(tokens.size(), 1);
  patch("g.json", R"({"gpu_note": "mine", "results": {"cpu-eager": {"text": [1]}}})");
  EXPECT_THAT(record(kLlama), exits(0, "Recorded cpu-sdpa in", "cpu-eager was not run"));
  EXPECT_EQ(file()["results"]["cpu-eager"]["text"], Json::array({1}));

  const std::string before = read_file(here / "g.json");
  EXPECT_THAT(record(kLlama), exits(2, "already has cpu-eager, cpu-sdpa", "--update"));
  EXPECT_THAT(record(kLlama, {"--update", "--dtype", "bfloat16"}), exits(2, "one dtype"));
  EXPECT_THAT(record(kLlama, {"--update", "--steps", "3"}), exits(2, "holds 8 tokens"));
  EXPECT_EQ(read_file(here / "g.json"), before);

  EXPECT_THAT(record(kLlama, {"--label", "laptop"}), exits(0, "cpu-eager@laptop, cpu-sdpa@laptop"));
  EXPECT_THAT(record(kLlama, {"--update"}), exits(0));
  EXPECT_EQ(file()["results"]["cpu-eager"], tokens);
  EXPECT_EQ(file()["results"].size(), 4);
  EXPECT_EQ(file()["gpu_note"], "mine");
  EXPECT_EQ(file()["details"]["cpu-sdpa@laptop"]["machine"]["runner"], "libtorch");
}

TEST_F(Golden, CheckSaysWhatItSkippedAndFailsIfThatWasRequiredOrAll) {
  ASSERT_THAT(record(kLlama, {"--attention", "eager"}), exits(0));
  patch("g.json", R"({"results": {"tpu-eager": {"text": [1]}}})");
  EXPECT_THAT(check(kLlama), exits(0, "cpu-sdpa has no entry, and was compared with the reference",
                                   "tpu-eager was not run"));
  EXPECT_THAT(check(kLlama, {"--require", "cpu-eager,tpu-eager"}), exits(1, "tpu-eager is required"));
  EXPECT_THAT(check(kLlama, {"--require", "cpu"}), exits(2, "DEVICE-ATTENTION"));
  EXPECT_THAT(here.assay({"golden", "check", "g.json", "--model", kLlama, "--device", "cuda:99"}),
              exits(3, "cuda:99"));
  patch("g.json", R"({"results": {"cpu-eager": null}})");
  EXPECT_THAT(check(kLlama), exits(1, "nothing was compared"));
}

TEST_F(Golden, ADifferenceAtANearTieStillFails) {
  ASSERT_THAT(record(kGemma, {"--attention", "eager", "--dtype", "bfloat16"}),
              exits(0, "is a near tie in bfloat16"));
  // The file is made to hold the runner-up at the closest step, as another processor might have chosen.
  Json golden = file();
  Json& steps = golden["details"]["cpu-eager"]["steps"]["text"];
  const auto closest =
      std::ranges::min_element(steps, [](const Json& a, const Json& b) { return a["margin"] < b["margin"]; });
  Json& best = closest->at("best");
  std::swap(best[0][0], best[1][0]);
  golden["results"]["cpu-eager"]["text"][closest - steps.begin()] = best[0][0];
  here.write_json("g.json", golden);
  EXPECT_THAT(check(kGemma, {"--attention", "eager", "--explain"}),
              exits(1, "(a near tie)", "no layer departs"));
}

TEST_F(Golden, OwnMediaMovesWithTheFileAndIsRefusedOnceItChanges) {
  write_sound("own/call.wav", 40);
  write_inputs(R"([{"audio": "call.wav"}])");
  ASSERT_THAT(
      here.assay(Words{"golden", "record", "--out", "own/kept/g.json", "--inputs", here / "own/inputs.json"} +
                 on_cpu(kGemma)),
      exits(0));
  fs::rename(here / "own", here / "moved");
  const Words check_moved = Words{"golden", "check", "moved/kept/g.json"} + on_cpu(kGemma);
  EXPECT_EQ(read_json_file(here / "moved/kept/g.json")["input_recipe"]["call"]["media"][0]["audio"],
            "../call.wav");
  EXPECT_THAT(here.assay(check_moved), exits(0, "2 sequences"));
  write_sound("moved/call.wav", 41);
  EXPECT_THAT(here.assay(check_moved), exits(2, R"(input "call": its media is not what was recorded)"));
}

TEST_F(Golden, EachRefusalLeavesTheFileUntouched) {
  ASSERT_THAT(record(kGemma), exits(0));
  const std::string before = read_file(here / "g.json");
  const Words own = {"--update", "--inputs", "own/inputs.json"};
  here.write("own/torn.png", "\x89PNG\r\n\x1a\n and no more");
  write_inputs(R"([{"image": "torn.png"}])");
  EXPECT_THAT(record(kGemma, own), exits(2, "input \"call\"", "torn.png"));
  // A JPEG's header that promises 60,000 by 60,000 pixels.
  here.write(
      "own/huge.jpg",
      std::string("\xff\xd8\xff\xc0\0\x0b\x08\xea\x60\xea\x60\1\1\x11\0\xff\xda\0\x08\1\1\0\0\x3f\0", 25));
  write_inputs(R"([{"image": "huge.jpg"}])");
  EXPECT_THAT(record(kGemma, own), exits(2, "huge.jpg", "60000"));
  write_sound("own/call.wav", 40);
  write_inputs(R"([{"audio": "call.wav"}])");
  EXPECT_THAT(record(kGemma, own), exits(2, "other inputs"));
  EXPECT_THAT(record(kLlama, own), exits(2, "input \"call\"", "takes no audio"));
  EXPECT_EQ(read_file(here / "g.json"), before);

  for (const auto& [changes, message] : std::vector<std::pair<const char*, const char*>>{
           {R"({"input_recipe": {"video": {"text": "Another."}}})",
            R"(input "video": its token ids are not)"},
           {R"({"input_recipe": "See the script."})", "no exact input recipe"},
           {R"({"format_version": 2})", "format_version 2 is newer"}}) {
    patch("g.json", changes);
    const std::string changed = read_file(here / "g.json");
    EXPECT_THAT(check(kGemma), exits(2, message));
    EXPECT_THAT(record(kGemma, {"--update"}), exits(2, message));
    EXPECT_EQ(read_file(here / "g.json"), changed);
  }

  fs::remove(here / "g.json");
  EXPECT_THAT(record(kLlama, own), exits(2, "takes no audio"));
  EXPECT_FALSE(fs::exists(here / "g.json"));
}

}  // namespace
}  // namespace assay
