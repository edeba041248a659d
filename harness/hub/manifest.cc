#include "harness/hub/manifest.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/object_reader.h"
#include "harness/base/strings.h"
#include "harness/hub/model_name.h"

namespace assay {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

// One spelling for each file, so that names can be compared as text.
bool is_plain_path(const std::string& name) {
  return stays_inside_folder(name) && std::ranges::none_of(split(name, '/'), [](std::string_view part) {
           return part.empty() || part == ".";
         });
}

FileDigest parse_digest(const Json& json, const std::string& where) {
  ObjectReader reader(json, where);
  const std::optional<std::int64_t> size = reader.integer("size_bytes", 0, kLargest);
  if (!size) reader.require("size_bytes");
  FileDigest digest{static_cast<std::uint64_t>(*size), to_lower(reader.required_string("sha256"))};
  if (!is_hash(digest.sha256, kSha256Digits)) reader.fail("sha256", "64 hexadecimal digits");
  reader.reject_unknown_keys();
  return digest;
}

std::string describe_change(const std::string& name, const FileDigest& found, const FileDigest& listed) {
  if (found.size_bytes != listed.size_bytes) {
    return fmt::format("{} is changed: it has {}, and the manifest says {}", name,
                       counted(found.size_bytes, "byte"), listed.size_bytes);
  }
  return fmt::format("{} is changed: its SHA-256 is {}, and the manifest says {}", name, found.sha256,
                     listed.sha256);
}

}  // namespace

std::string manifest_text(const Manifest& manifest) {
  const Json json = {{"model", manifest.model}, {"revision", manifest.revision}, {"files", manifest.files}};
  return dump_indented(json) + '\n';
}

Manifest parse_manifest(const Json& json, const std::string& origin) {
  ObjectReader reader(json, origin);
  read_format_version(reader, kManifestFormatVersion);
  Manifest manifest{.model = reader.required_string("model"), .revision = reader.string("revision")};
  if (manifest.model.empty() || manifest.model.starts_with('/')) {
    reader.fail("model", R"(a name such as "org/name")");
  }
  const Json& files = reader.require("files");
  if (!files.is_object() || files.empty()) reader.fail("files", "an object with a member for each file");
  reader.reject_unknown_keys();

  for (const auto& [name, digest] : files.get_ref<const Json::object_t&>()) {
    const std::string where = fmt::format("{}: files[{}]", origin, abbreviate(dump_compact(name), 200));
    if (!is_plain_path(name)) {
      throw InputError(R"({}: the name must be a path inside the model's folder, without "." or "..")",
                       where);
    }
    manifest.files[name] = parse_digest(digest, where);
  }
  return manifest;
}

Manifest read_manifest(const fs::path& file) { return parse_manifest(read_json_file(file), file.string()); }

std::optional<Manifest> find_manifest(const fs::path& folder, std::string_view model,
                                      std::string_view revision) {
  const fs::path file = folder / (replace_all(model, "/", "--") + ".json");
  std::error_code error;
  if (folder.empty() || !parse_model_name(model) || !fs::exists(file, error)) return std::nullopt;
  Manifest manifest = read_manifest(file);
  if (manifest.model != model || manifest.revision != revision) return std::nullopt;
  return manifest;
}

std::vector<FileDifference> compare_with_manifest(const FileDigests& found, const Manifest& manifest) {
  using enum FileDifference::Kind;
  std::vector<FileDifference> differences;
  for (const auto& [name, listed] : manifest.files) {
    const auto digest = found.find(name);
    if (digest == found.end()) {
      differences.push_back({kMissing, name, name + " is missing"});
    } else if (digest->second != listed) {
      differences.push_back({kChanged, name, describe_change(name, digest->second, listed)});
    }
  }
  for (const auto& [name, digest] : found) {
    if (manifest.files.contains(name)) continue;
    differences.push_back({kExtra, name, name + " is extra: the manifest does not list it"});
  }
  std::ranges::sort(differences, {}, &FileDifference::file);
  return differences;
}

}  // namespace assay
