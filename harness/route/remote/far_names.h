// Keeps the names of far hosts and users out of records. A Redactor knows only this machine's.
#pragma once

#include <string>
#include <string_view>

namespace assay {

// In a route's message, what follows this quotes ssh or srun.
inline constexpr std::string_view kFarNamesFollow = " -- via ";

// The message up to there.
inline std::string without_far_names(std::string_view message) {
  return std::string(message.substr(0, message.find(kFarNamesFollow)));
}

}  // namespace assay
