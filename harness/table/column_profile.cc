#include "harness/table/column_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "harness/base/shell_word.h"
#include "harness/base/strings.h"
#include "harness/table/nested_cells.h"
#include "harness/table/odd_cell.h"
#include "harness/text/allowed_values.h"
#include "harness/text/prompt_size.h"

namespace assay {
namespace {

using Type = ColumnProfile::Type;

constexpr std::size_t kMostValues = kMaxIntegerValues;
constexpr std::size_t kMostSpellings = 4 * kMostValues;
constexpr std::size_t kMostLikelyValues = 256;
constexpr std::size_t kAlwaysFewValues = 12;
constexpr std::size_t kLongestLikelyLabel = 60;
constexpr std::string_view kAsideHeading = "its heading is not one for labels";
constexpr std::string_view kLongTexts = "its values are long texts";

// Headings, as slugs: of notes, of a data set's parts, and of who labelled a row, when and in what time.
constexpr auto kAsides = std::to_array<std::string_view>(
    {"note",         "notes",      "comment",    "comments",   "remark",       "remarks",       "split",
     "fold",         "partition",  "session-id", "annotator",  "annotator-id", "annotation-id", "labeler",
     "labeller",     "rater",      "rater-id",   "reviewer",   "reviewer-id",  "worker-id",     "workerid",
     "completed-by", "created-by", "updated-by", "created-at", "updated-at",   "lead-time"});
// These could be labels anywhere but in an export of Label Studio.
constexpr auto kLabelStudioAsides = std::to_array<std::string_view>({"agreement", "history"});

struct Use {
  std::size_t rows = 0;
  std::size_t first_row = 0;

