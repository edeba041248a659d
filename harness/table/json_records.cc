#include "harness/table/json_records.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/table/file_kinds.h"

namespace assay {
namespace {

namespace dom = simdjson::dom;

bool is_record(dom::element value) { return value.is_object() || value.is_array(); }

bool holds_records(dom::element value) {
  dom::array list;
  return value.get(list) == simdjson::SUCCESS && list.begin() != list.end() && is_record(*list.begin());
}

class JsonText {
 public:
  JsonText(const std::filesystem::path& file, std::string text)
      : origin_(file.string()), text_(std::move(text)) {
    text_.reserve(text_.size() + simdjson::SIMDJSON_PADDING);
    line_end_ = line_end_of(text_);
    const std::string_view all = trim(text_);
    const std::string_view first = all.substr(0, all.find(line_end_));
    const std::string extension = data_extension(file);
    const bool is_named_lines = extension == ".jsonl" || extension == ".ndjson";
    if (first.size() == all.size()) {
      in_lines_ = all.empty() || (is_named_lines && all.starts_with('{'));
    } else {
      // A document's first line leaves a bracket open; a damaged first record usually does not.
      const bool ends_a_record = trim(first).ends_with('}') && all.starts_with('{');
      in_lines_ = ends_a_record || try_parse(first).has_value() || (is_named_lines && all.starts_with("{\""));
    }
  }

  bool in_lines() const { return in_lines_; }
  std::string_view first_part() const {
    return in_lines_ ? trim(text_).substr(0, trim(text_).find(line_end_)) : text_;
  }

  // Each result is good until the next is made. `part` lies in the text.
  std::optional<dom::element> try_parse(std::string_view part) {
    dom::element value;
    error_ = parser_.parse(part.data(), part.size(), false).get(value);
    return error_ == simdjson::SUCCESS ? std::optional(value) : std::nullopt;
  }

  dom::element parse(std::string_view part, std::size_t line) {
    if (const std::optional<dom::element> value = try_parse(part)) return *value;
    if (error_ == simdjson::MEMALLOC)
      throw InputError("{}: there is too little memory to read it whole; save it as JSON Lines", origin_);
    parser_ = dom::parser();
    check_json(part, origin_, line);
    throw InputError("{}: {}{}", origin_, in_lines_ ? fmt::format("line {}: ", line) : "",
                     error_ == simdjson::BIGINT_ERROR ? "a whole number is past 64 bits; write it as a string"
                                                      : simdjson::error_message(error_));
  }

  template <typename Visit>
  void for_each_record(const Visit& visit) {
    for_each_line(text_, line_end_, [&](std::string_view line, std::size_t number) {
      if (!trim(line).empty()) visit(parse(line, number), number);
    });
  }

 private:
  std::string origin_;
  std::string text_;
  char line_end_ = '\n';
  bool in_lines_ = false;
  dom::parser parser_;
  simdjson::error_code error_ = simdjson::SUCCESS;
};

// Absent for an object that is one record.
std::optional<dom::array> choose_split(dom::object splits, const TableClues& clues, SourceTable& table) {
  std::vector<std::string> names;
  std::vector<std::string> sizes;
  bool has_plain_member = false;
  for (const dom::key_value_pair member : splits) {
    has_plain_member = has_plain_member || !is_record(member.value);
    if (member.key == "messages" || member.key == "text" || member.key == "context") {
      if (member.value.is_string() || holds_records(member.value)) return std::nullopt;
    }
    if (!holds_records(member.value)) continue;
    names.emplace_back(member.key);
    sizes.push_back(fmt::format("\"{}\" ({})", abbreviate(member.key, 40), dom::array(member.value).size()));
  }
  if (names.empty() && has_plain_member) return std::nullopt;
  if (names.empty()) {
    throw InputError(
        R"({}: the JSON object holds no list of records; from pandas, save it with orient="records")",
        table.origin);
  }
  if (!clues.split && names.size() > 1) {
    throw InputError("{}: it holds the splits {}; name one with {}", table.origin,
                     abbreviate(fmt::to_string(fmt::join(sizes, ", ")), 400), clues.way_to_name("split"));
  }
  const std::string name = clues.split.value_or(names.front());
  if (std::ranges::count(names, name) != 1) {
    throw InputError(R"({}: there is {} split "{}"{})", table.origin,
                     std::ranges::count(names, name) == 0 ? "no" : "more than one", name,
                     suggestion_or_list(name, names));
  }
  table.split = name;
  // As pandas writes orient="split".
  if (dom::array headings; name == "data" && splits["columns"].get(headings) == simdjson::SUCCESS) {
    for (const dom::element heading : headings)
      table.header.cells.push_back(heading.is_string() ? std::string(heading) : simdjson::minify(heading));
  }
  table.origin += fmt::format(": split \"{}\"", name);
  return dom::array(splits.at_key(name));
}

// Sees all the records twice: their size is known, and within the limits, before any is kept.
class RecordTable {
 public:
  explicit RecordTable(SourceTable& table) : table_(&table) {}

