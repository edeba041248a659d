#include "harness/measure/model_check.h"

#include <stdexcept>
#include <system_error>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/shell_word.h"
#include "harness/hub/hub_hashes.h"
#include "harness/hub/model_name.h"
#include "harness/route/runner/native_check.h"
#include "harness/suite/shipped.h"

namespace assay {
namespace {

// Empty if it cannot be found.
fs::path shipped_manifests() {
  const std::optional<fs::path> home = assay_home();
  return home ? *home / "manifests" : fs::path();
}

void require_native(const RouteSpec& route, const std::string& model, const fs::path& folder) {
  const std::optional<std::string> refusal = refusal_of_config(route, folder);
  if (!refusal) return;
  throw InputError("{}\nto run it through transformers: assay run SUITE --model {} --route transformers",
                   *refusal, shell_word(model));
}

}  // namespace

VouchedModel open_model(const std::string& model, ModelParts parts, Observer& observer) {
  VouchedModel opened = open_model(model, parts, shipped_manifests(),
                                   [&](std::string_view file, std::uint64_t done, std::uint64_t total) {
                                     observer.downloaded(file, done, total);
                                   });
  const LocalModel& local = opened.local;
  if (!opened.manifest && local.revision && !has_hub_hashes(local)) {
    observer.warning(
        fmt::format("{} is not checked, for want of {}", local.name,
                    pinned_files(local.name, *local.revision).empty()
                        ? "the hub's hashes; give it once as org/name@revision where the hub can be reached"
                        : "its manifest; set ASSAY_HOME to the folder that holds manifests/"));
  }
  return opened;
}

VouchedModel open_model_for(const RouteSpec& route, const std::string& model, Observer& observer) {
  if (!needs_local_weights(route)) return open_model(model, ModelParts::kTextOnly, observer);
  if (route.starts_built_runner() && !find_local_model(model, ModelParts::kAll)) {
    Observer quiet;
    require_native(route, model, open_model(model, ModelParts::kTextOnly, quiet).local.folder);
  }
  return open_model(model, ModelParts::kAll, observer);
}

ModelCheck::ModelCheck(std::string model, RouteSpec route, Observer& observer)
    : as_given_(std::move(model)),
      route_(std::move(route)),
      model_(open_model_for(route_, as_given_, observer)) {
  if (model_.is_vouched_for()) verify_model(model_, ModelParts::kTextOnly);
}

void ModelCheck::blame_local_weights() const {
  if (model_.is_vouched_for() && needs_local_weights(route_) && !interrupted())
    verify_model(model_, ModelParts::kAll);
}

RouteFacts ModelCheck::start(Route& route, const RouteNeeds& needs) const {
  RouteFacts facts;
  try {
    facts = route.start(needs);
  } catch (const std::runtime_error&) {
    blame_local_weights();
    if (!interrupted()) require_native(route_, as_given_, model_.local.folder);
    throw;
  }
  std::vector<FileDifference> differences = compare_copy(facts.model_files, model_);
  // Only a runner has an inventory. A server may hold a conversion of the model, so its files count only
  // where they are this machine's copy.
  if (!facts.inventory) {
    std::erase_if(differences, [&](const FileDifference& difference) {
      const fs::path file = model_.local.folder / difference.file;
      std::error_code error;
      return difference.kind != FileDifference::Kind::kChanged || !fs::is_regular_file(file, error) ||
             digest_file(file) != facts.model_files.at(difference.file);
    });
    if (!differences.empty()) verify_model(model_, ModelParts::kAll);
    return facts;
  }
  if (differences.empty()) return facts;
  blame_local_weights();
  throw InputError(
      "the files of {} that the runner loaded differ from {}; copy the model to the runner's machine again, "
      "or name the model that is there with --model{}",
      model_.local.name, model_.voucher(), list_differences(differences));
}

}  // namespace assay
