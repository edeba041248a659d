#include "harness/audit/run_auditor.h"

#include <algorithm>
#include <future>

#include "harness/analysis/summary.h"
#include "harness/audit/file_checks.h"
#include "harness/audit/origin_checks.h"
#include "harness/audit/run_checks.h"
#include "harness/audit/stored_text.h"
#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/plain_files.h"
#include "harness/base/strings.h"
#include "harness/record/finals.h"
#include "harness/record/rows_file.h"
#include "harness/record/schedule.h"

namespace assay {
namespace {

std::optional<std::string> schedule_fault(const Run& run) {
  Schedule schedule(run.suite);
  if (std::optional<std::string> departure = schedule.find_departure(run.rows, run.record.sittings.size())) {
    return departure;
  }
  const std::size_t measured = count_measured(run.rows);
  if (!run.sealed || measured == schedule.size()) return load_fault(run);
  return fmt::format("has {}, where the schedule has {}", counted(measured, "measured row"), schedule.size());
}

void check_each_row(const Run& run, Findings& findings) {
  Run with_levels;
  try {
    if (run.record.load)
      with_levels = {
          .folder = run.folder, .record = run.record, .suite = run.suite, .rows = read_all_rows(run)};
  } catch (const InputError& error) {
    findings.fail("malformed files", run.folder, error.what());
    return;
  }
  check_rows(run.record.load ? with_levels : run, findings);
  check_privacy(run.record.load ? with_levels : run, findings);
}

void check_results(const Run& run, Findings& findings) {
  // A second core takes these while this one grades.
  auto recomputed = std::async([&run] { return std::pair(schedule_fault(run), summary_file(run)); });
  check_each_row(run, findings);
  const auto [fault, summary] = recomputed.get();
  if (fault) findings.fail("departures from the schedule", run.folder / kRowsFile, *fault);
  const std::optional<std::string> stored = read_plain_file(run.folder / kSummaryFile, findings);
  if (stored && *stored != summary) {
    findings.fail(
        "changed files", run.folder / kSummaryFile,
        "does not follow from rows.jsonl, run.json and suite.json: " + first_difference(*stored, summary));
  }
}

}  // namespace

void require_run_folder(const fs::path& folder) {
  const auto holds = [&](std::string_view name) { return is_present(folder / name); };
  if (std::ranges::any_of(kHashedFiles, holds) || holds(kHashListFile)) return;
  throw InputError("{} is not a run folder; `assay audit --root DIR` audits all the runs under DIR",
                   folder.string());
}

RunAuditor::RunAuditor(std::optional<fs::path> home, UnfinishedFinal unfinished, Findings& findings)
    : home_(std::move(home)), unfinished_(unfinished), findings_(&findings) {}

// None for a run that is not under final/.
const std::vector<RunRecord>& RunAuditor::finals_beside(const Run& run) {
  const std::optional<Place> place = place_of(run.folder);
  const fs::path parent = place ? place->folder.parent_path() : fs::path();
  const auto [entry, is_new] = finals_.try_emplace(parent);
  if (is_new && place) entry->second = read_finals_at(*place);
  return entry->second;
}

void RunAuditor::check_unsealed(const Run& run, const std::vector<RunRecord>& finals) {
  if (find_successor(run.record, finals) != nullptr) return;
  const std::string state = fmt::format("is unfinished, with {} and no SHA256SUMS", describe_progress(run));
  if (run.record.is_final && unfinished_ == UnfinishedFinal::kFails) {
    findings_->fail("unfinished runs", run.folder,
                    fmt::format("the final run {}; finish it with run --resume, or replace it with run "
                                "--final --supersede REASON",
                                state));
  } else {
    findings_->note("unfinished runs", run.folder,
                    fmt::format("the run {}; run --resume continues it", state));
  }
}

std::optional<Run> RunAuditor::audit(const fs::path& folder) {
  throw_if_interrupted();
  Findings& findings = *findings_;
  std::optional<Run> run;
  try {
    if (check_listing(folder, findings)) run = read_run(folder);
  } catch (const InputError& error) {
    findings.fail("malformed files", folder, error.what());
  }
  HashList known;
  std::optional<HashList> media;
  if (run) {
    media = check_media(*run, findings);
    known.emplace(kRecordFile, run->record_sha256);
    known.emplace(kSuiteFile, run->suite_sha256);
    known.emplace(kRowsFile, run->rows_sha256);
  }
  if (!check_hashes(folder, known, media, findings) || !run) return run;

  check_record(*run, findings);
  const std::vector<RunRecord>& finals = finals_beside(*run);
  if (run->record.is_final && !finals.empty()) check_among_finals(*run, finals, findings);
  if (!run->sealed) check_unsealed(*run, finals);
  check_results(*run, findings);
  if (home_) check_against_manifest(*run, *home_, findings);
  return run;
}

}  // namespace assay
