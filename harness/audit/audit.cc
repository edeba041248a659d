#include "harness/audit/audit.h"

#include "harness/audit/file_checks.h"
#include "harness/audit/origin_checks.h"
#include "harness/audit/run_auditor.h"
#include "harness/audit/signature.h"
#include "harness/audit/stored_tables.h"
#include "harness/base/strings.h"
#include "harness/render/printable.h"

namespace assay {
namespace {

class Audit {
 public:
  explicit Audit(const AuditOptions& options)
      : auditor_(options.home, UnfinishedFinal::kFails, findings_),
        weights_(options.model),
        source_(options.home, options.strict),
        signatures_(options.signers),
        takes_whole_root_(options.runs.empty()) {}

  std::optional<Run> add_run(const fs::path& folder) {
    ++report_.runs;
    const std::size_t failures_before = findings_.failure_count();
    std::optional<Run> run = auditor_.audit(folder);
    if (!run) return run;
    report_.rows += count_rows(*run);
    if (weights_.check(*run, findings_)) ++report_.runs_with_weights;
    source_.check(*run, findings_);
    // It cannot be signed, and fails unless a run supersedes it, whose signature is then checked.
    if (takes_whole_root_ && run->record.is_final && !run->sealed) return run;
    const std::optional<std::string> signer = signatures_.check(*run, findings_);
    if (signer && findings_.failure_count() == failures_before) ++report_.signed_by[*signer];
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
  SignatureCheck signatures_;
  bool takes_whole_root_;
  AuditReport report_;
};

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
  std::string signers;
  for (const auto& [name, runs] : report.signed_by)
    signers += fmt::format("; {} signed by {}", counted(runs, "run"), printable(name));
  return fmt::format("audit {}: checked {} with {} (hashes, schedule, grades, summary), {}, and {}{}\n",
                     passed ? "passed" : "FAILED", counted(report.runs, "run"), counted(report.rows, "row"),
                     report.runs_with_weights == 0
                         ? "no weights"
                         : "the weights of " + counted(report.runs_with_weights, "run"),
                     report.tables ? "the tables" : "no tables", signers);
}

}  // namespace assay
