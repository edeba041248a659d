#include "harness/text/model_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/limits.h"
#include "harness/base/plain_files.h"
#include "harness/base/strings.h"
#include "harness/base/trial.h"
#include "harness/protocol/tokens.h"
#include "harness/provenance/sha256.h"
#include "harness/text/text_settings.h"

namespace assay {
namespace {

struct MarkedText {
  std::string text;
  std::vector<TextRange> ordinary;
};

// Carries pieces of the user's text through a template as numbers, which trimming, escaping and a change of
// case all leave alone, so that they can be found on the other side.
class StandIns {
 public:
  explicit StandIns(std::span<const Turn> turns) {
    const auto holds_mark = [&](const Turn& turn) { return turn.content.find(mark_) != std::string::npos; };
    // The first digit occurs only once in the mark, so digits beside a mark cannot make a false one.
    for (int attempt = 0; std::ranges::any_of(turns, holds_mark); ++attempt) {
      mark_ = fmt::format("{}{:011o}", kFirstMark, attempt);
    }
  }

  // Occurs in no turn.
  const std::string& mark() const { return mark_; }

  std::string hide(std::string_view text, std::span<const TextRange> ranges) {
    std::string hidden;
    std::size_t done = 0;
    for (const TextRange& range : ranges) {
      hidden += text.substr(done, range.begin - done);
      hidden += fmt::format("{}{:0{}}", mark_, pieces_.size(), kIndexDigits);
      pieces_.emplace_back(text.substr(range.begin, range.end - range.begin));
      done = range.end;
    }
    return hidden += text.substr(done);
  }

  MarkedText restore(std::string_view text) const {
    MarkedText restored;
    for (std::size_t at = text.find(mark_); at != std::string_view::npos; at = text.find(mark_)) {
      const std::string_view digits = text.substr(at + mark_.size(), kIndexDigits);
      std::size_t index = pieces_.size();
      std::from_chars(digits.data(), digits.data() + digits.size(), index);
      if (index >= pieces_.size()) break;
      restored.text += text.substr(0, at);
      restored.ordinary.push_back({restored.text.size(), restored.text.size() + pieces_[index].size()});
      restored.text += pieces_[index];
      text.remove_prefix(at + mark_.size() + digits.size());
    }
    restored.text += text;
    return restored;
  }

 private:
  static constexpr std::string_view kFirstMark = "9317508462031875";
  static constexpr int kIndexDigits = 10;

  std::string mark_{kFirstMark};
  std::vector<std::string> pieces_;
};

Json template_variables(const TextSettings& settings) {
  Json variables = {{"add_generation_prompt", true},
                    {"enable_thinking", false},
                    {"tools", nullptr},
                    {"documents", nullptr}};
  for (const auto& [name, spelling] : settings.special_tokens) variables[name] = spelling;
  return variables;
}

// Some templates open a block of reasoning although thinking is off. The answer must not start inside it.
std::string_view end_of_thinking(std::string_view rendered) {
  if (!trim(rendered).ends_with("<think>")) return "";
  return rendered.ends_with('\n') ? "\n</think>\n\n" : "</think>";
}

// All the text that the template can write by itself.
std::string markup_of(const TextSettings& settings) {
  std::string markup = settings.chat_template;
  for (const auto& [name, spelling] : settings.special_tokens) markup += "\n" + spelling;
  return markup;
}

// A turn with media is a list of parts, as in transformers. Media that `keep` refuses is left out.
template <typename Keep>
Json messages_of(std::span<const Turn> turns, const Keep& keep) {
  Json messages = Json::array();
  for (const Turn& turn : turns) {
    Json content = turn.content;
    if (!turn.media.empty()) {
      content = Json::array();
      for (const std::string& kind : turn.media) {
        if (keep(kind)) content.push_back(Json::object({{"type", kind}}));
      }
      content.push_back({{"type", "text"}, {"text", turn.content}});
    }
    messages.push_back({{"role", turn.role}, {"content", std::move(content)}});
  }
  return messages;
}

// Renders conversations that spell no control token.
class Renderer {
 public:
  Renderer(const ChatTemplate& chat_template, Json variables, const Tokenizer& tokenizer)
      : template_(&chat_template), variables_(std::move(variables)), tokenizer_(&tokenizer) {}

