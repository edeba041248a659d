#include "harness/analysis/graded_answers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "harness/analysis/partial_credit.h"
#include "harness/analysis/probabilities.h"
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

  static Lists list(const Json& schema) {
    Lists lists;
    for (const Field& field : member_fields(schema)) {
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

// A grading rule has let another value pass for the expected one.
void take_as_right(GradedAnswer& answer) {
  for (std::optional<Label>* choice : {&answer.per_token, &answer.per_byte}) {
    if (*choice == answer.given) *choice = answer.expected;
  }
  answer.given = answer.expected;
}

// Expected fields are nearly always in the schema's order, so `hint` saves the search.
const FieldScores* scores_at(const Row& row, const std::string& name, std::size_t hint) {
  return hint < row.scores.size() && row.scores[hint].name == name ? &row.scores[hint]
                                                                   : find_scores(row, name);
}

class Collector {
 public:
  explicit Collector(const IndexedRun& index)
      : key_(&index.key()), has_rules_(!index.run().suite.grading.rules.empty()) {
    for (const Case& item : index.cases()) {
      for (const auto& member : item.expected.get_ref<const Json::object_t&>()) {
        if (index_.try_emplace(member.first, builders_.size()).second) builders_.push_back({{member.first}});
      }
    }
  }

  void add(const Row& row, const Case& item, std::uint32_t case_rank, std::uint32_t unit) {
    // A scored answer is seldom worth parsing.
    std::vector<FieldMatch> matches;
    const auto match_at = [&](std::size_t position) -> const FieldMatch& {
      if (matches.empty()) matches = key_->match(item, answer_of(row));
      return matches[position];
    };
    std::size_t next = 0;
    for (const auto& [name, expected] : item.expected.get_ref<const Json::object_t&>()) {
      const std::size_t position = next++;
      FieldBuilder& builder = builders_[index_.at(name)];
      GradedAnswer answer{.case_rank = case_rank, .unit = unit, .expected = label_in(builder, expected)};
      const FieldScores* scores = row.error ? nullptr : scores_at(row, name, position);
      // An object is one field, so neither its own scores nor those of the fields in it apply.
      if (scores != nullptr && !scores->values.front().value.is_object() &&
          (name.find('.') == std::string::npos || match_at(position).given)) {
        builder.take_scores(*scores, answer);
        if (has_rules_ && match_at(position).match.is_equal) take_as_right(answer);
      } else if (const FieldMatch& field = match_at(position); field.match.is_equal) {
        // The grader counts a match even where the schema does not allow the label.
        answer.given = answer.expected;
      } else if (field.given && (field.is_omitted || closed_.allows(*item.schema, name, *field.given))) {
        answer.given = label_in(builder, *field.given);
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
  Label label_in(FieldBuilder& builder, const Json& value) const {
    return has_rules_ ? builder.label_of(key_->in_own_order(builder.field.name, value))
                      : builder.label_of(value);
  }

  const AnswerKey* key_;
  bool has_rules_;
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

  Collector collector(*side.index);
  std::unordered_map<std::size_t, std::uint32_t> first_ranks;
  for (std::uint32_t rank = 0; rank < cases.size(); ++rank) {
    const Case& item = *cases[rank];
    const std::uint32_t unit = first_ranks.try_emplace(side.index->unit_of(item), rank).first->second;
    for (const Row* row : side.rows(item)) collector.add(*row, item, rank, unit);
  }
  return collector.take();
}

}  // namespace assay
