#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>
#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"

namespace assay {

// A new folder that only this user can enter. It is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() : path_(fs::absolute(fs::temp_directory_path()) / "assay-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) fail_to_write(path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string file(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

}  // namespace assay
