// The ways to get an answer from a model. docs/methods.md defines them.
#pragma once

#include <array>
#include <string_view>

namespace assay {

inline constexpr std::string_view kBaseline = "baseline";
inline constexpr std::array<std::string_view, 3> kMethods = {kBaseline, "constrained", "forked"};

// Whether the method scores a schema's allowed values; the others generate tokens.
inline bool is_scoring(std::string_view method) { return method == "constrained" || method == "forked"; }

}  // namespace assay
