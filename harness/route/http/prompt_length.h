// Tells from a server's count of prompt tokens that it did not answer the prompt that was sent.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "harness/route/route.h"

namespace assay {

// Both say what is wrong; nothing if the count fits or the server gave none.
std::optional<std::string> changed_prompt(std::size_t ids_sent, std::optional<std::int64_t> reported);
std::optional<std::string> cut_chat(const ChatRequest& request, std::optional<std::int64_t> reported);

}  // namespace assay
