// The two ways in which a table gives its rows' labels.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "harness/table/labelled_rows.h"

namespace assay {

// The table and the schema must outlive it.
class LabelReader {
 public:
  LabelReader() = default;
  LabelReader(const LabelReader&) = delete;
  LabelReader& operator=(const LabelReader&) = delete;
  virtual ~LabelReader() = default;

  // Those that it reads.
  virtual std::vector<std::size_t> columns() const = 0;
  // Whether it refuses all but a known label there.
  virtual bool is_strict_about(std::size_t column) const = 0;

  virtual void read(const TableRow& row, LabelledRow& labelled) = 0;
  // After the last row: gives `rows` its fields and strata.
  virtual void finish(LabelledRows& rows) = 0;
};

// A column for each field, whose cells are spelled as people spell them.
std::unique_ptr<LabelReader> column_reader(const SourceTable& table, const RowLayout& layout,
                                           const Json& schema);

// A JSON object for each row: in `column`, or without one the record's own members.
std::unique_ptr<LabelReader> answer_reader(const SourceTable& table, std::optional<std::size_t> column,
                                           const Json& schema);

// Whether the table has neither that column nor one that may be a misspelling of it.
bool may_lack_column(const SourceTable& table, const std::string& name, const Json& schema);

// The column whose objects have the schema's properties, unless the table has those itself.
std::optional<std::size_t> find_answer_column(const SourceTable& table, const Json& schema);

}  // namespace assay
