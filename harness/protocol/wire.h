// Messages as lines. Every line that is made here ends in a newline.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "harness/base/errors.h"
#include "harness/protocol/messages.h"

namespace assay {

using Request = std::variant<HelloRequest, LoadRequest, CheckRequest, GenerateRequest, ScoreRequest,
                             ExpandRequest, TraceRequest, MemoryRequest>;
using Reply = std::variant<HelloReply, LoadReply, CheckReply, GenerateReply, ScoreReply, ExpandReply,
                           TraceReply, PeakMemory>;

// A failure after which only a new process can answer.
class RunnerSpoiled : public EnvironmentError {
 public:
  using EnvironmentError::Error;
};

std::string encode_request(const Request& request);

// Throws InputError if the line is no request.
Request decode_request(std::string_view line);

std::string encode_reply(const Reply& reply);

// The reply to a request that failed. It is the requester's fault if `error` is an InputError.
std::string encode_failure(const std::exception& error);

// The reply of the kind that answers `request`. A failure comes back as the InputError,
// RunnerSpoiled or EnvironmentError that it was; a line that is no such reply is an EnvironmentError.
Reply decode_reply(std::string_view line, const Request& request);

}  // namespace assay
