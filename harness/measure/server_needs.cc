#include "harness/measure/server_needs.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "harness/measure/case_input.h"
#include "harness/suite/method.h"
#include "harness/text/grammar_schema.h"
#include "harness/text/schema.h"
#include "harness/text/schema_shape.h"

namespace assay {
namespace {

// A strict form requires every property. Where the right answer leaves one out that has no default and may
// not be null, it would force the model to be wrong.
void keep_right_answers(const std::vector<const Case*>& cases, StrictForm& form) {
  if (!form.schema) return;
  const Json& schema = *cases.front()->schema;
  const SchemaShape shape(schema);
  const SchemaValidator original(schema);
  const SchemaValidator strict(*form.schema);
  for (const Case* item : cases) {
    if (item->expected.empty()) continue;
    Json answer = item->expected;
    shape.omit_stray_nulls(answer);
    if (!original.accepts(dump_compact(answer))) continue;
    shape.fill_omitted(answer);
    if (strict.accepts(dump_compact(answer))) continue;
    form = {.obstacle = fmt::format(
                R"(with every property required and no others, it would rule out the answer of case "{}")",
                item->id)};
    return;
  }
}

}  // namespace

Json mask_for_a_server(const Json& schema) {
  EnforceableSchema part = enforceable_part(schema);
  if (part.left.empty()) return schema;
  return std::move(part.schema);
}

std::vector<ServerSchema> server_schemas(const Suite& suite, bool is_chat) {
  std::vector<ServerSchema> schemas;
  if (std::ranges::none_of(suite.methods(), is_under_grammar)) return schemas;
  std::unordered_map<SharedSchema, std::vector<const Case*>> cases;
  for (const Case& item : suite.cases) cases[item.schema].push_back(&item);
  for (const Case& item : suite.cases) {
    const std::vector<const Case*>& alike = cases.at(item.schema);
    if (alike.front() != &item) continue;
    ServerSchema& schema = schemas.emplace_back();
    schema.case_id = item.id;
    schema.mask = mask_for_a_server(*item.schema);
    if (is_chat) schema.strict = strict_form(schema.mask);
    keep_right_answers(alike, schema.strict);
  }
  return schemas;
}

std::vector<Turn> longest_turns(const Suite& suite) {
  std::vector<Turn> longest;
  std::size_t most = 0;
  for (const Case& item : suite.cases) {
    std::vector<Turn> turns = in_case(item, [&] { return turns_for(suite, item); });
    std::size_t bytes = 0;
    for (const Turn& turn : turns) bytes += turn.content.size();
    if (bytes <= most) continue;
    most = bytes;
    longest = std::move(turns);
  }
  return longest;
}

}  // namespace assay