  std::string without_media(std::span<const Turn> turns) {
    return render(turns, [](std::string_view) { return false; });
  }

  // Throws InputError unless the template writes a control token for each item of media.
  std::string whole(std::span<const Turn> turns) {
    std::map<std::string, std::size_t> counts;
    for (const Turn& turn : turns) {
      for (const std::string& kind : turn.media) ++counts[kind];
    }
    if (counts.empty()) return without_media(turns);

    std::string text = render_parts(turns);
    const std::size_t written = tokenizer_->find_control_tokens(text).size();
    for (const auto& entry : counts) {
      const std::string other = render(turns, [&](std::string_view kind) { return kind != entry.first; });
      if (written < tokenizer_->find_control_tokens(other).size() + entry.second) {
        refuse(entry.first, fmt::format("does not write a placeholder for each {}", entry.first));
      }
    }
    return text;
  }

 private:
  template <typename Keep>
  std::string render(std::span<const Turn> turns, const Keep& keep) {
    variables_["messages"] = messages_of(turns, keep);
    return template_->render(variables_);
  }

  std::string render_parts(std::span<const Turn> turns) {
    try {
      return render(turns, [](std::string_view) { return true; });
    } catch (const InputError&) {
      std::vector<Turn> plain(turns.begin(), turns.end());
      std::set<std::string> kinds;
      for (Turn& turn : plain) {
        kinds.insert(turn.media.begin(), turn.media.end());
        turn.media.clear();
      }
      without_media(plain);  // throws if the fault has nothing to do with the media
      refuse(fmt::to_string(fmt::join(kinds, " with ")), "fails on a turn that holds any");
    }
  }

  [[noreturn]] void refuse(std::string_view kind, std::string_view why) const {
    throw InputError("the model takes no {}: its chat template ({}) {}. Use a model that does, or text alone",
                     kind, template_->origin(), why);
  }

