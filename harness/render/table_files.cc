#include "harness/render/table_files.h"

#include <fmt/ranges.h>

#include <charconv>

#include "harness/analysis/comparison_json.h"
#include "harness/analysis/fixed_json.h"
#include "harness/analysis/row_estimates.h"
#include "harness/render/table.h"
#include "harness/render/tables_markdown.h"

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
  void estimate(const std::string& heading, const Estimate& value) {
    number(heading, value.value);
    number(heading + "_low", value.low);
    number(heading + "_high", value.high);
  }

  std::vector<Column> columns;
  std::vector<std::string> cells;
};

std::string notes_for(const FinalResult& result, const MethodFigures& figures, bool with_warnings) {
  std::vector<std::string> notes;
  if (with_warnings) notes = result.warnings;
  if (figures.speedup_inflated) notes.emplace_back("the baseline hit the token limit");
  if (!figures.raw_latencies.empty()) {
    notes.push_back(fmt::format("no p95 from fewer than {} latencies", kFewestRowsForP95));
  }
  for (const std::string& reason : interval_reasons({&figures, 1})) notes.push_back(reason);
  return fmt::to_string(fmt::join(notes, "; "));
}

void add_csv_row(const FinalResult& result, const std::string& case_id, const MethodFigures& figures,
                 Table& table) {
  const Run& run = *result.run;
  const RunRecord& record = run.record;
  const Execution& execution = record.settings.execution;
  const MethodStats& stats = figures.stats;
  const auto if_finished = [&](std::size_t count) {
    return run.sealed ? std::optional(count) : std::nullopt;
  };
  CsvRow row;
  row.count("tables_version", kTablesVersion);
  row.text("suite", record.suite.name);
  row.text("model", record.model.name);
  row.text("label", record.label);
  row.text("case", case_id);
  row.text("method", figures.method);
  row.count("n", if_finished(stats.n));
  row.count("errors", if_finished(stats.errors));
  row.number("latency_mean_ms", stats.latency_mean_ms);
  row.number("latency_median_ms", stats.latency_median_ms);
  row.number("latency_p95_ms", stats.latency_p95_ms);
  row.number("latency_min_ms", stats.latency_min_ms);
  row.number("latency_max_ms", stats.latency_max_ms);
  row.estimate("speedup", figures.speedup);
  row.estimate("field_accuracy", figures.field_accuracy);
  row.estimate("answer_accuracy", figures.answer_accuracy);
  row.number("exact_match_rate", stats.exact_match_rate);
  row.number("syntax_valid_rate", stats.syntax_valid_rate);
  row.number("schema_compliant_rate", stats.schema_compliant_rate);
  row.number("token_limit_rate", stats.token_limit_rate);
  row.count("slow_rows", if_finished(figures.slow_rows));
  row.text("raw_latencies_ms", fmt::format("{:.6f}", fmt::join(figures.raw_latencies, " ")));
  row.text("run", result.name);
  row.text("status", run.sealed ? "finished" : "unfinished");
  row.text("revision", record.model.revision.value_or(""));
  row.text("device", execution.device);
  row.text("dtype", execution.dtype);
  row.text("attention", execution.attention);
  row.text("kernels", execution.kernels);
  row.text("threads", std::to_string(execution.threads));
  row.text("candidate_encoding", record.settings.candidate_encoding);
  row.text("prefix_cache", execution.prefix_cache ? "true" : "false");
  row.text("questions_id", result.questions_id);
  row.text("source_id", result.source_id);
  row.text("notes", notes_for(result, figures, case_id.empty() || result.methods.empty()));
  table.columns = std::move(row.columns);
  table.rows.push_back(std::move(row.cells));
}

std::string tables_csv(const FinalTables& tables) {
  Table table;
  for (const FinalResult& result : tables.runs) {
    if (!result.run->sealed) add_csv_row(result, "", {}, table);
    for (const MethodFigures& figures : result.methods) add_csv_row(result, "", figures, table);
    for (const CaseFigures& item : result.cases) {
      for (const MethodFigures& figures : item.methods) add_csv_row(result, item.case_id, figures, table);
    }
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
  return {{kMarkdownTablesFile, tables_markdown(tables, kTablesVersion)},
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