  void add(const Use& other) {
    first_row = rows == 0 ? other.first_row : std::min(first_row, other.first_row);
    rows += other.rows;
  }
};

// The uses of each tidied spelling, by folded spelling.
using Words = std::map<std::string, std::map<std::string, Use>>;

// 0.25, 2024-01-31 09:30, 31/01/2024.
bool is_figure(std::string_view word) {
  return word.find_first_not_of("0123456789.,:/-+ tzTZ%") == std::string_view::npos &&
         word.find_first_of("0123456789") != std::string_view::npos &&
         (word.find_first_of(".,:/") != std::string_view::npos || std::ranges::count(word, '-') > 1);
}

template <typename Test>
bool all_words(const Words& words, const Test& test) {
  return std::ranges::all_of(words, [&](const auto& entry) { return static_cast<bool>(test(entry.first)); });
}

void list_values(const Words& words, ColumnProfile& column) {
  if (column.type != Type::kList && all_words(words, as_boolean)) {
    column.type = Type::kBoolean;
  } else if (all_words(words, as_integer)) {
    column.type = Type::kInteger;
  } else {
    column.type = Type::kEnum;
  }
  std::map<std::int64_t, Use> numbers;
  if (column.type == Type::kBoolean) numbers = {{0, Use{}}, {1, Use{}}};
  for (const auto& [word, spellings] : words) {
    Use all;
    for (const auto& spelling : spellings) all.add(spelling.second);
    if (column.type != Type::kEnum) {
      numbers[column.type == Type::kBoolean ? (*as_boolean(word) ? 0 : 1) : *as_integer(word)].add(all);
      continue;
    }
    // Of equally common spellings, the one in lower case.
    const auto usual = std::ranges::max_element(
        spellings, {}, [](const auto& spelling) { return std::tie(spelling.second.rows, spelling.first); });
    column.respelled += all.rows - usual->second.rows;
    column.values.push_back({usual->first, all.rows, all.first_row});
  }
  for (const auto& [number, use] : numbers) {
    column.values.push_back(
        {column.type == Type::kBoolean ? Json(number == 0) : Json(number), use.rows, use.first_row});
  }
  column.distinct = static_cast<std::size_t>(
      std::ranges::count_if(column.values, [](const ValueCount& count) { return count.rows > 0; }));
  if (column.type == Type::kEnum) column.odd = find_odd_cell(column.values);
}

bool is_aside(const SourceTable& table, std::string_view heading) {
  // A slug would drop the letters of other scripts.
  if (!std::ranges::all_of(heading, is_ascii)) return false;
  if (heading.starts_with('_') && table.is_typed()) return true;
  const std::string name = slug(heading);
  return std::ranges::count(kAsides, name) > 0 ||
         (std::ranges::count(kLabelStudioAsides, name) > 0 &&
          std::ranges::count(table.header.cells, "annotation-id", slug) > 0);
}

std::optional<std::string> find_doubt(const ColumnProfile& column, std::size_t bytes, bool has_figures) {
  if (column.filled == 0) return "it is empty";
  if (column.distinct == 0) return fmt::format("it has over {} different values", kMostValues);
  if (column.is_aside) return std::string(kAsideHeading);
  if (column.distinct == 1) return "it has only one value";
  if (column.type == Type::kBoolean) return std::nullopt;
  // Odd cells must not have a column of labels ignored.
  const std::size_t strays = column.odd ? column.odd->strays : 0;
  if (column.type == Type::kEnum && has_figures && strays == 0) return "it holds dates or fractions";
  if (column.distinct == column.filled) return "no value comes twice";
  if (column.distinct >
      std::clamp(column.filled / 2, kAlwaysFewValues, kMostLikelyValues) + (strays > 0 ? 1 : 0)) {
    return fmt::format("it has {} different values in {} rows", column.distinct, column.filled);
  }
  if (bytes > column.filled * kLongestLikelyLabel) return std::string(kLongTexts);
  return std::nullopt;
}

void profile_lists(const SourceTable& table, ColumnProfile& column) {
  std::unordered_map<std::string_view, Use> cells;
  for (const TableRow& row : table.rows) cells[row.cell(column.index)].add({1, row.number});
  Words words;
  std::size_t mentions = 0;
  std::size_t repeating = 0;
  for (const auto& [cell, use] : cells) {
    std::set<std::string> seen;
    const std::vector<std::string> labels = labels_in(cell, column.list.separator);
    for (const std::string& label : labels) {
      if (seen.insert(folded(label)).second) words[folded(label)][label].add(use);
    }
    mentions += seen.size() * use.rows;
    repeating += seen.size() < labels.size() ? use.rows : 0;
    if (words.size() > kMostValues) break;
  }
  column.type = Type::kList;
  column.filled = table.rows.size();
  if (words.empty() || words.size() > kMostValues) {
    column.doubt =
        words.empty() ? "its lists are empty" : fmt::format("its lists have over {} labels", kMostValues);
    return;
  }
  // As those of tokens do, and those with a 0 or a 1 for each class.
  if (repeating * 10 > column.filled) {
    column.doubt = "its lists repeat their items, so they are no sets of labels";
    return;
  }
  list_values(words, column);
  column.type = Type::kList;
  for (ValueCount& count : column.values) count.value = plain_text(count.value);
  if (column.is_aside) {
    column.doubt = kAsideHeading;
  } else if (mentions == column.distinct ||
             column.distinct > std::clamp(mentions * 3 / 4, kAlwaysFewValues, kMostLikelyValues)) {
    column.doubt =
        fmt::format("its lists have {} different labels in {} rows", column.distinct, column.filled);
  }
}

void profile_values(const SourceTable& table, ColumnProfile& column) {
  const std::size_t index = column.index;
  std::unordered_map<std::string_view, Use> cells;
  std::size_t bytes = 0;
  std::size_t phrases = 0;
  bool has_figures = true;
  bool has_huge_cell = false;
  for (const TableRow& row : table.rows) {
    const std::string_view cell = trim(row.cell(index));
    if (is_blank(cell)) continue;
    ++column.filled;
    bytes += cell.size();
    has_huge_cell = has_huge_cell || cell.size() > kMaxTextBytes;
    // Some scripts have no spaces, and take three bytes for a character.
    if (cell.find(' ') != std::string_view::npos || count_characters(cell) * 2 < cell.size()) ++phrases;
    has_figures =
        has_figures && (is_figure(cell) || cell.find_first_not_of("-0123456789") == std::string_view::npos);
    if (cells.size() <= kMostSpellings) cells[cell].add({1, row.number});
  }
  if (!cells.empty() && cells.size() <= kMostSpellings && !has_huge_cell) {
    Words words;
    for (const auto& [cell, use] : cells) words[folded(cell)][tidied(cell)].add(use);
    if (words.size() <= kMostValues) list_values(words, column);
    has_figures = has_figures && !all_words(words, [](const std::string& word) { return !is_figure(word); });
  }
  column.doubt = has_huge_cell ? std::string(kLongTexts) : find_doubt(column, bytes, has_figures);
  column.is_prose = !has_figures && phrases * 2 >= column.filled && column.filled * 2 > table.rows.size() &&
                    (column.values.empty() || column.values.size() * 2 > column.filled) &&
                    column.doubt.has_value();
}

Json column_schema(const ColumnProfile& column) {
  if (column.type == Type::kBoolean) return {{"type", "boolean"}};
  Json values = Json::array();
  for (const ValueCount& count : column.values) values.push_back(count.value);
  if (column.type == Type::kEnum) return {{"type", "string"}, {"enum", values}};
  // A scale may have a step that no row uses. Codes such as 200 and 404 are no scale.
  const auto span =
      static_cast<std::size_t>(values.back().get<std::int64_t>() - values.front().get<std::int64_t>()) + 1;
  if (span > std::clamp(2 * values.size(), kAlwaysFewValues, kMostValues))
    return {{"type", "integer"}, {"enum", values}};
  return {{"type", "integer"}, {"minimum", values.front()}, {"maximum", values.back()}};
}

}  // namespace

ColumnProfile profile_column(const SourceTable& table, std::size_t index, Lists lists) {
  ColumnProfile column{
      .index = index, .label = table.column_label(index), .name = folded(table.header.cell(index))};
  column.is_aside = is_aside(table, column.name);
  column.list = find_list_form(table, index);
  if (!column.list.has_brackets && holds_structures(table, index)) {
    column.filled = table.rows.size();
    column.doubt = "it holds objects; to grade JSON answers, give their --schema";
    return column;
  }
  if (lists == Lists::kAlways || column.list.has_brackets ||
      (lists == Lists::kIfClear && column.list.evidence == ListForm::Evidence::kClear)) {
    ColumnProfile listed = column;
    profile_lists(table, listed);
    if (!listed.doubt || lists == Lists::kAlways || column.list.has_brackets) return listed;
  }
  profile_values(table, column);
  if (lists == Lists::kOnlyInBrackets) column.list = {};
  return column;
}

Json column_properties(const ColumnProfile& column) {
  Json properties = Json::object();
  if (column.type != Type::kList) properties[column.name] = column_schema(column);
  for (const ValueCount& count : column.values) {
    if (column.type == Type::kList) properties[plain_text(count.value)] = {{"type", "boolean"}};
  }
  return properties;
}

std::string multi_label_hint(const SourceTable& table, const ColumnProfile& column) {
  if (column.type != Type::kEnum || column.is_prose || column.list.evidence == ListForm::Evidence::kNone)
    return "";
  return fmt::format(R"(; if a "{}" parts several labels, give --multi-label {})",
                     column.list.separator.value_or(','), shell_word(table.name_for(column.index)));
}

std::vector<std::string> label_warnings(const SourceTable& table, const ColumnProfile& column) {
  std::vector<std::string> warnings;
  const std::string& letters = column.label;
  if (const std::string hint = multi_label_hint(table, column); !hint.empty()) {
    warnings.push_back(fmt::format("column {}: each cell is read as one label{}", letters, hint));
  }
  if (column.type == Type::kBoolean && column.values.back().rows == 0 && column.filled < table.rows.size()) {
    warnings.push_back(
        fmt::format(R"(column {}: "{}" is only ever true or empty; an empty cell is ungraded, not false)",
                    letters, column.name));
  }
  if ((column.type != Type::kEnum && column.type != Type::kList) || !column.names.empty()) return warnings;
  if (column.respelled > 0) {
    warnings.push_back(fmt::format("column {}: letter case is ignored, which changes {}", letters,
                                   counted(column.respelled, "label")));
  }
  std::vector<std::string> common;
  for (const ValueCount& count : column.values) {
    if (count.rows > 2) common.push_back(count.value.get<std::string>());
  }
  for (const ValueCount& count : column.values) {
    const auto word = count.value.get<std::string>();
    if (count.rows > 1 || word.size() <= 2) continue;
    if (const std::string nearest = suggestion(word, common); !nearest.empty()) {
      warnings.push_back(fmt::format(R"({} {}, column {}: "{}" comes only once{})", table.row_word(),
                                     count.first_row, letters, word, nearest));
    }
  }
  return warnings;
}

}  // namespace assay
