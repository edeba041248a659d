#include <algorithm>
#include <memory>

#include "harness/audit/audit.h"
#include "harness/base/files.h"
#include "harness/cli/commands.h"
#include "harness/record/run.h"
#include "harness/render/check_text.h"
#include "harness/suite/shipped.h"

namespace assay {
namespace {

struct AuditFlags {
  std::vector<std::string> runs;
  std::optional<std::string> model;
  bool strict = false;
};

ExitCode execute_audit(const AuditFlags& flags, const Invocation& invocation) {
  require_root(invocation);
  AuditOptions options{
      .root = invocation.root, .home = assay_home(), .model = flags.model, .strict = flags.strict};
  for (const std::string& run : flags.runs) {
    const fs::path folder = find_run(run, invocation.root);
    if (std::ranges::count(options.runs, folder) == 0) options.runs.push_back(folder);
  }
  const AuditReport report = audit(options);
  if (invocation.json) {
    Json json = check_result_to_json(report.checked);
    json["checked"] = {{"runs", report.runs},
                       {"rows", report.rows},
                       {"runs_with_weights", report.runs_with_weights},
                       {"tables", report.tables}};
    print(dump_indented(json) + '\n');
  } else {
    print(render_check_result(report.checked) + closing_line(report));
  }
  return report.checked.failures.empty() ? ExitCode::kDone : ExitCode::kCheckFailed;
}

}  // namespace

Action declare_audit(Arguments& arguments) {
  const auto flags = std::make_shared<AuditFlags>();
  arguments.positionals("RUN", flags->runs, "Default: every run under --root, and the tables");
  arguments.flag("--strict", flags->strict, "Fail a run whose source is not this checkout's");
  arguments.option(
      "--model", "DIR", flags->model,
      "The model that the runs must have loaded (default: each one's own, if it is in the cache)");
  return {[flags](const Invocation& invocation) { return execute_audit(*flags, invocation); }};
}

}  // namespace assay
