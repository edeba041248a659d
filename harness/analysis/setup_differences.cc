#include "harness/analysis/setup_differences.h"

#include <map>
#include <string_view>

#include "harness/analysis/differing_keys.h"
#include "harness/provenance/sha256.h"
#include "harness/suite/pool.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

struct Fact {
  std::string value;
  bool is_hash = false;

  bool operator==(const Fact&) const = default;
};

using Facts = std::map<std::string, Fact>;

// A null member is no fact, and a name that is already there stays.
void add_members(const Json& object, Facts& facts) {
  if (!object.is_object()) return;
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    if (value.is_null()) continue;
    facts.try_emplace(name, Fact{value.is_string() ? value.get<std::string>() : dump_spaced(value)});
  }
}

Facts members_of(const Json& object) {
  Facts facts;
  add_members(object, facts);
  return facts;
}

Facts source_facts(const ProgramRecord& program) {
  Facts facts;
  for (const auto& [file, hash] : program.source.files) facts[file] = {hash, true};
  return facts;
}

Facts dependency_facts(const ProgramRecord& program) {
  Facts facts;
  for (const auto& [name, version] : dependency_versions(program.software)) {
    if (!version.empty()) facts[name] = {version};
  }
  for (const std::string& library : program.software.libraries) facts["library " + library] = {"loaded"};
  return facts;
}

Facts model_facts(const ModelRecord& model) {
  Facts facts = members_of({{"name", model.name},
                            {"revision", model.revision},
                            {"architecture", model.architecture},
                            {"weights", model.weights},
                            {"template_date", model.template_date},
                            {"end_tokens", model.end_tokens}});
  for (const auto& [file, digest] : model.files) facts[file] = {digest.sha256, true};
  facts["tokenizer.json"] = {model.tokenizer_sha256, true};
  facts["chat template"] = {model.template_sha256, true};
  return facts;
}

Facts route_facts(const RouteRecord& route) {
  Facts facts = members_of({{"name", route.name}, {"kind", route.kind}, {"timed_by", route.timed_by}});
  add_members(Json(route.details), facts);
  add_members(route.definition, facts);
  return facts;
}

Facts settings_facts(const RunSettings& settings, const RunSettings& other) {
  Json json = settings;
  json.erase("model");  // it has an area of its own
  const std::vector<SettingValue> ours = list_settings(settings);
  const std::vector<SettingValue> theirs = list_settings(other);
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (ours[i].is_idle() && theirs[i].is_idle()) json.erase(ours[i].spec.key);
  }
  return members_of(json);
}

Facts suite_facts(const Suite& suite) {
  Facts facts = members_of({{"name", suite.name},
                            {"instruction", suite.instruction},
                            {"prefill", suite.prefill},
                            {"max_new_tokens", suite.max_new_tokens},
                            {"seed", suite.seed},
                            {"cases", suite.cases.size()}});
  if (!suite.examples->empty()) facts["examples"] = {sha256(dump_compact(*suite.examples)), true};
  if (suite.schema) facts["schema"] = {sha256(dump_compact(*suite.schema)), true};
  if (suite.nearest_examples > 0) facts["nearest_examples"] = {std::to_string(suite.nearest_examples)};
  if (suite.pool) facts["pool"] = {suite.pool->sha256, true};
  if (!suite.grading.rules.empty()) facts["grading"] = {dump_spaced(suite.grading.written)};
  facts["questions"] = {questions_sha256(suite), true};
  return facts;
}

void append_differences(std::string_view area, const Facts& a, const Facts& b,
                        std::vector<SetupDifference>& out) {
  for (const std::string& name : differing_keys(a, b)) {
    SetupDifference difference{.area = std::string(area), .name = name};
    const auto take = [&](const Facts& facts, std::optional<std::string>& value) {
      if (const auto found = facts.find(name); found != facts.end()) {
        value = found->second.value;
        difference.is_hash = found->second.is_hash;
      }
    };
    take(a, difference.a);
    take(b, difference.b);
    out.push_back(std::move(difference));
  }
}

}  // namespace

std::vector<SetupDifference> setup_differences(const Run& a, const Run& b) {
  const RunRecord& first = a.record;
  const RunRecord& second = b.record;
  // Against a server, every file and package of the runner would be a difference; the route's kind says it.
  const bool both_have_runners = first.runner && second.runner;
  std::vector<SetupDifference> out;
  append_differences("harness source", source_facts(first.harness), source_facts(second.harness), out);
  if (both_have_runners) {
    append_differences("runner source", source_facts(*first.runner), source_facts(*second.runner), out);
  }
  append_differences("model", model_facts(first.model), model_facts(second.model), out);
  append_differences("harness dependencies", dependency_facts(first.harness),
                     dependency_facts(second.harness), out);
  if (both_have_runners) {
    append_differences("runner dependencies", dependency_facts(*first.runner),
                       dependency_facts(*second.runner), out);
  }
  append_differences("hardware", members_of(Json(first.hardware)), members_of(Json(second.hardware)), out);
  append_differences("route", route_facts(first.route), route_facts(second.route), out);
  append_differences("settings", settings_facts(first.settings, second.settings),
                     settings_facts(second.settings, first.settings), out);
  append_differences("suite", suite_facts(a.suite), suite_facts(b.suite), out);
  return out;
}

}  // namespace assay
