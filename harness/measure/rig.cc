#include "harness/measure/rig.h"

#include <algorithm>
#include <chrono>
#include <iterator>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/base/utc_now.h"
#include "harness/measure/server_needs.h"
#include "harness/route/recorded_route.h"
#include "harness/route/remote/far_names.h"
#include "harness/route/route_secrets.h"
#include "harness/suite/case_media.h"
#include "harness/suite/frozen.h"
#include "harness/suite/pool.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

void require_passed(const RouteFacts& facts) {
  if (std::ranges::all_of(facts.device_checks, &DeviceCheck::passed)) return;
  std::string figures;
  for (const DeviceCheck& check : facts.device_checks) {
    figures += fmt::format(
        "\n  {}  {}: deviation {}, tolerance {:g}", check.passed ? "passed" : "FAILED", check.name,
        check.deviation ? fmt::format("{:.3g}", *check.deviation) : "not finite", check.tolerance);
  }
  throw CheckFailed(
      "a device check failed on {} in {}, so nothing was measured; try --dtype float32 or --kernels "
      "reference{}",
      facts.execution.device, facts.execution.dtype, figures);
}

void check_media(const Suite& suite, const RouteSpec& spec) {
  const auto first = std::ranges::find_if(suite.cases, [](const Case& item) { return !item.media.empty(); });
  if (first != suite.cases.end() && spec.server) {
    throw InputError(
        "case \"{}\" has media, which a route of kind {} cannot send; use a runner: libtorch or transformers",
        first->id, spec.kind);
  }
  check_media_decodes(suite);
  check_frozen_media(suite);
}

// A key of the route may turn up elsewhere too, as in its description or on the command line.
Redactor redactor_for(const std::optional<ChosenModel>& model, const RouteSecrets& secrets) {
  std::vector<Replacement> replacements;
  if (model) replacements.push_back({model->folder, std::string(kModelPlaceholder)});
  for (std::string& key : secrets.credentials()) {
    replacements.push_back({std::move(key), std::string(kSecretPlaceholder)});
  }
  return Redactor(std::move(replacements));
}

void describe_model(const ModelCheck& check, const ModelText& text, RunRecord& record) {
  const LocalModel& local = check.model();
  // A bundle names its original, but --resume needs the bundle itself.
  if (local.revision && !check.is_bundle()) {
    record.settings.model = fmt::format("{}@{}", local.name, *local.revision);
  }
  ModelRecord& model = record.model;
  model.name = local.name;
  model.revision = local.revision;
  if (!model.context_length) model.context_length = text.context_length();
  model.tokenizer_sha256 = text.tokenizer_sha256();
  model.template_sha256 = text.template_sha256();
  model.template_date = kTemplateDate;
  model.end_tokens = text.end_tokens();
}

}  // namespace

Rig::Rig(const Suite& suite, Methods methods, std::optional<std::string> model, RouteSpec spec,
         int concurrency, Observer& observer)
    : suite_(&suite),
      methods_(std::move(methods)),
      names_(suite.methods()),
      spec_(std::move(spec)),
      model_as_given_(std::move(model)),
      observer_(&observer),
      needs_{.execution = execution_of(suite.settings),
             .methods = names_,
             .concurrency = concurrency,
             .public_text = [this] { return is_server() ? suite_to_text(*suite_) : ""; },
             .max_new_tokens = suite.max_new_tokens} {
  for (const std::unique_ptr<Method>& method : methods_) {
    const MethodSpec& asks = method->spec();
    if (asks.needs_pool && !(suite.pool && suite.pool->is_whole)) {
      throw InputError(
          R"(the method {} learns from a pool of labelled rows, and {}; give init --pool FILE or --sample N, or the suite a "pool")",
          asks.name, suite.pool ? "this suite keeps only the hash of its own" : "this suite has none");
    }
    if (!asks.needs_model) std::erase(needs_.methods, asks.name);
  }
  if (needs_.methods.empty()) {
    spec_ = {.kind = std::string(kAbsentModel)};
    route_ = std::make_unique<RefusingRoute>("the run has no model", true);
  } else {
    open_route();
  }
  for (const std::unique_ptr<Method>& method : methods_) {
    if (method->spec().needs_pool)
      observer.status(
          fmt::format("{} is learning from {}", method->spec().name, counted(suite.pool->size, "row")));
    std::ranges::move(method->prepare(suite), std::back_inserter(warnings_));
  }
  if (const std::optional<std::string> left = unenforced_keywords(suite)) warnings_.push_back(*left);
  if (suite.nearest_examples > 0 && suite.pool && !suite.pool->is_whole && !needs_.methods.empty())
    warnings_.emplace_back(
        "the nearest examples are those on record, so no time for their retrieval is counted");
  for (const std::string& warning : warnings_) observer.warning(warning);
}

void Rig::open_route() {
  check_media(*suite_, spec_);
  if (model_as_given_ || !can_go_without_model(spec_)) open_model();
  redactor_ = redactor_for(needs_.model, RouteSecrets(spec_, needs_.public_text));
  route_ = make_route(spec_);
  if (!is_server()) return;
  needs_.schemas = server_schemas(*suite_, !route_->takes_ids());
  if (route_->takes_ids()) {
    check_prefill_comes_off(*suite_, text_.value());
  } else {
    needs_.longest_turns = longest_turns(*suite_);
  }
}

