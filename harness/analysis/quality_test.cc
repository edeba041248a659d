#include "harness/analysis/quality.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <memory>

#include "harness/analysis/probabilities.h"
#include "harness/analysis/runs_in_memory_test.h"
#include "harness/base/files.h"
#include "harness/base/random.h"
#include "harness/base/strings.h"
#include "tests/support/folders.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// tools/check_metrics.py wrote the file: a line for the suite, one for scikit-learn's results, then the rows.
struct Oracle {
  assay::Run run;
  Json results;
};

Row oracle_row(const Json& json, int repeat) {
  Row row{.case_id = json.at("case"),
          .method = json.at("method"),
          .repeat = repeat,
          .warmup = json.at("warmup"),
          .text = json.at("text")};
  if (json.contains("error")) row.error = json.at("error").get<std::string>();
  const Json scores = json.value("scores", Json::object());
  for (const auto& [name, values] : scores.get_ref<const Json::object_t&>()) {
    row.scores.push_back({name});
    for (const Json& score : values) {
      row.scores.back().values.push_back(
          {score.at("value"), score.at("log_likelihood").get<double>(), score.at("token_count").get<int>()});
    }
  }
  return row;
}

Oracle read_oracle() {
  const std::string text = read_text_file(source_path("tests/fixtures/scikit-learn-metrics.jsonl"));
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  const Json suite = Json::parse(lines.at(0));
  Oracle oracle{.results = Json::parse(lines.at(1))};
  for (const Json& item : suite.at("cases")) {
    oracle.run.suite.cases.push_back(
        {.id = item.at("id"),
         .context = item.at("id"),
         .schema = std::make_shared<const Json>(item.value("schema", suite.at("schema"))),
         .expected = item.at("expected")});
  }
  for (std::size_t i = 2; i < lines.size(); ++i)
    oracle.run.rows.push_back(oracle_row(Json::parse(lines[i]), static_cast<int>(i)));
  return oracle;
}

// One boolean field. Each case is the probability of true, and the label.
assay::Run flag_run(const std::vector<std::pair<double, bool>>& cases, int repeats = 1, double allowed = 1) {
  assay::Run run;
  run.suite.settings.methods = std::vector<std::string>{"constrained"};
  run.suite.schema = std::make_shared<const Json>(Json::object());
  for (const auto& [of_true, label] : cases) {
    const std::string id = std::to_string(run.suite.cases.size());
    run.suite.cases.push_back(
        {.id = id, .context = id, .schema = run.suite.schema, .expected = Json::object({{"flag", label}})});
    const FieldScores scores{
        "flag", {{true, std::log(of_true * allowed), 1}, {false, std::log((1 - of_true) * allowed), 1}}};
    for (int repeat = 0; repeat < repeats; ++repeat)
      run.rows.push_back({.case_id = id, .method = "constrained", .repeat = repeat, .scores = {scores}});
  }
  return run;
}

// `right` of `all` cases, half of them true, are answered correctly, each with the same confidence.
std::vector<std::pair<double, bool>> equally_sure(double confidence, int right, int all) {
  std::vector<std::pair<double, bool>> cases;
  for (int i = 0; i < all; ++i) {
    const bool label = i % 2 == 0;
    cases.emplace_back(label == (i < right) ? confidence : 1 - confidence, label);
  }
  return cases;
}

MethodQuality only_method(const assay::Run& run) { return quality_of(IndexedRun(run)).methods.at(0); }

Calibration calibration(const assay::Run& run) { return only_method(run).overall.scores.value().calibration; }

TEST(Probabilities, AreASoftmaxWithAMarginAndTheAllowedTotal) {
  const FieldScores field{"f", {{"a", std::log(0.1)}, {"b", std::log(0.3)}, {"c", std::log(0.1)}}};
  const FieldProbabilities plain = probabilities_of(field);
  EXPECT_THAT(plain.options,
              ElementsAre(DoubleNear(0.2, 1e-12), DoubleNear(0.6, 1e-12), DoubleNear(0.2, 1e-12)));
  EXPECT_EQ(plain.best, 1U);
  EXPECT_NEAR(plain.margin, 0.4, 1e-12);
  EXPECT_NEAR(plain.allowed, 0.5, 1e-12);
}

