#include "harness/audit/origin_checks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <system_error>

#include "harness/analysis/differing_keys.h"
#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/hub/cached_model.h"
#include "harness/hub/manifest.h"
#include "harness/hub/model_name.h"
#include "harness/hub/model_source.h"
#include "harness/hub/vouched_model.h"
#include "harness/provenance/model_files.h"
#include "harness/provenance/source.h"
#include "harness/record/requirements.h"
#include "harness/render/settings_text.h"

namespace assay {
namespace {

constexpr std::size_t kMostNamedFiles = 20;

// It has the shipped files, and nothing to build.
bool is_installation(const fs::path& home) {
  std::error_code error;
  return fs::exists(home / "suites/diagnostic.json", error) && !fs::exists(home / "harness", error);
}

}  // namespace

void check_against_manifest(const Run& run, const fs::path& home, Findings& findings) {
  const ModelRecord& model = run.record.model;
  if (!hub_name(model)) return;
  const std::optional<Manifest> manifest =
      find_manifest(home / "manifests", model.name, model.revision.value_or(""));
  if (!manifest) return;
  for (const FileDifference& difference : compare_copy(model.files, *manifest)) {
    // A server may hold a conversion of the model.
    if (!run.record.runner && difference.kind != FileDifference::Kind::kChanged) continue;
    findings.fail("model files that differ", run.folder / kRecordFile,
                  fmt::format("by the shipped manifest of {}, {}", model.name, difference.message));
  }
}

WeightsCheck::WeightsCheck(const std::optional<std::string>& model) {
  if (!model) return;
  const std::optional<LocalModel> local = find_local_model(*model, ModelParts::kAll);
  if (!local) throw InputError("--model: \"{}\" is neither a folder nor a model in the cache", *model);
  given_ = digest_model_files(local->folder, ModelParts::kAll);
}

const FileDigests& WeightsCheck::cached_files(const ModelRecord& model, Findings& findings) {
  const std::optional<ModelName> name = hub_name(model);
  const auto [entry, is_new] = cached_.try_emplace(name ? name->with_revision() : "");
  if (!is_new || !name) return entry->second;
  try {
    if (const std::optional<LocalModel> local = find_cached_model(*name, ModelParts::kAll, hub_cache())) {
      entry->second = digest_model_files(local->folder, ModelParts::kAll);
    }
  } catch (const InputError& error) {
    findings.note("unusable caches", model.name, error.what());
  }
  return entry->second;
}

bool WeightsCheck::check(const Run& run, Findings& findings) {
  if (std::ranges::none_of(run.suite.methods(), needs_model)) return false;
  const ModelRecord& model = run.record.model;
  const FileDigests& at_hand = given_ ? *given_ : cached_files(model, findings);
  bool compared = false;
  for (const auto& [name, recorded] : model.files) {
    const auto found = at_hand.find(name);
    const bool absent = found == at_hand.end();
    if (absent ? given_ && holds_weights(name) : found->second != recorded) {
      findings.fail("model files that differ", run.folder / kRecordFile,
                    fmt::format("the model {} has {} {}", given_ ? "given with --model" : "in the cache",
                                absent ? "no" : "another", name));
    }
    compared = compared || (!absent && holds_weights(name));
  }
  const bool has_hashes =
      std::ranges::any_of(model.files, [](const auto& file) { return holds_weights(file.first); });
  if (given_ && !has_hashes) {
    findings.fail("model files that differ", run.folder / kRecordFile,
                  "holds no hash of the weights, so they cannot be held to those given with --model");
  } else if (!compared && noted_.insert(model.name).second) {
    findings.note("models that are not at hand", model.name,
                  has_hashes ? "the weights are not at hand, so they were not hashed; --model DIR names them"
                             : "the record holds no hash of the weights");
  }
  return compared;
}

SourceCheck::SourceCheck(const std::optional<fs::path>& checkout, bool strict) : strict_(strict) {
  if (!checkout) return;
  is_installation_ = is_installation(*checkout);
  checkout_ = is_installation_ ? embedded_source().files : hash_source_tree(*checkout);
}

void SourceCheck::check(const Run& run, Findings& findings) const {
  const auto report = [&](std::string_view what) {
    (findings.*(strict_ ? &Findings::fail : &Findings::note))("runs of other source",
                                                              run.folder / kRecordFile, what);
  };
  if (checkout_.empty()) {
    report("there is no checkout to compare its source with; set ASSAY_HOME to one");
    return;
  }
  const Source& source = run.record.harness.source;
  std::vector<std::string> names = differing_keys(source.files, checkout_);
  // A runner may list only its own files.
  if (run.record.runner) {
    for (const auto& [name, hash] : run.record.runner->source.files) {
      const auto here = checkout_.find(name);
      if (here == checkout_.end() || here->second != hash) names.push_back(name);
    }
  }
  if (names.empty()) return;
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  const std::span named = std::span(names).first(std::min(names.size(), kMostNamedFiles));
  report(fmt::format("{} differs from the source that ran{} in {}: {}{}",
                     is_installation_ ? "this installation" : "the checkout",
                     source.commit ? " (" + source_text(source) + ")" : "", counted(names.size(), "file"),
                     fmt::join(named, ", "), named.size() < names.size() ? ", ..." : ""));
}

}  // namespace assay
