// The input that every back end gets: token ids and decoded media, never text.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "harness/protocol/media.h"

namespace assay {

using TokenId = std::int32_t;
using TokenIds = std::vector<TokenId>;

// The ids as compact JSON: [1,9690,198]. Every request needs this more than once, so it is quick.
std::string dump_ids(std::span<const TokenId> ids);

struct Prompt {
  TokenIds ids;
  // How many leading ids come before the case's context, and so may be kept by the prefix cache.
  // Always less than ids.size().
  std::size_t prefix_length = 0;
  // In the order of their placeholders, which the chat template wrote into `ids` after the prefix.
  std::vector<Media> media;
};
void to_json(Json& json, const Prompt& prompt);
void from_json(const Json& json, Prompt& prompt);

// Tokens placed straight after the prompt. Only `value` is scored, and it is never empty.
struct Candidate {
  TokenIds context;
  TokenIds value;

  bool operator==(const Candidate&) const = default;
};
ASSAY_JSON_STRUCT(Candidate, context, value)

}  // namespace assay
