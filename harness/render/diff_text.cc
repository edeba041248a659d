#include "harness/render/diff_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "harness/base/strings.h"
#include "harness/render/control_text.h"
#include "harness/render/figure_text.h"
#include "harness/render/grid.h"
#include "harness/render/leaf_text.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

// Two machines can differ in hundreds of packages.
constexpr std::size_t kMostDifferencesPerArea = 12;

std::string indented(const Grid& table) {
  std::string text = to_terminal(table);
  text.pop_back();
  return "  " + replace_all(text, "\n", "\n  ") + '\n';
}

// Nothing for a table without rows.
std::string section(std::string_view title, const Grid& table) {
  return table.rows.empty() ? "" : fmt::format("\n{}\n{}", title, indented(table));
}

std::string setup_value(const std::optional<std::string>& value, bool is_hash) {
  if (!value) return "-";
  return is_hash ? value->substr(0, 12) : abbreviate(*value, 40);
}

std::string setup_text(const RunComparison& runs) {
  if (runs.setup.empty()) return "\nNo difference in set-up is on record.\n";
  Grid table{{{"area"}, {"what"}, {"a"}, {"b"}}};
  std::map<std::string, std::size_t> by_area;
  for (const SetupDifference& item : runs.setup) {
    if (++by_area[item.area] > kMostDifferencesPerArea) continue;
    table.rows.push_back(setup_cells(item));
  }
  std::string out = section("Set-up", table);
  for (const auto& [area, count] : by_area) {
    if (count > kMostDifferencesPerArea)
      out += fmt::format("  {}: --json lists all {} differences\n", area, count);
  }
  return out;
}

std::vector<std::string> count_cells(std::string label, const PairedCounts& counts) {
  const auto if_graded = [&](std::size_t count) { return counts.graded > 0 ? std::to_string(count) : "-"; };
  return {std::move(label),
          std::to_string(counts.cases),
          std::to_string(counts.graded),
          if_graded(counts.correct_a),
          if_graded(counts.correct_b),
          if_graded(counts.correct_to_wrong),
          if_graded(counts.wrong_to_correct),
          std::to_string(counts.answer_changed),
          std::to_string(counts.token_equal)};
}

Grid counts_table(const MethodComparison& methods) {
  Grid table{{{""},
              {"cases", true},
              {"graded", true},
              {"correct a", true},
              {"correct b", true},
              {"correct→wrong", true},
              {"wrong→correct", true},
              {"answer changed", true},
              {methods.tokens_by_ids ? "same tokens" : "same text", true}}};
  table.rows.push_back(count_cells("all", methods.counts));
  for (const TagCounts& tag : methods.tags)
    table.rows.push_back(count_cells(tag.tag + "=" + tag.value, tag.counts));
  return table;
}

std::string accuracy_text(const MethodComparison& methods) {
  const Figure& difference = methods.accuracy_difference;
  if (!difference.value) return fmt::format("  accuracy: {}\n", difference.reason);
  const auto with_sign = [](std::optional<double> rate) {
    return (rate > 0.0 ? "+" : "") + format_percent(rate);
  };
  return fmt::format("  accuracy, b - a: {} ({}); {}\n", with_sign(difference.value),
                     difference.low ? fmt::format("95% interval {} to {}", with_sign(difference.low),
                                                  with_sign(difference.high))
                                    : difference.reason,
                     format_test(methods));
}

std::string latency_text(const MethodComparison& methods) {
  const Figure& ratio = methods.latency.figure;
  if (!ratio.value) return fmt::format("  latency: no ratio, since {}\n", printable(ratio.reason));
  std::string out =
      fmt::format("  latency, b over a: {} ({}){}\n", format_ratio(ratio.value),
                  ratio.low ? "95% interval " + format_ratio_interval(ratio) : ratio.reason, mark_of(ratio));
  for (const CaseLatency& item : methods.latency.raw) {
    out += fmt::format("    {}: {} → {} ms\n", printable(item.case_id), format_ms(item.mean_ms.a),
                       format_ms(item.mean_ms.b));
  }
  return out;
}

std::string counts_text(const MethodComparison& methods) {
  std::string out = indented(counts_table(methods)) + '\n' + f1_changes_text(methods.credit) +
                    accuracy_text(methods) + latency_text(methods);
  for (const auto& [side, usage] : {std::pair("a", &methods.usage_a), std::pair("b", &methods.usage_b)}) {
    if (usage->tokens_in.value) out += fmt::format("  {}: {}\n", side, format_usage(*usage));
  }
  if (methods.counts.failed > 0) {
    out += fmt::format("  (!) a request failed in {}\n", counted(methods.counts.failed, "case"));
  }
  if (methods.unmeasured > 0) {
    out += fmt::format("  (!) left out: {} not yet measured\n", counted(methods.unmeasured, "shared case"));
  }
  return out;
}

Grid fields_table(const MethodComparison& methods) {
  Grid table{{{"field"}, {"changed", true}, {"correct→wrong", true}, {"wrong→correct", true}}};
  for (const FieldCounts& field : methods.fields) {
    table.rows.push_back({field.field, std::to_string(field.changed), std::to_string(field.correct_to_wrong),
                          std::to_string(field.wrong_to_correct)});
  }
  return table;
}

std::string format_margin(std::optional<double> margin) {
  return margin ? fmt::format("{:.3g}", *margin) : "-";
}