void Rig::open_model() {
  const ModelCheck& check =
      check_.emplace(model_as_given_.value_or(default_settings().model), spec_, *observer_);
  const LocalModel& model = check.model();
  const ModelText& text = text_.emplace(model.folder);
  longest_input_ = find_longest_input(*suite_, text);
  check_fits(longest_input_, text.context_length());
  needs_.model = {.folder = model.folder,
                  .name = model.name,
                  .revision = model.revision,
                  .is_bundle = check.is_bundle(),
                  .is_default = !model_as_given_,
                  .sample_ids = text.tokenizer().encode(kTokenizerSample)};
}

void Rig::allow_leaving_methods_out() {
  if (names_.size() == 1) return;
  std::ranges::copy_if(needs_.methods, std::back_inserter(needs_.dispensable_methods),
                       [](const std::string& method) { return spec_of(method).is_dispensable; });
}

void Rig::start() {
  if (spec_.kind == kAbsentModel) {
    facts_ = {.timed_by = std::string(kTimedByHarness),
              .execution = execution_on_a_server(needs_.execution),
              .weights = "unknown"};
    return;
  }
  observer_->status(is_server()
                        ? fmt::format("{} the server", spec_.server->launch ? "launching" : "probing")
                        : fmt::format("loading {} and checking the device", needs_.model.value().name));
  facts_ = check_ ? check_->start(*route_, needs_) : route_->start(needs_);
  for (const std::string& method : facts_.methods_left_out) {
    std::erase(needs_.methods, method);
    std::erase(names_, method);
  }
  needs_.dispensable_methods.clear();  // a later start must do what the first did
  for (const std::string& warning : facts_.warnings) observer_->warning(warning);
  if (names_.empty())
    throw InputError("the route can do none of the suite's methods; choose others with --methods");
  if (!text_) return;
  const ModelText& text = *text_;
  check_fits(longest_input_, facts_.context_length);
  const auto tokenizer = facts_.model_files.find("tokenizer.json");
  if (tokenizer != facts_.model_files.end() && tokenizer->second.sha256 != text.tokenizer_sha256()) {
    throw InputError("the route's model has another tokenizer.json than {}; name the same model with --model",
                     needs_.model.value().name);
  }
  require_passed(facts_);
  if (has_media(*suite_) && media_.empty()) {
    media_ = MediaInputs(*suite_, text, *route_, facts_.media);
    longest_input_ = find_longest_input(*suite_, text, media_);
    check_fits(longest_input_, text.context_length());
    check_fits(longest_input_, facts_.context_length);
  }
}

void Rig::check_prompt(const Case& item) const {
  if (!text_) return;
  Suite alone = *suite_;
  alone.cases = {item};
  const LongestInput input = find_longest_input(alone, *text_);
  check_fits(input, text_->context_length());
  check_fits(input, facts_.context_length);
}

Requester Rig::requester(Route* route) const {
  const ModelText* text = text_ ? &*text_ : nullptr;
  return {*suite_, methods_, {text, route != nullptr ? route : route_.get(), is_server()}, media_};
}

void Rig::redact(Row& row) const {
  if (row.server) row.server->raw_reply = redactor_.text(row.server->raw_reply);
  if (row.error) row.error = redactor_.text(without_far_names(*row.error));
}

// A run is of the model that answered. A server that is sent a chosen model's ids has that model.
void Rig::name_model(RunRecord& record) const {
  if (check_ && text_) describe_model(*check_, *text_, record);
  const bool is_own = names_its_model(spec_) && (!route_->takes_ids() || !model_as_given_);
  if (!is_server() || (check_ && !is_own) || record.model.name == facts_.served_model) return;
  record.model.name = redactor_.text(facts_.served_model);
  record.model.revision.reset();
}

RunRecord Rig::describe() const {
  RunRecord record{
      .assay_version = ASSAY_VERSION,
      .settings = RunSettings(suite_->settings),
      .model = ModelRecord{.name = std::string(kAbsentModel),
                           .architecture = facts_.architecture,
                           .context_length = facts_.context_length,
                           .weights = facts_.weights,
                           .files = facts_.model_files},
      .route = RouteRecord{.name = spec_.name,
                           .kind = spec_.kind,
                           .timed_by = facts_.timed_by,
                           .definition = redactor_.json(record_route(spec_).definition),
                           .takes_ids = route_->takes_ids(),
                           .price = is_server() ? spec_.server->price : std::nullopt},
      .hardware = facts_.inventory ? facts_.inventory->hardware : detect_hardware(),
      .harness = describe_harness(),
  };
  record.settings.model = kModelPlaceholder;
  record.settings.methods = names_;
  record.settings.concurrency = needs_.concurrency;
  take_execution(record.settings, facts_.execution);
  name_model(record);
  for (const auto& [key, value] : facts_.details) record.route.details[key] = redactor_.text(value);
  for (const std::string& warning : facts_.warnings) record.route.warnings.push_back(redactor_.text(warning));
  // On record, and not worked out again: they rest on the pool, and on the grammar library's version.
  std::ranges::copy(warnings_, std::back_inserter(record.route.warnings));
  if (facts_.inventory) record.runner = {facts_.inventory->software, facts_.inventory->source};
  return record;
}

Sitting Rig::describe_sitting(const std::vector<std::string>& arguments) const {
  return {
      .started_at = utc_now(),
      .arguments = redactor_.json(arguments).get<std::vector<std::string>>(),
      .load_average = facts_.inventory ? facts_.inventory->load_average : take_inventory().load_average,
      .device_checks = facts_.device_checks,
  };
}

ProgramRecord describe_harness() {
  Inventory inventory = take_inventory();
  return {std::move(inventory.software), std::move(inventory.source)};
}

}  // namespace assay
