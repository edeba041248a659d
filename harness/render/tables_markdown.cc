#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/add_once.h"
#include "harness/base/strings.h"
#include "harness/record/requirements.h"
#include "harness/render/control_text.h"
#include "harness/render/figure_text.h"
#include "harness/render/grid.h"
#include "harness/render/load_text.h"
#include "harness/render/settings_text.h"
#include "harness/render/table_files.h"

// Published tables are audited byte for byte: a change to what comes out here needs a new kTablesVersion.

namespace assay {
namespace {

constexpr std::size_t kMostSetupNames = 8;

// Blocks with an empty line between them. All that it is given is text, and none of it becomes markup.
class Page {
 public:
  void heading(std::size_t level, std::string_view text) {
    block(std::string(level, '#') + ' ' + markdown_text(text) + '\n');
  }
  void paragraph(std::string_view text) { block(markdown_text(text) + '\n'); }
  void table(const Grid& table) { block(to_markdown(table)); }
  void items(std::string_view lead, std::span<const std::string> texts) {
    std::string list;
    for (const std::string& text : texts) list += fmt::format("- **{}** {}\n", lead, markdown_text(text));
    if (!list.empty()) block(list);
  }
  void block(std::string_view markdown) { text_.append(text_.empty() ? "" : "\n").append(markdown); }

  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

// The threads are shown with the machine.
std::string settings_cell(const RunRecord& record) { return settings_text(record, {"threads"}); }

Grid figures_table(const std::vector<MethodFigures>& lines) {
  const std::vector<const FigureSpec*> specs = columns_for(lines, Rank::kHeadline, Rank::kDetail);
  Grid table{{{"Method"}}};
  for (const FigureSpec* spec : specs) table.columns.push_back({title_of(*spec), true});
  for (const MethodFigures& line : lines) {
    std::vector<std::string>& row = table.rows.emplace_back(1, line.method);
    for (const FigureSpec* spec : specs) row.push_back(format_figure(spec->shown(line), spec->unit));
  }
  return table;
}

void add_by_method(const Summary& summary, Page& page) {
  std::vector<std::string> reasons = interval_reasons(summary.methods);
  std::vector<std::string> raw;
  for (const MethodFigures& figures : summary.methods) {
    if (!figures.raw_speedups.empty()) {
      reasons.push_back(fmt::format("the cases' own speed-ups of {} are {}", figures.method,
                                    format_values(figures.raw_speedups, Unit::kRatio)));
    }
    if (figures.raw_latencies_ms.empty()) continue;
    raw.push_back(fmt::format("{} has fewer than {} latencies; in ms they are {}", figures.method,
                              kFewestRowsForP95,
                              format_values(figures.raw_latencies_ms, Unit::kMilliseconds)));
  }
  page.table(figures_table(summary.methods));
  page.items("(!) Warning:", summary.warnings);
  page.items("No interval:", reasons);
  page.items("No p95:", raw);
}

void add_by_case(const Summary& summary, Page& page) {
  const auto has_raw = [](const MethodFigures& line) { return !line.raw_latencies_ms.empty(); };
  const bool any_raw = std::ranges::any_of(summary.cases, has_raw);
  Grid table = figures_table(summary.cases);
  table.columns.insert(table.columns.begin(), {"Case"});
  if (any_raw) table.columns.push_back({"Raw ms"});
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const MethodFigures& line = summary.cases[i];
    table.rows[i].insert(table.rows[i].begin(), line.case_id);
    if (any_raw)
      table.rows[i].push_back(has_raw(line) ? format_values(line.raw_latencies_ms, Unit::kMilliseconds)
                                            : "-");
  }
  page.table(table);
  page.items("(!) Warning:", summary.warnings);
}

void add_slow_rows(const FinalResult& result, Page& page) {
  if (result.summary.slow.empty()) return;
  page.paragraph(fmt::format("Slow rows, which every figure includes ({}):", result.summary.slow.size()));
  Grid table{{{"Case"}, {"Method"}, {"Repeat", true}, {"ms", true}, {"Usual ms", true}, {"Factor", true}}};
  for (const SlowRow& slow : result.summary.slow) {
    table.rows.push_back({slow.row->case_id, slow.row->method, std::to_string(slow.row->repeat),
                          format_ms(slow.latency_ms), format_ms(slow.usual_ms), format_ratio(slow.factor)});
  }
  page.table(table);
}

std::string title_of(const FinalResult& result, std::size_t number) {
  const RunRecord& record = result.run->record;
  return fmt::format("Run {}: {} on {} ({}){}", number, result.suite, model_text(record), record.label,
                     record.load                       ? ", under load"
                     : record.settings.concurrency > 1 ? ", " + concurrency_text(record.settings)
                                                       : "");
}

void add_setup(const FinalResult& result, Page& page) {
  const RunRecord& record = result.run->record;
  const RunSettings& settings = record.settings;
  const auto count = [](int number, std::string_view noun) {
    return counted(static_cast<std::size_t>(number), noun);
  };
  std::vector<std::string> machine;
  if (!record.hardware.cpu.empty()) machine.push_back(record.hardware.cpu);
  for (const Gpu& gpu : record.hardware.gpus) add_once(machine, gpu.name);
  if (record.runner) machine.push_back(count(settings.threads, "thread"));
  const Source& source = record.harness.source;
  const std::string commit = source.commit ? " (" + source_text(source) + ")" : "";
  std::string list;
  const auto add = [&](std::string_view lead, const std::string& text) {
    list += fmt::format("- **{}:** {}\n", lead, markdown_text(text));
  };
  add("Folder", result.name);
  add("Settings", settings_cell(record));
  add(is_served(record) ? "Client" : "Machine", fmt::to_string(fmt::join(machine, ", ")));
  add("Measured",
      fmt::format("{} × {} after {}, in {}, timed by the {}", counted(result.run->suite.cases.size(), "case"),
                  count(settings.repeats, "repeat"), count(settings.warmups, "warm-up"),
                  counted(record.sittings.size(), "sitting"), record.route.timed_by));
  add("Made from",
      fmt::format("questions {}, source {}{}, {} weights{}", result.questions_id, result.source_id, commit,
                  record.model.weights,
                  record.model.revision ? fmt::format(" of revision {:.12}", *record.model.revision) : ""));
  // As code, so that it can be copied from the file too, unless a name in it is odd enough to be quoted.
  const std::string command = printable(reproduce_command(*result.run));
  list += fmt::format("- **Reproduce:** {}\n",
                      command.find('\'') == kNowhere ? '`' + command + '`' : markdown_text(command));
  page.block(list);
}

void add_run(const FinalResult& result, std::size_t number, Page& page) {
  page.heading(2, title_of(result, number));
  if (const std::optional<LoadFigures>& load = result.summary.load; load && !load->levels.empty()) {
    page.paragraph(load_method_text(result.run->record.load.value()) + ".");
    page.table(levels_grid(*load));
    page.items("Capacity:", capacity_sentences(result.run->record.load.value(), *load));
    page.paragraph("The unloaded pass:");
  }
  if (!result.run->sealed) {
    page.paragraph("This run is unfinished, so it gives no figures until it is resumed or superseded.");
  } else if (result.summary.methods.empty()) {
    page.paragraph("The suite's cases are too unlike to pool.");
    add_by_case(result.summary, page);
  } else {
    add_by_method(result.summary, page);
  }
  add_slow_rows(result, page);
  page.items("Control:", control_sentences(result.control));
  page.paragraph("Set-up:");
  add_setup(result, page);
}

void add_overview(const FinalTables& tables, Page& page) {
  Grid table{{{"Run", true}, {"Suite"}, {"Model"}, {"Label"}, {"Settings"}, {"State"}}};
  for (const FinalResult& result : tables.runs) {
    const RunRecord& record = result.run->record;
    const std::size_t warnings = result.summary.warnings.size();
    table.rows.push_back({std::to_string(table.rows.size() + 1), result.suite, record.model.name,
                          record.label, settings_cell(record),
                          !result.run->sealed ? "unfinished"
                          : warnings > 0      ? counted(warnings, "warning")
                                              : "finished"});
  }
  page.table(table);
  page.items("(!) Flag:", tables.flags);
}

void add_superseded(const FinalTables& tables, Page& page) {
  if (tables.superseded.empty()) return;
  page.heading(2, "Superseded runs");
  page.paragraph("They are kept, and give no figures here.");
  Grid table{{{"Run"}, {"Replaced by"}, {"Reason"}}};
  for (const SupersededRun& run : tables.superseded) {
    table.rows.push_back({run.name + (run.finished ? "" : " (unfinished)"), run.successor, run.reason});
  }
  page.table(table);
}

// One entry for each area, as in "settings (dtype: float32 → float16)".
std::vector<std::string> setup_texts(const std::vector<SetupDifference>& differences) {
  std::vector<std::string> texts;
  for (auto first = differences.begin(); first != differences.end();) {
    const auto last = std::find_if(first, differences.end(),
                                   [&](const SetupDifference& other) { return other.area != first->area; });
    const std::span area(first, last);
    std::vector<std::string> names;
    for (const SetupDifference& item : area.first(std::min(area.size(), kMostSetupNames))) {
      names.push_back(item.is_hash
                          ? item.name
                          : fmt::format("{}: {} → {}", item.name, abbreviate(item.a.value_or("none"), 60),
                                        abbreviate(item.b.value_or("none"), 60)));
    }
    if (names.size() < area.size()) names.push_back(fmt::format("{} more", area.size() - names.size()));
    texts.push_back(fmt::format("{} ({})", first->area, fmt::join(names, "; ")));
    first = last;
  }
  return texts;
}

std::string change_cell(const CaseChange& change) {
  std::string text = change.correct_to_wrong   ? "right → wrong"
                     : change.wrong_to_correct ? "wrong → right"
                     : change.answer_changed   ? "another answer"
                                               : "same answer, other tokens";
  for (const FieldFlip& flip : change.fields) {
    text += fmt::format("{} {}{}", &flip == change.fields.data() ? ":" : ",", flip.field,
                        flip.fragile ? " (fragile)" : "");
  }
  return text;
}

std::string answer_cell(const AnswerSide& side) { return side.error ? "failed: " + *side.error : side.text; }

void add_pair(const RunComparison& pair, std::size_t a, std::size_t b, Page& page) {
  page.heading(3, fmt::format("Run {} → run {}", a, b));
  page.items("Differs in", setup_texts(pair.setup));
  if (pair.refusal) {
    page.paragraph("Not compared: " + *pair.refusal);
    return;
  }
  Grid counts{{{"Method"},
               {"Cases", true},
               {"Graded", true},
               {"Same tokens", true},
               {"Answer changed", true},
               {"Right → wrong", true},
               {"Wrong → right", true},
               {"p (Holm)", true},
               {fmt::format("Latency, {} over {}", b, a), true}}};
  Grid changes{{{"Method"}, {"Case"}, {"Change"}, {fmt::format("Run {}", a)}, {fmt::format("Run {}", b)}}};
  std::vector<std::string> notes = pair.notes;
  for (const MethodComparison& method : pair.methods) {
    const PairedCounts& paired = method.counts;
    counts.rows.push_back(
        {method.method, std::to_string(paired.cases), std::to_string(paired.graded),
         std::to_string(paired.token_equal), std::to_string(paired.answer_changed),
         std::to_string(paired.correct_to_wrong), std::to_string(paired.wrong_to_correct),
         !method.holm_p ? "-"
                        : (*method.holm_p < 0.001 ? "under 0.001" : fmt::format("{:.3f}", *method.holm_p)),
         format_figure(method.latency.figure, Unit::kRatio)});
    if (!method.latency.figure.reason.empty()) add_once(notes, "latency: " + method.latency.figure.reason);
    for (const CaseChange& change : method.changes) {
      changes.rows.push_back({method.method, change.a.case_id, change_cell(change), answer_cell(change.a),
                              answer_cell(change.b)});
    }
  }
  page.table(counts);
  page.items("Note:", notes);
  page.paragraph(changes.rows.empty() ? "No text changed." : "Changed texts:");
  if (!changes.rows.empty()) page.table(changes);
}

void add_comparisons(const FinalTables& tables, Page& page) {
  if (tables.comparisons.empty()) return;
  page.heading(2, "Comparisons");
  page.paragraph(
      "Every pair of runs that share a suite and a model. Counts are of cases, in the first repeat. The "
      "p-value "
      "is that of an exact McNemar test, corrected across all pairs; a large one does not show equivalence.");
  const auto number_of = [&](const std::string& name) {
    return static_cast<std::size_t>(std::ranges::find(tables.runs, name, &FinalResult::name) -
                                    tables.runs.begin() + 1);
  };
  for (const RunComparison& pair : tables.comparisons)
    add_pair(pair, number_of(pair.a), number_of(pair.b), page);
}

void add_cases(const FinalTables& tables, Page& page) {
  const auto is_pooled = [](const FinalResult& result) { return !result.summary.methods.empty(); };
  if (std::ranges::none_of(tables.runs, is_pooled)) return;
  page.heading(2, "By case");
  for (std::size_t i = 0; i < tables.runs.size(); ++i) {
    if (!is_pooled(tables.runs[i])) continue;
    page.heading(3, title_of(tables.runs[i], i + 1));
    add_by_case(tables.runs[i].summary, page);
  }
}

void add_key(const FinalTables& tables, Page& page) {
  page.heading(2, "How to read the tables");
  page.block(fmt::format(
      "- **n** counts measured requests, failed ones too. Warm-ups are left out, and nothing else is.\n"
      "- **Speed-up** is the baseline's mean latency over the method's, on the cases timed under both.\n"
      "- **Fields** and **Answers** are the shares of correct fields and of wholly correct answers, among "
      "the **Graded** requests. **Schema** is the share of all answers that follow the schema.\n"
      "- **(a to b)** is a 95% interval over cases. Repeats are not independent, so one case has none.\n"
      "- **Raw ms** lists the latencies where there are fewer than {}, which is too few for a p95.\n"
      "- A **slow row** took at least {} times its case's median, and at least {} ms more.\n",
      kFewestRowsForP95, kSlowFactor, kSlowMarginMs));
  Caveats caveats;
  for (const FinalResult& result : tables.runs) caveats.add(caveats_in(result.summary.cases));
  for (const FinalResult& result : tables.runs) caveats.add(caveats_in(result.summary.methods));
  for (const RunComparison& pair : tables.comparisons) caveats.add(caveats_in(pair));
  page.items("(!)", caveats.explanations());
}

}  // namespace

std::string tables_markdown(const FinalTables& tables) {
  Page page;
  page.heading(1, "Final results");
  page.block(fmt::format(
      "{}{}. `assay tables` wrote this page from the runs that were declared final before they started, and "
      "`assay audit` checks it against their raw rows.\n",
      kMarkdownVersionLead, kTablesVersion));
  add_overview(tables, page);
  for (std::size_t i = 0; i < tables.runs.size(); ++i) add_run(tables.runs[i], i + 1, page);
  add_superseded(tables, page);
  add_comparisons(tables, page);
  add_cases(tables, page);
  add_key(tables, page);
  return page.take();
}

}  // namespace assay
