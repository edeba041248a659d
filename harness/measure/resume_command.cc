#include "harness/measure/resume_command.h"

#include "harness/base/errors.h"
#include "harness/base/shell_word.h"
#include "harness/hub/cached_model.h"
#include "harness/record/requirements.h"
#include "harness/suite/pool.h"

namespace assay {
namespace {

std::string command_with(const std::filesystem::path& run, const std::optional<std::string>& suite,
                         const std::optional<std::string>& model, const std::optional<std::string>& route) {
  return fmt::format("assay run {}--resume {}{}{}", suite ? shell_word(*suite) + " " : "",
                     shell_word(run.string()), model ? " --model " + shell_word(*model) : "",
                     route ? " --route " + shell_word(*route) : "");
}

}  // namespace

std::optional<RouteSpec> shipped_route_of(const RunRecord& record) {
  if (!has_shipped_route(record)) return std::nullopt;
  Json definition = record.route.definition;
  if (definition.is_null()) return RouteSpec();
  definition.erase("settings");  // the run's suite holds them
  try {
    return read_route(definition, "the recorded route", {});
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<std::string> suite_to_give(const Suite& suite) {
  if (!needs_its_pool(suite)) return std::nullopt;
  return suite.file.empty() ? "SUITE" : suite.file.string();
}

std::optional<std::string> cached_model_of(const RunRecord& record) {
  const std::optional<ModelName> name = commit_on_hub(record.settings.model);
  if (!name) return std::nullopt;
  const bool loads_it_here = record.runner && !record.route.definition.contains("model_path");
  const std::optional<LocalModel> cached =
      find_cached_model(*name, loads_it_here ? ModelParts::kAll : ModelParts::kTextOnly, hub_cache());
  return cached ? std::optional(cached->folder.string()) : std::nullopt;
}

std::string resume_command(const std::filesystem::path& run, const RunRecord& record,
                           const std::string& model, const RouteSpec& route, const Suite& suite) {
  const bool needs_route = !shipped_route_of(record);
  // A route's own model would stand in for the recorded one.
  const bool names_model =
      has_tokenizer(record) && (!cached_model_of(record) || (needs_route && route.settings.model));
  return command_with(run, suite_to_give(suite), names_model ? std::optional(model) : std::nullopt,
                      needs_route ? std::optional(route.file.string()) : std::nullopt);
}

std::string resume_command(const std::filesystem::path& run, const RunRecord& record, const Suite& suite) {
  return resume_command(run, record, "MODEL", {.file = "FILE"}, suite);
}

}  // namespace assay
