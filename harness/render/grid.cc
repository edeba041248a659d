#include "harness/render/grid.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/base/strings.h"

namespace assay {
namespace {

// In terminal cells: the library knows which characters are wide.
std::size_t display_width(const std::string& text) {
  const std::size_t room = 2 * text.size();
  return room - (fmt::formatted_size("{:{}}", text, room) - text.size());
}

bool is_letter_or_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

bool could_be_markup(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  const std::string_view after = text.substr(at + 1);
  switch (text[at]) {
    case '_':  // inside a word it is plain
      return before.empty() || after.empty() || !is_letter_or_digit(before.back()) ||
             !is_letter_or_digit(after.front());
    case ':':
      return after.starts_with("//");
    case '.':
      return before.ends_with("www");
    default:
      return std::string_view("\\`*[]|~$#").find(text[at]) != std::string_view::npos;
  }
}

// Some spreadsheets take the full-width signs for the plain ones.
bool starts_formula(std::string_view text) {
  constexpr std::array kSigns = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  text.remove_prefix(std::min(text.find_first_not_of(" \t\""), text.size()));
  return std::ranges::any_of(kSigns, [&](const char* sign) { return text.starts_with(sign); });
}

bool is_negative_number(std::string_view text) {
  return text.size() > 1 && text.starts_with('-') &&
         text.find_first_not_of("0123456789.", 1) == std::string::npos;
}

// A spreadsheet that splits at semicolons does not see a quote that opens after a comma, and so starts a cell
// after each semicolon and line end.
std::string csv_text(std::string_view text) {
  std::string cell;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(";\n\r"), text.size() - 1) + 1;
    cell.append(starts_formula(text.substr(0, end)) ? "'" : "").append(text.substr(0, end));
    text.remove_prefix(end);
  }
  if (cell.find_first_of(",;\"\n\r") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

std::string csv_cell(std::string_view text, bool numeric) {
  return numeric && (text == "-" || is_negative_number(text)) ? std::string(text) : csv_text(printable(text));
}

}  // namespace

std::string to_terminal(const Grid& table) {
  std::vector<std::vector<std::string>> lines(1);
  for (const GridColumn& column : table.columns) lines[0].push_back(column.heading);
  lines.insert(lines.end(), table.rows.begin(), table.rows.end());
  std::vector<std::size_t> widths(table.columns.size(), 1);
  for (std::vector<std::string>& cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      cells[i] = printable(cells[i]);
      widths[i] = std::max(widths[i], display_width(cells[i]));
    }
  }
  std::string out;
  for (const std::vector<std::string>& cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      out += table.columns[i].numeric ? fmt::format("{:>{}}  ", cells[i], widths[i])
                                      : fmt::format("{:<{}}  ", cells[i], widths[i]);
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

std::string markdown_text(std::string_view text) {
  const std::string line = printable(text);
  std::string out;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '<' || line[i] == '>' || line[i] == '&') {
      out += line[i] == '<' ? "&lt;" : line[i] == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (could_be_markup(line, i)) out += '\\';
    out += line[i];
  }
  return out;
}

std::string to_markdown(const Grid& table) {
  std::string out;
  for (const GridColumn& column : table.columns) out += "| " + markdown_text(column.heading) + ' ';
  out += "|\n";
  for (const GridColumn& column : table.columns) out += column.numeric ? "| ---: " : "| --- ";
  out += "|\n";
  for (const std::vector<std::string>& cells : table.rows) {
    for (const std::string& cell : cells) out += "| " + markdown_text(cell) + ' ';
    out += "|\n";
  }
  return out;
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) line += (is_negative_number(cell) ? cell : csv_text(cell)) + ',';
  line.back() = '\n';
  return line;
}

std::string to_csv(const Grid& table) {
  std::string out;
  const auto add = [&](std::size_t column, std::string_view text) {
    out += csv_cell(text, table.columns[column].numeric);
    out += column + 1 < table.columns.size() ? ',' : '\n';
  };
  for (std::size_t i = 0; i < table.columns.size(); ++i) add(i, table.columns[i].heading);
  for (const std::vector<std::string>& cells : table.rows) {
    for (std::size_t i = 0; i < cells.size(); ++i) add(i, cells[i]);
  }
  return out;
}

}  // namespace assay
