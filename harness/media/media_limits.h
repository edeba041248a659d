// How large media may be.
#pragma once

#include <cstdint>
#include <string_view>

#include "harness/base/errors.h"

namespace assay {

inline constexpr std::uintmax_t kMostMediaFileMebibytes = 256;
inline constexpr std::int64_t kMostPixels = std::int64_t{8192} * 8192;
inline constexpr int kMostFrames = 1024;
inline constexpr int kHighestFrameRate = 1000;
inline constexpr int kMostSoundSeconds = 600;
inline constexpr int kLowestSampleRate = 1000;
inline constexpr int kHighestSampleRate = 192000;
inline constexpr int kMostJpegScans = 500;

// Each side is below 2^31.
inline void check_pixel_count(std::string_view where, std::int64_t width, std::int64_t height,
                              std::int64_t frames = 1) {
  if (width * height <= kMostPixels / frames) return;
  if (frames == 1) {
    throw InputError("{}: {} x {} pixels are more than the limit of {}; scale the picture down", where, width,
                     height, kMostPixels);
  }
  throw InputError("{}: {} frames of {} x {} pixels are more than the limit of {}; use fewer or smaller ones",
                   where, frames, width, height, kMostPixels);
}

}  // namespace assay
