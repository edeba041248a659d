#include "harness/measure/resume.h"

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/measure/load_levels.h"
#include "harness/measure/resume_command.h"
#include "harness/measure/rig.h"
#include "harness/measure/same_setup.h"
#include "harness/measure/timed_loop.h"
#include "harness/record/media_copies.h"
#include "harness/record/schedule.h"
#include "harness/route/remote/runner_mark.h"
#include "harness/suite/pool.h"
#include "harness/suite/recorded_pool.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

Run read_unsealed(const fs::path& folder) {
  Run run = read_run(folder);
  if (run.sealed) throw InputError("{} is complete: there is nothing to resume", folder.string());
  if (run.suite_sha256 != run.record.suite.sha256) {
    throw InputError("{} changed since the run started; restore it, or start a new run",
                     (folder / kSuiteFile).string());
  }
  if (const auto departure = Schedule(run.suite).find_departure(run.rows, run.record.sittings.size())) {
    throw InputError("{}: {}", (folder / kRowsFile).string(), *departure);
  }
  require_media_copies(run);
  require_same_program("harness", run.record.harness, describe_harness());
  return run;
}

[[noreturn]] void refuse_without(const RunRecord& record, bool has_model, bool has_route) {
  const std::string model = fmt::format("the model \"{}\" again with --model", record.model.name);
  const std::string route = fmt::format("the file of the route \"{}\" again with --route",
                                        record.route.name.value_or(record.route.kind));
  throw InputError("give {}: nothing that a record names is run, contacted or downloaded",
                   has_model   ? route
                   : has_route ? model
                               : fmt::format("{}, and {}", model, route));
}

// With nothing left to measure, no route is started; weights that are at hand are still compared.
void check_weights_at_hand(const RunRecord& record, const std::optional<std::string>& model) {
  if (!model || !record.runner || record.route.definition.contains("model_path")) return;
  if (const std::optional<LocalModel> local = find_local_model(*model, ModelParts::kAll)) {
    require_same_model_files(record.model.files, digest_model_files(local->folder, ModelParts::kAll));
  }
}

// The record's own cases stay; only the pool is taken from the suite.
void take_pool(Suite& recorded, const std::optional<fs::path>& file, Observer& observer) {
  if (!suite_to_give(recorded)) return;
  if (!file)
    throw InputError(
        "give the suite again, as in assay run SUITE --resume RUN: a run keeps only its pool's hash");
  const std::string before = suite_to_text(recorded);
  recorded.pool = read_recorded_pool(recorded, *file, observer);
  recorded.file = *file;
  note_nearest_rows(recorded);
  if (suite_to_text(recorded) != before)
    throw InputError("{} shows the cases other examples than the run did; restore it, or start a new run",
                     file->string());
}

// A runner that outlived a cut connection would hold the device.
void end_runners_left(RunRecord& record, const RouteSpec& spec, Observer& observer) {
  for (Sitting& sitting : record.sittings) {
    const std::optional<std::string> mark = mark_left_in(sitting.server_stop.value_or(""));
    const std::optional<RunnerCheck> check = mark ? ensure_runners_gone(spec, *mark) : std::nullopt;
    if (check && check->gone) sitting.server_stop = "on resuming, " + check->outcome;
    if (check && !check->gone) observer.warning(check->outcome);
  }
}

}  // namespace

Run resume_run(const ResumeOptions& options, Observer& observer) {
  RunWriter writer = RunWriter::reopen(options.run);
  Run run = read_unsealed(options.run);
  std::optional<std::string> model;
  if (has_tokenizer(run.record)) model = options.model ? options.model : cached_model_of(run.record);
  if (!has_requests_left(run)) {
    check_weights_at_hand(run.record, model);
    writer.drop_torn_row(run.whole_row_bytes);
    return seal_run(writer);
  }
  const std::optional<RouteSpec> route = options.route ? options.route : shipped_route_of(run.record);
  const bool has_its_model = model || !has_tokenizer(run.record);
  if (!has_its_model || !route) refuse_without(run.record, has_its_model, route.has_value());
  take_pool(run.suite, options.suite, observer);
  {
    Rig rig(run.suite, methods_of(run.suite), model, *route, run.record.settings.concurrency, observer);
    end_runners_left(run.record, *route, observer);
    rig.start();
    require_same_setup(run.record, rig.describe());
    writer.drop_torn_row(run.whole_row_bytes);
    run.record.sittings.push_back(rig.describe_sitting(options.arguments));
    writer.replace_record(run.record);
    measure_remaining(run, writer, rig, observer);
  }
  return seal_run(writer);
}

}  // namespace assay
