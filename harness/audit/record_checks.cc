#include <fmt/format.h>

#include <algorithm>

#include "harness/audit/run_checks.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/record/finals.h"
#include "harness/suite/settings.h"

namespace assay {
namespace {

void check_against_suite(const Run& run, Findings& findings) {
  const fs::path file = run.folder / kRecordFile;
  if (run.suite_sha256 != run.record.suite.sha256) {
    findings.fail("changed files", run.folder / kSuiteFile,
                  "changed after the run started: its hash is not the one in run.json");
  }
  const auto compare = [&](std::string_view key, const auto& recorded, const auto& in_suite) {
    if (recorded == in_suite) return;
    findings.fail("settings that disagree", file,
                  fmt::format("its {} is {}, and that of suite.json is {}", key,
                              abbreviate(dump_spaced(recorded), 80), abbreviate(dump_spaced(in_suite), 80)));
  };
  const Settings recorded = choices_of(run.record.settings);
  compare("suite name", run.record.suite.name, run.suite.name);
  for_each_setting([&](const SettingSpec& spec, const auto&... values) { compare(spec.key, values...); },
                   recorded, run.suite.settings);
}

void check_place(const Run& run, const Place& place, Findings& findings) {
  const RunRecord& record = run.record;
  const auto fail = [&](std::string_view what) {
    findings.fail("misplaced runs", run.folder / kRecordFile, what);
  };
  if (place.is_final && !record.is_final) {
    fail("an exploratory run is under final/; a run is final only if it was started with --final");
  } else if (!place.is_final && record.is_final) {
    fail("a final run is under exploratory/; move it back, and use --supersede to replace it");
  }
  if (place.folder.filename() != record.name || place.folder.parent_path().filename() != record.suite.name) {
    fail(fmt::format("the run was moved or renamed: it was made as {}/{}", record.suite.name, record.name));
  }
}

void check_model_names(const Run& run, Findings& findings) {
  const ModelRecord& model = run.record.model;
  const fs::path file = run.folder / kRecordFile;
  const std::string named =
      model.revision ? fmt::format("{}@{}", model.name, *model.revision) : std::string(kModelPlaceholder);
  // A bundle has its original's name and revision, and is a folder.
  const bool is_named_by_its_server =
      is_served(run.record) && !model.revision &&
      model.name == name_of_served(run.record.route.detail(kServedModelDetail));
  if (run.record.settings.model != named && run.record.settings.model != kModelPlaceholder &&
      !is_named_by_its_server) {
    findings.fail("settings that disagree", file,
                  fmt::format(R"(its settings name the model "{}", and its model is "{}")",
                              run.record.settings.model, named));
  }
  const auto tokenizer = model.files.find("tokenizer.json");
  if (tokenizer != model.files.end() && tokenizer->second.sha256 != model.tokenizer_sha256) {
    findings.fail("settings that disagree", file, "it holds two different hashes of tokenizer.json");
  }
}

void check_device_checks(const Run& run, Findings& findings) {
  const std::vector<Sitting>& sittings = run.record.sittings;
  for (std::size_t i = 0; i < sittings.size(); ++i) {
    const auto fail = [&](std::string_view what) {
      findings.fail("failed device checks", run.folder / kRecordFile, fmt::format("sitting {} {}", i, what));
    };
    if (run.record.runner && sittings[i].device_checks.empty()) fail("has no device checks");
    for (const DeviceCheck& check : sittings[i].device_checks) {
      if (!check.passed || check.deviation > check.tolerance) {
        fail(fmt::format("did not pass the device check \"{}\"", check.name));
      }
    }
  }
}

void check_finality(const Run& run, Findings& findings) {
  const RunRecord& record = run.record;
  const auto fail = [&](std::string_view what) {
    findings.fail("faults of a final run", run.folder / kRecordFile, what);
  };
  if (!record.is_final) {
    if (record.supersedes) fail("an exploratory run cannot supersede another");
    return;
  }
  if (const std::optional<std::string> lack = shortfall_for_final(record.suite, run.suite)) {
    fail("a final run takes the whole suite, and this one " + *lack);
  }
  const std::vector<std::string>& arguments = record.sittings.front().arguments;
  const auto is_the_flag = [](const std::string& word) { return word.starts_with("--final"); };
  const bool is_by_hand = !arguments.empty() && (arguments.front() == "run" || arguments.front() == "load");
  if (is_by_hand && std::ranges::none_of(arguments, is_the_flag)) {
    fail("the run is marked final, but it was not started with --final");
  }
  if (record.supersedes && trim(record.supersedes->reason).empty()) {
    fail("it supersedes a run and gives no reason");
  }
}

bool leads_to_a_current_run(const RunRecord& record, std::span<const RunRecord> finals) {
  const RunRecord* at = &record;
  for (std::size_t step = 0; step <= finals.size() && at != nullptr; ++step) at = find_successor(*at, finals);
  return at == nullptr;
}

}  // namespace

void check_record(const Run& run, Findings& findings) {
  check_against_suite(run, findings);
  if (const std::optional<Place> place = place_of(run.folder)) check_place(run, *place, findings);
  check_model_names(run, findings);
  check_device_checks(run, findings);
  check_finality(run, findings);
}

void check_among_finals(const Run& run, std::span<const RunRecord> finals, Findings& findings) {
  const RunRecord& record = run.record;
  const auto fail = [&](std::string_view what) {
    findings.fail("faults among final runs", run.folder / kRecordFile, what);
  };
  for (const std::string& name : record.supersedes.value_or(Supersession()).runs) {
    const auto old = std::ranges::find(finals, name, &RunRecord::name);
    if (old == finals.end()) {
      fail(
          fmt::format("it supersedes {}, which was deleted or cannot be read; a superseded run stays", name));
    } else if (!same_final_key(*old, record)) {
      fail(fmt::format("it supersedes {}, which has other settings", name));
    }
  }
  if (!leads_to_a_current_run(record, finals)) fail("it is one of a ring of runs that supersede each other");
  if (find_successor(record, finals) != nullptr) return;
  for (const RunRecord& other : finals) {
    if (other.name != record.name && same_final_key(other, record) &&
        find_successor(other, finals) == nullptr) {
      fail(fmt::format("{} is a current final run with the same settings, and neither supersedes the other",
                       other.name));
    }
  }
}

}  // namespace assay
