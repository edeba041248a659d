// Which columns of a table hold what. A column is named by its heading, or by its number from 1.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

// By what a cell holds, in the spelling of plain_label. Without a name, it means that the row has no label.
using ClassNames = std::map<std::string, std::optional<std::string>>;

// Hugging Face's number for a row without a label.
inline constexpr std::string_view kUnlabelledClass = "-1";

// For a column that is not simply a field under its own name.
struct ColumnReading {
  std::string column;
  std::vector<std::string> fields;  // one, unless it holds lists: then a boolean for each label
  bool holds_lists = false;
  std::optional<char> separator;
  ClassNames names;
};

struct RowLayout {
  std::vector<std::string> text_columns;  // by default `context`, `text` or `prompt`
  std::optional<std::string> id_column;   // by default `id`, if there is one
  bool has_ids = true;
  std::optional<std::string> answer_column;  // of JSON objects; by default one that has the schema's fields
  std::vector<ColumnReading> columns;
};

}  // namespace assay
