#include "harness/golden/compare.h"

#include <algorithm>
#include <utility>

#include "harness/base/errors.h"

namespace assay {
namespace {

std::vector<AttentionAgreement> compare_attentions(const GoldenFile& file) {
  std::vector<AttentionAgreement> agreements;
  for (const GoldenEntry& eager : file.entries) {
    const Configuration& own = eager.configuration;
    const GoldenEntry* sdpa = file.find({own.device, "sdpa", own.label});
    if (own.attention != "eager" || sdpa == nullptr) continue;
    const EntryComparison comparison = compare_entries(file, eager, *sdpa);
    if (comparison.inputs.empty()) continue;
    AttentionAgreement agreement{.device = own.label.empty() ? own.device : own.device + '@' + own.label};
    for (const InputComparison& input : comparison.inputs) {
      if (input.first_index) agreement.differing.push_back(input.input);
    }
    agreements.push_back(std::move(agreement));
  }
  return agreements;
}

}  // namespace

EntryComparison compare_entries(const GoldenFile& file, const GoldenEntry& expected,
                                const GoldenEntry& found) {
  EntryComparison comparison{.configuration = found.configuration, .against = expected.configuration};
  const Rounding rounding(file.dtype, file.rounding);
  for (const std::string& input : file.inputs) {
    if (!expected.sequences.contains(input) || !found.sequences.contains(input)) continue;
    const Sequence& a = expected.sequences.at(input);
    const Sequence& b = found.sequences.at(input);
    comparison.inputs.push_back(
        {input, a.tokens, b.tokens, first_difference(a.tokens, b.tokens), explain(a, b, rounding)});
  }
  return comparison;
}

InputGroups indistinct_inputs(const GoldenEntry& entry, const std::vector<std::string>& inputs) {
  InputGroups groups;
  for (const std::string& input : inputs) {
    if (!entry.sequences.contains(input)) continue;
    const auto alike = std::ranges::find_if(groups, [&](const std::vector<std::string>& group) {
      return entry.sequences.at(group.front()).tokens == entry.sequences.at(input).tokens;
    });
    (alike == groups.end() ? groups.emplace_back() : *alike).push_back(input);
  }
  std::erase_if(groups, [](const std::vector<std::string>& group) { return group.size() < 2; });
  return groups;
}

GoldenDiff diff_golden(const GoldenFile& file) {
  const GoldenEntry* reference = file.find(file.reference);
  if (reference == nullptr) {
    throw InputError(R"({}: "reference_cpu" names {}, which "results" lacks; record it, or name another)",
                     file.path.string(), file.reference.name());
  }
  GoldenDiff diff{.attention = compare_attentions(file),
                  .indistinct = indistinct_inputs(*reference, file.inputs)};
  for (const GoldenEntry& entry : file.entries) {
    if (&entry != reference) diff.comparisons.push_back(compare_entries(file, *reference, entry));
  }
  return diff;
}

}  // namespace assay
