#include "harness/analysis/probabilities.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

namespace assay {
namespace {

// The length of dump_compact(value), which is too slow to call for every option of every row.
std::size_t json_bytes(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? 4 : 5;
  if (value.is_number_unsigned()) return fmt::format_int(value.get<std::uint64_t>()).size();
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    const auto is_escaped = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
    if (std::ranges::none_of(text, is_escaped)) return text.size() + 2;
  }
  return dump_compact(value).size();
}

}  // namespace

FieldProbabilities probabilities_of(const FieldScores& field) {
  const ValueScore& best = best_value(field);
  FieldProbabilities result{.best = static_cast<std::size_t>(&best - field.values.data())};
  result.options.reserve(field.values.size());
  double total = 0;
  double runner_up = 0;
  for (const ValueScore& score : field.values) {
    const double weight = std::exp(score.log_likelihood - best.log_likelihood);
    result.options.push_back(weight);
    total += weight;
    if (&score != &best) runner_up = std::max(runner_up, weight);
  }
  for (double& option : result.options) option /= total;
  result.margin = (1 - runner_up) / total;
  // Rounding in the model can take the sum just past 1.
  result.allowed = std::min(std::exp(best.log_likelihood) * total, 1.0);
  return result;
}

std::optional<std::size_t> normalised_choice(const FieldScores& field, Normalisation normalisation) {
  std::optional<std::size_t> choice;
  double highest = 0;
  for (std::size_t i = 0; i < field.values.size(); ++i) {
    const ValueScore& score = field.values[i];
    const double length = normalisation == Normalisation::kPerToken
                              ? static_cast<double>(score.token_count.value_or(0))
                              : static_cast<double>(json_bytes(score.value));
    if (length < 1) return std::nullopt;
    if (const double mean = score.log_likelihood / length; !choice || mean > highest) {
      choice = i;
      highest = mean;
    }
  }
  return choice;
}

}  // namespace assay
