#pragma once

#include "harness/record/diagnosis.h"
#include "harness/route/route_file.h"

namespace assay {

// Tries the route without measuring. A server that it launches is stopped again.
Diagnosis diagnose(const RouteSpec& spec);

}  // namespace assay
