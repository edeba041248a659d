#include "harness/render/reproduction_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "harness/base/strings.h"
#include "harness/render/check_text.h"
#include "harness/render/diff_text.h"
#include "harness/render/figure_text.h"
#include "harness/render/grid.h"

namespace assay {
namespace {

const char* outcome_word(bool is_reproduced) { return is_reproduced ? "reproduced" : "DIFFER"; }

void add_agreement(Grid& table, const char* what, const Agreement& agreement, const std::string& more = "") {
  if (agreement.compared == 0) return;
  std::string detail =
      fmt::format("{} of {}{}", agreement.equal, counted(agreement.compared, "request"), more);
  if (!agreement.differing.empty()) {
    detail += "; not in " + abbreviate(fmt::to_string(fmt::join(agreement.differing, ", ")), 120);
  }
  table.rows.push_back({what, outcome_word(agreement.differing.empty()), detail});
}

std::string agreements_text(const Reproduction& found) {
  Grid table{{{""}, {""}, {"the same in"}}};
  add_agreement(table, "inputs", found.inputs);
  if (found.inputs.compared == 0) table.rows.push_back({"inputs", "unknown", "no token ids were sent"});
  add_agreement(table, "tokens", found.tokens);
  add_agreement(table, "scores", found.scores,
                fmt::format(", with a largest difference of {:.2g}", found.largest_score_difference));
  add_agreement(table, "answers", found.answers);
  return to_terminal(table);
}

std::string speedups_text(const std::vector<SpeedupAgain>& speedups) {
  if (speedups.empty()) return "";
  Grid table{{{"speed-up"}, {"recorded", true}, {"here", true}, {""}}};
  for (const SpeedupAgain& each : speedups) {
    table.rows.push_back({each.case_id.empty() ? each.method : each.case_id + ", " + each.method,
                          format_figure(each.recorded, Unit::kRatio), format_figure(each.found, Unit::kRatio),
                          each.is_reproduced ? "reproduced" : "differs"});
  }
  return '\n' + to_terminal(table);
}

// Another build differs in hundreds of files and packages, which `diff` lists.
std::string differences_in_setup(const Reproduction& found) {
  if (found.setup.empty()) return "\nNo difference in set-up is on record.\n";
  Grid table{{{"set-up"}, {"what"}, {"recorded"}, {"here"}}};
  std::map<std::string, std::size_t> counted_only;
  for (const SetupDifference& item : found.setup) {
    const bool is_long = item.area.ends_with("source") || item.area.ends_with("dependencies");
    if (is_long) {
      ++counted_only[item.area];
    } else {
      table.rows.push_back(setup_cells(item));
    }
  }
  for (const auto& [area, count] : counted_only)
    table.rows.push_back({area, counted(count, "difference"), "", ""});
  return '\n' + to_terminal(table);
}

}  // namespace

std::string render_reproduction(const Reproduction& reproduction, const CheckResult& checked) {
  std::string out =
      fmt::format("{} passes its audit, and {} of its {} ran again\n\n", printable(reproduction.original),
                  reproduction.cases, counted(reproduction.recorded_cases, "case"));
  out += agreements_text(reproduction) + speedups_text(reproduction.speedups) +
         differences_in_setup(reproduction);
  for (const auto& [method, repeat, change] : reproduction.changes) {
    out += fmt::format("\n{}, repeat {}, recorded (a) and here (b):\n{}", printable(method), repeat,
                       change_text(change));
  }
  out += '\n' + render_check_result(checked);
  if (reproduction.failed_then > 0) {
    out += fmt::format("note: {} had failed in the record, with nothing to compare\n",
                       counted(reproduction.failed_then, "request"));
  }
  return out + fmt::format("{}run: {}\n", checked.failures.empty() ? "Every answer was reproduced.\n" : "",
                           printable(reproduction.again));
}

}  // namespace assay
