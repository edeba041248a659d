// Where tests find their inputs and put their files.
#pragma once

#include <optional>
#include <string_view>

#include "harness/base/files.h"
#include "harness/base/scratch_folder.h"

namespace assay {

// A path in the repository.
fs::path source_path(std::string_view relative);

// A path under ../shared, or nothing when it is not there: the test is then skipped.
std::optional<fs::path> shared_path(std::string_view relative);

// A new empty folder that is removed with its contents.
class TempFolder {
 public:
  const fs::path& path() const { return path_; }
  fs::path operator/(std::string_view relative) const { return path_ / relative; }

  // Makes the folders on the way, and returns the file's path.
  fs::path write(std::string_view relative, std::string_view bytes) const;

 private:
  ScratchFolder scratch_;
  fs::path path_ = fs::canonical(scratch_.file("."));
};

}  // namespace assay
