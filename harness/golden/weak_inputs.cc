#include "harness/golden/weak_inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/golden/compare.h"
#include "harness/golden/rounding.h"
#include "harness/media/media_source.h"

namespace assay {
namespace {

// One process computes both sides in the same way, so this need not allow for a dtype's rounding.
constexpr double kUnchangedLogit = 1e-5;

bool same_logits(const TraceStep& a, const TraceStep& b) {
  return std::ranges::equal(a.best, b.best, [](const TokenLogit& x, const TokenLogit& y) {
    return x.token == y.token && std::abs(x.logit - y.logit) <= kUnchangedLogit;
  });
}

double margin_of(const TraceStep& step) { return step.best[0].logit - step.best[1].logit; }

}  // namespace

std::vector<std::string> find_weak_inputs(const GoldenFile& file, const std::vector<Prompt>& prompts,
                                          const GoldenEntry& entry, Matrix& matrix) {
  std::vector<std::string> warnings;
  for (const std::vector<std::string>& group : indistinct_inputs(entry, file.inputs)) {
    warnings.push_back(fmt::format("the inputs {} give the same tokens, so the tokens cannot tell them apart",
                                   fmt::join(group, ", ")));
  }
  for (std::size_t i = 0; i < prompts.size(); ++i) {
    const std::string& name = file.recipe[i].name;
    const std::vector<TraceStep>& steps = entry.sequences.at(name).steps;
    // One item at a time: a model that hears but does not see would pass with all of them blank.
    for (std::size_t item = 0; item < prompts[i].media.size(); ++item) {
      Prompt blanked = prompts[i];
      blanked.media[item] = blank_media(std::move(blanked.media[item]));
      if (!same_logits(matrix.trace(name, std::move(blanked), 1).front(), steps.front())) continue;
      warnings.push_back(
          fmt::format("input \"{}\": blanking media[{}] ({}) leaves the logits unchanged, so the model "
                      "ignores it or it is blank already",
                      name, item, prompts[i].media[item].kind));
    }
    const auto closest = std::ranges::min_element(steps, {}, margin_of);
    if (margin_of(*closest) <= Rounding(file.dtype).margin()) {
      warnings.push_back(
          fmt::format("input \"{}\": index {} is a near tie in {} (margin {:.3g}), so a sound machine may "
                      "choose the other token",
                      name, closest - steps.begin(), file.dtype, margin_of(*closest)));
    }
  }
  return warnings;
}

}  // namespace assay
