#include "harness/suite/shipped_questions.h"

#include <algorithm>
#include <array>
#include <string>

#include "harness/provenance/sha256.h"
#include "harness/suite/generator.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

struct ShippedQuestions {
  std::string_view name;
  std::string_view id;
};

// A suite whose questions change gains a line, and keeps its old one.
constexpr std::array kShipped = {
    ShippedQuestions{"diagnostic", "8ef5aea0243af8af"},
    ShippedQuestions{"scaling", "1ce9f57e0a2d1d4a"},
    ShippedQuestions{"structured-answers", "e26589d045fed221"},
};

std::string questions_id(const Suite& suite) {
  constexpr std::size_t kDigits = 16;
  if (!suite.generator) return questions_sha256(suite).substr(0, kDigits);
  Json recipe = generator_to_json(*suite.generator);
  recipe.erase("lowered");
  Json asked = Json::array({suite.instruction, suite.prefill, suite.max_new_tokens,
                            suite.schema ? *suite.schema : Json(), recipe});
  for (const Example& example : *suite.examples)
    asked.push_back(Json::array({example.context, example.expected}));
  if (!suite.grading.rules.empty()) asked.push_back(suite.grading.written);
  return sha256(dump_compact(asked)).substr(0, kDigits);
}

}  // namespace

bool is_shipped_name(std::string_view name) {
  return std::ranges::find(kShipped, name, &ShippedQuestions::name) != kShipped.end();
}

bool asks_shipped_questions(const Suite& suite) {
  if (!is_shipped_name(suite.name)) return false;
  if (suite.generator && !suite.cases.empty() && suite.cases.size() != suite.generator->case_count())
    return false;
  const std::string id = questions_id(suite);
  return std::ranges::any_of(kShipped, [&](const ShippedQuestions& shipped) {
    return shipped.name == suite.name && shipped.id == id;
  });
}

}  // namespace assay
