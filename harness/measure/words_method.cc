#include "harness/measure/words_method.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"
#include "harness/suite/pool.h"
#include "harness/table/labelled_rows.h"
#include "harness/text/schema_shape.h"
#include "harness/words/classifier.h"

namespace assay {
namespace {

// The index among the field's values of what `answer` has for it, or kNoLabel.
int label_in(const Json& answer, const Field& field) {
  const Json* value = find_value(answer, field);
  if (value == nullptr) return kNoLabel;
  // Among a field's values, {} stands for any object.
  return find_label(field, value->is_object() ? Json::object() : *value);
}

std::vector<Lesson> lessons_from(const Suite& suite, const std::vector<Field>& fields) {
  const SchemaShape shape(*suite.schema);
  std::vector<Lesson> lessons(fields.size());
  for (const PoolRow& row : suite.pool->rows) {
    Json answer = row.example.expected;
    shape.fill_omitted(answer);
    for (std::size_t i = 0; i < fields.size(); ++i) lessons[i].labels.push_back(label_in(answer, fields[i]));
  }
  for (std::size_t i = 0; i < fields.size(); ++i) lessons[i].classes = fields[i].values.size();
  return lessons;
}

// What the pool cannot teach, where that matters to a case.
std::optional<std::string> gap_in(const Suite& suite, const Field& field, const Lesson& lesson) {
  std::vector<char> is_taught(lesson.classes);
  for (const int label : lesson.labels) {
    if (label >= 0) is_taught[static_cast<std::size_t>(label)] = 1;
  }
  const auto taught = std::ranges::count(is_taught, 1);
  if (taught == 0) return "no label, so it gives the first value";
  if (taught == 1 && lesson.classes > 1) {
    const Json& only =
        field.values[static_cast<std::size_t>(std::ranges::find(is_taught, 1) - is_taught.begin())];
    return fmt::format("only {}, so it always gives that", abbreviate(dump_compact(only), 60));
  }
  std::vector<std::string> lacking;
  for (const Case& item : suite.cases) {
    const int label = label_in(item.expected, field);
    if (label >= 0 && std::exchange(is_taught[static_cast<std::size_t>(label)], 1) == 0)
      lacking.push_back(dump_compact(field.values[static_cast<std::size_t>(label)]));
  }
  if (lacking.empty()) return std::nullopt;
  return fmt::format("no {}, which a case expects and it can never give",
                     abbreviate(in_words(lacking, "or"), 200));
}

class Words final : public Method {
 public:
  using Method::Method;

  std::vector<std::string> prepare(const Suite& suite) override {
    constexpr std::size_t kMostWarnings = 3;
    fields_ = scorable_fields(*suite.schema);
    const std::vector<Lesson> lessons = lessons_from(suite, fields_);
    std::vector<std::string_view> texts;
    for (const PoolRow& row : suite.pool->rows) texts.push_back(row.example.context);
    classifier_.emplace(texts, lessons);

    std::vector<std::string> warnings;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (const std::optional<std::string> gap = gap_in(suite, fields_[i], lessons[i]))
        warnings.push_back(fmt::format(R"({}: for "{}" the pool has {})", spec().name,
                                       abbreviate(fields_[i].name, 60), *gap));
    }
    if (const std::size_t count = warnings.size(); count > kMostWarnings + 1) {
      warnings.resize(kMostWarnings);
      warnings.push_back(
          fmt::format("{}: the pool lacks labels of {} more fields", spec().name, count - kMostWarnings));
    }
    return warnings;
  }

  Outcome answer(Question question, Row& row) const override {
    const Stopwatch inference;
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a method is prepared before it answers
    const std::vector<std::vector<double>> scores = classifier_->log_probabilities(question.item->context);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      FieldScores& field = row.scores.emplace_back(fields_[i].name);
      for (std::size_t value = 0; value < scores[i].size(); ++value)
        field.values.push_back({fields_[i].values[value], std::round(scores[i][value] * 1e6) / 1e6});
    }
    row.text = answer_from_scores(row.scores, fields_);
    return {.inference_ms = inference.elapsed_ms()};
  }

 private:
  std::vector<Field> fields_;
  std::optional<WordClassifier> classifier_;
};

}  // namespace

std::unique_ptr<Method> make_words_method(const MethodSpec& spec) { return std::make_unique<Words>(spec); }

}  // namespace assay