  void measure(dom::element record, std::size_t number) {
    if (records_++ == 0) has_keys_ = record.is_object();
    if (!is_record(record) || record.is_object() != has_keys_) {
      throw InputError("{}: {} is no record{}", table_->place(number),
                       abbreviate(simdjson::minify(record), 40),
                       records_ == 1 ? ", which is an object or a list" : " like those before it");
    }
    for_each_cell(record, [&](std::size_t column, dom::element /*value*/) {
      if (column >= last_records_.size()) {
        check_table_size(records_, column + 1, table_->origin);
        last_records_.resize(column + 1);
      }
      if (std::exchange(last_records_[column], records_) != records_) return;
      throw InputError(R"({}: the key "{}" appears twice)", table_->place(number),
                       table_->header.cell(column));
    });
    check_table_size(records_, last_records_.size(), table_->origin);
  }

  void keep(dom::element record, std::size_t number) {
    table_->rows.reserve(records_);
    TableRow& row = table_->rows.emplace_back(TableRow{number});
    row.cells.resize(last_records_.size());
    for_each_cell(record, [&](std::size_t column, dom::element value) {
      if (value.is_string()) {
        row.set_text(column, std::string_view(value));
      } else if (value.is_bool()) {
        row.set_json(column, static_cast<bool>(value) ? "true" : "false");
      } else {
        row.set_json(column, simdjson::minify(value));
      }
    });
  }

 private:
  template <typename Visit>
  void for_each_cell(dom::element record, const Visit& visit) {
    std::size_t next = 0;
    if (!has_keys_) {
      for (const dom::element value : dom::array(record)) visit(next++, value);
      return;
    }
    std::vector<std::string>& keys = table_->header.cells;
    if (columns_.empty()) keys.clear();
    for (const dom::key_value_pair member : dom::object(record)) {
      if (next >= keys.size() || keys[next] != member.key) {
        next = columns_.try_emplace(std::string(member.key), keys.size()).first->second;
        if (next == keys.size()) keys.emplace_back(member.key);
      }
      visit(next++, member.value);
    }
  }

  SourceTable* table_;
  bool has_keys_ = false;
  std::size_t records_ = 0;
  std::unordered_map<std::string, std::size_t> columns_;
  std::vector<std::size_t> last_records_;  // by column, the last that had it
};

}  // namespace

SourceTable read_json_records(const std::filesystem::path& file, std::string text, const TableClues& clues) {
  JsonText json(file, std::move(text));
  SourceTable table{.origin = file.string(),
                    .form = json.in_lines() ? TableForm::kJsonLines : TableForm::kJson};
  RecordTable records(table);
  if (json.in_lines()) {
    json.for_each_record([&](dom::element record, std::size_t line) { records.measure(record, line); });
    json.for_each_record([&](dom::element record, std::size_t line) { records.keep(record, line); });
    return table;
  }
  const dom::element whole = json.parse(json.first_part(), 1);
  std::optional<dom::array> list;
  if (whole.is_array()) list = dom::array(whole);
  if (whole.is_object()) list = choose_split(dom::object(whole), clues, table);
  for (const auto step : {&RecordTable::measure, &RecordTable::keep}) {
    std::size_t number = 0;
    if (!list) {
      (records.*step)(whole, 1);
      continue;
    }
    for (const dom::element record : *list) (records.*step)(record, ++number);
  }
  return table;
}

Json first_json_record(const std::filesystem::path& file, std::string text) {
  JsonText json(file, std::move(text));
  // Damage further on in a list would hide what kind of records it has.
  std::optional<dom::element> first =
      json.in_lines() ? json.try_parse(json.first_part()) : json.parse(json.first_part(), 1);
  if (first && !json.in_lines() && holds_records(*first)) first = *dom::array(*first).begin();
  if (!first || !is_record(*first)) return nullptr;
  if (first->is_array()) return Json::array();
  // A split could be large, and its keys say enough.
  Json record = Json::object();
  for (const dom::key_value_pair member : dom::object(*first)) {
    if (record.size() == kMaxTableColumns) break;
    record[member.key] = member.value.is_array()
                             ? Json::array()
                             : try_parse_json(simdjson::minify(member.value)).value_or(Json());
  }
  return record;
}

}  // namespace assay
