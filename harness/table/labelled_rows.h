// A table's rows as texts with labels that a schema allows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"
#include "harness/table/source_table.h"
#include "harness/text/fields.h"

namespace assay {

inline constexpr int kNoLabel = -1;

struct LabelledRow {
  std::size_t number = 0;  // in the spreadsheet
  std::string id;          // from the `id` column, or else the row's place in the table, from 1
  std::string text;
  std::vector<int> labels;  // for each field, an index into its values or kNoLabel
};

struct LabelledRows {
  std::vector<Field> fields;  // one whose schema lists no values has those that the table holds
  std::vector<LabelledRow> rows;

  Json expected(const LabelledRow& row) const;
};

// TRUE, yes, y, 1 and their opposites, and what Excel writes in other languages. `word` is folded.
std::optional<bool> as_boolean(std::string_view word);

// 4, 4.0 and a spreadsheet's 4E+00. `word` is folded.
std::optional<std::int64_t> as_integer(std::string_view word);

// Each field has its values, if the schema lists those of all.
std::vector<Field> label_fields(const Json& schema);

// The names of the fields, which are the table's label columns.
std::vector<std::string> field_names(const Json& schema);

// Refuses a label that the schema does not offer, and a duplicate id.
LabelledRows read_labelled_rows(const SourceTable& table, std::size_t text_column, const Json& schema);

}  // namespace assay
