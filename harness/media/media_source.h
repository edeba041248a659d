// Pictures and sound as a suite or a golden file names them. docs/suite-file.md describes the forms.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"
#include "harness/protocol/media.h"

namespace assay {

// {"image": "cat.png"}, {"audio": "call.wav"}, {"video": "frames", "frame_rate": 2}, or with a pattern's
// description in place of the path: {"audio": {"pattern": "tone", "hertz": 440, "seconds": 0.2}}.
struct MediaSource {
  std::string kind;
  std::string path;              // as it was written; empty for a pattern
  std::filesystem::path folder;  // what `path` is relative to
  Json pattern;                  // with its defaults filled in; null for a file
  double frame_rate = 0;         // of a video
  std::string original_sha256;   // of what a run's or frozen suite's copy was made from; else empty
};

// Reads a list of sources, and opens no file. Throws an InputError that starts with `where`.
std::vector<MediaSource> read_media_sources(const Json& list, const std::filesystem::path& folder,
                                            std::string_view where);

// What read_media_sources reads.
Json media_sources_to_json(const std::vector<MediaSource>& sources);

// The files that `source` is decoded from, a video's in the order of its frames; none for a pattern.
std::vector<std::filesystem::path> media_files(const MediaSource& source);

// Audio keeps its own rate. A file that is absent, damaged or too large is an InputError that names it.
// A pattern gives the same bytes on every machine.
Media decode_media(const MediaSource& source);

// `media` as the model must get it, with audio at the model's rate. Throws an InputError that starts with
// `where` if the model does not take that kind.
Media adapt_media(Media media, const MediaSupport& support, std::string_view where);

// The same sizes in black, or silence.
Media blank_media(Media media);

}  // namespace assay
