#include "harness/table/quotes.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/table/cells.h"

namespace assay {
namespace {

constexpr std::size_t kLongestQuotedLabel = 100;
constexpr std::size_t kMostValuesKept = 100'000;

struct Cell {
  // Both of the last start with a quote, which is closed in the middle of a cell, or never.
  enum class Form : char { kBare, kEnclosed, kStray, kOpen };

  std::size_t row = 1;
  std::size_t column = 0;
  std::size_t begin = 0;
  std::size_t quote = 0;  // the first one, behind any spaces
  std::size_t end = 0;
  Form form = Form::kBare;
  std::string_view content;  // if enclosed, what lies between the quotes
};

bool is_line_end(char c) { return c == '\n' || c == '\r'; }
bool has_line_end(std::string_view text) { return std::ranges::any_of(text, is_line_end); }
bool holds(std::string_view text, char c) { return text.find(c) != kNowhere; }

// Walks the cells as a parser would that takes only well-formed quotes for enclosing ones.
class Walk {
 public:
  Walk(std::string_view text, char separator) : text_(text), separator_(separator) { read(); }

  const Cell& cell() const { return cell_; }
  // The parser refuses a row that is too wide.
  bool is_done() const { return cell_.begin > text_.size() || cell_.column >= kMaxTableColumns; }
  bool is_last_of_row() const { return cell_.end == text_.size() || is_line_end(text_[cell_.end]); }

  void take_as_bare() {
    cell_.form = Cell::Form::kBare;
    for (cell_.end = cell_.begin; !is_boundary(cell_.end);) ++cell_.end;
    cell_.content = text_.substr(cell_.begin, cell_.end - cell_.begin);
  }

  void advance() {
    cell_.row += is_last_of_row() ? 1 : 0;
    cell_.column = is_last_of_row() ? 0 : cell_.column + 1;
    cell_.begin = cell_.end + (text_.substr(cell_.end).starts_with("\r\n") ? 2 : 1);
    if (!is_done()) read();
  }

 private:
  bool is_boundary(std::size_t at) const {
    return at == text_.size() || text_[at] == separator_ || is_line_end(text_[at]);
  }

  std::size_t past_spaces(std::size_t at) const {
    while (!is_boundary(at) && text_[at] == ' ') ++at;
    return at;
  }

  void read() {
    take_as_bare();
    cell_.quote = separator_ == '\t' ? cell_.begin : past_spaces(cell_.begin);
    if (!text_.substr(cell_.quote).starts_with('"')) return;
    std::size_t close = text_.find('"', cell_.quote + 1);
    while (close != kNowhere && text_.substr(close + 1).starts_with('"')) close = text_.find('"', close + 2);

    const bool is_padded = cell_.quote > cell_.begin;
    if (close == kNowhere || !is_boundary(past_spaces(close + 1))) {
      if (!is_padded) cell_.form = close == kNowhere ? Cell::Form::kOpen : Cell::Form::kStray;
      return;
    }
    const std::string_view inside = text_.substr(cell_.quote + 1, close - cell_.quote - 1);
    if (is_padded && has_line_end(inside)) return;
    cell_.form = Cell::Form::kEnclosed;
    cell_.content = inside;
    cell_.end = past_spaces(close + 1);
  }

  std::string_view text_;
  char separator_;
  Cell cell_;
};

struct ColumnHabits {
  std::size_t enclosed = 0;
  std::size_t bare_phrases = 0;  // with those that a pair of quotes may hide
  std::unordered_map<std::string_view, std::size_t> rows_by_value;

  // Whether a value that was never seen would be a surprise.
  bool is_closed() const {
    std::size_t rows = 0;
    std::size_t singles = 0;
    for (const auto& entry : rows_by_value) {
      rows += entry.second;
      singles += entry.second == 1 ? 1 : 0;
    }
    return rows > 0 && singles * 4 <= rows;
  }
};

// What the file as a whole shows of the way it was written.
struct Habits {
  bool doubles_quotes = false;
  bool has_bare_quotes = false;
  bool has_bare_commas = false;
  bool has_closed_column = false;
  std::set<std::size_t> widths;  // of the rows that are beyond doubt
  std::map<std::size_t, ColumnHabits> columns;

  bool is_usual_width(std::size_t cells) const { return cells > 1 && widths.contains(cells); }
};

bool may_hide_cells(const Cell& cell, char separator) {
  return cell.form == Cell::Form::kEnclosed && holds(cell.content, separator) &&
         (separator == '\t' || has_line_end(cell.content));
}

Habits survey(std::string_view text, char separator) {
  Habits habits;
  std::size_t doubtful_row = 0;
  std::size_t values = 0;
  for (Walk walk(text, separator); !walk.is_done(); walk.advance()) {
    const Cell& cell = walk.cell();
    ColumnHabits& column = habits.columns[cell.column];
    if (cell.form == Cell::Form::kEnclosed) {
      ++column.enclosed;
      if (may_hide_cells(cell, separator))
        column.bare_phrases += static_cast<std::size_t>(std::ranges::count(cell.content, '\n'));
      habits.doubles_quotes = habits.doubles_quotes || holds(cell.content, '"');
    } else {
      column.bare_phrases += holds(cell.content, ' ') ? 1 : 0;
      habits.has_bare_quotes = habits.has_bare_quotes || holds(cell.content, '"');
      habits.has_bare_commas = habits.has_bare_commas || holds(cell.content, ',');
    }
    if (values < kMostValuesKept && cell.content.size() <= kLongestQuotedLabel && !is_blank(cell.content) &&
        column.rows_by_value[cell.content]++ == 0) {
      ++values;
    }
    if (cell.form == Cell::Form::kStray || cell.form == Cell::Form::kOpen || may_hide_cells(cell, separator))
      doubtful_row = cell.row;
    if (walk.is_last_of_row() && cell.row != doubtful_row) habits.widths.insert(cell.column + 1);
  }
  habits.has_closed_column =
      std::ranges::any_of(habits.columns, [](const auto& entry) { return entry.second.is_closed(); });
  return habits;
}

// The lines that a cell touches, read as rows in which quotes mean nothing.
struct Lines {
  std::size_t count = 0;
  std::size_t fitting = 0;   // as wide as other rows
  std::size_t labelled = 0;  // within the cell lies a value that its column has elsewhere
  std::size_t last_width = 0;
};

class Judge {
 public:
  Judge(std::string_view text, char separator, std::string_view origin)
      : text_(text), separator_(separator), origin_(origin), habits_(survey(text, separator)) {}

