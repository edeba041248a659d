#include "harness/render/table.h"

#include <fmt/format.h>

#include <algorithm>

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

std::string csv_cell(std::string_view text, bool numeric) {
  std::string cell = printable(text);
  const bool is_number =
      numeric && cell.starts_with('-') && cell.find_first_not_of("0123456789.", 1) == std::string::npos;
  if (!is_number && trim(cell).find_first_of("=+-@") == 0) cell.insert(0, "'");
  // Some spreadsheets also split at semicolons.
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : '\0');
    if (byte == '\n') {
      out += "\\n";
    } else if (byte < 0x20 || byte == 0x7F) {
      out += fmt::format("\\u{:04x}", byte);
    } else if (byte == 0xC2 && next >= 0x80 && next < 0xA0) {  // the 8-bit controls
      out += fmt::format("\\u{:04x}", next);
      ++i;
    } else {
      out += text[i];
    }
  }
  return out;
}

std::string printable_lines(std::string_view text) {
  std::string out;
  for (const std::string_view line : split(text, '\n')) out += printable(line) + '\n';
  out.pop_back();
  return out;
}

std::string to_terminal(const Table& table) {
  std::vector<std::vector<std::string>> lines(1);
  for (const Column& column : table.columns) lines[0].push_back(column.heading);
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

std::string to_markdown(const Table& table) {
  std::string out;
  for (const Column& column : table.columns) out += "| " + markdown_text(column.heading) + ' ';
  out += "|\n";
  for (const Column& column : table.columns) out += column.numeric ? "| ---: " : "| --- ";
  out += "|\n";
  for (const std::vector<std::string>& cells : table.rows) {
    for (const std::string& cell : cells) out += "| " + markdown_text(cell) + ' ';
    out += "|\n";
  }
  return out;
}

std::string to_csv(const Table& table) {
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
