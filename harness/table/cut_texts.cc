#include "harness/table/cut_texts.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr std::size_t kLongestLabel = 200;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// As the words after a comma are.
bool is_spaced(std::string_view cell) { return cell.starts_with(' ') && !is_blank(cell); }

// "1" and "200 euros", or "2" and "5 kg".
bool splits_a_number(std::string_view text, std::string_view rest) {
  const auto digits = static_cast<std::size_t>(std::ranges::find_if_not(rest, is_digit) - rest.begin());
  return is_digit(text.back()) && (digits == 3 || (digits > 0 && rest.substr(digits).starts_with(' ')));
}

// Empty for what is too long to be a label.
std::string label_of(std::string_view cell) { return cell.size() > kLongestLabel ? "" : folded(cell); }

std::size_t last_filled(const TableRow& row) {
  std::size_t column = row.cells.size() - 1;
  while (column > 0 && is_blank(row.cells[column])) --column;
  return column;
}

// Holds each row against what the others have from the column after the text onwards.
class CutFinder {
 public:
  CutFinder(const SourceTable& table, std::size_t text_column) : table_(&table), next_(text_column + 1) {
    std::map<std::size_t, std::size_t> rows_by_width;
    std::size_t cells = 0;
    std::size_t spaced = 0;
    std::size_t spaced_in_quotes = 0;
    for (const TableRow& row : table.rows) {
      ++rows_by_width[row.cells.size()];
      filled_.resize(std::max(filled_.size(), row.cells.size()));
      for (std::size_t column = 1; column < row.cells.size(); ++column) {
        if (is_blank(row.cells[column])) continue;
        ++cells;
        spaced += is_spaced(row.cells[column]) ? 1 : 0;
        filled_[column] += column == next_ && is_spaced(row.cells[column]) ? 0 : 1;
      }
      spaced_in_quotes += is_spaced(row.cell(next_)) && row.is_quoted(next_) ? 1 : 0;
      if (const std::string label = label_of(row.cell(next_)); !label.empty()) {
        Uses& uses = uses_[label];
        ++uses.rows;
        uses.is_ever_unspaced = uses.is_ever_unspaced || !is_spaced(row.cell(next_));
      }
    }
    usual_width_ =
        std::ranges::max_element(rows_by_width, {}, [](const auto& entry) { return entry.second; })->first;
    space_tells_ = table.separator != '\t' && spaced * 2 <= cells && spaced_in_quotes < 2;
  }

  bool is_cut(const TableRow& row) const {
    const std::string_view text = row.cell(next_ - 1);
    const std::string_view rest = row.cell(next_);
    if (row.is_quoted(next_ - 1) || is_blank(text) || is_blank(rest) || recurs(rest)) return false;

    const bool is_wider = row.cells.size() > std::max(table_->header.cells.size(), usual_width_);
    const bool fills_a_spare_column = is_spare(last_filled(row));
    if (space_tells_ && is_spaced(rest)) return is_wider || fills_a_spare_column || has_labels_next();
    return fills_a_spare_column &&
           (is_wider || is_blank(table_->header.cell(next_)) || has_shifted_label(row) ||
            (table_->separator == ',' && splits_a_number(text, rest)));
  }

 private:
  struct Uses {
    std::size_t rows = 0;
    bool is_ever_unspaced = false;
  };

  // Two texts may well end in the same ", thanks".
  bool recurs(std::string_view cell) const {
    const auto found = uses_.find(label_of(cell));
    if (found == uses_.end()) return false;
    const Uses& uses = found->second;
    return uses.rows > 1 && (uses.is_ever_unspaced || !space_tells_);
  }

  bool is_spare(std::size_t column) const { return filled_[column] * 2 <= table_->rows.size(); }

  bool has_labels_next() const { return !uses_.empty() && uses_.size() * 2 <= table_->rows.size(); }

  // A later column that has such values by right, as one of second labels does, shows nothing.
  bool has_shifted_label(const TableRow& row) const {
    for (std::size_t column = next_ + 1; column < row.cells.size(); ++column) {
      if (recurs(row.cells[column]) && !shares_labels(column)) return true;
    }
    return false;
  }

  bool shares_labels(std::size_t column) const {
    const auto [entry, is_new] = shares_labels_.try_emplace(column);
    if (is_new) {
      entry->second = std::ranges::any_of(table_->rows, [&](const TableRow& row) {
        return recurs(row.cell(column)) && recurs(row.cell(next_));
      });
    }
    return entry->second;
  }

  const SourceTable* table_;
  std::size_t next_;
  std::vector<std::size_t> filled_;             // by column, without what may be the rest of a text
  std::unordered_map<std::string, Uses> uses_;  // of the next column's values
  mutable std::map<std::size_t, bool> shares_labels_;
  std::size_t usual_width_ = 0;
  bool space_tells_ = false;  // cells seldom start with a space
};

}  // namespace

void refuse_cut_texts(const SourceTable& table, std::size_t text_column) {
  if (!table.separator) return;
  const CutFinder finder(table, text_column);
  for (const TableRow& row : table.rows) {
    if (!finder.is_cut(row)) continue;
    throw InputError(
        R"({}: the text seems to be cut at a separator, and to go on in column {} with "{}"; put the whole text in )"
        "quotes, also if it is whole as it stands",
        table.place(row, text_column), table.column_label(text_column + 1),
        abbreviate(trim(row.cell(text_column + 1)), 40));
  }
}

}  // namespace assay
