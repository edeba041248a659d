#include "harness/analysis/run_warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "harness/analysis/case_change.h"
#include "harness/analysis/latency_ratio.h"
#include "harness/analysis/usage.h"
#include "harness/base/strings.h"
#include "harness/suite/impossible_answers.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

using Warnings = std::vector<std::string>;

// As in `5 cases ("a", "b", "c", ...)`.
std::string cases_named(const std::vector<std::string_view>& ids) {
  constexpr std::size_t kMostNamed = 3;
  constexpr std::size_t kLongestId = 40;
  std::string names;
  for (const std::string_view id : std::span(ids).first(std::min(ids.size(), kMostNamed))) {
    names += fmt::format("{}\"{}\"", names.empty() ? "" : ", ", abbreviate(id, kLongestId));
  }
  return fmt::format("{} ({}{})", counted(ids.size(), "case"), names, ids.size() > kMostNamed ? ", ..." : "");
}

void warn_of_requests(const MethodOfRun& side, Warnings& warnings) {
  const Run& run = side.run();
  RowRefs rows;
  for (const Case& item : side.index->cases()) std::ranges::copy(side.rows(item), std::back_inserter(rows));
  const auto warn = [&](std::string_view noun, const auto& holds, std::string_view what) {
    if (const auto count = std::ranges::count_if(rows, [&](const Row* row) { return holds(*row); })) {
      warnings.push_back(
          fmt::format("{}: {} of {} {}", side.method, count, counted(rows.size(), noun), what));
    }
  };
  const std::vector<std::string> methods = run.suite.methods();
  const bool has_speedup = methods.size() > 1 && std::ranges::count(methods, kBaseline) > 0;
  warn(
      "request", [](const Row& row) { return row.error.has_value(); },
      "failed; they count as wrong answers and have no latency");
  const auto reasoned = [](const Row& row) { return !row.error && row.server && row.server->has_reasoned; };
  const std::string_view unfair = has_speedup ? ", so the speed-up is not a fair one" : "";
  warn(
      "answer", [&](const Row& row) { return hit_token_limit(row) && !reasoned(row); },
      fmt::format("hit the token limit{}; add a worked example or raise max_new_tokens", unfair));
  warn(
      "answer", [&](const Row& row) { return hit_token_limit(row) && reasoned(row); },
      fmt::format("hit the token limit because reasoning used it up{}; raise max_new_tokens", unfair));
  warn(
      "answer", [&](const Row& row) { return !hit_token_limit(row) && reasoned(row); },
      "came after reasoning, whose time and tokens are counted");
  warn(
      "request", [](const Row& row) { return row.finish_reason == kRefusal; },
      "got a refusal from the model, which counts as a wrong answer");
  if (run.record.route.price && needs_model(side.method)) {
    warn(
        "answer", [](const Row& row) { return !row.error && !is_counted(row); },
        "came without counts of tokens, and the costs leave them out");
  }
  const std::string_view first_model = run.record.route.detail(kReplyModelDetail);
  warn(
      "answer",
      [&](const Row& row) {
        return row.server && !row.server->model.empty() && !first_model.empty() &&
               row.server->model != first_model;
      },
      fmt::format("came from another model than {}; each row's reply_model names it", first_model));
  warn("request", [](const Row& row) { return retries_of(row) > 0; }, "had to be sent again");
  warn(
      "request", [&](const Row& row) { return hit_unwanted_cache(run, row); },
      "hit the server's prefix cache; start the server with it off");
}

void warn_of_repeats(const MethodOfRun& side, Warnings& warnings) {
  const std::vector<UnstableCase> unstable = unstable_cases(side);
  std::vector<std::string_view> ids;
  for (const UnstableCase& item : unstable) {
    if (item.answer_changed) ids.push_back(item.case_id);
  }
  if (ids.empty()) return;
  warnings.push_back(fmt::format("{}: repeats gave different answers in {}", side.method, cases_named(ids)));
}

void warn_of_cases(const IndexedRun& index, Warnings& warnings) {
  std::vector<std::string_view> own_examples;
  for (const Case& item : index.cases()) {
    if (index.is_own_example(item)) own_examples.push_back(item.id);
  }
  if (!own_examples.empty()) {
    warnings.push_back(
        fmt::format("left out of the accuracies: {} whose text is one of its own worked examples",
                    cases_named(own_examples)));
  }
  if (index.count_units() < index.cases().size()) {
    warnings.push_back(fmt::format("the {} cases hold {}; equal cases count once in intervals and tests",
                                   index.cases().size(), counted(index.count_units(), "distinct question")));
  }
  std::ranges::copy(impossible_answers(index.run().suite), std::back_inserter(warnings));
}

}  // namespace

std::vector<std::string> run_warnings(const IndexedRun& index) {
  const Run& run = index.run();
  Warnings warnings;
  for (const std::string& method : run.suite.methods()) {
    warn_of_requests({&index, method}, warnings);
    warn_of_repeats({&index, method}, warnings);
  }
  if (const auto failed =
          std::ranges::count_if(run.rows, [](const Row& row) { return row.warmup && row.error; })) {
    warnings.push_back(counted(static_cast<std::size_t>(failed), "warm-up request") + " failed");
  }
  warn_of_cases(index, warnings);
  std::ranges::copy(run.record.route.warnings, std::back_inserter(warnings));
  return warnings;
}

}  // namespace assay
