#include "harness/render/list_text.h"

#include <array>
#include <filesystem>
#include <optional>

#include "harness/base/strings.h"
#include "harness/render/grid.h"

namespace assay {
namespace {

const char* state_name(const ListedRun& run) {
  constexpr std::array kNames = {"complete", "unfinished", "superseded", "unreadable"};
  return kNames.at(static_cast<std::size_t>(run.state));
}

const char* kind_name(const ListedRun& run) { return run.is_final ? "final" : "exploratory"; }

std::string suite_name(const ListedRun& run) { return run.folder.parent_path().filename(); }

std::string whole_path(const std::filesystem::path& path) {
  return std::filesystem::absolute(path).lexically_normal();
}

std::string unreadable_note(const std::optional<std::string>& error) {
  return error ? "unreadable: " + printable(abbreviate(*error, 400)) + '\n' : "";
}

std::string runs_text(std::span<const ListedRun> runs) {
  if (runs.empty()) return "no runs in exploratory/ or final/; `assay run diagnostic` makes one\n";
  Grid table{{{"run"}, {"suite"}, {"kind"}, {"state"}, {"model"}, {"device"}, {"dtype"}}};
  std::string notes;
  for (const ListedRun& run : runs) {
    const std::optional<RunRecord>& record = run.record;
    table.rows.push_back({run.folder.filename().string(), suite_name(run), kind_name(run), state_name(run),
                          record ? record->model.name : "-", record ? record->settings.device : "-",
                          record ? precision_of(record->settings) : "-"});
    notes += unreadable_note(run.error);
  }
  return to_terminal(table) + notes;
}

std::string suites_text(std::span<const ListedSuite> suites) {
  if (suites.empty()) return "no suites; `assay init TABLE --out SUITE` makes one\n";
  Grid table{{{"suite"}, {"file"}, {"cases", true}, {"description"}}};
  std::string notes;
  for (const ListedSuite& suite : suites) {
    table.rows.push_back({suite.name, suite.is_shipped ? "(shipped)" : suite.file.string(),
                          suite.cases ? std::to_string(*suite.cases) : "-",
                          suite.error ? "(unreadable)" : abbreviate(suite.description, 60)});
    notes += unreadable_note(suite.error);
  }
  return to_terminal(table) + notes;
}

Json run_to_json(const ListedRun& run) {
  Json json = {{"name", run.folder.filename().string()},
               {"run", whole_path(run.folder)},
               {"suite", suite_name(run)},
               {"kind", kind_name(run)},
               {"state", state_name(run)}};
  if (const std::optional<RunRecord>& record = run.record) {
    json["model"] = record->model.name;
    json["label"] = record->label;
    json["device"] = record->settings.device;
    json["dtype"] = record->settings.dtype;
    json["quantize"] = record->settings.quantize;
    json["methods"] = record->settings.methods;
    json["started_at"] = record->sittings.front().started_at;
  }
  if (run.superseded_by) json["superseded_by"] = *run.superseded_by;
  if (run.error) json["error"] = *run.error;
  return json;
}

Json listed_suite_to_json(const ListedSuite& suite) {
  Json json = {{"name", suite.name},
               {"file", whole_path(suite.file)},
               {"shipped", suite.is_shipped},
               {"cases", suite.cases},
               {"description", suite.description}};
  if (suite.error) json["error"] = *suite.error;
  return json;
}

}  // namespace

std::string render_list(std::span<const ListedRun> runs, std::span<const ListedSuite> suites) {
  return runs_text(runs) + '\n' + suites_text(suites);
}

Json list_to_json(std::span<const ListedRun> runs, std::span<const ListedSuite> suites) {
  Json json = {{"runs", Json::array()}, {"suites", Json::array()}};
  for (const ListedRun& run : runs) json["runs"].push_back(run_to_json(run));
  for (const ListedSuite& suite : suites) json["suites"].push_back(listed_suite_to_json(suite));
  return json;
}

}  // namespace assay
