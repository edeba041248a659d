// The gzip format, in memory.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace assay {

bool is_gzip(std::string_view bytes);

// The header holds no time, name or system, so the result depends only on `bytes` and on zlib.
std::string gzip(std::string_view bytes);

// Throws an InputError that starts with `origin` if `bytes` are damaged or hold more than `most_bytes`.
std::string gunzip(std::string_view bytes, std::string_view origin, std::size_t most_bytes);

}  // namespace assay
