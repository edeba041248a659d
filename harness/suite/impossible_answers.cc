#include "harness/suite/impossible_answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <unordered_map>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/text/fields.h"
#include "harness/text/schema.h"
#include "harness/text/schema_draft.h"
#include "harness/text/schema_references.h"
#include "harness/text/schema_shape.h"

namespace assay {
namespace {

constexpr std::size_t kMostWarnings = 5;

template <typename Make>
auto unless_refused(const Make& make) -> std::optional<decltype(make())> {
  try {
    return make();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// What a schema asks of each member by itself, since a case may expect only some.
Json rules_for_members(const Json& schema) {
  Json rules = Json::object();
  for (const char* key :
       {"$defs", "definitions", "properties", "patternProperties", "additionalProperties"}) {
    if (schema.contains(key)) rules[key] = schema.at(key);
  }
  return rules;
}

std::optional<SchemaValidator> validator_for(const Json& schema) {
  return unless_refused([&] {
    check_references(schema, Cycles::kAllowed);
    return SchemaValidator(schema);
  });
}

class SchemaJudge {
 public:
  explicit SchemaJudge(const Json& schema) : shape_(schema), whole_(validator_for(schema)) {
    if (!whole_) return;
    fields_ = unless_refused([&] { return flat_fields(schema); });
    if (fields_) return;
    members_ = validator_for(rules_for_members(*InNewestDraft(schema)));
    for (const Field& field :
         unless_refused([&] { return scorable_fields(schema); }).value_or(std::vector<Field>())) {
      if (field.path.size() > 1) nested_names_.insert(field.name);
    }
  }

  // A null may stand for an omission.
  Json as_written(Json expected) const {
    shape_.omit_stray_nulls(expected);
    return expected;
  }

  bool offers(const std::string& name, const Json& value) const {
    if (nested_names_.contains(name)) return false;
    if (!fields_) return !members_ || members_->accepts(dump_compact(Json::object({{name, value}})));
    const auto field = std::ranges::find(*fields_, name, &Field::name);
    return field != fields_->end() &&
           std::ranges::any_of(field->values, std::bind_front(same_value, std::cref(value)));
  }

  bool accepts(const Json& answer) const { return !whole_ || whole_->accepts(dump_compact(answer)); }

 private:
  SchemaShape shape_;
  std::optional<SchemaValidator> whole_;
  std::optional<std::vector<Field>> fields_;  // if it is a list of closed questions
  std::optional<SchemaValidator> members_;    // otherwise
  std::set<std::string> nested_names_;        // as in "parcel.size", which is no key of an answer
};

}  // namespace

std::vector<std::string> impossible_answers(const Suite& suite) {
  std::unordered_map<const Json*, SchemaJudge> judges;
  std::set<std::pair<const Json*, const void*>> checked_examples;
  std::vector<std::string> warnings;
  for (const Case& item : suite.cases) {
    const SchemaJudge& judge = judges.try_emplace(item.schema.get(), *item.schema).first->second;
    const Json written = judge.as_written(item.expected);
    for (const auto& [name, expected] : written.get_ref<const Json::object_t&>()) {
      if (judge.offers(name, expected)) continue;
      warnings.push_back(fmt::format(R"(case "{}" expects "{}" to be {}, which its schema does not offer)",
                                     item.id, name, abbreviate(dump_spaced(expected), 60)));
    }
    if (!item.examples || !checked_examples.emplace(item.schema.get(), item.examples.get()).second) continue;
    for (const Example& example : *item.examples) {
      if (judge.accepts(example.expected)) continue;
      warnings.push_back(fmt::format(R"(case "{}": the answer of the example "{}" breaks the schema)",
                                     item.id, abbreviate(example.context, 40)));
    }
  }
  if (const std::size_t count = warnings.size(); count > kMostWarnings) {
    warnings.resize(kMostWarnings);
    warnings.push_back(fmt::format("and {} more like these", count - kMostWarnings));
  }
  return warnings;
}

}  // namespace assay
