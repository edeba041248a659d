// Excel's .xlsx files, from their bytes. Every failure is an InputError that starts with `origin`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/table/cells.h"

namespace assay {

struct Worksheet {
  std::string name;
  bool is_visible = true;
};

// True also for a workbook of a kind that cannot be read.
bool is_workbook(std::string_view bytes);

std::vector<Worksheet> list_worksheets(std::string_view bytes, std::string_view origin);

// The rows that hold anything, each from column A. A cell that is merged over rows stands in each of them.
std::vector<TableRow> read_worksheet(std::string_view bytes, std::string_view sheet, std::string_view origin);

}  // namespace assay
