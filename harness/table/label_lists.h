// Several labels in one cell: `a;b`, `1,2`, or a list as JSON, Python or NumPy writes one.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/table/source_table.h"

namespace assay {

// Each tidied, and a whole number in its plain spelling. `separator` is for a cell without brackets.
std::vector<std::string> labels_in(std::string_view cell, std::optional<char> separator);

struct ListForm {
  enum class Evidence : char { kNone, kWeak, kClear };

  Evidence evidence = Evidence::kNone;  // that the cells are lists, and not labels with a comma in them
  bool has_brackets = false;
  std::optional<char> separator;
};

ListForm find_list_form(const SourceTable& table, std::size_t column);

}  // namespace assay
