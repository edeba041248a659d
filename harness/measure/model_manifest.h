// For `manifest`, whose model is a folder, org/name[@revision] or one file of weights.
#pragma once

#include <string>
#include "harness/base/check_result.h"
#include "harness/base/observer.h"
#include "harness/hub/manifest.h"

namespace assay {

Manifest hash_model(const std::string& model, Observer& observer);

CheckResult check_model(const std::string& model, const Manifest& manifest, Observer& observer);

}  // namespace assay
