#include "harness/analysis/graded_answers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "harness/analysis/probabilities.h"
#include "harness/base/errors.h"
#include "harness/text/allowed_values.h"
#include "harness/text/fields.h"

namespace assay {
namespace {

// Equal exactly where same_value() is.
std::string identity(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "true" : "false";
  if (value.is_string()) return '"' + value.get_ref<const std::string&>();
  if (value.is_number_float() && std::trunc(value.get<double>()) == value.get<double>())
    return fmt::format("{:.0f}", value.get<double>() + 0.0);
  if (!value.is_structured()) return dump_compact(value);
  std::vector<std::string> parts;
  for (const auto& member : value.items()) {
    const std::string part = identity(member.value());
    parts.push_back(fmt::format("{}:{}{}:{}", member.key().size(), member.key(), part.size(), part));
  }
  std::ranges::sort(parts);
  return fmt::format("{}{}", value.is_array() ? '[' : '{', fmt::join(parts, ""));
}

// The values that each schema allows for those of its fields that have a finite list.
class ClosedFields {
 public:
  bool allows(const Json& schema, const std::string& name, const Json& value) {
    auto found = by_schema_.find(&schema);
    if (found == by_schema_.end()) found = by_schema_.emplace(&schema, list(schema)).first;
    const auto field = found->second.find(name);
    return field == found->second.end() || field->second.contains(identity(value));
  }

 private:
  using Lists = std::unordered_map<std::string, std::unordered_set<std::string>>;

  static std::vector<Json> values_if_closed(const Json& schema, const Json& property) {
    try {
      return allowed_values(schema, {&property, "#"});
    } catch (const InputError&) {
      return {};
    }
  }

  static std::vector<Field> closed_fields(const Json& schema) {
    try {
      return flat_fields(schema);
    } catch (const InputError&) {
      // One free field makes the schema unscorable, and leaves the others closed.
      std::vector<Field> fields;
      if (const auto properties = schema.find("properties"); properties != schema.end()) {
        for (const auto& member : properties->items())
          fields.push_back({member.key(), values_if_closed(schema, member.value())});
      }
      return fields;
    }
  }

  static Lists list(const Json& schema) {
    Lists lists;
    for (const Field& field : closed_fields(schema)) {
      for (const Json& value : field.values) lists[field.name].insert(identity(value));
    }
    return lists;
  }

  std::unordered_map<const Json*, Lists> by_schema_;
};

struct FieldBuilder {
  GradedField field;
  std::unordered_map<std::string, Label> known;

  Label label_of(const Json& value) {
    const auto [found, is_new] = known.try_emplace(identity(value), static_cast<Label>(field.labels.size()));
    if (is_new) field.labels.push_back(value);
    return found->second;
  }

  void take_scores(const FieldScores& scores, GradedAnswer& answer) {
    const ValueScore& best = best_value(scores);
    answer.scores = &scores;
    answer.given = label_of(best.value);
    if (has_bounds(scores)) return;
    const auto choose = [&](Normalisation normalisation) -> std::optional<Label> {
      const std::optional<std::size_t> choice = normalised_choice(scores, normalisation);
      if (!choice) return std::nullopt;
      return &scores.values[*choice] == &best ? answer.given : label_of(scores.values[*choice].value);
    };
    answer.per_token = choose(Normalisation::kPerToken);
    answer.per_byte = choose(Normalisation::kPerByte);
  }
};

// Expected fields are nearly always in the schema's order, so `hint` saves the search.
const FieldScores* scores_at(const Row& row, const std::string& name, std::size_t hint) {
  return hint < row.scores.size() && row.scores[hint].name == name ? &row.scores[hint]
                                                                   : find_scores(row, name);
}

class Collector {
 public:
  explicit Collector(const Suite& suite) {
    for (const Case& item : suite.cases) {
      for (const auto& member : item.expected.get_ref<const Json::object_t&>()) {
        if (index_.try_emplace(member.first, builders_.size()).second) builders_.push_back({{member.first}});
      }
    }
  }

  void add(const Row& row, const Case& item, std::uint32_t case_rank, std::uint32_t unit) {
    std::optional<Json> parsed;
    const auto member = [&](const std::string& name) -> const Json* {
      if (!parsed) parsed.emplace(try_parse_json(row.text).value_or(Json()));
      return find_member(*parsed, name);
    };
    std::size_t position = 0;
    for (const auto& [name, expected] : item.expected.get_ref<const Json::object_t&>()) {
      FieldBuilder& builder = builders_[index_.at(name)];
      GradedAnswer answer{.case_rank = case_rank, .unit = unit, .expected = builder.label_of(expected)};
      const FieldScores* scores = row.error ? nullptr : scores_at(row, name, position++);
      // An object is graded whole, so neither its own scores nor those of the fields in it apply.
      if (scores != nullptr && !scores->values.front().value.is_object() &&
          (name.find('.') == std::string::npos || member(name) != nullptr)) {
        builder.take_scores(*scores, answer);
      } else if (const Json* given = row.error ? nullptr : member(name)) {
        // The grader counts a match even where the schema does not allow the label.
        if (same_value(*given, expected)) {
          answer.given = answer.expected;
        } else if (closed_.allows(*item.schema, name, *given)) {
          answer.given = builder.label_of(*given);
        }
      }
      builder.field.answers.push_back(answer);
    }
  }

  std::vector<GradedField> take() {
    std::vector<GradedField> fields;
    for (FieldBuilder& builder : builders_) {
      if (!builder.field.answers.empty()) fields.push_back(std::move(builder.field));
    }
    return fields;
  }

 private:
  std::unordered_map<std::string_view, std::size_t> index_;
  std::vector<FieldBuilder> builders_;
  ClosedFields closed_;
};

}  // namespace

std::vector<GradedField> graded_fields(const MethodOfRun& side) {
  std::vector<const Case*> cases;
  for (const Case& item : side.index->cases()) {
    if (side.index->is_graded(item)) cases.push_back(&item);
  }
  std::ranges::sort(cases, {}, &Case::id);

  Collector collector(side.run().suite);
  std::unordered_map<std::size_t, std::uint32_t> first_ranks;
  for (std::uint32_t rank = 0; rank < cases.size(); ++rank) {
    const Case& item = *cases[rank];
    const std::uint32_t unit = first_ranks.try_emplace(side.index->unit_of(item), rank).first->second;
    for (const Row* row : side.rows(item)) collector.add(*row, item, rank, unit);
  }
  return collector.take();
}

}  // namespace assay
