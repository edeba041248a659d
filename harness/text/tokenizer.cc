#include "harness/text/tokenizer.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/strings.h"
#include "harness/text/bridge/bridge.h"

namespace assay {
namespace {

using bridge::bytes;
using bridge::into;
using Pipeline = std::shared_ptr<AssayTokenizer>;

// Where a text stands decides whether a tokenizer puts a space before it.
enum class Place : char { kStart, kAfterControlToken, kAfterText };

// Edits tokenizer.json's stages, at any depth of nesting, for a text at `place`.
void adapt_stages(Json& stage, Place place) {
  if (!stage.is_structured()) return;
  for (Json& inner : stage) adapt_stages(inner, place);
  if (!stage.contains("type")) return;

  const std::string type = stage["type"];
  if (stage.contains("cleanup")) stage["cleanup"] = false;
  if (place == Place::kAfterControlToken && type == "Metaspace" && stage["prepend_scheme"] == "first") {
    stage["prepend_scheme"] = "never";
  }
  if (place != Place::kAfterText) return;
  if (type == "Metaspace") stage["prepend_scheme"] = "never";
  if (type == "ByteLevel" && stage.contains("add_prefix_space")) stage["add_prefix_space"] = false;
  if (type == "Prepend" || (type == "Strip" && stage.contains("strip_left"))) {
    stage = {{"type", "Sequence"}, {"normalizers", Json::array()}};
  }
}

// Added tokens are also used for plain words and runs of spaces, which any template spells by chance.
bool is_bracketed(std::string_view spelling) {
  return spelling.size() > 2 && ((spelling.starts_with('<') && spelling.ends_with('>')) ||
                                 (spelling.starts_with('[') && spelling.ends_with(']')));
}

// Calls one of the bridge's functions that give tokens for a batch.
std::vector<std::vector<Token>> run(decltype(assay_tokenizer_encode)* function, const Pipeline& pipeline,
                                    std::span<const AssayBytes> texts) {
  std::string records;
  std::string error;
  if (!function(pipeline.get(), {texts.data(), texts.size()}, into(records), into(error))) {
    throw InputError("the tokenizer cannot encode the text: {}", error);
  }
  std::vector<std::vector<Token>> tokens(texts.size());
  for (std::size_t at = 0; at < records.size(); at += sizeof(AssayToken)) {
    AssayToken record{};
    std::memcpy(&record, &records[at], sizeof record);
    tokens[record.text].push_back({record.id, {record.begin, record.end}});
  }
  return tokens;
}

std::vector<Token> run(decltype(assay_tokenizer_encode)* function, const Pipeline& pipeline,
                       std::string_view text) {
  const AssayBytes one = bytes(text);
  return std::move(run(function, pipeline, std::span(&one, 1)).front());
}

void append_shifted(std::span<const Token> tokens, std::size_t shift, std::vector<Token>& out) {
  for (const Token& token : tokens) {
    out.push_back({token.id, {token.range.begin + shift, token.range.end + shift}});
  }
}

std::string_view part(std::string_view text, TextRange range) {
  return text.substr(range.begin, range.end - range.begin);
}

// A control token can swallow the white space around it, which is no part of its spelling.
TextRange without_spaces(std::string_view text, TextRange range) {
  const std::string_view kept = trim(part(text, range));
  if (kept.empty()) return range;
  const auto begin = static_cast<std::size_t>(kept.data() - text.data());
  return {begin, begin + kept.size()};
}

bool touches(std::span<const TextRange> ascending, TextRange range) {
  const auto next = std::ranges::upper_bound(ascending, range.begin, {}, &TextRange::end);
  return next != ascending.end() && next->begin < range.end;
}

}  // namespace

struct Tokenizer::State {
  Pipeline with_control_tokens;
  Pipeline at_start;
  Pipeline after_control_token;
  Pipeline after_text;
  std::unordered_map<TokenId, std::string> control_spellings;

  bool is_control(const Token& token) const { return control_spellings.contains(token.id); }

  // A Unigram or BPE vocabulary can hold a control token as an ordinary piece too, and find it unasked.
  // Such a piece is encoded a character at a time.
  void break_up_control_tokens(std::string_view text, std::vector<Token>& tokens) const {
    const auto is_spelled = [&](const Token& token) {
      return is_control(token) && part(text, token.range) == control_spellings.at(token.id);
    };
    if (std::ranges::none_of(tokens, is_spelled)) return;

    for (const Token& token : std::exchange(tokens, {})) {
      if (!is_spelled(token)) {
        tokens.push_back(token);
        continue;
      }
      for (std::size_t begin = token.range.begin, end = begin; begin < token.range.end; begin = end) {
        for (++end; end < token.range.end && continues_a_character(text[end]);) ++end;
        append_shifted(run(assay_tokenizer_encode, after_text, part(text, {begin, end})), begin, tokens);
      }
    }
  }