TEST(Probabilities, SurviveUnderflowATieAndALoneOption) {
  const FieldProbabilities tie = probabilities_of({"f", {{"a", -5000}, {"b", -5000}, {"c", -1e300}}});
  EXPECT_THAT(tie.options, ElementsAre(0.5, 0.5, 0));
  EXPECT_EQ(tie.best, 0U);
  EXPECT_EQ(tie.margin, 0);
  EXPECT_EQ(tie.allowed, 0);
  EXPECT_EQ(probabilities_of({"f", {{"a", -3}}}).margin, 1);
}

TEST(Probabilities, NormalisingCanOverturnAShortWinner) {
  // Per token: -2, -1, -1.75. Per byte: -2/4, -3/6, -3.5/8.
  const FieldScores field{"f", {{"no", -2, 1}, {"nope", -3, 3}, {"부산", -3.5, 2}}};
  EXPECT_EQ(normalised_choice(field, Normalisation::kPerToken), 1U);
  EXPECT_EQ(normalised_choice(field, Normalisation::kPerByte), 2U);
}

TEST(Quality, AgreesWithScikitLearn) {
  const Oracle oracle = read_oracle();
  Json found = quality_to_json(quality_of(IndexedRun(oracle.run)));
  for (Json& method : found["methods"]) {
    for (Json& field : method["fields"]) {
      Json counts = Json::object();
      for (const Json& item : field["confusions"]) {
        counts[item.at("expected").dump() + " as " +
               (item.contains("given") ? item.at("given").dump() : "(invalid)")] = item.at("count");
      }
      field["confusion_counts"] = counts;
    }
  }
  const Json due = oracle.results.flatten();
  ASSERT_GT(due.size(), 400U);
  for (const auto& [path, value] : due.get_ref<const Json::object_t&>()) {
    const Json& ours = found.at(Json::json_pointer(path));
    if (value.is_number_float()) {
      const double tolerance = path.find("/fitted/") == std::string::npos ? 1e-12 : 1e-6;
      EXPECT_NEAR(ours.get<double>(), value.get<double>(), tolerance) << path;
    } else {
      EXPECT_EQ(ours, value) << path;
    }
  }
}

TEST(Quality, DoesNotDependOnTheOrderOfTheRows) {
  Oracle oracle = read_oracle();
  const Json before = quality_to_json(quality_of(IndexedRun(oracle.run)));
  Random(1).shuffle(oracle.run.rows);
  EXPECT_EQ(quality_to_json(quality_of(IndexedRun(oracle.run))), before);
}

TEST(Quality, FalseToEveryRareFlagDoesNotPassForSkill) {
  std::vector<std::pair<double, bool>> cases(50, {0.1, false});
  cases[3].second = cases[30].second = true;
  const MethodQuality method = only_method(flag_run(cases));
  const FieldQuality& flag = method.fields.at(0);
  EXPECT_EQ(flag.accuracy.value, 0.96);
  EXPECT_EQ(flag.floor, 0.96);
  EXPECT_EQ(flag.majority_label.value(), Json(false));
  EXPECT_EQ(flag.over_floor.value, 0);
  EXPECT_NEAR(flag.macro_f1.value(), 48.0 / 98, 1e-12);
  EXPECT_THAT(method.warnings,
              ElementsAre(AllOf(HasSubstr("constrained"), HasSubstr("96.0%, does not beat"))));
}

