// The transformers runner, against the native one. Python takes seconds to start, so each test does much.
#include <numeric>

#include "harness/base/errors.h"
#include "harness/protocol/tolerance.h"
#include "harness/protocol/wire.h"
#include "harness/provenance/model_files.h"
#include "harness/provenance/source.h"
#include "tests/conversation.h"
#include "tests/support/scaled_weights.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::DoubleNear;
using testing::Each;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;
using testing::StartsWith;

TokenIds counting(std::size_t length) {
  TokenIds ids(length);
  std::iota(ids.begin(), ids.end(), 5);
  return ids;
}

class Transformers : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(program("assay-libtorch"))) GTEST_SKIP() << "the LibTorch runner is not built";
    here.write_json("transformers.json", {{"name", "reference"}, {"kind", "transformers"}});
  }

  // A copy of the tiny Llama.
  fs::path model_with(const Json& config_patch) {
    const std::string name = fmt::format("copy-{}", ++copies_);
    fs::copy(here / "model", here / name);
    Json config = read_json_file(here / "model/config.json");
    config.merge_patch(config_patch);
    here.write_json(name + "/config.json", config);
    return here / name;
  }

  fs::path finished_run(const Words& more) const {
    const CommandResult result =
        here.assay(Words{"run", "suite.json", "--model", "model", "--device", "cpu", "--threads", "1",
                         "--methods", "baseline,forked", "--warmups", "0", "--repeats", "1", "--json"} +
                   more);
    if (result.status != 0) throw EnvironmentError("the run failed: {}", result.error_output);
    return Json::parse(result.output).at("run").get<std::string>();
  }

  Workspace here;

 private:
  int copies_ = 0;
};

void expect_same_answers(Conversation& reference, Conversation& native) {
  EXPECT_THAT(reference.ask<CheckReply>(CheckRequest{}).checks,
              Each(testing::Field(&DeviceCheck::passed, true)));
  const Prompt prompt{.ids = counting(90), .prefix_length = 40};
  const GenerateRequest generate{prompt, 24, {}};
  const TokenIds tokens = native.ask<GenerateReply>(generate).tokens;
  EXPECT_EQ(reference.ask<GenerateReply>(generate).tokens, tokens);
  const auto stopped = reference.ask<GenerateReply>(GenerateRequest{prompt, 24, {tokens.front()}});
  EXPECT_EQ(stopped.tokens, TokenIds{tokens.front()});
  EXPECT_EQ(stopped.finish_reason, "stop");

  // More than one batch, of unlike lengths, and some with no context.
  ScoreRequest score{.method = "forked", .prompt = {.ids = counting(90), .prefix_length = 30}};
  for (TokenId id = 0; id < 70; ++id) {
    const auto index = static_cast<std::size_t>(id);
    score.candidates.push_back({counting(index % 4), TokenIds(1 + index % 3, id)});
  }
  const std::vector<double> scores = reference.ask<ScoreReply>(score).log_likelihoods;
  EXPECT_EQ(reference.ask<ScoreReply>(score).log_likelihoods, scores) << "a prefix's hit and miss differ";
  score.method = "constrained";
  EXPECT_THAT(scores,
              Pointwise(DoubleNear(kFloat32Tolerance), native.ask<ScoreReply>(score).log_likelihoods));
}

TEST_F(Transformers, ARunHasTheNativeRunnersTokensAndPassesTheAudit) {
  // Neither may bend greedy decoding.
  Json generation = read_json_file(here / "model/generation_config.json");
  generation.merge_patch({{"do_sample", true}, {"repetition_penalty", 5.0}, {"no_repeat_ngram_size", 1}});
  here.write_json("model/generation_config.json", generation);

  const fs::path native = finished_run({});
  const fs::path reference = finished_run({"--route", "transformers.json"});
  EXPECT_THAT(here.assay({"diff", native, reference, "--require", "tokens"}), exits(0));
  EXPECT_THAT(here.assay({"audit", "--model", "model"}), exits(0));
  const Json record = read_json_file(reference / "run.json");
  EXPECT_EQ(record["hardware"], read_json_file(native / "run.json")["hardware"]);
  EXPECT_THAT(record["runner"].dump(), Not(HasSubstr("\"/")));
  EXPECT_FALSE(fs::exists(source_path("runners/transformers/assay_transformers/__pycache__")));
}

