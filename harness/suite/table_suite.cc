#include "harness/suite/table_suite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/suite/class_names.h"
#include "harness/suite/column_roles.h"
#include "harness/suite/descriptions.h"
#include "harness/suite/pool_draft.h"
#include "harness/suite/suite.h"
#include "harness/suite/suite_file.h"
#include "harness/suite/table_options.h"
#include "harness/table/file_kinds.h"
#include "harness/table/labelled_rows.h"
#include "harness/table/open_table.h"
#include "harness/table/row_draws.h"
#include "harness/text/answer_start.h"
#include "harness/text/schema.h"
#include "harness/text/schema_references.h"
#include "harness/text/schema_shape.h"

namespace assay {
namespace {

// With this many cases, one request for each says enough about latency.
constexpr std::size_t kCasesForOneRepeat = 30;
constexpr std::size_t kCasesWorthSampling = 1000;

Json read_schema_file(const fs::path& file) {
  Json schema = read_json_file(file);
  try {
    std::ignore = SchemaValidator(schema);
    validate_schema(schema);
    check_references(schema);
    const std::vector<std::string_view> types = answer_types(schema);
    if (types.size() == kJsonTypeCount)
      throw InputError(
          R"(it says nothing of an answer; give a JSON Schema, with "type" and "properties" at its top)");
    if (std::ranges::count(types, "object") == 0)
      throw InputError(
          R"(only answers that are objects are graded; put this schema under one of an object's "properties")");
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
  return schema;
}

// No token is shorter than a byte, so a right answer always fits, and a model that rambles is soon stopped.
std::size_t token_limit(const LabelledRows& rows, const Json& schema, bool has_given_schema) {
  constexpr std::size_t kSpare = 16;
  Json longest = Json::object();
  for (const Field& field : rows.fields) {
    if (field.values.empty()) continue;
    longest[field.name] = *std::ranges::max_element(
        field.values, {}, [](const Json& value) { return dump_compact(value).size(); });
  }
  std::size_t most = dump_indented(longest).size();
  if (has_given_schema) {
    const SchemaShape shape(schema);
    for (const LabelledRow& row : rows.rows) {
      Json answer = row.answer;
      shape.fill_omitted(answer);
      most = std::max(most, dump_indented(answer).size());
    }
  }
  return std::min(most + kSpare, static_cast<std::size_t>(kMaxNewTokens));
}

Json methods_for(const Json& schema, bool has_pool) {
  try {
    scorable_fields(schema);
    Json methods = Json::array({kBaseline, kConstrained, kGrammar, kSearch});
    if (has_pool) methods.push_back(kWords);
    return methods;
  } catch (const InputError&) {
    return Json::array({kBaseline, kGrammar});
  }
}

// No model could give such an answer under the schema, and it would make a bad example.
void check_answers(const SourceTable& table, const Json& schema, LabelledRows& rows,
                   std::vector<std::string>& warnings) {
  const SchemaValidator validator(schema);
  std::vector<std::size_t> broken;
  for (LabelledRow& row : rows.rows) {
    const Json answer = rows.expected(row);
    const bool is_valid = validator.accepts(dump_compact(answer));
    if (!is_valid && (row.is_whole || row.answer.is_object())) broken.push_back(row.number);
    row.is_whole = is_valid && (row.answer.is_object() || !answer.empty());
  }
  if (broken.empty()) return;
  warnings.push_back(fmt::format("{} with an answer that breaks the schema, first {} {}",
                                 counted(broken.size(), table.row_word()), table.row_word(), broken.front()));
}

void warn_about_fields(const SourceTable& table, const Json& schema, bool has_pool_table, SuiteDraft& draft) {
  for (const ColumnProfile& field : draft.fields) {
    std::ranges::move(label_warnings(table, field), std::back_inserter(draft.warnings));
    // A title above a list of names would shift them all.
    if (const auto unused = std::ranges::find(field.values, 0U, &ValueCount::rows);
        !field.names.empty() && !has_pool_table && unused != field.values.end()) {
      draft.warnings.push_back(
          fmt::format(R"(column {}: no {} has the class "{}"; check that class {} is "{}")", field.label,
                      table.row_word(), plain_text(unused->value), field.names.rbegin()->first,
                      field.names.rbegin()->second.value_or("")));
    }
    const std::string first = column_properties(field).begin().key();
    if (!has_bare_numbers(table, field) || schema["properties"][first].contains("description")) continue;
    draft.warnings.push_back(fmt::format(
        R"(column {}: "{}" holds bare numbers, and nothing tells the model what they mean; name the classes with )"
        "--names FILE, or explain them with --describe FILE",
        field.label, field.name));
  }
}

// A link to the table stays a link, but ".." is resolved from the suite's real folder.
std::string path_from_suite(const fs::path& table, const DraftOptions& options) {
  const auto real_folder = [](const fs::path& file) {
    return fs::weakly_canonical(fs::absolute(file).parent_path());
  };
  return (real_folder(table) / table.filename())
      .lexically_relative(real_folder(options.suite))
      .generic_string();
}

void warn_about_rows(std::string_view word, const std::vector<LabelledRow>& rows,
                     std::vector<std::string>& warnings) {
  std::unordered_map<std::string_view, const LabelledRow*> first_by_text;
  std::vector<std::size_t> unlabelled;
  std::vector<std::pair<std::size_t, std::size_t>> conflicts;
  for (const LabelledRow& row : rows) {
    if (!row.has_label()) {
      unlabelled.push_back(row.number);
    } else if (const LabelledRow* first = first_by_text.emplace(row.text, &row).first->second;
               first != &row && (first->labels != row.labels || !same_value(first->answer, row.answer))) {
      conflicts.emplace_back(first->number, row.number);
    }
  }
  if (!unlabelled.empty()) {
    warnings.push_back(fmt::format("{} without any label, first {} {}: timed, but not graded",
                                   counted(unlabelled.size(), word), word, unlabelled.front()));
  }
  if (!conflicts.empty()) {
    warnings.push_back(fmt::format("{} with the text of an earlier one and other labels, first {}s {} and {}",
                                   counted(conflicts.size(), word), word, conflicts.front().first,
                                   conflicts.front().second));
  }
}

// From the word with the first character that the encoding decides.
std::optional<std::string> encoding_sample(const SourceTable& table) {
  constexpr std::size_t kLeadIn = 20;
  for (const TableRow& row : table.rows) {
    for (const std::string_view cell : row.cells) {
      const auto found = static_cast<std::size_t>(std::ranges::find_if_not(cell, is_ascii) - cell.begin());
      if (found == cell.size()) continue;
      const std::size_t begin = std::max(cell.rfind(' ', found) + 1, found - std::min(found, kLeadIn));
      return fmt::format(R"(row {} reads "{}")", row.number, abbreviate(cell.substr(begin), 40));
    }
  }
  return std::nullopt;
}

// Takes them, and their near copies, out of `rows`.
std::vector<Example> set_examples_aside(const std::string& origin, const DraftOptions& options,
                                        LabelledRows& rows, SuiteDraft& draft) {
  std::vector<Example> examples;
  for (const LabelledRow& row : draw_examples(rows, options.examples, options.seed)) {
    examples.push_back({row.text, rows.expected(row)});
    draft.example_rows.push_back(row.number);
  }
  if (examples.size() < options.examples) {
    throw InputError(
        "{}: an example needs every label and a text of its own, and the table has {}; lower --examples",
        origin, counted(examples.size(), "such row"));
  }
  const std::size_t before = rows.rows.size();
  leave_out(rows, examples);
  if (const std::size_t twins = before - examples.size() - rows.rows.size(); twins > 0 && !options.pool) {
    draft.warnings.push_back(fmt::format("{} with an example's text or a near copy of it: left out too",
                                         counted(twins, "more row")));
  }
  if (examples.empty() && options.nearest == 0) {
    draft.warnings.emplace_back(
        "there is no worked example, and small models need one: --examples 3 sets three rows aside");
  }
  return examples;
}

void keep_beside(const LabelledRows& cases, LabelledRows& pool) {
  std::vector<std::string_view> texts(cases.rows.size());
  std::ranges::transform(cases.rows, texts.begin(),
                         [](const LabelledRow& row) { return std::string_view(row.text); });
  keep_pool_rows(pool, texts);
}

// Narrows `rows` to the cases, counts the pool, and returns the examples: the pool's, if there is a table of
// that.
std::vector<Example> deal_rows(const SourceTable& table, SourceTable* pool_table, const Json& schema,
                               const DraftOptions& options, LabelledRows& rows, SuiteDraft& draft) {
  std::vector<Example> examples;
  LabelledRows pool;
  if (pool_table == nullptr) {
    if (options.sample) pool = rows;
    examples = set_examples_aside(table.origin, options, rows, draft);
    if (rows.rows.empty())
      throw InputError("{}: the examples would leave no case; lower --examples", table.origin);
  } else {
    RowLayout layout = draft.layout;
    layout.has_ids = false;
    pool = read_labelled_rows(*pool_table, layout, schema);
    if (options.schema) check_answers(*pool_table, schema, pool, draft.warnings);
  }
  const bool takes_every_row = options.sample >= rows.rows.size();
  if (options.sample > rows.rows.size())
    draft.warnings.push_back(fmt::format("the sample of {} takes every row", *options.sample));
  if (options.sample) keep_sample(rows, *options.sample, options.seed);
  keep_beside(rows, pool);
  draft.pool_rows = pool_table == nullptr && takes_every_row ? 0 : pool.rows.size();
  if (pool_table != nullptr && pool.rows.empty()) {
    throw InputError("{}: the pool is empty: no row has a label and is neither a case nor a near copy of one",
                     pool_table->origin);
  }
  if (options.nearest > 0 && draft.pool_rows == 0)
    throw InputError(
        "--nearest takes its examples from a pool: give --pool FILE, or a --sample that leaves some rows");
  return pool_table == nullptr ? examples : set_examples_aside(pool_table->origin, options, pool, draft);
}

Json pool_key_for(const SourceTable* pool, const DraftOptions& options) {
  Json key = {{"file", path_from_suite(options.pool.value_or(options.table), options)}};
  if (pool == nullptr) return key["file"];
  if (!pool->other_sheets.empty()) key["sheet"] = pool->sheet;
  if (pool->split) key["split"] = *pool->split;
  if (pool->encoding.value_or("UTF-8") != "UTF-8") key["encoding"] = pool->encoding;
  return key.size() == 1 ? key["file"] : key;
}

SourceTable open_for(const DraftOptions& options) {
  if (options.schema && (options.names || !options.multi_label.empty() || !options.keep_odd.empty()))
    throw InputError(
        "--names, --multi-label and --keep-odd shape the schema that init infers, so they cannot go with "
        "--schema");
  return open_table(options.table, read_data_file(options.table),
                    {.sheet = options.sheet,
                     .split = options.split,
                     .encoding = options.encoding,
                     .has_header = options.has_header,
                     .text_columns = options.text_columns,
                     .label_columns = options.fields,
                     .id_column = options.id_column});
}

Json reading_of(const SourceTable& table, const DraftOptions& options, const RowLayout& layout) {
  TableOptions reading{.sheet = table.other_sheets.empty() ? std::nullopt : table.sheet,
                       .split = table.split,
                       .encoding = table.encoding,
                       .has_header = table.has_header,
                       .sample = options.sample,
                       .seed = options.seed};
  reading.layout = layout;
  return table_options_to_json(reading);
}

}  // namespace

SuiteDraft draft_suite(const DraftOptions& options) {
  const std::string name = options.suite.stem().string();
  check_folder_name(name, "the suite's name");
  Json schema = options.schema ? read_schema_file(*options.schema) : Json();
  SourceTable table = open_for(options);
  std::optional<SourceTable> opened_pool = open_pool_table(options);
  SourceTable* const pool = opened_pool ? &*opened_pool : nullptr;
  SuiteDraft draft{.form = table.form,
                   .separator = table.separator,
                   .encoding = table.encoding,
                   .sheet = table.sheet,
                   .split = table.split,
                   .header_row = table.header.number,
                   .row_word = std::string(table.row_word())};
  if (table.is_encoding_a_guess) draft.encoding_sample = encoding_sample(table);
  if (options.schema) {
    fit_columns_to(schema, table, options, draft);
  } else {
    schema = infer_columns(table, pool, options, draft);
  }
  if (options.descriptions) draft.warnings = add_descriptions(*options.descriptions, draft.layout, schema);
  LabelledRows rows = read_labelled_rows(table, draft.layout, schema);
  draft.rows = rows.rows.size();
  if (rows.rows.empty()) throw InputError("{}: no {} has a text", table.origin, table.row_word());

  if (!options.sheet && !table.other_sheets.empty()) {
    draft.warnings.push_back(fmt::format(R"(sheets that were not read: "{}"; --sheet chooses)",
                                         fmt::join(table.other_sheets, "\", \"")));
  }
  warn_about_fields(table, schema, pool != nullptr, draft);
  if (options.schema) check_answers(table, schema, rows, draft.warnings);
  warn_about_rows(table.row_word(), rows.rows, draft.warnings);
  const std::size_t most_tokens = token_limit(rows, schema, options.schema.has_value());
  const Json examples = deal_rows(table, pool, schema, options, rows, draft);
  draft.cases = rows.rows.size();
  check_case_count(draft.cases, table.origin);
  if (!options.sample && draft.cases > kCasesWorthSampling) {
    draft.warnings.push_back(fmt::format("{} cases make a long run: --sample 300 takes a part", draft.cases));
  }

  const std::string lead = table.system_prompt.empty() ? "" : table.system_prompt + "\n";
  draft.suite = {{"format_version", kSuiteFormatVersion},
                 {"name", name},
                 {"cases", path_from_suite(options.table, options)},
                 {"table", reading_of(table, options, draft.layout)},
                 {"methods", methods_for(schema, draft.pool_rows > 0)},
                 {"warmups", 2},
                 {"warmup_scope", "run"},
                 {"repeats", draft.cases < kCasesForOneRepeat ? 3 : 1},
                 {"max_new_tokens", most_tokens},
                 {"instruction", lead + std::string(kDefaultInstruction)},
                 {"schema", schema},
                 {"examples", examples}};
  if (draft.pool_rows > 0) draft.suite["pool"] = pool_key_for(pool, options);
  if (options.nearest > 0) draft.suite["nearest_examples"] = options.nearest;
  return draft;
}

}  // namespace assay
