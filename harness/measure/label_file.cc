#include "harness/measure/label_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "harness/analysis/decided_fields.h"
#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/base/strings.h"
#include "harness/measure/answers_file.h"
#include "harness/provenance/sha256.h"
#include "harness/render/grid.h"
#include "harness/suite/suite_file.h"
#include "harness/suite/unassigned_columns.h"
#include "harness/table/cells.h"
#include "harness/table/file_kinds.h"
#include "harness/table/header_row.h"
#include "harness/table/labelled_rows.h"
#include "harness/table/open_table.h"

namespace assay {
namespace {

using Cells = std::vector<std::string>;

// A text that was taken for a heading would go unanswered, as would those above it.
void require_known_headings(const SourceTable& table, const Suite& question) {
  const auto is_known = [&](const std::string& cell) {
    return is_usual_heading(as_heading(cell)) ||
           std::ranges::count(question.text_columns, as_heading(cell), folded) > 0;
  };
  if (!table.has_header || table.is_typed() || std::ranges::any_of(table.header.cells, is_known)) return;
  throw InputError(
      "{}: cannot tell whether this row holds headings; if so, name the text's with --text, and otherwise "
      "give --no-header",
      table.place(table.header.number));
}

// Without headings nothing says how wide a row is, and plain lines would be cut at their commas.
void require_uncut_lines(const SourceTable& table, bool names_the_text) {
  if (table.has_header || table.form != TableForm::kDelimited) return;
  const auto goes_on = [](const std::string& cell) { return cell.starts_with(' '); };
  const std::size_t width =
      std::ranges::min(table.rows, {}, [](const TableRow& row) { return row.cells.size(); }).cells.size();
  for (const TableRow& row : table.rows) {
    if (row.cells.size() == width &&
        (names_the_text || std::none_of(row.cells.begin() + 1, row.cells.end(), goes_on)))
      continue;
    throw InputError("{}: the text seems cut at a separator; quote each text, or give plain lines to --lines",
                     table.place(row.number));
  }
}

// The suite's own columns, if the input has them, so that a title and a body are joined as they were
// measured.
std::vector<std::size_t> find_texts(const SourceTable& table, const Suite& question, DraftOptions options) {
  const auto is_there = [&](const std::string& name) { return table.has_heading(name); };
  if (options.text_columns.empty() && std::ranges::all_of(question.text_columns, is_there))
    options.text_columns = question.text_columns;
  if (options.text_columns.empty() && table.header.cells.size() == 1) options.text_columns = {"1"};
  SuiteDraft draft;
  UnassignedColumns(table, options).take_texts(options, draft);
  if (draft.texts.size() < question.text_columns.size() && options.text_columns.empty()) {
    throw InputError("{}: the suite's text is {} joined; name the input's with --text", table.origin,
                     counted(question.text_columns.size(), "column"));
  }
  std::vector<std::size_t> columns(draft.texts.size());
  std::ranges::transform(draft.texts, columns.begin(), &ColumnProfile::index);
  return columns;
}

// Those with a heading or a value.
std::vector<std::size_t> used_columns(const SourceTable& table) {
  const std::size_t width = table.width();
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < width; ++column) {
    const auto is_filled = [&](const TableRow& row) { return !row.cell(column).empty(); };
    if (is_filled(table.header) || std::ranges::any_of(table.rows, is_filled)) columns.push_back(column);
  }
  return columns;
}

Cells cells_at(const TableRow& row, const std::vector<std::size_t>& columns) {
  Cells cells(columns.size());
  std::ranges::transform(columns, cells.begin(),
                         [&](std::size_t column) { return std::string(row.cell(column)); });
  return cells;
}

// A column of the input gives way to an answer's of the same name.
Cells headings_for(Cells headings, const std::vector<Field>& fields) {
  Cells own;
  for (const Field& field : fields) own.insert(own.end(), {field.name, field.name + "_confidence"});
  for (std::string& heading : headings) {
    if (std::ranges::count(own, folded(heading), folded) == 0) continue;
    std::string other = heading + "_input";
    while (std::ranges::count(headings, other) + std::ranges::count(own, other) > 0) other += "_input";
    heading = other;
  }
  headings.insert(headings.end(), own.begin(), own.end());
  return headings;
}

std::string job_key(const Suite& question, const LabelJob& job, const RouteSpec& route,
                    const std::string& input_sha256) {
  return sha256(dump_compact(Json::array({suite_to_json(question), input_sha256, route.definition,
                                          job.least_confidence, job.input.text_columns, job.input.sheet,
                                          job.input.split, job.input.encoding, job.input.has_header}))) +
         '\n';
}

void add_answers(const Decision& decision, const std::vector<Field>& fields, const LabelJob& job,
                 Cells& cells, LabelCounts& counts) {
  const std::vector<DecidedField> decided = decided_fields(decision.row, fields, job.least_confidence);
  counts.failed += decision.row.error ? 1 : 0;
  counts.invalid += !decision.row.error && !decision.row.grade.schema_compliant ? 1 : 0;
  counts.unsure += std::ranges::any_of(decided, &DecidedField::is_unsure) ? 1 : 0;
  for (const DecidedField& field : decided) {
    cells.push_back(field.value && !field.is_unsure ? plain_text(*field.value) : "");
    cells.push_back(field.confidence ? fmt::format("{:.6f}", *field.confidence) : "");
  }
}

}  // namespace

