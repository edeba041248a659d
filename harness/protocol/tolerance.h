// How far two computations of one log-likelihood may differ. docs/methods.md says why.
#pragma once

#include <optional>
#include <string_view>

namespace assay {

inline constexpr double kFloat32Tolerance = 0.002;
inline constexpr double kFloat16Tolerance = 0.15;
inline constexpr double kBfloat16Tolerance = 1.2;
inline constexpr double kInt8Tolerance = 0.05;

// Absent for any other dtype, such as a server's unknown one.
inline std::optional<double> score_tolerance(std::string_view dtype) {
  if (dtype == "int8") return kInt8Tolerance;
  if (dtype == "float32") return kFloat32Tolerance;
  if (dtype == "float16") return kFloat16Tolerance;
  if (dtype == "bfloat16") return kBfloat16Tolerance;
  return std::nullopt;
}

}  // namespace assay
