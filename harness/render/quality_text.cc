#include "harness/render/quality_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/base/strings.h"
#include "harness/render/figure_text.h"
#include "harness/render/grid.h"
#include "harness/render/leaf_text.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

constexpr std::size_t kMostConfusions = 10;
constexpr std::size_t kLongestLabel = 48;

using Cells = std::vector<std::string>;

struct Line {
  std::string name;
  const FieldQuality* quality = nullptr;
};

// What matters about a tiny probability is that it is not 0.0%.
std::string format_allowed(double probability) {
  return probability < 0.001 ? "<0.1%" : format_percent(probability);
}

std::string format_interval(const Figure& estimate) {
  return estimate.low ? format_percent(estimate.low) + " to " + format_percent(estimate.high) : "-";
}

std::string format_label(const std::optional<Json>& label, std::string_view if_absent) {
  return label ? abbreviate(dump_compact(*label), kLongestLabel) : std::string(if_absent);
}

Grid table_of(const std::string& first, const Cells& numeric) {
  Grid table;
  table.columns.push_back({first});
  for (const std::string& heading : numeric) table.columns.push_back({heading, true});
  return table;
}

std::vector<Line> lines_of(const MethodQuality& method) {
  std::vector<Line> lines;
  lines.reserve(method.fields.size() + 1);
  for (const FieldQuality& field : method.fields) lines.push_back({field.name, &field});
  if (lines.size() > 1) lines.push_back({"(all fields)", &method.overall});
  return lines;
}

std::string accuracy_text(const MethodQuality& method) {
  Grid table = table_of("field", {"cases", "accuracy", "95% interval", "floor", "macro-F1", "invalid"});
  table.columns.push_back({"most common label"});
  for (const auto& [name, field] : lines_of(method)) {
    table.rows.push_back({name, std::to_string(field->cases), format_percent(field->accuracy.value),
                          format_interval(field->accuracy), format_percent(field->floor),
                          format_score(field->macro_f1), std::to_string(field->invalid),
                          format_label(field->majority_label, "")});
  }
  return fmt::format("{}: accuracy, beside the floor of always giving the most common label\n{}",
                     printable(method.method), to_terminal(table));
}

std::string confusions_text(const MethodQuality& method) {
  std::vector<Mistake> mistakes = commonest_mistakes(method);
  if (mistakes.empty()) return "";
  const std::string shown = mistakes.size() > kMostConfusions
                                ? fmt::format(", the top {} of {}", kMostConfusions, mistakes.size())
                                : "";
  mistakes.resize(std::min(mistakes.size(), kMostConfusions));
  Grid table{{{"field"}, {"expected"}, {"given"}, {"answers", true}}};
  for (const auto& [field, confusion] : mistakes) {
    table.rows.push_back({field->name, abbreviate(dump_compact(confusion->expected), kLongestLabel),
                          format_label(confusion->given, "(invalid)"), std::to_string(confusion->count)});
  }
  return fmt::format("\n{}: confusions{}\n{}", printable(method.method), shown, to_terminal(table));
}

// A table with a line for each field that has scores.
std::string scores_table(const MethodQuality& method, std::string_view title, const Cells& headings,
                         Cells (*cells_of)(const ScoreQuality&)) {
  Grid table = table_of("field", headings);
  for (const auto& [name, field] : lines_of(method)) {
    if (!field->scores) continue;
    Cells& row = table.rows.emplace_back(1, name);
    for (const std::string& cell : cells_of(*field->scores)) row.push_back(cell);
  }
  return fmt::format("\n{}: {}\n{}", printable(method.method), title, to_terminal(table));
}

Cells calibration_cells(const ScoreQuality& scores) {
  const Calibration& calibration = scores.calibration;
  const std::optional<TemperatureFit>& fit = calibration.fitted;
  return {format_allowed(scores.median_allowed),
          format_percent(scores.median_margin),
          format_score(calibration.raw.ece),
          format_score(calibration.raw.brier),
          fit ? fmt::format("{:.2f}{}", fit->temperature, fit->at_limit ? " (limit)" : "") : "-",
          fit ? format_score(fit->out_of_fold.ece) : "-",
          fit ? format_score(fit->out_of_fold.brier) : "-"};
}

