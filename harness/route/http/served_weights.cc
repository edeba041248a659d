#include "harness/route/http/served_weights.h"

#include <algorithm>
#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/hub/manifest.h"
#include "harness/provenance/model_files.h"

namespace assay {
namespace {

// A checkpoint's own files; in any other folder, every file that is not hidden.
FileDigests digest_folder(const fs::path& folder) {
  if (holds_checkpoint(folder)) return digest_model_files(folder, ModelParts::kAll);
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

fs::file_time_type last_write_in(const fs::path& path, const FileDigests& files) {
  std::error_code gone;
  fs::file_time_type last = fs::file_time_type::min();
  for (const auto& [name, digest] : files) {
    last = std::max(last, fs::last_write_time(fs::is_directory(path, gone) ? path / name : path, gone));
  }
  return last;
}

ServedWeights hashed(const fs::path& path, FileDigests files) {
  const fs::file_time_type last_write = last_write_in(path, files);
  return {path, std::move(files), last_write};
}

}  // namespace

std::string ServedWeights::status(const LoadedWeights& loaded) const {
  if (files.empty()) return "unknown";
  const bool has_its_hash = files.size() == 1 && files.begin()->second.sha256 == loaded.sha256;
  std::error_code absent;
  // A launch script may convert or download the weights anew.
  const bool loaded_it = hashed_path && loaded.path && fs::equivalent(*hashed_path, *loaded.path, absent) &&
                         last_write_in(*hashed_path, files) == last_write;
  return has_its_hash || loaded_it ? "verified" : "declared";
}

std::optional<std::string> ServedWeights::contradiction(const LoadedWeights& loaded) const {
  std::error_code absent;
  if (!hashed_path || !loaded.path || !fs::exists(*loaded.path, absent)) return std::nullopt;
  const auto is_loaded = [&](const fs::path& path) { return fs::equivalent(path, *loaded.path, absent); };
  const auto is_loaded_file = [&](const auto& file) { return is_loaded(*hashed_path / file.first); };
  if (is_loaded(*hashed_path) || std::ranges::any_of(files, is_loaded_file)) return std::nullopt;
  return fmt::format(R"(the server says that it loaded {}, but the recorded hashes are of "weights", {})",
                     loaded.path->string(), hashed_path->string());
}

ServedWeights describe_weights(const std::optional<fs::path>& path) {
  if (!path) return {};
  try {
    if (!fs::exists(*path)) {
      throw InputError("the route's \"weights\", {}, does not exist; the path is relative to the route file",
                       path->string());
    }
    if (fs::is_directory(*path)) return hashed(*path, digest_folder(*path));
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot read the route's \"weights\", {}: {}", path->string(), error.code().message());
  }
  if (path->extension() == ".json") return {.files = read_manifest(*path).files};
  return hashed(*path, {{path->filename().string(), digest_file(*path)}});
}

}  // namespace assay
