#include "harness/text/prompt_size.h"

#include <algorithm>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

// Twice what prose takes, so a prompt that fits is hardly ever tokenised twice.
constexpr std::size_t kBytesPerToken = 8;
constexpr std::size_t kPieceBytes = 64 * 1024UL;
// Far more than a cut between two pieces can add.
constexpr std::size_t kTokensPerCut = 64;

// Stops counting as soon as the answer is known.
bool has_more_tokens(const Tokenizer& tokenizer, std::span<const std::string_view> parts, std::size_t most) {
  std::size_t tokens = 0;
  for (std::string_view rest : parts) {
    while (!rest.empty()) {
      std::size_t size = std::min(rest.size(), kPieceBytes);
      while (size < rest.size() && continues_a_character(rest[size])) ++size;
      const std::size_t count = tokenizer.encode(rest.substr(0, size)).size();
      rest.remove_prefix(size);
      tokens += count - std::min(count, rest.empty() ? 1 : kTokensPerCut);
      if (tokens > most) return true;
    }
  }
  return false;
}

}  // namespace

Prompt encode_new_prompt(const ModelText& text, std::span<const Turn> turns, std::string_view prefill) {
  std::vector<std::string_view> parts = {prefill};
  for (const Turn& turn : turns) parts.emplace_back(turn.content);
  std::size_t bytes = 0;
  for (const std::string_view part : parts) bytes += part.size();
  const auto context = static_cast<std::size_t>(text.context_length().value_or(0));

  // Past kMaxPromptBytes, encode_prompt names that limit.
  if (bytes > kPieceBytes && bytes <= kMaxPromptBytes && bytes / kBytesPerToken > context) {
    if (bytes > kMaxTextBytes) {
      throw InputError(
          "the prompt is too long: it holds more than {}, the limit; shorten the text, the instruction or "
          "the examples",
          size_text(kMaxTextBytes));
    }
    if (context > 0 && has_more_tokens(text.tokenizer(), parts, context)) {
      throw InputError(
          "the prompt is too long: its {} bytes make more tokens than the model's context of {}; shorten the "
          "text, the instruction or the examples",
          bytes, context);
    }
  }
  return text.encode_prompt(turns, prefill);
}

}  // namespace assay
