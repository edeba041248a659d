#include "harness/text/grammar.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/text/bridge/bridge.h"
#include "harness/text/bridge/grammar.h"
#include "harness/text/grammar_layout.h"
#include "harness/text/schema.h"
#include "harness/text/schema_walk.h"
#include "harness/text/tokenizer.h"

namespace assay {
namespace {

using bridge::bytes;
using bridge::into;
using bridge::numbers_in;
using Matcher = std::unique_ptr<AssayMatcher, void (*)(AssayMatcher*)>;

constexpr char kNoText = '\xFF';  // starts a word that no text matches
constexpr std::size_t kMaskBits = 32;

std::string reason_in(std::string_view error) {
  // A fault in a pattern is drawn over several lines, and then named.
  if (const std::size_t named = error.find("\nerror: "); named != std::string_view::npos)
    error.remove_prefix(named + 1);
  error = error.substr(0, error.find('\n'));
  // The place in the generated grammar, and advice on options that assay does not offer, would mislead.
  if (const std::size_t place = error.find("): ");
      error.starts_with("at ") && place != std::string_view::npos) {
    error.remove_prefix(place + 3);
  }
  constexpr std::string_view kLead = "failed to compile JSON schema: ";
  if (error.starts_with(kLead)) error.remove_prefix(kLead.size());
  return abbreviate(error.substr(0, error.find(". Enable ")), 300);
}

[[noreturn]] void give_up(std::string_view error) {
  throw InputError("the grammar cannot go on: {}. Simplify the schema", reason_in(error));
}

Matcher compile(const AssayVocabulary* vocabulary, const std::string& grammar, std::string& error) {
  return {assay_matcher_new(vocabulary, bytes(grammar), into(error)), assay_matcher_free};
}

std::vector<SchemaNode> subschemas(const SchemaNode& node) {
  std::vector<SchemaNode> parts;
  for_each_subschema(*node.json, [&](const Json& part, const Nesting& nesting) {
    parts.push_back({&part, node.path + nesting.steps()});
  });
  return parts;
}

[[noreturn]] void refuse(const SchemaNode& node, std::string_view reason) {
  throw InputError(
      "the schema is unsupported at {} for the method grammar: {}. The baseline method can run it as it is",
      node.path, reason);
}

// llguidance takes these for annotations, or for leave to be lenient.
void refuse_what_would_be_ignored(const SchemaNode& node, bool is_root) {
  for (const char* keyword : {"dependencies", "$recursiveRef", "minContains", "maxContains", "x-guidance"}) {
    if (node.json->contains(keyword)) refuse(node, fmt::format("\"{}\" is not implemented", keyword));
  }
  if (const std::optional<SchemaNode> draft = node.find("$schema");
      !is_root && draft && dump_compact(*draft->json).find("2020-12") == std::string::npos) {
    refuse(node, "a part cannot have a draft of its own");
  }
  for (const SchemaNode& part : subschemas(node)) refuse_what_would_be_ignored(part, false);
}

// The library names no place, so this looks for the innermost part that fails alone for the same reason.
SchemaNode place_of(const AssayVocabulary* vocabulary, const Json& root, const SchemaNode& node,
                    const std::string& reason) {
  for (const SchemaNode& part : subschemas(node)) {
    std::string error;
    if (!compile(vocabulary, loose_grammar(standalone_schema(root, *part.json)), error) &&
        reason_in(error) == reason) {
      return place_of(vocabulary, root, part, reason);
    }
  }
  return node;
}

Matcher start(const AssayVocabulary* vocabulary, const Json& schema, std::string_view prefill) {
  const SchemaNode root{&schema, "#"};
  refuse_what_would_be_ignored(root, true);
  const std::string_view text =
      prefill.substr(std::min(prefill.find_first_not_of(" \t\r\n"), prefill.size()));
  const auto reads_prefill = [&](const Matcher& matcher) {
    std::string ignored;
    return assay_matcher_append_text(matcher.get(), bytes(text), into(ignored));
  };

  std::string error;
  if (const std::optional<std::string> indented = indented_grammar(schema)) {
    Matcher matcher = compile(vocabulary, *indented, error);
    if (matcher && reads_prefill(matcher)) return matcher;
    error.clear();
  }
  Matcher matcher = compile(vocabulary, loose_grammar(schema), error);
  if (!matcher) refuse(place_of(vocabulary, schema, root, reason_in(error)), reason_in(error));
  if (!reads_prefill(matcher)) {
    throw InputError(
        "the prefill {} is unsupported for the method grammar: no answer that fits the schema, with its "
        "members in the schema's order, starts so. Change it, or make it empty",
        abbreviate(dump_compact(std::string(prefill)), 80));
  }
  return matcher;
}

}  // namespace

struct GrammarVocabulary::State {
  std::optional<Tokenizer> tokenizer;
  // The model's, and then one that stands for the end, whichever tokens a request ends with.
  std::vector<std::string> words;
  std::shared_ptr<AssayVocabulary> trie;
  std::vector<std::pair<std::size_t, std::string_view>> numeric_starts;  // by id

  std::size_t end() const { return words.size() - 1; }

  void build_trie() {
    words.emplace_back();
    for (std::size_t id = 0; id < words.size(); ++id) {
      if (words[id].empty()) words[id] = fmt::format("{}<[{}]>", kNoText, id);
      if (const std::string_view start = NumberWatch::numeric_start(words[id]); !start.empty())
        numeric_starts.emplace_back(id, start);
    }
    std::vector<AssayBytes> views(words.size());
    std::ranges::transform(words, views.begin(), bytes);
    std::string error;
    trie = {assay_vocabulary_new({views.data(), views.size()}, static_cast<std::uint32_t>(end()), encode,
                                 this, into(error)),
            assay_vocabulary_free};
    if (!trie) throw InputError("the tokenizer is unsupported for the method grammar: {}", reason_in(error));
  }

