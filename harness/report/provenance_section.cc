#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <utility>
#include <vector>

#include "harness/analysis/suite_title.h"
#include "harness/base/strings.h"
#include "harness/provenance/model_files.h"
#include "harness/record/requirements.h"
#include "harness/render/settings_text.h"
#include "harness/report/cells.h"
#include "harness/report/sections.h"
#include "harness/suite/pool.h"

namespace assay {
namespace {

std::string setup_text(const RunRecord& record) {
  const RunSettings& settings = record.settings;
  std::string text = record.runner ? record.route.kind + " runner, " : "";
  text += settings_text(record, {"prefix_cache", "candidate_encoding"});
  if (has_model(record)) {
    text += fmt::format("; {}prefix cache; {} candidates", settings.prefix_cache ? "" : "no ",
                        settings.candidate_encoding);
  }
  return text + "; timed by the " + record.route.timed_by;
}

std::string hardware_text(const RunRecord& record) {
  const Hardware& hardware = record.hardware;
  std::string text = fmt::format("{}{}, {}", is_served(record) ? "the client's: " : "", hardware.cpu,
                                 counted(static_cast<std::size_t>(hardware.usable_cores), "usable core"));
  for (const Gpu& gpu : hardware.gpus) text += ", " + gpu.name;
  return fmt::format("{}; {} {}", text, hardware.system, hardware.architecture);
}

std::string weights_text(const ModelRecord& model) {
  std::string text = model.weights;
  for (const auto& [name, digest] : model.files) {
    if (holds_weights(name)) {
      text += fmt::format("\n{}: {}", name, digest.sha256);
    }
  }
  return text;
}

std::string pool_text(const Suite& suite) {
  return fmt::format("{}{}\n{}", count_of(suite.pool->size, "row"),
                     suite.nearest_examples > 0
                         ? fmt::format(", of which each case is shown the {} nearest", suite.nearest_examples)
                         : "",
                     suite.pool->sha256);
}

std::string checks_text(const RunRecord& record) {
  std::size_t all = 0;
  std::size_t passed = 0;
  for (const Sitting& sitting : record.sittings) {
    for (const DeviceCheck& check : sitting.device_checks) {
      ++all;
      if (check.passed) ++passed;
    }
  }
  return all == 0 ? "none" : fmt::format("{} of {} passed", passed, all);
}

std::vector<Term> terms_of(const StudiedRun& studied) {
  const Run& run = *studied.run;
  const RunRecord& record = run.record;
  std::string software =
      fmt::format("assay {}, {}", record.assay_version, source_text(record.harness.source));
  if (record.runner) software += "; runner: " + source_text(record.runner->source);
  std::vector<Term> terms = {
      {"Run", fmt::format("{}, {}{}", record.name, record.is_final ? "final" : "exploratory",
                          run.sealed ? "" : ", unfinished")},
      {"Started", record.sittings.front().started_at},
      {"Suite", fmt::format("{}: {} of {}, {}, {}", suite_title(run), format_count(run.suite.cases.size()),
                            count_of(record.suite.cases, "case"),
                            counted(static_cast<std::size_t>(record.settings.repeats), "repeat"),
                            counted(static_cast<std::size_t>(record.settings.warmups), "warm-up"))}};
  if (run.suite.pool) terms.push_back({"Pool", pool_text(run.suite)});
  if (has_model(record)) {
    terms.push_back(
        {"Model", model_text(record) + (record.model.revision ? "@" + *record.model.revision : "")});
    terms.push_back({"Weights", weights_text(record.model)});
  }
  terms.insert(terms.end(),
               {{"Settings", setup_text(record)},
                {"Hardware", hardware_text(record)},
                {"Device checks", checks_text(record)},
                {"Software", std::move(software)},
                {"SHA-256", fmt::format("{}: {}\n{}: {}\n{}: {}", kRecordFile, run.record_sha256, kSuiteFile,
                                        run.suite_sha256, kRowsFile, run.rows_sha256)}});
  if (run.sealed) terms.push_back({"Reproduce", reproduce_command(run)});
  if (!studied.summary.warnings.empty()) {
    terms.push_back({"Warnings", fmt::format("{}", fmt::join(studied.summary.warnings, "\n"))});
  }
  return terms;
}

}  // namespace

PageSection provenance_section(const Study& study) {
  PageSection section{"provenance", "Provenance"};
  for (const StudiedRun& run : study.runs) {
    PageGroup group{.title = study.runs.size() == 1 ? "" : run.name};
    if (run.audit.failures.empty()) {
      group.blocks.emplace_back(
          Paragraph{run.run->sealed
                        ? "Audit passed: the files match their hashes, and the grades and the summary follow "
                          "from the raw rows."
                        : "Audit passed as far as it goes: an unfinished run has no hashes and no summary."});
    }
    for (const std::string& failure : run.audit.failures) {
      group.blocks.emplace_back(Paragraph{"Audit failed: " + failure, "failure"});
    }
    for (const std::string& note : run.audit.notes) group.blocks.emplace_back(Paragraph{note, "aside"});
    group.blocks.emplace_back(terms_of(run));
    section.groups.push_back(std::move(group));
  }
  section.groups.back().blocks.emplace_back(Paragraph{
      "The hashes of weights and source are those recorded at the time. assay audit also compares them "
      "with the files on your machine.",
      "aside"});
  return section;
}

}  // namespace assay
