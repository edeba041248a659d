#include <utility>
#include <vector>

#include "harness/analysis/quality.h"

namespace assay {

ASSAY_JSON_STRUCT(ReliabilityBin, low, high, count, confidence, accuracy)
ASSAY_JSON_STRUCT(Reliability, ece, brier, bins)
ASSAY_JSON_STRUCT(TemperatureFit, temperature, at_limit, fold_temperatures, out_of_fold)
ASSAY_JSON_STRUCT(CoveragePoint, level, coverage, threshold, accuracy)
ASSAY_JSON_STRUCT(BoundedScores, median_least_confidence, median_most_allowed, coverage)

namespace {

Json json_of(const Figure& estimate) {
  Json json = {{"value", estimate.value}, {"low", estimate.low}, {"high", estimate.high}};
  if (!estimate.reason.empty()) json["reason"] = estimate.reason;
  return json;
}

// null is a value that a schema may allow, so an invalid answer has no "given" at all.
Json json_of(const std::vector<Confusion>& confusions) {
  Json list = Json::array();
  for (const Confusion& confusion : confusions) {
    Json json = Json::object();
    json["expected"] = confusion.expected;
    if (confusion.given) {
      json["given"] = *confusion.given;
    } else {
      json["invalid"] = true;
    }
    json["count"] = confusion.count;
    list.push_back(std::move(json));
  }
  return list;
}

Json json_of(const Alternative& alternative) {
  Json json = {{"accuracy", alternative.accuracy},
               {"macro_f1", alternative.macro_f1},
               {"changed", alternative.changed},
               {"correct_to_wrong", alternative.correct_to_wrong},
               {"wrong_to_correct", alternative.wrong_to_correct}};
  if (!alternative.confusions.empty()) json["confusions"] = json_of(alternative.confusions);
  return json;
}

Json json_of(const ScoreQuality& scores) {
  const Calibration& calibration = scores.calibration;
  return {{"forecasts", calibration.forecasts},
          {"median_margin", scores.median_margin},
          {"median_allowed", scores.median_allowed},
          {"raw", calibration.raw},
          {"fitted", calibration.fitted},
          {"coverage", calibration.coverage},
          {"per_token", scores.per_token ? json_of(*scores.per_token) : Json()},
          {"per_byte", json_of(scores.per_byte)}};
}

Json json_of(const FieldQuality& field) {
  Json json = {{"cases", field.cases},      {"answers", field.answers},
               {"invalid", field.invalid},  {"accuracy", json_of(field.accuracy)},
               {"floor", field.floor},      {"over_floor", json_of(field.over_floor)},
               {"macro_f1", field.macro_f1}};
  if (field.majority_label) json["majority_label"] = *field.majority_label;
  if (!field.confusions.empty()) json["confusions"] = json_of(field.confusions);
  json["scores"] = field.scores ? json_of(*field.scores) : Json();
  if (field.bounded_scores) json["bounded_scores"] = *field.bounded_scores;
  return json;
}

Json json_of(const LeafQuality& leaves) {
  Json paths = Json::object();
  for (const PathCredit& path : leaves.paths)
    paths.get_ref<Json::object_t&>().emplace_back(path.path, leaf_counts_to_json(path.counts));
  Json wrong = Json::array();
  for (const WrongAnswer& answer : leaves.wrong)
    wrong.push_back({{"case", answer.case_id}, {"leaves", differences_to_json(answer.differences)}});
  return {{"overall", leaf_counts_to_json(leaves.overall)},
          {"paths", std::move(paths)},
          {"wrong", std::move(wrong)}};
}

}  // namespace

Json quality_to_json(const Quality& quality) {
  Json methods = Json::object();
  for (const MethodQuality& method : quality.methods) {
    Json fields = Json::object();
    for (const FieldQuality& field : method.fields) fields[field.name] = json_of(field);
    methods[method.method] = {
        {"overall", json_of(method.overall)}, {"fields", std::move(fields)}, {"warnings", method.warnings}};
    if (method.leaves) methods[method.method]["leaves"] = json_of(*method.leaves);
  }
  return Json::object({{"methods", std::move(methods)}});
}

}  // namespace assay