  // Declines if the ids would spell anything else, as they do after a normalizer or with a control token.
  static bool encode(const void* self, AssayBytes text, AssaySink out) noexcept {
    const State& state = *static_cast<const State*>(self);
    if (!state.tokenizer) return false;
    try {
      const std::string wanted(bridge::view(text));
      const TokenIds ids = ids_of(state.tokenizer->encode_continuations(std::span(&wanted, 1)).front());
      std::string spelled;
      for (const TokenId id : ids)
        spelled += state.words[std::min(static_cast<std::size_t>(id), state.end())];
      if (spelled != wanted) return false;
      std::string buffer(ids.size() * sizeof(TokenId), '\0');
      if (!ids.empty()) std::memcpy(buffer.data(), ids.data(), buffer.size());
      out.append(out.target, bytes(buffer));
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }
};

GrammarVocabulary::GrammarVocabulary(std::shared_ptr<const State> state) : state_(std::move(state)) {}

GrammarVocabulary::GrammarVocabulary(const std::filesystem::path& tokenizer_file, std::size_t size) {
  auto state = std::make_shared<State>();
  state->tokenizer.emplace(tokenizer_file);
  const AssaySink words{&state->words, [](void* target, AssayBytes word) noexcept {
                          static_cast<std::vector<std::string>*>(target)->emplace_back(bridge::view(word));
                        }};
  std::string added;
  std::string error;
  if (!assay_vocabulary_read(bytes(read_text_file(tokenizer_file)), words, into(added), into(error))) {
    throw InputError(
        "{}: unsupported for the method grammar, which needs byte-level tokens or byte fallback: {}",
        tokenizer_file.string(), reason_in(error));
  }
  state->words.resize(size);
  // Some files do not mark control tokens such as [INST] as special.
  for (const std::uint32_t id : numbers_in<std::uint32_t>(added)) {
    if (id >= size) continue;
    std::string& word = state->words[id];
    if (word.size() > 2 && word.starts_with('[') && word.ends_with(']')) word.clear();
  }
  state->build_trie();
  state_ = std::move(state);
}

GrammarVocabulary GrammarVocabulary::of_bytes() {
  static const std::shared_ptr<const State> kState = [] {
    auto state = std::make_shared<State>();
    for (int byte = 0; byte < 256; ++byte) state->words.emplace_back(1, static_cast<char>(byte));
    state->build_trie();
    return state;
  }();
  return GrammarVocabulary(kState);
}

GrammarMatcher::GrammarMatcher(GrammarVocabulary vocabulary, const Json& schema, std::string_view prefill)
    : vocabulary_(std::move(vocabulary)), matcher_(start(vocabulary_.state_->trie.get(), schema, prefill)) {
  numbers_.append(prefill);
}

bool GrammarMatcher::complete() const { return assay_matcher_stopped(matcher_.get()); }

TokenIds GrammarMatcher::forced() {
  std::string ids;
  std::string error;
  if (!complete() && !assay_matcher_forced(matcher_.get(), into(ids), into(error))) give_up(error);
  return numbers_in<TokenId>(ids);
}

std::vector<std::uint32_t> GrammarMatcher::allowed(std::span<const TokenId> end_tokens) {
  std::string buffer;
  std::string error;
  if (!assay_matcher_mask(matcher_.get(), into(buffer), into(error))) give_up(error);
  std::vector<std::uint32_t> mask = numbers_in<std::uint32_t>(buffer);
  const auto bit = [](std::size_t id) { return std::uint32_t{1} << (id % kMaskBits); };
  const auto set = [&](std::size_t id, bool on) {
    std::uint32_t& word = mask[id / kMaskBits];
    word = on ? word | bit(id) : word & ~bit(id);
  };
  const std::size_t end = vocabulary_.state_->end();
  const bool may_end = (mask[end / kMaskBits] & bit(end)) != 0;
  set(end, false);
  for (const auto& [id, start] : vocabulary_.state_->numeric_starts) {
    if (numbers_.would_overflow(start)) set(id, false);
  }
  for (const TokenId id : end_tokens) {
    if (id >= 0 && std::cmp_less(id, end)) set(static_cast<std::size_t>(id), may_end);
  }
  mask.resize((end + kMaskBits - 1) / kMaskBits);
  if (std::ranges::all_of(mask, [](std::uint32_t word) { return word == 0; })) {
    give_up("none of the model's tokens can come next");
  }
  return mask;
}

void GrammarMatcher::append(std::span<const TokenId> tokens) {
  std::string error;
  if (!assay_matcher_append(matcher_.get(), {tokens.data(), tokens.size()}, into(error))) give_up(error);
  for (const TokenId id : tokens) numbers_.append(vocabulary_.state_->words.at(static_cast<std::size_t>(id)));
}

bool grammar_can_express(const Json& schema) {
  std::string error;
  return compile(GrammarVocabulary::of_bytes().state_->trie.get(), loose_grammar(schema), error) ||
         error.find("Unsatisfiable schema") != kNowhere;
}

void check_grammar(const Json& schema, std::string_view prefill) {
  validate_schema(schema);
  const GrammarMatcher matcher(GrammarVocabulary::of_bytes(), schema, prefill);
}

}  // namespace assay