LabelCounts label_file(Suite question, const LabelJob& job, const RouteSpec& route, Observer& observer) {
  const DraftOptions& input = job.input;
  std::string bytes = read_data_file(input.table);
  AnswersFile out(job.out, job_key(question, job, route, sha256(bytes)));
  const SourceTable table =
      open_table(input.table, std::move(bytes),
                 {.sheet = input.sheet,
                  .split = input.split,
                  .encoding = input.encoding,
                  .has_header = input.has_header,
                  .text_columns = input.text_columns.empty() ? question.text_columns : input.text_columns,
                  .is_unlabelled = true});
  if (input.text_columns.empty()) require_known_headings(table, question);
  require_uncut_lines(table, !input.text_columns.empty());
  const std::vector<std::size_t> texts = find_texts(table, question, input);
  const std::vector<std::size_t> columns = used_columns(table);
  const std::vector<Field> fields = answer_fields(*question.schema);
  LabelCounts counts{.rows = table.rows.size(), .kept = std::min(out.rows_kept(), table.rows.size())};
  const std::span<const TableRow> rows = std::span(table.rows).subspan(counts.kept);
  std::vector<Case> cases;
  for (const TableRow& row : rows) {
    std::string text = row_text(table, row, texts);
    if (!text.empty()) cases.push_back({.id = table.place(row.number), .context = std::move(text)});
  }

  Decider decider(std::move(question), std::move(cases), route, observer);
  out.open(csv_line(headings_for(cells_at(table.header, columns), fields)));
  std::size_t done = counts.kept;
  try {
    std::size_t next = 0;
    for (const TableRow& row : rows) {
      observer.progressed("answering", done, counts.rows);
      throw_if_interrupted();
      Cells cells = cells_at(row, columns);
      if (row_text(table, row, texts).empty()) {
        ++counts.without_text;
      } else {
        const Decision decision = decider.decide(next++);
        if (decision.row.error)
          observer.warning(fmt::format("{}: {}", table.place(row.number), *decision.row.error));
        add_answers(decision, fields, job, cells, counts);
      }
      cells.resize(columns.size() + (2 * fields.size()));
      out.append(csv_line(cells));
      ++done;
    }
  } catch (const EnvironmentError& error) {
    throw EnvironmentError("{}\n{} kept in {}; the same command goes on from there", error.what(),
                           counted(done, "finished row"), job.out.string());
  }
  observer.progressed("answering", done, counts.rows);
  out.finish();
  return counts;
}

}  // namespace assay
