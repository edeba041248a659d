#include "harness/render/table_files.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <set>

#include "harness/analysis/comparison_json.h"
#include "harness/analysis/fixed_json.h"
#include "harness/render/control_text.h"
#include "harness/render/figure_text.h"
#include "harness/render/grid.h"

namespace assay {
namespace {

// Builds a row together with its headings, so that the two cannot drift apart.
struct CsvRow {
  void text(std::string heading, std::string value) {
    columns.push_back({std::move(heading)});
    cells.push_back(std::move(value));
  }
  void count(std::string heading, std::optional<std::size_t> value) {
    text(std::move(heading), value ? std::to_string(*value) : "");
    columns.back().numeric = true;
  }
  void number(std::string heading, std::optional<double> value) {
    text(std::move(heading), value ? fmt::format("{:.6f}", *value) : "");
    columns.back().numeric = true;
  }
  void figure(const std::string& key, const Figure& value, Unit unit, bool has_interval) {
    if (unit == Unit::kCount) {
      count(key, value.value ? std::optional(value.count) : std::nullopt);
    } else {
      number(key, value.value);
    }
    if (has_interval) {
      number(key + "_low", value.low);
      number(key + "_high", value.high);
    }
    if (unit == Unit::kRatio) text(key + "_caveats", fmt::to_string(fmt::join(value.caveats.codes(), " ")));
  }

  std::vector<GridColumn> columns;
  std::vector<std::string> cells;
};

struct Versus {
  std::string run;
  Figure latency_ratio;
};

// Against the same method in the first run that it has a ratio with.
Versus first_comparison(const FinalTables& tables, const FinalResult& result, const std::string& method) {
  for (const RunComparison& pair : tables.comparisons) {
    if (pair.b != result.name) continue;
    const auto found = std::ranges::find(pair.methods, method, &MethodComparison::method);
    if (found != pair.methods.end() && found->latency.figure.value) return {pair.a, found->latency.figure};
  }
  return {};
}

// A line of one case repeats nothing that its method's line says.
std::string notes_for(const FinalResult& result, const MethodFigures& figures, const Versus& versus) {
  std::vector<std::string> notes;
  if (figures.case_id.empty() || result.summary.methods.empty()) {
    Caveats caveats = caveats_in({&figures, 1});
    caveats.add(versus.latency_ratio.caveats);
    notes = caveats.explanations();
    std::ranges::copy(result.summary.warnings, std::back_inserter(notes));
  }
  for (const ControlResult& each : result.control) {
    if (figures.case_id.empty() && each.method == figures.method)
      notes.push_back(control_sentences({&each, 1}).front());
  }
  if (!figures.raw_latencies_ms.empty()) {
    notes.push_back(fmt::format("no p95 from fewer than {} latencies", kFewestRowsForP95));
  }
  std::ranges::copy(interval_reasons({&figures, 1}), std::back_inserter(notes));
  return fmt::to_string(fmt::join(notes, "; "));
}

// The same columns for every row of a table with levels. All but a level's are empty.
void add_level_columns(const LevelFigures* level, CsvRow& row) {
  const Json figures = level != nullptr ? *level : LevelFigures();
  for (const auto& [key, value] : figures.get_ref<const Json::object_t&>()) {
    if (key == "method") continue;
    const std::string heading = "load_" + key;
    if (level != nullptr && value.is_number_float()) {
      row.number(heading, value.get<double>());
    } else {
      row.text(heading, level == nullptr || value.is_null() ? "" : plain_text(value));
    }
  }
}

struct CsvLayout {
  std::set<std::string_view> settings;  // the keys of those that get a column
  bool has_levels = false;
};

void add_csv_row(const FinalResult& result, const MethodFigures& figures, const Versus& versus,
                 const CsvLayout& shown, Grid& table, const LevelFigures* level = nullptr) {
  const Run& run = *result.run;
  const RunRecord& record = run.record;
  CsvRow row;
  row.count("tables_version", kTablesVersion);
  row.text("suite", result.suite);
  row.text("model", record.model.name);
  row.text("label", record.label);
  row.text("case", figures.case_id);
  row.text("method", figures.method);
  for (const FigureSpec& spec : kFigures) {
    row.figure(std::string(spec.key), spec.shown(figures), spec.unit, spec.has_interval);
  }
  row.text("compared_with", versus.run);
  row.figure("latency_ratio", versus.latency_ratio, Unit::kRatio, true);
  row.text("raw_latencies_ms", fmt::format("{:.6f}", fmt::join(figures.raw_latencies_ms, " ")));
  row.text("run", result.name);
  row.text("status", run.sealed ? "finished" : "unfinished");
  row.text("revision", record.model.revision.value_or(""));
  for (const auto& [spec, value] : list_settings(record.settings)) {
    if (shown.settings.contains(spec.key)) row.text(std::string(spec.key), plain_text(value));
  }
  row.count("concurrency", static_cast<std::size_t>(record.settings.concurrency));
  row.text("questions_id", result.questions_id);
  row.text("source_id", result.source_id);
  row.text("notes", notes_for(result, figures, versus));
  if (shown.has_levels) add_level_columns(level, row);
  table.columns = std::move(row.columns);
  table.rows.push_back(std::move(row.cells));
}

std::string tables_csv(const FinalTables& tables) {
  CsvLayout shown;
  for (const FinalResult& result : tables.runs) {
    shown.has_levels = shown.has_levels || result.summary.load;
    for (const SettingValue& setting : list_settings(result.run->record.settings)) {
      if (setting.is_shown()) shown.settings.insert(setting.spec.key);
    }
  }
  Grid table;
  for (const FinalResult& result : tables.runs) {
    if (!result.run->sealed) add_csv_row(result, {}, {}, shown, table);
    for (const MethodFigures& figures : result.summary.methods) {
      add_csv_row(result, figures, first_comparison(tables, result, figures.method), shown, table);
    }
    for (const MethodFigures& figures : result.summary.cases) add_csv_row(result, figures, {}, shown, table);
    if (!result.summary.load) continue;
    for (const LevelFigures& level : result.summary.load->levels)
      add_csv_row(result, {.method = level.method}, {}, shown, table, &level);
  }
  return to_csv(table);
}

std::string comparisons_file(const FinalTables& tables) {
  Json json = {{"tables_version", kTablesVersion}};
  json.update(comparisons_to_json(tables.comparisons));
  return dump_fixed(json) + '\n';
}

}  // namespace

std::vector<TableFile> table_files(const FinalTables& tables) {
  if (tables.runs.empty()) return {};
  return {{kMarkdownTablesFile, tables_markdown(tables)},
          {kCsvTablesFile, tables_csv(tables)},
          {kComparisonsFile, comparisons_file(tables)}};
}

std::optional<int> stated_tables_version(std::string_view name, std::string_view text) {
  // Every version keeps these.
  const std::string_view lead = name == kMarkdownTablesFile ? kMarkdownVersionLead
                                : name == kCsvTablesFile    ? "\n"
                                                            : "\"tables_version\": ";
  const std::size_t at = text.find(lead);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = text.substr(at + lead.size());
  int version = 0;
  if (std::from_chars(rest.data(), rest.data() + rest.size(), version).ec != std::errc()) return std::nullopt;
  return version;
}

}  // namespace assay
