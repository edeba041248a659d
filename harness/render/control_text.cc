#include "harness/render/control_text.h"

#include <fmt/format.h>

#include <array>

#include "harness/render/figure_text.h"
#include "harness/suite/method.h"

namespace assay {

std::string gap_text(const AccuracyGap& gap) {
  const Figure& difference = gap.difference;
  return fmt::format("{} points{} ({})", format_points(difference.value), gap.is_in_f1 ? " of micro-F1" : "",
                     difference.low ? fmt::format("95% interval {} to {}", format_points(difference.low),
                                                  format_points(difference.high))
                                    : difference.reason);
}

std::vector<std::string> control_sentences(std::span<const ControlResult> results) {
  constexpr std::array kVerbs = {"beats", "is not shown to beat", "loses to"};
  std::vector<std::string> sentences;
  for (const ControlResult& result : results) {
    sentences.push_back(fmt::format("{} {} the control, {}: {}, {}", result.method,
                                    kVerbs.at(static_cast<std::size_t>(result.outcome)), kWords,
                                    gap_text(result.gap), format_p(result.corrected_p)));
  }
  return sentences;
}

}  // namespace assay
