#include "harness/analysis/case_pairing.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "harness/analysis/prompt_differences.h"
#include "harness/base/add_once.h"
#include "harness/base/strings.h"
#include "harness/provenance/model_files.h"
#include "harness/record/prefill.h"
#include "harness/suite/case_media.h"

namespace assay {
namespace {

// By case id, a row that says what the case's prompt was. A chat route's rows do not.
using Prompts = std::unordered_map<std::string_view, const Row*>;

Prompts prompts_of(const Run& run, bool without_prefill) {
  Prompts prompts;
  const bool grammar_drops_it = drops_prefill(run, kGrammar);
  for (const Row& row : run.rows) {
    if (row.input_sha256 && (grammar_drops_it && row.method == kGrammar) == without_prefill) {
      prompts.try_emplace(row.case_id, &row);
    }
  }
  return prompts;
}

bool has_prefill(const Suite& suite) {
  return std::ranges::any_of(suite.cases, [&](const Case& item) { return !suite.prefill_for(item).empty(); });
}

bool has_input_hashes(const Run& run) {
  return run.rows.empty() ||
         std::ranges::any_of(run.rows, [](const Row& row) { return row.input_sha256.has_value(); });
}

// Each of a's cases, with the case of b that has its id, or null.
std::vector<SharedCase> match_ids(const Suite& a, const Suite& b) {
  std::unordered_map<std::string_view, const Case*> of_b;
  for (const Case& item : b.cases) of_b[item.id] = &item;
  std::vector<SharedCase> matches;
  matches.reserve(a.cases.size());
  for (const Case& item : a.cases) {
    const auto found = of_b.find(item.id);
    matches.push_back({&item, found == of_b.end() ? nullptr : found->second});
  }
  return matches;
}

bool same_question(const Case& a, const Case& b) {
  return a.context == b.context && same_value(a.expected, b.expected) && media_key(a) == media_key(b);
}

// A case keeps its namesake if that is the same question, and otherwise takes the first that is still free.
void match_content(std::vector<SharedCase>& matches, const Suite& b) {
  std::vector<bool> taken(b.cases.size());
  for (SharedCase& match : matches) {
    if (match.b != nullptr && !same_question(*match.a, *match.b)) match.b = nullptr;
    if (match.b != nullptr) taken[static_cast<std::size_t>(match.b - b.cases.data())] = true;
  }
  std::unordered_map<std::string_view, std::list<const Case*>> free_by_context;
  for (std::size_t i = 0; i < b.cases.size(); ++i) {
    if (!taken[i]) free_by_context[b.cases[i].context].push_back(&b.cases[i]);
  }
  for (SharedCase& match : matches) {
    if (match.b != nullptr) continue;
    std::list<const Case*>& candidates = free_by_context[match.a->context];
    const auto found =
        std::ranges::find_if(candidates, [&](const Case* item) { return same_question(*match.a, *item); });
    if (found == candidates.end()) continue;
    match.b = *found;
    candidates.erase(found);
  }
}

struct PromptPair {
  const Row* a = nullptr;
  const Row* b = nullptr;

