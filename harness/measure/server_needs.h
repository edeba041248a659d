// What a server must be shown of a suite before the run.
#pragma once

#include <vector>

#include "harness/route/route.h"
#include "harness/suite/suite.h"

namespace assay {

// The schema as it was written, unless a mask would fail on that. Slow.
Json mask_for_a_server(const Json& schema);

// One for each distinct schema, if the suite has the method `grammar`; with strict forms for a chat server.
std::vector<ServerSchema> server_schemas(const Suite& suite, bool is_chat);

// Of the case with the most bytes in its turns.
std::vector<Turn> longest_turns(const Suite& suite);

}  // namespace assay
