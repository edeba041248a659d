// What would a golden file with these inputs fail to notice?
#pragma once

#include <string>
#include <vector>

#include "harness/golden/golden_file.h"
#include "harness/golden/matrix.h"

namespace assay {

// A warning for each group of inputs with the same tokens, each item of media that the logits do not depend
// on, and each input with a near tie. `entry` is what the matrix has just run.
std::vector<std::string> find_weak_inputs(const GoldenFile& file, const std::vector<Prompt>& prompts,
                                          const GoldenEntry& entry, Matrix& matrix);

}  // namespace assay
