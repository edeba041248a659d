// The token tree on the tiny checkpoints, against the model reading each candidate from nothing.
#include "runners/libtorch/methods/scoring.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "harness/text/candidates.h"
#include "runners/libtorch/devices.h"
#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/methods/search.h"
#include "tests/properties/property.h"

namespace assay::libtorch {
namespace {

// From few pieces, so that words often share their start, or start one another.
std::string draw_word() {
  constexpr std::array kPieces = {"a", "b", "the", " ", "1", "10", "é", "\"", "billing"};
  std::string word;
  for (int pieces = draw_between(0, 4); pieces > 0; --pieces) word += draw_from(kPieces);
  return word;
}

Json draw_property() {
  const int kind = draw_between(0, 4);
  if (kind == 0) return {{"type", "boolean"}};
  if (kind == 1) return {{"const", draw_word()}};
  if (kind == 2) {
    const int least = draw_between(-12, 105);
    return {{"type", "integer"}, {"minimum", least}, {"maximum", least + draw_between(0, 5)}};
  }
  std::set<std::string> words;
  for (int count = draw_between(1, one_time_in(2) ? 6 : 60); count > 0; --count) words.insert(draw_word());
  Json values = words;
  if (one_time_in(3)) values.push_back(nullptr);
  return Json::object({{"enum", values}});
}

// As text, which is how rapidcheck is to print it.
std::string draw_schema() {
  Json schema = {{"type", "object"}, {"additionalProperties", false}};
  for (int field = draw_between(1, 4); field > 0; --field) {
    const std::string name = draw_word() + std::to_string(field);
    schema["properties"][name] = draw_property();
    schema["required"].push_back(name);
  }
  return dump_spaced(schema);
}

// Shorter and longer than each fixture's sliding window.
TokenIds draw_prompt(int vocabulary_size) {
  TokenIds prompt(draw_between(1, 40));
  for (TokenId& token : prompt) token = draw_between(0, vocabulary_size - 1);
  return prompt;
}

Limits draw_limits(std::int64_t vocabulary_size) {
  return {.pass_rows = one_time_in(4) ? draw_between(1, 200) : draw_between(1, 16),
          .attention_rows = draw_between(1, 24),
          .logits = draw_between(1, 12) * vocabulary_size,
          .step_rows = draw_between(0, 8)};
}

// One pass over the prompt and the whole candidate: no tree, no chunks, and nothing cached before it.
double uncached_score(const Decoder& decoder, TokenIds tokens, const Candidate& candidate) {
  tokens.insert(tokens.end(), candidate.context.begin(), candidate.context.end());
  tokens.insert(tokens.end(), candidate.value.begin(), candidate.value.end());
  Pass pass = Pass::run_of(0, std::ssize(tokens));
  pass.tokens = tokens;
  pass.outputs.assign(pass.positions.end() - std::ssize(candidate.value) - 1, pass.positions.end() - 1);
  Cache cache = decoder.empty_cache(std::ssize(tokens));
  const at::Tensor rows = decoder.logits(decoder.forward(pass, cache)).log_softmax(-1);
  double sum = 0;
  for (std::int64_t row = 0; row < rows.size(0); ++row) sum += rows[row][candidate.value[row]].item<float>();
  return sum;
}

struct Question {
  std::vector<Candidate> candidates;
  std::vector<std::size_t> fields;
  TokenIds prompt;
  Decoder decoder;
  Cache prefix;

  Pending pending() const { return {std::span(prompt).subspan(prefix.length())}; }
};

// The parameters are a fixture and the kernels.
class TreeScores : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  TreeScores() { prepare_device(at::kCPU, 1); }

