#include "harness/suite/table_suite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/suite/column_roles.h"
#include "harness/suite/suite.h"
#include "harness/suite/suite_file.h"
#include "harness/table/labelled_rows.h"
#include "harness/table/row_draws.h"

namespace assay {
namespace {

// With this many cases, one request for each says enough about latency.
constexpr std::size_t kCasesForOneRepeat = 30;
constexpr std::size_t kCasesWorthSampling = 1000;

Json schema_of(const std::vector<ColumnProfile>& fields) {
  Json properties = Json::object();
  Json required = Json::array();
  for (const ColumnProfile& field : fields) {
    properties[field.name] = column_schema(field);
    required.push_back(field.name);
  }
  return {{"type", "object"},
          {"properties", properties},
          {"required", required},
          {"additionalProperties", false}};
}

// No token is shorter than a byte, so a right answer always fits, and a model that rambles is soon stopped.
std::size_t token_limit(const std::vector<Field>& fields) {
  Json longest = Json::object();
  for (const Field& field : fields) {
    longest[field.name] = *std::ranges::max_element(
        field.values, {}, [](const Json& value) { return dump_compact(value).size(); });
  }
  return dump_indented(longest).size() + 16;
}

// A link to the table stays a link, but ".." is resolved from the suite's real folder.
std::string path_from_suite(const DraftOptions& options) {
  const auto real_folder = [](const fs::path& file) {
    return fs::weakly_canonical(fs::absolute(file).parent_path());
  };
  return (real_folder(options.table) / options.table.filename())
      .lexically_relative(real_folder(options.suite))
      .generic_string();
}

void warn_about_rows(const std::vector<LabelledRow>& rows, std::vector<std::string>& warnings) {
  std::unordered_map<std::string_view, const LabelledRow*> first_by_text;
  std::vector<std::size_t> unlabelled;
  std::vector<std::pair<std::size_t, std::size_t>> conflicts;
  for (const LabelledRow& row : rows) {
    if (std::ranges::all_of(row.labels, [](int label) { return label == kNoLabel; })) {
      unlabelled.push_back(row.number);
    } else if (const LabelledRow* first = first_by_text.emplace(row.text, &row).first->second;
               first->labels != row.labels) {
      conflicts.emplace_back(first->number, row.number);
    }
  }
  if (!unlabelled.empty()) {
    warnings.push_back(fmt::format("{} without any label, first row {}: timed, but not graded",
                                   counted(unlabelled.size(), "row"), unlabelled.front()));
  }
  if (!conflicts.empty()) {
    warnings.push_back(
        fmt::format("{} with the text of an earlier one and other labels, first rows {} and {}",
                    counted(conflicts.size(), "row"), conflicts.front().first, conflicts.front().second));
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

// Takes the examples' rows out of `rows`.
Json set_examples_aside(const SourceTable& table, const DraftOptions& options, LabelledRows& rows,
                        SuiteDraft& draft) {
  std::vector<Example> examples;
  for (const LabelledRow& row : draw_examples(rows, options.examples, options.seed)) {
    examples.push_back({row.text, rows.expected(row)});
    draft.example_rows.push_back(row.number);
  }
  if (examples.size() < options.examples) {
    throw InputError(
        "{}: an example needs every label and a text of its own, and the table has {}; lower --examples",
        table.origin, counted(examples.size(), "such row"));
  }
  leave_out(rows, examples);
  if (rows.rows.empty())
    throw InputError("{}: the examples would leave no case; lower --examples", table.origin);
  if (const std::size_t twins = draft.rows - examples.size() - rows.rows.size(); twins > 0) {
    draft.warnings.push_back(fmt::format("{} with an example's text or a near copy of it: left out too",
                                         counted(twins, "more row")));
  }
  if (examples.empty()) {
    draft.warnings.emplace_back(
        "there is no worked example, and small models need one: --examples 3 sets three rows aside");
  }
  return examples;
}

}  // namespace

SuiteDraft draft_suite(const DraftOptions& options) {
  const std::string name = options.suite.stem().string();
  check_folder_name(name, "the suite's name");
  if (const std::string extension = to_lower(options.table.extension().string());
      extension == ".json" || extension == ".jsonl") {
    throw InputError(
        R"({}: init reads CSV, TSV and .xlsx; for JSON, write a suite whose "cases" is the file's path)",
        options.table.string());
  }
  SourceTable table = open_table(options.table, {.sheet = options.sheet,
                                                 .text_column = options.text_column,
                                                 .label_columns = options.fields,
                                                 .encoding = options.encoding});
  SuiteDraft draft{.separator = table.separator,
                   .encoding = table.encoding,
                   .sheet = table.sheet,
                   .header_row = table.header.number};
  if (table.is_encoding_a_guess) draft.encoding_sample = encoding_sample(table);
  assign_columns(table, options, draft);
  const Json schema = schema_of(draft.fields);
  erase_rows_without_text(table, draft.text.index, field_names(schema));
  LabelledRows rows = read_labelled_rows(table, draft.text.index, schema);
  draft.rows = rows.rows.size();

  if (!options.sheet && !table.other_sheets.empty()) {
    draft.warnings.push_back(fmt::format(R"(sheets that were not read: "{}"; --sheet chooses)",
                                         fmt::join(table.other_sheets, "\", \"")));
  }
  for (const ColumnProfile& field : draft.fields) {
    std::ranges::move(label_warnings(field, draft.rows), std::back_inserter(draft.warnings));
  }
  warn_about_rows(rows.rows, draft.warnings);
  const Json examples = set_examples_aside(table, options, rows, draft);
  draft.cases = std::min(rows.rows.size(), options.sample.value_or(rows.rows.size()));
  check_case_count(draft.cases, table.origin);
  if (options.sample && *options.sample > draft.cases) {
    draft.warnings.push_back(fmt::format("the sample of {} takes every row", *options.sample));
  } else if (!options.sample && draft.cases > kCasesWorthSampling) {
    draft.warnings.push_back(fmt::format("{} cases make a long run: --sample 300 takes a part", draft.cases));
  }

  Json reading = {{"text", draft.text.name}};
  if (!table.other_sheets.empty()) reading["sheet"] = *table.sheet;
  if (table.encoding) reading["encoding"] = *table.encoding;
  reading["leave_out_examples"] = true;
  if (options.sample) reading.update({{"sample", *options.sample}, {"seed", options.seed}});
  draft.suite = {{"format_version", kSuiteFormatVersion},
                 {"name", name},
                 {"cases", path_from_suite(options)},
                 {"table", reading},
                 {"methods", Json::array({kBaseline, kConstrained, kGrammar, kSearch})},
                 {"warmups", 2},
                 {"warmup_scope", "run"},
                 {"repeats", draft.cases < kCasesForOneRepeat ? 3 : 1},
                 {"max_new_tokens", token_limit(rows.fields)},
                 {"instruction", kDefaultInstruction},
                 {"schema", schema},
                 {"examples", examples}};
  return draft;
}

}  // namespace assay
