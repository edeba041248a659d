// The keys of a route file that describe a server.
#pragma once

#include <filesystem>
#include <string_view>

#include "harness/base/object_reader.h"
#include "harness/route/route_file.h"

namespace assay {

// Also resolves the paths in `definition`, which is a copy of the file.
ServerSpec read_server_keys(ObjectReader& reader, const std::filesystem::path& folder, Json& definition);

// With {model} replaced in `model` and `launch`.
ServerSpec with_model_name(ServerSpec spec, std::string_view model_name);

}  // namespace assay
