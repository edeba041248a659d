#include "harness/protocol/id_text.h"

#include <charconv>

namespace assay {

std::string dump_ids(std::span<const TokenId> ids) {
  constexpr std::size_t kMostCharacters = 12;  // a comma, a sign and ten digits
  std::string text((ids.size() * kMostCharacters) + 2, '[');
  char* at = text.data() + 1;
  for (const TokenId& id : ids) {
    if (&id != ids.data()) *at++ = ',';
    at = std::to_chars(at, at + kMostCharacters - 1, id).ptr;
  }
  *at++ = ']';
  text.resize(static_cast<std::size_t>(at - text.data()));
  return text;
}

}  // namespace assay