std::string fragile_text(const RunComparison& runs, const MethodComparison& methods) {
  Grid table{{{"case"}, {"field"}, {"margin a", true}, {"margin b", true}, {""}}};
  for (const FragileDecision& item : methods.fragile) {
    table.rows.push_back({item.case_id, item.field, format_margin(item.margin_a),
                          format_margin(item.margin_b), item.flipped ? "flipped" : ""});
  }
  const bool from_bounds = spec_of(methods.method_a).gives_bounds || spec_of(methods.method_b).gives_bounds;
  return section(fmt::format("Fragile decisions: a margin {} inside the dtype's tolerance (a {}, b {})",
                             from_bounds ? "may be" : "is", format_margin(runs.tolerance_a),
                             format_margin(runs.tolerance_b)),
                 table);
}

Grid unstable_table(const MethodComparison& methods) {
  Grid table{{{"in"}, {"case"}, {"differs in"}, {"repeats"}}};
  const auto add = [&](const char* side, const std::vector<UnstableCase>& cases) {
    for (const UnstableCase& item : cases) {
      table.rows.push_back({side, item.case_id, item.answer_changed ? "answer" : "tokens",
                            abbreviate(fmt::to_string(fmt::join(item.repeats, ", ")), 60)});
    }
  };
  add("a", methods.unstable_a);
  add("b", methods.unstable_b);
  return table;
}

std::string describe(const CaseChange& change) {
  std::string what = "same answer, written differently";
  if (change.a.error && change.b.error) what = "failed on both sides";
  if (change.answer_changed) what = "answer changed";
  if (change.correct_to_wrong) what = "correct → wrong";
  if (change.wrong_to_correct) what = "wrong → correct";
  if (change.first_difference) what += fmt::format("; the tokens part at index {}", *change.first_difference);
  return what;
}

std::string field_value(const FieldSide& side) {
  return (side.value ? dump_spaced(*side.value) : "absent") +
         (side.margin ? fmt::format(" (margin {}{})", side.margin_is_least ? "at least " : "",
                                    format_margin(side.margin))
                      : "");
}

std::string answer_text(const AnswerSide& side) {
  return printable(side.error ? "(failed) " + *side.error : side.text);
}

std::string title_of(const MethodComparison& methods) {
  return printable(methods.method_a == methods.method_b
                       ? methods.method
                       : fmt::format("{} (a) against {} (b)", methods.method_a, methods.method_b));
}

std::string methods_text(const RunComparison& runs, const MethodComparison& methods) {
  std::string out = fmt::format("\n== {} ==\n", title_of(methods)) + counts_text(methods);
  out += section("Fields", fields_table(methods));
  out += section("Leaves by path", paths_table(methods.credit));
  out += fragile_text(runs, methods);
  out += section("Repeats that disagree with their run's first", unstable_table(methods));
  if (!methods.changes.empty()) out += "\nChanged cases\n";
  for (const CaseChange& change : methods.changes) out += change_text(change);
  return out;
}

std::string notes_text(const RunComparison& runs) {
  std::vector<std::string> notes = runs.notes;
  if (runs.refusal) notes.push_back("not compared: " + *runs.refusal);
  if (runs.only_in_a > 0)
    notes.push_back(fmt::format("left out: {} only in a", counted(runs.only_in_a, "case")));
  if (runs.only_in_b > 0)
    notes.push_back(fmt::format("left out: {} only in b", counted(runs.only_in_b, "case")));
  std::string out = notes.empty() ? "" : "\n";
  for (const std::string& note : notes) out += fmt::format("note: {}\n", printable(note));
  return out;
}

}  // namespace

std::vector<std::string> setup_cells(const SetupDifference& item) {
  return {item.area, item.name, setup_value(item.a, item.is_hash), setup_value(item.b, item.is_hash)};
}

std::string change_text(const CaseChange& change) {
  const std::string other_id =
      change.b.case_id == change.a.case_id ? "" : " (in b: " + change.b.case_id + ")";
  std::string out = fmt::format("  {}: {}\n", printable(change.a.case_id + other_id), describe(change));
  if (!change.expected.empty())
    out += fmt::format("    expected  {}\n", printable(dump_spaced(change.expected)));
  out += fmt::format("    a         {}\n    b         {}\n", answer_text(change.a), answer_text(change.b));
  for (const FieldFlip& flip : change.fields) {
    out += printable(fmt::format("    field     {}: {} → {}{}", flip.field, field_value(flip.a),
                                 field_value(flip.b), flip.fragile ? ", fragile" : "")) +
           '\n';
  }
  return out + differences_text(change.a.leaves, "    wrong a   ") +
         differences_text(change.b.leaves, "    wrong b   ");
}

std::string render_comparisons(std::span<const RunComparison> comparisons) {
  std::string out;
  Caveats caveats;
  for (const RunComparison& runs : comparisons) {
    if (!out.empty()) out += "\n\n";
    out += runs.within_run
               ? fmt::format("run: {}\n", printable(runs.a))
               : fmt::format("a: {}\nb: {}\n{}", printable(runs.a), printable(runs.b), setup_text(runs));
    out += notes_text(runs);
    for (const std::string& sentence : control_sentences(control_results(runs.methods)))
      out += printable(sentence) + '\n';
    for (const MethodComparison& methods : runs.methods) out += methods_text(runs, methods);
    caveats.add(caveats_in(runs));
  }
  if (!caveats.empty()) out += '\n';
  for (const std::string& explanation : caveats.explanations()) out += fmt::format("(!) {}\n", explanation);
  return out;
}

}  // namespace assay
