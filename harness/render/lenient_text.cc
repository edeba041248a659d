#include "harness/render/lenient_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "harness/base/shell_word.h"
#include "harness/base/strings.h"
#include "harness/render/grid.h"

namespace assay {
namespace {

constexpr std::string_view kCaveat = "the primary, strict results are unchanged";

}  // namespace

std::string lenient_label(const LenientRules& rules) {
  return fmt::format("diagnostic: lenient grading ({}); {}\n", fmt::join(rules.names(), ", "), kCaveat);
}

Json lenient_label_json(const LenientRules& rules) {
  return {{"diagnostic", true}, {"lenient", rules.names()}, {"note", kCaveat}};
}

std::string render_rescored(const Run& run, std::span<const Rescored> methods, const LenientRules& rules) {
  Grid table{{{"method"}, {"cases", true}, {"primary correct", true}, {"lenient correct", true}}};
  std::string gains;
  for (const Rescored& method : methods) {
    table.rows.push_back({method.method, std::to_string(method.cases), std::to_string(method.primary_correct),
                          std::to_string(method.lenient_correct)});
    if (method.gained.empty()) continue;
    const std::string ids = abbreviate(fmt::to_string(fmt::join(method.gained, ", ")), 800);
    gains += fmt::format("{}, correct only leniently: {}\n", method.method, printable(ids));
  }
  return lenient_label(rules) +
         printable(fmt::format("{} on {} ({}), first repeat{}", run.suite.name, run.record.model.name,
                               run.record.label, run.sealed ? "" : "; the run is unfinished")) +
         "\n\n" + to_terminal(table) + (gains.empty() ? "" : '\n' + gains);
}

Json rescored_to_json(const Run& run, std::span<const Rescored> methods, const LenientRules& rules) {
  Json json = lenient_label_json(rules);
  json["run"] = run.record.name;
  json["complete"] = run.sealed;
  for (const Rescored& method : methods) {
    json["methods"][method.method] = {{"primary_correct", method.primary_correct},
                                      {"lenient_correct", method.lenient_correct},
                                      {"cases", method.cases}};
  }
  for (const Rescored& method : methods) json["correct_only_leniently"][method.method] = method.gained;
  return json;
}

std::optional<std::string> lenient_hint(const Run& run) {
  const std::vector<Rescored> methods = rescore(run, kAllLenientRules);
  const Rescored& most =
      *std::ranges::max_element(methods, {}, [](const Rescored& method) { return method.gained.size(); });
  if (most.gained.empty()) return std::nullopt;
  return fmt::format(
      "{} has {} of {} correct, and {} if a code fence or an integer for a string is forgiven; see: assay "
      "rescore {} --lenient {}",
      most.method, most.primary_correct, counted(most.cases, "answer"), most.lenient_correct,
      shell_word(run.folder.string()), fmt::join(kAllLenientRules.names(), ","));
}

}  // namespace assay
