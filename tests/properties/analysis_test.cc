// The statistics and comparisons of random runs.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "harness/analysis/comparison_json.h"
#include "harness/analysis/quality.h"
#include "harness/analysis/runs_in_memory_test.h"
#include "harness/base/random.h"
#include "harness/render/run_text.h"
#include "harness/render/table_files.h"
#include "harness/suite/method.h"
#include "tests/properties/property.h"

namespace assay {
namespace {

constexpr int kMostCases = 16;  // on both sides of the fewest that get an interval and a fitted temperature
constexpr std::array kAnswers = {kRight,        kRight,   kWrong, kOtherWrong, R"({"y":true,"x":1.0})",
                                 R"({"x": 1})", "{broken"};

// Sevenths have no exact double, so that a sum of these depends on its order.
double draw_sevenths(int most) { return draw_between(1, 7 * most) / 7.0; }

FieldScores draw_scores(const char* name, const std::vector<Json>& values) {
  FieldScores field{name};
  for (const Json& value : values) {
    // Near ties, so that some decisions are fragile.
    field.values.push_back(
        {value, one_time_in(3) ? -1 - (draw_sevenths(1) / 100) : -draw_sevenths(8), draw_between(1, 3)});
  }
  return field;
}

Row draw_row(const Case& item, const std::string& method, const Grader& grader) {
  Row row{.case_id = item.id,
          .method = method,
          .latency_ms = draw_sevenths(1000),
          .prompt_tokens = 20,
          .input_sha256 = item.context};
  if (one_time_in(12)) {
    fail_row(row);
  } else if (is_scoring(method)) {
    row.scores = {draw_scores("x", {Json(1), Json(2), Json(30)}),
                  draw_scores("y", {Json(true), Json(false)})};
    row.text = answer_from_scores(row.scores, std::vector<Field>{{"x"}, {"y"}});
  } else {
    row.text = draw_from(kAnswers);
    row.tokens.emplace(row.text.begin(), row.text.end());
    if (one_time_in(6)) row.tokens->push_back(0);  // the same text from other tokens
    row.finish_reason = one_time_in(6) ? "length" : "stop";
  }
  row.grade = grader.grade(item, row.text);
  return row;
}

// Some of kMostCases questions that all runs share. Under another tokenizer they have other ids too.
Suite draw_suite(bool other_tokenizer) {
  Suite suite{.name = "drawn", .report_by_case = one_time_in(5)};
  suite.settings.methods = std::vector<std::string>{"baseline", "constrained", "grammar"};
  suite.schema = std::make_shared<const Json>(Json::parse(
      R"({"type": "object", "properties": {"x": {"enum": [1, 2, 30]}, "y": {"type": "boolean"}},
          "required": ["x", "y"], "additionalProperties": false})"));
  const std::array expected = {kRight, kRight, kWrong, R"({"y": false})", "{}"};
  for (int i = 0, count = draw_between(1, kMostCases); i < count; ++i) {
    if (i > 0 && one_time_in(6)) continue;
    Case& item = suite.cases.emplace_back(Case{.id = std::to_string(other_tokenizer ? kMostCases - i : i),
                                               .context = fmt::format("question {}", i),
                                               .schema = suite.schema,
                                               .examples = suite.examples});
    item.expected = Json::parse(expected.at(i % expected.size()));
    if (!one_time_in(4)) item.tags["kind"] = draw_from(std::array{"a", "b"});
  }
  return suite;
}

// Wrapped so that rapidcheck finds how to print it.
struct DrawnRun {
  Run run;
};

std::ostream& operator<<(std::ostream& out, const DrawnRun& drawn) {
  for (const Row& row : drawn.run.rows) out << encode_row(row);
  return out;
}

DrawnRun draw_run() {
  const bool other_tokenizer = one_time_in(3);
  Run run{.suite = draw_suite(other_tokenizer), .sealed = !one_time_in(4)};
  run.record.model.tokenizer_sha256 = other_tokenizer ? "other" : "usual";
  run.record.settings.dtype = draw_from(std::array{"float32", "float16"});
  const Grader grader(run.suite);
  for (int round = 0, repeats = draw_between(1, 3); round <= repeats; ++round) {
    for (const Case& item : run.suite.cases) {
      for (const std::string& method : run.suite.methods()) {
        if (!run.sealed && one_time_in(8)) continue;
        Row& row = run.rows.emplace_back(draw_row(item, method, grader));
        row.warmup = round == 0;
        row.repeat = std::max(round - 1, 0);
      }
    }
  }
  return {run};
}

Json comparison(const Run& a, const Run& b) {
  return comparisons_to_json(std::array{compare_pair({"a", &a}, {"b", &b})});
}

// All that any command works out from rows. The files round their figures; the JSON keeps every bit.
std::map<std::string, std::string> statistics_of(const Run& run, const Run& other) {
  const IndexedRun index(run);
  const Summary summary = summarise(index);
  const Quality quality = quality_of(index);
  std::map<std::string, std::string> all = {
      {"summary.json", summary_file(run)},
      {"run", render_run(run, summary, compare_within({"a", &run}), quality)},
      {"quality", dump_compact(quality_to_json(quality))},
      {"diff of two runs", dump_compact(comparison(run, other))},
      {"diff of one run", dump_compact(comparisons_to_json(std::array{compare_within({"a", &run})}))}};
  for (const MethodFigures& line : summary.lines()) {
    for (const FigureSpec& spec : kFigures) {
      const Figure& figure = line.*spec.member;
      all[fmt::format("{} of {} {}", spec.key, line.method, line.case_id)] =
          dump_compact(Json::array({figure.value, figure.low, figure.high}));
    }
  }
  for (const TableFile& file : table_files(make_final_tables({&run, 1}))) all.emplace(file.name, file.text);
  return all;
}

TEST(Statistics, DoNotDependOnTheOrderOfTheRows) {
  check_property(100, [] {
    DrawnRun a = *rc::gen::exec(draw_run);
    DrawnRun b = *rc::gen::exec(draw_run);
    const auto before = statistics_of(a.run, b.run);
    Random random(draw_between(0, 1'000'000));
    random.shuffle(a.run.rows);
    random.shuffle(b.run.rows);
    for (const auto& [name, after] : statistics_of(a.run, b.run)) {
      RC_ASSERT(std::pair(name, after) == std::pair(name, before.at(name)));
    }
  });
}

// What a pair of `diff --json` counts, by key. With `swap`, under the keys that the other side would use.
std::map<std::string, Json> counts_of(const Json& counts, bool swap) {
  static const std::map<std::string, std::string> kOpposites = {{"correct_to_wrong", "wrong_to_correct"},
                                                                {"wrong_to_correct", "correct_to_wrong"},
                                                                {"correct_a", "correct_b"},
                                                                {"correct_b", "correct_a"},
                                                                {"only_in_a", "only_in_b"},
                                                                {"only_in_b", "only_in_a"},
                                                                {"unstable_a", "unstable_b"},
                                                                {"unstable_b", "unstable_a"}};
  std::map<std::string, Json> seen;
  for (const auto& [key, value] : counts.get_ref<const Json::object_t&>()) {
    Json& kept = seen[swap && kOpposites.contains(key) ? kOpposites.at(key) : key];
    if (key == "tags" || key == "fields") {
      for (const Json& part : value) kept.push_back(counts_of(part, swap));
    } else if (key == "changes" || key == "fragile") {
      kept = value.size();
    } else if (!value.is_object()) {  // not an estimate
      kept = value;
    }
  }
  return seen;
}

// Whether `back` is `there` under `mirror`, which turns an interval round.
bool mirrors(const Json& there, const Json& back, const char* figure, const char* opposite,
             double (*mirror)(double)) {
  if (there.at(figure).is_null() || back.at(opposite).is_null()) return there.at(figure) == back.at(opposite);
  const auto found = back.at(opposite).get<double>();
  return std::abs(mirror(there.at(figure).get<double>()) - found) <= 1e-9 * (1 + std::abs(found));
}

TEST(Diff, SwappingItsSidesSwapsItsCounts) {
  int lopsided = 0;
  check_property(150, [&] {
    const DrawnRun a = *rc::gen::exec(draw_run);
    const DrawnRun b = *rc::gen::exec(draw_run);
    const Json there = comparison(a.run, b.run).at("pairs");
    const Json back = comparison(b.run, a.run).at("pairs");
    RC_ASSERT(there.size() == back.size());
    for (std::size_t i = 0; i < there.size(); ++i) {
      RC_ASSERT(dump_compact(counts_of(there[i], true)) == dump_compact(counts_of(back[i], false)));
      const auto negative = [](double difference) { return -difference; };
      RC_ASSERT(mirrors(there[i].at("accuracy_difference"), back[i].at("accuracy_difference"), "value",
                        "value", negative));
      for (const auto& [figure, opposite] : {std::pair("value", "value"), {"low", "high"}, {"high", "low"}}) {
        const bool is_reciprocal = mirrors(there[i].at("latency_ratio"), back[i].at("latency_ratio"), figure,
                                           opposite, [](double ratio) { return 1 / ratio; });
        RC_ASSERT(is_reciprocal);
      }
      if (there[i].at("correct_to_wrong") != there[i].at("wrong_to_correct")) ++lopsided;
    }
  });
  EXPECT_GT(lopsided, 0) << "no draw could have shown a fault";
}

}  // namespace
}  // namespace assay
