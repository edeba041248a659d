#include "harness/analysis/comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/analysis/case_pairing.h"
#include "harness/analysis/method_comparison.h"
#include "harness/analysis/run_warnings.h"
#include "harness/analysis/significance.h"
#include "harness/base/add_once.h"
#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/protocol/tolerance.h"
#include "harness/record/prefill.h"
#include "harness/suite/case_media.h"

namespace assay {
namespace {

struct MethodPair {
  std::string a;
  std::string b;

  bool operator==(const MethodPair&) const = default;
};

// Each once: a pair that is named twice would count twice in Holm's correction.
using MethodPairs = std::vector<MethodPair>;

MethodPair parse_methods(const std::string& entry) {
  const std::vector<std::string_view> names = split(entry, ':');
  if (names.size() > 2 || trim(names.front()).empty() || trim(names.back()).empty()) {
    throw InputError("--methods: \"{}\" is neither a method nor a pair such as baseline:constrained", entry);
  }
  return {std::string(trim(names.front())), std::string(trim(names.back()))};
}

bool has_method(const Run& run, const std::string& method) {
  return std::ranges::count(run.suite.methods(), method) > 0;
}

MethodPairs methods_between(const Run& a, const Run& b, const std::vector<std::string>& entries) {
  MethodPairs pairs;
  for (const std::string& entry : entries) add_once(pairs, parse_methods(entry));
  if (!entries.empty()) return pairs;
  for (const std::string& method : a.suite.methods()) {
    if (has_method(b, method)) pairs.push_back({method, method});
  }
  return pairs;
}

std::vector<std::string> unshared_methods(const Run& a, const Run& b) {
  std::vector<std::string> methods;
  for (const Run* run : {&a, &b}) {
    for (const std::string& method : run->suite.methods()) {
      if (!has_method(a, method) || !has_method(b, method)) methods.push_back(method);
    }
  }
  return methods;
}

MethodPairs methods_within(const Run& run, const std::vector<std::string>& entries) {
  MethodPairs pairs;
  std::vector<std::string> plain;
  for (const std::string& entry : entries.empty() ? run.suite.methods() : entries) {
    MethodPair pair = parse_methods(entry);
    if (entry.find(':') == std::string::npos) {
      plain.push_back(std::move(pair.a));
    } else {
      add_once(pairs, std::move(pair));
    }
  }
  for (std::size_t i = 0; i < plain.size(); ++i) {
    for (std::size_t j = i + 1; j < plain.size(); ++j) {
      if (plain[i] != plain[j]) add_once(pairs, {plain[i], plain[j]});
    }
  }
  return pairs;
}

std::optional<std::string> refuse_method(const NamedRun& run, const std::string& method) {
  if (has_method(*run.run, method)) return std::nullopt;
  return fmt::format("{} did not measure \"{}\"{}", run.name, method,
                     suggestion_or_list(method, run.run->suite.methods()));
}

void append_notes(const NamedRun& run, const IndexedRun& index, std::vector<std::string>& notes) {
  if (!run.run->sealed) {
    notes.push_back(fmt::format("{} is unfinished: only the rows that it has are compared", run.name));
  }
  for (const std::string& warning : run_warnings(index))
    notes.push_back(fmt::format("{}: {}", run.name, warning));
}

// Fills in what a comparison between runs and one within a run have in common.
void compare_methods(const NamedRun& a, const NamedRun& b, const MethodPairs& methods,
                     std::span<const SharedCase> shared, const AnswerReader& reader, RunComparison& result) {
  const IndexedRun index_a(*a.run);
  append_notes(a, index_a, result.notes);
  std::optional<IndexedRun> index_b;
  if (!result.within_run) append_notes(b, index_b.emplace(*b.run), result.notes);
  result.unfinished = !a.run->sealed || !b.run->sealed;
  result.only_in_a = a.run->suite.cases.size() - shared.size();
  result.only_in_b = b.run->suite.cases.size() - shared.size();
  result.tolerance_a = score_tolerance(precision_of(a.run->record.settings));
  result.tolerance_b = score_tolerance(precision_of(b.run->record.settings));
  for (const MethodPair& pair : methods) {
    if (!result.refusal) result.refusal = refuse_method(a, pair.a);
    if (!result.refusal) result.refusal = refuse_method(b, pair.b);
  }
  if (result.refusal) return;

  const ChangeRules rules{a.run->record.model.tokenizer_sha256 == b.run->record.model.tokenizer_sha256,
                          result.tolerance_a, result.tolerance_b, reader};
  for (const MethodPair& pair : methods) {
    if (drops_prefill(*a.run, pair.a) != drops_prefill(*b.run, pair.b)) {
      result.notes.push_back(
          fmt::format("{} → {}: on a server grammar has no prefill, so its prompts are shorter and its "
                      "tokens start at the answer's first character",
                      pair.a, pair.b));
    }
    result.methods.push_back(compare_answers_and_latencies(
        {&index_a, pair.a}, {index_b ? &*index_b : &index_a, pair.b}, shared, rules));
  }
  if (std::ranges::all_of(result.methods,
                          [](const MethodComparison& item) { return item.counts.cases == 0; })) {
    result.methods.clear();
    result.refusal = fmt::format("{}: no case was measured on both sides; finish with assay run --resume",
                                 result.within_run ? a.name : a.name + " and " + b.name);
  }
  correct_across_pairs({&result, 1});
}

}  // namespace

RunComparison compare_pair(const NamedRun& a, const NamedRun& b, const ComparisonOptions& options) {
  const MethodPairs methods = methods_between(*a.run, *b.run, options.methods);
  const CasePairing pairing = pair_cases(a, b);
  RunComparison result{.a = a.name,
                       .b = b.name,
                       .setup = setup_differences(*a.run, *b.run),
                       .refusal = pairing.refusal,
                       .paired_by_content = pairing.by_content,
                       .prompt_differences = pairing.prompt_differences,
                       .notes = pairing.notes};
  if (options.methods.empty()) result.unshared_methods = unshared_methods(*a.run, *b.run);
  if (pairing.shared.empty()) {
    result.refusal =
        fmt::format("{} and {} share no case: none has the same {}{} and expected answer in both", a.name,
                    b.name, pairing.by_content ? "text" : "id",
                    has_media(a.run->suite) || has_media(b.run->suite) ? ", media" : "");
  } else if (methods.empty() && !result.refusal) {
    result.refusal = fmt::format("{} and {} share no method; pair unlike ones, as in --methods {}:{}", a.name,
                                 b.name, a.run->suite.methods().front(), b.run->suite.methods().front());
  }
  compare_methods(a, b, methods, pairing.shared, options.read_answer, result);
  return result;
}

RunComparison compare_within(const NamedRun& run, const ComparisonOptions& options) {
  const MethodPairs methods = methods_within(*run.run, options.methods);
  RunComparison result{.a = run.name, .b = run.name, .within_run = true};
  if (methods.empty()) {
    result.refusal =
        fmt::format("there is nothing to compare in {}, which measured {}: name two methods or two runs",
                    run.name, fmt::join(run.run->suite.methods(), ", "));
  }
  compare_methods(run, run, methods, shared_within_run(run.run->suite.cases), options.read_answer, result);
  return result;
}

Caveats caveats_in(const RunComparison& comparison) {
  Caveats caveats;
  for (const MethodComparison& methods : comparison.methods) caveats.add(methods.latency.figure.caveats);
  return caveats;
}

void correct_as_one_family(std::vector<MethodComparison*> family) {
  std::erase_if(family, [](const MethodComparison* item) { return !item->mcnemar_p; });
  std::vector<double> p_values(family.size());
  std::ranges::transform(family, p_values.begin(), [](const auto* item) { return item->mcnemar_p.value(); });
  const std::vector<double> adjusted = holm_adjusted(p_values);
  for (std::size_t i = 0; i < family.size(); ++i) family[i]->holm_p = adjusted[i];
}

void correct_across_pairs(std::span<RunComparison> comparisons) {
  std::vector<MethodComparison*> family;
  for (RunComparison& comparison : comparisons) {
    for (MethodComparison& item : comparison.methods) family.push_back(&item);
  }
  correct_as_one_family(std::move(family));
}

std::vector<RunComparison> compare_runs(std::span<const NamedRun> runs, const ComparisonOptions& options) {
  std::vector<RunComparison> comparisons;
  const auto add = [&](RunComparison comparison) {
    if (comparison.refusal) throw InputError("{}", *comparison.refusal);
    comparisons.push_back(std::move(comparison));
  };
  if (runs.size() == 1) add(compare_within(runs.front(), options));
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (std::size_t j = i + 1; j < runs.size(); ++j) add(compare_pair(runs[i], runs[j], options));
  }
  correct_across_pairs(comparisons);
  return comparisons;
}

}  // namespace assay
