// Tells from a server's counts of prompt tokens that it did not answer the prompt that was sent.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "harness/route/http/server_client.h"
#include "harness/route/route.h"

namespace assay {

// For a server that takes ids: what is wrong, or nothing if the count fits or the server gave none.
std::optional<std::string> changed_prompt(std::size_t ids_sent, std::optional<std::int64_t> reported);

// What a server made of a prompt whose answer is not wanted.
struct PromptCount {
  std::optional<std::int64_t> tokens;
  bool is_refused = false;  // by the model's server; a proxy's limit on bytes says nothing of that
};

// For a server that builds the prompt itself, with a tokenizer that need not be known. No token is shorter
// than a byte, so a prompt of no more bytes than the server has room for is whole. Any other is sent once
// more, a little longer, and was cut if the count does not move. For any number of threads.
class CutWatch {
 public:
  using Counter = std::function<PromptCount(const ChatRequest&, Retries)>;

  struct Known {
    std::optional<std::int64_t> context;  // as the server reports it
    bool refuses_long_prompts = false;
    std::int64_t short_prompt_tokens = 0;  // of a prompt of a few words: what the template adds
  };

  CutWatch(Counter counter, const Known& known);

  // Before the run. Where the context is not reported, one prompt of filler finds out whether there is room
  // for this one, which saves sending each of the suite's twice.
  void find_room_for(const std::vector<Turn>& longest);

  // What is wrong; nothing if the prompt was whole, or the server's counts cannot tell.
  std::optional<std::string> check(const ChatRequest& request, std::optional<std::int64_t> reported);

 private:
  struct WholePrompt {
    std::vector<Turn> turns;
    std::int64_t tokens = 0;
  };

  std::int64_t most_tokens_in(const std::vector<Turn>& turns) const;
  bool is_surely_whole(const std::vector<Turn>& turns, std::int64_t reported) const;
  std::optional<bool> counts_turn(ChatRequest request, std::size_t turn, std::int64_t count) const;
  std::optional<bool> counts_all(const ChatRequest& request, std::int64_t count) const;
  bool counts_follow_the_prompt() const;

  Counter counter_;
  Known known_;
  std::mutex mutex_;
  std::int64_t room_ = 0;                     // the most prompt tokens that the server is known to take
  std::map<std::string, WholePrompt> whole_;  // by first turn, which the cases of a task share
  std::map<std::string, bool> is_cut_;        // by the hash of all turns
};

}  // namespace assay
