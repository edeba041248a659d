#include "harness/audit/audit.h"

#include <algorithm>

#include "harness/audit/file_checks.h"
#include "harness/audit/origin_checks.h"
#include "harness/audit/run_auditor.h"
#include "harness/audit/stored_tables.h"
#include "harness/base/errors.h"
#include "harness/base/plain_files.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

class Audit {
 public:
  explicit Audit(const AuditOptions& options)
      : auditor_(options.home, UnfinishedFinal::kFails, findings_),
        weights_(options.model),
        source_(options.home, options.strict) {}

  std::optional<Run> add_run(const fs::path& folder) {
    ++report_.runs;
    std::optional<Run> run = auditor_.audit(folder);
    if (!run) return run;
    report_.rows += count_rows(*run);
    if (weights_.check(*run, findings_)) ++report_.runs_with_weights;
    source_.check(*run, findings_);
    return run;
  }

  void add_root(const fs::path& root) {
    std::vector<Run> finals;
    bool all_read = true;
    for (const fs::path& folder : survey_runs(root, true, findings_)) {
      std::optional<Run> run = add_run(folder);
      all_read = all_read && run.has_value();
      if (run && run->record.is_final) finals.push_back(std::move(*run));
    }
    if (all_read) {
      add_tables(runs_folder(root, true), finals);
    } else {
      findings_.note("tables", runs_folder(root, true), "the tables are not checked: a run cannot be read");
    }
    for (const fs::path& folder : survey_runs(root, false, findings_)) add_run(folder);
  }

  AuditReport finish() {
    report_.checked = findings_.result();
    return report_;
  }

 private:
  void add_tables(const fs::path& folder, const std::vector<Run>& finals) {
    const std::vector<TableFile> due = table_files(make_final_tables(finals));
    const TablesState state = check_tables(folder, due, kTablesVersion, findings_);
    report_.tables = state == TablesState::kCompared;
    if (state == TablesState::kNotWritten) {
      findings_.note("tables", folder, "the tables are not written yet; `assay tables` writes them");
    }
  }

  Findings findings_;
  RunAuditor auditor_;
  WeightsCheck weights_;
  SourceCheck source_;
  AuditReport report_;
};

void require_run_folder(const fs::path& folder) {
  const auto holds = [&](std::string_view name) { return is_present(folder / name); };
  if (std::ranges::any_of(kHashedFiles, holds) || holds(kHashListFile)) return;
  throw InputError("{} is not a run folder; `assay audit --root DIR` audits all the runs under DIR",
                   folder.string());
}

}  // namespace

AuditReport audit(const AuditOptions& options) {
  for (const fs::path& folder : options.runs) require_run_folder(folder);
  Audit whole(options);
  if (options.runs.empty()) whole.add_root(options.root);
  for (const fs::path& folder : options.runs) whole.add_run(folder);
  return whole.finish();
}

std::string closing_line(const AuditReport& report) {
  const bool passed = report.checked.failures.empty();
  if (passed && report.runs == 0) return "audit: there are no runs in exploratory/ or final/\n";
  return fmt::format("audit {}: checked {} with {} (hashes, schedule, grades, summary), {}, and {}\n",
                     passed ? "passed" : "FAILED", counted(report.runs, "run"), counted(report.rows, "row"),
                     report.runs_with_weights == 0
                         ? "no weights"
                         : "the weights of " + counted(report.runs_with_weights, "run"),
                     report.tables ? "the tables" : "no tables");
}

}  // namespace assay
