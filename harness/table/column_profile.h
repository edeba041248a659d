// What a column of a table holds, and so what it could be used for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "harness/table/label_lists.h"
#include "harness/table/row_layout.h"
#include "harness/table/source_table.h"

namespace assay {

struct ValueCount {
  Json value;
  std::size_t rows = 0;
  std::size_t first_row = 0;  // its number in the spreadsheet
};

struct OddCell {
  ValueCount value;
  std::string fault;       // to follow the value in a sentence
  std::size_t strays = 0;  // the cells that are not of the column's type
};

struct ColumnProfile {
  enum class Type : char { kBoolean, kInteger, kEnum, kList };

  std::size_t index = 0;
  std::string label;  // as SourceTable::column_label gives it
  std::string name;   // its heading, folded; of a field, the field's name
  Type type = Type::kEnum;
  std::vector<ValueCount> values;  // in a schema's order, or a list's labels; empty if there are too many
  std::size_t filled = 0;
  std::size_t distinct = 0;          // the values that some row has
  std::size_t respelled = 0;         // enum cells that differ from their value in letter case
  bool is_prose = false;             // long, and seldom the same twice
  std::optional<std::string> doubt;  // why it does not look like labels
  std::optional<OddCell> odd;
  bool is_aside = false;  // its heading is that of notes or of bookkeeping
  ListForm list;
  ClassNames names;          // what its cells stand for; `values` are then the names
  std::string names_source;  // for people
};

enum class Lists : char { kIfClear, kAlways, kOnlyInBrackets };

ColumnProfile profile_column(const SourceTable& table, std::size_t index, Lists lists = Lists::kIfClear);

// The properties for a column that has values: one, or a boolean for each of a list's labels.
Json column_properties(const ColumnProfile& column);

// To end a message with, if the cells may be lists after all; otherwise "".
std::string multi_label_hint(const SourceTable& table, const ColumnProfile& column);

// Likely slips in the labels, each in a sentence that names the place.
std::vector<std::string> label_warnings(const SourceTable& table, const ColumnProfile& column);

}  // namespace assay
