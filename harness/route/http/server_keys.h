// The keys of a route file that describe a server.
#pragma once

#include <filesystem>

#include "harness/base/object_reader.h"
#include "harness/route/http/dialects.h"
#include "harness/route/route_file.h"

namespace assay {

// Paths are relative to `folder`, and are written to `definition` as resolved. No message shows a value.
ServerSpec read_server_keys(ObjectReader& reader, const Dialect& dialect, const std::filesystem::path& folder,
                            Json& definition);

}  // namespace assay