TEST_F(Transformers, AgreesWithTheNativeRunnerOnEveryTinyCheckpoint) {
  Conversation reference;
  Conversation native(program("assay-libtorch"));
  // On the best device that there is.
  Execution execution{.dtype = "float32", .prefix_cache = true};
  for (const fs::directory_entry& entry : fs::directory_iterator(source_path("tests/fixtures"))) {
    if (!entry.path().filename().string().starts_with("tiny-")) continue;
    if (entry.path().filename() == "tiny-dots3note") continue;  // the native runner lacks its architecture
    for (const char* attention : {"sdpa", "eager"}) {
      SCOPED_TRACE(entry.path().filename().string() + " " + attention);
      execution.attention = attention;
      const LoadReply expected = native.load(entry.path(), execution);
      const LoadReply loaded = reference.load(entry.path(), execution);
      EXPECT_EQ(loaded.architecture, expected.architecture);
      EXPECT_EQ(loaded.context_length, expected.context_length);
      EXPECT_EQ(loaded.vocabulary_size, expected.vocabulary_size);
      expect_same_answers(reference, native);
      execution.prefix_cache = !execution.prefix_cache;
    }
  }
}

TEST_F(Transformers, DescribesItselfAndTheModelByTheHarnesssRules) {
  Conversation runner;
  const auto hello = runner.ask<HelloReply>(HelloRequest{});
  EXPECT_EQ(hello.methods, (Words{"baseline", "forked", "grammar"}));
  EXPECT_EQ(Json(hello.inventory.hardware), Json(detect_hardware()));
  EXPECT_THAT(hello.inventory.software.packages, Contains(Package{"pypi", "transformers", "5.27.1", ""}));
  EXPECT_THAT(hello.inventory.software.libraries, Contains(StartsWith("libtorch_cpu.")));
  auto own_files = hash_source_tree(source_path(""));
  std::erase_if(own_files, [](const auto& file) {
    return !file.first.starts_with("runners/transformers/") &&
           !file.first.starts_with("environments/transformers");
  });
  EXPECT_EQ(hello.inventory.source.files, own_files);

  for (const char* name : {"README.md",
                           "LICENSE",
                           "licence.txt",
                           "LICENSE~",
                           "NOTICE.md",
                           "added_tokens.json",
                           "chat_template.jinja",
                           "chat_template.json",
                           "merges.txt",
                           "preprocessor_config.json",
                           "processor_config.json",
                           "special_tokens_map.json",
                           "tokenizer.model",
                           "video_preprocessor_config.json",
                           "vocab.json",
                           "vocab.txt",
                           "model-00009-of-00009.safetensors",
                           "adapter_model.safetensors",
                           "pytorch_model.bin",
                           "notes.txt",
                           "onnx/config.json"}) {
    here.write(fmt::format("model/{}", name), "{}");
  }
  for (const char* dtype : {"float32", "float16", "bfloat16"}) {
    const LoadReply loaded = runner.load(here / "model", {.device = "cpu", .dtype = dtype});
    EXPECT_EQ(Json(loaded.model_files), Json(digest_model_files(here / "model", ModelParts::kAll)));
    EXPECT_EQ(Json(loaded.execution), Json(Execution{"cpu", dtype, "sdpa", "reference", 1, false}));
    EXPECT_EQ(loaded.details.at("weight_storage"), dtype);
    for (const char* setting : {"tf32", "cudnn_attention", "reduced_precision_sums"}) {
      EXPECT_EQ(loaded.details.at(setting), "off") << setting;
    }
    EXPECT_THAT(
        runner.ask<CheckReply>(CheckRequest{}).checks,
        AllOf(Each(testing::Field(&DeviceCheck::passed, true)),
              Contains(testing::Field(&DeviceCheck::tolerance, score_tolerance(dtype).value_or(-1)))));
  }
}

TEST_F(Transformers, OneMatrixScaledBy115FailsTheComparisonWithFloat32) {
  Conversation runner;
  runner.load(here / "model", {.device = "cpu", .dtype = "bfloat16"});
  // The comparison reads the folder again, so the loaded model now seems to compute something else.
  scale_weights(here / "model", "model.layers.1.mlp.down_proj.weight", 1.15F);
  EXPECT_THAT(runner.ask<CheckReply>(CheckRequest{}).checks,
              Contains(AllOf(testing::Field(&DeviceCheck::name, "each layer agrees with float32 on the CPU"),
                             testing::Field(&DeviceCheck::passed, false))));
}

TEST_F(Transformers, NoOtherModelRunsInPlaceOfTheOneInTheFolder) {
  Conversation runner;
  const auto refuses = [&](const Json& config_patch, const std::string& words) {
    runner.expect_refusal(LoadRequest{model_with(config_patch), {.device = "cpu", .threads = 1}},
                          HasSubstr(words));
  };
  refuses({{"num_hidden_layers", 1}}, "model.layers.1.");
  refuses({{"attention_bias", false}}, "k_proj.bias and 11 more, which config.json does not call for");
  refuses({{"auto_map", {{"AutoModelForCausalLM", "own.LoopedForCausalLM"}}}},
          "LoopedForCausalLM needs its own code");

  EXPECT_THAT(runner.load(model_with({{"num_hidden_layers", 2}, {"num_nextn_predict_layers", 1}})).warnings,
              Contains(HasSubstr("does not use")));
  EXPECT_THAT(
      runner.load(model_with({{"auto_map", {{"AutoModelForCausalLM", "own.LlamaForCausalLM"}}}})).warnings,
      Contains(HasSubstr("is not run")));
}

