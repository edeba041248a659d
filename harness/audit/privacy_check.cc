#include <fmt/format.h>

#include "harness/audit/run_checks.h"
#include "harness/audit/stored_text.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/provenance/redact.h"

namespace assay {

void check_privacy(const Run& run, Findings& findings) {
  const auto scan = [&](std::string_view text, std::string_view file, const auto&... where) {
    for (const PrivateText& found : find_private_text(text)) {
      const bool is_secret = found.kind == PrivateText::Kind::kSecret;
      findings.fail("private texts", run.folder / file,
                    fmt::format("{} holds what looks like {} ({}); do not publish this run",
                                (fmt::to_string(where) + ...), is_secret ? "a credential" : "a home folder",
                                abbreviate(found.shown, 80)));
    }
  };
  // As text, since the record's reader passes over keys that it does not know.
  const std::string record = read_plain_file(run.folder / kRecordFile, findings).value_or("");
  for_each_line(record, '\n',
                [&](std::string_view line, std::size_t number) { scan(line, kRecordFile, "line ", number); });
  scan(run.suite.description, kSuiteFile, "the description");
  for (std::size_t i = 0; i < run.rows.size(); ++i) {
    if (const std::optional<std::string>& error = run.rows[i].error) scan(*error, kRowsFile, "line ", i + 1);
  }
}

}  // namespace assay
