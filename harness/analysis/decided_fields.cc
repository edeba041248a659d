#include "harness/analysis/decided_fields.h"

#include "harness/analysis/partial_credit.h"
#include "harness/analysis/probabilities.h"
#include "harness/base/errors.h"

namespace assay {

std::vector<Field> answer_fields(const Json& schema) {
  try {
    return scorable_fields(schema);
  } catch (const InputError&) {
    std::vector<Field> members = member_fields(schema);
    if (members.empty()) members.emplace_back().name = "answer";
    return members;
  }
}

std::vector<DecidedField> decided_fields(const Row& row, std::span<const Field> fields,
                                         std::optional<double> least_confidence) {
  std::vector<DecidedField> decided(fields.size());
  if (!row.grade.schema_compliant) return decided;
  const Json answer = answer_of(row);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Json* value = find_value(answer, fields[i]);
    if (value == nullptr) continue;
    decided[i].value.emplace(*value);
    const FieldScores* scores = find_scores(row, fields[i].name);
    if (scores == nullptr) continue;
    const FieldProbabilities probabilities = probabilities_of(*scores);
    decided[i].confidence = probabilities.options[probabilities.best];
    decided[i].is_unsure = decided[i].confidence < least_confidence;
  }
  return decided;
}

}  // namespace assay
