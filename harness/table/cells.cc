#include "harness/table/cells.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "harness/base/json.h"
#include "harness/base/strings.h"
#include "harness/text/bridge/table.h"

namespace assay {
namespace {

constexpr std::size_t kLongestHeading = 4096;
constexpr std::array<std::string_view, 8> kWideSpaces = {"\u00A0", "\u2002", "\u2003", "\u2009",
                                                         "\u200B", "\u202F", "\u3000", "\uFEFF"};
constexpr std::array<std::string_view, 11> kTrueWords = {
    "true", "yes", "y", "1", "1.0", "wahr", "vrai", "vero", "waar", "verdadero", "verdadeiro"};
constexpr std::array<std::string_view, 9> kFalseWords = {"false",  "no",   "n",     "0",     "0.0",
                                                         "falsch", "faux", "falso", "onwaar"};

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

void TableRow::set_text(std::size_t column, std::string_view text) {
  cells.resize(std::max(cells.size(), column + 1));
  cells[column] = text;
  if (!is_quoted(column)) quoted.insert(std::ranges::lower_bound(quoted, column), column);
}

void TableRow::set_json(std::size_t column, std::string_view json) {
  cells.resize(std::max(cells.size(), column + 1));
  if (json == "null") {
    nulls.push_back(column);
  } else {
    cells[column] = json;
  }
}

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

std::string bare_letters(std::string_view text) {
  std::string letters;
  std::string error;
  if (!assay_text_fold(bridge::bytes(text), bridge::into(letters), bridge::into(error))) letters = text;
  return replace_all(single_spaced(letters), " ", "");
}

std::optional<bool> as_boolean(std::string_view word) {
  if (std::ranges::count(kTrueWords, word) > 0) return true;
  if (std::ranges::count(kFalseWords, word) > 0) return false;
  return std::nullopt;
}

std::optional<std::int64_t> as_integer(std::string_view word) {
  // Without its sign, an exponent is more likely part of a code, such as 2e4.
  if (word.find('e') != word.find("e+")) return std::nullopt;
  const std::optional<Json> parsed = try_parse_json(word);
  if (!parsed || !parsed->is_number()) return std::nullopt;
  const auto number = parsed->get<double>();
  if (std::trunc(number) != number || std::abs(number) > 1e15) return std::nullopt;
  return static_cast<std::int64_t>(number);
}

std::string plain_label(std::string_view cell) {
  const std::string label = tidied(cell);
  const bool may_be_number = label.find_first_not_of("0123456789+-.eE") == kNowhere;
  const std::optional<std::int64_t> number = may_be_number ? as_integer(to_lower(label)) : std::nullopt;
  return number ? std::to_string(*number) : label;
}

std::string as_heading(std::string_view cell) { return cell.size() > kLongestHeading ? "" : folded(cell); }

}  // namespace assay
