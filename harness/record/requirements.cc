#include "harness/record/requirements.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "harness/base/files.h"
#include "harness/base/shell_word.h"
#include "harness/suite/pool.h"

namespace assay {
namespace {

constexpr auto kKeysOfAShippedRoute = std::to_array<std::string_view>(
    {"format_version", "name", "kind", "description", "settings", "timeout_s"});

}  // namespace

bool has_shipped_route(const RunRecord& record) {
  const Json& definition = record.route.definition;
  if (definition.is_null()) return record.route.kind == "libtorch" || !has_model(record);
  return definition.is_object() && !is_served(record) &&
         std::ranges::all_of(definition.get_ref<const Json::object_t&>(), [](const auto& member) {
           return std::ranges::count(kKeysOfAShippedRoute, member.first) > 0;
         });
}

std::optional<ModelName> commit_on_hub(const std::string& text) {
  const std::optional<ModelName> name = parse_model_name(text);
  return name && is_commit(name->revision) ? name : std::nullopt;
}

std::optional<ModelName> hub_name(const ModelRecord& model) {
  return model.revision ? commit_on_hub(fmt::format("{}@{}", model.name, *model.revision)) : std::nullopt;
}

std::optional<ModelName> hub_model_of(const RunRecord& record) {
  const std::optional<ModelName> answered = hub_name(record.model);
  return answered ? answered : commit_on_hub(record.settings.model);
}

std::string reproduce_command(const Run& run) {
  const RunRecord& record = run.record;
  const fs::path folder = runs_folder("", record.is_final) / record.suite.name / record.name;
  return fmt::format("assay reproduce {}{}{}{}", shell_word(folder.string()),
                     has_tokenizer(record) && !hub_model_of(record) ? " --model MODEL" : "",
                     has_shipped_route(record) ? "" : " --route FILE",
                     needs_its_pool(run.suite) ? " --pool FILE" : "");
}

}  // namespace assay