  Question draw_question() const {
    const auto vocabulary_size = static_cast<int>(oracle_.architecture().vocabulary_size);
    const std::vector<Field> fields = scorable_fields(Json::parse(*rc::gen::exec(draw_schema)));
    std::vector<std::size_t> sizes(fields.size());
    std::ranges::transform(fields, sizes.begin(), [](const Field& field) { return field.values.size(); });
    const auto encoding = draw_from(std::array{CandidateEncoding::kJoint, CandidateEncoding::kSplit});
    const TokenIds prompt = *rc::gen::exec([=] { return draw_prompt(vocabulary_size); });
    const Decoder decoder = Decoder::load(
        fixture_.path(), {.attention = draw_from(std::array{AttentionKernel::kEager, AttentionKernel::kSdpa}),
                          .tuned = std::get<1>(GetParam()) == "tuned",
                          .limits = draw_limits(vocabulary_size)});
    // What --prefix-cache would have kept.
    const int kept = one_time_in(2) ? draw_between(0, static_cast<int>(prompt.size()) - 1) : 0;
    Cache prefix = decoder.empty_cache(kept);
    if (kept > 0) decoder.extend({std::span(prompt).first(kept)}, prefix);
    return {encode_candidates(tokenizer_, fields, encoding), sizes, prompt, decoder, std::move(prefix)};
  }

  const c10::InferenceMode no_gradients_;
  const Fixture fixture_{std::get<0>(GetParam())};
  const Tokenizer tokenizer_{fixture_.path() / "tokenizer.json"};
  const Decoder oracle_ = Decoder::load(fixture_.path(), {.attention = AttentionKernel::kEager});
};

TEST_P(TreeScores, EqualUncachedScoresForAnySchemaAndChunks) {
  check_property(20, [&] {
    const Question asked = draw_question();
    const std::vector<double> scores =
        score_by_tree(asked.decoder, asked.prefix, asked.pending(), asked.candidates).log_likelihoods;
    RC_ASSERT(scores.size() == asked.candidates.size());
    for (std::size_t i = 0; i < scores.size(); ++i) {
      RC_ASSERT(std::abs(scores[i] - uncached_score(oracle_, asked.prompt, asked.candidates[i])) <=
                kTolerance);
    }
  });
}

TEST_P(TreeScores, AreFoundOrBoundedBySearchWithTheSameWinners) {
  std::size_t bounds = 0;
  check_property(30, [&] {
    const Question asked = draw_question();
    const std::vector<double> tree =
        score_by_tree(asked.decoder, asked.prefix, asked.pending(), asked.candidates).log_likelihoods;
    const Scores searched =
        score_by_search(asked.decoder, asked.prefix, asked.pending(), asked.candidates, asked.fields);
    const std::vector<double>& found = searched.log_likelihoods;
    const auto is_bound = [&](std::size_t index) {
      return std::ranges::binary_search(searched.bounds, index);
    };
    RC_ASSERT(found.size() == tree.size());
    for (std::size_t i = 0; i < tree.size(); ++i) {
      RC_ASSERT(found[i] >= tree[i] - kTolerance);
      RC_ASSERT(is_bound(i) || found[i] <= tree[i] + kTolerance);
    }
    std::size_t first = 0;
    for (const std::size_t size : asked.fields) {
      const auto best_of = [&](std::span<const double> scores) -> std::size_t {
        return std::ranges::max_element(scores.subspan(first, size)) - scores.begin();
      };
      RC_ASSERT(!is_bound(best_of(found)));
      RC_ASSERT(tree[best_of(found)] >= tree[best_of(tree)] - kTolerance);
      first += size;
    }
    bounds += searched.bounds.size();
  });
  EXPECT_GT(bounds, 100U) << "hardly anything was pruned";
}

INSTANTIATE_TEST_SUITE_P(All, TreeScores,
                         testing::Combine(testing::Values("llama", "lfm2", "qwen3_sliding", "gemma3",
                                                          "gemma4", "gemma4_variant", "phi3_longrope",
                                                          "smollm3"),
                                          testing::Values("tuned", "reference")),
                         [](const auto& parameters) {
                           return std::get<0>(parameters.param) + "_" + std::get<1>(parameters.param);
                         });

}  // namespace
}  // namespace assay::libtorch