  bool differs() const { return a->input_sha256 != b->input_sha256; }
  bool media_differs() const { return a->media_sha256 != b->media_sha256; }
  std::int64_t growth() const { return b->prompt_tokens.value_or(0) - a->prompt_tokens.value_or(0); }
};

std::vector<PromptPair> pair_prompts(const std::vector<SharedCase>& shared, const Prompts& a,
                                     const Prompts& b) {
  std::vector<PromptPair> pairs;
  for (const SharedCase& item : shared) {
    const auto of_a = a.find(item.a->id);
    const auto of_b = b.find(item.b->id);
    if (of_a != a.end() && of_b != b.end()) pairs.push_back({of_a->second, of_b->second});
  }
  return pairs;
}

// What a BOS token that only one side writes looks like, when the prompts themselves are not on record.
bool differ_by_one_token(const std::vector<PromptPair>& prompts) {
  if (prompts.empty()) return false;
  const std::int64_t growth = prompts.front().growth();
  return (growth == 1 || growth == -1) &&
         std::ranges::all_of(prompts, [&](const PromptPair& pair) { return pair.growth() == growth; });
}

// Returns the cases that are asked alike, and adds to `differences` what sets the others apart.
std::vector<SharedCase> asked_alike(const Suite& a, const Suite& b, const std::vector<SharedCase>& matches,
                                    std::vector<std::string>& differences) {
  PromptComparer comparer(a, b);
  std::vector<SharedCase> alike;
  for (const SharedCase& item : matches) {
    if (item.b == nullptr) continue;
    const std::vector<std::string> own = comparer.differences(item);
    if (own.empty()) alike.push_back(item);
    for (const std::string& difference : own) add_once(differences, difference);
  }
  return alike;
}

bool same_weights(const ModelRecord& a, const ModelRecord& b) {
  const auto weights_of = [](FileDigests files) {
    std::erase_if(files, [](const auto& file) { return !holds_weights(file.first); });
    return files;
  };
  const FileDigests weights = weights_of(a.files);
  return !weights.empty() && weights == weights_of(b.files);
}

std::string refuse_prompts(const NamedRun& a, const NamedRun& b, const std::vector<PromptPair>& prompts) {
  const PromptPair& first = *std::ranges::find_if(prompts, &PromptPair::differs);
  const auto differing = static_cast<std::size_t>(std::ranges::count_if(prompts, &PromptPair::differs));
  return fmt::format(
      "{} and {} gave the model different prompts: input_sha256 differs in {} of {}, first in \"{}\" ({} and "
      "{} "
      "tokens); {}",
      a.name, b.name, differing, counted(prompts.size(), "shared case"), first.a->case_id,
      first.a->prompt_tokens.value_or(0), first.b->prompt_tokens.value_or(0),
      differ_by_one_token(prompts)
          ? "all differ by one token, as when only one side writes BOS: run both with the same chat template"
          : "the suites ask these cases alike, so a text was edited, or the ids were made in another way");
}

}  // namespace

CasePairing pair_cases(const NamedRun& a, const NamedRun& b) {
  const ModelRecord& model_a = a.run->record.model;
  const ModelRecord& model_b = b.run->record.model;
  Prompts prompts_a = prompts_of(*a.run, false);
  Prompts prompts_b = prompts_of(*b.run, false);
  if (prompts_a.empty() || prompts_b.empty()) {
    prompts_a = prompts_of(*a.run, has_prefill(a.run->suite) && !b.run->rows.empty());
    prompts_b = prompts_of(*b.run, has_prefill(b.run->suite) && !a.run->rows.empty());
  }
  const auto hides_prompts = [](const Run& run, const Prompts& known) {
    return !run.rows.empty() && known.empty();
  };
  const bool hidden = hides_prompts(*a.run, prompts_a) || hides_prompts(*b.run, prompts_b);
  const bool same_tokenizer = model_a.tokenizer_sha256 == model_b.tokenizer_sha256;
  const bool other_ids = hidden || !same_tokenizer || model_a.template_sha256 != model_b.template_sha256;

  CasePairing pairing{.shared = match_ids(a.run->suite, b.run->suite)};
  std::vector<SharedCase> by_content = pairing.shared;
  match_content(by_content, b.run->suite);
  const std::vector<SharedCase> alike =
      asked_alike(a.run->suite, b.run->suite, by_content, pairing.prompt_differences);
  const bool are_variants = !pairing.prompt_differences.empty();
  pairing.by_content = other_ids || are_variants;
  if (pairing.by_content) pairing.shared = std::move(by_content);
  std::erase_if(pairing.shared, [](const SharedCase& item) { return item.b == nullptr; });
  const std::size_t other_media = std::erase_if(
      pairing.shared, [](const SharedCase& item) { return media_key(*item.a) != media_key(*item.b); });
  if (other_media > 0) {
    pairing.notes.push_back(fmt::format("left out as not shared: {} with the same id but other media",
                                        counted(other_media, "case")));
  }

  const std::vector<PromptPair> prompts =
      pair_prompts(are_variants ? alike : pairing.shared, prompts_a, prompts_b);
  const bool prompts_differ = std::ranges::any_of(prompts, &PromptPair::differs);
  const bool bos_differs = (same_tokenizer || same_weights(model_a, model_b)) && differ_by_one_token(prompts);
  if (prompts_differ && (!other_ids || bos_differs)) {
    pairing.refusal = refuse_prompts(a, b, prompts);
    return pairing;
  }

  const bool prompted = has_model(a.run->record) && has_model(b.run->record);
  if (other_ids) {
    const bool hashed = has_input_hashes(*a.run) && has_input_hashes(*b.run);
    const std::string_view cause = !prompted ? "a run without a model has no prompts"
                                   : !hashed ? "a server built the prompts, so they have no input hashes"
                                   : hidden  ? "only one side's prompts have the prefill"
                                   : same_tokenizer ? "the chat templates differ"
                                                    : "the tokenizers differ";
    pairing.notes.push_back(fmt::format("{}; cases are paired by text and expected answer{}", cause,
                                        prompts_differ ? ", and their prompts are not the same" : ""));
  }
  if (are_variants && prompted) {
    pairing.notes.push_back(
        fmt::format("{} and {} are prompt variants, which differ in their {}; {}", a.name, b.name,
                    in_words(pairing.prompt_differences, "and"),
                    other_ids ? "a difference may be the prompt's, and not that of the model or route"
                              : "cases are paired by text and expected answer"));
  }
  if (const auto unlike = std::ranges::count_if(prompts, &PromptPair::media_differs); unlike > 0) {
    pairing.notes.push_back(
        fmt::format("media_sha256 differs in {} with the same media files, as when the sample rates or the "
                    "decoders differ",
                    counted(static_cast<std::size_t>(unlike), "case")));
  }
  if (!same_value(a.run->suite.grading.written, b.run->suite.grading.written)) {
    pairing.notes.emplace_back(
        R"(the runs differ in their "grading" rules, so a difference in accuracy may be the rules' and not the answers')");
  }
  // A corrected label would otherwise pass for a changed answer.
  const std::size_t relabelled = std::erase_if(
      pairing.shared, [](const SharedCase& item) { return !same_value(item.a->expected, item.b->expected); });
  if (relabelled > 0) {
    pairing.notes.push_back(
        fmt::format("left out as not shared: {} with the same prompt but another expected answer",
                    counted(relabelled, "case")));
  }
  return pairing;
}

}  // namespace assay
