#include <fmt/ranges.h>

#include <memory>

#include "harness/audit/publish.h"
#include "harness/base/strings.h"
#include "harness/cli/commands.h"
#include "harness/render/check_text.h"
#include "harness/render/printable.h"
#include "harness/suite/shipped.h"

namespace assay {
namespace {

std::string outcome(const Publication& publication, const std::vector<std::string>& files, bool check) {
  if (publication.refused) {
    return fmt::format("the tables were not {}: a final run fails its audit", check ? "checked" : "written");
  }
  if (!publication.checked.failures.empty()) return "the tables on disk do not follow from the final runs";
  if (files.empty()) return "there are no final runs, so no tables; `assay run SUITE --final` makes one";
  return fmt::format("{} {}, from {}{}", check ? "up to date:" : "wrote", fmt::join(files, ", "),
                     counted(publication.current_runs, "final run"),
                     publication.superseded_runs == 0
                         ? ""
                         : fmt::format(" ({} more superseded)", publication.superseded_runs));
}

ExitCode execute_tables(bool check, const Invocation& invocation) {
  require_root(invocation);
  const Publication publication = publish_tables({invocation.root, assay_home(), check});
  const std::vector<std::string> files(publication.files.begin(), publication.files.end());
  if (invocation.json) {
    Json json = check_result_to_json(publication.checked);
    json.update(
        {{"runs", publication.current_runs}, {"superseded", publication.superseded_runs}, {"files", files}});
    print(dump_indented(json) + '\n');
  } else {
    print(render_check_result(publication.checked) + printable(outcome(publication, files, check)) + '\n');
  }
  return publication.checked.failures.empty() ? ExitCode::kDone : ExitCode::kCheckFailed;
}

}  // namespace

Action declare_tables(Arguments& arguments) {
  const auto check = std::make_shared<bool>();
  arguments.flag("--check", *check, "Write nothing, and fail if the files on disk differ");
  return {[check](const Invocation& invocation) { return execute_tables(*check, invocation); }};
}

}  // namespace assay