  void append_ordinary(std::string_view text, TextRange range, std::vector<Token>& out) const {
    if (range.begin >= range.end) return;
    const Pipeline& pipeline = range.begin == 0 ? at_start : after_control_token;
    std::vector<Token> tokens = run(assay_tokenizer_encode, pipeline, part(text, range));
    break_up_control_tokens(part(text, range), tokens);
    append_shifted(tokens, range.begin, out);
  }
};

TokenIds ids_of(std::span<const Token> tokens) {
  TokenIds ids(tokens.size());
  std::ranges::transform(tokens, ids.begin(), &Token::id);
  return ids;
}

Tokenizer::Tokenizer(const std::filesystem::path& file, std::string_view markup) {
  std::string error;
  const auto checked = [&](AssayTokenizer* made) {
    if (made != nullptr) return Pipeline(made, assay_tokenizer_free);
    throw InputError("{}: cannot be read as a tokenizer: {}. If it is damaged, download or copy it again",
                     file.string(), abbreviate(error, 200));
  };
  auto state = std::make_shared<State>();
  std::string description_text;
  state->with_control_tokens =
      checked(assay_tokenizer_new(bytes(read_text_file(file)), into(description_text), into(error)));
  const Json description = parse_json(description_text, file.string());

  TokenIds control_ids;
  for (const Json& token : description.at("added_tokens")) {
    const std::string spelling = token.at("content");
    if (token.at("special").get<bool>() ||
        (is_bracketed(spelling) && markup.find(spelling) != std::string_view::npos)) {
      control_ids.push_back(token.at("id"));
      state->control_spellings.emplace(control_ids.back(), spelling);
    }
  }
  const auto derive = [&](Place place) {
    Json stages = description.at("stages");
    adapt_stages(stages, place);
    return checked(assay_tokenizer_derive(state->with_control_tokens.get(), bytes(dump_compact(stages)),
                                          {control_ids.data(), control_ids.size()}, into(error)));
  };
  state->at_start = derive(Place::kStart);
  state->after_control_token = derive(Place::kAfterControlToken);
  state->after_text = derive(Place::kAfterText);
  state_ = std::move(state);
}

TokenIds Tokenizer::encode(std::string_view text) const {
  std::vector<Token> tokens;
  state_->append_ordinary(text, {0, text.size()}, tokens);
  return ids_of(tokens);
}

std::vector<std::vector<Token>> Tokenizer::encode_continuations(std::span<const std::string> texts) const {
  std::vector<AssayBytes> batch(texts.size());
  std::ranges::transform(texts, batch.begin(), bytes);
  std::vector<std::vector<Token>> tokens = run(assay_tokenizer_encode, state_->after_text, batch);
  for (std::size_t i = 0; i < texts.size(); ++i) state_->break_up_control_tokens(texts[i], tokens[i]);
  return tokens;
}

std::vector<Token> Tokenizer::encode_markup(std::string_view text,
                                            std::span<const TextRange> ordinary) const {
  if (ordinary.empty()) return run(assay_tokenizer_encode, state_->with_control_tokens, text);

  // The library, too, encodes each stretch between two control tokens by itself.
  std::vector<Token> tokens;
  std::size_t done = 0;
  for (const Token& token : run(assay_tokenizer_find_added, state_->with_control_tokens, text)) {
    if (!state_->is_control(token) || touches(ordinary, token.range)) continue;
    state_->append_ordinary(text, {done, token.range.begin}, tokens);
    tokens.push_back(token);
    done = token.range.end;
  }
  state_->append_ordinary(text, {done, text.size()}, tokens);
  return tokens;
}

std::vector<TextRange> Tokenizer::find_control_tokens(std::string_view text) const {
  std::vector<TextRange> ranges;
  for (const Token& token : run(assay_tokenizer_find_added, state_->with_control_tokens, text)) {
    if (state_->is_control(token)) ranges.push_back(without_spaces(text, token.range));
  }
  return ranges;
}

std::optional<TokenId> Tokenizer::find_id(std::string_view spelling) const {
  std::int64_t id = -1;
  std::string error;
  if (!assay_tokenizer_find_id(state_->at_start.get(), bytes(spelling), &id, into(error))) {
    throw InputError("the tokenizer cannot look a token up: {}", error);
  }
  return id < 0 ? std::nullopt : std::optional(static_cast<TokenId>(id));
}

std::string Tokenizer::decode(std::span<const TokenId> ids) const {
  for (const TokenId id : ids) {
    if (id < 0) throw InputError("{} is not a token id: an id cannot be negative", id);
  }
  // Decoders drop the space that starts a text, so the ids are put behind a letter.
  constexpr std::string_view kEarlierText = "a";
  std::string text;
  std::string error;
  if (!assay_tokenizer_decode(state_->at_start.get(), bytes(kEarlierText), {ids.data(), ids.size()},
                              into(text), into(error))) {
    throw InputError("the tokenizer cannot decode the ids: {}", error);
  }
  if (text.starts_with(kEarlierText)) text.erase(0, kEarlierText.size());
  return text;
}

}  // namespace assay
