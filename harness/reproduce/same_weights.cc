#include "harness/reproduce/same_weights.h"

#include <fmt/ranges.h>

#include <set>
#include <vector>

#include "harness/analysis/differing_keys.h"
#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/hub/vouched_model.h"
#include "harness/provenance/model_files.h"

namespace assay {
namespace {

[[noreturn]] void refuse_files(const std::vector<std::string>& names) {
  throw InputError(
      "the model is not the one that the run recorded: it differs in {}; give that one with --model, or in "
      "the route",
      abbreviate(fmt::to_string(fmt::join(names, ", ")), 300));
}

}  // namespace

void require_recorded_files(const FileDigests& recorded, const FileDigests& found) {
  std::vector<std::string> differing = differing_keys(recorded, found);
  std::erase_if(differing, [](const std::string& name) { return !is_essential_file(name); });
  if (!differing.empty()) refuse_files(differing);
}

std::optional<std::string> hold_to_recorded_model(const RunRecord& recorded, const RunRecord& now) {
  if (!has_model(now)) return std::nullopt;
  if (recorded.runner && now.runner) require_recorded_files(recorded.model.files, now.model.files);
  // A server's file may have any name.
  const std::set<std::string> expected = weight_hashes(recorded.model.files);
  const std::set<std::string> found = weight_hashes(now.model.files);
  if (expected.empty()) return "the record holds no hash of the weights, so these may be others";
  if (found.empty()) return R"(the route names no "weights", so they were not held to the record)";
  if (found != expected) refuse_files({"its weights"});
  if (now.model.weights != "verified")
    return "nothing shows that the server loaded the weights that its route names";
  return std::nullopt;
}

}  // namespace assay
