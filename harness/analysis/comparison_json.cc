#include "harness/analysis/comparison_json.h"
#include "harness/analysis/control.h"

#include <fmt/ranges.h>

#include <vector>

namespace assay {

ASSAY_JSON_STRUCT(PairedCounts, cases, correct_to_wrong, wrong_to_correct, answer_changed, token_equal,
                  graded, correct_a, correct_b, failed)
ASSAY_JSON_STRUCT(FieldCounts, field, changed, correct_to_wrong, wrong_to_correct)
ASSAY_JSON_STRUCT(SetupDifference, area, name, a, b)

namespace {

template <typename Item, typename Convert>
Json array_of(const std::vector<Item>& items, const Convert& convert) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json figure_to_json(const Figure& figure) {
  return {{"value", figure.value},
          {"low", figure.low},
          {"high", figure.high},
          {"reason", figure.reason.empty() ? Json(nullptr) : Json(figure.reason)}};
}

Json tag_to_json(const TagCounts& tag) {
  Json json = {{"tag", tag.tag}, {"value", tag.value}};
  json.update(Json(tag.counts));
  return json;
}

// Null is a value that a field can have, so a missing field has no "value".
Json side_to_json(const FieldSide& side) {
  Json json = Json::object();
  if (side.value) json["value"] = *side.value;
  json["correct"] = side.correct;
  json["margin"] = side.margin;
  if (side.margin_is_least) json["margin_is_least"] = true;
  return json;
}

Json flip_to_json(const FieldFlip& flip) {
  return {{"field", flip.field},
          {"a", side_to_json(flip.a)},
          {"b", side_to_json(flip.b)},
          {"fragile", flip.fragile}};
}

Json answer_to_json(const AnswerSide& side) {
  Json json = {{"case", side.case_id}, {"text", side.text}, {"correct", side.correct}, {"error", side.error}};
  if (!side.leaves.empty()) json["leaves"] = differences_to_json(side.leaves);
  return json;
}

Json counts_to_json(const CountsPair& counts) {
  return {{"a", leaf_counts_to_json(counts.a)}, {"b", leaf_counts_to_json(counts.b)}};
}

void add_credit(const CreditComparison& credit, Json& json) {
  for (const auto& [key, f1] :
       {std::pair("micro_f1", credit.micro_f1), std::pair("leaf_f1", credit.leaf_f1)}) {
    if (!f1) continue;
    json[key] = counts_to_json(f1->counts);
    json[key]["difference"] = figure_to_json(f1->difference);
  }
  if (!credit.leaf_f1) return;
  Json paths = Json::object();
  for (const auto& [path, counts] : credit.paths)
    paths.get_ref<Json::object_t&>().emplace_back(path, counts_to_json(counts));
  json["paths"] = std::move(paths);
}

Json change_to_json(const CaseChange& change) {
  return {{"case", change.a.case_id},
          {"correct_to_wrong", change.correct_to_wrong},
          {"wrong_to_correct", change.wrong_to_correct},
          {"answer_changed", change.answer_changed},
          {"token_equal", change.token_equal},
          {"first_difference", change.first_difference},
          {"expected", change.expected},
          {"a", answer_to_json(change.a)},
          {"b", answer_to_json(change.b)},
          {"fields", array_of(change.fields, flip_to_json)}};
}

Json fragile_to_json(const FragileDecision& decision) {
  return {{"case", decision.case_id},
          {"field", decision.field},
          {"margin_a", decision.margin_a},
          {"margin_b", decision.margin_b},
          {"flipped", decision.flipped}};
}

Json unstable_to_json(const UnstableCase& item) {
  return {{"case", item.case_id}, {"repeats", item.repeats}, {"answer_changed", item.answer_changed}};
}

Json latency_to_json(const CaseLatency& item) {
  return {{"case", item.case_id}, {"a_ms", item.mean_ms.a}, {"b_ms", item.mean_ms.b}};
}

Json usage_to_json(const Usage& usage) {
  return {{"tokens_in", usage.tokens_in.value},
          {"tokens_out", usage.tokens_out.value},
          {"cost_per_1000", usage.cost.value},
          {"cost_per_1000_correct", usage.cost_of_right.value}};
}

Json pair_to_json(const RunComparison& runs, const MethodComparison& methods) {
  const LatencyRatio& latency = methods.latency;
  const Caveats& caveats = latency.figure.caveats;
  Json ratio = figure_to_json(latency.figure);
  ratio["caveats"] = caveats.codes();
  if (!caveats.empty()) ratio["caveat"] = fmt::to_string(fmt::join(caveats.explanations(), ". "));
  if (!latency.raw.empty()) ratio["raw"] = array_of(latency.raw, latency_to_json);
  Json json = {{"a", runs.a},
               {"b", runs.b},
               {"method", methods.method},
               {"method_a", methods.method_a},
               {"method_b", methods.method_b}};
  json.update(Json(methods.counts));
  json["only_in_a"] = runs.only_in_a;
  json["only_in_b"] = runs.only_in_b;
  json["unmeasured"] = methods.unmeasured;
  json["tokens_compared_by"] = methods.tokens_by_ids ? "ids" : "text";
  json["accuracy_difference"] = figure_to_json(methods.accuracy_difference);
  json["mcnemar_p"] = methods.mcnemar_p;
  json["holm_p"] = methods.holm_p;
  add_credit(methods.credit, json);
  json["latency_ratio"] = std::move(ratio);
  json["usage_a"] = usage_to_json(methods.usage_a);
  json["usage_b"] = usage_to_json(methods.usage_b);
  json["tags"] = array_of(methods.tags, tag_to_json);
  json["fields"] = methods.fields;
  json["changes"] = array_of(methods.changes, change_to_json);
  json["fragile"] = array_of(methods.fragile, fragile_to_json);
  json["unstable_a"] = array_of(methods.unstable_a, unstable_to_json);
  json["unstable_b"] = array_of(methods.unstable_b, unstable_to_json);
  return json;
}

Json setup_to_json(const RunComparison& runs) {
  return {{"a", runs.a},
          {"b", runs.b},
          {"differences", runs.setup},
          {"paired_by", runs.paired_by_content ? "content" : "id"},
          {"prompt_differences", runs.prompt_differences},
          {"control", control_to_json(control_results(runs.methods))},
          {"tolerance_a", runs.tolerance_a},
          {"tolerance_b", runs.tolerance_b},
          {"refusal", runs.refusal},
          {"notes", runs.notes}};
}

}  // namespace

Json reproduction_to_json(const Reproduction& reproduction) {
  const auto agreement = [](const Agreement& each) {
    return Json{{"reproduced", each.compared > 0 ? Json(each.differing.empty()) : Json()},
                {"compared", each.compared},
                {"equal", each.equal},
                {"differing", each.differing}};
  };
  const auto speedup = [](const SpeedupAgain& each) {
    return Json{{"method", each.method},
                {"case", each.case_id.empty() ? Json() : Json(each.case_id)},
                {"recorded", figure_to_json(each.recorded)},
                {"found", figure_to_json(each.found)},
                {"reproduced", each.is_reproduced}};
  };
  const auto change = [](const RepeatChange& each) {
    Json json = {{"method", each.method}, {"repeat", each.repeat}};
    json.update(change_to_json(each.change));
    return json;
  };
  Json scores = agreement(reproduction.scores);
  scores["largest_difference"] = reproduction.largest_score_difference;
  return {{"original", reproduction.original},
          {"run", reproduction.again},
          {"cases", reproduction.cases},
          {"recorded_cases", reproduction.recorded_cases},
          {"inputs", agreement(reproduction.inputs)},
          {"tokens", agreement(reproduction.tokens)},
          {"scores", std::move(scores)},
          {"answers", agreement(reproduction.answers)},
          {"failed", {{"recorded", reproduction.failed_then}, {"found", reproduction.failed_now}}},
          {"speedups", array_of(reproduction.speedups, speedup)},
          {"changes", array_of(reproduction.changes, change)},
          {"setup", reproduction.setup}};
}

Json comparisons_to_json(std::span<const RunComparison> comparisons) {
  Json pairs = Json::array();
  Json setups = Json::array();
  for (const RunComparison& runs : comparisons) {
    for (const MethodComparison& methods : runs.methods) pairs.push_back(pair_to_json(runs, methods));
    setups.push_back(setup_to_json(runs));
  }
  // Adding a key to a full object would copy the values that it holds.
  Json json = {{"pairs", nullptr}, {"setups", nullptr}};
  json["pairs"] = std::move(pairs);
  json["setups"] = std::move(setups);
  return json;
}

}  // namespace assay
