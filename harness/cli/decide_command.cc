#include <fmt/format.h>

#include <memory>
#include <tuple>

#include "harness/base/strings.h"
#include "harness/cli/commands.h"
#include "harness/cli/setting_flags.h"
#include "harness/measure/decide.h"
#include "harness/measure/label_file.h"
#include "harness/measure/typed_text.h"
#include "harness/render/decision_text.h"
#include "harness/render/printable.h"
#include "harness/render/progress.h"
#include "harness/suite/method.h"
#include "harness/suite/shipped.h"

namespace assay {
namespace {

struct DecideFlags {
  std::optional<std::string> text;
  std::optional<std::string> schema;
  std::optional<std::string> suite;
  std::optional<std::string> like;
  std::optional<std::string> route;
  std::optional<std::string> method;
  std::optional<double> least_confidence;
  bool lines = false;
  Settings settings;

  std::optional<std::string> input;
  std::optional<std::string> out;
  std::optional<std::vector<std::string>> text_columns;
  DraftOptions reading;
  bool no_header = false;

  std::string method_name() const { return method.value_or(std::string(kConstrained)); }
};

void check_decide_flags(const DecideFlags& flags) {
  if (flags.schema.has_value() == flags.suite.has_value())
    throw InputError("decide needs either --schema FILE or --suite SUITE");
  if (flags.like && !flags.suite) throw InputError("--like names a case of a suite, so it needs --suite");
  if ((flags.text ? 1 : 0) + (flags.input ? 1 : 0) + (flags.lines ? 1 : 0) > 1)
    throw InputError("decide answers one of a TEXT, --input FILE and --lines");
  if (flags.input.has_value() != flags.out.has_value())
    throw InputError("--input and --out go together, as in: --input texts.csv --out answers.csv");
  const DraftOptions& reading = flags.reading;
  if (!flags.input &&
      (flags.text_columns || flags.no_header || reading.sheet || reading.split || reading.encoding))
    throw InputError(
        "--text, --no-header, --sheet, --split and --encoding say how to read --input, which is missing");
  check_settings(flags.settings, "the command line");
  check_settings({.methods = std::vector{flags.method_name()}}, "--method");
  if (flags.least_confidence && !is_scoring(flags.method_name()))
    throw InputError(
        "--min-confidence needs a method that scores, such as constrained; {} gives no confidence",
        flags.method_name());
}

Suite read_question(const DecideFlags& flags, const RouteSpec& route, Observer& observer) {
  Suite question =
      flags.suite ? question_from_suite(find_suite(*flags.suite), flags.like, flags.method_name(), observer)
                  : question_from_schema(*flags.schema, flags.method_name());
  const std::optional<std::string> model = chosen_model(flags.settings, route, question.settings);
  question.settings = overlay(flags.settings, overlay(route.settings, question.settings));
  question.settings.model = model;
  question.settings.methods = std::vector{flags.method_name()};
  // It changes no prompt, and many texts share theirs.
  if ((flags.input || flags.lines) && !question.settings.prefix_cache) question.settings.prefix_cache = true;
  return question;
}

ExitCode decide_file(const DecideFlags& flags, Suite question, const RouteSpec& route, bool json,
                     Observer& observer) {
  LabelJob job{
      .input = flags.reading, .out = flags.out.value_or(""), .least_confidence = flags.least_confidence};
  job.input.table = flags.input.value_or("");
  job.input.has_header = !flags.no_header;
  job.input.text_columns = flags.text_columns.value_or(std::vector<std::string>());
  const LabelCounts counts = label_file(std::move(question), job, route, observer);
  Json result = {{"out", job.out.string()}, {"rows", counts.rows}};
  std::string text = fmt::format("wrote {}: {}", job.out.string(), counted(counts.rows, "row"));
  for (const auto& [key, count, words] :
       {std::tuple("kept", counts.kept, "kept from before"),
        std::tuple("without_text", counts.without_text, "without a text"),
        std::tuple("failed", counts.failed, "failed"),
        std::tuple("invalid", counts.invalid, "with no valid answer"),
        std::tuple("unsure", counts.unsure, "with an unsure answer left empty")}) {
    result[key] = count;
    if (count > 0) text += fmt::format(", {} {}", count, words);
  }
  print((json ? dump_indented(result) : printable(text)) + '\n');
  return counts.failed > 0 ? ExitCode::kEnvironment : ExitCode::kDone;
}

// A line that cannot be answered still gets its line, so that the caller stays in step.
ExitCode decide_lines(const DecideFlags& flags, Suite question, const RouteSpec& route, Observer& observer) {
  Decider decider(std::move(question), {}, route, observer);
  InputLines lines;
  while (const std::optional<std::string> line = lines.next()) {
    Json reply;
    try {
      reply = decision_to_json(decider.decide(text_in_line(*line)), flags.least_confidence);
    } catch (const InputError& error) {
      reply = {{"answer", nullptr}, {"error", error.what()}};
    }
    print(dump_compact(reply) + '\n');
  }
  return ExitCode::kDone;
}

ExitCode execute_decide(const DecideFlags& flags, const Invocation& invocation) {
  // All that can be refused is, before anybody types a text.
  check_decide_flags(flags);
  const RouteSpec route = route_in(flags.route);
  ConsoleProgress progress;
  Suite question = read_question(flags, route, progress);
  if (flags.input) return decide_file(flags, std::move(question), route, invocation.json, progress);
  if (flags.lines) return decide_lines(flags, std::move(question), route, progress);

  std::vector<Case> text = {{.context = read_typed_text(flags.text, progress)}};
  const Decision decision = Decider(std::move(question), std::move(text), route, progress).decide(0);
  if (decision.row.error) throw EnvironmentError("the request failed: {}", *decision.row.error);
  print(invocation.json ? dump_indented(decision_to_json(decision, flags.least_confidence)) + '\n'
                        : render_decision(decision, flags.least_confidence));
  for (const std::string& warning : decision_warnings(decision.row)) progress.warning(warning);
  return ExitCode::kDone;
}

}  // namespace

Action declare_decide(Arguments& arguments) {
  const auto flags = std::make_shared<DecideFlags>();
  arguments.positional("TEXT", flags->text, "The text, in quotes (default, or -: standard input)");
  arguments.option("--schema", "FILE", flags->schema, "A JSON Schema that the method supports");
  arguments.option("--suite", "SUITE", flags->suite,
                   "In place of --schema: this suite's instruction, schema, examples, pool and settings");
  arguments.option("--like", "CASE", flags->like, "With --suite: this case's own schema and examples");
  arguments.option("--method", "NAME", flags->method, "Any method (default: constrained)");
  arguments.real("--min-confidence", "P", flags->least_confidence, 1,
                 "Leave a field empty if its confidence is lower");
  arguments.flag("--lines", flags->lines, "Answer each line of standard input with one line of JSON");
  arguments.option("--input", "FILE", flags->input, "Answer the texts of a file that init can read");
  arguments.option("--out", "FILE", flags->out, "With --input: the CSV file to write, or to go on with");
  arguments.list("--text", "A,B", flags->text_columns, "The input's columns of text (default: the suite's)");
  arguments.flag("--no-header", flags->no_header, "The input's first row is a text");
  arguments.option("--sheet", "NAME", flags->reading.sheet, "The input's sheet");
  arguments.option("--split", "NAME", flags->reading.split, "The input's split");
  arguments.option("--encoding", "NAME", flags->reading.encoding, "The input's encoding (default: detected)");
  declare_model_flags(arguments, flags->settings);
  arguments.option("--route", "FILE", flags->route, "Where it goes (default: the LibTorch runner here)");
  return {[flags](const Invocation& invocation) { return execute_decide(*flags, invocation); },
          [flags](const Invocation& /*invocation*/) {
            return needs_model(flags->method_name()) && route_in(flags->route).starts_built_runner();
          }};
}

}  // namespace assay
