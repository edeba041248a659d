// The pool's part in drafting a suite.
#pragma once

#include <optional>

#include "harness/suite/table_suite.h"

namespace assay {

// The table of --pool, if that was given.
std::optional<SourceTable> open_pool_table(const DraftOptions& options);

// Gives `field` the values that only the pool has, since a model must be offered those too.
void add_pool_values(const SourceTable& table, const SourceTable& pool, const DraftOptions& options,
                     ColumnProfile& field);

}  // namespace assay
