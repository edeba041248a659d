#include "harness/suite/grade.h"

#include <utility>

#include "harness/base/errors.h"

namespace assay {

Grader::Grader(const Suite& suite) : key_(suite) {
  for (const Case& item : suite.cases) {
    try {
      if (!validators_.contains(item.schema)) validators_.emplace(item.schema, schema_as_read(suite, item));
    } catch (const InputError& error) {
      throw InputError("case \"{}\": {}", item.id, error.what());
    }
  }
}

Grade Grader::grade(const Case& item, std::string_view text) const {
  std::optional<Json> answer = try_parse_json(text);
  Grade grade{.syntax_valid = answer.has_value(), .field_count = static_cast<int>(item.expected.size())};
  if (answer) {
    grade.schema_compliant = validators_.at(item.schema).accepts(text);
    for (const FieldMatch& field : key_.match(item, std::move(*answer)))
      grade.correct_fields += field.match.is_equal ? 1 : 0;
  }
  if (grade.field_count > 0) {
    grade.answer_correct = grade.correct_fields == grade.field_count;
    grade.exact_match = grade.correct_fields == grade.field_count && grade.schema_compliant;
  }
  return grade;
}

}  // namespace assay
