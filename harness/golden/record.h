// `golden record`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/observer.h"
#include "harness/golden/matrix.h"

namespace assay {

struct RecordOptions {
  MatrixOptions matrix;
  std::filesystem::path out;
  std::optional<std::filesystem::path> inputs;
  std::optional<int> steps;
  bool update = false;
};

struct Recording {
  std::vector<Configuration> recorded;
  std::vector<Skipped> skipped;
  std::vector<std::string> warnings;  // about the inputs
};

// Makes the file or adds to it, in one atomic write at the end: whatever is thrown, the file is as it was.
Recording record_golden(const RecordOptions& options, Observer& observer);

}  // namespace assay
