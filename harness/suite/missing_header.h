#pragma once

#include <vector>

#include "harness/table/column_profile.h"

namespace assay {

// Throws an InputError that names --no-header if the table's header looks like one of its cases.
void refuse_missing_header(const SourceTable& table, const std::vector<ColumnProfile>& columns);

}  // namespace assay
