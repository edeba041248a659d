#include <limits>
#include <memory>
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
  std::optional<std::string> text;
  std::optional<std::string> encoding;
  std::optional<std::vector<std::string>> fields;
  std::optional<std::vector<std::string>> keep_odd;
  std::optional<int> examples;
  std::optional<int> sample;
  std::optional<int> seed;
};

ExitCode execute_init(const InitFlags& flags, const Invocation& invocation) {
  if (!flags.out || flags.out->empty())
    throw InputError("init needs a file to write, as in: --out tickets.json");
  require_new_file(*flags.out);
  DraftOptions options{.table = flags.table,
                       .suite = *flags.out,
                       .sheet = flags.sheet,
                       .text_column = flags.text,
                       .encoding = flags.encoding};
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
  arguments.positional("TABLE", flags->table, "A CSV, TSV or .xlsx file of texts and their labels");
  arguments.option("--out", "SUITE", flags->out, "The suite file to write, which must be new");
  arguments.option("--text", "COLUMN", flags->text, "The heading of the texts (default: inferred)");
  arguments.list("--fields", "A,B", flags->fields, "The headings of the labels (default: inferred)");
  arguments.list("--keep-odd", "A,B", flags->keep_odd, "Fields whose odd cells are labels of their own");
  arguments.option("--encoding", "NAME", flags->encoding, "Such as windows-1250 (default: detected)");
  arguments.option("--sheet", "NAME", flags->sheet, "The workbook's sheet (default: the one with a table)");
  arguments.number("--examples", flags->examples, 0, kMostExamples,
                   "Set N rows aside as worked examples, which are never cases");
  arguments.number("--sample", flags->sample, 1, kMost,
                   "Take N cases, stratified by label (default: every row)");
  arguments.number("--seed", flags->seed, 0, kMost, "For the examples and the sample (default: 42)");
  return {[flags](const Invocation& invocation) { return execute_init(*flags, invocation); }};
}

}  // namespace assay
