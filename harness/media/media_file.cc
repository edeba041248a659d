#include "harness/media/media_file.h"

#include <cstdint>
#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/media/media_limits.h"

namespace assay {
namespace {

using std::string_view_literals::operator""sv;

struct Signature {
  std::string_view format;
  std::string_view mark;
  std::size_t offset = 0;
};

// The first that fits counts.
constexpr Signature kSignatures[] = {
    {"PNG", "\x89PNG"},
    {"JPEG", "\xFF\xD8\xFF"},
    {"RF64", "RF64"},
    {"big-endian WAV", "RIFX"},
    {"WAV", "WAVE", 8},
    {"FLAC", "fLaC"},
    {"GIF", "GIF8"},
    {"WebP", "WEBP", 8},
    {"HEIC", "ftyphei", 4},
    {"HEIC", "ftypmif1", 4},
    {"AVIF", "ftypavi", 4},
    {"M4A", "ftypM4A", 4},
    {"QuickTime", "ftypqt", 4},
    {"MP4", "ftyp", 4},
    {"AVI", "AVI ", 8},
    {"WebM or Matroska", "\x1A\x45\xDF\xA3"},
    {"TIFF", "II*\0"sv},
    {"TIFF", "MM\0*"sv},
    {"BMP", "BM"},
    {"PDF", "%PDF"},
    {"SVG", "<svg"},
    {"Ogg", "OggS"},
    {"AIFF", "AIF", 8},
    {"MP3", "ID3"},
    {"MP3", "\xFF\xFB"},
    {"MP3", "\xFF\xF3"},
    {"a Git LFS pointer", "version https://git-lfs"},
};

}  // namespace

std::string_view media_format(std::string_view bytes) {
  for (const Signature& signature : kSignatures) {
    if (bytes.size() > signature.offset && bytes.substr(signature.offset).starts_with(signature.mark)) {
      return signature.format;
    }
  }
  return {};
}

void check_media_file(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) fail_to_read(path, error.message());
  if (!fs::is_regular_file(status)) {
    throw InputError("{}: expected a file, not {}", path.string(),
                     fs::is_directory(status) ? "a folder" : "a pipe or a device");
  }
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) fail_to_read(path, error.message());
  if (size == 0) throw InputError("{}: the file is empty", path.string());
  if (size > kMostMediaFileMebibytes << 20U) {
    throw InputError("{}: {} bytes are more than the limit of {} MiB for a media file", path.string(), size,
                     kMostMediaFileMebibytes);
  }
}

MediaFile read_media_file(const fs::path& path) {
  check_media_file(path);
  MediaFile file{.name = path.string(), .bytes = read_file(path)};
  file.format = media_format(file.bytes);
  return file;
}

void MediaFile::refuse_format(std::string_view advice) const {
  throw InputError("{}: the file is {}; {}", name, format.empty() ? "in no known format" : format, advice);
}

void MediaFile::refuse_as_damaged(std::string_view cause) const {
  throw InputError("{}: cannot decode the {} file ({}); copy or export it again", name, format, cause);
}

}  // namespace assay
