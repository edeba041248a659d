// What rounding in a dtype can account for. docs/what-has-been-run.md has the measurements.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "harness/golden/golden_file.h"

namespace assay {

// About the relative error between the states that two fingerprints were taken of.
double fingerprint_distance(const Fingerprint& a, const Fingerprint& b);

// Of one model on the same inputs. Only steps that read the same text are compared.
OwnRounding rounding_between(const GoldenEntry& exact, const GoldenEntry& rounded);

// A few times the model's own rounding, if that is known, but never more than the dtype excuses in any model.
class Rounding {
 public:
  // A dtype that is not known gets float32's, which excuses the least.
  explicit Rounding(std::string_view dtype, const std::optional<OwnRounding>& own = std::nullopt);

  double margin() const { return margin_; }  // between two logits
  double distance(std::size_t depth) const;

 private:
  double margin_;
  double most_distance_;
  std::vector<double> own_distances_;
};

}  // namespace assay
