#include "harness/measure/model_manifest.h"

#include <fmt/ranges.h>
#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/measure/model_check.h"
#include "harness/record/run.h"

namespace assay {
namespace {

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

Manifest hash_single_file(const fs::path& file) {
  return {file.filename(), std::nullopt, {{file.filename(), digest_file(file)}}};
}

}  // namespace

Manifest hash_model(const std::string& model, Observer& observer) {
  if (is_file(model)) return hash_single_file(model);
  if (is_file(fs::path(model) / kRecordFile) && is_file(fs::path(model) / kRowsFile)) {
    throw InputError("{} is a run, not a model; add --cyclonedx to export its inventory", model);
  }
  const VouchedModel opened = open_model(model, ModelParts::kAll, observer);
  const LocalModel& local = opened.local;
  const Inspection found = inspect_model(opened, ModelParts::kAll);
  if (found.files.empty()) throw InputError("{} holds none of a model's files", local.folder.string());
  if (found.differences.empty()) return {local.name, local.revision, found.files};

  for (const FileDifference& difference : found.differences) observer.warning(difference.message);
  observer.warning(
      fmt::format("these are not the files of {}, so their manifest names no revision", local.name));
  return {opened.is_bundle ? local.folder.filename().string() : local.name, std::nullopt, found.files};
}

// A folder is not opened as a model: what it lacks is for the check to name.
CheckResult check_model(const std::string& model, const Manifest& manifest, Observer& observer) {
  CheckResult checked;
  FileDigests found;
  if (is_file(model)) {
    found = hash_single_file(model).files;
  } else {
    fs::path folder = model;
    if (std::error_code error; !fs::is_directory(folder, error)) {
      const LocalModel local = open_model(model, ModelParts::kAll, observer).local;
      folder = local.folder;
      if (manifest.revision && (manifest.model != local.name || manifest.revision != local.revision)) {
        checked.notes.push_back(fmt::format("the manifest is of {}@{}, and the model is {}@{}",
                                            manifest.model, *manifest.revision, local.name,
                                            local.revision.value_or("")));
      }
    }
    found = digest_for_comparison(folder, manifest, ModelParts::kAll);
    std::vector<std::string> others = list_visible_names(folder);
    std::erase_if(others, [&](const std::string& name) {
      const auto below = found.lower_bound(name + '/');
      return found.contains(name) || manifest.files.contains(name) || name == kBundleManifestFile ||
             (below != found.end() && below->first.starts_with(name + '/'));
    });
    if (!others.empty()) {
      checked.notes.push_back("no part of the model, so not checked: " +
                              abbreviate(fmt::to_string(fmt::join(others, ", ")), 300));
    }
  }
  for (const FileDifference& difference : compare_with_manifest(found, manifest)) {
    checked.failures.push_back(difference.message);
  }
  return checked;
}

}  // namespace assay
