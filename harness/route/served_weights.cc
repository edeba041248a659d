#include "harness/route/served_weights.h"

#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/hub/manifest.h"
#include "harness/provenance/model_files.h"

namespace assay {
namespace {

// A checkpoint's own files; in any other folder, every file that is not hidden.
FileDigests digest_folder(const fs::path& folder) {
  if (fs::exists(folder / kWeightsFile) || fs::exists(folder / kWeightIndexFile)) {
    return digest_model_files(folder, ModelParts::kAll);
  }
  FileDigests files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory()) {
      files[entry->path().lexically_relative(folder)] = digest_file(entry->path());
    }
  }
  if (files.empty()) throw InputError("the route's \"weights\", {}, holds no file", folder.string());
  return files;
}

}  // namespace

ServedWeights describe_weights(const std::optional<fs::path>& path) {
  if (!path) return {"unknown", {}};
  try {
    if (!fs::exists(*path)) {
      throw InputError("the route's \"weights\", {}, does not exist; the path is relative to the route file",
                       path->string());
    }
    if (fs::is_directory(*path)) return {"verified", digest_folder(*path)};
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot read the route's \"weights\", {}: {}", path->string(), error.code().message());
  }
  if (path->extension() == ".json") return {"declared", read_manifest(*path).files};
  return {"verified", {{path->filename().string(), digest_file(*path)}}};
}

}  // namespace assay
