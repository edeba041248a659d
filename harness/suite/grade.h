// Strict grading. Stored runs are graded again by these rules, so they can change only with the run format.
#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "harness/suite/answer_key.h"
#include "harness/suite/suite.h"
#include "harness/text/schema.h"

namespace assay {

struct Grade {
  bool syntax_valid = false;
  bool schema_compliant = false;
  int correct_fields = 0;
  int field_count = 0;
  // Both are absent for a case that expects nothing.
  std::optional<bool> answer_correct;
  std::optional<bool> exact_match;

  bool operator==(const Grade&) const = default;
};

// The suite must outlive it. Safe to share between threads.
class Grader {
 public:
  // Throws an InputError that names the case if a schema is invalid.
  explicit Grader(const Suite& suite);

  // `item` is one of the suite's cases. A failed request is graded as empty text.
  Grade grade(const Case& item, std::string_view text) const;

 private:
  std::unordered_map<SharedSchema, SchemaValidator> validators_;
  AnswerKey key_;
};

}  // namespace assay
