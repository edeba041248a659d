// What one field's log-likelihoods say as probabilities. They need exp, so none of this is ever stored.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "harness/record/row.h"

namespace assay {

// Under this, the model wanted to write something else, and the softmax compares values that it ruled out.
inline constexpr double kLowAllowedProbability = 0.01;

struct FieldProbabilities {
  std::vector<double> options;  // the softmax, in the order of the field's values
  std::size_t best = 0;         // the index of best_value()
  double margin = 1;            // the best option's probability less the runner-up's
  double allowed = 0;           // what the model gave all the values together, before the softmax
};

FieldProbabilities probabilities_of(const FieldScores& field);

// Summed log-likelihood favours short values; these divide it by a length.
enum class Normalisation {
  kPerToken,  // the value tokens that were scored
  kPerByte,   // the value as JSON in UTF-8, a string's quotes included
};

// The index of the value that would win, the first on a tie. Absent if the row lacks the token counts.
std::optional<std::size_t> normalised_choice(const FieldScores& field, Normalisation normalisation);

}  // namespace assay
