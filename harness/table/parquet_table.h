#pragma once

#include <string>
#include <string_view>

#include "harness/table/source_table.h"

namespace assay {

// A Parquet file's rows, and the class names that Hugging Face's `datasets` keeps in it. Every failure is an
// InputError that starts with `origin`.
SourceTable read_parquet(std::string_view bytes, const std::string& origin);

}  // namespace assay
