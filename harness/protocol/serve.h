// The runner's side of the protocol.
#pragma once

#include <functional>

#include "harness/protocol/wire.h"

namespace assay {

// Answers each line of stdin on stdout, and never returns: the process exits at the end of its input, even
// while `answer` is at work. An exception from `answer` becomes a failure reply. Whatever else the process
// prints to stdout goes to stderr.
[[noreturn]] void serve(const std::function<Reply(const Request&)>& answer);

}  // namespace assay
