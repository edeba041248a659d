#include "harness/suite/class_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/suite/label_notes.h"

namespace assay {
namespace {

using ColumnType = ColumnProfile::Type;
using NamesInOrder = std::vector<std::pair<std::string, std::string>>;  // by number or code

constexpr auto kSiblingWords =
    std::to_array<std::string_view>({"text", "texts", "name", "names", "str", "string", "label", "id", "ids",
                                     "idx", "index", "num", "number", "code"});
constexpr auto kClassWords =
    std::to_array<std::string_view>({"label", "labels", "class", "target", "category", "y", "topic", "intent",
                                     "sentiment", "polarity", "completion"});
constexpr auto kScaleWords =
    std::to_array<std::string_view>({"stars", "star", "rating", "score", "count", "year", "age"});

// "label" for "label_text" and for "LabelId".
std::string stem_of(const std::string& heading) {
  for (const std::string_view word : kSiblingWords) {
    if (!heading.ends_with(word) || heading.size() == word.size()) continue;
    const std::string_view stem = std::string_view(heading).substr(0, heading.size() - word.size());
    return std::string(stem.substr(0, stem.find_last_not_of("_- .") + 1));
  }
  return heading;
}

template <std::size_t kSize>
bool has_word(const std::string& heading, const std::array<std::string_view, kSize>& words) {
  const std::string plain = slug(heading);
  return std::ranges::any_of(split(plain, '-'),
                             [&](std::string_view word) { return std::ranges::count(words, word) > 0; });
}

std::string code_of(const ValueCount& count) {
  if (count.value.is_boolean()) return count.value.get<bool>() ? "1" : "0";
  return folded(plain_label(plain_text(count.value)));
}

bool holds_numbers(const SourceTable& table, const ColumnProfile& field) {
  return !field.values.empty() && std::ranges::all_of(field.values, [&](const ValueCount& count) {
    if (!count.value.is_boolean()) return as_integer(code_of(count)).has_value();
    // TRUE and "yes" say what they mean.
    const auto row = std::ranges::find(table.rows, count.first_row, &TableRow::number);
    return row == table.rows.end() || as_integer(folded(row->cell(field.index))).has_value();
  });
}

const ValueCount* first_unnamed(const ColumnProfile& field, const NamesInOrder& names) {
  const auto found = std::ranges::find_if(field.values, [&](const ValueCount& count) {
    const std::string code = code_of(count);
    return count.rows > 0 && code != kUnlabelledClass &&
           std::ranges::count(names, code, &NamesInOrder::value_type::first) == 0;
  });
  return found == field.values.end() ? nullptr : &*found;
}

void give_names(const SourceTable& table, const NamesInOrder& names, std::string source,
                ColumnProfile& field) {
  if (const ValueCount* unnamed = first_unnamed(field, names)) {
    throw InputError("{}: the class {} has no name in {}, which gives {}{}",
                     table.place({unnamed->first_row}, field.index), code_of(*unnamed), source,
                     counted(names.size(), "name"), multi_label_hint(table, field));
  }
  std::vector<ValueCount> values;
  for (const auto& [code, name] : names) {
    if (is_blank(name)) throw InputError("the class {} has an empty name in {}", code, source);
    if (!field.names.emplace(code, name).second)
      throw InputError("the class {} has two names in {}", code, source);
    auto value = std::ranges::find(values, Json(name), &ValueCount::value);
    if (value == values.end()) value = values.insert(values.end(), ValueCount{name});
    if (const auto old = std::ranges::find(field.values, code, code_of); old != field.values.end()) {
      value->rows += old->rows;
      value->first_row = old->first_row;
    }
  }
  for (const ValueCount& count : field.values) {
    if (count.rows == 0 || !field.names.emplace(code_of(count), std::nullopt).second) continue;
    if (field.type != ColumnType::kList) field.filled -= count.rows;
  }
  field.values = std::move(values);
  if (field.type != ColumnType::kList) field.type = ColumnType::kEnum;
  field.odd.reset();
  field.names_source = std::move(source);
}

NamesInOrder numbered(const std::vector<std::string>& names, std::size_t first) {
  NamesInOrder all;
  for (const std::string& name : names) all.emplace_back(std::to_string(first + all.size()), name);
  return all;
}

std::size_t first_number(const ColumnProfile& field, std::size_t count, const std::string& file) {
  const auto has = [&](std::size_t number) {
    const auto found = std::ranges::find(field.values, std::to_string(number), code_of);
    return found != field.values.end() && found->rows > 0;
  };
  if (has(0) || has(count)) return has(0) ? 0 : 1;
  throw InputError(
      R"({}: the classes of "{}" include neither 0 nor {}, so the {} could count from 0 or from 1; )"
      R"(put its number before each name)",
      file, field.name, count, counted(count, "name"));
}

NamesInOrder names_for(const ColumnProfile& field, const std::vector<LabelNote>& notes,
                       const std::string& file) {
  NamesInOrder names;
  std::vector<std::string> listed;
  for (const LabelNote& note : notes) {
    if (note.key) names.emplace_back(folded(plain_label(*note.key)), tidied(note.text));
    if (!note.key) listed.push_back(tidied(note.text));
  }
  return listed.empty() ? names : numbered(listed, first_number(field, listed.size(), file));
}

void name_from_file(const SourceTable& table, const std::filesystem::path& file,
                    std::vector<ColumnProfile>& fields) {
  std::map<std::string, std::vector<LabelNote>> groups;
  for (LabelNote& note : read_names_file(file)) groups[folded(note.group)].push_back(std::move(note));
  bool is_used = false;
  for (ColumnProfile& field : fields) {
    const auto own = groups.find(folded(field.name));
    if (own == groups.end()) continue;
    give_names(table, names_for(field, own->second, file.string()), file.string(), field);
    is_used = true;
  }
  if (is_used) return;
  const std::vector<LabelNote>& notes = groups.begin()->second;
  const bool has_codes = notes.front().key && !as_integer(*notes.front().key);
  std::vector<ColumnProfile*> wanting;
  for (ColumnProfile& field : fields) {
    if (has_codes ? first_unnamed(field, names_for(field, notes, file.string())) == nullptr
                  : holds_numbers(table, field))
      wanting.push_back(&field);
  }
  if (wanting.size() > 1)
    std::erase_if(wanting, [&](const ColumnProfile* field) { return !has_bare_numbers(table, *field); });
  if (fields.size() == 1 && (has_codes || fields.front().list.separator)) wanting = {&fields.front()};
  if (wanting.size() != 1 || groups.size() != 1) {
    throw InputError(
        R"({}: cannot tell which field these names are for; it must hold class numbers, and if several do, )"
        R"(write JSON such as {{"{}": ["first", "second"]}})",
        file.string(), fields.front().name);
  }
  give_names(table, names_for(*wanting.front(), notes, file.string()), file.string(), *wanting.front());
}

void name_from_table(const SourceTable& table, const SourceTable* pool,
                     const std::vector<ColumnProfile>& others, ColumnProfile& field) {
  if (const auto own = table.class_names.find(field.index); own != table.class_names.end()) {
    give_names(table, numbered(own->second, 0), "the file's metadata", field);
    return;
  }
  for (const ColumnProfile& other : others) {
    std::optional<ClassNames> beside =
        could_name(other, field) ? names_beside(table, other, field) : std::nullopt;
    if (!beside) continue;
    if (pool != nullptr && pool->header.cells == table.header.cells)
      beside->merge(names_beside(*pool, other, field).value_or(ClassNames()));
    NamesInOrder names;
    for (const ValueCount& count : field.values) {
      if (const auto found = beside->find(code_of(count)); found != beside->end())
        names.emplace_back(found->first, found->second.value_or(""));
    }
    give_names(table, names, fmt::format("the column \"{}\"", other.name), field);
    return;
  }
}

}  // namespace

bool could_name(const ColumnProfile& names, const ColumnProfile& numbers) {
  if (numbers.type == ColumnType::kEnum || names.type == ColumnType::kInteger) return false;
  const auto is_number = [](const ValueCount& count) { return as_integer(code_of(count)).has_value(); };
  return names.index != numbers.index &&
         (names.type == ColumnType::kList) == (numbers.type == ColumnType::kList) &&
         !numbers.values.empty() && !names.values.empty() && std::ranges::all_of(numbers.values, is_number) &&
         !std::ranges::all_of(names.values, is_number) &&
         (stem_of(names.name) == stem_of(numbers.name) || stem_of(names.name) == numbers.name ||
          names.name == stem_of(numbers.name));
}

std::optional<ClassNames> names_beside(const SourceTable& table, const ColumnProfile& names,
                                       const ColumnProfile& numbers) {
  const auto labels_of = [](const TableRow& row, const ColumnProfile& column) {
    const std::string_view cell = row.cell(column.index);
    if (column.type == ColumnType::kList) return labels_in(cell, column.list.separator);
    return is_blank(cell) ? std::vector<std::string>() : std::vector{plain_label(cell)};
  };
  ClassNames found;
  for (const TableRow& row : table.rows) {
    const std::vector<std::string> codes = labels_of(row, numbers);
    const std::vector<std::string> words = labels_of(row, names);
    for (std::size_t i = 0; i < codes.size() && codes.size() == words.size(); ++i) {
      const std::optional<std::string>& name = found.emplace(codes[i], words[i]).first->second;
      if (name != words[i] && folded(name.value_or("")) != folded(words[i])) return std::nullopt;
    }
  }
  return found.empty() ? std::nullopt : std::optional(found);
}

void name_classes(const SourceTable& table, const SourceTable* pool,
                  const std::optional<std::filesystem::path>& file, const std::vector<ColumnProfile>& others,
                  std::vector<ColumnProfile>& fields) {
  if (file) name_from_file(table, *file, fields);
  for (ColumnProfile& field : fields) {
    if (field.names.empty() && holds_numbers(table, field)) name_from_table(table, pool, others, field);
  }
}

bool has_bare_numbers(const SourceTable& table, const ColumnProfile& field) {
  if (!field.names.empty() || !holds_numbers(table, field) || has_word(field.name, kScaleWords)) return false;
  return field.type != ColumnType::kBoolean || has_word(field.name, kClassWords);
}

}  // namespace assay
