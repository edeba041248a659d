#include "harness/analysis/summary_v1.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "harness/analysis/latencies.h"
#include "harness/base/strings.h"

// Released: nothing that comes out here may change.

namespace assay {
namespace {

// Of one method's measured rows.
struct MethodTally {
  std::size_t n = 0;
  std::size_t errors = 0;
  std::size_t at_token_limit = 0;
  std::size_t graded = 0;
  std::size_t fields = 0;
  std::size_t correct_fields = 0;
  std::size_t correct_answers = 0;
  std::size_t exact_matches = 0;
  std::size_t syntax_valid = 0;
  std::size_t schema_compliant = 0;
  std::vector<double> latencies;  // retries included

  void add(const Row& row) {
    const Grade& grade = row.grade;
    ++n;
    errors += row.error ? 1 : 0;
    at_token_limit += row.finish_reason == "length" ? 1 : 0;
    graded += grade.field_count > 0 ? 1 : 0;
    fields += static_cast<std::size_t>(grade.field_count);
    correct_fields += static_cast<std::size_t>(grade.correct_fields);
    correct_answers += grade.answer_correct.value_or(false) ? 1 : 0;
    exact_matches += grade.exact_match.value_or(false) ? 1 : 0;
    syntax_valid += grade.syntax_valid ? 1 : 0;
    schema_compliant += grade.schema_compliant ? 1 : 0;
    if (row.latency_ms) latencies.push_back(*row.latency_ms);
  }
};

std::optional<double> share(std::size_t part, std::size_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

// `tallies` has one entry for each method.
Json methods_to_json(const std::vector<std::string>& methods, std::vector<MethodTally>& tallies) {
  std::optional<double> baseline_ms;
  for (std::size_t i = 0; i < methods.size(); ++i) {
    std::ranges::sort(tallies[i].latencies);
    if (methods[i] == "baseline") baseline_ms = mean_of_sorted(tallies[i].latencies);
  }
  Json json = Json::object();
  for (std::size_t i = 0; i < methods.size(); ++i) {
    const MethodTally& tally = tallies[i];
    const std::optional<double> mean_ms = mean_of_sorted(tally.latencies);
    const bool has_speedup = methods[i] != "baseline" && baseline_ms && mean_ms > 0.0;
    json[methods[i]] = {
        {"n", tally.n},
        {"errors", tally.errors},
        {"latency_mean_ms", mean_ms},
        {"latency_median_ms", percentile(tally.latencies, 0.5)},
        {"latency_p95_ms", percentile(tally.latencies, 0.95)},
        {"latency_min_ms", mean_ms ? Json(tally.latencies.front()) : Json()},
        {"latency_max_ms", mean_ms ? Json(tally.latencies.back()) : Json()},
        {"field_accuracy", share(tally.correct_fields, tally.fields)},
        {"answer_accuracy", share(tally.correct_answers, tally.graded)},
        {"exact_match_rate", share(tally.exact_matches, tally.graded)},
        {"syntax_valid_rate", share(tally.syntax_valid, tally.n)},
        {"schema_compliant_rate", share(tally.schema_compliant, tally.n)},
        {"token_limit_rate", share(tally.at_token_limit, tally.n)},
        {"speedup", has_speedup ? Json(*baseline_ms / *mean_ms) : Json()},
    };
  }
  return json;
}

std::vector<std::string> warnings_for(const Run& run, const std::vector<MethodTally>& tallies,
                                      bool has_speedup) {
  const std::vector<std::string> methods = run.suite.methods();
  std::vector<std::string> warnings;
  auto failed_warmups = static_cast<std::size_t>(
      std::ranges::count_if(run.rows, [](const Row& row) { return row.error.has_value(); }));
  for (std::size_t i = 0; i < methods.size(); ++i) {
    const MethodTally& tally = tallies[i];
    failed_warmups -= tally.errors;
    if (tally.errors > 0) {
      warnings.push_back(fmt::format("{}: {} of {} failed; they count as wrong answers and have no latency",
                                     methods[i], tally.errors, counted(tally.n, "request")));
    }
    if (tally.at_token_limit > 0) {
      warnings.push_back(
          fmt::format("{}: {} of {} hit the token limit{}; add a worked example or raise max_new_tokens",
                      methods[i], tally.at_token_limit, counted(tally.n, "answer"),
                      has_speedup && methods[i] == "baseline" ? ", so the speed-up is not a fair one" : ""));
    }
  }
  if (failed_warmups > 0) warnings.push_back(counted(failed_warmups, "warm-up request") + " failed");
  warnings.insert(warnings.end(), run.record.route.warnings.begin(), run.record.route.warnings.end());
  return warnings;
}

}  // namespace

Json summary_v1(const Run& run) {
  const std::vector<std::string> methods = run.suite.methods();
  std::vector<MethodTally> pooled(methods.size());
  std::unordered_map<std::string_view, std::vector<MethodTally>> by_case;
  if (run.suite.report_by_case) {
    for (const Case& item : run.suite.cases) by_case[item.id].resize(methods.size());
  }
  for (const Row& row : run.rows) {
    const auto method = static_cast<std::size_t>(std::ranges::find(methods, row.method) - methods.begin());
    if (row.warmup || method == methods.size()) continue;
    pooled[method].add(row);
    if (const auto own = by_case.find(row.case_id); own != by_case.end()) own->second[method].add(row);
  }
  const Json figures = methods_to_json(methods, pooled);
  bool has_speedup = false;
  for (const Json& method : figures) has_speedup = has_speedup || !method.at("speedup").is_null();
  Json json = {
      {"format_version", 1},
      {"suite", run.suite.name},
      {"model", run.record.model.name},
      {"label", run.record.label},
      {"sha256",
       {{kRecordFile, run.record_sha256}, {kSuiteFile, run.suite_sha256}, {kRowsFile, run.rows_sha256}}},
      {"rows", run.rows.size()},
      {"methods", figures},
      {"warnings", warnings_for(run, pooled, has_speedup)},
  };
  if (!run.suite.report_by_case) return json;
  for (const Case& item : run.suite.cases) {
    json["cases"].push_back({{"case", item.id}, {"methods", methods_to_json(methods, by_case[item.id])}});
  }
  return json;
}

}  // namespace assay
