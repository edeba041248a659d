// The C interface of csv, calamine, parquet, chardetng and encoding_rs, under the rules of bridge.h.
#pragma once

#include <cstdint>
#include <exception>

#include "harness/text/bridge/bridge.h"

extern "C" {

// An error is a formula's, such as #N/A, or binary data in Parquet.
enum class AssayCellKind : std::uint8_t { kText, kError, kJson };

struct AssayCell {
  std::uint64_t row;     // from 0; in delimited text, the byte offset at which the search for the row began
  std::uint32_t column;  // from 0
  AssayCellKind kind;
  AssayBytes text;
};

struct AssayCellSink {
  void* target;
  bool (*add)(void* target, const AssayCell* cell) noexcept;  // false ends the reading, with no error
};

// Every cell of the first `most_rows` records. An empty line is no record.
bool assay_table_read(AssayBytes text, char delimiter, std::size_t most_rows, AssayCellSink cells,
                      AssaySink error);

// Unpacks the parts of an .xlsx file and keeps nothing. `size` gets their bytes, counted up to `most`.
bool assay_workbook_size(AssayBytes file, std::uint64_t most, std::uint64_t* size, AssaySink error);
// `sheets` gets [[name, is visible], ...] in JSON, for the worksheets of an .xlsx file.
bool assay_workbook_sheets(AssayBytes file, AssaySink sheets, AssaySink error);
// The cells that have a value: a boolean as TRUE or FALSE, a date as 2024-01-31 00:00:00. `merges` gets
// [[first row, last row, first column], ...] in JSON.
bool assay_workbook_read(AssayBytes file, AssayBytes sheet, AssayCellSink cells, AssaySink merges,
                         AssaySink error);

// What a Parquet file's footer claims: {"columns": [names], "rows", "values", "bytes", "metadata": {key:
// text}}. `bytes` are those of the pages, unpacked.
bool assay_parquet_describe(AssayBytes file, AssaySink description, AssaySink error);
// Every cell, row by row. A damaged file can make either function abort, or take any amount of memory.
bool assay_parquet_read(AssayBytes file, AssayCellSink cells, AssaySink error);

// Unicode's form KC, in upper case.
bool assay_text_fold(AssayBytes text, AssaySink folded, AssaySink error);
// Unicode's form C.
bool assay_text_compose(AssayBytes text, bool lower_case, AssaySink composed, AssaySink error);

// The likeliest encoding other than UTF-8. `start` may end within a character.
void assay_encoding_guess(AssayBytes start, AssaySink name);
// A byte-order mark overrules `label`, and is dropped. `name` gets the encoding that was used. What that does
// not have becomes U+FFFD and sets `is_damaged`. Fails for an unknown label.
bool assay_text_decode(AssayBytes bytes, AssayBytes label, AssaySink text, AssaySink name, bool* is_damaged,
                       AssaySink error);
}

namespace assay::bridge {

// Calls `read` with a sink that passes each cell to `add`, and returns its result. What `add` throws ends the
// reading, and is thrown from here.
template <typename Add, typename Read>
bool with_cells(const Add& add, const Read& read) {
  std::exception_ptr failure;
  auto guarded = [&](const AssayCell& cell) noexcept {
    try {
      return add(cell);
    } catch (...) {
      failure = std::current_exception();
      return false;
    }
  };
  const bool succeeded = read(AssayCellSink{&guarded, [](void* target, const AssayCell* cell) noexcept {
                                              return (*static_cast<decltype(guarded)*>(target))(*cell);
                                            }});
  if (failure) std::rethrow_exception(failure);
  return succeeded;
}

}  // namespace assay::bridge
