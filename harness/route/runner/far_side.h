// Asks a route's runner what is there, without measuring.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "harness/protocol/messages.h"
#include "harness/route/route_file.h"
#include "harness/route/runner/runner_ending.h"

namespace assay {

// What was learned before a fault is kept.
struct FarSide {
  std::optional<FarSideFault> fault;
  std::optional<HelloReply> hello;  // its protocol is this program's: another one is a fault
  std::string architecture;
  FileDigests model_files;  // as the runner hashed them: weights, config and tokenizer
};

// For a route to a runner, here or elsewhere. Starts it, loads the route's `model_path` or else
// `model_folder` (nothing if both are empty), and stops it. Throws only when the user interrupts.
FarSide probe_far_side(const RouteSpec& spec, const std::filesystem::path& model_folder,
                       const Execution& execution);

}  // namespace assay
