#include "harness/table/cells.h"

#include <algorithm>
#include <array>

#include "harness/base/strings.h"
#include "harness/text/bridge/table.h"

namespace assay {
namespace {

constexpr std::size_t kLongestHeading = 4096;
constexpr std::array<std::string_view, 8> kWideSpaces = {"\u00A0", "\u2002", "\u2003", "\u2009",
                                                         "\u200B", "\u202F", "\u3000", "\uFEFF"};

// The bytes of the space that `text` starts with, or 0.
std::size_t leading_space(std::string_view text) {
  const char first = text.front();
  if (is_ascii(first)) return first == ' ' || (first >= '\t' && first <= '\r') ? 1 : 0;
  for (const std::string_view space : kWideSpaces) {
    if (first == space.front() && text.starts_with(space)) return space.size();
  }
  return 0;
}

// Bytes that are not UTF-8 stay as they are.
std::string composed(std::string_view text, bool lower_case) {
  std::string result;
  std::string error;
  if (std::ranges::all_of(text, is_ascii) ||
      !assay_text_compose(bridge::bytes(text), lower_case, bridge::into(result), bridge::into(error))) {
    return lower_case ? to_lower(text) : std::string(text);
  }
  return result;
}

std::string single_spaced(std::string_view cell) {
  std::string text;
  text.reserve(cell.size());
  while (!cell.empty()) {
    const std::size_t space = leading_space(cell);
    if (space == 0) {
      text += cell.front();
    } else if (!text.empty() && text.back() != ' ') {
      text += ' ';
    }
    cell.remove_prefix(std::max<std::size_t>(space, 1));
  }
  if (text.ends_with(' ')) text.pop_back();
  return text;
}

}  // namespace

std::string column_letters(std::size_t column) {
  return (column < 26 ? "" : column_letters((column / 26) - 1)) + static_cast<char>('A' + (column % 26));
}

bool is_blank(std::string_view cell) {
  while (!cell.empty() && leading_space(cell) > 0) cell.remove_prefix(leading_space(cell));
  return cell.empty();
}

std::size_t count_filled(const TableRow& row) {
  return row.cells.size() - static_cast<std::size_t>(std::ranges::count_if(row.cells, is_blank));
}

void erase_blank_rows(std::vector<TableRow>& rows) {
  std::erase_if(rows, [](const TableRow& row) { return std::ranges::all_of(row.cells, is_blank); });
}

std::string tidied(std::string_view cell) { return composed(single_spaced(cell), false); }

std::string folded(std::string_view cell) { return composed(single_spaced(cell), true); }

std::string as_heading(std::string_view cell) { return cell.size() > kLongestHeading ? "" : folded(cell); }

}  // namespace assay
