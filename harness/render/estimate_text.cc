#include "harness/render/estimate_text.h"

#include <fmt/format.h>

namespace assay {
namespace {

std::string format_p(double p) { return p < 0.0001 ? "p < 0.0001" : fmt::format("p = {:.3g}", p); }

}  // namespace

std::string format_ratio_interval(const Estimate& ratio) {
  return ratio.low && ratio.high ? fmt::format("{:.2f} to {:.2f}", *ratio.low, *ratio.high) : "-";
}

std::string format_test(const MethodComparison& comparison) {
  if (!comparison.mcnemar_p) return "";
  const std::string plain = format_p(*comparison.mcnemar_p);
  const std::string corrected = format_p(comparison.holm_p.value_or(*comparison.mcnemar_p));
  return fmt::format("McNemar {}{}", plain, corrected == plain ? "" : ", Holm " + corrected);
}

}  // namespace assay
