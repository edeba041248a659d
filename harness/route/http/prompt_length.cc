#include "harness/route/http/prompt_length.h"

#include <fmt/format.h>

#include <utility>

namespace assay {

std::optional<std::string> changed_prompt(std::size_t ids_sent, std::optional<std::int64_t> reported) {
  if (!reported || std::cmp_equal(*reported, ids_sent)) return std::nullopt;
  if (std::cmp_less(*reported, ids_sent)) {
    return fmt::format(
        "the server cut the prompt: it counts {} tokens of the {} sent; give it a longer context", *reported,
        ids_sent);
  }
  return fmt::format("the server added to the prompt: it counts {} tokens for the {} sent", *reported,
                     ids_sent);
}

std::optional<std::string> cut_chat(const ChatRequest& request, std::optional<std::int64_t> reported) {
  if (reported.value_or(0) == 0) return std::nullopt;  // some servers write 0 for a count that they lack
  // Another template can save some tokens on each turn, and another tokenizer a part of the whole. But a
  // count that ends just at a usual size of context is no such saving.
  const auto template_margin = static_cast<std::int64_t>(32 + 8 * request.turns.size());
  const auto expected = static_cast<std::int64_t>(request.expected_prompt_tokens);
  const bool fills_a_context = (*reported + 4) % 512 <= 4;
  if (*reported + template_margin + (fills_a_context ? 0 : expected / 4) >= expected) return std::nullopt;
  return fmt::format(
      "the server cut the prompt: it counts {} tokens where the model's own template gives {}; give it a "
      "longer context, or name the model that it serves with --model",
      *reported, expected);
}

}  // namespace assay
