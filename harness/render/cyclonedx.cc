#include "harness/render/cyclonedx.h"

#include <fmt/format.h>

#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "harness/base/strings.h"
#include "harness/record/requirements.h"

namespace assay {
namespace {

// By bom-ref, so that what both programs use is listed once.
using Components = std::map<std::string, Json>;

std::string percent_encoded(std::string_view text) {
  constexpr std::string_view kPlain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.-_~";
  std::string encoded;
  for (const char byte : text) {
    encoded += kPlain.find(byte) != std::string_view::npos
                   ? std::string(1, byte)
                   : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return encoded;
}

// Empty values are left out.
Json properties(std::initializer_list<std::pair<std::string_view, std::string>> pairs) {
  Json list = Json::array();
  for (const auto& [name, value] : pairs) {
    if (!value.empty()) list.push_back({{"name", fmt::format("assay:{}", name)}, {"value", value}});
  }
  return list;
}

Json component(std::string_view type, const std::string& reference, const std::string& name,
               const std::string& version = "") {
  Json json = {{"type", type}, {"bom-ref", reference}, {"name", name}};
  if (!version.empty()) json["version"] = version;
  return json;
}

Json package_component(const Package& package) {
  const std::string name =
      package.kind == "pypi" ? replace_all(to_lower(package.name), "_", "-") : package.name;
  std::string reference = fmt::format("{}/{}", percent_encoded(package.kind), percent_encoded(name));
  if (!package.version.empty()) reference += '@' + percent_encoded(package.version);
  if (package.kind == "conda" && !package.build.empty())
    reference += "?build=" + percent_encoded(package.build);

  const bool has_purl = package.kind == "conda" || package.kind == "cargo" || package.kind == "pypi";
  reference.insert(0, has_purl ? "pkg:" : "package:");
  Json json = component("library", reference, package.name, package.version);
  if (has_purl) json["purl"] = reference;
  return json;
}

Json program_component(const std::string& reference, const std::string& name, const std::string& version,
                       const ProgramRecord& program) {
  const std::optional<bool> differs = program.source.differs_from_commit;
  Json json = component("application", reference, name, version);
  json["properties"] = properties({{"commit", program.source.commit.value_or("")},
                                   {"differs_from_commit", differs ? fmt::to_string(*differs) : ""},
                                   {"compiler", program.software.compiler},
                                   {"flags", program.software.flags}});
  return json;
}

Json model_component(const ModelRecord& model, std::string_view replied) {
  Json json = component("machine-learning-model", "model", model.name, model.revision.value_or(""));
  // Neither part needs encoding: the hub's names are of plain characters.
  if (const std::optional<ModelName> name = hub_name(model)) {
    json["purl"] = fmt::format("pkg:huggingface/{}@{}", name->repository, name->revision);
  }
  json["properties"] = properties({{"architecture", model.architecture},
                                   {"weights", model.weights},
                                   {kReplyModelDetail, std::string(replied)}});
  for (const auto& [name, digest] : model.files) {
    Json file = component("file", "model-file:" + name, name);
    file["hashes"].push_back({{"alg", "SHA-256"}, {"content", digest.sha256}});
    file["properties"] = properties({{"size_bytes", std::to_string(digest.size_bytes)}});
    json["components"].push_back(std::move(file));
  }
  return json;
}

// Adds a program's packages and libraries to `all`, and returns their bom-refs.
std::set<std::string> add_software(const Software& software, Components& all) {
  std::set<std::string> references;
  const auto add = [&](const Json& json) {
    all.emplace(*references.insert(json["bom-ref"].get<std::string>()).first, json);
  };
  for (const Package& package : software.packages) add(package_component(package));
  for (const std::string& library : software.libraries)
    add(component("library", "loaded:" + library, library));
  return references;
}

Json dependency(std::string_view reference, const std::set<std::string>& on) {
  return {{"ref", reference}, {"dependsOn", on}};
}

}  // namespace

Json to_cyclonedx(const RunRecord& record) {
  Components software;
  Json components = Json::array();
  Json dependencies = Json::array();
  std::set<std::string> parts_of_run;
  const auto add_program = [&](const std::string& reference, const std::string& name,
                               const std::string& version, const ProgramRecord& program) {
    components.push_back(program_component(reference, name, version, program));
    dependencies.push_back(dependency(reference, add_software(program.software, software)));
    parts_of_run.insert(reference);
  };
  add_program("harness", "assay", record.assay_version, record.harness);
  // A runner on another machine may be of another release; its commit says which.
  if (record.runner) add_program("runner", "assay-" + record.route.kind, "", *record.runner);
  if (has_model(record)) {
    components.push_back(model_component(record.model, record.route.detail(kReplyModelDetail)));
    parts_of_run.insert("model");
  }
  for (const auto& [reference, json] : software) components.push_back(json);
  dependencies.push_back(dependency("run", parts_of_run));

  Json run = component("data", "run", record.name);
  run["properties"] = properties({{"suite", record.suite.name}, {"label", record.label}});
  const Json metadata = {{"timestamp", record.sittings.front().started_at}, {"component", std::move(run)}};
  return {{"bomFormat", "CycloneDX"}, {"specVersion", "1.6"},     {"version", 1},
          {"metadata", metadata},     {"components", components}, {"dependencies", dependencies}};
}

}  // namespace assay
