#include "harness/suite/case_media.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/strings.h"
#include "harness/media/bare_media.h"
#include "harness/provenance/sha256.h"

namespace assay {
namespace {

constexpr std::size_t kHashDigits = 64;
constexpr std::size_t kFrameDigits = 6;

bool is_plain_extension(std::string_view extension) {
  constexpr std::size_t kLongest = 6;
  return extension.size() > 1 && extension.size() <= kLongest && extension.starts_with('.') &&
         extension.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789", 1) == std::string_view::npos;
}

std::string extension_for(const fs::path& file) {
  const std::string extension = to_lower(file.extension().string());
  return is_plain_extension(extension) ? extension : "";
}

std::optional<std::string> hash_in(std::string_view name) {
  const std::string_view hash = name.substr(0, name.find_first_not_of("0123456789abcdef"));
  const std::string_view rest = name.substr(hash.size());
  if (hash.size() != kHashDigits || !(rest.empty() || is_plain_extension(rest))) return std::nullopt;
  return std::string(hash);
}

void write_copy(const fs::path& copy, const std::string& bytes) {
  if (std::error_code error; fs::is_regular_file(copy, error) && read_file(copy) == bytes) return;
  make_folders(copy.parent_path());
  write_file_atomically(copy, bytes);
}

struct Copy {
  std::string path;  // within the folder
  std::string source_sha256;
};

Copy copy_source(const MediaSource& source, const fs::path& folder) {
  const std::vector<fs::path> files = media_files(source);
  std::vector<std::string> source_hashes;
  std::vector<std::string> bare_files;
  std::vector<std::string> hashes;
  for (const fs::path& path : files) {
    throw_if_interrupted();
    const MediaFile file = read_media_file(path);
    source_hashes.push_back(sha256(file.bytes));
    bare_files.push_back(source.kind == kAudio ? bare_sound(file) : bare_picture(file));
    hashes.push_back(sha256(bare_files.back()));
  }
  if (source.kind != kVideo) {
    const std::string path = fmt::format("{}/{}{}", kMediaFolder, hashes.at(0), extension_for(files.at(0)));
    write_copy(folder / path, bare_files[0]);
    return {path, source_hashes[0]};
  }
  const std::string path = fmt::format("{}/{}", kMediaFolder, frames_sha256(hashes));
  for (std::size_t i = 0; i < files.size(); ++i) {
    write_copy(
        folder / path / fmt::format("{:0{}}-{}{}", i, kFrameDigits, hashes[i], extension_for(files[i])),
        bare_files[i]);
  }
  return {path, frames_sha256(source_hashes)};
}

}  // namespace

bool has_media(const Suite& suite) {
  return std::ranges::any_of(suite.cases, [](const Case& item) { return !item.media.empty(); });
}

std::vector<std::string> media_kinds(const Case& item) {
  std::vector<std::string> kinds;
  kinds.reserve(item.media.size());
  for (const MediaSource& source : item.media) kinds.push_back(source.kind);
  return kinds;
}

std::string media_key(const Case& item) {
  std::string key;
  for (const MediaSource& source : item.media) {
    // A copy that states no original is that original, byte for byte.
    const std::string hash = source.original_sha256.empty()
                                 ? hash_in_copy_path(source.path).value_or(source.path)
                                 : source.original_sha256;
    key += dump_compact(Json::array({source.kind, hash, source.pattern, source.frame_rate}));
  }
  return key;
}

void copy_media(Suite& suite, const fs::path& folder) {
  std::map<fs::path, Copy> copy_by_original;
  for (Case& item : suite.cases) {
    for (MediaSource& source : item.media) {
      if (source.path.empty()) continue;
      Copy& copy = copy_by_original[source.folder / source.path];
      if (copy.path.empty()) copy = copy_source(source, folder);
      // The copy of a frozen suite's copy has the same original.
      if (source.original_sha256.empty() || hash_in_copy_path(source.path) != copy.source_sha256) {
        source.original_sha256 = copy.source_sha256;
      }
      source.path = copy.path;
      source.folder = folder;
    }
  }
}

std::string altered_copies_key(const Case& item) {
  std::string key;
  for (const MediaSource& source : item.media) {
    if (!source.original_sha256.empty() && hash_in_copy_path(source.path) != source.original_sha256)
      key += source.path;
  }
  return key;
}

std::optional<std::string> hash_in_copy_path(std::string_view path) {
  const std::string start = fmt::format("{}/", kMediaFolder);
  return path.starts_with(start) ? hash_in(path.substr(start.size())) : std::nullopt;
}

std::optional<std::string> hash_in_frame_name(std::string_view name) {
  if (name.find_first_not_of("0123456789") != kFrameDigits || name[kFrameDigits] != '-') return std::nullopt;
  return hash_in(name.substr(kFrameDigits + 1));
}

std::string frames_sha256(std::span<const std::string> frame_hashes) {
  return sha256(fmt::format("{}\n", fmt::join(frame_hashes, "\n")));
}

std::string content_sha256(const MediaSource& source) {
  std::vector<std::string> hashes;
  for (const fs::path& file : media_files(source)) hashes.push_back(digest_file(file).sha256);
  return source.kind == kVideo ? frames_sha256(hashes) : hashes.at(0);
}

}  // namespace assay
