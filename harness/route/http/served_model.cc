#include "harness/route/http/served_model.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/hub/model_name.h"

namespace assay {
namespace {

constexpr std::string_view kModelMark = "{model}";
constexpr std::string_view kRevisionMark = "{revision}";

template <typename Spec, typename Visit>
void for_each_text(Spec& spec, const Visit& visit) {
  if (spec.model) visit(*spec.model);
  if (!spec.launch) return;
  std::ranges::for_each(spec.launch->command.argv, visit);
  std::ranges::for_each(spec.launch->stop, visit);
  for (auto& [name, value] : spec.launch->command.environment) visit(value);
}

// Left alone, both engines load the branch "main" of whatever they take for a name on the hub.
void pin_engine(std::vector<std::string>& argv, const ChosenModel& model) {
  const auto has = [&](std::string_view part) {
    return std::ranges::any_of(argv, [&](const std::string& word) { return word.find(part) != kNowhere; });
  };
  const auto flag = std::ranges::adjacent_find(argv, [](const std::string& before, const std::string& word) {
    return word == kModelMark && (before == "serve" || before == "--model" || before == "--model-path");
  });
  if (flag == argv.end() || !(has("vllm") || has("sglang"))) return;
  if (model.revision && !model.is_bundle) {
    if (!has("--revision")) argv.insert(argv.end(), {"--revision", *model.revision});
    return;
  }
  flag[1] = model.folder.string();
  if (!has("--served-model-name")) argv.insert(argv.end(), {"--served-model-name", model.name});
}

// Without its maker, its tag, or a promise to be the latest.
std::string stem_of(const std::string& name) {
  const std::string last = std::filesystem::path(name).filename();
  return replace_all(slug(last.substr(0, last.find(':'))), "-latest", "");
}

}  // namespace

bool mentions_model(const ServerSpec& spec) {
  bool found = false;
  for_each_text(spec, [&](const std::string& text) {
    found = found || text.find(kModelMark) != kNowhere || text.find(kRevisionMark) != kNowhere;
  });
  return found;
}

ServerSpec with_model(ServerSpec spec, const std::optional<ChosenModel>& model) {
  if (!model) return spec;
  if (spec.launch) pin_engine(spec.launch->command.argv, *model);
  if (!spec.model) spec.model = model->name;
  for_each_text(spec, [&](std::string& text) {
    text = replace_all(replace_all(text, kModelMark, model->name), kRevisionMark,
                       model->revision.value_or("main"));
  });
  return spec;
}

std::string name_to_ask_for(const ServerIdentity& identity, ServerClient& client) {
  if (identity.served_model) return *identity.served_model;
  const std::vector<std::string>& listed = identity.listed_models;
  if (listed.empty() || std::ranges::count(listed, kDefaultModel) > 0) return std::string(kDefaultModel);
  throw InputError(R"(the server has {}; give the route one as "model": {})", counted(listed.size(), "model"),
                   client.quote(fmt::to_string(fmt::join(listed, ", "))));
}

void require_listed(ServerClient& client, const ServerIdentity& identity, const ChosenModel& model) {
  const auto may_be_it = [&](const std::string& name) {
    return slug(name).find(stem_of(model.name)) != kNowhere;
  };
  const std::vector<std::string>& listed = identity.listed_models;
  if (listed.empty() || identity.kind->name == kLlamaServer || std::ranges::any_of(listed, may_be_it)) return;
  throw InputError("the server has {}, and would be sent the ids of {}; name its model with --model",
                   client.quote(fmt::to_string(fmt::join(listed, ", "))), model.name);
}

void require_same_tokenizer(ServerClient& client, const ServerIdentity& identity, const ChosenModel& model) {
  const TokenIds served = ask_token_ids(client, identity, std::string(kTokenizerSample));
  // A first token may differ by the space that some tokenizers put before a text.
  const std::span ours = std::span(model.sample_ids).subspan(model.sample_ids.size() / 2);
  if (served.empty() || !std::ranges::search(served, ours).empty()) return;
  throw InputError(
      "the server has another tokenizer than {}, whose ids it would be sent; name the model that it serves "
      "with --model",
      model.name);
}

std::optional<std::string> other_model_warning(const std::string& asked, const std::string& replied) {
  const std::string wanted = stem_of(asked);
  const std::string named = stem_of(replied);
  // A version is a number after the name.
  const bool is_it =
      named.starts_with(wanted) && named.find_first_not_of("-0123456789", wanted.size()) == kNowhere;
  if (named.empty() || is_it) return std::nullopt;
  return fmt::format(R"(the server was asked for the model "{}", and its replies name "{}")", asked, replied);
}

}  // namespace assay
