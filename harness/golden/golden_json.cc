#include "harness/golden/golden_json.h"

#include <optional>
#include <utility>
#include <vector>

#include "harness/golden/golden_text.h"

namespace assay {
namespace {

Json rival_json(const Rival& rival) {
  return {
      {"token", rival.token}, {"expected_logit", rival.expected_logit}, {"found_logit", rival.found_logit}};
}

Json explanation_json(const Explanation& explanation) {
  if (!explanation.has_details) return nullptr;
  Json json = Json::object();
  if (const std::optional<Contest>& contest = explanation.contest) {
    json["expected"] = rival_json(contest->expected);
    json["found"] = rival_json(contest->found);
    json["margin"] = contest->margin;
    json["near_tie"] = contest->near_tie;
  }
  json["departure"] = nullptr;
  if (const std::optional<Departure>& departure = explanation.departure) {
    json["departure"] = {{"layer", departure->layer ? Json(*departure->layer) : Json("input")},
                         {"index", departure->step},
                         {"distance", departure->distance},
                         {"in_float32", departure->in_float32}};
  }
  json["largest_distance"] = explanation.same_depth ? Json(explanation.largest_distance) : Json();
  return json;
}

void add_differences(const std::vector<EntryComparison>& comparisons, bool explains, Json& json) {
  Json differences = Json::array();
  Json drifts = Json::array();
  for (const EntryComparison& comparison : comparisons) {
    for (const InputComparison& input : comparison.inputs) {
      if (!input.first_index && !input.drifts()) continue;
      Json item = {{"configuration", comparison.configuration.name()}, {"input", input.input}};
      if (input.first_index) item["first_index"] = *input.first_index;
      if (explains) item["explanation"] = explanation_json(input.explanation);
      (input.first_index ? differences : drifts).push_back(std::move(item));
    }
  }
  json["differences"] = std::move(differences);
  json["drifts"] = std::move(drifts);
}

Json skipped_json(const std::vector<Skipped>& all) {
  Json json = Json::array();
  for (const Skipped& skipped : all) {
    json.push_back({{"configuration", skipped.configuration.name()}, {"reason", skipped.reason}});
  }
  return json;
}

}  // namespace

Json recording_json(const Recording& recording, const std::string& file) {
  Json recorded = Json::array();
  for (const Configuration& configuration : recording.recorded) recorded.push_back(configuration.name());
  return {{"file", file},
          {"recorded", std::move(recorded)},
          {"skipped", skipped_json(recording.skipped)},
          {"warnings", recording.warnings}};
}

Json golden_check_json(const GoldenCheck& check, bool explains) {
  Json compared = Json::array();
  for (const EntryComparison& comparison : check.comparisons) {
    compared.push_back(
        {{"configuration", comparison.configuration.name()}, {"with", comparison.against.name()}});
  }
  Json json = {{"ok", check.ok()},
               {"failures", list_failures(check)},
               {"notes", list_notes(check)},
               {"compared", std::move(compared)},
               {"skipped", skipped_json(check.skipped)}};
  add_differences(check.comparisons, explains, json);
  return json;
}

Json golden_diff_json(const GoldenFile& file, const GoldenDiff& diff, bool explains) {
  Json json = {{"reference", file.reference.name()}};
  add_differences(diff.comparisons, explains, json);
  json["indistinct"] = diff.indistinct;
  json["attention"] = Json::array();
  for (const AttentionAgreement& agreement : diff.attention) {
    json["attention"].push_back({{"device", agreement.device},
                                 {"agree", agreement.differing.empty()},
                                 {"differing", agreement.differing}});
  }
  return json;
}

}  // namespace assay
