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
  std::optional<std::string> signers;
  bool strict = false;
};

ExitCode execute_audit(const AuditFlags& flags, const Invocation& invocation) {
  require_root(invocation);
  const AuditReport report = audit({.root = invocation.root,
                                    .runs = find_runs(flags.runs, invocation.root),
                                    .home = assay_home(),
                                    .model = flags.model,
                                    .signers = flags.signers,
                                    .strict = flags.strict});
  if (invocation.json) {
    Json json = check_result_to_json(report.checked);
    json["checked"] = {{"runs", report.runs},
                       {"rows", report.rows},
                       {"runs_with_weights", report.runs_with_weights},
                       {"tables", report.tables}};
    if (flags.signers) json["checked"]["signed_by"] = report.signed_by;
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
  arguments.option("--signers", "FILE", flags->signers,
                   "OpenSSH's allowed signers: fail a run that none of them signed");
  return {[flags](const Invocation& invocation) { return execute_audit(*flags, invocation); }};
}

}  // namespace assay
