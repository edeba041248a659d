// What the numbers in a column of labels stand for.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/table/column_profile.h"

namespace assay {

// Whether, by their headings, `names` could spell out `numbers`, as "label_text" does "label".
bool could_name(const ColumnProfile& names, const ColumnProfile& numbers);

// Names the classes of `fields` from `file`, or else from the table's own metadata or one of `others`.
// `pool` may be null.
void name_classes(const SourceTable& table, const SourceTable* pool,
                  const std::optional<std::filesystem::path>& file, const std::vector<ColumnProfile>& others,
                  std::vector<ColumnProfile>& fields);

// The name of each number, if every row agrees on it.
std::optional<ClassNames> names_beside(const SourceTable& table, const ColumnProfile& names,
                                       const ColumnProfile& numbers);

// Whether the field's values are numbers that look like classes, and mean nothing to a model.
bool has_bare_numbers(const SourceTable& table, const ColumnProfile& field);

}  // namespace assay
