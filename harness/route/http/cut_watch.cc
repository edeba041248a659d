#include "harness/route/http/cut_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <limits>
#include <utility>

#include "harness/provenance/sha256.h"

namespace assay {
namespace {

constexpr std::int64_t kMostTokensAroundATurn = 16;
constexpr int kTokensOfAnUnwantedAnswer = 16;  // OpenAI's least

// Each letter is a word, and so a token. The order is odd, so that no run of them has a token of its own.
std::string filler(std::int64_t words) {
  std::string text;
  for (std::int64_t i = 0; i < words; ++i) text += {' ', static_cast<char>('a' + (i * 7 % 26))};
  return text;
}

// Tokenizers give a word a token or more.
std::int64_t count_words(const std::vector<Turn>& turns) {
  std::int64_t words = 0;
  for (const Turn& turn : turns) {
    for (std::size_t at = 1; at < turn.content.size(); ++at) {
      if (turn.content[at - 1] == ' ' && std::isalpha(static_cast<unsigned char>(turn.content[at])) != 0)
        ++words;
    }
  }
  return words;
}

std::string hash_of_turns(const std::vector<Turn>& turns) {
  std::string text;
  for (const Turn& turn : turns) text.append(turn.content).push_back('\0');
  return sha256(text);
}

std::optional<std::string> short_of_its_own_template(const ChatRequest& request, std::int64_t reported) {
  if (!request.expected_prompt_tokens) return std::nullopt;
  // A server may have another template, which saves some tokens on each turn.
  const auto margin = static_cast<std::int64_t>(32 + (8 * request.turns.size()));
  if (std::cmp_greater_equal(reported + margin, *request.expected_prompt_tokens)) return std::nullopt;
  return fmt::format(
      "the server cut the prompt: it counts {} tokens where the model's own template gives {}; give it a "
      "longer context, or leave --model out if that is not the model that it serves",
      reported, *request.expected_prompt_tokens);
}

}  // namespace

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

CutWatch::CutWatch(Counter counter, const Known& known)
    : counter_(std::move(counter)), known_(known), room_(known.context.value_or(0)) {}

void CutWatch::find_room_for(const std::vector<Turn>& longest) {
  constexpr std::int64_t kMostFiller = 131'072;
  if (known_.context || known_.short_prompt_tokens == 0 || longest.empty()) return;
  const std::string text = filler(std::min(most_tokens_in(longest), kMostFiller));
  const PromptCount count = counter_(
      {.turns = {Turn{.role = "user", .content = text}}, .max_new_tokens = kTokensOfAnUnwantedAnswer},
      Retries::kNone);
  known_.refuses_long_prompts = count.is_refused;
  room_ = count.tokens.value_or(0);
}

// A turn that a whole prompt has too is already in that one's count.
std::int64_t CutWatch::most_tokens_in(const std::vector<Turn>& turns) const {
  const auto on_top_of = [&](const WholePrompt& base) {
    std::int64_t most = base.tokens;
    for (std::size_t i = 0; i < turns.size(); ++i) {
      if (i < base.turns.size() && base.turns[i].content == turns[i].content) continue;
      most += std::ssize(turns[i].content) + kMostTokensAroundATurn;
    }
    return most;
  };
  const std::int64_t alone = on_top_of({.tokens = known_.short_prompt_tokens});
  const auto alike = whole_.find(turns.front().content);
  return alike == whole_.end() ? alone : std::min(alone, on_top_of(alike->second));
}

bool CutWatch::is_surely_whole(const std::vector<Turn>& turns, std::int64_t reported) const {
  // SGLang can be told to cut where it would refuse, and then leaves a few tokens free.
  constexpr std::int64_t kLeftFree = 8;
  if (known_.context && reported + kLeftFree >= *known_.context) return false;
  return known_.refuses_long_prompts || most_tokens_in(turns) <= room_;
}

// The count grows with a turn that is counted, or falls because the added words no longer fit.
std::optional<bool> CutWatch::counts_turn(ChatRequest request, std::size_t turn, std::int64_t count) const {
  constexpr std::int64_t kAddedWords = 16;
  constexpr std::int64_t kLeastChange = 4;  // a cut at a fixed number of bytes moves the count a little
  request.turns[turn].content += filler(kAddedWords);
  request.max_new_tokens = kTokensOfAnUnwantedAnswer;
  const PromptCount longer = counter_(request, Retries::kUsual);
  if (longer.is_refused) return true;
  return longer.tokens ? std::optional(std::abs(*longer.tokens - count) >= kLeastChange) : std::nullopt;
}

// Ollama first drops whole turns, the oldest that is not the system's first.
std::optional<bool> CutWatch::counts_all(const ChatRequest& request, std::int64_t count) const {
  if (2 * count < count_words(request.turns)) return false;
  const std::size_t last = request.turns.size() - 1;
  const std::optional<bool> counts_oldest = counts_turn(request, std::min<std::size_t>(1, last), count);
  return counts_oldest == true && last > 1 ? counts_turn(request, last, count) : counts_oldest;
}

bool CutWatch::counts_follow_the_prompt() const {
  const ChatRequest request{.turns = {Turn{.role = "user", .content = "a"}},
                            .max_new_tokens = kTokensOfAnUnwantedAnswer};
  const std::optional<std::int64_t> tokens = counter_(request, Retries::kUsual).tokens;
  return !tokens || counts_turn(request, 0, *tokens).value_or(true);
}

std::optional<std::string> CutWatch::check(const ChatRequest& request, std::optional<std::int64_t> reported) {
  if (!reported || *reported == 0) return std::nullopt;  // some servers write 0 for a count that they lack
  if (auto fault = short_of_its_own_template(request, *reported)) return fault;
  std::unique_lock lock(mutex_);
  if (is_surely_whole(request.turns, *reported)) return std::nullopt;
  const std::string hash = hash_of_turns(request.turns);
  if (!is_cut_.contains(hash)) {
    lock.unlock();
    const std::optional<bool> is_whole = counts_all(request, *reported);
    if (!is_whole) return std::nullopt;
    const bool tells = *is_whole || counts_follow_the_prompt();
    lock.lock();
    is_cut_[hash] = !*is_whole && tells;
    if (!tells) room_ = std::numeric_limits<std::int64_t>::max();
    if (*is_whole) {
      room_ = std::max(room_, *reported);
      whole_.try_emplace(request.turns.front().content, WholePrompt{request.turns, *reported});
    }
  }
  if (!is_cut_.at(hash)) return std::nullopt;
  return fmt::format(
      "the server cut the prompt: its count of {} tokens does not follow the text; give it a longer "
      "context{}",
      *reported, known_.context ? fmt::format(" than {}", *known_.context) : "");
}

}  // namespace assay
