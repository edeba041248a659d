// Which columns of a table are the text, and which are fields. Both functions fill in the draft's columns and
// its layout. They throw an InputError for a cut text or an odd cell, and one that names the flag to give
// where they cannot tell.
#pragma once

#include "harness/suite/table_suite.h"
#include "harness/table/source_table.h"

namespace assay {

// Returns the schema of the fields that it finds. A column of answers in JSON is taken apart first.
// `pool_table` may be null.
Json infer_columns(SourceTable& table, SourceTable* pool_table, const DraftOptions& given, SuiteDraft& draft);

void fit_columns_to(const Json& schema, const SourceTable& table, const DraftOptions& options,
                    SuiteDraft& draft);

}  // namespace assay
