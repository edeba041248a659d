#include "harness/suite/case_reader.h"

#include <algorithm>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/suite/frozen.h"
#include "harness/suite/pool_key.h"
#include "harness/suite/suite.h"
#include "harness/table/encoding.h"

namespace assay {
namespace {

// A run's suite.json holds each case two levels down, and must still be readable.
constexpr int kMaxCaseDepth = kMaxJsonDepth - 2;

bool nests_deeper_than(const Json& value, int levels) {
  if (!value.is_structured()) return false;
  return levels == 0 ||
         std::ranges::any_of(value, [&](const Json& child) { return nests_deeper_than(child, levels - 1); });
}

[[noreturn]] void refuse_depth(std::string_view where) {
  throw InputError("{}: nested more than {} levels deep, the limit for a case", where, kMaxCaseDepth);
}

std::map<std::string, std::string> read_tags(ObjectReader& reader) {
  std::map<std::string, std::string> tags;
  const Json* object = reader.object("tags");
  if (object == nullptr) return tags;
  for (const auto& [name, value] : object->items()) {
    if (value.is_structured()) reader.fail("tags", "an object of strings or numbers");
    tags[name] = plain_text(value);
  }
  return tags;
}

}  // namespace

SharedExamples read_examples(ObjectReader& reader) {
  const Json* list = reader.array("examples");
  if (list == nullptr) return nullptr;
  auto examples = std::make_shared<std::vector<Example>>();
  for (const Json& item : *list) {
    ObjectReader example(item, fmt::format("{}: examples[{}]", reader.where(), examples->size()));
    // Here null is an answer like any other.
    const bool expects_null = example.find("expected") == nullptr && item.contains("expected");
    examples->push_back(
        {example.required_string("context"), expects_null ? Json() : example.require("expected")});
    example.reject_unknown_keys();
  }
  return examples;
}

CaseReader::CaseReader(const Suite& outline) : outline_(&outline) {
  if (outline.schema) schema_by_text_[dump_compact(*outline.schema)] = outline.schema;
}

SharedSchema CaseReader::share(const Json& schema) {
  SharedSchema& shared = schema_by_text_[dump_compact(schema)];
  if (!shared) shared = std::make_shared<const Json>(schema);
  return shared;
}

std::string CaseReader::read_id(ObjectReader& reader) {
  std::string id = std::to_string(cases_.size() + 1);
  if (const Json* given = reader.find("id")) {
    if (!given->is_string() && !given->is_number_integer()) reader.fail("id", "a string");
    id = plain_text(*given);
    if (id.empty()) reader.fail("id", "a string with something in it");
  }
  if (const auto [first, is_new] = place_by_id_.emplace(id, reader.where()); !is_new) {
    throw InputError("{}: duplicate id \"{}\", first used at {}", reader.where(), id, first->second);
  }
  return id;
}

void CaseReader::add(const Json& json, const std::string& where, const fs::path& folder) {
  ObjectReader reader(json, where);
  if (nests_deeper_than(json, kMaxCaseDepth)) refuse_depth(where);
  Case item{.id = read_id(reader)};
  if (const Json* media = reader.find("media")) {
    item.media = read_media_sources(*media, folder, fmt::format("{}: case \"{}\": media", where, item.id));
  }
  item.context =
      item.media.empty() ? reader.required_string("context") : reader.string("context").value_or("");
  item.instruction = reader.string("instruction");
  item.prefill = reader.string("prefill");
  const Json* own_schema = reader.find("schema");
  item.schema = own_schema != nullptr ? share(*own_schema) : outline_->schema;
  item.examples = read_examples(reader);
  if (!item.examples) item.examples = outline_->examples;
  if (const Json* expected = reader.object("expected")) item.expected = *expected;
  if (item.expected.size() > kMaxFields) {
    throw InputError("{}: it expects {} fields, and the limit is {}", where, item.expected.size(),
                     kMaxFields);
  }
  item.tags = read_tags(reader);
  item.nearest = read_nearest_key(reader, *outline_);
  if (outline_->frozen && item.schema) item.frozen = read_frozen_input(reader, *outline_, item);
  if (!outline_->frozen && json.contains("input_ids")) {
    throw InputError(R"({}: "input_ids" need the suite's "frozen" key, which assay freeze writes)", where);
  }
  reader.reject_unknown_keys();
  if (!item.schema) throw InputError("{}: no \"schema\", neither in the case nor in the suite", where);
  cases_.push_back(std::move(item));
}

void CaseReader::add_plain(std::string id, std::string context, Json expected) {
  if (nests_deeper_than(expected, kMaxCaseDepth - 1)) refuse_depth(fmt::format("case \"{}\"", id));
  cases_.push_back({.id = std::move(id),
                    .context = std::move(context),
                    .schema = outline_->schema,
                    .examples = outline_->examples});
  cases_.back().expected = std::move(expected);
}

void CaseReader::add_json_lines(const fs::path& file, std::string_view bytes) {
  const std::string text = decode_text(bytes, "UTF-8", file.string()).text;
  // No line of cases starts so: the file is one JSON list.
  if (trim(text).starts_with('[')) {
    const Json list = parse_json(text, file.string());
    check_case_count(list.size(), file.string());
    for (std::size_t i = 0; i < list.size(); ++i) {
      add(list[i], fmt::format("{}: [{}]", file.string(), i), file.parent_path());
    }
    return;
  }
  std::size_t count = 0;
  for_each_line(text, line_end_of(text), [&](std::string_view line, std::size_t /*number*/) {
    if (!trim(line).empty()) ++count;
  });
  check_case_count(count, file.string());
  for_each_line(text, line_end_of(text), [&](std::string_view line, std::size_t number) {
    if (trim(line).empty()) return;
    add(parse_json(line, file.string(), number), fmt::format("{}: line {}", file.string(), number),
        file.parent_path());
  });
}

}  // namespace assay
