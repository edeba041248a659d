#include "harness/render/decision_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "harness/analysis/decided_fields.h"
#include "harness/analysis/probabilities.h"
#include "harness/base/strings.h"
#include "harness/render/figure_text.h"
#include "harness/render/grid.h"

namespace assay {
namespace {

constexpr std::size_t kMostOptionsShownWhole = 10;
constexpr std::size_t kOptionsOfALongList = 5;

// Rounding never claims that something is impossible or certain.
std::string format_probability(double probability) {
  if (probability > 0 && probability < 0.0005) return "<0.1%";
  if (probability < 1 && probability >= 0.9995) return ">99.9%";
  return format_percent(probability);
}

// Beside bounds, a finished value has at least its share of the softmax, and any other at most this.
double most_probability(const FieldScores& field, const FieldProbabilities& found, std::size_t bounded) {
  double total = found.options[bounded];
  for (std::size_t i = 0; i < field.values.size(); ++i)
    total += field.values[i].is_bound ? 0 : found.options[i];
  return found.options[bounded] / total;
}

void add_field(const FieldScores& field, Grid& table) {
  const FieldProbabilities found = probabilities_of(field);
  const bool is_bounded = has_bounds(field);
  const auto at_least = [&](double share) {
    return is_bounded ? "≥" + format_percent(std::floor(share * 1000) / 1000) : format_probability(share);
  };
  const auto at_most = [&](double share) {
    return is_bounded ? "≤" + format_percent(std::ceil(share * 1000) / 1000) : format_probability(share);
  };
  std::vector<std::size_t> order(field.values.size());
  std::iota(order.begin(), order.end(), 0);  // NOLINT(modernize-use-ranges): ranges::iota is C++23
  std::ranges::stable_sort(order, std::ranges::greater(),
                           [&](std::size_t i) { return field.values[i].log_likelihood; });
  const std::size_t shown = order.size() <= kMostOptionsShownWhole ? order.size() : kOptionsOfALongList;
  double rest = 0;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const ValueScore& score = field.values[order[rank]];
    const double probability = found.options[order[rank]];
    if (rank >= shown) {
      rest += probability;
      continue;
    }
    const bool first = rank == 0;
    table.rows.push_back(
        {first ? field.name : "", dump_spaced(score.value),
         score.is_bound ? at_most(most_probability(field, found, order[rank])) : at_least(probability),
         first ? at_least(found.margin) : "", first ? at_most(found.allowed) : "",
         first && found.allowed < kLowAllowedProbability ? "(!)" : ""});
  }
  if (shown < order.size()) {
    table.rows.push_back({"", fmt::format("{} more (--json has all)", order.size() - shown),
                          is_bounded ? "" : format_probability(rest), "", "", ""});
  }
}

Json field_to_json(const FieldScores& field) {
  const FieldProbabilities found = probabilities_of(field);
  Json options = Json::array();
  for (std::size_t i = 0; i < field.values.size(); ++i) {
    options.push_back({{"value", field.values[i].value},
                       {"probability", found.options[i]},
                       {"log_likelihood", field.values[i].log_likelihood}});
    if (field.values[i].is_bound) options.back()["bound"] = true;
  }
  return {{"value", field.values[found.best].value},
          {"probability", found.options[found.best]},
          {"margin", found.margin},
          {"allowed_probability", found.allowed},
          {"options", std::move(options)}};
}

std::optional<std::string> allowed_probability_warning(std::span<const FieldScores> fields) {
  std::vector<std::string> names;
  for (const FieldScores& field : fields) {
    if (probabilities_of(field).allowed < kLowAllowedProbability) names.push_back(dump_compact(field.name));
  }
  if (names.empty()) return std::nullopt;
  return fmt::format(
      "the allowed values of {} got under {:g}% of the model's probability, so it wanted to write something "
      "else; usually a worked example is missing: use --suite with a suite that has \"examples\"",
      abbreviate(fmt::to_string(fmt::join(names, ", ")), 200), kLowAllowedProbability * 100);
}

// Null if it breaks the schema.
Json sure_answer(const Decision& decision, std::optional<double> least_confidence) {
  if (!decision.row.grade.schema_compliant) return nullptr;
  Json answer = Json::parse(decision.row.text);
  const std::vector<DecidedField> decided = decided_fields(decision.row, decision.fields, least_confidence);
  // Backwards, since an object comes before the fields in it.
  for (std::size_t i = decided.size(); i-- > 0;) {
    if (!decided[i].is_unsure) continue;
    Json* place = &answer;
    for (const std::string& key : decision.fields[i].path) place = &place->at(key);
    *place = nullptr;
  }
  return answer;
}

}  // namespace

std::string render_options(std::span<const FieldScores> fields) {
  Grid table{{{"field"}, {"option"}, {"probability", true}, {"margin", true}, {"allowed", true}, {""}}};
  for (const FieldScores& field : fields) add_field(field, table);
  return to_terminal(table);
}

std::string render_decision(const Decision& decision, std::optional<double> least_confidence) {
  const Row& row = decision.row;
  if (row.scores.empty()) return printable_lines(row.text) + '\n';
  return printable_lines(dump_indented(sure_answer(decision, least_confidence))) + "\n\n" +
         render_options(row.scores);
}

Json decision_to_json(const Decision& decision, std::optional<double> least_confidence) {
  const Row& row = decision.row;
  if (row.error) return {{"answer", nullptr}, {"error", *row.error}};
  Json fields = Json::object();
  for (const FieldScores& field : row.scores) fields[field.name] = field_to_json(field);
  Json json = {{"answer", sure_answer(decision, least_confidence)},
               {"fields", std::move(fields)},
               {"warnings", decision_warnings(row)},
               {"method", row.method},
               {"model", decision.model},
               {"revision", decision.revision},
               {"device", decision.execution.device},
               {"dtype", decision.execution.dtype},
               {"quantize", decision.execution.quantize},
               {"prompt_tokens", row.prompt_tokens},
               {"input_sha256", row.input_sha256}};
  if (row.scores.empty()) json["text"] = row.text;
  return json;
}

std::vector<std::string> decision_warnings(const Row& row) {
  if (row.finish_reason == kRefusal && row.server) return {"the model refused: " + row.server->refusal};
  if (!row.grade.schema_compliant)
    return {row.grade.syntax_valid ? "the answer breaks the schema" : "the answer is not JSON"};
  const std::optional<std::string> warning = allowed_probability_warning(row.scores);
  return warning ? std::vector{*warning} : std::vector<std::string>();
}

}  // namespace assay
