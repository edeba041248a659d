// How far two computations of one log-likelihood may differ. docs/models.md says why.
#pragma once

#include <optional>
#include <string_view>

namespace assay {

inline constexpr double kFloat32Tolerance = 0.002;
inline constexpr double kFloat16Tolerance = 0.15;
inline constexpr double kBfloat16Tolerance = 1.2;
inline constexpr double kInt8Tolerance = 0.05;

// The same for two computations of a layer's states, as a relative error.
inline constexpr double kFloat32StateTolerance = 0.0005;
inline constexpr double kFloat16StateTolerance = 0.05;
inline constexpr double kBfloat16StateTolerance = 0.3;

// How many times its own rounding, as a CPU shows it, another computation of a model may err.
inline constexpr double kRoundingAllowance = 3;

// To measure that rounding: float32, and room for the copies that loading makes.
inline constexpr int kComparisonBytesPerWeight = 6;

// A dtype that is not known gets float32's, which excuses the least.
inline double state_tolerance(std::string_view dtype) {
  if (dtype == "bfloat16") return kBfloat16StateTolerance;
  return dtype == "float16" ? kFloat16StateTolerance : kFloat32StateTolerance;
}

// Absent for any other dtype, such as a server's unknown one.
inline std::optional<double> score_tolerance(std::string_view dtype) {
  if (dtype == "int8") return kInt8Tolerance;
  if (dtype == "float32") return kFloat32Tolerance;
  if (dtype == "float16") return kFloat16Tolerance;
  if (dtype == "bfloat16") return kBfloat16Tolerance;
  return std::nullopt;
}

}  // namespace assay