TEST_F(Transformers, RefusesWhatItCannotDoFaithfullyAndGoesOn) {
  Conversation runner;
  const auto refuses_model = [&](const fs::path& model, const std::string& word) {
    runner.expect_refusal(LoadRequest{model, {.device = "cpu", .threads = 1}}, HasSubstr(word));
  };
  refuses_model(here / "absent", "absent");
  refuses_model(model_with({{"num_hidden_layers", 9}}), "which the weights lack");
  refuses_model(model_with({{"intermediate_size", 7}}), "has the shape");
  refuses_model(model_with({{"model_type", "unheard_of"}}), "unheard_of");
  refuses_model(model_with({{"model_type", "own"}, {"auto_map", {{"AutoConfig", "own.Config"}}}}),
                "own code");
  refuses_model(model_with({{"transformers_weights", "other.safetensors"}}), "transformers_weights");

  const fs::path damaged = model_with(Json::object());
  const fs::path shard = damaged / "model-00002-of-00002.safetensors";
  fs::resize_file(shard, fs::file_size(shard) - 10);
  refuses_model(damaged, shard.string() + " is damaged");
  fs::rename(shard, damaged / "pytorch_model.bin");
  refuses_model(damaged, shard.string() + " is missing");
  fs::remove(damaged / kWeightIndexFile);
  refuses_model(damaged, "no other format");

  runner.expect_refusal<EnvironmentError>(LoadRequest{here / "model", {.device = "cuda:99"}},
                                          HasSubstr("cuda:99"));
  runner.expect_refusal(LoadRequest{here / "model", {.dtype = "int8"}}, HasSubstr("int8"));
  runner.expect_refusal(CheckRequest{}, HasSubstr("no model is loaded"));
  EXPECT_THAT(runner.exchange("{\"op\": \n"), HasSubstr("not JSON"));
  EXPECT_THAT(runner.exchange(R"({"op": "generate", "prompt": {"ids": [1.0], "prefix_length": 0}})"
                              "\n"),
              HasSubstr("prompt.ids[0] must be an integer"));

  runner.load(model_with({{"max_position_embeddings", 32}}));
  runner.expect_refusal(GenerateRequest{{counting(33), 0}, 1, {}}, HasSubstr("context holds 32"));
  runner.expect_refusal(GenerateRequest{{{1, 99999}, 0}, 1, {}}, HasSubstr("99999"));
  runner.expect_refusal(ScoreRequest{"forked", {counting(31), 0}, {{{1}, {2}}}}, HasSubstr("33 tokens"));
  runner.expect_refusal(ScoreRequest{"constrained", {counting(3), 0}, {{{1}, {2}}}}, HasSubstr("forked"));
  const auto at_the_end = runner.ask<GenerateReply>(GenerateRequest{{counting(29), 0}, 10, {}});
  EXPECT_EQ(at_the_end.tokens.size(), 3);
  EXPECT_EQ(at_the_end.finish_reason, "length");

  // The end of the input ends it in mid-request. This one would take minutes.
  runner.load(model_with({{"max_position_embeddings", 1'000'000}}));
  runner.process().write(encode_request(GenerateRequest{{counting(3), 0}, 500'000, {}}), kRunnerPatience);
  std::string line;
  ASSERT_EQ(runner.process().read_line(line, Seconds(0.3)), ChildProcess::Wait::kTimedOut) << line;
  EXPECT_EQ(runner.process().stop(Seconds(30)), 0);
}

TEST_F(Transformers, AFailedInstallationIsShownToTheUser) {
  const fs::path manager = here.write("bin/micromamba", "#!/bin/sh\necho the disk is full\nexit 1\n");
  fs::permissions(manager, fs::perms::owner_all);
  const Command command{
      {program("assay"), "run", "suite.json", "--model", "model", "--route", "transformers.json"},
      {{"ASSAY_HOME", source_path("")},
       {"ASSAY_CACHE", here / "cache"},
       {"PATH", manager.parent_path().string() + ":/usr/bin:/bin"}},
      here.path()};
  const CommandResult result = run_command(command, kRunnerPatience);
  EXPECT_THAT(result, exits(3, "installing the transformers", "the disk is full", "has no environment"));
  EXPECT_EQ(result.output, "");
}

}  // namespace
}  // namespace assay
