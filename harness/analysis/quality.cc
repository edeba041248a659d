#include "harness/analysis/quality.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <utility>

#include "harness/analysis/figure.h"
#include "harness/analysis/graded_answers.h"
#include "harness/analysis/intervals.h"
#include "harness/analysis/probabilities.h"
#include "harness/analysis/quality_warnings.h"
#include "harness/analysis/unit_sums.h"

namespace assay {
namespace {

// Whose choice: the method's own, or a normalisation's.
using Choice = std::optional<Label> GradedAnswer::*;

double median(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return values.size() % 2 == 1 ? *middle : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

std::vector<Confusion> confusions_of(const GradedField& field, Choice choice) {
  std::map<std::pair<Label, std::optional<Label>>, std::size_t> counts;
  for (const GradedAnswer& answer : field.answers) ++counts[{answer.expected, answer.*choice}];
  std::vector<Confusion> confusions;
  confusions.reserve(counts.size());
  for (const auto& [labels, count] : counts) {
    Confusion& confusion = confusions.emplace_back();
    confusion.expected = field.labels[labels.first];
    if (labels.second) confusion.given.emplace(field.labels[*labels.second]);
    confusion.count = count;
    confusion.correct = labels.first == labels.second;
  }
  std::ranges::stable_sort(confusions, std::ranges::greater(), &Confusion::count);
  return confusions;
}

// Over the labels that were expected or given. An invalid answer lowers its label's recall, and is no class.
double macro_f1(const GradedField& field, Choice choice) {
  std::vector<std::size_t> right(field.labels.size());
  std::vector<std::size_t> mentions(field.labels.size());
  for (const GradedAnswer& answer : field.answers) {
    const std::optional<Label> given = answer.*choice;
    ++mentions[answer.expected];
    if (given) ++mentions[*given];
    if (given == answer.expected) ++right[answer.expected];
  }
  double sum = 0;
  double classes = 0;
  for (std::size_t i = 0; i < mentions.size(); ++i) {
    if (mentions[i] == 0) continue;
    sum += fraction_of(2 * right[i], mentions[i]);
    classes += 1;
  }
  return sum / classes;
}

double mean_macro_f1(std::span<const GradedField> fields, Choice choice) {
  double sum = 0;
  for (const GradedField& field : fields) sum += macro_f1(field, choice);
  return sum / static_cast<double>(fields.size());
}

// On a tie, the one that comes first by case id.
Label majority_of(const GradedField& field) {
  std::vector<std::size_t> counts(field.labels.size());
  for (const GradedAnswer& answer : field.answers) ++counts[answer.expected];
  return std::ranges::max(field.answers, {},
                          [&](const GradedAnswer& answer) { return counts[answer.expected]; })
      .expected;
}

// One case over its repeats and fields.
struct Tally {
  std::uint32_t unit = 0;
  std::size_t answers = 0;
  std::size_t right = 0;
  std::size_t majority = 0;  // what the majority labels would have got right
};

std::vector<Tally> tallies_by_case(std::span<const GradedField> fields) {
  std::uint32_t first = fields.front().answers.front().case_rank;
  std::uint32_t last = first;
  for (const GradedField& field : fields) {
    first = std::min(first, field.answers.front().case_rank);
    last = std::max(last, field.answers.back().case_rank);
  }
  std::vector<Tally> tallies(last - first + 1);
  for (const GradedField& field : fields) {
    const Label majority = majority_of(field);
    for (const GradedAnswer& answer : field.answers) {
      Tally& tally = tallies[answer.case_rank - first];
      tally.unit = answer.unit;
      ++tally.answers;
      tally.right += answer.given == answer.expected ? 1 : 0;
      tally.majority += majority == answer.expected ? 1 : 0;
    }
  }
  std::erase_if(tallies, [](const Tally& tally) { return tally.answers == 0; });
  return tallies;
}

// A difference from -1 to 1 is estimated as a share from 0 to 1, so that it is pooled as the accuracy is.
Figure estimate_lead(std::span<const Tally> tallies) {
  UnitSums<CaseScore> shares;
  for (const Tally& tally : tallies) {
    shares.add(tally.unit, {static_cast<double>(tally.answers + tally.right - tally.majority) / 2,
                            static_cast<double>(tally.answers)});
  }
  Figure lead = estimate_accuracy(shares.take());
  for (std::optional<double>* figure : {&lead.value, &lead.low, &lead.high}) {
    if (*figure) *figure = (2 * **figure) - 1;
  }
  return lead;
}

// Absent if some scored answer lacks that choice.
std::optional<Alternative> alternative_of(std::span<const GradedField> fields, Choice choice) {
  Alternative alternative;
  std::size_t answers = 0;
  std::size_t right = 0;
  for (const GradedField& field : fields) {
    answers += field.answers.size();
    for (const GradedAnswer& answer : field.answers) {
      const std::optional<Label> other = answer.*choice;
      if (answer.scores != nullptr && !other) return std::nullopt;
      right += other == answer.expected ? 1 : 0;
      if (other == answer.given) continue;
      ++alternative.changed;
      alternative.correct_to_wrong += answer.given == answer.expected ? 1 : 0;
      alternative.wrong_to_correct += other == answer.expected ? 1 : 0;
    }
  }
  alternative.accuracy = fraction_of(right, answers);
  alternative.macro_f1 = mean_macro_f1(fields, choice);
  return alternative;
}

std::optional<std::size_t> option_of(const FieldScores& scores, const Json& label) {
  const auto found = std::ranges::find_if(
      scores.values, [&](const ValueScore& score) { return same_value(score.value, label); });
  if (found == scores.values.end()) return std::nullopt;
  return static_cast<std::size_t>(found - scores.values.begin());
}

std::size_t count_options(std::span<const GradedField> fields) {
  std::size_t count = 0;
  for (const GradedField& field : fields) {
    for (const GradedAnswer& answer : field.answers)
      count += answer.scores != nullptr ? answer.scores->values.size() : 0;
  }
  return count;
}

void add_scores(std::span<const GradedField> fields, FieldQuality& quality) {
  std::vector<double> logits;
  logits.reserve(count_options(fields));  // the forecasts point into it, so it must never move
  std::vector<Forecast> forecasts;
  std::vector<double> margins;
  std::vector<double> allowed;
  std::vector<double> confidences;
  bool is_bounded = false;
  for (const GradedField& field : fields) {
    for (const GradedAnswer& answer : field.answers) {
      if (answer.scores == nullptr) continue;
      const std::vector<ValueScore>& values = answer.scores->values;
      const FieldProbabilities probabilities = probabilities_of(*answer.scores);
      for (const ValueScore& score : values)
        logits.push_back(score.log_likelihood - values[probabilities.best].log_likelihood);
      forecasts.push_back({.unit = answer.unit,
                           .logits = std::span(logits).last(values.size()),
                           .best = probabilities.best,
                           .label = answer.given == answer.expected
                                        ? probabilities.best
                                        : option_of(*answer.scores, field.labels[answer.expected])});
      margins.push_back(probabilities.margin);
      allowed.push_back(probabilities.allowed);
      confidences.push_back(probabilities.options[probabilities.best]);
      is_bounded = is_bounded || has_bounds(*answer.scores);
    }
  }
  if (forecasts.empty()) return;
  if (is_bounded) {
    quality.bounded_scores =
        BoundedScores{median(std::move(confidences)), median(std::move(allowed)), coverage_of(forecasts)};
    return;
  }
  quality.scores =
      ScoreQuality{.calibration = calibration_of(forecasts),
                   .median_margin = median(std::move(margins)),
                   .median_allowed = median(std::move(allowed)),
                   .per_token = alternative_of(fields, &GradedAnswer::per_token),
                   .per_byte = alternative_of(fields, &GradedAnswer::per_byte).value_or(Alternative())};
}

bool has_floor(const GradedField& field) {
  return std::ranges::any_of(
      field.answers, [&](const GradedAnswer& answer) { return answer.unit != field.answers.front().unit; });
}

// All that one field and several have in common.
FieldQuality pooled(std::span<const GradedField> fields) {
  const std::vector<Tally> tallies = tallies_by_case(fields);
  FieldQuality quality{.cases = tallies.size()};
  UnitSums<CaseScore> cases;
  std::size_t majority = 0;
  for (const Tally& tally : tallies) {
    cases.add(tally.unit, {static_cast<double>(tally.right), static_cast<double>(tally.answers)});
    quality.answers += tally.answers;
    majority += tally.majority;
  }
  for (const GradedField& field : fields) {
    for (const GradedAnswer& answer : field.answers) quality.invalid += answer.given ? 0 : 1;
  }
  quality.accuracy = estimate_accuracy(cases.take());
  if (std::ranges::all_of(fields, has_floor)) {
    quality.floor = fraction_of(majority, quality.answers);
    quality.over_floor = estimate_lead(tallies);
  } else {
    quality.over_floor.reason = "a field with one distinct case has no floor";
  }
  quality.accuracy.count = quality.over_floor.count = tallies.size();
  quality.macro_f1 = mean_macro_f1(fields, &GradedAnswer::given);
  add_scores(fields, quality);
  return quality;
}

FieldQuality with_labels(FieldQuality quality, const GradedField& field) {
  quality.name = field.name;
  if (quality.floor) quality.majority_label.emplace(field.labels[majority_of(field)]);
  quality.confusions = confusions_of(field, &GradedAnswer::given);
  if (std::optional<ScoreQuality>& scores = quality.scores) {
    if (scores->per_token) scores->per_token->confusions = confusions_of(field, &GradedAnswer::per_token);
    scores->per_byte.confusions = confusions_of(field, &GradedAnswer::per_byte);
  }
  return quality;
}

}  // namespace

Quality quality_of(const IndexedRun& index) {
  const Run& run = index.run();
  Quality quality;
  for (const std::string& name : run.suite.methods()) {
    const std::vector<GradedField> fields = graded_fields({&index, name});
    if (fields.empty()) continue;
    MethodQuality method{.method = name, .overall = pooled(fields)};
    for (const GradedField& field : fields) {
      method.fields.push_back(
          with_labels(fields.size() == 1 ? method.overall : pooled(std::span(&field, 1)), field));
    }
    if (index.extracts()) method.leaves = leaf_quality({&index, name});
    method.warnings = quality_warnings(method, run.suite);
    quality.methods.push_back(std::move(method));
  }
  return quality;
}

std::vector<Mistake> commonest_mistakes(const MethodQuality& method) {
  std::vector<Mistake> mistakes;
  for (const FieldQuality& field : method.fields) {
    for (const Confusion& confusion : field.confusions) {
      if (!confusion.correct) mistakes.push_back({&field, &confusion});
    }
  }
  std::ranges::stable_sort(mistakes, std::ranges::greater(),
                           [](const Mistake& mistake) { return mistake.confusion->count; });
  return mistakes;
}

}  // namespace assay
