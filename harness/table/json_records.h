// Records in JSON Lines, in a JSON list, or in a JSON object of such lists. A record is an object or a list.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "harness/base/json.h"
#include "harness/table/source_table.h"

namespace assay {

// `text` is UTF-8. The keys of objects are the header; lists seldom have one.
SourceTable read_json_records(const std::filesystem::path& file, std::string text, const TableClues& clues);

// Of JSON Lines or a JSON list; an object of splits gives itself. Null if the text does not start with one.
Json first_json_record(const std::filesystem::path& file, std::string text);

}  // namespace assay
