#include "harness/audit/publish.h"

#include "harness/audit/file_checks.h"
#include "harness/audit/run_auditor.h"
#include "harness/audit/stored_tables.h"
#include "harness/base/plain_files.h"
#include "harness/record/run_writer.h"

namespace assay {
namespace {

void compare(const fs::path& folder, const std::vector<TableFile>& due, Findings& findings) {
  if (check_tables(folder, due, kTablesVersion, findings) != TablesState::kNotWritten) return;
  for (const TableFile& file : due) {
    findings.fail("tables that differ", folder / file.name, "is missing; `assay tables` writes it");
  }
}

void write(const fs::path& root, const std::vector<TableFile>& due, Findings& findings) {
  if (!due.empty()) {
    const fs::path folder = make_runs_folder(root, true);
    for (const TableFile& file : due) write_file_atomically(folder / file.name, file.text);
    return;
  }
  for (const std::string_view name : kTableFiles) {
    if (const fs::path file = runs_folder(root, true) / name; is_present(file)) {
      findings.note("tables", file, "follows from no final run; bring the runs back, or delete it");
    }
  }
}

}  // namespace

Publication publish_tables(const PublishOptions& options) {
  Findings findings;
  RunAuditor auditor(options.home, UnfinishedFinal::kIsNoted, findings);
  std::vector<Run> finals;
  for (const fs::path& folder : survey_runs(options.root, true, findings)) {
    if (std::optional<Run> run = auditor.audit(folder)) finals.push_back(std::move(*run));
  }
  if (findings.failure_count() > 0) return {.checked = findings.result(), .refused = true};

  const FinalTables tables = make_final_tables(finals);
  const std::vector<TableFile> due = table_files(tables);
  const fs::path folder = runs_folder(options.root, true);
  if (options.check) {
    compare(folder, due, findings);
  } else {
    write(options.root, due, findings);
  }
  for (const std::string& flag : tables.flags) findings.note("flags", folder / kMarkdownTablesFile, flag);
  Publication publication{.checked = findings.result(),
                          .current_runs = tables.runs.size(),
                          .superseded_runs = tables.superseded.size()};
  for (const TableFile& file : due) publication.files.push_back(folder / file.name);
  return publication;
}

}  // namespace assay
