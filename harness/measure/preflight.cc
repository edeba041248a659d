#include "harness/measure/preflight.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "harness/base/add_once.h"
#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/measure/case_input.h"
#include "harness/suite/frozen.h"
#include "harness/suite/impossible_answers.h"
#include "harness/suite/method.h"
#include "harness/text/answer_start.h"
#include "harness/text/fields.h"
#include "harness/text/grammar.h"
#include "harness/text/grammar_schema.h"
#include "harness/text/prompt_size.h"
#include "harness/text/schema.h"
#include "harness/text/schema_references.h"

namespace assay {
namespace {

bool scores_tokens(std::string_view method) { return is_scoring(method) && needs_model(method); }

std::optional<std::string> first_method(const Suite& suite, bool (*is_wanted)(std::string_view)) {
  const std::vector<std::string> methods = suite.methods();
  const auto found = std::ranges::find_if(methods, is_wanted);
  return found == methods.end() ? std::nullopt : std::optional(*found);
}

bool uses_grammar(const Suite& suite) { return std::ranges::any_of(suite.methods(), is_under_grammar); }

void check_for_grammar(const Json& schema, std::string_view prefill) {
  try {
    check_grammar(enforceable_part(schema).schema, prefill);
  } catch (const InputError& error) {
    throw InputError("{} (for the method grammar; --methods baseline takes any schema)", error.what());
  }
}

std::string_view methods_that_take(const Json& schema, std::string_view prefill) {
  try {
    const EnforceableSchema part = enforceable_part(schema);
    check_grammar(part.schema, prefill);
    return part.left.empty() ? "--methods grammar takes this schema, and holds every answer to it"
                             : "--methods grammar takes this schema";
  } catch (const InputError&) {
    return "--methods baseline takes any schema";
  }
}

void check_schema(const Json& schema, std::string_view prefill,
                  const std::optional<std::string>& scoring_method) {
  validate_schema(schema);
  check_references(schema);
  try {
    if (scoring_method) scorable_fields(schema);
  } catch (const InputError& error) {
    throw InputError("{} (for the method {}; {})", error.what(), scoring_method.value_or(""),
                     methods_that_take(schema, prefill));
  }
  std::ignore = SchemaValidator(schema);
}

void check_prefill(const Suite& suite, const Case& item, bool on_server) {
  const std::string& prefill = suite.prefill_for(item);
  if (const std::optional<std::string> method = first_method(suite, scores_tokens);
      method && prefill != kDefaultPrefill) {
    throw InputError("the method {} needs the default prefill {}, and this suite has {}", *method,
                     dump_compact(kDefaultPrefill), dump_compact(prefill));
  }
  if (uses_grammar(suite)) check_for_grammar(*item.schema, takes_prefill(kGrammar, on_server) ? prefill : "");
  if (answer_types(*item.schema).empty()) throw InputError("its schema allows no answer at all");
  if (!can_start_answer(*item.schema, prefill)) {
    throw InputError(R"(no answer that fits the schema starts with the prefill {}; leave "prefill" out{})",
                     abbreviate(dump_compact(prefill), 80),
                     suite.frozen ? " of the original suite, and freeze that again" : " for one that fits");
  }
}

// A candidate's last token is predicted but never fed in; it is counted all the same, as a generated one is.
std::size_t longest_candidate(const Suite& suite, const Json& schema, const ModelText& text) {
  std::size_t longest = 0;
  for (const Candidate& candidate :
       encode_candidates(text.tokenizer(), scorable_fields(schema), encoding_of(suite))) {
    longest = std::max(longest, candidate.context.size() + candidate.value.size());
  }
  return longest;
}

}  // namespace

std::vector<std::string> check_schemas(const Suite& suite, bool on_server) {
  const std::optional<std::string> scoring_method = first_method(suite, is_scoring);
  std::map<SharedSchema, std::set<std::string_view>> checked_prefills;
  for (const Case& item : suite.cases) {
    std::set<std::string_view>& prefills = checked_prefills[item.schema];
    if (prefills.empty())
      in_case(item, [&] { check_schema(*item.schema, suite.prefill_for(item), scoring_method); });
    if (prefills.insert(suite.prefill_for(item)).second) {
      in_case(item, [&] { check_prefill(suite, item, on_server); });
    }
  }
  return impossible_answers(suite);
}

std::optional<std::string> unenforced_keywords(const Suite& suite) {
  constexpr std::size_t kMostNamed = 12;
  if (!uses_grammar(suite)) return std::nullopt;
  std::set<SharedSchema> seen;
  std::vector<std::string> places;
  for (const Case& item : suite.cases) {
    if (!seen.insert(item.schema).second) continue;
    for (const std::string& place : enforceable_part(*item.schema).left)
      add_once(places, abbreviate(place, 200));
  }
  if (places.empty()) return std::nullopt;
  if (const std::size_t count = places.size(); count > kMostNamed) {
    places.resize(kMostNamed);
    places.push_back(fmt::format("{} more", count - kMostNamed));
  }
  return fmt::format(
      "grammar: the mask cannot enforce {}; that is left to the grader, so an answer may break the schema",
      in_words(places, "and"));
}

void check_prefill_comes_off(const Suite& suite, const ModelText& text) {
  if (!suite.frozen || !uses_grammar(suite)) return;
  for (const Case& item : suite.cases)
    in_case(item, [&] { return prompt_before_prefill(suite, item, text); });
}

LongestInput find_longest_input(const Suite& suite, const ModelText& text, const MediaInputs& media) {
  check_frozen_for(suite, text);
  const bool scores = first_method(suite, scores_tokens).has_value();
  std::map<SharedSchema, std::size_t> answer_tokens;
  LongestInput longest;
  for (const Case& item : suite.cases) {
    const std::size_t prompt = media.prompt_tokens(
        item, in_case(item, [&] {
          return (item.frozen ? *item.frozen
                              : encode_new_prompt(text, turns_for(suite, item), suite.prefill_for(item)))
              .ids.size();
        }));
    std::size_t& answer = answer_tokens[item.schema];
    if (answer == 0)
      answer = scores ? in_case(item, [&] { return longest_candidate(suite, *item.schema, text); }) : 1;
    if (prompt + answer > longest.prompt_tokens + longest.answer_tokens) {
      longest = {item.id, prompt, answer, !item.media.empty()};
    }
  }
  return longest;
}

void check_fits(const LongestInput& input, std::optional<std::int64_t> context_length) {
  if (context_length && std::cmp_greater(input.prompt_tokens + input.answer_tokens, *context_length)) {
    throw InputError(
        "case \"{}\": the prompt is too long: it has {} tokens and needs {} more for the answer, but the "
        "model's context is {}; shorten the text{} or the examples",
        input.case_id, input.prompt_tokens, input.answer_tokens, *context_length,
        input.has_media ? ", the media" : "");
  }
}

}  // namespace assay
