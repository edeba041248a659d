#include "harness/suite/case_table.h"

#include <algorithm>
#include <array>
#include <utility>

#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/suite/suite.h"
#include "harness/table/encoding.h"
#include "harness/table/file_kinds.h"
#include "harness/table/json_records.h"
#include "harness/table/labelled_rows.h"
#include "harness/table/nested_cells.h"
#include "harness/table/open_table.h"
#include "harness/table/row_draws.h"
#include "harness/text/schema.h"
#include "harness/text/schema_shape.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 9> kCaseKeys = {
    "id", "context", "media", "expected", "schema", "examples", "instruction", "prefill", "tags"};

}  // namespace

LabelledRows read_table_rows(const fs::path& file, std::string bytes, const Json& schema,
                             const TableOptions& options) {
  validate_schema(schema);
  const TableClues clues{.sheet = options.sheet,
                         .split = options.split,
                         .encoding = options.encoding,
                         .has_header = options.has_header,
                         .text_columns = options.layout.text_columns,
                         .label_columns = label_headings(options.layout, schema),
                         .id_column = options.layout.id_column,
                         .is_complete = true};
  SourceTable table = open_table(file, std::move(bytes), clues);
  return read_labelled_rows(table, options.layout, schema);
}

bool holds_written_cases(const fs::path& file, const std::string& bytes, const Json* schema) {
  if (kind_of_file(file, bytes) != FileKind::kJson) return false;
  if (schema == nullptr) return true;
  const Json first = first_json_record(file, decode_text(bytes, "UTF-8", file.string()).text);
  if (!first.is_object()) return first.is_null();
  // A case with a misspelt key is still a case, and is refused for that.
  const bool has_context = first.contains("context") || first.contains("media");
  const auto is_like_expected = [](const auto& member) {
    return !suggestion(member.first, {"expected"}).empty();
  };
  if (has_context && (first.contains("expected") ||
                      std::ranges::any_of(first.get_ref<const Json::object_t&>(), is_like_expected)))
    return true;
  const std::vector<std::string> fields = SchemaShape(*schema).property_names();
  return std::ranges::none_of(first.get_ref<const Json::object_t&>(), [&](const auto& member) {
    if (std::ranges::count(kCaseKeys, member.first) > 0) return false;
    const Json answer = object_in(plain_text(member.second)).value_or(Json());
    const auto is_answered = [&](const std::string& field) {
      return folded(field) == folded(member.first) || answer.contains(field);
    };
    return !has_context || std::ranges::any_of(fields, is_answered);
  });
}

std::string add_table(const fs::path& file, std::string bytes, const Json& schema, CaseReader& cases,
                      const TableOptions& options) {
  LabelledRows table = read_table_rows(file, std::move(bytes), schema, options);
  leave_out(table, options.left_out);
  if (options.sample) keep_sample(table, *options.sample, options.seed);
  check_case_count(table.rows.size(), file.string());
  const SchemaShape shape(schema);
  for (LabelledRow& row : table.rows) {
    // A whole answer says what it omits too; a case that omits a field would leave it ungraded.
    shape.fill_omitted(row.answer);
    Json expected = row.answer.is_null() ? table.expected(row) : std::move(row.answer);
    cases.add_plain(std::move(row.id), std::move(row.text), std::move(expected));
  }
  return std::move(table.system_prompt);
}

std::vector<std::string> listed_fields(const RowLayout& layout, const Json& schema) {
  std::vector<std::string> fields = SchemaShape(schema).property_names();
  std::erase_if(fields, [&](const std::string& field) {
    return std::ranges::none_of(layout.columns, [&](const ColumnReading& reading) {
      return reading.holds_lists && std::ranges::count(reading.fields, field) > 0;
    });
  });
  return fields;
}

}  // namespace assay
