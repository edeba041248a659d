#pragma once

#include <fmt/chrono.h>

#include <chrono>
#include <string>

namespace assay {

// As records give a time: 2026-12-31T23:59:59Z.
inline std::string utc_now() {
  return fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

}  // namespace assay
