// `golden check`.
#pragma once

#include <string>
#include <vector>

#include "harness/base/observer.h"
#include "harness/golden/compare.h"
#include "harness/golden/matrix.h"

namespace assay {

struct CheckOptions {
  MatrixOptions matrix;
  std::vector<std::string> required;  // names of configurations
  bool allow_other_weights = false;
};

struct GoldenCheck {
  std::vector<EntryComparison> comparisons;  // with a configuration's own entry, else with the reference
  std::vector<Skipped> skipped;
  std::vector<std::string> failures;  // other than differing tokens and states
  std::vector<std::string> notes;
  bool has_other_weights = false;  // which give other states
  bool has_16_bits = false;        // whose rounding is too near what a fault does

  bool fails(const InputComparison& input) const;
  bool ok() const;
};

// Never writes. Throws InputError for a file that cannot be run again, other weights or other inputs.
GoldenCheck check_golden(const GoldenFile& file, const CheckOptions& options, Observer& observer);

}  // namespace assay
