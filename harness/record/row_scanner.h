// The fast path of decode_row: building a Json for each row would be most of an audit's time.
#pragma once

#include <optional>
#include <string_view>

#include "harness/record/row.h"

namespace assay {

// The row of a request that succeeded, spelled exactly as encode_row spells it, without the newline.
// Nothing for any other line, valid or not: the general reader judges those.
std::optional<Row> scan_row(std::string_view line);

}  // namespace assay
