#include "harness/analysis/partial_credit.h"

#include <utility>

namespace assay {
namespace {

std::optional<double> share_if_any(std::size_t part, std::size_t whole) {
  return whole == 0 ? std::nullopt : std::optional(fraction_of(part, whole));
}

}  // namespace

Credit credit_of(const IndexedRun& index, const Case& item, Json answer, LeafDetails* details) {
  Credit credit;
  auto expected = item.expected.get_ref<const Json::object_t&>().begin();
  for (const FieldMatch& field : index.key().match(item, std::move(answer), details)) {
    credit.leaves += field.match.counts;
    if (index.is_in_label_set(expected->first)) {
      const std::size_t is_expected = expected->second == true ? 1 : 0;
      const std::size_t is_given = field.given && *field.given == true ? 1 : 0;
      credit.labels += {is_expected * is_given, is_given, is_expected};
    }
    ++expected;
  }
  return credit;
}

Json answer_of(const Row& row) { return try_parse_json(row.text).value_or(Json()); }

std::vector<LeafDifference> differing_leaves(const IndexedRun& index, const Case& item, const Json& answer) {
  LeafDetails details;
  if (index.extracts() && answer.is_object()) index.key().match(item, answer, &details);
  return std::move(details.differences);
}

std::optional<double> precision_of(const LeafCounts& counts) {
  return share_if_any(counts.right, counts.given);
}

std::optional<double> recall_of(const LeafCounts& counts) {
  return share_if_any(counts.right, counts.expected);
}

std::optional<double> f1_of(const LeafCounts& counts) {
  return share_if_any(2 * counts.right, counts.given + counts.expected);
}

CaseScore f1_score(const LeafCounts& counts) {
  return {static_cast<double>(2 * counts.right), static_cast<double>(counts.given + counts.expected)};
}

Figure estimate_f1(const std::vector<LeafCounts>& units) {
  std::vector<CaseScore> scores;
  for (const LeafCounts& counts : units) {
    if (f1_of(counts)) scores.push_back(f1_score(counts));
  }
  return scores.empty() ? Figure() : estimate_accuracy(std::move(scores));
}

LeafQuality leaf_quality(const MethodOfRun& side) {
  LeafQuality quality;
  LeafDetails details;
  for (const Case& item : side.index->cases()) {
    if (!side.index->is_graded(item)) continue;
    for (const Row* row : side.rows(item)) {
      Json answer = answer_of(*row);
      const bool is_object = answer.is_object();
      details.differences.clear();
      quality.overall += credit_of(*side.index, item, std::move(answer), &details).leaves;
      if (row->repeat != 0 || row->grade.answer_correct != false) continue;
      quality.wrong.push_back({item.id});
      if (is_object) quality.wrong.back().differences = details.differences;
    }
  }
  for (const auto& [path, counts] : details.by_path) quality.paths.push_back({path, counts});
  return quality;
}

Json differences_to_json(const std::vector<LeafDifference>& differences) {
  Json list = Json::array();
  for (const LeafDifference& difference : differences) {
    Json json = Json::object({{"pointer", difference.pointer}});
    if (difference.expected) json["expected"] = *difference.expected;
    if (difference.given) json["given"] = *difference.given;
    list.push_back(std::move(json));
  }
  return list;
}

Json leaf_counts_to_json(const LeafCounts& counts) {
  return {{"right", counts.right},       {"given", counts.given},
          {"expected", counts.expected}, {"precision", precision_of(counts)},
          {"recall", recall_of(counts)}, {"f1", f1_of(counts)}};
}

}  // namespace assay
