#include "tests/support/folders.h"

#include <fcntl.h>

namespace assay {

fs::path source_path(std::string_view relative) { return fs::path(ASSAY_SOURCE_DIR) / relative; }

std::optional<fs::path> shared_path(std::string_view relative) {
  const fs::path path = source_path("../shared") / relative;
  return fs::exists(path) ? std::optional(path) : std::nullopt;
}

fs::path TempFolder::write(std::string_view relative, std::string_view bytes) const {
  fs::path file = path_ / relative;
  make_folders(file.parent_path());
  write_all(open_for_writing(file, O_TRUNC), bytes, file);
  return file;
}

}  // namespace assay
