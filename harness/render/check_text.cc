#include "harness/render/check_text.h"

#include "harness/render/printable.h"

namespace assay {

Json check_result_to_json(const CheckResult& checked) {
  return {{"ok", checked.failures.empty()}, {"failures", checked.failures}, {"notes", checked.notes}};
}

std::string render_check_result(const CheckResult& checked) {
  std::string out;
  for (const std::string& note : checked.notes) out += "note: " + printable(note) + '\n';
  for (const std::string& failure : checked.failures) out += "FAILED: " + printable(failure) + '\n';
  return out;
}

}  // namespace assay
