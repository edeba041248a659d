#include "harness/suite/case_table.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/suite/suite.h"
#include "harness/table/cut_texts.h"
#include "harness/table/labelled_rows.h"
#include "harness/table/row_draws.h"
#include "harness/table/source_table.h"

namespace assay {
namespace {

// .xls and .ods are here to be refused as workbooks, and not as bad JSON.
constexpr std::array<std::string_view, 6> kExtensions = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"};

TableClues clues_of(const std::vector<Field>& fields, const TableOptions& options) {
  TableClues clues{.sheet = options.sheet,
                   .text_column = options.text_column,
                   .is_complete = true,
                   .encoding = options.encoding};
  for (const Field& field : fields) clues.label_columns.push_back(field.name);
  return clues;
}

LabelledRows read_rows(const fs::path& file, const Json& schema, const TableOptions& options) {
  const std::vector<Field> fields = label_fields(schema);
  const TableClues clues = clues_of(fields, options);
  SourceTable table = open_table(file, clues);
  const bool named_text = table.find_column("text") && !table.find_column("context");
  const std::size_t text =
      table.require_column(options.text_column.value_or(named_text ? "text" : "context"));
  // The rest of a text is refused as a label, where the schema lists those of the next column.
  const auto is_listed_next = [&](const Field& field) {
    return !field.values.empty() && table.require_column(field.name) == text + 1;
  };
  if (std::ranges::none_of(fields, is_listed_next)) refuse_cut_texts(table, text);
  erase_rows_without_text(table, text, clues.label_columns);
  return read_labelled_rows(table, text, schema);
}

}  // namespace

bool is_table(const fs::path& file) {
  return std::ranges::count(kExtensions, to_lower(file.extension().string())) > 0;
}

TableOptions read_table_options(const Json& json, const std::string& where, const Suite& suite) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  ObjectReader reader(json, where);
  TableOptions options{.sheet = reader.string("sheet"),
                       .text_column = reader.string("text"),
                       .encoding = reader.string("encoding")};
  const std::optional<bool> leaves_out = reader.boolean("leave_out_examples");
  if (leaves_out.value_or(true)) options.left_out = *suite.examples;
  // Only init spells out that default. Where it stored no encoding, it had read the table in this one.
  if (leaves_out == true && !options.encoding) options.encoding = "windows-1252";
  if (const auto sample = reader.integer("sample", 1, kMost))
    options.sample = static_cast<std::size_t>(*sample);
  options.seed = static_cast<std::uint64_t>(reader.integer("seed", 0, kMost).value_or(suite.seed));
  reader.reject_unknown_keys();
  return options;
}

void add_table(const fs::path& file, const Json& schema, CaseReader& cases, const TableOptions& options) {
  LabelledRows table = read_rows(file, schema, options);
  leave_out(table, options.left_out);
  if (options.sample) keep_sample(table, *options.sample, options.seed);
  check_case_count(table.rows.size(), file.string());
  for (LabelledRow& row : table.rows) {
    Json expected = table.expected(row);
    cases.add_plain(std::move(row.id), std::move(row.text), std::move(expected));
  }
}

}  // namespace assay
