#include <iostream>
#include <limits>
#include <memory>
#include <system_error>

#include "harness/base/files.h"
#include "harness/cli/commands.h"
#include "harness/render/printable.h"
#include "harness/report/html.h"
#include "harness/report/report.h"
#include "harness/suite/shipped.h"

namespace assay {
namespace {

struct ReportFlags {
  std::vector<std::string> runs;
  std::optional<std::string> out;
  ShipRequirements required;
};

void require_free(const fs::path& file) {
  std::error_code error;
  if (fs::is_directory(file, error) || !file.has_filename()) {
    throw InputError("--out: {} is a folder; name a file, such as {}", file.string(),
                     (file / "report.html").string());
  }
  if (fs::exists(file, error) && (!fs::is_regular_file(file, error) || !is_report(read_file(file)))) {
    throw InputError("--out: {} exists and is not an assay report; name another file, or remove it",
                     file.string());
  }
  // Any new file there would fail the run's audit.
  if (fs::exists(file.parent_path() / kRecordFile, error) &&
      fs::exists(file.parent_path() / kRowsFile, error)) {
    throw InputError("--out: {} is inside a run's folder, which must stay as it is; name a file elsewhere",
                     file.string());
  }
}

ExitCode execute_report(const ReportFlags& flags, const Invocation& invocation) {
  if (!flags.out || flags.out->empty()) {
    throw InputError("report needs a file to write, as in: assay report --out report.html");
  }
  const fs::path file = *flags.out;
  require_free(file);
  const std::vector<AuditedRun> runs = read_audited_runs(
      find_runs(flags.runs.empty() ? std::vector<std::string>{"latest"} : flags.runs, invocation.root),
      assay_home());
  const Page page = report_page(runs, flags.required);
  make_folders(file.parent_path());
  write_file_atomically(file, to_html(page));

  if (page.audit_failed) std::cerr << "warning: " << printable(page.audit) << '\n';
  if (invocation.json) {
    const Json ship = page.ship ? Json{{"run", fs::absolute(page.ship->run).lexically_normal().string()},
                                       {"method", page.ship->method}}
                                : Json();
    print(dump_indented(
              {{"report", file.string()},
               {"verdict",
                {{"ship", ship}, {"reason", (page.verdict.empty() ? "" : page.verdict + " ") + page.reason}}},
               {"control", page.control},
               {"finding", page.finding},
               {"warnings", page.warnings},
               {"audit_passed", !page.audit_failed}}) +
          '\n');
    return ExitCode::kDone;
  }
  if (!page.verdict.empty()) print(printable(page.verdict + " " + page.reason) + '\n');
  for (const std::string& sentence : page.control) print(printable(sentence) + '\n');
  print(printable(page.finding) + '\n');
  for (const std::string& warning : page.warnings) print("warning: " + printable(warning) + '\n');
  print("report: " + printable(file.string()) + '\n');
  return ExitCode::kDone;
}

}  // namespace

Action declare_report(Arguments& arguments) {
  const auto flags = std::make_shared<ReportFlags>();
  arguments.positionals("RUN", flags->runs, "A run's folder, the start of its name, or latest (the default)");
  arguments.option("--out", "FILE", flags->out, "The page to write; only an earlier report is replaced");
  arguments.real("--min-accuracy", "SHARE", flags->required.least_accuracy, 1,
                 "What a contender must be shown to reach");
  arguments.real("--budget-ms", "MS", flags->required.budget_ms, std::numeric_limits<double>::infinity(),
                 "What its p95 latency must keep within");
  return {[flags](const Invocation& invocation) { return execute_report(*flags, invocation); }};
}

}  // namespace assay