  bool owns_its_quote(const Cell& cell) const {
    if (cell.form == Cell::Form::kBare) return false;
    if (cell.form != Cell::Form::kEnclosed) {
      check_stray(cell);
      return true;
    }
    return may_hide_cells(cell, separator_) ? hides_cells(cell) : has_tabs() && is_quotation(cell);
  }

 private:
  // Only with tabs can a writer do without quoting, so only there is it usual.
  bool has_tabs() const { return separator_ == '\t'; }

  [[noreturn]] void refuse(const Cell& cell, std::string_view fault) const {
    throw InputError(
        "{}: row {}, column {}: {}; put the whole text in quotes and double each quote within it, or save "
        "the table as .xlsx",
        origin_, cell.row, column_letters(cell.column), fault);
  }

  bool is_known(std::size_t column, std::string_view value) const {
    const auto found = habits_.columns.find(column);
    return found != habits_.columns.end() && found->second.rows_by_value.contains(value);
  }

  Lines lines_of(const Cell& cell) const {
    Lines lines;
    std::size_t column = cell.column;
    bool is_labelled = false;
    for (std::size_t begin = cell.begin, at = begin;; ++at) {
      const bool ends_line = at == text_.size() || is_line_end(text_[at]);
      if (!ends_line && text_[at] != separator_) continue;
      is_labelled = is_labelled || (at < cell.end && column != cell.column &&
                                    is_known(column, text_.substr(begin, at - begin)));
      if (ends_line && (column > 0 || at > begin)) {
        lines.last_width = column + 1;
        ++lines.count;
        lines.fitting += habits_.is_usual_width(lines.last_width) ? 1 : 0;
        lines.labelled += std::exchange(is_labelled, false) ? 1 : 0;
      }
      if (ends_line && at >= cell.end) return lines;
      column = ends_line ? 0 : column + 1;
      begin = at + 1;
    }
  }

  void check_stray(const Cell& cell) const {
    const bool is_paired = std::ranges::count(cell.content, '"') % 2 == 0;
    const bool is_open = cell.form == Cell::Form::kOpen;
    if (is_paired && (has_tabs() || !trim(cell.content).ends_with('"'))) return;
    // Where cells are enclosed, an open quote is more likely that of a file that was cut short.
    if (has_tabs() && !(is_open && habits_.doubles_quotes) && lines_of(cell).fitting == 1) return;
    refuse(cell, is_open ? "a quote is never closed" : "cannot tell where the quoted text ends");
  }

  // A text that starts with a quote and a later one that ends with a quote look like one enclosed cell.
  bool hides_cells(const Cell& cell) const {
    const Lines lines = lines_of(cell);
    if (lines.fitting * 2 <= lines.count) return false;
    const auto hidden = static_cast<std::size_t>(std::ranges::count(cell.content, separator_));
    if (lines.count == 1)
      return !habits_.doubles_quotes && !habits_.is_usual_width(lines.last_width - hidden);

    if (lines.labelled * 2 + 1 >= lines.count) {
      if (has_tabs() && !habits_.doubles_quotes) return true;
    } else if (!has_tabs() || habits_.doubles_quotes || (hidden == 1 && habits_.has_closed_column)) {
      return false;
    }
    refuse(cell, fmt::format("the quote here runs on over {} lines that look like rows", lines.count));
  }

  // A whole text in quotes, which its writer had no reason to add.
  bool is_quotation(const Cell& cell) const {
    const std::string_view text = cell.content;
    const ColumnHabits& column = habits_.columns.at(cell.column);
    if (text.empty() || has_line_end(text) || holds(text, '"') || column.bare_phrases <= column.enclosed)
      return false;
    if (habits_.has_bare_quotes) return true;
    const bool has_reason =
        trim(text) != text || holds(text, ';') || (holds(text, ',') && !habits_.has_bare_commas);
    return !habits_.doubles_quotes && !has_reason;
  }

  std::string_view text_;
  char separator_;
  std::string_view origin_;
  Habits habits_;
};

}  // namespace

void settle_quotes(std::string& text, char separator, std::string_view origin) {
  if (!holds(text, '"')) return;
  std::string settled = text;
  const Judge judge(text, separator, origin);
  for (Walk walk(text, separator); !walk.is_done(); walk.advance()) {
    const Cell& cell = walk.cell();
    if (judge.owns_its_quote(cell)) {
      settled[cell.begin] = kOwnQuote;
      walk.take_as_bare();
    } else if (cell.form == Cell::Form::kEnclosed) {
      // The parser sees a quote only at the very start of a cell.
      std::swap(settled[cell.begin], settled[cell.quote]);
    }
  }
  text = std::move(settled);
}

}  // namespace assay
