// The native runner on media, against what tools/fixtures/make_gemma4_media.py got from transformers.
#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "harness/golden/recipe.h"
#include "harness/protocol/tolerance.h"
#include "harness/route/runner/runner_route.h"
#include "harness/text/model_text.h"
#include "tests/workspace.h"

namespace assay {
namespace {

struct Expected {
  TokenIds prompt;  // with its placeholders expanded
  TokenIds tokens;
  std::vector<std::vector<double>> logits;  // of the whole vocabulary, at each step
};
ASSAY_JSON_STRUCT(Expected, prompt, tokens, logits)

double largest_deviation(const TraceStep& step, const std::vector<double>& logits) {
  double largest = 0;
  for (const TokenLogit& found : step.best) {
    largest = std::max(largest, std::abs(found.logit - logits.at(found.token)));
  }
  return largest;
}

// The parameter is the attention.
class Multimodal : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!fs::exists(program("assay-libtorch"))) GTEST_SKIP() << "the LibTorch runner is not built";
    route.greet();
    loaded = route.load(model, {.device = "cpu", .dtype = "float32", .attention = GetParam(), .threads = 1});
  }

  // Returns the runner's greedy tokens.
  TokenIds expect_agreement(const std::string& name, const Prompt& prompt, const Expected& expected) {
    SCOPED_TRACE(name);
    EXPECT_EQ(route.expand(prompt), expected.prompt);
    const int steps = static_cast<int>(expected.tokens.size());
    TokenIds tokens;
    double largest = 0;
    for (const TraceStep& step : route.trace({prompt, steps, static_cast<int>(loaded.vocabulary_size)})) {
      const std::vector<double>& logits = expected.logits.at(tokens.size());
      const double deviation = largest_deviation(step, logits);
      EXPECT_EQ(step.best.size(), logits.size());
      EXPECT_LT(deviation, kFloat32Tolerance) << "at step " << tokens.size();
      largest = std::max(largest, deviation);
      tokens.push_back(step.best.front().token);
    }
    RecordProperty("deviation_" + name, testing::PrintToString(largest));
    EXPECT_EQ(tokens, expected.tokens);
    EXPECT_EQ(route.generate({prompt, steps, {}}).tokens, expected.tokens);
    return tokens;
  }

  std::set<TokenIds> expect_agreement(Recipe recipe, const Json& cases) {
    const std::vector<Prompt> prompts = build_prompts(recipe, ModelText(model));
    EXPECT_EQ(prompts.size(), cases.size());
    std::set<TokenIds> sequences;
    for (std::size_t i = 0; i < prompts.size(); ++i) {
      const std::string& name = recipe[i].name;
      sequences.insert(expect_agreement(name, prompts[i], cases.at(name).get<Expected>()));
    }
    return sequences;
  }

  const fs::path model = source_path("tests/fixtures/tiny-gemma4");
  const Json oracle = read_json_file(source_path("tests/fixtures/expected/gemma4_media.json"));
  RunnerRoute route{RouteSpec{.command = {program("assay-libtorch")}}};
  LoadReply loaded;
};

TEST_P(Multimodal, GoldenInputsNeitherDepartFromTransformersNorGiveTheSameTokens) {
  EXPECT_EQ(expect_agreement(default_recipe(loaded.media), oracle.at("golden_inputs")).size(), 6U);
}

TEST_P(Multimodal, ShrinkingSamplingAndPaddingDoNotDepartFromTransformers) {
  Json inputs = Json::object();
  for (const auto& item : oracle.at("other_inputs").items()) {
    inputs[item.key()] = {{"text", oracle.at("text")}, {"media", item.value().at("media")}};
  }
  const TempFolder folder;
  expect_agreement(read_inputs_file(folder.write("inputs.json", inputs.dump())), oracle.at("other_inputs"));
}

INSTANTIATE_TEST_SUITE_P(Attention, Multimodal, testing::Values("eager", "sdpa"),
                         [](const testing::TestParamInfo<std::string>& attention) {
                           return attention.param;
                         });

}  // namespace
}  // namespace assay
