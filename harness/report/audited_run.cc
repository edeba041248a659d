#include "harness/report/audited_run.h"

#include <string>
#include <utility>
#include <vector>

#include "harness/audit/findings.h"
#include "harness/audit/run_auditor.h"
#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/parallel.h"
#include "harness/base/strings.h"
#include "harness/provenance/redact.h"

namespace assay {
namespace {

AuditedRun read_audited_run(const fs::path& folder, const std::optional<fs::path>& home) {
  // However the folder was spelled, the messages hold one spelling, which no other text contains.
  const fs::path whole = fs::weakly_canonical(fs::absolute(folder));
  Findings findings;
  std::optional<Run> run = RunAuditor(home, UnfinishedFinal::kFails, findings).audit(whole);
  CheckResult checked = findings.result();
  if (!run) {
    throw InputError("{} cannot be read as a run{}", folder.string(),
                     checked.failures.empty() ? "" : ": " + checked.failures.front());
  }
  const Redactor redactor;
  for (std::vector<std::string>* messages : {&checked.failures, &checked.notes}) {
    for (std::string& message : *messages) {
      message = replace_all(replace_all(message, whole.string() + '/', ""), whole.string(), run->record.name);
      message = redactor.text(message);
    }
  }
  return {std::move(*run), std::move(checked)};
}

}  // namespace

std::vector<AuditedRun> read_audited_runs(std::span<const fs::path> folders,
                                          const std::optional<fs::path>& home) {
  std::vector<AuditedRun> runs(folders.size());
  in_parallel(folders.size(), kLeastRunsForAThread,
              [&](std::size_t i) { runs[i] = read_audited_run(folders[i], home); });
  return runs;
}

}  // namespace assay
