// What `init` made of a table.
#pragma once

#include <string>
#include "harness/suite/table_suite.h"

namespace assay {

std::string render_draft(const SuiteDraft& draft, const DraftOptions& options);
Json draft_to_json(const SuiteDraft& draft, const DraftOptions& options);

}  // namespace assay
