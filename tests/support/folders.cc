#include "tests/support/folders.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "harness/base/errors.h"

namespace assay {

fs::path source_path(std::string_view relative) { return fs::path(ASSAY_SOURCE_DIR) / relative; }

std::optional<fs::path> shared_path(std::string_view relative) {
  const fs::path path = source_path("../shared") / relative;
  return fs::exists(path) ? std::optional(path) : std::nullopt;
}

TempFolder::TempFolder() {
  std::string pattern = fs::canonical(fs::temp_directory_path()) / "assay-test-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw EnvironmentError("mkdtemp: {}", system_error_text());
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempFolder::write(std::string_view relative, std::string_view bytes) const {
  fs::path file = path_ / relative;
  make_folders(file.parent_path());
  write_all(open_for_writing(file, O_TRUNC), bytes, file);
  return file;
}

}  // namespace assay
