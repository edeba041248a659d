#include "harness/suite/answer_key.h"

#include <unordered_set>
#include <utility>

#include "harness/text/schema_draft.h"

namespace assay {

AnswerKey::AnswerKey(const Suite& suite) : rules_(suite.grading) {
  if (suite.is_graded_as_version_1) return;
  std::unordered_set<const Json*> seen;
  for (const Case& item : suite.cases) {
    if (item.expected.empty() || !seen.insert(item.schema.get()).second) continue;
    if (SchemaShape shape(*item.schema); shape.has_optional())
      with_optional_.emplace(item.schema.get(), std::move(shape));
  }
}

std::vector<FieldMatch> AnswerKey::match(const Case& item, Json answer, LeafDetails* details) const {
  if (!answer.is_object()) answer = nullptr;
  // What is filled in comes after what was written.
  const auto written = static_cast<std::ptrdiff_t>(answer.size());
  Json filled;
  if (const auto shape = with_optional_.find(item.schema.get()); shape != with_optional_.end()) {
    shape->second.fill_omitted(answer);
    shape->second.omit_stray_nulls(filled = item.expected);
    shape->second.fill_omitted(filled);
  }
  const auto& expected = item.expected.get_ref<const Json::object_t&>();
  Json::object_t none;
  Json::object_t& given = answer.is_null() ? none : answer.get_ref<Json::object_t&>();

  std::vector<FieldMatch> fields(item.expected.size());
  for (std::ptrdiff_t i = 0; i < std::ssize(fields); ++i) {
    const auto& [name, stated] = expected.begin()[i];
    const Json& value = filled.is_null() ? stated : json_member(filled, name);
    // An answer is nearly always in the expected order.
    const auto found =
        i < std::ssize(given) && given.begin()[i].first == name ? given.begin() + i : given.find(name);
    FieldMatch& field = fields[static_cast<std::size_t>(i)];
    if (found != given.end()) field.given.emplace(std::move(found->second));
    field.is_omitted = field.given && found - given.begin() >= written;
    field.match = match_field(name, value, field.given ? &*field.given : nullptr, rules_, details);
  }
  return fields;
}

Json AnswerKey::in_own_order(const std::string& field, Json value) const {
  sort_unordered(value, rules_.inside(field));
  return value;
}

Json schema_as_read(const Suite& suite, const Case& item) {
  return suite.is_graded_as_version_1 ? without_draft(*item.schema) : *item.schema;
}

}  // namespace assay
