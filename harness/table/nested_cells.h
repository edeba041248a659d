// Cells that hold a JSON object or a chat, taken apart into columns.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "harness/base/json.h"
#include "harness/table/source_table.h"

namespace assay {

// The cell's JSON object, which may stand in a code fence.
std::optional<Json> object_in(std::string_view cell);

// That of the column's first filled cell.
std::optional<Json> first_object_in(const SourceTable& table, std::size_t column);

// Whether that cell is an object, in Python's spelling too, or a list of objects or lists.
bool holds_structures(const SourceTable& table, std::size_t column);

// Nothing for an empty cell. Refuses any other that holds no object.
std::optional<Json> require_object(const SourceTable& table, const TableRow& row, std::size_t column);

// Adds a column for each member of the column's objects, with a heading as in "expected.topic", once.
void add_member_columns(SourceTable& table, std::size_t column);

// Turns any lists of chat turns into the columns `prompt` and `completion`. A system turn that all the
// records share becomes the table's `system_prompt`; otherwise it starts the prompt.
void read_chats(SourceTable& table);

}  // namespace assay
