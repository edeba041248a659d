#include "harness/analysis/prompt_differences.h"

#include <algorithm>

#include "harness/suite/pool.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

void erase_descriptions(Json& part) {
  if (!part.is_object()) return;
  for (const char* keyword : {"description", "title", "examples", "$comment"}) part.erase(keyword);
  for_each_subschema(part, [](Json& inner, const Nesting& /*nesting*/) { erase_descriptions(inner); });
}

std::string bare_schema_text(Json schema) {
  erase_descriptions(schema);
  return dump_compact(schema);
}

// The order of keys shows in a prompt.
bool reads_alike(const Example& a, const Example& b) {
  return a.context == b.context && dump_compact(a.expected) == dump_compact(b.expected);
}

}  // namespace

const std::string& PromptComparer::schema_difference(const Json& a, const Json& b) {
  const auto [entry, is_new] = by_schemas_.try_emplace({&a, &b});
  if (is_new && dump_compact(a) != dump_compact(b))
    entry->second = bare_schema_text(a) == bare_schema_text(b) ? "descriptions" : "schema";
  return entry->second;
}

bool PromptComparer::examples_differ(const std::vector<Example>& a, const std::vector<Example>& b) {
  const auto [entry, is_new] = by_examples_.try_emplace({&a, &b});
  if (is_new) entry->second = !std::ranges::equal(a, b, reads_alike);
  return entry->second;
}

std::vector<std::string> PromptComparer::differences(const SharedCase& item) {
  const Case& a = *item.a;
  const Case& b = *item.b;
  const auto shows_alike = [&](std::size_t x, std::size_t y) {
    return reads_alike(a_->pool->rows[x].example, b_->pool->rows[y].example);
  };
  std::vector<std::string> found;
  if (a_->instruction_for(a) != b_->instruction_for(b)) found.emplace_back("instruction");
  if (examples_differ(*a.examples, *b.examples)) found.emplace_back("examples");
  if (!std::ranges::equal(a.nearest, b.nearest, shows_alike)) found.emplace_back("nearest examples");
  if (const std::string& part = schema_difference(*a.schema, *b.schema); !part.empty()) found.push_back(part);
  if (a_->prefill_for(a) != b_->prefill_for(b)) found.emplace_back("prefill");
  return found;
}

}  // namespace assay
