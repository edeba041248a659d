#include "harness/suite/descriptions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/suite/label_notes.h"
#include "harness/table/cells.h"
#include "harness/text/allowed_values.h"

namespace assay {
namespace {

class Glossary {
 public:
  explicit Glossary(const std::filesystem::path& file) {
    for (LabelNote& note : read_descriptions_file(file))
      notes_[folded(note.key.value_or(""))].push_back(std::move(note));
  }

  // Of several for one word, the one under `group`. `names` lets a class be described by its number.
  std::string find(const std::string& word, const std::string& group, const ClassNames& names) {
    auto found = notes_.find(folded(word));
    for (const auto& [code, name] : names) {
      if (found == notes_.end() && name == word) found = notes_.find(code);
    }
    if (found == notes_.end()) return "";
    used_.insert(found->first);
    const std::vector<LabelNote>& notes = found->second;
    const auto own =
        std::ranges::find(notes, folded(group), [](const LabelNote& note) { return folded(note.group); });
    return std::string(trim((own == notes.end() ? notes.front() : *own).text));
  }

  bool is_used() const { return !used_.empty(); }

  std::vector<std::string> unused() const {
    std::vector<std::string> words;
    for (const auto& [word, notes] : notes_) {
      if (!used_.contains(word) && word != "description") words.push_back(notes.front().key.value_or(""));
    }
    return words;
  }

 private:
  std::map<std::string, std::vector<LabelNote>> notes_;
  std::set<std::string> used_;
};

std::string some_of(const std::vector<std::string>& words) {
  return abbreviate(fmt::format("\"{}\"", fmt::join(words, "\", \"")), 120);
}

}  // namespace

std::vector<std::string> add_descriptions(const std::filesystem::path& file, const RowLayout& layout,
                                          Json& schema) {
  if (!json_member(schema, "properties").is_object())
    throw InputError(R"({}: the schema has no "properties" of its own to describe)", file.string());
  Glossary glossary(file);
  std::vector<std::string> bare;
  for (auto& [name, property] : schema["properties"].get_ref<Json::object_t&>()) {
    const std::string& field = name;
    const auto own = std::ranges::find_if(layout.columns, [&](const ColumnReading& reading) {
      return std::ranges::count(reading.fields, field) > 0;
    });
    const ColumnReading reading = own == layout.columns.end() ? ColumnReading() : *own;
    std::vector<std::string> parts = {glossary.find(field, reading.column, reading.names)};
    Json values = json_member(property, "enum");
    const Json& most = json_member(property, "maximum");
    for (Json number = json_member(property, "minimum");
         number.is_number_integer() && most.is_number_integer() && number <= most &&
         values.size() < kMaxIntegerValues;
         number = number.get<std::int64_t>() + 1) {
      values.push_back(number);
    }
    for (const Json& value : values) {
      const std::string text = glossary.find(plain_text(value), field, reading.names);
      if (!text.empty()) parts.push_back(fmt::format("{}: {}", plain_text(value), text));
    }
    std::erase(parts, "");
    if (parts.empty()) bare.push_back(field);
    if (!parts.empty() && property.is_object())
      property["description"] = fmt::to_string(fmt::join(parts, "; "));
  }
  const std::vector<std::string> unused = glossary.unused();
  if (!glossary.is_used())
    throw InputError("{}: it describes {}, and none of those is a field or a label", file.string(),
                     some_of(unused));
  std::vector<std::string> warnings;
  if (!unused.empty()) {
    warnings.push_back(fmt::format("{} for no field or label of this table: {}",
                                   counted(unused.size(), "description"), some_of(unused)));
  }
  if (!bare.empty())
    warnings.push_back(
        fmt::format("{} without a description: {}", counted(bare.size(), "field"), some_of(bare)));
  return warnings;
}

}  // namespace assay
