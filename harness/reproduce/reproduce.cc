#include "harness/reproduce/reproduce.h"

#include <algorithm>
#include <utility>

#include "harness/analysis/summary.h"
#include "harness/audit/run_auditor.h"
#include "harness/audit/signature.h"
#include "harness/base/errors.h"
#include "harness/measure/model_check.h"
#include "harness/measure/new_run.h"
#include "harness/measure/resume_command.h"
#include "harness/record/requirements.h"
#include "harness/render/load_text.h"
#include "harness/reproduce/same_weights.h"
#include "harness/route/route.h"
#include "harness/suite/pool.h"
#include "harness/suite/recorded_pool.h"

namespace assay {
namespace {

RouteSpec route_to_use(const RunRecord& record, const ReproduceOptions& options) {
  if (options.route) return *options.route;
  if (std::optional<RouteSpec> shipped = shipped_route_of(record)) return std::move(*shipped);
  throw InputError(
      "give a route of your own with --route, since nothing that a record names is run or contacted. Read "
      "this, the recorded one, before you start from it; each $NAME stands for something that was "
      "withheld:\n{}",
      dump_indented(record.route.definition));
}

Settings settings_to_use(const Run& run, const RouteSpec& route, const ReproduceOptions& options) {
  const RunRecord& record = run.record;
  Settings recorded = choices_of(record.settings);
  recorded.model.reset();
  if (record.runner) recorded.quantize = record.settings.quantize;  // even "none" beats the route's
  if (const std::optional<ModelName> name = hub_model_of(record)) recorded.model = name->with_revision();
  // More threads than cores would only wait for each other. Behind a prefix, the cores are not known here.
  if (recorded.threads && route.prefix.empty()) {
    recorded.threads = std::min(*recorded.threads, detect_hardware().usable_cores);
  }
  const Settings place{.model = route.settings.model, .device = route.settings.device};
  Settings settings = overlay(options.flags, overlay(place, recorded));
  // The default model must not stand in for it.
  if (!settings.model && has_model(record) && (has_tokenizer(record) || !can_go_without_model(route))) {
    throw InputError(R"(the run's model, "{}", is not from the hub; give a copy of it with --model)",
                     record.model.name);
  }
  return settings;
}

// Without the pool, the nearest examples are those on record, and what learns from it is left out.
void settle_pool(Suite& suite, Settings& settings, const ReproduceOptions& options, CheckResult& checked,
                 Observer& observer) {
  if (options.pool) {
    if (!needs_its_pool(suite)) throw InputError("the run used no pool; leave --pool out");
    suite.pool = read_recorded_pool(suite, *options.pool, observer);
    return;
  }
  std::vector<std::string>& methods = settings.methods.value();
  if (std::erase_if(methods, needs_pool) == 0) return;
  if (methods.empty()) throw InputError("a run keeps only the hash of its pool; give the pool with --pool");
  checked.notes.push_back(fmt::format("{} was not run: it needs the run's pool, from --pool", kWords));
}

Run measure_again(const Run& original, const ReproduceOptions& options, CheckResult& checked,
                  Observer& observer) {
  const RunRecord& record = original.record;
  RunOptions again{.root = options.root,
                   .route = route_to_use(record, options),
                   .limit = options.limit,
                   .concurrency = record.settings.concurrency,
                   .load = record.load,
                   .arguments = options.arguments};
  if (again.load) again.load->levels.clear();
  again.flags = settings_to_use(original, again.route, options);

  Suite suite = original.suite;
  suite.is_graded_as_version_1 = false;
  suite.settings = {.methods = suite.methods()};
  settle_pool(suite, again.flags, options, checked, observer);

  // Before they are loaded, since other weights may fail in other ways, and again as the route finds them.
  if (again.flags.model && needs_local_weights(again.route) && record.runner) {
    const VouchedModel model = open_model_for(again.route, *again.flags.model, observer);
    require_recorded_files(record.model.files, digest_model_files(model.local.folder, ModelParts::kAll));
  }
  again.approve = [&](const RunRecord& now) {
    if (const std::optional<std::string> doubt = hold_to_recorded_model(record, now))
      checked.notes.push_back(*doubt);
  };
  return measure_suite(std::move(suite), again, observer);
}

void note_capacities(const Run& run, std::string_view side, CheckResult& checked) {
  const std::optional<LoadFigures> figures = summarise(IndexedRun(run)).load;
  if (!figures || !run.record.load) return;
  for (const std::string& sentence : capacity_sentences(*run.record.load, *figures)) {
    checked.notes.push_back(fmt::format("{}: {}", side, sentence));
  }
}

}  // namespace

ReproduceResult reproduce(const ReproduceOptions& options, Observer& observer) {
  require_run_folder(options.run);
  Findings findings;
  const std::optional<Run> original =
      RunAuditor(options.home, UnfinishedFinal::kIsNoted, findings).audit(options.run);
  if (!original || findings.failure_count() > 0) return {findings.result()};
  if (!original->sealed) throw InputError("{} is unfinished, so it claims nothing yet", options.run.string());
  SignatureCheck(std::nullopt).check(*original, findings);

  CheckResult checked = findings.result();
  const Run again = measure_again(*original, options, checked, observer);
  if (again.record.load) {
    note_capacities(*original, "recorded", checked);
    note_capacities(again, "here", checked);
  }
  Reproduction reproduction = judge_reproduction(*original, again);
  checked.failures = list_failures(reproduction);
  return {std::move(checked), std::move(reproduction)};
}

bool reproducing_needs_runner(const ReproduceOptions& options) {
  const RunRecord record = read_run_record(options.run);
  return has_model(record) && route_to_use(record, options).starts_built_runner();
}

}  // namespace assay
