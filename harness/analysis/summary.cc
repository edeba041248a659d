#include "harness/analysis/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "harness/analysis/fixed_json.h"
#include "harness/base/strings.h"
#include "harness/suite/method.h"

// Stored runs are audited against these bytes, the warnings' words included. To change anything here, add
// a format version and keep this one.

namespace assay {
namespace {

// `rows` has one entry for each method.
std::vector<MethodResult> compare_methods(const std::vector<std::string>& methods,
                                          const std::vector<RowRefs>& rows) {
  std::vector<MethodResult> results;
  results.reserve(methods.size());
  for (std::size_t i = 0; i < methods.size(); ++i) results.push_back({methods[i], method_stats(rows[i])});
  const auto baseline = std::ranges::find(results, kBaseline, &MethodResult::method);
  for (MethodResult& result : results) {
    if (baseline == results.end() || result.method == kBaseline) continue;
    result.speedup = speedup(baseline->stats, result.stats);
    result.speedup_inflated = result.speedup && baseline->stats.at_token_limit > 0;
  }
  return results;
}

std::vector<std::string> warnings_for(const Run& run, const Summary& summary) {
  std::vector<std::string> warnings;
  const bool inflated = std::ranges::any_of(summary.methods, &MethodResult::speedup_inflated);
  std::size_t failed_warmups = summary.failed_rows;
  for (const auto& [method, stats, ratio, is_inflated] : summary.methods) {
    failed_warmups -= stats.errors;
    if (stats.errors > 0) {
      warnings.push_back(fmt::format("{}: {} of {} failed; they count as wrong answers and have no latency",
                                     method, stats.errors, counted(stats.n, "request")));
    }
    if (stats.at_token_limit > 0) {
      warnings.push_back(
          fmt::format("{}: {} of {} hit the token limit{}; add a worked example or raise max_new_tokens",
                      method, stats.at_token_limit, counted(stats.n, "answer"),
                      inflated && method == kBaseline ? ", so the speed-up is not a fair one" : ""));
    }
  }
  if (failed_warmups > 0) warnings.push_back(counted(failed_warmups, "warm-up request") + " failed");
  std::ranges::copy(run.record.route.warnings, std::back_inserter(warnings));
  return warnings;
}

Json methods_to_json(const std::vector<MethodResult>& results) {
  Json json = Json::object();
  for (const MethodResult& result : results) {
    const MethodStats& stats = result.stats;
    json[result.method] = {
        {"n", stats.n},
        {"errors", stats.errors},
        {"latency_mean_ms", stats.latency_mean_ms},
        {"latency_median_ms", stats.latency_median_ms},
        {"latency_p95_ms", stats.latency_p95_ms},
        {"latency_min_ms", stats.latency_min_ms},
        {"latency_max_ms", stats.latency_max_ms},
        {"field_accuracy", stats.field_accuracy},
        {"answer_accuracy", stats.answer_accuracy},
        {"exact_match_rate", stats.exact_match_rate},
        {"syntax_valid_rate", stats.syntax_valid_rate},
        {"schema_compliant_rate", stats.schema_compliant_rate},
        {"token_limit_rate", stats.token_limit_rate},
        {"speedup", result.speedup},
    };
  }
  return json;
}

}  // namespace

std::vector<CaseResults> results_by_case(const Run& run) {
  const std::vector<std::string> methods = run.suite.methods();
  std::unordered_map<std::string_view, std::vector<RowRefs>> rows_by_case;
  for (const Case& item : run.suite.cases) rows_by_case[item.id].resize(methods.size());
  for (std::size_t i = 0; i < methods.size(); ++i) {
    for (const Row* row : measured_rows(run.rows, methods[i])) {
      if (const auto found = rows_by_case.find(row->case_id); found != rows_by_case.end()) {
        found->second[i].push_back(row);
      }
    }
  }
  std::vector<CaseResults> results;
  results.reserve(run.suite.cases.size());
  for (const Case& item : run.suite.cases) {
    results.push_back({item.id, compare_methods(methods, rows_by_case[item.id])});
  }
  return results;
}

Summary summarise(const Run& run) {
  const std::vector<std::string> methods = run.suite.methods();
  std::vector<RowRefs> rows;
  rows.reserve(methods.size());
  for (const std::string& method : methods) rows.push_back(measured_rows(run.rows, method));
  Summary summary{.methods = compare_methods(methods, rows)};
  if (run.suite.report_by_case) summary.cases = results_by_case(run);
  summary.failed_rows = static_cast<std::size_t>(
      std::ranges::count_if(run.rows, [](const Row& row) { return row.error.has_value(); }));
  summary.warnings = warnings_for(run, summary);
  return summary;
}

std::string summary_file(const Run& run) {
  const Summary summary = summarise(run);
  Json json = {
      {"format_version", run.record.format_version},
      {"suite", run.suite.name},
      {"model", run.record.model.name},
      {"label", run.record.label},
      {"sha256",
       {{kRecordFile, run.record_sha256}, {kSuiteFile, run.suite_sha256}, {kRowsFile, run.rows_sha256}}},
      {"rows", run.rows.size()},
      {"methods", methods_to_json(summary.methods)},
      {"warnings", summary.warnings},
  };
  for (const CaseResults& item : summary.cases) {
    json["cases"].push_back({{"case", item.case_id}, {"methods", methods_to_json(item.methods)}});
  }
  return dump_fixed(json) + '\n';
}

}  // namespace assay
