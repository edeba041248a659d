#include <limits>
#include <memory>
#include "harness/base/limits.h"
#include "harness/base/new_file.h"
#include "harness/cli/commands.h"
#include "harness/render/draft_text.h"
#include "harness/render/progress.h"

namespace assay {
namespace {

constexpr int kMostExamples = 1000;

struct InitFlags {
  std::string table;
  std::optional<std::string> out;
  std::optional<std::string> sheet;
  std::optional<std::string> split;
  std::optional<std::string> encoding;
  std::optional<std::string> id;
  std::optional<std::string> schema;
  std::optional<std::string> names;
  std::optional<std::string> describe;
  std::optional<std::vector<std::string>> text;
  std::optional<std::vector<std::string>> fields;
  std::optional<std::vector<std::string>> multi_label;
  std::optional<std::vector<std::string>> keep_odd;
  bool no_header = false;
  bool no_id = false;
  std::optional<std::string> pool;
  std::optional<std::string> pool_split;
  std::optional<int> nearest;
  std::optional<int> examples;
  std::optional<int> sample;
  std::optional<int> seed;
};

ExitCode execute_init(const InitFlags& flags, const Invocation& invocation) {
  if (!flags.out || flags.out->empty())
    throw InputError("init needs a file to write, as in: --out tickets.json");
  if (flags.id && flags.no_id) throw InputError("give --id or --no-id, not both");
  require_new_file(*flags.out);
  DraftOptions options{.table = flags.table,
                       .suite = *flags.out,
                       .sheet = flags.sheet,
                       .split = flags.split,
                       .encoding = flags.encoding,
                       .has_header = !flags.no_header,
                       .id_column = flags.id,
                       .has_ids = !flags.no_id,
                       .schema = flags.schema,
                       .names = flags.names,
                       .descriptions = flags.describe,
                       .pool = flags.pool,
                       .pool_split = flags.pool_split,
                       .nearest = static_cast<std::size_t>(flags.nearest.value_or(0))};
  if (flags.text) options.text_columns = *flags.text;
  if (flags.multi_label) options.multi_label = *flags.multi_label;
  if (flags.fields) options.fields = *flags.fields;
  if (flags.keep_odd) options.keep_odd = *flags.keep_odd;
  if (flags.examples) options.examples = static_cast<std::size_t>(*flags.examples);
  if (flags.sample) options.sample = static_cast<std::size_t>(*flags.sample);
  if (flags.seed) options.seed = static_cast<std::uint64_t>(*flags.seed);
  const SuiteDraft draft = draft_suite(options);
  write_new_file(options.suite, dump_indented(draft.suite) + '\n');

  ConsoleProgress progress;
  for (const std::string& warning : draft.warnings) progress.warning(warning);
  print(invocation.json ? dump_indented(draft_to_json(draft, options)) + '\n' : render_draft(draft, options));
  return ExitCode::kDone;
}

}  // namespace

Action declare_init(Arguments& arguments) {
  constexpr int kMost = std::numeric_limits<int>::max();
  const auto flags = std::make_shared<InitFlags>();
  arguments.positional("TABLE", flags->table,
                       "Texts and their labels: CSV, TSV, .xlsx, JSON Lines, JSON or Parquet");
  arguments.option("--out", "SUITE", flags->out, "The suite file to write, which must be new");
  arguments.list("--text", "A,B", flags->text,
                 "The columns of the text, by heading or number (default: inferred)");
  arguments.list("--fields", "A,B", flags->fields, "The columns of the labels (default: inferred)");
  arguments.option("--schema", "FILE", flags->schema, "The JSON Schema of answers that are objects");
  arguments.option("--names", "FILE", flags->names, "The names of classes that the table numbers");
  arguments.option("--describe", "FILE", flags->describe, "A description for each field or label");
  arguments.flag("--no-header", flags->no_header, "The first row is a case; columns go by number from 1");
  arguments.option("--id", "COLUMN", flags->id, "The column of the cases' ids (default: id)");
  arguments.flag("--no-id", flags->no_id, "Number the cases, whatever ids the table has");
  arguments.option("--split", "NAME", flags->split, "The list to read in a JSON object of splits");
  arguments.list("--multi-label", "A,B", flags->multi_label,
                 "Fields with several labels in a cell (default: inferred)");
  arguments.list("--keep-odd", "A,B", flags->keep_odd, "Fields whose odd cells are labels of their own");
  arguments.option("--encoding", "NAME", flags->encoding, "Such as windows-1250 (default: detected)");
  arguments.option("--sheet", "NAME", flags->sheet, "The workbook's sheet (default: the one with a table)");
  arguments.number("--examples", flags->examples, 0, kMostExamples,
                   "Set N rows aside as worked examples, which are never cases");
  arguments.number("--sample", flags->sample, 1, kMost,
                   "Take N cases, stratified by label (default: every row)");
  arguments.option("--pool", "FILE", flags->pool,
                   "Labelled rows that are never cases (default: what --sample leaves)");
  arguments.option("--pool-split", "NAME", flags->pool_split, "The pool's list, in a JSON object of splits");
  arguments.number("--nearest", flags->nearest, 0, kMaxNearestExamples,
                   "Show each case its N most similar rows of the pool");
  arguments.number("--seed", flags->seed, 0, kMost, "For the examples and the sample (default: 42)");
  return {[flags](const Invocation& invocation) { return execute_init(*flags, invocation); }};
}

}  // namespace assay
