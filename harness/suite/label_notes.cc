#include "harness/suite/label_notes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/strings.h"
#include "harness/table/delimited.h"
#include "harness/table/encoding.h"
#include "harness/table/file_kinds.h"
#include "harness/table/label_lists.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

using Notes = std::vector<LabelNote>;

// Above a list of names, one of these is no class.
constexpr auto kNameHeadings = std::to_array<std::string_view>(
    {"label", "labels", "name", "names", "class", "classes", "category", "categories", "label-name",
     "label-names", "label-text", "class-name", "class-names"});

std::string read_notes_text(const fs::path& file) {
  const std::string bytes = read_data_file(file);
  if (const FileKind kind = kind_of_file(file, bytes);
      kind == FileKind::kWorkbook || kind == FileKind::kParquet)
    throw InputError("{}: give this as JSON, CSV or plain text", file.string());
  return decode_text(bytes, std::nullopt, file.string()).text;
}

bool is_json_text(const fs::path& file, std::string_view text) {
  return kind_of_file(file, text) == FileKind::kJson;
}

// A table's first two cells, or a line's parts before and after its first mark.
struct NoteLine {
  std::string whole;
  std::string key;
  std::string rest;  // empty if the line has one part
};

std::string unquoted(std::string_view text) {
  const std::string plain = tidied(text);
  const bool is_quoted =
      plain.size() > 1 && plain.front() == plain.back() && (plain.front() == '"' || plain.front() == '\'');
  return is_quoted ? plain.substr(1, plain.size() - 2) : plain;
}

// Further cells are the rest of a text that was not quoted, unless every row has as many.
std::vector<NoteLine> table_lines(const fs::path& file, const std::string& text) {
  const char separator = find_separator(text);
  std::vector<TableRow> rows = read_delimited(text, file.string(), separator);
  for (TableRow& row : rows) std::erase_if(row.cells, is_blank);
  const auto is_as_wide = [&](const TableRow& row) { return row.cells.size() == rows.front().cells.size(); };
  const bool has_more_columns = std::ranges::all_of(rows, is_as_wide);
  std::vector<NoteLine> lines;
  for (const TableRow& row : rows) {
    std::string rest(row.cell(1));
    for (std::size_t column = 2; column < row.cells.size(); ++column) {
      if (!has_more_columns || row.cells[column].starts_with(' ')) rest += separator + row.cells[column];
    }
    lines.push_back({tidied(fmt::to_string(fmt::join(row.cells, std::string(1, separator)))),
                     tidied(row.cells.front()), tidied(rest)});
  }
  return lines;
}

NoteLine split_line(std::string_view line) {
  std::size_t mark = line.find_first_of("\t:=,;");
  std::size_t width = 1;
  for (const std::string_view wider : {" - ", " – ", ". ", ") "}) {
    const std::size_t at = line.find(wider);
    if (at >= mark || (!wider.starts_with(' ') && !is_index(line.substr(0, at)))) continue;
    mark = at;
    width = wider.size();
  }
  if (mark == kNowhere) return {unquoted(line)};
  return {unquoted(line), unquoted(line.substr(0, mark)), unquoted(line.substr(mark + width))};
}

std::vector<NoteLine> note_lines(const fs::path& file, const std::string& text) {
  if (data_extension(file) == ".csv" || data_extension(file) == ".tsv") return table_lines(file, text);
  std::vector<NoteLine> lines;
  for_each_line(text, line_end_of(text), [&](std::string_view line, std::size_t /*number*/) {
    line = trim(line);
    if (line.starts_with("- ") || line.starts_with("* ")) line.remove_prefix(2);
    if (!is_blank(line) && !line.starts_with("# ") && !line.starts_with("```"))
      lines.push_back(split_line(line));
  });
  return lines;
}

// As in "0 World" and "World 0". Not so "1 star" and "2 stars", or "class 1" and "class 2".
void split_at_spaces(std::vector<NoteLine>& lines) {
  for (const bool at_first : {true, false}) {
    std::vector<NoteLine> split = lines;
    std::set<std::string> stems;
    for (NoteLine& line : split) {
      const std::size_t space = at_first ? line.whole.find(' ') : line.whole.rfind(' ');
      if (space == kNowhere || !line.rest.empty()) return;
      line.key = line.whole.substr(0, space);
      line.rest = line.whole.substr(space + 1);
      const std::string name = folded(at_first ? line.rest : line.key);
      if (as_integer(at_first ? line.key : line.rest))
        stems.insert(name.substr(0, name.find_last_not_of('s') + 1));
    }
    if (stems.size() < split.size()) continue;
    lines = std::move(split);
    return;
  }
}

