// Finds a server that takes a schema and ignores it: the probe's schema allows one answer, which no model
// would guess, and its prompt does not show it.
#pragma once

#include "harness/base/json.h"
#include "harness/route/http/server_reply.h"

namespace assay {

Json probe_schema();

// White space counts for nothing, and a grammar may allow it up to the token limit.
bool follows_probe_schema(const ServerReply& reply);

}  // namespace assay
