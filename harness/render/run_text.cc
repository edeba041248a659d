#include "harness/render/run_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/analysis/suite_title.h"
#include "harness/base/shell_word.h"
#include "harness/base/strings.h"
#include "harness/render/control_text.h"
#include "harness/render/figure_text.h"
#include "harness/render/grid.h"
#include "harness/render/lenient_text.h"
#include "harness/render/load_text.h"
#include "harness/render/quality_text.h"
#include "harness/render/settings_text.h"
#include "harness/suite/pool.h"

namespace assay {
namespace {

std::string pool_text(const Suite& suite) {
  if (!suite.pool) return "";
  return printable(fmt::format("pool: {} (SHA-256 {:.12}){}", counted(suite.pool->size, "row"),
                               suite.pool->sha256,
                               suite.nearest_examples > 0
                                   ? fmt::format("; a model is shown the nearest {}", suite.nearest_examples)
                                   : "")) +
         '\n';
}

std::string heading(const Run& run) {
  const RunSettings& settings = run.record.settings;
  const std::string how = settings_text(run.record, {"candidate_encoding"}, "timed by the client");
  const Json& rules = run.suite.grading.written;
  return printable(fmt::format("{}{} ({})", suite_title(run),
                               has_model(run.record) ? " on " + model_text(run.record) : "",
                               run.record.label)) +
         fmt::format("\n{}; {} × {}\n{}\n", printable(how), counted(run.suite.cases.size(), "case"),
                     counted(static_cast<std::size_t>(settings.repeats), "repeat"),
                     pool_text(run.suite) +
                         (rules.empty() ? "" : fmt::format("grading: {}\n", printable(dump_spaced(rules)))));
}

// Only a ratio's interval has room here; the accuracy's is in the table below.
Grid results_table(const std::vector<MethodFigures>& lines) {
  Grid table;
  table.rows.resize(lines.size());
  const auto column = [&](std::string_view title, bool numeric, const auto& cell) {
    table.columns.push_back({std::string(title), numeric});
    for (std::size_t i = 0; i < lines.size(); ++i) table.rows[i].push_back(cell(lines[i]));
  };
  if (!lines.front().case_id.empty())
    column("case", false, [](const MethodFigures& line) { return line.case_id; });
  column("method", false, [](const MethodFigures& line) { return line.method; });
  for (const FigureSpec* spec : columns_for(lines, Rank::kHeadline, Rank::kUsual)) {
    column(spec->heading, true, [&](const MethodFigures& line) {
      const Figure& figure = spec->shown(line);
      return writer_for(spec->unit)(figure.value) + mark_of(figure, spec->unit);
    });
    const auto has_interval = [&](const MethodFigures& line) { return spec->shown(line).low.has_value(); };
    if (spec->unit != Unit::kRatio || std::ranges::none_of(lines, has_interval)) continue;
    column("95% interval", true,
           [&](const MethodFigures& line) { return format_ratio_interval(spec->shown(line)); });
  }
  return table;
}

// `title`, then each line's values; nothing if no line has any.
std::string raw_values(const std::vector<MethodFigures>& lines, std::vector<double> MethodFigures::* member,
                       Unit unit, const std::string& title) {
  Grid table{{{""}, {""}, {""}}};
  for (const MethodFigures& line : lines) {
    if ((line.*member).empty()) continue;
    table.rows.push_back({"", (line.case_id.empty() ? "" : line.case_id + ", ") + line.method,
                          format_values(line.*member, unit)});
  }
  // The title takes the place of the empty headings.
  return table.rows.empty() ? "" : title + to_terminal(table);
}

std::string too_little_data(const std::vector<MethodFigures>& lines) {
  std::string out = raw_values(
      lines, &MethodFigures::raw_latencies_ms, Unit::kMilliseconds,
      fmt::format("too few rows for a p95, which needs {}; each latency in ms:", kFewestRowsForP95));
  out += raw_values(
      lines, &MethodFigures::raw_speedups, Unit::kRatio,
      fmt::format("too few cases for an interval, which needs {} distinct ones; each case's speed-up:",
                  kFewestCasesForInterval));
  if (std::ranges::any_of(
          lines, [](const MethodFigures& line) { return !line.case_id.empty() && line.speedup.value; })) {
    out += "no intervals: this suite is reported by case, and one case is too few\n";
  }
  return out;
}

std::string slow_text(const std::vector<SlowRow>& slow) {
  if (slow.empty()) return "";
  const SlowRow& worst = *std::ranges::max_element(slow, {}, &SlowRow::factor);
  return printable(fmt::format("{} kept; the worst: {}, {}, repeat {}, {} ms against a usual {}",
                               counted(slow.size(), "slow row"), worst.row->case_id, worst.row->method,
                               worst.row->repeat, format_ms(worst.latency_ms), format_ms(worst.usual_ms))) +
         '\n';
}

std::string changes_text(const MethodComparison& methods) {
  const PairedCounts& counts = methods.counts;
  std::string out = fmt::format("{} → {}: {} of {} changed", methods.method_a, methods.method_b,
                                counts.answer_changed, counted(counts.cases, "answer"));
  if (counts.graded > 0) {
    out += fmt::format(", {} wrong→correct, {} correct→wrong{} ({})", counts.wrong_to_correct,
                       counts.correct_to_wrong,
                       counts.graded < counts.cases ? fmt::format(" of {} graded", counts.graded) : "",
                       format_test(methods));
  }
  return printable(out) + '\n';
}

std::string over_grammar_text(const MethodFigures& line) {
  const Figure& ratio = line.over_grammar;
  if (!ratio.value) return "";
  return printable(
             fmt::format("{}{} is {} as fast as grammar{}{}", line.case_id.empty() ? "" : line.case_id + ": ",
                         line.method, format_ratio(ratio.value),
                         ratio.low ? fmt::format(" (95% interval {})", format_ratio_interval(ratio)) : "",
                         mark_of(ratio))) +
         '\n';
}

std::string tokens_text(const std::vector<MethodFigures>& methods) {
  std::vector<std::string> parts;
  for (const MethodFigures& line : methods) {
    if (line.tokens_in.value)
      parts.push_back(fmt::format("{} {:.0f} and {:.0f}", line.method, *line.tokens_in.value,
                                  line.tokens_out.value.value_or(0)));
  }
  return parts.empty() ? ""
                       : printable(fmt::format("mean tokens in and out: {}", fmt::join(parts, ", "))) + '\n';
}

std::string levels_text(const Run& run, const Summary& summary) {
  if (!summary.load || summary.load->levels.empty()) return "";
  const LoadRecord& load = run.record.load.value();
  std::string out = load_method_text(load) + '\n' + to_terminal(levels_grid(*summary.load)) + '\n';
  for (const std::string& sentence : capacity_sentences(load, *summary.load))
    out += printable(sentence) + '\n';
  return out + (load.budget_ms ? "\n" : "") + "the unloaded pass:\n";
}

// The most of any sitting.
std::string memory_text(const std::vector<Sitting>& sittings) {
  PeakMemory most;
  for (const Sitting& sitting : sittings) {
    const PeakMemory peak = sitting.peak_memory.value_or(PeakMemory());
    most = {std::max(most.resident_bytes, peak.resident_bytes),
            std::max(most.device_bytes, peak.device_bytes)};
  }
  std::vector<std::string> parts;
  const auto add = [&](std::optional<std::int64_t> bytes, std::string_view where) {
    if (bytes) parts.push_back(fmt::format("{:.0f} MiB {}", static_cast<double>(*bytes) / (1 << 20), where));
  };
  add(most.resident_bytes, "resident");
  add(most.device_bytes, "on the GPU");
  return parts.empty() ? "" : fmt::format("the runner's peak memory: {}\n", fmt::join(parts, ", "));
}

}  // namespace

std::string render_run(const Run& run, const Summary& summary, const RunComparison& within,
                       const Quality& quality) {
  const std::vector<MethodFigures>& lines = summary.lines();
  const std::vector<MethodComparison>& between_methods = within.methods;
  std::string out = heading(run) + levels_text(run, summary) + to_terminal(results_table(lines)) + '\n';
  if (!quality.methods.empty()) out += brief_quality_text(quality) + '\n';
  for (const std::string& sentence : control_sentences(control_results(between_methods)))
    out += printable(sentence) + '\n';
  for (const MethodFigures& line : lines) out += over_grammar_text(line);
  for (const MethodComparison& methods : between_methods) out += changes_text(methods);
  out += tokens_text(summary.methods) + too_little_data(lines) + slow_text(summary.slow) +
         memory_text(run.record.sittings);
  for (const std::string& explanation : caveats_in(lines).explanations())
    out += fmt::format("(!) {}\n", explanation);
  for (const std::string& warning : summary.warnings)
    out += fmt::format("(!) warning: {}\n", printable(warning));
  for (const MethodQuality& method : quality.methods) {
    for (const std::string& warning : method.warnings)
      out += fmt::format("(!) warning: {}\n", printable(warning));
  }
  if (const std::optional<std::string> hint = lenient_hint(run)) out += printable(*hint) + '\n';
  const std::string folder = printable(run.folder.string());
  if (std::ranges::any_of(between_methods,
                          [](const MethodComparison& methods) { return !methods.changes.empty(); })) {
    out += fmt::format("changed texts: assay diff {}\n", shell_word(folder));
  }
  return out + fmt::format("run: {}\n", folder);
}

}  // namespace assay