Cells normalisation_cells(const ScoreQuality& scores) {
  const auto changes = [](const Alternative& other) {
    return fmt::format("{} (+{} -{})", other.changed, other.wrong_to_correct, other.correct_to_wrong);
  };
  return {scores.per_token ? format_percent(scores.per_token->accuracy) : "unavailable",
          scores.per_token ? changes(*scores.per_token) : "-", format_percent(scores.per_byte.accuracy),
          changes(scores.per_byte)};
}

std::string coverage_text(const std::string& method, const std::string& ranked_by,
                          const std::vector<CoveragePoint>& points) {
  Grid table{{{"kept", true}, {ranked_by + " from", true}, {"accuracy", true}}};
  double last = 0;
  for (const CoveragePoint& point : points) {
    if (point.coverage == last) continue;  // a tie spans several levels
    last = point.coverage;
    table.rows.push_back({format_percent(point.coverage), fmt::format("{:.4f}", point.threshold),
                          format_percent(point.accuracy)});
  }
  return fmt::format("\n{}: accuracy if only the surest answers are kept\n{}", printable(method),
                     to_terminal(table));
}

std::string method_text(const MethodQuality& method) {
  static const Cells kCalibration = {"allowed",     "margin",     "ECE",         "Brier",
                                     "temperature", "fitted ECE", "fitted Brier"};
  static const Cells kNormalisation = {"per token", "changed", "per byte", "changed"};
  std::string out = accuracy_text(method) + confusions_text(method);
  if (method.leaves) out += leaf_quality_text(method.method, *method.leaves);
  const bool has_exact_scores =
      std::ranges::any_of(method.fields, [](const FieldQuality& field) { return field.scores.has_value(); });
  if (has_exact_scores) {
    out +=
        scores_table(method, "calibration (allowed and margin are medians; fitted figures are out of fold)",
                     kCalibration, calibration_cells);
  }
  const std::optional<ScoreQuality>& scores = method.overall.scores;
  if (scores) out += coverage_text(method.method, "confidence", scores->calibration.coverage);
  if (const std::optional<BoundedScores>& bounded = method.overall.bounded_scores) {
    out += coverage_text(method.method, "least confidence", bounded->coverage) +
           fmt::format(
               "some scores are bounds: the median confidence is at least {}, and their calibration needs "
               "constrained\n",
               format_percent(bounded->median_least_confidence));
  }
  if (!has_exact_scores || !needs_model(method.method)) return out;
  out += scores_table(method,
                      "accuracy with scores divided by length, a diagnostic (+ made right, - made wrong)",
                      kNormalisation, normalisation_cells);
  if (scores && !scores->per_token) out += "per token is unavailable: these rows hold no token counts\n";
  return out;
}

}  // namespace

std::string brief_quality_text(const Quality& quality) {
  if (quality.methods.empty()) return "";
  Cells headings = {"cases", "fields", "95% interval", "floor", "macro-F1"};
  if (std::ranges::any_of(quality.methods,
                          [](const MethodQuality& method) { return method.overall.scores.has_value(); }))
    headings.insert(headings.end(), {"ECE", "Brier", "allowed"});
  Grid table = table_of("method", headings);
  for (const MethodQuality& method : quality.methods) {
    const FieldQuality& overall = method.overall;
    Cells cells = {method.method,
                   std::to_string(overall.cases),
                   format_percent(overall.accuracy.value),
                   format_interval(overall.accuracy),
                   format_percent(overall.floor),
                   format_score(overall.macro_f1)};
    if (const std::optional<ScoreQuality>& scores = overall.scores) {
      cells.insert(cells.end(),
                   {format_score(scores->calibration.raw.ece), format_score(scores->calibration.raw.brier),
                    format_allowed(scores->median_allowed)});
    }
    cells.resize(table.columns.size(), "-");
    table.rows.push_back(std::move(cells));
  }
  return to_terminal(table);
}

std::string quality_text(const Quality& quality) {
  std::string out;
  for (const MethodQuality& method : quality.methods) out += (out.empty() ? "" : "\n") + method_text(method);
  return out;
}

}  // namespace assay
