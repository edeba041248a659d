// What a column of a table holds, and so what it could be used for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.h"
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
  enum class Type : char { kBoolean, kInteger, kEnum };

  std::size_t index = 0;
  std::string name;  // its heading, folded
  Type type = Type::kEnum;
  std::vector<ValueCount> values;  // in a schema's order; empty if there are too many to list
  std::size_t filled = 0;
  std::size_t distinct = 0;          // the values that some row has
  std::size_t respelled = 0;         // enum cells that differ from their value in letter case
  bool is_prose = false;             // long, and seldom the same twice
  std::optional<std::string> doubt;  // why it does not look like labels
  std::optional<OddCell> odd;
  bool is_aside = false;  // its heading is that of notes or of bookkeeping
};

ColumnProfile profile_column(const SourceTable& table, std::size_t index);

// The schema of a column that has values.
Json column_schema(const ColumnProfile& column);

// Likely slips in the labels, each in a sentence that names the place.
std::vector<std::string> label_warnings(const ColumnProfile& column, std::size_t table_rows);

}  // namespace assay