// In either order, below any titles and headings. Nothing if the lines are not numbered.
Notes numbered_names(const std::vector<NoteLine>& lines, const fs::path& file) {
  for (const bool number_first : {true, false}) {
    const auto is_numbered = [&](const NoteLine& line) {
      return !line.rest.empty() && as_integer(number_first ? line.key : line.rest);
    };
    // Among plain names, one may look so by chance.
    if (std::ranges::count_if(lines, is_numbered) < 2) continue;
    Notes notes;
    for (const NoteLine& line : lines) {
      if (is_numbered(line)) {
        notes.push_back({"", number_first ? line.key : line.rest, number_first ? line.rest : line.key});
      } else if (!notes.empty()) {
        throw InputError(R"({}: "{}" lacks a number or a name, which the lines above it have)", file.string(),
                         abbreviate(line.whole, 60));
      }
    }
    return notes;
  }
  return {};
}

Notes listed_names(const std::vector<NoteLine>& lines) {
  std::vector<std::string> names(lines.size());
  std::ranges::transform(lines, names.begin(), &NoteLine::whole);
  if (names.size() == 1) names = labels_in(names.front(), ',');
  if (!names.empty() && std::ranges::count(kNameHeadings, slug(names.front())) > 0)
    names.erase(names.begin());
  Notes notes;
  if (std::ranges::count_if(names, is_index) * 2 > std::ssize(names)) return notes;
  for (const std::string& name : names) notes.push_back({"", std::nullopt, name});
  return notes;
}

void collect_names(const Json& json, const std::string& group, Notes& notes) {
  if (json.contains("id2label") || json_member(json, "names").is_array()) {
    collect_names(json[json.contains("id2label") ? "id2label" : "names"], group, notes);
    return;
  }
  if (!json.is_structured()) return;
  for (const auto& entry : json.items()) {
    const Json& value = entry.value();
    if (json.is_array() && value.is_string()) notes.push_back({group, std::nullopt, plain_text(value)});
    if (const Json& name = json_member(value, value.contains("name") ? "name" : "label");
        value.contains("id") && name.is_string())
      notes.push_back({group, plain_text(value["id"]), plain_text(name)});
    if (json.is_array()) continue;
    if (value.is_string()) notes.push_back({group, entry.key(), plain_text(value)});
    if (value.is_number_integer()) notes.push_back({group, plain_text(value), entry.key()});
    collect_names(value, entry.key(), notes);
  }
}

void collect_descriptions(const Json& json, const std::string& group, Notes& notes) {
  if (!json.is_structured()) return;
  for (const auto& entry : json.items()) {
    const Json& value = entry.value();
    std::string key = entry.key();
    for (const char* own_key : {"label", "name"}) {
      if (json.is_array() && value.contains(own_key)) key = plain_text(value[own_key]);
    }
    if (const Json& text = value.is_object() ? json_member(value, "description") : value; text.is_string())
      notes.push_back({group, key, plain_text(text)});
    const bool is_detail = value.is_array() && json.contains("description");
    if (json.is_object() && !is_detail) collect_descriptions(value, key, notes);
  }
}

Notes not_empty(Notes notes, const fs::path& file, std::string_view form) {
  if (notes.empty()) throw InputError("{}: nothing was found in it; write {}", file.string(), form);
  return notes;
}

}  // namespace

Notes read_names_file(const fs::path& file) {
  constexpr std::string_view kForm = R"(one name on each line, or JSON such as {"0": "negative"})";
  const std::string text = read_notes_text(file);
  Notes notes;
  if (is_json_text(file, text)) {
    collect_names(parse_json(text, file.string()), "", notes);
    return not_empty(std::move(notes), file, kForm);
  }
  if (trim(text).starts_with('{')) throw InputError("{}: this is not JSON; write {}", file.string(), kForm);
  std::vector<NoteLine> lines = note_lines(file, text);
  split_at_spaces(lines);
  notes = numbered_names(lines, file);
  return not_empty(notes.empty() ? listed_names(lines) : notes, file, kForm);
}

Notes read_descriptions_file(const fs::path& file) {
  const std::string text = read_notes_text(file);
  Notes notes;
  if (is_json_text(file, text)) {
    collect_descriptions(parse_json(text, file.string()), "", notes);
  } else {
    for (const NoteLine& line : note_lines(file, text)) {
      const bool is_header = notes.empty() && folded(line.rest) == "description";
      if (!line.rest.empty() && !is_header) notes.push_back({"", line.key, line.rest});
    }
  }
  return not_empty(std::move(notes), file,
                   R"(lines such as "billing: about money", or a JSON object of them)");
}

}  // namespace assay
