#include <algorithm>
#include <memory>

#include "harness/analysis/control.h"
#include "harness/analysis/fixed_json.h"
#include "harness/analysis/quality.h"
#include "harness/analysis/summary.h"
#include "harness/base/files.h"
#include "harness/cli/commands.h"
#include "harness/cli/run_flags.h"
#include "harness/measure/new_run.h"
#include "harness/measure/resume.h"
#include "harness/measure/resume_command.h"
#include "harness/render/lenient_text.h"
#include "harness/render/progress.h"
#include "harness/render/run_text.h"
#include "harness/suite/shipped.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

Run resume(const std::string& run, const RunFlags& flags, const Invocation& invocation, Observer& observer) {
  const RunOptions& given = flags.run;
  if (flags.cases || flags.concurrency || given.limit || given.label || given.is_final || given.supersede ||
      given.flags != Settings{.model = given.flags.model}) {
    throw InputError(
        "--resume goes on with the recorded suite and settings: it takes only --model and --route, and the "
        "suite for its pool");
  }
  ResumeOptions options{
      .run = find_run(run, invocation.root), .model = given.flags.model, .arguments = invocation.arguments};
  if (flags.suite) {
    if (!suite_to_give(read_run(options.run).suite))
      throw InputError("--resume goes on with the recorded suite: leave {} out", *flags.suite);
    options.suite = find_suite(*flags.suite);
  }
  if (flags.route) {
    options.route = read_route_file(*flags.route);
    if (!options.model) options.model = options.route->settings.model;
  }
  return resume_run(options, observer);
}

bool asks_a_model(const RunFlags& flags) {
  if (flags.resume || !flags.suite) return true;
  Settings settings = overlay(flags.run.flags, route_in(flags.route).settings);
  if (!settings.methods) settings.methods = read_suite_file(find_suite(*flags.suite)).methods();
  return std::ranges::any_of(*settings.methods, needs_model);
}

ExitCode print_run(const Run& run, const Invocation& invocation, Observer& progress) {
  const IndexedRun index(run);
  const Summary summary = summarise(index);
  const Quality quality = quality_of(index);
  if (invocation.json) {
    for (const std::string& warning : summary.warnings) progress.warning(warning);
    for (const MethodQuality& method : quality.methods) {
      for (const std::string& warning : method.warnings) progress.warning(warning);
    }
    if (const std::optional<std::string> hint = lenient_hint(run)) progress.warning(*hint);
    Json json = read_json_file(run.folder / kSummaryFile);
    json["run"] = fs::absolute(run.folder).lexically_normal().string();
    if (const auto control = control_results(run); !control.empty())
      json["control"] = control_to_json(control);
    print(dump_fixed(json) + '\n');
  } else {
    print(render_run(run, summary, compare_within({run.record.name, &run}), quality));
  }
  const bool any_failed = std::ranges::any_of(run.rows, [](const Row& row) { return row.error.has_value(); });
  return any_failed ? ExitCode::kEnvironment : ExitCode::kDone;
}

}  // namespace

ExitCode execute_new_run(const RunOptions& options, const Invocation& invocation) {
  ConsoleProgress progress;
  return print_run(measure_suite(options, progress), invocation, progress);
}

ExitCode execute_run(const RunFlags& flags, const Invocation& invocation) {
  if (flags.resume) {
    ConsoleProgress progress;
    return print_run(resume(*flags.resume, flags, invocation, progress), invocation, progress);
  }
  if (!flags.suite) throw InputError("run needs a suite, as in: assay run diagnostic");
  return execute_new_run(run_options(flags, invocation), invocation);
}

bool run_needs_runner(const RunFlags& flags, const Invocation& invocation) {
  if (!asks_a_model(flags)) return false;
  if (flags.route || !flags.resume) return route_in(flags.route).starts_built_runner();
  const RunRecord record = read_run_record(find_run(*flags.resume, invocation.root));
  const std::optional<RouteSpec> route = shipped_route_of(record);
  return has_model(record) && route && route->starts_built_runner();
}

Action declare_run(Arguments& arguments) {
  const auto flags = std::make_shared<RunFlags>();
  declare_suite_flags(arguments, *flags);
  declare_concurrency(arguments, *flags);
  declare_record_flags(arguments, *flags);
  return {[flags](const Invocation& invocation) { return execute_run(*flags, invocation); },
          [flags](const Invocation& invocation) { return run_needs_runner(*flags, invocation); }};
}

}  // namespace assay
