#include "harness/protocol/tokens.h"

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

void to_json(Json& json, const Prompt& prompt) {
  json = {{"ids", prompt.ids}, {"prefix_length", prompt.prefix_length}};
  if (!prompt.media.empty()) json["media"] = prompt.media;
}

void from_json(const Json& json, Prompt& prompt) {
  json.at("ids").get_to(prompt.ids);
  json.at("prefix_length").get_to(prompt.prefix_length);
  prompt.media = json.value("media", std::vector<Media>{});
}

}  // namespace assay
