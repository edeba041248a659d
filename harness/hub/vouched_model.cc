#include "harness/hub/vouched_model.h"

#include <algorithm>
#include <array>
#include <set>
#include <system_error>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/plain_files.h"
#include "harness/hub/hub_hashes.h"

namespace assay {
namespace {

bool is_part_of_checkpoint(std::string_view name) {
  return name.ends_with(".safetensors") || name == kWeightIndexFile;
}

// A link whose target is gone counts: it must not turn a bundle into a folder that nothing checks.
bool holds_bundle_manifest(const fs::path& folder) {
  return !folder.empty() && is_present(folder / kBundleManifestFile);
}

std::optional<Manifest> find_pinned(const fs::path& manifests, const LocalModel& model) {
  return model.revision ? find_manifest(manifests, model.name, *model.revision) : std::nullopt;
}

VouchedModel open_bundle(const fs::path& folder, const fs::path& manifests) {
  const fs::path file = folder / kBundleManifestFile;
  refuse_special_file(file);
  Manifest manifest = read_manifest(file);
  LocalModel local{fs::canonical(folder), manifest.model, manifest.revision};
  if (const std::optional<Manifest> pinned = find_pinned(manifests, local)) {
    if (const auto differences = compare_copy(manifest.files, *pinned); !differences.empty()) {
      throw InputError(
          "{} claims to describe {}@{}, but lists other files than assay's manifest of that model; make the "
          "bundle again, or delete this file to use the folder as a model of its own{}",
          file.string(), local.name, *local.revision, list_differences(differences));
    }
  }
  return {std::move(local), std::move(manifest), true};
}

std::vector<std::string> list_model_files_despite_damage(const fs::path& folder) {
  try {
    return list_model_files(folder, ModelParts::kAll);
  } catch (const InputError&) {
    std::vector<std::string> names = list_visible_names(folder);
    std::erase_if(names, [](const std::string& name) { return !is_model_file(name, ModelParts::kAll); });
    return names;
  }
}

}  // namespace

bool is_essential_file(std::string_view name) {
  constexpr auto kEssential = std::to_array<std::string_view>(
      {"chat_template.jinja", "chat_template.json", "config.json", "generation_config.json",
       "preprocessor_config.json", "processor_config.json", "tokenizer.json", "tokenizer_config.json",
       "video_preprocessor_config.json"});
  return is_part_of_checkpoint(name) || std::ranges::count(kEssential, name) > 0;
}

VouchedModel open_model(std::string_view model, ModelParts parts, const fs::path& manifests,
                        const DownloadProgress& progress) {
  if (holds_bundle_manifest(model)) return open_bundle(model, manifests);
  LocalModel local = fetch_model(model, parts, progress);
  std::optional<Manifest> manifest = find_pinned(manifests, local);
  return {std::move(local), std::move(manifest), false};
}

std::vector<std::string> list_visible_names(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw InputError("cannot read the model's folder {}: {}", folder.string(), error.message());
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : entries) {
    if (std::string name = entry.path().filename(); !name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

FileDigests digest_for_comparison(const fs::path& folder, const Manifest& manifest, ModelParts parts) {
  const std::vector<std::string> listed = list_model_files_despite_damage(folder);
  std::set<std::string> names(listed.begin(), listed.end());
  for (const auto& [name, digest] : manifest.files) names.insert(name);
  if (parts == ModelParts::kTextOnly) std::erase_if(names, is_part_of_checkpoint);
  // A repository may hold other tensors beside the model's. In a bundle, somebody added them.
  if (holds_bundle_manifest(folder)) {
    for (const std::string& name : list_visible_names(folder)) {
      if (is_part_of_checkpoint(name) && !manifest.files.contains(name)) names.insert(name);
    }
  }

  FileDigests digests;
  for (const std::string& name : names) {
    std::error_code error;
    if (fs::is_regular_file(folder / name, error)) digests[name] = digest_file(folder / name);
  }
  return digests;
}

std::vector<FileDifference> compare_copy(const FileDigests& found, const Manifest& manifest) {
  std::vector<FileDifference> differences = compare_with_manifest(found, manifest);
  std::erase_if(differences, [](const FileDifference& difference) {
    return difference.kind == FileDifference::Kind::kMissing && !is_essential_file(difference.file);
  });
  return differences;
}

std::vector<FileDifference> compare_copy(const FileDigests& found, const VouchedModel& model) {
  return model.manifest ? compare_copy(found, *model.manifest) : compare_with_hub(found, model.local);
}

Inspection inspect_model(const VouchedModel& model, ModelParts parts) {
  if (!model.manifest) {
    const FileDigests files = digest_model_files(model.local.folder, parts);
    return {files, compare_with_hub(files, model.local)};
  }
  Inspection found{.files = digest_for_comparison(model.local.folder, *model.manifest, parts)};
  found.differences = model.is_bundle ? compare_with_manifest(found.files, *model.manifest)
                                      : compare_copy(found.files, *model.manifest);
  std::erase_if(found.differences, [&](const FileDifference& difference) {
    return parts == ModelParts::kTextOnly && difference.kind == FileDifference::Kind::kMissing &&
           is_part_of_checkpoint(difference.file);
  });
  return found;
}

FileDigests verify_model(const VouchedModel& model, ModelParts parts) {
  Inspection found = inspect_model(model, parts);
  if (found.differences.empty()) return std::move(found.files);
  const LocalModel& local = model.local;
  if (model.is_bundle) {
    throw InputError(
        "the bundle {} differs from its {}; copy or make the bundle again, or delete that file to use the "
        "folder as a model of its own{}",
        local.folder.string(), kBundleManifestFile, list_differences(found.differences));
  }
  throw InputError(
      "the copy of {0} in {1} differs from {2}; delete the files below from that folder, and "
      "`assay manifest {0}@{3}` downloads them again{4}",
      local.name, local.folder.string(), model.voucher(), local.revision.value_or("main"),
      list_differences(found.differences));
}

std::string list_differences(const std::vector<FileDifference>& differences) {
  std::string lines;
  for (const FileDifference& difference : differences) lines += "\n  " + difference.message;
  return lines;
}

}  // namespace assay
