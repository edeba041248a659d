#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "harness/table/row_layout.h"

namespace assay {

// Puts what `file` says of a property, and of the values in its "enum", into its "description". Returns
// warnings, and throws an InputError if the file describes nothing of the schema's.
std::vector<std::string> add_descriptions(const std::filesystem::path& file, const RowLayout& layout,
                                          Json& schema);

}  // namespace assay
