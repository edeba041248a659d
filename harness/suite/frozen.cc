#include "harness/suite/frozen.h"

#include <fmt/format.h>

#include <limits>
#include <unordered_set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"
#include "harness/suite/case_media.h"
#include "harness/suite/pool.h"

namespace assay {
namespace {

constexpr std::string_view kRemedy = "restore the file, or edit the original suite and freeze it again";

// Ties the text, which a chat route sends, to the ids, which the others send. Needs no template.
std::string binding_sha256(const Suite& suite, const Case& item, const std::string& ids_sha256,
                           std::size_t prefix_length) {
  Json parts = Json::array();
  for (Turn& turn : turns_of(suite, item)) {
    parts.push_back(std::move(turn.content));
  }
  parts.push_back(suite.prefill_for(item));
  parts.push_back(ids_sha256);
  parts.push_back(prefix_length);
  if (!item.media.empty()) parts.push_back(media_key(item) + altered_copies_key(item));
  return sha256(dump_compact(parts));
}

TokenIds read_ids(ObjectReader& reader, const std::string& where) {
  const Json& list = reader.require("input_ids");
  if (!list.is_array() || list.empty()) {
    throw InputError("{}: \"input_ids\" must be a list that is not empty; {}", where, kRemedy);
  }
  TokenIds ids;
  ids.reserve(list.size());
  for (const Json& id : list) {
    if (!id.is_number_integer() ||
        id.get<std::uint64_t>() > static_cast<std::uint64_t>(std::numeric_limits<TokenId>::max())) {
      throw InputError("{}: input_ids[{}] is {}, which is no token id; {}", where, ids.size(),
                       abbreviate(dump_spaced(id), 40), kRemedy);
    }
    ids.push_back(id.get<TokenId>());
  }
  return ids;
}

}  // namespace

std::optional<Freezing> read_freezing(ObjectReader& suite) {
  const Json* object = suite.object("frozen");
  if (object == nullptr) return std::nullopt;
  ObjectReader reader(*object, suite.where() + ": frozen");
  Freezing freezing{.model = reader.required_string("model"),
                    .tokenizer_sha256 = reader.required_string("tokenizer_sha256"),
                    .template_sha256 = reader.required_string("template_sha256")};
  reader.reject_unknown_keys();
  return freezing;
}

Prompt read_frozen_input(ObjectReader& reader, const Suite& suite, const Case& item) {
  const std::string where = fmt::format("{}: case \"{}\"", reader.where(), item.id);
  Prompt prompt{.ids = read_ids(reader, where)};
  const std::string ids_sha256 = input_sha256(prompt.ids);
  if (reader.required_string("input_sha256") != ids_sha256) {
    throw InputError("{}: its input_ids do not match its input_sha256, so one was edited after freezing; {}",
                     where, kRemedy);
  }
  reader.require("prefix_length");
  prompt.prefix_length =
      static_cast<std::size_t>(*reader.integer("prefix_length", 0, std::numeric_limits<int>::max()));
  if (reader.required_string("binding_sha256") !=
          binding_sha256(suite, item, ids_sha256, prompt.prefix_length) ||
      prompt.prefix_length >= prompt.ids.size()) {
    throw InputError(
        "{}: its text and its input_ids no longer belong together: the context, instruction, schema (its "
        "key order too), examples, media, prefill, ids or prefix_length were edited after freezing; {}",
        where, kRemedy);
  }
  return prompt;
}

Json frozen_input_to_json(const Suite& suite, const Case& item) {
  const Prompt& prompt = *item.frozen;
  const std::string ids_sha256 = input_sha256(prompt.ids);
  return {{"input_ids", prompt.ids},
          {"input_sha256", ids_sha256},
          {"prefix_length", prompt.prefix_length},
          {"binding_sha256", binding_sha256(suite, item, ids_sha256, prompt.prefix_length)}};
}

void check_frozen_for(const Suite& suite, const ModelText& text) {
  if (!suite.frozen) return;
  if (suite.frozen->tokenizer_sha256 != text.tokenizer_sha256()) {
    throw InputError(
        "the suite \"{}\" was frozen with the tokenizer of {} (SHA-256 {:.12}), and this model has another "
        "tokenizer ({:.12}); name that model with --model, or freeze the suite again for this one",
        suite.name, suite.frozen->model, suite.frozen->tokenizer_sha256, text.tokenizer_sha256());
  }
  std::unordered_set<TokenId> seen;
  for (const Case& item : suite.cases) {
    for (const TokenId& id : item.frozen->ids) {
      if (seen.insert(id).second && text.tokenizer().decode({&id, 1}).empty()) {
        throw InputError(
            "case \"{}\": its input_ids hold {}, which is outside the tokenizer's vocabulary; {}", item.id,
            id, kRemedy);
      }
    }
  }
}

void check_frozen_media(const Suite& suite) {
  if (!suite.frozen) return;
  std::unordered_set<std::string> seen;
  for (const Case& item : suite.cases) {
    for (const MediaSource& source : item.media) {
      if (source.path.empty() || !seen.insert(source.path).second) continue;
      if (hash_in_copy_path(source.path) != content_sha256(source)) {
        throw InputError("case \"{}\": {} changed after freezing; {}", item.id,
                         (source.folder / source.path).string(), kRemedy);
      }
    }
  }
}

}  // namespace assay
