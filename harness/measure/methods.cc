#include "harness/measure/methods.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"
#include "harness/measure/case_input.h"
#include "harness/measure/server_needs.h"
#include "harness/measure/words_method.h"
#include "harness/suite/method.h"
#include "harness/text/fields.h"
#include "harness/text/grammar_schema.h"

namespace assay {
namespace {

// Adds the time that `work` takes to the row's prepare_ms.
template <typename Work>
auto as_preparation(Row& row, const Work& work) {
  const Stopwatch stopwatch;
  auto result = work();
  row.prepare_ms += stopwatch.elapsed_ms();
  return result;
}

std::optional<Failure> check_tokens(const TokenIds& tokens, int max_new_tokens) {
  if (tokens.empty()) return Failure{.message = "the reply holds no tokens"};
  if (tokens.size() > static_cast<std::size_t>(max_new_tokens)) {
    return Failure{.message = fmt::format("the reply holds {}, past the limit of {}",
                                          counted(tokens.size(), "token"), max_new_tokens)};
  }
  if (std::ranges::min(tokens) < 0) return Failure{.message = "the reply holds a negative token id"};
  return std::nullopt;
}

// Cuts the ids after the first end token, and makes the answer from them.
void take_tokens(Outcome& outcome, const Suite& suite, const std::string& prefill, const ModelText& text,
                 Row& row) {
  TokenIds& tokens = outcome.tokens;
  const auto length =
      static_cast<std::size_t>(std::ranges::find_first_of(tokens, text.end_tokens()) - tokens.begin());
  const bool ended = length < tokens.size();
  if (ended) tokens.resize(length + 1);
  outcome.failure = check_tokens(tokens, suite.max_new_tokens);
  if (outcome.failure) return;

  row.text =
      as_preparation(row, [&] { return prefill + text.tokenizer().decode(std::span(tokens).first(length)); });
  const bool at_limit = std::cmp_equal(tokens.size(), suite.max_new_tokens);
  row.finish_reason = ended ? "stop" : at_limit ? "length" : outcome.finish_reason;
  row.tokens = std::move(tokens);
}

// With the question's media.
Prompt take_prompt(Question& question, bool prefilled, Row& row) {
  Prompt prompt = as_preparation(row, [&] {
    return (prefilled ? prompt_for : prompt_before_prefill)(*question.suite, *question.item,
                                                            *question.model.text);
  });
  row.prompt_tokens = static_cast<std::int64_t>(prompt.ids.size());
  row.input_sha256 = input_sha256(prompt.ids);
  prompt.media = std::move(question.media);
  return prompt;
}

class Generation final : public Method {
 public:
  using Method::Method;

  Outcome answer(Question question, Row& row) const override {
    return question.model.route->takes_ids() ? from_ids(question, row) : from_turns(question, row);
  }

 private:
  // Outside all timing.
  const Json& mask_for(const Question& question) const {
    const std::scoped_lock lock(masks_mutex_);
    const SharedSchema& schema = question.item->schema;
    if (!masks_.contains(schema))
      masks_.emplace(
          schema, question.model.on_server ? mask_for_a_server(*schema) : enforceable_part(*schema).schema);
    return masks_.at(schema);
  }

  Outcome from_ids(Question& question, Row& row) const {
    const Suite& suite = *question.suite;
    const ModelText& text = *question.model.text;
    const bool prefilled = takes_prefill(spec().name, question.model.on_server);
    const std::string prefill = prefilled ? suite.prefill_for(*question.item) : "";
    GenerateRequest request{take_prompt(question, prefilled, row), suite.max_new_tokens, text.end_tokens()};
    if (spec().under_grammar) request.grammar = Grammar{.schema = mask_for(question), .prefill = prefill};
    Outcome outcome = question.model.route->generate(request);
    if (outcome.failure) return outcome;
    if (outcome.tokens.empty() && outcome.text) {
      row.text = prefill + *outcome.text;
      row.finish_reason = outcome.finish_reason;
    } else {
      take_tokens(outcome, suite, prefill, text, row);
    }
    return outcome;
  }

  // The server builds the prompt, so the harness's own is no part of the time: it only tells a cut one.
  Outcome from_turns(const Question& question, Row& row) const {
    std::vector<Turn> turns = as_preparation(row, [&] { return turns_for(*question.suite, *question.item); });
    ChatRequest request{.turns = std::move(turns), .max_new_tokens = question.suite->max_new_tokens};
    if (const ModelText* text = question.model.text)
      request.expected_prompt_tokens = text->encode_prompt(request.turns, "").ids.size();
    if (spec().under_grammar) request.schema.emplace(mask_for(question));
    Outcome outcome = question.model.route->chat(request);
    if (outcome.server) row.prompt_tokens = outcome.server->prompt_tokens;
    if (outcome.failure) return outcome;
    row.text = outcome.text.value_or("");
    row.finish_reason = outcome.finish_reason;
    return outcome;
  }

  mutable std::mutex masks_mutex_;
  mutable std::unordered_map<SharedSchema, Json> masks_;
};

// The route is told the method's name, and picks the way to score by that.
class Scoring final : public Method {
 public:
  using Method::Method;

  Outcome answer(Question question, Row& row) const override {
    Prompt prompt = take_prompt(question, true, row);
    std::vector<Field> fields = as_preparation(row, [&] { return scorable_fields(*question.item->schema); });
    std::vector<Candidate> candidates = as_preparation(row, [&] {
      return encode_candidates(question.model.text->tokenizer(), fields, encoding_of(*question.suite));
    });
    std::vector<int> token_counts;
    token_counts.reserve(candidates.size());
    for (const Candidate& candidate : candidates)
      token_counts.push_back(static_cast<int>(candidate.value.size()));
    ScoreRequest request{row.method, std::move(prompt), std::move(candidates)};
    for (const Field& field : fields) {
      if (spec().gives_bounds) request.fields.push_back(field.values.size());
    }
    Outcome outcome = question.model.route->score(request);
    if (outcome.failure) return outcome;

    row.text = as_preparation(row, [&] {
      std::vector<bool> is_bound(token_counts.size());
      for (const std::size_t index : outcome.bounds) is_bound[index] = true;
      std::size_t index = 0;
      for (Field& field : fields) {
        FieldScores& scores = row.scores.emplace_back(std::move(field.name));
        for (Json& value : field.values) {
          scores.values.push_back(
              {std::move(value), outcome.log_likelihoods[index], token_counts[index], is_bound[index]});
          ++index;
        }
      }
      return answer_from_scores(row.scores, fields);
    });
    if (const std::optional<std::string> fault = bounds_fault(row)) {
      outcome.failure = Failure{.message = "in the reply, " + *fault};
      row.text.clear();
      row.scores.clear();
    }
    return outcome;
  }
};

std::unique_ptr<Method> make_method(const MethodSpec& spec) {
  if (spec.name == kWords) return make_words_method(spec);
  if (spec.evidence == Evidence::kScores) return std::make_unique<Scoring>(spec);
  return std::make_unique<Generation>(spec);
}

}  // namespace

Methods methods_of(const Suite& suite) {
  Methods methods;
  for (const MethodSpec& spec : kMethods) {
    if (std::ranges::count(suite.methods(), spec.name) > 0) methods.push_back(make_method(spec));
  }
  return methods;
}

}  // namespace assay
