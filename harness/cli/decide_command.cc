#include <memory>
#include "harness/cli/commands.h"
#include "harness/cli/setting_flags.h"
#include "harness/measure/decide.h"
#include "harness/render/decision_text.h"
#include "harness/render/progress.h"
#include "harness/suite/shipped.h"

namespace assay {
namespace {

struct DecideFlags {
  std::optional<std::string> text;
  std::optional<std::string> schema;
  std::optional<std::string> suite;
  std::optional<std::string> like;
  std::optional<std::string> route;
  Settings settings;
};

Suite read_question(const DecideFlags& flags) {
  if (flags.schema.has_value() == flags.suite.has_value()) {
    throw InputError("decide needs either --schema FILE or --suite SUITE");
  }
  if (flags.suite) return question_from_suite(find_suite(*flags.suite), flags.like);
  if (flags.like) throw InputError("--like names a case of a suite, so it needs --suite");
  return question_from_schema(*flags.schema);
}

ExitCode execute_decide(const DecideFlags& flags, const Invocation& invocation) {
  check_settings(flags.settings, "the command line");
  // All that can be refused is, before anybody types a text.
  Suite question = read_question(flags);
  const RouteSpec route = route_in(flags.route);
  ConsoleProgress progress;
  const Decision decision =
      decide(std::move(question), read_typed_text(flags.text, progress), flags.settings, route, progress);
  print(invocation.json ? dump_indented(decision_to_json(decision)) + '\n' : render_decision(decision));
  if (const auto warning = allowed_probability_warning(decision.row.scores)) progress.warning(*warning);
  return ExitCode::kDone;
}

}  // namespace

Action declare_decide(Arguments& arguments) {
  const auto flags = std::make_shared<DecideFlags>();
  arguments.positional("TEXT", flags->text, "The text, in quotes (default, or -: standard input)");
  arguments.option("--schema", "FILE", flags->schema, "A JSON Schema of booleans, enums and integer ranges");
  arguments.option("--suite", "SUITE", flags->suite,
                   "In place of --schema: this suite's instruction, schema, examples and settings");
  arguments.option("--like", "CASE", flags->like, "With --suite: this case's own schema and examples");
  declare_model_flags(arguments, flags->settings);
  arguments.option("--route", "FILE", flags->route, "Where it goes (default: the LibTorch runner here)");
  return {[flags](const Invocation& invocation) { return execute_decide(*flags, invocation); },
          [flags](const Invocation& /*invocation*/) { return route_in(flags->route).starts_built_runner(); }};
}

}  // namespace assay