TEST(Quality, ALeadOverTheFloorMustBeMoreThanChance) {
  EXPECT_THAT(only_method(flag_run(equally_sure(0.8, 11, 20))).warnings,
              ElementsAre(HasSubstr("within chance")));
  EXPECT_THAT(only_method(flag_run(equally_sure(0.8, 90, 100))).warnings, IsEmpty());
  EXPECT_THAT(only_method(flag_run(equally_sure(0.8, 1, 1))).warnings, IsEmpty()) << "one case has no floor";
}

TEST(Quality, AGoodFieldDoesNotHideOneAtItsFloor) {
  assay::Run run = flag_run(equally_sure(0.8, 100, 100));
  for (Case& item : run.suite.cases) item.expected["rare"] = item.id == "7";
  for (Row& row : run.rows) row.scores.push_back({"rare", {{true, -3}, {false, -0.1}}});
  EXPECT_THAT(only_method(run).warnings, ElementsAre(HasSubstr("on \"rare\" it does not beat")));
}

TEST(Quality, WarnsWhenTheAllowedValuesGetUnderOnePercent) {
  EXPECT_THAT(only_method(flag_run(equally_sure(0.8, 90, 100), 1, 0.011)).warnings, IsEmpty());
  assay::Run run = flag_run(equally_sure(0.8, 90, 100), 1, 0.009);
  EXPECT_THAT(only_method(run).warnings,
              ElementsAre(AllOf(HasSubstr("\"flag\" under 1%"), HasSubstr("worked example"))));
  run.suite.settings.candidate_encoding = "split";
  EXPECT_THAT(only_method(run).warnings, ElementsAre(HasSubstr("--candidate-encoding joint")));
}

TEST(Quality, RepeatsAreNoFurtherEvidence) {
  const auto cases = equally_sure(0.9, 14, 20);
  const FieldQuality once = only_method(flag_run(cases)).overall;
  const FieldQuality often = only_method(flag_run(cases, 8)).overall;
  EXPECT_EQ(often.cases, 20U);
  EXPECT_EQ(often.accuracy.low.value(), once.accuracy.low.value());
  EXPECT_EQ(often.over_floor.high.value(), once.over_floor.high.value());
  // A repeat in another fold would leak its case's label into the fit.
  EXPECT_THAT(
      calibration(flag_run(cases, 8)).fitted.value().fold_temperatures,
      testing::Pointwise(DoubleNear(1e-6), calibration(flag_run(cases)).fitted.value().fold_temperatures));
  EXPECT_FALSE(calibration(flag_run(equally_sure(0.9, 3, 4), 50)).fitted);
}

TEST(Quality, CopiesOfACaseAreNoFurtherEvidence) {
  assay::Run run = flag_run(equally_sure(0.9, 30, 40));
  EXPECT_TRUE(only_method(run).overall.accuracy.low);
  for (std::size_t i = 0; i < 40; ++i) run.suite.cases[i].context = std::to_string(i % 4);
  const FieldQuality overall = only_method(run).overall;
  EXPECT_EQ(overall.accuracy.value, 0.75);
  EXPECT_FALSE(overall.accuracy.low || overall.over_floor.low);
  EXPECT_FALSE(overall.scores.value().calibration.fitted) << "four texts do not fill five folds";
}

TEST(Quality, AFieldWithOneCaseHasNoFloorAndNorHasItsPool) {
  assay::Run run = flag_run(equally_sure(0.8, 9, 10));
  run.suite.cases[0].expected["lone"] = true;
  const MethodQuality method = only_method(run);
  EXPECT_EQ(method.fields.at(0).floor, 0.5);
  EXPECT_FALSE(method.fields.at(1).floor || method.overall.floor || method.overall.over_floor.value);
}

TEST(Quality, AFailedRowIsWrongAndHasNoProbability) {
  assay::Run run = flag_run(equally_sure(0.8, 4, 4));
  fail_row(run.rows[0]);
  run.rows[0].scores.clear();
  const FieldQuality flag = only_method(run).fields.at(0);
  EXPECT_EQ(flag.accuracy.value, 0.75);
  EXPECT_EQ(flag.invalid, 1U);
  EXPECT_EQ(flag.scores.value().calibration.forecasts, 3U);
  EXPECT_EQ(flag.scores.value().per_byte.accuracy, 0.75);
}

