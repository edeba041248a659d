#include "harness/measure/new_run.h"

#include <algorithm>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/measure/preflight.h"
#include "harness/measure/rig.h"
#include "harness/measure/suite_cases.h"
#include "harness/measure/timed_loop.h"
#include "harness/record/finals.h"
#include "harness/suite/case_media.h"
#include "harness/suite/method.h"
#include "harness/suite/shipped.h"
#include "harness/suite/shipped_questions.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

std::string hardware_slug(const RunRecord& record) {
  const Hardware& hardware = record.hardware;
  std::string name = gpu_in_use(record).value_or(hardware.cpu);
  for (const std::string_view noise : {"(R)", "(TM)", " Processor", " CPU"})
    name = replace_all(name, noise, "");
  name = slug(name.empty() ? hardware.architecture : name).substr(0, 60);
  return name.empty() ? "unknown" : name;
}

// "20260131-094500-label", so that names sort by time.
std::string folder_name(const RunRecord& record) {
  std::string time = record.sittings.front().started_at;
  std::erase_if(time, [](char c) { return c == '-' || c == ':' || c == 'Z'; });
  return slug(replace_all(time, "T", "-") + "-" + record.label);
}

void check_final_flags(const RunOptions& options) {
  if (options.label) check_folder_name(*options.label, "the label");
  if (options.supersede && !options.is_final)
    throw InputError("--supersede replaces a final run, so it needs --final");
  if (options.supersede && trim(*options.supersede).empty()) {
    throw InputError("--supersede needs a reason: the tables print it beside the old run");
  }
}

// The route is gone when this returns.
RunWriter measure_rows(Run& run, const RunOptions& options, const SuiteRecord& asked,
                       const std::optional<std::string>& model, Observer& observer) {
  Rig rig(run.suite, methods_of(run.suite), model, options.route, options.concurrency, observer);
  if (!options.flags.methods && !options.route.settings.methods) rig.allow_leaving_methods_out();
  rig.start();

  RunRecord& record = run.record = rig.describe();
  if (options.approve) options.approve(record);
  record.suite = asked;
  record.load = options.load;
  record.is_final = options.is_final;
  record.label = options.label.value_or(options.route.name.value_or(hardware_slug(record)));
  record.sittings = {rig.describe_sitting(options.arguments)};
  record.name = folder_name(record);
  run.suite.settings = choices_of(record.settings);  // so that suite.json says how the run was made
  run.suite.description = rig.redactor().text(run.suite.description);
  std::optional<std::string> reason = options.supersede;
  if (reason && options.may_supersede_nothing && current_rivals(options.root, record).empty()) reason.reset();
  if (reason) reason = rig.redactor().text(*reason);
  RunWriter writer = options.is_final ? create_final_run(options.root, record, run.suite, reason)
                                      : RunWriter::create(options.root, record, run.suite);
  observer.status(fmt::format("writing {}", writer.folder().string()));
  // From here on the media is read from the folder's copies, as --resume reads it.
  if (has_media(run.suite)) {
    std::vector<Case> stored = read_run(writer.folder()).suite.cases;
    for (std::size_t i = 0; i < stored.size(); ++i) run.suite.cases[i].media = std::move(stored[i].media);
  }
  measure_remaining(run, writer, rig, observer);
  return writer;
}

}  // namespace

Run measure_suite(const RunOptions& options, Observer& observer) {
  return measure_suite(read_suite_file(options.suite), options, observer);
}

Run measure_suite(Suite given, const RunOptions& options, Observer& observer) {
  check_final_flags(options);
  Run run;
  Suite& suite = run.suite = std::move(given);
  if (options.load) suite.settings.repeats = 1;  // the unloaded pass only gives the reference
  const SuiteRecord asked{.name = suite.name,
                          .cases = count_cases(suite),
                          .repeats = suite.repeats(),
                          .warmups = suite.warmups(),
                          .shipped = asks_shipped_questions(suite)};
  const std::optional<std::string> model = chosen_model(options.flags, options.route, suite.settings);
  suite.settings = overlay(options.flags, overlay(options.route.settings, suite.settings));
  if (!options.flags.methods && !options.route.settings.methods) leave_out_learners(suite, observer);
  take_cases(suite, options.cases, options.limit, observer);
  if (const std::optional<std::string> lack = shortfall_for_final(asked, suite); lack && options.is_final) {
    throw InputError("a final run takes the whole suite as it asks, and this one {}; drop that, or --final",
                     *lack);
  }
  for (const std::string& warning : check_schemas(suite, options.route.server.has_value())) {
    observer.warning(warning);
  }

  return seal_run(measure_rows(run, options, asked, model, observer));
}

}  // namespace assay
