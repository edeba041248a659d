#include "harness/analysis/lenient.h"

#include <algorithm>
#include <unordered_map>

#include "harness/analysis/indexed_run.h"
#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/suite/grade.h"

namespace assay {
namespace {

// Another label, or a second fence, stays in the text and makes it bad syntax.
std::string_view without_fence(std::string_view text) {
  constexpr std::string_view kFence = "```";
  constexpr std::string_view kLabel = "json";
  std::string_view inner = trim(text);
  if (inner.size() < 2 * kFence.size() || !inner.starts_with(kFence) || !inner.ends_with(kFence)) return text;
  inner = inner.substr(kFence.size(), inner.size() - 2 * kFence.size());
  while (inner.starts_with(' ')) inner.remove_prefix(1);
  if (inner.starts_with(kLabel)) inner.remove_prefix(kLabel.size());
  return inner;
}

// Valid JSON with each integer in quotes. Parsing would lose the spelling of -0 and of a long integer.
std::string with_integers_quoted(std::string_view json) {
  std::string quoted;
  for (std::size_t at = 0, end = 1; at < json.size(); at = end++) {
    const bool is_number = json[at] == '-' || (json[at] >= '0' && json[at] <= '9');
    if (is_number) {
      end = std::min(json.find_first_not_of("0123456789+-.eE", at), json.size());
    } else if (json[at] == '"') {
      while (json[end] != '"') end += json[end] == '\\' ? 2 : 1;
      ++end;
    }
    const std::string_view token = json.substr(at, end - at);
    const std::string_view quote = is_number && token.find_first_of(".eE") == std::string::npos ? "\"" : "";
    quoted.append(quote).append(token).append(quote);
  }
  return quoted;
}

// Takes the spelling in `quoted` wherever `expected` has a string, or has nothing and `schema` asks for one.
void take_strings(Json& answer, const Json& quoted, const Json& expected, const Json& schema) {
  if (answer.is_object()) {
    for (auto& [name, value] : answer.get_ref<Json::object_t&>()) {
      take_strings(value, quoted.at(name), json_member(expected, name),
                   json_member(json_member(schema, "properties"), name));
    }
  } else if (answer.is_array()) {
    for (std::size_t i = 0; i < answer.size(); ++i) {
      take_strings(answer[i], quoted[i], expected.is_array() && i < expected.size() ? expected[i] : Json(),
                   json_member(schema, "items"));
    }
  } else if (expected.is_null() ? json_member(schema, "type") == "string" : expected.is_string()) {
    answer = quoted;
  }
}

Grade grade_leniently(const Grader& grader, const Case& item, const Row& row, const LenientRules& rules) {
  if (row.grade.exact_match.value_or(false)) return row.grade;
  const std::optional<Json> answer = read_leniently(item, row.text, rules);
  return answer ? grader.grade(item, dump_compact(*answer)) : row.grade;
}

}  // namespace

std::vector<std::string> LenientRules::names() const {
  std::vector<std::string> list;
  if (fence) list.emplace_back("fence");
  if (integer_as_string) list.emplace_back("integer-as-string");
  return list;
}

LenientRules read_lenient_rules(const std::vector<std::string>& names) {
  if (names.empty()) throw InputError("name the rules, as in: --lenient fence,integer-as-string");
  const std::vector<std::string> known = kAllLenientRules.names();
  LenientRules rules;
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) == known.end()) {
      throw InputError("--lenient has no rule \"{}\"{}", name, suggestion_or_list(name, known));
    }
    (name == "fence" ? rules.fence : rules.integer_as_string) = true;
  }
  return rules;
}

std::optional<Json> read_leniently(const Case& item, std::string_view text, const LenientRules& rules) {
  if (rules.fence) text = without_fence(text);
  std::optional<Json> answer = try_parse_json(text);
  if (answer && rules.integer_as_string) {
    take_strings(*answer, try_parse_json(with_integers_quoted(text)).value(), item.expected, *item.schema);
  }
  return answer;
}

void regrade(Run& run, const LenientRules& rules) {
  const Grader grader(run.suite);
  std::unordered_map<std::string_view, const Case*> cases;
  for (const Case& item : run.suite.cases) cases[item.id] = &item;
  for (Row& row : run.rows) {
    const auto found = cases.find(row.case_id);
    if (found != cases.end()) row.grade = grade_leniently(grader, *found->second, row, rules);
  }
}

std::vector<Rescored> rescore(const Run& run, const LenientRules& rules) {
  const Grader grader(run.suite);
  const IndexedRun index(run);
  std::vector<Rescored> results;
  for (const std::string& method : run.suite.methods()) {
    Rescored& result = results.emplace_back(Rescored{.method = method});
    for (const Case& item : run.suite.cases) {
      const RowRefs& rows = index.rows(method, item);
      if (rows.empty() || rows.front()->repeat != 0 || !index.is_graded(item)) continue;
      const Row& row = *rows.front();
      const bool primary = row.grade.answer_correct.value_or(false);
      const bool lenient = grade_leniently(grader, item, row, rules).answer_correct.value_or(false);
      ++result.cases;
      if (primary) ++result.primary_correct;
      if (lenient) ++result.lenient_correct;
      if (lenient && !primary) result.gained.push_back(item.id);
    }
  }
  return results;
}

}  // namespace assay
