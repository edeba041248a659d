// Brings one file from the hub into the cache.
#pragma once

#include <string>

#include "harness/hub/hub_api.h"
#include "harness/hub/model_cache.h"
#include "harness/hub/model_source.h"

namespace assay {

// Waits for another process that is fetching the same bytes, and resumes what an earlier one left. The file
// appears in the snapshot only once its hash is right. Throws as HubApi does, and EnvironmentError for a
// full disk or bytes that stay wrong.
void download_file(HubApi& hub, const ModelCache& cache, const std::string& commit, const std::string& name,
                   const HubFile& file, const DownloadProgress& progress);

}  // namespace assay
