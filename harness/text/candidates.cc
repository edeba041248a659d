#include "harness/text/candidates.h"

#include <algorithm>
#include <string>

#include "harness/base/errors.h"
#include "harness/base/json.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

std::string indent(std::size_t depth) { return std::string(2 * depth, ' '); }

// A nested field is the first member of each object around it.
std::string member_start(const Field& field) {
  std::string text;
  for (std::size_t depth = 1; depth <= field.path.size(); ++depth) {
    text += (depth > 1 ? "{\n" : "") + indent(depth) + dump_compact(field.path[depth - 1]) + ": ";
  }
  return text;
}

// An object is only opened: its members are fields of their own.
std::string spelling_of(const Json& value) { return value.is_object() ? "{" : dump_compact(value); }

// What follows the value of the first of `fields` in a whole answer: another member, or its object's end.
std::string tail_of(std::span<const Field> fields) {
  const std::vector<std::string>& path = fields.front().path;
  const auto shared_keys = [&](const Field& other) {
    return static_cast<std::size_t>(std::ranges::mismatch(path, other.path).in1 - path.begin());
  };
  const auto next =
      std::ranges::find_if(fields, [&](const Field& other) { return shared_keys(other) < path.size(); });
  const bool has_sibling = next != fields.end() && shared_keys(*next) + 1 == path.size();
  return has_sibling ? ",\n" + indent(path.size()) + '"' : '\n' + indent(path.size() - 1) + '}';
}

Candidate checked(Candidate candidate, std::string_view text) {
  if (candidate.value.empty()) {
    throw InputError("the tokenizer gives no token for the value in {}, so this model cannot score it",
                     abbreviate(trim(text), 80));
  }
  return candidate;
}

std::vector<Candidate> encode_joint(const Tokenizer& tokenizer, std::span<const Field> fields) {
  std::vector<std::string> members;
  std::vector<TextRange> scored;
  for (const Field& field : fields) {
    const std::string start = member_start(field);
    const std::string tail = tail_of(fields.subspan(&field - fields.data()));
    for (const Json& value : field.values) {
      std::string& member = members.emplace_back(start + spelling_of(value));
      // Only the next character tells 1 from 10.
      scored.push_back({start.size(), member.size() + (value.is_number() ? 1 : 0)});
      member += value.is_object() ? '\n' + indent(field.path.size() + 1) + '"' : tail;
    }
  }

  const std::vector<std::vector<Token>> encoded = tokenizer.encode_continuations(members);
  std::vector<Candidate> candidates;
  candidates.reserve(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    const std::vector<Token>& tokens = encoded[i];
    const auto first =
        std::ranges::find_if(tokens, [&](const Token& token) { return token.range.end > scored[i].begin; });
    const auto last = std::find_if(first, tokens.end(),
                                   [&](const Token& token) { return token.range.begin >= scored[i].end; });
    candidates.push_back(checked({ids_of({tokens.begin(), first}), ids_of({first, last})}, members[i]));
  }
  return candidates;
}

std::vector<Candidate> encode_split(const Tokenizer& tokenizer, std::span<const Field> fields) {
  std::vector<std::string> texts;
  for (const Field& field : fields) {
    texts.push_back(member_start(field));
    for (const Json& value : field.values) texts.push_back(spelling_of(value) + "\n");
  }

  const std::vector<std::vector<Token>> encoded = tokenizer.encode_continuations(texts);
  std::vector<Candidate> candidates;
  std::size_t next = 0;
  for (const Field& field : fields) {
    const TokenIds context = ids_of(encoded[next++]);
    for (const std::size_t end = next + field.values.size(); next < end; ++next) {
      candidates.push_back(checked({context, ids_of(encoded[next])}, texts[next]));
    }
  }
  return candidates;
}

}  // namespace

std::vector<Candidate> encode_candidates(const Tokenizer& tokenizer, std::span<const Field> fields,
                                         CandidateEncoding encoding) {
  return encoding == CandidateEncoding::kJoint ? encode_joint(tokenizer, fields)
                                               : encode_split(tokenizer, fields);
}

}  // namespace assay
