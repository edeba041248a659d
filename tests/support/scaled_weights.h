#pragma once

#include <filesystem>
#include <string>

namespace assay {

// Multiplies one float32 or bfloat16 tensor of a model's folder. The file is replaced, and not overwritten.
void scale_weights(const std::filesystem::path& model, const std::string& tensor, float factor);

}  // namespace assay
