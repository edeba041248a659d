// A table's columns, to be dealt out to their roles.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "harness/suite/table_suite.h"

namespace assay {

// Holds those with a heading or a value. The table must outlive it.
class UnassignedColumns {
 public:
  UnassignedColumns(const SourceTable& table, const DraftOptions& options);

  // Those that have no role yet.
  std::vector<ColumnProfile>& left() { return columns_; }

  // Refuses one that has a role already.
  ColumnProfile take(std::size_t index);

  // Each fills in its part of the draft and of its layout. Throws an InputError that names the flag to give
  // where it cannot tell.
  void take_ids(const DraftOptions& options, SuiteDraft& draft);
  void take_texts(const DraftOptions& options, SuiteDraft& draft);

 private:
  std::vector<std::size_t> choose_texts(SuiteDraft& draft) const;

  const SourceTable* table_;
  std::vector<ColumnProfile> columns_;
};

}  // namespace assay
