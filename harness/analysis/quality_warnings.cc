#include "harness/analysis/quality_warnings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <span>

#include "harness/analysis/probabilities.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr std::size_t kMostNames = 3;
constexpr std::size_t kLongestName = 40;

// The fields that `test` picks, as in `2 of 5 fields ("a", "b")`; "" if there are none.
std::string fields_where(const MethodQuality& method, bool (*test)(const FieldQuality&)) {
  std::vector<std::string> names;
  for (const FieldQuality& field : method.fields) {
    if (test(field)) names.push_back(fmt::format("\"{}\"", abbreviate(field.name, kLongestName)));
  }
  if (names.size() <= 1) return names.empty() ? "" : names.front();
  return fmt::format("{} of {} fields ({}{})", names.size(), method.fields.size(),
                     fmt::join(std::span(names).first(std::min(names.size(), kMostNames)), ", "),
                     names.size() > kMostNames ? ", ..." : "");
}

bool misses_floor(const FieldQuality& field) { return field.floor && field.accuracy.value <= field.floor; }

bool is_improbable(const FieldQuality& field) {
  if (field.bounded_scores) return field.bounded_scores->median_most_allowed < kLowAllowedProbability;
  return field.scores && field.scores->median_allowed < kLowAllowedProbability;
}

std::optional<std::string> floor_warning(const MethodQuality& method) {
  const FieldQuality& overall = method.overall;
  const auto against_floor = [&](std::string_view verb) {
    return fmt::format(
        "{}: its field accuracy, {:.1f}%, {} the {:.1f}% of always giving the most common label",
        method.method, overall.accuracy.value.value_or(0) * 100, verb, overall.floor.value_or(0) * 100);
  };
  if (misses_floor(overall)) return against_floor("does not beat");
  if (overall.over_floor.low.value_or(1) <= 0) return against_floor("is within chance of");
  const std::string missing = fields_where(method, misses_floor);
  if (missing.empty()) return std::nullopt;
  return fmt::format("{}: on {} it does not beat always giving the most common label", method.method,
                     missing);
}

std::optional<std::string> allowed_warning(const MethodQuality& method, const Suite& suite) {
  const std::string fields = fields_where(method, is_improbable);
  if (fields.empty()) return std::nullopt;
  return fmt::format(
      "{}: the model gave the allowed values of {} under {:.0f}% of its probability (median), so it wanted "
      "to write something else; {}",
      method.method, fields, kLowAllowedProbability * 100,
      suite.candidate_encoding() == "split"
          ? "the split encoding does that, so try --candidate-encoding joint"
          : "a worked example is usually what is missing");
}

}  // namespace

std::vector<std::string> quality_warnings(const MethodQuality& method, const Suite& suite) {
  std::vector<std::string> warnings;
  for (const std::optional<std::string>& warning : {floor_warning(method), allowed_warning(method, suite)}) {
    if (warning) warnings.push_back(*warning);
  }
  return warnings;
}

}  // namespace assay
