// Which column of a table is the text, and which are fields.
#pragma once

#include "harness/suite/table_suite.h"
#include "harness/table/source_table.h"

namespace assay {

// Fills in the draft's text, id column, fields and ignored columns. Throws an InputError for a cut text or an
// odd cell, and one that names the flag to give where it cannot tell.
void assign_columns(const SourceTable& table, const DraftOptions& options, SuiteDraft& draft);

}  // namespace assay
