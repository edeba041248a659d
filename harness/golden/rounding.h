// What rounding in a dtype can account for. docs/what-has-been-run.md has the measurements.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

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
  explicit Rounding(std::string_view dtype, std::optional<OwnRounding> own = std::nullopt);

  double margin() const;  // between two logits
  double distance(std::size_t depth) const;

 private:
  double most_margin_;
  double most_distance_;
  std::optional<OwnRounding> own_;
};

}  // namespace assay
