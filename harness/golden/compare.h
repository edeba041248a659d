// Comparisons of golden entries: pure functions.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "harness/golden/explain.h"
#include "harness/golden/golden_file.h"

namespace assay {

struct InputComparison {
  std::string input;
  TokenIds expected;
  TokenIds found;
  std::optional<std::size_t> first_index;  // absent if the tokens are the same
  Explanation explanation;

  // The tokens are the same, but the states behind them are not.
  bool drifts() const { return !first_index && explanation.departure; }
};

struct EntryComparison {
  Configuration configuration;
  Configuration against;
  std::vector<InputComparison> inputs;  // those that both sides have, in the file's order
};

EntryComparison compare_entries(const GoldenFile& file, const GoldenEntry& expected,
                                const GoldenEntry& found);

using InputGroups = std::vector<std::vector<std::string>>;

// Each group of two or more of `inputs` that give the entry the same tokens.
InputGroups indistinct_inputs(const GoldenEntry& entry, const std::vector<std::string>& inputs);

struct AttentionAgreement {
  std::string device;                  // with its @label
  std::vector<std::string> differing;  // the inputs on which eager and SDPA part
};

struct GoldenDiff {
  std::vector<EntryComparison> comparisons;   // of every other entry with the reference
  std::vector<AttentionAgreement> attention;  // for each device that has both
  InputGroups indistinct;                     // in the reference
};

// Throws InputError if the reference has no entry.
GoldenDiff diff_golden(const GoldenFile& file);

}  // namespace assay
