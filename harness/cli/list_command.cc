#include <vector>

#include "harness/cli/commands.h"
#include "harness/render/list_text.h"

namespace assay {
namespace {

ExitCode execute_list(const Invocation& invocation) {
  require_root(invocation);
  const std::vector<ListedRun> runs = survey_runs(invocation.root);
  const std::vector<ListedSuite> suites = survey_suites(invocation.root);
  print(invocation.json ? dump_indented(list_to_json(runs, suites)) + '\n' : render_list(runs, suites));
  return ExitCode::kDone;
}

}  // namespace

Action declare_list(Arguments& /*arguments*/) { return {execute_list}; }

}  // namespace assay