TEST(Quality, AnOpenFieldLeavesItsNeighbourClosed) {
  assay::Run run =
      run_answering({R"({"x": {"b": 2.0, "a": 1}, "y": "yes"})", R"({"x": {"a": 1, "b": 2}, "y": true})"});
  for (Case& item : run.suite.cases) {
    item.schema =
        std::make_shared<const Json>(Json::parse(R"({"properties": {"x": {}, "y": {"type": "boolean"}}})"));
  }
  const MethodQuality method = only_method(run);
  ASSERT_EQ(method.fields.at(0).confusions.size(), 1U) << "both give the same object";
  EXPECT_EQ(method.fields.at(0).invalid, 0U);
  EXPECT_EQ(method.fields.at(1).invalid, 1U);
  EXPECT_FALSE(method.overall.scores);
}

TEST(Quality, NothingGradedGivesNoFigures) {
  assay::Run run = flag_run(equally_sure(0.8, 4, 4));
  for (Case& item : run.suite.cases) item.expected = Json::object();
  EXPECT_EQ(quality_to_json(quality_of(IndexedRun(run))), Json::parse(R"({"methods": {}})"));
}

TEST(Quality, RowsWithoutTokenCountsHaveNoPerTokenFigure) {
  assay::Run run = flag_run(equally_sure(0.8, 4, 4));
  EXPECT_TRUE(only_method(run).overall.scores.value().per_token);
  run.rows[2].scores[0].values[1].token_count.reset();
  EXPECT_FALSE(only_method(run).overall.scores.value().per_token);
}

TEST(Calibration, AnOverconfidentModelGetsTheTemperatureThatAlgebraGives) {
  for (const double confidence : {0.51, 0.99, 1 - 1e-9}) {
    const Calibration found = calibration(flag_run(equally_sure(confidence, 75, 100)));
    EXPECT_NEAR(found.raw.ece, std::abs(confidence - 0.75), 1e-12);
    EXPECT_NEAR(found.raw.brier,
                2 * ((0.75 * std::pow(1 - confidence, 2)) + (0.25 * confidence * confidence)), 1e-12);
    EXPECT_NEAR(found.fitted.value().temperature * std::log(3) / std::log(confidence / (1 - confidence)), 1,
                1e-6);
    EXPECT_GT(found.fitted.value().out_of_fold.brier, 0.375) << "a fit on the same cases would reach 0.375";
  }
}

TEST(Calibration, AFitWithNoBestTemperatureSaysSo) {
  const TemperatureFit perfect = calibration(flag_run(equally_sure(0.8, 10, 10))).fitted.value();
  EXPECT_TRUE(perfect.at_limit);
  EXPECT_DOUBLE_EQ(perfect.temperature, kLowestTemperature);
  const TemperatureFit perverse = calibration(flag_run(equally_sure(0.8, 1, 10))).fitted.value();
  EXPECT_TRUE(perverse.at_limit);
  EXPECT_DOUBLE_EQ(perverse.temperature, kHighestTemperature);
  EXPECT_EQ(calibration(flag_run(equally_sure(0.5, 5, 10))).fitted.value().temperature, 1);
}

TEST(Calibration, CoverageNeverSplitsATie) {
  auto cases = equally_sure(0.7, 4, 8);
  cases.insert(cases.end(), 2, {0.99, true});
  const std::vector<CoveragePoint> points = calibration(flag_run(cases)).coverage;
  ASSERT_EQ(points.size(), 10U);
  for (const CoveragePoint& point : points) {
    EXPECT_EQ(point.coverage, point.level <= 0.2 ? 0.2 : 1) << point.level;
    EXPECT_EQ(point.accuracy, point.level <= 0.2 ? 1 : 0.6) << point.level;
  }
}

}  // namespace
}  // namespace assay
