#pragma once

#include <string_view>

#include "tests/support/folders.h"

namespace assay {

inline fs::path fixture(std::string_view name) { return source_path("tests/fixtures/media") / name; }

}  // namespace assay
