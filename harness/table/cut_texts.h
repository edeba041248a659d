// Texts that hold the separator and were not quoted. Their rest lands in the next column, and where a column
// is spare to take up the shift, the row is no wider than the header.
#pragma once

#include <cstddef>

#include "harness/table/source_table.h"

namespace assay {

// Throws an InputError that names the first row whose text seems to go on in the next cell. A text in quotes
// is never in doubt.
void refuse_cut_texts(const SourceTable& table, std::size_t text_column);

}  // namespace assay
