#include "harness/analysis/figure.h"

#include <fmt/format.h>

#include <utility>

namespace assay {

std::vector<std::string> Caveats::codes() const {
  std::vector<std::string> list;
  for (const CaveatSpec& spec : kCaveats) {
    if (has(spec.caveat)) list.emplace_back(spec.code);
  }
  return list;
}

std::vector<std::string> Caveats::explanations() const {
  std::vector<std::string> list;
  for (const CaveatSpec& spec : kCaveats) {
    if (has(spec.caveat)) list.push_back(fmt::format("{}: {}", spec.code, spec.meaning));
  }
  return list;
}

Figure mirrored(Figure estimate, double (*mirror)(double)) {
  std::swap(estimate.low, estimate.high);
  for (std::optional<double>* figure : {&estimate.value, &estimate.low, &estimate.high}) {
    if (*figure) *figure = mirror(**figure);
  }
  return estimate;
}

}  // namespace assay