  const ChatTemplate* template_;
  Json variables_;
  const Tokenizer* tokenizer_;
};

// Fuel does not cover all that the library does: printing or comparing a list that holds itself overflows the
// stack or never ends. So a template is first tried where it can do no harm. Any other fault shows in use.
void check_in_trial(const ChatTemplate& chat_template, Json variables) {
  const std::vector<Turn> turns = {{"system", "a"}, {"user", "b"}, {"assistant", "c"}, {"user", "d"}};
  variables["messages"] = messages_of(turns, [](std::string_view) { return false; });
  if (survives_trial([&] { chat_template.render(variables); }, kTemplateTrialSeconds, kTemplateTrialBytes))
    return;
  throw InputError(
      "{}: the chat template does not come to an end, or makes a huge text: a trial of it overflowed the "
      "stack, or passed the limit of {} s or of {}. Correct it, or download the model again",
      chat_template.origin(), kTemplateTrialSeconds, size_text(kTemplateTrialBytes));
}

// The tokenizer needs a hundred times a text's size.
void check_size(std::span<const Turn> turns, std::string_view prefill) {
  std::size_t bytes = prefill.size();
  for (const Turn& turn : turns) bytes += turn.content.size();
  if (bytes <= kMaxPromptBytes) return;
  throw InputError(
      "the prompt is too long: it holds more than {}, the limit; shorten the text or the examples",
      size_text(kMaxPromptBytes));
}

TokenIds all_end_tokens(const fs::path& folder, const TextSettings& settings, const Tokenizer& tokenizer) {
  TokenIds ids = settings.end_tokens;
  if (const auto named = settings.special_tokens.find("eos_token"); named != settings.special_tokens.end()) {
    if (const std::optional<TokenId> id = tokenizer.find_id(named->second)) ids.push_back(*id);
  }
  if (ids.empty()) {
    throw InputError("{}: the model names no end token. Set \"eos_token_id\" in its generation_config.json",
                     folder.string());
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

}  // namespace

struct ModelText::State {
  Tokenizer tokenizer;
  ChatTemplate chat_template;
  Json variables;
  TokenIds end_tokens;
  std::optional<std::int64_t> context_length;
  std::string tokenizer_sha256;
  std::string template_sha256;
};

ModelText::ModelText(const fs::path& model_folder) {
  const fs::path tokenizer_file = model_folder / "tokenizer.json";
  refuse_special_file(tokenizer_file);
  // First, so that a folder that is no model at all is not said to lack a template.
  const FileDigest digest = digest_file(tokenizer_file);
  const TextSettings settings = read_text_settings(model_folder);
  const Tokenizer loaded(tokenizer_file, markup_of(settings));
  state_ = std::make_shared<const State>(State{
      .tokenizer = loaded,
      .chat_template = ChatTemplate(settings.chat_template, settings.template_file.string()),
      .variables = template_variables(settings),
      .end_tokens = all_end_tokens(model_folder, settings, loaded),
      .context_length = settings.context_length,
      .tokenizer_sha256 = digest.sha256,
      .template_sha256 = sha256(settings.chat_template),
  });
  check_in_trial(state_->chat_template, state_->variables);
}

Prompt ModelText::encode_prompt(std::span<const Turn> turns, std::string_view prefill) const {
  if (turns.empty()) throw InputError("a prompt needs at least one turn");
  check_size(turns, prefill);
  StandIns stand_ins(turns);
  std::vector<Turn> hidden;
  hidden.reserve(turns.size());
  for (const Turn& turn : turns) {
    const std::vector<TextRange> spelled = state_->tokenizer.find_control_tokens(turn.content);
    hidden.push_back({turn.role, stand_ins.hide(turn.content, spelled), turn.media});
  }
  Renderer renderer(state_->chat_template, state_->variables, state_->tokenizer);
  const std::string rendered = renderer.whole(hidden);

  // The case's own part starts where a second rendering puts a mark in its place, or where the two part
  // before that. That rendering has no media, so they part at the first placeholder at the latest.
  const auto first_own =
      std::find_if(turns.begin(), turns.end() - 1, [](const Turn& turn) { return turn.is_own; });
  hidden[static_cast<std::size_t>(first_own - turns.begin())].content = stand_ins.mark() + "x";
  std::string before = renderer.without_media(hidden);
  const std::size_t mark_at =
      std::min(before.find(stand_ins.mark() + "x"), before.find(stand_ins.mark() + "X"));
  if (mark_at == std::string::npos) {
    throw InputError(
        "{}: the chat template leaves out the user's text. Use a template that prints \"content\"",
        state_->chat_template.origin());
  }
  before.resize(mark_at);
  before.erase(std::ranges::mismatch(before, rendered).in1, before.end());
  const std::size_t context_start = stand_ins.restore(before).text.size();

  MarkedText prompt = stand_ins.restore(rendered);
  prompt.text += end_of_thinking(rendered);
  prompt.text += prefill;
  const std::vector<Token> tokens = state_->tokenizer.encode_markup(prompt.text, prompt.ordinary);
  if (tokens.empty()) {
    throw InputError("{}: the chat template gives an empty prompt", state_->chat_template.origin());
  }
  const auto in_context = std::find_if(tokens.begin(), tokens.end() - 1,
                                       [&](const Token& token) { return token.range.end > context_start; });
  return {.ids = ids_of(tokens), .prefix_length = static_cast<std::size_t>(in_context - tokens.begin())};
}

const Tokenizer& ModelText::tokenizer() const { return state_->tokenizer; }
const TokenIds& ModelText::end_tokens() const { return state_->end_tokens; }
std::optional<std::int64_t> ModelText::context_length() const { return state_->context_length; }
const std::string& ModelText::tokenizer_sha256() const { return state_->tokenizer_sha256; }
const std::string& ModelText::template_sha256() const { return state_->template_sha256; }

std::string input_sha256(std::span<const TokenId> ids) { return sha256(dump_ids(ids)); }

}  // namespace assay
