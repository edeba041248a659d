#include "harness/suite/missing_header.h"

#include <algorithm>

#include "harness/base/errors.h"
#include "harness/table/header_row.h"

namespace assay {
namespace {

constexpr std::ptrdiff_t kFewestWordsOfAText = 5;

bool heading_is_a_label(const ColumnProfile& column) {
  if (column.type == ColumnProfile::Type::kBoolean) return as_boolean(column.name).has_value();
  if (column.type == ColumnProfile::Type::kInteger) return as_integer(column.name).has_value();
  const auto is_label = [&](const std::string& word) {
    return std::ranges::any_of(
        column.values, [&](const ValueCount& count) { return word == folded(plain_text(count.value)); });
  };
  if (column.type == ColumnProfile::Type::kEnum) return is_label(column.name);
  return column.name.starts_with('[') ||
         std::ranges::any_of(labels_in(column.name, column.list.separator), is_label);
}

// For a first row whose label comes only once.
bool heading_is_a_text(const ColumnProfile& column) {
  return column.is_prose && std::ranges::count(column.name, ' ') + 1 >= kFewestWordsOfAText;
}

}  // namespace

void refuse_missing_header(const SourceTable& table, const std::vector<ColumnProfile>& columns) {
  if (!table.has_header || table.header.number == 0) return;
  std::size_t of_labels = 0;
  std::size_t like_labels = 0;
  for (const ColumnProfile& column : columns) {
    const bool is_like_a_label = !column.is_prose && heading_is_a_label(column);
    if (is_usual_heading(column.name) && !is_like_a_label) return;
    of_labels += !column.doubt || is_like_a_label ? 1 : 0;
    like_labels += is_like_a_label ? 1 : 0;
  }
  if (like_labels * 2 <= of_labels && std::ranges::none_of(columns, heading_is_a_text)) return;
  throw InputError(
      "{} looks like a case, so the file seems to have no headings; give --no-header, and name columns by "
      "number from 1. If it does hold the headings, name one with --text",
      table.place(table.header.number));
}

}  // namespace assay
