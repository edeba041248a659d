// A table's rows as texts with labels that a schema allows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "harness/table/row_layout.h"
#include "harness/table/source_table.h"
#include "harness/text/fields.h"

namespace assay {

inline constexpr int kNoLabel = -1;

// The index of `value` among those of the field, or kNoLabel.
int find_label(const Field& field, const Json& value);

struct LabelledRow {
  std::size_t number = 0;  // in the spreadsheet or the file
  std::string id;          // from the id column, or else the row's place in the table, from 1
  std::string text;
  std::vector<int> labels;  // for each field, an index into its values or kNoLabel
  Json answer;              // the whole object, where the table has one; the labels then only describe it
  bool is_whole = true;     // it could be a worked example

  bool has_label() const {
    return !answer.is_null() || std::ranges::any_of(labels, [](int label) { return label != kNoLabel; });
  }
};

struct LabelledRows {
  std::vector<Field> fields;        // one whose schema lists no values has those that the table holds
  std::vector<std::size_t> strata;  // the fields whose values a sample should keep in proportion
  std::vector<LabelledRow> rows;
  std::string system_prompt;

  Json expected(const LabelledRow& row) const;
};

// The cells of `columns` that hold anything, trimmed, with an empty line between them.
std::string row_text(const SourceTable& table, const TableRow& row, const std::vector<std::size_t>& columns);

// The headings that a table for `schema` has, to find its header by.
std::vector<std::string> label_headings(const RowLayout& layout, const Json& schema);

// Refuses two columns that could both be it.
std::optional<std::size_t> find_id_column(const SourceTable& table, const RowLayout& layout);

// Drops the rows that have only an id or a note. Refuses a label that the schema does not offer, a label
// without a text, a text that seems cut, and a duplicate id.
LabelledRows read_labelled_rows(SourceTable& table, const RowLayout& layout, const Json& schema);

}  // namespace assay
