// Runs that no runner made.
#pragma once

#include <string>
#include <vector>

#include "harness/record/run.h"

namespace assay {

inline constexpr const char* kRight = R"({"x": 1, "y": true})";
inline constexpr const char* kWrong = R"({"x": 2, "y": true})";
inline constexpr const char* kOtherWrong = R"({"x": 3, "y": false})";

// Cases "0", "1", ... that expect kRight, each with the same answer in every repeat. A token is a byte.
inline Run run_answering(const std::vector<std::string>& texts, int repeats = 1) {
  Run run{.sealed = true};
  run.record.sittings.emplace_back();
  run.record.settings.dtype = "float32";
  run.record.route.timed_by = "runner";
  run.suite.settings.methods = std::vector<std::string>{"baseline"};
  run.suite.schema = std::make_shared<const Json>(Json::parse(R"({"type": "object"})"));
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string id = std::to_string(i);
    run.suite.cases.push_back({id,
                               "context " + id,
                               run.suite.schema,
                               run.suite.examples,
                               Json::parse(kRight),
                               {{"parity", i % 2 == 0 ? "even" : "odd"}}});
  }
  const Grader grader(run.suite);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const Case& item = run.suite.cases[i];
      run.rows.push_back({.case_id = item.id,
                          .method = "baseline",
                          .repeat = repeat,
                          .latency_ms = 10.0 + static_cast<double>(i),
                          .text = texts[i],
                          .prompt_tokens = 20,
                          .input_sha256 = "hash " + item.id,
                          .grade = grader.grade(item, texts[i]),
                          .tokens = TokenIds(texts[i].begin(), texts[i].end())});
    }
  }
  return run;
}

inline void fail_row(Row& row) {
  row.error = "out of memory";
  row.text.clear();
  row.latency_ms.reset();
  row.tokens.reset();
  row.grade = {.field_count = 2, .answer_correct = false, .exact_match = false};
}

}  // namespace assay
