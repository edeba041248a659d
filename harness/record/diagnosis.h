#pragma once

#include <map>
#include <optional>
#include <string>
#include "harness/base/check_result.h"
#include "harness/protocol/messages.h"

namespace assay {

// What `doctor` found at the end of a route.
struct Diagnosis {
  CheckResult checked;
  std::optional<HelloReply> runner;  // if one answered
  std::string architecture;          // of the model, if it loaded one
  FileDigests model_files;
  std::optional<std::map<std::string, std::string>> server;  // what it says of itself, for a route to one
};

}  // namespace assay
