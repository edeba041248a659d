#include "harness/suite/grade.h"

#include "harness/base/errors.h"

namespace assay {

Grader::Grader(const Suite& suite) {
  for (const Case& item : suite.cases) {
    try {
      validators_.try_emplace(item.schema, *item.schema);
    } catch (const InputError& error) {
      throw InputError("case \"{}\": {}", item.id, error.what());
    }
  }
}

Grade Grader::grade(const Case& item, std::string_view text) const {
  const std::optional<Json> answer = try_parse_json(text);
  Grade grade{.syntax_valid = answer.has_value(), .field_count = static_cast<int>(item.expected.size())};
  if (answer) {
    grade.schema_compliant = validators_.at(item.schema).accepts(text);
    for (const auto& [name, expected] : item.expected.get_ref<const Json::object_t&>()) {
      const auto given = answer->find(name);
      if (given != answer->end() && same_value(*given, expected)) ++grade.correct_fields;
    }
  }
  if (grade.field_count > 0) {
    grade.answer_correct = grade.correct_fields == grade.field_count;
    grade.exact_match = grade.correct_fields == grade.field_count && grade.schema_compliant;
  }
  return grade;
}

}  // namespace assay
