#include "harness/measure/decide.h"

#include <algorithm>
#include <memory>
#include <string_view>
#include <utility>

#include "harness/analysis/decided_fields.h"
#include "harness/base/errors.h"
#include "harness/base/json.h"
#include "harness/base/strings.h"
#include "harness/measure/preflight.h"
#include "harness/suite/default_wording.h"
#include "harness/suite/method.h"
#include "harness/suite/pool.h"
#include "harness/suite/suite_file.h"
#include "harness/text/fields.h"
#include "harness/text/schema.h"
#include "harness/text/schema_references.h"

namespace assay {
namespace {

// A run's messages name a case, and point to other methods. Here a text's id is its place, or nothing.
std::string for_a_text(std::string_view message) {
  if (message.ends_with("with --methods")) message = message.substr(0, message.rfind("; choose"));
  constexpr std::string_view kLead = "case \"";
  const std::size_t end = message.find("\": ");
  if (!message.starts_with(kLead) || end == kNowhere) return replace_all(message, "--methods ", "--method ");
  const std::string_view id = message.substr(kLead.size(), end - kLead.size());
  return replace_all(fmt::format("{}{}{}", id, id.empty() ? "" : ": ", message.substr(end + 3)), "--methods ",
                     "--method ");
}

template <typename Work>
void about_texts(const Work& work) {
  try {
    work();
  } catch (const InputError& error) {
    throw InputError("{}", for_a_text(error.what()));
  }
}

void require_supported(const Json& schema, const std::string& method, const std::filesystem::path& file) {
  try {
    validate_schema(schema);
    check_references(schema);
    if (is_scoring(method)) scorable_fields(schema);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
}

// The case whose schema and examples stand for the suite's; null if it has its own.
const Case* model_case(Suite& suite, const std::optional<std::string>& like,
                       const std::filesystem::path& file) {
  if (like) {
    if (suite.cases.empty()) throw InputError("{} generates its cases; leave --like out", file.string());
    select_cases(suite, {*like}, std::nullopt);
    return &suite.cases.front();
  }
  if (suite.schema) return nullptr;
  const Case& first = suite.cases.front();
  const auto is_alike = [&](const Case& item) {
    return item.schema == first.schema && item.examples == first.examples &&
           item.instruction == first.instruction && item.prefill == first.prefill;
  };
  if (std::ranges::all_of(suite.cases, is_alike)) return &first;
  throw InputError("{}: the cases differ in their schemas or examples; choose one, as in: --like {}",
                   file.string(), first.id);
}

}  // namespace

Suite question_from_schema(const std::filesystem::path& file, const std::string& method) {
  Suite question;
  question.schema = std::make_shared<const Json>(read_json_file(file));
  const Json& schema = *question.schema;
  if (!schema.contains("properties") && (schema.contains("cases") || schema.contains("generator"))) {
    throw InputError("{} is a suite, not a schema; give it with --suite", file.string());
  }
  require_supported(schema, method, file);
  fit_default_wording(question, {});
  return question;
}

Suite question_from_suite(const std::filesystem::path& file, const std::optional<std::string>& like,
                          const std::string& method, Observer& observer) {
  Suite question = read_suite_file(file);
  question.settings.methods = std::vector{method};
  if (!needs_model(method)) question.nearest_examples = 0;
  read_pool(question, observer);
  if (question.nearest_examples > 0 && !question.pool->is_whole) {
    throw InputError(
        "{} keeps only the hash of the pool that its nearest examples come from; give the suite that names "
        "the pool",
        file.string());
  }
  if (const Case* item = model_case(question, like, file)) {
    question.schema = item->schema;
    question.examples = item->examples;
    if (item->instruction) question.instruction = *item->instruction;
    if (item->prefill) question.prefill = *item->prefill;
  }
  require_supported(*question.schema, method, file);
  question.cases.clear();
  question.frozen.reset();
  question.generator.reset();
  return question;
}

Decider::Decider(Suite question, std::vector<Case> texts, const RouteSpec& route, Observer& observer)
    : question_(std::move(question)) {
  question_.cases = std::move(texts);
  // The checks before a run need a case.
  if (question_.cases.empty()) question_.cases.push_back({.context = "?"});
  for (Case& item : question_.cases) {
    item.schema = question_.schema;
    item.examples = question_.examples;
  }
  about_texts([&] {
    for (const std::string& warning : check_schemas(question_, route.server.has_value()))
      observer.warning(for_a_text(warning));
    rig_ =
        std::make_unique<Rig>(question_, methods_of(question_), question_.settings.model, route, 1, observer);
    rig_->start();
  });
  requester_ = std::make_unique<Requester>(rig_->requester());
  record_ = rig_->describe();
  fields_ = answer_fields(*question_.schema);
}

Decision Decider::decide(std::size_t index) { return ask(question_.cases[index]); }

Decision Decider::decide(std::string text) {
  const Case item{.context = std::move(text), .schema = question_.schema, .examples = question_.examples};
  about_texts([&] { rig_->check_prompt(item); });
  return ask(item);
}

Decision Decider::ask(const Case& item) {
  Answer answer = requester_->ask({.item = &item, .method = rig_->methods().front()});
  if (answer.failure.value_or(Failure::Kind::kRequest) != Failure::Kind::kRequest)
    throw EnvironmentError("the request failed: {}", answer.row.error.value_or(""));
  return {std::move(answer.row), fields_, record_.model.name, record_.model.revision,
          execution_of(record_.settings)};
}

}  // namespace assay
