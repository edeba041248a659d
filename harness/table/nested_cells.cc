#include "harness/table/nested_cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/text/turns.h"

namespace assay {
namespace {

// In the order in which their turns follow one another.
constexpr std::array<std::string_view, 6> kChatHeadings = {"messages", "conversations", "conversation",
                                                           "input",    "prompt",        "completion"};

std::string_view first_filled(const SourceTable& table, std::size_t column) {
  const auto row =
      std::ranges::find_if(table.rows, [&](const TableRow& each) { return !is_blank(each.cell(column)); });
  return row == table.rows.end() ? std::string_view() : row->cell(column);
}

// ShareGPT has words of its own.
const Json& role_of(const Json& turn) { return json_member(turn, turn.contains("role") ? "role" : "from"); }

bool has_role(const Json& turn) { return role_of(turn).is_string(); }

// The arguments are the answer, or without any the function's name is.
std::string call_text(const Json& calls) {
  if (calls.size() > 1) return dump_compact(calls);
  const Json& function = json_member(calls.front(), "function");
  const std::string arguments = plain_text(json_member(function, "arguments"));
  return try_parse_json(arguments).value_or(Json(arguments)).empty()
             ? plain_text(json_member(function, "name"))
             : arguments;
}

Turn read_turn(const Json& turn, const std::string& place) {
  std::string role = to_lower(plain_text(role_of(turn)));
  if (role == "human") role = "user";
  if (role == "gpt" || role == "model") role = "assistant";
  if (role == "developer") role = "system";
  const Json& content = json_member(turn, turn.contains("content") ? "content" : "value");
  if (const Json& calls = json_member(turn, "tool_calls"); calls.is_array() && !calls.empty())
    return {role, call_text(calls)};
  if (!content.is_array()) return {role, content.is_null() ? "" : plain_text(content)};
  std::string text;
  for (const Json& part : content) {
    if (!json_member(part, "text").is_string())
      throw InputError("{}: a turn holds more than text, and a table carries no media", place);
    text += (text.empty() ? "" : "\n") + part["text"].get<std::string>();
  }
  return {role, text};
}

std::vector<Turn> turns_in(const SourceTable& table, const TableRow& row,
                           const std::vector<std::size_t>& columns) {
  std::vector<Turn> turns;
  for (const std::size_t column : columns) {
    if (is_blank(row.cell(column))) continue;
    const std::string place = table.place(row, column);
    const Json chat = try_parse_json(row.cell(column)).value_or(Json());
    if (!chat.is_array() || !std::ranges::all_of(chat, has_role))
      throw InputError(R"({}: this is no list of turns, each with a "role")", place);
    for (const Json& turn : chat) turns.push_back(read_turn(turn, place));
  }
  return turns;
}

std::string transcript(std::span<const Turn> turns) {
  if (turns.size() == 1) return turns.front().content;
  std::string text;
  for (const Turn& turn : turns)
    text += fmt::format("{}{}: {}", text.empty() ? "" : "\n", turn.role, turn.content);
  return text;
}

std::size_t column_for(SourceTable& table, std::string_view heading) {
  std::vector<std::string>& headings = table.header.cells;
  const auto column = static_cast<std::size_t>(std::ranges::find(headings, heading) - headings.begin());
  if (column == headings.size()) headings.emplace_back(heading);
  return column;
}

}  // namespace

std::optional<Json> object_in(std::string_view cell) {
  cell = trim(cell);
  if (cell.size() > 6 && cell.starts_with("```") && cell.ends_with("```")) {
    cell = cell.substr(3, cell.size() - 6);
    cell = trim(cell.substr(cell.starts_with("json") ? 4 : 0));
  }
  if (!cell.starts_with('{')) return std::nullopt;
  return try_parse_json(cell);
}

std::optional<Json> first_object_in(const SourceTable& table, std::size_t column) {
  return object_in(first_filled(table, column));
}

bool holds_structures(const SourceTable& table, std::size_t column) {
  const std::string_view cell = trim(first_filled(table, column));
  const Json list = cell.starts_with('[') ? try_parse_json(cell).value_or(Json()) : Json();
  return object_in(cell) || (cell.starts_with("{'") && cell.find("': ") != kNowhere) ||
         std::ranges::any_of(list, &Json::is_structured);
}

std::optional<Json> require_object(const SourceTable& table, const TableRow& row, std::size_t column) {
  const std::string_view cell = trim(table.value(row, column));
  std::optional<Json> object = object_in(cell);
  if (object || is_blank(cell)) return object;
  const std::string place = table.place(row, column);
  if (cell.starts_with("{'"))
    throw InputError("{}: this is Python's spelling of an object; write it with json.dumps", place);
  if (cell.starts_with('{')) check_json(cell, place + ": in the cell");
  throw InputError("{}: {} is not a JSON object", place, abbreviate(cell, 60));
}

void add_member_columns(SourceTable& table, std::size_t column) {
  const std::string lead = tidied(table.header.cell(column)) + ".";
  std::vector<std::string>& headings = table.header.cells;
  if (std::ranges::any_of(headings, [&](const std::string& heading) { return heading.starts_with(lead); }))
    return;
  std::unordered_map<std::string, std::size_t> columns;
  for (TableRow& row : table.rows) {
    const Json object = require_object(table, row, column).value_or(Json::object());
    for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
      const auto [entry, is_new] = columns.try_emplace(name, headings.size());
      if (is_new) {
        headings.push_back(lead + name);
        check_table_size(table.rows.size(), headings.size(), table.origin);
      }
      (row.*(value.is_string() ? &TableRow::set_text : &TableRow::set_json))(entry->second,
                                                                             plain_text(value));
    }
  }
}

void read_chats(SourceTable& table) {
  std::vector<std::size_t> columns;
  for (const std::string_view heading : kChatHeadings) {
    const auto found = std::ranges::find(table.header.cells, heading);
    const auto column = static_cast<std::size_t>(found - table.header.cells.begin());
    const Json first = try_parse_json(first_filled(table, column)).value_or(Json());
    if (first.is_array() && std::ranges::any_of(first, has_role)) columns.push_back(column);
  }
  if (columns.empty()) return;

  const std::size_t prompt = column_for(table, "prompt");
  const std::optional<std::size_t> system = table.find_column("system");
  std::vector<std::string> systems;
  for (TableRow& row : table.rows) {
    const std::vector<Turn> all = turns_in(table, row, columns);
    std::span<const Turn> turns = all;
    for (const std::size_t column : columns) row.set_text(column, "");
    const bool has_system = !turns.empty() && turns.front().role == "system";
    systems.emplace_back(trim(has_system ? std::string_view(turns.front().content)
                              : system   ? row.cell(*system)
                                         : ""));
    turns = turns.subspan(has_system ? 1 : 0);
    if (!turns.empty() && turns.back().role == "assistant") {
      row.set_text(column_for(table, "completion"), turns.back().content);
      turns = turns.first(turns.size() - 1);
    }
    row.set_text(prompt, transcript(turns));
  }
  // With neither a heading nor a value, a column is passed over in silence.
  for (const std::size_t column : columns) {
    if (first_filled(table, column).empty() && column != prompt) table.header.cells[column].clear();
  }
  if (std::ranges::count(systems, systems.front()) == std::ssize(systems)) {
    table.system_prompt = systems.front();
    return;
  }
  for (std::size_t i = 0; i < systems.size(); ++i) {
    if (!systems[i].empty()) table.rows[i].cells[prompt].insert(0, systems[i] + "\n\n");
  }
}

}  // namespace assay
