#include "harness/render/versus_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/strings.h"
#include "harness/render/check_text.h"
#include "harness/render/diff_text.h"
#include "harness/render/figure_text.h"
#include "harness/render/grid.h"

namespace assay {

std::string render_versus(const RunComparison& comparison, std::size_t rounds, const CheckResult& gates) {
  return render_comparisons({&comparison, 1}) +
         fmt::format(
             "\n{}: the latency ratios and the differences in accuracy are over all of them, and the "
             "rest is of the first\n",
             counted(rounds, "round")) +
         render_check_result(gates);
}

std::string versus_markdown(const RunComparison& comparison, std::size_t rounds, const CheckResult& gates) {
  const char* const outcome = !gates.failures.empty() ? "Failed: " : !gates.notes.empty() ? "Passed: " : "";
  Grid table{{{"Method"},
              {"Latency, B over A", true},
              {"Accuracy, B less A, in points", true},
              {"Right → wrong", true},
              {"Wrong → right", true}}};
  for (const MethodComparison& method : comparison.methods) {
    const Figure& gain = method.accuracy_difference;
    const auto cases_that = [&](const auto& went) {
      return std::to_string(std::ranges::count_if(method.gains, went, &CaseScore::right));
    };
    table.rows.push_back(
        {method.method, format_figure(method.latency.figure, Unit::kRatio),
         format_points(gain.value) +
             (gain.low ? fmt::format(" ({} to {})", format_points(gain.low), format_points(gain.high)) : ""),
         cases_that([](double change) { return change < 0; }),
         cases_that([](double change) { return change > 0; })});
  }
  std::string text = fmt::format(
      "## {}{} (B) against {} (A)\n\n{}\nThe 95% intervals are over {} and the cases.\n\n", outcome,
      markdown_text(comparison.b), markdown_text(comparison.a), to_markdown(table), counted(rounds, "round"));
  const auto list = [&](std::string_view lead, const std::vector<std::string>& items) {
    for (const std::string& item : items) text += fmt::format("- **{}** {}\n", lead, markdown_text(item));
  };
  list("Failed:", gates.failures);
  list("Passed:", gates.notes);
  list("Note:", comparison.notes);
  list("(!)", caveats_in(comparison).explanations());
  return text;
}

}  // namespace assay
